//! A run from its first entry in the history to its last.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;

use super::execute::{self, Executed};
use super::hints;
use super::job::IdleJobs;
use super::memory::Memory;
use super::options::RunOptions;
use crate::app::alert;
use crate::domain::pictures::Pictures;
use crate::domain::report::{Outcome, Report, StepReport};
use crate::domain::trail::{Place, SentWrite};
use crate::engine::Progress;
use crate::store::config::{Config, Retention};
use crate::store::history::{Entry, Journal, State, Trigger};
use crate::store::workspace::{RoutineFile, name_of};
use crate::sys::program;

/// The `after` command may have a run's files to upload, but must not hold a schedule up for ever.
const AFTER_COMMAND_WITHIN: Duration = Duration::from_secs(600);

impl Progress for Journal {
    fn changing(&self) -> BoxFuture<'_, Outcome<()>> {
        Box::pin(async { self.changing() })
    }

    fn begins(&self, place: &Place) -> Outcome<()> {
        self.begins(place)
    }

    fn sends(&self, write: &SentWrite) {
        self.sends(write);
    }

    fn step(&self, report: &StepReport) {
        self.step(report);
    }
}

/// A run whose file or config can't be read gets no entry, unless one was claimed for it.
pub async fn run(
    mut options: RunOptions,
    idle_jobs: Option<Arc<IdleJobs>>,
    stop: impl Future<Output = ()>,
) -> Entry {
    let began = Instant::now();
    if options.mode.dry_run {
        options.trigger = Trigger::DryRun;
    }

    let (name, config, executed) = match begin(&mut options) {
        Ok((file, config, journal)) => {
            let stop = async {
                tokio::select! {
                    () = stop => {}
                    () = journal.time_to_stop() => {}
                }
            };
            let executed = Box::pin(execute::execute(
                &options, &file, &config, &journal, idle_jobs, stop,
            ))
            .await;
            (file.name(), config, executed)
        }
        Err(failure) => {
            let mut config = Config::default();
            config.history = Retention::EVERYTHING;
            (name_of(&options.routine), config, Err(failure))
        }
    };

    let Executed {
        mut report,
        pictures,
        memory,
    } = executed.unwrap_or_else(|mut failure| {
        hints::add_command_before_start(&mut failure, &options);
        Executed {
            report: Report::refused(*failure),
            pictures: Pictures::default(),
            memory: None,
        }
    });
    report.ms = began.elapsed().as_millis() as u64;
    report.stopped_by_person =
        !report.passed() && (options.journal.iter()).any(|journal| journal.is_asked_to_stop());
    tell_and_remember(&options, &config, &name, memory, &mut report).await;
    if !options.mode.dry_run {
        run_after_command(&options, &config, &name, &mut report).await;
    }

    match options.journal {
        Some(journal) => journal.end(report, &pictures, config.history),
        None => Entry {
            state: State::of(&report),
            report,
            ..Entry::new(&name, options.trigger)
        },
    }
}

/// Reads the routine and the config, and begins the run's entry if it has none yet.
fn begin(options: &mut RunOptions) -> Outcome<(Arc<RoutineFile>, Config, Arc<Journal>)> {
    let file = options.load()?;
    let config = Config::load()?;
    let journal = options.begin_journal(&file)?;
    Ok((file, config, journal))
}

/// A change whose notice is lost is not remembered, so the next run tells it again.
async fn tell_and_remember(
    options: &RunOptions,
    config: &Config,
    name: &str,
    mut memory: Option<Memory>,
    report: &mut Report,
) {
    if !report.notices.is_empty() {
        let begun = options.journal.as_ref().map(|journal| journal.entry());
        let entry = Entry {
            state: State::of(report),
            report: report.clone(),
            ..begun.unwrap_or_else(|| Entry::new(name, options.trigger))
        };
        let delivery = alert::send_notices(config, &options.workspace, &entry).await;
        report.warnings.extend(delivery.warnings);
        memory.take_if(|_| delivery.is_lost);
    } else if options.trigger == Trigger::Manual {
        // Any other run has a courier beside it, or is one of many rows.
        let warnings = alert::send_left_over(config, &options.workspace, name).await;
        report.warnings.extend(warnings);
    }

    if let Some(Err(failure)) = memory.map(Memory::store) {
        report.warnings.push(failure.message);
    }
}

/// Gives the report to the program that the config names for this routine, if there is one.
async fn run_after_command(options: &RunOptions, config: &Config, name: &str, report: &mut Report) {
    let Some(command) = config.after.get(name).or(config.after.get("*")) else {
        return;
    };

    let json = serde_json::json!(report).to_string();
    let ran = program::run_with_input(
        command,
        &json,
        name,
        &options.workspace.0,
        AFTER_COMMAND_WITHIN,
    )
    .await;
    if let Err(why) = ran {
        report
            .warnings
            .push(format!("the `after` command failed: {why}"));
    }
}
