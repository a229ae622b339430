//! Finds the run whose failure is to be fixed, and the step that it failed at.

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Routine, goal};
use crate::store::history::{Entry, History, Trigger};
use crate::store::workspace::Workspace;

/// A batch may have passed many rows since the one that failed, and older runs are of no help.
const MOST_ENTRIES: usize = 500;

/// The index of the step, with the run to take the inputs from if there has been one.
pub fn choose(
    workspace: &Workspace,
    name: &str,
    routine: &Routine,
    number: Option<usize>,
) -> Outcome<(usize, Option<Entry>)> {
    let history = History::of(workspace);
    let runs = history.entries(name).filter(|entry| entry.batch.is_none());
    let entries: Vec<_> = runs.take(MOST_ENTRIES).collect();
    let count = routine.steps.len();

    if let Some(number) = number {
        if !(1..=count).contains(&number) {
            let message = format!("--step must be from 1 to {count}, the routine's last step");
            return Err(Failure::usage(message));
        }
        let failed_there = entries
            .iter()
            .find(|entry| failed_step(entry, routine) == Some(number - 1));
        return Ok((number - 1, failed_there.or(entries.first()).cloned()));
    }

    // The rows of a batch count as one run. A row that the site refused says nothing of the steps.
    let is_batch = |entry: &&Entry| entry.trigger == Trigger::Row;
    let rows = entries.iter().take_while(is_batch).filter(|entry| {
        entry
            .report
            .error
            .as_ref()
            .is_some_and(|failure| failure.kind != FailureKind::Refused)
    });
    let mut candidates = rows.chain(entries.first());
    let found =
        candidates.find_map(|entry| Some((failed_step(entry, routine)?, Some(entry.clone()))));

    found.ok_or_else(|| {
        let message = match entries.first().map(|entry| entry.report.error.as_ref()) {
            None => format!("`{name}` has not run yet"),
            Some(None) => format!("the last run of `{name}` did not fail"),
            Some(Some(_)) => {
                format!("the last run of `{name}` did not fail at a step that it has now")
            }
        };
        Failure::usage(message).hint("Say which step to show, with --step N.")
    })
}

/// The index of the step at which a run failed. The file may have been edited since, so the step is
/// known by its goal too.
pub fn failed_step(entry: &Entry, routine: &Routine) -> Option<usize> {
    let failure = entry.report.error.as_ref()?;
    let has_goal = |index: &usize| Some(goal::of(&routine.steps[*index])) == failure.goal;
    let recorded = failure
        .step?
        .checked_sub(1)
        .filter(|index| *index < routine.steps.len());
    let same_line = recorded.filter(|index| Some(routine.steps[*index].line) == failure.line);

    let mut namesakes = (0..routine.steps.len()).filter(has_goal);
    let only_namesake = namesakes.next().filter(|_| namesakes.next().is_none());
    recorded.filter(has_goal).or(only_namesake).or(same_line)
}
