//! A run that a person attends: they may stand in for a step, as `fix` and `--assist` let them.

use futures_util::future::BoxFuture;

use super::context::StepContext;
use super::gate::Gate;
use super::outcome::{Output, Skip, StepOutcome};
use super::plan::PlannedStep;
use super::steps::for_each::Row;
use crate::browser::downloads::{self, Demand};
use crate::browser::{Dom, Page};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Action, Gesture, Step, Values};
use crate::domain::secrets::KnownSecrets;
use crate::domain::write::{Channel, Entries, Passage, Shape};

/// The step that a run is only to reach, and hand over.
pub struct Destination {
    pub index: usize,
    /// The names of the rows to take in the loops around it. With none, the first that is wanted.
    pub rows: Vec<String>,
}

pub trait Attendant: Send + Sync {
    /// With none, the run goes to its end, and hands over the steps that fail.
    fn destination(&self) -> Option<&Destination>;

    fn take_over<'a>(&'a self, handover: Handover<'a>) -> BoxFuture<'a, Resumption>;
}

#[derive(Clone, Copy)]
pub enum Reason<'a> {
    /// It is the destination.
    Reached,
    /// It is the destination, but the way there needs a write that was not allowed: that of the
    /// step with this index.
    CutShort(usize),
    Failed(&'a Failure),
    Captcha,
}

/// A step, handed to a person.
pub struct Handover<'a> {
    pub page: &'a Page,
    pub index: usize,
    pub step: &'a Step,
    pub reason: Reason<'a>,
    pub values: &'a Values,
    pub secrets: &'a KnownSecrets,
    gate: &'a Gate,
    /// How many changes the run had made before the step.
    changes_before: usize,
    is_known_to_write: bool,
}

pub enum Resumption {
    /// The person has done it. For a `read`, this is what they pointed at.
    Done(Option<String>),
    NotNeeded,
    /// The way is clear for the run to do it.
    Retry,
    Stop,
}

impl Handover<'_> {
    pub fn entries(&self) -> Entries {
        self.gate.entries(|entries| entries.clone())
    }

    /// Whether a write has left since the step began, by the run or by the person.
    pub fn has_written(&self) -> bool {
        self.gate.changes() > self.changes_before
    }

    /// Whether the step can't be done yet, since its write has not left.
    pub fn lacks_write(&self) -> bool {
        self.is_known_to_write && !self.has_written()
    }
}

/// Whether a step on the way to a destination would only do a part of the job again.
pub fn is_beside_the_way(planned: &PlannedStep<'_>, destination: &Destination) -> bool {
    let own = planned.index..=planned.index + planned.step.inner;
    let does_work = matches!(
        planned.step.action,
        Action::Each(_) | Action::Save(_) | Action::Notify(_) | Action::Capture(..)
    );
    does_work && !own.contains(&destination.index)
}

/// Whether a row is the one on the way to a destination, if that names any.
pub fn is_on_the_way(row: &Row, destination: &Destination) -> Option<bool> {
    (!destination.rows.is_empty()).then(|| destination.rows.contains(&row.name))
}

/// Whether a step is about to submit a form whose captcha has not been answered.
pub async fn meets_captcha(context: &StepContext<'_>) -> bool {
    let step = context.step();
    let submits = step.triggers() && (step.is_changing() || step.sign_in);
    submits
        && Dom::main(context.page)
            .challenge()
            .await
            .is_ok_and(|page| page.has_open_captcha)
}

/// Whether a person who was to answer a captcha has gone on to send its form. The captcha's own
/// requests go to its maker, or carry nothing that the run has entered.
pub fn has_sent_form(context: &StepContext<'_>, loads_before: u64) -> bool {
    let passages = context.gate.passages(context.page);
    let is_form = |passage: &Passage| {
        passage.carries_entry || passage.exchange.write.channel == Channel::Form
    };
    context.page.loads() > loads_before || passages.iter().any(is_form)
}

/// Whether a person at the window could do anything about a step's failure.
pub fn can_be_helped(context: &StepContext<'_>, failure: &Failure) -> bool {
    use FailureKind::{Environment, Interrupted, InvalidRoutine, Usage};
    // A failure inside a loop has been handed over already.
    failure.step.is_none()
        && !context.step().is_browserless()
        && !matches!(
            failure.kind,
            Environment | Interrupted | InvalidRoutine | Usage
        )
        && context.page.is_open()
}

/// Lets the person act. Their writes go, and are marked and counted as the run's own are.
pub async fn hand_over(
    attendant: &dyn Attendant,
    context: &StepContext<'_>,
    reason: Reason<'_>,
    changes_before: usize,
) -> Resumption {
    let StepContext { page, gate, .. } = *context;
    let handover = Handover {
        page,
        index: context.planned.index,
        step: context.step(),
        reason,
        values: context.values(),
        secrets: &context.run.redactor,
        gate,
        changes_before,
        is_known_to_write: context.shapes().iter().flatten().any(Shape::can_prove),
    };

    let downloads = context.step().then.download.is_some();
    downloads::save_pdfs(page, downloads).await;
    let resumption = tokio::select! {
        resumption = gate.for_person(page, attendant.take_over(handover)) => resumption,
        never = downloads::keep_collecting_pdfs(page) => never,
    };
    downloads::save_pdfs(page, false).await;
    resumption
}

/// Gives a step the outcome that a person has brought about.
pub async fn take_result(
    context: &StepContext<'_>,
    resumption: Resumption,
    outcome: &mut StepOutcome,
) -> Outcome<()> {
    let (page, step) = (context.page, context.step());
    outcome.begin_again("handed to a person");
    outcome.writes.extend(context.gate.take_reports(page));

    // A person's word does not make a check hold.
    let read = match resumption {
        Resumption::Done(read) if !step.only_checks() => read,
        _ => {
            outcome.skipped = Some(Skip::ByPerson);
            return Ok(());
        }
    };

    if let (Some(Gesture::Read(reading)), Some(text)) = (step.gesture(), read) {
        let output = super::steps::read::matching_part(text, reading.pattern.as_deref());
        let output: Output = output.map_err(|why| Failure::new(FailureKind::Expectation, why))?;
        outcome.outputs.push((reading.name.clone(), output));
    }
    if let Some(name) = &step.then.download {
        let frame = page.main_frame();
        for file in downloads::wait(page, Demand::Required(&frame), context.timeout()).await? {
            super::steps::download::keep(context, &file, Some(name), outcome)?;
        }
    }
    Ok(())
}
