//! The toolbar's tools, each of which the person applies by picking an element.
//!
//! Each function returns something to tell the person, if the tool could not be applied.

use super::drafts::Drafts;
use super::event::{Context, Tool};
use super::variables::{SecretPurpose, Variables};
use super::{new_inputs, rows};
use crate::domain::element::{Description, Element};
use crate::domain::routine::{Check, Gesture, Part, Reading, Template};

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
    text: String,
    context: &Context,
) -> Option<&'static str> {
    match tool {
        Tool::Expect => {
            drafts.add_on(target, Gesture::Expect(Check::Present), context);
            None
        }
        Tool::Read => read(drafts, variables, target, text, context),
        Tool::Next => Some(rows::page_with(&mut drafts.list, target)),
        Tool::Input => make_input(drafts, variables, &target.element),
        Tool::Secret => make_secret(drafts, variables, target),
    }
}

fn read(
    drafts: &mut Drafts,
    variables: &Variables,
    target: &Description,
    text: String,
    context: &Context,
) -> Option<&'static str> {
    if target.element.secret {
        return Some("A secret field can't be read.");
    }

    let reading = Reading {
        name: variables.unused_name(&target.element, "value", drafts.steps()),
        ..Reading::default()
    };
    drafts
        .add_on(target, Gesture::Read(reading), context)
        .picked_text = Some(text);
    None
}

fn make_input(
    drafts: &mut Drafts,
    variables: &mut Variables,
    field: &Element,
) -> Option<&'static str> {
    let index = new_inputs::last_for(drafts, field);
    Some(
        match index.and_then(|index| new_inputs::make(drafts, variables, index)) {
            Some(_) => "That is now an input.",
            None => "Fill the field in first, then make it an input.",
        },
    )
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
    let index = new_inputs::last_for(drafts, field)?;
    let entries = drafts.list[index].step.entries();
    let value = entries.first()?.as_text()?.to_owned();
    Some(Entry { index, value })
}
