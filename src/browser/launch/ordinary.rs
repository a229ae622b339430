//! A window that nothing drives, for a person to sign in with.
//!
//! A browser that is being debugged says so to every page, and some sign-ins refuse it. So this one
//! is not. Once it has closed, its user data is opened again with no window and no network.

use std::time::Duration;

use serde_json::json;

use super::browser::{Browser, Source};
use super::error::BrowserError;
use super::find::executable;
use super::flags;
use super::process::{self, Process};
use crate::sys::os::browser::Window;
use crate::sys::os::installed::has_display;

/// A browser writes its cookies out as it quits, which a busy disk can make slow.
const QUIT_WITHIN: Duration = Duration::from_secs(15);

pub struct OrdinaryWindow {
    window: Window,
    has_closed: bool,
    user_data: tempfile::TempDir,
}

impl OrdinaryWindow {
    pub fn open(address: &str) -> Result<Self, BrowserError> {
        let program = executable()?;
        if !has_display() {
            return Err(BrowserError::NoDisplay);
        }
        // Only a browser that will go on where it left off keeps session cookies and storage.
        let user_data = process::new_user_data(&program, json!({ "restore_on_startup": 1 }))?;

        let mut command =
            process::browser_command(&program, user_data.path(), flags::with_window());
        command.arg(address);
        Ok(Self {
            window: Window::open(command, user_data.path())?,
            has_closed: false,
            user_data,
        })
    }

    /// Waits until the person has closed it.
    pub async fn closed(&mut self) {
        if !self.has_closed {
            self.window.closed().await;
            self.has_closed = true;
        }
    }

    /// Closes it, and opens what it has stored in a browser that can reach no site.
    pub async fn reopen(mut self) -> Result<Browser, BrowserError> {
        if !self.has_closed {
            self.window.ask_to_close().await;
            let _ = tokio::time::timeout(QUIT_WITHIN, self.closed()).await;
        }
        let _ = self.window.group.start_kill();
        let _ = self.window.group.wait().await;

        let (process, pipes) = Process::restore(self.user_data)?;
        Browser::of_process(process, pipes, &Source::Headless).await
    }
}
