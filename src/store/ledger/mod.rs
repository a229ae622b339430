//! Which keys have been begun and finished, kept so that a crash neither repeats nor loses one.
//!
//! A [`Ledger`] keeps lists of marks, each under a [`ListName`] that says whose keys they are. The
//! workspace's is a [`FileLedger`]: its files hold `lines`, which only grow, and the `length` of
//! each is noted elsewhere, so that a file which has lost its end is noticed.

mod file;
mod glance;
mod key_file;
mod length;
mod lines;
mod marks;
mod name;
#[cfg(test)]
mod tests;

pub use file::FileLedger;
pub use glance::KeyGlance;
pub use marks::{Ledger, Mark, Marks};
pub use name::{ListName, Owner};
