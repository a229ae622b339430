//! How each row ended, and the file that lists the rows with their results.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::domain::report::{FailureKind, Report};
use crate::domain::words::plain;
use crate::store::ledger::Mark;
use crate::store::sheet::{self, LineEnd, Rows};

/// A file with this column is a file of results.
pub const STATUS_COLUMN: &str = "retread_status";
const ERROR_COLUMN: &str = "retread_error";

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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RowResult {
    /// Its line or row number in the file.
    pub row: usize,
    pub status: RowStatus,
    pub error: Option<String>,
    /// The value that each input had, a default included.
    #[serde(default)]
    pub inputs: BTreeMap<String, String>,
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
            inputs: report.inputs.clone(),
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

/// A file's rows as CSV, with the values that were used in its blank cells and for the inputs that
/// it has no column for. Each is followed by its status, its error and its outputs.
pub fn to_csv(file: &Rows, results: &[RowResult]) -> String {
    let output_names: BTreeSet<&String> = results
        .iter()
        .flat_map(|result| result.outputs.keys())
        .collect();

    let column_of = |name: &str| file.inputs.iter().find(|(input, _)| input.name == name)?.1;
    let all_inputs = results.iter().flat_map(|result| result.inputs.keys());
    let other_inputs: BTreeSet<_> = all_inputs
        .filter(|name| column_of(name).is_none())
        .collect();

    let mut header = file.header.clone();
    header.extend(other_inputs.iter().copied().cloned());
    header.extend([STATUS_COLUMN.to_owned(), ERROR_COLUMN.to_owned()]);
    header.extend(output_names.iter().copied().cloned());

    let mut lines = vec![header];
    for (row, result) in file.rows.iter().zip(results) {
        let mut cells = row.cells.clone();
        for (name, value) in &result.inputs {
            if let Some(index) = column_of(name)
                && cells[index].is_empty()
            {
                cells[index].clone_from(value);
            }
        }
        for name in &other_inputs {
            cells.push(result.inputs.get(*name).cloned().unwrap_or_default());
        }

        cells.push(plain(&json!(result.status)));
        cells.push(result.error.clone().unwrap_or_default());
        for name in &output_names {
            cells.push(result.outputs.get(*name).map(plain).unwrap_or_default());
        }
        lines.push(cells);
    }

    // Without a byte order mark, Excel reads a CSV as Windows-1252.
    format!("\u{feff}{}", sheet::to_csv(&lines, b',', LineEnd::Lf))
}
