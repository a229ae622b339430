//! Takes one step of a run that a person attends, and hands it over where it must.

use futures_util::future::BoxFuture;

use super::attendance::{self, Attendant, Reason, Resumption, hand_over, take_result};
use super::context::StepContext;
use super::outcome::{Skip, StepOutcome};
use super::plan::PlannedStep;
use crate::browser::Dom;
use crate::domain::report::{Failure, FailureKind, Outcome};

/// What this needs of the runner.
pub trait StepTaker<'a> {
    fn context_of<'s>(&'s mut self, planned: &'s PlannedStep<'a>) -> StepContext<'s>;

    /// Does a step as an unattended run would.
    fn take<'s>(
        &'s mut self,
        planned: &'a PlannedStep<'a>,
        outcome: &'s mut StepOutcome,
    ) -> BoxFuture<'s, Outcome<()>>;

    fn has_ended(&self) -> bool;
}

/// Takes a step on the way to the attendant's destination, or hands that over.
pub async fn approach<'a>(
    runner: &mut impl StepTaker<'a>,
    attendant: &dyn Attendant,
    planned: &'a PlannedStep<'a>,
    outcome: &mut StepOutcome,
) -> Outcome<()> {
    let Some(destination) = attendant.destination() else {
        return runner.take(planned, outcome).await;
    };
    if attendance::is_beside_the_way(planned, destination) {
        outcome.skipped = Some(Skip::BesideTheWay);
        return Ok(());
    }

    let mut reason = Reason::Reached;
    if planned.index != destination.index {
        let result = runner.take(planned, outcome).await;
        if runner.has_ended() || !runner.context_of(planned).gate.was_declined() {
            return result;
        }
        reason = Reason::CutShort(planned.index);
    }

    let here = runner.context_of(planned);
    let context = StepContext {
        planned: here.plan.step(destination.index).unwrap_or(planned),
        ..here
    };
    hand_over(attendant, &context, reason, context.gate.changes()).await;
    outcome.skipped = Some(Skip::HandedOver);
    Ok(())
}

/// Does a step, with a person's help wherever it is stuck.
pub async fn assisted<'a>(
    runner: &mut impl StepTaker<'a>,
    attendant: &dyn Attendant,
    planned: &'a PlannedStep<'a>,
    outcome: &mut StepOutcome,
) -> Outcome<()> {
    let context = runner.context_of(planned);
    let changes = context.gate.changes();

    if attendance::meets_captcha(&context).await {
        let loads = context.page.loads();
        let answer = hand_over(attendant, &context, Reason::Captcha, changes).await;
        if matches!(answer, Resumption::Stop) {
            return Err(Failure::new(
                FailureKind::Interrupted,
                "the run was stopped at a captcha",
            ));
        }
        // They have sent the form too.
        if attendance::has_sent_form(&context, loads) {
            return take_result(&context, Resumption::Done(None), outcome).await;
        }
    }

    loop {
        let changes = runner.context_of(planned).gate.changes();
        let result = runner.take(planned, outcome).await;
        let context = runner.context_of(planned);
        let mut failure = match result {
            Err(failure) if attendance::can_be_helped(&context, &failure) => failure,
            result => return result,
        };
        if let Ok(challenge) = Dom::main(context.page).challenge().await {
            challenge.explain(&mut failure);
        }

        match hand_over(attendant, &context, Reason::Failed(&failure), changes).await {
            Resumption::Stop => return Err(failure),
            Resumption::Retry => outcome.begin_again("tried again after a person's help"),
            done => return take_result(&context, done, outcome).await,
        }
    }
}
