//! A workspace's routines and their latest runs, for the dashboard and for Prometheus.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::app::daemon::Daemon;
use crate::domain::report::Outcome;
use crate::domain::routine::{Input, Routine, goal};
use crate::domain::words::excerpt;
use crate::store::expand::Expanded;
use crate::store::history::{Entry, History, State, Trigger};
use crate::store::workspace::{Workspace, name_of};
use crate::sys::clock;

/// How many of each routine's latest runs are shown.
const SHOWN_RUNS: usize = 60;
const SUMMARY_CHARS: usize = 300;

#[derive(Serialize)]
pub struct Overview {
    #[serde(rename = "daemon")]
    pub daemon_is_running: bool,
    pub routines: Vec<RoutineSummary>,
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
        let mut summary = Self {
            goal: routine.goal.clone(),
            inputs: routine.inputs.iter().map(InputSummary::from).collect(),
            steps: routine.steps.iter().map(goal::of).collect(),
            ..Self::default()
        };

        if let Some(schedule) = &routine.schedule {
            let zone = schedule.zone.unwrap_or_else(clock::zone);
            summary.schedule = Some(format!("{} ({zone})", schedule.cron.in_words()));
            summary.next = schedule.cron.next(zone, clock::now());
        }
        summary
    }

    fn of_invalid(problem: String) -> Self {
        Self {
            problem: Some(problem),
            ..Self::default()
        }
    }
}

#[derive(Serialize)]
struct InputSummary {
    name: String,
    /// Its default.
    value: Option<String>,
    description: Option<String>,
}

impl From<&Input> for InputSummary {
    fn from(input: &Input) -> Self {
        Self {
            name: input.name.clone(),
            value: input.default.clone(),
            description: input.description.clone(),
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
}

impl From<Entry> for RunSummary {
    fn from(entry: Entry) -> Self {
        let summary = excerpt(&entry.summary(), SUMMARY_CHARS);
        Self {
            id: entry.id,
            state: entry.state,
            trigger: entry.trigger,
            began: entry.began,
            ms: entry.report.ms,
            healed: entry.report.healed,
            summary,
            reached: entry.report.steps.last().map_or(0, |step| step.step),
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct FileVersion {
    path: PathBuf,
    modified: Option<SystemTime>,
}

#[derive(PartialEq, Eq, Hash)]
struct RunId {
    routine: String,
    id: String,
}

/// What the last overview read. The page asks often, so a valid file that has not changed and a
/// run that has ended are not read again.
#[derive(Default)]
pub struct OverviewCache {
    routines: HashMap<FileVersion, Routine>,
    ended_runs: HashMap<RunId, RunSummary>,
}

impl OverviewCache {
    /// Makes an overview. Afterwards the cache holds only what that overview used.
    pub fn refresh(&mut self, workspace: &Workspace) -> Overview {
        let mut previous = std::mem::take(self);
        let history = History::of(workspace);
        let daemon_is_running = Daemon::is_running(workspace);

        let mut routines = Vec::new();
        for path in workspace.routines() {
            let mut summary = self.summarise_file(&mut previous, workspace, &path);
            summary.name = name_of(&path);
            summary.runs = self.latest_runs(&mut previous, &history, &summary.name);
            routines.push(summary);
        }
        Overview {
            daemon_is_running,
            routines,
        }
    }

    fn summarise_file(
        &mut self,
        previous: &mut Self,
        workspace: &Workspace,
        path: &Path,
    ) -> RoutineSummary {
        let version = FileVersion {
            path: path.to_owned(),
            modified: path
                .metadata()
                .and_then(|metadata| metadata.modified())
                .ok(),
        };
        let loaded = match previous.routines.remove(&version) {
            Some(routine) => Ok(routine),
            None => load_expanded(workspace, path),
        };

        match loaded {
            Ok(routine) => {
                let summary = RoutineSummary::of_valid(&routine);
                self.routines.insert(version, routine);
                summary
            }
            Err(failure) => RoutineSummary::of_invalid(failure.message),
        }
    }

    /// A routine's latest runs, without its dry runs.
    fn latest_runs(
        &mut self,
        previous: &mut Self,
        history: &History,
        routine: &str,
    ) -> Vec<RunSummary> {
        let mut runs = Vec::new();
        for id in history.ids(routine).into_iter().take(SHOWN_RUNS) {
            let run_id = RunId {
                routine: routine.to_owned(),
                id,
            };
            let cached = previous.ended_runs.remove(&run_id);
            let read = || history.entry(routine, &run_id.id).map(RunSummary::from);
            let Some(run) = cached.or_else(read) else {
                continue;
            };
            if run.trigger == Trigger::DryRun {
                continue;
            }

            if run.state != State::Running {
                self.ended_runs.insert(run_id, run.clone());
            }
            runs.push(run);
        }
        runs
    }
}

fn load_expanded(workspace: &Workspace, path: &Path) -> Outcome<Routine> {
    let file = workspace.load_file(path.to_owned())?;
    Ok(Expanded::of(workspace, &file)?.routine)
}
