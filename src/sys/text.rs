//! Turns bytes into text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

pub struct Decoded {
    pub text: String,
    pub encoding: &'static Encoding,
}

/// Bytes that the encoding has no character for.
#[derive(Debug, thiserror::Error)]
#[error("line {line} is not {}; save the file as UTF-8", encoding.name())]
pub struct DecodeError {
    line: usize,
    encoding: &'static Encoding,
}

/// Decodes by the byte order mark, or else in the stated encoding, or else in the likeliest one.
pub fn decode(bytes: &[u8], stated: Option<&'static Encoding>) -> Result<Decoded, DecodeError> {
    let (text, encoding, had_errors) = stated.unwrap_or_else(|| detect(bytes)).decode(bytes);
    if had_errors {
        let before = text.split(char::REPLACEMENT_CHARACTER).next();
        let line = 1 + before.unwrap_or_default().matches('\n').count();
        return Err(DecodeError { line, encoding });
    }

    let text = text.into_owned();
    Ok(Decoded { text, encoding })
}

fn detect(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Allow)
}
