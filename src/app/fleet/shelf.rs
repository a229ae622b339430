//! What workers share: small maps, each kept by a workflow that never ends.

use std::collections::BTreeMap;

use futures_util::future::{BoxFuture, try_join_all};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use temporalio_client::errors::WorkflowQueryError;
use temporalio_client::{WorkflowIdConflictPolicy, WorkflowUpdateWithStartOptions};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ContinueAsNewOptions, SyncWorkflowContext, WorkflowContext, WorkflowContextView, WorkflowResult,
};

use super::{Fleet, trouble};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::ledger::{Ledger, Mark, Marks};

/// A shelf is one payload, and Temporal takes none over 2 MB.
const LARGEST_SHELF: usize = 1 << 20;
/// A shelf starts a new history after this many changes, far below Temporal's limit and quick to replay.
const CHANGES_PER_HISTORY: usize = 40;
/// A ledger's list is spread over this many shelves.
const SHARDS: u8 = 16;

pub type Items = BTreeMap<String, Value>;

/// One change. With `expected`, it is made only if the key now has that value; null stands for none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub key: String,
    /// Null takes the key away.
    pub value: Value,
    pub expected: Option<[Value; 1]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Put {
    Made,
    Taken,
    Full,
}

#[workflow]
pub struct Shelf {
    items: Items,
    changes: usize,
}

#[workflow_methods]
impl Shelf {
    #[init]
    fn new(_ctx: &WorkflowContextView, items: Items) -> Self {
        Self { items, changes: 0 }
    }

    #[run(name = "retread.shelf")]
    pub async fn run(ctx: &mut WorkflowContext<Self>) -> WorkflowResult<()> {
        ctx.wait_condition(|shelf| shelf.changes >= CHANGES_PER_HISTORY)
            .await?;
        ctx.continue_as_new(
            ctx.state(|shelf| shelf.items.clone()),
            ContinueAsNewOptions::default(),
        )?;
        Ok(())
    }

    #[query(name = "items")]
    pub fn items(&self, _ctx: &WorkflowContextView) -> Items {
        self.items.clone()
    }

    #[update(name = "put")]
    pub fn put(&mut self, _ctx: &mut SyncWorkflowContext<Self>, change: Change) -> Put {
        self.changes += 1;
        let old = self.items.get(&change.key).unwrap_or(&Value::Null);
        let grows = json!([change.key, change.value])
            .to_string()
            .len()
            .saturating_sub(old.to_string().len());
        if change.expected.is_some_and(|[expected]| expected != *old) {
            return Put::Taken;
        } else if change.value.is_null() {
            self.items.remove(&change.key);
        } else if json!(self.items).to_string().len() + grows > LARGEST_SHELF {
            return Put::Full;
        } else {
            self.items.insert(change.key, change.value);
        }
        Put::Made
    }
}

impl Fleet {
    /// What is on a shelf. One that was never written is empty.
    pub(super) async fn shelf(&self, name: &str) -> Outcome<Items> {
        match self
            .client
            .get_workflow_handle::<Shelf>(self.id(name))
            .query(Shelf::items, (), Default::default())
            .await
        {
            Err(WorkflowQueryError::NotFound(_)) => Ok(Items::new()),
            items => items.map_err(trouble),
        }
    }

    /// Makes a change. Returns whether what it expected held.
    pub(super) async fn put(&self, name: &str, change: Change) -> Outcome<bool> {
        let options = WorkflowUpdateWithStartOptions::new(
            &*self.queue,
            self.id(name),
            WorkflowIdConflictPolicy::UseExisting,
        )
        .build();
        match self
            .client
            .execute_update_with_start_workflow(
                Shelf::run,
                Items::new(),
                Shelf::put,
                change,
                options,
            )
            .await
            .map_err(trouble)?
        {
            Put::Full => Err(Failure::new(
                FailureKind::Environment,
                format!("the shared store `{name}` has reached its limit of 1 MB"),
            )
            .hint("Forget old keys with `retread keys ROUTINE --queue QUEUE`.")),
            put => Ok(put == Put::Made),
        }
    }
}

impl Ledger for Fleet {
    fn marks<'a>(&'a self, list: &'a str) -> BoxFuture<'a, Outcome<Marks>> {
        Box::pin(async move {
            let shelves = try_join_all(
                (0..SHARDS)
                    .map(|shard| async move { self.shelf(&format!("keys/{list}/{shard}")).await }),
            )
            .await?;
            shelves
                .into_iter()
                .flatten()
                .map(|(key, mark)| Ok((key, serde_json::from_value(mark).map_err(trouble)?)))
                .collect()
        })
    }

    /// Nobody holds a list here, so a key is begun by whoever marks it first.
    fn mark<'a>(
        &'a self,
        list: &'a str,
        key: &'a str,
        mark: Option<Mark>,
    ) -> BoxFuture<'a, Outcome<()>> {
        Box::pin(async move {
            let change = Change {
                key: key.to_owned(),
                expected: (mark == Some(Mark::Begun)).then_some([Value::Null]),
                value: json!(mark),
            };
            let made = self
                .put(
                    &format!("keys/{list}/{}", Sha256::digest(key)[0] % SHARDS),
                    change,
                )
                .await?;
            if made {
                Ok(())
            } else {
                Err(Failure::new(
                    FailureKind::TargetBlocked,
                    format!("another run has taken {key:?}; it was not repeated"),
                ))
            }
        })
    }
}
