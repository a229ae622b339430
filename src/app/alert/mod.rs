//! Tells people what became of an unattended run. Nothing here can fail a run: whatever goes wrong
//! is returned as a warning.
//!
//! `dispatch` decides which alerts a run calls for, `log` holds what has been sent so that repeats
//! are suppressed, and `channels` sends them.

mod channels;
mod dispatch;
mod log;

pub use dispatch::{announce, send_notices};
