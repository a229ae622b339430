//! What `run --each` and `submit --each` share: setting a batch up, and telling how its rows ended.

use std::path::Path;

use serde::Serialize;

use super::args::RowArgs;
use super::output_file;
use super::progress::Progress;
use super::terminal::{GREEN, RED, paint, printable, result, say, warning};
use crate::app::batch::Batch;
use crate::app::run::Run;
use crate::domain::report::{Failure, FailureKind, Outcome, Report};
use crate::store::history::{self, BatchRecord, Entry, RowResult, RowStatus};

pub fn configure(run: Run, rows_file: &Path, args: &RowArgs) -> Outcome<Batch> {
    let mut batch = Batch::new(run, rows_file, args.encoding)?;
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

    for notice in batch.rows.notices() {
        warning(notice);
    }
    Ok(batch)
}

/// What `--json` prints.
#[derive(Serialize)]
struct BatchJson<'a> {
    #[serde(flatten)]
    report: &'a Report,
    rows: Vec<&'a RowResult>,
    results: String,
}

/// Shows a batch's rows as they end.
pub struct Tally<'a> {
    progress: Progress,
    junit_path: Option<&'a Path>,
    /// Each row's run. They are kept only if there is a JUnit file to write.
    junit_entries: Vec<Entry>,
}

impl<'a> Tally<'a> {
    pub fn new(batch: &Batch, junit_path: Option<&'a Path>) -> Self {
        Self {
            progress: Progress::new(batch.rows.rows.len()),
            junit_path,
            junit_entries: Vec::new(),
        }
    }

    /// Completes when `signal` does, and says that the batch is stopping.
    pub fn stop_at<F: Future<Output = ()>>(&self, signal: F) -> impl Future<Output = ()> + use<F> {
        let progress = self.progress.clone();
        async move {
            signal.await;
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

        if let Some(entry) = entry.filter(|_| self.junit_path.is_some()) {
            let mut entry = entry.clone();
            entry.routine = format!("{}, row {}", entry.routine, row.row);
            self.junit_entries.push(entry);
        }
    }

    /// Prints how the batch ended, and gives the exit code.
    pub fn conclude(self, entry: Entry, json: bool) -> Outcome<u8> {
        let (mut report, batch) = (entry.report, entry.batch.unwrap_or_default());
        // The JSON is the sum of the rows' reports, and has no file of the batch's own entry.
        let page = report.page.take();
        report.saved.clear();
        self.progress.clear();
        if let Some(path) = self.junit_path {
            output_file::write(path, &history::junit(&self.junit_entries))?;
        }

        report.warnings.iter().for_each(warning);
        print_summary(&batch, report.passed());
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
        if let Some(page) = page.filter(|_| !report.passed()) {
            say(format!("Report: {}", page.display()));
        }
        if json {
            let whole = BatchJson {
                report: &report,
                rows: batch.rows.iter().map(|row| &row.result).collect(),
                results: batch.results.unwrap_or_default().display().to_string(),
            };
            result(serde_json::to_string(&whole).unwrap_or_default());
        }
        Ok(report.error.map_or(0, |failure| failure.kind.exit_code()))
    }
}

fn print_summary(batch: &BatchRecord, all_done: bool) {
    let title = paint(if all_done { GREEN } else { RED }, "Rows:");
    let results = batch.results.clone().unwrap_or_default();
    say(format!(
        "\n{title} {}. Results: {}",
        batch.counts_in_words(),
        results.display()
    ));

    if batch.count(RowStatus::Uncertain) > 0 {
        say(
            "Uncertain rows are not repeated. Check them on the site, and settle each from \
             `retread inbox`. Or take those that it has out of the file, then pass \
             --retry-uncertain.",
        );
    } else if batch.count(RowStatus::Refused) > 0 {
        say(
            "Mend the refused rows in the file, and run the same command again. Finished rows are skipped.",
        );
    } else if !all_done {
        say("Run the same command again to go on. Finished rows are skipped.");
    }
}
