//! Lets a person stand in for a step, and keeps what they did in the routine.
//!
//! `fix` replays as far as one step ([`reach`]), and `run --assist` hands over each step that fails.
//! In both a [`StandIn`] records the person, and [`changes`] turns that into edits of the files.

mod changes;
mod last_run;
mod reach;
mod stand_in;

pub use changes::{Change, changes};
pub use last_run::failed_step;
pub use reach::{Fix, WRITE_WAS_SENT, reach};
pub use stand_in::StandIn;
