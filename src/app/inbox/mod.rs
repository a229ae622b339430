//! Everything in a workspace that needs a person, and the ways to settle it.
//!
//! The inbox has no store of its own, which could fall out of step. A [`Lookout`] works its items out
//! from the history, the key files, the cache and the outbox: `runs` makes those about runs and
//! keys, and `upkeep` the others. [`settle`] carries a [`Choice`] out where the item came from.

mod advice;
mod again;
mod item;
mod lookout;
mod runs;
mod settle;
mod upkeep;

pub use item::{Choice, Item, Kind};
pub use lookout::{Lookout, Snapshot};
pub use settle::{note_signed_in, settle, settle_allowed};
