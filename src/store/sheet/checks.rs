//! Finds the rows and cells that a person most likely did not mean to be entered.
//!
//! Each problem is the end of a sentence, whose subject is the row or the cell.

use chrono::NaiveDate;

use super::date_order;
use super::delimited::SEPARATORS;
use super::grid::{CellFault, GridRow};
use crate::domain::routine::Input;
use crate::domain::words;

const ERROR_VALUES: [&str; 9] = [
    "#N/A", "#NULL!", "#SPILL!", "#CALC!", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!",
];
const TOTAL_LABELS: [&str; 6] = ["total", "totals", "grand total", "sum", "summe", "gesamt"];
/// From this power of ten on, scientific notation is more likely a mangled identifier than meant.
const SMALLEST_SUSPECT_EXPONENT: u8 = 10;

/// Why a cell can't be trusted as an input's value.
pub fn cell_problem(input: &Input, cell: &str) -> Option<String> {
    if cell.is_empty() {
        return match input.default {
            Some(_) => None,
            None => Some("is empty, and the input has no default".into()),
        };
    }
    if ERROR_VALUES.contains(&cell) {
        return Some(CellFault::Error(cell.to_owned()).to_string());
    }
    if is_rounded_long_number(cell) {
        return Some(format!(
            "is {cell}, a long number that a spreadsheet has rounded; format the column as text"
        ));
    }

    // Only whether it resolves matters here, so any day serves as today.
    let error = input.resolve(cell, NaiveDate::default()).err()?;
    Some(match (date_order::numbers_in(cell), &input.format) {
        (Some(_), Some(format)) => format!(
            "is {cell}, and its column does not show which number is the month; write the dates \
             as YYYY-MM-DD or as {format}"
        ),
        _ => format!("is unclear: {error}"),
    })
}

/// Why a whole row may be no data to enter. `last_line` is that of the file's last row.
pub fn row_problem(row: &GridRow, last_line: usize) -> Option<&'static str> {
    let cells = &row.cells;
    if row.is_hidden {
        Some("is hidden; show it, or delete it")
    } else if row.line == last_line && is_labelled_total(cells) {
        Some("looks like a total; delete it")
    } else if cells.iter().all(|cell| cell.is_empty() || is_rule(cell)) && row.faults.is_empty() {
        Some("is only a line of dashes or the like; delete it")
    } else if cells.iter().any(|cell| holds_other_rows(cell, cells.len())) {
        Some("has a quote that takes in the rows after it; close or remove the quote")
    } else {
        None
    }
}

/// Whether a cell is like `1.23E+11`.
fn is_rounded_long_number(cell: &str) -> bool {
    let Some((mantissa, exponent)) = cell.split_once("E+") else {
        return false;
    };
    let is_number = mantissa.replace(',', ".").parse::<f64>().is_ok();
    is_number && matches!(exponent.parse(), Ok(SMALLEST_SUSPECT_EXPONENT..))
}

/// Whether a cell is like `---`, which reports put under a header, or like a Markdown fence.
fn is_rule(cell: &str) -> bool {
    ["---", "===", "___", "```"]
        .iter()
        .any(|start| cell.starts_with(start))
        && !cell.contains(char::is_alphanumeric)
}

fn is_labelled_total(cells: &[String]) -> bool {
    let label = cells.iter().find(|cell| !cell.is_empty());
    label.is_some_and(|label| TOTAL_LABELS.contains(&words::fold(label).as_str()))
}

/// A quote that opens a cell by mistake takes in the rows up to the next quote. Each line of that
/// cell, but for its first and last, then has as many separators as a row.
fn holds_other_rows(cell: &str, column_count: usize) -> bool {
    let lines: Vec<_> = cell.lines().collect();
    let [_, inner_lines @ .., _] = lines.as_slice() else {
        return false;
    };

    let is_row = |line: &&str| {
        let mut separators = SEPARATORS.into_iter().map(char::from);
        separators.any(|separator| line.split(separator).count() == column_count)
    };
    column_count > 1 && !inner_lines.is_empty() && inner_lines.iter().all(is_row)
}
