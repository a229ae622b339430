//! Works out the shapes of a step's writes, from a recording or from a run that passed.

use std::collections::{BTreeMap, BTreeSet};

use super::carried::Known;
use super::compare::names_asked_record;
use super::entries::Entry;
use super::intent;
use super::naming::{commits, is_named_as_question, is_named_as_tracking, may_only_recompute};
use super::outgoing::{Channel, Outgoing};
use super::presets;
use super::reply::{Exchange, Reply};
use super::shape::{Kept, Role, Shape};
use crate::domain::address::address_pattern;
use crate::domain::element::Element;
use crate::domain::routine::Step;

/// Enough names to tell two operations at one address apart.
const MOST_FIELDS: usize = 60;
const LONGEST_FIELD_NAME: usize = 60;
/// A page that loads may ask dozens of questions. The rest are known by their names at replay.
const MOST_BACKGROUND: usize = 24;
const MOST_CHANGES: usize = 12;

/// What brought a write about, as far as its timing tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It followed the step's input closely.
    Input,
    /// It came long after, with no input in between.
    Delay,
    /// A document sent it that has had no input.
    Load,
}

/// A write that came during a step.
pub struct Witnessed<'a> {
    pub exchange: &'a Exchange,
    pub known: Known<'a>,
    pub cause: Cause,
    /// Whether the page also sends its like with no input, as it loads or on a timer.
    pub comes_unprompted: bool,
    /// Whether other steps send to its address too.
    pub is_shared: bool,
    /// Whether a later step's write carries what this one does, or picks from what it brought.
    pub is_followed_up: bool,
    /// Whether it was answered before the next input.
    pub is_answered_in_step: bool,
}

/// The shapes of the writes that came during a step.
pub fn shapes(step: &Step, writes: &[Witnessed<'_>]) -> Vec<Shape> {
    let mut all: Vec<(Shape, &Witnessed<'_>)> = Vec::new();
    for seen in writes {
        let (write, known) = (&seen.exchange.write, seen.known);
        let carries = !known.entries_in(write).is_empty();
        // A socket's traffic is mostly the page's own. Only a submitted value marks a message out.
        if write.channel == Channel::Socket && !(carries && step.triggers()) {
            continue;
        }

        let is_alone = writes.len() == 1;
        let role = if is_background(step, seen, carries, is_alone) {
            Role::Background
        } else {
            Role::Change
        };
        let is_prompted = seen.cause == Cause::Input && !seen.comes_unprompted;
        let is_question = role == Role::Background && !is_named_as_tracking(write);
        let mut shape = Shape {
            awaited: is_question && is_prompted && seen.is_answered_in_step,
            ..shape_of(seen.exchange, role, known)
        };
        forget_label(step, &mut shape);
        // Of the saves that follow each key, the last has the whole value.
        all.retain(|(earlier, _)| !replaces(&shape, earlier));
        all.push((shape, seen));
    }

    let roles: Vec<Role> = all
        .iter()
        .map(|each| final_role(step, each, &all))
        .collect();
    let mut shapes: Vec<Shape> = Vec::new();
    for ((shape, _), role) in all.into_iter().zip(roles) {
        let like = shapes
            .iter()
            .filter(|kept| kept.changes_data() == shape.changes_data());
        let most = if shape.changes_data() {
            MOST_CHANGES
        } else {
            MOST_BACKGROUND
        };
        if like.count() < most {
            shapes.push(Shape { role, ..shape });
        }
    }
    shapes
}

/// A button may send its own label, which another language changes. An `<input>` always does.
fn forget_label(step: &Step, shape: &mut Shape) {
    let pressed = step.fingerprint().map(|known| &known.element);
    let sends_label = |button: &&Element| button.tag == "input" || button.value == button.label;
    let Some(button) = pressed.filter(|each| each.submits).filter(sends_label) else {
        return;
    };

    shape.kept.remove(&button.field);
    if let Some(label) = shape
        .intent
        .as_mut()
        .and_then(|intent| intent.get_mut(&button.field))
    {
        label.clear();
    }
}

fn replaces(new: &Shape, earlier: &Shape) -> bool {
    let has_its_values = earlier
        .carries
        .iter()
        .all(|each| new.carries.contains(each));
    let asks_the_same = new.changes_data() || new.kept == earlier.kept;
    new.is_like(earlier) && new.role == earlier.role && has_its_values && asks_the_same
}

/// Whether a write only asks or reports, by what can be told before it is answered.
pub fn only_asks(step: Option<&Step>, write: &Outgoing, carries_entry: bool) -> bool {
    let label = step.and_then(Step::target).map(ToString::to_string);
    let step_commits = step.is_some_and(Step::triggers) && commits(&label.unwrap_or_default());

    // `POST /list` may as well add to a list, and `POST /search` save one.
    let may_store = step_commits && write.operation.name.is_empty();

    write.operation.is_query
        || (is_named_as_tracking(write) && !carries_entry)
        || (is_named_as_question(write) && !may_store)
}

/// When in doubt, it is a write.
fn is_background(step: &Step, seen: &Witnessed<'_>, carries: bool, is_alone: bool) -> bool {
    let write = &seen.exchange.write;
    let reply = seen.exchange.reply();
    let label = step.target().map(ToString::to_string).unwrap_or_default();
    let step_commits = step.triggers() && commits(&label);
    // A path's name is weak evidence, unless the reply bears it out.
    let is_only_named = write.operation.name.is_empty() && is_named_as_question(write);
    let brings_nothing =
        reply.is_some_and(|reply| reply.denial().is_none() && !reply.brings_content());

    if only_asks(Some(step), write, carries)
        && !(is_only_named && brings_nothing && step.triggers())
    {
        // The only thing that a button such as "Pay" sends is no report on the visitor.
        return !(step_commits && is_alone && !write.operation.is_query);
    }
    if may_only_recompute(write) && reply.is_some_and(Reply::brings_content) {
        return true;
    }
    match seen.cause {
        // A page between two others may do what the click asked for.
        Cause::Load => write.channel != Channel::Form && !(step_commits && (is_alone || carries)),
        _ if seen.comes_unprompted && !carries && !(step_commits && is_alone) => true,
        Cause::Delay | Cause::Input => {
            let is_search = step
                .target()
                .is_some_and(|target| target.role == "searchbox");
            let redraws = !step_commits && seen.is_followed_up;
            let is_answered_so =
                |reply: &Reply| reply.brings_content() || (redraws && reply.brings_script());
            write.method == "POST" && (is_search || redraws) && reply.is_some_and(is_answered_so)
        }
    }
}

/// Whether a write that carries a value is only a draft of another in its step. A page saves those
/// by its own clock, so a run may send more or fewer.
fn is_draft((shape, seen): &(Shape, &Witnessed<'_>), all: &[(Shape, &Witnessed<'_>)]) -> bool {
    let is_form = |seen: &Witnessed<'_>| seen.exchange.write.channel == Channel::Form;
    let has_its_values = |other: &Shape| {
        let mut sources = shape.carries.iter().map(|carried| &carried.from);
        sources.all(|source| other.carries.iter().any(|each| each.from == *source))
    };
    let is_submitted = all.iter().any(|(other, seen)| {
        other.changes_data() && !other.denied && is_form(seen) && has_its_values(other)
    });
    is_submitted && !is_form(seen) && (seen.is_shared || shape.denied)
}

/// Among several writes, those that carry the step's values are the ones that it can't do without.
fn final_role(step: &Step, own: &(Shape, &Witnessed<'_>), all: &[(Shape, &Witnessed<'_>)]) -> Role {
    let (shape, seen) = own;
    if !shape.changes_data() {
        return shape.role;
    }
    if !shape.carries.is_empty() {
        return if is_draft(own, all) {
            Role::Side
        } else {
            shape.role
        };
    }
    let changing = || all.iter().filter(|(other, _)| other.changes_data());
    let is_incidental = |shape: &Shape, seen: &Witnessed<'_>| {
        seen.is_shared || shape.denied || seen.cause != Cause::Input
    };

    let other_carries = changing().any(|(other, _)| !other.carries.is_empty());
    let other_is_main = changing().any(|(other, seen)| !is_incidental(other, seen));
    let write = &seen.exchange.write;
    let is_on_record =
        write.names_record() || write.method != "POST" || write.channel == Channel::Form;

    let is_side = (other_carries && !is_on_record)
        || (is_incidental(shape, seen) && (other_is_main || other_carries))
        || (!step.triggers() && seen.cause != Cause::Input);
    if is_side { Role::Side } else { Role::Change }
}

/// The shape of one write.
pub fn shape_of(exchange: &Exchange, role: Role, known: Known<'_>) -> Shape {
    let write = &exchange.write;
    let mut carries = known.carried_by(write);
    for carried in &mut carries {
        carried.fields.retain(|key| !known.entries.is_in_name(key));
    }
    carries.retain(|carried| !carried.fields.is_empty());

    let mut request = write.request.clone();
    let fields = carries.iter().flat_map(|carried| &carried.fields);
    for place in fields.filter_map(|field| field.strip_prefix('/')?.parse().ok()) {
        request = request.with_any_segment(place);
    }

    let shape = Shape {
        request,
        operation: lasting_operation(write, known),
        role,
        fields: field_names(write, known),
        ..Shape::default()
    };
    if role == Role::Background {
        return Shape {
            kept: constants(write, known),
            carries,
            ..shape
        };
    }
    Shape {
        carries,
        kept: presets::kept_in(write, known),
        intent: intent::of(write, known),
        modes: intent::modes(write, known),
        ticked: presets::ticked_in(write, known),
        page: lasting_page(write, known),
        names_asked_record: names_asked_record(write),
        reply: exchange.reply().map(Reply::outline).unwrap_or_default(),
        denied: exchange
            .reply()
            .is_some_and(|reply| reply.denial().is_some()),
        ..shape
    }
}

/// An operation that a step chose, as from a list of bulk actions, is one of its values.
pub fn lasting_operation(write: &Outgoing, known: Known<'_>) -> String {
    let is_entered = |part: &str| {
        let mut texts = known.entries.all().iter().flat_map(Entry::spellings);
        texts.any(|text| text == part || text == write.operation.name)
    };
    let parts = write.operation.name.split(", ");
    let lasting: Vec<&str> = parts.filter(|part| !is_entered(part)).collect();
    lasting.join(", ")
}

fn lasting_page(write: &Outgoing, known: Known<'_>) -> String {
    let pattern = address_pattern(&write.sender.address);
    if known.entries.is_echoed_by(&pattern) {
        return String::new();
    }
    pattern
}

/// Some sites use what was typed as a field's name.
pub fn field_names(write: &Outgoing, known: Known<'_>) -> BTreeSet<String> {
    let is_name = |key: &String| key.len() <= LONGEST_FIELD_NAME && !key.contains(' ');

    let keys = write.keys().into_iter().filter(is_name);
    keys.filter(|key| !known.entries.is_in_name(key))
        .take(MOST_FIELDS)
        .collect()
}

/// The words at the top of a body. At an address that serves everything, one of them says what is
/// asked for, whatever the site calls that field.
fn constants(write: &Outgoing, known: Known<'_>) -> BTreeMap<String, Kept> {
    if !write.operation.name.is_empty() || known.entries.all().iter().any(|entry| entry.is_pending)
    {
        return BTreeMap::new();
    }

    let fields = write.fields.iter().filter(|field| {
        !field.name.contains('.')
            && intent::is_word(&field.value)
            && presets::may_be_kept(field, known)
    });
    let kept = |value: &str| Kept {
        value: value.to_owned(),
        ..Kept::default()
    };
    fields
        .map(|field| (field.name.clone(), kept(&field.value)))
        .collect()
}
