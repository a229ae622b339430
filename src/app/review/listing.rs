//! Lists a routine's cached heals, as a person reviews them.

use serde::Serialize;

use super::heals::{detour_steps, healed_step, reviewable};
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::routine::{self, Step, goal};
use crate::domain::step_cache::{CachedHeal, Property, Replacement, StepCache};
use crate::store::cache::Cache;
use crate::store::workspace::{RoutineFile, Workspace};

/// One cached heal.
#[derive(Clone, Debug, Serialize)]
pub struct ListedHeal {
    pub routine: String,
    /// Its step's number, from 1.
    pub step: usize,
    /// Its number among the step's heals, newest first, from 1.
    pub variant: usize,
    pub goal: String,
    /// The step as the file has it.
    pub before: String,
    /// The steps that stand for it.
    pub after: Vec<String>,
    pub by: FoundBy,
    pub confidence: f32,
    pub reasons: String,
    pub proof: String,
}

/// A routine's heals, and then the steps that the agent has found for its `do` steps.
pub fn list(workspace: &Workspace, file: &RoutineFile) -> Outcome<Vec<ListedHeal>> {
    let caches = Cache::of(workspace, &file.step_sources()).read()?;
    let mut entries = Vec::new();
    let mut agent_entries = Vec::new();

    for (index, (step, cached)) in file.routine.steps.iter().zip(&caches).enumerate() {
        let entry = |variant, steps: &[Step], heal: &CachedHeal| ListedHeal {
            routine: file.name(),
            step: index + 1,
            variant,
            goal: goal::of(step),
            before: one_line(step),
            after: steps
                .iter()
                .map(one_line)
                .chain(rewritten_lines(heal))
                .collect(),
            by: heal.by,
            confidence: heal.confidence,
            reasons: heal.reasons.clone(),
            proof: heal.proof.clone(),
        };

        for (number, heal) in (1..).zip(reviewable(cached)) {
            entries.push(entry(number, &replacement_steps(step, heal), heal));
        }
        if let Some(steps) = agent_steps(cached) {
            agent_entries.push(entry(1, &steps, &agent_heal()));
        }
    }

    entries.append(&mut agent_entries);
    Ok(entries)
}

/// All that a heal does in place of a step.
fn replacement_steps(step: &Step, heal: &CachedHeal) -> Vec<Step> {
    let mut steps = detour_steps(&heal.before, step);
    if heal.replacement != Replacement::Skip {
        steps.push(healed_step(step, heal));
    }
    steps.extend(detour_steps(&heal.after, step));
    steps
}

fn agent_steps(cached: &StepCache) -> Option<Vec<Step>> {
    let routine = routine::parse(cached.steps.as_ref()?).ok()?;
    Some(routine.steps)
}

/// How the steps that the agent found are accounted for, as if they were a heal.
fn agent_heal() -> CachedHeal {
    CachedHeal {
        reasons: "what the agent did; `reject` has it done afresh".into(),
        proof: "the run passed".into(),
        ..CachedHeal::new(FoundBy::Agent)
    }
}

fn one_line(step: &Step) -> String {
    let action = format!("{}: {}", step.verb(), step.subject());
    match &step.within {
        Some(within) => format!("{action} in {within}"),
        None => action,
    }
}

/// The new values that [`one_line`] does not show.
fn rewritten_lines(heal: &CachedHeal) -> impl Iterator<Item = String> {
    let unshown = heal
        .rewrites
        .iter()
        .filter(|(property, _)| **property != Property::In);
    unshown.map(|(property, value)| format!("{}: {value}", property.name()))
}
