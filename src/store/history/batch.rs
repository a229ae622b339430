//! What the history holds about a batch: how each of its rows ended.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::domain::named_values::NamedValues;
use crate::domain::report::{Failure, FailureKind, Report};
use crate::store::ledger::Mark;

/// A file of rows, and what became of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BatchRecord {
    pub file: PathBuf,
    /// The ledger's list that has its rows' keys.
    pub list: String,
    /// The file of results, once that is written.
    pub results: Option<PathBuf>,
    /// How many rows the file has.
    pub total: usize,
    pub counts: BTreeMap<RowStatus, usize>,
    /// In the file's order. A batch that is running or was cut off has only those that it came to.
    pub rows: Vec<RowRecord>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RowRecord {
    #[serde(flatten)]
    pub result: RowResult,
    #[serde(default)]
    pub key: String,
    /// The id of its own entry, if it ran here.
    pub run: Option<String>,
}

impl BatchRecord {
    pub fn set_rows(&mut self, rows: Vec<RowRecord>) {
        self.counts.clear();
        for row in &rows {
            *self.counts.entry(row.result.status).or_default() += 1;
        }
        if rows.len() < self.total {
            *self.counts.entry(RowStatus::NotRun).or_default() += self.total - rows.len();
        }
        self.rows = rows;
    }

    pub fn count(&self, status: RowStatus) -> usize {
        self.counts.get(&status).copied().unwrap_or_default()
    }

    pub fn has_all_rows(&self) -> bool {
        self.rows.len() == self.total
    }

    pub fn is_done(&self) -> bool {
        self.has_all_rows() && self.rows.iter().all(|row| row.result.is_done())
    }

    /// The error of a batch that is not done, which blames no one row.
    pub fn failure(&self) -> Failure {
        let kind = match self.count(RowStatus::Uncertain) {
            0 => FailureKind::Interrupted,
            _ => FailureKind::Uncertain,
        };
        *Failure::new(kind, self.counts_in_words())
    }

    /// Such as "8 passed, 2 failed".
    pub fn counts_in_words(&self) -> String {
        let counts = self.counts.iter();
        let parts = counts.map(|(status, count)| format!("{count} {}", status.word()));
        Vec::from_iter(parts).join(", ")
    }

    /// The file's name, without its folder.
    pub fn file_name(&self) -> String {
        let name = self.file.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }
}

/// How a row ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowStatus {
    Passed,
    /// A dry run got as far as it may.
    Rehearsed,
    /// An earlier run finished it.
    FinishedEarlier,
    /// It changed nothing, and will be tried again.
    Failed,
    /// The site turned it down. It changed nothing, and will be tried again.
    Refused,
    /// It failed or was cut off after a write.
    Uncertain,
    #[default]
    NotRun,
}

impl RowStatus {
    pub fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Rehearsed => "rehearsed",
            Self::FinishedEarlier => "finished earlier",
            Self::Failed => "failed",
            Self::Refused => "refused",
            Self::Uncertain => "uncertain",
            Self::NotRun => "not run",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RowResult {
    /// Its line or row number in the file.
    pub row: usize,
    pub status: RowStatus,
    pub error: Option<String>,
    /// The value that each input had, a default included.
    #[serde(default)]
    pub inputs: NamedValues,
    pub outputs: BTreeMap<String, Value>,
    pub downloads: Vec<PathBuf>,
}

impl RowResult {
    /// The result of a row that has just run.
    pub fn of(row: usize, report: &Report) -> Self {
        let status = match &report.error {
            None => RowStatus::Passed,
            Some(_) if report.changed_data => RowStatus::Uncertain,
            Some(failure) if failure.kind == FailureKind::Refused => RowStatus::Refused,
            Some(_) => RowStatus::Failed,
        };
        Self {
            row,
            status,
            error: report.error.as_ref().map(|failure| failure.message.clone()),
            inputs: report.inputs.clone().into(),
            outputs: report.outputs.clone(),
            downloads: report.downloads.clone(),
        }
    }

    /// The result of a row that an earlier run has marked.
    pub fn from_mark(row: usize, mark: &Mark) -> Self {
        match mark {
            Mark::Done(stored) => Self {
                row,
                status: RowStatus::FinishedEarlier,
                ..Self::deserialize(stored).unwrap_or_default()
            },
            Mark::Begun => Self {
                row,
                status: RowStatus::Uncertain,
                error: Some("an earlier run stopped after a step that changes data".into()),
                ..Self::default()
            },
        }
    }

    pub fn not_run(row: usize) -> Self {
        Self {
            row,
            ..Self::default()
        }
    }

    /// Whether the row needs nothing more.
    pub fn is_done(&self) -> bool {
        matches!(
            self.status,
            RowStatus::Passed | RowStatus::Rehearsed | RowStatus::FinishedEarlier
        )
    }
}
