//! A profile's file in the user's data folder, which only its owner can read.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::state::{StorageState, items_of};
use crate::browser::storage::OriginData;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{self, Settings};
use crate::sys::files;
use crate::sys::os;

const VERSION: u64 = 1;
const LARGEST_FILE: usize = 64 << 20;

/// Where a profile's file is.
pub fn path_of(name: &str) -> Outcome<PathBuf> {
    if !routine::is_name(name) {
        return Err(Failure::usage(format!(
            "a profile's name is made of letters, digits, `-` and `_`, and `{name}` is not"
        )));
    }

    let Some(data_folder) = dirs::data_dir() else {
        let message = "there is no home folder to keep profiles in";
        let failure = Failure::new(FailureKind::Environment, message);
        return Err(failure.hint("Set HOME or XDG_DATA_HOME."));
    };
    Ok(data_folder.join(format!("retread/profiles/{name}.json")))
}

/// Whether a profile has been saved.
pub fn exists(name: &str) -> bool {
    path_of(name).is_ok_and(|path| path.exists())
}

/// Makes a profile from a Playwright `storageState` file. Returns how many cookies it has.
pub fn import(name: &str, from: &Path) -> Outcome<usize> {
    let imported = read(from)?;
    let cookie_count = imported.cookies.len();
    update(&path_of(name)?, |saved| *saved = imported)?;
    Ok(cookie_count)
}

/// A profile's cookies, for a run with no browser.
pub fn saved_cookies(name: &str) -> Outcome<Vec<Value>> {
    let saved = read_or_empty(&path_of(name)?)?;
    Ok(saved.browser_cookies())
}

/// Adds what a fresh sign-in has left in a browser. For its sites, that replaces what was stored.
pub fn add_sign_in(name: &str, cookies: Vec<Value>, sites: Vec<OriginData>) -> Outcome<()> {
    update(&path_of(name)?, |saved| {
        for cookie in cookies.into_iter().flat_map(serde_json::from_value) {
            saved.set_cookie(cookie);
        }
        for (origin, data) in sites {
            let storage = saved.storage_of(&origin);
            storage.local_storage = items_of(data.local);
            storage.session_storage = items_of(data.session);
            storage.databases = data.databases;
        }
    })
}

pub fn keep_user_agent(name: &str, user_agent: &str) -> Outcome<()> {
    update(&path_of(name)?, |saved| {
        saved.user_agent = Some(user_agent.to_owned())
    })
}

/// Gives a browser the user agent of a profile's sign-in, which a site may have tied that to, unless
/// the settings name their own.
pub fn lend_user_agent(name: Option<&str>, settings: &mut Settings) -> Outcome<()> {
    let is_mobile = settings
        .device
        .is_some_and(|device| device.system.is_some());
    if let Some(name) = name
        && settings.user_agent.is_none()
        && !is_mobile
    {
        settings.user_agent = read_or_empty(&path_of(name)?)?.user_agent;
    }
    Ok(())
}

pub(super) fn read_or_empty(path: &Path) -> Outcome<StorageState> {
    if path.exists() {
        read(path)
    } else {
        Ok(StorageState::default())
    }
}

/// Reads, changes and writes a profile's file under its lock.
pub(super) fn update(path: &Path, change: impl FnOnce(&mut StorageState)) -> Outcome<()> {
    let failed = |error| files::write_failure(path, &error);
    os::fs::create_private_folder(path.parent().unwrap_or(path)).map_err(failed)?;
    let lock = files::lock_file(&path.with_extension("lock")).map_err(failed)?;
    lock.lock().map_err(failed)?;

    let mut saved = read_or_empty(path)?;
    change(&mut saved);
    saved.version = VERSION;
    files::write_private(path, json!(saved).to_string()).map_err(failed)
}

fn read(path: &Path) -> Outcome<StorageState> {
    let text = files::read_text(path, LARGEST_FILE).map_err(|error| unusable(path, error))?;
    let json = text.trim_start_matches('\u{feff}');

    // The parser's own message may quote a cookie, so only its position is given.
    let saved: StorageState = serde_json::from_str(json).map_err(|error| {
        let cause = format!(
            "it is not a storageState file with `cookies` and `origins` (line {}, column {})",
            error.line(),
            error.column()
        );
        unusable(path, cause)
    })?;

    if saved.version > VERSION {
        let cause = format!("it has format {}; upgrade retread", saved.version);
        return Err(unusable(path, cause));
    }
    Ok(saved)
}

fn unusable(path: &Path, cause: impl Display) -> Box<Failure> {
    Failure::usage(format!("can't use {}: {cause}", path.display())).hint(
        "Sign in afresh with `retread login`, after moving that file away if it is a profile.",
    )
}
