//! Lets fields of a step's write differ from the recording.

use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::edit::{self, Edit};
use crate::store::workspace::RoutineFile;
use crate::sys::files;

/// Adds the fields to the `varies` of the step with this number, in the routine's file.
pub fn allow(file: &RoutineFile, number: usize, fields: &[String]) -> Outcome<()> {
    let mut meant = file.routine.clone();
    let count = meant.steps.len();
    let index = number.wrapping_sub(1);
    let Some(step) = meant.steps.get_mut(index) else {
        let message = format!("--step must be from 1 to {count}, the routine's last step");
        return Err(Failure::usage(message));
    };
    if step.is_passive() || step.is_browserless() || step.inner > 0 {
        return Err(
            Failure::usage(format!("step {number} sends no write to compare"))
                .hint("Give the number of the step that was stopped."),
        );
    }

    for field in fields {
        if !step.varies.contains(field) {
            step.varies.push(field.clone());
        }
    }
    let edits = [Edit::SetVaries(index, step.varies.clone())];
    let text = edit::apply(&file.source, &edits, &meant).map_err(Failure::usage)?;
    files::write(&file.path, text).map_err(|error| files::write_failure(&file.path, &error))
}
