//! A batch's entry in the history, kept up as its rows end.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;

use crate::domain::report::{Failure, Outcome, Report, Status};
use crate::engine::Progress;
use crate::store::config::Retention;
use crate::store::history::{
    BatchRecord, Entry, Journal, RowRecord, RowResult, RowStatus, Trigger,
};
use crate::sys::files;

pub struct Account {
    journal: Arc<Journal>,
    began: Instant,
    /// The sum of the rows' reports, with the first error.
    total: Report,
    /// In the file's order.
    rows: Vec<RowRecord>,
}

/// Tells the batch's journal when a row may be about to change data.
pub struct RowWatch {
    pub batch: Arc<Journal>,
    pub line: usize,
    pub key: String,
    pub run: String,
}

impl Progress for RowWatch {
    fn changing(&self) -> BoxFuture<'_, Outcome<()>> {
        let result = RowResult {
            row: self.line,
            status: RowStatus::Uncertain,
            error: Some("it was cut off after a step that changes data".to_owned()),
            ..RowResult::default()
        };
        let (key, run) = (self.key.clone(), Some(self.run.clone()));
        self.batch.row_changes(RowRecord { result, key, run });
        Box::pin(async { Ok(()) })
    }
}

impl Account {
    pub fn new(journal: Arc<Journal>) -> Self {
        Self {
            journal,
            began: Instant::now(),
            total: Report::default(),
            rows: Vec::new(),
        }
    }

    /// Counts a row. It has no entry if it was not run.
    pub fn add(&mut self, key: String, result: RowResult, entry: Option<&Entry>) {
        if let Some(Entry { report, .. }) = entry {
            self.total.healed += report.healed;
            self.total.model_calls += report.model_calls;
            self.total.model_tokens += report.model_tokens;
            self.total.changed_data |= report.changed_data;
            if self.total.error.is_none() {
                self.total.error = report.error.clone();
            }
        }

        // A fleet's row has its entry on the worker.
        let here = entry.filter(|entry| entry.trigger != Trigger::Fleet);
        let run = here.map(|entry| entry.id.clone());
        let record = RowRecord { result, key, run };
        self.journal.row_ended(record.clone());
        match self.position_of(record.result.row) {
            Ok(index) => self.rows[index] = record,
            Err(index) => self.rows.insert(index, record),
        }
    }

    pub fn has(&self, line: usize) -> bool {
        self.position_of(line).is_ok()
    }

    /// Where a line's row is, or else where it belongs.
    fn position_of(&self, line: usize) -> Result<usize, usize> {
        (self.rows).binary_search_by_key(&line, |record| record.result.row)
    }

    /// In the file's order.
    pub fn results(&self) -> Vec<&RowResult> {
        self.rows.iter().map(|record| &record.result).collect()
    }

    /// Ends a batch that has a result for every row. `csv` is what its file of results holds.
    pub fn close(mut self, results: &Path, csv: &str, was_stopped: bool, kept: Retention) -> Entry {
        let mut batch = self.record();
        batch.results = Some(results.to_owned());

        if batch.is_done() {
            self.total.status = Status::Passed;
        } else if was_stopped || self.total.error.is_none() {
            self.total.error = Some(batch.failure());
        }

        // The next batch of this file writes over its results, so the entry keeps its own.
        let copy = self.journal.path("csv");
        if files::write_unsynced(&copy, csv).is_ok() {
            self.total.saved.push(copy);
        }
        self.end(batch, kept)
    }

    /// Ends a batch that can't go on.
    pub fn abandon(mut self, failure: &Failure, kept: Retention) {
        let batch = self.record();
        self.total.error = Some(failure.clone());
        self.end(batch, kept);
    }

    fn record(&mut self) -> BatchRecord {
        let mut batch = self.journal.entry().batch.unwrap_or_default();
        batch.set_rows(std::mem::take(&mut self.rows));
        batch
    }

    fn end(mut self, batch: BatchRecord, kept: Retention) -> Entry {
        let results = batch.rows.iter().map(|row| &row.result);
        self.total.downloads = results
            .filter(|result| result.status == RowStatus::Passed)
            .flat_map(|result| result.downloads.clone())
            .collect();
        self.total.inputs = self.journal.entry().report.inputs;
        self.total.ms = self.began.elapsed().as_millis() as u64;
        self.journal.end_batch(batch, self.total, kept)
    }
}
