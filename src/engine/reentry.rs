//! Enters a value again where the page has dropped or wiped it, and then repeats the step that
//! needed it. Neither happens once something has been sent.

use futures_util::future::BoxFuture;

use super::attended::StepTaker;
use super::outcome::StepOutcome;
use super::plan::{Plan, PlannedStep};
use super::steps::by_hand;
use crate::domain::report::{Failure, Outcome};

/// How a step is done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Tidy,
    /// With the clicks and keys that the person used.
    ByHand,
}

/// What this needs of the runner.
pub trait Attempter<'a>: StepTaker<'a> {
    fn plan(&self) -> &'a Plan<'a>;

    /// Does a step once, and tells the gate how it ended.
    fn attempt_once<'s>(
        &'s mut self,
        planned: &'a PlannedStep<'a>,
        way: Way,
        outcome: &'s mut StepOutcome,
    ) -> BoxFuture<'s, Outcome<()>>;
}

/// Does a step, and does it again if it lacked a value that could be entered again.
pub async fn attempt<'a>(
    runner: &mut impl Attempter<'a>,
    planned: &'a PlannedStep<'a>,
    outcome: &mut StepOutcome,
) -> Outcome<()> {
    let gate = runner.context_of(planned).gate.clone();
    let changes_before = gate.changes();
    let mut result = runner.attempt_once(planned, Way::Tidy, outcome).await;
    if let Err(failure) = &result
        && !outcome.sent
        && let Some(note) = redo_previous(runner, planned, failure).await
    {
        outcome.notes.push(note);
        result = runner.attempt_once(planned, Way::Tidy, outcome).await;
    }
    let Some(stop) = gate.take_stop() else {
        return result;
    };

    // Nothing was sent, so what the page has wiped is entered again, once.
    let mut failure = stop.failure;
    if !stop.lost.is_empty() && gate.changes() == changes_before {
        outcome.sent = false;
        // A field that submits its form as it changes must not do so a second time.
        let entering = enter_again(runner, &stop.lost, outcome);
        let entered = gate.with_writes_held(entering).await;

        if entered.is_ok() && gate.changes() == changes_before {
            let result = runner.attempt_once(planned, Way::Tidy, outcome).await;
            match gate.take_stop() {
                Some(again) => failure = again.failure,
                None if result.is_ok() || outcome.sent => return result,
                None => {}
            }
        }
    }
    gate.close(failure.clone());
    Err(failure)
}

async fn enter_again<'a>(
    runner: &mut impl Attempter<'a>,
    steps: &[usize],
    outcome: &mut StepOutcome,
) -> Outcome<()> {
    let plan = runner.plan();
    for planned in steps.iter().filter_map(|index| plan.step(*index)) {
        let subject = planned.step.subject();
        let gate = runner.context_of(planned).gate;
        if gate.entries(|entries| entries.take_back_from(planned.index, &subject)) {
            redo(runner, planned, Way::ByHand).await?;
            outcome.notes.push(format!(
                "the page had wiped {subject}, so it was entered again"
            ));
        }
    }
    Ok(())
}

/// Enters the value before a step again, as the person did, if the step's target may depend on
/// that. Gives a note for the report if it has.
async fn redo_previous<'a>(
    runner: &mut impl Attempter<'a>,
    planned: &'a PlannedStep<'a>,
    failure: &Failure,
) -> Option<String> {
    let plan = runner.plan();
    let before = |steps: usize| plan.step(planned.index.checked_sub(steps)?);
    let previous = before(1)?;
    let opener = before(2).filter(|opener| {
        opener.step.when.is_none()
            && by_hand::lost_its_editor(opener.step, previous.step, planned.step, failure)
    });
    let may_help =
        opener.is_some() || by_hand::may_have_caused(previous.step, planned.step, failure);

    let context = runner.context_of(planned);
    let observed = context.page.observed();
    let has_sent = observed.used_socket || !observed.writes.is_empty();
    if !may_help || has_sent || context.site.differs {
        return None;
    }

    let subject = previous.step.subject();
    context
        .gate
        .entries(|entries| entries.take_back_from(previous.index, &subject))
        .then_some(())?;
    if let Some(opener) = opener {
        redo(runner, opener, Way::Tidy).await.ok()?;
    }
    redo(runner, previous, Way::ByHand).await.ok()?;

    Some(match opener {
        Some(_) => format!("the page had closed {subject}, so it was entered again"),
        None => format!("the step before: {}", by_hand::NOTE),
    })
}

/// Does an earlier step again. The report has its entry already, so the outcome is dropped.
async fn redo<'a>(
    runner: &mut impl Attempter<'a>,
    planned: &'a PlannedStep<'a>,
    way: Way,
) -> Outcome<()> {
    let mut outcome = StepOutcome::default();
    runner.attempt_once(planned, way, &mut outcome).await
}
