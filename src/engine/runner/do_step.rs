//! Takes a `do` step: from the cache, or else with the agent.

use super::Runner;
use crate::domain::report::{FoundBy, Outcome, Report};
use crate::domain::routine::{Routine, Template};
use crate::domain::step_cache::CacheUpdate;
use crate::engine::outcome::StepOutcome;
use crate::engine::plan::{Plan, PlannedStep};
use crate::engine::resources::Resources;
use crate::engine::steps::task;

impl<'a> Runner<'a> {
    /// Replays the steps that reached a goal before. The agent works it out only where they can't.
    pub(super) async fn run_task(
        &mut self,
        planned: &'a PlannedStep<'a>,
        goal: &Template,
        outcome: &mut StepOutcome,
    ) -> Outcome<()> {
        if let Some(cached) = task::cached_steps(
            self.results.heals.cache_of(planned),
            &self.run_values.values,
        ) {
            let changes_before = self.gate.changes();
            let (result, report) = self.run_cached_steps(&cached).await;
            let changed_data = self.gate.changes() > changes_before;
            outcome.downloads = report.downloads;
            outcome.writes = report
                .steps
                .into_iter()
                .flat_map(|step| step.writes)
                .collect();

            // A site that has changed is the agent's to deal with again, unless that could send
            // something twice.
            let was_stopped = self.gate.check_open().is_err();
            if result.is_ok() || changed_data || was_stopped || self.resources.model.is_none() {
                outcome.found_by = Some(FoundBy::Cache);
                outcome.sent = changed_data;
                return result;
            }
        }

        let solver = self.resources.solver.clone();
        let (context, borrowed) = self.context(planned);
        let steps = task::solve(&context, goal, solver.as_deref(), borrowed.model, outcome).await?;
        self.results.heals.learn(planned, CacheUpdate::Steps(steps));
        Ok(())
    }

    /// Runs them as a routine of their own, through the same gate.
    async fn run_cached_steps(&self, cached: &Routine) -> (Outcome<()>, Report) {
        let plan = Plan::new(cached);
        let resources = Resources {
            downloads: self.resources.downloads.clone(),
            ..Resources::default()
        };
        let mut inner = Runner::new(
            self.page,
            &plan,
            self.run_values.clone(),
            self.mode,
            self.gate.unreported(),
            resources,
        );
        inner
            .results
            .site
            .origins
            .clone_from(&self.results.site.origins);

        let mut result = inner.run_steps(&plan.steps).await;
        // Their numbers mean nothing in the routine's file.
        if let Err(failure) = &mut result {
            failure.step = None;
        }
        (result, inner.finish().report)
    }
}
