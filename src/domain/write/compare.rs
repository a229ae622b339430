//! Compares a write with a recorded one: every entered value in its field, the same record, and
//! what the person left alone.

use super::body::Field;
use super::carried::{Known, spells};
use super::entries::Entry;
use super::objection::{Difference, LostEntry, Objection};
use super::outgoing::{Outgoing, address_fields, is_id};
use super::presets;
use super::shape::{Carried, Fit, Shape};

/// How many of the recorded write's entered values another has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// The recorded write had none.
    NothingToCarry,
    None,
    Some,
    All,
}

pub struct Comparison {
    pub coverage: Coverage,
    pub objection: Option<Objection>,
}

/// `varying` names the fields in which the routine allows any difference.
pub fn compare(
    shape: &Shape,
    write: &Outgoing,
    known: Known<'_>,
    varying: &[String],
) -> Comparison {
    let is_compared = |difference: &Difference| !varying.contains(&difference.field);

    let mut expected = 0;
    let mut lost = Vec::new();
    for carried in &shape.carries {
        let Some((entry, texts)) = entry_for(carried, known) else {
            continue;
        };
        expected += 1;
        let difference = misplaced(shape, carried, &texts, write)
            .or_else(|| not_borne_out(carried, entry, write))
            .or_else(|| in_other_item(carried, entry, write))
            .or_else(|| not_handed_on(carried, entry, write, known));
        if let Some(difference) = difference.filter(is_compared) {
            let step = entry.step;
            lost.push(LostEntry { step, difference });
        }
    }

    let coverage = match lost.len() {
        _ if expected == 0 => Coverage::NothingToCarry,
        0 => Coverage::All,
        count if count == expected => Coverage::None,
        _ => Coverage::Some,
    };
    let mut presets = presets::differences(shape, write, known);
    presets.retain(is_compared);

    let objection = if let Some(other) = other_record(shape, write, known).filter(is_compared) {
        Some(Objection::OtherRecord(other))
    } else if !lost.is_empty() {
        Some(Objection::Lost(lost))
    } else {
        (!presets.is_empty()).then_some(Objection::Preset(presets))
    };
    Comparison {
        coverage,
        objection,
    }
}

/// This run's entry for a recorded one, with its spellings. A step that was left out, or that
/// entered nothing, has none. One whose target was edited since is known by its control.
fn entry_for<'a>(carried: &Carried, known: Known<'a>) -> Option<(&'a Entry, Vec<String>)> {
    let by_control = || {
        let mut pending = known.entries.all().iter().rev();
        pending.find(|entry| entry.is_pending && carried.fields.contains(&entry.name))
    };
    let entry = match carried.back {
        0 => known.entries.find(&carried.from, 0).or_else(by_control),
        back => known.entries.find(&carried.from, back),
    }?;

    let has_value = entry.text().is_some_and(|text| !text.trim().is_empty());
    has_value.then(|| (entry, entry.spellings()))
}

/// What stands in a value's place, unless the value does.
fn misplaced(
    shape: &Shape,
    carried: &Carried,
    texts: &[String],
    write: &Outgoing,
) -> Option<Difference> {
    let is_recorded_place = |field: &&Field| carried.fields.contains(&field.key());
    // A path that has moved has other things at the recorded places.
    let has_places = |field: &&Field| !field.is_in_path() || shape.request.covers(&write.request);
    let mut own = write
        .fields
        .iter()
        .filter(is_recorded_place)
        .filter(has_places);
    if own.clone().any(|field| spells(field, texts, carried.fit)) {
        return None;
    }

    // With its field gone, a value may be under a new name, but not in another value's field.
    let present = own.next();
    let has_same_end = |field: &Field| {
        let mut places = carried.fields.iter();
        places.any(|place| place.rsplit('.').next() == Some(field.leaf()))
    };
    let is_taken = |field: &Field| {
        let mut all = shape.carries.iter();
        all.any(|other| other.fields.contains(&field.key()))
    };
    let is_new = |field: &&Field| {
        !shape.fields.contains(&field.key()) || (has_same_end(field) && !is_taken(field))
    };
    let mut new_fields = write.fields.iter().filter(is_new);
    let fits = [carried.fit, Fit::Whole];
    if present.is_none()
        && new_fields.any(|field| fits.iter().any(|fit| spells(field, texts, *fit)))
    {
        return None;
    }

    Some(Difference {
        field: present
            .map(Field::key)
            .or(carried.fields.first().cloned())?,
        recorded: texts.first()?.clone(),
        present: present.map(|field| field.value.clone()).unwrap_or_default(),
    })
}

/// Under a new name, a value whose control was a guess may as well be in another field.
fn not_borne_out(carried: &Carried, entry: &Entry, write: &Outgoing) -> Option<Difference> {
    let mut fields = write.fields.iter();
    if !entry.is_guess || fields.any(|field| carried.fields.contains(&field.key())) {
        return None;
    }
    Some(Difference {
        field: carried.fields.first()?.clone(),
        recorded: entry.shown().to_owned(),
        present: String::new(),
    })
}

/// The items of a list share their fields' keys, so there the control's own field must have it.
fn in_other_item(carried: &Carried, entry: &Entry, write: &Outgoing) -> Option<Difference> {
    let texts = entry.spellings();
    let is_own = |field: &&Field| {
        field.name == entry.name && field.is_in_list() && carried.fields.contains(&field.key())
    };
    let mut own = write.fields.iter().filter(is_own);
    if carried.back > 0 || own.clone().any(|field| spells(field, &texts, carried.fit)) {
        return None;
    }

    own.next().map(|field| Difference {
        field: field.key(),
        recorded: entry.shown().to_owned(),
        present: field.value.clone(),
    })
}

/// A page may hand a value on to another control, as from a list of offers to a list of those
/// chosen. While that control is there, the value under a new name has only stayed behind.
fn not_handed_on(
    carried: &Carried,
    entry: &Entry,
    write: &Outgoing,
    known: Known<'_>,
) -> Option<Difference> {
    let mut fields = write.fields.iter();
    if fields.any(|field| carried.fields.contains(&field.key())) {
        return None;
    }

    let mut controls = known.form.controls.iter();
    let receiver = controls
        .find(|control| control.name != entry.name && carried.fields.contains(&control.name))?;
    let has_stayed = |field: &Field| field.is_from_control(&entry.name);
    write.fields.iter().any(has_stayed).then(|| Difference {
        field: receiver.name.clone(),
        recorded: entry.shown().to_owned(),
        present: String::new(),
    })
}

fn other_record(shape: &Shape, write: &Outgoing, known: Known<'_>) -> Option<Difference> {
    let by_selector = shape.carries.iter().find_map(|carried| {
        let mut selectors = known.entries.selectors().iter();
        let selector = selectors.find(|selector| selector.source == carried.from)?;
        // A site that has stopped sending the value names the record in some other way.
        misplaced(shape, carried, &selector.names(), write)
            .filter(|difference| !difference.present.is_empty())
    });

    by_selector.or_else(|| redirected_record(write).filter(|_| shape.names_asked_record))
}

fn ids_in(address: &str) -> Vec<String> {
    let values = address_fields(address).into_iter().map(|field| field.value);
    values.filter(|value| is_id(value)).collect()
}

/// Whether a write names a record that was in the address which its page was asked for by.
pub fn names_asked_record(write: &Outgoing) -> bool {
    let asked = ids_in(&write.sender.asked_address);
    write
        .fields
        .iter()
        .any(|field| asked.contains(&field.value))
}

/// The record that a write names, if the site put its page in the place of the one asked for.
fn redirected_record(write: &Outgoing) -> Option<Difference> {
    let asked = ids_in(&write.sender.asked_address);
    let shown = ids_in(&write.sender.address);
    let is_sent = |id: &String| write.fields.iter().any(|field| field.value == *id);

    let meant = asked
        .iter()
        .find(|id| !shown.contains(id) && !is_sent(id))?;
    let mut fields = write.fields.iter();
    let named =
        fields.find(|field| shown.contains(&field.value) && !asked.contains(&field.value))?;
    Some(Difference {
        field: named.key(),
        recorded: meant.clone(),
        present: named.value.clone(),
    })
}
