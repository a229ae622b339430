//! Watches `routines/`, and claims the slots that are due.

use std::collections::HashMap;
use std::fs::{self, File};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::cursor::ScheduleCursor;
use crate::app::alert;
use crate::domain::pictures::Pictures;
use crate::domain::report::{Failure, FailureKind, Outcome, Report};
use crate::domain::routine::Timing;
use crate::domain::schedule;
use crate::domain::schedule::Slots;
use crate::store::history::{Entry, History, Journal, Trigger};
use crate::store::workspace::{RoutineFile, Workspace, name_of};
use crate::sys::clock;
use crate::sys::files::{self, FileVersion};

/// Work that the scheduler hands out.
pub enum Task<'a> {
    /// Log an entry that has ended, and send its alerts.
    Announce(Box<Entry>),
    Run(Box<ClaimedSlot<'a>>),
}

/// A slot that this daemon has claimed, with all that its run must hold.
pub struct ClaimedSlot<'a> {
    pub file: Arc<RoutineFile>,
    pub timing: Timing,
    pub slots: Slots,
    pub journal: Journal,
    /// The routine's run lock, held exclusively.
    pub run_lock: File,
    /// One of the `--jobs` permits.
    pub permit: SemaphorePermit<'a>,
}

/// A routine's file as it was last read.
struct WatchedFile {
    version: Option<FileVersion>,
    /// `None` if it is invalid or has no schedule.
    scheduled: Option<ScheduledRoutine>,
}

struct ScheduledRoutine {
    file: Arc<RoutineFile>,
    timing: Timing,
    /// When it must next be looked at, if ever.
    next_slot: Option<DateTime<Utc>>,
    /// When a due slot began to wait for a permit. That wait does not make it late.
    queued_since: Option<DateTime<Utc>>,
}

pub struct Scheduler<'a> {
    workspace: &'a Workspace,
    history: &'a History,
    permits: &'a Semaphore,
    log: fn(String),
    watched: HashMap<PathBuf, WatchedFile>,
    /// Why each routine's last claim failed, so that the same error is announced only once.
    claim_errors: HashMap<PathBuf, String>,
    /// What the next [`Scheduler::poll`] returns.
    tasks: Vec<Task<'a>>,
}

impl WatchedFile {
    fn next_slot(&self) -> Option<DateTime<Utc>> {
        self.scheduled.as_ref()?.next_slot
    }
}

impl<'a> Scheduler<'a> {
    pub fn new(
        workspace: &'a Workspace,
        history: &'a History,
        permits: &'a Semaphore,
        log: fn(String),
    ) -> Self {
        Self {
            workspace,
            history,
            permits,
            log,
            watched: HashMap::new(),
            claim_errors: HashMap::new(),
            tasks: Vec::new(),
        }
    }

    /// Finishes the entries of runs that were cut off, and has the scheduled ones announced. So is a
    /// failure that the last daemon did not live to tell.
    pub fn recover(&mut self) {
        let mut untold = self.history.recover();
        untold.retain(|entry| entry.trigger == Trigger::Schedule);

        for routine in self.history.routines() {
            let last = self.history.last_scheduled(&routine).filter(|last| {
                let is_listed =
                    |entry: &Entry| (&entry.routine, &entry.id) == (&last.routine, &last.id);
                alert::is_untold(self.workspace, last) && !untold.iter().any(is_listed)
            });
            untold.extend(last);
        }
        untold.into_iter().for_each(|entry| self.announce(entry));
    }

    /// Reads the routines that have changed, claims what is due, and returns the work to do.
    pub fn poll(&mut self) -> Vec<Task<'a>> {
        let mut paths = self.workspace.routines();
        self.watched.retain(|path, _| paths.contains(path));
        // What has waited longest gets the next free permit.
        paths.sort_by_key(|path| self.watched.get(path).and_then(WatchedFile::next_slot));

        for path in paths {
            self.poll_file(path);
        }
        mem::take(&mut self.tasks)
    }

    /// How long it is until the soonest slot that is still to come.
    pub fn time_to_next_slot(&self) -> Option<Duration> {
        let now = clock::now();
        let slots = self.watched.values().filter_map(WatchedFile::next_slot);
        slots.filter_map(|slot| (slot - now).to_std().ok()).min()
    }

    fn poll_file(&mut self, path: PathBuf) {
        let version = FileVersion::of(&path);
        let mut watched = match self.watched.remove(&path) {
            Some(unchanged) if unchanged.version == version => unchanged,
            _ => WatchedFile {
                version,
                scheduled: self.read_schedule(&path),
            },
        };

        let claimed = match &mut watched.scheduled {
            Some(routine) => self.claim_due_slots(routine),
            None => Ok(()),
        };
        match claimed {
            Ok(()) => {
                self.claim_errors.remove(&path);
            }
            Err(failure) => self.report_claim_error(&path, failure.message),
        }
        self.watched.insert(path, watched);
    }

    fn read_schedule(&mut self, path: &Path) -> Option<ScheduledRoutine> {
        let file = match self.workspace.load_file(path.to_owned()) {
            Ok(file) => file,
            Err(failure) => {
                self.report_invalid_routine(path, *failure);
                return None;
            }
        };
        let name = file.name();
        let Some(timing) = file.routine.active_schedule().cloned() else {
            ScheduleCursor::of(self.workspace, &name).remove();
            return None;
        };

        let zone = zone_of(&timing);
        (self.log)(format!("{name}: {} ({zone})", timing.cron.in_words()));
        Some(ScheduledRoutine {
            file: Arc::new(file),
            timing,
            // It is looked at straight away, since it may have missed slots.
            next_slot: Some(DateTime::<Utc>::MIN_UTC),
            queued_since: None,
        })
    }

    /// An invalid routine that seems to have a schedule counts as a failed run, since somebody
    /// expects it to run. Any other is only logged.
    fn report_invalid_routine(&mut self, path: &Path, failure: Failure) {
        let name = name_of(path);
        let seems_scheduled = ScheduleCursor::of(self.workspace, &name).exists()
            || fs::read_to_string(path).is_ok_and(|text| text.contains("schedule"));
        if !seems_scheduled {
            (self.log)(format!("{name}: {failure}"));
            return;
        }

        let mut entry = failed_entry(&name, failure);
        // The alert goes out whether or not the history can be written.
        let _ = self.history.finish(&mut entry, &Pictures::default());
        self.announce(entry);
    }

    fn report_claim_error(&mut self, path: &Path, message: String) {
        let previous = self.claim_errors.insert(path.to_owned(), message.clone());
        if previous.as_ref() != Some(&message) {
            let failure = Failure::new(FailureKind::Environment, message);
            self.announce(failed_entry(&name_of(path), *failure));
        }
    }

    /// Claims a routine's due slot, and notes its missed ones. While the routine is running or no
    /// permit is free, it claims nothing, and the next poll tries again.
    fn claim_due_slots(&mut self, routine: &mut ScheduledRoutine) -> Outcome<()> {
        let now = clock::now();
        if routine.next_slot.is_none_or(|slot| slot > now) {
            return Ok(());
        }

        let name = routine.file.name();
        let timing = &routine.timing;
        let zone = zone_of(timing);
        let run_lock = self.workspace.open_run_lock(&name)?;

        // After a crash between a claim and the cursor's update, the history is further on.
        let cursor = ScheduleCursor::of(self.workspace, &name);
        let schedule_text = format!("{} {zone}", timing.cron);
        let last_claimed = self.history.last_slot(&name).unwrap_or_default();
        let handled = cursor.read_or_start(&schedule_text, now)?.max(last_claimed);
        if run_lock.try_lock().is_err() {
            return Ok(());
        }

        let noticed = *routine.queued_since.get_or_insert(now);
        let due = schedule::due(&timing.cron, zone, timing.skips_missed, handled, noticed);
        let runnable = match due.run {
            Some(slot) => match self.permits.try_acquire() {
                Ok(permit) => Some((slot, permit)),
                Err(_) => return Ok(()),
            },
            None => None,
        };

        if let Some(missed) = due.missed {
            self.report_missed(&name, missed)?;
        }
        if let Some((slot, permit)) = runnable {
            self.claim(routine, slot, run_lock, permit)?;
        }

        let handled = handled.max(noticed);
        routine.next_slot = timing.cron.next(zone, handled);
        routine.queued_since = None;
        cursor.write(&schedule_text, handled)
    }

    fn report_missed(&mut self, routine: &str, slots: Slots) -> Outcome<()> {
        let mut entry = Entry::missed(routine, slots);
        self.history
            .finish(&mut entry, &Pictures::default())
            .map_err(|error| files::write_failure(&self.workspace.runs(), &error))?;
        self.announce(entry);
        Ok(())
    }

    /// Writes a slot's entry and has it run, unless it has an entry already.
    fn claim(
        &mut self,
        routine: &ScheduledRoutine,
        slot: DateTime<Utc>,
        run_lock: File,
        permit: SemaphorePermit<'a>,
    ) -> Outcome<()> {
        let slots = Slots::single(slot);
        let entry = Entry::for_slots(&routine.file.name(), slots, 1);

        if let Some(journal) = Journal::begin(self.history, entry)? {
            self.tasks.push(Task::Run(Box::new(ClaimedSlot {
                file: routine.file.clone(),
                timing: routine.timing.clone(),
                slots,
                journal,
                run_lock,
                permit,
            })));
        }
        Ok(())
    }

    fn announce(&mut self, entry: Entry) {
        self.tasks.push(Task::Announce(Box::new(entry)));
    }
}

fn zone_of(timing: &Timing) -> Tz {
    timing.zone.unwrap_or_else(clock::zone)
}

/// The entry of a scheduled run that could not begin.
fn failed_entry(routine: &str, failure: Failure) -> Entry {
    Entry::new(routine, Trigger::Schedule).ended_with(Report::refused(failure))
}
