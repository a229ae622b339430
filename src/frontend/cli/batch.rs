//! What `run --each` and `submit --each` share: setting a batch up, and telling how its rows ended.

use std::cell::Cell;
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use serde_json::json;

use super::args::RowArgs;
use super::output_file;
use super::progress::Progress;
use super::terminal::{GREEN, RED, paint, printable, result, say, warning};
use crate::app::batch::{Batch, RowResult, RowStatus};
use crate::app::run::Run;
use crate::domain::report::{Failure, FailureKind, Outcome, Report, Status};
use crate::store::history::{self, Entry};

const STATUS_WORDS: [(RowStatus, &str); 7] = [
    (RowStatus::Passed, "passed"),
    (RowStatus::Rehearsed, "rehearsed"),
    (RowStatus::FinishedEarlier, "finished earlier"),
    (RowStatus::Failed, "failed"),
    (RowStatus::Refused, "refused"),
    (RowStatus::Uncertain, "uncertain"),
    (RowStatus::NotRun, "not run"),
];

pub fn configure(run: Run, rows_file: &Path, args: &RowArgs) -> Outcome<Batch> {
    let mut batch = Batch::new(run, rows_file)?;
    batch.jobs = args.jobs.unwrap_or(1);
    batch.restarts = args.restart;
    batch.retries_uncertain = args.retry_uncertain;
    if let Some(path) = &args.results {
        batch.results = path.clone();
    }

    if batch.results.canonicalize().ok() == rows_file.canonicalize().ok() {
        return Err(
            Failure::usage("the results would overwrite the file of rows")
                .hint("Give --results another path."),
        );
    }

    for notice in batch.rows.defaults_taken() {
        warning(notice);
    }
    Ok(batch)
}

/// Adds up a batch's rows as they end.
pub struct Tally<'a> {
    batch: &'a Batch,
    began: Instant,
    progress: Progress,
    /// How many rows have ended, and whether a signal has kept more from beginning.
    ended: usize,
    was_stopped: Rc<Cell<bool>>,
    /// The sum of the rows' reports, with the first error.
    total: Report,
    junit_path: Option<&'a Path>,
    /// Each row's run. They are kept only if there is a JUnit file to write.
    junit_entries: Vec<Entry>,
}

impl<'a> Tally<'a> {
    pub fn new(batch: &'a Batch, junit_path: Option<&'a Path>) -> Self {
        Self {
            batch,
            began: Instant::now(),
            progress: Progress::new(batch.rows.rows.len()),
            ended: 0,
            was_stopped: Rc::default(),
            total: Report::default(),
            junit_path,
            junit_entries: Vec::new(),
        }
    }

    /// Completes when `signal` does, and says that the batch is stopping.
    pub fn stop_at<F: Future<Output = ()>>(&self, signal: F) -> impl Future<Output = ()> + use<F> {
        let (progress, was_stopped) = (self.progress.clone(), self.was_stopped.clone());
        async move {
            signal.await;
            was_stopped.set(true);
            progress.say("\nStopping once the rows in progress are done.");
        }
    }

    /// Counts a row. It has no entry if it was not run.
    pub fn add(&mut self, row: &RowResult, entry: Option<&Entry>) {
        if let Some(error) = &row.error {
            let mark = paint(RED, "✗");
            self.progress
                .say(format!("{mark} row {}: {}", row.row, printable(error)));
        }
        self.progress.advance();
        self.ended += 1;

        let Some(entry) = entry else { return };
        self.total.healed += entry.report.healed;
        self.total.model_calls += entry.report.model_calls;
        self.total.model_tokens += entry.report.model_tokens;
        self.total.changed_data |= entry.report.changed_data;
        if self.total.error.is_none() {
            self.total.error = entry.report.error.clone();
        }

        if self.junit_path.is_some() {
            let mut entry = entry.clone();
            entry.routine = format!("{}, row {}", entry.routine, row.row);
            self.junit_entries.push(entry);
        }
    }

    /// Writes and prints how the rows ended, and gives the exit code.
    pub fn conclude(self, rows: &[RowResult], json: bool) -> Outcome<u8> {
        let was_stopped = self.was_stopped.get() && self.ended < rows.len();
        let mut report = complete_report(self.total, rows, was_stopped);
        report.ms = self.began.elapsed().as_millis() as u64;
        self.progress.clear();

        self.batch.write_results(rows)?;
        if let Some(path) = self.junit_path {
            output_file::write(path, &history::junit(&self.junit_entries))?;
        }

        print_summary(rows, &self.batch.results);
        let failure = report
            .error
            .as_ref()
            .filter(|failure| failure.kind != FailureKind::Refused);
        if let Some(hint) = failure.and_then(|failure| failure.hint.as_ref()) {
            say(format!(
                "For the first row that failed: {}",
                printable(hint)
            ));
        }
        if json {
            let mut object = json!(report);
            object["rows"] = json!(rows);
            object["results"] = self.batch.results.to_string_lossy().into();
            result(object);
        }
        Ok(report.error.map_or(0, |failure| failure.kind.exit_code()))
    }
}

/// Gives the sum of the rows' reports its status and its downloads.
fn complete_report(mut total: Report, rows: &[RowResult], was_stopped: bool) -> Report {
    let is_uncertain = rows.iter().any(|row| row.status == RowStatus::Uncertain);
    let kind = if is_uncertain {
        FailureKind::Uncertain
    } else {
        FailureKind::Interrupted
    };

    if rows.iter().all(RowResult::is_done) {
        total.status = Status::Passed;
    } else if was_stopped || total.error.is_none() {
        total.error = Some(*Failure::new(kind, counts(rows)));
    }

    total.downloads = rows
        .iter()
        .filter(|row| row.status == RowStatus::Passed)
        .flat_map(|row| row.downloads.clone())
        .collect();
    total
}

/// Such as "8 passed, 2 failed".
fn counts(rows: &[RowResult]) -> String {
    let mut parts = Vec::new();
    for (status, word) in STATUS_WORDS {
        let count = rows.iter().filter(|row| row.status == status).count();
        if count > 0 {
            parts.push(format!("{count} {word}"));
        }
    }
    parts.join(", ")
}

fn print_summary(rows: &[RowResult], results: &Path) {
    let all_done = rows.iter().all(RowResult::is_done);
    let title = paint(if all_done { GREEN } else { RED }, "Rows:");
    say(format!(
        "\n{title} {}. Results: {}",
        counts(rows),
        results.display()
    ));

    if rows.iter().any(|row| row.status == RowStatus::Uncertain) {
        say("Uncertain rows are not repeated. Check them on the site: \
             take those that it has out of the file, then pass --retry-uncertain.");
    } else if rows.iter().any(|row| row.status == RowStatus::Refused) {
        say(
            "Mend the refused rows in the file, and run the same command again. Finished rows are skipped.",
        );
    } else if !all_done {
        say("Run the same command again to go on. Finished rows are skipped.");
    }
}
