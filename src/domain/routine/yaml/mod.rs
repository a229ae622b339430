//! A routine as YAML.
//!
//! [`syntax`] parses text into a [`tree`] whose nodes know their positions. [`read`] turns the tree
//! into a routine, accepting the properties that [`schema`] lists. [`mod@write`] prints a routine,
//! and [`edit`] uses the positions to change a file in place.

pub mod edit;
mod extent;
mod layout;
mod read;
pub mod schema;
mod syntax;
#[cfg(test)]
mod tests;
mod tree;
pub mod write;

pub use read::parse;
