//! Decides what to do about the slots that have come since a schedule was last looked at.

use chrono::{DateTime, TimeDelta, Utc};
use chrono_tz::Tz;

use super::Cron;

/// A slot that is at most this old is on time, since no scheduler notices one at once.
const GRACE: TimeDelta = TimeDelta::minutes(2);

/// What to do about the slots that have come.
#[derive(Debug, Default, PartialEq)]
pub struct Due {
    /// The first and last of those that will not run, and their number.
    pub missed: Option<(DateTime<Utc>, DateTime<Utc>, usize)>,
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
        (Some(first), Some(last)) => Some((*first, *last, slots.len())),
        _ => None,
    };

    Due { missed, run }
}
