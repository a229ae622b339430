//! The drafts so far, and the ways of adding to them that all kinds of input share.

use std::mem::discriminant;
use std::sync::Arc;

use super::draft::Draft;
use super::event::{Context, Event};
use super::tabs::Tabs;
use crate::domain::element::{Description, Evidence, naming};
use crate::domain::question;
use crate::domain::routine::{Action, Gesture, Step};
use crate::domain::write::FormState;

/// The first key in a field, whose step has no draft until its value is reported. The requests that
/// it causes wait here, or they would be taken for the earlier step's.
#[derive(Clone, Debug)]
pub struct FirstKey {
    pub at_ms: u64,
    pub requests: Vec<Event>,
}

impl FirstKey {
    pub fn at(at_ms: u64) -> Self {
        let requests = Vec::new();
        Self { at_ms, requests }
    }
}

/// The drafts in order, and the tabs as they stand after the last one.
#[derive(Clone, Debug, Default)]
pub struct Drafts {
    pub list: Vec<Draft>,
    pub tabs: Tabs,
    /// What the page last said that its controls hold.
    pub form: Arc<FormState>,
    pub first_key: Option<FirstKey>,
}

impl Drafts {
    pub fn starting_in(tab: usize, address: &str) -> Self {
        let mut drafts = Self::default();
        drafts.tabs.opened(tab, address);
        drafts
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.list.iter().map(|draft| &draft.step)
    }

    pub fn note_form(&mut self, form: FormState) {
        self.form = Arc::new(form);
    }

    /// The last draft, if it is on this very element.
    pub fn last_on(&mut self, target: &Description, context: &Context) -> Option<&mut Draft> {
        let last = self.list.last_mut()?;
        last.is_on(target, context).then_some(last)
    }

    /// Adds a step, after a `tab` step if it is in another tab.
    pub fn add(&mut self, step: Step, at_ms: u64, tab: usize) -> &mut Draft {
        if tab != self.tabs.current {
            self.tabs.current = tab;
            self.list
                .push(Draft::new(Step::new(Action::Tab(tab)), at_ms, tab));
        }

        let index = self.list.len();
        self.list.push(Draft::new(step, at_ms, tab));
        &mut self.list[index]
    }

    /// Adds a step on an element.
    pub fn add_on(
        &mut self,
        target: &Description,
        gesture: Gesture,
        context: &Context,
    ) -> &mut Draft {
        let step = step_on(target, gesture, context);
        let scoped_to_row = step
            .within
            .as_ref()
            .is_some_and(|within| within.role == "row");
        let names_record = step.fingerprint().is_some_and(|known| known.names_record);

        let draft = self.add(step, context.at_ms, context.tab);
        draft.node = target.element.node;
        if scoped_to_row || names_record {
            draft.row = target.rows.first().cloned();
        }
        draft
    }

    /// Records the value that a control has reached, in place of the clicks, key presses and
    /// earlier values that led there.
    pub fn set_value(
        &mut self,
        target: &Description,
        gesture: Gesture,
        context: &Context,
    ) -> &mut Draft {
        // The fingerprint says whether the page itself gave the control the focus. That is not so
        // if the person clicked into it.
        let mut focused_by_page = target.element.focused;
        while let Some(dropped) = self.list.pop_if(|last| only_reached(last, target, context)) {
            if dropped.is_pointer_press() {
                focused_by_page = false;
            }
        }

        let continues_last = self
            .last_on(target, context)
            .and_then(|last| last.step.gesture())
            .is_some_and(|earlier| discriminant(earlier) == discriminant(&gesture));
        if continues_last {
            let index = self.list.len() - 1;
            let last = &mut self.list[index];
            last.revise(gesture, context.at_ms);
            return last;
        }

        let draft = self.add_on(target, gesture, context);
        if let Some(fingerprint) = draft.fingerprint_mut() {
            fingerprint.element.focused = focused_by_page;
        }
        draft
    }
}

fn step_on(target: &Description, gesture: Gesture, context: &Context) -> Step {
    let text_is_value = matches!(gesture, Gesture::Read(_)) || naming::is_value_cell(target);
    let mut naming = if text_is_value {
        naming::name_value(target)
    } else {
        naming::name(target)
    };
    naming.fingerprint.listener = context.listener;
    naming.fingerprint.question = question::to_keep(&target.question).to_owned();

    Step {
        within: naming.within,
        frame: context.frame.clone(),
        evidence: Some(Evidence {
            fingerprint: Some(naming.fingerprint),
            ..Evidence::default()
        }),
        ..Step::new(Action::On(naming.target, gesture))
    }
}

/// Whether a draft did nothing but reach this control. A click that opened a scripted picker did
/// more, since a later step may choose from it.
fn only_reached(draft: &Draft, target: &Description, context: &Context) -> bool {
    let revealed_choices = draft
        .revealed
        .iter()
        .any(|revealed| matches!(revealed.role.as_str(), "option" | "button"));
    let opened_picker =
        draft.is_pointer_press() && revealed_choices && target.element.tag != "select";

    draft.is_on(target, context) && draft.only_moved_focus() && !opened_picker
}
