//! Starts a browser in a job object, which ends it with retread, even if that is killed.
//!
//! Nothing is left then to delete its user data, so the next start does.

use std::fs::{self, File};
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use tokio::process::ChildStderr;
use windows::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;

use super::fs::{is_held, try_hold};
use super::process::set_inherited;
use crate::sys::files;

/// Chrome and Edge may otherwise start themselves anew, without the pipe.
const NO_RELAUNCH_FLAGS: [&str; 2] = ["--do-not-de-elevate", "--edge-skip-compat-layer-relaunch"];
/// A file in the user data, which its browser holds for as long as it runs.
const IN_USE_MARK: &str = "retread-in-use";
/// User data that is newer may be between the two browsers of one sign-in.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);
const CLOSED_POLL_INTERVAL: Duration = Duration::from_millis(100);

pub struct Pipes {
    pub commands: tokio::fs::File,
    pub messages: tokio::fs::File,
    pub errors: ChildStderr,
}

/// The browser inherits its ends of two pipes, and is told their numbers.
pub fn start_driven(
    mut browser: Command,
    user_data: &Path,
) -> io::Result<(Box<dyn ChildWrapper>, Pipes)> {
    let (its_input, commands) = io::pipe()?;
    let (messages, its_output) = io::pipe()?;
    set_inherited(&its_input, true)?;
    set_inherited(&its_output, true)?;
    browser.arg(format!(
        "--remote-debugging-io-pipes={},{}",
        its_input.as_raw_handle().addr(),
        its_output.as_raw_handle().addr()
    ));

    let mut job = start_in_job(browser, user_data, Stdio::piped())?;
    let pipes = Pipes {
        commands: File::from(OwnedHandle::from(commands)).into(),
        messages: File::from(OwnedHandle::from(messages)).into(),
        errors: job.stderr().take().ok_or(io::ErrorKind::BrokenPipe)?,
    };
    Ok((job, pipes))
}

pub struct Window {
    pub group: Box<dyn ChildWrapper>,
}

impl Window {
    pub fn open(browser: Command, user_data: &Path) -> io::Result<Self> {
        let group = start_in_job(browser, user_data, Stdio::null())?;
        Ok(Self { group })
    }

    /// Its helpers, such as the crash handler, may outlive it, so only its own process counts.
    pub async fn closed(&mut self) {
        while let Ok(None) = self.group.inner_mut().try_wait() {
            tokio::time::sleep(CLOSED_POLL_INTERVAL).await;
        }
    }

    /// Without `/F`, `taskkill` asks a program's windows to close.
    pub async fn ask_to_close(&mut self) {
        if let Some(id) = self.group.id() {
            let mut asking = tokio::process::Command::new("taskkill");
            let _ = asking.args(["/PID", &id.to_string()]).output().await;
        }
    }
}

fn start_in_job(
    mut browser: Command,
    user_data: &Path,
    errors: Stdio,
) -> io::Result<Box<dyn ChildWrapper>> {
    delete_abandoned_beside(user_data);
    // A browser that has just been ended may still have it.
    let mark = try_hold(&user_data.join(IN_USE_MARK)).map_or_else(|_| Stdio::null(), Stdio::from);
    browser
        .args(NO_RELAUNCH_FLAGS)
        .stdin(Stdio::null())
        .stdout(mark)
        .stderr(errors);

    CommandWrap::from(tokio::process::Command::from(browser))
        // Ctrl-C then reaches retread alone, which saves and closes it.
        .wrap(CreationFlags(CREATE_NEW_PROCESS_GROUP))
        .wrap(KillOnDrop)
        .wrap(JobObject)
        .spawn()
}

fn delete_abandoned_beside(user_data: &Path) {
    for folder in user_data.parent().map(files::paths_in).unwrap_or_default() {
        let mark = folder.join(IN_USE_MARK);
        if folder == user_data || !mark.exists() || is_held(&mark) {
            continue;
        }

        let age = folder
            .metadata()
            .and_then(|metadata| metadata.modified())
            .map(|time| time.elapsed());
        if matches!(age, Ok(Ok(age)) if age > ABANDONED_AFTER) {
            // What can't be deleted now is tried again at the next start.
            let _ = fs::remove_dir_all(folder);
        }
    }
}
