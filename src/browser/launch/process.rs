//! A launched browser's process, which must end with retread and leave nothing behind.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessGroup};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

use super::error::BrowserError;
use super::find::{executable, has_display};
use crate::browser::cdp::CdpError;
use crate::domain::routine::Settings;
use crate::sys::files;
use crate::sys::sync::lock;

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

/// Chromium takes the pipe on descriptors 3 and 4, and quits when it closes, even if retread was
/// killed. The shell outlives it only to delete the user data.
const WRAPPER: &str = r#"data=$1; shift
exec 3<&0 4>&1 </dev/null >/dev/null
"$@" &
exec 3<&- 4>&- 2>/dev/null
wait
rm -rf "$data" || { sleep 1; rm -rf "$data"; }"#;

/// No offer to save passwords or fill forms covers the page, or keeps what was typed.
const PREFERENCES: &str = r#"{
  "credentials_enable_service": false,
  "profile": { "password_manager_leak_detection": false },
  "autofill": { "profile_enabled": false, "credit_card_enabled": false }
}"#;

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
    user_data: tempfile::TempDir,
}

impl Process {
    pub fn spawn(has_window: bool, settings: &Settings) -> Result<(Self, Pipes), BrowserError> {
        let program = executable()?;
        if has_window && !has_display() {
            return Err(BrowserError::NoDisplay);
        }
        let user_data = new_user_data()?;

        let mut command = command_line(&program, user_data.path(), has_window, settings);
        set_environment(&mut command, user_data.path());
        command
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

fn new_user_data() -> std::io::Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new()
        .prefix("retread-")
        .permissions(files::private_folder())
        .tempdir()?;
    std::fs::create_dir(folder.path().join("Default"))?;
    std::fs::write(folder.path().join("Default/Preferences"), PREFERENCES)?;
    Ok(folder)
}

fn command_line(
    program: &Path,
    user_data: &Path,
    has_window: bool,
    settings: &Settings,
) -> Command {
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", WRAPPER, "sh"])
        .arg(user_data)
        .arg(program)
        .args(FLAGS);
    command.arg(format!("--user-data-dir={}", user_data.display()));

    if !has_window {
        command.args(HEADLESS_FLAGS);
    }
    command.arg("--window-size=1280,900");
    // Chromium refuses to start its sandbox as root.
    if rustix::process::geteuid().is_root() {
        command.arg("--no-sandbox");
    }
    if let Some(proxy) = &settings.proxy {
        command
            .arg(format!("--proxy-server={proxy}"))
            .arg("--proxy-bypass-list=<-loopback>");
    }
    command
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
