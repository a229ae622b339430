//! Adds rows to the first sheet of an xlsx workbook.
//!
//! The rows are spliced into the sheet's XML. Reading the workbook and writing it anew would lose
//! whatever a person has added to it: formulas, formats, charts and other sheets.

use std::io::{Cursor, Write};

use rust_xlsxwriter::utility::row_col_to_cell;
use rust_xlsxwriter::{Format, Workbook, XlsxError};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::package::{Archive, attribute, read_part, sheet_path};

const STYLES: &str = "xl/styles.xml";
/// The built-in format `0.00`.
const TWO_PLACES: &str =
    r#"<xf numFmtId="2" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>"#;
/// A spreadsheet rounds a number with more digits, and such a one is most likely an identifier.
const MOST_DIGITS: usize = 11;
/// Excel's limits.
const MOST_ROWS: u32 = 1 << 20;
const LONGEST_CELL: usize = 32_767;
const COLUMN_WIDTH: f64 = 20.0;

#[derive(Debug, thiserror::Error)]
pub enum WorkbookError {
    #[error("rows can't be added to this workbook; open it, and save it as xlsx")]
    Layout,
    #[error("the sheet is full; move the file away, and a new one is begun")]
    Full,
    #[error("a cell of a workbook holds at most {LONGEST_CELL} characters; save to a CSV file")]
    LongCell,
    #[error(transparent)]
    Zip(#[from] zip::result::ZipError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Writer(#[from] XlsxError),
}

/// A workbook with nothing but these headings.
pub fn with_header(header: &[String]) -> Result<Vec<u8>, WorkbookError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row_with_format(0, 0, header, &Format::new().set_bold())?;
    sheet.set_freeze_panes(1, 0)?;
    for (column, _) in (0..).zip(header) {
        sheet.set_column_width(column, COLUMN_WIDTH)?;
    }
    Ok(workbook.save_to_buffer()?)
}

/// Where new rows go.
pub struct Place<'a> {
    pub sheet: &'a str,
    /// The number of the last row that holds anything.
    pub last_row: u32,
    /// The index of the header's first column.
    pub first_column: u16,
}

pub fn with_rows(
    workbook: &[u8],
    place: &Place<'_>,
    rows: &[Vec<String>],
) -> Result<Vec<u8>, WorkbookError> {
    let mut archive = ZipArchive::new(Cursor::new(workbook))?;
    let path = sheet_path(&mut archive, place.sheet).ok_or(WorkbookError::Layout)?;
    let sheet = read_part(&mut archive, &path).ok_or(WorkbookError::Layout)?;
    let styles = read_part(&mut archive, STYLES).ok_or(WorkbookError::Layout)?;
    let (styles, two_places) = with_two_places(&styles).ok_or(WorkbookError::Layout)?;

    let mut added = String::new();
    for (number, cells) in (place.last_row + 1..).zip(rows) {
        added += &row_xml(number, place.first_column, cells, two_places)?;
    }
    let new_rows = place.last_row + 1..=place.last_row + rows.len() as u32;
    let sheet = spliced(&sheet, &new_rows, &added).ok_or(WorkbookError::Layout)?;

    let mut parts = grown_tables(&mut archive, &path, place.last_row, *new_rows.end());
    parts.extend([(path, sheet), (STYLES.to_owned(), styles)]);
    replace_parts(archive, &parts)
}

/// The sheet's tables that ended at its last row, made to end at the new one. Formulas and pivots
/// that name a table would miss the rows otherwise.
fn grown_tables(archive: &mut Archive, sheet: &str, from: u32, to: u32) -> Vec<(String, String)> {
    let (folder, file) = sheet.rsplit_once('/').unwrap_or_default();
    let links = read_part(archive, &format!("{folder}/_rels/{file}.rels")).unwrap_or_default();
    let targets = links
        .split("<Relationship")
        .filter_map(|tag| attribute(tag, "Target"));

    let grow = |target: &str| {
        let path = format!("xl/tables/{}", target.split_once("/tables/")?.1);
        let table = read_part(archive, &path).filter(|xml| !xml.contains("totalsRowCount=\"1"))?;
        let range = attribute(table.split_once("<table")?.1, "ref")?;
        let open = range.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let grown = table.replace(
            &format!("ref=\"{open}{from}\""),
            &format!("ref=\"{open}{to}\""),
        );
        Some((path, grown))
    };
    targets.filter_map(grow).collect()
}

/// The styles with one for `0.00` among them, and its index.
fn with_two_places(styles: &str) -> Option<(String, usize)> {
    let (before, rest) = styles.split_once("<cellXfs")?;
    let (list, after) = rest.split_once('>')?.1.split_once("</cellXfs>")?;
    let index_after = |earlier: &str| earlier.matches("<xf").count();

    if let Some((earlier, _)) = list.split_once(TWO_PLACES) {
        return Some((styles.to_owned(), index_after(earlier)));
    }
    let index = index_after(list);
    let count = index + 1;
    let styles = format!(r#"{before}<cellXfs count="{count}">{list}{TWO_PLACES}</cellXfs>{after}"#);
    Some((styles, index))
}

fn row_xml(
    number: u32,
    first_column: u16,
    cells: &[String],
    two_places: usize,
) -> Result<String, WorkbookError> {
    if number > MOST_ROWS {
        return Err(WorkbookError::Full);
    }

    let mut xml = format!(r#"<row r="{number}">"#);
    for (column, text) in (first_column..).zip(cells) {
        let place = row_col_to_cell(number - 1, column);
        xml += &match number_places(text) {
            _ if text.is_empty() => continue,
            _ if text.chars().count() > LONGEST_CELL => return Err(WorkbookError::LongCell),
            Some(2) => format!(r#"<c r="{place}" s="{two_places}"><v>{text}</v></c>"#),
            Some(_) => format!(r#"<c r="{place}"><v>{text}</v></c>"#),
            None => format!(
                r#"<c r="{place}" t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>"#,
                escaped(text)
            ),
        };
    }
    Ok(xml + "</row>")
}

/// How many places a number has, if a cell would show it just as it is written. So `007` stays text.
fn number_places(text: &str) -> Option<usize> {
    let number: f64 = text
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())?;
    let places = text.split_once('.').map_or(0, |(_, places)| places.len());
    let shown = match places {
        2 => format!("{number:.2}"),
        _ => number.to_string(),
    };
    // Half the world writes 1125 as `1.125`.
    let may_be_thousands = places == 3 && (1.0..1000.0).contains(&number.abs());
    (shown == text && text.len() <= MOST_DIGITS && !may_be_thousands).then_some(places)
}

/// A workbook writes a character that XML can't hold as `_x0007_`, so text of that form is escaped.
fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for letter in text.replace("_x0", "_x005F_x0").chars() {
        match letter {
            '\n' | '\t' => safe.push(letter),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => safe += &format!("_x{:04X}_", letter as u32),
            _ => safe.push(letter),
        }
    }
    quick_xml::escape::escape(safe).into_owned()
}

/// The sheet with `added` in the place of the rows with those numbers, which are at most formatted.
fn spliced(sheet: &str, numbers: &std::ops::RangeInclusive<u32>, added: &str) -> Option<String> {
    let (before, rest) = sheet.split_once("<sheetData>")?;
    let (data, after) = rest.split_once("</sheetData>")?;

    let (mut above, mut below) = (String::new(), String::new());
    for row in data.split("<row").skip(1) {
        let number: u32 = attribute(row, "r")?.parse().ok()?;
        if number < *numbers.start() {
            above += &format!("<row{row}");
        } else if number > *numbers.end() {
            below += &format!("<row{row}");
        } else if row.contains("<f") {
            return None;
        }
    }

    // Some readers stop where the stated size ends. With none, they look for themselves.
    let before = match before.split_once("<dimension") {
        Some((start, rest)) => format!("{start}{}", rest.split_once("/>")?.1),
        None => before.to_owned(),
    };
    Some(format!(
        "{before}<sheetData>{above}{added}{below}</sheetData>{after}"
    ))
}

fn replace_parts(
    mut archive: Archive,
    parts: &[(String, String)],
) -> Result<Vec<u8>, WorkbookError> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let replaced: Vec<_> = parts
        .iter()
        .map(|(path, _)| archive.index_for_name(path))
        .collect();

    for index in 0..archive.len() {
        match replaced.iter().position(|at| *at == Some(index)) {
            Some(part) => {
                let (path, xml) = &parts[part];
                writer.start_file(path, SimpleFileOptions::default())?;
                writer.write_all(xml.as_bytes())?;
            }
            None => writer.raw_copy_file(archive.by_index_raw(index)?)?,
        }
    }
    Ok(writer.finish()?.into_inner())
}
