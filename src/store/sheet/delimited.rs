//! CSV and its relatives: splitting and joining their cells.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::formula;
use super::grid::{Grid, GridRow};

pub const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

#[derive(Clone, Copy)]
pub enum LineEnd {
    Lf,
    CrLf,
}

/// Encodes text, unless it has a character that the encoding lacks.
pub fn encode(text: &str, encoding: &'static Encoding) -> Option<Vec<u8>> {
    // encoding_rs reads UTF-16, but writes UTF-8 in its place.
    if encoding == UTF_16LE {
        return Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
    }
    if encoding == UTF_16BE {
        return Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
    }

    let (bytes, _, had_errors) = encoding.encode(text);
    (!had_errors).then(|| bytes.into_owned())
}

/// Splits text into rows of cells. Blank lines give no row.
pub fn split(text: &str, separator: u8) -> Grid {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());

    let rows = reader.into_records().flatten().map(|row| {
        let line = row.position().map_or(0, |at| line_number(&text, at));
        GridRow::new(line, row.iter().map(str::to_owned).collect())
    });
    rows.collect()
}

/// The reader places a row where the blank lines before it begin, so those are added.
fn line_number(text: &str, position: &csv::Position) -> usize {
    let rest = text.bytes().skip(position.byte() as usize);
    let blank_lines = rest.take_while(|byte| *byte == b'\n').count();
    position.line() as usize + blank_lines
}

/// Rows as a CSV file for people to open. Without a byte order mark, Excel reads one as Windows-1252.
pub fn for_spreadsheets(rows: &[Vec<String>]) -> String {
    format!("\u{feff}{}", to_csv(rows, b',', LineEnd::Lf))
}

/// The cells of a file that [`for_spreadsheets`] has made.
pub fn from_spreadsheets(csv: &str) -> Vec<Vec<String>> {
    let rows = split(csv.trim_start_matches('\u{feff}'), b',').into_iter();
    rows.map(|row| row.cells).collect()
}

/// Rows as CSV in which no cell is a formula.
pub fn to_csv(rows: &[Vec<String>], separator: u8, line_end: LineEnd) -> String {
    let terminator = match line_end {
        LineEnd::Lf => csv::Terminator::Any(b'\n'),
        LineEnd::CrLf => csv::Terminator::CRLF,
    };
    let mut writer = csv::WriterBuilder::new()
        .delimiter(separator)
        .terminator(terminator)
        .flexible(true)
        .from_writer(Vec::new());

    for row in rows {
        // Writing to memory can't fail.
        let _ = writer.write_record(row.iter().map(|cell| formula::escape(cell)));
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}
