//! Hands each input that a page reports to the code for its kind.

use super::drafts::{Drafts, FirstKey};
use super::event::{Context, Input};
use super::keyboard::{FieldValue, SecretValue};
use super::pointer::Press;
use super::variables::{SecretPurpose, Variables};
use super::{controls, copies, effects, keyboard, keypad, picks, pointer};
use crate::domain::routine::Gesture;

/// Adds to the drafts or revises them. Returns something to tell the person, if there is anything.
pub fn apply(
    drafts: &mut Drafts,
    variables: &mut Variables,
    input: Input,
    context: &Context,
) -> Option<&'static str> {
    match input {
        Input::Press {
            target,
            button,
            modifiers,
            at,
            editor,
            on_keypad,
        } => {
            let press = Press {
                button,
                modifiers,
                at,
                in_editor: editor,
                on_keypad,
            };
            pointer::pressed(drafts, &target, &press, context);
        }
        Input::Double => pointer::doubled(drafts),
        Input::Held { ms } => pointer::held(drafts, ms),
        Input::Drag { to, at } => pointer::dragged(drafts, &to, at, context),
        Input::Selected => pointer::selected_text(drafts),
        Input::Hover { target } => {
            drafts.add_on(&target, Gesture::Hover, context);
        }

        Input::Key {
            target,
            key,
            listing,
        } => {
            return keyboard::pressed(drafts, target.as_ref(), &key, listing, context);
        }
        Input::Typing => drafts.first_key = Some(FirstKey::at(context.at_ms)),
        Input::LineBreak => keyboard::broke_line(drafts),
        Input::Value {
            target,
            value,
            typed,
            masked,
            pasted,
            ..
        } => {
            let value = FieldValue {
                shown: value,
                typed,
                masked,
                pasted,
            };
            keyboard::filled(drafts, &target, &value, context);
        }
        Input::Secret {
            target,
            purpose,
            value,
            boxed,
        } => {
            let purpose = if boxed {
                SecretPurpose::CodeBoxes
            } else {
                SecretPurpose::from_autocomplete(&purpose)
            };
            let empty = value.is_empty();
            let value = SecretValue { purpose, empty };
            keyboard::filled_secret(drafts, variables, &target, value, context);
        }
        Input::SecretKey {
            target, continues, ..
        } => keypad::entered(drafts, variables, &target, continues, context),
        Input::Text {
            target,
            text,
            pasted,
        } => {
            if pasted {
                keyboard::pasted_in_editor(drafts, &target, &text, context);
            } else {
                keyboard::typed_in_editor(drafts, &target, &text, context);
            }
        }
        Input::Copied {
            target,
            text,
            whole,
        } => {
            copies::copied(drafts, variables, &target, text, &whole, context);
        }

        Input::Chosen { target, options } => controls::chose(drafts, &target, options, context),
        Input::Checked { target, checked } => controls::toggled(drafts, &target, checked, context),
        Input::Files { target, paths, .. } => {
            controls::chose_files(drafts, &target, &paths, context)
        }

        Input::Seen(seen) => effects::seen(drafts, seen, context),
        Input::Form(form) => drafts.note_form(form),
        Input::Picked { tool, target } => {
            return picks::picked(drafts, variables, tool, &target, context);
        }
    }
    None
}
