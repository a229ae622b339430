//! Writes the entry of a run that is going on.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use serde_json::json;

use super::batch::{BatchRecord, RowRecord};
use super::entry::Entry;
use super::folder::{History, STOP_AT_ONCE};
use super::live::{Line, Live, Start};
use super::retention;
use crate::domain::pictures::Pictures;
use crate::domain::report::{Failure, FailureKind, Outcome, Report, StepReport};
use crate::domain::trail::{Place, SentWrite};
use crate::store::config::Retention;
use crate::sys::files;
use crate::sys::sync::lock;

/// Often enough that a person who has pressed Stop sees no wait.
const STOP_POLL_INTERVAL: Duration = Duration::from_millis(200);

/// A run's hold on its entry. If it is dropped without [`Journal::end`], the run counts as cut off.
pub struct Journal {
    history: History,
    entry: Entry,
    /// Locked for as long as the run lasts.
    live_file: File,
    /// What the lines of that file add up to, without a batch's rows: the batch holds those.
    live: Mutex<Live>,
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
            live: Mutex::default(),
        }))
    }

    /// The same for an entry whose id is its own.
    pub fn begin_new(history: &History, entry: Entry) -> Outcome<Self> {
        let taken = || Failure::new(FailureKind::Environment, "another run has this one's id");
        Self::begin(history, entry)?.ok_or_else(taken)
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
            inputs: lock(&self.live).inputs().clone(),
            ..Report::default()
        };

        let path = self.path("json");
        files::write(&path, json!(entry).to_string())
            .map_err(|error| files::write_failure(&path, &error))
    }

    pub fn starts(&self, start: Start) {
        self.add(Line::Starts(start));
    }

    /// Notes where the run is. Fails if it has been asked to stop, and can do so here.
    pub fn begins(&self, place: &Place) -> Outcome<()> {
        self.add(Line::Begins(place.clone()));
        match self.must_stop() {
            true => Err(Failure::stopped()),
            false => Ok(()),
        }
    }

    pub fn sends(&self, write: &SentWrite) {
        self.add(Line::Sends(write.clone()));
    }

    pub fn step(&self, report: &StepReport) {
        self.add(Line::StepEnded(report.clone()));
    }

    /// Notes a batch's row as it would stand if it were cut off now.
    pub fn row_changes(&self, record: RowRecord) {
        self.append(&Line::RowChanges(record));
    }

    pub fn row_ended(&self, record: RowRecord) {
        self.append(&Line::RowEnded(record));
    }

    fn add(&self, line: Line) {
        self.append(&line);
        lock(&self.live).take_in(line);
    }

    fn append(&self, line: &Line) {
        // The final entry has all of it, so losing a line here is no reason to stop.
        let _ = files::append(&self.live_file, format!("{}\n", json!(line)).as_bytes());
    }

    pub fn is_asked_to_stop(&self) -> bool {
        self.path("stop").exists()
    }

    fn must_stop(&self) -> bool {
        let request = fs::read_to_string(self.path("stop"));
        request.is_ok_and(|when| when == STOP_AT_ONCE || lock(&self.live).is_safe_to_stop())
    }

    /// Completes when the run has been asked to stop, and can.
    pub async fn time_to_stop(&self) {
        while !self.must_stop() {
            tokio::time::sleep(STOP_POLL_INTERVAL).await;
        }
    }

    /// Writes how the run ended. Trouble with that is a warning in the report.
    pub fn end(&self, report: Report, pictures: &Pictures, retention: Retention) -> Entry {
        self.finish(self.entry.clone().ended_with(report), pictures, retention)
    }

    /// The same for a batch.
    pub fn end_batch(&self, batch: BatchRecord, report: Report, retention: Retention) -> Entry {
        let entry = Entry {
            batch: Some(batch),
            ..self.entry.clone()
        };
        self.finish(entry.ended_with(report), &Pictures::default(), retention)
    }

    fn finish(&self, mut entry: Entry, pictures: &Pictures, retention: Retention) -> Entry {
        lock(&self.live).complete(&mut entry);
        if let Err(error) = self.history.finish(&mut entry, pictures) {
            let warning = format!("the run's history was not written: {error}");
            entry.report.warnings.push(warning);
        }

        // A batch prunes once, for all its rows.
        if entry.given.batch.is_none() {
            retention::prune(&self.history, &entry.routine, retention);
        }
        entry
    }
}

/// Locks the live file and writes the entry, unless another process is first. Returns the file.
fn claim(entry: &Entry, entry_path: &Path, live_path: &Path) -> io::Result<Option<File>> {
    // Looking before locking keeps a run that was cut off from appearing to be alive.
    if entry_path.exists() {
        return Ok(None);
    }
    let live_file = match files::try_hold(live_path) {
        Ok(file) => file,
        Err(TryLockError::WouldBlock) => return Ok(None),
        Err(TryLockError::Error(error)) => return Err(error),
    };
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
