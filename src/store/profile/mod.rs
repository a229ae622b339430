//! Saved sign-ins: cookies and local storage in a file that only its owner can read.
//!
//! A run saves only what it changed, under a lock, so runs that share a profile don't undo each
//! other.

mod file;
mod loaded;
mod state;

pub use file::{exists, import, path_of, saved_cookies};
pub use loaded::Profile;
