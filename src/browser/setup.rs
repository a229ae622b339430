//! What every tab and frame gets before its first script runs: retread's own script, and the
//! routine's settings.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::cdp::CdpSession;
use super::page_script::{self, BINDING, PRINT_CATCHER, PROBES, WORLD};
use crate::domain::routine::Settings;

/// How much of one reply the browser keeps for the recorder, which looks for a value's source.
const KEPT_REPLY_BYTES: usize = 2 << 20;

/// A body up to this size comes with the news of its request, to tell polling from other calls.
const TOLD_BODY_BYTES: usize = 8 << 10;

/// The size of the screen that a page is told of.
const USUAL_SCREEN: (u32, u32) = (1920, 1080);

/// A user name and password, and the origins that may have them. It has no `Debug`.
#[derive(Clone)]
pub struct Login {
    pub username: String,
    pub password: String,
    /// `None` for a proxy.
    pub origins: Option<Vec<String>>,
}

impl Login {
    pub fn is_for(&self, origin: &str) -> bool {
        self.origins
            .as_ref()
            .is_none_or(|origins| origins.iter().any(|own| own == origin))
    }
}

/// How a [`Page`](super::Page) is set up.
#[derive(Clone, Default)]
pub struct Setup {
    pub settings: Settings,
    /// Whether the recorder's script is there too.
    pub records: bool,
    /// Whether a page that prints itself is kept from opening the dialog.
    pub catches_printing: bool,
    /// Whether changes to local storage are followed, for a profile.
    pub keeps_storage: bool,
    /// Whether the pages that forms lead to are kept, for a loop to return to.
    pub keeps_posted_pages: bool,
    /// Where downloads land, under names of the browser's choosing. With none, the browser deals
    /// with them as it would for a person.
    pub downloads: Option<PathBuf>,
    pub http_login: Option<Login>,
    pub proxy_login: Option<Login>,
    /// Whether to work in a fresh browser context, which shares no cookies with any other.
    pub isolated: bool,
}

/// Which kind of the protocol's targets is being set up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TargetKind {
    Tab,
    /// A cross-site frame, which has a process and a protocol session of its own.
    Frame,
}

impl Setup {
    /// A page with these settings and nothing more.
    pub fn with(settings: Settings) -> Self {
        Self {
            settings,
            ..Self::default()
        }
    }

    /// Installs the page script in a target that waits for the debugger, and subscribes to its
    /// events. Nothing is awaited, since a target answers only once it runs.
    pub(super) fn install(&self, session: &CdpSession, kind: TargetKind) {
        const ON_NEW_DOCUMENT: &str = "Page.addScriptToEvaluateOnNewDocument";
        let source = page_script::source(self.records);

        session.post("Page.enable", json!({}));
        session.post("Runtime.enable", json!({}));
        session.post(
            "Runtime.addBinding",
            json!({ "name": BINDING, "executionContextName": WORLD }),
        );
        session.post(
            ON_NEW_DOCUMENT,
            json!({ "source": source, "worldName": WORLD, "runImmediately": true }),
        );
        if self.records {
            session.post(ON_NEW_DOCUMENT, json!({ "source": PROBES }));
        }
        if self.catches_printing {
            let catcher = json!({ "source": PRINT_CATCHER, "runImmediately": true });
            session.post(ON_NEW_DOCUMENT, catcher);
        }

        let kept = if self.records { KEPT_REPLY_BYTES } else { 0 };
        let buffers = json!({
            "maxTotalBufferSize": kept * 10,
            "maxResourceBufferSize": kept,
            "maxPostDataSize": TOLD_BODY_BYTES,
        });
        session.post("Network.enable", buffers);
        session.post(
            "Target.setAutoAttach",
            json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true }),
        );

        if kind == TargetKind::Tab && !self.records {
            // Behind a popup a tab draws no frames, and each mouse event takes five seconds.
            session.post(
                "Emulation.setFocusEmulationEnabled",
                json!({ "enabled": true }),
            );
        }
        if self.keeps_storage {
            session.post("DOMStorage.enable", json!({}));
        }
    }

    /// The commands that apply the settings. `user_agent` is the browser's own.
    pub(super) fn emulation(
        &self,
        kind: TargetKind,
        user_agent: &str,
    ) -> Vec<(&'static str, Value)> {
        let settings = &self.settings;
        let is_mobile = settings
            .device
            .is_some_and(|device| device.system.is_some());
        let viewport = settings
            .viewport
            .or(settings.device.map(|device| device.viewport));
        let mut commands = Vec::new();

        if kind == TargetKind::Tab
            && let Some((width, height)) = viewport
        {
            let mut metrics = json!({
                "width": width,
                "height": height,
                "deviceScaleFactor": settings.device.map_or(1.0, |device| device.scale),
                "mobile": is_mobile,
            });
            // No window is larger than its screen.
            if !is_mobile && !self.records {
                metrics["screenWidth"] = width.max(USUAL_SCREEN.0).into();
                metrics["screenHeight"] = height.max(USUAL_SCREEN.1).into();
            }
            commands.push(("Emulation.setDeviceMetricsOverride", metrics));
        }
        let is_renamed = settings
            .user_agent
            .as_ref()
            .is_some_and(|name| name != user_agent);
        if is_mobile || is_renamed || settings.locale.is_some() {
            commands.push((
                "Emulation.setUserAgentOverride",
                self.user_agent_override(user_agent),
            ));
        }
        if kind == TargetKind::Tab && is_mobile {
            commands.push((
                "Emulation.setTouchEmulationEnabled",
                json!({ "enabled": true }),
            ));
        }
        if settings.dark {
            let dark = json!({ "name": "prefers-color-scheme", "value": "dark" });
            commands.push(("Emulation.setEmulatedMedia", json!({ "features": [dark] })));
        }
        if let Some(locale) = &settings.locale {
            commands.push(("Emulation.setLocaleOverride", json!({ "locale": locale })));
        }
        if let Some(zone) = &settings.timezone {
            commands.push((
                "Emulation.setTimezoneOverride",
                json!({ "timezoneId": zone }),
            ));
        }
        if settings.ignore_certificate_errors {
            commands.push((
                "Security.setIgnoreCertificateErrors",
                json!({ "ignore": true }),
            ));
        }
        commands
    }

    /// The languages are set along with the user agent, so that is given even where it stays.
    fn user_agent_override(&self, own: &str) -> Value {
        let agent = match self.settings.device.and_then(|device| device.system) {
            None => own.to_owned(),
            Some(system) => {
                let version = own
                    .split("Chrome/")
                    .nth(1)
                    .and_then(|rest| rest.split(' ').next());
                format!(
                    "Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{} \
                     Mobile Safari/537.36",
                    version.unwrap_or_default()
                )
            }
        };

        let agent = self.settings.user_agent.clone().unwrap_or(agent);
        let mut params = json!({ "userAgent": agent });
        if let Some(locale) = &self.settings.locale {
            params["acceptLanguage"] = locale.as_str().into();
        }
        params
    }
}
