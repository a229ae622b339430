//! What a write says beyond its form's values: the part that the pressed control decides.
//!
//! "Save" and "Save as draft" may post the same values to the same address, and differ only in a
//! `draft=1`. That part is the same in any language, so it tells which of them was pressed.

use super::body::Field;
use super::carried::Known;
use super::entries::Content;
use super::form::ControlKind;
use super::objection::Difference;
use super::operation::names_operation;
use super::outgoing::{Channel, Outgoing};
use super::presets;
use super::shape::Intent;
use crate::domain::words::words;

/// A write with more fields of its own sends a whole document, which differs from day to day.
const MOST_FIELDS: usize = 24;
/// With up to this many values of its own, a write is a command, of which every word counts.
const MOST_VALUES_OF_COMMAND: usize = 4;
const LONGEST_WORD: usize = 40;
const LONGEST_NUMBER: usize = 6;
/// These follow the site's language, and not the control.
const LANGUAGE_FIELDS: [&str; 4] = ["lang", "language", "locale", "hl"];

/// The fields that no step entered, and that no control held before the input.
pub fn of(write: &Outgoing, known: Known<'_>) -> Option<Intent> {
    let carried = known.carried_by(write);
    let is_carried = |field: &Field| {
        let mut places = carried.iter().flat_map(|each| &each.fields);
        places.any(|place| *place == field.key())
    };
    let is_own = |field: &&Field| {
        !(field.is_in_path() || field.is_in_list() || names_operation(field))
            && !is_carried(field)
            && !is_held_by_control(field, known)
            && !known.entries.is_in_name(&field.name)
            && !LANGUAGE_FIELDS.contains(&field.leaf().to_lowercase().as_str())
    };

    let own = write.fields.iter().filter(is_own).take(MOST_FIELDS + 1);
    let intent: Intent = own
        .map(|field| (field.key(), lasting_value(field, known).to_owned()))
        .collect();
    (write.is_readable && intent.len() <= MOST_FIELDS).then_some(intent)
}

/// A control's script may set a hidden field just before it submits, so that one's value counts.
fn is_held_by_control(field: &Field, known: Known<'_>) -> bool {
    known.form.controls.iter().any(|control| {
        field.is_from_control(&control.name)
            && (control.kind != ControlKind::Hidden || control.value == field.value)
    })
}

fn lasting_value<'a>(field: &'a Field, known: Known<'_>) -> &'a str {
    let value = field.value.as_str();
    let is_number = value.len() <= LONGEST_NUMBER && value.bytes().all(|b| b.is_ascii_digit());
    // A script may send a secret under any name.
    let mut entries = known.entries.all().iter();
    let may_be_secret = entries.any(|entry| entry.content == Content::Secret && entry.is_pending);

    if (is_word(value) || is_number) && !may_be_secret && presets::may_be_kept(field, known) {
        value
    } else {
        ""
    }
}

fn is_word(value: &str) -> bool {
    let is_letter = |each: char| each.is_ascii_alphabetic() || "._-".contains(each);
    !value.is_empty() && value.len() <= LONGEST_WORD && value.chars().all(is_letter)
}

/// Whether a write asks for just what the recorded one did.
pub fn is_same(recorded: &Intent, write: &Outgoing, known: Known<'_>) -> bool {
    let Some(present) = of(write, known) else {
        return false;
    };
    let follows_record = |name: &str| {
        known.entries.record_varies && words(name).last().is_some_and(|word| word == "id")
    };
    // A form's button adds a field by its name alone. A script's tokens come and go.
    let names_count = write.channel == Channel::Form;

    let is_still_sent = |(name, value): (&String, &String)| {
        let mut sent = write.with_key(name).peekable();
        match sent.peek() {
            None => value.is_empty() && !names_count,
            Some(_) => {
                value.is_empty() || follows_record(name) || sent.any(|each| each.value == *value)
            }
        }
    };
    let is_news = |(name, value): (&String, &String)| {
        !recorded.contains_key(name) && (names_count || !value.is_empty())
    };
    recorded.iter().all(is_still_sent) && !present.iter().any(is_news)
}

/// A word of a recorded command that a write has replaced with another, as `reject` for `approve`.
pub fn contradiction(recorded: &Intent, write: &Outgoing, known: Known<'_>) -> Option<Difference> {
    let values = || recorded.iter().filter(|(_, value)| !value.is_empty());
    if known.entries.record_varies || values().count() > MOST_VALUES_OF_COMMAND {
        return None;
    }

    let present = of(write, known)?;
    values().find_map(|(name, value)| {
        let other = present.get(name)?;
        let differs = is_word(value) && is_word(other) && !other.eq_ignore_ascii_case(value);
        differs.then(|| Difference {
            field: name.clone(),
            recorded: value.clone(),
            present: other.clone(),
        })
    })
}
