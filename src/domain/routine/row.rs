//! A row of data, as read from a table, a list or a file.

use crate::domain::words;

/// Each column's name with its cell, in the order of the columns.
pub type DataRow = Vec<(String, String)>;

/// A row's cell, by its column's name, or else by its position from 1.
///
/// An exact name wins. Otherwise letter case is ignored, and `_` stands for a space.
pub fn cell<'a>(row: &'a DataRow, column: &str) -> Option<&'a str> {
    let (_, text) = row.get(column_index(row, column)?)?;
    Some(text)
}

fn column_index(row: &DataRow, column: &str) -> Option<usize> {
    if let Some(exact) = row.iter().position(|(name, _)| name == column) {
        return Some(exact);
    }

    let wanted = normalized(column);
    if let Some(similar) = row.iter().position(|(name, _)| normalized(name) == wanted) {
        return Some(similar);
    }

    let position: usize = column.parse().ok()?;
    position.checked_sub(1)
}

fn normalized(name: &str) -> String {
    words::fold(&name.replace('_', " "))
}
