//! Keeps passwords out of an imported routine, by putting secrets in their place.

use std::collections::BTreeSet;

use crate::domain::routine::{Action, Input, Part, Step, Template};
use crate::domain::words::lexicon;

/// A shorter value stands in other text by chance.
const SHORTEST_TELLING: usize = 4;

/// The typed values that have become secrets. A value's position gives its secret's name.
#[derive(Default)]
pub struct Secrets(Vec<Template>);

impl Secrets {
    /// What to enter in a field in place of `value`: a secret if `field_hints`, which is all that
    /// is known of the field, call for one, and otherwise the value itself.
    pub fn conceal(&mut self, value: Template, field_hints: &str) -> Template {
        // The field in which a new password is repeated may have any name.
        let is_secret = lexicon::names_secret(field_hints) || self.0.contains(&value);
        if !is_secret || value.as_text() == Some("") {
            return value;
        }

        let index = match self.0.iter().position(|known| *known == value) {
            Some(index) => index,
            None => {
                self.0.push(value);
                self.0.len() - 1
            }
        };
        Template::of(Part::Secret(name_at(index)))
    }

    /// Whether `text` is one of the values, or has one in it.
    pub fn are_in(&self, text: &str) -> bool {
        let mut values = self.0.iter().filter_map(Template::as_text);
        values
            .any(|value| value == text || (value.len() >= SHORTEST_TELLING && text.contains(value)))
    }

    /// Takes out the goals and the other targets that would give a value away.
    pub fn scrub(&self, steps: &mut [Step]) {
        for step in steps {
            step.goal.take_if(|goal| self.are_in(goal));
            step.also.retain(|other| !self.are_in(&other.to_string()));
        }
    }

    /// Takes out the stored values that a secret was made from, and unused copies of one.
    pub fn scrub_variables(&self, inputs: &mut Vec<Input>, steps: &mut [Step]) {
        let typed = self.0.iter().flat_map(Template::variables);
        let mut sources: BTreeSet<_> = typed.map(str::to_owned).collect();
        // A variable is set before it is used, so this follows a chain of them to its start.
        for step in steps.iter_mut().rev() {
            if let Action::Set(name, value) = &mut step.action
                && sources.contains(name)
            {
                sources.extend(std::mem::take(value).variables().map(str::to_owned));
            }
        }

        let templates = steps.iter().flat_map(Step::templates);
        let used: BTreeSet<_> = templates.flat_map(Template::variables).collect();
        inputs.retain(|input| {
            let looks_secret = lexicon::names_secret(&input.name)
                || input
                    .default
                    .as_deref()
                    .is_some_and(|text| self.are_in(text));
            let is_needed = used.contains(input.name.as_str());

            !sources.contains(&input.name) && (is_needed || !looks_secret)
        });
    }

    /// Whether one of the values uses the variable `name`.
    pub fn has_variable(&self, name: &str) -> bool {
        let mut variables = self.0.iter().flat_map(Template::variables);
        variables.any(|variable| variable == name)
    }

    /// The name of the secret that was added last.
    pub fn latest_name(&self) -> Option<String> {
        self.0.len().checked_sub(1).map(name_at)
    }

    /// Forgets the secret that was added last, so that the next one takes its name.
    pub fn forget_latest(&mut self) {
        self.0.pop();
    }
}

fn name_at(index: usize) -> String {
    match index {
        0 => "password".to_owned(),
        _ => format!("password_{}", index + 1),
    }
}
