//! How steps use variables: that each has a value in time, and whether any chooses a record.

use std::collections::{BTreeSet, HashSet};

use super::values::{CELL_PREFIX, PREVIOUS_PREFIX};
use super::{Action, Criterion, Items, Part, Routine, Step, Template, Values};
use crate::domain::words;

/// Whether these steps may have led to another record than the recorded one by design: through a
/// variable, a position or a loop's row.
pub fn record_varies(steps: &[Step], values: &Values) -> bool {
    let chooses = |step: &Step| {
        let mut variables = step.templates().into_iter().flat_map(Template::variables);
        let mut targets = step.target().into_iter().chain(&step.within);
        let is_by_rule = targets.any(|target| target.nth.is_some() || target.is_pattern());
        !step.sign_in && !step.is_about_values() && (variables.next().is_some() || is_by_rule)
    };
    values.row.is_some() || steps.iter().any(chooses)
}

/// The variables that a run compares with the last run's, or names as `previous`.
pub fn remembered_names(routine: &Routine) -> BTreeSet<&str> {
    routine.steps.iter().flat_map(remembered_by).collect()
}

fn remembered_by(step: &Step) -> impl Iterator<Item = &str> {
    let variables = step.templates().into_iter().flat_map(Template::variables);
    let named = variables.filter_map(|name| name.strip_prefix(PREVIOUS_PREFIX));
    named.chain(step.criteria().filter_map(Criterion::watched))
}

/// The outputs whose records a step goes through, adds up or counts.
fn lists_of(step: &Step) -> Vec<&str> {
    let parts = step.templates().into_iter().flat_map(Template::parts);
    let mut lists: Vec<_> = parts
        .filter_map(Part::computation)
        .filter(|(_, filters)| filters.iter().any(|filter| filter.kind.takes_records()))
        .map(|(name, _)| name)
        .collect();
    lists.extend(looped_output(step));
    lists
}

fn looped_output(step: &Step) -> Option<&str> {
    match &step.action {
        Action::Each(each) if let Items::Output(name) = &each.items => Some(name),
        _ => None,
    }
}

/// Says why, if the step at `index` takes something for a list that is none.
fn check_lists(routine: &Routine, index: usize) -> Option<String> {
    let is_output = |name: &str| {
        routine
            .steps
            .iter()
            .any(|step| step.outputs().contains(&name))
    };
    let mut lists = lists_of(&routine.steps[index]).into_iter();
    let name = lists.find(|name| !is_output(name.trim_start_matches(PREVIOUS_PREFIX)))?;
    Some(format!(
        "`{name}` holds no records; name a table that was read, or a list that `http` kept"
    ))
}

/// Says why, if the step at `index` asks for an earlier run's value that no run would leave.
fn check_remembered(routine: &Routine, index: usize) -> Option<String> {
    let of_loop = routine.enclosing(index).filter_map(|outer| {
        let step = &routine.steps[outer];
        matches!(step.action, Action::Each(_)).then(|| &routine.steps[outer..=outer + step.inner])
    });
    let of_rows: Vec<_> = of_loop.flatten().flat_map(Step::outputs).collect();
    let mut whole = Scope::at_start(routine);
    routine.steps.iter().for_each(|step| whole.define(step));

    remembered_by(&routine.steps[index]).find_map(|name| {
        if name.starts_with(CELL_PREFIX) || of_rows.contains(&name) {
            return Some(format!(
                "`{name}` differs from row to row, and a run remembers one value of it. To act on \
                 the rows that have changed, put it in the loop's `only_new`"
            ));
        }
        (!whole.names.contains(name)).then(|| whole.explain_unknown(name))
    })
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

        let variables = variables.filter(|name| !name.starts_with(PREVIOUS_PREFIX));

        for name in variables.chain(saved_from).chain(looped_output(step)) {
            let is_whole_row = name == "row" && saved_from == Some(name);
            let needs_loop = is_whole_row || name.starts_with(CELL_PREFIX);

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
        let mut asked_first = step
            .when
            .iter()
            .flat_map(Criterion::templates)
            .flat_map(Template::variables);
        if index >= scope.loop_end
            && let Some(cell) = asked_first.find(|name| name.starts_with(CELL_PREFIX))
        {
            let cause =
                format!("`{cell}` has a value only inside a `for_each`; `where` chooses rows");
            undefined.push((index, cause));
            continue;
        }

        // A loop counts as inside itself, since its `only_new` is made of the row's cells.
        if matches!(step.action, Action::Each(_)) {
            scope.loop_end = scope.loop_end.max(index + step.inner + 1);
        }
        let mut cause = scope
            .check(index, step)
            .or_else(|| check_lists(routine, index));
        if cause.is_none() && remembered_by(step).next().is_some() {
            cause = check_remembered(routine, index);
        }
        undefined.extend(cause.map(|cause| (index, cause)));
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
