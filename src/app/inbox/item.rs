//! One thing that needs a person.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::app::review::ListedHeal;
use crate::domain::report::WriteReport;
use crate::domain::trail::RowKey;
use crate::store::history::{Concern, Entry};

/// In the order in which they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Config,
    Daemon,
    UncertainRun,
    UncertainRow,
    UncertainKey,
    Difference,
    SignIn,
    Refused,
    Unsent,
    RowsLeft,
    InvalidRoutine,
    Alerts,
    DamagedFile,
    Heal,
}

/// What a person can say about an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    WentThrough,
    SendAgain,
    NotSent,
    Allow,
    AllowAndSend,
    Accept,
    Reject,
    Start,
    Dismiss,
}

impl Choice {
    /// Whether it starts a run.
    pub fn sends(self) -> bool {
        matches!(self, Self::SendAgain | Self::AllowAndSend)
    }
}

#[derive(Clone, Serialize)]
pub struct Item {
    pub id: String,
    pub kind: Kind,
    pub routine: Option<String>,
    pub title: String,
    /// What happened. It may have several lines.
    pub message: String,
    pub at: Option<DateTime<Utc>>,
    /// The id of the latest run that met it, and how many have.
    pub run: Option<String>,
    pub times: usize,
    /// The step, and the row of its loop.
    pub place: Option<String>,
    pub key: Option<String>,
    /// The run's last write.
    pub sent: Option<WriteReport>,
    /// The writes before it that repeating the run would send again, in words.
    pub sent_before: Vec<String>,
    pub inputs: BTreeMap<String, String>,
    /// What to do, and what to know before choosing.
    pub advice: Vec<String>,
    pub choices: Vec<Choice>,
    pub heal: Option<ListedHeal>,
    pub sign_in: Option<SignIn>,
    #[serde(skip)]
    pub(super) subject: Subject,
}

/// Where a person can sign a profile in again.
#[derive(Clone, PartialEq, Serialize)]
pub struct SignIn {
    pub address: String,
    pub profile: String,
}

/// What settling an item changes.
#[derive(Clone)]
pub(super) enum Subject {
    /// The entries are newest first.
    Runs(Concern, Vec<Arc<Entry>>),
    /// A key of which the history knows nothing.
    Key(RowKey),
    Files(Vec<PathBuf>),
    Other,
}

impl Item {
    pub(super) fn new(id: String, kind: Kind, title: impl Into<String>) -> Self {
        Self {
            id,
            kind,
            routine: None,
            title: title.into(),
            message: String::new(),
            at: None,
            run: None,
            times: 1,
            place: None,
            key: None,
            sent: None,
            sent_before: Vec::new(),
            inputs: BTreeMap::new(),
            advice: Vec::new(),
            choices: Vec::new(),
            heal: None,
            sign_in: None,
            subject: Subject::Other,
        }
    }

    /// It also answers to the ids that it had before later runs met the same thing.
    pub fn has_id(&self, id: &str) -> bool {
        let Subject::Runs(concern, entries) = &self.subject else {
            return self.id == id;
        };
        let mut entries = entries.iter();
        entries.any(|entry| concern.id(&entry.routine, &entry.id) == id)
    }

    /// Whether it is about this routine, or about a step that this routine uses.
    pub fn concerns(&self, routine: &str) -> bool {
        let mut users = self.heal.iter().flat_map(|heal| &heal.in_runs);
        self.routine.as_deref() == Some(routine) || users.any(|(name, _)| name == routine)
    }
}
