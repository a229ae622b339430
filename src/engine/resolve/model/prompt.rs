//! A step and a page, in words for the model, and the element that its answer names.

use serde_json::{Value, json};

use crate::domain::element::{Element, Kind};
use crate::domain::routine::{Step, goal};
use crate::domain::words::{excerpt, plain};
use crate::engine::resolve::healer::Survey;
use crate::engine::resolve::target::StepTarget;

/// About 2,500 tokens, which a small local model can take.
const MOST_LINES: usize = 120;
const LATER_STEPS: usize = 3;

/// The shape of an answer that names one element.
pub fn ref_and_reason() -> Value {
    json!({ "ref": { "type": "string" }, "why": { "type": "string" } })
}

/// What the routine and the step are for, and what comes next.
pub fn task(target: &StepTarget<'_>) -> String {
    let mut text = String::new();
    if let Some(goal) = &target.routine.goal {
        text += &format!("The routine's goal: {goal}\n");
    }
    text += &format!("This step's goal: {}\n", step_line(target.step));

    text += &format!("Its target was: {}", target.element());
    if let Some(within) = &target.step.within {
        text += &format!(" in {}", within.rendered(target.values));
    }
    text += "\n";

    for later in target
        .routine
        .steps
        .iter()
        .skip(target.index + 1)
        .take(LATER_STEPS)
    {
        text += &format!("A later step: {}\n", step_line(later));
    }
    text
}

/// A step as the routine writes it. Values stay templates, so no secret is among them.
fn step_line(step: &Step) -> String {
    let within = step
        .within
        .as_ref()
        .map(|within| format!(" in {within}"))
        .unwrap_or_default();
    format!(
        "{} ({} {}{within})",
        goal::of(step),
        step.verb(),
        step.subject()
    )
}

/// The page, in its own order. Past the limit, the matcher's candidates are kept first, and then
/// controls and headings.
pub fn page(Survey { snapshot, ranked }: &Survey) -> String {
    let is_on_offer = |element: &Element| {
        let is_in_other_row = element.outside && element.in_row;
        !element.hidden && !element.behind && !is_in_other_row
    };
    let mut shown: Vec<_> = snapshot.elements.iter().enumerate().collect();
    shown.retain(|(_, element)| is_on_offer(element));

    shown.sort_by_key(|(index, element)| {
        let is_candidate = ranked.iter().any(|candidate| candidate.index == *index);
        let is_plain_text = element.kind() == Kind::Content && element.role != "heading";
        (!is_candidate, is_plain_text)
    });
    let left_out = shown.len().saturating_sub(MOST_LINES);
    shown.truncate(MOST_LINES);
    shown.sort_by_key(|(index, _)| *index);

    let address = snapshot
        .address
        .split(['?', '#'])
        .next()
        .unwrap_or_default();
    let mut text = format!("The page, {:?} at {address}:\n", snapshot.title);
    text.extend(shown.into_iter().map(|(_, element)| element_line(element)));
    if left_out > 0 {
        text += &format!("({left_out} more are left out)\n");
    }
    text
}

fn element_line(element: &Element) -> String {
    let mut facts = vec![
        ("href", &element.href),
        ("hint", &element.hint),
        ("under", &element.section),
    ];
    if element.label.is_empty() {
        facts.push(("class", &element.class));
    }
    let flags = [
        ("disabled", element.disabled),
        ("in-dialog", element.dialog.is_some()),
        ("opens-more", element.opens && !element.open),
    ];

    let mut line = format!("- {element} [ref=e{}]", element.node);
    for (name, value) in facts.into_iter().filter(|(_, value)| !value.is_empty()) {
        line += &format!(" [{name}={:?}]", excerpt(value, 50));
    }
    for (name, _) in flags.into_iter().filter(|(_, is_set)| *is_set) {
        line += &format!(" [{name}]");
    }
    line + "\n"
}

/// The element on show that an answer's `ref` names. Models write `e12`, `12` or `[ref=e12]`.
pub fn referenced<'a>(survey: &'a Survey, answer: &Value) -> Option<&'a Element> {
    let written = plain(&answer["ref"]);
    let bare = written
        .trim_matches(['[', ']', ' '])
        .trim_start_matches("ref=");
    let node: u32 = bare.trim_start_matches('e').parse().ok()?;

    survey
        .snapshot
        .elements
        .iter()
        .find(|element| element.node == node && !element.hidden)
}
