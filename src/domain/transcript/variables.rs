//! The inputs, outputs and secrets of a recording, and how each gets its name.

use super::secrets::TypedSecrets;
use crate::domain::element::{Description, Element, Kind};
use crate::domain::routine::{Routine, Step};
use crate::domain::words;

/// An input or output, with the value that it had during the recording.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub value: String,
}

/// What a secret field is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SecretPurpose {
    NewPassword,
    OneTimeCode,
    /// A one-time code with a box for each character.
    CodeBoxes,
    /// A code that is clicked on an on-screen keypad.
    Keypad,
    CardNumber,
    CardSecurityCode,
    /// A current password, or not declared.
    Other,
}

impl SecretPurpose {
    pub fn from_autocomplete(token: &str) -> Self {
        match token {
            "new-password" => Self::NewPassword,
            "one-time-code" => Self::OneTimeCode,
            "cc-number" => Self::CardNumber,
            "cc-csc" => Self::CardSecurityCode,
            _ => Self::Other,
        }
    }

    pub fn is_password(self) -> bool {
        matches!(self, Self::NewPassword | Self::Other)
    }

    pub fn is_one_time_code(self) -> bool {
        matches!(self, Self::OneTimeCode | Self::CodeBoxes)
    }
}

/// The variables that a recording has made, and the names that were taken before it began.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    /// The inputs that this recording declares.
    pub inputs: Vec<Variable>,
    pub secrets: TypedSecrets,
    earlier_inputs: Vec<String>,
    earlier_steps: Vec<Step>,
}

impl Variables {
    /// For a recording that continues `base`.
    pub fn after(base: &Routine) -> Self {
        Self {
            earlier_inputs: base.inputs.iter().map(|input| input.name.clone()).collect(),
            earlier_steps: base.steps.clone(),
            ..Self::default()
        }
    }

    /// A new name for an input or output, after what the element is called. `recorded` has the
    /// steps of this recording so far.
    pub fn unused_name<'a>(
        &'a self,
        element: &Element,
        fallback: &str,
        recorded: impl Iterator<Item = &'a Step>,
    ) -> String {
        let wanted = words::identifier(descriptive_text(element), fallback);
        first_free(&wanted, &self.taken_names(recorded))
    }

    pub fn taken_names<'a>(&'a self, recorded: impl Iterator<Item = &'a Step>) -> Vec<&'a str> {
        let steps = self.earlier_steps.iter().chain(recorded);
        let mut taken: Vec<&str> = steps.flat_map(Step::outputs).collect();
        taken.extend(self.earlier_inputs.iter().map(String::as_str));
        taken.extend(self.inputs.iter().map(|input| input.name.as_str()));
        taken
    }

    /// A secret's name. The same field on the same origin gets the same name, so that a password
    /// which is typed twice is asked for once. No name is shared between origins.
    pub fn secret_name<'a>(
        &'a self,
        target: &Description,
        purpose: SecretPurpose,
        recorded: impl Iterator<Item = &'a Step>,
    ) -> String {
        let wanted = match purpose {
            SecretPurpose::OneTimeCode | SecretPurpose::CodeBoxes => "one_time_code".to_owned(),
            SecretPurpose::Keypad => "pin".to_owned(),
            SecretPurpose::CardNumber => "card_number".to_owned(),
            SecretPurpose::CardSecurityCode => "card_security_code".to_owned(),
            SecretPurpose::NewPassword | SecretPurpose::Other => {
                let name = words::identifier(&target.element.label, "password");
                // What follows the word is advice, such as "forgotten?".
                match name.split_once("password_") {
                    Some((kind, _)) if purpose == SecretPurpose::Other => format!("{kind}password"),
                    _ => name,
                }
            }
        };

        let is_on_other_origin = |step: &&Step| {
            step.fingerprint()
                .is_some_and(|known| known.origin != target.origin)
        };
        let steps = self.earlier_steps.iter().chain(recorded);
        let taken: Vec<&str> = steps
            .filter(is_on_other_origin)
            .flat_map(Step::secrets)
            .collect();
        first_free(&wanted, &taken)
    }
}

/// The words that say what an element holds. Plain text is labelled with its own value, which
/// would make a poor name.
fn descriptive_text(element: &Element) -> &str {
    let label_is_value = element.kind() == Kind::Content && element.text.is_empty();
    if !label_is_value && !element.label.is_empty() {
        &element.label
    } else if element.caption != element.label {
        &element.caption
    } else {
        ""
    }
}

/// The first of `name`, `name_2`, `name_3` and so on that is not taken.
fn first_free(name: &str, taken: &[&str]) -> String {
    let mut candidate = name.to_owned();
    let mut number = 1;
    while taken.contains(&candidate.as_str()) {
        number += 1;
        candidate = format!("{name}_{number}");
    }
    candidate
}
