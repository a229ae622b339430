//! An xlsx workbook's sheets, with each cell as it is shown.

use std::io::Cursor;

use calamine::{Data, Dimensions, NumberFormat, Range, Reader, SheetType, SheetVisible, Xlsx};

use super::error::LoadError;
use super::first_release;
use super::grid::{CellFault, Grid, GridRow};
use super::hidden_rows::hidden_rows;
use super::number_format::Formatter;
use super::package;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub struct Sheet {
    pub name: String,
    pub grid: Grid,
    /// The index of the column at which each row of the grid starts.
    pub first_column: u32,
}

/// Whether a sheet is read to be entered, or only for where its stored values are.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Entering,
    Appending,
}

pub fn visible_sheets(bytes: &[u8], purpose: Purpose) -> Result<Vec<Sheet>, LoadError> {
    if !package::is_xlsx(bytes) {
        return Err(LoadError::NotXlsx);
    }
    let mut workbook = Xlsx::new(Cursor::new(bytes))?;

    let mut sheets = Vec::new();
    for metadata in workbook.sheets_metadata().to_vec() {
        if metadata.visible == SheetVisible::Visible && metadata.typ == SheetType::WorkSheet {
            sheets.push(read_sheet(&mut workbook, bytes, metadata.name, purpose)?);
        }
    }
    Ok(sheets)
}

fn read_sheet(
    workbook: &mut Workbook,
    bytes: &[u8],
    name: String,
    purpose: Purpose,
) -> Result<Sheet, LoadError> {
    let values = workbook.worksheet_range(&name)?;
    let mut sheet = Sheet {
        grid: shown_rows(workbook, &name, &values)?,
        first_column: values.start().unwrap_or_default().1,
        name,
    };
    if purpose == Purpose::Appending {
        return Ok(sheet);
    }

    let formulas = workbook.worksheet_formula(&sheet.name)?;
    sheet.mark_uncalculated(&values, &formulas, package::asks_for_calculation(bytes));
    for region in workbook.merge_cells_by_sheet_name(&sheet.name)? {
        sheet.spread(region);
    }
    let hidden = hidden_rows(bytes, &sheet.name).unwrap_or_default();
    for row in &mut sheet.grid {
        row.is_hidden = hidden.contains(&(row.line as u32));
    }
    Ok(sheet)
}

fn shown_rows(
    workbook: &mut Workbook,
    name: &str,
    values: &Range<Data>,
) -> Result<Grid, LoadError> {
    let styles = workbook.worksheet_style(name)?;
    let format_at = |row, column| styles.get((row, column))?.number_format.as_ref();

    let mut formatter = Formatter::default();
    let (top, left) = values.start().unwrap_or_default();
    let mut grid = Grid::new();
    for (number, values) in (top..).zip(values.rows()) {
        let mut row = GridRow::new(number as usize + 1, vec![String::new(); values.len()]);
        for (index, value) in values.iter().enumerate() {
            let format = format_at(number, left + index as u32);
            let code = format.map_or("", |format| &format.format_code);
            match formatter.show(value, format.and_then(built_in_currency).unwrap_or(code)) {
                Ok(shown) => {
                    row.cells[index] = shown.text;
                    row.numbers.extend(shown.is_number.then_some(index));
                    row.note_first_release(index, first_release::workbook_cell(value, code));
                }
                Err(fault) => _ = row.faults.insert(index, fault),
            }
        }
        grid.push(row);
    }
    Ok(grid)
}

/// The digits of the built-in currency formats, whose codes depend on the country.
fn built_in_currency(format: &NumberFormat) -> Option<&'static str> {
    let has_code = format.format_code.contains('0');
    match format.format_id.filter(|_| !has_code)? {
        5 | 6 => Some("#,##0"),
        7 | 8 => Some("#,##0.00"),
        _ => None,
    }
}

impl Sheet {
    /// The index in the grid of the row with this index in the sheet.
    fn index_of(&self, row: u32) -> Option<usize> {
        (row as usize + 1).checked_sub(self.grid.first()?.line)
    }

    /// A program may write a formula with no result, which is no blank. Or it writes 0, and asks
    /// the spreadsheet to calculate the workbook.
    fn mark_uncalculated(
        &mut self,
        values: &Range<Data>,
        formulas: &Range<String>,
        awaits_calculation: bool,
    ) {
        let (top, left) = formulas.start().unwrap_or_default();
        for (row, column, _) in formulas.used_cells() {
            let (row, column) = (top + row as u32, left + column as u32);
            let has_no_result = match values.get_value((row, column)) {
                None | Some(Data::Empty) => true,
                Some(value) => awaits_calculation && *value == Data::Float(0.0),
            };
            let place = self
                .index_of(row)
                .zip(column.checked_sub(self.first_column));
            let Some((index, column)) = place.filter(|_| has_no_result) else {
                continue;
            };

            // Rows of nothing but such formulas lie below the stored values.
            while self.grid.len() <= index {
                let line = self.grid[0].line + self.grid.len();
                self.grid.push(GridRow::new(line, Vec::new()));
            }
            let faults = &mut self.grid[index].faults;
            faults.insert(column as usize, CellFault::Uncalculated);
        }
    }

    /// Gives a merged cell's value to each row beside it. A row with nothing of its own is only
    /// the lower part of a tall one.
    fn spread(&mut self, region: Dimensions) {
        let index_of = |column: u32| column.checked_sub(self.first_column).map(|at| at as usize);
        let (Some(left), Some(right)) = (index_of(region.start.1), index_of(region.end.1)) else {
            return;
        };
        let rows = self
            .index_of(region.start.0)
            .and_then(|top| self.grid.get_mut(top..));
        let Some([source, below @ ..]) = rows else {
            return;
        };
        let text = source.cells.get(left).cloned().unwrap_or_default();
        let fault = source.faults.get(&left).cloned();
        if text.is_empty() && fault.is_none() {
            return;
        }

        mark_sideways(source, left, right);
        let height = region.end.0.saturating_sub(region.start.0) as usize;
        for row in below.iter_mut().take(height) {
            if row.is_blank() || row.cells.len() <= left {
                continue;
            }
            let stored = std::mem::replace(&mut row.cells[left], text.clone());
            row.note_first_release(left, stored);
            row.merged_from.insert(left, source.line);
            row.numbers
                .extend(source.numbers.contains(&left).then_some(left));
            row.faults.extend(fault.clone().map(|fault| (left, fault)));
            mark_sideways(row, left, right);
        }
    }
}

/// Nothing says which of several columns a value is meant for.
fn mark_sideways(row: &mut GridRow, left: usize, right: usize) {
    for index in (left + 1..=right).take_while(|index| *index < row.cells.len()) {
        row.faults.insert(index, CellFault::MergedSideways);
    }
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
        let mut sheet = Sheet {
            name: String::new(),
            grid: vec![GridRow::new(1, vec![String::new()])],
            first_column: 0,
        };

        sheet.mark_uncalculated(&values, &formulas, false);

        let faults: Vec<_> = sheet.grid.iter().map(|row| row.faults.get(&0)).collect();
        assert_eq!(faults, [None, Some(&CellFault::Uncalculated)]);
    }
}
