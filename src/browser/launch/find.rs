//! Chooses among the browsers that this machine has.

use std::path::PathBuf;

use super::error::BrowserError;
use crate::sys::os::installed;

/// The browser that `CHROME` names, or else the first that is installed. A Snap comes last, since it
/// can't reach every folder.
pub fn executable() -> Result<PathBuf, BrowserError> {
    if let Some(named) = std::env::var_os("CHROME").filter(|named| !named.is_empty()) {
        return which::which(&named).map_err(|_| BrowserError::NotThere(named.into()));
    }

    let mut snap = None;
    for program in installed::candidates().into_iter().flat_map(which::which) {
        if installed::confined_folder(&program).is_none() {
            return Ok(program);
        }
        snap.get_or_insert(program);
    }
    snap.ok_or(BrowserError::NotFound)
}
