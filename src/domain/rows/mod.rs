//! A page's tables and lists as data, and the decisions about their rows and pages.

pub mod container;
pub mod decoration;
pub mod listing;
pub mod paging;
pub mod traces;
pub mod tracker;
