//! Where secrets come from, and how they are kept out of everything that retread says.

mod env_file;
mod redactor;
mod sources;
pub mod totp;

pub use redactor::Redactor;
pub use sources::{find, store, variable_name};
