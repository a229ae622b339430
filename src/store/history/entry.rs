//! What the history holds about one run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::batch::{BatchRecord, RowStatus};
use super::concern::Settlement;
use crate::domain::report::{FailureKind, Report};
use crate::domain::schedule::Slots;
use crate::domain::trail::{EarlierWrites, Place, RowKey, SentWrite};
use crate::domain::words::count;
use crate::sys::clock;

/// What sets the id of a scheduled run apart from the others.
pub(super) const SLOT_ID_MARKER: &str = "-slot-";
/// The same for a batch's row.
pub(super) const ROW_ID_MARKER: &str = "-row-";

/// What started a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    #[default]
    Manual,
    Schedule,
    /// A row of `--each`.
    Row,
    /// With `--dry-run`, so its passing says nothing of the routine's health.
    DryRun,
    Dashboard,
    Fleet,
}

/// How a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Running,
    Passed,
    Failed,
    /// It was cut off after a step that changes data.
    Uncertain,
    /// Its slots passed with no run.
    Missed,
}

impl State {
    /// The state of a run that has ended with this report.
    pub fn of(report: &Report) -> Self {
        let Some(failure) = &report.error else {
            return Self::Passed;
        };
        match failure.kind {
            FailureKind::Uncertain => Self::Uncertain,
            FailureKind::Interrupted | FailureKind::Environment if report.changed_data => {
                Self::Uncertain
            }
            _ => Self::Failed,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Uncertain => "uncertain",
            Self::Missed => "missed",
        }
    }
}

/// One run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The version of the format that it is stored in.
    #[serde(rename = "retread")]
    pub version: u64,
    /// Ids sort by time.
    pub id: String,
    pub routine: String,
    pub trigger: Trigger,
    pub slots: Option<Slots>,
    /// From 1. A later one is a retry.
    pub attempt: u32,
    pub began: DateTime<Utc>,
    pub state: State,
    pub report: Report,
    #[serde(default, skip_serializing_if = "Given::is_empty")]
    pub given: Given,
    /// Where a run is, or where one that did not pass had come to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// The last write of such a run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_write: Option<SentWrite>,
    #[serde(default, skip_serializing_if = "EarlierWrites::is_empty")]
    pub earlier_writes: EarlierWrites,
    /// For a step that healed or failed, and that has another number in its file: where it is.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub written_at: BTreeMap<usize, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch: Option<BatchRecord>,
    /// For a batch's row: whether its file has been run since, and had no row with these values.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_left_its_file: bool,
    /// What a person has decided about it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub settled: Vec<Settlement>,
}

/// What a run was started with, beside its inputs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Given {
    pub base_url: Option<String>,
    pub profile: Option<String>,
    /// For a batch's row: its list in the ledger, and its key.
    pub row: Option<(String, String)>,
    /// For a batch's row: the id of the batch's entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<String>,
    /// For a batch's row: its file, and its line there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<(PathBuf, usize)>,
    /// The inputs that such a file holds as numbers.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub numbers: BTreeSet<String>,
    /// The routine's file, unless that is in `routines/`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<PathBuf>,
    /// The id of the run whose work a person had it send again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub again_of: Option<String>,
    /// If that work is a loop's row: its key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub again_key: Option<RowKey>,
}

impl Given {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Entry {
    /// The version of the format that this release writes.
    pub const VERSION: u64 = 1;

    /// A run that begins now.
    pub fn new(routine: &str, trigger: Trigger) -> Self {
        let began = clock::now();
        let unique = getrandom::u32().unwrap_or(std::process::id());
        let marker = match trigger {
            Trigger::Row => ROW_ID_MARKER,
            _ => "-",
        };
        let id = format!("{}{marker}{unique:08x}", id_prefix(began));
        Self::with_id(id, began, routine, trigger)
    }

    /// The same, with no look at the clock and nothing left to chance.
    pub fn with_id(id: String, began: DateTime<Utc>, routine: &str, trigger: Trigger) -> Self {
        Self {
            version: Self::VERSION,
            id,
            routine: routine.to_owned(),
            trigger,
            slots: None,
            attempt: 1,
            began,
            state: State::Running,
            report: Report::default(),
            given: Given::default(),
            place: None,
            last_write: None,
            earlier_writes: EarlierWrites::default(),
            written_at: BTreeMap::new(),
            batch: None,
            has_left_its_file: false,
            settled: Vec::new(),
        }
    }

    /// An attempt at a schedule's slots. Its id is the same in any process, so only one of them can
    /// write it first.
    pub fn for_slots(routine: &str, slots: Slots, attempt: u32) -> Self {
        Self {
            id: format!("{}{SLOT_ID_MARKER}{attempt}", id_prefix(slots.first)),
            slots: Some(slots),
            attempt,
            ..Self::new(routine, Trigger::Schedule)
        }
    }

    /// Slots that passed with no run.
    pub fn missed(routine: &str, slots: Slots) -> Self {
        Self {
            state: State::Missed,
            began: slots.first,
            ..Self::for_slots(routine, slots, 1)
        }
    }

    /// This entry, ended with a report.
    pub fn ended_with(self, report: Report) -> Self {
        // A batch's report has only its first row's error, which says nothing of the other rows.
        let state = match &self.batch {
            Some(batch) if batch.count(RowStatus::Uncertain) > 0 => State::Uncertain,
            Some(_) if report.error.is_some() => State::Failed,
            _ => State::of(&report),
        };
        Self {
            state,
            report,
            ..self
        }
    }

    /// The keys of the rows that it was working on, outermost first.
    pub fn keys(&self) -> Vec<RowKey> {
        // A fleet's keys are on its server, and not in this workspace.
        if self.trigger == Trigger::Fleet {
            return Vec::new();
        }
        let row = self
            .given
            .row
            .clone()
            .map(|(list, key)| RowKey { list, key });
        let of_loops = self.place.iter().flat_map(|place| place.keys.clone());
        row.into_iter().chain(of_loops).collect()
    }

    /// Whether repeating the run would send a loop's other rows again, since they have no keys.
    pub fn would_repeat_rows(&self) -> bool {
        let place = self.place.clone().unwrap_or_default();
        let mut writes = self.earlier_writes.latest.iter().chain(&self.last_write);
        writes
            .any(|sent| !place.rows.starts_with(&sent.at.rows) && !sent.is_of_finished_row(&place))
    }

    /// The files that its report links to.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.report.downloads.iter().chain(&self.report.saved)
    }

    /// How it ended, in a line. A run that simply passed has none.
    pub fn summary(&self) -> String {
        if let Some(batch) = &self.batch {
            return format!("{}: {}", batch.file_name(), batch.counts_in_words());
        }
        if let Some(failure) = &self.report.error {
            return match failure.step {
                Some(step) => format!("step {step}: {failure}"),
                None => failure.message.clone(),
            };
        }

        if self.state == State::Missed
            && let Some(slots) = self.slots
        {
            format!("{} missed", count(slots.count, "scheduled run"))
        } else if self.report.healed > 0 {
            format!("{} healed", count(self.report.healed, "step"))
        } else {
            String::new()
        }
    }
}

/// How the id of a run at this time begins.
pub(super) fn id_prefix(time: DateTime<Utc>) -> String {
    time.format("%Y%m%d-%H%M%S-%3f").to_string()
}
