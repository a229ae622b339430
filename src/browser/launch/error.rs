//! Why there is no browser, and what to do about it.

use std::path::PathBuf;

use crate::browser::cdp::CdpError;
use crate::domain::report::{Failure, FailureKind};

/// Each package manager, and how it installs a browser.
const INSTALLERS: [(&str, &str); 7] = [
    ("apt-get", "sudo apt-get install chromium"),
    ("dnf", "sudo dnf install chromium"),
    ("pacman", "sudo pacman -S chromium"),
    ("zypper", "sudo zypper install chromium"),
    ("apk", "sudo apk add chromium"),
    ("brew", "brew install --cask google-chrome"),
    ("winget", "winget install Google.Chrome"),
];

/// Why there is no browser.
#[derive(Debug, thiserror::Error)]
pub enum BrowserError {
    #[error("no Chrome, Chromium, Edge or Brave was found")]
    NotFound,
    #[error("CHROME names {0}, which is not a program on this machine")]
    NotThere(PathBuf),
    #[error("there is no display to open a window on")]
    NoDisplay,
    #[error("the browser could not be started: {0}")]
    Start(#[from] std::io::Error),
    #[error("{} quit as it started: {said}", program.display())]
    Quit { program: PathBuf, said: String },
    #[error(transparent)]
    Cdp(#[from] CdpError),
}

impl From<BrowserError> for Box<Failure> {
    fn from(error: BrowserError) -> Self {
        let hint = match &error {
            BrowserError::NotFound => format!("{}, or name yours in CHROME.", install_advice()),
            BrowserError::NotThere(_) => {
                "Correct CHROME, or unset it so that retread looks for a browser.".into()
            }
            BrowserError::NoDisplay => {
                "Run this on a desktop, or attach to a running browser with --cdp.".into()
            }
            BrowserError::Cdp(CdpError::Connect { .. }) => {
                "Start the browser with --remote-debugging-port=9222, and pass --cdp \
                 http://127.0.0.1:9222. A hosted browser may need a token in its address, or in \
                 RETREAD_CDP_HEADERS."
                    .into()
            }
            _ => "`retread doctor` checks the browser.".into(),
        };
        Failure::new(FailureKind::Environment, error).hint(hint)
    }
}

impl From<CdpError> for Box<Failure> {
    fn from(error: CdpError) -> Self {
        BrowserError::from(error).into()
    }
}

/// How to install a browser on this machine.
fn install_advice() -> String {
    match INSTALLERS
        .iter()
        .find(|(manager, _)| which::which(manager).is_ok())
    {
        Some((_, command)) => format!("Install one with `{command}`"),
        None => "Install Chrome or Chromium".into(),
    }
}
