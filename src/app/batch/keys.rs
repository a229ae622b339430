//! A row's key in the ledger.
//!
//! It goes by the row's values, so sorting the file or mending another row changes nothing.

use std::collections::{BTreeMap, HashMap};

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::store::sheet::Row;

/// How much of the SHA-256 a key has.
const HASH_BYTES: usize = 12;
/// Three digits after a dot or a comma may be thousands, whose zeros count.
const MOST_DECIMALS: usize = 2;

/// Each row's key: a hash of its inputs and those that all rows share, and then its number among
/// the rows with that hash.
pub fn row_keys(rows: &[Row], shared_inputs: &BTreeMap<String, String>) -> Vec<String> {
    let mut occurrences = HashMap::new();
    let mut keys = Vec::new();
    for row in rows {
        let hash = hash_of(row, shared_inputs);
        let occurrence = occurrences.entry(hash.clone()).or_insert(0_usize);
        *occurrence += 1;
        keys.push(format!("{hash}-{occurrence}"));
    }
    keys
}

fn hash_of(row: &Row, shared_inputs: &BTreeMap<String, String>) -> String {
    let values: BTreeMap<_, _> = row
        .inputs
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
