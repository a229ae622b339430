//! Whether anything runs a workspace's schedules, and starting a daemon that does.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::config::Config;
use crate::store::workspace::Workspace;
use crate::sys::files;
use crate::sys::os::process::spawn_detached;

/// Whoever only asks whether a daemon is running holds its lock for an instant. A lock that is held
/// for this long is another daemon's.
const LOCK_TIMEOUT: Duration = Duration::from_secs(1);
const START_POLL_INTERVAL: Duration = Duration::from_millis(50);

pub fn is_running(workspace: &Workspace) -> bool {
    files::is_locked(&lock_path(workspace))
}

/// Makes this process the workspace's daemon, until the result is dropped.
pub(super) async fn lock_workspace(workspace: &Workspace) -> Outcome<File> {
    let path = lock_path(workspace);
    let Ok(lock) = tokio::time::timeout(LOCK_TIMEOUT, files::take_lock(&path)).await else {
        let failure = Failure::usage("another daemon is at work in this workspace");
        return Err(failure.hint("Stop that one first."));
    };
    // Most workspaces have never been in a fleet.
    let _ = fs::remove_file(fleet_mark(workspace));
    lock
}

/// Whether a fleet has the workspace's schedules, so that no daemon is missed.
pub fn is_in_fleet(workspace: &Workspace) -> bool {
    fleet_mark(workspace).exists()
}

#[cfg(feature = "fleet")]
pub fn note_in_fleet(workspace: &Workspace) {
    // Without the mark, the inbox asks for a daemon. That is no reason to stop a worker.
    let _ = files::write_unsynced(&fleet_mark(workspace), "");
}

/// Starts a daemon that outlives this process, and gives the path of its log.
pub async fn start(workspace: &Workspace) -> Outcome<PathBuf> {
    Config::load()?;
    let log_path = workspace.runs().join("daemon.log");
    let failed = |error| {
        let message = format!("can't start the daemon: {error}");
        Failure::new(FailureKind::Environment, message)
    };

    let mut command = Command::new(std::env::current_exe().map_err(failed)?);
    command
        .arg("daemon")
        .current_dir(workspace.root().join("."))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(files::open_to_append(&log_path).map_err(failed)?);
    let mut daemon = spawn_detached(&mut command).map_err(failed)?;

    while !is_running(workspace) {
        if daemon.try_wait().map_err(failed)?.is_some() {
            let message = format!("the daemon ended at once; see {}", log_path.display());
            return Err(Failure::new(FailureKind::Environment, message));
        }
        tokio::time::sleep(START_POLL_INTERVAL).await;
    }
    Ok(log_path)
}

fn lock_path(workspace: &Workspace) -> PathBuf {
    workspace.runs().join("daemon.lock")
}

fn fleet_mark(workspace: &Workspace) -> PathBuf {
    workspace.runs().join("in-fleet")
}
