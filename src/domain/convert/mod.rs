//! Other tools' recordings in, and routines out. What can't be carried over is listed, never dropped in silence.

mod playwright;
mod recorder_in;
mod recorder_out;
mod selenium;
#[cfg(test)]
mod tests;

pub use playwright::playwright;
pub use recorder_out::recorder;
use serde_json::Value;

use crate::domain::routine::{Action, Gesture, Part, Routine, Step, Target, Template, goal};
use crate::domain::words;

/// Words that mark a field as one for a secret, in its name or its selector.
const SECRET_WORDS: [&str; 13] = [
    "password",
    "passwd",
    "pass",
    "pwd",
    "pw",
    "passphrase",
    "passcode",
    "passwort",
    "pin",
    "otp",
    "totp",
    "cvc",
    "cvv",
];

/// What a conversion gave, and what it left behind.
pub struct Converted<T> {
    pub result: T,
    pub notes: Vec<String>,
}

/// Why a file can't be imported.
#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error(
        "it is not JSON (line {0}, column {1}); export it from the DevTools Recorder as JSON, or give Selenium IDE's .side file"
    )]
    NotJson(usize, usize),
    #[error("it has neither the Recorder's `steps` nor Selenium IDE's `tests`")]
    Unknown,
    #[error("say which of its tests with --test: {}", .0.join(", "))]
    WhichTest(Vec<String>),
    #[error("none of its steps can be carried over: {}", .0.join("; "))]
    Empty(Vec<String>),
}

/// What a field is filled with: a secret where anything that is known of the field says so.
fn entry(value: Template, known_as: &str, secrets: &mut Vec<(Template, String)>) -> Template {
    let is_secret = words::words(known_as)
        .iter()
        .any(|word| SECRET_WORDS.contains(&word.as_str()) || word.contains("password"));
    if !is_secret || value.as_text() == Some("") {
        return value;
    }
    let name = match secrets.iter().find(|(known, _)| *known == value) {
        Some((_, name)) => name.clone(),
        None if secrets.is_empty() => "password".to_owned(),
        None => format!("password_{}", secrets.len() + 1),
    };
    if !secrets.iter().any(|(_, known)| *known == name) {
        secrets.push((value, name.clone()));
    }
    Template::of(Part::Secret(name))
}

/// Reads DevTools Recorder JSON, or one test of a Selenium IDE project.
pub fn import(text: &str, test: Option<&str>) -> Result<Converted<Routine>, ImportError> {
    let json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| ImportError::NotJson(error.line(), error.column()))?;
    let Converted {
        result: mut routine,
        mut notes,
    } = match (json["steps"].as_array(), json["tests"].as_array()) {
        (Some(steps), _) => recorder_in::read(&json, steps),
        (_, Some(tests)) => selenium::read(&json, tests, test)?,
        _ => return Err(ImportError::Unknown),
    };
    if routine.steps.is_empty() {
        return Err(ImportError::Empty(notes));
    }
    for step in &mut routine.steps {
        step.goal = Some(goal::of(step));
    }
    notes.extend(routine.secrets().iter().map(|name| {
        format!("a typed value became the secret `{name}`; set it with `retread secret set {name}`")
    }));
    Ok(Converted {
        result: routine,
        notes,
    })
}

fn on(target: Target, gesture: Gesture) -> Step {
    Step::new(Action::On(target, gesture))
}

fn text<'a>(json: &'a Value, key: &str) -> &'a str {
    json[key].as_str().unwrap_or_default()
}

/// The steps that stand side by side in a list, each with its number and those inside it.
fn blocks(steps: &[Step], first: usize) -> impl Iterator<Item = (usize, &Step, &[Step])> {
    let starts = std::iter::successors(Some(0), |index| Some(index + 1 + steps.get(*index)?.inner));
    starts.filter_map(move |index| {
        Some((
            first + index,
            steps.get(index)?,
            steps.get(index + 1..=index + steps[index].inner)?,
        ))
    })
}
