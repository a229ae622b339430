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
mod refusal;
#[cfg(test)]
mod tests;
mod verdict;

pub use effect::Effect;
pub use expected::Expected;
pub use judge::{judge, needs_document};
pub use observation::{Activity, Aftermath, Document, Observation};
pub use observed::{Observed, Response};
pub use page_status::PageStatus;
pub use verdict::{Awaited, Fault, Proof, Refusal, Verdict};
