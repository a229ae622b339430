//! How steps use variables: that each has a value in time, and whether any chooses a record.

use std::collections::HashSet;

use super::{Action, Routine, Step, Template, Values};
use crate::domain::words;

/// Whether these steps may have led to another record than the recorded one by design: through a
/// variable, a position or a loop's row.
pub fn record_varies(steps: &[Step], values: &Values) -> bool {
    let chooses = |step: &Step| {
        let mut variables = step.templates().into_iter().flat_map(Template::variables);
        let mut targets = step.target().into_iter().chain(&step.within);
        !step.sign_in && (variables.next().is_some() || targets.any(|target| target.nth.is_some()))
    };
    values.row.is_some() || steps.iter().any(chooses)
}

/// The names that have a value at some point in a routine.
struct Scope<'a> {
    names: HashSet<&'a str>,
    /// The index of the first step after the loops that have begun so far.
    loop_end: usize,
}

impl<'a> Scope<'a> {
    fn at_start(routine: &'a Routine) -> Self {
        let names = routine.inputs.iter().map(|input| input.name.as_str());
        Self {
            names: names.collect(),
            loop_end: 0,
        }
    }

    /// Says why, if the step at `index` uses a name that has no value there.
    fn check(&self, index: usize, step: &Step) -> Option<String> {
        let saved_from = match &step.action {
            Action::Save(save) => save.from.as_deref(),
            _ => None,
        };
        let variables = step.templates().into_iter().flat_map(Template::variables);

        for name in variables.chain(saved_from) {
            let is_whole_row = name == "row" && saved_from == Some(name);
            let needs_loop = is_whole_row || name.starts_with("row.");

            if needs_loop && index >= self.loop_end {
                return Some(format!("`{name}` has a value only inside a `for_each`"));
            }
            if !needs_loop && !self.names.contains(name) {
                return Some(self.explain_unknown(name));
            }
        }
        None
    }

    /// Adds the names to which a step gives values.
    fn define(&mut self, step: &'a Step) {
        self.names.extend(step.outputs());
        if let Action::Use(_, inputs) = &step.action {
            self.names
                .extend(inputs.iter().map(|(name, _)| name.as_str()));
        }
    }

    fn explain_unknown(&self, name: &str) -> String {
        let advice = match words::closest(name, self.names.iter().copied()) {
            Some(similar) => format!("did you mean `${{{similar}}}`?"),
            None => "add it under `inputs`, or read it in an earlier step".to_owned(),
        };
        format!("`${{{name}}}` is neither an input nor an earlier output; {advice}")
    }
}

/// The indexes of the steps that use something which nothing before them gives, each with the
/// cause.
pub fn undefined_variables(routine: &Routine) -> Vec<(usize, String)> {
    let mut scope = Scope::at_start(routine);
    let mut undefined = Vec::new();

    for (index, step) in routine.steps.iter().enumerate() {
        // A loop counts as inside itself, since its `only_new` is made of the row's cells.
        if matches!(step.action, Action::Each(_)) {
            scope.loop_end = scope.loop_end.max(index + step.inner + 1);
        }
        if let Some(cause) = scope.check(index, step) {
            undefined.push((index, cause));
        }
        scope.define(step);
    }
    undefined
}

/// Says why, if the `browser` section uses a variable that is not an input.
pub fn undefined_in_browser(routine: &Routine) -> Option<String> {
    let scope = Scope::at_start(routine);
    let mut used = routine.browser.templates().flat_map(Template::variables);
    let undefined = used.find(|name| !scope.names.contains(name))?;
    Some(scope.explain_unknown(undefined))
}
