//! Keeps each write with the step that it came during, and works out its shape when the routine is
//! finished. Only then is it known what was typed in the end, and what the page sends by itself.

use std::collections::BTreeSet;

use super::draft::{Draft, DraftWrite, Intent};
use super::drafts::Drafts;
use super::variables::Variable;
use crate::domain::routine::{Gesture, Step, Values};
use crate::domain::write::learn::{self, Cause, Witnessed};
use crate::domain::write::{Channel, Destination, Entries, Exchange, Known, Role, Shape, Stage};

/// A field that saves itself on every key sends many, and the last ones say it all.
const MOST_WRITES: usize = 80;

/// Takes in the first news of a write, as part of a draft.
pub fn begin(draft: &mut Draft, write: DraftWrite) {
    if draft.writes.len() >= MOST_WRITES {
        let is_chatter = |each: &DraftWrite| each.cause != Cause::Input || !draft.step.triggers();
        let oldest = draft.writes.iter().position(is_chatter);
        draft.writes.remove(oldest.unwrap_or(MOST_WRITES - 1));
    }
    draft.writes.push(write);
}

/// Whether this is the first news of a write.
pub fn is_new(exchange: &Exchange) -> bool {
    match exchange.write.channel {
        Channel::Socket => exchange.stage == Stage::Sent,
        Channel::Form | Channel::Script => exchange.stage == Stage::Paused,
    }
}

/// Takes in a write's answer.
pub fn update(drafts: &mut Drafts, exchange: Exchange) {
    for (age, draft) in drafts.list.iter_mut().rev().enumerate() {
        let mut writes = draft.writes.iter_mut();
        if let Some(known) = writes.find(|known| known.exchange.id == exchange.id) {
            known.is_answered_in_step |= age == 0 && exchange.reply().is_some();
            known.exchange = exchange;
            return;
        }
    }
}

/// Gives each step the shapes of its writes. `variables` are the inputs and what was copied, and
/// `entries` what a run had entered before the first step.
pub fn attach_shapes(
    steps: &mut [Step],
    drafts: &[Draft],
    variables: &[Variable],
    mut entries: Entries,
) {
    let values = Values {
        variables: variables
            .iter()
            .map(|each| (each.name.clone(), each.value.clone()))
            .collect(),
        ..Values::default()
    };

    for (index, (step, draft)) in steps.iter_mut().zip(drafts).enumerate() {
        take_in(&mut entries, index, step, draft, &values);
        let witnessed: Vec<Witnessed<'_>> = draft
            .writes
            .iter()
            .map(|write| witness(write, index, drafts, &entries))
            .collect();
        let shapes = learn::shapes(step, &witnessed);

        let has_written = shapes.iter().any(|shape| shape.role == Role::Change);
        let is_entry = step.gesture().is_some() && !step.triggers();
        keep(step, draft, shapes);
        if !is_entry && (draft.effect.loads || has_written) {
            entries.note_submitted();
        }
    }
}

fn take_in(entries: &mut Entries, index: usize, step: &Step, draft: &Draft, values: &Values) {
    entries.begin_step(step, values);
    if let (Some(row), Some(_)) = (&draft.row, draft.stands_for) {
        entries.select_row(row.cells.iter().map(|cell| cell.text.clone()).collect());
    }
    let Some(element) = step.fingerprint().map(|known| &known.element) else {
        return;
    };

    let destination = Destination {
        name: element.field.clone(),
        label: element.label.clone(),
        options: draft.chosen_options.clone(),
        is_guess: false,
    };
    if !step.is_passive() {
        entries.add(index, step, values, &destination);
    }
}

fn witness<'a>(
    write: &'a DraftWrite,
    index: usize,
    drafts: &[Draft],
    entries: &'a Entries,
) -> Witnessed<'a> {
    let sent = &write.exchange.write;
    let likes_in = |draft: &'_ Draft, cause: Cause| {
        let all = draft.writes.iter();
        all.filter(|other| other.cause == cause && other.signature == write.signature)
            .count()
    };
    let own_subject = drafts[index].step.subject();

    let known = Known {
        entries,
        form: &write.form,
    };
    Witnessed {
        exchange: &write.exchange,
        known,
        cause: write.cause,
        comes_unprompted: sent.method == "POST"
            && drafts.iter().any(|draft| {
                let own =
                    usize::from(write.cause == Cause::Load && std::ptr::eq(draft, &drafts[index]));
                likes_in(draft, Cause::Load) > own || likes_in(draft, Cause::Delay) > 1
            }),
        is_shared: drafts.iter().any(|draft| {
            let mut all = draft.writes.iter();
            all.any(|other| other.exchange.write.request == sent.request)
                && draft.step.subject() != own_subject
        }),
        is_followed_up: is_followed_up(index, drafts, known),
        is_answered_in_step: write.is_answered_in_step,
    }
}

/// Whether a later click picks from what a step brought up, or submits its value again.
fn is_followed_up(index: usize, drafts: &[Draft], known: Known<'_>) -> bool {
    let draft = &drafts[index];
    if draft.step.triggers() {
        return only_leaves_field(index, drafts) && is_form_sent_later(index, drafts, known);
    }
    let suggests = draft.revealed.iter().any(|each| each.role == "option");
    let is_choice = matches!(
        draft.step.gesture(),
        Some(Gesture::Select(_) | Gesture::Check(_))
    );

    let own_source: BTreeSet<&str> = known
        .entries
        .all()
        .iter()
        .filter(|entry| entry.step == index)
        .map(|entry| entry.source.as_str())
        .collect();
    let later = drafts[index + 1..]
        .iter()
        .filter(|later| later.step.triggers());
    let mut submits = later.flat_map(|later| &later.writes).take(MOST_WRITES);
    let is_submitted = submits.any(|write| {
        let carried = known.entries_in(&write.exchange.write);
        carried
            .iter()
            .any(|each| own_source.contains(each.from.as_str()))
    });

    // Typed text that is sent early is a draft being saved, unless the page answers it with more.
    suggests || (is_submitted && (is_choice || draft.effect.loads))
}

/// Whether a click or a key does no more than end an entry: it goes into another field, or picks a
/// suggestion for what was typed.
fn only_leaves_field(index: usize, drafts: &[Draft]) -> bool {
    let draft = &drafts[index];
    let follows_typing = drafts[..index]
        .last()
        .is_some_and(|last| matches!(last.step.gesture(), Some(Gesture::Fill(_))));
    let picks = draft.step.picks.is_some()
        || draft
            .step
            .target()
            .is_some_and(|target| target.role == "option");
    !draft.effect.loads && (draft.intent == Intent::Focus || (follows_typing && picks))
}

/// Whether a later submit on the same page takes all that a step's writes carried to another address.
fn is_form_sent_later(index: usize, drafts: &[Draft], known: Known<'_>) -> bool {
    let sources = |write: &DraftWrite| -> BTreeSet<String> {
        let carried = known.entries_in(&write.exchange.write);
        carried.into_iter().map(|each| each.from).collect()
    };
    let own: BTreeSet<_> = drafts[index].writes.iter().flat_map(sources).collect();
    let is_own_request = |write: &DraftWrite| {
        let mut all = drafts[index].writes.iter();
        all.any(|own| own.exchange.write.request == write.exchange.write.request)
    };

    let later = &drafts[index + 1..];
    let on_page = later
        .iter()
        .position(|draft| draft.effect.loads)
        .map_or(later.len(), |last| last + 1);
    let submits = later[..on_page]
        .iter()
        .filter(|draft| draft.step.triggers() && draft.intent == Intent::Act);
    let mut writes = submits.flat_map(|draft| &draft.writes).take(MOST_WRITES);
    !own.is_empty()
        && writes.any(|write| !is_own_request(write) && sources(write).is_superset(&own))
}

/// Puts the shapes into the step's effect, with how long its writes took to come.
fn keep(step: &mut Step, draft: &Draft, shapes: Vec<Shape>) {
    let Some(evidence) = &mut step.evidence else {
        return;
    };
    let effect = &mut evidence.effect;
    let changing = || shapes.iter().filter(|shape| shape.changes_data());

    // A shape's path has no entered value in it.
    for request in &mut effect.requests {
        if let Some(shape) = changing().find(|shape| shape.request.covers(request)) {
            request.clone_from(&shape.request);
        }
    }
    for write in &draft.writes {
        let request = &write.exchange.write.request;
        if changing().any(|shape| shape.role == Role::Change && shape.request.covers(request)) {
            effect.after_ms = effect.after_ms.max(write.after_ms);
        }
    }
    effect.writes = shapes;
}
