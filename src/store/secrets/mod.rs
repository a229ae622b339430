//! Where secrets come from, and how they are kept out of everything that retread says.

mod env_file;
mod log;
mod redactor;
mod sources;
pub mod totp;

pub use log::RedactedLog;
pub use redactor::Redactor;
pub use sources::{at_hand, find, is_fetched_late, store, variable_name};
