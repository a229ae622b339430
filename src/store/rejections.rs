//! The heals that a person has rejected: `runs/rejected.json`.
//!
//! A rejection can't be learned again, so it is kept outside the cache, which may be deleted.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::sys::files;

const VERSION: u64 = 1;

/// For each step's hash, the picks that must never stand for its target.
pub type Rejections = BTreeMap<String, Vec<String>>;

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(rename = "retread")]
    version: u64,
    steps: Rejections,
}

/// Reads the rejections. With no file, there are none.
pub fn read(path: &Path) -> Outcome<Rejections> {
    let bytes = match std::fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Rejections::new());
        }
        Err(error) => return Err(unreadable(path, error)),
    };

    let stored: Stored = serde_json::from_slice(&bytes).map_err(|error| unreadable(path, error))?;
    if stored.version > VERSION {
        return Err(unreadable(path, "it is from a newer retread"));
    }
    Ok(stored.steps)
}

/// Adds to one step's rejections, under a lock.
pub fn add(path: &Path, step_hash: &str, picks: Vec<String>) -> Outcome<()> {
    let failed = |error| files::write_failure(path, &error);
    let lock = files::lock_file(&path.with_extension("lock")).map_err(failed)?;
    lock.lock().map_err(failed)?;

    let mut steps = read(path)?;
    steps.entry(step_hash.to_owned()).or_default().extend(picks);

    let stored = Stored {
        version: VERSION,
        steps,
    };
    files::write(path, format!("{:#}\n", json!(stored))).map_err(failed)
}

fn unreadable(path: &Path, cause: impl Display) -> Box<Failure> {
    let message = format!("can't read {}: {cause}", path.display());
    Failure::new(FailureKind::Environment, message)
        .hint("It lists the heals that were rejected. Mend it, or delete it to allow them again.")
}
