//! The workflow around one run. It repeats a run only while no step that changes data was let through.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{ActivityOptions, SyncWorkflowContext, WorkflowContext, WorkflowResult};

use super::worker::{Attempt, Hand};
use crate::app::daemon::{BACKOFF, may_retry};
use crate::domain::report::{Failure, FailureKind, Report};
use crate::store::history::{Entry, Slots, State, Trigger};

/// A worker that is silent for this long counts as dead.
const SILENCE: Duration = Duration::from_secs(15);
/// The run's own deadline ends it long before this.
const LONGEST_RUN: Duration = Duration::from_secs(25 * 60 * 60);
/// A run that has cost this many workers may be what kills them.
const MOST_DEATHS: u32 = 5;

/// What to run. It never holds a secret.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Order {
    /// Its name in each worker's `routines/`.
    pub routine: String,
    /// A hash of the file that was meant.
    pub digest: Option<String>,
    pub inputs: BTreeMap<String, String>,
    /// For a row of a batch: its list and key in the ledger.
    pub row: Option<(String, String)>,
    /// For a schedule: when it was synced. Slots before that never run.
    pub scheduled_since: Option<DateTime<Utc>>,
}

#[workflow]
#[derive(Default)]
pub struct RunWorkflow {
    /// The one attempt that may change data.
    attempt: u32,
    changed: bool,
}

/// For short work that may be repeated. A local activity would stall, since workers keep no workflow in memory.
fn errand() -> ActivityOptions {
    ActivityOptions::with_start_to_close_timeout(Duration::from_secs(180)).build()
}

fn lost(
    order: &Order,
    id: &str,
    began: DateTime<Utc>,
    slots: Option<Slots>,
    attempt: u32,
    changed_data: bool,
) -> Entry {
    let failure = match changed_data {
        true => Failure::new(
            FailureKind::Uncertain,
            "its worker was lost after a step that changes data; it was not repeated",
        )
        .hint("Check on the site whether it took effect."),
        false => Failure::new(
            FailureKind::Environment,
            format!("{MOST_DEATHS} workers were lost over it"),
        ),
    };
    let report = Report {
        changed_data,
        ..Report::refused(*failure)
    };
    Entry {
        retread: 1,
        id: id.to_owned(),
        routine: order.routine.clone(),
        trigger: Trigger::Fleet,
        slots,
        attempt,
        began,
        state: State::of(&report),
        report,
    }
}

#[workflow_methods]
impl RunWorkflow {
    /// Gives the run's entry, or nothing where a schedule fired with no slot due.
    #[run(name = "retread.run")]
    pub async fn run(
        ctx: &mut WorkflowContext<Self>,
        order: Order,
    ) -> WorkflowResult<Option<Entry>> {
        let (began, id) = (
            DateTime::<Utc>::from(ctx.workflow_time().unwrap_or(std::time::UNIX_EPOCH)),
            ctx.run_id().to_owned(),
        );
        let (mut slots, mut retries, mut retried, mut deaths) = (None, 0, 0, 0);
        if order.scheduled_since.is_some() {
            let claimed = ctx
                .execute_activity(Hand::claim, (order.clone(), id.clone(), began), errand())
                .await?;
            let Some((slot, allowed)) = claimed else {
                return Ok(None);
            };
            (slots, retries) = (
                Some(Slots {
                    first: slot,
                    last: slot,
                    count: 1,
                }),
                allowed,
            );
        }
        let entry = loop {
            let number = ctx.state(|state| state.attempt) + 1;
            let once = RetryPolicy::builder().maximum_attempts(1).build();
            let options = ActivityOptions::with_start_to_close_timeout(LONGEST_RUN)
                .heartbeat_timeout(SILENCE)
                .retry_policy(once)
                .build();
            let ended = ctx
                .execute_activity(
                    Hand::attempt,
                    Attempt {
                        order: order.clone(),
                        number,
                        slots,
                    },
                    options,
                )
                .await;
            // From here on, a worker that was only slow is refused its write.
            let changed = ctx.state_mut(|state| {
                state.attempt = number;
                state.changed
            });
            match ended {
                Ok(entry) if retried < retries && may_retry(&entry.report) => {
                    ctx.state_mut(|state| state.changed = false);
                    ctx.timer(BACKOFF * 2_u32.pow(retried)).await;
                    retried += 1;
                }
                Ok(entry) => break entry,
                Err(_) if changed || deaths + 1 >= MOST_DEATHS => {
                    break lost(&order, &id, began, slots, number, changed);
                }
                Err(_) => deaths += 1,
            }
        };
        if slots.is_some() {
            ctx.execute_activity(Hand::tell, entry.clone(), errand())
                .await?;
        }
        Ok(Some(entry))
    }

    /// Asks whether an attempt may send its first step that changes data.
    #[update(name = "changing")]
    pub fn changing(&mut self, _ctx: &mut SyncWorkflowContext<Self>, attempt: u32) -> bool {
        let is_current = attempt == self.attempt + 1;
        self.changed |= is_current;
        is_current
    }
}
