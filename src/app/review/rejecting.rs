//! Rejects heals.

use super::heals::{Choice, choose};
use crate::domain::report::Outcome;
use crate::domain::step_cache::StepCache;
use crate::store::cache::Cache;
use crate::store::workspace::{RoutineFile, Workspace};

/// Forgets heals, and makes sure that they are never chosen again, even after the cache is deleted.
/// Returns how many.
///
/// For a `do` step, it only forgets the steps that the agent found, so that it starts afresh.
pub fn reject(workspace: &Workspace, file: &RoutineFile, choice: Choice) -> Outcome<usize> {
    let cache = Cache::of(workspace, &file.step_sources());
    let caches = cache.read()?;

    if let Some(do_step) = chosen_do_step(&caches, choice) {
        cache.update(|index, cached| {
            if index == do_step {
                cached.steps = None;
            }
        })?;
        return Ok(1);
    }

    let rejected = choose(file, &caches, choice)?;
    for (index, heal) in &rejected {
        cache.reject(*index, heal.picks())?;
    }
    cache.update(|index, cached| {
        if let Some(heal) = rejected.get(&index) {
            cached.heals.retain(|other| other.picks() != heal.picks());
        }
    })?;
    Ok(rejected.len())
}

/// The index of the chosen step, if the agent has found steps for it.
fn chosen_do_step(caches: &[StepCache], choice: Choice) -> Option<usize> {
    let index = choice.step?.checked_sub(1)?;
    caches.get(index)?.steps.is_some().then_some(index)
}
