//! A row of data, as read from a table, a list or a file.

use std::collections::HashSet;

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

/// The names of at least `width` columns. One with no heading goes by its position, and a second of
/// a heading gets that too.
pub fn column_names(headings: &[String], width: usize) -> Vec<String> {
    let mut taken = HashSet::new();
    let mut names = Vec::new();

    for index in 0..width.max(headings.len()) {
        let heading = headings.get(index).map_or("", String::as_str);
        let is_first = taken.insert(heading);
        names.push(match heading {
            "" => (index + 1).to_string(),
            heading if is_first => heading.to_owned(),
            heading => format!("{heading} {}", index + 1),
        });
    }
    names
}
