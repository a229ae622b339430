//! The journal of every run: `runs/history/ROUTINE/ID.json`, with its HTML report beside it.
//!
//! An entry is written when its run begins, again before the first step that may change data, and when it ends.
//! Meanwhile the run holds a lock on `ID.live`, so an entry that says "running" with no lock was cut off.

mod html;
mod journal;
mod junit;

use std::fs::File;
use std::path::{Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};
pub use html::{STYLE, escape};
pub use journal::Journal;
pub use junit::junit;
use serde::{Deserialize, Serialize};

use crate::domain::report::{Failure, FailureKind, Report};
use crate::store::config::Retention;
use crate::store::workspace::Workspace;
use crate::sys::clock;
use crate::sys::files;

const VERSION: u64 = 1;

/// What started a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    #[default]
    Manual,
    Schedule,
    /// A row of `--each`.
    Row,
    /// With `--dry-run`, so its passing says nothing of the routine's health.
    DryRun,
    Dashboard,
    Fleet,
}

/// How a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Running,
    Passed,
    Failed,
    /// It was cut off after a step that changes data.
    Uncertain,
    /// Its slots passed with no run.
    Missed,
}

impl State {
    pub fn of(report: &Report) -> Self {
        match report.error.as_ref().map(|failure| failure.kind) {
            None => Self::Passed,
            Some(FailureKind::Uncertain) => Self::Uncertain,
            Some(FailureKind::Interrupted | FailureKind::Environment) if report.changed_data => {
                Self::Uncertain
            }
            Some(_) => Self::Failed,
        }
    }

    pub fn word(self) -> &'static str {
        ["running", "passed", "failed", "uncertain", "missed"][self as usize]
    }
}

/// The slots that an entry stands for: one, or several that were missed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slots {
    pub first: DateTime<Utc>,
    pub last: DateTime<Utc>,
    pub count: usize,
}

/// One run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub retread: u64,
    /// Ids sort by time.
    pub id: String,
    pub routine: String,
    pub trigger: Trigger,
    pub slots: Option<Slots>,
    /// From 1. A later one is a retry.
    pub attempt: u32,
    pub began: DateTime<Utc>,
    pub state: State,
    pub report: Report,
}

fn stamp(time: DateTime<Utc>) -> String {
    time.format("%Y%m%d-%H%M%S-%3f").to_string()
}

impl Entry {
    /// A run that begins now.
    pub fn new(routine: &str, trigger: Trigger) -> Self {
        let began = clock::now();
        let id = format!(
            "{}-{:08x}",
            stamp(began),
            getrandom::u32().unwrap_or(std::process::id())
        );
        Self {
            retread: VERSION,
            id,
            routine: routine.to_owned(),
            trigger,
            slots: None,
            attempt: 1,
            began,
            state: State::Running,
            report: Report::default(),
        }
    }

    /// An attempt at a schedule's slots. Its id is the same in any process, so only one can write it first.
    pub fn for_slots(routine: &str, slots: Slots, attempt: u32) -> Self {
        Self {
            id: format!("{}-slot-{attempt}", stamp(slots.first)),
            slots: Some(slots),
            attempt,
            ..Self::new(routine, Trigger::Schedule)
        }
    }

    /// How it ended, in a line.
    pub fn summary(&self) -> String {
        match (&self.report.error, self.slots) {
            (Some(failure), _) => failure.step.map_or_else(
                || failure.message.clone(),
                |step| format!("step {step}: {failure}"),
            ),
            (None, Some(Slots { count, .. })) if self.state == State::Missed => {
                format!(
                    "{} missed",
                    crate::domain::words::count(count, "scheduled run")
                )
            }
            _ if self.report.healed > 0 => format!(
                "{} healed",
                crate::domain::words::count(self.report.healed, "step")
            ),
            _ => String::new(),
        }
    }
}

/// A workspace's journal.
#[derive(Clone, Debug)]
pub struct History(PathBuf);

fn stems(folder: &Path, ending: &str) -> Vec<String> {
    let names = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let mut stems: Vec<_> = names
        .filter_map(|name| {
            Some(
                name.strip_suffix(ending)
                    .filter(|stem| !stem.starts_with('.'))?
                    .to_owned(),
            )
        })
        .collect();
    stems.sort_unstable_by(|one, other| other.cmp(one));
    stems
}

impl History {
    pub fn of(workspace: &Workspace) -> Self {
        Self(workspace.runs().join("history"))
    }

    fn folder(&self, routine: &str) -> PathBuf {
        self.0.join(files::safe_name(routine))
    }

    /// One of a run's files.
    pub fn path(&self, routine: &str, id: &str, ending: &str) -> PathBuf {
        self.folder(routine)
            .join(format!("{}.{ending}", files::safe_name(id)))
    }

    /// The routines that have run.
    pub fn routines(&self) -> Vec<String> {
        stems(&self.0, "")
    }

    fn stored(&self, routine: &str, id: &str) -> Option<Entry> {
        serde_json::from_slice(&std::fs::read(self.path(routine, id, "json")).ok()?)
            .ok()
            .filter(|entry: &Entry| entry.retread <= VERSION)
    }

    /// An entry as it now stands: with the steps so far if it is running, and as cut off if nothing runs it any more.
    pub fn entry(&self, routine: &str, id: &str) -> Option<Entry> {
        let entry = self.stored(routine, id)?;
        if entry.state != State::Running {
            return Some(entry);
        }
        let live = self.path(routine, id, "live");
        let alive = File::open(&live).is_ok_and(|file| file.try_lock_shared().is_err());
        let steps = std::fs::read_to_string(live)
            .unwrap_or_default()
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect();
        // It may have ended in good order meanwhile.
        let mut entry = self.stored(routine, id)?;
        if entry.state == State::Running {
            entry.report.steps = steps;
            if !alive {
                let when = if entry.report.changed_data {
                    "after a step that changes data; check the site"
                } else {
                    "before any step that changes data"
                };
                entry.report.error = Some(*Failure::new(
                    FailureKind::Interrupted,
                    format!("the run was cut off {when}"),
                ));
                entry.state = State::of(&entry.report);
            }
        }
        Some(entry)
    }

    /// A run's report: the one that was written, or else one of how it stands.
    pub fn page(&self, routine: &str, id: &str) -> Option<String> {
        std::fs::read_to_string(self.path(routine, id, "html"))
            .ok()
            .or_else(|| Some(html::report(&self.entry(routine, id)?, &[])))
    }

    /// The ids of a routine's entries, newest first.
    pub fn ids(&self, routine: &str) -> Vec<String> {
        stems(&self.folder(routine), ".json")
    }

    /// A routine's entries, newest first.
    pub fn entries<'a>(&'a self, routine: &'a str) -> impl Iterator<Item = Entry> + 'a {
        self.ids(routine)
            .into_iter()
            .filter_map(move |id| self.entry(routine, &id))
    }

    /// The latest slot that has an entry.
    pub fn last_slot(&self, routine: &str) -> Option<DateTime<Utc>> {
        let id = self
            .ids(routine)
            .into_iter()
            .find(|id| id.contains("-slot-"))?;
        Some(self.stored(routine, &id)?.slots?.last)
    }

    /// Gives each run that was cut off its last entry and its report, and returns them.
    pub fn recover(&self) -> Vec<Entry> {
        let routines = self.routines();
        let unfinished = routines.iter().flat_map(|routine| {
            stems(&self.folder(routine), ".live")
                .into_iter()
                .map(move |id| (routine, id))
        });
        let cut_off = unfinished
            .filter(|(routine, id)| {
                self.stored(routine, id)
                    .is_some_and(|entry| entry.state == State::Running)
            })
            .filter_map(|(routine, id)| self.entry(routine, &id));
        cut_off
            .filter(|entry| entry.state != State::Running)
            .filter_map(|mut entry| self.finish(&mut entry, &[]).ok().map(|()| entry))
            .collect()
    }

    /// Writes an entry that has ended, with its report.
    pub fn finish(
        &self,
        entry: &mut Entry,
        portraits: &[crate::domain::report::HealScreenshot],
    ) -> std::io::Result<()> {
        let path = |ending| self.path(&entry.routine, &entry.id, ending);
        let (page, json, live) = (path("html"), path("json"), path("live"));
        files::write_lightly(&page, html::report(entry, portraits))?;
        entry.report.page = Some(page);
        files::write(&json, serde_json::to_vec(entry)?)?;
        let _ = std::fs::remove_file(live);
        Ok(())
    }

    /// Deletes a routine's oldest entries with their reports. Downloads are elsewhere, and are never touched.
    pub fn prune(&self, routine: &str, retention: Retention) {
        let oldest = clock::now()
            .checked_sub_signed(TimeDelta::days(retention.days.into()))
            .map(stamp)
            .unwrap_or_default();
        let ids = self.ids(routine).into_iter().enumerate().skip(1);
        let mut spared = 0;
        for (_, id) in ids.filter(|(newer, id)| *newer >= retention.runs || *id < oldest) {
            let entry = self.entry(routine, &id);
            // A long batch must not push out the reports of its own rows that need a look.
            let is_evidence = entry
                .as_ref()
                .is_some_and(|entry| entry.trigger == Trigger::Row && !entry.report.passed());
            if is_evidence && id >= oldest && spared < retention.runs {
                spared += 1;
            } else if entry.is_none_or(|entry| entry.state != State::Running) {
                for ending in ["html", "png", "live", "json"] {
                    let _ = std::fs::remove_file(self.path(routine, &id, ending));
                }
            }
        }
    }
}
