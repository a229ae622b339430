//! What a write says beyond its form's values: the part that the pressed control decides.
//!
//! "Save" and "Save as draft" may post the same values to the same address, and differ only in a
//! `draft=1`. That part is the same in any language, so it tells which of them was pressed.

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

use super::body::Field;
use super::carried::Known;
use super::entries::Content;
use super::form::ControlKind;
use super::objection::Difference;
use super::operation::names_operation;
use super::outgoing::{Channel, Outgoing};
use super::presets;
use super::shape::{Intent, Shape};
use crate::domain::words::lexicon::Actions;
use crate::domain::words::words;

/// A write with more fields of its own sends a whole document, which differs from day to day.
const MOST_FIELDS: usize = 24;
/// With up to this many values of its own, a write is a command, of which every word counts.
const MOST_VALUES_OF_COMMAND: usize = 4;
const LONGEST_WORD: usize = 40;
const LONGEST_NUMBER: usize = 6;
/// Enough to tell two values apart, and too little to tell what one was.
const DIGEST_BYTES: usize = 2;
/// These follow the site's language, and not the control.
const LANGUAGE_FIELDS: [&str; 4] = ["lang", "language", "locale", "hl"];

/// The fields that no step entered, and that no control held before the input.
pub fn of(write: &Outgoing, known: Known<'_>) -> Option<Intent> {
    let carried = known.carried_by(write);
    let is_carried = |field: &Field| {
        let mut places = carried.iter().flat_map(|each| &each.fields);
        places.any(|place| *place == field.key())
    };
    // A short list is a command, as in a patch. A long one is data.
    let lists_count = write.fields.len() <= MOST_FIELDS;
    let is_own = |field: &&Field| {
        let is_routing = field.is_in_path() || names_operation(field) || is_language(field);
        let is_data = field.is_in_list() && !lists_count;
        let is_forms = is_carried(field) || is_held_by_control(field, known);
        !(is_routing || is_data || is_forms || known.entries.is_in_name(&field.name))
    };

    let own = write.fields.iter().filter(is_own).take(MOST_FIELDS + 1);
    let intent: Intent = own
        .map(|field| (field.name.clone(), lasting_value(field, known)))
        .collect();
    (write.is_readable && intent.len() <= MOST_FIELDS).then_some(intent)
}

/// The words that hidden controls held before the input, as in `audience=staff`.
pub fn modes(write: &Outgoing, known: Known<'_>) -> Intent {
    let is_mode = |field: &&Field| {
        let mut controls = known.form.controls.iter();
        let is_hidden =
            controls.any(|each| each.kind == ControlKind::Hidden && each.name == field.name);
        is_hidden
            && is_short_word(&field.value)
            && !is_language(field)
            && presets::may_be_kept(field, known)
    };
    let modes = write.fields.iter().filter(is_mode).take(MOST_FIELDS);
    modes
        .map(|field| (field.name.clone(), field.value.clone()))
        .collect()
}

fn is_language(field: &Field) -> bool {
    LANGUAGE_FIELDS.contains(&field.leaf().to_lowercase().as_str())
}

/// A control's script may set a hidden field just before it submits, so that one's value counts.
fn is_held_by_control(field: &Field, known: Known<'_>) -> bool {
    known.form.controls.iter().any(|control| {
        field.is_from_control(&control.name)
            && (control.kind != ControlKind::Hidden || control.value == field.value)
    })
}

fn lasting_value(field: &Field, known: Known<'_>) -> String {
    // A script may send a secret under any name.
    let mut entries = known.entries.all().iter();
    let may_be_secret = entries.any(|entry| entry.content == Content::Secret && entry.is_pending);
    if may_be_secret || !presets::is_lasting(field, known) {
        return String::new();
    }
    as_kept(&field.value)
}

fn as_kept(value: &str) -> String {
    let is_number = value.len() <= LONGEST_NUMBER && value.bytes().all(|b| b.is_ascii_digit());
    if is_short_word(value) || is_number {
        return value.to_owned();
    }
    format!(
        "#{}",
        HEXLOWER.encode(&Sha256::digest(value)[..DIGEST_BYTES])
    )
}

/// Whether a value is written as a command's name is, with no digits or spaces.
pub fn is_word(value: &str) -> bool {
    let is_letter = |each: char| each.is_ascii_alphabetic() || "._-".contains(each);
    !value.is_empty() && value.chars().all(is_letter)
}

fn is_short_word(value: &str) -> bool {
    value.len() <= LONGEST_WORD && is_word(value)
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
        let mut sent = write
            .fields
            .iter()
            .filter(|each| each.name == *name)
            .peekable();
        match sent.peek() {
            None => value.is_empty() && !names_count,
            Some(_) => {
                value.is_empty()
                    || follows_record(name)
                    || sent.any(|each| as_kept(&each.value) == *value)
            }
        }
    };
    let is_news = |(name, value): (&String, &String)| {
        !recorded.contains_key(name) && (names_count || !value.is_empty())
    };
    recorded.iter().all(is_still_sent) && !present.iter().any(is_news)
}

/// A word of a recorded command that a write has replaced with another, as `reject` for `approve`.
pub fn contradiction(shape: &Shape, write: &Outgoing, known: Known<'_>) -> Option<Difference> {
    let values = || {
        shape
            .intent
            .iter()
            .flatten()
            .filter(|(_, value)| !value.is_empty())
    };
    // A record that varies brings its own words, of which only an action's can be compared.
    let is_comparable = |(_, value): &(&String, &String)| {
        !known.entries.record_varies || !Actions::of(value).is_empty()
    };
    let is_command = values().count() <= MOST_VALUES_OF_COMMAND;
    let own = values().filter(|_| is_command);
    let modes = shape.modes.iter().filter(|_| known.entries.is_rerouted);

    own.chain(modes)
        .filter(is_comparable)
        .find_map(|(name, value)| {
            let sent = write.fields.iter().find(|field| field.name == *name)?;
            let other = &sent.value;
            let differs =
                is_short_word(value) && is_short_word(other) && !other.eq_ignore_ascii_case(value);
            (differs && presets::is_lasting(sent, known)).then(|| Difference {
                field: name.clone(),
                recorded: value.clone(),
                present: other.clone(),
            })
        })
}
