//! Takes one layer of encoding off a text, and remembers where each byte came from.
//!
//! This works on bytes, since a percent escape may stand for part of a character, or for one in
//! another character set.

use std::ops::Range;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

/// The longest of HTML's named references has this many bytes.
const LONGEST_ENTITY: usize = 33;

/// It takes a piece from the middle of a run as well as a whole one.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// What stands for the first bytes of a text, and how many those are.
type Replacement = (Vec<u8>, usize);

/// A text in which some stretches have been replaced.
pub struct Decoded {
    pub bytes: Vec<u8>,
    /// In order.
    edits: Vec<Edit>,
}

struct Edit {
    source: Range<usize>,
    result: Range<usize>,
}

impl Decoded {
    fn by(text: &[u8], replace: impl Fn(&[u8]) -> Option<Replacement>) -> Self {
        let mut bytes = Vec::with_capacity(text.len());
        let mut edits = Vec::new();
        let mut at = 0;

        while at < text.len() {
            let Some((replacement, length)) = replace(&text[at..]) else {
                bytes.push(text[at]);
                at += 1;
                continue;
            };
            edits.push(Edit {
                source: at..at + length,
                result: bytes.len()..bytes.len() + replacement.len(),
            });
            bytes.extend(replacement);
            at += length;
        }
        Self { bytes, edits }
    }

    /// The stretch of the source that gave these bytes.
    pub fn source_of(&self, bytes: &Range<usize>) -> Range<usize> {
        self.source_of_byte(bytes.start).start..self.source_of_byte(bytes.end - 1).end
    }

    fn source_of_byte(&self, at: usize) -> Range<usize> {
        let begun = self.edits.partition_point(|edit| edit.result.start <= at);
        let start = match self.edits[..begun].last() {
            Some(edit) if edit.result.contains(&at) => return edit.source.clone(),
            Some(edit) => edit.source.end + (at - edit.result.end),
            None => at,
        };
        start..start + 1
    }
}

/// Undoes percent escapes, backslash escapes and HTML's references, if there are any.
pub fn unescaped(text: &[u8]) -> Option<Decoded> {
    memchr::memchr3(b'%', b'\\', b'&', text)?;
    let decoded = Decoded::by(text, |rest| match rest[0] {
        b'%' => percent_escape(rest),
        b'\\' => backslash_escape(rest),
        b'&' => html_reference(rest),
        _ => None,
    });
    (!decoded.edits.is_empty()).then_some(decoded)
}

/// The ASCII letters and digits, with one space for each run of anything else.
pub fn without_punctuation(text: &[u8]) -> Decoded {
    Decoded::by(text, |rest| {
        let run = rest.iter().take_while(|byte| !byte.is_ascii_alphanumeric());
        let length = run.count();
        let is_as_wanted = length == 0 || rest[..length] == *b" ";
        (!is_as_wanted).then(|| (vec![b' '], length))
    })
}

/// Each run of characters that could be base64, in either alphabet.
pub fn base64_runs(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    let mut start = 0;
    text.split(move |byte| !is_base64(byte)).map(move |run| {
        let range = start..start + run.len();
        start = range.end + 1;
        range
    })
}

/// What a run may decode to. Other letters may come first, as in a path, so it is read from each of
/// its first four characters.
pub fn base64_readings(run: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let to_standard = |byte: &u8| match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => *other,
    };
    let run: Vec<u8> = run.iter().map(to_standard).collect();

    (0..4).filter_map(move |start| {
        let rest = run.get(start..)?;
        // One character alone holds no whole byte.
        let usable = rest.len() - usize::from(rest.len() % 4 == 1);
        BASE64.decode(&rest[..usable]).ok()
    })
}

/// `%C3`, or the `%u20AC` of JavaScript's `escape`.
fn percent_escape(text: &[u8]) -> Option<Replacement> {
    utf16_escape(text).or_else(|| Some((vec![hex(text.get(1..3)?)? as u8], 3)))
}

/// The escapes of JSON, JavaScript, Python and Rust, and any punctuation after a backslash.
fn backslash_escape(text: &[u8]) -> Option<Replacement> {
    let byte = match *text.get(1)? {
        b'u' => return utf16_escape(text).or_else(|| braced_escape(text)),
        b'x' => return Some((vec![hex(text.get(2..4)?)? as u8], 4)),
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        other if other.is_ascii_punctuation() || other == b' ' => other,
        _ => return None,
    };
    Some((vec![byte], 2))
}

/// A mark, `u` and four digits, or two of those for a surrogate pair.
fn utf16_escape(text: &[u8]) -> Option<Replacement> {
    const LENGTH: usize = 6;
    let units = text.chunks_exact(LENGTH).take(2).map_while(|escape| {
        let digits = escape.strip_prefix(&[text[0], b'u'])?;
        Some(hex(digits)? as u16)
    });
    let letter = char::decode_utf16(units).next()?.ok()?;
    Some((letter.to_string().into(), LENGTH * letter.len_utf16()))
}

/// `\u{20ac}`
fn braced_escape(text: &[u8]) -> Option<Replacement> {
    let rest = text.strip_prefix(b"\\u{")?;
    let length = rest.iter().take(7).position(|byte| *byte == b'}')?;
    let letter = char::from_u32(hex(&rest[..length])?)?;
    Some((letter.to_string().into(), length + "\\u{}".len()))
}

fn html_reference(text: &[u8]) -> Option<Replacement> {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'#';
    let name = text[1..].iter().take(LONGEST_ENTITY).take_while(is_in_name);
    let length = name.count() + "&;".len();

    let written = str::from_utf8(text.get(..length)?).ok()?;
    let meant = html_escape::decode_html_entities(written);
    (meant != written).then(|| (meant.as_bytes().to_vec(), length))
}

fn hex(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |number, digit| {
        Some(number * 16 + char::from(*digit).to_digit(16)?)
    })
}
