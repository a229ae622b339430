//! The daemon's main loop: it runs the slots that are claimed, retries them, and announces them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::{Semaphore, SemaphorePermit, watch};

use super::policy::{DEFAULT_DEADLINE, DEFAULT_RETRIES, may_retry, retry_delay};
use super::presence;
use super::scheduler::{ClaimedSlot, Scheduler, Task};
use crate::app::alert::Courier;
use crate::app::run::Run;
use crate::browser::launch::{Pool, Source};
use crate::domain::report::Outcome;
use crate::domain::routine::Timing;
use crate::store::config::Config;
use crate::store::history::{Entry, History, Journal, Trigger};
use crate::store::workspace::{RoutineFile, Workspace};
use crate::sys::clock;

/// How often the folder and the clock are looked at. A timer alone would not notice that the
/// machine has slept.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// How far the daemon is from ending.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Phase {
    Working,
    /// Running work finishes, and nothing begins.
    Draining,
    /// Running work is cut off.
    Stopping,
}

impl Phase {
    /// Waits for this phase or a later one.
    pub async fn reached(self, mut current: watch::Receiver<Self>) {
        // An error means that the sender has gone, which ends the wait too.
        let _ = current.wait_for(|current| *current >= self).await;
    }
}

/// Runs one workspace's scheduled routines.
pub struct Daemon {
    workspace: Workspace,
    history: History,
    pool: Arc<Pool>,
    /// One for each run that may go on at once.
    permits: Semaphore,
    phase: watch::Receiver<Phase>,
    courier: Courier,
    log: fn(String),
}

impl Daemon {
    pub fn new(
        workspace: Workspace,
        source: Source,
        jobs: usize,
        phase: watch::Receiver<Phase>,
        log: fn(String),
    ) -> Self {
        Self {
            history: History::of(&workspace),
            courier: Courier::new(&workspace, log),
            workspace,
            pool: Pool::new(source),
            permits: Semaphore::new(jobs),
            phase,
            log,
        }
    }

    /// Works until it is told to end.
    pub async fn serve(&self) -> Outcome<()> {
        // Each run reads the config afresh, but a broken one is best found at the start.
        Config::load()?;
        let _daemon_lock = presence::lock_workspace(&self.workspace).await?;

        tokio::select! {
            () = self.work() => Ok(()),
            never = self.courier.keep_delivering() => match never {},
        }
    }

    async fn work(&self) {
        let mut scheduler = Scheduler::new(&self.workspace, &self.history, &self.permits, self.log);
        scheduler.recover();
        (self.log)("Watching routines/".into());

        let mut running = FuturesUnordered::new();
        while *self.phase.borrow() == Phase::Working {
            for task in scheduler.poll() {
                running.push(self.perform(task));
            }

            let time_to_next_slot = scheduler.time_to_next_slot().unwrap_or(Duration::MAX);
            tokio::select! {
                Some(()) = running.next() => {}
                () = tokio::time::sleep(POLL_INTERVAL) => {}
                () = clock::sleep(time_to_next_slot) => {}
                () = self.wait_for(Phase::Draining) => {}
            }
        }

        while running.next().await.is_some() {}
    }

    async fn wait_for(&self, phase: Phase) {
        phase.reached(self.phase.clone()).await;
    }

    async fn perform(&self, task: Task<'_>) {
        let entry = match task {
            Task::Announce(entry) => *entry,
            Task::Run(claimed) => self.run_with_retries(*claimed).await,
        };
        self.announce(&entry).await;
    }

    /// Runs a slot, and returns its last attempt. It holds the routine's run lock throughout, but
    /// a permit only during an attempt.
    async fn run_with_retries(&self, claimed: ClaimedSlot<'_>) -> Entry {
        let ClaimedSlot {
            file,
            timing,
            slots,
            journal,
            run_lock: _run_lock,
            permit,
        } = claimed;
        let retries = timing.retries.unwrap_or(DEFAULT_RETRIES);

        let mut entry = self.attempt(&file, &timing, journal, permit).await;
        while entry.attempt <= retries && may_retry(&entry.report) {
            let name = &entry.routine;
            (self.log)(format!("{name} will be tried again: {}", entry.summary()));
            let Some(permit) = self.wait_to_retry(entry.attempt - 1).await else {
                break;
            };

            let next = Entry::for_slots(name, slots, entry.attempt + 1);
            let Ok(Some(journal)) = Journal::begin(&self.history, next) else {
                break;
            };
            entry = self.attempt(&file, &timing, journal, permit).await;
        }
        entry
    }

    async fn attempt(
        &self,
        file: &Arc<RoutineFile>,
        timing: &Timing,
        journal: Journal,
        _permit: SemaphorePermit<'_>,
    ) -> Entry {
        let mut run = Run::new(&file.path).workspace(self.workspace.root());
        run.options.file = Some(file.clone());
        run.options.pool = Some(self.pool.clone());
        run.options.journal = Some(Arc::new(journal));
        run.options.trigger = Trigger::Schedule;
        run.options.deadline = Some(timing.deadline.unwrap_or(DEFAULT_DEADLINE));

        run.execute_until(self.wait_for(Phase::Stopping)).await
    }

    /// Waits out the delay, and then for a permit. Gives `None` if the daemon is told to end first.
    async fn wait_to_retry(&self, earlier_retries: u32) -> Option<SemaphorePermit<'_>> {
        let permit = async {
            clock::sleep(retry_delay(earlier_retries)).await;
            self.permits.acquire().await.ok()
        };
        tokio::select! {
            biased;
            () = self.wait_for(Phase::Draining) => None,
            permit = permit => permit,
        }
    }

    /// Logs how a run ended, and sends its alerts.
    async fn announce(&self, entry: &Entry) {
        let name = &entry.routine;
        let state = entry.state.word();
        match entry.summary().as_str() {
            "" => (self.log)(format!("{name} {state}")),
            summary => (self.log)(format!("{name} {state}: {summary}")),
        }

        for warning in &entry.report.warnings {
            (self.log)(format!("{name}: {warning}"));
        }
        self.courier.announce(entry).await;
    }
}
