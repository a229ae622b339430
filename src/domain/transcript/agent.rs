//! An agent's actions. Each is one intention already, so only its values need work.

use super::drafts::Drafts;
use super::event::Context;
use super::variables::{SecretPurpose, Variable, Variables};
use crate::domain::element::Description;
use crate::domain::routine::{Gesture, Part, Template};

pub fn acted(
    drafts: &mut Drafts,
    variables: &Variables,
    target: &Description,
    mut gesture: Gesture,
    context: &Context,
) {
    match &mut gesture {
        Gesture::Fill(value) | Gesture::Type(value) => {
            let is_literal = value.as_text().is_some_and(|text| !text.is_empty());
            if target.element.secret && is_literal {
                let name = variables.secret_name(target, SecretPurpose::Other, drafts.steps());
                *value = Template::of(Part::Secret(name));
            } else {
                substitute_input(value, &variables.inputs);
            }
        }
        Gesture::Select(values) => {
            for value in values {
                substitute_input(value, &variables.inputs);
            }
        }
        _ => {}
    }

    // A field that is filled twice running is one step.
    if matches!(gesture, Gesture::Fill(_)) {
        drafts.set_value(target, gesture, context);
    } else {
        drafts.add_on(target, gesture, context);
    }
}

/// Writes a literal value in terms of the first input whose value it contains.
fn substitute_input(value: &mut Template, inputs: &[Variable]) {
    let Some(text) = value.as_text() else {
        return;
    };

    let with_input = inputs
        .iter()
        .map(|input| Template::abstracting(text, &input.name, &input.value))
        .find(|template| template.as_text().is_none());
    if let Some(template) = with_input {
        *value = template;
    }
}
