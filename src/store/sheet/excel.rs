//! A workbook's sheets, with each cell as a person would type it.

use std::collections::HashSet;
use std::io::Cursor;

use calamine::{CellErrorType, Data, ExcelDateTime, Range, Reader, SheetVisible, Sheets};

use super::grid::{ERROR_CELL, Grid, GridRow, HIDDEN_CELL};
use super::hidden_rows::hidden_rows;
use super::number_format;

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

pub struct Sheet {
    pub name: String,
    pub grid: Grid,
    /// The index of the column at which each row of the grid starts.
    pub first_column: u32,
}

/// Whether the cells of a hidden row are given as they are, or as [`HIDDEN_CELL`].
#[derive(Clone, Copy, PartialEq)]
pub enum Hidden {
    Read,
    Marked,
}

pub fn visible_sheets(bytes: &[u8], hidden: Hidden) -> Result<Vec<Sheet>, calamine::Error> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))?;
    let listed = workbook.sheets_metadata().to_vec();

    let mut sheets = Vec::new();
    for metadata in listed {
        if metadata.visible != SheetVisible::Visible {
            continue;
        }
        sheets.push(read_sheet(&mut workbook, bytes, &metadata.name, hidden)?);
    }
    Ok(sheets)
}

fn read_sheet(
    workbook: &mut Workbook,
    bytes: &[u8],
    name: &str,
    hidden: Hidden,
) -> Result<Sheet, calamine::Error> {
    let mut range = workbook.worksheet_range(name)?;
    if hidden == Hidden::Marked {
        mark_uncalculated(
            &mut range,
            &workbook.worksheet_formula(name).unwrap_or_default(),
        );
    }
    let hidden_lines = match hidden {
        Hidden::Marked => hidden_rows(bytes, name).unwrap_or_default(),
        Hidden::Read => HashSet::new(),
    };
    let styles = match workbook {
        Sheets::Xlsx(xlsx) => xlsx.worksheet_style(name).ok(),
        _ => None,
    };
    let format_at = |row, column| {
        let style = styles.as_ref()?.get((row, column))?;
        Some(style.number_format.as_ref()?.format_code.as_str())
    };

    let (top, left) = range.start().unwrap_or_default();
    let mut grid = Grid::new();
    for (row, values) in (top..).zip(range.rows()) {
        let line = row + 1;
        let mut cells = Vec::new();
        for (column, value) in (left..).zip(values) {
            let text = cell_text(value, format_at(row, column).unwrap_or_default());
            if hidden_lines.contains(&line) && !text.is_empty() {
                cells.push(HIDDEN_CELL.into());
            } else {
                cells.push(text);
            }
        }

        let line = line as usize;
        let is_number = |index: &usize| matches!(values[*index], Data::Float(_));
        let numbers = (0..values.len()).filter(is_number).collect();
        grid.push(GridRow {
            line,
            cells,
            numbers,
        });
    }
    Ok(Sheet {
        name: name.to_owned(),
        grid,
        first_column: left,
    })
}

/// A program may write a formula with no result, which is no blank.
fn mark_uncalculated(values: &mut Range<Data>, formulas: &Range<String>) {
    let (Some((top, left)), Some(first)) = (formulas.start(), values.start()) else {
        return;
    };
    for (row, column, _) in formulas.used_cells() {
        let place = (top + row as u32, left + column as u32);
        let is_empty = matches!(values.get_value(place), None | Some(Data::Empty));
        if is_empty && place.0 >= first.0 && place.1 >= first.1 {
            values.set_value(place, Data::Error(CellErrorType::NA));
        }
    }
}

fn cell_text(value: &Data, format: &str) -> String {
    match value {
        Data::Float(number) => number_format::apply(*number, format),
        Data::DateTime(serial) => date_time_text(serial).unwrap_or_else(|| ERROR_CELL.into()),
        Data::Error(_) => ERROR_CELL.into(),
        other => other.to_string(),
    }
}

/// An ISO date, a time of day, or both. A duration gives `None`.
fn date_time_text(serial: &ExcelDateTime) -> Option<String> {
    if !serial.is_datetime() {
        return None;
    }
    let moment = serial.as_datetime()?;
    let with_seconds = moment.format("%H:%M:%S").to_string();
    let time = with_seconds.strip_suffix(":00").unwrap_or(&with_seconds);

    // A serial number counts days, so one below 1 has no date.
    let text = if serial.as_f64() < 1.0 {
        time.to_owned()
    } else if time == "00:00" {
        moment.date().to_string()
    } else {
        format!("{} {time}", moment.date())
    };
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_with_no_result_is_no_blank() {
        let mut values = Range::new((0, 0), (0, 0));
        values.set_value((0, 0), Data::String(String::new()));
        let mut formulas = Range::new((0, 0), (1, 0));
        formulas.set_value((0, 0), r#"IF(TRUE, "")"#.to_owned());
        formulas.set_value((1, 0), "1+1".to_owned());

        mark_uncalculated(&mut values, &formulas);
        let texts: Vec<_> = values.rows().map(|row| cell_text(&row[0], "")).collect();
        assert_eq!(texts[..2], ["", ERROR_CELL]);
    }
}
