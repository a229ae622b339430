//! Gets a run its values, its browser and its cache, and puts them away afterwards.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::{JoinError, JoinHandle};

use super::hints;
use super::job::{IdleJobs, Job};
use super::memory::Memory;
use super::options::RunOptions;
use super::recent_cache::RecentCache;
use super::replay::{self, Replayed};
use crate::agent::solver::AgentSolver;
use crate::agent::tools::Bounds;
use crate::domain::pictures::Pictures;
use crate::domain::report::{Failure, FailureKind, Outcome, Report, Status};
use crate::domain::routine::Routine;
use crate::domain::step_cache::{CacheUpdate, StepCache};
use crate::engine::{Finished, Gate, KeyLists, Plan, Resources, RunValues, Runner};
use crate::model::Model;
use crate::store::cache::{self, Cache, CacheError};
use crate::store::config::Config;
use crate::store::expand::Expanded;
use crate::store::history::{Journal, Start, Trigger};
use crate::store::ledger::{FileLedger, KeyGlance, Mark};
use crate::store::profile;
use crate::store::secrets::Redactor;
use crate::store::workspace::RoutineFile;
use crate::sys::files;

pub struct Executed {
    pub report: Report,
    pub pictures: Pictures,
    /// What it leaves for the next run, if it passed.
    pub memory: Option<Memory>,
}

/// An error means that no step was begun.
pub async fn execute(
    options: &RunOptions,
    file: &RoutineFile,
    config: &Config,
    journal: &Arc<Journal>,
    idle_jobs: Option<Arc<IdleJobs>>,
    stop: impl Future<Output = ()>,
) -> Outcome<Executed> {
    let mut stop = std::pin::pin!(stop);
    let workspace = &options.workspace;
    let (expanded, mut values) = start(options, file, config, journal).await?;
    let routine = &expanded.routine;
    let mut resources = resources(options, file, config).await?;
    let locking = async {
        let run_lock = run_lock(options, file).await?;
        Outcome::Ok((run_lock, key_lists(options, &expanded).await?))
    };
    let (_run_lock, key_lists) = tokio::select! {
        biased;
        locks = locking => locks?,
        () = &mut stop => return Err(Failure::stopped()),
    };

    let inputs = values.values.variables.clone();
    let memory = Memory::recall(options, &file.path, routine, &mut values)?;

    // The cache is read while the browser starts, and written while it closes.
    let cache = Cache::of(workspace, &expanded.sources);
    let rejected = cache.rejected()?;
    let mut job = Job::take(idle_jobs, options, routine, &values).await;
    let reading = job.cache.read(&cache);
    let mut opened = job.open(options, routine, &values).await?;
    let mut warnings = Vec::new();
    let caches = usable_caches(options, reading.await, &mut warnings);

    let plan = Plan::with_history(routine, &caches, &rejected);
    let screenshot = journal.path("png");
    // A row whose job has been signed out begins again, and signs in.
    let replayed = loop {
        let (page, gate) = (&opened.page, gate(options, key_lists.clone(), journal));
        resources.sign_in = job.shared_sign_in(routine);
        let runner = Runner::new(page, &plan, values.clone(), options.mode, gate, resources);
        let replayed = replay::replay(options, routine, page, runner, &screenshot, &mut stop).await;
        if !replayed.must_sign_in() {
            break replayed;
        }

        job.sign_out(options, opened).await;
        resources = self::resources(options, file, config).await?;
        opened = job.open(options, routine, &values).await?;
    };
    let Replayed { result, finished } = replayed;
    let Finished {
        mut report,
        pictures,
        cache_updates,
        values,
        sign_in,
    } = finished;
    report.warnings.splice(0..0, warnings);
    report.inputs = inputs;

    if !cache_updates.is_empty() {
        job.cache = RecentCache::default();
    }
    let storing = store_updates(cache, cache_updates, &values.redactor);
    match result.and_then(|()| check_sent_again(options)) {
        Ok(()) => report.status = Status::Passed,
        Err(failure) => report.error = Some(expanded.with_source_file(*failure)),
    }
    job.end(options, routine, opened, sign_in, &report).await;
    if let Ok(Err(error)) = storing.await {
        note_nothing_kept(&mut report, &error);
    }

    hints::add_command(&mut report, options, &file.path, routine, &values);
    let memory = memory.filter(|_| report.passed() && !options.mode.dry_run);
    Ok(Executed {
        memory: memory.map(|memory| memory.with_final(&values)),
        report: redacted(report, &values.redactor),
        pictures,
    })
}

/// A loop passes without a row that has left its list, and that must not count as sending the row.
fn check_sent_again(options: &RunOptions) -> Outcome<()> {
    let Some(row) = &options.again_key else {
        return Ok(());
    };
    if let Some(Mark::Done(_)) = KeyGlance::new(&options.workspace).mark_of(row) {
        return Ok(());
    }
    let key = &row.key;
    let message = format!("the row {key:?} was not sent again, since its loop did not come to it");
    Err(Failure::new(FailureKind::Expectation, message).hint(
        "It is no longer in the list, or `where` leaves it out. A site often drops a row that has \
         gone through.",
    ))
}

/// Works out the run's steps and values. The journal gets its inputs even if that fails.
async fn start(
    options: &RunOptions,
    file: &RoutineFile,
    config: &Config,
    journal: &Journal,
) -> Outcome<(Expanded, RunValues)> {
    let note_as_given = |routine: &Routine| {
        journal.starts(Start {
            inputs: (options.arguments).shown_inputs(routine, options.workspace.root()),
            ..Start::default()
        });
    };
    let expanded = expand(options, file).inspect_err(|_| note_as_given(&file.routine))?;
    let values = checked_values(options, &expanded, config).await;
    let values = values.inspect_err(|_| note_as_given(&expanded.routine))?;

    journal.starts(Start {
        inputs: values.shown_inputs(),
        written_at: expanded.renumbered_steps(),
    });
    Ok((expanded, values))
}

fn expand(options: &RunOptions, file: &RoutineFile) -> Outcome<Expanded> {
    let mut expanded = Expanded::of(&options.workspace, file)?;
    if options.profile.is_some() {
        expanded.routine.profile.clone_from(&options.profile);
    }
    let Routine {
        browser, profile, ..
    } = &mut expanded.routine;
    browser.skip_media |= options.skips_media;
    profile::lend_user_agent(profile.as_deref(), browser)?;
    Ok(expanded)
}

async fn checked_values(
    options: &RunOptions,
    expanded: &Expanded,
    config: &Config,
) -> Outcome<RunValues> {
    let routine = &expanded.routine;
    let values = RunValues::new(routine, &options.arguments, &options.workspace, config).await;
    let values = values.map_err(|failure| expanded.with_source_file(*failure))?;

    if let Some(bounds) = &options.bounds {
        check_bounds(bounds, routine, &values, &options.workspace.0)?;
    }
    Ok(values)
}

/// An agent chooses the inputs, and must not get past its bounds by way of a routine.
fn check_bounds(
    bounds: &Bounds,
    routine: &Routine,
    values: &RunValues,
    workspace: &Path,
) -> Outcome<()> {
    for step in &routine.steps {
        for file in values.files(step).unwrap_or_default() {
            bounds.file(workspace, &file.to_string_lossy())?;
        }
        if let Some(address) = step
            .address()
            .and_then(|address| values.address(address, "").ok())
        {
            bounds.address(&address, "")?;
        }
    }
    Ok(())
}

async fn resources(
    options: &RunOptions,
    file: &RoutineFile,
    config: &Config,
) -> Outcome<Resources> {
    let workspace = &options.workspace;
    let mut resources = Resources {
        downloads: workspace
            .runs()
            .join("downloads")
            .join(files::safe_name(&file.name())),
        solver: Some(Arc::new(AgentSolver)),
        attendant: options.attendant.clone(),
        ..Resources::default()
    };

    if options.mode.heals && !options.without_model {
        resources.model = Model::configured(config, &workspace.0).await?;
    }
    Ok(resources)
}

/// Runs of a routine share this lock. The daemon holds it alone for a scheduled run, which so
/// overlaps with no other.
async fn run_lock(options: &RunOptions, file: &RoutineFile) -> Outcome<Option<std::fs::File>> {
    if options.trigger == Trigger::Schedule {
        return Ok(None);
    }
    Ok(Some(options.workspace.share_run_lock(&file.name()).await?))
}

/// Waits for any other run that has the same keys, and finds a damaged key file before any step.
async fn key_lists(options: &RunOptions, expanded: &Expanded) -> Outcome<KeyLists> {
    let names = expanded.key_lists(&options.workspace, &options.arguments.site());
    if let Some(ledger) = options.ledger.clone() {
        return Ok(KeyLists { ledger, names });
    }

    let ledger = Arc::new(FileLedger::new(&options.workspace));
    let deadline = options.deadline.unwrap_or(Duration::MAX);
    tokio::time::timeout(deadline, ledger.reserve(names.values()))
        .await
        .map_err(|_| replay::past_deadline(deadline))??;
    Ok(KeyLists { ledger, names })
}

fn gate(options: &RunOptions, key_lists: KeyLists, journal: &Arc<Journal>) -> Gate {
    let mut observers = options.observers.clone();
    observers.push(journal.clone());
    Gate::new(observers, key_lists)
}

/// The cache holds only what can be learned again, so trouble with it is a warning.
fn usable_caches(
    options: &RunOptions,
    read: Result<Result<Vec<StepCache>, CacheError>, JoinError>,
    warnings: &mut Vec<String>,
) -> Vec<StepCache> {
    let mut caches = Vec::new();
    match read {
        Ok(Ok(read)) => caches = read,
        Ok(Err(error)) => warnings.push(error.to_string()),
        Err(_) => warnings.push("the cache could not be read; delete the cache folder".into()),
    }

    if !options.mode.heals {
        for cache in &mut caches {
            cache.heals.clear();
        }
    }
    caches
}

fn store_updates(
    cache: Cache,
    updates: Vec<(usize, CacheUpdate)>,
    redactor: &Redactor,
) -> JoinHandle<Result<(), CacheError>> {
    let updates: Vec<_> = updates
        .into_iter()
        .filter_map(|(step, update)| Some((step, redactor.clean(Some(update))?)))
        .collect();

    cache::in_background(move || {
        if updates.is_empty() {
            return Ok(());
        }
        cache.update(|index, entry| {
            for (_, update) in updates.iter().filter(|(step, _)| *step == index) {
                entry.take_in(update);
            }
        })
    })
}

fn note_nothing_kept(report: &mut Report, error: &CacheError) {
    report
        .warnings
        .push(format!("what this run learned was not kept: {error}"));
    for heal in report
        .steps
        .iter_mut()
        .filter_map(|step| step.heal.as_mut())
    {
        heal.kept = false;
    }
}

/// Paths are retread's own, and hiding a secret that happens to be part of one would break it.
fn redacted(mut report: Report, redactor: &Redactor) -> Report {
    let (downloads, saved) = (report.downloads.clone(), report.saved.clone());
    let screenshot = report
        .error
        .as_ref()
        .and_then(|failure: &Failure| failure.screenshot.clone());
    let saved_unkeyed = report.saved_unkeyed;

    // One by one, since cleaning makes a copy that is many times as large.
    let steps = std::mem::take(&mut report.steps).into_iter();
    let mut report = Report {
        steps: steps.map(|step| redactor.clean(step)).collect(),
        downloads,
        saved,
        saved_unkeyed,
        ..redactor.clean(report)
    };
    if let Some(failure) = &mut report.error {
        failure.screenshot = screenshot;
    }
    report
}
