//! The time of day, which tests and the soak can move and speed up.

use std::ops::RangeInclusive;
use std::sync::LazyLock;
use std::time::Duration;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;

use crate::sys::env::variable;

const ALLOWED_SPEEDS: RangeInclusive<i32> = 1..=10_000;

static FAKE_CLOCK: LazyLock<Option<FakeClock>> =
    LazyLock::new(|| FakeClock::parse(&variable("RETREAD_CLOCK")?));

/// `RETREAD_CLOCK=REAL,SHOWN,SPEED`: at the real time REAL the clock shows SHOWN, and it runs SPEED
/// times as fast. Every process with the same setting reads the same time.
#[derive(Clone, Copy)]
struct FakeClock {
    real_start: DateTime<Utc>,
    shown_start: DateTime<Utc>,
    speed: i32,
}

impl FakeClock {
    fn parse(setting: &str) -> Option<Self> {
        let parts: Vec<_> = setting.split(',').collect();
        let [real_start, shown_start, speed] = parts[..] else {
            return None;
        };

        let clock = Self {
            real_start: real_start.parse().ok()?,
            shown_start: shown_start.parse().ok()?,
            speed: speed.parse().ok()?,
        };
        ALLOWED_SPEEDS.contains(&clock.speed).then_some(clock)
    }

    fn now(self) -> Option<DateTime<Utc>> {
        let elapsed = (Utc::now() - self.real_start).checked_mul(self.speed)?;
        self.shown_start.checked_add_signed(elapsed)
    }
}

pub fn now() -> DateTime<Utc> {
    FAKE_CLOCK.and_then(FakeClock::now).unwrap_or_else(Utc::now)
}

/// Waits while the clock moves on by `length`.
pub async fn sleep(length: Duration) {
    let speed = FAKE_CLOCK.map_or(1, |clock| clock.speed.unsigned_abs());
    tokio::time::sleep(length / speed).await;
}

/// The machine's time zone: the one that `TZ` names, or else the system's, or else UTC.
pub fn zone() -> Tz {
    let from_environment = || variable("TZ")?.trim_start_matches(':').parse().ok();
    let from_system = || iana_time_zone::get_timezone().ok()?.parse().ok();
    from_environment().or_else(from_system).unwrap_or(Tz::UTC)
}
