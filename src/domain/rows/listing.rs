//! A table's or list's rows, as records.

use std::collections::HashSet;

use serde::Deserialize;

use crate::domain::element::naming::is_state;
use crate::domain::routine::DataRow;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Piece {
    pub text: String,
    /// Whether it holds a button or a field, whose words say nothing about the record.
    pub control: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct ListedRow {
    pub node: u32,
    pub cells: Vec<Piece>,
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

/// The cells that identify a row, by position.
pub type RowCells = Vec<(usize, String)>;

impl Listing {
    /// Each column's name. One that has none goes by its position, and one that repeats gets a number.
    pub fn names(&self) -> Vec<String> {
        let width = self
            .rows
            .iter()
            .map(|row| row.cells.len())
            .chain([self.columns.len()])
            .max()
            .unwrap_or_default();
        let mut taken = HashSet::new();
        let name = |index: usize| match self.columns.get(index).filter(|name| !name.is_empty()) {
            Some(name) if taken.insert(name) => name.clone(),
            Some(name) => format!("{name} {}", index + 1),
            None => (index + 1).to_string(),
        };
        (0..width).map(name).collect()
    }
}

impl ListedRow {
    pub fn record(&self, names: &[String]) -> DataRow {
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

    /// Every cell but its buttons and its state.
    pub fn key(&self) -> RowCells {
        let lasting = |(_, cell): &(usize, &Piece)| !cell.control && !is_state(&cell.text);
        self.cells
            .iter()
            .enumerate()
            .filter(lasting)
            .map(|(index, cell)| (index, cell.text.clone()))
            .collect()
    }
}
