//! Writes: reading one, keeping its shape, and comparing a later one with that.
//!
//! The browser pauses every request that may change data, as an [`Outgoing`]. A recording turns
//! each into a [`Shape`], with [`learn::shapes`]. A replay asks [`decide`] about each before it
//! leaves, and [`tally`] about the answers. Both work from what is [`Known`] at that moment: the
//! values that steps have entered, and what the form held.

mod body;
mod carried;
mod compare;
mod date;
mod decide;
mod entries;
mod form;
mod intent;
pub mod learn;
mod naming;
mod objection;
mod operation;
mod outgoing;
mod presets;
mod reply;
mod report;
mod request;
mod shape;
mod spelling;
mod tally;
#[cfg(test)]
mod tests;

pub use body::structured_json;
pub use carried::Known;
pub use decide::{Decision, Identity, Purpose, Situation, decide, is_recorded_write, rehearse};
pub use entries::{Destination, Entries, source_of};
pub use form::FormState;
pub use objection::{LostEntry, Objection};
pub use outgoing::{Body, Channel, LARGEST_COMPARED_BODY, Outgoing, Sender};
pub use reply::{
    CANCELLED, Content, Denial, Exchange, Reply, Stage, denial_in, has_password_field,
};
pub use report::describe;
pub use request::{Request, is_tracking};
pub use shape::{Role, Shape, title};
pub use tally::{Passage, Tally, tally, turn_down};
