//! The runs and windows that the dashboard has started. It does not end before they have.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use futures_util::StreamExt;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use serde::Serialize;
use tokio::sync::{mpsc, watch};

use super::overview::result_of;
use crate::app::daemon::Phase;
use crate::domain::report::{Failure, Outcome};
use crate::store::history::Entry;
use crate::sys::sync::lock;

/// Enough for every page to hear of the runs that it has started.
const MOST_ENDINGS: usize = 30;

/// A job's future need not be `Send`, as a route's must, so it is made where it is polled.
type Job = Box<dyn FnOnce() -> LocalBoxFuture<'static, ()> + Send>;

pub struct Work {
    jobs: mpsc::UnboundedSender<Job>,
    phase: watch::Receiver<Phase>,
    endings: Arc<Mutex<VecDeque<Ending>>>,
}

/// How a run ended that the dashboard had started.
#[derive(Clone, Serialize)]
pub struct Ending {
    routine: String,
    run: String,
    result: &'static str,
    summary: String,
}

impl Work {
    /// The future does the jobs. It completes once the dashboard is to end, and none is left.
    pub fn new(phase: watch::Receiver<Phase>) -> (Self, impl Future<Output = ()>) {
        let (jobs, mut arrivals) = mpsc::unbounded_channel::<Job>();
        let work = Self {
            jobs,
            phase,
            endings: Arc::default(),
        };

        let mut draining = Box::pin(work.at(Phase::Draining));
        let working = async move {
            let mut running = FuturesUnordered::new();
            loop {
                tokio::select! {
                    biased;
                    Some(job) = arrivals.recv() => running.push(job()),
                    Some(()) = running.next() => {}
                    () = &mut draining, if running.is_empty() => break,
                }
            }
        };
        (work, working)
    }

    /// Completes at this phase or a later one.
    pub fn at(&self, phase: Phase) -> impl Future<Output = ()> + use<> {
        phase.reached(self.phase.clone())
    }

    pub fn is_ending(&self) -> bool {
        *self.phase.borrow() != Phase::Working
    }

    /// Comes before anything is begun for a job.
    pub fn check_open(&self) -> Outcome<()> {
        match self.is_ending() {
            true => Err(Failure::usage(
                "the dashboard is shutting down, and starts nothing more",
            )),
            false => Ok(()),
        }
    }

    pub fn start(&self, job: impl AsyncFnOnce() + Send + 'static) {
        // The receiver lasts as long as the server.
        let _ = self.jobs.send(Box::new(|| Box::pin(job())));
    }

    /// Starts a run that has its entry already, and keeps how it ends.
    pub fn start_run(
        &self,
        routine: &str,
        id: &str,
        job: impl AsyncFnOnce() -> Outcome<Entry> + Send + 'static,
    ) {
        let (routine, run, endings) = (routine.to_owned(), id.to_owned(), self.endings.clone());
        self.start(async move || {
            let (result, summary) = match job().await {
                Ok(entry) => (result_of(&entry), entry.summary()),
                Err(failure) => ("failed", failure.with_hint()),
            };

            let mut endings = lock(&endings);
            endings.truncate(MOST_ENDINGS);
            endings.push_front(Ending {
                routine,
                run,
                result,
                summary,
            });
        });
    }

    /// Newest first.
    pub fn endings(&self) -> Vec<Ending> {
        lock(&self.endings).iter().cloned().collect()
    }
}
