//! Everything that the starter of a run can choose.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::agent::tools::Bounds;
use crate::browser::launch::{Pool, Source};
use crate::domain::address_login::without_passwords;
use crate::domain::report::Outcome;
use crate::domain::routine::Routine;
use crate::domain::trail::RowKey;
use crate::engine::{Attendant, Mode, Progress, RunArguments, input_values};
use crate::store::config::Config;
use crate::store::expand::Expanded;
use crate::store::history::{Entry, Given, History, Journal, Trigger};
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
    /// The id of the run whose work it sends again.
    pub again_of: Option<String>,
    /// If that work is a loop's row: its key. The run does not pass without it.
    pub again_key: Option<RowKey>,
}

/// The row of a batch that a run is for.
#[derive(Clone)]
pub struct BatchRow {
    /// The id of the batch's entry, unless the row runs by itself.
    pub batch: Option<String>,
    pub file: PathBuf,
    pub line: usize,
    /// The inputs that were given for every row, unless the row runs by itself.
    pub shared_inputs: Option<BTreeMap<String, String>>,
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

    /// Finds what would keep the run from beginning, as far as that takes no waiting.
    pub fn check(&self, file: &RoutineFile) -> Outcome<()> {
        Config::load()?;
        let expanded = Expanded::of(&self.workspace, file)?;
        input_values(&expanded.routine, &self.arguments)?;
        Ok(())
    }

    /// The entry of this run, were it to begin now.
    pub fn new_entry(&self, file: &RoutineFile) -> Entry {
        let path = self.workspace.lasting_path(&file.path);
        let row = self.row.clone();

        let mut entry = Entry::new(&file.name(), self.trigger);
        if self.mode.dry_run {
            entry.trigger = Trigger::DryRun;
        }
        entry.given = Given {
            base_url: self.arguments.base_url.as_deref().map(without_passwords),
            profile: self.profile.clone(),
            row: row.clone().map(|row| (row.list, row.key)),
            batch: row.clone().and_then(|row| row.batch),
            line: row
                .map(|row| (row.file, row.line))
                .filter(|(_, line)| *line > 0),
            numbers: self.arguments.numbers.clone(),
            file: Some(path.into()).filter(|path: &PathBuf| !Workspace::is_listed(path)),
            again_of: self.again_of.clone(),
            again_key: self.again_key.clone(),
        };
        entry
    }

    /// Begins the run's entry, unless it has one.
    pub fn begin_journal(&mut self, file: &RoutineFile) -> Outcome<Arc<Journal>> {
        if let Some(journal) = &self.journal {
            return Ok(journal.clone());
        }
        let journal = Journal::begin_new(&History::of(&self.workspace), self.new_entry(file))?;
        Ok(self.journal.insert(Arc::new(journal)).clone())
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
