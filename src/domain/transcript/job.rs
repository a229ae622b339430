//! Says what a recording is for: its goal, and what it will send.

use super::draft::Draft;
use crate::domain::routine::goal::{self, capitalized, in_sentence, is_noun, with_article};
use crate::domain::routine::{Gesture, Step, Target};
use crate::domain::words::{self, REDACTED, excerpt};
use crate::domain::write::{Role, Shape};

const LONGEST_GOAL: usize = 140;
/// A goal names this many of a form's fields.
const MOST_FIELDS_NAMED: usize = 3;

/// A routine's goal: where it works, on which record, what it enters, and what comes of that.
/// `entered` are the values that the page may echo.
pub fn goal(steps: &[(usize, &Draft, &Step)], entered: &[&str]) -> Option<String> {
    let last_where = |test: fn(&Step) -> bool| steps.iter().rposition(|(.., step)| test(step));
    let main = last_where(Step::is_changing)
        .or(last_where(fetches))
        .or(steps.len().checked_sub(1))?;
    // A confirmation only completes the step that raised it.
    let is_raised = main > 0 && steps[main - 1].2.triggers() && confirms(steps[main].2);
    let (before, rest) = steps.split_at(main - usize::from(is_raised));
    let (_, draft, step) = rest[0];

    let before: Vec<&Step> = before.iter().map(|(.., step)| *step).collect();
    let record = before.iter().rfind(|step| chooses_record(step));
    let result = steps[main + 1..].iter().rfind(|(.., step)| fetches(step));
    let parts = [
        record.map(|step| goal::of(step)),
        entries_among(&before),
        Some(goal::of(step)),
        result.map(|(.., step)| goal::of(step)),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().map(lowered).collect();
    let job = match parts.split_last()? {
        (only, []) => only.clone(),
        (last, earlier) => format!("{}, then {last}", earlier.join(", ")),
    };

    let section = step.fingerprint().map(|known| &known.element.section);
    let is_lasting = |name: &&String| {
        !name.is_empty() && !words::echoes(name, entered) && !name.contains(REDACTED)
    };
    let place = [Some(&draft.page_name), section]
        .into_iter()
        .flatten()
        .find(is_lasting);
    let goal = match place {
        Some(place) if !words::contains_words(&job, place) => format!("{place}: {job}"),
        _ => capitalized(&job),
    };
    Some(excerpt(&goal, LONGEST_GOAL))
}

fn fetches(step: &Step) -> bool {
    step.then.download.is_some() || matches!(step.gesture(), Some(Gesture::Read(_)))
}

fn confirms(step: &Step) -> bool {
    let asks = step
        .fingerprint()
        .is_some_and(|known| !known.question.is_empty());
    let goal = goal::of(step);
    asks || goal == "Confirm" || goal.starts_with("Confirm “")
}

fn chooses_record(step: &Step) -> bool {
    let names_record = step.fingerprint().is_some_and(|known| known.names_record);
    let is_in_row = step
        .within
        .as_ref()
        .is_some_and(|within| within.role == "row");
    let points = matches!(step.gesture(), Some(Gesture::Click(..) | Gesture::Check(_)));
    // An option, or a calendar's day, is a value.
    let is_value = step.target().is_some_and(|target| {
        target.role == "option" || field_name(target).is_some_and(|name| name.len() < 3)
    });
    (names_record || is_in_row) && points && !is_value && !step.sign_in
}

/// A goal as a part of a sentence. Its first word is a verb.
fn lowered(goal: String) -> String {
    match goal.split_once(' ') {
        Some((verb, rest)) => format!("{} {rest}", in_sentence(verb)),
        None => in_sentence(&goal),
    }
}

/// "Enter the title, priority and note".
fn entries_among(steps: &[&Step]) -> Option<String> {
    let entering = || {
        steps
            .iter()
            .filter(|step| !step.sign_in && !step.entries().is_empty())
    };
    if let [only] = entering().collect::<Vec<_>>().as_slice() {
        return Some(goal::of(only));
    }

    let mut names: Vec<String> = Vec::new();
    for name in entering().filter_map(|step| field_name(step.target()?)) {
        if is_noun(&name) && !names.contains(&in_sentence(&name)) {
            names.push(in_sentence(&name));
        }
    }
    if names.len() > MOST_FIELDS_NAMED {
        names.truncate(MOST_FIELDS_NAMED);
        names.push("more".into());
    }
    (!names.is_empty()).then(|| format!("Enter {}", with_article(&listed(&names))))
}

fn field_name(target: &Target) -> Option<String> {
    let name = target.names.first().filter(|_| !target.is_selector())?;
    Some(name.to_string())
}

/// "a, b and c".
fn listed(items: &[String]) -> String {
    match items.split_last() {
        Some((last, earlier)) if !earlier.is_empty() => {
            format!("{} and {last}", earlier.join(", "))
        }
        _ => items.concat(),
    }
}

/// A line for each thing that a run of these steps sends or saves. The first has this number.
pub fn sendings(steps: &[Step], first_number: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for (step, number) in steps.iter().zip(first_number..) {
        let shapes = step.effect().into_iter().flat_map(|effect| &effect.writes);
        let mut things: Vec<String> = shapes
            .filter(|shape| shape.role == Role::Change)
            .map(|shape| sending(shape, step))
            .collect();
        things.dedup();
        if step.then.download.is_some() {
            things.push("saves a file".into());
        }

        if !things.is_empty() {
            let goal = goal::of(step);
            lines.push(format!("Step {number} ({goal}) {}.", listed(&things)));
        }
    }
    lines
}

fn sending(shape: &Shape, step: &Step) -> String {
    if step.sign_in {
        return format!("signs in with {shape}");
    }
    let name_of = |source: &str| {
        let target = source
            .split_once("\" in ")
            .map(|(own, _)| format!("{own}\""));
        let name = Target::parse(target.as_deref().unwrap_or(source)).ok();
        name.as_ref()
            .and_then(field_name)
            .map(|name| format!("“{name}”"))
    };
    let mut values: Vec<String> = shape
        .carries
        .iter()
        .map(|each| name_of(&each.from).unwrap_or_else(|| each.from.clone()))
        .collect();
    values.dedup();

    match values.as_slice() {
        [] => format!("sends {shape}"),
        _ => format!("sends {shape} with {}", listed(&values)),
    }
}
