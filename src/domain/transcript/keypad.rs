//! A secret that is clicked on an on-screen keypad. The clicks would spell it out, so they become
//! one `type` step on the pad.

use super::drafts::Drafts;
use super::event::Context;
use super::variables::{SecretPurpose, Variables};
use crate::domain::element::{Description, Kind};
use crate::domain::routine::{Gesture, Part, Template};

/// Takes in a key that has entered a character of a secret. With `continues`, it is not the first.
pub fn entered(
    drafts: &mut Drafts,
    variables: &Variables,
    pad: &Description,
    continues: bool,
    context: &Context,
) {
    // Its press was drafted as a click if the page had yet to show what the key does.
    drafts.list.pop_if(|last| last.may_spell_secret);

    if continues && let Some(index) = secret_being_entered(drafts, pad, context) {
        // A replay enters the secret as it ended up, and needs none of the corrections.
        drafts.list.truncate(index + 1);
        drafts.list[index].input_at_ms = context.at_ms;
        return;
    }

    let pad = without_key_order(pad);
    let name = variables.secret_name(&pad, SecretPurpose::Keypad, drafts.steps());
    let secret = Template::of(Part::Secret(name));
    drafts
        .add_on(&pad, Gesture::Type(secret), context)
        .secret_purpose = SecretPurpose::Keypad;
}

/// The index of the pad's step, if only clicks that sent nothing have come since.
fn secret_being_entered(drafts: &Drafts, pad: &Description, context: &Context) -> Option<usize> {
    let index = drafts
        .list
        .iter()
        .rposition(|draft| !draft.is_pointer_press() || draft.had_consequence())?;
    let draft = &drafts.list[index];
    (draft.secret_purpose == SecretPurpose::Keypad && draft.is_on(pad, context)).then_some(index)
}

/// The pad without the facts that are made of its keys, since many pads shuffle those.
fn without_key_order(pad: &Description) -> Description {
    let mut pad = pad.clone();
    let element = &mut pad.element;
    element.text.clear();
    element.hint.clear();
    if element.kind() == Kind::Content {
        element.label.clear();
        pad.twins.clear();
    }
    pad.near.retain(|other| other.label.chars().count() > 1);
    pad
}
