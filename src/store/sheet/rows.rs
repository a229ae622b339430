//! A file's rows as a routine's inputs. Whatever is ambiguous is refused before any row runs.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value};

use super::excel::{self, BROKEN_CELL, HIDDEN_CELL};
use super::{Grid, SEPARATORS, decode, is_kind, refused, restored, split};
use crate::domain::report::Outcome;
use crate::domain::routine::Input;
use crate::domain::words::{self, squash};

const LARGEST_FILE: u64 = 128 << 20;
const MOST_ROWS: usize = 1_000_000;
/// A header stands among this many first rows, below any title.
const HEADER_WITHIN: usize = 30;
const MOST_SHOWN: usize = 10;

/// One row.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Its line or row number in the file.
    pub line: usize,
    pub cells: Vec<String>,
    pub inputs: BTreeMap<String, String>,
}

#[derive(Debug)]
pub struct Rows {
    pub header: Vec<String>,
    pub rows: Vec<Row>,
}

fn json_lines(text: &str) -> Result<Grid, String> {
    let (mut header, mut grid) = (Vec::<String>::new(), Grid::new());
    for (number, line) in (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty())
    {
        let object: Map<String, Value> = serde_json::from_str(line)
            .map_err(|_| format!("line {number} is not a JSON object"))?;
        header.extend(
            object
                .keys()
                .filter(|name| !header.contains(name))
                .cloned()
                .collect::<Vec<_>>(),
        );
        let cell = |name| object.get(name).map(words::plain).unwrap_or_default();
        grid.push((number, header.iter().map(cell).collect()));
    }
    Ok([vec![(0, header)], grid].concat())
}

/// How many inputs the best header row names, and its index.
fn header_of(grid: &Grid, inputs: &[Input]) -> (usize, usize) {
    let named = |cells: &[String]| {
        inputs
            .iter()
            .filter(|input| cells.iter().any(|cell| squash(cell) == squash(&input.name)))
            .count()
    };
    grid.iter()
        .take(HEADER_WITHIN)
        .enumerate()
        .map(|(index, (_, cells))| (named(cells), index))
        .rev()
        .max_by_key(|(named, _)| *named)
        .unwrap_or_default()
}

/// A file's cells, from the sheet or with the separator that gives the most inputs a column.
fn grid(path: &Path, inputs: &[Input]) -> Result<Grid, String> {
    if path.metadata().map_err(|error| error.to_string())?.len() > LARGEST_FILE {
        return Err(format!(
            "it is larger than the limit of {} MB; split it",
            LARGEST_FILE >> 20
        ));
    }
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0") {
        let mut sheets = excel::sheets(&bytes)
            .map_err(|error| format!("it can't be read as a workbook: {error}"))?;
        let best = sheets
            .iter()
            .map(|(_, grid)| header_of(grid, inputs).0)
            .max()
            .unwrap_or_default();
        sheets.retain(|(_, grid)| header_of(grid, inputs).0 == best);
        return match &sheets[..] {
            [(one, _), (other, _), ..] if best > 0 => Err(format!(
                "the sheets `{one}` and `{other}` both have the routine's columns; hide or remove one"
            )),
            _ => Ok(sheets.into_iter().next().unwrap_or_default().1),
        };
    }
    let (text, _) = decode(&bytes);
    if is_kind(path, &["jsonl", "ndjson"]) || text.trim_start().starts_with('{') {
        return json_lines(&text);
    }
    let start = &text[..text.floor_char_boundary(1 << 16)];
    let preferred = is_kind(path, &["tsv", "tab"]).then_some(b'\t');
    let separator = SEPARATORS
        .into_iter()
        .rev()
        .chain(preferred)
        .max_by_key(|each| header_of(&split(start, *each), inputs).0)
        .unwrap_or(b',');
    let grid = split(&text, separator);
    // The reader ends an open quote at the end of the file, which folds every later row into one cell.
    let swallowed = |cell: &String| {
        text.replace('\r', "")
            .ends_with(&format!("\"{}", cell.replace('"', "\"\"")))
            && cell.contains(|letter| letter != '"')
    };
    match grid.last() {
        Some((line, cells)) if cells.last().is_some_and(swallowed) => {
            Err(format!("a quote on line {line} is never closed"))
        }
        _ => Ok(grid),
    }
}

/// Why a cell can't be trusted as an input's value.
fn doubt(input: &Input, cell: &str) -> Option<String> {
    let rounded = cell.split_once("E+").is_some_and(|(digits, power)| {
        digits.replace(',', ".").parse::<f64>().is_ok()
            && power.parse::<u8>().is_ok_and(|power| power > 9)
    });
    match cell {
        "" => input
            .default
            .is_none()
            .then(|| "is empty, and the input has no default".into()),
        BROKEN_CELL | "#N/A" | "#REF!" | "#VALUE!" | "#DIV/0!" | "#NAME?" => {
            Some("holds a spreadsheet error".into())
        }
        _ if rounded => Some(format!(
            "is {cell}, a long number that a spreadsheet has rounded; format the column as text"
        )),
        _ => input
            .resolve(cell, chrono::NaiveDate::default())
            .err()
            .map(|error| format!("is unclear: {error}")),
    }
}

/// Why a whole row may be no record to enter.
fn misfit(cells: &[String], is_last: bool) -> Option<&'static str> {
    let first = cells
        .iter()
        .find(|cell| !cell.is_empty())
        .map(|cell| words::fold(cell))?;
    // A quote that opens a cell by mistake takes in the rows up to the next quote.
    let has_rows = |cell: &String| {
        let is_row = |line: &str| {
            SEPARATORS
                .iter()
                .any(|separator| line.matches(char::from(*separator)).count() == cells.len() - 1)
        };
        cells.len() > 1
            && cell.lines().count() > 2
            && cell
                .lines()
                .skip(1)
                .take(cell.lines().count() - 2)
                .all(is_row)
    };
    if cells.iter().any(|cell| cell == HIDDEN_CELL) {
        Some("is hidden; show it, or delete it")
    } else if is_last
        && ["total", "totals", "grand total", "sum", "summe", "gesamt"].contains(&first.as_str())
    {
        Some("looks like a total; delete it")
    } else {
        cells
            .iter()
            .any(has_rows)
            .then_some("has a quote that takes in the rows after it; close or remove the quote")
    }
}

impl Rows {
    /// Reads the rows for these inputs.
    pub fn read(path: &Path, inputs: &[Input]) -> Outcome<Self> {
        let mut grid = grid(path, inputs).map_err(|cause| refused(path, cause))?;
        grid.iter_mut()
            .flat_map(|(_, cells)| cells)
            .for_each(|cell| *cell = restored(cell.trim()).to_owned());
        grid.retain(|(_, cells)| cells.iter().any(|cell| !cell.is_empty()));
        let (named, at) = header_of(&grid, inputs);
        if named == 0 || grid.len() > MOST_ROWS {
            let names: Vec<_> = inputs.iter().map(|input| input.name.as_str()).collect();
            let cause = if named == 0 {
                format!(
                    "no header names one of the routine's inputs ({})",
                    names.join(", ")
                )
            } else {
                format!("it has over {MOST_ROWS} rows; split it")
            };
            return Err(refused(path, cause)
                .hint("Each column that is named like an input gives that input its value."));
        }
        let mut lines = grid.into_iter().skip(at);
        let (header, mut doubts, mut columns) =
            (lines.next().unwrap_or_default().1, Vec::new(), Vec::new());
        let unused = || {
            header.iter().map(String::as_str).filter(|name| {
                !inputs
                    .iter()
                    .any(|input| squash(&input.name) == squash(name))
            })
        };
        for input in inputs {
            let name = &input.name;
            match (0..header.len()).filter(|column| squash(&header[*column]) == squash(name)).collect::<Vec<_>>()[..] {
                [column] => columns.push((column, input)),
                [] if let Some(near) = words::closest(name, unused()) => doubts.push(format!(
                    "no column is named `{name}`, but one is `{near}`; rename it, or pass --input {name}=VALUE"
                )),
                [] if input.default.is_none() => {
                    doubts.push(format!("no column is named `{name}`; add one, or pass --input {name}=VALUE"))
                }
                [] => {}
                _ => doubts.push(format!("two columns are named `{name}`")),
            }
        }
        let (mut rows, last) = (Vec::new(), lines.clone().next_back().map(|(line, _)| line));
        for (line, mut cells) in lines.filter(|(_, cells)| *cells != header) {
            if let Some(why) = misfit(&cells, Some(line) == last) {
                doubts.push(format!("row {line} {why}"));
                continue;
            }
            if cells.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
                doubts.push(format!(
                    "row {line} has more cells than the header; a value that holds the separator must be in quotes"
                ));
            }
            cells.resize(header.len(), String::new());
            doubts.extend(columns.iter().filter_map(|(column, input)| {
                Some(format!(
                    "row {line}: `{}` {}",
                    header[*column],
                    doubt(input, &cells[*column])?
                ))
            }));
            let filled = columns
                .iter()
                .filter(|(column, _)| !cells[*column].is_empty());
            rows.push(Row {
                line,
                inputs: filled
                    .map(|(column, input)| (input.name.clone(), cells[*column].clone()))
                    .collect(),
                cells,
            });
        }
        doubts.extend(
            rows.is_empty()
                .then(|| "it has no rows under its header".to_owned()),
        );
        if doubts.len() > MOST_SHOWN {
            let more = doubts.split_off(MOST_SHOWN).len();
            doubts.push(format!("and {more} more"));
        }
        if doubts.is_empty() {
            Ok(Self { header, rows })
        } else {
            Err(refused(path, doubts.join("\n  ")).hint("No row was run."))
        }
    }
}
