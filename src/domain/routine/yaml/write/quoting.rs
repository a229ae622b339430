//! Prints single values, so that any YAML parser reads back the same text.

use std::fmt::Display;

use serde_json::Value;

/// Words that some version of YAML reads as a boolean, a number or null.
const RESERVED_WORDS: [&str; 12] = [
    "true", "false", "null", "yes", "no", "on", "off", "y", "n", "inf", "nan", "infinity",
];

/// Characters that mean something inside `{ }` or `[ ]`.
const FLOW_INDICATORS: [char; 7] = [',', '[', ']', '{', '}', ':', '?'];

/// Where a value stands, in YAML's terms.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// On a line of its own.
    Block,
    /// Inside `{ }` or `[ ]`.
    Flow,
}

impl Style {
    /// A value as one YAML scalar.
    pub fn scalar(self, value: impl Display) -> String {
        let text = value.to_string();
        if is_whole_number(&text) || self.allows_unquoted(&text) {
            text
        } else {
            quoted(&text)
        }
    }

    fn allows_unquoted(self, text: &str) -> bool {
        let starts_safely =
            text.starts_with(|first: char| first.is_alphabetic() || matches!(first, '$' | '/'));
        let is_reserved = RESERVED_WORDS.contains(&text.to_lowercase().as_str());
        let would_be_cut = text.ends_with([':', ' ']) || text.contains(": ") || text.contains(" #");
        let has_special_character = text.contains(|letter: char| {
            let is_other_space = letter.is_whitespace() && letter != ' ';
            let is_indicator = self == Self::Flow && FLOW_INDICATORS.contains(&letter);
            is_other_space || is_indicator || is_unprintable(letter)
        });

        starts_safely && !is_reserved && !would_be_cut && !has_special_character
    }
}

/// Whether text is a number that has only this spelling, unlike `007` and `+7`.
fn is_whole_number(text: &str) -> bool {
    text.parse::<u32>()
        .is_ok_and(|number| number.to_string() == text)
}

fn is_unprintable(letter: char) -> bool {
    letter.is_control()
        || matches!(
            letter,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
}

/// Text in single quotes, or in double quotes if it needs escapes.
fn quoted(text: &str) -> String {
    if !text.contains(is_unprintable) {
        return format!("'{}'", text.replace('\'', "''"));
    }

    // A JSON string is a YAML string, but JSON escapes fewer characters than YAML needs.
    let mut escaped = String::new();
    for letter in Value::from(text).to_string().chars() {
        if is_unprintable(letter) {
            escaped += &format!("\\u{:04x}", u32::from(letter));
        } else {
            escaped.push(letter);
        }
    }
    escaped
}

/// Printed items as `[a, b]`.
pub fn flow_list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

/// Printed `name: value` entries as `{ a: 1, b: 2 }`.
pub fn flow_map(entries: impl Iterator<Item = String>) -> String {
    format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
}

/// JSON on one line. Strings are always quoted, so that each value keeps its type.
pub fn flow_json(json: &Value) -> String {
    match json {
        Value::String(text) => quoted(text),
        Value::Array(items) => flow_list(items.iter().map(flow_json)),
        Value::Object(fields) => {
            let entries = fields
                .iter()
                .map(|(name, value)| format!("{}: {}", Style::Flow.scalar(name), flow_json(value)));
            flow_map(entries)
        }
        other => other.to_string(),
    }
}
