//! Folds recorded events into the steps that a person would name.
//!
//! One intention takes many events: a click into a field and each letter typed there are one
//! `fill`. So the work has two stages.
//!
//! 1. [`Transcript::push`] takes each event as it comes. An [`input`] adds a draft of a step, or
//!    revises the last drafts. What the browser does in answer is attached to the draft that
//!    caused it ([`effects`]).
//! 2. [`Transcript::routine`] turns a copy of the drafts into steps ([`finish`]). Whatever depends
//!    on later events is decided only there, so a routine can be written after every event.

mod agent;
mod controls;
mod copies;
mod doubts;
mod draft;
mod drafts;
mod effects;
mod event;
mod fields;
mod finish;
mod input;
mod job;
mod keyboard;
mod keypad;
mod new_inputs;
mod picks;
mod pointer;
mod questions;
mod refreshes;
mod repeat;
mod row_data;
mod rows;
mod secrets;
mod selections;
mod setting;
mod sheets;
mod sign_in;
mod tabs;
#[cfg(test)]
mod tests;
mod variables;
mod warnings;
mod writes;

use std::collections::HashSet;

pub use event::{Event, EventKind, Input, Rows, Tool};
pub use job::sendings;
pub use questions::{Question, Topic};
pub use setting::Setting;
pub use variables::Variable;
pub use warnings::Warning;

use crate::domain::routine::http_login::credentials_for;
use crate::domain::routine::{self, Action, Credentials, Routine, Step, Template};
use crate::domain::secrets::KnownSecrets;
use crate::domain::write::Request;
use draft::Draft;
use drafts::Drafts;
use event::Context;
use finish::Finished;
use variables::Variables;

/// What the toolbar can do with rows.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RowTools {
    /// A loop is open, and can be ended.
    Open,
    /// A step was on a row, and can be applied to the first or to every row.
    Ready,
}

/// Which of the toolbar's buttons for a loop and a sheet are of use, each with whether it is set.
#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct JobTools {
    pub next: Option<bool>,
    pub only_new: Option<bool>,
    pub save: Option<bool>,
}

/// A recording in progress.
#[derive(Clone, Debug, Default)]
pub struct Transcript {
    /// The routine that it continues.
    base: Routine,
    drafts: Drafts,
    variables: Variables,
    /// Requests that turned out to be sent on a timer, and so are no step's effect.
    polling: HashSet<Request>,
    /// For steps that stand in the middle of a run.
    setting: Option<Setting>,
    /// Whether its inputs were declared with their values, and not typed as examples.
    are_inputs_given: bool,
    /// What the toolbar is asking about.
    topic: Option<Topic>,
}

impl Transcript {
    /// A recording that goes on after `base`'s steps, in the tab with this number and address.
    pub fn continuing(base: Routine, tab: usize, address: &str) -> Self {
        Self {
            drafts: Drafts::starting_in(tab, address),
            variables: Variables::after(&base),
            base,
            ..Self::default()
        }
    }

    /// Has the new steps use a run's variables and its row.
    pub fn within(mut self, setting: Setting) -> Self {
        self.setting = Some(setting);
        self
    }

    /// Declares inputs, by name and value. A step that enters such a value is written with the
    /// input instead.
    pub fn with_inputs(mut self, inputs: Vec<(String, String)>) -> Self {
        let inputs = inputs.into_iter();
        self.are_inputs_given = true;
        self.variables.inputs = inputs
            .map(|(name, value)| Variable { name, value })
            .collect();
        self
    }

    /// Keeps echoes of these out of the steps too, beside those of the secrets that are typed.
    pub fn hiding(mut self, secrets: &KnownSecrets) -> Self {
        for value in secrets.values() {
            self.variables.secrets.add(value);
        }
        self
    }

    /// The secrets so far that can't stand in a page by chance.
    pub fn secrets(&self) -> &KnownSecrets {
        self.variables.secrets.distinctive()
    }

    /// The `http_auth` for the first address that was entered with a password in it.
    pub fn http_auth(&self) -> Option<Credentials> {
        self.variables.secrets.login.as_ref().map(credentials_for)
    }

    /// Takes in one event. Returns something to tell the person, if there is anything.
    pub fn push(&mut self, event: Event) -> Option<&'static str> {
        let Event {
            at_ms,
            tab,
            mut kind,
        } = event;
        self.variables.secrets.take_in(&mut kind);

        let context = |frame, listener| Context {
            at_ms,
            tab,
            frame,
            listener,
        };
        let drafts = &mut self.drafts;

        match kind {
            EventKind::Input(input, frame, listener) => {
                let context = context(frame, listener);
                let is_value = matches!(*input, Input::Value { .. } | Input::Secret { .. });
                // Another gesture has come first, so the page took the key back.
                if !is_value && !matches!(*input, Input::Seen(_) | Input::Form(_)) {
                    effects::end_first_key(drafts);
                }
                match &*input {
                    Input::Picked {
                        tool: Tool::Read,
                        target,
                        text,
                    } if !target.element.secret => {
                        self.topic = Some(Topic::Name(text.clone()));
                    }
                    Input::Press { .. } | Input::Key { .. } | Input::Picked { .. } => {
                        self.topic = None
                    }
                    _ => {}
                }
                let notice = input::apply(drafts, &mut self.variables, *input, &context);
                if is_value {
                    effects::end_first_key(drafts);
                }
                return notice;
            }
            EventKind::Did(target, gesture, frame, listener) => {
                let context = context(frame, listener);
                agent::acted(drafts, &self.variables, &target, gesture, &context);
            }
            EventKind::Opened(address) => {
                let open = Action::Open(Template::text(&address));
                drafts.add(Step::new(open), at_ms, tab);
            }
            EventKind::Went(go) => {
                drafts.add(Step::new(Action::Go(go)), at_ms, tab);
            }
            EventKind::Pressed(key) => {
                drafts.add(Step::new(Action::Press(key)), at_ms, tab);
            }
            EventKind::Rows(rows) => return Some(rows::generalise(&mut drafts.list, rows)),
            EventKind::Undo => self.undo(),
            kind => {
                if let EventKind::Polling(request) = &kind {
                    self.polling.insert(request.clone());
                }
                effects::observe(drafts, Event { at_ms, tab, kind });
            }
        }
        None
    }

    /// Has the toolbar ask about this, or about nothing.
    pub fn ask(&mut self, topic: Option<Topic>) {
        self.topic = topic;
    }

    pub fn question(&self) -> Option<Question> {
        questions::question(self.topic.as_ref()?, &self.drafts)
    }

    /// Takes in the answer to the toolbar's question. Gives what to tell the person.
    pub fn answer(&mut self, given: &str) -> String {
        let Some(topic) = self.topic.take() else {
            return String::new();
        };
        questions::answer(&topic, given, &mut self.drafts, &mut self.variables).unwrap_or_else(
            |why| {
                self.topic = Some(topic);
                why.to_owned()
            },
        )
    }

    pub fn job_tools(&self) -> JobTools {
        let drafts = &self.drafts.list;
        let start = rows::last_loop(drafts).map(|index| &drafts[index]);
        let has_key = |draft: &&Draft| {
            draft
                .row
                .as_ref()
                .is_some_and(|row| !row.own_columns().is_empty())
        };
        JobTools {
            next: start.map(|draft| draft.next_page.is_some()),
            only_new: start.filter(has_key).map(|draft| draft.key.is_some()),
            save: rows::sheet_owner(drafts).map(|index| drafts[index].sheet.is_some()),
        }
    }

    /// What each value that was picked to be read said, in order.
    pub fn values_read(&self) -> Vec<String> {
        self.drafts
            .list
            .iter()
            .filter_map(|draft| draft.picked_text.clone())
            .collect()
    }

    /// Takes in an event that makes no step. A secret that it enters is hidden all the same.
    pub fn pass_over(&mut self, mut event: Event) {
        self.variables.secrets.take_in(&mut event.kind);
        if let Some(gap) = warnings::gap_in_pause(&event.kind) {
            self.drafts.note_gap(event.at_ms, gap);
        }
    }

    /// What may keep the routine from doing what the person did.
    pub fn warnings(&self) -> Vec<Warning> {
        let finished = self.finished(self.drafts_to_show());
        let numbered = finished.numbered(self.base.steps.len() + 1);
        let mut warnings = warnings::gather(&numbered, &self.drafts.gaps);
        for warning in &mut warnings {
            warning.text = self.secrets().text(&warning.text);
        }
        warnings
    }

    /// The secrets that were typed, by name, for a replay that follows at once.
    pub fn typed_secrets(&self) -> Vec<(String, String)> {
        self.variables.secrets.by_name.clone().into_iter().collect()
    }

    /// Which of the toolbar's buttons for rows are of use, if any.
    pub fn row_tools(&self) -> Option<RowTools> {
        if rows::is_loop_open(&self.drafts.list) {
            Some(RowTools::Open)
        } else if rows::can_generalise(&self.drafts.list) {
            Some(RowTools::Ready)
        } else {
            None
        }
    }

    /// The routine as it stands.
    pub fn routine(&self) -> Routine {
        self.routine_of(&self.drafts.list)
    }

    /// The same, without a last click that may yet turn out to be a character of a secret.
    pub fn routine_to_show(&self) -> Routine {
        self.routine_of(self.drafts_to_show())
    }

    fn drafts_to_show(&self) -> &[Draft] {
        match self.drafts.list.split_last() {
            Some((last, earlier)) if last.may_spell_secret && !last.effect.loads => earlier,
            _ => &self.drafts.list,
        }
    }

    fn routine_of(&self, drafts: &[Draft]) -> Routine {
        let mut routine = self.base.clone();
        for Variable { name, value } in &self.variables.inputs {
            let input = match self.are_inputs_given {
                true => routine::Input::new(name, Some(value)),
                false => routine::Input::with_example(name, value),
            };
            routine.inputs.push(input);
        }

        let finished = self.finished(drafts);
        if routine.goal.is_none() {
            routine.goal = finished.goal(&self.variables);
        }
        routine.steps.extend(finished.steps);
        routine
    }

    fn steps(&self) -> Vec<Step> {
        self.finished(&self.drafts.list).steps
    }

    fn finished(&self, drafts: &[Draft]) -> Finished {
        let mut finished = finish::finish(
            drafts,
            &self.variables,
            &self.polling,
            self.setting.as_ref(),
        );
        self.secrets().clean_evidence(&mut finished.steps);
        finished
    }

    /// Takes back the last step that the person can see, and any later drafts that make no step.
    /// A new routine's first draft always stays.
    fn undo(&mut self) {
        let shown = self.steps().len();
        self.topic = None;
        let kept = usize::from(self.base.steps.is_empty());
        while self.drafts.list.len() > kept && self.steps().len() >= shown {
            self.drafts.list.pop();
        }
    }
}
