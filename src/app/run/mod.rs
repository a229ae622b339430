//! A whole run: the file, the journal, the browser, the profile and the cache around a replay.

mod perform;

use std::future::Future;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use crate::browser::launch::{Pool, Source};
use crate::domain::report::{Outcome, Report, StepReport};
use crate::engine::{Mode, Progress, RunArguments};
use crate::store::history::{Entry, Journal, Trigger};
use crate::store::ledger::Ledger;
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
    routine: PathBuf,
    pub(crate) workspace: Workspace,
    pub(crate) given: RunArguments,
    pub(crate) source: Source,
    profile: Option<String>,
    pub(crate) mode: Mode,
    uses_model: bool,
    pub(crate) skips_media: bool,
    pub(crate) observers: Vec<Arc<dyn Progress>>,
    pub(crate) trigger: Trigger,
    pub(crate) deadline: Option<Duration>,
    /// The routine, where it has been read already.
    pub(crate) file: Option<Arc<RoutineFile>>,
    /// A warm browser, in which the run gets a fresh context.
    pub(crate) pool: Option<Arc<Pool>>,
    /// For a run that an agent asked for: the bounds that the agent is under.
    pub(crate) bounds: Option<crate::agent::tools::Bounds>,
    /// In place of the workspace's own.
    pub(crate) ledger: Option<Arc<dyn Ledger>>,
    /// Its entry, where that was written beforehand as a claim on a slot.
    pub(crate) journal: Option<Arc<Journal>>,
}

struct Listener<F>(F);

impl<F: Fn(&StepReport) + Send + Sync> Progress for Listener<F> {
    fn step(&self, report: &StepReport) {
        self.0(report);
    }
}

impl Progress for Journal {
    fn changing(&self) -> BoxFuture<'_, Outcome<()>> {
        Box::pin(async { self.changing() })
    }

    fn step(&self, report: &StepReport) {
        self.step(report);
    }
}

impl Run {
    /// A run of the routine at this path, or of this name in `routines/`.
    pub fn new(routine: impl Into<PathBuf>) -> Self {
        let (workspace, given, source, profile, mode, skips_media) = Default::default();
        let (observers, trigger, deadline, file, pool, bounds, ledger, journal) =
            Default::default();
        Self {
            routine: routine.into(),
            workspace,
            given,
            source,
            profile,
            mode,
            uses_model: true,
            skips_media,
            observers,
            trigger,
            deadline,
            file,
            pool,
            bounds,
            ledger,
            journal,
        }
    }

    /// The folder that holds `routines/`, `cache/` and `runs/`. By default it is the working directory.
    pub fn workspace(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            workspace: Workspace(folder.into()),
            ..self
        }
    }

    /// Gives an input a value.
    pub fn input(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.given.inputs.insert(name.into(), value.into());
        self
    }

    /// Gives a secret its value, in place of looking it up.
    pub fn secret(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.given.secrets.insert(name.into(), value.into());
        self
    }

    /// Runs against another copy of the site.
    pub fn base_url(mut self, address: impl Into<String>) -> Self {
        self.given.base_url = Some(address.into());
        self
    }

    /// Uses this saved sign-in, in place of the routine's own.
    pub fn profile(self, name: impl Into<String>) -> Self {
        Self {
            profile: Some(name.into()),
            ..self
        }
    }

    /// Shows the browser's window.
    pub fn headed(self) -> Self {
        Self {
            source: Source::Headed,
            ..self
        }
    }

    /// Runs in a new tab of the browser at this debugging address.
    pub fn cdp(self, endpoint: impl Into<String>) -> Self {
        Self {
            source: Source::Running(endpoint.into()),
            ..self
        }
    }

    /// Fails where it would heal, and uses no cached heal.
    pub fn no_heal(self) -> Self {
        Self {
            mode: Mode {
                heals: false,
                ..self.mode
            },
            ..self
        }
    }

    /// Makes no model call. Local healing stays on.
    pub fn no_agent(self) -> Self {
        Self {
            uses_model: false,
            ..self
        }
    }

    /// Stops before the first step that changes data.
    pub fn dry_run(self) -> Self {
        Self {
            mode: Mode {
                dry_run: true,
                ..self.mode
            },
            ..self
        }
    }

    /// Calls `listener` as each step ends.
    pub fn on_step(mut self, listener: impl Fn(&StepReport) + Send + Sync + 'static) -> Self {
        self.observers.push(Arc::new(Listener(listener)));
        self
    }

    /// Runs it, and adds it to the workspace's history. Every failure is in the report.
    pub async fn execute(self) -> Report {
        self.execute_until(std::future::pending()).await.report
    }

    /// Runs it, and stops with a report if `stop` comes first.
    pub(crate) async fn execute_until(self, stop: impl Future<Output = ()>) -> Entry {
        perform::journalled(self, stop).await
    }

    /// Its routine's file.
    pub(crate) fn load(&self) -> Outcome<Arc<RoutineFile>> {
        self.file
            .clone()
            .map_or_else(|| self.workspace.load(&self.routine).map(Arc::new), Ok)
    }
}
