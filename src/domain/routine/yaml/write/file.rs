//! Prints a whole file: what stands above the steps, the steps, and their fingerprints.

use serde_json::{Map, Value, json};

use super::properties::Properties;
use super::quoting::{Style, flow_json};
use super::step_list::steps;
use crate::domain::element::Evidence;
use crate::domain::routine::{Credentials, Input, Routine, Settings, StepId, Timing, VERSION};

/// The line above the fingerprints.
pub const FINGERPRINTS_NOTE: &str =
    "# How retread recognises these elements after a redesign. No need to edit.";

/// A whole routine file.
pub fn routine(routine: &Routine) -> String {
    let mut header = Properties::new(Style::Block);
    header.text("retread", VERSION);
    header.optional("goal", routine.goal.as_ref());
    if let Some(schedule) = &routine.schedule {
        header.map("schedule", timing(schedule));
    }
    header.optional("profile", routine.profile.as_ref());
    header.duration("timeout", routine.timeout);

    let inputs: Vec<_> = routine.inputs.iter().map(input).collect();
    let mut text = header.into_lines().join("\n") + "\n";
    text += &section("browser", &settings(&routine.browser).into_lines());
    text += &section("inputs", &inputs);
    text += "steps:\n";
    text += &steps(&routine.steps, 2);

    let recorded = fingerprints(routine);
    if !recorded.is_empty() {
        text += &format!("\n{FINGERPRINTS_NOTE}\n{recorded}");
    }
    text
}

/// A top-level property with `lines` indented below it. Empty if there are none.
fn section(name: &str, lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    format!("{name}:\n  {}\n", lines.join("\n  "))
}

/// The line of a file that gives its schedule.
pub fn schedule(schedule: &Timing) -> String {
    format!("schedule: {}\n", timing(schedule).into_flow())
}

fn timing(timing: &Timing) -> Properties {
    let mut out = Properties::new(Style::Flow);
    out.text("cron", &timing.cron);
    out.optional("zone", timing.zone);
    if timing.skips_missed {
        out.text("missed", "skip");
    }
    out.duration("deadline", timing.deadline);
    out.optional("retries", timing.retries);
    out.flag("paused", timing.paused);
    out
}

fn settings(browser: &Settings) -> Properties {
    let mut out = Properties::new(Style::Block);
    out.optional("device", browser.device.map(|device| device.name));
    if let Some((width, height)) = browser.viewport {
        out.raw("viewport", format!("{width}x{height}"));
    }
    out.flag("dark", browser.dark);
    out.optional("locale", browser.locale.as_ref());
    out.optional("timezone", browser.timezone.as_ref());

    out.optional("proxy", browser.proxy.as_ref());
    if let Some(given) = &browser.proxy_auth {
        out.map("proxy_auth", credentials(given));
    }
    if let Some(given) = &browser.http_auth {
        out.map("http_auth", credentials(given));
    }
    out.flag(
        "ignore_certificate_errors",
        browser.ignore_certificate_errors,
    );
    out.flag("skip_media", browser.skip_media);
    out.optional("user_agent", browser.user_agent.as_ref());
    out.flag("headed", browser.headed);
    out
}

fn credentials(given: &Credentials) -> Properties {
    let mut out = Properties::new(Style::Flow);
    out.text("username", &given.username);
    out.text("password", &given.password);
    out
}

/// An input's line, without its indent.
pub fn input(input: &Input) -> String {
    let name = Style::Block.scalar(&input.name);
    let is_date = input.format.is_some();

    if !is_date && !input.is_example && input.description.is_none() {
        return match &input.default {
            Some(default) => format!("{name}: {}", Style::Block.scalar(default)),
            None => format!("{name}:"),
        };
    }

    let mut long_form = Properties::new(Style::Flow);
    let default_name = match (input.is_example, is_date) {
        (true, _) => "example",
        (false, true) => "date",
        (false, false) => "default",
    };
    long_form.optional(default_name, input.default.as_ref());
    long_form.optional("format", input.format.as_ref());
    long_form.optional("description", input.description.as_ref());
    format!("{name}: {}", long_form.into_flow())
}

/// `fingerprints` and its list, with a line for each step that has evidence. Empty if none has.
pub fn fingerprints(routine: &Routine) -> String {
    let mut lines = Vec::new();
    for (step, id) in routine.steps.iter().zip(routine.step_ids()) {
        if let Some(evidence) = &step.evidence {
            lines.push(format!("- {}", flow_json(&evidence_entry(&id, evidence))));
        }
    }
    section("fingerprints", &lines)
}

/// One flat map of a step's identity, its `effect`, its target's fingerprint, and `to`.
fn evidence_entry(id: &StepId, evidence: &Evidence) -> Value {
    let mut entry = fields_of(json!(id));

    let effect = json!(evidence.effect);
    if effect != json!({}) {
        entry.insert("effect".to_owned(), effect);
    }
    entry.extend(fields_of(json!(evidence.fingerprint)));
    entry.insert("to".to_owned(), json!(evidence.to));

    entry.retain(|_, value| !value.is_null());
    entry.into()
}

/// An object's fields. Anything else has none.
fn fields_of(json: Value) -> Map<String, Value> {
    match json {
        Value::Object(fields) => fields,
        _ => Map::new(),
    }
}
