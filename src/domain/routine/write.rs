//! Prints a routine for people to read: short keys in a fixed order, and quotes only where YAML needs them.

use std::fmt::{Display, Write};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::settings::Credentials;
use super::{
    Action, Answer, Body, Check, Gesture, Input, Offset, Routine, Settings, Step, Template, Timing,
    VERSION,
};

/// The line above the fingerprints.
pub const FINGERPRINTS_NOTE: &str =
    "# How retread recognises these elements after a redesign. No need to edit.";

fn double_quoted(text: &str) -> String {
    let escaped = Value::from(text).to_string();
    escaped
        .chars()
        .map(|letter| {
            if is_unprintable(letter) {
                format!("\\u{:04x}", letter as u32)
            } else {
                letter.to_string()
            }
        })
        .collect()
}

fn is_unprintable(letter: char) -> bool {
    letter.is_control()
        || matches!(
            letter,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
}

/// A value as one YAML scalar. Inside `{ }` or `[ ]`, `flow` must be set.
pub fn scalar(value: impl Display, flow: bool) -> String {
    let text = value.to_string();
    let reserved = [
        "true", "false", "null", "yes", "no", "on", "off", "y", "n", "inf", "nan", "infinity",
    ]
    .contains(&text.to_lowercase().as_str());
    let whole_number = text
        .parse::<u32>()
        .is_ok_and(|number| number.to_string() == text);
    let plain = text
        .starts_with(|first: char| first.is_alphabetic() || first == '$' || first == '/')
        && !(reserved || text.ends_with([':', ' ']) || text.contains(": ") || text.contains(" #"))
        && !text.contains(|letter: char| letter.is_whitespace() && letter != ' ')
        && !(flow && text.contains([',', '[', ']', '{', '}', ':', '?']));
    if text.contains(is_unprintable) {
        double_quoted(&text)
    } else if plain || whole_number {
        text
    } else {
        format!("'{}'", text.replace('\'', "''"))
    }
}

fn list<T>(items: &[T], show: impl Fn(&T, bool) -> String) -> String {
    match items {
        [only] => show(only, false),
        _ => format!(
            "[{}]",
            items
                .iter()
                .map(|item| show(item, true))
                .collect::<Vec<_>>()
                .join(", ")
        ),
    }
}

fn time(length: Duration) -> String {
    if length.subsec_millis() == 0 {
        format!("{}s", length.as_secs())
    } else {
        format!("{}ms", length.as_millis())
    }
}

/// Keys and their printed values, in order.
#[derive(Default)]
struct Entries(Vec<(&'static str, String)>);

impl Entries {
    fn raw(&mut self, key: &'static str, value: Option<String>) -> &mut Self {
        self.0.extend(value.map(|value| (key, value)));
        self
    }

    fn text(&mut self, key: &'static str, value: Option<impl Display>) -> &mut Self {
        self.raw(key, value.map(|value| scalar(value, false)))
    }

    fn inner(&mut self, key: &'static str, value: Option<impl Display>) -> &mut Self {
        self.raw(key, value.map(|value| scalar(value, true)))
    }

    fn flag(&mut self, key: &'static str, on: bool) -> &mut Self {
        self.raw(key, on.then(|| "true".into()))
    }

    fn offset(&mut self, key: &'static str, at: Option<Offset>) -> &mut Self {
        self.raw(key, at.map(|(x, y)| format!("[{x}, {y}]")))
    }

    fn pairs(&mut self, key: &'static str, pairs: &[(String, impl Display)]) -> &mut Self {
        let shown: Vec<_> = pairs
            .iter()
            .map(|(name, value)| format!("{}: {}", scalar(name, true), scalar(value, true)))
            .collect();
        self.raw(
            key,
            (!shown.is_empty()).then(|| format!("{{ {} }}", shown.join(", "))),
        )
    }

    fn lines(&self) -> Vec<String> {
        self.0
            .iter()
            .map(|(key, value)| format!("{key}: {value}"))
            .collect()
    }

    fn flow(&self) -> Option<String> {
        (!self.0.is_empty()).then(|| format!("{{ {} }}", self.lines().join(", ")))
    }
}

/// The keys that belong to a step's verb.
fn particulars(entries: &mut Entries, action: &Action) {
    match action {
        Action::On(_, Gesture::Click(_, holding, at)) => entries
            .offset("at", *at)
            .text("holding", (holding.0 != 0).then_some(holding)),
        Action::On(_, Gesture::Fill(value) | Gesture::Type(value)) => {
            entries.text("with", Some(value))
        }
        Action::On(_, Gesture::Select(values) | Gesture::Upload(values)) => entries.raw(
            "with",
            Some(list(values, |value, flow| scalar(value, flow))),
        ),
        Action::On(_, Gesture::Drag(at, to, to_at)) => entries
            .offset("at", *at)
            .text("to", Some(to))
            .offset("to_at", *to_at),
        Action::On(_, Gesture::Expect(check)) | Action::ExpectAddress(check) => match check {
            Check::Says(text) => entries.text("with", Some(text)),
            Check::Is(condition) => entries.text("is", Some(condition)),
            Check::Count(condition) => entries.text("count", Some(condition)),
            other => entries.flag("absent", *other == Check::Absent),
        },
        Action::On(_, Gesture::Read(reading)) => entries
            .text("as", Some(&reading.name))
            .text("attribute", reading.attribute.as_ref())
            .text("pattern", reading.pattern.as_ref())
            .raw(
                "columns",
                (!reading.columns.is_empty())
                    .then(|| list(&reading.columns, |name, flow| scalar(name, flow))),
            ),
        Action::Each(each) => entries
            .pairs("where", &each.filter)
            .text("next_page", each.next_page.as_ref())
            .flag("scroll", each.scroll)
            .text("limit", each.limit)
            .text("only_new", each.only_new.as_ref()),
        Action::Use(_, with) => entries.pairs("with", with),
        Action::Http(http) => {
            entries
                .text("method", Some(&http.method))
                .pairs("headers", &http.headers);
            match &http.body {
                Body::None => entries,
                Body::Form(form) => entries.pairs("form", form),
                Body::Json(json) => entries.raw("json", Some(flow(json))),
            }
            .pairs("keep", &http.keep)
        }
        Action::Save(save) => entries
            .text("from", save.from.as_ref())
            .pairs("with", &save.with)
            .text("key", save.key.as_ref()),
        _ => entries,
    };
}

/// Steps, each followed by those inside it, as lines that start `indent` spaces in.
pub fn steps(mut all: &[Step], indent: usize) -> String {
    let mut text = String::new();
    while let Some((first, rest)) = all.split_first() {
        let (inner, after) = rest.split_at(first.inner.min(rest.len()));
        text += &step(first, indent);
        if !inner.is_empty() {
            text += &format!(
                "{}  steps:\n{}",
                " ".repeat(indent),
                steps(inner, indent + 4)
            );
        }
        all = after;
    }
    text
}

/// One step, as lines that start `indent` spaces in.
pub fn step(step: &Step, indent: usize) -> String {
    let mut entries = Entries::default();
    entries.text("goal", step.goal.as_ref());
    match &step.action {
        Action::On(target, Gesture::Press(key)) => {
            entries.text("press", Some(key)).text("on", Some(target))
        }
        _ => entries.text(step.verb(), Some(step.subject())),
    };
    entries
        .text("in", step.within.as_ref())
        .text("frame", step.frame.as_ref());
    particulars(&mut entries, &step.action);
    let answer = |answer: &Answer, _| match answer {
        Answer::Accept => "accept".to_owned(),
        Answer::Dismiss => "dismiss".to_owned(),
        Answer::Type(text) => format!("{{ type: {} }}", scalar(text, true)),
    };
    let download = step.then.download.as_ref().map(|name| {
        if *name == Template::default() {
            "true".into()
        } else {
            scalar(name, true)
        }
    });
    entries
        .raw(
            "dialog",
            (!step.dialogs.is_empty()).then(|| list(&step.dialogs, answer)),
        )
        .raw(
            "then",
            Entries::default()
                .inner("see", step.then.see.as_ref())
                .inner("address", step.then.address.as_ref())
                .raw("download", download)
                .flow(),
        )
        .raw("changes", step.changes.map(|changes| changes.to_string()))
        .flag("sign_in", step.sign_in)
        .flag("optional", step.optional)
        .raw("timeout", step.timeout.map(time));
    let margin = " ".repeat(indent);
    format!(
        "{margin}- {}\n",
        entries.lines().join(&format!("\n{margin}  "))
    )
}

fn settings(browser: &Settings) -> Vec<String> {
    let credentials = |given: &Credentials| {
        Entries::default()
            .inner("username", Some(&given.username))
            .inner("password", Some(&given.password))
            .flow()
    };
    Entries::default()
        .text("device", browser.device.map(|device| device.name))
        .raw(
            "viewport",
            browser
                .viewport
                .map(|(width, height)| format!("{width}x{height}")),
        )
        .flag("dark", browser.dark)
        .text("locale", browser.locale.as_ref())
        .text("timezone", browser.timezone.as_ref())
        .text("proxy", browser.proxy.as_ref())
        .raw(
            "proxy_auth",
            browser.proxy_auth.as_ref().and_then(credentials),
        )
        .raw(
            "http_auth",
            browser.http_auth.as_ref().and_then(credentials),
        )
        .flag(
            "ignore_certificate_errors",
            browser.ignore_certificate_errors,
        )
        .flag("skip_media", browser.skip_media)
        .lines()
}

/// An input's line, without its indent.
pub fn input(input: &Input) -> String {
    let value = if input.description.is_none() && input.format.is_none() {
        input.default.as_ref().map(|value| scalar(value, false))
    } else {
        let default = if input.format.is_some() {
            "date"
        } else {
            "default"
        };
        Entries::default()
            .inner(default, input.default.as_ref())
            .inner("format", input.format.as_ref())
            .inner("description", input.description.as_ref())
            .flow()
    };
    format!(
        "{}:{}",
        scalar(&input.name, false),
        value.map(|value| format!(" {value}")).unwrap_or_default()
    )
}

fn timing(timing: &Timing) -> Option<String> {
    Entries::default()
        .inner("cron", Some(&timing.cron))
        .inner("zone", timing.zone)
        .inner("missed", timing.skips_missed.then_some("skip"))
        .raw("deadline", timing.deadline.map(time))
        .inner("retries", timing.retries)
        .flow()
}

/// JSON as YAML's flow style, with bare keys.
fn flow(value: &Value) -> String {
    match value {
        Value::String(text) if text.contains(is_unprintable) => double_quoted(text),
        Value::String(text) => format!("'{}'", text.replace('\'', "''")),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(flow).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(entries) => format!(
            "{{ {} }}",
            entries
                .iter()
                .map(|(key, value)| format!("{}: {}", scalar(key, true), flow(value)))
                .collect::<Vec<_>>()
                .join(", ")
        ),
        other => other.to_string(),
    }
}

/// The `fingerprints` key and its list, a line for each step that has evidence. Empty if none has.
pub fn fingerprints(routine: &Routine) -> String {
    let mut out = String::new();
    for (step, key) in routine.steps.iter().zip(routine.keys()) {
        let Some(evidence) = &step.evidence else {
            continue;
        };
        let parts = [
            json!(key),
            json!({ "effect": evidence.effect }),
            json!(evidence.fingerprint),
            json!({ "to": evidence.to }),
        ];
        let entries = parts
            .into_iter()
            .filter_map(|part| {
                if let Value::Object(entries) = part {
                    Some(entries)
                } else {
                    None
                }
            })
            .flatten();
        let entry: Map<_, _> = entries
            .filter(|(key, value)| !value.is_null() && (key != "effect" || *value != json!({})))
            .collect();
        let _ = writeln!(out, "  - {}", flow(&entry.into()));
    }
    if out.is_empty() {
        out
    } else {
        format!("fingerprints:\n{out}")
    }
}

/// A whole routine file.
pub fn routine(routine: &Routine) -> String {
    let block = |key: &str, lines: Vec<String>| {
        (!lines.is_empty()).then(|| format!("{key}:\n  {}", lines.join("\n  ")))
    };
    let schedule = routine.schedule.as_ref().and_then(timing);
    let mut head = Entries::default()
        .text("retread", Some(VERSION))
        .text("goal", routine.goal.as_ref())
        .raw("schedule", schedule)
        .text("profile", routine.profile.as_ref())
        .raw("timeout", routine.timeout.map(time))
        .lines();
    head.extend(block("browser", settings(&routine.browser)));
    head.extend(block("inputs", routine.inputs.iter().map(input).collect()));
    let steps = steps(&routine.steps, 2);
    match fingerprints(routine) {
        recorded if recorded.is_empty() => format!("{}\nsteps:\n{steps}", head.join("\n")),
        recorded => format!(
            "{}\nsteps:\n{steps}\n{FINGERPRINTS_NOTE}\n{recorded}",
            head.join("\n")
        ),
    }
}
