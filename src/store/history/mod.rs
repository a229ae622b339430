//! The history of every run: `runs/history/ROUTINE/ID.json`, with its HTML report beside it.
//!
//! A run's [`Journal`] writes its [`Entry`] when the run begins, again before the first step that
//! may change data, and when it ends. Meanwhile it holds a lock on `ID.live`, so [`History`] knows
//! that an entry which says "running" and has no lock was cut off. That file's lines, which `live`
//! adds up, say how far the run had come.
//!
//! An entry may have a [`Concern`] for a person. `open` works out which of those still stand, and
//! `retention` deletes no entry that has one.

mod batch;
mod concern;
mod entry;
mod folder;
mod html;
mod index;
mod journal;
mod junit;
mod live;
mod open;
mod retention;
#[cfg(test)]
mod tests;

pub use batch::{BatchRecord, RowRecord, RowResult, RowStatus};
pub use concern::{Concern, Resolution, short_id};
pub use entry::{Entry, Given, State, Trigger};
pub use folder::History;
pub use html::STYLE;
pub use index::{Index, Listing};
pub use journal::Journal;
pub use junit::junit;
pub use live::Start;
pub use open::{OpenConcern, open_concerns};
