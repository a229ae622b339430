//! Writes the entry of a run that is going on.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::entry::Entry;
use super::folder::History;
use crate::domain::report::{HealScreenshot, Outcome, Report, StepReport};
use crate::store::config::Retention;
use crate::sys::files;

/// A run's hold on its entry. If it is dropped without [`Journal::end`], the run counts as cut off.
pub struct Journal {
    history: History,
    entry: Entry,
    /// Locked for as long as the run lasts. It holds a JSON line for each step so far.
    live_file: File,
}

impl Journal {
    /// Writes the entry. Gives `None` if one with its id is there already.
    pub fn begin(history: &History, entry: Entry) -> Outcome<Option<Self>> {
        let entry_path = history.path(&entry.routine, &entry.id, "json");
        let live_path = history.path(&entry.routine, &entry.id, "live");

        let claimed = claim(&entry, &entry_path, &live_path)
            .map_err(|error| files::write_failure(&entry_path, &error))?;
        Ok(claimed.map(|live_file| Self {
            history: history.clone(),
            entry,
            live_file,
        }))
    }

    /// The run as it began.
    pub fn entry(&self) -> Entry {
        self.entry.clone()
    }

    /// One of this run's files.
    pub fn path(&self, extension: &str) -> PathBuf {
        self.history
            .path(&self.entry.routine, &self.entry.id, extension)
    }

    /// Puts on disk that data may be about to change.
    pub fn changing(&self) -> Outcome<()> {
        let mut entry = self.entry.clone();
        entry.report = Report {
            changed_data: true,
            ..Report::default()
        };

        let path = self.path("json");
        files::write(&path, json!(entry).to_string())
            .map_err(|error| files::write_failure(&path, &error))
    }

    /// Adds a step that has ended, for whoever looks at the run before it ends.
    pub fn step(&self, report: &StepReport) {
        let line = format!("{}\n", json!(report));
        // The final entry has every step, so losing a line here is no reason to stop.
        let _ = (&self.live_file).write_all(line.as_bytes());
    }

    /// Writes how the run ended. Trouble with that is a warning in the report.
    pub fn end(
        &self,
        report: Report,
        screenshots: &[HealScreenshot],
        retention: Retention,
    ) -> Entry {
        let mut entry = self.entry.clone().ended_with(report);
        if let Err(error) = self.history.finish(&mut entry, screenshots) {
            let warning = format!("the run's history was not written: {error}");
            entry.report.warnings.push(warning);
        }

        self.history.prune(&entry.routine, retention);
        entry
    }
}

/// Locks the live file and writes the entry, unless another process is first. Returns the file.
fn claim(entry: &Entry, entry_path: &Path, live_path: &Path) -> io::Result<Option<File>> {
    let live_file = files::open_to_append(live_path)?;
    // Looking before locking keeps a run that was cut off from appearing to be alive.
    if entry_path.exists() || live_file.try_lock().is_err() {
        return Ok(None);
    }
    // Another process may have both begun and ended between the look and the lock.
    if entry_path.exists() {
        return Ok(None);
    }

    // Only the claim on a slot must outlast a power cut. Any other entry is written again, durably,
    // before data changes.
    let json = serde_json::to_vec(entry)?;
    if entry.slots.is_some() {
        files::write(entry_path, json)?;
    } else {
        files::write_unsynced(entry_path, json)?;
    }
    Ok(Some(live_file))
}
