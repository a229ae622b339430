//! A launched browser's process, which must end with retread and leave nothing behind.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use process_wrap::tokio::ChildWrapper;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::error::BrowserError;
use super::find::executable;
use crate::domain::routine::Settings;
use crate::sys::files;
use crate::sys::os::browser::{self, Pipes};
use crate::sys::os::installed::{self, has_display};
use crate::sys::sync::lock;

const FLAGS: [&str; 17] = [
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
    // The user data is thrown away, so the system's keyring has nothing to protect or ask about.
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-search-engine-choice-screen",
    // GWP-ASan is a memory checker that Chromium turns on in a random share of its starts. It can
    // put an empty font name at an odd address, which fontconfig takes for an offset, and crashes.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,Translate,MediaRouter,\
     OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying,\
     GwpAsanMalloc,GwpAsanPartitionAlloc",
];
const HEADLESS_FLAGS: [&str; 6] = [
    "--headless",
    "--disable-gpu",
    "--hide-scrollbars",
    "--mute-audio",
    // Pages must see what they saw of the person's browser: a mouse that can hover, and a screen
    // that is not 800 by 600.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,\
     availablePointerTypes=4",
    "--screen-info={1920x1080}",
];
/// The tabs of the last session come back, and can reach nothing.
const RESTORING_FLAGS: [&str; 3] = [
    "--restore-last-session",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
];

/// A dying process may write one more file while its folder is being emptied, so that is tried
/// this often, this far apart.
const DELETE_TRIES: usize = 50;
const DELETE_AGAIN_AFTER: Duration = Duration::from_millis(2);

/// A browser's process group and its user data. Dropping it kills the one and deletes the other.
pub struct Process {
    pub program: PathBuf,
    group: Mutex<Box<dyn ChildWrapper>>,
    user_data: TempDir,
}

impl Process {
    pub fn spawn(has_window: bool, settings: &Settings) -> Result<(Self, Pipes), BrowserError> {
        if has_window && !has_display() {
            return Err(BrowserError::NoDisplay);
        }

        let mut flags = vec!["--no-startup-window".to_owned()];
        if !has_window {
            flags.extend(HEADLESS_FLAGS.map(str::to_owned));
        }
        if let Some(proxy) = &settings.proxy {
            flags.push(format!("--proxy-server={proxy}"));
            flags.push("--proxy-bypass-list=<-loopback>".to_owned());
        }
        let program = executable()?;
        let user_data = new_user_data(&program, json!({}))?;
        Self::start(program, user_data, flags)
    }

    /// Opens the user data of a browser that has closed, with no window and no network.
    pub fn restore(user_data: TempDir) -> Result<(Self, Pipes), BrowserError> {
        Self::start(
            executable()?,
            user_data,
            HEADLESS_FLAGS.into_iter().chain(RESTORING_FLAGS),
        )
    }

    fn start(
        program: PathBuf,
        user_data: TempDir,
        flags: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<(Self, Pipes), BrowserError> {
        let mut command = browser_command(&program, user_data.path());
        command.arg("--remote-debugging-pipe").args(flags);
        let (group, pipes) = browser::start_driven(command, user_data.path())?;

        let process = Self {
            program,
            group: Mutex::new(group),
            user_data,
        };
        Ok((process, pipes))
    }

    pub fn kill(&self) {
        let mut group = lock(&self.group);
        // Once it has been waited for, its id may be another process's.
        if group.id().is_some() {
            let _ = group.start_kill();
        }
    }

    pub async fn wait(&mut self) {
        if let Ok(group) = self.group.get_mut() {
            let _ = group.wait().await;
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();

        let folder = self.user_data.path();
        for _ in 0..DELETE_TRIES {
            if std::fs::remove_dir_all(folder).is_ok() || !folder.exists() {
                break;
            }
            std::thread::sleep(DELETE_AGAIN_AFTER);
        }
    }
}

/// `session` has the preferences for what the browser does as it starts.
pub fn new_user_data(program: &Path, session: Value) -> std::io::Result<TempDir> {
    // No offer to save passwords or fill forms covers the page, or keeps what was typed.
    let preferences = json!({
        "credentials_enable_service": false,
        // Some builds block other sites' cookies, which an embedded sign-in or payment needs.
        "profile": { "password_manager_leak_detection": false, "cookie_controls_mode": 0 },
        "autofill": { "profile_enabled": false, "credit_card_enabled": false },
        "session": session,
    });

    let parent = installed::confined_folder(program).unwrap_or_else(std::env::temp_dir);
    std::fs::create_dir_all(&parent)?;
    let folder = files::private_temporary_folder(&parent)?;
    std::fs::create_dir(folder.path().join("Default"))?;
    std::fs::write(
        folder.path().join("Default/Preferences"),
        preferences.to_string(),
    )?;
    Ok(folder)
}

/// What every launch has in common.
pub fn browser_command(program: &Path, user_data: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(FLAGS).arg("--window-size=1280,900");
    command.arg(format!("--user-data-dir={}", user_data.display()));

    // These may hold secrets.
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("RETREAD_") || name == "OPENAI_API_KEY" {
            command.env_remove(name);
        }
    }
    command
}
