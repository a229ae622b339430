//! Reads JSON Lines, with each number as it is written. As a float, a long one loses its digits.

use std::collections::HashMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::error::LoadError;
use super::grid::{CellFault, Grid, GridRow};
use super::number_format::SMALLEST_INEXACT;
use crate::domain::words::plain;

/// One row for each object, under a header of all their fields' names.
pub fn grid(text: &str) -> Result<Grid, LoadError> {
    let mut header: Vec<String> = Vec::new();
    let mut grid = Grid::new();

    for (line, json) in (1..).zip(text.lines()) {
        if !json.trim().is_empty() {
            let row = read_row(line, json, &mut header);
            grid.push(row.map_err(|_| LoadError::NotJsonObject { line })?);
        }
    }

    grid.insert(0, GridRow::new(0, header));
    Ok(grid)
}

/// Adds the object's new fields to the header.
fn read_row(line: usize, json: &str, header: &mut Vec<String>) -> serde_json::Result<GridRow> {
    let object: Map<String, Value> = serde_json::from_str(json)?;
    let written: HashMap<String, &RawValue> = serde_json::from_str(json)?;
    for name in object.keys() {
        if !header.contains(name) {
            header.push(name.clone());
        }
    }

    let mut row = GridRow::new(line, Vec::new());
    for (index, name) in header.iter().enumerate() {
        let value = object.get(name).unwrap_or_default();
        let number = written.get(name).filter(|_| value.is_number());
        row.numbers.extend(number.map(|_| index));

        let digits = number.map(|number| number.get());
        let digits = digits.filter(|digits| !digits.contains(['e', 'E']));
        row.cells
            .push(digits.map_or_else(|| plain(value), str::to_owned));
        row.note_first_release(index, plain(value));
        if number.is_none() && has_rounded_number(value) {
            row.faults.insert(index, CellFault::NestedLongNumber);
        }
    }
    Ok(row)
}

fn has_rounded_number(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_rounded_number),
        Value::Object(fields) => fields.values().any(has_rounded_number),
        other => {
            other.is_f64()
                && other
                    .as_f64()
                    .is_some_and(|number| number.abs() >= SMALLEST_INEXACT)
        }
    }
}
