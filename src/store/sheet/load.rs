//! Reads a workbook, JSON Lines or delimited text into a grid.
//!
//! Where there is a choice of sheet or separator, the one that gives most inputs a column wins.
//! With no inputs, it is the first sheet, and the separator that gives the most columns.

use std::path::Path;

use serde_json::{Map, Value};

use super::delimited::{self, SEPARATORS};
use super::error::LoadError;
use super::excel;
use super::grid::{Grid, GridRow, find_header};
use crate::domain::routine::Input;
use crate::domain::words;
use crate::sys::files::has_extension;

pub const LARGEST_FILE: u64 = 128 << 20;
/// How much of a file is split with each separator to choose between them.
const SEPARATOR_SAMPLE_BYTES: usize = 1 << 16;

/// How xlsx and ods files begin.
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// How xls files begin.
const COMPOUND_FILE_MAGIC: &[u8] = b"\xD0\xCF\x11\xE0";

pub fn load(path: &Path, inputs: &[Input]) -> Result<Grid, LoadError> {
    if path.metadata()?.len() > LARGEST_FILE {
        let megabytes = LARGEST_FILE >> 20;
        return Err(LoadError::TooLarge { megabytes });
    }

    let bytes = std::fs::read(path)?;
    if bytes.starts_with(ZIP_MAGIC) || bytes.starts_with(COMPOUND_FILE_MAGIC) {
        return best_sheet(&bytes, inputs);
    }

    let (text, _encoding) = delimited::decode(&bytes);
    if has_extension(path, &["jsonl", "ndjson"]) || text.trim_start().starts_with('{') {
        return json_lines(&text);
    }

    let grid = delimited::split(&text, best_separator(path, &text, inputs));
    match grid.last() {
        Some(row) if ends_in_open_quote(&text, row) => {
            Err(LoadError::UnclosedQuote { line: row.line })
        }
        _ => Ok(grid),
    }
}

fn best_sheet(bytes: &[u8], inputs: &[Input]) -> Result<Grid, LoadError> {
    let score = |sheet: &excel::Sheet| find_header(&sheet.grid, inputs).named_inputs;
    let mut sheets = excel::visible_sheets(bytes, excel::Hidden::Marked)?;
    let best_score = sheets.iter().map(score).max().unwrap_or(0);
    sheets.retain(|sheet| score(sheet) == best_score);

    let mut best = sheets.into_iter();
    match (best.next(), best.next()) {
        (Some(one), Some(other)) if best_score > 0 => {
            Err(LoadError::AmbiguousSheets(one.name, other.name))
        }
        (Some(sheet), _) => Ok(sheet.grid),
        (None, _) => Ok(Grid::new()),
    }
}

fn best_separator(path: &Path, text: &str, inputs: &[Input]) -> u8 {
    // `max_by_key` gives a tie to the last, so these are in rising order of preference.
    let mut candidates: Vec<u8> = SEPARATORS.into_iter().rev().collect();
    if has_extension(path, &["tsv", "tab"]) {
        candidates.push(b'\t');
    }

    let sample = &text[..text.floor_char_boundary(SEPARATOR_SAMPLE_BYTES)];
    let score = |separator: &u8| {
        let grid = delimited::split(sample, *separator);
        match inputs {
            [] => grid.first().map_or(0, |header| header.cells.len()),
            _ => find_header(&grid, inputs).named_inputs,
        }
    };
    candidates.into_iter().max_by_key(score).unwrap_or(b',')
}

/// The CSV reader lets an open quote run to the end of the file, which puts every later row into
/// one cell. The text then ends with that cell's opening quote and content, and no closing quote.
fn ends_in_open_quote(text: &str, last_row: &GridRow) -> bool {
    let Some(cell) = last_row.cells.last() else {
        return false;
    };
    let left_open = format!("\"{}", cell.replace('"', "\"\""));
    // A cell that is empty or all quotes looks the same whether or not it is closed.
    let has_content = cell.contains(|letter| letter != '"');
    has_content && text.replace('\r', "").ends_with(&left_open)
}

/// One row for each object, under a header of all their fields' names.
fn json_lines(text: &str) -> Result<Grid, LoadError> {
    let mut header: Vec<String> = Vec::new();
    let mut grid = Grid::new();

    for (line, json) in (1..).zip(text.lines()) {
        if json.trim().is_empty() {
            continue;
        }
        let object: Map<String, Value> =
            serde_json::from_str(json).map_err(|_| LoadError::NotJsonObject { line })?;

        for name in object.keys() {
            if !header.contains(name) {
                header.push(name.clone());
            }
        }
        let cell = |name| object.get(name).map(words::plain).unwrap_or_default();
        let cells = header.iter().map(cell).collect();
        let is_number = |index: &usize| object.get(&header[*index]).is_some_and(Value::is_number);
        let numbers = (0..header.len()).filter(is_number).collect();
        grid.push(GridRow {
            line,
            cells,
            numbers,
        });
    }

    let header_row = GridRow {
        line: 0,
        cells: header,
        numbers: Vec::new(),
    };
    grid.insert(0, header_row);
    Ok(grid)
}
