//! The alerts that were last sent about a routine: `runs/alerts/ROUTINE.json`.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::store::config::Occasion;
use crate::store::workspace::Workspace;
use crate::sys::files;

const VERSION: u64 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct AlertLog {
    #[serde(rename = "retread")]
    version: u64,
    /// Whether the last run failed, so that the next to pass is a recovery.
    pub failing: bool,
    /// When the latest run began that has been looked at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub up_to: Option<DateTime<Utc>>,
    #[serde(rename = "told")]
    pub last_sent: BTreeMap<Occasion, SentAlert>,
}

/// The last alert on one occasion.
#[derive(Serialize, Deserialize)]
pub struct SentAlert {
    /// What it was about. A later alert with the same topic is a repeat.
    #[serde(rename = "about")]
    pub topic: String,
    #[serde(rename = "at")]
    pub sent_at: DateTime<Utc>,
    /// How many repeats have been suppressed since.
    #[serde(rename = "folded")]
    pub suppressed: u32,
    /// A digest of each way in which it has been worded since `sent_at`. Other words are other news.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wordings: Vec<String>,
    /// The channels that lack it, and for which it is not in the outbox. The next repeat goes there.
    #[serde(default, rename = "unsent")]
    pub failed_channels: Vec<String>,
}

impl AlertLog {
    pub fn path(workspace: &Workspace, routine: &str) -> PathBuf {
        let name = files::safe_name(&format!("{routine}.json"));
        workspace.runs().join("alerts").join(name)
    }

    /// A log that is missing or damaged counts as empty, which at worst repeats an alert.
    pub fn read(path: &Path) -> Self {
        let bytes = std::fs::read(path).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn write(mut self, path: &Path) -> io::Result<()> {
        self.version = VERSION;
        files::write_unsynced(path, json!(self).to_string())
    }
}
