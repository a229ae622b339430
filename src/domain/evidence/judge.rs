//! Decides whether a step has worked.
//!
//! A step can pass in three ways, from the fastest to the slowest:
//!
//! 1. Everything that was recorded has happened again. It passes at once.
//! 2. The page has gone idle, and nothing essential is missing. A redesign may reword a message or
//!    move a page, so only a written `then`, the recorded write and a few other things are
//!    essential: see [`Case::fault`].
//! 3. The time-out has passed on a page that never went idle, and nothing essential is missing.
//!    That proves no heal.
//!
//! Before any of those, a reply that says no to the step's own page or write refuses it. What the
//! page says refuses it in the first two. Both are read in [`refusal`].

use std::time::Duration;

use super::refusal;
use super::verdict::Fault;
use super::{Activity, Awaited, Expected, Observation, Observed, Proof, Verdict};
use crate::domain::address::address_pattern;
use crate::domain::element::Kind;
use crate::domain::routine::Answer;
use crate::domain::timing::{
    self, ANIMATING_AFTER_INPUT, IDLE_TO_GIVE_UP, IDLE_TO_READ, SLOW_SERVER_FACTOR,
};
use crate::domain::words::lexicon::Actions;
use crate::domain::write::{Request, Tally};

/// With no recorded effect to wait for, the last step leaves this long for a debounced save.
const AUTOSAVE_DEBOUNCE: Duration = Duration::from_millis(600);

/// The verdict on a step at one moment.
pub fn judge(expected: &Expected<'_>, now: &Observation) -> Verdict {
    let case = Case {
        expected,
        now,
        observed: &now.activity.observed,
        writes: &now.activity.writes,
    };

    if let Some(why) = &case.observed.unanswered_dialog {
        return Verdict::Failed(Fault::UnansweredDialog(why.clone()));
    }
    if now.activity.is_in_flight() {
        return case.in_flight();
    }
    if let Some(verdict) = refusal::in_replies(expected, now) {
        return verdict;
    }

    if case.is_as_recorded() {
        case.as_recorded()
    } else {
        case.not_as_recorded()
    }
}

/// Whether the verdict may depend on the document. Asking for it costs a round trip, which a
/// healthy `fill` does without.
pub fn needs_document(expected: &Expected<'_>, activity: &Activity) -> bool {
    if activity.is_in_flight() || activity.observed.unanswered_dialog.is_some() {
        return false;
    }

    !has_recorded_activity(expected, activity)
        || expected.marker.is_some()
        || (expected.effect.redraws && expected.step.triggers())
        || fetched_data(&activity.observed)
        || expected.needs_idle_page()
        || activity.writes.needs_witness
}

/// Whether everything outside the document has happened as it was recorded and written.
fn has_recorded_activity(expected: &Expected<'_>, activity: &Activity) -> bool {
    let effect = &expected.effect;
    let observed = &activity.observed;

    let loaded = observed.loaded || !effect.loads;
    let arrived = effect.address.is_empty() || reached(expected, observed, &activity.address);
    // A link to a file starts as a navigation, and leaves the page as it is.
    let navigated = (loaded && arrived) || observed.downloading;
    let is_answered = |request: &Request| {
        observed.requested.contains(request) && !observed.open.contains(request)
    };
    let has_written_address = expected
        .address_part
        .as_ref()
        .is_none_or(|part| activity.address.contains(part));
    let has_stated_dialogs = (expected.step.dialogs.iter())
        .skip(observed.dialogs.len())
        .all(|answer| answer.question().is_none());

    navigated
        && has_written_address
        && has_stated_dialogs
        && activity.writes.missing.is_none()
        && !activity.writes.awaits_answer
        && effect.awaited_requests().all(is_answered)
        && (observed.opened_tab.is_some() || !effect.opens_tab)
        && (observed.closed_tab || !effect.closes_tab)
        && observed.dialogs.len() >= effect.dialogs.len()
}

/// Whether a tab is at the recorded address, or has passed through it.
fn reached(expected: &Expected<'_>, observed: &Observed, current: &str) -> bool {
    let recorded = &expected.effect.address;
    let mut visited = observed
        .addresses
        .iter()
        .map(String::as_str)
        .chain([current]);

    !recorded.is_empty() && visited.any(|address| address_pattern(address) == *recorded)
}

/// Whether the page asked for data that it has yet to show. A form's own POST is shown by the
/// document that it loads.
fn fetched_data(observed: &Observed) -> bool {
    observed
        .requested
        .iter()
        .any(|request| !observed.loaded || !request.is_write())
}

/// One expectation beside one observation.
struct Case<'a> {
    expected: &'a Expected<'a>,
    now: &'a Observation,
    observed: &'a Observed,
    writes: &'a Tally,
}

impl Case<'_> {
    fn in_flight(&self) -> Verdict {
        if self.now.since_input < self.expected.timeout * SLOW_SERVER_FACTOR {
            Verdict::Waiting(Awaited::Response)
        } else if self.writes.is_open {
            Verdict::Uncertain
        } else {
            Verdict::Failed(Fault::NeverLoaded(self.now.since_input))
        }
    }

    fn as_recorded(&self) -> Verdict {
        // The marker may be on show from before, above rows that are about to be replaced.
        let may_be_stale = fetched_data(self.observed) && self.now.document.shows_marker;
        if may_be_stale && !self.now.has_drawn_frame {
            return Verdict::Waiting(Awaited::Frame);
        }

        self.page_objection()
            .unwrap_or_else(|| Verdict::Passed(self.proof()))
    }

    fn not_as_recorded(&self) -> Verdict {
        let fault = self.fault();

        if self.has_gone_idle() {
            if let Some(objection) = self.page_objection() {
                return objection;
            }
            // A field's save may be on a timer, so it gets all its time first.
            if self.is_worth_redoing() && !self.expected.step.is_changing() {
                return Verdict::Waiting(Awaited::Redo);
            }
            if self.expected.may_confirm && self.may_await_confirmation() {
                return Verdict::Waiting(Awaited::Confirmation);
            }
            if fault.is_none() {
                return Verdict::Passed(self.proof());
            }
        }

        // A write that the person waited for is given that time as well.
        let recorded_delay = match self.unsent_write() {
            Some(_) => Duration::from_millis(self.expected.effect.after_ms),
            None => Duration::ZERO,
        };
        if self.now.since_in_flight > self.expected.timeout.saturating_add(recorded_delay) {
            if self.unsent_write().is_some() && self.is_worth_redoing() {
                return Verdict::Waiting(Awaited::Redo);
            }
            if matches!(fault, Some(Fault::NoMarker(_) | Fault::WrongAddress(_)))
                && let Some(refusal) =
                    refusal::in_place_of_marker(self.expected, self.now, self.progress())
            {
                return refusal;
            }
            return fault.map_or(Verdict::Passed(None), Verdict::Failed);
        }

        Verdict::Waiting(Awaited::Effect)
    }

    /// Whether the write or the link's request is unsent, or the write was answered with a page
    /// that may only ask to review it.
    fn may_await_confirmation(&self) -> bool {
        if self.expected.step.deleting_link().is_some() {
            return !self.observed.has_activity();
        }
        let is_elsewhere = !self.now.document.shows_marker && !self.reached_recorded_address();
        let has_page = self.writes.brought_page || (self.writes.was_redirected && is_elsewhere);
        self.unsent_write().is_some() || has_page
    }

    /// Whether the step plainly lacks its recorded effect, and doing it again can't do it twice.
    fn is_worth_redoing(&self) -> bool {
        let has_sent = self.observed.loaded
            || self.observed.used_socket
            || self.writes.accepted.is_some()
            || self.writes.denied.is_some()
            || self.writes.held.is_some();
        // A value can be entered twice. A click can't be made twice once the page has taken it.
        let was_taken = self.expected.step.triggers() && self.page_reacted();

        let lacks_marker = self.expected.marker.is_some() && !self.now.document.shows_marker;
        let lacks_activity = !has_recorded_activity(self.expected, &self.now.activity);
        let lacks_effect = lacks_marker || (lacks_activity && !self.observed.has_activity());

        self.expected.may_redo && lacks_effect && !has_sent && !was_taken
    }

    fn is_as_recorded(&self) -> bool {
        let expected = self.expected;
        let shows_marker = self.now.document.shows_marker;

        let has_marker = shows_marker || expected.marker.is_none();
        let must_react = expected.effect.redraws && expected.step.triggers();
        let has_reacted = self.page_reacted() || shows_marker || !must_react;
        let is_idle = !self.now.network_idle.is_zero()
            && !self.now.has_newer_request
            && self.idle_time() >= self.autosave_wait();

        has_recorded_activity(expected, &self.now.activity)
            && has_marker
            && has_reacted
            && (is_idle || !expected.needs_idle_page())
            && (shows_marker || !self.writes.needs_witness)
    }

    /// Whether the page has been idle for so long that the rest of the effect will not come.
    fn has_gone_idle(&self) -> bool {
        let effect = &self.expected.effect;
        let has_main_part = self.reached_recorded_address()
            || (self.observed.loaded && effect.loads)
            || self.now.document.shows_marker;
        if has_main_part {
            return self.idle_time() >= IDLE_TO_READ.max(self.autosave_wait());
        }

        // The effect may have begun late when it was recorded, so it gets half as long again.
        let due = Duration::from_millis(effect.after_ms.saturating_mul(3) / 2);
        self.idle_time() >= IDLE_TO_GIVE_UP.max(self.autosave_wait())
            && self.now.since_input >= due.min(self.expected.timeout)
    }

    /// How long neither the network nor the document has done anything.
    fn idle_time(&self) -> Duration {
        if self.now.is_closed {
            return Duration::MAX;
        }
        let animating = self.now.since_input.saturating_sub(ANIMATING_AFTER_INPUT);
        timing::idle_time(self.now.network_idle, self.now.document.quiet, animating)
    }

    fn autosave_wait(&self) -> Duration {
        // A new document has no timer of the old one.
        if self.expected.may_autosave() && !self.observed.loaded {
            AUTOSAVE_DEBOUNCE
        } else {
            Duration::ZERO
        }
    }

    fn page_reacted(&self) -> bool {
        self.now.document.changed || self.observed.has_activity()
    }

    fn reached_recorded_address(&self) -> bool {
        reached(self.expected, self.observed, &self.now.address)
    }

    /// Whether the tab is where it was, though the recording led elsewhere.
    fn stayed_on_page(&self) -> bool {
        !self.expected.effect.address.is_empty()
            && address_pattern(&self.now.address) == address_pattern(&self.expected.start_address)
    }

    /// Whether the tab is at the recorded anchor, which a page's script may set again on each load.
    fn is_at_recorded_anchor(&self) -> bool {
        let recorded = &self.expected.effect.address;
        let names_place = recorded
            .split_once('#')
            .is_some_and(|(_, anchor)| !anchor.contains(['/', '*']));
        names_place && *recorded == address_pattern(&self.now.address)
    }

    /// A recorded write that has not come.
    fn unsent_write(&self) -> Option<&Request> {
        self.writes.missing.as_ref()
    }

    /// What the page says against passing, or the request to read it.
    fn page_objection(&self) -> Option<Verdict> {
        refusal::on_page(self.expected, self.now, self.progress())
    }

    fn progress(&self) -> refusal::Progress {
        refusal::Progress {
            is_as_recorded: self.is_as_recorded(),
            stayed_on_page: self.stayed_on_page(),
            has_arrived: self.reached_recorded_address(),
        }
    }

    /// Whether the page shows something that it showed after the recorded write, or had nothing
    /// such to show.
    fn has_witness(&self) -> bool {
        let has_none_to_show =
            self.expected.marker.is_none() && self.expected.effect.address.is_empty();
        let has_moved_on =
            self.expected.effect.loads && self.observed.loaded && !self.stayed_on_page();
        has_none_to_show
            || has_moved_on
            || self.now.document.shows_marker
            || self.reached_recorded_address()
    }

    /// What must still come before the step may pass, however idle the page is.
    fn fault(&self) -> Option<Fault> {
        self.unmet_then().or_else(|| self.missing_effect())
    }

    fn unmet_then(&self) -> Option<Fault> {
        if let Some(marker) = &self.expected.marker
            && marker.is_required
            && !self.now.document.shows_marker
        {
            return Some(Fault::NoMarker(marker.rendered.clone()));
        }

        let part = self.expected.address_part.as_ref()?;
        (!self.now.address.contains(part)).then(|| Fault::WrongAddress(part.clone()))
    }

    fn missing_effect(&self) -> Option<Fault> {
        let Expected {
            step,
            effect,
            is_last,
            ..
        } = self.expected;

        // A field's autosave may be put off until after the next step, unless there is none.
        let must_write = step.is_changing() && (step.triggers() || *is_last);
        if must_write && let Some(write) = self.unsent_write() {
            return Some(match &self.writes.held {
                Some(held) => Fault::OtherWrite(write.clone(), held.clone()),
                None => Fault::NoWrite(write.clone()),
            });
        }
        if self.writes.needs_witness && !self.has_witness() {
            return self.writes.accepted.clone().map(Fault::Unconfirmed);
        }

        // With the question gone, a planned "yes" changes nothing, but any other answer would have.
        let answer_matters = step.dialogs.iter().any(|answer| *answer != Answer::Accept);
        if answer_matters && self.observed.dialogs.len() < step.dialogs.len() {
            return Some(Fault::NoDialog);
        }

        if step.triggers() && self.never_asked() {
            return Some(Fault::NothingFollowed);
        }
        if !step.triggers() || self.now.document.shows_marker {
            return None;
        }
        // The next steps would work on the whole list, where the person had narrowed it.
        if !self.observed.has_activity()
            && let Some(search) = &self.writes.unasked
        {
            return Some(Fault::NoWrite(search.clone()));
        }
        let came_back =
            self.observed.loaded && self.stayed_on_page() && !self.is_at_recorded_anchor();
        if step.is_changing() && came_back {
            return Some(Fault::SamePage(effect.address.clone()));
        }

        // A request that came just after a click into a field may have been the page's own.
        let is_field = step
            .fingerprint()
            .is_some_and(|known| known.element.kind() == Kind::Text);
        let only_focused =
            is_field && step.verb() == "click" && !effect.redraws && effect.see.is_empty();
        (!self.page_reacted() && !effect.is_empty() && !only_focused)
            .then_some(Fault::NothingFollowed)
    }

    /// Whether the site has heard nothing of a step that it heard of at recording, and no later step
    /// would notice. A link may do its work by GET. A marker that was there before shows nothing.
    fn never_asked(&self) -> bool {
        let Expected { step, effect, .. } = self.expected;
        let had_request =
            effect.loads || (self.expected.site_differs && !effect.requests.is_empty());
        let must_arrive = self.expected.is_last || Actions::of(&step.subject()).is_harmful();
        let has_new_marker = self.now.document.shows_marker && self.expected.marker_was_absent;

        let was_heard = self.observed.has_activity() || self.writes.accepted.is_some();

        had_request && must_arrive && !has_new_marker && !was_heard
    }

    /// The strongest effect that shows that the step, and those before it, did what was meant.
    fn proof(&self) -> Option<Proof> {
        let Expected {
            step,
            effect,
            marker,
            ..
        } = self.expected;
        // Opening an address works whatever the steps before it did.
        if step.target().is_none() && !step.triggers() {
            return None;
        }

        // The gate lets a healed link's write go only if it asks what the link's address did.
        let is_healed_link = self.expected.site_differs && step.redirected_link().is_some();
        let may_write = !self.expected.is_recorded()
            || effect.changing_writes().next().is_some()
            || is_healed_link;
        if may_write && let Some(write) = &self.writes.accepted {
            return Some(Proof::WriteAccepted(write.clone()));
        }

        let is_meant_address = step.then.address.is_some() || self.reached_recorded_address();
        if is_meant_address && !self.observed.addresses.is_empty() {
            return Some(Proof::Arrived(address_pattern(&self.now.address)));
        }

        let may_be_new = self.observed.has_activity() || self.expected.marker_was_absent;
        if self.now.document.shows_marker && may_be_new {
            return marker
                .as_ref()
                .map(|marker| Proof::Appeared(marker.target.to_string()));
        }

        let sent = effect
            .requests
            .iter()
            .find(|request| self.observed.requested.contains(request));
        sent.cloned().map(Proof::RequestSent)
    }
}
