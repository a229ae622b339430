//! What a command can do with a fleet: submit runs, sync schedules, work, and read its keys.

use futures_util::future::BoxFuture;
use temporalio_client::{WorkflowIdConflictPolicy, WorkflowStartOptions};

use super::ledger::SharedLedger;
use super::payloads::Order;
use super::queue::{TaskQueue, temporal_failure};
use super::workflow::RunWorkflow;
use super::{schedules, worker};
use crate::app::daemon::presence;
use crate::browser::launch::Source;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::history::Entry;
use crate::store::ledger::{Ledger, Mark, Marks};
use crate::store::workspace::Workspace;

/// The workers of one task queue.
#[derive(Clone)]
pub struct Fleet {
    queue: TaskQueue,
    ledger: SharedLedger,
}

impl Fleet {
    /// Connects as Temporal's own `TEMPORAL_` variables and config file say.
    pub async fn connect(queue: &str) -> Outcome<Self> {
        let queue = TaskQueue::connect(queue).await?;
        Ok(Self {
            ledger: SharedLedger::new(queue.clone()),
            queue,
        })
    }

    /// Starts a run, or joins the one of this name that is going on, and waits for its end.
    pub async fn submit(&self, name: &str, order: Order) -> Outcome<Entry> {
        let queue = &self.queue;
        let options = WorkflowStartOptions::new(queue.name(), queue.id_of(name))
            .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
            .build();
        let handle = queue
            .client
            .start_workflow(RunWorkflow::run, order, options)
            .await
            .map_err(temporal_failure)?;

        let result = handle.get_result(Default::default()).await;
        let entry = result.map_err(temporal_failure)?;
        entry.ok_or_else(|| Failure::new(FailureKind::Environment, "the run gave no result"))
    }

    /// Makes this queue's schedules match those in `routines/`, and returns a line about each.
    /// Nothing changes unless every routine is valid.
    pub async fn sync(&self, workspace: &Workspace) -> Outcome<Vec<String>> {
        let lines = schedules::sync(&self.queue, workspace).await?;
        presence::note_in_fleet(workspace);
        Ok(lines)
    }

    /// Takes runs from the queue until `stop` comes, and then waits until those have ended.
    pub async fn work(
        &self,
        workspace: Workspace,
        source: Source,
        jobs: usize,
        stop: impl Future<Output = ()>,
        log: fn(String),
    ) -> Outcome<()> {
        worker::work(&self.queue, workspace, source, jobs, stop, log).await
    }
}

impl Ledger for Fleet {
    fn marks<'a>(&'a self, list: &'a str) -> BoxFuture<'a, Outcome<Marks>> {
        self.ledger.marks(list)
    }

    fn mark<'a>(
        &'a self,
        list: &'a str,
        key: &'a str,
        mark: Option<Mark>,
    ) -> BoxFuture<'a, Outcome<()>> {
        self.ledger.mark(list, key, mark)
    }
}
