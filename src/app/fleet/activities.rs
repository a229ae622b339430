//! What a worker does for the run's workflow, with its own routines, secrets and browser.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use super::ledger::SharedLedger;
use super::payloads::{Attempt, Firing, Order, SlotClaim};
use super::queue::TaskQueue;
use super::shared_cache::SharedCache;
use super::slots;
use crate::app::alert::Courier;
use crate::app::batch::RowClaim;
use crate::app::daemon::policy::{DEFAULT_DEADLINE, DEFAULT_RETRIES};
use crate::app::run::Run;
use crate::browser::launch::{Pool, Source};
use crate::domain::pictures::Pictures;
use crate::domain::report::{Failure, FailureKind, Outcome, Report};
use crate::engine::Progress;
use crate::store::cache::Cache;
use crate::store::expand::Expanded;
use crate::store::history::{Entry, History, Trigger};
use crate::store::ledger::{Ledger, Mark};
use crate::store::workspace::{RoutineFile, Workspace};

/// Several of these fit into the silence after which the workflow takes a worker for dead.
pub const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(2);

/// A result goes into Temporal's history, so it holds no more than this many last steps, and bytes
/// of outputs. The whole is in the worker's own history.
const MOST_STEPS_SENT: usize = 200;
const MOST_OUTPUT_BYTES_SENT: usize = 256 << 10;

/// Makes the observer that asks a workflow, by its id, whether an attempt may change data.
pub type PermissionFactory = fn(TaskQueue, String, u32) -> Arc<dyn Progress>;

/// A worker's activities, and what they work with.
pub struct Activities {
    pub queue: TaskQueue,
    pub workspace: Workspace,
    pub pool: Arc<Pool>,
    pub source: Source,
    /// Passed in, since the workflow that it asks depends on these activities.
    pub new_permission: PermissionFactory,
    pub courier: Arc<Courier>,
    pub log: fn(String),
}

#[activities]
impl Activities {
    /// Runs a routine once. A run that fails is a result, so this fails only if its worker is lost.
    #[activity(name = "retread.attempt")]
    pub async fn attempt(
        self: Arc<Self>,
        ctx: ActivityContext,
        attempt: Attempt,
    ) -> Result<Entry, ActivityError> {
        let name = attempt.order.routine.clone();
        let outcome = tokio::select! {
            outcome = self.run_attempt(&ctx, &attempt) => outcome,
            never = send_heartbeats(&ctx) => match never {},
        };

        let mut entry = outcome.unwrap_or_else(|failure| failed_entry(&name, *failure));
        (self.log)(format!("{name} {} {}", entry.state.word(), entry.summary()));
        trim_for_temporal(&mut entry.report);
        Ok(entry)
    }

    /// Claims the slot that is due at a firing, if one is.
    #[activity(name = "retread.claim")]
    pub async fn claim(
        self: Arc<Self>,
        _ctx: ActivityContext,
        firing: Firing,
    ) -> Result<Option<SlotClaim>, ActivityError> {
        Ok(self.claim_slot(&firing).await?)
    }

    /// Marks a row, given by its list and key, as begun, unless it has a mark.
    #[activity(name = "retread.mark-begun")]
    pub async fn mark_begun(
        self: Arc<Self>,
        _ctx: ActivityContext,
        row: (String, String),
    ) -> Result<(), ActivityError> {
        let (list, key) = row;
        match self.ledger().mark(&list, &key, Some(Mark::Begun)).await {
            Err(failure) if failure.kind != FailureKind::TargetBlocked => Err(failure.into()),
            Ok(()) | Err(_) => Ok(()),
        }
    }

    /// Sends the alerts about a scheduled run.
    #[activity(name = "retread.tell")]
    pub async fn announce(
        self: Arc<Self>,
        _ctx: ActivityContext,
        entry: Entry,
    ) -> Result<(), ActivityError> {
        self.courier.announce(&entry).await;
        Ok(())
    }
}

impl Activities {
    /// This worker's copy of an order's routine, provided that it is the version that was meant.
    fn load_routine(&self, order: &Order) -> Outcome<RoutineFile> {
        let name = &order.routine;
        let file = self.workspace.named(name).map_err(|mut failure| {
            failure.message = format!("on the worker: {failure}");
            failure
        })?;

        let own_digest = Expanded::of(&self.workspace, &file)?.digest();
        if let Some(digest) = &order.digest
            && *digest != own_digest
        {
            let failure = Failure::usage(format!("the worker has another version of {name}"));
            return Err(failure.hint("Give every worker the same routines/."));
        }
        Ok(file)
    }

    async fn run_attempt(&self, ctx: &ActivityContext, attempt: &Attempt) -> Outcome<Entry> {
        let order = &attempt.order;
        let file = self.load_routine(order)?;
        let sources = Expanded::of(&self.workspace, &file)?.sources;
        let local_cache = Cache::of(&self.workspace, &sources);
        let cache = SharedCache::new(&self.queue, &order.routine, local_cache);

        // A run can do without the shared heals, so trouble with them is only a warning.
        let pulled = cache.pull().await;
        let run = self.prepare_run(ctx, attempt, file);
        let mut entry = match &order.row {
            Some((list, key)) => self.run_row(ctx, run, list, key).await?,
            None => run.execute_until(ctx.cancelled()).await,
        };

        let pushed = match pulled {
            Ok(pulled) => cache.push(&pulled).await,
            Err(failure) => Err(failure),
        };
        if let Err(failure) = pushed {
            let warning = format!("heals were not shared: {failure}");
            entry.report.warnings.push(warning);
        }

        entry.slots = attempt.slots;
        entry.attempt = attempt.number;
        Ok(entry)
    }

    fn prepare_run(&self, ctx: &ActivityContext, attempt: &Attempt, file: RoutineFile) -> Run {
        let mut run = Run::new(&file.path).workspace(self.workspace.root());
        if attempt.slots.is_some() {
            let timing = file.routine.schedule.as_ref();
            let deadline = timing.and_then(|timing| timing.deadline);
            run.options.deadline = Some(deadline.unwrap_or(DEFAULT_DEADLINE));
        }

        run.options.arguments.inputs = attempt.order.inputs.clone();
        run.options.arguments.numbers = attempt.order.numbers.clone();
        run.options.trigger = Trigger::Fleet;
        run.options.file = Some(Arc::new(file));
        run.options.source = self.source.clone();
        run.options.pool = Some(self.pool.clone());
        run.options.ledger = Some(self.ledger());

        let workflow_id = ctx.info().workflow_id.clone().unwrap_or_default();
        let permission = (self.new_permission)(self.queue.clone(), workflow_id, attempt.number);
        run.options.observers.push(permission);
        run
    }

    async fn run_row(
        &self,
        ctx: &ActivityContext,
        run: Run,
        list: &str,
        key: &str,
    ) -> Outcome<Entry> {
        let claim = RowClaim::new(self.ledger(), list.to_owned(), key.to_owned());

        // This fails only if the row has run, and how it ended could not be marked.
        claim
            .run(run, ctx.cancelled())
            .await
            .map_err(|mut failure| {
                failure.kind = FailureKind::Uncertain;
                failure
            })
    }

    fn ledger(&self) -> Arc<SharedLedger> {
        Arc::new(SharedLedger::new(self.queue.clone()))
    }

    async fn claim_slot(&self, firing: &Firing) -> Outcome<Option<SlotClaim>> {
        // A routine that this worker can't read goes on to fail as a run, which raises an alert.
        let Ok(file) = self.load_routine(&firing.order) else {
            return Ok(Some(SlotClaim {
                slot: firing.time,
                retries: 0,
            }));
        };
        let Some(timing) = file.routine.active_schedule() else {
            return Ok(None);
        };

        let due = slots::claim(&self.queue, timing, firing).await?;
        if let Some(missed) = due.missed {
            let mut entry = Entry::missed(&firing.order.routine, missed);
            // The alert goes out whether or not the history can be written.
            let _ = History::of(&self.workspace).finish(&mut entry, &Pictures::default());
            self.courier.announce(&entry).await;
        }

        let retries = timing.retries.unwrap_or(DEFAULT_RETRIES);
        Ok(due.to_run.map(|slot| SlotClaim { slot, retries }))
    }
}

async fn send_heartbeats(ctx: &ActivityContext) -> Infallible {
    loop {
        // If heartbeats keep failing, the workflow takes this worker for dead, as it should.
        let _ = ctx.record_heartbeat(()).await;
        tokio::time::sleep(HEARTBEAT_INTERVAL).await;
    }
}

/// The entry of an attempt that failed outside its run.
fn failed_entry(routine: &str, failure: Failure) -> Entry {
    let report = Report {
        changed_data: failure.kind == FailureKind::Uncertain,
        ..Report::refused(failure)
    };
    Entry::new(routine, Trigger::Fleet).ended_with(report)
}

fn trim_for_temporal(report: &mut Report) {
    let excess_steps = report.steps.len().saturating_sub(MOST_STEPS_SENT);
    report.steps.drain(..excess_steps);

    let output_bytes = json!([report.outputs, report.downloads]).to_string().len();
    if output_bytes > MOST_OUTPUT_BYTES_SENT {
        report.outputs.clear();
        report.downloads.clear();
        let warning = "its outputs and the list of its downloads are too large for Temporal; they \
                       are in the worker's history";
        report.warnings.push(warning.into());
    }
}
