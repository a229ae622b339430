//! What a release has stored and offered, frozen, so that an upgrade breaks nobody's files,
//! scripts or agents. The tests see only the binary and the public API.
//!
//! `golden/` holds what the release wrote and printed. Each file is compared with what the program
//! writes, and those of stored formats are also given back to it to read. `fixtures/` holds
//! files written by hand that the release accepted. [`golden`] says how to add to them.

#[path = "../all/harness/mod.rs"]
pub mod harness;

pub mod golden;

mod api;
mod cache;
mod commands;
mod dashboard;
mod keys;
mod reports;
mod routines;
mod scheduling;
mod settings;
mod tools;
