//! The toolbar's tools, each of which the person applies by picking an element.
//!
//! Each function returns something to tell the person, if the tool could not be applied.

use super::drafts::Drafts;
use super::event::{Context, Tool};
use super::variables::{SecretPurpose, Variable, Variables};
use crate::domain::element::{Description, Element};
use crate::domain::routine::{Check, Gesture, Part, Reading, Step, Template};

const NOT_TYPED_TEXT: &str = "Only typed text can be a secret.";

/// A literal value that was entered into a field.
struct Entry {
    /// The index of the draft that enters it.
    index: usize,
    value: String,
}

pub fn picked(
    drafts: &mut Drafts,
    variables: &mut Variables,
    tool: Tool,
    target: &Description,
    context: &Context,
) -> Option<&'static str> {
    match tool {
        Tool::Expect => {
            drafts.add_on(target, Gesture::Expect(Check::Present), context);
            None
        }
        Tool::Read => read(drafts, variables, target, context),
        Tool::Input => make_input(drafts, variables, &target.element),
        Tool::Secret => make_secret(drafts, variables, target),
    }
}

fn read(
    drafts: &mut Drafts,
    variables: &Variables,
    target: &Description,
    context: &Context,
) -> Option<&'static str> {
    if target.element.secret {
        return Some("A secret field can't be read.");
    }

    let reading = Reading {
        name: variables.unused_name(&target.element, "value", drafts.steps()),
        ..Reading::default()
    };
    drafts.add_on(target, Gesture::Read(reading), context);
    None
}

fn make_input(
    drafts: &mut Drafts,
    variables: &mut Variables,
    field: &Element,
) -> Option<&'static str> {
    let Some(Entry { index, value }) = last_entry(drafts, field) else {
        return Some("Fill the field in first, then make it an input.");
    };

    let name = variables.unused_name(field, "value", drafts.steps());
    let template = Template::of(Part::Variable(name.clone()));
    variables.inputs.push(Variable { name, value });

    match drafts.list[index].gesture_mut()? {
        Gesture::Fill(value) | Gesture::Type(value) | Gesture::Add(value, _) => *value = template,
        Gesture::Select(values) | Gesture::Upload(values) => *values.first_mut()? = template,
        _ => return Some(NOT_TYPED_TEXT),
    }
    None
}

fn make_secret(
    drafts: &mut Drafts,
    variables: &mut Variables,
    target: &Description,
) -> Option<&'static str> {
    // The page scripts have marked the field as secret themselves.
    let Some(Entry { index, value }) = last_entry(drafts, &target.element) else {
        return Some("What you type there will be a secret.");
    };

    let name = variables.secret_name(target, SecretPurpose::Other, drafts.steps());
    variables.secrets.add(&value);
    variables.secrets.by_name.insert(name.clone(), value);

    match drafts.list[index].gesture_mut()? {
        Gesture::Fill(value) | Gesture::Type(value) | Gesture::Add(value, _) => {
            *value = Template::of(Part::Secret(name))
        }
        _ => return Some(NOT_TYPED_TEXT),
    }
    None
}

/// What was last entered into a field, unless that is a variable or a secret already.
fn last_entry(drafts: &Drafts, field: &Element) -> Option<Entry> {
    // An element's number is unique only within one document, so the label must agree too.
    let has_label = |step: &Step| {
        step.fingerprint()
            .is_some_and(|known| known.element.label == field.label)
    };
    let index = drafts.list.iter().rposition(|draft| {
        draft.node == field.node && has_label(&draft.step) && !draft.step.entries().is_empty()
    })?;

    let entries = drafts.list[index].step.entries();
    let value = entries.first()?.as_text()?.to_owned();
    Some(Entry { index, value })
}
