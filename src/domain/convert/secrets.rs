//! Keeps passwords out of an imported routine, by putting secrets in their place.

use crate::domain::routine::{Part, Template};
use crate::domain::words;

/// Words that mark a field as one for a secret, in its name or its selector.
const SECRET_WORDS: &str =
    "password passwd pass pwd pw passphrase passcode passwort pin otp totp cvc cvv";

/// The typed values that have become secrets. A value's position gives its secret's name.
#[derive(Default)]
pub struct Secrets(Vec<Template>);

impl Secrets {
    /// What to enter in a field in place of `value`: a secret if `field_hints`, which is all that
    /// is known of the field, call for one, and otherwise the value itself.
    pub fn conceal(&mut self, value: Template, field_hints: &str) -> Template {
        if !is_secret_field(field_hints) || value.as_text() == Some("") {
            return value;
        }

        let index = match self.0.iter().position(|known| *known == value) {
            Some(index) => index,
            None => {
                self.0.push(value);
                self.0.len() - 1
            }
        };
        Template::of(Part::Secret(name_at(index)))
    }

    /// Whether `text` is one of the values.
    pub fn has_text(&self, text: &str) -> bool {
        self.0.iter().any(|value| value.as_text() == Some(text))
    }

    /// Whether one of the values uses the variable `name`.
    pub fn has_variable(&self, name: &str) -> bool {
        let mut variables = self.0.iter().flat_map(Template::variables);
        variables.any(|variable| variable == name)
    }

    /// The name of the secret that was added last.
    pub fn latest_name(&self) -> Option<String> {
        self.0.len().checked_sub(1).map(name_at)
    }

    /// Forgets the secret that was added last, so that the next one takes its name.
    pub fn forget_latest(&mut self) {
        self.0.pop();
    }
}

fn name_at(index: usize) -> String {
    match index {
        0 => "password".to_owned(),
        _ => format!("password_{}", index + 1),
    }
}

fn is_secret_field(hints: &str) -> bool {
    words::words(hints).iter().any(|word| {
        word.contains("password") || SECRET_WORDS.split(' ').any(|secret| secret == word)
    })
}
