//! The forms of a secret that decoding a text does not undo.

use data_encoding::{HEXLOWER, HEXUPPER};
use encoding_rs::WINDOWS_1252;

use super::decode;

/// A shorter value may well be part of a number or a word.
const SHORTEST_DISTINCTIVE: usize = 6;
/// Few words are longer.
const LONGEST_WORD: usize = 11;
/// A secret with this many letters and digits is known by them, whatever stands between.
const FEWEST_TELLING_LETTERS: usize = 8;
/// Card numbers have at least this many digits, and are shown in fours.
const SHORTEST_CARD_NUMBER: usize = 12;

/// Whether a value is short or a plain word, and so can stand in a text by chance.
pub fn is_commonplace(value: &str) -> bool {
    let length = value.chars().count();
    let is_word = value.chars().all(char::is_alphabetic)
        && (value.chars().skip(1).all(char::is_lowercase) || value.chars().all(char::is_uppercase));
    length < SHORTEST_DISTINCTIVE || (is_word && length <= LONGEST_WORD)
}

/// The bytes that stand for a secret in some layer of a text.
pub fn of(secret: &str) -> Vec<Vec<u8>> {
    let mut spellings = Vec::new();
    for part in std::iter::once(secret).chain(parts_in_an_address(secret)) {
        for text in rewritings(part) {
            spellings.extend(in_character_sets(&text));
        }
    }

    // Decoding a text also decodes whatever in the secret itself looks like an escape.
    let decodings = |spelling| {
        std::iter::successors(Some(spelling), |bytes: &Vec<u8>| {
            Some(decode::unescaped(bytes)?.bytes)
        })
    };
    spellings.into_iter().flat_map(decodings).collect()
}

/// A secret's letters and digits as [`decode::without_punctuation`] gives them, if they are telling.
/// File names, paths and lossy encodings all replace punctuation in ways of their own.
pub fn without_punctuation(secret: &str) -> Vec<Vec<u8>> {
    let letters = secret.bytes().filter(u8::is_ascii_alphanumeric).count();
    if letters < FEWEST_TELLING_LETTERS {
        return Vec::new();
    }

    let outline = |text: &String| {
        let decoded = decode::without_punctuation(text.as_bytes());
        decoded.bytes.trim_ascii().to_vec()
    };
    // With no punctuation inside it, what is left could be an ordinary word.
    let cases = in_each_case(secret);
    let outlines = cases.iter().map(outline);
    outlines.filter(|bytes| bytes.contains(&b' ')).collect()
}

/// What is left of a secret that was put into an address or a cookie with no escapes, which splits
/// it up.
fn parts_in_an_address(secret: &str) -> impl Iterator<Item = &str> {
    let parts = secret.split(['?', '&', '#', ';']);
    parts.filter(move |part| *part != secret && !is_commonplace(part))
}

fn rewritings(secret: &str) -> Vec<String> {
    let mut texts = in_each_case(secret);
    texts.extend([
        // A form writes a space as a plus, so a server reads an unescaped plus as a space.
        secret.replace(' ', "+"),
        secret.replace('+', " "),
        // A page collapses white space, and a browser turns the backslashes in a path round.
        secret.split_whitespace().collect::<Vec<_>>().join(" "),
        secret.replace('\\', "/"),
        // UTF-8 that was read as an older character set.
        WINDOWS_1252.decode(secret.as_bytes()).0.into_owned(),
    ]);

    if !is_commonplace(secret) {
        texts.extend([HEXLOWER, HEXUPPER].map(|hex| hex.encode(secret.as_bytes())));
    }
    if secret.len() >= SHORTEST_CARD_NUMBER && secret.bytes().all(|byte| byte.is_ascii_digit()) {
        let fours: Vec<_> = secret.as_bytes().chunks(4).collect();
        texts.push(String::from_utf8_lossy(&fours.join(&b' ')).into_owned());
    }
    texts
}

fn in_each_case(secret: &str) -> Vec<String> {
    if is_commonplace(secret) {
        return vec![secret.to_owned()];
    }
    vec![
        secret.to_owned(),
        secret.to_lowercase(),
        secret.to_uppercase(),
    ]
}

fn in_character_sets(text: &str) -> [Vec<u8>; 3] {
    // JavaScript's `escape` and `btoa` give one byte for each character that fits in one.
    let one_byte_if_it_fits = |letter: char| match u8::try_from(letter) {
        Ok(byte) => vec![byte],
        Err(_) => letter.to_string().into_bytes(),
    };
    [
        text.as_bytes().to_vec(),
        text.chars().flat_map(one_byte_if_it_fits).collect(),
        WINDOWS_1252.encode(text).0.into_owned(),
    ]
}
