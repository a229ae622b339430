//! What the person saw in a form and left alone: preset controls, and hidden values that the page
//! also shows in words.

use std::collections::{BTreeMap, BTreeSet};

use super::body::Field;
use super::carried::{Known, spells};
use super::entries::{Content, tick_words};
use super::form::{Control, ControlKind};
use super::objection::Difference;
use super::operation::names_operation;
use super::outgoing::Outgoing;
use super::shape::{Fit, Kept, Shape};
use super::spelling::{is_distinctive, is_same, varies_by_itself};
use crate::domain::words::{REDACTED, squash, words};

/// A longer value is a text that others may edit, and no setting.
const LONGEST_KEPT: usize = 80;
const MOST_KEPT: usize = 40;
/// A field with one of these in its name is never stored, whatever the page does with it.
const SECRET_WORDS: [&str; 9] = [
    "password", "passwd", "pass", "secret", "token", "csrf", "key", "pin", "otp",
];

/// The values of a write that the person left alone, by field.
pub fn kept_in(write: &Outgoing, known: Known<'_>) -> BTreeMap<String, Kept> {
    let is_single = |field: &Field| {
        let namesakes = write.fields.iter().filter(|other| other.name == field.name);
        namesakes.count() == 1
    };
    let fields = write.fields.iter().filter(|field| !field.is_in_list());
    let kept = fields.filter_map(|field| {
        let kept = kept_value(field, known)?;
        (may_be_kept(field, known) && is_single(field)).then(|| (field.name.clone(), kept))
    });
    // More are looked at than are kept, since one with a value is worth more than an empty one.
    let mut all: Vec<(String, Kept)> = kept.take(MOST_KEPT * 4).collect();

    all.sort_by_key(|(_, kept)| kept.value.is_empty());
    all.into_iter().take(MOST_KEPT).collect()
}

pub fn may_be_kept(field: &Field, known: Known<'_>) -> bool {
    !field.is_in_list() && is_lasting(field, known)
}

/// Whether a field's value is the same on another day, and is neither typed nor secret.
pub fn is_lasting(field: &Field, known: Known<'_>) -> bool {
    field.value.len() <= LONGEST_KEPT
        && !field.is_in_path()
        && !names_operation(field)
        && !varies_by_itself(&field.value)
        && !words(&field.name)
            .iter()
            .any(|word| SECRET_WORDS.contains(&word.as_str()))
        && !is_entered(field, known)
        && !known.entries.is_echoed_by(&field.value)
        && !known.entries.is_in_name(&field.name)
}

fn kept_value(field: &Field, known: Known<'_>) -> Option<Kept> {
    let is_shown = || is_distinctive(&field.value) && known.form.shows(&field.value);
    let kept = |shows: &str, in_words| Kept {
        value: field.value.clone(),
        shows: shows.to_owned(),
        in_words,
    };

    let Some(control) = control_of(field, known) else {
        // A word such as "note" is on many a page by chance. A name or a number is not.
        let is_name = field.value.contains(|each: char| !each.is_lowercase());
        return (is_name && is_shown()).then(|| kept("", true));
    };
    if !control.is_preset
        || !(control.value == field.value || is_same(&field.value, &control.value))
    {
        return None;
    }
    match control.kind {
        ControlKind::Text => Some(kept("", false)),
        ControlKind::Choice if varies_by_itself(&control.shows) => None,
        ControlKind::Choice => Some(kept(&control.shows, false)),
        ControlKind::Hidden => is_shown().then(|| kept("", false)),
        ControlKind::Checkbox | ControlKind::Secret => None,
    }
}

/// The control that gives a field: by its name, or for a script's own names by its label.
fn control_of<'a>(field: &Field, known: Known<'a>) -> Option<&'a Control> {
    let controls = || known.form.controls.iter();
    let named = || controls().filter(|control| field.is_from_control(&control.name));
    let leaf = squash(field.leaf());

    named()
        .find(|control| control.value == field.value)
        .or_else(|| named().next())
        .or_else(|| {
            let mut unnamed = controls().filter(|control| control.name.is_empty());
            unnamed.find(|control| {
                let holds_it = is_distinctive(&field.value) && control.value == field.value;
                holds_it || (!leaf.is_empty() && squash(&control.label) == leaf)
            })
        })
}

/// Whether a step of this run gave the field its value.
fn is_entered(field: &Field, known: Known<'_>) -> bool {
    known.entries.all().iter().any(|entry| {
        let is_its_control = entry.is_pending && field.is_from_control(&entry.name);
        let mut texts = entry.spellings();
        texts.retain(|text| is_distinctive(text));
        is_its_control || spells(field, &texts, Fit::Whole)
    })
}

/// The checkboxes that a write sends as ticked, though no step ticked them.
pub fn ticked_in(write: &Outgoing, known: Known<'_>) -> BTreeSet<String> {
    let sends_selection = lists_more_than_was_ticked(write, known);
    let is_sent = |control: &Control| {
        if control.name.is_empty() && sends_selection {
            return true;
        }
        write.fields.iter().any(|field| {
            let by_label = control.name.is_empty()
                && field.value == "true"
                && words(field.leaf())
                    .iter()
                    .any(|word| is_distinctive(word) && words(&control.label).contains(word));
            by_label || field.is_from_control(&control.name)
        })
    };

    untouched_boxes(known)
        .filter(|control| control.checked && is_sent(control))
        .map(Control::box_name)
        .collect()
}

/// A grid's boxes have no names, and a script lists the ids of their rows. A list with more items
/// than steps ticked boxes has some that were ticked already.
fn lists_more_than_was_ticked(write: &Outgoing, known: Known<'_>) -> bool {
    let entries = known.entries.all().iter();
    let by_steps = entries
        .filter(|entry| entry.is_pending && entry.content == Content::Ticked(true))
        .count();
    let by_page = untouched_boxes(known).filter(|each| each.checked).count();

    let mut lengths: BTreeMap<String, usize> = BTreeMap::new();
    for field in &write.fields {
        *lengths.entry(field.key()).or_default() += 1;
    }
    let mut lengths = lengths.into_values();
    by_steps > 0 && lengths.any(|length| (by_steps + 1..=by_steps + by_page).contains(&length))
}

fn untouched_boxes(known: Known<'_>) -> impl Iterator<Item = &Control> {
    let is_set_by_step = move |control: &Control| {
        known.entries.all().iter().any(|entry| {
            matches!(entry.content, Content::Ticked(_))
                && entry.name == control.name
                && entry.label == control.label
        })
    };

    let controls = known.form.controls.iter();
    controls.filter(move |control| {
        let may_be_derived = control.follows_entry && known.entries.has_varying();
        control.kind == ControlKind::Checkbox
            && control.is_preset
            && !may_be_derived
            && !is_set_by_step(control)
    })
}

/// What a write has in place of the things that the person left alone.
pub fn differences(shape: &Shape, write: &Outgoing, known: Known<'_>) -> Vec<Difference> {
    if known.entries.record_varies || shape.bare {
        return Vec::new();
    }

    let mut all = Vec::new();
    for (name, kept) in &shape.kept {
        let mut fields = write.fields.iter();
        if let Some(field) = fields.find(|field| field.name == *name)
            && !is_as_kept(field, kept, known)
        {
            let shows = control_of(field, known).map_or("", |control| &control.shows);
            let words = |shows: &str, value: &str| match shows {
                "" => value.to_owned(),
                _ => shows.to_owned(),
            };
            all.push(Difference {
                field: name.clone(),
                recorded: words(&kept.shows, &kept.value),
                present: words(shows, &field.value),
            });
        }
    }
    all.extend(box_differences(shape, write, known));
    all
}

fn is_as_kept(field: &Field, kept: &Kept, known: Known<'_>) -> bool {
    let control = control_of(field, known);
    let shows_the_same =
        !kept.shows.is_empty() && control.is_some_and(|control| control.shows == kept.shows);
    // The page may have worked it out from a value that differs from run to run.
    let may_be_derived = known.entries.has_varying()
        && (kept.in_words
            || control.is_some_and(|control| !control.is_preset || control.follows_entry));
    let is_internal_now = kept.in_words && !known.form.shows(&field.value);

    is_same(&field.value, &kept.value)
        || kept.value.contains(REDACTED)
        || shows_the_same
        || may_be_derived
        || is_internal_now
        || (kept.value.is_empty() && varies_by_itself(&field.value))
        || is_entered(field, known)
}

fn box_differences(shape: &Shape, write: &Outgoing, known: Known<'_>) -> Vec<Difference> {
    let difference = |name: &String, is_ticked: bool| Difference {
        field: name.clone(),
        recorded: tick_words(!is_ticked).to_owned(),
        present: tick_words(is_ticked).to_owned(),
    };
    let on_page: BTreeSet<String> = untouched_boxes(known).map(Control::box_name).collect();
    let unticked: BTreeSet<String> = untouched_boxes(known)
        .filter(|control| !control.checked)
        .map(Control::box_name)
        .collect();

    // A recorded box that has left the page may be here under a new name.
    let renamed = shape.ticked.difference(&on_page).count();
    let ticked = ticked_in(write, known);
    let gained = ticked.difference(&shape.ticked).skip(renamed);
    let lost = shape.ticked.intersection(&unticked);

    gained
        .map(|name| difference(name, true))
        .chain(lost.map(|name| difference(name, false)))
        .collect()
}
