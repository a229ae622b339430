//! Shares a routine's heals among workers: they are pulled before a run, and pushed after it.

use serde::Deserialize;
use serde_json::json;

use super::queue::TaskQueue;
use super::shared_store::{self, Change};
use crate::domain::report::Outcome;
use crate::domain::step_cache::{CachedHeal, StepCache};
use crate::store::cache::Cache;

/// A routine's local cache, and the shared store that mirrors it.
pub struct SharedCache<'a> {
    queue: &'a TaskQueue,
    store: String,
    local: Cache,
}

impl<'a> SharedCache<'a> {
    pub fn new(queue: &'a TaskQueue, routine: &str, local: Cache) -> Self {
        Self {
            queue,
            store: format!("lessons/{routine}"),
            local,
        }
    }

    /// Brings the shared entries into the local cache, without the heals that were rejected on this
    /// worker. Returns each step's entry as it was shared.
    pub async fn pull(&self) -> Outcome<Vec<StepCache>> {
        let items = shared_store::read(self.queue, &self.store).await?;
        let rejected = self.local.rejected()?;
        let shared_entry = |hash: &String| StepCache::deserialize(items.get(hash)?).ok();
        let shared: Vec<_> = self.local.step_hashes.iter().map(shared_entry).collect();

        self.local.update(|index, local| {
            if let Some(shared) = &shared[index] {
                local.clone_from(shared);
            }
            let picks = &rejected[index];
            local.heals.retain(|heal| !is_rejected(heal, picks));
        })?;
        Ok(shared.into_iter().map(Option::unwrap_or_default).collect())
    }

    /// Shares each local entry that differs from what was pulled.
    pub async fn push(&self, pulled: &[StepCache]) -> Outcome<()> {
        for (index, local) in self.local.read()?.into_iter().enumerate() {
            if local != pulled[index] {
                let change = Change::set(&self.local.step_hashes[index], json!(local));
                shared_store::write(self.queue, &self.store, change).await?;
            }
        }
        Ok(())
    }
}

fn is_rejected(heal: &CachedHeal, rejected_picks: &[String]) -> bool {
    heal.picks()
        .iter()
        .any(|pick| rejected_picks.contains(pick))
}
