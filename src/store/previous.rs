//! What a routine's last run that passed has left for `changed` and `${previous.…}`:
//! `runs/previous/`.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::Remembered;
use crate::store::workspace::{Workspace, name_of};
use crate::sys::files;

const VERSION: u64 = 1;
/// How much of a SHA-256 a file's name has.
const HASH_BYTES: usize = 8;

#[derive(Serialize, Deserialize)]
struct Stored {
    retread: u64,
    values: BTreeMap<String, Remembered>,
}

/// The file for the runs of one routine that are about the same thing.
pub struct Previous {
    path: PathBuf,
}

impl Previous {
    /// `circumstances` tell apart runs whose values have nothing to do with one another.
    pub fn of(workspace: &Workspace, routine: &Path, circumstances: &impl Serialize) -> Self {
        let owner = json!([workspace.lasting_path(routine), circumstances]);
        let hash = data_encoding::HEXLOWER.encode(&Sha256::digest(owner.to_string())[..HASH_BYTES]);
        let name = files::safe_name(&format!("{hash}-{}.json", name_of(routine)));
        Self {
            path: workspace.runs().join("previous").join(name),
        }
    }

    /// A damaged file is not taken for a first run, which would pass over a change.
    pub fn read(&self) -> Outcome<BTreeMap<String, Remembered>> {
        let unusable = |cause: String| {
            let path = self.path.display();
            Failure::new(
                FailureKind::Environment,
                format!("can't read {path}: {cause}"),
            )
            .hint("Delete that file. The next run then counts as the first.")
        };

        let bytes = match std::fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(BTreeMap::new()),
            read => read.map_err(|error| unusable(error.to_string()))?,
        };
        match serde_json::from_slice(&bytes) {
            Ok(Stored {
                retread: VERSION,
                values,
            }) => Ok(values),
            Ok(_) => Err(unusable("a later retread wrote it".to_owned())),
            Err(error) => Err(unusable(error.to_string())),
        }
    }

    pub fn write(&self, values: BTreeMap<String, Remembered>) -> Outcome<()> {
        let stored = Stored {
            retread: VERSION,
            values,
        };
        files::write(&self.path, json!(stored).to_string())
            .map_err(|error| files::write_failure(&self.path, &error))
    }
}
