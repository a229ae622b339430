//! The ledger of keys that a fleet's workers share.

use futures_util::future::{BoxFuture, try_join_all};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::queue::{TaskQueue, temporal_failure};
use super::shared_store::{self, Change};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::ledger::{Ledger, Mark, Marks};

/// A list is spread over this many stores, since each has a limit on its size.
const SHARDS: u8 = 16;

/// Unlike a file's, its lists are never locked. A key is begun by whoever marks it first.
#[derive(Clone)]
pub struct SharedLedger {
    queue: TaskQueue,
}

impl SharedLedger {
    pub fn new(queue: TaskQueue) -> Self {
        Self { queue }
    }

    async fn read(&self, list: &str) -> Outcome<Marks> {
        let stores: Vec<_> = (0..SHARDS).map(|shard| store_name(list, shard)).collect();
        let reads = stores
            .iter()
            .map(|store| shared_store::read(&self.queue, store));
        let shards = try_join_all(reads).await?;

        let mut marks = Marks::new();
        for (key, mark) in shards.into_iter().flatten() {
            marks.insert(key, serde_json::from_value(mark).map_err(temporal_failure)?);
        }
        Ok(marks)
    }

    async fn write(&self, list: &str, key: &str, mark: Option<Mark>) -> Outcome<()> {
        let change = match mark {
            Some(Mark::Begun) => Change::compare_and_set(key, Value::Null, json!(mark)),
            Some(Mark::Done(_)) | None => Change::set(key, json!(mark)),
        };
        let store = store_name(list, Sha256::digest(key)[0] % SHARDS);

        let is_applied = shared_store::write(&self.queue, &store, change).await?;
        if !is_applied {
            let message = format!("another run has taken {key:?}; it was not repeated");
            return Err(Failure::new(FailureKind::TargetBlocked, message));
        }
        Ok(())
    }
}

impl Ledger for SharedLedger {
    fn marks<'a>(&'a self, list: &'a str) -> BoxFuture<'a, Outcome<Marks>> {
        Box::pin(self.read(list))
    }

    fn mark<'a>(
        &'a self,
        list: &'a str,
        key: &'a str,
        mark: Option<Mark>,
    ) -> BoxFuture<'a, Outcome<()>> {
        Box::pin(self.write(list, key, mark))
    }
}

fn store_name(list: &str, shard: u8) -> String {
    format!("keys/{list}/{shard}")
}
