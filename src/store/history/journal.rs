//! The entry of a run that is going on.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use super::{Entry, History, State};
use crate::domain::report::{HealScreenshot, Outcome, Report, StepReport};
use crate::store::config::Retention;
use crate::sys::files;

/// A run's hold on its entry. Dropped without [`Journal::end`], the run counts as cut off.
pub struct Journal {
    history: History,
    entry: Entry,
    live: File,
}

impl Journal {
    /// Writes the entry. Gives `None` if one with its id is there already.
    pub fn begin(history: &History, entry: Entry) -> Outcome<Option<Self>> {
        let [json, live] =
            ["json", "live"].map(|ending| history.path(&entry.routine, &entry.id, ending));
        let begin = || -> io::Result<_> {
            let live = files::open_to_append(&live)?;
            if json.exists() || live.try_lock().is_err() || json.exists() {
                return Ok(None);
            }
            // Only a slot's claim must outlast a power cut. Any other entry is written again before data changes.
            let write = if entry.slots.is_some() {
                files::write
            } else {
                files::write_lightly
            };
            write(&json, serde_json::to_vec(&entry)?)?;
            Ok(Some(Self {
                history: history.clone(),
                entry,
                live,
            }))
        };
        begin().map_err(|error| files::write_failure(&json, &error))
    }

    /// One of this run's files.
    pub fn path(&self, ending: &str) -> PathBuf {
        self.history
            .path(&self.entry.routine, &self.entry.id, ending)
    }

    /// Puts on disk that data may be about to change.
    pub fn changing(&self) -> Outcome<()> {
        let entry = Entry {
            report: Report {
                changed_data: true,
                ..Report::default()
            },
            ..self.entry.clone()
        };
        files::write(&self.path("json"), serde_json::json!(entry).to_string())
            .map_err(|error| files::write_failure(&self.path("json"), &error))
    }

    pub fn step(&self, report: &StepReport) {
        let _ = (&self.live).write_all(format!("{}\n", serde_json::json!(report)).as_bytes());
    }

    /// Writes how the run ended. Trouble with that is a warning in the report.
    pub fn end(&self, report: Report, portraits: &[HealScreenshot], retention: Retention) -> Entry {
        let mut entry = Entry {
            state: State::of(&report),
            report,
            ..self.entry.clone()
        };
        if let Err(error) = self.history.finish(&mut entry, portraits) {
            entry
                .report
                .warnings
                .push(format!("the run's history was not written: {error}"));
        }
        self.history.prune(&entry.routine, retention);
        entry
    }
}
