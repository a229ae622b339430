//! When a routine is due, from a given now.
//!
//! A [`Cron`] is a crontab line, and each instant at which it fires is a slot. [`due()`] sorts the
//! slots that have come into one to run and those that were missed.

mod crontab;
mod due;
mod fields;
#[cfg(test)]
mod tests;
mod wording;

#[cfg(feature = "fleet")]
pub use crontab::Calendar;
pub use crontab::Cron;
pub use due::{Slots, due};
