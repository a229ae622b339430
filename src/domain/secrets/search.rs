//! Looks for the spellings of secrets in each layer of a text.

use std::collections::BTreeSet;
use std::ops::Range;

use super::decode::{self, Decoded};
use super::spellings::{self, is_commonplace};

/// Hiding a shorter value would garble ordinary words, and so give it away.
const SHORTEST_HIDDEN: usize = 3;
/// How many encodings inside one another are undone.
const MOST_LAYERS: usize = 6;
/// Base64 counts for this many layers, since each run of it is read in four ways.
const BASE64_LAYERS: usize = 2;
/// The page scripts cut long texts with no ellipsis, but never to fewer bytes than this.
const SHORTEST_CUT_TEXT: usize = 40;
/// A cut may leave this much of an escape behind.
const LONGEST_BROKEN_ESCAPE: usize = 8;

#[derive(Clone, Default)]
pub struct Search {
    spellings: BTreeSet<Vec<u8>>,
    spellings_without_punctuation: BTreeSet<Vec<u8>>,
}

impl Search {
    pub fn add(&mut self, secret: &str) {
        let is_long_enough = |bytes: &Vec<u8>| bytes.trim_ascii().len() >= SHORTEST_HIDDEN;
        if secret.len() < SHORTEST_HIDDEN {
            return;
        }

        self.spellings
            .extend(spellings::of(secret).into_iter().filter(is_long_enough));
        self.spellings_without_punctuation
            .extend(spellings::without_punctuation(secret));
    }

    /// Where secrets stand in a text. The ranges may overlap, and are in no order.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        if self.spellings.is_empty() {
            return Vec::new();
        }
        self.find_in_layers(text.as_bytes(), MOST_LAYERS)
    }

    fn find_in_layers(&self, text: &[u8], layers: usize) -> Vec<Range<usize>> {
        let mut found = find_any(text, &self.spellings);

        if !self.spellings_without_punctuation.is_empty() {
            let decoded = decode::without_punctuation(text);
            let ranges = find_any(&decoded.bytes, &self.spellings_without_punctuation);
            found.extend(in_source(&decoded, ranges));
        }
        if layers > 0
            && let Some(decoded) = decode::unescaped(text)
        {
            let ranges = self.find_in_layers(&decoded.bytes, layers - 1);
            found.extend(in_source(&decoded, ranges));
        }
        if let Some(layers) = layers.checked_sub(BASE64_LAYERS) {
            found.extend(self.find_in_base64(text, layers));
        }
        found
    }

    /// A run is hidden whole, since its characters don't line up with the bytes that they hold.
    fn find_in_base64(&self, text: &[u8], layers: usize) -> Vec<Range<usize>> {
        let shortest = self.spellings.iter().map(Vec::len).min().unwrap_or(0);
        let holds_secret = |run: &Range<usize>| {
            let mut readings = decode::base64_readings(&text[run.clone()]);
            readings.any(|bytes| !self.find_in_layers(&bytes, layers).is_empty())
        };
        decode::base64_runs(text)
            .filter(|run| run.len() > shortest)
            .filter(holds_secret)
            .collect()
    }
}

fn in_source(decoded: &Decoded, ranges: Vec<Range<usize>>) -> impl Iterator<Item = Range<usize>> {
    ranges.into_iter().map(|range| decoded.source_of(&range))
}

/// Each place where a spelling stands whole, or begins and is then cut off.
fn find_any(text: &[u8], spellings: &BTreeSet<Vec<u8>>) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for spelling in spellings {
        for start in memchr::memchr_iter(spelling[0], text) {
            let pairs = text[start..].iter().zip(spelling);
            let length = pairs.take_while(|(one, other)| one == other).count();

            let range = start..start + length;
            if length == spelling.len() || (length > SHORTEST_HIDDEN && is_cut_off(text, &range)) {
                found.push(range);
            }
        }
    }
    found
}

/// Whether a secret's beginning ends where a text was shortened, which happens before it is
/// redacted. The text may be quoted inside a message by then.
fn is_cut_off(text: &[u8], beginning: &Range<usize>) -> bool {
    if is_commonplace(&String::from_utf8_lossy(&text[beginning.clone()])) {
        return false;
    }

    let rest = after_broken_escape(&text[beginning.end..]).trim_ascii_start();
    if rest.starts_with("…".as_bytes()) || rest.starts_with(b"...") {
        return true;
    }

    let opening_quote = memchr::memrchr(b'"', &text[..beginning.start]);
    let length = text.len() - rest.len() - opening_quote.map_or(0, |index| index + 1);
    matches!(rest.first(), None | Some(b'"')) && length >= SHORTEST_CUT_TEXT
}

fn after_broken_escape(text: &[u8]) -> &[u8] {
    let [b'%' | b'\\' | b'&', rest @ ..] = text else {
        return text;
    };
    let escape = rest.iter().take(LONGEST_BROKEN_ESCAPE);
    let is_in_escape = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'#';
    &rest[escape.take_while(is_in_escape).count()..]
}
