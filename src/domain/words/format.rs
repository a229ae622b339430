//! Words values for messages, and makes names out of labels.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::words;

/// What stands where a secret stood.
pub const REDACTED: &str = "[secret]";
/// How many of a label's words go into a name.
const WORDS_IN_IDENTIFIER: usize = 4;

/// A name for an input, output or secret: `a-z`, `0-9` and `_`.
pub fn identifier(label: &str, fallback: &str) -> String {
    // Decomposing first keeps the base letter of an accented one.
    let ascii: String = label.nfkd().filter(char::is_ascii).collect();
    let mut parts = words(&ascii);
    parts.truncate(WORDS_IN_IDENTIFIER);

    let name = parts.join("_");
    if name.starts_with(|letter: char| letter.is_ascii_lowercase()) {
        name
    } else {
        fallback.to_owned()
    }
}

/// A number with its noun: "1 step", "2 steps".
pub fn count(number: impl std::fmt::Display, noun: &str) -> String {
    let number = number.to_string();
    let ending = if number == "1" { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// A JSON value as text: a string without its quotes, and null as nothing.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Milliseconds as people read them.
pub fn duration(ms: u64) -> String {
    if ms < 1000 {
        format!("{ms} ms")
    } else {
        format!("{:.1} s", ms as f64 / 1000.0)
    }
}

/// A message without the lengths of time in it, which differ from one run to the next.
pub fn without_durations(message: &str) -> String {
    static DURATION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b\d+(\.\d+)? m?s\b").expect("the pattern is valid"));
    DURATION.replace_all(message, "").into_owned()
}

/// At most `most` characters on one line, with control characters left out, for messages.
pub fn excerpt(text: &str, most: usize) -> String {
    let parts: Vec<_> = text
        .split(|letter: char| letter.is_whitespace() || letter.is_control())
        .filter(|part| !part.is_empty())
        .collect();
    let line = parts.join(" ");

    match line.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_identifier_drops_accents() {
        assert_eq!(
            identifier("Número de tarjeta", "value"),
            "numero_de_tarjeta"
        );
    }

    #[test]
    fn a_label_without_latin_letters_gives_the_fallback() {
        assert_eq!(identifier("密码", "password"), "password");
    }
}
