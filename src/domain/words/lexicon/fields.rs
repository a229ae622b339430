//! What a field's label asks for, whichever synonym it uses.

use crate::domain::words::words;

/// Each line has the synonyms for one thing that a field may ask for. `_` joins a phrase.
const THINGS: &str = "first_name given_name forename vorname
    middle_name
    last_name family_name surname nachname
    nickname
    phone telephone tel mobile cell telefon
    fax
    email e_mail
    street
    city town
    zip postcode post_code postal_code
    country
    company organisation organization
    birthday birthdate date_of_birth birth_date
    quantity qty
    note notes comment comments remarks memo";

/// The lines of [`THINGS`] that a label mentions.
fn things_in(label: &str) -> Vec<&'static str> {
    let joined = format!("_{}_", words(label).join("_"));
    let is_mentioned = |synonym: &str| joined.contains(&format!("_{synonym}_"));
    THINGS
        .lines()
        .filter(|line| line.split_whitespace().any(is_mentioned))
        .collect()
}

/// Whether two fields' labels ask for the same thing. `None` unless both are known.
pub fn ask_for_same_thing(one: &str, other: &str) -> Option<bool> {
    let ones = things_in(one);
    let others = things_in(other);
    if ones.is_empty() || others.is_empty() {
        return None;
    }
    Some(ones.iter().any(|thing| others.contains(thing)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_compared_only_where_both_are_known() {
        assert_eq!(ask_for_same_thing("Phone", "Fax"), Some(false));
        assert_eq!(ask_for_same_thing("First name", "Given name"), Some(true));
        assert_eq!(ask_for_same_thing("Phone", "Extension"), None);
    }
}
