//! Gathers the doubts and gaps of a recording, each with the step that it belongs to.

use std::fmt;

use super::doubts::{Doubt, Gap};
use super::draft::{Draft, DraftWrite};
use super::event::{EventKind, Input};
use super::writes;
use crate::domain::address::address_pattern;
use crate::domain::element::Element;
use crate::domain::element::query::Query;
use crate::domain::routine::{Gesture, Step, Values};
use crate::domain::write::learn::{Cause, only_asks};
use crate::domain::write::{Channel, Outgoing, title};

/// A doubt or a gap, as the person is told of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// The number of the step that it is about, or that it came after.
    pub step: usize,
    pub is_after_step: bool,
    pub text: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.is_after_step {
            "After step"
        } else {
            "Step"
        };
        write!(out, "{place} {}: {}", self.step, self.text)
    }
}

/// What an event during a pause amounts to, if a replay could miss it.
pub fn gap_in_pause(event: &EventKind) -> Option<Gap> {
    let gap = match event {
        EventKind::Write(exchange) if writes::is_new(exchange) => {
            Gap::Write(name_of_change(&exchange.write)?)
        }
        EventKind::Arrived { address, .. } => Gap::Navigation(address_pattern(address)),
        EventKind::Input(input, ..) => match &**input {
            Input::Value { target, .. }
            | Input::Secret { target, .. }
            | Input::Chosen { target, .. }
            | Input::Checked { target, .. } => Gap::ChangedField(target.element.to_string()),
            _ => return None,
        },
        _ => return None,
    };
    Some(Gap::Paused(Box::new(gap)))
}

/// A write's name, unless it only asks.
fn name_of_change(write: &Outgoing) -> Option<String> {
    let may_change = write.channel != Channel::Socket && !only_asks(None, write, false);
    may_change.then(|| title(&write.request, &write.operation.name))
}

/// The warnings about finished steps. `drafts` has the draft of each, with the step's number.
pub fn gather(drafts: &[(usize, &Draft, &Step)], gaps: &[(u64, Gap)]) -> Vec<Warning> {
    let mut all = Vec::new();
    let mut add = |step, is_after_step, text| {
        all.push(Warning {
            step,
            is_after_step,
            text,
        });
    };

    for (index, &(number, draft, step)) in drafts.iter().enumerate() {
        let mut doubts = draft.doubts.clone();
        let replaces = matches!(step.gesture(), Some(Gesture::Fill(_)));
        doubts.retain(|doubt| *doubt != Doubt::ReplacesText || replaces);
        doubts.extend(position_doubt(step));

        let mut own_gaps = Vec::new();
        for (write, name) in late_writes(draft, drafts) {
            if write.cause == Cause::Load {
                own_gaps.push(Gap::Write(name));
            } else {
                doubts.push(Doubt::LateWrite(name, write.after_ms));
            }
        }
        let until_ms = drafts.get(index + 1).map(|(_, next, _)| next.input_at_ms);
        let from_ms = if index == 0 { 0 } else { draft.input_at_ms };
        let in_between = |at_ms: u64| (from_ms..until_ms.unwrap_or(u64::MAX)).contains(&at_ms);
        let between = gaps.iter().filter(|(at_ms, _)| in_between(*at_ms));
        own_gaps.extend(between.map(|(_, gap)| gap.clone()));

        for doubt in doubts {
            add(number, false, doubt.text(step));
        }
        for gap in own_gaps {
            add(number, true, gap.text());
        }
    }
    all
}

fn position_doubt(step: &Step) -> Option<Doubt> {
    let fingerprint = step.fingerprint()?;
    let within = step.within.as_ref();
    let query = Query::recorded(
        step.target()?,
        within,
        Some(fingerprint),
        &Values::default(),
    );
    let (_, count) = query.place?;

    // A long form may have its button at the top and at the bottom.
    let own = &fingerprint.element;
    let does_the_same = |twin: &Element| {
        twin.submits
            && (&twin.form, &twin.field, &twin.value) == (&own.form, &own.field, &own.value)
    };
    let is_named_form = own.submits && own.form != "form";
    let is_any_right = is_named_form && fingerprint.twins.iter().all(does_the_same);
    (query.rests_on_position() && count > 1 && !is_any_right)
        .then_some(Doubt::KnownByPosition(count))
}

/// The writes that came long after a step. One that keeps coming is a timer's.
fn late_writes<'a>(
    draft: &'a Draft,
    drafts: &'a [(usize, &Draft, &Step)],
) -> impl Iterator<Item = (&'a DraftWrite, String)> {
    let comes_once = |write: &&DraftWrite| {
        let all = drafts.iter().flat_map(|(_, draft, _)| &draft.writes);
        let unprompted = all.filter(|other| other.cause != Cause::Input);
        unprompted
            .filter(|other| other.signature == write.signature)
            .count()
            == 1
    };
    let late = draft.writes.iter().filter(|write| write.is_late);
    late.filter(comes_once)
        .filter_map(|write| Some((write, name_of_change(&write.exchange.write)?)))
}
