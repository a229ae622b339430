//! Takes one step, tries again where that is safe, and reports it.

use std::time::Instant;

use super::{Phase, Runner};
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{Action, Gesture};
use crate::domain::write::Purpose;
use crate::engine::arming;
use crate::engine::outcome::{Skip, StepOutcome};
use crate::engine::plan::PlannedStep;
use crate::engine::steps::repeat::Repetition;
use crate::engine::steps::{self, by_hand, http, save};

impl<'a> Runner<'a> {
    /// Takes one step and reports it. Gives the reason if it was left out.
    pub(super) async fn run_step(&mut self, planned: &'a PlannedStep<'a>) -> Outcome<Option<Skip>> {
        let began = Instant::now();
        let round_trips = self.page.round_trips();
        let mut outcome = StepOutcome::default();
        self.position.step = planned.index;

        if self.position.phase == Phase::SkippingSignIn && !planned.step.sign_in {
            self.position.phase = Phase::Running;
        }

        let mut result = if self.position.phase == Phase::SkippingSignIn {
            outcome.skipped = Some(Skip::SignedIn);
            Ok(())
        } else {
            self.perform(planned, &mut outcome).await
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
            (Phase::Ended, _) | (_, Some(Skip::DryRunEnds | Skip::NeedsAnswer)) => Phase::Ended,
            _ if misses_page => Phase::Ended,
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
            self.gate.before_change().await?;
        }
        let changes_before = self.gate.changes();
        let mut result = self.attempt(planned, outcome).await;
        if let Err(failure) = &result
            && !outcome.sent
            && let Some(note) = self.redo_previous(planned, failure).await
        {
            outcome.notes.push(note);
            result = self.attempt(planned, outcome).await;
        }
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
                self.attempt_by_hand(planned).await?;
                outcome.notes.push(format!(
                    "the page had wiped {subject}, so it was entered again"
                ));
            }
        }
        Ok(())
    }

    /// Enters the value before a step again, as the person did, if the step's target may depend on
    /// that. Gives a note for the report if it has.
    async fn redo_previous(
        &mut self,
        planned: &PlannedStep<'a>,
        failure: &Failure,
    ) -> Option<String> {
        let plan = self.plan;
        let before = |steps: usize| plan.step(planned.index.checked_sub(steps)?);
        let previous = before(1)?;
        let opener = before(2).filter(|opener| {
            by_hand::lost_its_editor(opener.step, previous.step, planned.step, failure)
        });
        let may_help =
            opener.is_some() || by_hand::may_have_caused(previous.step, planned.step, failure);

        let observed = self.page.observed();
        let has_sent = observed.used_socket || !observed.writes.is_empty();
        if !may_help || has_sent || self.results.site.differs {
            return None;
        }

        let subject = previous.step.subject();
        self.gate
            .entries(|entries| entries.take_back_from(previous.index, &subject))
            .then_some(())?;
        if let Some(opener) = opener {
            self.attempt(opener, &mut StepOutcome::default())
                .await
                .ok()?;
        }
        self.attempt_by_hand(previous).await.ok()?;

        Some(match opener {
            Some(_) => format!("the page had closed {subject}, so it was entered again"),
            None => format!("the step before: {}", by_hand::NOTE),
        })
    }

    async fn attempt_by_hand(&mut self, planned: &'a PlannedStep<'a>) -> Outcome<()> {
        self.position.is_by_hand = true;
        let result = self.attempt(planned, &mut StepOutcome::default()).await;
        self.position.is_by_hand = false;
        result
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
