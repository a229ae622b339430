//! Runs on many machines, through a Temporal server.
//!
//! A browser can't be replayed, so a whole run is one activity, and [`order`] is the workflow around it that decides
//! whether it may be repeated. What workers share is on [`shelf`]s. Routines and secrets stay on each [`worker`].

mod order;
mod schedules;
mod shelf;
mod worker;

use std::sync::Arc;

pub use order::Order;
use order::RunWorkflow;
use temporalio_client::envconfig::LoadClientConfigProfileOptions;
use temporalio_client::{
    Client, ClientOptions, Connection, WorkflowIdConflictPolicy, WorkflowStartOptions,
};

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::history::Entry;

/// A task queue on a server.
#[derive(Clone)]
pub struct Fleet {
    client: Client,
    queue: Arc<str>,
}

fn trouble(error: impl std::error::Error) -> Box<Failure> {
    let causes: Vec<_> = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| {
        cause.source()
    })
    .map(ToString::to_string)
    .collect();
    let said = crate::domain::words::excerpt(causes.last().map_or("", String::as_str), 300);
    Failure::new(FailureKind::Environment, format!("Temporal can't be used: {said}"))
        .hint("Check TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and the TEMPORAL_TLS settings.")
}

impl Fleet {
    /// Connects as Temporal's own `TEMPORAL_` variables and config file say.
    pub async fn connect(queue: &str) -> Outcome<Self> {
        let (connection, options) =
            ClientOptions::load_from_config(LoadClientConfigProfileOptions::default())
                .map_err(trouble)?;
        Ok(Self {
            client: Client::new(
                Connection::connect(connection).await.map_err(trouble)?,
                options,
            )
            .map_err(trouble)?,
            queue: queue.into(),
        })
    }

    fn id(&self, name: &str) -> String {
        format!("retread/{}/{name}", self.queue)
    }

    /// Starts a run, or joins the one of this name that is going on, and waits for its end.
    pub async fn submit(&self, name: &str, order: Order) -> Outcome<Entry> {
        let options = WorkflowStartOptions::new(&*self.queue, self.id(name))
            .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
            .build();
        let handle = self
            .client
            .start_workflow(RunWorkflow::run, order, options)
            .await
            .map_err(trouble)?;
        handle
            .get_result(Default::default())
            .await
            .map_err(trouble)?
            .ok_or_else(|| Failure::new(FailureKind::Environment, "the run gave no result"))
    }
}
