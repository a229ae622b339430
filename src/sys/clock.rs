//! The time of day, which tests and the soak can move and speed up.

use std::sync::LazyLock;
use std::time::Duration;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;

use crate::sys::env::variable;

type Time = DateTime<Utc>;

/// `RETREAD_CLOCK=REAL,SHOWN,SPEED`: at the real time REAL the clock shows SHOWN, and runs SPEED times as fast.
static INJECTED: LazyLock<Option<(Time, Time, i32)>> = LazyLock::new(|| {
    let setting = variable("RETREAD_CLOCK")?;
    let [real, shown, speed] = setting.split(',').collect::<Vec<_>>()[..] else {
        return None;
    };
    Some((
        real.parse().ok()?,
        shown.parse().ok()?,
        speed
            .parse()
            .ok()
            .filter(|speed| (1..=10_000).contains(speed))?,
    ))
});

pub fn now() -> Time {
    INJECTED
        .and_then(|(real, shown, speed)| {
            shown.checked_add_signed((Utc::now() - real).checked_mul(speed)?)
        })
        .unwrap_or_else(Utc::now)
}

/// Waits while the clock moves on by `length`.
pub async fn sleep(length: Duration) {
    tokio::time::sleep(length / INJECTED.map_or(1, |(.., speed)| speed.unsigned_abs())).await;
}

/// The machine's time zone.
pub fn zone() -> Tz {
    let named = variable("TZ").and_then(|name| name.trim_start_matches(':').parse().ok());
    named
        .or_else(|| iana_time_zone::get_timezone().ok()?.parse().ok())
        .unwrap_or(Tz::UTC)
}
