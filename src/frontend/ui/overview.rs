//! A workspace's routines and their latest runs, as `/api/state` and the metrics give them.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::app::daemon::presence;
use crate::app::inbox::Snapshot;
use crate::domain::routine::{Input, Routine, Timing, goal};
use crate::domain::words::excerpt;
use crate::store::catalogue::ListedRoutine;
use crate::store::history::{Entry, Listing, State, Trigger};
use crate::store::workspace::Workspace;
use crate::sys::clock;

/// How many of each routine's latest runs are shown.
const SHOWN_RUNS: usize = 60;
const SUMMARY_CHARS: usize = 300;

#[derive(Serialize)]
pub struct Overview {
    #[serde(rename = "daemon")]
    pub daemon_is_running: bool,
    pub inbox_items: usize,
    pub routines: Vec<RoutineSummary>,
}

impl Overview {
    pub fn of(workspace: &Workspace, snapshot: &Snapshot) -> Self {
        let summary = |listed: &ListedRoutine| {
            let history = snapshot.history_of(&listed.name);
            let runs = real_runs(&history).take(SHOWN_RUNS);
            let summary = match &listed.loaded {
                Ok(loaded) => RoutineSummary::of_valid(&loaded.expanded.routine),
                Err(failure) => RoutineSummary::of_invalid(failure.message.clone()),
            };
            RoutineSummary {
                name: listed.name.clone(),
                runs: runs.map(RunSummary::from).collect(),
                ..summary
            }
        };
        Self {
            daemon_is_running: presence::is_running(workspace),
            inbox_items: snapshot.items.len(),
            routines: snapshot.routines.iter().map(summary).collect(),
        }
    }
}

/// A routine's runs, newest first. A batch is one of them, and its rows are not.
pub fn runs_of(history: &Listing) -> impl Iterator<Item = &Entry> {
    let entries = history.entries.iter().map(Arc::as_ref);
    entries.filter(|entry| entry.given.batch.is_none())
}

/// The same without dry runs, which say nothing of its health.
pub fn real_runs(history: &Listing) -> impl Iterator<Item = &Entry> {
    runs_of(history).filter(|entry| entry.trigger != Trigger::DryRun)
}

/// How a run stands, as the word on its badge.
pub fn result_of(entry: &Entry) -> &'static str {
    match entry.state {
        State::Passed if entry.report.healed > 0 => "healed",
        state => state.word(),
    }
}

/// A schedule in words, and its next slot unless it is paused.
pub fn describe_schedule(timing: &Timing) -> (String, Option<DateTime<Utc>>) {
    let zone = timing.zone.unwrap_or_else(clock::zone);
    let next = timing.cron.next(zone, clock::now());
    let words = format!("{} ({zone})", timing.cron.in_words());
    (words, next.filter(|_| !timing.paused))
}

#[derive(Default, Serialize)]
pub struct RoutineSummary {
    pub name: String,
    goal: Option<String>,
    /// Why its file is invalid.
    pub problem: Option<String>,
    schedule: Option<String>,
    pub next: Option<DateTime<Utc>>,
    inputs: Vec<InputSummary>,
    /// Each step's goal.
    steps: Vec<String>,
    /// Newest first.
    pub runs: Vec<RunSummary>,
}

impl RoutineSummary {
    fn of_valid(routine: &Routine) -> Self {
        let (schedule, next) = routine.schedule.as_ref().map(describe_schedule).unzip();
        Self {
            goal: routine.goal.clone(),
            schedule,
            next: next.flatten(),
            inputs: routine.inputs.iter().map(InputSummary::from).collect(),
            steps: routine.steps.iter().map(goal::of).collect(),
            ..Self::default()
        }
    }

    fn of_invalid(problem: String) -> Self {
        Self {
            problem: Some(problem),
            ..Self::default()
        }
    }
}

#[derive(Serialize)]
pub struct InputSummary {
    name: String,
    /// Its default.
    value: Option<String>,
    description: Option<String>,
    /// For a date: how it is written.
    format: Option<String>,
}

impl From<&Input> for InputSummary {
    fn from(input: &Input) -> Self {
        Self {
            name: input.name.clone(),
            value: input.default.clone(),
            description: input.description.clone(),
            format: input.format.clone(),
        }
    }
}

#[derive(Clone, Serialize)]
pub struct RunSummary {
    id: String,
    pub state: State,
    trigger: Trigger,
    pub began: DateTime<Utc>,
    pub ms: u64,
    pub healed: usize,
    summary: String,
    /// The number of the last step that has ended.
    reached: usize,
    result: &'static str,
    is_batch: bool,
    /// Whether it failed at a step, which a person could show again.
    has_failed_step: bool,
    /// What a person has decided about it.
    settled: Vec<&'static str>,
}

impl From<&Entry> for RunSummary {
    fn from(entry: &Entry) -> Self {
        let failure = entry.report.error.as_ref();
        Self {
            id: entry.id.clone(),
            state: entry.state,
            trigger: entry.trigger,
            began: entry.began,
            ms: entry.report.ms,
            healed: entry.report.healed,
            summary: excerpt(&entry.summary(), SUMMARY_CHARS),
            reached: entry.report.steps.last().map_or(0, |step| step.step),
            result: result_of(entry),
            is_batch: entry.batch.is_some(),
            has_failed_step: failure.is_some_and(|failure| failure.step.is_some()),
            settled: entry.settled.iter().map(|done| done.how.words()).collect(),
        }
    }
}
