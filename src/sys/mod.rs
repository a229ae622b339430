//! The operating system: files, the clock, the environment, processes and the HTTP client.
//!
//! All that differs between systems is in [`os`], which is `unix/` or `windows/`. Both have the same
//! modules and functions, and `unix/` documents what they promise.

pub mod clock;
pub mod env;
pub mod files;
pub mod http;
pub mod keyring;
pub mod program;
pub mod sync;
pub mod text;
#[cfg(unix)]
pub mod unix;
#[cfg(windows)]
pub mod windows;

#[cfg(unix)]
pub use self::unix as os;
#[cfg(windows)]
pub use self::windows as os;
