//! A table's or list's rows, as the page reports them.

use serde::Deserialize;

use crate::domain::element::naming::is_state;
use crate::domain::routine::{DataRow, column_names};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct ListedCell {
    pub text: String,
    /// Whether it holds a button or a field, whose words say nothing about the record.
    pub control: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct ListedRow {
    pub node: u32,
    pub cells: Vec<ListedCell>,
}

/// The rows on show.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Listing {
    /// How many lists they come from. 0 where the container that was named is not there.
    pub lists: usize,
    pub columns: Vec<String>,
    /// How many rows the table says that it has, headings included. 0 if it does not say.
    pub claimed: i64,
    pub rows: Vec<ListedRow>,
}

/// Some of a row's cells, each with its column's index.
pub type RowCells = Vec<(usize, String)>;

impl Listing {
    /// Each column's name.
    pub fn names(&self) -> Vec<String> {
        let widest_row = self
            .rows
            .iter()
            .map(|row| row.cells.len())
            .max()
            .unwrap_or_default();
        column_names(&self.columns, widest_row)
    }

    /// Whether both list the same records in the same order.
    pub fn has_same_rows(&self, other: &Self) -> bool {
        let others = other.rows.iter().map(ListedRow::lasting_cells);
        self.rows.iter().map(ListedRow::lasting_cells).eq(others)
    }
}

impl ListedRow {
    /// Its texts under the columns' names.
    pub fn data(&self, names: &[String]) -> DataRow {
        let text = |index: usize| {
            self.cells
                .get(index)
                .map(|cell| cell.text.clone())
                .unwrap_or_default()
        };
        names
            .iter()
            .enumerate()
            .map(|(index, name)| (name.clone(), text(index)))
            .collect()
    }

    /// Every cell but its buttons and its state, which handling it may change.
    pub fn lasting_cells(&self) -> RowCells {
        let cells = self.cells.iter().enumerate();
        let lasting = cells.filter(|(_, cell)| !cell.control && !is_state(&cell.text));
        lasting
            .map(|(index, cell)| (index, cell.text.clone()))
            .collect()
    }
}
