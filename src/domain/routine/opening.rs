//! The steps with which a routine signs in before its work, and which the rows of a batch can share.

use std::collections::BTreeMap;

use super::{Action, Gesture, Routine, Step, Template, Values};

/// The index of the first step after the routine's opening sign-in. There is none if a step up to
/// there does anything that a row would miss.
pub fn end_of_sign_in(routine: &Routine) -> Option<usize> {
    let steps = &routine.steps;
    let first = steps.iter().position(|step| step.sign_in)?;

    let mut end = first;
    for (index, step) in steps.iter().enumerate() {
        if index >= end && !step.sign_in {
            break;
        }
        // A branch is left out as a whole. A `use` is entered either way.
        let inner = match step.action {
            Action::Use(..) => 0,
            _ => step.inner,
        };
        end = end.max(index + inner + 1);
    }

    let can_be_left_out = steps.get(..end)?.iter().all(only_leads_in);
    (can_be_left_out && end < steps.len()).then_some(end)
}

fn only_leads_in(step: &Step) -> bool {
    let has_no_result = match &step.action {
        Action::On(_, gesture) => !matches!(gesture, Gesture::Read(_)),
        action => matches!(
            action,
            Action::Open(_) | Action::Use(..) | Action::Press(_) | Action::If(_)
        ),
    };
    has_no_result && !step.is_changing() && step.then.download.is_none()
}

/// The values that say who a run signs in as, and where. Only runs that agree in them may share a
/// sign-in or a cache.
pub fn identity_of(routine: &Routine, values: &Values) -> BTreeMap<String, String> {
    let opening = &routine.steps[..end_of_sign_in(routine).unwrap_or_default()];
    let templates = opening.iter().flat_map(Step::templates);
    let names = (templates.chain(routine.browser.templates())).flat_map(Template::variables);

    let value_of = |name: &str| Some((name.to_owned(), values.variables.get(name)?.clone()));
    names.filter_map(value_of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::routine::parse;

    const OPEN: &str = "{ open: 'https://a.example/' }";
    const NAME: &str = "{ fill: 'textbox \"Name\"', with: '${user}', sign_in: true }";
    const SUBMIT: &str = "{ click: 'button \"Sign in\"', sign_in: true }";
    const WORK: &str = "{ fill: 'textbox \"Note\"', with: '${note}' }";

    fn routine(steps: &[&str]) -> Routine {
        let steps = steps.join(", ");
        let text = format!("retread: 1\ninputs: {{ user: , note: }}\nsteps: [{steps}]");
        parse(&text).unwrap()
    }

    #[test]
    fn the_sign_in_ends_before_the_first_work() {
        assert_eq!(
            end_of_sign_in(&routine(&[OPEN, NAME, SUBMIT, WORK])),
            Some(3)
        );
        assert_eq!(end_of_sign_in(&routine(&[OPEN, WORK])), None);
        assert_eq!(end_of_sign_in(&routine(&[OPEN, NAME, SUBMIT])), None);
    }

    #[test]
    fn a_branch_that_holds_it_is_part_of_it() {
        let branch = format!("{{ if: 'textbox \"Name\"', steps: [{NAME}, {SUBMIT}, {OPEN}] }}");

        assert_eq!(end_of_sign_in(&routine(&[OPEN, &branch, WORK])), Some(5));
    }

    #[test]
    fn a_step_with_a_result_before_it_keeps_it_from_being_shared() {
        for step in [
            "{ read: heading, as: title }",
            "{ click: 'button \"Order\"' }",
        ] {
            assert_eq!(
                end_of_sign_in(&routine(&[OPEN, step, NAME, SUBMIT, WORK])),
                None
            );
        }
    }

    #[test]
    fn only_the_values_up_to_its_end_are_the_identity() {
        let mut values = Values::default();
        for name in ["user", "note"] {
            values.variables.insert(name.into(), "x".into());
        }

        let identity = identity_of(&routine(&[OPEN, NAME, SUBMIT, WORK]), &values);

        assert_eq!(identity.into_keys().collect::<Vec<_>>(), ["user"]);
    }
}
