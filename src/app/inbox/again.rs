//! Runs the job of an earlier run again, as that was given.

use std::path::PathBuf;
use std::sync::Arc;

use crate::app::batch::{RowClaim, amend_row};
use crate::app::run::{BatchRow, Run};
use crate::domain::report::Outcome;
use crate::domain::trail::RowKey;
use crate::domain::words::REDACTED;
use crate::store::history::{Entry, History, RowResult, Trigger};
use crate::store::ledger::FileLedger;
use crate::store::workspace::{RoutineFile, Workspace};

/// A run that has been checked, and has its entry already. If it is dropped, the inbox says so.
pub struct Again {
    pub run: Run,
    /// For a batch's row.
    claim: Option<RowClaim>,
    pub routine: String,
    pub id: String,
}

/// A secret in what a run was given is not in its entry. A fleet's run belongs to the fleet's keys,
/// and a row inside a row can't be run without the one around it.
pub fn is_possible(entry: &Entry) -> bool {
    let mut given = entry.report.inputs.values().chain(&entry.given.base_url);
    entry.trigger != Trigger::Fleet
        && entry.keys().len() <= 1
        && !entry.would_repeat_rows()
        && !given.any(|value| value.contains(REDACTED))
}

pub fn routine_of(workspace: &Workspace, entry: &Entry) -> Outcome<RoutineFile> {
    match &entry.given.file {
        Some(path) => workspace.load(path),
        None => workspace.named(&entry.routine),
    }
}

impl Again {
    /// `key` is that of the row to send, if it has one. `ledger` has its lock, which a batch's row keeps until it has run.
    pub(super) fn prepare(
        workspace: &Workspace,
        entry: &Entry,
        key: Option<&RowKey>,
        trigger: Trigger,
        ledger: &Arc<FileLedger>,
    ) -> Outcome<Self> {
        let given = entry.given.clone();
        let file = Arc::new(routine_of(workspace, entry)?);
        let mut run = Run::new(&file.path).workspace(workspace.root());

        let options = &mut run.options;
        options.file = Some(file.clone());
        options.trigger = trigger;
        options.again_of = Some(entry.id.clone());
        options.again_key = key.cloned().filter(|_| given.row.is_none());
        options.profile = given.profile;
        options.arguments.base_url = given.base_url;
        options.arguments.inputs = entry.report.inputs.clone();
        options.arguments.resolved = entry.report.inputs.keys().cloned().collect();
        options.arguments.numbers = given.numbers;

        let (rows_file, line): (PathBuf, _) = given.line.unwrap_or_default();
        options.row = given.row.clone().map(|(list, key)| BatchRow {
            batch: None,
            file: rows_file,
            line,
            shared_inputs: None,
            list,
            key,
        });

        options.check(&file)?;
        Ok(Self {
            routine: file.name(),
            id: options.begin_journal(&file)?.entry().id,
            claim: (given.row).map(|(list, key)| RowClaim::new(ledger.clone(), list, key)),
            run,
        })
    }

    pub async fn execute(self, stop: impl Future<Output = ()>) -> Outcome<Entry> {
        let Some(claim) = self.claim else {
            return Ok(self.run.execute_until(stop).await);
        };
        let history = History::of(&self.run.options.workspace);
        let mut entry = claim.run(self.run, stop).await?;

        if let Some(row) = entry.keys().first() {
            let amended = amend_row(&history, &entry.routine, row, |record| {
                record.result = RowResult::of(record.result.row, &entry.report);
                record.run = Some(entry.id.clone());
            });
            let warning = amended.err().map(|failure| failure.message);
            entry.report.warnings.extend(warning);
        }
        Ok(entry)
    }
}
