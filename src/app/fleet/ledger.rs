//! The ledger of keys that a fleet's workers share.

use std::path::Path;

use futures_util::future::{BoxFuture, try_join_all};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::queue::{TaskQueue, temporal_failure};
use super::shared_store::{self, Change, Items};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::ledger::{Ledger, ListName, Mark, Marks};

/// A list is spread over this many stores, since each has a limit on its size.
const SHARDS: u8 = 16;
/// In an owner's store, this hides a key's mark that has no owner, which still counts for others.
const FORGOTTEN: &str = "forgotten";

/// Unlike a file's, its lists are never locked. A key is begun by whoever marks it first.
#[derive(Clone)]
pub struct SharedLedger {
    queue: TaskQueue,
}

impl SharedLedger {
    pub fn new(queue: TaskQueue) -> Self {
        Self { queue }
    }

    /// The marks of a list's owner, over those that have no owner.
    async fn read(&self, list: &ListName) -> Outcome<Marks> {
        let mut items = self.read_shards(&list.title).await?;
        if list.owner.is_some() {
            items.extend(self.read_shards(&shared_name(list)).await?);
        }

        let mut marks = Marks::new();
        for (key, mark) in items.into_iter().filter(|(_, mark)| mark != FORGOTTEN) {
            marks.insert(key, serde_json::from_value(mark).map_err(temporal_failure)?);
        }
        Ok(marks)
    }

    async fn read_shards(&self, name: &str) -> Outcome<Items> {
        let stores: Vec<_> = (0..SHARDS).map(|shard| store_name(name, shard)).collect();
        let reads = stores
            .iter()
            .map(|store| shared_store::read(&self.queue, store));
        Ok(try_join_all(reads).await?.into_iter().flatten().collect())
    }

    async fn write(&self, list: &ListName, key: &str, mark: Option<Mark>) -> Outcome<()> {
        let value = match mark {
            Some(Mark::Begun) => return self.begin(list, key).await,
            None if self.has_unowned_mark(list, key).await? => json!(FORGOTTEN),
            Some(Mark::Done(_)) | None => json!(mark),
        };
        self.send(list, key, Change::set(key, value)).await?;
        Ok(())
    }

    async fn begin(&self, list: &ListName, key: &str) -> Outcome<()> {
        let begin_from = |expected| {
            let change = Change::compare_and_set(key, expected, json!(Mark::Begun));
            self.send(list, key, change)
        };

        let is_new = !self.has_unowned_mark(list, key).await? && begin_from(Value::Null).await?;
        if is_new || begin_from(json!(FORGOTTEN)).await? {
            return Ok(());
        }
        let message = format!("another run has taken {key:?}; it was not repeated");
        Err(Failure::new(FailureKind::TargetBlocked, message))
    }

    /// Whether a key of an owner's list has a mark from before keys had owners.
    async fn has_unowned_mark(&self, list: &ListName, key: &str) -> Outcome<bool> {
        if list.owner.is_none() {
            return Ok(false);
        }
        let store = store_name(&list.title, shard_of(key));
        Ok(shared_store::read(&self.queue, &store)
            .await?
            .contains_key(key))
    }

    async fn send(&self, list: &ListName, key: &str, change: Change) -> Outcome<bool> {
        let store = store_name(&shared_name(list), shard_of(key));
        shared_store::write(&self.queue, &store, change).await
    }
}

impl Ledger for SharedLedger {
    fn marks<'a>(&'a self, list: &'a str) -> BoxFuture<'a, Outcome<Marks>> {
        Box::pin(async move { self.read(&ListName::parse(list)).await })
    }

    fn mark<'a>(
        &'a self,
        list: &'a str,
        key: &'a str,
        mark: Option<Mark>,
    ) -> BoxFuture<'a, Outcome<()>> {
        Box::pin(async move { self.write(&ListName::parse(list), key, mark).await })
    }
}

/// A list's name as every worker spells it. Workers agree on a routine's folder in the workspace,
/// but not on a folder outside it.
fn shared_name(list: &ListName) -> String {
    let mut list = list.clone();
    if let Some(owner) = &mut list.owner {
        let folder = Path::new(&owner.routine).parent();
        owner.routine = match folder.filter(|folder| folder.is_relative()) {
            Some(folder) => folder.to_string_lossy().into_owned(),
            None => "/".to_owned(),
        };
    }
    list.to_string()
}

fn shard_of(key: &str) -> u8 {
    Sha256::digest(key)[0] % SHARDS
}

fn store_name(list: &str, shard: u8) -> String {
    format!("keys/{list}/{shard}")
}
