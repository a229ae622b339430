//! Turns the YAML tree into a routine, or into a list of problems.
//!
//! Each step reports its first problem, so one pass shows what is wrong with all of them.

mod action;
mod data;
mod evidence;
mod file;
mod header;
mod step;
mod value;

pub use file::parse;
pub use step::{flattened, step};
