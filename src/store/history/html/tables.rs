//! A run's outputs as tables, each with its CSV.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::domain::words::plain;
use crate::store::sheet;
use crate::sys::files;

pub struct Table {
    pub name: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// One table of the outputs that are single values, and one for each list or record.
pub fn of_outputs(outputs: &BTreeMap<String, Value>) -> Vec<Table> {
    let (compound, single): (Vec<_>, Vec<_>) = outputs
        .iter()
        .map(|(name, value)| (name, unpacked(value)))
        .partition(|(_, value)| value.is_array() || value.is_object());

    let mut tables = Vec::new();
    if !single.is_empty() {
        let row = |(name, value): (&String, Value)| vec![name.clone(), plain(&value)];
        tables.push(Table {
            name: "Values".to_owned(),
            header: vec!["name".to_owned(), "value".to_owned()],
            rows: single.into_iter().map(row).collect(),
        });
    }
    tables.extend((compound.into_iter()).map(|(name, value)| Table::of(name, &value)));
    tables
}

/// An `http` step keeps its reply as text, which may spell a list or a record.
fn unpacked(value: &Value) -> Value {
    let spelled = value.as_str().and_then(|text| text.parse::<Value>().ok());
    spelled
        .filter(|spelled| spelled.is_array() || spelled.is_object())
        .unwrap_or_else(|| value.clone())
}

impl Table {
    /// The columns are those of every record, in the order in which they first appear.
    fn of(name: &str, value: &Value) -> Self {
        let mut table = Self {
            name: name.to_owned(),
            header: Vec::new(),
            rows: Vec::new(),
        };
        table.add(value);
        for row in &mut table.rows {
            row.resize(table.header.len(), String::new());
        }
        table
    }

    /// A table that was read in a loop is a list of lists, whose rows follow one another.
    fn add(&mut self, value: &Value) {
        let cells: Vec<(String, String)> = match value {
            Value::Array(items) => return items.iter().for_each(|item| self.add(item)),
            Value::Object(fields) => (fields.iter())
                .map(|(name, value)| (name.clone(), plain(value)))
                .collect(),
            single => vec![(self.name.clone(), plain(single))],
        };

        let mut row = Vec::new();
        for (name, text) in cells {
            let known = self.header.iter().position(|column| *column == name);
            let column = known.unwrap_or_else(|| {
                self.header.push(name);
                self.header.len() - 1
            });
            row.resize(row.len().max(column + 1), String::new());
            row[column] = text;
        }
        self.rows.push(row);
    }

    pub fn csv_name(&self) -> String {
        files::safe_name(&format!("{}.csv", self.name))
    }

    pub fn csv_base64(&self) -> String {
        let lines = [std::slice::from_ref(&self.header), &self.rows].concat();
        BASE64_STANDARD.encode(sheet::for_spreadsheets(&lines))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn records_that_differ_share_their_columns() {
        let pages = json!([[{ "id": 1, "due": "May" }], [{ "note": "=1+1", "id": 2 }]]);
        let table = Table::of("bills", &pages);

        let csv = BASE64_STANDARD.decode(table.csv_base64()).unwrap();
        let csv = String::from_utf8(csv).unwrap();
        assert_eq!(csv, "\u{feff}id,due,note\n1,May,\n2,,'=1+1\n");
    }
}
