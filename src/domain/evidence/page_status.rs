//! Whether a page says that a submit failed.
//!
//! The page script reports everything that might be an error message. This file decides.

use serde::Deserialize;

/// More than this would bury the first, which usually names the cause.
pub const MOST_COMPLAINTS: usize = 3;
pub const LONGEST_COMPLAINT: usize = 160;

const ERROR_CLASSES: [&str; 3] = ["error", "danger", "invalid"];
/// A red number in a table has an error's class too, so the class must also name a message.
const MESSAGE_CLASSES: [&str; 11] = [
    "alert", "message", "msg", "note", "notice", "flash", "toast", "banner", "feedback", "list",
    "summary",
];
/// `role=alert` announces good news too, so an alert with no error's class is judged by its words.
const ERROR_WORDS: [&str; 10] = [
    "error",
    "failed",
    "invalid",
    "incorrect",
    "wrong",
    "denied",
    "required",
    "could not",
    "cannot",
    "unable",
];

/// Something on show that may be an error.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Notice {
    /// A field that the page or the browser marks as invalid.
    InvalidField { label: String, reason: String },
    /// Text with an alert's role, or with a class like an error's.
    Message {
        text: String,
        classes: String,
        is_alert: bool,
    },
}

/// What a page shows about its state.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct PageStatus {
    /// The notices that were on show before the last input.
    pub earlier: Vec<Notice>,
    pub notices: Vec<Notice>,
    /// Whether a field for a password or a one-time code is on show.
    pub asks_password: bool,
    /// Whether that is only in a box in the page's margin.
    #[serde(default)]
    pub has_sign_in_box: bool,
}

impl PageStatus {
    /// Whether the page asks for a password in place of what it would show.
    pub fn demands_sign_in(&self) -> bool {
        self.asks_password && !self.has_sign_in_box
    }

    /// The errors that have come since the last input.
    pub fn complaints(&self) -> Vec<String> {
        let earlier: Vec<String> = self.earlier.iter().filter_map(Notice::complaint).collect();

        let mut new = Vec::new();
        for complaint in self.notices.iter().filter_map(Notice::complaint) {
            if new.len() < MOST_COMPLAINTS
                && !earlier.contains(&complaint)
                && !new.contains(&complaint)
            {
                new.push(complaint);
            }
        }
        new
    }
}

impl Notice {
    /// What it says, if it is an error.
    fn complaint(&self) -> Option<String> {
        match self {
            Self::InvalidField { label, reason } => {
                let label = if label.is_empty() { "A field" } else { label };
                let reason = if reason.is_empty() {
                    "not accepted"
                } else {
                    reason
                };
                Some(format!("{label}: {reason}"))
            }
            Self::Message {
                text,
                classes,
                is_alert,
            } => {
                let is_error =
                    is_styled_as_error(classes, *is_alert) || (*is_alert && has_error_word(text));
                let start: String = text.chars().take(LONGEST_COMPLAINT).collect();
                is_error.then(|| start.trim_end().to_owned())
            }
        }
    }
}

fn is_styled_as_error(classes: &str, is_alert: bool) -> bool {
    let classes = classes.to_lowercase();
    let has_any = |parts: &[&str]| parts.iter().any(|part| classes.contains(part));
    let is_message =
        is_alert || matches!(classes.as_str(), "error" | "errors") || has_any(&MESSAGE_CLASSES);

    has_any(&ERROR_CLASSES) && is_message
}

pub fn has_error_word(text: &str) -> bool {
    let text = text.to_lowercase();
    let in_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';

    ERROR_WORDS.iter().any(|word| {
        text.match_indices(word).any(|(start, _)| {
            !text[..start].ends_with(in_word) && !text[start + word.len()..].starts_with(in_word)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(text: &str, classes: &str, is_alert: bool) -> Notice {
        Notice::Message {
            text: text.into(),
            classes: classes.into(),
            is_alert,
        }
    }

    #[test]
    fn a_message_is_an_error_by_its_class_or_as_an_alert_by_its_words() {
        let cases = [
            (message("Nope", "alert alert-danger", false), true),
            (message("Nope", "errorlist", false), true),
            (message("Nope", "Error", false), true),
            (message("Nope", "text-danger", true), true),
            (message("-12.50", "text-danger", false), false),
            (message("We could not save it", "", true), true),
            (message("Saved", "alert alert-success", true), false),
            (message("No errors found", "", true), false),
            (message("Upload failed", "status", false), false),
        ];

        for (notice, is_error) in cases {
            assert_eq!(notice.complaint().is_some(), is_error, "{notice:?}");
        }
    }

    #[test]
    fn an_invalid_field_with_no_words_is_still_a_complaint() {
        let field = Notice::InvalidField {
            label: String::new(),
            reason: String::new(),
        };

        assert_eq!(field.complaint().unwrap(), "A field: not accepted");
    }

    #[test]
    fn an_error_from_before_the_input_is_no_complaint() {
        let old = message("Your card expired", "error", false);
        let status = PageStatus {
            earlier: vec![old.clone()],
            notices: vec![old, message("Name is missing", "error", false)],
            asks_password: false,
            has_sign_in_box: false,
        };

        assert_eq!(status.complaints(), ["Name is missing"]);
    }
}
