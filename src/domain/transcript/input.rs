//! Hands each input that a page reports to the code for its kind.

use super::doubts::{Doubt, Gap};
use super::drafts::{Drafts, FirstKey};
use super::event::{Context, Input};
use super::fields::FieldValue;
use super::keyboard::{Key, SecretValue};
use super::pointer::Press;
use super::variables::{SecretPurpose, Variables};
use super::{controls, copies, effects, fields, keyboard, keypad, picks, pointer, selections};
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
            part,
            caret,
        } => {
            let press = Press {
                button,
                modifiers,
                at,
                in_editor: editor,
                on_keypad,
                part,
                caret,
            };
            pointer::pressed(drafts, &target, &press, context);
        }
        Input::Double => pointer::doubled(drafts),
        Input::DoubleOnOption { target } => pointer::doubled_on_option(drafts, &target, context),
        Input::LineChosen { at, caret } => pointer::chose_line(drafts, at, caret),
        Input::Held { ms } => pointer::held(drafts, ms),
        Input::Drag { to, at } => pointer::dragged(drafts, &to, at, context),
        Input::Selected => pointer::selected_text(drafts),
        Input::UsedSelection {
            target,
            words,
            is_exact,
            ms_ago,
        } => {
            let draft = selections::used(drafts, &target, words, ms_ago, context);
            draft.doubt_if(!is_exact, Doubt::SelectionUnclear);
        }
        Input::UsedWord { word, place } => selections::used_word(drafts, word, place),
        Input::Hover { target } => {
            drafts.add_on(&target, Gesture::Hover, context);
        }

        Input::Key {
            target,
            key,
            listing,
            picks,
        } => {
            let key = Key {
                name: key,
                tab_acts: listing,
                picks,
            };
            return keyboard::pressed(drafts, target.as_ref(), &key, context);
        }
        Input::TabTaken => keyboard::tab_taken(drafts),
        Input::Typing => drafts.first_key = Some(FirstKey::at(context.at_ms)),
        Input::LineBreak => keyboard::broke_line(drafts),
        Input::Value {
            target,
            value,
            original,
            keyed,
            typed,
            masked,
            first,
            pasted,
        } => {
            let value = FieldValue {
                shown: value,
                original,
                keyed,
                first,
                typed,
                masked,
                pasted,
            };
            fields::filled(drafts, &target, &value, context);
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
            let secret = SecretValue { purpose, empty };
            keyboard::filled_secret(drafts, variables, &target, secret, context);
            name_last_secret(drafts, variables, value);
        }
        Input::SecretKey {
            target,
            value,
            continues,
        } => {
            keypad::entered(drafts, variables, &target, continues, context);
            name_last_secret(drafts, variables, value);
        }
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
        Input::CopiedByPage {
            source,
            text,
            whole,
        } => copies::copied_by_page(drafts, variables, source.as_ref(), text, &whole, context),

        Input::Rewritten {
            target,
            caret,
            ms_ago,
        } => fields::rewritten(drafts, &target, caret, ms_ago, context),
        Input::Unexplained { target } => {
            drafts.note_gap(context.at_ms, Gap::ChangedField(target.element.to_string()));
        }
        Input::Chosen { target, options } => controls::chose(drafts, &target, options, context),
        Input::Checked { target, checked } => controls::toggled(drafts, &target, checked, context),
        Input::Files { target, paths, .. } => {
            controls::chose_files(drafts, &target, &paths, context)
        }

        Input::Seen(seen) => effects::seen(drafts, seen, context),
        Input::Form(form) => drafts.note_form(form),
        Input::Picked { tool, target, text } => {
            return picks::picked(drafts, variables, tool, &target, text, context);
        }
    }
    None
}

/// A one-time code is left out, since it would not work again.
fn name_last_secret(drafts: &Drafts, variables: &mut Variables, value: String) {
    let last = drafts.list.last();
    if let Some(last) = last.filter(|last| !last.secret_purpose.is_one_time_code())
        && let Some(name) = last.step.secrets().first()
    {
        variables.secrets.by_name.insert((*name).to_owned(), value);
    }
}
