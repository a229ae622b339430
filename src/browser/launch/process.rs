//! A launched browser's process, which must end with retread and leave nothing behind.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use process_wrap::tokio::ChildWrapper;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::error::BrowserError;
use super::find::executable;
use super::flags::{self, BackForwardCache};
use crate::domain::routine::Settings;
use crate::sys::files;
use crate::sys::os::browser::{self, Pipes};
use crate::sys::os::installed::{self, has_display};
use crate::sys::sync::lock;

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
    pub fn spawn(
        has_window: bool,
        settings: &Settings,
        cache: BackForwardCache,
    ) -> Result<(Self, Pipes), BrowserError> {
        if has_window && !has_display() {
            return Err(BrowserError::NoDisplay);
        }

        let mut flags = match has_window {
            true => flags::with_window(),
            false => flags::headless(cache),
        };
        flags.extend(flags::for_proxy(settings));
        flags.push("--no-startup-window".to_owned());

        let program = executable()?;
        let user_data = new_user_data(&program, json!({}))?;
        Self::start(program, user_data, flags)
    }

    /// Opens the user data of a browser that has closed, with no window and no network.
    pub fn restore(user_data: TempDir) -> Result<(Self, Pipes), BrowserError> {
        Self::start(executable()?, user_data, flags::restoring())
    }

    fn start(
        program: PathBuf,
        user_data: TempDir,
        flags: Vec<String>,
    ) -> Result<(Self, Pipes), BrowserError> {
        let mut command = browser_command(&program, user_data.path(), flags);
        command.arg("--remote-debugging-pipe");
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

    // A new browser writes and syncs many small files, which is slow on a disk.
    let parent = installed::confined_folder(program).or_else(installed::memory_folder);
    let parent = parent.unwrap_or_else(std::env::temp_dir);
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
pub fn browser_command(program: &Path, user_data: &Path, flags: Vec<String>) -> Command {
    let mut command = Command::new(program);
    command.args(flags);
    command.arg(format!("--user-data-dir={}", user_data.display()));

    // These may hold secrets.
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("RETREAD_") || name == "OPENAI_API_KEY" {
            command.env_remove(name);
        }
    }
    command
}
