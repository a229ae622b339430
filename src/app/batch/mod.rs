//! One run for each row of a file, such that no row is ever submitted twice.
//!
//! Each row has a key in a ledger. A [`RowClaim`] marks it as begun before the row's first step
//! that changes data, and as done when the row passes. A [`Batch`] runs the rows with no mark. Its
//! `account` is one entry in the history, from which the terminal and the results file are written.

mod account;
mod amend;
mod claim;
mod keys;
mod mended;
mod reasons;
mod results;
mod runner;

pub use amend::amend_row;
pub use claim::RowClaim;
pub use runner::Batch;
