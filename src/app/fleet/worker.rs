//! A worker: it takes the workflows' tasks and activities from the queue.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};

use super::activities::{Activities, HEARTBEAT_INTERVAL};
use super::queue::{TaskQueue, temporal_failure};
use super::shared_store::SharedStore;
use super::workflow::RunWorkflow;
use crate::app::alert::Courier;
use crate::app::daemon::presence;
use crate::browser::launch::{Pool, Source};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::engine::Progress;
use crate::store::config::Config;
use crate::store::history::History;
use crate::store::workspace::Workspace;

/// A workflow's task needs no browser and is over in a moment, so `--jobs` does not limit them.
const WORKFLOW_TASKS_AT_ONCE: usize = 100;

/// Works on up to `jobs` runs at once until `stop` comes, and then until its runs have ended.
pub async fn work(
    queue: &TaskQueue,
    workspace: Workspace,
    source: Source,
    jobs: usize,
    stop: impl Future<Output = ()>,
    log: fn(String),
) -> Outcome<()> {
    // Each run reads the config afresh, but a broken one is best found at the start.
    Config::load()?;
    History::of(&workspace).recover();
    presence::note_in_fleet(&workspace);

    let courier = Arc::new(Courier::new(&workspace, log));
    let activities = Activities {
        courier: courier.clone(),
        queue: queue.clone(),
        workspace,
        pool: Pool::new(source.clone()),
        source,
        new_permission: Permission::observer,
        log,
    };
    let options = worker_options(queue, activities, jobs)?;
    let runtime = Runtime::from_current_tokio(Default::default()).map_err(temporal_failure)?;
    let mut worker =
        Worker::new(&runtime, queue.client.clone(), options).map_err(temporal_failure)?;

    let begin_shutdown = worker.shutdown_handle();
    let shut_down_on_stop = async {
        stop.await;
        log("Letting running work finish".into());
        begin_shutdown();
        // The worker must still be polled until its runs have ended.
        std::future::pending().await
    };

    log(format!("Taking runs from the queue {}", queue.name()));
    tokio::select! {
        ended = worker.run() => ended.map_err(temporal_failure),
        never = courier.keep_delivering() => match never {},
        never = shut_down_on_stop => never,
    }
}

fn worker_options(
    queue: &TaskQueue,
    activities: Activities,
    jobs: usize,
) -> Outcome<WorkerOptions> {
    let tuner = TunerHolder::builder()
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(jobs))
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(WORKFLOW_TASKS_AT_ONCE))
        // These two kinds of task are never used.
        .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .build();

    let options = WorkerOptions::new(queue.name())
        .tuner(tuner)
        // With no workflow tied to one worker, none has to wait for a worker that has died.
        .max_cached_workflows(0)
        .max_heartbeat_throttle_interval(HEARTBEAT_INTERVAL)
        .register_activities(activities)
        .register_workflow::<RunWorkflow>()
        .map_err(temporal_failure)?
        .register_workflow::<SharedStore>()
        .map_err(temporal_failure)?
        .build();
    Ok(options)
}

/// Asks the run's workflow before an attempt's first step that changes data.
struct Permission {
    queue: TaskQueue,
    workflow_id: String,
    attempt: u32,
}

impl Permission {
    fn observer(queue: TaskQueue, workflow_id: String, attempt: u32) -> Arc<dyn Progress> {
        Arc::new(Self {
            queue,
            workflow_id,
            attempt,
        })
    }

    async fn ask(&self) -> Outcome<()> {
        let client = &self.queue.client;
        let is_allowed = client
            .get_workflow_handle::<RunWorkflow>(&self.workflow_id)
            .execute_update(RunWorkflow::changing, self.attempt, Default::default())
            .await
            .map_err(temporal_failure)?;

        if !is_allowed {
            let message = "another worker has taken this run over";
            return Err(Failure::new(FailureKind::Interrupted, message));
        }
        Ok(())
    }
}

impl Progress for Permission {
    fn changing(&self) -> BoxFuture<'_, Outcome<()>> {
        Box::pin(self.ask())
    }
}
