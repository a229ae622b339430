//! The drafts so far, and the ways of adding to them that all kinds of input share.

use std::mem::discriminant;
use std::sync::Arc;

use super::doubts::{Doubt, Gap};
use super::draft::Draft;
use super::event::{Context, Event};
use super::tabs::Tabs;
use crate::domain::element::{Description, Evidence, Trial, naming};
use crate::domain::question;
use crate::domain::routine::{Action, Gesture, Step};
use crate::domain::write::FormState;

/// A page that keeps doing things by itself must not bury the rest of the summary.
const MOST_GAPS: usize = 20;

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
    /// What a page's script has copied last, if the page does not show it.
    pub unseen_copy: Option<String>,
    /// What happened that no step stands for, and when.
    pub gaps: Vec<(u64, Gap)>,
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

    pub fn note_gap(&mut self, at_ms: u64, gap: Gap) {
        if self.gaps.len() < MOST_GAPS && self.gaps.iter().all(|(_, known)| *known != gap) {
            self.gaps.push((at_ms, gap));
        }
    }

    /// Takes in that the person has come to a field anew.
    pub fn end_typing(&mut self) {
        for draft in &mut self.list {
            draft.is_being_typed = false;
        }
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
        self.list.push(Draft {
            form: self.form.clone(),
            ..Draft::new(step, at_ms, tab)
        });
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
        draft.came_at_ms = target
            .came_ms_ago
            .map(|ago| context.at_ms.saturating_sub(ago));
        draft.page_name.clone_from(&target.page_name);
        draft.doubt_if(target.trial == Trial::Failed, Doubt::NotFoundAgain);
        if scoped_to_row || names_record {
            draft.row = target.rows.first().cloned();
        }
        draft
    }

    /// How many of the last drafts are clicks or key presses that came after this time.
    pub fn triggers_since(&self, at_ms: u64) -> usize {
        let is_later = |draft: &&Draft| draft.input_at_ms > at_ms && draft.step.triggers();
        self.list.iter().rev().take_while(is_later).count()
    }

    /// Adds a step for input that came at an earlier time, and has only now turned out to matter.
    pub fn add_earlier(
        &mut self,
        target: &Description,
        gesture: Gesture,
        at_ms: u64,
        context: &Context,
    ) -> &mut Draft {
        let later = self
            .list
            .split_off(self.list.len() - self.triggers_since(at_ms));
        self.add_on(target, gesture, context).input_at_ms = at_ms;
        let index = self.list.len() - 1;
        self.list.extend(later);
        &mut self.list[index]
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
        let (mut pressed_at, mut came_at_ms) = (None, None);
        while let Some(dropped) = self.list.pop_if(|last| only_reached(last, target, context)) {
            focused_by_page &= !dropped.is_pointer_press();
            pressed_at = dropped.pressed_at.or(pressed_at);
            came_at_ms = dropped.came_at_ms.or(came_at_ms);
        }

        let continues_last = self
            .last_on(target, context)
            .and_then(|last| last.step.gesture())
            .is_some_and(|earlier| discriminant(earlier) == discriminant(&gesture));
        // A further addition is made to a text that has the earlier one in it.
        if continues_last && !matches!(gesture, Gesture::Add(..)) {
            let index = self.list.len() - 1;
            let last = &mut self.list[index];
            last.revise(gesture, context.at_ms);
            return last;
        }

        let draft = self.add_on(target, gesture, context);
        draft.is_being_typed = true;
        draft.came_at_ms = came_at_ms.or(draft.came_at_ms);
        if let Some(fingerprint) = draft.fingerprint_mut() {
            fingerprint.element.focused = focused_by_page;
            fingerprint.manner.pressed = pressed_at;
        }
        draft
    }

    /// The same for a further key. That can turn an addition into a replacement, or back.
    pub fn continue_value(
        &mut self,
        target: &Description,
        gesture: Gesture,
        context: &Context,
    ) -> &mut Draft {
        let last = self.last_on(target, context);
        let Some(last) = last.filter(|last| last.is_being_typed) else {
            return self.set_value(target, gesture, context);
        };
        last.revise(gesture, context.at_ms);
        let index = self.list.len() - 1;
        &mut self.list[index]
    }
}

fn step_on(target: &Description, gesture: Gesture, context: &Context) -> Step {
    let mut naming = naming::name_for(target, matches!(gesture, Gesture::Read(_)));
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
