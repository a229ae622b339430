//! The operating system: files, the clock, the environment, processes and the HTTP client.

pub mod clock;
pub mod env;
pub mod files;
pub mod http;
pub mod program;
pub mod sync;
