//! What follows a step: as it was recorded, as it is observed in a replay, and the verdict on the
//! two.
//!
//! [`judge`] compares an [`Expected`] with an [`Observation`] and gives a [`Verdict`]. It is pure:
//! the engine's loop around it only collects observations.

mod effect;
mod expected;
mod judge;
mod observation;
mod observed;
mod page_status;
mod request;
#[cfg(test)]
mod tests;
mod verdict;

pub use effect::Effect;
pub use expected::Expected;
pub use judge::{judge, needs_document};
pub use observation::{Activity, Document, Observation};
pub use observed::{Held, Observed, Response};
pub use page_status::PageStatus;
pub use request::{Request, is_tracking};
pub use verdict::{Awaited, Proof, Verdict};
