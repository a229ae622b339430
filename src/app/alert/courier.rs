//! Sends the alerts of a process that runs for long, and keeps trying those that have failed.

use std::convert::Infallible;
use std::sync::Mutex;
use std::time::Duration;

use super::channels::send_heartbeat;
use super::dispatch;
use super::outbox::{Outbox, When};
use crate::store::config::Config;
use crate::store::history::{Entry, State};
use crate::store::workspace::Workspace;
use crate::sys::sync::lock;

const LOOK_EVERY: Duration = Duration::from_secs(1);

pub struct Courier {
    workspace: Workspace,
    /// A typo in the config fails every run, which is just when an alert must still get out.
    last_good_config: Mutex<Config>,
    log: fn(String),
}

impl Courier {
    pub fn new(workspace: &Workspace, log: fn(String)) -> Self {
        Self {
            workspace: workspace.clone(),
            last_good_config: Config::load().unwrap_or_default().into(),
            log,
        }
    }

    /// Sends whatever alerts an entry calls for, and its heartbeat.
    pub async fn announce(&self, entry: &Entry) {
        let config = self.config();
        let posted = dispatch::post_alerts(&config.alerts, &self.workspace, entry);
        let mut warnings = Vec::from_iter(posted.err().map(|failure| failure.message));

        if let (State::Passed, Some(address)) = (entry.state, &config.alerts.heartbeat)
            && let Err(error) = send_heartbeat(address, &entry.routine).await
        {
            warnings.push(error.to_string());
        }
        warnings.extend(Outbox(&self.workspace).deliver(&config, When::IfDue).await);
        for warning in warnings {
            (self.log)(format!("{}: {warning}", entry.routine));
        }
    }

    /// A restart may be what a person has done about the trouble, so the first try does not wait.
    pub async fn keep_delivering(&self) -> Infallible {
        let outbox = Outbox(&self.workspace);
        let mut when = When::Now;
        loop {
            if !outbox.is_empty() {
                let warnings = outbox.deliver(&self.config(), when).await;
                warnings.into_iter().for_each(self.log);
            }
            when = When::IfDue;
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    fn config(&self) -> Config {
        let mut last_good = lock(&self.last_good_config);
        if let Ok(config) = Config::load() {
            *last_good = config;
        }
        last_good.clone()
    }
}
