//! Adds rows to a CSV, TSV, xlsx or JSON Lines file, in the file's own columns, separator and encoding.

use std::collections::HashSet;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::SystemTime;

use encoding_rs::Encoding;
use serde_json::Value;

use super::delimited::{self, LineEnd, SEPARATORS, to_csv};
use super::error::refused;
use super::excel::{Purpose, Sheet, visible_sheets};
use super::formula::unescape;
use super::grid::{GridRow, HEADER_WITHIN};
use super::json_lines;
use super::workbook::{self, Place};
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{DataRow, cell};
use crate::domain::words::fold;
use crate::sys::files::{self, has_extension};
use crate::sys::text::{self, Decoded};

/// One file that rows are added to.
pub struct Appender {
    path: PathBuf,
    /// The column whose value identifies a row, so that no row is added twice.
    key_column: Option<String>,
    /// The file as this appender left it, which saves reading it again while it is unchanged.
    cached: Option<(FileVersion, Contents)>,
}

/// What shows that somebody else has changed a file.
#[derive(PartialEq)]
struct FileVersion {
    length: u64,
    modified: Option<SystemTime>,
}

/// What must be known about a file to add to it.
struct Contents {
    encoding: &'static Encoding,
    separator: u8,
    line_end: LineEnd,
    lacks_final_line_end: bool,
    header: Vec<String>,
    keys: HashSet<String>,
}

impl FileVersion {
    fn of(metadata: &Metadata) -> Self {
        Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
        }
    }
}

impl Appender {
    pub fn new(path: PathBuf, key_column: Option<String>) -> Self {
        Self {
            path,
            key_column,
            cached: None,
        }
    }

    /// Adds the rows whose keys the file lacks, all or none. Returns how many.
    pub fn add(&mut self, rows: &[DataRow]) -> Outcome<usize> {
        if has_extension(&self.path, &["xlsx"]) {
            return self.add_to_workbook(rows);
        }
        let mut file = files::hold_soon(&self.path).map_err(|error| self.failed(error))?;

        // The cache is only put back on success, so a failure never leaves it ahead of the file.
        let version = self.version_of(&file)?;
        let mut contents = match self.cached.take() {
            Some((cached_version, contents)) if cached_version == version => contents,
            _ => self.read_contents(&mut file)?,
        };

        let new_rows = self.select_new_rows(rows, &mut contents.keys)?;
        if !new_rows.is_empty() {
            let bytes = self.encode(&new_rows, &mut contents, version.length)?;
            append_or_roll_back(&mut file, &bytes, version.length)
                .map_err(|error| self.failed(error))?;
            contents.lacks_final_line_end = false;
        }

        self.cached = Some((self.version_of(&file)?, contents));
        Ok(new_rows.len())
    }

    /// A workbook is replaced as a whole, so it is its folder that is locked meanwhile.
    fn add_to_workbook(&self, rows: &[DataRow]) -> Outcome<usize> {
        let _lock = files::lock_folder_of(&self.path).map_err(|error| self.failed(error))?;
        if rows.is_empty() {
            return Ok(0);
        }
        let bytes = match std::fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let header = column_names(&rows.iter().collect::<Vec<_>>());
                workbook::with_header(&header).map_err(|error| refused(&self.path, error))?
            }
            read => read.map_err(|error| self.failed(error))?,
        };

        let sheet = self.first_sheet(&bytes)?;
        // A title may stand above the headings.
        let has_headings = |row: &GridRow| self.check_columns(&[&rows[0]], &row.cells).is_ok();
        let mut first_rows = sheet.grid.iter().take(HEADER_WITHIN);
        let at = first_rows.position(has_headings).unwrap_or(0);
        let (header, earlier) = (&sheet.grid[at].cells, &sheet.grid[at + 1..]);
        let key_column = header.iter().position(|name| self.is_key_column(name));
        // A key that was stored as a number may have been given another format since.
        let keys = earlier.iter().flat_map(|row| {
            let key = key_column.map(|at| [row.cells.get(at), row.first_release.get(&at)]);
            key.into_iter().flatten().flatten()
        });
        let new_rows = self.select_new_rows(rows, &mut keys.cloned().collect())?;
        if new_rows.is_empty() {
            return Ok(0);
        }

        self.check_columns(&new_rows, header)?;
        let in_columns = |row: &&DataRow| header.iter().map(|name| cell_under(name, row)).collect();
        let lines: Vec<_> = new_rows.iter().map(in_columns).collect();
        let place = Place {
            sheet: &sheet.name,
            last_row: sheet.grid.last().map_or(0, |row| row.line as u32),
            first_column: sheet.first_column as u16,
        };
        let bytes = workbook::with_rows(&bytes, &place, &lines)
            .map_err(|error| refused(&self.path, error).hint("Nothing was written."))?;
        files::write(&self.path, bytes).map_err(|error| self.failed(error))?;
        Ok(lines.len())
    }

    /// It has at least a header.
    fn first_sheet(&self, workbook: &[u8]) -> Outcome<Sheet> {
        let sheets = visible_sheets(workbook, Purpose::Appending)
            .map_err(|error| refused(&self.path, error))?;
        let first = sheets.into_iter().next();
        first.filter(|sheet| !sheet.grid.is_empty()).ok_or_else(|| {
            refused(&self.path, "its first sheet has no headings")
                .hint("Give it a row of headings, or delete the file. Nothing was written.")
        })
    }

    fn failed(&self, error: io::Error) -> Box<Failure> {
        files::write_failure(&self.path, &error)
    }

    fn version_of(&self, file: &File) -> Outcome<FileVersion> {
        let metadata = file.metadata().map_err(|error| self.failed(error))?;
        Ok(FileVersion::of(&metadata))
    }

    fn is_json_lines(&self) -> bool {
        has_extension(&self.path, &["jsonl"])
    }

    fn is_key_column(&self, name: &str) -> bool {
        let key_column = self.key_column.as_ref();
        key_column.is_some_and(|key_column| fold(key_column) == fold(name))
    }

    fn read_contents(&self, file: &mut File) -> Outcome<Contents> {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)
            .map_err(|error| self.failed(error))?;
        let Decoded { text, encoding } =
            text::decode(&bytes, None).map_err(|error| refused(&self.path, error))?;

        let line_end = if text.contains("\r\n") {
            LineEnd::CrLf
        } else {
            LineEnd::Lf
        };
        let mut contents = Contents {
            encoding,
            separator: self.separator_of(&text),
            line_end,
            lacks_final_line_end: !text.is_empty() && !text.ends_with(['\n', '\r']),
            header: Vec::new(),
            keys: HashSet::new(),
        };

        let grid = if self.is_json_lines() {
            json_lines::grid(&text).map_err(|error| refused(&self.path, error))?
        } else {
            delimited::split(&text, contents.separator)
        };
        if let [header, rows @ ..] = &grid[..] {
            contents.header = header.cells.clone();
            let mut headings = header.cells.iter();
            if let Some(column) = headings.position(|name| self.is_key_column(unescape(name))) {
                let cells = rows.iter().filter_map(|row| row.cells.get(column));
                let both = cells.flat_map(|cell| [cell, unescape(cell)]);
                contents.keys = both.map(str::to_owned).collect();
            }
        }
        Ok(contents)
    }

    /// The separator that splits the first line into most cells. A tie goes to the extension's.
    fn separator_of(&self, text: &str) -> u8 {
        let usual = if has_extension(&self.path, &["tsv"]) {
            b'\t'
        } else {
            b','
        };
        let Some(first_line) = text.lines().find(|line| !line.trim().is_empty()) else {
            return usual;
        };

        let cell_count = |separator: &u8| {
            let grid = delimited::split(first_line, *separator);
            grid.first().map(|row| row.cells.len())
        };
        let candidates = SEPARATORS.into_iter().chain([usual]);
        candidates.max_by_key(cell_count).unwrap_or(usual)
    }

    /// The rows whose keys are not among `keys`, to which it adds theirs.
    fn select_new_rows<'a>(
        &self,
        rows: &'a [DataRow],
        keys: &mut HashSet<String>,
    ) -> Outcome<Vec<&'a DataRow>> {
        let Some(key_column) = &self.key_column else {
            return Ok(rows.iter().collect());
        };

        let mut new_rows = Vec::new();
        for row in rows {
            let Some(key) = cell(row, key_column).filter(|key| !key.is_empty()) else {
                let cause = format!("a record has no value for the key `{key_column}`");
                let hint = "Name a column that every record fills. Nothing was written.";
                return Err(refused(&self.path, cause).hint(hint));
            };

            let is_new = keys.insert(key.to_owned());
            if is_new {
                new_rows.push(row);
            }
        }
        Ok(new_rows)
    }

    /// The bytes that add these rows to a file of `file_length`.
    fn encode(
        &self,
        rows: &[&DataRow],
        contents: &mut Contents,
        file_length: u64,
    ) -> Outcome<Vec<u8>> {
        let mut text = String::new();
        if file_length == 0 && has_extension(&self.path, &["csv"]) {
            // Without a byte order mark, Excel reads a CSV as Windows-1252.
            text.push('\u{feff}');
        } else if contents.lacks_final_line_end {
            text.push('\n');
        }

        if self.is_json_lines() {
            text.extend(rows.iter().map(|row| json_line(row)));
        } else {
            text.push_str(&self.delimited_lines(rows, contents)?);
        }

        delimited::encode(&text, contents.encoding).ok_or_else(|| {
            refused(&self.path, "its encoding can't hold the new text")
                .hint("Save it as CSV UTF-8. Nothing was written.")
        })
    }

    /// The rows in the file's columns. A file with no header gets one first.
    fn delimited_lines(&self, rows: &[&DataRow], contents: &mut Contents) -> Outcome<String> {
        let mut lines = Vec::new();
        if contents.header.is_empty() {
            contents.header = column_names(rows);
            lines.push(contents.header.clone());
        } else {
            self.check_columns(rows, &contents.header)?;
        }

        for row in rows {
            let headings = contents.header.iter();
            lines.push(headings.map(|heading| cell_under(heading, row)).collect());
        }
        Ok(to_csv(&lines, contents.separator, contents.line_end))
    }

    /// Refuses a value that the header has no column for, since it would be lost.
    fn check_columns(&self, rows: &[&DataRow], header: &[String]) -> Outcome<()> {
        for (name, value) in rows.iter().copied().flatten() {
            let has_column = header
                .iter()
                .any(|heading| heading == name || fold(unescape(heading)) == fold(name));

            if !has_column && !value.is_empty() {
                let cause = format!("it has no column `{name}`; it has {}", header.join(", "));
                return Err(refused(&self.path, cause).hint(
                    "Add that column to its first line, or leave it out with `columns`. \
                     Nothing was written.",
                ));
            }
        }
        Ok(())
    }
}

/// The name of each column in the rows, in the order in which they first appear.
fn column_names(rows: &[&DataRow]) -> Vec<String> {
    let mut names = Vec::new();
    for (name, _) in rows.iter().copied().flatten() {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
    names
}

/// A row's value for a column. A name that matches exactly wins over one that matches loosely.
fn cell_under(heading: &str, row: &DataRow) -> String {
    let heading = unescape(heading);
    let exact = row.iter().find(|(name, _)| name == heading);
    let found = exact.or_else(|| row.iter().find(|(name, _)| fold(name) == fold(heading)));
    found.map(|(_, value)| value.clone()).unwrap_or_default()
}

fn json_line(row: &DataRow) -> String {
    let object: Value = row.iter().cloned().collect();
    format!("{object}\n")
}

/// Appends durably. If that fails, it cuts the file back, so that no part of a row stays.
fn append_or_roll_back(file: &mut File, bytes: &[u8], old_length: u64) -> io::Result<()> {
    let appended = files::append(file, bytes).and_then(|()| file.sync_data());
    if appended.is_err() {
        // The first error is the one to report.
        let _ = file.set_len(old_length);
    }
    appended
}
