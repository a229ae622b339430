//! The file that lists a batch's rows with their results.

use std::collections::BTreeSet;

use serde_json::json;

use crate::domain::secrets::KnownSecrets;
use crate::domain::words::{REDACTED, plain};
use crate::store::history::RowResult;
use crate::store::sheet::{self, Rows};

/// A file with this column is a file of results.
pub const STATUS_COLUMN: &str = "retread_status";
const ERROR_COLUMN: &str = "retread_error";

/// A file's rows as CSV, with the values that were used in its blank cells and for the inputs that
/// it has no column for. Each is followed by its status, its error and its outputs.
pub fn to_csv(file: &Rows, results: &[&RowResult], secrets: &KnownSecrets) -> String {
    let output_names: BTreeSet<&String> = results
        .iter()
        .flat_map(|result| result.outputs.keys())
        .collect();
    let output_names: Vec<String> = output_names.into_iter().cloned().collect();

    let column_of = |name: &str| file.inputs.iter().find(|(input, _)| input.name == name)?.1;
    let all_inputs = results.iter().flat_map(|result| result.inputs.iter());
    let other_inputs: BTreeSet<_> = all_inputs
        .map(|(name, _)| name)
        .filter(|name| column_of(name).is_none())
        .collect();

    let mut header = file.header.clone();
    header.extend(other_inputs.iter().copied().cloned());
    header.extend([STATUS_COLUMN.to_owned(), ERROR_COLUMN.to_owned()]);
    header.extend(output_names.clone());

    let mut lines = vec![header];
    for (row, result) in file.rows.iter().zip(results) {
        let mut cells: Vec<_> = row.cells.iter().map(|cell| secrets.text(cell)).collect();
        for (name, value) in result.inputs.iter() {
            // The row's run has also known the secrets of a keyring or a command.
            if let Some(index) = column_of(name)
                && (cells[index].is_empty() || value.contains(REDACTED))
            {
                cells[index].clone_from(value);
            }
        }
        for name in &other_inputs {
            cells.push(result.inputs.get(name).cloned().unwrap_or_default());
        }

        cells.extend(result_cells(result, &output_names));
        lines.push(cells);
    }
    sheet::for_spreadsheets(&lines)
}

/// What [`to_csv`] has written, with another result for the row at this index.
pub fn with_result(csv: &str, index: usize, result: &RowResult) -> Option<String> {
    let mut lines = sheet::from_spreadsheets(csv);
    let (header, rows) = lines.split_first_mut()?;
    let status_column = header.iter().position(|name| name == STATUS_COLUMN)?;

    let mut outputs = header.split_off((status_column + 2).min(header.len()));
    for name in result.outputs.keys() {
        if !outputs.contains(name) {
            outputs.push(name.clone());
        }
    }

    let row = rows.get_mut(index)?;
    row.truncate(status_column);
    row.extend(result_cells(result, &outputs));
    header.extend(outputs);
    for row in rows {
        row.resize(header.len(), String::new());
    }
    Some(sheet::for_spreadsheets(&lines))
}

fn result_cells(result: &RowResult, output_names: &[String]) -> Vec<String> {
    let output = |name| result.outputs.get(name).map(plain).unwrap_or_default();
    let mut cells = vec![
        plain(&json!(result.status)),
        result.error.clone().unwrap_or_default(),
    ];
    cells.extend(output_names.iter().map(output));
    cells
}
