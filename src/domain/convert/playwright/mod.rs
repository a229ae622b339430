//! Writes a routine as a Playwright test.
//!
//! The generated code calls the functions in `prelude.txt`, which each exported file starts with.
//! A step that has no equivalent becomes a `throw`, so that the test can't pass without it.

mod expressions;
mod file;
mod statements;

pub use file::export;
