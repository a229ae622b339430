//! A launched browser's process, which must end with retread and leave nothing behind.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessGroup};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

use super::error::BrowserError;
use super::find::{executable, has_display};
use crate::browser::cdp::CdpError;
use crate::domain::routine::Settings;
use crate::sys::files;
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
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,Translate,MediaRouter,\
     OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying",
];
const HEADLESS_FLAGS: [&str; 4] = [
    "--headless",
    "--disable-gpu",
    "--hide-scrollbars",
    "--mute-audio",
];
/// The tabs of the last session come back, and can reach nothing.
const RESTORING_FLAGS: [&str; 3] = [
    "--restore-last-session",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
];

/// Chromium takes the pipe on descriptors 3 and 4, and quits when it closes, even if retread was
/// killed. The shell outlives it only to delete the user data.
const WRAPPER: &str = r#"data=$1; shift
exec 3<&0 4>&1 </dev/null >/dev/null
"$@" &
exec 3<&- 4>&- 2>/dev/null
wait
rm -rf "$data" || { sleep 1; rm -rf "$data"; }"#;

/// Chromium puts a socket in its temporary folder, and a socket's path must be short.
const LONGEST_TEMPORARY_PATH: usize = 50;

/// A dying process may write one more file while its folder is being emptied, so that is tried
/// this often, this far apart.
const DELETE_TRIES: usize = 50;
const DELETE_AGAIN_AFTER: Duration = Duration::from_millis(2);

pub struct Pipes {
    pub commands: ChildStdin,
    pub messages: ChildStdout,
    pub errors: ChildStderr,
}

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
        Self::start(new_user_data(json!({}))?, flags)
    }

    /// Opens the user data of a browser that has closed, with no window and no network.
    pub fn restore(user_data: TempDir) -> Result<(Self, Pipes), BrowserError> {
        Self::start(user_data, HEADLESS_FLAGS.into_iter().chain(RESTORING_FLAGS))
    }

    fn start(
        user_data: TempDir,
        flags: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<(Self, Pipes), BrowserError> {
        let program = executable()?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", WRAPPER, "sh"]);
        add_browser(&mut command, &program, user_data.path());
        command
            .arg("--remote-debugging-pipe")
            .args(flags)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // In a group of its own, Ctrl-C reaches retread alone, which then saves and closes it.
        let mut group = CommandWrap::from(command)
            .wrap(ProcessGroup::leader())
            .spawn()?;

        let pipes = take_pipes(group.as_mut());
        let process = Self {
            program,
            group: Mutex::new(group),
            user_data,
        };
        Ok((process, pipes.ok_or(CdpError::Closed)?))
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

fn take_pipes(child: &mut dyn ChildWrapper) -> Option<Pipes> {
    Some(Pipes {
        commands: child.stdin().take()?,
        messages: child.stdout().take()?,
        errors: child.stderr().take()?,
    })
}

/// `session` has the preferences for what the browser does as it starts.
pub fn new_user_data(session: Value) -> std::io::Result<TempDir> {
    // No offer to save passwords or fill forms covers the page, or keeps what was typed.
    let preferences = json!({
        "credentials_enable_service": false,
        "profile": { "password_manager_leak_detection": false },
        "autofill": { "profile_enabled": false, "credit_card_enabled": false },
        "session": session,
    });

    let folder = tempfile::Builder::new()
        .prefix("retread-")
        .permissions(files::private_folder())
        .tempdir()?;
    std::fs::create_dir(folder.path().join("Default"))?;
    std::fs::write(
        folder.path().join("Default/Preferences"),
        preferences.to_string(),
    )?;
    Ok(folder)
}

/// Gives a wrapper its arguments: the user data, and then the browser's command line.
pub fn add_browser(command: &mut Command, program: &Path, user_data: &Path) {
    command.arg(user_data).arg(program).args(FLAGS);
    command.arg(format!("--user-data-dir={}", user_data.display()));
    command.arg("--window-size=1280,900");
    // Chromium refuses to start its sandbox as root.
    if rustix::process::geteuid().is_root() {
        command.arg("--no-sandbox");
    }
    set_environment(command, user_data);
}

fn set_environment(command: &mut Command, user_data: &Path) {
    // Chromium's own temporary files are then deleted with the user data.
    if user_data.as_os_str().len() < LONGEST_TEMPORARY_PATH {
        command.env("TMPDIR", user_data);
    }

    // These may hold secrets.
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("RETREAD_") || name == "OPENAI_API_KEY" {
            command.env_remove(name);
        }
    }
}
