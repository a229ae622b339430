//! Takes a plan's steps in order, through its loops and branches, and keeps the report.

mod loops;
mod tasks;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;

use super::arming;
use super::context::{Mode, StepContext};
use super::gate::Gate;
use super::outcome::{Skip, StepOutcome};
use super::plan::{Plan, PlannedStep};
use super::results::Results;
use super::steps::cookies::CookieJar;
use super::steps::save::Sheets;
use super::steps::task::TaskSolver;
use super::steps::{self, http, save};
use super::values::RunValues;
use crate::browser::Page;
use crate::browser::downloads::{self, Demand};
use crate::domain::report::{HealScreenshot, Outcome, Report};
use crate::domain::routine::{Action, Gesture, Pairs};
use crate::domain::step_cache::CacheUpdate;
use crate::domain::timing::STEP_TIMEOUT;
use crate::domain::write::Purpose;
use crate::model::Model;

/// What steps use besides the page. The default has no model, and keeps no download.
#[derive(Default)]
pub struct Resources {
    /// The folder in which downloads are kept.
    pub downloads: PathBuf,
    pub model: Option<Model>,
    /// What works out a `do` step, given a model.
    pub solver: Option<Arc<dyn TaskSolver>>,
    /// For `http` steps.
    pub cookies: CookieJar,
    pub sheets: Sheets,
}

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
        let hold = gate.hold(page, self.plan.shapes(), self.mode.dry_run);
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

    // The tree.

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

    // One step.

    /// Takes one step and reports it. Gives the reason if it was left out.
    async fn run_step(&mut self, planned: &'a PlannedStep<'a>) -> Outcome<Option<Skip>> {
        let began = Instant::now();
        let round_trips = self.page.round_trips();
        let mut outcome = StepOutcome::default();
        self.position.step = planned.index;

        if self.position.phase == Phase::SkippingSignIn && !planned.step.sign_in {
            self.position.phase = Phase::Running;
        }

        let result = if self.position.phase == Phase::SkippingSignIn {
            outcome.skipped = Some(Skip::SignedIn);
            Ok(())
        } else {
            self.perform(planned, &mut outcome).await
        };

        let skipped = outcome.skipped;
        self.position.phase = match (self.position.phase, skipped) {
            (Phase::Ended, _) | (_, Some(Skip::DryRunEnds)) => Phase::Ended,
            (_, Some(Skip::SignedIn)) => Phase::SkippingSignIn,
            _ => Phase::Running,
        };

        self.results
            .keep_outputs(planned, &mut outcome, &mut self.run_values.values);
        let mut entry = self
            .results
            .take_in(self.page, planned, outcome, result.is_ok());
        entry.ms = began.elapsed().as_millis() as u64;
        entry.round_trips = self.page.round_trips() - round_trips;
        let entry = self.run_values.redactor.clean(entry);
        let goal = entry.goal.clone();
        self.gate.report_step(&entry);
        self.results.report.steps.push(entry);

        let Err(mut failure) = result else {
            return Ok(skipped);
        };
        // A failure inside a loop has its own step already.
        if failure.step.is_none() {
            failure.step = Some(planned.index + 1);
            failure.goal = Some(goal);
            failure.line = Some(planned.step.line);
        }
        Err(failure)
    }

    /// Does a step, after the marks that it needs.
    async fn perform(
        &mut self,
        planned: &'a PlannedStep<'a>,
        outcome: &mut StepOutcome,
    ) -> Outcome<()> {
        let step = planned.step;
        if let Action::Each(each) = &step.action {
            return self.run_loop(planned, each, outcome).await;
        }
        // With a target, a dry run first checks that it is there.
        if self.mode.dry_run && step.is_changing() && step.target().is_none() {
            outcome.skipped = Some(Skip::DryRunEnds);
            return Ok(());
        }

        if step.is_changing() && !self.mode.dry_run {
            self.gate.before_change().await?;
        }
        let changes_before = self.gate.changes();
        let result = self.attempt(planned, outcome).await;
        let Some(stop) = self.gate.take_stop() else {
            return result;
        };

        // Nothing was sent, so what the page has wiped is entered again, once.
        let mut failure = stop.failure;
        if !stop.lost.is_empty() && self.gate.changes() == changes_before {
            outcome.sent = false;
            let gate = self.gate.clone();
            // A field that submits its form as it changes must not do so a second time.
            let entering = self.enter_again(&stop.lost, outcome);
            let (entered, _) = gate.during_detour(Purpose::Detour, entering).await;

            if entered.is_ok() && gate.changes() == changes_before {
                let result = self.attempt(planned, outcome).await;
                match gate.take_stop() {
                    Some(again) => failure = again.failure,
                    None if result.is_ok() || outcome.sent => return result,
                    None => {}
                }
            }
        }
        self.gate.close(failure.clone());
        Err(failure)
    }

    /// Does a step once, and tells the gate how it ended.
    async fn attempt(
        &mut self,
        planned: &'a PlannedStep<'a>,
        outcome: &mut StepOutcome,
    ) -> Outcome<()> {
        self.run_values.refresh_codes(planned.step).await;
        if let Some(model) = &mut self.resources.model {
            model.begin_step();
        }
        let result = match &planned.step.action {
            Action::Do(goal) => self.run_task(planned, goal, outcome).await,
            _ => self.run_verb(planned, outcome).await,
        };

        if outcome.sent {
            let result = self.gate.check_open().and(result.clone());
            arming::after_step(&self.context(planned).0, &result, outcome);
        }
        outcome.writes.extend(self.gate.take_reports(self.page));
        result
    }

    async fn enter_again(&mut self, steps: &[usize], outcome: &mut StepOutcome) -> Outcome<()> {
        for planned in steps.iter().filter_map(|index| self.plan.step(*index)) {
            let subject = planned.step.subject();
            if self
                .gate
                .entries(|entries| entries.take_back_from(planned.index, &subject))
            {
                self.attempt(planned, &mut StepOutcome::default()).await?;
                outcome.notes.push(format!(
                    "the page had wiped {subject}, so it was entered again"
                ));
            }
        }
        Ok(())
    }

    /// A step's context, beside the resources that it may change.
    fn context<'s>(&'s mut self, planned: &'s PlannedStep<'a>) -> (StepContext<'s>, Borrowed<'s>) {
        let Resources {
            downloads,
            model,
            cookies,
            sheets,
            ..
        } = &mut self.resources;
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
            downloads,
        };
        (
            context,
            Borrowed {
                model: model.as_mut(),
                cookies,
                sheets,
            },
        )
    }

    async fn run_verb(
        &mut self,
        planned: &'a PlannedStep<'a>,
        outcome: &mut StepOutcome,
    ) -> Outcome<()> {
        let (context, borrowed) = self.context(planned);
        match &planned.step.action {
            Action::Save(save) => save::run(&context, save, borrowed.sheets, outcome),
            Action::Http(http) => {
                let result = http::run(&context, http, borrowed.cookies, outcome).await;
                for credential in http::credentials(self.plan.routine, &outcome.outputs) {
                    self.run_values.redactor.add(&credential);
                }
                result
            }
            _ => steps::in_browser(&context, borrowed.model, outcome).await,
        }
    }
}

/// The resources that a step may change.
struct Borrowed<'a> {
    model: Option<&'a mut Model>,
    cookies: &'a mut CookieJar,
    sheets: &'a mut Sheets,
}
