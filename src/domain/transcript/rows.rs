//! Turns "this row" into "the first row" or "every row".
//!
//! The person works on one row, and then says what it stands for. That only marks the drafts. The
//! steps are rewritten, and loops built around them, when the routine is finished.

use super::draft::Draft;
use super::event::Rows;
use crate::domain::element::Evidence;
use crate::domain::element::Row;
use crate::domain::routine::{Action, Each, Items, Part, Step, Target, Template, goal};
use crate::domain::rows::container;

/// Whether the steps that come next go into a loop.
pub fn is_loop_open(drafts: &[Draft]) -> bool {
    drafts
        .iter()
        .rev()
        .take_while(|draft| !draft.ends_loop)
        .any(|draft| draft.stands_for == Some(Rows::Every))
}

/// Whether a step has worked on a row since the person last said what a row stands for.
pub fn can_generalise(drafts: &[Draft]) -> bool {
    drafts
        .iter()
        .rev()
        .take_while(|draft| !draft.ends_loop && draft.stands_for.is_none())
        .any(|draft| draft.row.is_some())
}

/// Ends the open loop, or else marks the steps on the row that was used last. Returns what to tell
/// the person.
pub fn generalise(drafts: &mut [Draft], rows: Rows) -> &'static str {
    if is_loop_open(drafts) {
        if let Some(last) = drafts.last_mut() {
            last.ends_loop = true;
        }
        return "The loop ends here.";
    }

    let last_loop_end = drafts.iter().rposition(|draft| draft.ends_loop);
    let drafts = &mut drafts[last_loop_end.map_or(0, |index| index + 1)..];
    let Some(example) = drafts.iter().rfind(|draft| draft.row.is_some()).cloned() else {
        return "Do something in a row first.";
    };
    if rows == Rows::First && example.step.within.is_none() {
        return "Only a control with the same name in each row can stand for the first row's.";
    }

    for draft in drafts {
        if on_same_row(draft, &example) {
            draft.stands_for = Some(rows);
        }
    }

    match rows {
        Rows::First => "That step now takes the first row.",
        Rows::Every => {
            "From that step on, this is done for every row. \
             Press “End loop” when one row is done."
        }
    }
}

fn on_same_row(one: &Draft, other: &Draft) -> bool {
    let (Some(row), Some(other_row)) = (&one.row, &other.row) else {
        return false;
    };

    // A step has no `in` where its target's own name identifies the row.
    let scopes_agree = match (&one.step.within, &other.step.within) {
        (Some(scope), Some(other_scope)) => scope == other_scope,
        _ => true,
    };
    row.list == other_row.list && first_text(row) == first_text(other_row) && scopes_agree
}

fn first_text(row: &Row) -> Option<&str> {
    row.cells.first().map(|cell| cell.text.as_str())
}

/// The steps, with a `for_each` before those that the person made a loop of, and a
/// `repeat_until` before a refresh. `drafts` has the draft of each step.
pub fn with_loops(steps: Vec<Step>, drafts: &[Draft]) -> Vec<Step> {
    let mut all = Vec::new();
    let following: Vec<Step> = steps.iter().skip(1).cloned().collect();
    // The index in `all` of the `for_each` that is open.
    let mut open_loop = None;

    for (index, (mut step, draft)) in steps.into_iter().zip(drafts).enumerate() {
        let starts_loop = open_loop.is_none() && draft.stands_for == Some(Rows::Every);
        if starts_loop && let Some(row) = &draft.row {
            open_loop = Some(all.len());
            all.push(loop_over(row, step.frame.clone()));
        }

        if let Some(rows) = draft.stands_for {
            rewrite_for_any_row(&mut step, draft, rows);
        }
        let repeat = draft.repeat.as_ref().zip(following.get(index));
        all.extend(repeat.and_then(|(repeat, next)| repeat.step(next)));
        all.push(step);

        if let Some(start) = open_loop {
            all[start].inner = all.len() - start - 1;
        }
        if draft.ends_loop {
            open_loop = None;
        }
    }
    all
}

/// A `for_each` over the list that `row` is in, with no steps inside yet.
fn loop_over(row: &Row, frame: Option<String>) -> Step {
    let (list_role, list_name) = &row.list;
    let (label, columns, alike) = &row.list_evidence;
    let each = Each {
        items: Items::OnPage(Target::named("row", "")),
        ..Each::default()
    };
    Step {
        goal: Some("For each row".into()),
        within: Some(Target::named(list_role, list_name)),
        frame,
        evidence: Some(Evidence {
            fingerprint: Some(container::fingerprint(label, columns, *alike)),
            ..Evidence::default()
        }),
        ..Step::new(Action::Each(Box::new(each)))
    }
}

fn rewrite_for_any_row(step: &mut Step, draft: &Draft, rows: Rows) {
    // A target whose own name identified the row takes its name from each row's cell.
    if step.within.is_none()
        && let Action::On(target, _) = &mut step.action
        && let Some(row) = &draft.row
    {
        let column = row.column.replace('}', "");
        target.names = vec![Template::of(Part::Variable(format!("row.{column}")))];
    }

    step.within = match rows {
        Rows::First => Some(Target {
            nth: Some(1),
            ..Target::named("row", "")
        }),
        // The loop supplies the row.
        Rows::Every => None,
    };

    forget_recorded_row(step);
    let fingerprint = step
        .evidence
        .as_mut()
        .and_then(|evidence| evidence.fingerprint.as_mut());
    if let Some(fingerprint) = fingerprint {
        fingerprint.in_loop_row = rows == Rows::Every;
    }
    step.goal = Some(goal::describe(step));
}

/// Removes the evidence that holds only for the row that was recorded.
fn forget_recorded_row(step: &mut Step) {
    step.then.see = None;
    let Some(evidence) = &mut step.evidence else {
        return;
    };

    evidence.effect.see.clear();
    if let Some(fingerprint) = &mut evidence.fingerprint {
        fingerprint.twins.clear();
        fingerprint.place = None;
        fingerprint.scroll = None;
        fingerprint.element.href.clear();
    }
}
