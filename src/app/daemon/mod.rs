//! Runs the routines that have a schedule, each slot at most once.
//!
//! A slot is one scheduled time of one routine. The `scheduler` watches `routines/` and claims the
//! slots that are due, and the [`Daemon`] runs them. A slot is claimed by writing its history
//! entry, so there is never a claim without an entry, or a run without a claim.

mod cursor;
pub mod policy;
pub mod presence;
mod runner;
mod scheduler;
pub mod service;

pub use runner::{Daemon, Phase};
