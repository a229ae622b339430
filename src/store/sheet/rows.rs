//! A file's rows as a routine's inputs. Whatever is ambiguous is refused before any row runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::error::refused;
use super::grid::{Grid, GridRow, find_header, names_input};
use super::load::load;
use super::{checks, formula};
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{DataRow, Input};
use crate::domain::words;
use crate::sys::files::has_extension;

const MOST_ROWS: usize = 1_000_000;
const MOST_PROBLEMS_SHOWN: usize = 10;

/// One row.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Its line or row number in the file.
    pub line: usize,
    /// One cell for each column of the header.
    pub cells: Vec<String>,
    /// The value of each input whose cell is not empty, or that takes a blank as it is.
    pub inputs: BTreeMap<String, String>,
    /// The inputs whose cells the file holds as numbers.
    pub numbers: BTreeSet<String>,
}

/// A file's header, and the rows under it.
#[derive(Debug)]
pub struct Rows {
    pub header: Vec<String>,
    pub rows: Vec<Row>,
    /// The inputs that it was read for, each with the index of its column if it has one.
    pub inputs: Vec<(Input, Option<usize>)>,
}

/// The column that gives an input its values.
struct InputColumn<'a> {
    index: usize,
    input: &'a Input,
}

impl Rows {
    /// Reads the rows for these inputs, or lists what is wrong with them.
    pub fn read(path: &Path, inputs: &[Input]) -> Outcome<Self> {
        let mut grid = load(path, inputs).map_err(|cause| refused(path, cause))?;
        tidy(&mut grid);
        let header = take_header(&mut grid, inputs, path)?;

        let mut problems = Vec::new();
        let columns = match_columns(&header, inputs, &mut problems);
        let last_line = grid.last().map_or(0, |row| row.line);

        let mut rows = Vec::new();
        for row in grid {
            // Files that have been joined have the header again further down.
            if row.cells == header {
                continue;
            }
            match checks::row_problem(&row, last_line) {
                Some(problem) => problems.push(format!("row {} {problem}", row.line)),
                None => rows.push(read_row(row, &header, &columns, &mut problems)),
            }
        }

        if rows.is_empty() {
            problems.push("it has no rows under its header".to_owned());
        }
        if !problems.is_empty() {
            return Err(refusal(path, problems));
        }
        let with_column = |input: &Input| {
            let column = columns.iter().find(|column| column.input == input);
            (input.clone(), column.map(|column| column.index))
        };
        let inputs = inputs.iter().map(with_column).collect();
        Ok(Self {
            header,
            rows,
            inputs,
        })
    }

    /// Says which inputs will take their default, since the file gives them no value.
    pub fn defaults_taken(&self) -> Vec<String> {
        let notice = |(input, column): &(Input, Option<usize>)| {
            let lacks_it = |row: &&Row| !row.inputs.contains_key(&input.name);
            let count = self.rows.iter().filter(lacks_it).count();
            let default = input
                .default
                .as_ref()
                .filter(|default| !default.is_empty())?;

            match column.map(|index| &self.header[index]) {
                _ if count == 0 => None,
                Some(heading) => Some(format!(
                    "`{heading}` is blank in {}, where the default {default:?} is used. For a blank \
                     to stay blank, write `{}: {{ example: … }}`",
                    words::count(count, "row"),
                    input.name
                )),
                None => Some(format!(
                    "no column is named `{}`, so every row uses its default {default:?}",
                    input.name
                )),
            }
        };
        self.inputs.iter().filter_map(notice).collect()
    }
}

/// A row of a file that a loop goes through.
pub struct Record {
    pub cells: DataRow,
    /// The cells that the file holds as numbers.
    pub numbers: DataRow,
}

/// A file's rows for a loop. It may have none. Its header is the row that has most of the columns
/// that the loop names, or else the first.
pub fn records(path: &Path, named: &[String]) -> Outcome<Vec<Record>> {
    let named: Vec<_> = named.iter().map(|name| Input::new(name, None)).collect();
    let mut grid = load(path, &named).map_err(|cause| refused(path, cause))?;
    tidy(&mut grid);
    let last_line = grid.last().map_or(0, |row| row.line);
    let above_header = find_header(&grid, &named).index;
    let mut rows = grid.into_iter().skip(above_header);
    let header = match rows.next() {
        Some(row) => row.cells,
        None if has_extension(path, &["jsonl"]) => Vec::new(),
        None => return Err(refused(path, "it is empty, and has not even a header")),
    };

    let any_text = Input::new("", Some(""));
    let columns: Vec<_> = (0..header.len())
        .map(|index| InputColumn {
            index,
            input: &any_text,
        })
        .collect();
    let (mut records, mut problems) = (Vec::new(), Vec::new());
    for row in rows.filter(|row| row.cells != header) {
        if let Some(problem) = checks::row_problem(&row, last_line) {
            problems.push(format!("row {} {problem}", row.line));
        }
        let indexes = row.numbers.clone();
        let cells = read_row(row, &header, &columns, &mut problems).cells;
        let cells: DataRow = header.iter().cloned().zip(cells).collect();
        let numbers = indexes.iter().filter_map(|index| cells.get(*index));
        let numbers = numbers.cloned().collect();
        records.push(Record { cells, numbers });
    }

    if !problems.is_empty() {
        return Err(refusal(path, problems));
    }
    Ok(records)
}

/// Trims and unescapes each cell, and drops the empty rows.
fn tidy(grid: &mut Grid) {
    for cell in grid.iter_mut().flat_map(|row| &mut row.cells) {
        *cell = formula::unescape(cell.trim()).to_owned();
    }
    grid.retain(|row| row.cells.iter().any(|cell| !cell.is_empty()));
}

/// Removes the header and any title above it from the grid, and returns the header.
fn take_header(grid: &mut Grid, inputs: &[Input], path: &Path) -> Outcome<Vec<String>> {
    let hint = "Each column that is named like an input gives that input its value.";
    let header = find_header(grid, inputs);
    if header.named_inputs == 0 {
        let names: Vec<_> = inputs.iter().map(|input| input.name.as_str()).collect();
        let names = names.join(", ");
        let cause = format!("no header names one of the routine's inputs ({names})");
        return Err(refused(path, cause).hint(hint));
    }
    if grid.len() > MOST_ROWS {
        let cause = format!("it has over {MOST_ROWS} rows; split it");
        return Err(refused(path, cause).hint(hint));
    }

    grid.drain(..header.index);
    Ok(grid.remove(0).cells)
}

fn match_columns<'a>(
    header: &[String],
    inputs: &'a [Input],
    problems: &mut Vec<String>,
) -> Vec<InputColumn<'a>> {
    let mut columns = Vec::new();
    for input in inputs {
        let matching: Vec<_> = (0..header.len())
            .filter(|index| names_input(&header[*index], input))
            .collect();

        match matching[..] {
            [index] => columns.push(InputColumn { index, input }),
            [] => {
                if let Some(problem) = missing_column_problem(input, header, inputs) {
                    problems.push(problem);
                }
            }
            _ => problems.push(format!("two columns are named `{}`", input.name)),
        }
    }
    columns
}

/// An input with a default needs no column, unless a column looks like a misspelling of it.
fn missing_column_problem(input: &Input, header: &[String], inputs: &[Input]) -> Option<String> {
    let name = &input.name;
    let unused_headings = header
        .iter()
        .map(String::as_str)
        .filter(|heading| !inputs.iter().any(|other| names_input(heading, other)));

    if let Some(near) = words::closest(name, unused_headings) {
        Some(format!(
            "no column is named `{name}`, but one is `{near}`; rename it, or pass \
             --input {name}=VALUE"
        ))
    } else if input.default.is_none() || input.is_example {
        Some(format!(
            "no column is named `{name}`; add one, or pass --input {name}=VALUE"
        ))
    } else {
        None
    }
}

fn read_row(
    row: GridRow,
    header: &[String],
    columns: &[InputColumn],
    problems: &mut Vec<String>,
) -> Row {
    let GridRow {
        line,
        mut cells,
        numbers,
    } = row;
    if cells.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
        problems.push(format!(
            "row {line} has more cells than the header; a value that holds the separator must be \
             in quotes"
        ));
    }
    cells.resize(header.len(), String::new());

    let mut inputs = BTreeMap::new();
    for column in columns {
        let cell = &cells[column.index];
        if let Some(problem) = checks::cell_problem(column.input, cell) {
            problems.push(format!("row {line}: `{}` {problem}", header[column.index]));
        }
        if !cell.is_empty() || column.input.is_example {
            inputs.insert(column.input.name.clone(), cell.clone());
        }
    }

    let numeric = columns
        .iter()
        .filter(|column| numbers.contains(&column.index));
    Row {
        line,
        cells,
        inputs,
        numbers: numeric.map(|column| column.input.name.clone()).collect(),
    }
}

fn refusal(path: &Path, mut problems: Vec<String>) -> Box<Failure> {
    if problems.len() > MOST_PROBLEMS_SHOWN {
        let more = problems.len() - MOST_PROBLEMS_SHOWN;
        problems.truncate(MOST_PROBLEMS_SHOWN);
        problems.push(format!("and {more} more"));
    }
    refused(path, problems.join("\n  ")).hint("No row was run.")
}
