//! What a run or a recording has put into the site so far: the values that its writes should carry.

use super::form::{Control, ControlKind, FormState};
use super::objection::{Difference, LostEntry};
use super::outgoing::is_id;
use super::shape::{ROW, Shape};
use super::spelling::{are_other_amounts, holds, is_distinctive, is_same};
use crate::domain::entry::is_kept;
use crate::domain::routine::{Gesture, Step, Template, Values};

/// A loop may go on for ever, and no write carries values from further back than this.
const MOST_ENTRIES: usize = 500;

/// The control that a step entered its value into.
#[derive(Clone, Debug, Default)]
pub struct Destination {
    /// Its `name` attribute.
    pub name: String,
    pub label: String,
    /// A select's options: the words and the value of each.
    pub options: Vec<(String, String)>,
    /// Whether healing chose it on so little evidence that only a write can bear it out.
    pub is_guess: bool,
}

impl Destination {
    fn value_of(&self, content: &Content) -> Option<String> {
        let (Content::Choice(words) | Content::Text(words) | Content::Part(words)) = content else {
            return None;
        };
        let by = |test: fn(&str, &str) -> bool| {
            let mut options = self.options.iter();
            options.find(|(label, _)| test(label, words))
        };

        let (_, value) = by(|label, words| label == words)
            .or_else(|| by(is_same))
            .or_else(|| by(holds))?;
        Some(value.clone())
    }
}

/// What a step left in a control.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// Text that is the control's whole value.
    Text(String),
    /// Text that may be only a part of it, such as keys typed into an editor, or a search term.
    Part(String),
    /// The words of an option.
    Choice(String),
    Ticked(bool),
    Secret,
}

/// One value that a step entered.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The step's index.
    pub step: usize,
    /// The step's target as it is written, which is how a recording refers to it.
    pub source: String,
    pub content: Content,
    /// Its control's `name` attribute.
    pub name: String,
    pub label: String,
    /// The value that a form sends for a chosen option.
    option_value: Option<String>,
    frame: Option<String>,
    pub is_sign_in: bool,
    /// Whether its control was a guess, so that it counts only in its recorded field.
    pub is_guess: bool,
    /// Whether it was entered in the present document, and no write has carried it yet.
    pub is_pending: bool,
    /// Whether only other entries have come since. A click may rightly consume or replace it.
    is_undisturbed: bool,
    /// Whether it depends on a variable, and so differs from run to run.
    varies: bool,
}

impl Entry {
    /// The text that a write may carry.
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Text(text) | Content::Part(text) | Content::Choice(text) => Some(text),
            Content::Ticked(_) | Content::Secret => None,
        }
    }

    /// The texts that may stand for it in a write. An option has its words and its value.
    pub fn spellings(&self) -> Vec<String> {
        let text = self.text().map(str::to_owned);
        text.into_iter().chain(self.option_value.clone()).collect()
    }

    /// Whether it is still to be sent, and a control that is not on show holds it, as on a page
    /// that asks to review it.
    fn is_hidden_in(&self, form: &FormState) -> bool {
        let Some(text) = self.text().filter(|text| is_distinctive(text)) else {
            return false;
        };
        let holds_it = |control: &Control| {
            control.kind == ControlKind::Hidden && is_same(&control.value, text)
        };
        self.is_pending && form.controls.iter().any(holds_it)
    }

    fn control<'a>(&self, form: &'a FormState) -> Option<&'a Control> {
        form.find(&self.name, &self.label)
    }

    /// What its control holds now, if the page has plainly taken the value away. Any other change
    /// may be the site's own formatting.
    fn replaced_by(&self, form: &FormState) -> Option<String> {
        let control = self.control(form)?;
        let is_lost = match (&self.content, control.kind) {
            (Content::Text(text), ControlKind::Text) => {
                let is_wiped = control.value.trim().is_empty() || control.is_preset;
                !text.trim().is_empty()
                    && !holds(&control.value, text)
                    && !is_kept(&control.value, text, true)
                    && (is_wiped || are_other_amounts(&control.value, text))
            }
            (Content::Choice(words), ControlKind::Choice) => {
                let is_chosen =
                    holds(&control.shows, words) || self.spellings().contains(&control.value);
                control.is_preset && !is_chosen
            }
            (Content::Ticked(wanted), ControlKind::Checkbox) => control.checked != *wanted,
            // A group of radio buttons is known by its chosen one.
            (Content::Ticked(true), ControlKind::Choice) => {
                control.is_preset && control.label != self.label
            }
            _ => false,
        };

        is_lost.then(|| match control.kind {
            ControlKind::Checkbox => tick_words(control.checked).to_owned(),
            ControlKind::Choice => control.shows.clone(),
            _ => control.value.clone(),
        })
    }

    /// The value, as a message shows it.
    pub fn shown(&self) -> &str {
        match &self.content {
            Content::Ticked(ticked) => tick_words(*ticked),
            _ => self.text().unwrap_or_default(),
        }
    }
}

pub fn tick_words(is_ticked: bool) -> &'static str {
    if is_ticked { "ticked" } else { "not ticked" }
}

/// A value that chose the record which the steps work on: an input, an output or a row's cells.
#[derive(Clone, Debug)]
pub struct Selector {
    /// `${name}`, or [`ROW`].
    pub source: String,
    pub texts: Vec<String>,
}

impl Selector {
    /// The texts that can name a record. A cell such as "Open" may be in a write by chance.
    pub fn names(&self) -> Vec<String> {
        let is_name = |text: &&String| self.source != ROW || is_id(text);
        self.texts.iter().filter(is_name).cloned().collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Entries {
    /// Oldest first.
    list: Vec<Entry>,
    selectors: Vec<Selector>,
    /// Whether a variable, a row or an earlier page's input chose what the page shows. What the
    /// person left alone there then belongs to one record, and says nothing about the next.
    pub record_varies: bool,
    /// Whether healing has left a step out, or found its own way to a page, since the last write.
    /// The form may then be another one that is much like the recorded one.
    pub is_rerouted: bool,
}

impl Entries {
    pub fn all(&self) -> &[Entry] {
        &self.list
    }

    pub fn selectors(&self) -> &[Selector] {
        &self.selectors
    }

    /// Takes in a step that is about to send its input.
    pub fn begin_step(&mut self, step: &Step, values: &Values) {
        let targets = [step.target(), step.within.as_ref()].into_iter().flatten();
        let templates = targets
            .flat_map(|target| &target.names)
            .chain(step.address());
        for name in templates.flat_map(Template::variables) {
            self.record_varies = true;
            if let Some(value) = values.variables.get(name) {
                self.select_by(&format!("${{{name}}}"), vec![value.clone()]);
            }
        }

        self.record_varies |= step.within.as_ref().is_some_and(|row| row.names.is_empty());
        if let Some(row) = &values.row {
            self.select_row(row.cells.iter().map(|(_, text)| text.clone()).collect());
        }
    }

    /// Takes in the cells of the row that a loop is at.
    pub fn select_row(&mut self, cells: Vec<String>) {
        self.record_varies = true;
        self.select_by(ROW, cells);
    }

    /// Takes in that a loop has ended.
    pub fn leave_row(&mut self) {
        self.selectors.retain(|known| known.source != ROW);
    }

    /// Forgets what the steps after this one entered.
    pub fn forget_after(&mut self, step: usize) {
        self.list.retain(|entry| entry.step <= step);
    }

    fn select_by(&mut self, source: &str, texts: Vec<String>) {
        self.selectors.retain(|known| known.source != source);
        self.selectors.push(Selector {
            source: source.to_owned(),
            texts,
        });
    }

    /// Takes in what a step enters, if anything.
    pub fn add(&mut self, index: usize, step: &Step, values: &Values, destination: &Destination) {
        let varies = step.entries().iter().any(|each| each.as_text().is_none());
        let source = source_of(step);
        // A control holds only what was entered last.
        for earlier in self.list.iter_mut().filter(|each| each.source == source) {
            earlier.is_undisturbed = false;
        }

        for content in contents(step, values) {
            self.list.push(Entry {
                step: index,
                source: source.clone(),
                varies: varies && content != Content::Secret && !step.sign_in,
                option_value: destination.value_of(&content),
                content,
                name: destination.name.clone(),
                label: destination.label.clone(),
                frame: step.frame.clone(),
                is_sign_in: step.sign_in,
                is_guess: destination.is_guess,
                is_pending: true,
                is_undisturbed: !step.triggers(),
            });
        }
        let excess = self.list.len().saturating_sub(MOST_ENTRIES);
        self.list.drain(..excess);
    }

    /// Forgets what a step entered last, because it was not sent or is about to be sent again.
    pub fn take_back(&mut self, step: usize) {
        if let Some(place) = self.list.iter().rposition(|entry| entry.step == step) {
            self.list.remove(place);
        }
    }

    /// The same, if that entry is the one that went into this target. The cached steps of a task
    /// have indexes of their own. Returns whether it is.
    pub fn take_back_from(&mut self, step: usize, target: &str) -> bool {
        let latest = self.list.iter().rfind(|entry| entry.step == step);
        let is_it = latest.is_some_and(|entry| entry.source.starts_with(target));
        if is_it {
            self.take_back(step);
        }
        is_it
    }

    /// Takes in that a click or a key was sent.
    pub fn note_trigger(&mut self) {
        for entry in &mut self.list {
            entry.is_undisturbed = false;
        }
    }

    /// Whether a step's value can simply be entered again, into a control that the form still has.
    pub fn can_repeat(&self, step: usize, form: &FormState) -> bool {
        let latest = self.list.iter().rfind(|entry| entry.step == step);
        latest.is_some_and(|entry| entry.is_pending && entry.control(form).is_some())
    }

    /// The controls of a form that values were just entered into: each one's label, and whether it
    /// still holds its text.
    pub fn controls_in(&self, form: &FormState) -> Vec<(String, bool)> {
        let pending = self.list.iter().filter(|entry| entry.is_pending);
        let found = |entry: &Entry| {
            let control = entry.control(form)?;
            let is_held =
                matches!(&entry.content, Content::Text(text) if is_same(&control.value, text));
            Some((entry.label.clone(), is_held))
        };
        pending.filter_map(found).collect()
    }

    /// Whether a value has been entered that leaving the page would lose.
    pub fn has_pending(&self) -> bool {
        self.list.iter().any(|entry| entry.is_pending)
    }

    /// Whether a form keeps a value that was just entered, out of sight, to send it again.
    pub fn is_handed_on_by(&self, form: &FormState) -> bool {
        self.list.iter().any(|entry| entry.is_hidden_in(form))
    }

    /// Whether a field is named after something that was typed, so that its name can't be stored.
    pub fn is_in_name(&self, key: &str) -> bool {
        let mut typed = self.list.iter().filter_map(Entry::text);
        typed.any(|text| !text.is_empty() && key.split(['.', '[', ']']).any(|part| part == text))
    }

    /// The values that a submit needs, and that the page has taken out of its form. With recorded
    /// writes, those are the ones that they carried. With none, they are those entered since the
    /// last click.
    pub fn lost_from(
        &self,
        form: &FormState,
        submit: &Step,
        shapes: Option<&[Shape]>,
    ) -> Vec<LostEntry> {
        let recorded = shapes.filter(|all| all.iter().all(|shape| !shape.bare));
        let is_needed = |entry: &&Entry| {
            let is_tick = matches!(entry.content, Content::Ticked(_));
            let mut carried = recorded
                .into_iter()
                .flatten()
                .flat_map(|shape| &shape.carries);
            let is_carried = carried.any(|each| each.from == entry.source);

            entry.is_undisturbed
                && entry.frame == submit.frame
                && !self.is_overruled(entry, form)
                && (recorded.is_none() || is_carried || is_tick)
        };

        let lost = |entry: &Entry| {
            let field = if entry.name.is_empty() {
                &entry.label
            } else {
                &entry.name
            };
            let difference = Difference {
                field: field.clone(),
                recorded: entry.shown().to_owned(),
                present: entry.replaced_by(form)?,
            };
            let step = entry.step;
            (!submit.varies.contains(field)).then_some(LostEntry { step, difference })
        };
        self.list
            .iter()
            .filter(is_needed)
            .filter_map(lost)
            .collect()
    }

    /// Whether a later step has chosen another button of the entry's radio group.
    fn is_overruled(&self, entry: &Entry, form: &FormState) -> bool {
        let is_group = |control: &&Control| control.kind == ControlKind::Choice;
        let Some(chosen) = entry.control(form).filter(is_group) else {
            return false;
        };
        let chose_it = |later: &Entry| match &later.content {
            Content::Ticked(_) => !later.name.is_empty() && later.name == chosen.name,
            Content::Choice(words) => later.name.is_empty() && is_same(&chosen.shows, words),
            _ => false,
        };
        let later = self.list.iter().rev();
        let mut later = later.take_while(|each| !std::ptr::eq(*each, entry));
        later.any(|each| each.frame == entry.frame && chose_it(each))
    }

    /// Takes in that a click or a key led to another page, or to a write that changed data.
    pub fn note_submitted(&mut self) {
        for entry in &mut self.list {
            self.record_varies |= entry.varies;
            entry.is_pending = false;
            entry.is_undisturbed = false;
        }
    }

    /// Whether a value that differs from run to run has been entered. The page may work out other
    /// values from it.
    pub fn has_varying(&self) -> bool {
        self.list.iter().any(|entry| entry.varies)
    }

    /// The entry from a source, `back` entries before its latest.
    pub fn find(&self, source: &str, back: usize) -> Option<&Entry> {
        let latest_first = self.list.iter().rev();
        latest_first
            .filter(|entry| entry.source == source)
            .nth(back)
    }

    /// Whether a text repeats something that was typed, and so must not be stored.
    pub fn is_echoed_by(&self, text: &str) -> bool {
        let mut typed = self.list.iter().filter_map(Entry::text);
        typed.any(|value| is_distinctive(value) && holds(text, value))
    }
}

/// How a recording refers to the value that a step enters.
pub fn source_of(step: &Step) -> String {
    match &step.within {
        Some(within) => format!("{} in {within}", step.subject()),
        None => step.subject(),
    }
}

fn contents(step: &Step, values: &Values) -> Vec<Content> {
    if !step.secrets().is_empty() {
        return vec![Content::Secret];
    }
    let texts = step.entries().into_iter().map(|each| each.render(values));
    let role = step.target().map_or("", |target| target.role.as_str());
    let suggests = matches!(role, "searchbox" | "combobox");

    match step.gesture() {
        Some(Gesture::Check(wanted)) => vec![Content::Ticked(*wanted)],
        Some(Gesture::Select(_)) => texts.map(Content::Choice).collect(),
        Some(Gesture::Fill(_)) if !suggests => texts.map(Content::Text).collect(),
        Some(Gesture::Upload(_)) => texts
            .map(|path| path.rsplit(['/', '\\']).next().unwrap_or("").to_owned())
            .map(Content::Part)
            .collect(),
        Some(_) => texts.map(Content::Part).collect(),
        None => Vec::new(),
    }
}
