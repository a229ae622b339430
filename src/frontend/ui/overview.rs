//! How a workspace's routines stand, for the dashboard and for Prometheus.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::time::SystemTime;

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::{Value, json};

use crate::app::daemon::Daemon;
use crate::domain::routine::{Routine, goal};
use crate::store::history::{Entry, History, State, Trigger};
use crate::store::workspace::{Workspace, name_of};
use crate::sys::clock;

/// How many of each routine's latest runs are shown.
const SHOWN_RUNS: usize = 60;

#[derive(Clone, Serialize)]
struct RunLine {
    id: String,
    state: State,
    trigger: Trigger,
    began: DateTime<Utc>,
    ms: u64,
    healed: usize,
    summary: String,
    /// The number of the last step that has ended.
    reached: usize,
}

#[derive(Serialize)]
struct RoutineLine {
    name: String,
    goal: Option<String>,
    /// Why its file is invalid.
    problem: Option<String>,
    schedule: Option<String>,
    next: Option<DateTime<Utc>>,
    inputs: Vec<Value>,
    steps: Vec<String>,
    runs: Vec<RunLine>,
}

#[derive(Serialize)]
pub struct Standing {
    daemon: bool,
    routines: Vec<RoutineLine>,
}

/// What was read for the last look. A file that has not changed, and a run that has ended, are not read again.
#[derive(Default)]
pub struct Overview {
    files: HashMap<(PathBuf, Option<SystemTime>), Result<Routine, String>>,
    runs: HashMap<(String, String), RunLine>,
}

fn line(entry: Entry) -> RunLine {
    let (summary, reached) = (
        crate::domain::words::excerpt(&entry.summary(), 300),
        entry.report.steps.last().map_or(0, |step| step.step),
    );
    RunLine {
        id: entry.id,
        state: entry.state,
        trigger: entry.trigger,
        began: entry.began,
        ms: entry.report.ms,
        healed: entry.report.healed,
        summary,
        reached,
    }
}

impl Overview {
    pub fn state(&mut self, workspace: &Workspace) -> Standing {
        let (history, mut old) = (History::of(workspace), std::mem::take(self));
        let describe = |path: PathBuf| {
            let (name, version) = (
                name_of(&path),
                (
                    path.clone(),
                    path.metadata().and_then(|facts| facts.modified()).ok(),
                ),
            );
            let read = || {
                workspace
                    .load_file(path)
                    .and_then(|file| crate::store::expand::Expanded::of(workspace, &file))
                    .map(|linked| linked.routine)
                    .map_err(|failure| failure.message)
            };
            let loaded = old
                .files
                .remove(&version)
                .filter(Result::is_ok)
                .unwrap_or_else(read);
            let ids = history.ids(&name).into_iter().take(SHOWN_RUNS);
            let runs: Vec<_> = ids
                .filter_map(|id| {
                    old.runs
                        .remove(&(name.clone(), id.clone()))
                        .or_else(|| history.entry(&name, &id).map(line))
                })
                .filter(|run| run.trigger != Trigger::DryRun)
                .collect();
            self.runs.extend(
                runs.iter()
                    .filter(|run| run.state != State::Running)
                    .map(|run| ((name.clone(), run.id.clone()), run.clone())),
            );
            let (blank, problem) = (Routine::default(), loaded.as_ref().err().cloned());
            let routine = self
                .files
                .entry(version)
                .or_insert(loaded)
                .as_ref()
                .unwrap_or(&blank);
            let timing = routine
                .schedule
                .as_ref()
                .map(|timing| (&timing.cron, timing.zone.unwrap_or_else(clock::zone)));
            RoutineLine {
                name,
                problem,
                runs,
                goal: routine.goal.clone(),
                schedule: timing.map(|(cron, zone)| format!("{} ({zone})", cron.in_words())),
                next: timing.and_then(|(cron, zone)| cron.next(zone, clock::now())),
                inputs: routine
                    .inputs
                    .iter()
                    .map(
                        |input| json!({ "name": input.name, "value": input.default, "description": input.description }),
                    )
                    .collect(),
                steps: routine.steps.iter().map(goal::of).collect(),
            }
        };
        Standing {
            daemon: Daemon::is_running(workspace),
            routines: workspace.routines().into_iter().map(describe).collect(),
        }
    }
}

impl RoutineLine {
    fn last(&self) -> Option<&RunLine> {
        self.runs
            .iter()
            .find(|run| !matches!(run.state, State::Running | State::Missed))
    }
}

impl Standing {
    /// In Prometheus's text format.
    pub fn metrics(&self) -> String {
        type Gauge = (&'static str, &'static str, fn(&RoutineLine) -> Option<f64>);
        let gauges: [Gauge; 8] = [
            ("routine_valid", "Whether its file is valid", |routine| {
                Some(routine.problem.is_none().into())
            }),
            ("running", "Whether it is running", |routine| {
                Some(
                    routine
                        .runs
                        .iter()
                        .any(|run| run.state == State::Running)
                        .into(),
                )
            }),
            (
                "last_run_passed",
                "Whether its last run passed",
                |routine| Some((routine.last()?.state == State::Passed).into()),
            ),
            (
                "last_run_timestamp_seconds",
                "When its last run began",
                |routine| Some(routine.last()?.began.timestamp() as f64),
            ),
            (
                "last_run_duration_seconds",
                "How long its last run took",
                |routine| Some(routine.last()?.ms as f64 / 1000.0),
            ),
            (
                "last_run_healed_steps",
                "How many steps its last run healed",
                |routine| Some(routine.last()?.healed as f64),
            ),
            (
                "last_success_timestamp_seconds",
                "When the last of its recent runs that passed began",
                |routine| {
                    Some(
                        routine
                            .runs
                            .iter()
                            .find(|run| run.state == State::Passed)?
                            .began
                            .timestamp() as f64,
                    )
                },
            ),
            ("next_run_timestamp_seconds", "Its next slot", |routine| {
                Some(routine.next?.timestamp() as f64)
            }),
        ];
        let head = |name: &str, help: &str| {
            format!("# HELP retread_{name} {help}.\n# TYPE retread_{name} gauge\n")
        };
        let mut text = format!(
            "{}retread_daemon_up {}\n",
            head("daemon_up", "Whether a daemon is at work in the workspace"),
            u8::from(self.daemon)
        );
        for (name, help, measure) in gauges {
            text += &head(name, help);
            for (routine, value) in self
                .routines
                .iter()
                .filter_map(|routine| Some((&routine.name, measure(routine)?)))
            {
                let _ = writeln!(
                    text,
                    "retread_{name}{{routine=\"{}\"}} {value}",
                    routine
                        .replace('\\', "\\\\")
                        .replace('"', "\\\"")
                        .replace('\n', "\\n")
                );
            }
        }
        text
    }
}
