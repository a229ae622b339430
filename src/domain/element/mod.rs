//! Facts about elements, as the page reports them, and the evidence that a recording keeps.
//!
//! An [`Element`] is the one description that feeds fingerprints, the matcher and the model's
//! outline. A [`Description`] adds its surroundings. From that, [`naming`] chooses the target that
//! a step is written with, and a [`Fingerprint`] keeps what will help to find it on another day.

mod cells;
mod defaults;
mod description;
mod facts;
mod fingerprint;
pub mod naming;
pub mod query;

pub(crate) use defaults::{is_default, sparse};
pub use description::{Cell, Description, Row, Scroll, Trial};
pub use facts::{Element, Kind, Snapshot};
pub use fingerprint::{Evidence, Fingerprint, ListenerScope, Manner, TextPlace};
