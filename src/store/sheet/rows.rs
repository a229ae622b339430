//! A file's rows as a routine's inputs. Whatever is ambiguous is refused before any row runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use super::date_order::DateOrder;
use super::error::refused;
use super::grid::{CellFault, Grid, GridRow, find_header, names_input};
use super::load::{Loaded, load};
use super::{checks, formula};
use crate::domain::named_values::NamedValues;
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{DataRow, Input};
use crate::domain::words;
use crate::sys::files::has_extension;

const MOST_ROWS: usize = 1_000_000;
const MOST_PROBLEMS_SHOWN: usize = 10;
const MOST_LETTERS_SHOWN: usize = 12;

/// One row.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Its line or row number in the file.
    pub line: usize,
    /// One cell for each column of the header.
    pub cells: Vec<String>,
    /// The value of each input whose cell is not empty, or that takes a blank as it is.
    pub inputs: NamedValues,
    /// The inputs whose cells the file holds as numbers.
    pub numbers: BTreeSet<String>,
    /// Its inputs as the first release read them, if that was otherwise.
    pub first_release: Option<NamedValues>,
}

/// A file's header, and the rows under it.
#[derive(Debug)]
pub struct Rows {
    pub header: Vec<String>,
    pub rows: Vec<Row>,
    /// The inputs that it was read for, each with the index of its column if it has one.
    pub inputs: Vec<(Input, Option<usize>)>,
    /// What was inferred in reading it.
    inferences: Vec<String>,
}

/// The column that gives an input its values.
struct InputColumn<'a> {
    index: usize,
    input: &'a Input,
    date_order: Option<DateOrder>,
}

impl Rows {
    /// Reads the rows for these inputs, or lists what is wrong with them.
    pub fn read(
        path: &Path,
        inputs: &[Input],
        encoding: Option<&'static Encoding>,
    ) -> Outcome<Self> {
        let loaded = load(path, inputs, encoding).map_err(|cause| refused(path, cause))?;
        let advice = "If that is wrong, pass --encoding, or save the file as UTF-8";
        let mut inferences = Vec::from_iter(encoding_notice(path, &loaded, advice));

        let mut grid = loaded.grid;
        tidy(&mut grid);
        let header = take_header(&mut grid, inputs, path)?;
        // Files that have been joined have the header again further down.
        grid.retain(|row| row.cells != header);

        let mut problems = Vec::new();
        let mut columns = match_columns(&header, inputs, &mut problems);
        for column in &mut columns {
            inferences.extend(column.settle_dates(&header, &grid));
        }
        let rows = read_rows(grid, &header, &columns, &mut problems);

        if rows.is_empty() && problems.is_empty() {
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
            inferences,
        })
    }

    /// What a person should know before the first row runs.
    pub fn notices(&self) -> Vec<String> {
        [self.inferences.clone(), self.defaults_taken()].concat()
    }

    /// Says which inputs will take their default, since the file gives them no value.
    fn defaults_taken(&self) -> Vec<String> {
        let notice = |(input, column): &(Input, Option<usize>)| {
            let lacks_it = |row: &&Row| row.inputs.get(&input.name).is_none();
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

impl<'a> InputColumn<'a> {
    fn new(index: usize, input: &'a Input) -> Self {
        let date_order = None;
        Self {
            index,
            input,
            date_order,
        }
    }

    /// Takes the order of day and month from the whole column, and says so.
    fn settle_dates(&mut self, header: &[String], grid: &Grid) -> Option<String> {
        let cells = grid.iter().filter_map(|row| row.cells.get(self.index));
        self.date_order = DateOrder::of_column(self.input, cells.map(String::as_str));
        Some(format!(
            "the dates in `{}` are read as {}, the only order that fits them all",
            header[self.index],
            self.date_order?.in_words()
        ))
    }

    /// The input's value, unless the cell is blank and the input takes its default for that.
    fn value(&self, cell: &str) -> Option<(String, String)> {
        let has_value = !cell.is_empty() || self.input.is_example;
        has_value.then(|| (self.input.name.clone(), cell.to_owned()))
    }
}

/// Names an encoding other than UTF-8, with the letters by which a person can tell whether it is
/// right. It quotes no cell, since one may be a secret.
fn encoding_notice(path: &Path, loaded: &Loaded, advice: &str) -> Option<String> {
    if loaded.encoding == UTF_8 {
        return None;
    }
    let reading = format!("{} is read as {}", path.display(), loaded.encoding.name());
    let cells = loaded.grid.iter().flat_map(|row| &row.cells);
    let letters: BTreeSet<_> = cells
        .flat_map(|cell| cell.chars())
        .filter(|letter| !letter.is_ascii())
        .collect();
    let shown = Vec::from_iter(letters.iter().take(MOST_LETTERS_SHOWN).map(char::to_string));

    Some(match shown.join(" ").as_str() {
        "" => reading,
        shown => format!("{reading}, which gives letters such as {shown}. {advice}"),
    })
}

/// A row of a file that a loop goes through.
pub struct Record {
    pub cells: DataRow,
    /// The cells that the file holds as numbers.
    pub numbers: DataRow,
}

/// A file's rows for a loop. It may have none. Its header is the row that has most of the columns
/// that the loop names, or else the first. Also gives any notice about its encoding.
pub fn records(path: &Path, named: &[String]) -> Outcome<(Vec<Record>, Option<String>)> {
    let named: Vec<_> = named.iter().map(|name| Input::new(name, None)).collect();
    let loaded = load(path, &named, None).map_err(|cause| refused(path, cause))?;
    let notice = encoding_notice(path, &loaded, "If that is wrong, save the file as UTF-8");
    let mut grid = loaded.grid;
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
        .map(|index| InputColumn::new(index, &any_text))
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
    Ok((records, notice))
}

/// Trims and unescapes each cell, and drops the empty rows.
fn tidy(grid: &mut Grid) {
    for row in grid.iter_mut() {
        for cell in row.cells.iter_mut().chain(row.first_release.values_mut()) {
            *cell = formula::unescape(cell.trim()).to_owned();
        }
    }
    grid.retain(|row| !row.is_blank());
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
            [index] => columns.push(InputColumn::new(index, input)),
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

fn read_rows(
    grid: Grid,
    header: &[String],
    columns: &[InputColumn],
    problems: &mut Vec<String>,
) -> Vec<Row> {
    let first_line = grid.first().map_or(0, |row| row.line);
    let last_line = grid.last().map_or(0, |row| row.line);

    let mut rows = Vec::new();
    for row in grid {
        let problem = checks::row_problem(&row, last_line);
        match problem.or_else(|| merge_problem(&row, header, columns, first_line)) {
            Some(problem) => problems.push(format!("row {} {problem}", row.line)),
            None => rows.push(read_row(row, header, columns, problems)),
        }
    }
    rows
}

/// A row that takes a heading, or all of its values, from merged cells is no record of its own.
fn merge_problem(
    row: &GridRow,
    header: &[String],
    columns: &[InputColumn],
    first_line: usize,
) -> Option<&'static str> {
    let spans_columns = |column: &InputColumn| {
        let next = column.index + 1;
        row.faults.get(&next) == Some(&CellFault::MergedSideways)
            && header.get(next).is_some_and(|heading| !heading.is_empty())
            && !columns.iter().any(|other| other.index == next)
    };
    let filled = row.cells.iter().filter(|cell| !cell.is_empty()).count();
    if filled == 1 && columns.iter().any(spans_columns) {
        return Some("is one cell across several columns, as a heading is; delete it");
    }

    let source = |column: &InputColumn| row.merged_from.get(&column.index).copied();
    let is_own = |column: &InputColumn| {
        source(column).is_none()
            && row
                .cells
                .get(column.index)
                .is_some_and(|cell| !cell.is_empty())
    };

    let highest_source = columns.iter().filter_map(source).min()?;
    if highest_source < first_line {
        Some("has cells that are merged with the header; make the header one row")
    } else if !columns.iter().any(is_own) {
        Some("only repeats the merged cells above it, so they would be sent twice; unmerge them")
    } else {
        None
    }
}

fn read_row(
    mut row: GridRow,
    header: &[String],
    columns: &[InputColumn],
    problems: &mut Vec<String>,
) -> Row {
    let line = row.line;
    if row
        .cells
        .iter()
        .skip(header.len())
        .any(|cell| !cell.is_empty())
    {
        problems.push(format!(
            "row {line} has more cells than the header; a value that holds the separator must be \
             in quotes"
        ));
    }
    row.cells.resize(header.len(), String::new());

    let (mut inputs, mut first_release) = (BTreeMap::new(), BTreeMap::new());
    for column in columns {
        let cell = &row.cells[column.index];
        let date = column.date_order.and_then(|order| order.read(cell));
        let value = date.map_or_else(|| cell.clone(), |date| date.to_string());

        let fault = row.faults.get(&column.index).map(ToString::to_string);
        if let Some(problem) = fault.or_else(|| checks::cell_problem(column.input, &value)) {
            problems.push(format!("row {line}: `{}` {problem}", header[column.index]));
        }
        inputs.extend(column.value(&value));
        first_release.extend(column.value(row.first_release.get(&column.index).unwrap_or(cell)));
    }

    let numeric = columns
        .iter()
        .filter(|column| row.numbers.contains(&column.index));
    Row {
        line,
        numbers: numeric.map(|column| column.input.name.clone()).collect(),
        cells: row.cells,
        first_release: (first_release != inputs).then(|| first_release.into()),
        inputs: inputs.into(),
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
