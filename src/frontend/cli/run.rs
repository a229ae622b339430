//! `run`, for one run or for each row of a file.

use std::io::{IsTerminal, Write};
use std::path::Path;

use serde_json::json;

use super::args::{RowArgs, RunArgs};
use super::print::{self, GREEN, RED, paint, plain, result, say};
use super::{flagged, given, interruption};
use crate::app::batch::{Batch, RowResult, RowStatus};
use crate::app::run::Run;
use crate::domain::report::{Failure, Outcome, Report};
use crate::store::history::{self, Entry};
use crate::sys::files;

const BAR_WIDTH: usize = 30;

fn write_junit(path: Option<&Path>, entries: &[Entry]) -> Outcome<()> {
    path.into_iter().try_for_each(|path| {
        files::write(path, history::junit(entries))
            .map_err(|error| files::write_failure(path, &error))
    })
}

/// Prints how a run ended, and gives its exit code.
pub fn conclude(report: &Report, json: bool, dry_run: bool) -> u8 {
    print::summary(report, dry_run);
    if json {
        result(json!(report));
    } else {
        report.outputs.iter().for_each(|(name, value)| {
            result(plain(format!(
                "{name}: {}",
                crate::domain::words::plain(value)
            )))
        });
    }
    report
        .error
        .as_ref()
        .map_or(0, |failure| failure.kind.exit_code())
}

pub async fn run(args: RunArgs) -> Outcome<u8> {
    let RunArgs { common, .. } = args;
    let run = common
        .inputs
        .into_iter()
        .fold(Run::new(args.routine), |run, (name, value)| {
            run.input(name, value)
        });
    let run = given(
        given(
            given(run, args.base_url, Run::base_url),
            common.cdp,
            Run::cdp,
        ),
        common.profile,
        Run::profile,
    );
    let mut run = flagged(
        run,
        &[
            (args.headed, Run::headed),
            (args.dry_run, Run::dry_run),
            (args.no_heal, Run::no_heal),
            (common.no_agent, Run::no_agent),
        ],
    );
    run.skips_media = args.skip_media;
    if args.rows.each.is_some() {
        let rows = each_row(run, args.rows, args.json, args.junit.as_deref()).await;
        return rows.inspect_err(|failure| {
            if args.json {
                result(json!(Report::refused(*failure.clone())));
            }
        });
    }
    let entry = run.on_step(print::step).execute_until(interruption()).await;
    let code = conclude(&entry.report, args.json, args.dry_run);
    write_junit(args.junit.as_deref(), &[entry]).map(|()| code)
}

pub fn batch(run: Run, args: RowArgs) -> Outcome<Batch> {
    let path = args.each.unwrap_or_default();
    let mut batch = Batch::new(run, &path)?;
    (batch.jobs, batch.restarts, batch.retries_uncertain) =
        (args.jobs.unwrap_or(1), args.restart, args.retry_uncertain);
    batch.results = args.results.unwrap_or(batch.results);
    if batch.results.canonicalize().ok() == path.canonicalize().ok() {
        return Err(
            Failure::usage("the results would overwrite the file of rows")
                .hint("Give --results another path."),
        );
    }
    Ok(batch)
}

/// A batch's rows as they end.
pub struct Tally<'a> {
    batch: &'a Batch,
    junit: Option<&'a Path>,
    began: std::time::Instant,
    ended: usize,
    /// The rows' reports, added up.
    whole: Report,
    entries: Vec<Entry>,
}

impl<'a> Tally<'a> {
    pub fn new(batch: &'a Batch, junit: Option<&'a Path>) -> Self {
        Self {
            batch,
            junit,
            began: std::time::Instant::now(),
            ended: 0,
            whole: Report::default(),
            entries: Vec::new(),
        }
    }

    /// Shows a bar in a terminal, and a line for each tenth elsewhere.
    pub fn add(&mut self, row: &RowResult, entry: Option<&Entry>) {
        self.ended += 1;
        let (ended, total, in_terminal) = (
            self.ended,
            self.batch.rows.rows.len(),
            std::io::stderr().is_terminal(),
        );
        if in_terminal {
            let _ = write!(std::io::stderr(), "\r\x1b[K");
        }
        row.error.iter().for_each(|error| {
            say(format!(
                "{} row {}: {}",
                paint(RED, "✗"),
                row.row,
                plain(error)
            ))
        });
        let filled = BAR_WIDTH * ended / total;
        let bar = format!(
            "[{}{}] {ended}/{total}",
            "█".repeat(filled),
            "·".repeat(BAR_WIDTH - filled)
        );
        if in_terminal && ended < total {
            let _ = write!(std::io::stderr(), "{bar}");
        } else if 10 * ended / total > 10 * (ended - 1) / total {
            say(bar);
        }
        let (Some(entry @ Entry { report, .. }), whole) = (entry, &mut self.whole) else {
            return;
        };
        (whole.healed, whole.model_calls, whole.model_tokens) = (
            whole.healed + report.healed,
            whole.model_calls + report.model_calls,
            whole.model_tokens + report.model_tokens,
        );
        (whole.changed_data, whole.error) = (
            whole.changed_data || report.changed_data,
            whole.error.take().or(report.error.clone()),
        );
        self.entries.extend(self.junit.map(|_| Entry {
            routine: format!("{}, row {}", entry.routine, row.row),
            ..entry.clone()
        }));
    }

    /// Writes and prints how the rows ended, and gives the exit code.
    pub fn conclude(self, rows: &[RowResult], json: bool) -> Outcome<u8> {
        let (batch, mut whole) = (
            self.batch,
            Report {
                ms: self.began.elapsed().as_millis() as u64,
                ..self.whole
            },
        );
        batch.write_results(rows)?;
        write_junit(self.junit, &self.entries)?;
        let count = |status| rows.iter().filter(|row| row.status == status).count();
        let kinds = [
            (RowStatus::Passed, "passed"),
            (RowStatus::Rehearsed, "rehearsed"),
            (RowStatus::FinishedEarlier, "finished earlier"),
            (RowStatus::Failed, "failed"),
            (RowStatus::Uncertain, "uncertain"),
            (RowStatus::NotRun, "not run"),
        ];
        let tally = kinds
            .iter()
            .filter(|(status, _)| count(*status) > 0)
            .map(|(status, word)| format!("{} {word}", count(*status)))
            .collect::<Vec<_>>()
            .join(", ");
        let passed = rows.iter().all(RowResult::is_done);
        say(format!(
            "\n{} {tally}. Results: {}",
            paint(if passed { GREEN } else { RED }, "Rows:"),
            batch.results.display()
        ));
        if count(RowStatus::Uncertain) > 0 {
            say(
                "Uncertain rows are not repeated. Check them on the site: take those that it has out of the file, then pass --retry-uncertain.",
            );
        } else if !passed {
            say("Run the same command again to go on. Finished rows are skipped.");
        }
        if passed {
            whole.status = crate::Status::Passed;
        } else if whole.error.is_none() {
            whole.error = Some(*Failure::new(crate::FailureKind::Uncertain, tally));
        }
        whole.downloads = rows
            .iter()
            .filter(|row| row.status == RowStatus::Passed)
            .flat_map(|row| row.downloads.clone())
            .collect();
        if json {
            let mut object = json!(whole);
            (object["rows"], object["results"]) =
                (json!(rows), batch.results.to_string_lossy().into());
            result(object);
        }
        Ok(whole.error.map_or(0, |failure| failure.kind.exit_code()))
    }
}

async fn each_row(run: Run, args: RowArgs, json: bool, junit: Option<&Path>) -> Outcome<u8> {
    let (batch, stop) = (batch(run, args)?, interruption());
    let mut tally = Tally::new(&batch, junit);
    let stop = async {
        stop.await;
        say("\nStopping once the rows in progress are done.");
    };
    let rows = batch
        .execute(stop, |row, entry| tally.add(row, entry))
        .await?;
    tally.conclude(&rows, json)
}
