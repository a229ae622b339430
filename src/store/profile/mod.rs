//! Saved sign-ins: cookies, storage and a user agent in a file that only its owner can read.
//!
//! A run saves only what it changed, under a lock, so runs that share a profile don't undo each
//! other.

mod file;
mod loaded;
mod state;

pub use file::{
    add_sign_in, exists, import, keep_user_agent, lend_user_agent, path_of, saved_cookies,
};
pub use loaded::Profile;
