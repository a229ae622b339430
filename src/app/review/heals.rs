//! Which cached heals are up for review, and the steps that each stands for.

use std::collections::BTreeMap;

use crate::domain::report::{Failure, FoundBy, Outcome};
use crate::domain::routine::{Action, Gesture, Step, Target, Template};
use crate::domain::step_cache::{CachedHeal, Detour, Property, Replacement, StepCache};
use crate::store::workspace::RoutineFile;

/// Which of a routine's heals are meant. Both numbers count from 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choice {
    /// With none, every step.
    pub step: Option<usize>,
    /// The heal's number among its step's. With none, the newest.
    pub variant: Option<usize>,
}

/// At most one heal for each step, by the step's index.
pub type ChosenHeals = BTreeMap<usize, CachedHeal>;

/// A step's heals, newest first. The target that an accepted heal replaced is cached among them,
/// but needs no review.
pub fn reviewable(cached: &StepCache) -> impl Iterator<Item = &CachedHeal> {
    let heals = cached.heals.iter();
    heals.filter(|heal| heal.by != FoundBy::Target)
}

/// The heals that a choice means. It is a failure if there are none.
pub fn choose(file: &RoutineFile, caches: &[StepCache], choice: Choice) -> Outcome<ChosenHeals> {
    let wanted_number = choice.variant.unwrap_or(1);
    let mut chosen = ChosenHeals::new();

    for (index, cached) in caches.iter().enumerate() {
        if choice.step.is_some_and(|step| step != index + 1) {
            continue;
        }
        let mut numbered = (1..).zip(reviewable(cached));
        if let Some((_, heal)) = numbered.find(|(number, _)| *number == wanted_number) {
            chosen.insert(index, heal.clone());
        }
    }

    if chosen.is_empty() {
        let failure = Failure::usage(format!("{} has no such heal", file.name()));
        return Err(failure.hint("`retread heals` lists them."));
    }
    Ok(chosen)
}

/// The step itself as a heal does it, without the heal's detours.
pub fn healed_step(step: &Step, heal: &CachedHeal) -> Step {
    let mut healed = step.clone();
    match (&heal.replacement, &mut healed.action) {
        (Replacement::Other(written, fingerprint), Action::On(target, _)) => {
            if let Ok(replacement) = Target::parse(written) {
                *target = replacement;
            }
            // A hand-written step gets no evidence here. That would give it an empty recorded
            // effect, which says that it changes nothing.
            if let Some(evidence) = &mut healed.evidence {
                evidence.fingerprint = Some((**fingerprint).clone());
            }
        }
        (Replacement::Skip, _) => healed.optional = true,
        _ => {}
    }
    for (property, value) in &heal.rewrites {
        rewrite(&mut healed, *property, value);
    }
    healed
}

fn rewrite(step: &mut Step, property: Property, value: &str) {
    match (property, &mut step.action) {
        (Property::In, _) => step.within = Target::parse(value).ok(),
        (Property::NextPage, Action::Each(each)) => each.next_page = Target::parse(value).ok(),
        (Property::With, Action::On(_, Gesture::Select(labels))) => {
            *labels = Template::parse(value).into_iter().collect();
        }
        _ => {}
    }
}

/// Detours as steps to stand beside `step`.
pub fn detour_steps(detours: &[Detour], step: &Step) -> Vec<Step> {
    let steps = detours.iter().filter_map(|detour| detour.step(step));
    steps.collect()
}
