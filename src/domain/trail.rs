//! Where a run is, and what it has sent. A run tells both as it goes, since it may not live to
//! write its report.

use serde::{Deserialize, Serialize};

use super::report::WriteReport;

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
