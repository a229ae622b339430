//! Decides what to do about the slots that have come since a schedule was last looked at.

use chrono::{DateTime, TimeDelta, Utc};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::Cron;

/// A slot that is at most this old is on time, since no scheduler notices one at once.
const GRACE: TimeDelta = TimeDelta::minutes(2);

/// A run of slots. A history entry stands for one slot, or for several that were missed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slots {
    pub first: DateTime<Utc>,
    pub last: DateTime<Utc>,
    pub count: usize,
}

impl Slots {
    pub fn single(slot: DateTime<Utc>) -> Self {
        Self {
            first: slot,
            last: slot,
            count: 1,
        }
    }
}

/// What to do about the slots that have come.
#[derive(Debug, Default, PartialEq)]
pub struct Due {
    /// Those that will not run.
    pub missed: Option<Slots>,
    /// The slot to run now.
    pub run: Option<DateTime<Utc>>,
}

/// Sorts the slots after `handled`, up to `now`.
///
/// Only the latest can run. With `skips_missed`, it runs only if it is on time.
pub fn due(
    cron: &Cron,
    zone: Tz,
    skips_missed: bool,
    handled: DateTime<Utc>,
    now: DateTime<Utc>,
) -> Due {
    let mut slots: Vec<_> = cron
        .slots(zone, handled)
        .take_while(|slot| *slot <= now)
        .collect();

    let run = slots.pop_if(|latest| !skips_missed || now - *latest <= GRACE);
    let missed = match (slots.first(), slots.last()) {
        (Some(first), Some(last)) => Some(Slots {
            first: *first,
            last: *last,
            count: slots.len(),
        }),
        _ => None,
    };

    Due { missed, run }
}
