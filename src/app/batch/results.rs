//! The file that lists a batch's rows with their results.

use std::collections::BTreeSet;

use serde_json::json;

use crate::domain::words::plain;
use crate::store::history::RowResult;
use crate::store::sheet::{self, LineEnd, Rows};

/// A file with this column is a file of results.
pub const STATUS_COLUMN: &str = "retread_status";
const ERROR_COLUMN: &str = "retread_error";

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
