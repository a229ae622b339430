//! Spreadsheets as people save them: reading rows for `--each`, and adding records for `save`.

mod append;
mod excel;
mod rows;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use append::{Appender, to_csv};
use encoding_rs::Encoding;
pub use rows::{Row, Rows};

use crate::domain::report::Failure;

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// A file's cells, each row with its line number.
type Grid = Vec<(usize, Vec<String>)>;

fn refused(path: &Path, cause: impl std::fmt::Display) -> Box<Failure> {
    Failure::usage(format!("{}: {cause}", path.display()))
}

fn is_kind(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| {
        endings
            .iter()
            .any(|ending| own.eq_ignore_ascii_case(ending))
    })
}

/// Text in UTF-8, UTF-16, or what Excel writes in Western Europe and the Americas.
fn decode(bytes: &[u8]) -> (String, &'static Encoding) {
    let guess = match bytes {
        [_, 0, ..] => encoding_rs::UTF_16LE,
        [0, _, ..] => encoding_rs::UTF_16BE,
        _ if std::str::from_utf8(bytes).is_ok() => encoding_rs::UTF_8,
        _ => encoding_rs::WINDOWS_1252,
    };
    let (text, encoding, _) = guess.decode(bytes);
    (text.into_owned(), encoding)
}

fn split(text: &str, separator: u8) -> Grid {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    // A record's position is where the blank lines before it begin.
    let line = |at: &csv::Position| {
        at.line() as usize
            + text
                .bytes()
                .skip(at.byte() as usize)
                .take_while(|byte| *byte == b'\n')
                .count()
    };
    reader
        .into_records()
        .flatten()
        .map(|record| {
            (
                record.position().map_or(0, line),
                record.iter().map(str::to_owned).collect(),
            )
        })
        .collect()
}

/// A cell that no spreadsheet takes for a formula. A negative amount stays a number.
fn defused(cell: &str) -> String {
    let amount = cell.strip_prefix('-').is_some_and(|rest| {
        rest.contains(|letter: char| letter.is_ascii_digit())
            && rest
                .chars()
                .all(|letter| letter.is_ascii_digit() || ".,% \u{a0}$€£¥".contains(letter))
    });
    if cell.trim_start_matches(' ').starts_with(FORMULA_STARTS) && !amount {
        format!("'{cell}")
    } else {
        cell.to_owned()
    }
}

/// A cell as it was before [`defused`].
fn restored(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|rest| rest.starts_with(FORMULA_STARTS))
        .unwrap_or(cell)
}
