//! A workbook's sheets, with each cell as a person would type it.

use std::collections::HashSet;
use std::io::Cursor;

use calamine::{Data, Reader, Sheets};

use super::Grid;

/// What stands for a cell that shows `#N/A` or the like.
pub const BROKEN_CELL: &str = "\0error";
/// What stands for each cell of a hidden row.
pub const HIDDEN_CELL: &str = "\0hidden";

/// A number as its format shows it, where the format is part of what it means: a percentage, a rounding, or a pattern such as a postcode's.
fn shown(number: f64, format: &str) -> String {
    // Excel keeps 15 digits, and what follows them is noise.
    let kept = |number: f64| format!("{number:.14e}").parse().unwrap_or(number);
    let (format, digits) = (
        format.split(';').next().unwrap_or_default(),
        kept(number).to_string(),
    );
    let decimals = format
        .split_once("0.")
        .map(|(_, rest)| rest.bytes().take_while(|byte| b"0#".contains(byte)).count());
    let rounded = |number: f64| match decimals.filter(|_| !format.contains("E+")) {
        Some(decimals) => (kept(number * 10_f64.powi(decimals as i32)).round()
            / 10_f64.powi(decimals as i32))
        .to_string(),
        None => kept(number).to_string(),
    };
    let pattern = format.replace(['"', '\\'], "");
    let places = pattern.matches('0').count();
    if number.abs() >= 1e15 {
        format!("{number:.14E}").replace('E', "E+")
    } else if format.ends_with('%') {
        format!("{}%", rounded(number * 100.0))
    } else if places > 1
        && !pattern.contains(['.', '#', '[', '_', '*'])
        && digits.len() <= places
        && digits.bytes().all(|byte| byte.is_ascii_digit())
    {
        let padded = format!("{digits:0>places$}");
        let mut padded = padded.chars();
        pattern
            .chars()
            .filter_map(|mark| {
                if mark == '0' {
                    padded.next()
                } else {
                    Some(mark)
                }
            })
            .collect()
    } else {
        rounded(number)
    }
}

fn text(cell: &Data, format: &str) -> String {
    match cell {
        Data::Float(number) => shown(*number, format),
        Data::DateTime(serial) => serial
            .as_datetime()
            .filter(|_| serial.is_datetime())
            .map_or_else(
                || BROKEN_CELL.into(),
                |time| {
                    let clock = time.format("%H:%M:%S").to_string();
                    match clock.strip_suffix(":00").unwrap_or(&clock) {
                        clock if serial.as_f64() < 1.0 => clock.to_owned(),
                        "00:00" => time.date().to_string(),
                        clock => format!("{} {clock}", time.date()),
                    }
                },
            ),
        Data::Error(_) => BROKEN_CELL.into(),
        other => other.to_string(),
    }
}

/// The numbers of the rows that a filter or a person has hidden in an xlsx sheet. calamine does not tell.
fn hidden_rows(bytes: &[u8], sheet: &str) -> Option<HashSet<u32>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    let mut part = |path: &str| std::io::read_to_string(archive.by_name(path).ok()?).ok();
    fn value<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
        tag.split('>')
            .next()?
            .split_once(&format!(" {name}=\""))?
            .1
            .split('"')
            .next()
    }
    let (book, links) = (
        part("xl/workbook.xml")?,
        part("xl/_rels/workbook.xml.rels")?,
    );
    let name = sheet
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;");
    let id = value(
        book.split("<sheet")
            .find(|tag| value(tag, "name") == Some(&name))?,
        "r:id",
    )?;
    let path = value(
        links
            .split("<Relationship")
            .find(|tag| value(tag, "Id") == Some(id))?,
        "Target",
    )?;
    let rows = part(&format!("xl/{}", path.trim_start_matches("/xl/")))?;
    let hidden = rows
        .split("<row")
        .filter(|tag| matches!(value(tag, "hidden"), Some("1" | "true")));
    Some(
        hidden
            .filter_map(|tag| value(tag, "r")?.parse().ok())
            .collect(),
    )
}

/// Each visible sheet's name and cells.
pub fn sheets(bytes: &[u8]) -> Result<Vec<(String, Grid)>, calamine::Error> {
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))?;
    let mut sheets = Vec::new();
    for sheet in book
        .sheets_metadata()
        .to_vec()
        .into_iter()
        .filter(|sheet| sheet.visible == calamine::SheetVisible::Visible)
    {
        let range = book.worksheet_range(&sheet.name)?;
        let styles = if let Sheets::Xlsx(book) = &mut book {
            book.worksheet_style(&sheet.name).ok()
        } else {
            None
        };
        let format = |row, column| {
            Some(
                styles
                    .as_ref()?
                    .get((row, column))?
                    .number_format
                    .as_ref()?
                    .format_code
                    .as_str(),
            )
        };
        let hidden = hidden_rows(bytes, &sheet.name).unwrap_or_default();
        let (top, left) = range.start().unwrap_or_default();
        let rows = (top..).zip(range.rows()).map(|(row, cells)| {
            let cells = (left..)
                .zip(cells)
                .map(|(column, cell)| text(cell, format(row, column).unwrap_or_default()));
            let masked = |text: String| {
                if hidden.contains(&(row + 1)) && !text.is_empty() {
                    HIDDEN_CELL.into()
                } else {
                    text
                }
            };
            (row as usize + 1, cells.map(masked).collect())
        });
        sheets.push((sheet.name, rows.collect()));
    }
    Ok(sheets)
}
