//! A workbook's sheets, with each cell as a person would type it.

use std::io::Cursor;

use calamine::{Data, Reader, Sheets};

use super::Grid;

/// What stands for a cell that shows `#N/A` or the like.
pub const BROKEN_CELL: &str = "\0error";

/// A cell's text. A number is padded with zeros to `width`, as the format of a postcode asks.
fn text(cell: &Data, width: usize) -> String {
    match cell {
        // Excel keeps 15 digits, and what follows them is noise.
        Data::Float(number) => format!("{:0>width$}", format!("{number:.14e}").parse().unwrap_or(*number).to_string()),
        Data::DateTime(serial) => serial.as_datetime().filter(|_| serial.is_datetime()).map_or_else(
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

/// Each visible sheet's name and cells.
pub fn sheets(bytes: &[u8]) -> Result<Vec<(String, Grid)>, calamine::Error> {
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))?;
    let mut sheets = Vec::new();
    for sheet in
        book.sheets_metadata().to_vec().into_iter().filter(|sheet| sheet.visible == calamine::SheetVisible::Visible)
    {
        let range = book.worksheet_range(&sheet.name)?;
        let styles = if let Sheets::Xlsx(book) = &mut book { book.worksheet_style(&sheet.name).ok() } else { None };
        let width = |row, column| {
            let code = &styles.as_ref()?.get((row, column))?.number_format.as_ref()?.format_code;
            code.bytes().all(|byte| byte == b'0').then_some(code.len())
        };
        let (top, left) = range.start().unwrap_or_default();
        let rows = (top..).zip(range.rows()).map(|(row, cells)| {
            (
                row as usize + 1,
                (left..).zip(cells).map(|(column, cell)| text(cell, width(row, column).unwrap_or_default())).collect(),
            )
        });
        sheets.push((sheet.name, rows.collect()));
    }
    Ok(sheets)
}
