//! Claims a schedule's slots, so that each runs at most once in the whole fleet.
//!
//! Temporal's calendar fires at some more times than the routine's schedule has, so the daemon's
//! own rule decides which slot is due.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::payloads::Firing;
use super::queue::TaskQueue;
use super::shared_store::{self, Change};
use crate::domain::report::Outcome;
use crate::domain::routine::Timing;
use crate::domain::schedule;
use crate::domain::schedule::Slots;

/// The shared store that has a [`ScheduleCursor`] for each routine.
const CURSOR_STORE: &str = "schedules";

/// How far a schedule has been dealt with, and which workflow got its last slot.
#[derive(Default, Serialize, Deserialize)]
struct ScheduleCursor {
    #[serde(rename = "handled")]
    handled_until: DateTime<Utc>,
    /// The run id of the workflow that moved it last.
    #[serde(rename = "by")]
    moved_by: String,
    slot: Option<DateTime<Utc>>,
}

/// The slots that a firing must deal with.
#[derive(Default)]
pub struct DueSlots {
    pub to_run: Option<DateTime<Utc>>,
    pub missed: Option<Slots>,
}

/// Moves the routine's cursor up to a firing, and returns the slots that it has passed.
pub async fn claim(queue: &TaskQueue, timing: &Timing, firing: &Firing) -> Outcome<DueSlots> {
    let routine = &firing.order.routine;
    let mut cursors = shared_store::read(queue, CURSOR_STORE).await?;
    let stored = cursors.remove(routine).unwrap_or_default();
    let cursor = ScheduleCursor::deserialize(&stored).unwrap_or_default();

    // Temporal repeats an activity whose result was lost, and the repeat must get the same slot.
    if cursor.moved_by == firing.run_id {
        return Ok(DueSlots {
            to_run: cursor.slot,
            missed: None,
        });
    }

    let now = firing.time;
    let synced = firing.order.scheduled_since.unwrap_or(now);
    let handled = cursor.handled_until.max(synced);
    let zone = timing.zone.unwrap_or(chrono_tz::UTC);
    let due = schedule::due(&timing.cron, zone, timing.skips_missed, handled, now);

    let moved = ScheduleCursor {
        handled_until: handled.max(now),
        moved_by: firing.run_id.clone(),
        slot: due.run,
    };
    let change = Change::compare_and_set(routine, stored, json!(moved));
    let is_first = shared_store::write(queue, CURSOR_STORE, change).await?;
    if !is_first {
        return Ok(DueSlots::default());
    }

    Ok(DueSlots {
        to_run: due.run,
        missed: due.missed,
    })
}
