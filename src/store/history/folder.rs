//! The history's files: reading entries, finishing them, and deleting old ones.

use std::path::{Path, PathBuf};
use std::{fs, io};

use chrono::{DateTime, TimeDelta, Utc};

use super::entry::{Entry, SLOT_ID_MARKER, State, Trigger, id_prefix};
use super::html;
use crate::domain::report::{Failure, FailureKind, HealScreenshot, StepReport};
use crate::store::config::Retention;
use crate::store::workspace::Workspace;
use crate::sys::{clock, files};

/// The extensions of a run's files. The entry is deleted last, since it is how the rest are found.
const RUN_FILES: [&str; 4] = ["html", "png", "live", "json"];

/// A workspace's history.
#[derive(Clone, Debug)]
pub struct History {
    root: PathBuf,
}

impl History {
    pub fn of(workspace: &Workspace) -> Self {
        Self {
            root: workspace.runs().join("history"),
        }
    }

    /// One of a run's files.
    pub fn path(&self, routine: &str, id: &str, extension: &str) -> PathBuf {
        let name = format!("{}.{extension}", files::safe_name(id));
        self.folder(routine).join(name)
    }

    /// The routines that have run.
    pub fn routines(&self) -> Vec<String> {
        stems_descending(&self.root, "")
    }

    /// The ids of a routine's entries, newest first.
    pub fn ids(&self, routine: &str) -> Vec<String> {
        stems_descending(&self.folder(routine), ".json")
    }

    /// A routine's entries, newest first.
    pub fn entries<'a>(&'a self, routine: &'a str) -> impl Iterator<Item = Entry> + 'a {
        self.ids(routine)
            .into_iter()
            .filter_map(move |id| self.entry(routine, &id))
    }

    /// An entry as it stands: with the steps so far if it is running, and as cut off if nothing
    /// runs it any more.
    pub fn entry(&self, routine: &str, id: &str) -> Option<Entry> {
        let entry = self.read_stored(routine, id)?;
        if entry.state != State::Running {
            return Some(entry);
        }

        let live_file = self.path(routine, id, "live");
        let is_alive = files::is_locked(&live_file);
        let steps = read_live_steps(&live_file);

        // The run may have ended normally since the first read, which also releases its lock.
        let mut entry = self.read_stored(routine, id)?;
        if entry.state == State::Running {
            entry.report.steps = steps;
            if !is_alive {
                mark_cut_off(&mut entry);
            }
        }
        Some(entry)
    }

    /// A run's HTML report: the one that was written, or else one of how the run stands.
    pub fn page(&self, routine: &str, id: &str) -> Option<String> {
        if let Ok(page) = fs::read_to_string(self.path(routine, id, "html")) {
            return Some(page);
        }
        let entry = self.entry(routine, id)?;
        Some(html::report(&entry, &[]))
    }

    /// The latest slot that has an entry.
    pub fn last_slot(&self, routine: &str) -> Option<DateTime<Utc>> {
        let ids = self.ids(routine);
        let id = ids.iter().find(|id| id.contains(SLOT_ID_MARKER))?;
        let slots = self.read_stored(routine, id)?.slots?;
        Some(slots.last)
    }

    /// Finishes the entry of each run that was cut off, and returns those entries.
    pub fn recover(&self) -> Vec<Entry> {
        let mut recovered = Vec::new();
        for routine in self.routines() {
            for id in stems_descending(&self.folder(&routine), ".live") {
                let Some(mut entry) = self.cut_off_entry(&routine, &id) else {
                    continue;
                };
                if self.finish(&mut entry, &[]).is_ok() {
                    recovered.push(entry);
                }
            }
        }
        recovered
    }

    /// Writes an entry that has ended, and its HTML report, whose path it puts into the entry.
    pub fn finish(&self, entry: &mut Entry, screenshots: &[HealScreenshot]) -> io::Result<()> {
        let page = self.path(&entry.routine, &entry.id, "html");
        files::write_unsynced(&page, html::report(entry, screenshots))?;
        entry.report.page = Some(page);

        let entry_file = self.path(&entry.routine, &entry.id, "json");
        files::write(&entry_file, serde_json::to_vec(entry)?)?;

        // An entry that never ran, such as a missed slot's, has no live file.
        let _ = fs::remove_file(self.path(&entry.routine, &entry.id, "live"));
        Ok(())
    }

    /// Deletes a routine's oldest entries with their reports. The newest always stays. Downloads
    /// are elsewhere, and are never touched.
    pub fn prune(&self, routine: &str, retention: Retention) {
        let oldest_kept = clock::now()
            .checked_sub_signed(TimeDelta::days(retention.days.into()))
            .map(id_prefix)
            .unwrap_or_default();
        let mut failed_rows_kept = 0;

        for (newer_entries, id) in self.ids(routine).iter().enumerate().skip(1) {
            let is_expired = *id < oldest_kept;
            if !is_expired && newer_entries < retention.runs {
                continue;
            }

            // A long batch must not push out the reports of its own rows that need a look, so
            // those have an allowance of their own.
            let entry = self.entry(routine, id);
            let is_failed_row = entry
                .as_ref()
                .is_some_and(|entry| entry.trigger == Trigger::Row && !entry.report.passed());
            let is_running = entry.is_some_and(|entry| entry.state == State::Running);

            if is_failed_row && !is_expired && failed_rows_kept < retention.runs {
                failed_rows_kept += 1;
            } else if !is_running {
                self.delete(routine, id);
            }
        }
    }

    fn folder(&self, routine: &str) -> PathBuf {
        self.root.join(files::safe_name(routine))
    }

    /// An entry as its file has it, unless that is damaged or from a newer release.
    fn read_stored(&self, routine: &str, id: &str) -> Option<Entry> {
        let bytes = fs::read(self.path(routine, id, "json")).ok()?;
        let entry: Entry = serde_json::from_slice(&bytes).ok()?;
        (entry.version <= Entry::VERSION).then_some(entry)
    }

    /// The entry of a run whose file says that it is running, and which is not.
    fn cut_off_entry(&self, routine: &str, id: &str) -> Option<Entry> {
        if self.read_stored(routine, id)?.state != State::Running {
            return None;
        }
        self.entry(routine, id)
            .filter(|entry| entry.state != State::Running)
    }

    fn delete(&self, routine: &str, id: &str) {
        for extension in RUN_FILES {
            // Most runs have only some of these files.
            let _ = fs::remove_file(self.path(routine, id, extension));
        }
    }
}

/// The names in a folder that end with `suffix`, without it, in descending order. Hidden files,
/// which include those that are being written, are left out.
fn stems_descending(folder: &Path, suffix: &str) -> Vec<String> {
    let mut stems: Vec<String> = files::paths_in(folder)
        .iter()
        .filter_map(|path| path.file_name()?.to_str()?.strip_suffix(suffix))
        .filter(|stem| !stem.starts_with('.'))
        .map(str::to_owned)
        .collect();
    stems.sort_unstable_by(|one, other| other.cmp(one));
    stems
}

fn read_live_steps(live_file: &Path) -> Vec<StepReport> {
    let text = fs::read_to_string(live_file).unwrap_or_default();
    text.lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}

fn mark_cut_off(entry: &mut Entry) {
    let message = if entry.report.changed_data {
        "the run was cut off after a step that changes data; check the site"
    } else {
        "the run was cut off before any step that changes data"
    };
    entry.report.error = Some(*Failure::new(FailureKind::Interrupted, message));
    entry.state = State::of(&entry.report);
}
