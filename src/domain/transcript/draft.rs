//! A step that later events may still revise, with what is needed to revise it.

use std::sync::Arc;

use super::doubts::Doubt;
use super::event::{Context, Rows};
use super::repeat::Repeat;
use super::variables::{SecretPurpose, Variable};
use crate::domain::element::{Description, Fingerprint, Row, TextPlace};
use crate::domain::evidence::Effect;
use crate::domain::routine::{Action, Gesture, Offset, Step, Target};
use crate::domain::write::learn::{Cause, only_asks};
use crate::domain::write::{Channel, Exchange, FormState};

/// Why the person made a gesture, as far as the gesture alone can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// For its own sake.
    Act,
    /// Perhaps only to reach a control or its value: a click into a field, or Tab. Such a draft is
    /// dropped if nothing comes of it.
    Focus,
}

/// Something that a step brought into view.
#[derive(Clone, Debug)]
pub struct Revealed {
    pub role: String,
    pub label: String,
    /// How long after the step's last input.
    pub after_ms: u64,
}

/// Words that the person selected, and that the page has read.
#[derive(Clone, Debug)]
pub struct Selection {
    pub words: String,
    /// Whether the page first read them in answer to a later gesture, as a Quote button does.
    pub was_asked_for: bool,
    /// For a double click: where its word starts.
    pub place: Option<TextPlace>,
}

/// A write that came during a step.
#[derive(Clone, Debug)]
pub struct DraftWrite {
    pub exchange: Exchange,
    pub cause: Cause,
    /// How long after the step's last input.
    pub after_ms: u64,
    /// Whether it came long after all else that the step did.
    pub is_late: bool,
    /// Whether it was answered before the next input.
    pub is_answered_in_step: bool,
    /// What the page's controls held just before.
    pub form: Arc<FormState>,
    /// The same for each sending of one message.
    pub signature: u64,
}

impl DraftWrite {
    /// Whether it plainly came of an input, and may have changed something.
    fn is_consequence(&self) -> bool {
        let write = &self.exchange.write;
        self.cause == Cause::Input
            && write.channel != Channel::Socket
            && !only_asks(None, write, false)
    }
}

/// A step that may still change. Its times are counted from the start of the recording.
#[derive(Clone, Debug)]
pub struct Draft {
    pub step: Step,
    pub tab: usize,
    /// Its target's number in its frame, or 0 if it has no target.
    pub node: u32,
    pub intent: Intent,
    /// Where in the target the pointer pressed, if it began with a press.
    pub pressed_at: Option<Offset>,
    /// When its target came into view, if that was since the gesture before.
    pub came_at_ms: Option<u64>,
    /// What the page said and held as it began.
    pub form: Arc<FormState>,
    pub page_name: String,
    /// Whether the person is still typing its value.
    pub is_being_typed: bool,
    pub doubts: Vec<Doubt>,

    /// When its last input came.
    pub input_at_ms: u64,
    /// When its last effect came.
    pub effect_at_ms: u64,
    /// When it last brought something into view.
    pub revealed_at_ms: u64,
    pub effect: Effect,
    pub revealed: Vec<Revealed>,
    pub writes: Vec<DraftWrite>,
    /// For a `select`: the words and the value of each option. A form sends the value.
    pub chosen_options: Vec<(String, String)>,

    /// For a secret field: what it is for.
    pub secret_purpose: SecretPurpose,
    /// For a click on a keypad: the page may yet show that it entered part of a secret.
    pub may_spell_secret: bool,
    /// For a `read` that was made by copying: the copied text.
    pub copied_text: Option<String>,
    /// What it selected, if the page has read that.
    pub selection: Option<Selection>,

    /// The row that its target stands in, if the step depends on which.
    pub row: Option<Row>,
    /// Which rows the person said that row stands for.
    pub stands_for: Option<Rows>,
    /// Whether it is the last step of a loop.
    pub ends_loop: bool,
    /// For the first step of a loop: the control for its next page, and the column of its keys.
    pub next_page: Option<Target>,
    pub key: Option<String>,
    /// For that step or a `read`: the file that the rows or the values are added to.
    pub sheet: Option<String>,
    /// For a `read` that was made with the toolbar: what its target said.
    pub picked_text: Option<String>,
    /// Whether its download was a PDF.
    pub gave_pdf: bool,
    /// What it is repeated for, if it is a refresh.
    pub repeat: Option<Repeat>,
}

impl Draft {
    pub fn new(step: Step, at_ms: u64, tab: usize) -> Self {
        Self {
            step,
            tab,
            node: 0,
            intent: Intent::Act,
            pressed_at: None,
            came_at_ms: None,
            form: Arc::default(),
            page_name: String::new(),
            is_being_typed: false,
            doubts: Vec::new(),
            input_at_ms: at_ms,
            effect_at_ms: at_ms,
            revealed_at_ms: at_ms,
            effect: Effect::default(),
            revealed: Vec::new(),
            writes: Vec::new(),
            chosen_options: Vec::new(),
            secret_purpose: SecretPurpose::Other,
            may_spell_secret: false,
            copied_text: None,
            selection: None,
            row: None,
            stands_for: None,
            ends_loop: false,
            next_page: None,
            key: None,
            sheet: None,
            picked_text: None,
            gave_pdf: false,
            repeat: None,
        }
    }

    /// Whether it is on this very element. Numbers start again in a new document, so that is never
    /// so after a load.
    pub fn is_on(&self, target: &Description, context: &Context) -> bool {
        self.node == target.element.node
            && self.tab == context.tab
            && self.step.frame == context.frame
            && !self.effect.loads
    }

    pub fn is_pointer_press(&self) -> bool {
        self.pressed_at.is_some()
    }

    pub fn is_tab(&self) -> bool {
        matches!(self.step.gesture(), Some(Gesture::Press(key_press)) if key_press.name == "Tab")
    }

    pub fn doubt_if(&mut self, applies: bool, doubt: Doubt) {
        if applies && !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
    }

    /// Whether anything followed that dropping the draft would lose. A redraw or an error message
    /// doesn't count, since moving the focus can cause either.
    pub fn had_consequence(&self) -> bool {
        let lasting = Effect {
            redraws: false,
            complained: false,
            ..self.effect.clone()
        };
        !lasting.is_empty() || self.step.then.download.is_some() || self.may_have_changed_data()
    }

    pub fn may_have_changed_data(&self) -> bool {
        self.writes.iter().any(DraftWrite::is_consequence)
    }

    /// Whether it was perhaps only meant to move the focus, and nothing came of it.
    pub fn only_moved_focus(&self) -> bool {
        self.intent == Intent::Focus && !self.had_consequence()
    }

    /// For a `read` that was made by copying: its output, with the copied text.
    pub fn copied(&self) -> Option<Variable> {
        Some(Variable {
            name: self.step.outputs().first()?.to_string(),
            value: self.copied_text.clone()?,
        })
    }

    pub fn gesture_mut(&mut self) -> Option<&mut Gesture> {
        match &mut self.step.action {
            Action::On(_, gesture) => Some(gesture),
            _ => None,
        }
    }

    pub fn fingerprint_mut(&mut self) -> Option<&mut Fingerprint> {
        self.step.evidence.as_mut()?.fingerprint.as_mut()
    }

    /// Gives it the gesture that a further input has made of it. Its target stays as first
    /// described, which is how a replay will meet it.
    pub fn revise(&mut self, gesture: Gesture, at_ms: u64) {
        self.input_at_ms = at_ms;
        self.intent = Intent::Act;
        self.effect.late_ms = 0;
        if let Some(own) = self.gesture_mut() {
            *own = gesture;
        }
    }
}
