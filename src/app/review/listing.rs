//! Lists a routine's cached heals, as a person reviews them.

use std::path::PathBuf;

use serde::Serialize;

use super::heals::{detour_steps, healed_step, reviewable};
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::routine::{self, Step, goal};
use crate::domain::step_cache::{CachedHeal, Property, Replacement, StepCache};
use crate::store::cache::Cache;
use crate::store::catalogue::LoadedRoutine;
use crate::store::workspace::{RoutineFile, Workspace};

/// One cached heal.
#[derive(Clone, Debug, Serialize)]
pub struct ListedHeal {
    pub routine: String,
    #[serde(skip)]
    pub file: PathBuf,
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
    /// Each routine that runs the step, with the number that its reports give it. `use` makes that
    /// differ from `step`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub in_runs: Vec<(String, usize)>,
}

impl ListedHeal {
    /// Such as "pay, step 5": the step as reports number it.
    pub fn place(&self) -> String {
        let own = [(self.routine.clone(), self.step)];
        let places = match self.in_runs.as_slice() {
            [] => &own,
            some => some,
        };
        let words = places
            .iter()
            .map(|(name, step)| format!("{name}, step {step}"));
        Vec::from_iter(words).join("; ")
    }
}

/// The heals of several files, with the cache opened once. `routines` are those that may use them.
pub fn list_all(
    workspace: &Workspace,
    files: &[&RoutineFile],
    routines: &[&LoadedRoutine],
) -> Outcome<Vec<ListedHeal>> {
    let sources: Vec<_> = files.iter().flat_map(|file| file.step_sources()).collect();
    let mut caches = Cache::of(workspace, &sources).read()?.into_iter();

    let mut heals = Vec::new();
    for file in files {
        let own: Vec<_> = caches.by_ref().take(file.routine.steps.len()).collect();
        for mut heal in heals_in(file, &own) {
            heal.in_runs = numbers_in_runs(file, heal.step, routines);
            heals.push(heal);
        }
    }
    Ok(heals)
}

/// Gives nothing for a step that only its own routine runs, under its own number.
fn numbers_in_runs(
    file: &RoutineFile,
    number: usize,
    routines: &[&LoadedRoutine],
) -> Vec<(String, usize)> {
    let mut places = Vec::new();
    for routine in routines {
        for (in_run, source) in (1..).zip(&routine.expanded.sources) {
            if source.identity == file.identity && source.number == number {
                places.push((routine.file.name(), in_run));
            }
        }
    }
    if places == [(file.name(), number)] {
        places.clear();
    }
    places
}

/// A routine's heals, and then the steps that the agent has found for its `do` steps.
pub fn list(workspace: &Workspace, file: &RoutineFile) -> Outcome<Vec<ListedHeal>> {
    list_all(workspace, &[file], &[])
}

fn heals_in(file: &RoutineFile, caches: &[StepCache]) -> Vec<ListedHeal> {
    let mut entries = Vec::new();
    let mut agent_entries = Vec::new();

    for (index, (step, cached)) in file.routine.steps.iter().zip(caches).enumerate() {
        let entry = |variant, steps: &[Step], heal: &CachedHeal| ListedHeal {
            routine: file.name(),
            file: file.path.clone(),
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
            in_runs: Vec::new(),
        };

        for (number, heal) in (1..).zip(reviewable(cached)) {
            entries.push(entry(number, &replacement_steps(step, heal), heal));
        }
        if let Some(steps) = agent_steps(cached) {
            agent_entries.push(entry(1, &steps, &agent_heal()));
        }
    }

    entries.append(&mut agent_entries);
    entries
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
