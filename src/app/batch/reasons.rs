//! Why rows were refused or left uncertain, kept from one run of a batch to the next.
//!
//! Each run writes the file of results anew, and only the run that sent a row hears the site's words.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::domain::report::Outcome;
use crate::store::history::{RowResult, RowStatus};
use crate::store::ledger::ListName;
use crate::store::workspace::Workspace;
use crate::sys::files;

const VERSION: u64 = 1;
/// How much of a SHA-256 a file's name has.
const HASH_BYTES: usize = 12;

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    retread: u64,
    /// By the row's key.
    rows: BTreeMap<String, Reason>,
}

#[derive(Serialize, Deserialize)]
struct Reason {
    status: RowStatus,
    error: String,
}

pub struct Reasons {
    path: PathBuf,
    stored: Stored,
}

impl Reasons {
    /// Nothing but words depends on the file, so a damaged one counts as empty.
    pub fn read(workspace: &Workspace, list: &ListName) -> Self {
        let digest = Sha256::digest(list.to_string());
        let name = data_encoding::HEXLOWER.encode(&digest[..HASH_BYTES]);
        let path = workspace
            .runs()
            .join("reasons")
            .join(format!("{name}.json"));
        let bytes = std::fs::read(&path).unwrap_or_default();
        let stored = serde_json::from_slice(&bytes).unwrap_or_default();
        Self { path, stored }
    }

    /// Keeps the reason of a row that has just run.
    pub fn note(&mut self, key: &str, result: &RowResult) -> Outcome<()> {
        let rows = &mut self.stored.rows;
        let has_changed = match (result.status, result.error.clone()) {
            (status @ (RowStatus::Refused | RowStatus::Uncertain), Some(error)) => {
                rows.insert(key.to_owned(), Reason { status, error });
                true
            }
            (RowStatus::Passed, _) => rows.remove(key).is_some(),
            _ => false,
        };
        if !has_changed {
            return Ok(());
        }

        self.stored.retread = VERSION;
        files::write_unsynced(&self.path, json!(self.stored).to_string())
            .map_err(|error| files::write_failure(&self.path, &error))
    }

    /// Adds what an earlier run heard to a row that this one has learned nothing newer about.
    pub fn restore(&self, key: &str, result: &mut RowResult) {
        let Some(Reason { status, error }) = self.stored.rows.get(key) else {
            return;
        };
        let own = result.error.as_deref().unwrap_or_default();

        match (status, result.status) {
            (RowStatus::Refused, RowStatus::NotRun) => {
                (result.status, result.error) = (*status, Some(error.clone()));
            }
            (RowStatus::Refused, RowStatus::Failed) => {
                result.error = Some(format!("{own}. An earlier run was refused: {error}"));
            }
            (RowStatus::Uncertain, RowStatus::Uncertain) if own != error => {
                result.error = Some(format!("{own}: {error}"));
            }
            _ => {}
        }
    }
}
