//! Takes a plan's steps in order, through its loops and branches, and keeps the report.

use std::time::Instant;

use futures_util::future::BoxFuture;

use super::arming;
use super::attendance::{self, Destination};
use super::attended::{self, StepTaker};
use super::context::StepContext;
use super::gate::{Gate, RowEnding};
use super::mode::Mode;
use super::outcome::{Skip, StepOutcome};
use super::outputs::Outputs;
use super::plan::{Plan, PlannedStep};
use super::reentry::{self, Attempter, Way};
use super::resources::{Borrowed, Resources};
use super::results::Results;
use super::shared_sign_in::{SharedSignIn, SignInEnding};
use super::steps::cookies::CookieJar;
use super::steps::for_each::{Row, RowFilter, RowScope, RowSource, Selection};
use super::steps::repeat::{self, Repetition};
use super::steps::{self, http, save, task, values};
use super::values::RunValues;
use crate::browser::Page;
use crate::browser::downloads::{self, Demand};
use crate::domain::pictures::Pictures;
use crate::domain::report::{FoundBy, Outcome, Report};
use crate::domain::routine::{Action, Each, Gesture, Pairs, Routine, Template};
use crate::domain::step_cache::CacheUpdate;
use crate::domain::timing::STEP_TIMEOUT;
use crate::domain::trail::RowKey;
use crate::domain::write::{Entries, Purpose};

/// What is left of a run, however it ended.
pub struct Finished {
    /// Everything but its status and error.
    pub report: Report,
    pub pictures: Pictures,
    /// What may go into the cache, by step index.
    pub cache_updates: Vec<(usize, CacheUpdate)>,
    pub values: RunValues,
    pub sign_in: SignInEnding,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Running,
    /// The site knows the visitor, so sign-in steps are skipped until another kind comes.
    SkippingSignIn,
    /// A dry run has come to a step that changes data, or a run to its destination.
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
    outputs: Outputs,
    began: Instant,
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
            outputs: Outputs::default(),
            began: Instant::now(),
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

        page.set_wants_sketch(false);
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
            pictures,
            heals,
            ..
        } = self.results;
        report.outputs = self.outputs.into_report();
        report.changed_data = self.gate.changed_data();
        report.saved = self.resources.sheets.paths();
        report.saved_unkeyed = self.resources.sheets.has_unkeyed_rows();
        if let Some(model) = &self.resources.model {
            report.model_calls = model.used.turns;
            report.model_tokens = model.used.tokens;
        }

        Finished {
            report,
            pictures,
            cache_updates: heals.into_updates(),
            values: self.run_values,
            sign_in: (self.resources.sign_in).map_or(SignInEnding::Unshared, SharedSignIn::ending),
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

                // A `use` has an entry in the report only if it is left out, or can't begin.
                if let Action::Use(_, with) = &planned.step.action
                    && values::reason_to_skip(planned.step, &self.run_values.values) == Ok(None)
                {
                    self.run_used_routine(planned, with).await?;
                    continue;
                }
                let skipped = self.run_step(planned).await?;
                if planned.step.is_branch() {
                    self.run_branch(planned, skipped).await?;
                }
            }
            Ok(())
        })
    }

    /// Takes the `steps` or the `else` of an `if`, unless it was left out as a whole.
    async fn run_branch(
        &mut self,
        planned: &'a PlannedStep<'a>,
        skipped: Option<Skip>,
    ) -> Outcome<()> {
        let own = planned
            .children
            .partition_point(|child| !child.step.is_else);
        let (steps, otherwise) = planned.children.split_at(own);
        let (taken, left_out) = match skipped {
            None => (steps, otherwise),
            Some(Skip::TargetAbsent | Skip::NotMet) => (otherwise, &[][..]),
            Some(_) => return Ok(()),
        };

        for child in left_out {
            self.outputs.skip(child, &mut self.run_values.values);
        }
        self.run_steps(taken).await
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
            let text = self.run_values.passed(planned.step, name, value)?;
            let computed = value.compute(&self.run_values.values);
            passed.push((name, text, computed.is_ok_and(|value| value.is_plain)));
        }

        let mut hidden = Vec::new();
        for (name, text, is_plain) in passed {
            if let Some(outer) = self.run_values.values.replace(name, text, is_plain) {
                hidden.push((name, outer));
            }
        }

        self.run_steps(&planned.children).await?;
        for (name, (text, is_plain)) in hidden {
            self.run_values.values.replace(name, text, is_plain);
        }
        Ok(())
    }

    // Loops.

    async fn run_loop(
        &mut self,
        planned: &'a PlannedStep<'a>,
        each: &'a Each,
        outcome: &mut StepOutcome,
    ) -> Outcome<()> {
        let (list, marks) = self.gate.key_list(planned.index).await?;
        let mut filter = RowFilter::new(each, list, marks);
        let scope = RowScope::new(planned, each, &self.run_values.values);

        let mut warnings = Vec::new();
        let mut walk = RowSource::new(&self.context(planned).0, each, &scope, &mut warnings)?;
        for warning in warnings {
            self.results.warn_once(&warning);
        }
        self.outputs.enter_loop(planned, &self.run_values.values);
        let result = self.run_rows(planned, &mut walk, &mut filter, &scope).await;
        walk.finish(outcome, result.is_ok());

        self.outputs.leave_loop(&mut self.run_values.values);
        scope.leave(&mut self.run_values.values);
        self.gate.entries(Entries::leave_row);
        outcome.notes.push(filter.summary());
        result?;
        filter.check_none_uncertain()
    }

    async fn run_rows(
        &mut self,
        planned: &'a PlannedStep<'a>,
        walk: &mut RowSource<'a>,
        filter: &mut RowFilter<'a>,
        scope: &RowScope,
    ) -> Outcome<()> {
        while self.position.phase != Phase::Ended {
            self.begin_step(planned)?;
            let next = walk.next_row(&self.context(planned).0).await;
            if let Some(warning) = walk.take_warning() {
                self.results.warn_once(warning);
            }
            let Some(row) = next? else {
                break;
            };

            scope.enter(&row, &mut self.run_values.values)?;
            if self.run_row(planned, &row, filter).await? {
                walk.note_handled();
            }
        }
        Ok(())
    }

    /// Takes a loop's steps for the row that was entered, if it is wanted. Returns whether it was.
    async fn run_row(
        &mut self,
        planned: &'a PlannedStep<'a>,
        row: &Row,
        filter: &mut RowFilter<'a>,
    ) -> Outcome<bool> {
        let selection = match self
            .destination()
            .and_then(|to| attendance::is_on_the_way(row, to))
        {
            None => filter.select(&self.run_values),
            Some(true) => filter.insist(&self.run_values),
            Some(false) => return Ok(false),
        };
        let Selection::Wanted { key } = selection.map_err(|failure| row.blame(failure))? else {
            return Ok(false);
        };

        if let Some(key) = &key {
            self.gate.open_key(filter.list(), key).await;
        }
        let row_key = key.clone().map(|key| RowKey {
            list: filter.list().to_owned(),
            key,
        });
        self.gate.trail().enter_row(&row.name, row_key);
        self.outputs.enter_row();
        // What an earlier row entered is no value of this one's.
        self.gate
            .entries(|entries| entries.forget_after(planned.index));
        let mut result = self.run_steps(&planned.children).await;
        self.gate.trail().leave_row();
        if key.is_some() {
            if result.is_ok() && !self.mode.dry_run {
                result = self
                    .gate
                    .wait_for_landing(self.page, self.plan.routine)
                    .await;
            }
            let ending = match (self.mode.dry_run || self.destination().is_some(), &result) {
                (true, _) => RowEnding::DryRun,
                (false, Ok(())) => RowEnding::Finished,
                (false, Err(_)) => RowEnding::Failed,
            };
            self.gate
                .close_key(ending)
                .await
                .map_err(|failure| row.blame(failure))?;
        }

        result.map_err(|failure| row.blame(failure))?;
        filter.note_handled(key);
        Ok(true)
    }

    /// Takes the steps inside until the target has come, with their writes held.
    async fn run_repeat(
        &mut self,
        planned: &'a PlannedStep<'a>,
        mut repetition: Repetition<'a>,
        outcome: &mut StepOutcome,
    ) -> Outcome<()> {
        let gate = self.gate.clone();
        while self.position.phase != Phase::Ended
            && repetition.needs_round(&self.context(planned).0).await?
        {
            let round = self.run_steps(&planned.children);
            let (result, dropped) = gate.during_detour(Purpose::Detour, round).await;
            if let Some(write) = dropped.first() {
                return Err(repeat::would_write(write));
            }
            result?;
        }
        outcome.notes.push(repetition.summary());
        Ok(())
    }

    // A `do` step.

    /// Replays the steps that reached a goal before. The agent works it out only where they can't.
    async fn run_task(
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

    // One step.

    /// Takes one step and reports it. Gives the reason if it was left out.
    async fn run_step(&mut self, planned: &'a PlannedStep<'a>) -> Outcome<Option<Skip>> {
        let began = Instant::now();
        let round_trips = self.page.round_trips();
        let mut outcome = StepOutcome::default();
        self.begin_step(planned)?;

        if self.position.phase == Phase::SkippingSignIn && !planned.step.sign_in {
            self.position.phase = Phase::Running;
        }

        let is_destination = self
            .destination()
            .is_some_and(|to| to.index == planned.index);
        let mut result = match self.resources.attendant.clone() {
            _ if self.position.phase == Phase::SkippingSignIn && !is_destination => {
                outcome.skipped = Some(Skip::SignedIn);
                Ok(())
            }
            Some(attendant) if attendant.destination().is_some() => {
                attended::approach(self, &*attendant, planned, &mut outcome).await
            }
            Some(attendant) => attended::assisted(self, &*attendant, planned, &mut outcome).await,
            None => self.perform(planned, &mut outcome).await,
        };

        // A step that came as far as a write of its own has had all that it needs.
        if self.position.lacks_answer && result.is_err() && outcome.writes.is_empty() {
            self.gate.take_stop();
            (result, outcome.skipped) = (Ok(()), Some(Skip::NeedsAnswer));
        }
        self.position.lacks_answer |= outcome.is_rehearsed;
        let misses_page =
            outcome.is_rehearsed && planned.step.effect().is_none_or(|effect| effect.loads);

        let skipped = outcome.skipped;
        self.position.phase = match (self.position.phase, skipped) {
            (Phase::Ended, _)
            | (_, Some(Skip::DryRunEnds | Skip::NeedsAnswer | Skip::HandedOver)) => Phase::Ended,
            _ if misses_page => Phase::Ended,
            (_, Some(Skip::SignedIn)) => Phase::SkippingSignIn,
            _ => Phase::Running,
        };

        let values = &mut self.run_values.values;
        if skipped.is_some() {
            self.outputs.skip(planned, values);
        }
        self.outputs
            .keep(planned.step, std::mem::take(&mut outcome.outputs), values);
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

    fn begin_step(&mut self, planned: &PlannedStep<'_>) -> Outcome<()> {
        self.position.step = planned.index;
        self.page.forget_subject();
        let (pictures, run_time) = (&self.results.pictures, self.began.elapsed());
        self.page
            .set_wants_sketch(pictures.can_afford_sketch(run_time, planned.step.triggers()));
        self.gate
            .begin_step(planned.index, planned.step, &self.run_values.redactor)
    }

    fn destination(&self) -> Option<&Destination> {
        self.resources.attendant.as_ref()?.destination()
    }

    /// Does a step, after the marks that it needs.
    async fn perform(
        &mut self,
        planned: &'a PlannedStep<'a>,
        outcome: &mut StepOutcome,
    ) -> Outcome<()> {
        let step = planned.step;
        outcome.skipped = match self.follow_shared_sign_in(planned).await? {
            None => values::reason_to_skip(step, &self.run_values.values)?,
            skip => skip,
        };
        if outcome.skipped.is_some() || matches!(step.action, Action::If(_)) {
            return Ok(());
        }

        if let Action::Each(each) = &step.action {
            return self.run_loop(planned, each, outcome).await;
        }
        if let Action::On(until, Gesture::RepeatUntil(every)) = &step.action {
            return self
                .run_repeat(planned, Repetition::new(until, *every), outcome)
                .await;
        }
        // With a target, a dry run first checks that it is there.
        if step.target().is_none() && self.context(planned).0.ends_dry_run() {
            outcome.skipped = Some(Skip::DryRunEnds);
            return Ok(());
        }

        if step.is_changing() && !self.mode.dry_run {
            // A hand-written click may send nothing, and is asked about only if it does.
            let shapes = self.context(planned).0.shapes().unwrap_or_default();
            let write = shapes.iter().find(|shape| shape.changes_data());
            if write.is_some() || step.changes == Some(true) || step.target().is_none() {
                self.gate
                    .get_consent(step, write.map(|shape| &shape.request))
                    .await?;
            }
            self.gate.before_change().await?;
        }
        reentry::attempt(self, planned, outcome).await
    }

    /// Gives a reason if an earlier row has taken the step.
    async fn follow_shared_sign_in(
        &mut self,
        planned: &'a PlannedStep<'a>,
    ) -> Outcome<Option<Skip>> {
        let Some(mut shared) = self.resources.sign_in.take() else {
            return Ok(None);
        };
        let result = shared.before_step(&self.context(planned).0).await;
        let skip = shared.leaves_out(planned.index).then_some(Skip::SignedIn);
        self.resources.sign_in = Some(shared);
        result.map(|()| skip)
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
        let mut result = match &planned.step.action {
            Action::Do(goal) => Box::pin(self.run_task(planned, goal, outcome)).await,
            _ => self.run_verb(planned, outcome).await,
        };
        if std::mem::take(&mut outcome.needs_code) {
            self.run_values.fetch_codes(planned.step).await?;
            result = self.run_verb(planned, outcome).await;
        }

        if outcome.sent {
            let result = self.gate.check_open().and(result.clone());
            arming::after_step(&self.context(planned).0, &result, outcome);
        }
        outcome.writes.extend(self.gate.take_reports(self.page));
        result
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

    async fn run_verb(
        &mut self,
        planned: &'a PlannedStep<'a>,
        outcome: &mut StepOutcome,
    ) -> Outcome<()> {
        let (context, borrowed) = self.context(planned);
        let result = match &planned.step.action {
            Action::Save(save) => save::run(&context, save, borrowed.sheets, outcome),
            Action::Set(name, to) => values::set(name, to, context.values(), outcome),
            Action::Notify(words) => {
                values::notify(&context, words, outcome);
                Ok(())
            }
            Action::Fail(words) => values::fail(words, context.values()),
            Action::Http(http) => http::run(&context, http, borrowed.cookies, outcome).await,
            // Unboxed, it would be copied into each caller's frame, and overflow a debug build's stack.
            _ => Box::pin(steps::in_browser(&context, borrowed.model, outcome)).await,
        };

        for credential in http::credentials(self.plan.routine, &outcome.outputs) {
            self.run_values.redactor.add(&credential);
        }
        result
    }
}

impl<'a> StepTaker<'a> for Runner<'a> {
    fn context_of<'s>(&'s mut self, planned: &'s PlannedStep<'a>) -> StepContext<'s> {
        self.context(planned).0
    }

    fn take<'s>(
        &'s mut self,
        planned: &'a PlannedStep<'a>,
        outcome: &'s mut StepOutcome,
    ) -> BoxFuture<'s, Outcome<()>> {
        Box::pin(self.perform(planned, outcome))
    }

    fn has_ended(&self) -> bool {
        self.position.phase == Phase::Ended
    }
}

impl<'a> Attempter<'a> for Runner<'a> {
    fn plan(&self) -> &'a Plan<'a> {
        self.plan
    }

    fn attempt_once<'s>(
        &'s mut self,
        planned: &'a PlannedStep<'a>,
        way: Way,
        outcome: &'s mut StepOutcome,
    ) -> BoxFuture<'s, Outcome<()>> {
        Box::pin(async move {
            self.position.is_by_hand = way == Way::ByHand;
            let result = self.attempt(planned, outcome).await;
            self.position.is_by_hand = false;
            result
        })
    }
}
