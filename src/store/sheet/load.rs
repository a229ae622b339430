//! Reads a workbook, JSON Lines or delimited text into a grid.
//!
//! Where there is a choice of sheet or separator, the one that gives most inputs a column wins.
//! With no inputs, it is the first sheet, and the separator that gives the most columns.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use super::delimited::{self, SEPARATORS};
use super::error::LoadError;
use super::grid::{Grid, GridRow, find_header};
use super::package::ZIP_MAGIC;
use super::{excel, first_release, formula, json_lines};
use crate::domain::routine::Input;
use crate::sys::files::{self, has_extension};
use crate::sys::text::{self, Decoded};

pub const LARGEST_FILE: usize = 128 << 20;
/// How much of a file is split with each separator to choose between them.
const SEPARATOR_SAMPLE_BYTES: usize = 1 << 16;

/// How xls files begin.
const COMPOUND_FILE_MAGIC: &[u8] = b"\xD0\xCF\x11\xE0";

pub struct Loaded {
    pub grid: Grid,
    pub encoding: &'static Encoding,
}

pub fn load(
    path: &Path,
    inputs: &[Input],
    stated_encoding: Option<&'static Encoding>,
) -> Result<Loaded, LoadError> {
    let bytes = files::read_bytes(path, LARGEST_FILE)?;
    if bytes.starts_with(ZIP_MAGIC) || bytes.starts_with(COMPOUND_FILE_MAGIC) {
        let (grid, encoding) = (best_sheet(&bytes, inputs)?, UTF_8);
        return Ok(Loaded { grid, encoding });
    }

    let Decoded { text, encoding } = text::decode(&bytes, stated_encoding)?;
    // Spreadsheets save in Windows's encodings, so such a guess is more likely wrong than right.
    if stated_encoding.is_none() && encoding.name().starts_with("ISO-8859") {
        return Err(LoadError::UnsureEncoding(encoding.name()));
    }

    if text.contains('\0') {
        return Err(LoadError::NotText);
    }

    let is_json = has_extension(path, &["jsonl", "ndjson"]) || text.trim_start().starts_with('{');
    let grid = if is_json {
        json_lines::grid(&text)?
    } else {
        delimited_grid(&text, best_separator(path, &text, inputs), encoding)?
    };
    Ok(Loaded { grid, encoding })
}

fn delimited_grid(
    text: &str,
    separator: u8,
    encoding: &'static Encoding,
) -> Result<Grid, LoadError> {
    let mut grid = delimited::split(text, separator);
    if let Some(row) = grid.last().filter(|row| ends_in_open_quote(text, row)) {
        return Err(LoadError::UnclosedQuote { line: row.line });
    }

    for row in &mut grid {
        for index in 0..row.cells.len() {
            let as_first_read = first_release::delimited_cell(&row.cells[index], encoding);
            if let Some(text) = formula::constant_text(&row.cells[index]) {
                row.cells[index] = text;
            }
            row.note_first_release(index, as_first_read);
        }
    }
    Ok(grid)
}

fn best_sheet(bytes: &[u8], inputs: &[Input]) -> Result<Grid, LoadError> {
    let score = |sheet: &excel::Sheet| find_header(&sheet.grid, inputs).named_inputs;
    let mut sheets = excel::visible_sheets(bytes, excel::Purpose::Entering)?;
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
