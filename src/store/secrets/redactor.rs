//! Takes secrets out of text, in each spelling that a page or a server may give them.

use std::mem;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::domain::routine::Step;

/// Hiding a shorter value would garble ordinary words, and so give it away.
const SHORTEST_HIDDEN: usize = 3;

/// For each common way of percent-encoding, the punctuation that it leaves as it is.
const UNENCODED_PUNCTUATION: [&str; 7] = [
    // The strictest encoders
    "",
    // A submitted form
    "*-._",
    // Servers' libraries, for a value and for a path
    "-._~",
    "-._~/",
    // `encodeURIComponent`
    "-._~!*'()",
    // `encodeURI`
    "-._~!*'();/?:@&=+$,#",
    // A browser, in a query
    "-._~!*();/?:@&=+$,%[\\]^`{|}",
];

/// The JSON fields that hold an enum's variant or a role. A secret such as `pass` must not change
/// the status `passed`, or the value could not be deserialised again.
const TAG_FIELDS: [&str; 6] = ["kind", "status", "found_by", "by", "role", "wiring"];
const LONGEST_TAG: usize = 19;

/// Takes secrets out of text. It has no `Debug`, as it holds them.
#[derive(Clone, Default)]
pub struct Redactor {
    /// Longest first, so that one which contains another is replaced whole.
    spellings: Vec<String>,
}

impl Redactor {
    /// Hides this value from here on, as it stands and as addresses, markup and quotes spell it.
    pub fn add(&mut self, secret: &str) {
        if secret.len() < SHORTEST_HIDDEN {
            return;
        }

        self.spellings.extend(spellings_of(secret));
        self.spellings
            .sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
        self.spellings.dedup();
    }

    /// The spellings that it hides.
    pub fn spellings(&self) -> &[String] {
        &self.spellings
    }

    /// Text with `[secret]` in place of each secret.
    pub fn text(&self, text: &str) -> String {
        let mut redacted = text.to_owned();
        for spelling in &self.spellings {
            redacted = redacted.replace(spelling, "[secret]");
        }
        redacted
    }

    /// Takes any echo of a secret out of what was recorded about some steps.
    pub fn clean_evidence(&self, steps: &mut [Step]) {
        for step in steps {
            if let Some(evidence) = &mut step.evidence {
                evidence.fingerprint = self.clean(evidence.fingerprint.take());
                evidence.to = self.clean(evidence.to.take());
                evidence.effect = self.clean(mem::take(&mut evidence.effect));
            }
        }
    }

    /// A value with the secrets taken out of all its text. The names of its kinds and roles stay.
    pub fn clean<T: Serialize + DeserializeOwned>(&self, value: T) -> T {
        if self.spellings.is_empty() {
            return value;
        }
        let Ok(mut json) = serde_json::to_value(&value) else {
            return value;
        };

        self.clean_json(&mut json);
        serde_json::from_value(json).unwrap_or(value)
    }

    fn clean_json(&self, json: &mut Value) {
        match json {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => {
                for item in items {
                    self.clean_json(item);
                }
            }
            Value::Object(fields) => {
                for (name, value) in fields {
                    if !is_tag(name, value) {
                        self.clean_json(value);
                    }
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

fn is_tag(field: &str, value: &Value) -> bool {
    let Some(text) = value.as_str() else {
        return false;
    };
    let is_snake_case = text
        .chars()
        .all(|letter| letter.is_ascii_lowercase() || letter == '_');
    TAG_FIELDS.contains(&field) && text.len() <= LONGEST_TAG && is_snake_case
}

fn spellings_of(secret: &str) -> Vec<String> {
    let in_quotes = format!("{secret:?}").trim_matches('"').to_owned();
    let in_markup = secret.replace('&', "&amp;");
    let in_element = in_markup.replace('<', "&lt;").replace('>', "&gt;");
    let in_attribute = in_markup.replace('"', "&quot;");
    let mut spellings = vec![
        secret.to_owned(),
        in_quotes,
        in_markup,
        in_element,
        in_attribute,
    ];

    for unencoded in UNENCODED_PUNCTUATION {
        let in_address = percent_encode(secret, unencoded);
        spellings.push(in_address.replace("%20", "+"));
        spellings.push(in_address);
    }
    spellings
}

fn percent_encode(text: &str, unencoded: &str) -> String {
    let mut encoded = String::new();
    for letter in text.chars() {
        if unencoded.contains(letter) {
            encoded.push(letter);
        } else {
            encoded.extend(utf8_percent_encode(&letter.to_string(), NON_ALPHANUMERIC));
        }
    }
    encoded
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redact(secret: &str, text: &str) -> String {
        let mut redactor = Redactor::default();
        redactor.add(secret);
        redactor.text(text)
    }

    #[test]
    fn a_secret_is_hidden_as_it_stands() {
        assert_eq!(redact("a b\"c-d", "a b\"c-d"), "[secret]");
    }

    #[test]
    fn a_secret_is_hidden_in_an_address() {
        assert_eq!(redact("p@ss-w0rd!&", "p%40ss-w0rd!%26"), "[secret]");
        assert_eq!(redact("a b\"c-d", "?p=a+b%22c-d"), "?p=[secret]");
    }

    #[test]
    fn a_secret_is_hidden_in_markup() {
        assert_eq!(redact("p@ss-w0rd!&", "p@ss-w0rd!&amp;"), "[secret]");
    }

    #[test]
    fn a_secret_is_hidden_in_quoted_text() {
        assert_eq!(redact("a b\"c-d", r#""a b\"c-d""#), r#""[secret]""#);
    }
}
