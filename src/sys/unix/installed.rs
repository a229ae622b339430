//! Where browsers are installed, and what they can reach.

use std::path::{Path, PathBuf};

use crate::sys::{env, files};

const COMMANDS: [&str; 10] = [
    "chrome",
    "google-chrome-stable",
    "google-chrome",
    "chromium",
    "chromium-browser",
    "microsoft-edge-stable",
    "microsoft-edge",
    "brave-browser",
    "brave-browser-stable",
    "brave",
];
/// For a service, whose `PATH` may be short.
const PROGRAMS: [&str; 5] = [
    "/opt/google/chrome/chrome",
    "/usr/bin/chromium",
    "/opt/microsoft/msedge/msedge",
    "/opt/brave.com/brave/brave",
    "/snap/bin/chromium",
];
const MAC_APPLICATIONS: [&str; 4] = [
    "Google Chrome",
    "Chromium",
    "Microsoft Edge",
    "Brave Browser",
];

const SHARED_MEMORY: &str = "/dev/shm";
/// A container often has only 64 MB there, which the browser needs for itself.
const LEAST_FREE_MEMORY: u64 = 1 << 30;

/// A launcher script is no larger.
const LARGEST_SCRIPT: usize = 1 << 16;

/// The commands and paths that may be a browser, best first.
pub fn candidates() -> Vec<PathBuf> {
    let mut all = Vec::from(COMMANDS.map(PathBuf::from));
    if cfg!(target_os = "macos") {
        let homes = [Some("/".into()), dirs::home_dir()];
        for name in MAC_APPLICATIONS {
            let program = format!("Applications/{name}.app/Contents/MacOS/{name}");
            all.extend(
                homes
                    .iter()
                    .flatten()
                    .map(|home: &PathBuf| home.join(&program)),
            );
        }
    } else {
        all.extend(PROGRAMS.map(PathBuf::from));
    }
    all
}

/// For a browser that is a Snap: a folder that both it and retread see. It has a `/tmp` of its own.
pub fn confined_folder(program: &Path) -> Option<PathBuf> {
    Some(
        dirs::home_dir()?
            .join("snap")
            .join(snap_name(program)?)
            .join("common"),
    )
}

/// A folder in memory with room for a browser's files, unless the user has named one for those.
pub fn memory_folder() -> Option<PathBuf> {
    let disk = rustix::fs::statvfs(SHARED_MEMORY).ok()?;
    let has_room = disk.f_bavail.saturating_mul(disk.f_frsize) >= LEAST_FREE_MEMORY;
    let may_write = rustix::fs::access(SHARED_MEMORY, rustix::fs::Access::WRITE_OK).is_ok();
    (has_room && may_write && env::variable("TMPDIR").is_none()).then(|| SHARED_MEMORY.into())
}

/// Ubuntu's `chromium-browser` is a script that starts the Snap.
fn snap_name(program: &Path) -> Option<String> {
    if program.parent()?.ends_with("snap/bin") {
        return Some(program.file_name()?.to_str()?.to_owned());
    }
    let script = files::read_text(program, LARGEST_SCRIPT).ok()?;
    let (_, rest) = script.split_once("exec /snap/bin/")?;
    rest.split_whitespace().next().map(str::to_owned)
}

/// Whether a window can be opened.
pub fn has_display() -> bool {
    let is_set = |name| env::variable(name).is_some();
    cfg!(target_os = "macos") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}
