//! A page's tables and lists as data, and a loop's progress through their rows.

pub mod listing;
pub mod tracker;
