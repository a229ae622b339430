//! A person's say over heals: listing them, writing them into the routine, and rejecting them.

use serde::Serialize;

use crate::domain::report::{Failure, FailureKind, FoundBy, Outcome};
use crate::domain::routine::edit::{self, Edit};
use crate::domain::routine::{Action, Step, Target, goal};
use crate::domain::step_cache::{CachedHeal, Replacement, StepCache};
use crate::store::cache::{Cache, CacheError};
use crate::store::workspace::{RoutineFile, Workspace};
use crate::sys::files;

/// One cached heal.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    pub routine: String,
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

/// Which of a routine's heals are meant.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choice {
    pub step: Option<usize>,
    pub variant: Option<usize>,
}

impl From<CacheError> for Box<Failure> {
    fn from(error: CacheError) -> Self {
        Failure::new(FailureKind::Environment, error)
            .hint("Try again. Deleting the cache folder is always safe.")
    }
}

/// The step itself as a variant does it.
fn healed(step: &Step, variant: &CachedHeal) -> Step {
    let mut step = step.clone();
    match (&variant.replacement, &mut step.action) {
        (Replacement::Other(written, fingerprint), Action::On(target, _)) => {
            *target = Target::parse(written).unwrap_or_else(|_| target.clone());
            // A hand-written step has no recorded effect, and an empty one would say that it changes nothing.
            step.evidence
                .iter_mut()
                .for_each(|evidence| evidence.fingerprint = Some((**fingerprint).clone()));
        }
        (Replacement::Skip, _) => step.optional = true,
        _ => {}
    }
    step
}

/// The target that an accepted heal replaced stays in the cache, and needs no review.
fn is_heal(variant: &&CachedHeal) -> bool {
    variant.by != FoundBy::Target
}

fn line(step: &Step) -> String {
    format!(
        "{}: {}{}",
        step.verb(),
        step.subject(),
        step.within
            .as_ref()
            .map(|within| format!(" in {within}"))
            .unwrap_or_default()
    )
}

/// A routine's heals.
pub fn list(workspace: &Workspace, file: &RoutineFile) -> Outcome<Vec<Entry>> {
    let lessons = Cache::of(workspace, &file.homes()).read()?;
    let entries = file
        .routine
        .steps
        .iter()
        .zip(&lessons)
        .enumerate()
        .flat_map(|(index, (step, lesson))| {
            lesson
                .variants
                .iter()
                .filter(is_heal)
                .enumerate()
                .map(move |(number, variant)| {
                    let own =
                        (variant.replacement != Replacement::Skip).then(|| healed(step, variant));
                    let steps = variant
                        .before
                        .iter()
                        .filter_map(|detour| detour.step(step))
                        .chain(own)
                        .chain(variant.after.iter().filter_map(|detour| detour.step(step)));
                    Entry {
                        routine: file.name(),
                        step: index + 1,
                        variant: number + 1,
                        goal: goal::of(step),
                        before: line(step),
                        after: steps.map(|step| line(&step)).collect(),
                        by: variant.by,
                        confidence: variant.confidence,
                        reasons: variant.reasons.clone(),
                        proof: variant.proof.clone(),
                    }
                })
        });
    let learned = file
        .routine
        .steps
        .iter()
        .zip(&lessons)
        .enumerate()
        .filter_map(|(index, (step, lesson))| {
            let steps = crate::domain::routine::parse(lesson.steps.as_ref()?)
                .ok()?
                .steps;
            Some(Entry {
                routine: file.name(),
                step: index + 1,
                variant: 1,
                goal: goal::of(step),
                before: line(step),
                after: steps.iter().map(line).collect(),
                by: FoundBy::Agent,
                confidence: 1.0,
                reasons: "what the agent did; `reject` has it done afresh".into(),
                proof: "the run passed".into(),
            })
        });
    Ok(entries.chain(learned).collect())
}

/// The chosen heals, by step index. Without a variant's number, each step's newest is meant.
fn chosen(
    file: &RoutineFile,
    lessons: &[StepCache],
    choice: Choice,
) -> Outcome<Vec<(usize, CachedHeal)>> {
    let steps = lessons
        .iter()
        .enumerate()
        .filter(|(index, _)| choice.step.is_none_or(|step| step == index + 1));
    let found: Vec<_> = steps
        .filter_map(|(index, lesson)| {
            Some((
                index,
                lesson
                    .variants
                    .iter()
                    .filter(is_heal)
                    .nth(choice.variant.unwrap_or(1).checked_sub(1)?)?
                    .clone(),
            ))
        })
        .collect();
    if found.is_empty() {
        return Err(Failure::usage(format!("{} has no such heal", file.name()))
            .hint("`retread heals` lists them."));
    }
    Ok(found)
}

/// Writes heals into the routine's file. What they replace stays in the cache, in case the site goes back.
pub fn accept(workspace: &Workspace, file: &RoutineFile, choice: Choice) -> Outcome<usize> {
    let cache = Cache::of(workspace, &file.homes());
    let lessons = cache.read()?;
    let heals = chosen(file, &lessons, choice)?;
    let (mut edits, mut steps, mut kept) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (step, lesson)) in file.routine.steps.iter().zip(lessons).enumerate() {
        let Some((_, variant)) = heals.iter().find(|(healed, _)| *healed == index) else {
            steps.push(step.clone());
            kept.push(lesson);
            continue;
        };
        let (mut own, mut lesson) = (healed(step, variant), lesson);
        lesson.variants.retain(|other| other != variant);
        let (before, mut after): (Vec<_>, Vec<_>) = (
            variant
                .before
                .iter()
                .filter_map(|detour| detour.step(step))
                .collect(),
            variant
                .after
                .iter()
                .filter_map(|detour| detour.step(step))
                .collect(),
        );
        // The write now follows the confirmation, and so does the rest of the recorded effect.
        if let Some((last, recorded)) = after.last_mut().zip(own.evidence.as_mut()) {
            (last.optional, last.changes, last.then) = (false, Some(true), own.then.clone());
            last.evidence
                .iter_mut()
                .for_each(|evidence| evidence.effect = std::mem::take(&mut recorded.effect));
            own.then = Default::default();
            edits.push(Edit::DropThen(index));
        }
        edits.extend(
            before
                .iter()
                .map(|new| Edit::Insert(index, Box::new(new.clone()))),
        );
        edits.extend(
            after
                .iter()
                .map(|new| Edit::Append(index, Box::new(new.clone()))),
        );
        match (&variant.replacement, own.target()) {
            (Replacement::Other(_, fingerprint), Some(target)) => {
                edits.push(Edit::Retarget(index, target.clone()));
                let old = step
                    .fingerprint()
                    .cloned()
                    .or(lesson.fingerprint.replace((**fingerprint).clone()));
                let former = |old| CachedHeal {
                    replacement: Replacement::Other(step.subject(), Box::new(old)),
                    reasons: "the target before a heal was accepted".into(),
                    proof: "it was in the routine".into(),
                    ..CachedHeal::new(FoundBy::Target)
                };
                lesson.variants.extend(old.map(former));
            }
            (Replacement::Skip, _) if !step.optional => edits.push(Edit::MakeOptional(index)),
            _ => {}
        }
        kept.extend(
            before
                .iter()
                .map(|_| StepCache::default())
                .chain([lesson])
                .chain(after.iter().map(|_| StepCache::default())),
        );
        steps.extend(before.into_iter().chain([own]).chain(after));
    }
    // A loop or a branch grows by the detours of the steps inside it.
    let added = |range: std::ops::Range<usize>| {
        heals
            .iter()
            .filter(|(index, _)| range.contains(index))
            .map(|(_, variant)| variant.before.len() + variant.after.len())
            .sum::<usize>()
    };
    for (index, step) in file
        .routine
        .steps
        .iter()
        .enumerate()
        .filter(|(_, step)| step.inner > 0)
    {
        steps[index + added(0..index)].inner += added(index..index + step.inner + 1);
    }
    let mut accepted = file.clone();
    accepted.routine.steps = steps;
    let text = edit::apply(&file.source, &edits, &accepted.routine).map_err(Failure::usage)?;
    files::write(&file.path, text).map_err(|error| files::write_failure(&file.path, &error))?;
    cache.update(|_, lesson| *lesson = StepCache::default())?;
    let moved = Cache::of(workspace, &accepted.homes());
    moved.update(|index, lesson| *lesson = kept[index].clone())?;
    let mut rejected = cache.rejected()?;
    for (index, variant) in &heals {
        moved.reject(
            index + added(0..*index) + variant.before.len(),
            std::mem::take(&mut rejected[*index]),
        )?;
    }
    Ok(heals.len())
}

/// Forgets heals, and makes sure that they are never chosen again, even after the cache is deleted.
pub fn reject(workspace: &Workspace, file: &RoutineFile, choice: Choice) -> Outcome<usize> {
    let cache = Cache::of(workspace, &file.homes());
    let lessons = cache.read()?;
    if let Some(step) = choice.step.filter(|step| {
        lessons
            .get(step.wrapping_sub(1))
            .is_some_and(|lesson| lesson.steps.is_some())
    }) {
        cache.update(|index, lesson| drop(lesson.steps.take_if(|_| index + 1 == step)))?;
        return Ok(1);
    }
    let heals = chosen(file, &lessons, choice)?;
    for (index, variant) in &heals {
        cache.reject(*index, variant.picks())?;
    }
    cache.update(|index, lesson| {
        lesson.variants.retain(|variant| {
            !heals
                .iter()
                .any(|(step, heal)| *step == index && heal.picks() == variant.picks())
        })
    })?;
    Ok(heals.len())
}
