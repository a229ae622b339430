//! What a batch's next row gets of a cookie or a stored item that the sign-in had, and that a row
//! has changed.

use percent_encoding::percent_decode_str;

use crate::domain::secrets::KnownSecrets;

/// A shorter value stands in many a random token by chance.
const SHORTEST_DISTINCTIVE: usize = 4;
const SHORTEST_TOKEN: usize = 16;
/// Seconds since 1970 have this many digits.
const SHORTEST_TIME: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Carried {
    /// What it holds now.
    Renewed,
    /// What it held after the sign-in.
    Original,
    Nothing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Cookie,
    Storage,
}

pub struct EndedRow {
    /// Its own values, which are found in any encoding, as secrets are.
    values: KnownSecrets,
    has_passed: bool,
}

impl EndedRow {
    pub fn new<'a>(own_values: impl IntoIterator<Item = &'a str>, has_passed: bool) -> Self {
        let mut values = KnownSecrets::default();
        for value in own_values {
            if value.chars().count() >= SHORTEST_DISTINCTIVE {
                values.add(value);
            }
        }
        Self { values, has_passed }
    }

    /// A site renews its tokens, and needs the new ones. Any other change is the row's, such as a
    /// cart or a chosen company, and is taken back. But a number in storage may be the id of a draft
    /// that is now used up, so the page is left to make such an item anew.
    pub fn carries(&self, original: &str, now: &str, place: Place) -> Carried {
        let is_renewal = self.has_passed && is_token(now) && !self.values.is_in(now);
        if now == original || is_renewal {
            Carried::Renewed
        } else if place == Place::Storage
            && original.contains(|letter: char| letter.is_ascii_digit())
        {
            Carried::Nothing
        } else {
            Carried::Original
        }
    }
}

/// Whether it is one opaque word, or a time.
fn is_token(value: &str) -> bool {
    let decoded = percent_decode_str(value).decode_utf8_lossy();
    let word = decoded.trim_matches('"');
    let is_time = word.len() >= SHORTEST_TIME && word.parse::<u64>().is_ok();
    let has_structure =
        word.contains(|letter: char| letter.is_whitespace() || "[{,".contains(letter));
    is_time || (word.len() >= SHORTEST_TOKEN && !has_structure)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "9f3c41d2-77a3-4e31";

    #[test]
    fn only_a_token_is_renewed() {
        let row = EndedRow::new(["Birch&Daughters", "3"], true);
        let cases = [
            ("0a1b2c3d-0000-1111", TOKEN, Place::Cookie, Carried::Renewed),
            ("1924992000", "1924992060", Place::Storage, Carried::Renewed),
            (
                "",
                "last=Birch%26Daughters",
                Place::Cookie,
                Carried::Original,
            ),
            ("1", "2", Place::Cookie, Carried::Original),
            (
                "[]",
                "[1071,1072,1073,1074]",
                Place::Storage,
                Carried::Original,
            ),
            ("101", "102", Place::Storage, Carried::Nothing),
        ];

        for (original, now, place, carried) in cases {
            assert_eq!(row.carries(original, now, place), carried, "{now}");
        }
    }

    #[test]
    fn a_row_that_failed_renews_nothing() {
        let carried = EndedRow::new([], false).carries("", TOKEN, Place::Cookie);

        assert_eq!(carried, Carried::Original);
    }
}
