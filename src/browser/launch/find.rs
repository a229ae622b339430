//! Where the browser is, and how to get one.

use std::path::{Path, PathBuf};

use chromiumoxide::detection::{DetectionOptions, default_executable};

use super::BrowserError;

/// Browsers that chromiumoxide does not look for.
const OTHERS: [&str; 4] = [
    "google-chrome",
    "brave-browser",
    "brave",
    "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
];
const INSTALLERS: [(&str, &str); 6] = [
    ("apt-get", "sudo apt-get install chromium"),
    ("dnf", "sudo dnf install chromium"),
    ("pacman", "sudo pacman -S chromium"),
    ("zypper", "sudo zypper install chromium"),
    ("apk", "sudo apk add chromium"),
    ("brew", "brew install --cask google-chrome"),
];

/// A program by its path, or by its name on the `PATH`.
fn program(name: &Path) -> Option<PathBuf> {
    if name.components().count() > 1 {
        return name.is_file().then(|| name.to_owned());
    }
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

/// The browser that `CHROME` names, or else the first that is installed.
pub fn executable() -> Result<PathBuf, BrowserError> {
    if let Some(named) = std::env::var_os("CHROME")
        .filter(|named| !named.is_empty())
        .map(PathBuf::from)
    {
        return program(&named).ok_or(BrowserError::NotThere(named));
    }
    let found = default_executable(DetectionOptions::default()).ok();
    found
        .or_else(|| OTHERS.iter().find_map(|name| program(Path::new(name))))
        .ok_or(BrowserError::NotFound)
}

/// How to install a browser on this machine.
pub fn install_advice() -> String {
    let installer = INSTALLERS
        .iter()
        .find(|(manager, _)| program(Path::new(manager)).is_some());
    installer.map_or_else(
        || "Install Chrome or Chromium".into(),
        |(_, command)| format!("Install one with `{command}`"),
    )
}
