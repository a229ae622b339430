//! Linux and macOS.

pub mod browser;
pub mod fs;
pub mod installed;
pub mod keyring;
pub mod memory;
pub mod process;
pub mod socket;
