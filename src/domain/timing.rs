//! The durations that decide how long retread waits for a page, each with its reason.
//!
//! A recorded step that goes as recorded waits for evidence, and for no idle time. These apply
//! where there is no such evidence: a target is not there, an effect has not come, a list is to be
//! read, or something must be absent. A duration that concerns only one file stands in that file.

use std::time::Duration;

/// How long a step waits, unless it or its routine says otherwise.
pub const STEP_TIMEOUT: Duration = Duration::from_secs(10);

/// While a request is open the site is slow, not broken, so a step gets this many time-outs.
pub const SLOW_SERVER_FACTOR: u32 = 3;

/// How often to ask again about something that no browser event announces.
pub const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A page that has been idle this long has rendered the replies that it got. That is enough for
/// whatever only reads it, such as the matcher.
pub const IDLE_TO_READ: Duration = Duration::from_millis(150);

/// Longer than common transitions, so that something that is fading in is not taken as absent.
pub const IDLE_TO_BELIEVE_ABSENCE: Duration = Duration::from_millis(300);

/// Longer than common debounces. Only then does healing open menus, or newly skip a step.
pub const IDLE_TO_EXPLORE: Duration = Duration::from_millis(600);

/// Before concluding that nothing more will come: no effect of a step, or no further rows. A wrong
/// conclusion here ends the run or the loop, so it is the longest of the waits without a model.
pub const IDLE_TO_GIVE_UP: Duration = Duration::from_millis(700);

/// A model call costs seconds and money, so it waits until the page is surely done.
pub const IDLE_TO_ASK_MODEL: Duration = Duration::from_secs(1);

/// A page that has been wholly still for this long, and that brought nothing late when it was
/// recorded, will not bring a missing target.
pub const STILL_TO_STOP: Duration = Duration::from_secs(3);

/// How long retread waits for a page to become idle where no step's time-out applies.
pub const IDLE_WITHIN: Duration = Duration::from_secs(10);

/// How long a page that is opened outside a replay may take to load.
pub const LOAD_WITHIN: Duration = Duration::from_secs(30);

/// A document that still changes this long into the search for a target is animating.
pub const ANIMATING_IN_SEARCH: Duration = Duration::from_secs(3);

/// The same after a step's input. It is sooner, since the page had loaded before the input.
pub const ANIMATING_AFTER_INPUT: Duration = Duration::from_millis(2100);

/// How long neither the network nor the document has done anything. An animation never ends, so for
/// as long as a document has counted as `animating`, it counts as quiet too.
pub fn idle_time(
    network_idle: Duration,
    document_quiet: Duration,
    animating: Duration,
) -> Duration {
    network_idle.min(document_quiet.max(animating))
}
