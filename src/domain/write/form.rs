//! What a page's controls held, and what it said, just before an input.

use serde::Deserialize;

use super::shape::Shape;
use crate::domain::words::contains_phrase;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ControlKind {
    #[default]
    Text,
    /// A select, or the chosen button of a radio group.
    Choice,
    Checkbox,
    /// A hidden input, or any control that is not on show.
    Hidden,
    /// Its value is never reported.
    Secret,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Control {
    pub kind: ControlKind,
    /// Its `name` attribute.
    pub name: String,
    pub label: String,
    /// What a form would send for it.
    pub value: String,
    /// The words of the chosen option.
    pub shows: String,
    pub checked: bool,
    /// Whether it holds what it held when it was first seen. If not, a step changed it, or the page
    /// did in answer to one.
    pub is_preset: bool,
    /// Whether it came into the page after a value had been entered.
    pub follows_entry: bool,
}

impl Control {
    /// What a person sees it hold, unless that is nothing or a secret.
    pub fn shown(&self) -> Option<&str> {
        let shown = match self.kind {
            ControlKind::Text => self.value.as_str(),
            ControlKind::Choice => &self.shows,
            ControlKind::Checkbox if self.checked => "ticked",
            _ => "",
        };
        (!shown.is_empty()).then_some(shown)
    }

    /// The boxes of a group share a name, and differ in their values.
    pub fn box_name(&self) -> String {
        match (self.name.as_str(), self.value.as_str()) {
            ("", _) => self.label.clone(),
            (name, "on" | "1" | "true" | "") => name.to_owned(),
            (name, value) => format!("{name}={value}"),
        }
    }
}

/// Mirrors `formState` in the page script.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct FormState {
    pub controls: Vec<Control>,
    /// The text on show, in lines.
    pub text: String,
    /// Whether the page offers a sign-in in its margin.
    pub has_sign_in_box: bool,
}

impl FormState {
    pub fn shows(&self, words: &str) -> bool {
        self.text.contains(words) && contains_phrase(&self.text, words)
    }

    /// The one control on show with this name, or else with this label.
    pub fn find(&self, name: &str, label: &str) -> Option<&Control> {
        let only = |is_it: &dyn Fn(&Control) -> bool| {
            let on_show = |control: &&Control| control.kind != ControlKind::Hidden;
            let mut found = self
                .controls
                .iter()
                .filter(on_show)
                .filter(|each| is_it(each));
            found.next().filter(|_| found.next().is_none())
        };

        only(&|control| !name.is_empty() && control.name == name)
            .or_else(|| only(&|control| control.name == name && control.label == label))
    }

    pub fn has_secret_field(&self) -> bool {
        let mut controls = self.controls.iter();
        controls.any(|control| control.kind == ControlKind::Secret)
    }

    /// The same without its controls, each of which then counts as new.
    pub fn words_only(self) -> Self {
        Self {
            controls: Vec::new(),
            ..self
        }
    }

    /// Whether the page has made a choice for the person, that neither `earlier` nor a recorded
    /// write had.
    pub fn has_new_preset(&self, earlier: &Self, shapes: &[Shape]) -> bool {
        let is_recorded = |control: &Control, shape: &Shape| match control.kind {
            ControlKind::Checkbox => shape.ticked.contains(&control.box_name()),
            _ => shape.fields.contains(&control.name),
        };
        self.controls.iter().any(|control| {
            let is_made = match control.kind {
                ControlKind::Checkbox => control.checked,
                ControlKind::Choice => !control.value.is_empty() && !control.name.is_empty(),
                _ => false,
            };
            is_made
                && control.is_preset
                && earlier.find(&control.name, &control.label).is_none()
                && !shapes.iter().any(|shape| is_recorded(control, shape))
        })
    }

    /// The lines of text that `earlier` did not have.
    pub fn lines_since<'a>(&'a self, earlier: &Self) -> Vec<&'a str> {
        let known: std::collections::HashSet<_> = earlier.text.lines().map(str::trim).collect();
        let lines = self.text.lines().map(str::trim);
        lines
            .filter(|line| !line.is_empty() && !known.contains(line))
            .collect()
    }
}
