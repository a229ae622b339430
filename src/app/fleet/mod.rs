//! Runs on many machines, through a Temporal server.
//!
//! A browser can't be replayed, so a whole run is one of the `activities`, and the `workflow`
//! around it decides whether it may be repeated. What workers share, which is keys, heals and how
//! far each schedule has got, is in a `shared_store`. Routines and secrets stay on each `worker`.
//!
//! The names of workflows, activities, queries and updates, the workflow ids and the payloads are a
//! released format: they are in servers' histories, which workers of any version replay.

mod activities;
mod client;
mod ledger;
mod payloads;
mod queue;
mod schedules;
mod shared_cache;
mod shared_store;
mod slots;
mod worker;
mod workflow;

pub use client::Fleet;
pub use payloads::Order;
