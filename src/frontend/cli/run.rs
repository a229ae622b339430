//! `run`, for one run or for each row of a file.

use std::path::Path;

use super::args::{CommonArgs, RunArgs};
use super::batch::{self, Tally};
use super::terminal::result;
use super::{fix, output_file, print};
use crate::app::run::Run;
use crate::domain::report::{Outcome, Report};
use crate::store::history;
use crate::sys::os::process::interruption;

pub async fn run(args: RunArgs) -> Outcome<u8> {
    let mut run = configure(&args);
    // A routine that can't be read is refused by the run itself, in its usual words.
    let stand_in = args.assist.then(|| fix::attend(&mut run).ok()).flatten();
    let workspace = run.options.workspace.clone();

    let outcome = match &args.rows.each {
        None => run_once(run, &args).await,
        Some(rows_file) => run_each_row(run, &args, rows_file)
            .await
            .inspect_err(|failure| {
                if args.json {
                    print::refusal_as_json(failure);
                }
            }),
    };
    if let Some(stand_in) = stand_in {
        fix::offer_to_keep(&workspace, &stand_in).await;
    }
    outcome
}

/// A run with the flags that `run` and `rehearse` share.
pub fn run_with(routine: &Path, base_url: Option<&str>, common: &CommonArgs) -> Run {
    let mut run = Run::new(routine);
    for (name, value) in &common.inputs {
        run = run.input(name, value);
    }

    if let Some(address) = base_url {
        run = run.base_url(address);
    }
    if let Some(endpoint) = &common.cdp {
        run = run.cdp(endpoint);
    }
    if let Some(name) = &common.profile {
        run = run.profile(name);
    }
    if common.no_agent {
        run = run.no_agent();
    }
    run
}

fn configure(args: &RunArgs) -> Run {
    let mut run = run_with(&args.routine, args.base_url.as_deref(), &args.common);
    if args.headed || (args.assist && args.common.cdp.is_none()) {
        run = run.headed();
    }
    if args.dry_run {
        run = run.dry_run();
    }
    if args.no_heal {
        run = run.no_heal();
    }
    run.options.skips_media = args.skip_media;
    run
}

async fn run_once(run: Run, args: &RunArgs) -> Outcome<u8> {
    let run = run.on_step(print::step);
    let entry = run.execute_until(interruption()).await;

    let passed = if args.dry_run {
        "Dry run passed:"
    } else {
        "Passed:"
    };
    print::summary(&entry.report, passed);
    let code = print_result(&entry.report, args.json);

    if let Some(path) = &args.junit {
        output_file::write(path, &history::junit(&[entry]))?;
    }
    Ok(code)
}

/// Prints a run's outputs, or its whole report as JSON, and gives its exit code.
pub fn print_result(report: &Report, json: bool) -> u8 {
    if json {
        result(serde_json::to_string(report).unwrap_or_default());
    } else {
        print::outputs(report);
    }
    report
        .error
        .as_ref()
        .map_or(0, |failure| failure.kind.exit_code())
}

async fn run_each_row(run: Run, args: &RunArgs, rows_file: &Path) -> Outcome<u8> {
    let batch = batch::configure(run, rows_file, &args.rows)?;
    let interrupted = interruption();
    let mut tally = Tally::new(&batch, args.junit.as_deref());

    let stop = tally.stop_at(interrupted);
    let entry = batch
        .execute(batch.begin()?, stop, |row, entry| tally.add(row, entry))
        .await?;

    tally.conclude(entry, args.json)
}
