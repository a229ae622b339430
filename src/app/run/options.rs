//! Everything that the starter of a run can choose.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::agent::tools::Bounds;
use crate::browser::launch::{Pool, Source};
use crate::domain::report::Outcome;
use crate::domain::routine::Routine;
use crate::engine::{Attendant, Mode, Progress, RunArguments};
use crate::store::history::{Journal, Trigger};
use crate::store::ledger::Ledger;
use crate::store::workspace::{RoutineFile, Workspace};

#[derive(Clone, Default)]
pub struct RunOptions {
    /// A path, or a name in `routines/`.
    pub routine: PathBuf,
    /// The routine, where it has been read already.
    pub file: Option<Arc<RoutineFile>>,
    pub workspace: Workspace,
    pub arguments: RunArguments,
    pub source: Source,
    /// In place of the routine's own.
    pub profile: Option<String>,
    pub mode: Mode,
    pub without_model: bool,
    pub skips_media: bool,
    pub observers: Vec<Arc<dyn Progress>>,
    pub trigger: Trigger,
    pub deadline: Option<Duration>,
    /// A warm browser, in which the run gets a fresh context.
    pub pool: Option<Arc<Pool>>,
    /// For a run that an agent asked for: the bounds that the agent is under.
    pub bounds: Option<Bounds>,
    /// In place of the workspace's own.
    pub ledger: Option<Arc<dyn Ledger>>,
    /// Its entry, where that was written beforehand as a claim on a slot.
    pub journal: Option<Arc<Journal>>,
    /// Who stands in for a step that fails.
    pub attendant: Option<Arc<dyn Attendant>>,
    pub row: Option<BatchRow>,
}

/// The row of a batch that a run is for.
#[derive(Clone)]
pub struct BatchRow {
    pub file: PathBuf,
    /// The inputs that were given for every row.
    pub shared_inputs: BTreeMap<String, String>,
    /// Its list in the ledger, and its key there.
    pub list: String,
    pub key: String,
}

impl RunOptions {
    pub fn load(&self) -> Outcome<Arc<RoutineFile>> {
        match &self.file {
            Some(file) => Ok(file.clone()),
            None => Ok(Arc::new(self.workspace.load(&self.routine)?)),
        }
    }

    /// The browser that it gets, given that its routine may ask for a window.
    pub fn source_for(&self, routine: &Routine) -> Source {
        match &self.source {
            Source::Headless if routine.browser.headed => Source::Headed,
            chosen => chosen.clone(),
        }
    }

    /// Whether it runs in a browser that was there before it, which may be a person's own.
    pub fn is_attached(&self) -> bool {
        matches!(self.source, Source::Running(_))
    }
}
