//! Gives each navigation, request, tab, dialog and download to the step that caused it.

use super::event::Seen;
use super::{Draft, EventKind, Place, Transcript};
use crate::domain::address::address_pattern;
use crate::domain::routine::{Action, Gesture, Template};

/// A request this long after a step's last sign of life comes from a timer, and not from the step.
const CAUSED_WITHIN_MS: u64 = 2500;
/// Enough to know a step by. A page that loads can send hundreds.
const MOST_REQUESTS: usize = 6;
/// A change this long after the input or reply before it comes from a timer, and not from rendering.
const LATE_MS: u64 = 200;

impl Draft {
    fn note_activity(&mut self, at_ms: u64) {
        self.active_ms = self.active_ms.max(at_ms);
        self.effect.after_ms = self.effect.after_ms.max(at_ms.saturating_sub(self.at_ms));
    }
}

impl Transcript {
    /// The last step that did something. Checking and reading cause nothing.
    fn cause(&mut self) -> Option<&mut Draft> {
        self.drafts.iter_mut().rfind(|draft| {
            !matches!(
                draft.step.action,
                Action::Tab(_) | Action::On(_, Gesture::Expect(_) | Gesture::Read(_))
            )
        })
    }

    pub(super) fn effect(&mut self, what: EventKind, at_ms: u64, tab: usize) {
        let mut moved = false;
        match &what {
            EventKind::TabOpened => {
                self.tabs.push((tab, String::new()));
                self.current = tab;
            }
            EventKind::TabClosed => {
                self.tabs.retain(|(open, _)| *open != tab);
                if self.current == tab {
                    self.current = self.tabs.last().map_or(1, |(last, _)| *last);
                }
            }
            EventKind::Arrived { address, .. } => {
                let pattern = address_pattern(address);
                moved = self.tabs.iter_mut().any(|(open, was)| {
                    *open == tab
                        && address_pattern(&std::mem::replace(was, address.clone())) != pattern
                });
            }
            EventKind::Polling(request) => drop(self.polling.insert(request.clone())),
            _ => {}
        }
        let Some(draft) = self.cause() else { return };
        let recent = at_ms.saturating_sub(draft.active_ms.max(draft.at_ms)) <= CAUSED_WITHIN_MS;
        let here = draft.tab == tab || draft.effect.opens_tab;
        match what {
            EventKind::Arrived { address, loads } if here => {
                draft.effect.loads |= loads;
                if moved {
                    draft.effect.address = address_pattern(&address);
                }
                if loads {
                    draft.appeared.clear();
                    (draft.effect.late_ms, draft.effect.debounce_ms) = (0, 0);
                }
            }
            EventKind::Request(request) if here && recent => {
                // What a freshly loaded page posts by itself is not the step's doing.
                let incidental = draft.effect.loads && request.is_write();
                let room = draft.effect.requests.len() < MOST_REQUESTS || request.is_write();
                if !incidental && room && !draft.effect.requests.contains(&request) {
                    draft.effect.requests.push(request);
                }
            }
            // A step that starts a job, and asks after it until it is done, lasts as long.
            EventKind::Polling(request)
                if draft.step.triggers() && draft.effect.requests.contains(&request) =>
            {
                return draft.active_ms = at_ms;
            }
            EventKind::Refused if recent => draft.effect.complained = true,
            EventKind::TabOpened => draft.effect.opens_tab = true,
            EventKind::TabClosed if recent && draft.tab == tab && draft.step.triggers() => {
                draft.effect.closes_tab = true
            }
            EventKind::Dialog(message, answer) => {
                draft.effect.dialogs.push(message);
                draft.step.dialogs.push(answer);
                // The time that the person took to answer is no part of the effect.
                draft.at_ms = at_ms;
            }
            EventKind::Download => draft.step.then.download = Some(Template::default()),
            _ => return,
        }
        draft.note_activity(at_ms);
    }

    pub(super) fn seen(
        &mut self,
        Seen {
            changed,
            complained,
            appeared,
            last,
            debounce_ms,
        }: Seen,
        place: &Place,
    ) {
        let current = self.current;
        let Some(draft) = self.cause().filter(|_| place.tab == current) else {
            return;
        };
        // A frame that has since been left behind reports what it gained while steps went on elsewhere.
        let moved_on = draft.effect.loads
            || draft.effect.opens_tab
            || draft.effect.closes_tab
            || draft.step.target().is_none();
        if place.frame
            != if moved_on {
                None
            } else {
                draft.step.frame.clone()
            }
        {
            return;
        }
        draft.effect.complained |= complained;
        draft.effect.changed |= changed && !moved_on;
        let timed = appeared
            .into_iter()
            .map(|seen| (place.at_ms.saturating_sub(seen.ago_ms), seen));
        let caused = |at_ms: u64| {
            at_ms >= draft.at_ms
                && at_ms.saturating_sub(draft.active_ms.max(draft.at_ms)) <= CAUSED_WITHIN_MS
        };
        let last = last.map(|last| (place.at_ms.saturating_sub(last.ago_ms), last.late_ms));
        let last = last.filter(|(at_ms, _)| caused(*at_ms + 50));
        draft.appeared = timed
            .filter(|(at_ms, _)| caused(*at_ms + 50))
            .map(|(at_ms, seen)| (seen, at_ms.saturating_sub(draft.at_ms)))
            .collect();
        if let Some((at_ms, late_ms)) = last {
            draft.effect.late_ms = if late_ms >= LATE_MS { late_ms } else { 0 };
            draft.late_at_ms = at_ms;
        }
        if !moved_on {
            draft.effect.debounce_ms = draft.effect.debounce_ms.max(debounce_ms);
        }
    }
}
