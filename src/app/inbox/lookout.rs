//! Looks a workspace over, and reads again only what has changed since the last look.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::item::{Item, Subject};
use super::{runs, upkeep};
use crate::app::alert::Outbox;
use crate::app::review::{self, ListedHeal};
use crate::domain::report::{Failure, FailureKind, FoundBy, Outcome};
use crate::store::cache;
use crate::store::catalogue::{self, Catalogue, ListedRoutine};
use crate::store::history::{Concern, History, Index, Listing, open_concerns, short_id};
use crate::store::ledger::KeyGlance;
use crate::store::workspace::Workspace;
use crate::sys::files;
use crate::sys::sync::lock;

/// The cache's files don't show whether it has changed, and opening it keeps runs waiting. So it is
/// read after a run that has healed, after an edit, and this often for a `reject` elsewhere.
const READ_HEALS_EVERY: Duration = Duration::from_secs(10);

/// A workspace at one moment.
pub struct Snapshot {
    pub routines: Arc<[ListedRoutine]>,
    histories: HashMap<String, Arc<Listing>>,
    /// With the steps that the agent has found for `do` steps, which need no review.
    pub heals: Vec<ListedHeal>,
    /// The most pressing first.
    pub items: Vec<Item>,
}

/// Its clones share what it has read.
#[derive(Clone)]
pub struct Lookout {
    pub workspace: Workspace,
    readers: Arc<Mutex<Readers>>,
    seen_heals: Arc<Mutex<Option<SeenHeals>>>,
}

struct Readers {
    catalogue: Catalogue,
    index: Index,
    keys: KeyGlance,
}

#[derive(Clone)]
struct SeenHeals {
    occasion: String,
    at: Instant,
    heals: Vec<ListedHeal>,
}

impl Snapshot {
    pub fn history_of(&self, routine: &str) -> Arc<Listing> {
        let listing = self.histories.get(&files::safe_name(routine));
        listing.cloned().unwrap_or_default()
    }

    pub fn routine(&self, name: &str) -> Option<&ListedRoutine> {
        self.routines.iter().find(|routine| routine.name == name)
    }

    /// What changes whenever a run or an edit may have changed the heals.
    fn occasion_for_heals(&self) -> String {
        let of_routine = |routine: &ListedRoutine| {
            let history = self.history_of(&routine.name);
            let mut entries = history.entries.iter();
            let learned = entries.find(|run| run.report.healed > 0 || run.report.model_calls > 0);
            let reading = routine.loaded.as_ref().ok().map(|loaded| loaded.read_at);
            format!("{:?} {reading:?}", learned.map(|entry| &entry.id))
        };
        short_id(&Vec::from_iter(self.routines.iter().map(of_routine)))
    }
}

impl Lookout {
    pub fn new(workspace: &Workspace) -> Self {
        let readers = Readers {
            catalogue: Catalogue::default(),
            index: Index::new(History::of(workspace)),
            keys: KeyGlance::new(workspace),
        };
        Self {
            workspace: workspace.clone(),
            readers: Arc::new(readers.into()),
            seen_heals: Arc::default(),
        }
    }

    pub async fn look(&self) -> Outcome<Snapshot> {
        let workspace = self.workspace.clone();
        let mut snapshot = self
            .with_readers(move |readers| readers.snapshot(&workspace))
            .await?;

        snapshot.heals = self.heals(&snapshot).await;
        let to_review = (snapshot.heals.iter()).filter(|heal| heal.by != FoundBy::Agent);
        snapshot.items.extend(to_review.map(upkeep::heal));
        Ok(snapshot)
    }

    /// Has the next look take nothing for unchanged without asking its file.
    pub async fn doubt(&self) -> Outcome<()> {
        *lock(&self.seen_heals) = None;
        self.with_readers(|readers| readers.index.doubt()).await
    }

    pub async fn with_keys<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut KeyGlance) -> T + Send + 'static,
    ) -> Outcome<T> {
        self.with_readers(|readers| work(&mut readers.keys)).await
    }

    /// Reading many files must not hold up the runs that share this thread.
    async fn with_readers<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Readers) -> T + Send + 'static,
    ) -> Outcome<T> {
        let readers = self.readers.clone();
        let working = tokio::task::spawn_blocking(move || work(&mut lock(&readers)));
        let result = working.await;
        result.map_err(|error| Failure::new(FailureKind::Environment, error))
    }

    /// A cache that can't be read just now leaves the heals as they were last seen.
    async fn heals(&self, snapshot: &Snapshot) -> Vec<ListedHeal> {
        let occasion = snapshot.occasion_for_heals();
        let seen = lock(&self.seen_heals).clone();
        let is_current =
            |seen: &SeenHeals| seen.occasion == occasion && seen.at.elapsed() < READ_HEALS_EVERY;
        let former = match seen {
            Some(seen) if is_current(&seen) => return seen.heals,
            other => other.map(|seen| seen.heals).unwrap_or_default(),
        };

        let (workspace, routines) = (self.workspace.clone(), snapshot.routines.clone());
        let reading = cache::in_background(move || {
            let valid = catalogue::valid(&routines);
            review::list_all(&workspace, &catalogue::files_of(&valid), &valid)
        });
        let heals = reading.await.ok().and_then(Result::ok).unwrap_or(former);
        *lock(&self.seen_heals) = Some(SeenHeals {
            occasion,
            at: Instant::now(),
            heals: heals.clone(),
        });
        heals
    }
}

impl Readers {
    fn snapshot(&mut self, workspace: &Workspace) -> Snapshot {
        let mut snapshot = Snapshot {
            routines: self.catalogue.refresh(workspace).into(),
            histories: self.index.refresh(),
            heals: Vec::new(),
            items: Vec::new(),
        };

        let mut items = self.run_items(&snapshot);
        items.extend(self.bare_keys(&items, &snapshot));
        items.extend(self.damaged_files(workspace, &snapshot));
        items.extend(upkeep::broken_config());
        items.extend(upkeep::stopped_daemon(workspace, &snapshot.routines));
        items.extend(snapshot.routines.iter().filter_map(upkeep::invalid_routine));
        items.extend(upkeep::undelivered_alerts(workspace));

        items.sort_by_cached_key(|item| (item.kind, Reverse(item.at), item.message.clone()));
        snapshot.items = items;
        snapshot
    }

    fn run_items(&mut self, snapshot: &Snapshot) -> Vec<Item> {
        let mut items = Vec::new();
        for Listing { entries, .. } in snapshot.histories.values().map(Arc::as_ref) {
            for open in open_concerns(entries, &mut self.keys) {
                let listed = snapshot.routine(&open.newest.routine);
                let listed = listed.filter(|_| open.newest.given.file.is_none());
                let loaded = listed.and_then(|listed| listed.loaded.as_ref().ok());
                let routine = loaded.map(|loaded| &loaded.expanded.routine);
                items.push(runs::of_concern(&open, entries, routine));
            }
        }
        items
    }

    /// The keys that were left begun, and that no item is about yet.
    fn bare_keys(&mut self, items: &[Item], snapshot: &Snapshot) -> Vec<Item> {
        let mut bare = self.keys.left_begun();
        for item in items {
            if let Subject::Runs(Concern::Key(listed), _) = &item.subject {
                bare.retain(|key| !self.keys.is_same(key, listed));
            }
        }
        let entries = snapshot.histories.values().flat_map(|runs| &runs.entries);
        let item_for = |key| runs::of_bare_key(key, entries.clone().map(Arc::as_ref));
        bare.into_iter().map(item_for).collect()
    }

    fn damaged_files(&mut self, workspace: &Workspace, snapshot: &Snapshot) -> Vec<Item> {
        let mut items = Vec::new();
        for (routine, listing) in &snapshot.histories {
            for file in &listing.unreadable {
                let (path, message) = (file.path.clone(), file.to_string());
                items.push(upkeep::damaged_file(path, message, Some(routine)));
            }
        }
        for path in Outbox(workspace).unreadable() {
            let message = format!("the alert in {} can't be sent", path.display());
            items.push(upkeep::damaged_file(path, message, None));
        }
        for (path, line) in self.keys.damaged() {
            items.push(upkeep::damaged_key_file(&path, line));
        }
        items
    }
}
