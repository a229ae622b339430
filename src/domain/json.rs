//! Reading loosely shaped JSON, such as the browser's events and a model's answers.

use serde_json::Value;

/// Access to the text fields of a JSON object.
pub trait TextFields {
    /// A field's text. A field that is absent, or is no string, reads as empty.
    fn text(&self, field: &str) -> &str;
}

impl TextFields for Value {
    fn text(&self, field: &str) -> &str {
        self[field].as_str().unwrap_or_default()
    }
}
