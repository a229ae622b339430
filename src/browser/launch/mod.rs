//! Finds, launches or attaches to a browser, and makes sure that a launched one ends with retread.

mod find;
mod pool;

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::browser::{CloseParams, GetVersionParams};
pub use find::{executable, install_advice};
pub use pool::Pool;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};

use crate::browser::cdp::{self, CdpError, CdpSession};
use crate::domain::json::TextFields;
use crate::domain::report::{Failure, FailureKind};
use crate::domain::routine::Settings;

/// How long a browser gets to close by itself.
const CLOSE_WITHIN: Duration = Duration::from_secs(3);
const FLAGS: [&str; 19] = [
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-breakpad",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    // The profile is thrown away, so there is nothing for the system's keyring to protect or to ask about.
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-search-engine-choice-screen",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying",
];
/// Chromium takes the pipe on descriptors 3 and 4, and quits when it closes, even if retread was killed.
/// The shell outlives it only to delete the profile.
const WRAPPER: &str = r#"profile=$1; shift; exec 3<&0 4>&1 </dev/null >/dev/null; "$@" & exec 3<&- 4>&- 2>/dev/null; wait; rm -rf "$profile" || { sleep 1; rm -rf "$profile"; }"#;
/// No offer to save passwords or fill forms covers the page, or keeps what was typed.
const PREFERENCES: &str = r#"{"credentials_enable_service":false,"profile":{"password_manager_leak_detection":false},"autofill":{"profile_enabled":false,"credit_card_enabled":false}}"#;

/// Why there is no browser.
#[derive(Debug, thiserror::Error)]
pub enum BrowserError {
    #[error("no Chrome, Chromium, Edge or Brave was found")]
    NotFound,
    #[error("CHROME names {0}, which is not a program on this machine")]
    NotThere(PathBuf),
    #[error("there is no display to open a window on")]
    NoDisplay,
    #[error("the browser could not be started: {0}")]
    Start(#[from] std::io::Error),
    #[error("{} quit as it started: {said}", program.display())]
    Quit { program: PathBuf, said: String },
    #[error(transparent)]
    Cdp(#[from] CdpError),
}

impl From<BrowserError> for Box<Failure> {
    fn from(error: BrowserError) -> Self {
        let hint = match &error {
            BrowserError::NotFound => format!("{}, or name yours in CHROME.", install_advice()),
            BrowserError::NotThere(_) => "Correct CHROME, or unset it so that retread looks for a browser.".into(),
            BrowserError::NoDisplay => "Run this on a desktop, or attach to a running browser with --cdp.".into(),
            BrowserError::Cdp(CdpError::Connect { .. }) => {
                "Start the browser with --remote-debugging-port=9222, and pass --cdp http://127.0.0.1:9222. \
                 A hosted browser may need a token in its address, or in RETREAD_CDP_HEADERS."
                    .into()
            }
            _ => "`retread doctor` checks the browser.".into(),
        };
        Failure::new(FailureKind::Environment, error).hint(hint)
    }
}

impl From<CdpError> for Box<Failure> {
    fn from(error: CdpError) -> Self {
        BrowserError::from(error).into()
    }
}

/// Which browser to use.
#[derive(Clone, Debug, Default)]
pub enum Source {
    /// A new one with no window.
    #[default]
    Headless,
    /// A new one with a window.
    Headed,
    /// The one that is running at this address.
    Running(String),
}

impl Source {
    /// The running browser if there is an address, or else a new one.
    pub fn chosen(endpoint: Option<String>, headed: bool) -> Self {
        endpoint.map_or(
            if headed { Self::Headed } else { Self::Headless },
            Self::Running,
        )
    }
}

/// A connected browser.
pub struct Browser {
    pub session: CdpSession,
    /// Its product and version.
    pub product: String,
    pub user_agent: String,
    pub source: Source,
    launched: Option<Launched>,
}

/// A browser's process group and its throwaway profile. Dropping it kills the one and deletes the other.
struct Launched {
    child: Child,
    profile: tempfile::TempDir,
}

/// Whether a window can be opened.
pub fn has_display() -> bool {
    !cfg!(target_os = "linux")
        || ["DISPLAY", "WAYLAND_DISPLAY"]
            .iter()
            .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

fn spawn(headed: bool, settings: &Settings) -> Result<(Launched, PathBuf), BrowserError> {
    let program = executable()?;
    if headed && !has_display() {
        return Err(BrowserError::NoDisplay);
    }
    let profile = tempfile::Builder::new()
        .prefix("retread-")
        .permissions(crate::sys::files::private_folder())
        .tempdir()?;
    std::fs::create_dir(profile.path().join("Default"))?;
    std::fs::write(profile.path().join("Default/Preferences"), PREFERENCES)?;
    let mut command = Command::new("/bin/sh");
    // Chromium's own temporary files then go with the profile.
    // It puts a socket there, whose path must be short.
    if profile.path().as_os_str().len() < 50 {
        command.env("TMPDIR", profile.path());
    }
    command
        .args(["-c", WRAPPER, "sh"])
        .arg(profile.path())
        .arg(&program)
        .args(FLAGS)
        .arg(format!("--user-data-dir={}", profile.path().display()));
    command.args(if headed {
        &["--window-size=1280,900"][..]
    } else {
        &[
            "--headless",
            "--disable-gpu",
            "--hide-scrollbars",
            "--mute-audio",
            "--window-size=1280,900",
        ]
    });
    // Chromium refuses to start its sandbox as root.
    command.args(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    command.args(settings.proxy.iter().flat_map(|proxy| {
        [
            format!("--proxy-server={proxy}"),
            "--proxy-bypass-list=<-loopback>".into(),
        ]
    }));
    for (name, _) in std::env::vars_os().filter(|(name, _)| {
        name.to_string_lossy().starts_with("RETREAD_") || name == "OPENAI_API_KEY"
    }) {
        command.env_remove(name);
    }
    // In a group of its own, Ctrl-C reaches retread alone, which then saves and closes it.
    let child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()?;
    Ok((Launched { child, profile }, program))
}

impl Browser {
    /// Launches a browser or attaches to one.
    pub async fn start(source: &Source, settings: &Settings) -> Result<Self, BrowserError> {
        if let Source::Running(endpoint) = source {
            let headers = crate::sys::env::variable("RETREAD_CDP_HEADERS").unwrap_or_default();
            return Ok(
                Self::greet(cdp::connect_socket(endpoint, &headers).await?, source, None).await?,
            );
        }
        let (mut launched, program) = spawn(matches!(source, Source::Headed), settings)?;
        let child = &mut launched.child;
        let (Some(input), Some(output), Some(mut errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(CdpError::Closed.into());
        };
        let said = tokio::spawn(async move {
            let mut start = Vec::new();
            let _ = (&mut errors).take(1 << 14).read_to_end(&mut start).await;
            let _ = tokio::io::copy(&mut errors, &mut tokio::io::sink()).await;
            String::from_utf8_lossy(&start).into_owned()
        });
        match Self::greet(cdp::connect_pipe(input, output), source, Some(launched)).await {
            Err(CdpError::Closed) => {
                let said = tokio::time::timeout(Duration::from_secs(1), said)
                    .await
                    .ok()
                    .and_then(Result::ok)
                    .unwrap_or_default();
                let last = said
                    .lines()
                    .rfind(|line| !line.trim().is_empty())
                    .unwrap_or("it gave no reason");
                Err(BrowserError::Quit {
                    program,
                    said: crate::domain::words::excerpt(last, 300),
                })
            }
            started => Ok(started?),
        }
    }

    async fn greet(
        session: CdpSession,
        source: &Source,
        launched: Option<Launched>,
    ) -> Result<Self, CdpError> {
        let version = session.send(GetVersionParams {}).await?;
        Ok(Self {
            session,
            product: version.text("product").to_owned(),
            user_agent: version.text("userAgent").to_owned(),
            source: source.clone(),
            launched,
        })
    }

    /// Whether retread launched it, so that everything in it is retread's.
    pub fn is_own(&self) -> bool {
        self.launched.is_some()
    }

    /// Ends a launched browser and waits until it has gone. One that was running is left as it is.
    pub async fn close(self) {
        let Some(mut launched) = self.launched else {
            return;
        };
        // Only a window is worth an orderly exit: the profile is thrown away either way.
        if matches!(self.source, Source::Headed) {
            drop(self.session.send(CloseParams {}));
            let _ = tokio::time::timeout(CLOSE_WITHIN, launched.child.wait()).await;
        }
        launched.kill();
        let _ = launched.child.wait().await;
    }
}

impl Launched {
    fn kill(&self) {
        if let Some(group) = self
            .child
            .id()
            .and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?))
        {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
    }
}

impl Drop for Launched {
    fn drop(&mut self) {
        self.kill();
        // A dying process may write one more file while the folder is being emptied.
        for _ in 0..50 {
            if std::fs::remove_dir_all(self.profile.path()).is_ok() || !self.profile.path().exists()
            {
                break;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
