//! Attaches each navigation, request, tab, dialog, download and change of the page to the step
//! that caused it.
//!
//! The browser does not report causes. So the cause is taken to be the last step that acted, as
//! long as that step's effects have followed one another without a long gap.

use super::doubts::Gap;
use super::draft::{Draft, DraftWrite, Revealed};
use super::drafts::Drafts;
use super::event::{Context, Event, EventKind, Seen};
use super::writes;
use crate::domain::address::address_pattern;
use crate::domain::routine::{Action, Gesture, Template};
use crate::domain::write::learn::Cause;
use crate::domain::write::{Channel, Exchange, Request};

/// What comes longer than this after a step's last input or effect is due to a timer, and not to
/// the step.
const CAUSED_WITHIN_MS: u64 = 2500;
/// A change this long after the input or reply before it is due to a timer, and not to rendering.
const LATE_MS: u64 = 200;
/// An input is stamped when its report arrives, so a change that it caused can seem this much
/// older than the input itself.
const REPORT_DELAY_MS: u64 = 50;
/// Enough reads to recognise a step by. A page that loads can send hundreds.
const MOST_REQUESTS: usize = 6;
/// A field's value is reported within this long of a key, on a busy machine too.
const VALUE_WITHIN_MS: u64 = 500;

/// Takes in the requests that have waited for a value.
pub fn end_first_key(drafts: &mut Drafts) {
    let waiting = drafts.first_key.take().map(|key| key.requests);
    for event in waiting.unwrap_or_default() {
        observe(drafts, event);
    }
}

/// Takes in something that the browser did.
pub fn observe(drafts: &mut Drafts, event: Event) {
    if let Some(key) = &mut drafts.first_key {
        if event.at_ms.saturating_sub(key.at_ms) > VALUE_WITHIN_MS {
            end_first_key(drafts);
        } else if matches!(event.kind, EventKind::Request(_) | EventKind::Write(_)) {
            return key.requests.push(event);
        }
    }

    let mut new_address = None;
    match &event.kind {
        EventKind::TabOpened => drafts.tabs.opened(event.tab, ""),
        EventKind::TabClosed => drafts.tabs.closed(event.tab),
        EventKind::Arrived { address, .. } => {
            new_address = drafts.tabs.navigated(event.tab, address);
        }
        EventKind::Missed(what) => return drafts.note_gap(event.at_ms, Gap::Missed(what.clone())),
        EventKind::Leaving(address) if !is_explained(drafts, event.at_ms) => {
            drafts.note_gap(event.at_ms, Gap::Navigation(address_pattern(address)));
        }
        EventKind::Printed if !is_explained(drafts, event.at_ms) => {
            let what = "printing from the browser's own menu";
            return drafts.note_gap(event.at_ms, Gap::Missed(what.into()));
        }
        EventKind::Write(exchange) => return observe_write(drafts, exchange.clone(), event.at_ms),
        _ => {}
    }

    if let Some(draft) = last_acting(&mut drafts.list) {
        attach(draft, event, new_address);
    }
}

fn is_explained(drafts: &mut Drafts, at_ms: u64) -> bool {
    last_acting(&mut drafts.list).is_some_and(|draft| follows_closely(draft, at_ms))
}

/// A write is kept however late it comes, since the person may have waited for it.
fn observe_write(drafts: &mut Drafts, exchange: Exchange, at_ms: u64) {
    if !writes::is_new(&exchange) {
        return writes::update(drafts, exchange);
    }
    let form = drafts.form.clone();
    let signature = exchange.write.signature();
    let mut earlier = drafts.list.iter().flat_map(|draft| &draft.writes);
    let is_first = !earlier.any(|write| write.signature == signature);
    let Some(draft) = last_acting(&mut drafts.list) else {
        return;
    };

    let is_late = !follows_closely(draft, at_ms);
    let cause = match (draft.effect.loads, !is_late) {
        (true, _) => Cause::Load,
        (false, true) => Cause::Input,
        (false, false) => Cause::Delay,
    };
    // What the page shows in answer belongs to the step as well.
    if is_first && cause != Cause::Load && exchange.write.channel != Channel::Socket {
        draft.effect_at_ms = draft.effect_at_ms.max(at_ms);
    }
    let write = DraftWrite {
        exchange,
        cause,
        after_ms: at_ms.saturating_sub(draft.input_at_ms),
        is_late,
        is_answered_in_step: false,
        form,
        signature,
    };
    writes::begin(draft, write);
}

/// Takes in a frame's report of what the last gesture has brought into view so far.
pub fn seen(drafts: &mut Drafts, seen: Seen, context: &Context) {
    if context.tab != drafts.tabs.current {
        return;
    }
    let Some(draft) = last_acting(&mut drafts.list) else {
        return;
    };

    // Every frame reports its changes, but only one frame's are this step's: its target's, or the
    // main frame's once the step has led to another document.
    let effect = &draft.effect;
    let left_document =
        effect.loads || effect.opens_tab || effect.closes_tab || draft.step.target().is_none();
    let own_frame = if left_document {
        None
    } else {
        draft.step.frame.as_ref()
    };
    if context.frame.as_ref() != own_frame {
        return;
    }

    draft.effect.complained |= !seen.status.complaints().is_empty();
    if !left_document {
        draft.effect.redraws |= seen.changed;
        draft.effect.debounce_ms = draft.effect.debounce_ms.max(seen.debounce_ms);
    }
    attach_revealed(draft, seen, context.at_ms);
}

/// The last step that did something. Checking, reading and switching tabs cause nothing.
fn last_acting(drafts: &mut [Draft]) -> Option<&mut Draft> {
    drafts.iter_mut().rfind(|draft| {
        !matches!(
            draft.step.action,
            Action::Tab(_) | Action::On(_, Gesture::Expect(_) | Gesture::Read(_))
        )
    })
}

/// Whether something at `at_ms` came soon enough after the step's last input or effect.
fn follows_closely(draft: &Draft, at_ms: u64) -> bool {
    let last_activity_ms = draft.effect_at_ms.max(draft.input_at_ms);
    at_ms.saturating_sub(last_activity_ms) <= CAUSED_WITHIN_MS
}

/// Adds the event to the draft's effect, if it belongs there. For a navigation, `new_address` is
/// the address's pattern if that has changed.
fn attach(draft: &mut Draft, event: Event, new_address: Option<String>) {
    let Event { at_ms, tab, kind } = event;
    let is_recent = follows_closely(draft, at_ms);
    let in_its_tab = draft.tab == tab || draft.effect.opens_tab;

    match kind {
        EventKind::Arrived { loads, .. } if in_its_tab => {
            if let Some(pattern) = new_address {
                draft.effect.address = pattern;
            }
            if loads {
                attach_load(draft);
            }
        }
        EventKind::Request(request) if in_its_tab && is_recent => attach_request(draft, request),
        EventKind::Polling(request) => {
            // A step that starts a task on the server, and polls until that is done, stays the
            // cause of what follows. Polling does not add to how long its effect takes.
            if draft.step.triggers() && draft.effect.requests.contains(&request) {
                draft.effect_at_ms = at_ms;
            }
            return;
        }
        EventKind::Refused if is_recent => draft.effect.complained = true,
        EventKind::TabOpened => draft.effect.opens_tab = true,
        EventKind::TabClosed if is_recent && draft.tab == tab && draft.step.triggers() => {
            draft.effect.closes_tab = true;
        }
        EventKind::Dialog(message, answer) => {
            draft.effect.dialogs.push(message);
            draft.step.dialogs.push(answer);
            // The time that the person took to answer is no part of the effect.
            draft.input_at_ms = at_ms;
        }
        EventKind::Download { is_pdf } => {
            draft.gave_pdf = is_pdf;
            draft.step.then.download = Some(Template::default());
        }
        EventKind::Printed => {
            draft.effect.prints = true;
            draft.step.then.download = Some(Template::default());
        }
        _ => return,
    }

    let after_ms = at_ms.saturating_sub(draft.input_at_ms);
    draft.effect_at_ms = draft.effect_at_ms.max(at_ms);
    draft.effect.after_ms = draft.effect.after_ms.max(after_ms);
}

/// A new document replaces what the old one showed, and ends its timers.
fn attach_load(draft: &mut Draft) {
    draft.effect.loads = true;
    draft.effect.late_ms = 0;
    draft.effect.debounce_ms = 0;
    draft.revealed.clear();
}

fn attach_request(draft: &mut Draft, request: Request) {
    let effect = &mut draft.effect;
    let is_worth_keeping = if request.is_write() {
        // What a freshly loaded page posts by itself is not the step's doing.
        !effect.loads
    } else {
        effect.requests.len() < MOST_REQUESTS
    };

    if is_worth_keeping && !effect.requests.contains(&request) {
        effect.requests.push(request);
    }
}

/// Each report has all that has appeared since the gesture, so it replaces the one before.
fn attach_revealed(draft: &mut Draft, seen: Seen, reported_at_ms: u64) {
    draft.revealed.clear();
    for appearance in seen.appeared {
        let at_ms = reported_at_ms.saturating_sub(appearance.ago_ms);
        if caused_change_at(draft, at_ms) {
            draft.revealed.push(Revealed {
                role: appearance.role,
                label: appearance.label,
                after_ms: at_ms.saturating_sub(draft.input_at_ms),
            });
        }
    }

    if let Some(last) = seen.last {
        let at_ms = reported_at_ms.saturating_sub(last.ago_ms);
        if caused_change_at(draft, at_ms) {
            draft.effect.late_ms = if last.late_ms >= LATE_MS {
                last.late_ms
            } else {
                0
            };
            draft.revealed_at_ms = at_ms;
        }
    }
}

fn caused_change_at(draft: &Draft, at_ms: u64) -> bool {
    let at_ms = at_ms + REPORT_DELAY_MS;
    at_ms >= draft.input_at_ms && follows_closely(draft, at_ms)
}
