//! Turns the selectors of a Recorder step into its targets.
//!
//! A step has several alternatives. Each is one selector, or a chain that leads from an ancestor
//! to the element.

use serde_json::Value;

use crate::domain::routine::{Action, Gesture, NameMatch, Step, Target};

/// A press on any part of these is a press on the whole.
const WHOLE_CONTROLS: [&str; 7] = [
    "button", "link", "menuitem", "option", "tab", "checkbox", "switch",
];

/// Which of a step's selectors to prefer.
#[derive(Clone, Copy)]
pub enum Preference {
    /// The one that reads best, which is a role and a name.
    Readable,
    /// One that matches what the original did and no more, as a count needs.
    Exact,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Aria,
    Css,
    Xpath,
    Text,
}

impl Preference {
    fn best_first(self) -> [Kind; 4] {
        match self {
            Self::Readable => [Kind::Aria, Kind::Css, Kind::Xpath, Kind::Text],
            Self::Exact => [Kind::Css, Kind::Xpath, Kind::Aria, Kind::Text],
        }
    }
}

/// One alternative.
struct Candidate {
    kind: Kind,
    /// None for an element that has neither a name nor a role.
    target: Option<Target>,
    within: Option<Target>,
}

/// A step that makes a gesture on the element of the Recorder's step, if any selector can be used.
pub fn step_on(original: &Value, preference: Preference, gesture: Gesture) -> Option<Step> {
    let alternatives = original["selectors"].as_array()?;
    let mut candidates: Vec<_> = alternatives.iter().filter_map(candidate).collect();
    let order = preference.best_first();
    candidates.sort_by_key(|candidate| order.iter().position(|kind| *kind == candidate.kind));

    let best = candidates
        .iter()
        .position(|candidate| candidate.target.is_some())?;
    let target = candidates[best].target.clone()?;
    // The best may have named only the container.
    let within = candidates[..=best]
        .iter()
        .find_map(|candidate| candidate.within.clone());

    let mut also = Vec::new();
    for other in &candidates[best + 1..] {
        // A field's `text/` is the value that it had. Outside its ancestor a selector means nothing.
        let is_usable =
            other.kind != Kind::Text && (other.within.is_none() || other.within == within);
        let new = other
            .target
            .clone()
            .filter(|new| *new != target && !also.contains(new));
        also.extend(new.filter(|_| is_usable));
    }
    Some(Step {
        within,
        also,
        ..Step::new(Action::On(target, gesture))
    })
}

fn candidate(alternative: &Value) -> Option<Candidate> {
    let written: Vec<&str> = match alternative {
        Value::Array(chain) => chain.iter().filter_map(Value::as_str).collect(),
        single => vec![single.as_str()?],
    };
    // retread's CSS reaches into shadow roots by itself.
    let parts = written.iter().flat_map(|part| part.split(">>>"));
    let mut chain: Vec<_> = parts
        .map(|part| selector(part.trim_start_matches('>').trim()))
        .collect();

    let (kind, target) = chain.pop()?;
    let mut ancestors = chain.into_iter().rev().filter_map(|(_, ancestor)| ancestor);
    let ancestor = ancestors.find(|ancestor| !ancestor.names.is_empty());

    let is_decoration = target
        .as_ref()
        .is_none_or(|part| part.role == "img" && part.names.is_empty());
    let (target, within) = match ancestor {
        Some(control) if is_decoration && WHOLE_CONTROLS.contains(&control.role.as_str()) => {
            (Some(control), None)
        }
        Some(container) => (target, Some(as_container(container))),
        // A role alone, anywhere in the page, says less than any other selector.
        None => (target.filter(|target| !target.names.is_empty()), None),
    };
    Some(Candidate {
        kind,
        target,
        within,
    })
}

/// A row's accessible name is all of its text, where a routine's `row` names one cell.
fn as_container(mut target: Target) -> Target {
    if target.role == "row" {
        target.role = "control".to_owned();
    }
    target
}

fn selector(written: &str) -> (Kind, Option<Target>) {
    let (kind, target) = match written.split_once('/') {
        Some(("aria", selector)) => return (Kind::Aria, aria(selector)),
        Some(("xpath", path)) => (Kind::Xpath, Target::named("xpath", path)),
        Some(("text", words)) => {
            let mut target = Target::named("text", words);
            target.name_match = NameMatch::Containing;
            (Kind::Text, target)
        }
        Some(("pierce", selector)) => (Kind::Css, Target::named("css", selector)),
        _ => (Kind::Css, Target::named("css", written)),
    };
    (kind, (!target.names.is_empty()).then_some(target))
}

/// Reads `Save[role="button"]`, of which either part may be missing.
fn aria(selector: &str) -> Option<Target> {
    let (name, role) = selector.split_once("[role=").unwrap_or((selector, ""));
    let (name, role) = (name.trim(), role.trim_matches(['"', '\'', ']']));

    match Target::parse(if role == "image" { "img" } else { role }) {
        Ok(known) => Some(Target::named(&known.role, name)),
        Err(_) if name.is_empty() => None,
        Err(_) => Some(Target::named("control", name)),
    }
}
