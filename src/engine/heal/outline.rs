//! A step and a page, in words for the model.

use std::fmt::Write;

use super::Job;
use crate::domain::element::{Element, Kind, Snapshot};
use crate::domain::matching::Candidate;
use crate::domain::routine::{Step, goal};
use crate::domain::words::excerpt;

/// About 2,500 tokens, which a small local model can take.
const MOST_LINES: usize = 120;
const NEXT_STEPS: usize = 3;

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

/// What the routine and the step are for, and what comes next.
pub fn task(job: &Job<'_>) -> String {
    let mut text = String::new();
    if let Some(goal) = &job.routine.goal {
        let _ = writeln!(text, "The routine's goal: {goal}");
    }
    let _ = writeln!(text, "This step's goal: {}", step_line(job.step));
    let within = job
        .step
        .within
        .as_ref()
        .map(|within| format!(" in {}", within.rendered(job.values)))
        .unwrap_or_default();
    let _ = writeln!(text, "Its target was: {}{within}", job.fingerprint.element);
    for next in job
        .routine
        .steps
        .iter()
        .skip(job.index + 1)
        .take(NEXT_STEPS)
    {
        let _ = writeln!(text, "A later step: {}", step_line(next));
    }
    text
}

fn line(element: &Element) -> String {
    let facts = [
        ("href", &element.href),
        ("hint", &element.hint),
        ("under", &element.section),
    ];
    let facts = facts
        .into_iter()
        .chain(
            element
                .label
                .is_empty()
                .then_some(("class", &element.class)),
        )
        .filter(|(_, value)| !value.is_empty());
    let flags = [
        ("disabled", element.disabled),
        ("in-dialog", element.dialog.is_some()),
        ("opens-more", element.opens && !element.open),
    ];
    let details = facts
        .map(|(name, value)| format!(" [{name}={:?}]", excerpt(value, 50)))
        .chain(
            flags
                .into_iter()
                .filter(|(_, on)| *on)
                .map(|(name, _)| format!(" [{name}]")),
        );
    format!(
        "- {element} [ref=e{}]{}\n",
        element.node,
        details.collect::<String>()
    )
}

/// The page, in its own order. Past the limit, the matcher's candidates come first, then controls.
pub fn page(snapshot: &Snapshot, ranked: &[Candidate]) -> String {
    let on_offer = |element: &Element| {
        !(element.hidden || element.behind || (element.outside && element.in_row))
    };
    let mut shown: Vec<_> = snapshot
        .elements
        .iter()
        .enumerate()
        .filter(|(_, element)| on_offer(element))
        .collect();
    shown.sort_by_key(|(index, element)| {
        (
            !ranked.iter().any(|candidate| candidate.index == *index),
            element.kind() == Kind::Content && element.role != "heading",
        )
    });
    let left_out = shown.len().saturating_sub(MOST_LINES);
    shown.truncate(MOST_LINES);
    shown.sort_by_key(|(index, _)| *index);
    let address = snapshot
        .address
        .split(['?', '#'])
        .next()
        .unwrap_or_default();
    let lines: String = shown
        .into_iter()
        .map(|(_, element)| line(element))
        .collect();
    let rest = if left_out > 0 {
        format!("({left_out} more are left out)\n")
    } else {
        String::new()
    };
    format!(
        "The page, {:?} at {address}:\n{lines}{rest}",
        snapshot.title
    )
}

/// The index of the element on show that an answer's `ref` names.
pub fn referenced(snapshot: &Snapshot, answer: &serde_json::Value) -> Option<usize> {
    let written = crate::domain::words::plain(&answer["ref"]);
    let node: u32 = written
        .trim_matches(['[', ']', ' '])
        .trim_start_matches("ref=")
        .trim_start_matches('e')
        .parse()
        .ok()?;
    snapshot
        .elements
        .iter()
        .position(|element| element.node == node && !element.hidden)
}
