//! Tells people what became of an unattended run. Nothing here can fail a run: whatever goes wrong
//! is returned as a warning.
//!
//! `dispatch` decides which alerts a run calls for, and `log` holds what has been told so that
//! repeats are folded. Each alert becomes a `message` in the `outbox`, which it leaves when all its
//! `channels` have taken it. A long-running process has a [`Courier`] to see to that.

mod channels;
mod courier;
mod dispatch;
mod email;
mod log;
mod message;
mod outbox;

pub use courier::Courier;
pub use dispatch::{is_untold, send_left_over, send_notices};
pub use outbox::Outbox;
