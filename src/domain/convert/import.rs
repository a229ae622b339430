//! Tells which tool wrote a file, and reads it as a routine.

use serde_json::Value;

use super::outcome::{Converted, ImportError, is_placeholder};
use super::{devtools, selenium};
use crate::domain::address_login::take_login;
use crate::domain::routine::http_login::credentials_for;
use crate::domain::routine::{Action, Routine, Template, goal};

/// Reads DevTools Recorder JSON, or one test of a Selenium IDE project.
pub fn import(text: &str, test: Option<&str>) -> Result<Converted<Routine>, ImportError> {
    let text = text.trim_start_matches('\u{feff}');
    let json: Value = serde_json::from_str(text).map_err(|error| ImportError::NotJson {
        line: error.line(),
        column: error.column(),
    })?;

    let mut converted = if let Some(steps) = json["steps"].as_array() {
        devtools::read(&json, steps)
    } else if let Some(tests) = json["tests"].as_array() {
        selenium::read(&json, tests, test)?
    } else {
        return Err(ImportError::UnknownFormat);
    };

    let routine = &mut converted.result;
    if routine.steps.iter().all(is_placeholder) {
        return Err(ImportError::NoSteps(converted.notes));
    }

    move_logins_out_of_addresses(routine);
    for step in &mut routine.steps {
        step.goal = Some(goal::of(step));
    }
    let placeholders = routine
        .steps
        .iter()
        .filter(|step| is_placeholder(step))
        .count();
    if placeholders > 0 {
        converted.notes.push(format!(
            "the routine fails at each `fail` step until you replace or delete it; it has {placeholders}"
        ));
    }
    for name in routine.secrets() {
        converted.notes.push(format!(
            "a typed value became the secret `{name}`; set it with `retread secret set {name}`"
        ));
    }
    Ok(converted)
}

/// Makes the first `user:password@` the routine's `http_auth`, and takes them all out.
fn move_logins_out_of_addresses(routine: &mut Routine) {
    for step in &mut routine.steps {
        let Action::Open(address) = &mut step.action else {
            continue;
        };
        let mut written = address.to_string();
        if let Some(login) = take_login(&mut written) {
            *address = Template::parse(&written).unwrap_or_else(|_| Template::text(&written));
            let http_auth = &mut routine.browser.http_auth;
            http_auth.get_or_insert_with(|| credentials_for(&login));
        }
    }
}
