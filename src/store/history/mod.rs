//! The history of every run: `runs/history/ROUTINE/ID.json`, with its HTML report beside it.
//!
//! A run's [`Journal`] writes its [`Entry`] when the run begins, again before the first step that
//! may change data, and when it ends. Meanwhile it holds a lock on `ID.live`, so [`History`] knows
//! that an entry which says "running" and has no lock was cut off.

mod entry;
mod folder;
mod html;
mod journal;
mod junit;
#[cfg(test)]
mod tests;

pub use entry::{Entry, Given, State, Trigger};
pub use folder::History;
pub use html::STYLE;
pub use journal::Journal;
pub use junit::junit;
