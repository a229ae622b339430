//! The whole history in memory, for whoever asks about it again and again.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::entry::{Entry, State};
use super::folder::{History, Unreadable};
use crate::sys::files::FileVersion;

/// retread replaces a file by renaming, which shows on its folder. An edit in place does not, so
/// every file is looked at this often too.
const LOOK_AT_FILES_EVERY: Duration = Duration::from_secs(5);

/// One routine's history.
#[derive(Clone, Default)]
pub struct Listing {
    /// Newest first, each without its outputs, its rows, and its steps before the last.
    pub entries: Vec<Arc<Entry>>,
    pub unreadable: Vec<Unreadable>,
}

struct SeenFolder {
    version: Option<FileVersion>,
    at: Instant,
    /// The entries that have ended, by id.
    ended: HashMap<String, (Option<FileVersion>, Arc<Entry>)>,
    listing: Arc<Listing>,
}

pub struct Index {
    history: History,
    folders: HashMap<String, SeenFolder>,
}

impl Index {
    pub fn new(history: History) -> Self {
        Self {
            history,
            folders: HashMap::new(),
        }
    }

    /// The history of each routine that has one, by its folder's name.
    pub fn refresh(&mut self) -> HashMap<String, Arc<Listing>> {
        let mut before = std::mem::take(&mut self.folders);
        for routine in self.history.routines() {
            let seen = self.look_at(&routine, before.remove(&routine));
            self.folders.insert(routine, seen);
        }

        let listing = |(name, seen): (&String, &SeenFolder)| (name.clone(), seen.listing.clone());
        self.folders.iter().map(listing).collect()
    }

    /// Has the next refresh look at every file.
    pub fn doubt(&mut self) {
        for seen in self.folders.values_mut() {
            seen.version = None;
        }
    }

    fn look_at(&self, routine: &str, before: Option<SeenFolder>) -> SeenFolder {
        let version = FileVersion::of(&self.history.folder(routine));
        let mut known = match before {
            Some(seen) if seen.is_current(version) => return seen,
            Some(seen) => seen.ended,
            None => HashMap::new(),
        };

        let mut ended = HashMap::new();
        let mut listing = Listing::default();
        for id in self.history.ids(routine) {
            let file_version = FileVersion::of(&self.history.path(routine, &id, "json"));
            let unchanged = known.remove(&id).filter(|(was, _)| *was == file_version);
            let read = match unchanged {
                Some((_, entry)) => Ok(Some(entry)),
                None => (self.history.read(routine, &id)).map(|entry| entry.map(in_brief)),
            };

            match read {
                Ok(Some(entry)) => {
                    if entry.state != State::Running {
                        ended.insert(id, (file_version, entry.clone()));
                    }
                    listing.entries.push(entry);
                }
                Ok(None) => {}
                Err(unreadable) => listing.unreadable.push(unreadable),
            }
        }
        SeenFolder {
            version,
            at: Instant::now(),
            ended,
            listing: Arc::new(listing),
        }
    }
}

impl SeenFolder {
    fn is_current(&self, version: Option<FileVersion>) -> bool {
        let is_at_rest = self.ended.len() == self.listing.entries.len();
        is_at_rest && self.version == version && self.at.elapsed() < LOOK_AT_FILES_EVERY
    }
}

fn in_brief(mut entry: Entry) -> Arc<Entry> {
    let report = &mut entry.report;
    report.steps = Vec::from_iter(report.steps.pop());
    report.outputs.clear();
    report.downloads = Vec::new();
    if let Some(batch) = &mut entry.batch {
        batch.rows = Vec::new();
    }
    Arc::new(entry)
}
