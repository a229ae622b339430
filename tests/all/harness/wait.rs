//! Waiting on evidence.

use std::time::{Duration, Instant};

/// Only a test that is going to fail waits this long, so it can suit the busiest machine.
pub const GIVE_UP_AFTER: Duration = Duration::from_secs(90);
/// Short beside a browser's start, and long enough to leave the processor to the program.
const LOOK_EVERY: Duration = Duration::from_millis(20);

/// Waits for something that must come.
#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    until_some(what, || holds().then_some(()));
}

/// Waits for a value that must come.
#[track_caller]
pub fn until_some<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < GIVE_UP_AFTER, "gave up waiting: {what}");
        std::thread::sleep(LOOK_EVERY);
    }
}

/// Runs async work from a test.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(work)
}
