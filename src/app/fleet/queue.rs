//! The connection to a Temporal server.

use std::error::Error;
use std::sync::Arc;

use temporalio_client::envconfig::LoadClientConfigProfileOptions;
use temporalio_client::{Client, ClientOptions, Connection};

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::words::excerpt;

/// How much of Temporal's own error is quoted.
const LONGEST_CAUSE: usize = 300;

/// A task queue on a server.
#[derive(Clone)]
pub struct TaskQueue {
    pub client: Client,
    name: Arc<str>,
}

impl TaskQueue {
    /// Connects as Temporal's own `TEMPORAL_` variables and config file say.
    pub async fn connect(name: &str) -> Outcome<Self> {
        let (connection_options, client_options) =
            ClientOptions::load_from_config(LoadClientConfigProfileOptions::default())
                .map_err(temporal_failure)?;
        let connection = Connection::connect(connection_options)
            .await
            .map_err(temporal_failure)?;

        Ok(Self {
            client: Client::new(connection, client_options).map_err(temporal_failure)?,
            name: name.into(),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The id of a workflow or a schedule. It holds the queue's name, so queues share nothing.
    pub fn id_of(&self, name: &str) -> String {
        format!("retread/{}/{name}", self.name)
    }
}

/// A failure that quotes the innermost cause of an error from Temporal.
pub fn temporal_failure(error: impl Error) -> Box<Failure> {
    let mut innermost: &dyn Error = &error;
    while let Some(cause) = innermost.source() {
        innermost = cause;
    }

    let cause = excerpt(&innermost.to_string(), LONGEST_CAUSE);
    let message = format!("Temporal can't be used: {cause}");
    Failure::new(FailureKind::Environment, message).hint(
        "Check TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and the TEMPORAL_TLS \
         settings.",
    )
}
