//! The values that a run has at some point, with which templates are filled in.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::DataRow;

/// What the name of a value from the last run that passed starts with.
pub const PREVIOUS_PREFIX: &str = "previous.";
/// What the name of a cell's variable starts with.
pub const CELL_PREFIX: &str = "row.";

/// What templates are filled in with. It has no `Debug`, as it holds secrets.
#[derive(Clone, Default)]
pub struct Values {
    /// Inputs and outputs.
    pub variables: BTreeMap<String, String>,
    /// Secrets, by name.
    pub secrets: BTreeMap<String, String>,
    /// The records of each output.
    pub tables: BTreeMap<String, Vec<DataRow>>,
    /// For an output of a loop that has ended: the records of all its rows together.
    pub gathered: BTreeMap<String, Vec<DataRow>>,
    /// The variables whose numbers are written as 1180.50, since they come from no page.
    pub plain: BTreeSet<String>,
    /// The locale in which pages write their numbers.
    pub locale: Option<String>,
    /// The item on the page that a loop is at.
    pub row: Option<CurrentRow>,
    /// The cells of the innermost loop's item, which may be a record of an output or a file.
    pub cells: Option<DataRow>,
    /// What the last run that passed has left.
    pub previous: BTreeMap<String, Remembered>,
}

/// The item that a loop is at.
#[derive(Clone)]
pub struct CurrentRow {
    /// Its cells.
    pub cells: DataRow,
    /// What the page's script finds it by.
    pub locator: serde_json::Value,
}

/// A variable as one run leaves it for the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Remembered {
    pub text: String,
    pub records: Option<Vec<DataRow>>,
    pub plain: bool,
}

impl Values {
    fn earlier(&self, name: &str) -> Option<&Remembered> {
        self.previous.get(name.strip_prefix(PREVIOUS_PREFIX)?)
    }

    /// A variable's text. One that has no value is blank.
    pub fn text(&self, name: &str) -> &str {
        let earlier = || self.earlier(name).map(|earlier| &earlier.text);
        let text = self.variables.get(name).or_else(earlier);
        text.map_or("", String::as_str)
    }

    /// An output's records. After a loop, they are those of all its rows.
    pub fn records(&self, name: &str) -> Option<&[DataRow]> {
        let own = self.gathered.get(name).or(self.tables.get(name));
        let earlier = || self.earlier(name)?.records.as_ref();
        own.or_else(earlier).map(Vec::as_slice)
    }

    pub fn is_plain(&self, name: &str) -> bool {
        self.plain.contains(name) || self.earlier(name).is_some_and(|earlier| earlier.plain)
    }

    pub fn set_plain(&mut self, name: &str, is_plain: bool) {
        if is_plain {
            self.plain.insert(name.to_owned());
        } else {
            self.plain.remove(name);
        }
    }

    /// Gives a variable a value, and returns the one that it had, with whether that was plain.
    pub fn replace(&mut self, name: &str, text: String, is_plain: bool) -> Option<(String, bool)> {
        let was_plain = self.is_plain(name);
        self.set_plain(name, is_plain);
        let earlier = self.variables.insert(name.to_owned(), text)?;
        Some((earlier, was_plain))
    }

    /// A variable as the next run will know it. One that a loop gave stands for all its rows.
    pub fn to_remember(&self, name: &str) -> Remembered {
        Remembered {
            text: self.text(name).to_owned(),
            records: self.records(name).map(<[DataRow]>::to_vec),
            plain: self.is_plain(name),
        }
    }
}
