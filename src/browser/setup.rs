//! What every page and frame gets before its first script runs: retread's own script, and the routine's settings.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::state::State;
use crate::browser::cdp::CdpSession;
use crate::domain::routine::Settings;

/// The isolated world in which retread's script lives, out of the page's sight.
pub const WORLD: &str = "retread";

macro_rules! joined {
    ($($file:literal),*) => { concat!($(include_str!(concat!("js/", $file, ".js"))),*) };
}

const CORE: &str = joined!(
    "dom", "aria", "labels", "rows", "facts", "find", "lists", "changes", "timers", "guard",
    "locate", "fields", "signs", "outline", "api"
);
const RECORDER: &str = joined!(
    "recorder/secrets",
    "recorder/reveals",
    "recorder/toolbar",
    "recorder/pointer",
    "recorder/keyboard",
    "recorder/clipboard"
);

/// A user name and password, and the origins that may have them. It has no `Debug`.
#[derive(Clone)]
pub struct Login {
    pub username: String,
    pub password: String,
    /// `None` for a proxy.
    pub origins: Option<Vec<String>>,
}

/// How a [`Page`](super::Page) is set up.
#[derive(Clone, Default)]
pub struct Setup {
    pub settings: Settings,
    /// Whether the recorder's script is there too.
    pub records: bool,
    /// Whether changes to local storage are followed, for a profile.
    pub keeps_storage: bool,
    /// Where downloads land, under names of the browser's choosing. With none, the browser keeps its own ways.
    pub downloads: Option<PathBuf>,
    pub http_login: Option<Login>,
    pub proxy_login: Option<Login>,
    /// Whether to work in a fresh browser context, which shares no cookies with any other.
    pub isolated: bool,
    pub(super) context: Option<String>,
    pub(super) owns_browser: bool,
    pub(super) user_agent: String,
}

impl Setup {
    /// A page with these settings and nothing more.
    pub fn with(settings: Settings) -> Self {
        Self {
            settings,
            ..Self::default()
        }
    }

    pub(super) fn script(&self) -> String {
        format!(
            "if (!globalThis.retread) (() => {{ 'use strict';\n{CORE}{}}})()",
            if self.records { RECORDER } else { "" }
        )
    }

    /// The commands that apply the settings. Some are for a tab as a whole, and not for a frame in it.
    pub(super) fn emulation(&self, tab: bool) -> Vec<(&'static str, Value)> {
        let Settings {
            device,
            viewport,
            dark,
            locale,
            timezone,
            ignore_certificate_errors,
            ..
        } = &self.settings;
        let system = device.and_then(|device| device.system);
        let mut commands = Vec::new();
        if let Some((width, height)) = viewport
            .or(device.map(|device| device.viewport))
            .filter(|_| tab)
        {
            let scale = device.map_or(1.0, |device| device.scale);
            commands.push((
                "Emulation.setDeviceMetricsOverride",
                json!({ "width": width, "height": height, "deviceScaleFactor": scale, "mobile": system.is_some() }),
            ));
        }
        if system.is_some() || locale.is_some() {
            let version = self
                .user_agent
                .split("Chrome/")
                .nth(1)
                .and_then(|rest| rest.split(' ').next())
                .unwrap_or_default();
            let mobile = |system| {
                format!(
                    "Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version} Mobile Safari/537.36"
                )
            };
            let mut agent =
                json!({ "userAgent": system.map_or_else(|| self.user_agent.clone(), mobile) });
            if let Some(locale) = locale {
                agent["acceptLanguage"] = locale.as_str().into();
            }
            commands.push(("Emulation.setUserAgentOverride", agent));
        }
        commands.extend(system.filter(|_| tab).map(|_| {
            (
                "Emulation.setTouchEmulationEnabled",
                json!({ "enabled": true }),
            )
        }));
        commands.extend(dark.then(|| {
            (
                "Emulation.setEmulatedMedia",
                json!({ "features": [{ "name": "prefers-color-scheme", "value": "dark" }] }),
            )
        }));
        commands.extend(
            locale
                .as_ref()
                .map(|locale| ("Emulation.setLocaleOverride", json!({ "locale": locale }))),
        );
        commands.extend(timezone.as_ref().map(|zone| {
            (
                "Emulation.setTimezoneOverride",
                json!({ "timezoneId": zone }),
            )
        }));
        commands.extend(ignore_certificate_errors.then(|| {
            (
                "Security.setIgnoreCertificateErrors",
                json!({ "ignore": true }),
            )
        }));
        commands
    }
}

impl State {
    /// Readies a target that waits for the debugger, and lets it go on. Nothing is awaited: it answers only once it runs.
    pub(super) fn prepare(&mut self, session: &CdpSession, tab: usize, is_tab: bool) {
        self.sessions.insert(session.id.clone(), tab);
        // Only the recorder looks at the bodies of replies.
        let kept = if self.setup.records { 2 << 20 } else { 0 };
        session.post("Page.enable", json!({}));
        session.post("Runtime.enable", json!({}));
        session.post(
            "Runtime.addBinding",
            json!({ "name": "retreadEmit", "executionContextName": WORLD }),
        );
        session.post(
            "Page.addScriptToEvaluateOnNewDocument",
            json!({ "source": self.setup.script(), "worldName": WORLD, "runImmediately": true }),
        );
        if self.setup.records {
            session.post(
                "Page.addScriptToEvaluateOnNewDocument",
                json!({ "source": joined!("recorder/debounces") }),
            );
        }
        session.post(
            "Network.enable",
            json!({ "maxTotalBufferSize": kept * 10, "maxResourceBufferSize": kept, "maxPostDataSize": 1 }),
        );
        session.post(
            "Target.setAutoAttach",
            json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true }),
        );
        if is_tab && !self.setup.records {
            // Behind a popup a tab draws no frames, and each mouse event takes five seconds.
            session.post(
                "Emulation.setFocusEmulationEnabled",
                json!({ "enabled": true }),
            );
        }
        if self.setup.keeps_storage {
            session.post("DOMStorage.enable", json!({}));
        }
        // The first tab's settings are applied by `Page::open`, which reports a bad one.
        for (method, params) in self
            .setup
            .emulation(is_tab)
            .into_iter()
            .filter(|_| tab > 1 || !is_tab)
        {
            session.post(method, params);
        }
        if let Some(params) = self.interception_params() {
            session.post("Fetch.enable", params);
        }
        session.post("Runtime.runIfWaitingForDebugger", json!({}));
    }
}
