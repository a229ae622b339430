//! The workflow around one run. It repeats a run only while no step that changes data was let
//! through.
//!
//! An attempt asks the workflow before its first such step. So when a worker is lost, the workflow
//! knows whether data may have changed, and a worker that was only slow can be refused.

use std::time::{Duration, UNIX_EPOCH};

use chrono::{DateTime, Utc};
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityOptions, SyncWorkflowContext, WorkflowCancellationToken, WorkflowContext,
    WorkflowResult,
};

use super::activities::Activities;
use super::payloads::{Attempt, Firing, Order};
use crate::app::daemon::policy::{may_retry, retry_delay};
use crate::domain::report::{Failure, FailureKind, Report};
use crate::domain::schedule::Slots;
use crate::store::history::{Entry, Trigger};

/// A worker that misses this many seconds of heartbeats counts as lost.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(15);
/// Temporal requires a limit. The run's own deadline ends it long before this.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(25 * 60 * 60);
/// Enough to send an alert on every channel, with retries.
const SHORT_ACTIVITY_TIMEOUT: Duration = Duration::from_secs(180);
/// A run that has cost this many workers may be what kills them.
const MOST_LOST_WORKERS: u32 = 5;

#[workflow]
#[derive(Default)]
pub struct RunWorkflow {
    /// How many attempts have ended. Only the one after those may change data.
    attempts_ended: u32,
    /// Whether the current attempt has been allowed to change data.
    may_have_changed_data: bool,
}

/// What all the attempts of one workflow have in common.
struct Execution {
    order: Order,
    run_id: String,
    began: DateTime<Utc>,
    /// For a scheduled run: the slot that it has claimed.
    slots: Option<Slots>,
    /// How often a run that fails may be tried again. A lost worker does not count.
    allowed_retries: u32,
}

#[workflow_methods]
impl RunWorkflow {
    /// Gives the run's entry, or nothing where a schedule fired with no slot due.
    #[run(name = "retread.run")]
    pub async fn run(
        ctx: &mut WorkflowContext<Self>,
        order: Order,
    ) -> WorkflowResult<Option<Entry>> {
        let mut execution = Execution {
            order,
            run_id: ctx.run_id().to_owned(),
            began: ctx.workflow_time().unwrap_or(UNIX_EPOCH).into(),
            slots: None,
            allowed_retries: 0,
        };
        if execution.order.scheduled_since.is_none() {
            return Ok(Some(run_attempts(ctx, &execution).await));
        }

        let claim = ctx
            .execute_activity(Activities::claim, execution.firing(), short_activity())
            .await?;
        let Some(claim) = claim else {
            return Ok(None);
        };
        execution.slots = Some(Slots::single(claim.slot));
        execution.allowed_retries = claim.retries;

        let entry = run_attempts(ctx, &execution).await;
        ctx.execute_activity(Activities::announce, entry.clone(), short_activity())
            .await?;
        Ok(Some(entry))
    }

    /// Asks whether an attempt may send its first step that changes data.
    #[update(name = "changing")]
    pub fn changing(&mut self, ctx: &mut SyncWorkflowContext<Self>, attempt: u32) -> bool {
        let is_current =
            attempt == self.attempts_ended + 1 && !ctx.cancellation_token().is_cancelled();
        if is_current {
            self.may_have_changed_data = true;
        }
        is_current
    }
}

/// Makes attempts until one ends the run, and returns its entry.
async fn run_attempts(ctx: &mut WorkflowContext<RunWorkflow>, execution: &Execution) -> Entry {
    let mut retries = 0;
    let mut lost_workers = 0;

    loop {
        let number = ctx.state(|state| state.attempts_ended) + 1;
        let attempt = execution.attempt(number);
        let outcome = ctx
            .execute_activity(Activities::attempt, attempt, attempt_activity())
            .await;
        // From here on, a worker that was only slow is refused its write.
        ctx.state_mut(|state| state.attempts_ended = number);

        match outcome {
            Ok(entry) if retries < execution.allowed_retries && may_retry(&entry.report) => {
                ctx.state_mut(|state| state.may_have_changed_data = false);
                ctx.timer(retry_delay(retries)).await;
                retries += 1;
            }
            Ok(entry) => return entry,
            Err(_) if ctx.cancellation_token().is_cancelled() => {
                if !ctx.state(|state| state.may_have_changed_data) {
                    return execution.entry(number, cancelled());
                }
                keep_row_from_repeating(ctx, &execution.order).await;
                return execution.entry(number, ended_after_change("it was cancelled"));
            }
            Err(_) => {
                lost_workers += 1;
                if ctx.state(|state| state.may_have_changed_data) {
                    keep_row_from_repeating(ctx, &execution.order).await;
                    return execution.entry(number, ended_after_change("its worker was lost"));
                }
                if lost_workers >= MOST_LOST_WORKERS {
                    return execution.entry(number, too_many_lost());
                }
            }
        }
    }
}

/// A worker marks its row only after it has the permission, so it may have been lost between the
/// two. A person who is told that the row is uncertain may enter it by hand, so the next `submit`
/// must not send it.
async fn keep_row_from_repeating(ctx: &mut WorkflowContext<RunWorkflow>, order: &Order) {
    if let Some(row) = order.row.clone() {
        // Temporal repeats this until it succeeds. Should it give up, the row is still uncertain.
        let _ = ctx
            .execute_activity(Activities::mark_begun, row, short_activity())
            .await;
    }
}

impl Execution {
    fn firing(&self) -> Firing {
        Firing {
            order: self.order.clone(),
            run_id: self.run_id.clone(),
            time: self.began,
        }
    }

    fn attempt(&self, number: u32) -> Attempt {
        Attempt {
            order: self.order.clone(),
            number,
            slots: self.slots,
        }
    }

    /// The entry of an attempt whose worker gave none. `Entry::new` reads the clock and draws a
    /// random id, which a workflow must not do.
    fn entry(&self, attempt: u32, report: Report) -> Entry {
        let (id, routine) = (self.run_id.clone(), &self.order.routine);
        let mut entry = Entry::with_id(id, self.began, routine, Trigger::Fleet);
        (entry.slots, entry.attempt) = (self.slots, attempt);
        entry.ended_with(report)
    }
}

fn cancelled() -> Report {
    let message = "it was cancelled in Temporal, before any step that changes data";
    Report::refused(*Failure::new(FailureKind::Interrupted, message))
}

fn ended_after_change(how: &str) -> Report {
    let message = format!("{how} after a step that changes data; it was not repeated");
    let failure = Failure::new(FailureKind::Uncertain, message)
        .hint("Check on the site whether it took effect.");
    Report {
        changed_data: true,
        ..Report::refused(*failure)
    }
}

fn too_many_lost() -> Report {
    let message = format!("{MOST_LOST_WORKERS} workers were lost over it");
    Report::refused(*Failure::new(FailureKind::Environment, message))
}

/// Temporal must not repeat an attempt by itself, since it can't know whether data has changed.
fn attempt_activity() -> ActivityOptions {
    ActivityOptions::with_start_to_close_timeout(ATTEMPT_TIMEOUT)
        .heartbeat_timeout(HEARTBEAT_TIMEOUT)
        .retry_policy(RetryPolicy::builder().maximum_attempts(1).build())
        .build()
}

/// For short work that may be repeated. A local activity would stall, since workers keep no
/// workflow in memory. It has a token of its own, since a cancelled run must be marked and told too.
fn short_activity() -> ActivityOptions {
    ActivityOptions::with_start_to_close_timeout(SHORT_ACTIVITY_TIMEOUT)
        .cancellation_token(WorkflowCancellationToken::new())
        .build()
}
