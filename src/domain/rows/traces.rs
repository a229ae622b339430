//! Whether something that a site has stored holds a value of a batch's row.

use crate::domain::secrets::KnownSecrets;

/// A shorter value stands in many a random token by chance, so it counts only as a whole word.
const SHORTEST_DISTINCTIVE: usize = 4;

#[derive(Default)]
pub struct RowValues {
    /// These are found in any encoding, as secrets are.
    long: KnownSecrets,
    short: Vec<String>,
}

impl RowValues {
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let mut all = Self::default();
        for value in values.into_iter().filter(|value| !value.is_empty()) {
            if value.chars().count() < SHORTEST_DISTINCTIVE {
                all.short.push(value.to_owned());
            } else {
                all.long.add(value);
            }
        }
        all
    }

    pub fn are_in(&self, text: &str) -> bool {
        let mut words = text.split(|letter: char| !letter.is_alphanumeric());
        self.long.is_in(text) || words.any(|word| self.short.iter().any(|short| short == word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_encoded_and_a_short_one_not_by_chance() {
        let row = RowValues::new(["Birch & Co", "3", ""]);

        assert!(row.are_in("last=Birch%20%26%20Co"));
        assert!(row.are_in(r#"{"quantity":3}"#));
        assert!(!row.are_in("9f3c41d2-77a3-4e31"));
    }
}
