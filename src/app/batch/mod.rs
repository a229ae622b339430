//! One run for each row of a file, such that no row is ever submitted twice.
//!
//! Each row has a key in a ledger. A `RowClaim` marks it as begun before the row's first step
//! that changes data, and as done when the row passes. A [`Batch`] runs the rows with no mark.

mod claim;
mod keys;
mod reasons;
mod results;
mod runner;

#[cfg(feature = "fleet")]
pub use claim::RowClaim;
pub use results::{RowResult, RowStatus};
pub use runner::Batch;
