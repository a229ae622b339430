//! A few values by name, in little memory.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A map that can't be changed, and is stored as any other. A batch holds two for each row, and a
/// `BTreeMap` takes over 500 bytes however few values it has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "BTreeMap<String, String>", into = "BTreeMap<String, String>")]
pub struct NamedValues(Box<[(String, String)]>);

impl NamedValues {
    /// In the order of the names.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter().map(|(name, value)| (name, value))
    }

    pub fn get(&self, wanted: &str) -> Option<&String> {
        let found = self.iter().find(|(name, _)| *name == wanted);
        found.map(|(_, value)| value)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn to_map(&self) -> BTreeMap<String, String> {
        self.clone().into()
    }
}

impl From<BTreeMap<String, String>> for NamedValues {
    fn from(map: BTreeMap<String, String>) -> Self {
        Self(map.into_iter().collect())
    }
}

impl From<NamedValues> for BTreeMap<String, String> {
    fn from(values: NamedValues) -> Self {
        values.0.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn it_is_stored_as_an_object() {
        let stored = json!({ "city": "Lyon", "amount": "12" });

        let values = NamedValues::deserialize(&stored).unwrap();

        assert_eq!(values.get("city").unwrap(), "Lyon");
        assert_eq!(values.get("street"), None);
        assert_eq!(json!(values), stored);
    }
}
