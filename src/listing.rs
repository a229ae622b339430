//! A table's or list's rows, as records, and what tells one row from another while the list changes.

use std::collections::HashSet;

use serde::Deserialize;

use crate::naming::{is_passing, is_state};
use crate::routine::Record;
use crate::words;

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
pub type RowKey = Vec<(usize, String)>;

impl Listing {
    /// Each column's name. One that has none goes by its position, and one that repeats gets a number.
    pub fn names(&self) -> Vec<String> {
        let width = self.rows.iter().map(|row| row.cells.len()).chain([self.columns.len()]).max().unwrap_or_default();
        let mut taken = HashSet::new();
        let name = |index: usize| match self.columns.get(index).filter(|name| !name.is_empty()) {
            Some(name) if taken.insert(name) => name.clone(),
            Some(name) => format!("{name} {}", index + 1),
            None => (index + 1).to_string(),
        };
        (0..width).map(name).collect()
    }

    /// The column that numbers the records, if one does: every row has its own value there, with a digit in it.
    pub fn numbering(&self) -> Option<usize> {
        (0..self.rows.first()?.cells.len()).find(|column| {
            let mut seen = HashSet::new();
            let numbers = |text: &str| {
                // A short bare number is a count or the row's position.
                let is_count = text.len() < 3 && text.parse::<u8>().is_ok();
                !(is_count || is_passing(text) || words::numbers(text).is_empty())
            };
            self.rows
                .iter()
                .all(|row| row.cells.get(*column).is_some_and(|cell| numbers(&cell.text) && seen.insert(&cell.text)))
        })
    }
}

impl ListedRow {
    pub fn record(&self, names: &[String]) -> Record {
        let text = |index: usize| self.cells.get(index).map(|cell| cell.text.clone()).unwrap_or_default();
        names.iter().enumerate().map(|(index, name)| (name.clone(), text(index))).collect()
    }

    /// Its number, where the list has such a column. Otherwise every cell that handling the row is unlikely to change.
    pub fn key(&self, numbering: Option<usize>) -> RowKey {
        let lasting = |(index, cell): &(usize, &Piece)| {
            numbering.map_or_else(|| !cell.control && !is_state(&cell.text), |column| column == *index)
        };
        self.cells.iter().enumerate().filter(lasting).map(|(index, cell)| (index, cell.text.clone())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(rows: &[&[&str]]) -> Listing {
        let row = |cells: &&[&str]| ListedRow {
            node: 0,
            cells: cells.iter().map(|text| Piece { text: (*text).into(), control: false }).collect(),
        };
        Listing {
            columns: vec!["A".into(), String::new(), "A".into()],
            rows: rows.iter().map(row).collect(),
            ..Listing::default()
        }
    }

    #[test]
    fn a_row_is_known_by_its_number_or_else_by_all_but_its_state() {
        let numbered = listing(&[&["1", "2031-05-02", "INV-7"], &["2", "2031-05-03", "INV-8"]]);
        assert_eq!((numbered.numbering(), numbered.names()), (Some(2), vec!["A".into(), "2".into(), "A 3".into()]));
        let named = listing(&[&["Acme", "Open", "$5.00"], &["Acme", "Paid", "$5.00"]]);
        assert_eq!(named.rows[0].key(named.numbering()), named.rows[1].key(None));
    }
}
