//! A row's key in the ledger.
//!
//! It goes by the row's values, so sorting the file or mending another row changes nothing.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::domain::named_values::NamedValues;
use crate::store::sheet::Row;

type Inputs = BTreeMap<String, String>;

/// How much of the SHA-256 a key has.
const HASH_BYTES: usize = 12;
/// Three digits after a dot or a comma may be thousands, whose zeros count.
const MOST_DECIMALS: usize = 2;

/// Each row's key. A row that the first release read otherwise keeps the key that it had then, if
/// that has a mark.
pub fn row_keys(
    rows: &[Row],
    shared_inputs: &Inputs,
    mut is_marked: impl FnMut(&str) -> bool,
) -> Vec<String> {
    let keys = keys_of(rows.iter().map(|row| &row.inputs), shared_inputs);
    if rows.iter().all(|row| row.first_release.is_none()) {
        return keys;
    }

    let as_first_read = rows
        .iter()
        .map(|row| row.first_release.as_ref().unwrap_or(&row.inputs));
    let earlier_keys = keys_of(as_first_read, shared_inputs);
    let in_use: HashSet<_> = keys.iter().cloned().collect();
    let choose = |(key, earlier): (String, String)| {
        let keeps_earlier = !in_use.contains(&earlier) && !is_marked(&key) && is_marked(&earlier);
        if keeps_earlier { earlier } else { key }
    };
    keys.into_iter().zip(earlier_keys).map(choose).collect()
}

/// A hash of a row's inputs and those that all rows share, and then its number among the rows with
/// that hash.
fn keys_of<'a>(rows: impl Iterator<Item = &'a NamedValues>, shared_inputs: &Inputs) -> Vec<String> {
    let mut occurrences = HashMap::new();
    let mut keys = Vec::new();
    for inputs in rows {
        let hash = hash_of(inputs, shared_inputs);
        let occurrence = occurrences.entry(hash.clone()).or_insert(0_usize);
        *occurrence += 1;
        keys.push(format!("{hash}-{occurrence}"));
    }
    keys
}

fn hash_of(inputs: &NamedValues, shared_inputs: &Inputs) -> String {
    let values: BTreeMap<_, _> = inputs
        .iter()
        .map(|(name, value)| (name, without_padding(value)))
        .collect();
    let digest = Sha256::digest(json!([values, shared_inputs]).to_string());
    data_encoding::HEXLOWER.encode(&digest[..HASH_BYTES])
}

/// A number without the zeros that a spreadsheet drops when it saves the file again.
fn without_padding(value: &str) -> &str {
    let is_number = value
        .chars()
        .all(|letter| letter.is_ascii_digit() || "-.,".contains(letter));
    if !is_number {
        return value;
    }

    let parts: Vec<_> = value.split(['.', ',']).collect();
    match parts[..] {
        [_whole] => value.trim_start_matches('0'),
        [_whole, decimals] if decimals.len() <= MOST_DECIMALS => value
            .trim_end_matches('0')
            .trim_end_matches(['.', ','])
            .trim_start_matches('0'),
        _ => value,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(value: &str, as_first_read: Option<&str>) -> Row {
        let inputs = |value: &str| Inputs::from([("rate".to_owned(), value.to_owned())]).into();
        Row {
            line: 2,
            cells: Vec::new(),
            inputs: inputs(value),
            numbers: Default::default(),
            first_release: as_first_read.map(inputs),
        }
    }

    #[test]
    fn a_row_that_was_sent_as_it_used_to_be_read_keeps_its_key() {
        let keys = |row, marked: &[String]| {
            row_keys(&[row], &Inputs::new(), |key| {
                marked.iter().any(|each| each == key)
            })
        };
        let earlier = keys(row("0.1", None), &[]);

        assert_eq!(keys(row("7.5%", Some("0.1")), &earlier), earlier);
        assert_eq!(
            keys(row("7.5%", Some("0.1")), &[]),
            keys(row("7.5%", None), &[])
        );
    }
}
