//! Where browsers are installed, and what they can reach.

use std::path::{Path, PathBuf};

use crate::sys::env;

const PROGRAMS: [&str; 4] = [
    r"Google\Chrome\Application\chrome.exe",
    r"Chromium\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
    r"BraveSoftware\Brave-Browser\Application\brave.exe",
];
const FOLDER_VARIABLES: [&str; 3] = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"];

pub fn candidates() -> Vec<PathBuf> {
    let folders: Vec<_> = FOLDER_VARIABLES
        .into_iter()
        .filter_map(env::variable)
        .collect();
    let in_each = |program| {
        folders
            .iter()
            .map(move |folder| Path::new(folder).join(program))
    };
    PROGRAMS.into_iter().flat_map(in_each).collect()
}

pub fn confined_folder(_program: &Path) -> Option<PathBuf> {
    None
}

pub fn memory_folder() -> Option<PathBuf> {
    None
}

pub fn has_display() -> bool {
    true
}
