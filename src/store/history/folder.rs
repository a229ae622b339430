//! The history's files: reading entries, finishing them, and noting what a person decided.

use std::path::{Path, PathBuf};
use std::{fs, io};

use chrono::{DateTime, Utc};

use super::concern::{Concern, Resolution, Settlement};
use super::entry::{Entry, SLOT_ID_MARKER, State};
use super::html;
use super::live::Live;
use crate::domain::pictures::Pictures;
use crate::domain::report::{Failure, Outcome};
use crate::store::workspace::Workspace;
use crate::sys::os;
use crate::sys::{clock, files};

/// The extensions of a run's files. The entry is deleted last, since it is how the rest are found.
const RUN_FILES: [&str; 6] = ["html", "png", "csv", "stop", "live", "json"];

/// What `ID.stop` holds if the run is not to wait for a safe moment.
pub(super) const STOP_AT_ONCE: &str = "now";

/// A workspace's history.
#[derive(Clone, Debug)]
pub struct History {
    workspace: Workspace,
}

/// An entry's file that is there, and can't be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the history file {} can't be read: {why}", path.display())]
pub struct Unreadable {
    pub path: PathBuf,
    why: String,
}

impl History {
    pub fn of(workspace: &Workspace) -> Self {
        Self {
            workspace: workspace.clone(),
        }
    }

    pub(super) fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// One of a run's files.
    pub fn path(&self, routine: &str, id: &str, extension: &str) -> PathBuf {
        let name = format!("{}.{extension}", files::safe_name(id));
        self.folder(routine).join(name)
    }

    /// The routines that have run.
    pub fn routines(&self) -> Vec<String> {
        stems_descending(&self.root(), "")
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

    /// The entry with this id, if it is there and can be read.
    pub fn entry(&self, routine: &str, id: &str) -> Option<Entry> {
        self.read(routine, id).ok()?
    }

    /// An entry as it stands: with the steps so far if it is running, and as cut off if nothing
    /// runs it any more.
    pub fn read(&self, routine: &str, id: &str) -> Result<Option<Entry>, Unreadable> {
        let is_running = |entry: &Entry| entry.state == State::Running;
        let stored = self.read_stored(routine, id)?;
        if !stored.as_ref().is_some_and(is_running) {
            return Ok(stored);
        }

        let live_file = self.path(routine, id, "live");
        let is_alive = os::fs::is_held(&live_file);
        let (live, steps) = Live::read(&live_file);

        // The run may have ended normally since the first read, which also releases its lock.
        Ok(match self.read_stored(routine, id)? {
            Some(mut entry) if is_running(&entry) => {
                entry.report.steps = steps;
                Some(match is_alive {
                    true => live.running(entry),
                    false => live.cut_off(entry),
                })
            }
            ended => ended,
        })
    }

    /// A run's HTML report: the one that was written, or else one of how the run stands.
    pub fn page(&self, routine: &str, id: &str) -> Option<String> {
        if let Ok(page) = fs::read_to_string(self.path(routine, id, "html")) {
            return Some(page);
        }
        let entry = self.entry(routine, id)?;
        Some(html::report(&entry, &Pictures::default(), &self.workspace))
    }

    /// The entry of the latest slot that has one.
    pub fn last_scheduled(&self, routine: &str) -> Option<Entry> {
        let ids = self.ids(routine);
        let id = ids.iter().find(|id| id.contains(SLOT_ID_MARKER))?;
        self.read_stored(routine, id).ok()?
    }

    pub fn last_slot(&self, routine: &str) -> Option<DateTime<Utc>> {
        Some(self.last_scheduled(routine)?.slots?.last)
    }

    /// Finishes the entry of each run that was cut off, and returns those entries.
    pub fn recover(&self) -> Vec<Entry> {
        let mut recovered = Vec::new();
        for routine in self.routines() {
            for id in stems_descending(&self.folder(&routine), ".live") {
                let _lock = files::lock_folder_of(&self.path(&routine, &id, "json"));
                recovered.extend(self.finish_cut_off(&routine, &id));
            }
        }
        recovered
    }

    /// Writes an entry that has ended, and its HTML report, whose path it puts into the entry.
    pub fn finish(&self, entry: &mut Entry, pictures: &Pictures) -> io::Result<()> {
        let page = self.path(&entry.routine, &entry.id, "html");
        files::write_unsynced(&page, html::report(entry, pictures, &self.workspace))?;
        entry.report.page = Some(page);

        self.write(entry)?;

        for extension in ["live", "stop"] {
            // An entry that never ran, such as a missed slot's, has neither.
            let _ = fs::remove_file(self.path(&entry.routine, &entry.id, extension));
        }
        Ok(())
    }

    /// Notes in an entry what a person has decided about it.
    pub fn settle(&self, entry: &Entry, concern: &Concern, how: Resolution) -> Outcome<()> {
        self.change(entry, |stored| {
            stored.settled.push(Settlement {
                concern: concern.clone(),
                how,
                at: clock::now(),
            });
            Ok(())
        })
    }

    /// Changes an entry that has ended, as it is stored by now.
    pub fn change(
        &self,
        entry: &Entry,
        change: impl FnOnce(&mut Entry) -> Outcome<()>,
    ) -> Outcome<()> {
        let (routine, id) = (&entry.routine, &entry.id);
        let path = self.path(routine, id, "json");
        let failed = |error| files::write_failure(&path, &error);
        let _lock = files::lock_folder_of(&path).map_err(failed)?;

        let stored = self.finish_cut_off(routine, id);
        // Retention may have been first, with an earlier run of the same concern.
        let Some(mut stored) = stored.or_else(|| self.entry(routine, id)) else {
            return Ok(());
        };
        change(&mut stored)?;
        self.write(&stored).map_err(failed)
    }

    /// Writes the HTML report of an entry that has no pictures anew.
    pub fn write_page(&self, entry: &Entry) -> Outcome<()> {
        let path = self.path(&entry.routine, &entry.id, "html");
        let page = html::report(entry, &Pictures::default(), &self.workspace);
        files::write_unsynced(&path, page).map_err(|error| files::write_failure(&path, &error))
    }

    /// Asks a run to stop, in whichever process it is: at the next safe moment, or at once.
    pub fn ask_to_stop(&self, routine: &str, id: &str, at_once: bool) -> Outcome<()> {
        if !os::fs::is_held(&self.path(routine, id, "live")) {
            return Err(Failure::usage("that run has ended already"));
        }
        let path = self.path(routine, id, "stop");
        files::write_unsynced(&path, if at_once { STOP_AT_ONCE } else { "" })
            .map_err(|error| files::write_failure(&path, &error))
    }

    pub fn is_asked_to_stop(&self, routine: &str, id: &str) -> bool {
        self.path(routine, id, "stop").exists()
    }

    fn root(&self) -> PathBuf {
        self.workspace.runs().join("history")
    }

    pub(super) fn folder(&self, routine: &str) -> PathBuf {
        self.root().join(files::safe_name(routine))
    }

    fn write(&self, entry: &Entry) -> io::Result<()> {
        let path = self.path(&entry.routine, &entry.id, "json");
        files::write(&path, serde_json::to_vec(entry)?)
    }

    /// An entry as its file has it.
    fn read_stored(&self, routine: &str, id: &str) -> Result<Option<Entry>, Unreadable> {
        let path = self.path(routine, id, "json");
        let unreadable = |why: String| Unreadable {
            path: path.clone(),
            why,
        };
        let bytes = match fs::read(&path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(unreadable(error.to_string())),
        };

        let mut entry: Entry = serde_json::from_slice(&bytes)
            .map_err(|error| unreadable(format!("it is damaged ({error})")))?;
        if entry.version > Entry::VERSION {
            return Err(unreadable("it is from a newer retread".to_owned()));
        }
        // Some stored entries of missed slots have the time at which that was noticed.
        if let (State::Missed, Some(slots)) = (entry.state, entry.slots) {
            entry.began = slots.first;
        }
        Ok(Some(entry))
    }

    /// Finishes the entry of a run whose file says that it is running, and which is not.
    fn finish_cut_off(&self, routine: &str, id: &str) -> Option<Entry> {
        if self.read_stored(routine, id).ok()??.state != State::Running {
            return None;
        }
        let mut entry = self.entry(routine, id)?;
        // One with a page has ended by itself meanwhile.
        if entry.state == State::Running || entry.report.page.is_some() {
            return None;
        }
        self.finish(&mut entry, &Pictures::default()).ok()?;
        Some(entry)
    }

    pub(super) fn delete(&self, routine: &str, id: &str) {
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
