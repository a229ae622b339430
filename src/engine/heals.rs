//! What a run learns for the cache.
//!
//! A heal is only a guess until something proves it. A healed `fill` has no effect of its own, so
//! it waits here until a later step's effect, such as the form's accepted write, proves them both.

use std::collections::HashMap;

use super::plan::PlannedStep;
use crate::domain::evidence::Proof;
use crate::domain::step_cache::{CacheUpdate, CachedHeal, StepCache};

struct Unproven {
    step: usize,
    /// The index of its step's entry in the report. A step in a loop has many.
    report_entry: usize,
    heal: CachedHeal,
}

#[derive(Default)]
pub struct Heals {
    unproven: Vec<Unproven>,
    /// Whether the site has done something since the oldest unproven heal. Until it has, an
    /// expectation that holds may have held before, and proves nothing.
    site_reacted: bool,
    /// What goes into the cache, by step index.
    updates: Vec<(usize, CacheUpdate)>,
    /// The entries of the steps that have been healed or have learned something. A loop's next row
    /// then finds a plain hit.
    entries: HashMap<usize, StepCache>,
}

impl Heals {
    /// A step's cache entry, with what this run has added to it.
    pub fn cache_of<'a>(&'a self, planned: &'a PlannedStep<'_>) -> &'a StepCache {
        self.entries.get(&planned.index).unwrap_or(&planned.cache)
    }

    pub fn has_unproven(&self) -> bool {
        !self.unproven.is_empty()
    }

    /// Whether an expectation that holds now would prove the unproven heals.
    pub fn may_be_proven_by_expectation(&self) -> bool {
        self.site_reacted
    }

    /// Keeps something that needs no proof.
    pub fn learn(&mut self, planned: &PlannedStep<'_>, update: CacheUpdate) {
        self.entry(planned).take_in(&update);
        self.updates.push((planned.index, update));
    }

    pub fn add_unproven(
        &mut self,
        planned: &PlannedStep<'_>,
        report_entry: usize,
        heal: CachedHeal,
    ) {
        self.entry(planned);
        self.unproven.push(Unproven {
            step: planned.index,
            report_entry,
            heal,
        });
    }

    pub fn note_site_reacted(&mut self) {
        self.site_reacted = self.has_unproven();
    }

    /// Keeps every unproven heal, on the proof of a step. Gives their entries in the report.
    pub fn prove(&mut self, step: usize, proof: &Proof) -> Vec<usize> {
        self.site_reacted = false;

        let mut entries = Vec::new();
        for Unproven {
            step: healed,
            report_entry,
            mut heal,
        } in std::mem::take(&mut self.unproven)
        {
            heal.proof = format!("step {}: {proof}", step + 1);
            let update = CacheUpdate::Heal(Box::new(heal));
            self.entries.entry(healed).or_default().take_in(&update);
            self.updates.push((healed, update));
            entries.push(report_entry);
        }
        entries
    }

    /// Only a run that passes as a whole shows that the agent reached the goal of a `do` step, or
    /// that a step's writes were the right ones.
    pub fn forget_unfinished(&mut self) {
        self.updates.retain(|(_, update)| {
            !matches!(update, CacheUpdate::Steps(_) | CacheUpdate::Writes(_))
        });
    }

    pub fn into_updates(self) -> Vec<(usize, CacheUpdate)> {
        self.updates
    }

    fn entry(&mut self, planned: &PlannedStep<'_>) -> &mut StepCache {
        self.entries
            .entry(planned.index)
            .or_insert_with(|| planned.cache.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::report::FoundBy;
    use crate::domain::routine::{Routine, parse};
    use crate::engine::Plan;

    fn routine() -> Routine {
        parse("retread: 1\nsteps:\n- { fill: textbox \"Name\", with: Ada }").unwrap()
    }

    fn with_unproven(plan: &Plan<'_>) -> Heals {
        let mut heals = Heals::default();
        heals.add_unproven(&plan.steps[0], 0, CachedHeal::new(FoundBy::Matcher));
        heals
    }

    #[test]
    fn a_heal_with_no_proof_is_not_cached() {
        let routine = routine();

        assert!(
            with_unproven(&Plan::new(&routine))
                .into_updates()
                .is_empty()
        );
    }

    #[test]
    fn a_later_proof_makes_a_heal_a_hit_for_the_rest_of_the_run() {
        let routine = routine();
        let plan = Plan::new(&routine);
        let mut heals = with_unproven(&plan);

        heals.prove(3, &Proof::WriteAccepted("POST /save".into()));

        assert_eq!(
            heals.cache_of(&plan.steps[0]).heals[0].proof,
            "step 4: POST /save succeeded"
        );
    }

    #[test]
    fn an_expectation_proves_a_heal_only_after_the_site_has_reacted_to_it() {
        let routine = routine();
        let plan = Plan::new(&routine);
        let mut heals = Heals::default();

        heals.note_site_reacted();
        heals.add_unproven(&plan.steps[0], 0, CachedHeal::new(FoundBy::Matcher));
        assert!(!heals.may_be_proven_by_expectation());

        heals.note_site_reacted();
        assert!(heals.may_be_proven_by_expectation());
    }
}
