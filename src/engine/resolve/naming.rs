//! Names an element for the cache: with variables in place of this run's values, and with no echo
//! of anything that was typed.

use super::target::StepTarget;
use crate::browser::{Page, ReadyElement};
use crate::domain::address::address_pattern;
use crate::domain::element::{Description, Fingerprint, naming};
use crate::domain::routine::{Step, Target, Template};

/// Whether an element will be looked for inside the step's own row or container.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    InStepsScope,
    WholePage,
}

/// The target and fingerprint of the element that stands for the step's own.
pub fn replacement(
    target: &StepTarget<'_>,
    description: &Description,
    has_left_row: bool,
) -> (Target, Fingerprint) {
    let scope = if target.scope().is_some() && !has_left_row {
        Scope::InStepsScope
    } else {
        Scope::WholePage
    };
    let (name, mut fingerprint) = element(target, description, scope);

    // These are about what the step enters, and hold for whichever element takes it.
    fingerprint.origin.clone_from(&target.fingerprint.origin);
    fingerprint.masked = target.fingerprint.masked;
    fingerprint.in_loop_row = target.fingerprint.in_loop_row;
    fingerprint
        .question
        .clone_from(&target.fingerprint.question);
    (name, fingerprint)
}

/// The target and fingerprint of any element that a step's heal uses.
pub fn element(
    target: &StepTarget<'_>,
    description: &Description,
    scope: Scope,
) -> (Target, Fingerprint) {
    let is_value = target.is_read() && target.has_evidence && target.element().label.is_empty();
    let chosen = if is_value {
        naming::name_value(description)
    } else {
        naming::name(description)
    };

    let mut name = chosen.target;
    // In a loop the selector must fit every row, and not only this one.
    let is_in_loops_row = target.values.row.is_some() && !description.rows.is_empty();
    if name.role == "css" && chosen.within.is_none() && is_in_loops_row {
        name = Target::named("css", &description.own_selector);
    }
    if !name.is_selector() {
        put_variables_back(target, &mut name);
    }

    // A heal can't add an `in` to its step. Where the name needs one, the twins are kept in its
    // place.
    let lacks_its_row = chosen.within.is_some() && scope == Scope::WholePage && !is_value;
    let mut fingerprint = if lacks_its_row {
        Fingerprint::new(description, false)
    } else {
        chosen.fingerprint
    };
    remove_this_runs_values(target, &name, &mut fingerprint);
    (name, fingerprint)
}

/// The fingerprint of a hand-written step's element.
pub fn first_fingerprint(
    page: &Page,
    target: &StepTarget<'_>,
    element: &ReadyElement,
    description: &Description,
) -> Fingerprint {
    let is_value =
        target.is_read() && (target.written.is_selector() || target.written.names.is_empty());
    let mut fingerprint = if is_value {
        naming::name_value(description).fingerprint
    } else {
        Fingerprint::new(description, target.scope().is_some())
    };
    fingerprint.in_loop_row = element.in_loop_row;
    fingerprint.page = address_pattern(&page.address());

    remove_this_runs_values(target, target.written, &mut fingerprint);
    fingerprint
}

/// Turns the values of the variables that the step's target and row use back into those variables.
fn put_variables_back(target: &StepTarget<'_>, name: &mut Target) {
    let of_row = target.step.within.iter().flat_map(Target::variables);

    for variable in target.written.variables().chain(of_row) {
        let Some(value) = target.values.variables.get(variable) else {
            continue;
        };
        for part in &mut name.names {
            if let Some(text) = part.as_text() {
                *part = Template::abstracting(text, variable, value);
            }
        }
    }
}

fn remove_this_runs_values(target: &StepTarget<'_>, name: &Target, fingerprint: &mut Fingerprint) {
    let typed = target
        .routine
        .steps
        .iter()
        .flat_map(Step::entries)
        .filter_map(Template::as_text);
    let variables = target.values.variables.values().map(String::as_str);
    fingerprint.forget(&typed.chain(variables).collect::<Vec<_>>());
    fingerprint.origin.clear();

    let element = &mut fingerprint.element;
    if target.values.row.is_some() {
        element.href.clear();
    }
    if name.variables().next().is_some() {
        element.label.clear();
        element.text.clear();
        element.href.clear();
        element.hint.clear();
    }
}
