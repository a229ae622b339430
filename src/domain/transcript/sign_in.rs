//! Finds the steps that only sign in, which a run skips when it is signed in already.
//!
//! The search starts at a password and widens: to its form, then back to a page for the user name
//! and a link to the form, and forward to a one-time code. Skipping a step that does more would
//! lose work, so any doubt leaves the steps unmarked.

use std::ops::RangeInclusive;

use super::variables::SecretPurpose;
use crate::domain::element::Element;
use crate::domain::routine::{Gesture, Step};
use crate::domain::words::lexicon::{self, Actions};

/// A sign-in form asks for no more than a user name, a password and an organisation or code.
const MOST_FIELDS: usize = 3;

/// The steps on one form, by their indices.
#[derive(Clone, Copy)]
struct Form {
    first: usize,
    submit: usize,
}

/// Marks each run of steps that only signs in. `purposes` has an entry for each step.
pub fn mark(steps: &mut [Step], purposes: &[SecretPurpose]) {
    for index in 0..steps.len() {
        let enters_password = enters_secret(&steps[index]) && purposes[index].is_password();
        if enters_password && let Some(range) = sign_in_around(steps, purposes, index) {
            for step in &mut steps[range] {
                step.sign_in = true;
            }
        }
    }
}

/// The steps around one password, or none if they do more than sign in.
fn sign_in_around(
    steps: &[Step],
    purposes: &[SecretPurpose],
    password: usize,
) -> Option<RangeInclusive<usize>> {
    let form = form_around(steps, password)?;
    let entries = &steps[form.first..form.submit];
    let submit = &steps[form.submit];
    let sets_password = purposes[form.first..form.submit].contains(&SecretPurpose::NewPassword);
    if sets_password || !could_sign_in(entries, submit) {
        return None;
    }

    let mut first = form.first;
    if count_fills(entries) == 1 {
        if ends_with_user_name_page(&steps[..first]) {
            first -= 2;
        } else if !lexicon::names_sign_in(label(submit)) {
            // A password alone may be confirming something else.
            return None;
        }
    }
    if steps[..first].last().is_some_and(opens_sign_in) {
        first -= 1;
    }

    let has_code = purposes
        .get(form.submit + 1)
        .is_some_and(|purpose| purpose.is_one_time_code());
    let last = if has_code {
        end_of_code(steps, form.submit + 1)
    } else {
        form.submit
    };
    Some(first..=last)
}

fn form_around(steps: &[Step], password: usize) -> Option<Form> {
    let before_form = steps[..password].iter().rposition(|step| !is_on_form(step));
    Some(Form {
        first: before_form.map_or(0, |index| index + 1),
        submit: submit_from(steps, password)?,
    })
}

/// The index of the step that submits the form which the step at `start` is on.
fn submit_from(steps: &[Step], start: usize) -> Option<usize> {
    let index = (start..steps.len()).find(|&index| !is_on_form(&steps[index]))?;
    steps[index].triggers().then_some(index)
}

/// Whether a form with these entries, submitted like this, does nothing but sign in.
///
/// A password may as well confirm a payment. So either the form says that it signs in, or it asks
/// for nothing else but who the person is.
fn could_sign_in(entries: &[Step], submit: &Step) -> bool {
    // Enter is pressed in a field, whose label says nothing about what the form does.
    let by_key_press = matches!(submit.gesture(), Some(Gesture::Press(_)));
    let button = if by_key_press { "" } else { label(submit) };
    let named = Actions::of(button);

    let does_more = named.is_harmful() || entries.iter().any(enters_content);
    if count_fills(entries) > MOST_FIELDS || does_more {
        return false;
    }
    if lexicon::names_sign_in(button) {
        return !lexicon::adds_action("Sign in and continue", button);
    }

    let is_neutral = named.is_empty() || named.includes("proceed") || named.includes("approve");
    let secrets = entries.iter().filter(|step| enters_secret(step)).count();
    is_neutral && secrets == 1 && (is_called_sign_in(submit) || only_identifies(entries, submit))
}

/// Whether the form's heading, its id or the address that it posts to says that it signs in.
fn is_called_sign_in(submit: &Step) -> bool {
    let form = element(submit).map_or("", |element| &element.form);
    let mut writes = submit
        .effect()
        .into_iter()
        .flat_map(|effect| effect.changing_writes());

    let title = title(submit);
    (lexicon::names_sign_in(title) && !Actions::of(title).is_harmful())
        || lexicon::names_sign_in(form)
        || writes.any(|write| lexicon::names_sign_in(&write.to_string()))
}

/// Whether a form asks only who the person is, under no heading such as "Change email".
fn only_identifies(entries: &[Step], submit: &Step) -> bool {
    let asks_for_more = |step: &Step| {
        let takes_value = is_fill(step) || matches!(step.gesture(), Some(Gesture::Select(_)));
        takes_value && !enters_secret(step) && !asks_for_identity(step)
    };
    let title = title(submit);
    let named = Actions::of(title);
    let has_other_purpose =
        !lexicon::only_looks(title) || named.includes("edit") || named.includes("new");

    !entries.iter().any(asks_for_more) && !has_other_purpose
}

fn asks_for_identity(step: &Step) -> bool {
    element(step).is_some_and(|field| lexicon::asks_for_identity(&field.label, &field.field))
}

/// Whether a step writes a text, which no sign-in asks for.
fn enters_content(step: &Step) -> bool {
    element(step).is_some_and(|field| field.tag == "textarea" || field.is_editor())
}

/// Whether the last two steps give a user name and go on.
fn ends_with_user_name_page(steps: &[Step]) -> bool {
    let [.., user_name, next] = steps else {
        return false;
    };
    let is_enter =
        matches!(next.gesture(), Some(Gesture::Press(key_press)) if key_press.is("Enter"));
    let goes_on = is_enter || actions(next).includes("proceed");
    let is_about_user =
        is_called_sign_in(next) || only_identifies(std::slice::from_ref(user_name), next);

    is_fill(user_name) && goes_on && is_about_user
}

fn opens_sign_in(step: &Step) -> bool {
    step.triggers() && lexicon::names_sign_in(label(step))
}

/// The index of the last step of entering the one-time code at `code`. Some forms submit
/// themselves at the last digit.
fn end_of_code(steps: &[Step], code: usize) -> usize {
    let submitted_itself = steps[code]
        .effect()
        .is_some_and(|effect| effect.loads || effect.changing_writes().next().is_some());
    if submitted_itself {
        code
    } else {
        submit_from(steps, code).unwrap_or(code)
    }
}

fn is_on_form(step: &Step) -> bool {
    let enters_value = matches!(
        step.gesture(),
        Some(Gesture::Fill(_) | Gesture::Check(_) | Gesture::Select(_))
    );
    enters_value || only_shows_or_hides(step)
}

/// Whether it is a click such as "Show password".
fn only_shows_or_hides(step: &Step) -> bool {
    let stays_on_page = step.effect().is_some_and(|effect| {
        effect.requests.is_empty() && !effect.loads && !effect.closes_tab && !effect.opens_tab
    });
    stays_on_page && (actions(step).includes("view") || label(step).eq_ignore_ascii_case("hide"))
}

fn element(step: &Step) -> Option<&Element> {
    step.fingerprint().map(|known| &known.element)
}

fn label(step: &Step) -> &str {
    element(step).map_or("", |element| &element.label)
}

/// The title of the dialog that a step's target is in, or else the heading above it.
fn title(step: &Step) -> &str {
    element(step).map_or("", |element| {
        element.dialog.as_ref().unwrap_or(&element.section)
    })
}

fn actions(step: &Step) -> Actions {
    Actions::of(label(step))
}

fn enters_secret(step: &Step) -> bool {
    !step.secrets().is_empty()
}

fn is_fill(step: &Step) -> bool {
    matches!(step.gesture(), Some(Gesture::Fill(_)))
}

fn count_fills(steps: &[Step]) -> usize {
    steps.iter().filter(|step| is_fill(step)).count()
}
