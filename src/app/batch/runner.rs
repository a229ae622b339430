//! Runs the unfinished rows of a file, several at once.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;

use encoding_rs::Encoding;
use futures_util::{StreamExt, stream};
use tokio::sync::Notify;

use super::account::{Account, RowWatch};
use super::claim::RowClaim;
use super::keys::row_keys;
use super::mended;
use super::reasons::Reasons;
use super::results::{self, STATUS_COLUMN};
use crate::app::run::{BatchRow, IdleJobs, Run};
use crate::browser::launch::{BackForwardCache, Pool};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::config::{Config, Retention};
use crate::store::expand::Expanded;
use crate::store::history::{BatchRecord, Entry, History, Journal, RowResult, RowStatus, Trigger};
use crate::store::ledger::{FileLedger, Ledger, ListName, Mark, Marks, Owner};
use crate::store::sheet::{Row, Rows};
use crate::store::workspace::{RoutineFile, name_of};
use crate::sys::files;

/// After this many failures one after another, the rest would most likely fail too.
const MOST_CONSECUTIVE_FAILURES: usize = 10;

/// A routine and the rows to run it for.
pub struct Batch {
    /// What each row's run is a copy of.
    base_run: Run,
    pub file: Arc<RoutineFile>,
    pub rows: Rows,
    rows_file: PathBuf,
    /// The ledger's list for this routine, profile and file.
    pub list: ListName,
    /// Where the results go.
    pub results: PathBuf,
    /// How many rows run at once.
    pub jobs: usize,
    /// Whether all marks of earlier runs are removed first.
    pub restarts: bool,
    /// Whether the marks of uncertain rows are removed first.
    pub retries_uncertain: bool,
}

/// A row that needs no more work in this batch.
struct EndedRow {
    key: String,
    result: RowResult,
    /// `None` if an earlier run had marked the row, so that it did not run.
    entry: Option<Entry>,
}

impl Batch {
    /// Reads the routine and the rows, and refuses whatever is unclear.
    pub fn new(run: Run, path: &Path, encoding: Option<&'static Encoding>) -> Outcome<Self> {
        let file = run.load()?;
        let rows = read_rows(&run, &file, path, encoding)?;

        let routine = file.name();
        let sheet = name_of(path);
        let suffix = if run.options.mode.dry_run {
            "-dry-run"
        } else {
            ""
        };
        let results_name = files::safe_name(&format!("{routine}-{sheet}{suffix}.csv"));

        let title = format!("{routine} for {sheet}{}", run.options.arguments.site());
        let profile = run
            .options
            .profile
            .as_deref()
            .or(file.routine.profile.as_deref());
        let owner = Owner::new(&run.options.workspace, &file.path, profile);

        Ok(Self {
            file,
            rows,
            rows_file: path.to_owned(),
            list: ListName::new(title, owner),
            results: run
                .options
                .workspace
                .runs()
                .join("results")
                .join(results_name),
            jobs: 1,
            restarts: false,
            retries_uncertain: false,
            base_run: run,
        })
    }

    /// Each row's key in the ledger.
    pub fn keys(&self, is_marked: impl FnMut(&str) -> bool) -> Vec<String> {
        row_keys(
            &self.rows.rows,
            &self.base_run.options.arguments.inputs,
            is_marked,
        )
    }

    /// Begins the batch's entry in the history.
    pub fn begin(&self) -> Outcome<Arc<Journal>> {
        let options = &self.base_run.options;
        let mut entry = options.new_entry(&self.file);
        entry.report.inputs =
            (options.arguments).shown_inputs(&self.file.routine, options.workspace.root());
        entry.batch = Some(BatchRecord {
            file: self.rows_file.clone(),
            list: self.list.to_string(),
            total: self.rows.rows.len(),
            ..BatchRecord::default()
        });
        Journal::begin_new(&History::of(&options.workspace), entry).map(Arc::new)
    }

    /// Runs the rows here, in one warm browser with a tab for each job. Gives the batch's entry.
    pub async fn execute(
        &self,
        journal: Arc<Journal>,
        stop: impl Future<Output = ()>,
        on_row: impl FnMut(&RowResult, Option<&Entry>),
    ) -> Outcome<Entry> {
        let ledger = Arc::new(FileLedger::new(&self.base_run.options.workspace));
        let mut options = self.base_run.options.clone();
        let routine = Expanded::of(&options.workspace, &self.file).map(|all| all.routine);
        let cache = routine.map_or(BackForwardCache::On, |all| {
            BackForwardCache::for_routine(&all)
        });
        options.pool = Some(Pool::with(options.source_for(&self.file.routine), cache));
        let idle_jobs = Arc::new(IdleJobs::default());

        let run_row = async |row: &Row, key: String| {
            let mut run = self.run_for(row, &key, &journal)?;
            run.options.pool.clone_from(&options.pool);
            run.idle_jobs = Some(idle_jobs.clone());
            // A row that has begun is never stopped, since that could leave it uncertain.
            let claim = RowClaim::new(ledger.clone(), self.list.to_string(), key);
            claim.run(run, std::future::pending()).await
        };
        let entry = self
            .execute_with(journal.clone(), &*ledger, run_row, stop, on_row)
            .await;
        idle_jobs.close(&options).await;
        entry
    }

    fn run_for(&self, row: &Row, key: &str, batch: &Arc<Journal>) -> Outcome<Run> {
        let mut run = self.base_run.clone();
        let options = &mut run.options;
        options.file = Some(self.file.clone());
        options.trigger = Trigger::Row;
        options.row = Some(BatchRow {
            batch: Some(batch.entry().id),
            file: self.rows_file.clone(),
            line: row.line,
            shared_inputs: Some(options.arguments.inputs.clone()),
            list: self.list.to_string(),
            key: key.to_owned(),
        });
        options.arguments.inputs.extend(row.inputs.to_map());
        options.arguments.numbers = row.numbers.clone();

        let watch = RowWatch {
            batch: batch.clone(),
            line: row.line,
            key: key.to_owned(),
            run: options.begin_journal(&self.file)?.entry().id,
        };
        options.observers.push(Arc::new(watch));
        Ok(run)
    }

    /// Gives `run_row` each row that has no mark, with its key, and calls `on_row` as each row
    /// ends. Once `stop` has come, no more begin. Writes the results, and gives the batch's entry.
    pub async fn execute_with(
        &self,
        journal: Arc<Journal>,
        ledger: &dyn Ledger,
        run_row: impl AsyncFn(&Row, String) -> Outcome<Entry>,
        stop: impl Future<Output = ()>,
        on_row: impl FnMut(&RowResult, Option<&Entry>),
    ) -> Outcome<Entry> {
        let options = &self.base_run.options;
        // A config that can't be read fails each row, in its usual words.
        let retention = Config::load().map_or(Retention::EVERYTHING, |config| config.history);
        let mut account = Account::new(journal.clone());

        let stop = async {
            tokio::select! {
                () = stop => {}
                () = journal.time_to_stop() => {}
            }
        };
        let ran = self.run_rows(ledger, run_row, stop, on_row, &mut account);
        let written = ran.await.and_then(|was_stopped| {
            let (routine, root) = (&self.file.routine, options.workspace.root());
            let (secrets, _) = options.arguments.secrets_at_hand(routine, root);
            let csv = results::to_csv(&self.rows, &account.results(), &secrets);
            files::write(&self.results, &csv)
                .map_err(|error| files::write_failure(&self.results, &error))?;
            Ok((csv, was_stopped))
        });

        let mut entry = match written {
            Ok((csv, was_stopped)) => account.close(&self.results, &csv, was_stopped, retention),
            Err(failure) => {
                account.abandon(&failure, retention);
                return Err(failure);
            }
        };
        let settled = mended::settle(&options.workspace, &entry, &self.list.to_string());
        let warning = settled.err().map(|failure| failure.message);
        entry.report.warnings.extend(warning);
        Ok(entry)
    }

    /// Puts a result for every row into the account. Gives whether `stop` kept a row from running.
    async fn run_rows(
        &self,
        ledger: &dyn Ledger,
        run_row: impl AsyncFn(&Row, String) -> Outcome<Entry>,
        stop: impl Future<Output = ()>,
        mut on_row: impl FnMut(&RowResult, Option<&Entry>),
        account: &mut Account,
    ) -> Outcome<bool> {
        let marks = self.remaining_marks(ledger).await?;
        let keys = &self.keys(|key| marks.contains_key(key));
        let rows = self.rows.rows.iter().zip(keys);
        let options = &self.base_run.options;
        let (workspace, mode) = (&options.workspace, options.mode);
        let mut reasons = Reasons::read(workspace, &self.list);
        if !mode.dry_run {
            mended::note_absent(workspace, &self.file.name(), &self.list.to_string(), keys)?;
        }

        let give_up = Notify::new();
        let was_stopped = Cell::new(false);
        let no_more_rows = async {
            tokio::select! {
                () = stop => was_stopped.set(true),
                () = give_up.notified() => {}
            }
        };
        let ended_rows = stream::iter(rows.clone())
            .take_until(no_more_rows)
            .map(|(row, key)| self.run_unless_marked(row, key.clone(), &marks, &run_row))
            .buffer_unordered(self.jobs);
        let mut ended_rows = pin!(ended_rows);

        let mut consecutive_failures = 0;
        while let Some(ended) = ended_rows.next().await {
            let EndedRow {
                key,
                mut result,
                entry,
            } = ended?;
            if entry.is_some() && !mode.dry_run {
                reasons.note(&key, &result)?;
            }
            reasons.restore(&key, &mut result);
            on_row(&result, entry.as_ref());

            if let Some(entry) = &entry {
                if result.is_done() {
                    consecutive_failures = 0;
                } else {
                    consecutive_failures += 1;
                }
                if would_fail_every_row(entry) || consecutive_failures >= MOST_CONSECUTIVE_FAILURES
                {
                    give_up.notify_one();
                }
            }
            account.add(key, result, entry.as_ref());
        }

        let left: Vec<_> = rows.filter(|(row, _)| !account.has(row.line)).collect();
        for (row, key) in &left {
            let mut result = match marks.get(*key) {
                Some(mark) => RowResult::from_mark(row.line, mark),
                None => RowResult::not_run(row.line),
            };
            reasons.restore(key, &mut result);
            account.add((*key).clone(), result, None);
        }
        Ok(was_stopped.get() && !left.is_empty())
    }

    /// Removes the marks of the rows that are to run again, and returns the rest. A dry run leaves
    /// the ledger as it is.
    async fn remaining_marks(&self, ledger: &dyn Ledger) -> Outcome<Marks> {
        let list = self.list.to_string();
        let mut remaining = Marks::new();
        for (key, mark) in ledger.marks(&list).await? {
            let runs_again = self.restarts || (self.retries_uncertain && mark == Mark::Begun);
            if !runs_again {
                remaining.insert(key, mark);
            } else if !self.base_run.options.mode.dry_run {
                ledger.mark(&list, &key, None).await?;
            }
        }
        Ok(remaining)
    }

    async fn run_unless_marked(
        &self,
        row: &Row,
        key: String,
        marks: &Marks,
        run_row: &impl AsyncFn(&Row, String) -> Outcome<Entry>,
    ) -> Outcome<EndedRow> {
        if let Some(mark) = marks.get(&key) {
            return Ok(EndedRow {
                result: RowResult::from_mark(row.line, mark),
                entry: None,
                key,
            });
        }

        let entry = run_row(row, key.clone()).await?;
        let mut result = RowResult::of(row.line, &entry.report);
        if self.base_run.options.mode.dry_run && result.status == RowStatus::Passed {
            result.status = RowStatus::Rehearsed;
        }
        Ok(EndedRow {
            result,
            entry: Some(entry),
            key,
        })
    }
}

/// Reads the rows for the inputs that the run has not been given.
fn read_rows(
    run: &Run,
    file: &RoutineFile,
    path: &Path,
    encoding: Option<&'static Encoding>,
) -> Outcome<Rows> {
    let mut inputs = Expanded::of(&run.options.workspace, file)?.routine.inputs;
    inputs.retain(|input| !run.options.arguments.inputs.contains_key(&input.name));
    let rows = Rows::read(path, &inputs, encoding)?;

    if rows.header.iter().any(|name| name == STATUS_COLUMN) {
        let path = path.display();
        let message = format!("{path} holds the results of a run, so its rows would be sent again");
        let hint = "Run the original file again: its finished rows are skipped.";
        return Err(Failure::usage(message).hint(hint));
    }
    Ok(rows)
}

/// Trying a refused password again for every row could lock the account.
fn would_fail_every_row(entry: &Entry) -> bool {
    let kind = entry.report.error.as_ref().map(|failure| failure.kind);
    matches!(
        kind,
        Some(FailureKind::NeedsSignIn | FailureKind::TurnedAway | FailureKind::InvalidRoutine)
    )
}
