//! The public way to start a run.

use std::path::PathBuf;
use std::sync::Arc;

use super::job::IdleJobs;
use super::journalled;
use super::options::RunOptions;
use crate::browser::launch::Source;
use crate::domain::report::{Outcome, Report, StepReport};
use crate::engine::Progress;
use crate::store::history::Entry;
use crate::store::workspace::{RoutineFile, Workspace};

/// One run of a routine.
///
/// ```no_run
/// # async fn example() {
/// let report = retread::Run::new("invoices").input("customer", "Acme Ltd").execute().await;
/// assert!(report.passed());
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Run {
    pub(crate) options: RunOptions,
    /// For a batch's row: what earlier rows have handed on.
    pub(crate) idle_jobs: Option<Arc<IdleJobs>>,
}

struct Listener<F>(F);

impl<F: Fn(&StepReport) + Send + Sync> Progress for Listener<F> {
    fn step(&self, report: &StepReport) {
        self.0(report);
    }
}

impl Run {
    /// A run of the routine at this path, or of this name in `routines/`.
    pub fn new(routine: impl Into<PathBuf>) -> Self {
        Self {
            idle_jobs: None,
            options: RunOptions {
                routine: routine.into(),
                ..RunOptions::default()
            },
        }
    }

    /// The folder that holds `routines/`, `cache/` and `runs/`. By default it is the working
    /// directory.
    pub fn workspace(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.workspace = Workspace(folder.into());
        self
    }

    /// Gives an input a value.
    pub fn input(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.options
            .arguments
            .inputs
            .insert(name.into(), value.into());
        self
    }

    /// Gives a secret its value, in place of looking it up.
    pub fn secret(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.options
            .arguments
            .secrets
            .insert(name.into(), value.into());
        self
    }

    /// Runs against another copy of the site.
    pub fn base_url(mut self, address: impl Into<String>) -> Self {
        self.options.arguments.base_url = Some(address.into());
        self
    }

    /// Uses this saved sign-in, in place of the routine's own.
    pub fn profile(mut self, name: impl Into<String>) -> Self {
        self.options.profile = Some(name.into());
        self
    }

    /// Shows the browser's window.
    pub fn headed(mut self) -> Self {
        self.options.source = Source::Headed;
        self
    }

    /// Runs in a new tab of the browser at this debugging address.
    pub fn cdp(mut self, endpoint: impl Into<String>) -> Self {
        self.options.source = Source::Running(endpoint.into());
        self
    }

    /// Fails where it would heal, and uses no cached heal.
    pub fn no_heal(mut self) -> Self {
        self.options.mode.heals = false;
        self
    }

    /// Makes no model call. Local healing stays on.
    pub fn no_agent(mut self) -> Self {
        self.options.without_model = true;
        self
    }

    /// Stops before the first step that changes data.
    pub fn dry_run(mut self) -> Self {
        self.options.mode.dry_run = true;
        self
    }

    /// Calls `listener` as each step ends.
    pub fn on_step(mut self, listener: impl Fn(&StepReport) + Send + Sync + 'static) -> Self {
        self.options.observers.push(Arc::new(Listener(listener)));
        self
    }

    /// Runs it, and adds it to the workspace's history. Every failure is in the report.
    pub async fn execute(self) -> Report {
        self.execute_until(std::future::pending()).await.report
    }

    /// Runs it, and stops with a report if `stop` comes first.
    pub(crate) async fn execute_until(self, stop: impl Future<Output = ()>) -> Entry {
        journalled::run(self.options, self.idle_jobs, stop).await
    }

    /// Its routine's file.
    pub(crate) fn load(&self) -> Outcome<Arc<RoutineFile>> {
        self.options.load()
    }
}
