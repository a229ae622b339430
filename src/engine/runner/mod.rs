//! Takes a plan's steps in order, through its loops and branches, and keeps the report.

mod do_step;
mod loops;
mod step;

use futures_util::future::BoxFuture;

use super::context::StepContext;
use super::gate::Gate;
use super::mode::Mode;
use super::plan::{Plan, PlannedStep};
use super::resources::{Borrowed, Resources};
use super::results::Results;
use super::steps::cookies::CookieJar;
use super::values::RunValues;
use crate::browser::Page;
use crate::browser::downloads::{self, Demand};
use crate::domain::report::{HealScreenshot, Outcome, Report};
use crate::domain::routine::{Action, Gesture, Pairs};
use crate::domain::step_cache::CacheUpdate;
use crate::domain::timing::STEP_TIMEOUT;

/// What is left of a run, however it ended.
pub struct Finished {
    /// Everything but its status and error.
    pub report: Report,
    pub heal_screenshots: Vec<HealScreenshot>,
    /// What may go into the cache, by step index.
    pub cache_updates: Vec<(usize, CacheUpdate)>,
    pub values: RunValues,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Running,
    /// The site knows the visitor, so sign-in steps are skipped until another kind comes.
    SkippingSignIn,
    /// A dry run has come to a step that changes data.
    Ended,
}

#[derive(Default)]
struct Position {
    /// The index of the step that was begun last.
    step: usize,
    phase: Phase,
    /// Whether a value is being entered again, as the person did it.
    is_by_hand: bool,
    /// Whether a rehearsal has dropped a write, so that the page lacks its answer.
    lacks_answer: bool,
}

/// One pass through a plan.
pub struct Runner<'a> {
    page: &'a Page,
    plan: &'a Plan<'a>,
    mode: Mode,
    gate: Gate,
    resources: Resources,
    run_values: RunValues,
    position: Position,
    results: Results,
}

impl<'a> Runner<'a> {
    pub fn new(
        page: &'a Page,
        plan: &'a Plan<'a>,
        values: RunValues,
        mode: Mode,
        gate: Gate,
        resources: Resources,
    ) -> Self {
        let origins = values.own_origins(plan.routine);
        Self {
            page,
            plan,
            mode,
            gate,
            resources,
            run_values: values,
            position: Position::default(),
            results: Results::new(origins),
        }
    }

    /// Runs the steps until one fails. The future may be dropped at any point: [`Runner::finish`]
    /// then tells how far the run got.
    pub async fn run(&mut self) -> Outcome<()> {
        let (gate, page) = (self.gate.clone(), self.page);
        let hold = gate.hold(page, self.plan.shapes(), self.mode);
        let result = tokio::select! {
            biased;
            never = gate.watch(page) => match never {},
            result = self.run_to_end() => result,
        };

        match &result {
            Ok(()) if !self.mode.dry_run => hold.lift(),
            _ => self.results.heals.forget_unfinished(),
        }
        result
    }

    async fn run_to_end(&mut self) -> Outcome<()> {
        self.run_steps(&self.plan.steps).await?;
        if !self.mode.dry_run {
            self.gate
                .wait_for_landing(self.page, self.plan.routine)
                .await?;
        }

        for unasked in downloads::wait(self.page, Demand::Optional, STEP_TIMEOUT).await? {
            let path = downloads::keep(
                &unasked,
                None,
                &self.run_values.values,
                &self.run_values.redactor,
                &self.resources.downloads,
            )?;
            self.results.report.downloads.push(path);
        }
        Ok(())
    }

    /// Gives `http` steps the cookies of a profile, in a run with no browser to hold them.
    pub fn use_cookies(&mut self, cookies: CookieJar) {
        self.resources.cookies = cookies;
    }

    /// The index of the step that was begun last.
    pub fn current_step(&self) -> usize {
        self.position.step
    }

    pub fn finish(self) -> Finished {
        let Results {
            mut report,
            heal_screenshots,
            heals,
            ..
        } = self.results;
        report.changed_data = self.gate.changed_data();
        report.saved_unkeyed = self.resources.sheets.has_unkeyed_rows();
        if let Some(model) = &self.resources.model {
            report.model_calls = model.used.turns;
            report.model_tokens = model.used.tokens;
        }

        Finished {
            report,
            heal_screenshots,
            cache_updates: heals.into_updates(),
            values: self.run_values,
        }
    }

    /// Takes steps that stand side by side, and whatever is inside them.
    fn run_steps(&mut self, steps: &'a [PlannedStep<'a>]) -> BoxFuture<'_, Outcome<()>> {
        Box::pin(async move {
            for planned in steps {
                if self.position.phase == Phase::Ended {
                    break;
                }

                if let Action::Use(_, with) = &planned.step.action {
                    self.run_used_routine(planned, with).await?;
                    continue;
                }
                let skipped = self.run_step(planned).await?;
                if planned.step.gesture() == Some(&Gesture::If) && skipped.is_none() {
                    self.run_steps(&planned.children).await?;
                }
            }
            Ok(())
        })
    }

    /// The used routine's inputs hide the caller's variables of the same names while it runs.
    async fn run_used_routine(
        &mut self,
        planned: &'a PlannedStep<'a>,
        with: &Pairs,
    ) -> Outcome<()> {
        // All are worked out first, since one may name a variable that another is about to hide.
        let mut passed = Vec::new();
        for (name, value) in with {
            passed.push((
                name.clone(),
                self.run_values.passed(planned.step, name, value)?,
            ));
        }

        let mut hidden = Vec::new();
        for (name, value) in passed {
            if let Some(outer) = self.run_values.values.variables.insert(name.clone(), value) {
                hidden.push((name, outer));
            }
        }

        self.run_steps(&planned.children).await?;
        self.run_values.values.variables.extend(hidden);
        Ok(())
    }

    /// A step's context, beside the resources that it may change.
    fn context<'s>(&'s mut self, planned: &'s PlannedStep<'a>) -> (StepContext<'s>, Borrowed<'s>) {
        let borrowed = self.resources.lend();
        let context = StepContext {
            page: self.page,
            gate: &self.gate,
            plan: self.plan,
            planned,
            cache: self.results.heals.cache_of(planned),
            run: &self.run_values,
            mode: self.mode,
            site: &self.results.site,
            has_unproven_heal: self.results.heals.has_unproven(),
            is_by_hand: self.position.is_by_hand,
            downloads: borrowed.downloads,
        };
        (context, borrowed)
    }
}
