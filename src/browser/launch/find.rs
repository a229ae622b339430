//! What this machine has to run a browser with.

use std::path::PathBuf;

use chromiumoxide::detection::{DetectionOptions, default_executable};

use super::error::BrowserError;
use crate::sys::env;

/// Browsers that chromiumoxide does not look for.
const OTHERS: [&str; 4] = [
    "google-chrome",
    "brave-browser",
    "brave",
    "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
];

/// The browser that `CHROME` names, or else the first that is installed.
pub fn executable() -> Result<PathBuf, BrowserError> {
    if let Some(named) = std::env::var_os("CHROME").filter(|named| !named.is_empty()) {
        return which::which(&named).map_err(|_| BrowserError::NotThere(named.into()));
    }

    default_executable(DetectionOptions::default())
        .ok()
        .or_else(|| OTHERS.iter().find_map(|name| which::which(name).ok()))
        .ok_or(BrowserError::NotFound)
}

/// Whether a window can be opened.
pub fn has_display() -> bool {
    let is_set = |name| env::variable(name).is_some();
    !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}
