//! The values that a run has at some point, with which templates are filled in.

use std::collections::BTreeMap;

use super::DataRow;

/// What templates are filled in with. It has no `Debug`, as it holds secrets.
#[derive(Clone, Default)]
pub struct Values {
    /// Inputs and outputs.
    pub variables: BTreeMap<String, String>,
    /// Secrets, by name.
    pub secrets: BTreeMap<String, String>,
    /// The outputs that are tables or lists.
    pub tables: BTreeMap<String, Vec<DataRow>>,
    /// The item that a loop is at.
    pub row: Option<CurrentRow>,
}

/// The item that a loop is at.
#[derive(Clone)]
pub struct CurrentRow {
    /// Its cells.
    pub cells: DataRow,
    /// What the page's script finds it by.
    pub locator: serde_json::Value,
}
