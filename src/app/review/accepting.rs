//! Writes heals into the routine's file.
//!
//! The file's text is edited in place, to keep its comments and layout. So each heal is worked out
//! twice, as edits and as the steps that they should give, and the two are compared before anything
//! is written. A new target gives a step a new id, so its cache entry then moves too.

use std::mem;
use std::ops::Range;

use super::heals::{Choice, ChosenHeals, choose, detour_steps, healed_step};
use crate::domain::element::Fingerprint;
use crate::domain::report::{Failure, FoundBy, Outcome};
use crate::domain::routine::Step;
use crate::domain::routine::edit::{self, Edit};
use crate::domain::step_cache::{CachedHeal, Replacement, StepCache};
use crate::store::cache::Cache;
use crate::store::workspace::{RoutineFile, Workspace};
use crate::sys::files;

/// A routine with heals written into it.
#[derive(Default)]
struct Rewrite {
    /// The changes to the text. They refer to steps by their index in the original.
    edits: Vec<Edit>,
    steps: Vec<Step>,
    /// The cache entry of each of `steps`.
    caches: Vec<StepCache>,
}

/// Writes heals into the routine's file, and returns how many. What they replace stays in the
/// cache, in case the site goes back.
pub fn accept(workspace: &Workspace, file: &RoutineFile, choice: Choice) -> Outcome<usize> {
    let old_cache = Cache::of(workspace, &file.step_sources());
    let caches = old_cache.read()?;
    let heals = choose(file, &caches, choice)?;
    let rewrite = Rewrite::new(&file.routine.steps, caches, &heals);

    let mut accepted = file.clone();
    accepted.routine.steps = rewrite.steps;
    let text =
        edit::apply(&file.source, &rewrite.edits, &accepted.routine).map_err(Failure::usage)?;
    files::write(&file.path, text).map_err(|error| files::write_failure(&file.path, &error))?;

    let new_cache = Cache::of(workspace, &accepted.step_sources());
    old_cache.update(|_, cached| *cached = StepCache::default())?;
    new_cache.update(|index, cached| *cached = rewrite.caches[index].clone())?;

    let rejected = old_cache.rejected()?;
    for (&index, heal) in &heals {
        let new_index = index + detours_in(&heals, 0..index) + heal.before.len();
        new_cache.reject(new_index, rejected[index].clone())?;
    }
    Ok(heals.len())
}

impl Rewrite {
    fn new(steps: &[Step], caches: Vec<StepCache>, heals: &ChosenHeals) -> Self {
        let mut rewrite = Self::default();
        for (index, (step, cached)) in steps.iter().zip(caches).enumerate() {
            match heals.get(&index) {
                Some(heal) => rewrite.push_healed(index, step, cached, heal),
                None => rewrite.push(step.clone(), cached),
            }
        }

        // A loop or a branch grows by the detours of the steps inside it.
        for (index, step) in steps.iter().enumerate() {
            if step.inner > 0 {
                let new_index = index + detours_in(heals, 0..index);
                rewrite.steps[new_index].inner += detours_in(heals, index..index + step.inner + 1);
            }
        }
        rewrite
    }

    fn push(&mut self, step: Step, cached: StepCache) {
        self.steps.push(step);
        self.caches.push(cached);
    }

    /// Adds the step at `index` as `heal` does it, between its detours.
    fn push_healed(&mut self, index: usize, step: &Step, mut cached: StepCache, heal: &CachedHeal) {
        let mut healed = healed_step(step, heal);
        let before = detour_steps(&heal.before, step);
        let mut after = detour_steps(&heal.after, step);
        cached.heals.retain(|other| other != heal);

        if healed.evidence.is_some()
            && let Some(confirmation) = after.last_mut()
        {
            move_effect(&mut healed, confirmation);
            self.edits.push(Edit::Drop(index, "then"));
        }
        for detour in &before {
            self.edits
                .push(Edit::Insert(index, Box::new(detour.clone())));
        }
        for detour in &after {
            self.edits
                .push(Edit::Append(index, Box::new(detour.clone())));
        }

        for (property, value) in &heal.rewrites {
            self.edits.push(match value.as_str() {
                "" => Edit::Drop(index, property.name()),
                _ => Edit::Set(index, property.name(), value.clone()),
            });
        }
        match (&heal.replacement, healed.target()) {
            (Replacement::Other(_, fingerprint), Some(target)) => {
                self.edits.push(Edit::Retarget(index, target.clone()));
                keep_former_target(&mut cached, step, fingerprint);
            }
            (Replacement::Skip, _) if !step.optional => self.edits.push(Edit::MakeOptional(index)),
            _ => {}
        }

        for detour in before {
            self.push(detour, StepCache::default());
        }
        self.push(healed, cached);
        for detour in after {
            self.push(detour, StepCache::default());
        }
    }
}

/// Where a site has added a confirmation, the write follows that, and so does the rest of the
/// step's recorded effect.
fn move_effect(step: &mut Step, confirmation: &mut Step) {
    confirmation.optional = false;
    confirmation.changes = Some(true);
    confirmation.then = mem::take(&mut step.then);

    if let (Some(from), Some(to)) = (&mut step.evidence, &mut confirmation.evidence) {
        to.effect = mem::take(&mut from.effect);
    }
}

/// Caches the new target's fingerprint, and the step's former target as a heal.
fn keep_former_target(cached: &mut StepCache, step: &Step, new_fingerprint: &Fingerprint) {
    let learned = cached.fingerprint.replace(new_fingerprint.clone());
    let Some(former) = step.fingerprint().cloned().or(learned) else {
        return;
    };

    cached.heals.push(CachedHeal {
        replacement: Replacement::Other(step.subject(), Box::new(former)),
        reasons: "the target before a heal was accepted".into(),
        proof: "it was in the routine".into(),
        ..CachedHeal::new(FoundBy::Target)
    });
}

/// How many steps the heals add around the original steps in a range.
fn detours_in(heals: &ChosenHeals, steps: Range<usize>) -> usize {
    heals
        .range(steps)
        .map(|(_, heal)| heal.before.len() + heal.after.len())
        .sum()
}
