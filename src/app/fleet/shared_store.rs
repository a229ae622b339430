//! What workers share: small named maps, each kept by a workflow that never ends.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use temporalio_client::errors::WorkflowQueryError;
use temporalio_client::{WorkflowIdConflictPolicy, WorkflowUpdateWithStartOptions};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ContinueAsNewOptions, SyncWorkflowContext, WorkflowContext, WorkflowContextView, WorkflowResult,
};

use super::queue::{TaskQueue, temporal_failure};
use crate::domain::report::{Failure, FailureKind, Outcome};

/// A store is one payload, and Temporal takes none over 2 MB.
const LARGEST_STORE: usize = 1 << 20;
/// A store starts a new history after this many changes, which is far below Temporal's limit and
/// quick to replay.
const CHANGES_PER_HISTORY: usize = 40;

pub type Items = BTreeMap<String, Value>;

/// A change to one item. In both its values, null stands for no item.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    #[serde(rename = "key")]
    item: String,
    value: Value,
    /// The value that the item must have for the change to be made. It is inside an array because
    /// JSON can't otherwise tell "expect null" from "expect nothing".
    expected: Option<[Value; 1]>,
}

impl Change {
    pub fn set(item: &str, value: Value) -> Self {
        Self {
            item: item.to_owned(),
            value,
            expected: None,
        }
    }

    pub fn compare_and_set(item: &str, expected: Value, value: Value) -> Self {
        Self {
            expected: Some([expected]),
            ..Self::set(item, value)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum PutResult {
    #[serde(rename = "Made")]
    Applied,
    /// The item did not have the expected value.
    #[serde(rename = "Taken")]
    Conflict,
    Full,
}

/// The workflow that keeps one store.
#[workflow]
pub struct SharedStore {
    items: Items,
    changes_in_history: usize,
}

#[workflow_methods]
impl SharedStore {
    #[init]
    fn new(_ctx: &WorkflowContextView, items: Items) -> Self {
        Self {
            items,
            changes_in_history: 0,
        }
    }

    #[run(name = "retread.shelf")]
    pub async fn run(ctx: &mut WorkflowContext<Self>) -> WorkflowResult<()> {
        ctx.wait_condition(|store| store.changes_in_history >= CHANGES_PER_HISTORY)
            .await?;

        let items = ctx.state(|store| store.items.clone());
        ctx.continue_as_new(items, ContinueAsNewOptions::default())?;
        Ok(())
    }

    #[query(name = "items")]
    pub fn items(&self, _ctx: &WorkflowContextView) -> Items {
        self.items.clone()
    }

    #[update(name = "put")]
    pub fn put(&mut self, _ctx: &mut SyncWorkflowContext<Self>, change: Change) -> PutResult {
        self.changes_in_history += 1;
        apply(&mut self.items, change)
    }
}

fn apply(items: &mut Items, change: Change) -> PutResult {
    let current = items.get(&change.item).unwrap_or(&Value::Null);
    if let Some([expected]) = &change.expected
        && expected != current
    {
        return PutResult::Conflict;
    }

    if change.value.is_null() {
        items.remove(&change.item);
        return PutResult::Applied;
    }

    let new_size = json!([change.item, change.value]).to_string().len();
    let growth = new_size.saturating_sub(current.to_string().len());
    if json!(items).to_string().len() + growth > LARGEST_STORE {
        return PutResult::Full;
    }
    items.insert(change.item, change.value);
    PutResult::Applied
}

/// What a store holds. One that was never written is empty.
pub async fn read(queue: &TaskQueue, store: &str) -> Outcome<Items> {
    let id = queue.id_of(store);
    let handle = queue.client.get_workflow_handle::<SharedStore>(id);

    match handle
        .query(SharedStore::items, (), Default::default())
        .await
    {
        Ok(items) => Ok(items),
        Err(WorkflowQueryError::NotFound(_)) => Ok(Items::new()),
        Err(error) => Err(temporal_failure(error)),
    }
}

/// Sends a change, starting the store if need be. Returns whether it was applied, which it is not
/// if the item lacks the expected value.
pub async fn write(queue: &TaskQueue, store: &str, change: Change) -> Outcome<bool> {
    let policy = WorkflowIdConflictPolicy::UseExisting;
    let options = WorkflowUpdateWithStartOptions::new(queue.name(), queue.id_of(store), policy);
    let result = queue
        .client
        .execute_update_with_start_workflow(
            SharedStore::run,
            Items::new(),
            SharedStore::put,
            change,
            options.build(),
        )
        .await
        .map_err(temporal_failure)?;

    match result {
        PutResult::Applied => Ok(true),
        PutResult::Conflict => Ok(false),
        PutResult::Full => {
            let message = format!("the shared store `{store}` has reached its limit of 1 MB");
            Err(Failure::new(FailureKind::Environment, message)
                .hint("Forget old keys with `retread keys ROUTINE --queue QUEUE`."))
        }
    }
}
