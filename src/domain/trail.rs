//! Where a run is, and what it has sent. A run tells both as it goes, since it may not live to
//! write its report.

use serde::{Deserialize, Serialize};

use super::report::WriteReport;
use super::words::count;

/// A key in a ledger: that of a batch's row, or of a row in an `only_new` loop.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RowKey {
    pub list: String,
    pub key: String,
}

/// A step, in one round of the loops around it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// Its number in the run, from 1.
    pub step: usize,
    pub goal: String,
    /// What the row of each loop says, outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<String>,
    /// The keys of those rows that have one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<RowKey>,
}

impl Place {
    /// Such as `step 4 (Pay), for the row "A-17 Acme"`.
    pub fn in_words(&self) -> String {
        let step = format!("step {} ({})", self.step, self.goal);
        match self.rows.last() {
            Some(row) => format!("{step}, for the row {row}"),
            None => step,
        }
    }
}

/// A write that has left, and may change data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SentWrite {
    pub at: Place,
    pub write: WriteReport,
}

impl SentWrite {
    /// Such as `POST /pay, from step 4 (Pay)`.
    pub fn in_words(&self) -> String {
        format!("{}, from {}", self.write.request, self.at.in_words())
    }

    /// Whether it was for a row with a key, which the run has left by the time that it is at `place`.
    pub fn is_of_finished_row(&self, place: &Place) -> bool {
        self.at.keys.iter().any(|key| !place.keys.contains(key))
    }
}

/// What a run sent before its last write, and would send again if it were repeated.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EarlierWrites {
    pub count: usize,
    /// The last few, oldest first.
    pub latest: Vec<SentWrite>,
}

impl EarlierWrites {
    const MOST_KEPT: usize = 10;

    pub fn of(writes: &[&SentWrite]) -> Self {
        let latest = &writes[writes.len().saturating_sub(Self::MOST_KEPT)..];
        Self {
            count: writes.len(),
            latest: latest.iter().copied().cloned().collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn lines(&self) -> Vec<String> {
        let left_out = self.count.saturating_sub(self.latest.len());
        let first = (left_out > 0).then(|| format!("{}, and then:", count(left_out, "write")));
        let latest = self.latest.iter().map(SentWrite::in_words);
        first.into_iter().chain(latest).collect()
    }
}
