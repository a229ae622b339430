//! What the run's workflow and its activities send one another.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::domain::schedule::Slots;

/// What to run. It never holds a secret, since it enters Temporal's history.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Order {
    /// Its name in each worker's `routines/`.
    pub routine: String,
    /// A hash of the routine's files, which a worker's own must match.
    pub digest: Option<String>,
    pub inputs: BTreeMap<String, String>,
    /// The inputs that a file of rows holds as numbers.
    pub numbers: BTreeSet<String>,
    /// For a row of a batch: its list and key in the ledger.
    pub row: Option<(String, String)>,
    /// For a schedule: when it was synced. Slots before that never run.
    pub scheduled_since: Option<DateTime<Utc>>,
}

/// One try at an order.
#[derive(Clone, Serialize, Deserialize)]
pub struct Attempt {
    pub order: Order,
    /// From 1.
    pub number: u32,
    pub slots: Option<Slots>,
}

/// A start of the workflow by one of Temporal's schedules. It is sent as an array.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "FiringArray", into = "FiringArray")]
pub struct Firing {
    pub order: Order,
    /// Temporal's id for this execution of the workflow.
    pub run_id: String,
    pub time: DateTime<Utc>,
}

type FiringArray = (Order, String, DateTime<Utc>);

impl From<FiringArray> for Firing {
    fn from((order, run_id, time): FiringArray) -> Self {
        Self {
            order,
            run_id,
            time,
        }
    }
}

impl From<Firing> for FiringArray {
    fn from(firing: Firing) -> Self {
        (firing.order, firing.run_id, firing.time)
    }
}

/// The slot that a firing has claimed. It is sent as an array.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "SlotClaimArray", into = "SlotClaimArray")]
pub struct SlotClaim {
    pub slot: DateTime<Utc>,
    /// How often its run may be tried again.
    pub retries: u32,
}

type SlotClaimArray = (DateTime<Utc>, u32);

impl From<SlotClaimArray> for SlotClaim {
    fn from((slot, retries): SlotClaimArray) -> Self {
        Self { slot, retries }
    }
}

impl From<SlotClaim> for SlotClaimArray {
    fn from(claim: SlotClaim) -> Self {
        (claim.slot, claim.retries)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_firing_is_sent_as_an_array() {
        let sent = json!([Order::default(), "id", "2031-05-02T09:00:00Z"]);

        assert_eq!(json!(Firing::deserialize(&sent).unwrap()), sent);
    }

    #[test]
    fn a_slot_claim_is_sent_as_an_array() {
        let sent = json!(["2031-05-02T09:00:00Z", 2]);

        assert_eq!(json!(SlotClaim::deserialize(&sent).unwrap()), sent);
    }
}
