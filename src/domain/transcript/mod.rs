//! Folds recorded events into the steps that a person would name.
//!
//! [`Transcript::push`] keeps a list of drafts, merging each event into the last one where it continues it.
//! [`Transcript::routine`] polishes a copy of that list, so a routine can be written after every event.

mod copies;
mod effects;
mod event;
mod gestures;
mod polish;
mod rows;
mod sign_in;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

pub use event::{Event, EventKind, Input, Rows, Tool};

use crate::domain::element::naming::{self, Naming};
use crate::domain::element::{Description, Evidence, ListenerScope};
use crate::domain::evidence::Effect;
use crate::domain::routine::{Action, Gesture, Routine, Step, Template};
use event::Appearance;

/// A step that may still change.
#[derive(Clone, Debug)]
struct Draft {
    step: Step,
    tab: usize,
    /// When its last input came.
    at_ms: u64,
    /// When its last effect came.
    active_ms: u64,
    /// When it last brought something into view.
    late_at_ms: u64,
    /// Its target's number in its frame, or 0.
    node: u32,
    /// Where the pointer pressed.
    pressed_at: Option<(i32, i32)>,
    /// Whether it may only have moved the focus.
    focusing: bool,
    effect: Effect,
    appeared: Vec<(Appearance, u64)>,
    /// What a secret field is for: its `autocomplete`.
    purpose: String,
    /// The text whose copying made this `read`.
    copied: Option<String>,
    /// The row that its target stands in, if the step depends on which.
    row: Option<crate::domain::element::Row>,
    /// What the person made of that row.
    stands_for: Option<Rows>,
    /// Whether the open loop ends with it.
    ends_loop: bool,
}

/// A recording in progress.
#[derive(Clone, Debug, Default)]
pub struct Transcript {
    /// The routine that it continues.
    base: Routine,
    drafts: Vec<Draft>,
    /// Each open tab's number and address, in the order of opening.
    tabs: Vec<(usize, String)>,
    /// The tab in which a replay would be working by now.
    current: usize,
    polling: HashSet<crate::domain::evidence::Request>,
    /// The inputs that the person made, with their recorded values.
    inputs: Vec<(String, String)>,
    /// Values typed into fields that were only afterwards marked secret.
    disowned: Vec<String>,
}

impl Transcript {
    /// A recording that goes on after `base`'s steps, in the tab with this number and address.
    pub fn continuing(base: Routine, tab: usize, address: &str) -> Self {
        Self {
            base,
            tabs: vec![(tab, address.to_owned())],
            current: tab,
            ..Self::default()
        }
    }

    /// Has these values written as the inputs that they came from.
    pub fn with_inputs(self, inputs: Vec<(String, String)>) -> Self {
        Self { inputs, ..self }
    }

    /// Takes in one event. Returns something to tell the person, if there is anything.
    pub fn push(&mut self, Event { at_ms, tab, what }: Event) -> Option<&'static str> {
        match what {
            EventKind::Input(input, frame, wiring) => {
                return self.input(
                    *input,
                    &Place {
                        at_ms,
                        tab,
                        frame,
                        wiring,
                    },
                );
            }
            EventKind::Opened(address) => self.add(
                Step::new(Action::Open(Template::text(&address))),
                at_ms,
                tab,
                0,
            ),
            EventKind::Went(go) => self.add(Step::new(Action::Go(go)), at_ms, tab, 0),
            EventKind::Did(target, gesture, frame, wiring) => self.did(
                &target,
                gesture,
                &Place {
                    at_ms,
                    tab,
                    frame,
                    wiring,
                },
            ),
            EventKind::Pressed(key) => self.add(Step::new(Action::Press(key)), at_ms, tab, 0),
            EventKind::Rows(rows) => return Some(self.generalise(rows)),
            EventKind::Undo => self.undo(),
            effect => self.effect(effect, at_ms, tab),
        }
        None
    }

    /// Takes back the last step that the person can see, with the unseen drafts after it.
    fn undo(&mut self) {
        let shown = self.polished().len();
        while self.drafts.len() > 1 && self.polished().len() >= shown {
            self.drafts.pop();
        }
    }

    fn add(&mut self, step: Step, at_ms: u64, tab: usize, node: u32) {
        let (effect, appeared, purpose) = Default::default();
        let draft = Draft {
            step,
            tab,
            at_ms,
            active_ms: at_ms,
            late_at_ms: at_ms,
            node,
            pressed_at: None,
            focusing: false,
            effect,
            appeared,
            purpose,
            copied: None,
            row: None,
            stands_for: None,
            ends_loop: false,
        };
        if tab != self.current {
            self.current = tab;
            self.drafts.push(Draft {
                step: Step::new(Action::Tab(tab)),
                node: 0,
                ..draft.clone()
            });
        }
        self.drafts.push(draft);
    }

    /// Adds a step on an element.
    fn add_on(
        &mut self,
        target: &Description,
        gesture: Gesture,
        place: &Place,
    ) -> Option<&mut Draft> {
        let Naming {
            target: written,
            within,
            mut fingerprint,
        } = if matches!(gesture, Gesture::Read(_)) || naming::is_value_cell(target) {
            naming::name_value(target)
        } else {
            naming::name(target)
        };
        fingerprint.wiring = place.wiring;
        let evidence = Evidence {
            fingerprint: Some(fingerprint),
            ..Evidence::default()
        };
        let step = Step {
            within,
            frame: place.frame.clone(),
            evidence: Some(evidence),
            ..Step::new(Action::On(written, gesture))
        };
        let in_row = step
            .within
            .as_ref()
            .is_some_and(|within| within.role == "row")
            || step.fingerprint().is_some_and(|known| known.keyed);
        self.add(step, place.at_ms, place.tab, target.element.node);
        let draft = self.drafts.last_mut()?;
        draft.row = target.rows.first().filter(|_| in_row).cloned();
        Some(draft)
    }

    /// The last draft, if it is on this very element and nothing has loaded since.
    fn last_on(&mut self, target: &Description, place: &Place) -> Option<&mut Draft> {
        self.drafts
            .last_mut()
            .filter(|last| last.is_on(target, place))
    }

    /// The routine as it stands.
    pub fn routine(&self) -> Routine {
        let mut routine = self.base.clone();
        routine.inputs.extend(
            self.inputs
                .iter()
                .map(|(name, value)| crate::domain::routine::Input::new(name, Some(value))),
        );
        routine.steps.extend(self.polished());
        if routine.goal.is_none() {
            routine.goal = polish::overall_goal(&routine.steps);
        }
        routine
    }
}

/// Where and when input happened.
struct Place {
    at_ms: u64,
    tab: usize,
    frame: Option<String>,
    wiring: ListenerScope,
}

impl Draft {
    fn is_on(&self, target: &Description, place: &Place) -> bool {
        self.node == target.element.node
            && self.tab == place.tab
            && self.step.frame == place.frame
            && !self.effect.loads
    }

    fn gesture_mut(&mut self) -> Option<&mut Gesture> {
        if let Action::On(_, gesture) = &mut self.step.action {
            Some(gesture)
        } else {
            None
        }
    }

    fn set(&mut self, gesture: Gesture, at_ms: u64) {
        (self.at_ms, self.focusing, self.effect.late_ms) = (at_ms, false, 0);
        if let Some(old) = self.gesture_mut() {
            *old = gesture;
        }
    }

    fn fingerprint_mut(&mut self) -> Option<&mut crate::domain::element::Fingerprint> {
        self.step.evidence.as_mut()?.fingerprint.as_mut()
    }

    /// Whether anything followed that dropping the draft would lose.
    fn had_consequence(&self) -> bool {
        Effect {
            changed: false,
            complained: false,
            ..self.effect.clone()
        }
        .is_some()
            || self.step.then.download.is_some()
    }
}
