//! A step and a page, in words for the model, and the element that its answer names.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use crate::browser::{OrMoved, screenshot};
use crate::domain::element::{Element, Kind};
use crate::domain::report::Outcome;
use crate::domain::routine::{Step, goal};
use crate::domain::words::{excerpt, plain};
use crate::domain::write::FormState;
use crate::engine::resolve::healer::Healer;
use crate::engine::resolve::survey::Survey;
use crate::engine::resolve::target::StepTarget;
use crate::model::Model;

/// About 2,500 tokens, which a small local model can take.
const MOST_LINES: usize = 120;
const EARLIER_STEPS: usize = 6;
const LATER_STEPS: usize = 3;
/// How many other rows are shown by their words, so that the model sees what kind of list it is.
const MOST_OTHER_ROWS: usize = 12;
const MOST_REVEALED: usize = 8;
const LONGEST_FACT: usize = 50;
const LONGEST_ROW: usize = 100;

/// A question about the page of a survey.
pub struct Question<'a> {
    pub instructions: &'a str,
    /// What the model's moves so far have done.
    pub history: &'a str,
    pub answer_shape: Value,
}

impl<'a> Question<'a> {
    /// One whose answer names an element, and says why.
    pub fn for_one_element(instructions: &'a str) -> Self {
        Self {
            instructions,
            history: "",
            answer_shape: json!({ "ref": { "type": "string" }, "why": { "type": "string" } }),
        }
    }
}

/// Asks with the step, the page, and a picture of it if the model takes one.
pub async fn ask(
    healer: &Healer<'_>,
    model: &mut Model,
    survey: &Survey,
    question: Question<'_>,
) -> Outcome<Value> {
    let secrets = &healer.context.run.redactor;
    let form = healer.dom().form_state().await.or_moved()?;
    let text = task(healer.target) + question.history + &page(survey, &form.unwrap_or_default());
    let picture = match model.has_vision {
        true => screenshot::png(healer.context.page, secrets).await.ok(),
        false => None,
    };

    let Question {
        instructions,
        answer_shape,
        ..
    } = question;
    let asking = model.ask_about(
        instructions,
        &text,
        picture.as_deref(),
        answer_shape,
        secrets,
    );
    Ok(asking.await?)
}

/// What the routine and the step are for, what has been done, and what comes next.
fn task(target: &StepTarget<'_>) -> String {
    let mut text = String::new();
    if let Some(goal) = &target.routine.goal {
        text += &format!("The routine's goal: {goal}\n");
    }
    let (earlier, rest) = target.routine.steps.split_at(target.index);
    for done in &earlier[earlier.len().saturating_sub(EARLIER_STEPS)..] {
        text += &format!("Done: {}\n", step_line(done));
    }

    text += &format!("This step's goal: {}\n", step_line(target.step));
    text += &format!("Its target was: {}", target.element());
    if let Some(within) = &target.step.within {
        text += &format!(" in {}", within.rendered(target.values));
    }
    text += &facts_of(target.element());
    text += "\n";
    if let Some(write) = target.recorded_writes().first() {
        text += &format!("It sent {write}. Nothing else that changes data will be let out.\n");
    }

    for later in rest.iter().skip(1).take(LATER_STEPS) {
        text += &format!("A later step: {}\n", step_line(later));
    }
    text
}

/// A step as the routine writes it. Values stay templates, so no secret is among them.
fn step_line(step: &Step) -> String {
    let mut line = format!("{} ({} {}", goal::of(step), step.verb(), step.subject());
    if let Some(within) = &step.within {
        line += &format!(" in {within}");
    }
    if let Some(value) = step.entries().first() {
        line += &format!(" with {:?}", excerpt(&value.to_string(), LONGEST_FACT));
    }
    line + ")"
}

/// The page, in its own order. Past the limit, the matcher's candidates are kept first, and then
/// controls and headings.
fn page(
    Survey {
        snapshot, ranked, ..
    }: &Survey,
    form: &FormState,
) -> String {
    let on_show = snapshot.elements.iter().enumerate();
    let on_show = on_show.filter(|(_, element)| element.is_in_front());
    let (in_other_rows, mut listed): (Vec<_>, Vec<_>) =
        on_show.partition(|(_, element)| element.outside && element.in_row);

    listed.sort_by_key(|(index, element)| {
        let is_candidate = ranked.iter().any(|candidate| candidate.index == *index);
        let is_plain_text = element.kind() == Kind::Content && element.role != "heading";
        (!is_candidate, is_plain_text)
    });
    let cut = listed.split_off(listed.len().min(MOST_LINES));
    listed.sort_by_key(|(index, _)| *index);

    let address = snapshot.address.split(['?', '#']).next();
    let mut text = format!(
        "The page, {:?} at {}:\n",
        snapshot.title,
        address.unwrap_or("")
    );
    if snapshot.scopes == 0 {
        text += "The step's row or container is not on it.\n";
    }
    for (_, element) in listed {
        text += &element_line(element, form);
    }
    text + &other_rows(in_other_rows) + &what_was_cut(cut)
}

/// They get no refs, since nothing in them may be touched.
fn other_rows(elements: Vec<(usize, &Element)>) -> String {
    let mut rows: Vec<&str> = elements.iter().map(|(_, each)| each.row.as_str()).collect();
    rows.dedup();
    rows.retain(|row| !row.is_empty());

    let shown = rows.iter().take(MOST_OTHER_ROWS);
    let mut text: String = shown.map(|row| format!("Another row: {row:?}\n")).collect();
    if rows.len() > MOST_OTHER_ROWS {
        text += &format!(
            "({} more rows are left out)\n",
            rows.len() - MOST_OTHER_ROWS
        );
    }
    text
}

fn what_was_cut(elements: Vec<(usize, &Element)>) -> String {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for (_, element) in elements {
        *counts.entry(&element.role).or_default() += 1;
    }
    if counts.is_empty() {
        return String::new();
    }
    let counted: Vec<_> = counts
        .iter()
        .map(|(role, count)| format!("{count} {role}"))
        .collect();
    format!("(Left out for length: {})\n", counted.join(", "))
}

fn element_line(element: &Element, form: &FormState) -> String {
    let mut line = format!("- {element} [ref=e{}]{}", element.node, facts_of(element));
    let control = form.find(&element.field, &element.label);
    if let Some(held) = control
        .filter(|_| element.is_field())
        .and_then(|each| each.shown())
    {
        line += &format!(" [value={:?}]", excerpt(held, LONGEST_FACT));
    }

    let flags = [
        ("disabled", element.disabled),
        ("opens-more", element.opens && !element.open),
        ("open", element.open),
    ];
    for (name, _) in flags.into_iter().filter(|(_, is_set)| *is_set) {
        line += &format!(" [{name}]");
    }
    line + "\n"
}

/// What an element's label does not say: where it leads, and what it stands in.
fn facts_of(element: &Element) -> String {
    let mut facts = vec![
        ("href", &element.href),
        ("name", &element.field),
        ("hint", &element.hint),
        ("under", &element.section),
        ("area", &element.area),
    ];
    if element.label.is_empty() {
        facts.push(("class", &element.class));
    }
    facts.retain(|(_, value)| !value.is_empty());
    facts.extend(element.dialog.iter().map(|title| ("in-dialog", title)));

    let listed = facts.into_iter();
    let mut text: String = listed
        .map(|(name, value)| format!(" [{name}={:?}]", excerpt(value, LONGEST_FACT)))
        .collect();
    if !element.row.is_empty() {
        text += &format!(" [row={:?}]", excerpt(&element.row, LONGEST_ROW));
    }
    text
}

/// A sentence on what has come into view since the elements `seen`.
pub fn revealed(seen: &HashSet<String>, now: &Survey) -> String {
    let elements = now.snapshot.elements.iter();
    let new = elements.filter(|each| !each.hidden && !seen.contains(&each.key()));
    let named: Vec<String> = new
        .filter(|each| !each.label.is_empty())
        .map(Element::to_string)
        .collect();
    match named.len() {
        0 => "That showed nothing new.\n".to_owned(),
        count if count > MOST_REVEALED => {
            let first = named[..MOST_REVEALED].join(", ");
            format!("That showed {first} and {} more.\n", count - MOST_REVEALED)
        }
        _ => format!("That showed {}.\n", named.join(", ")),
    }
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
