//! `retread demo`: records, replays and heals a routine on a built-in site, through the same code
//! as any other recording and run.

mod pages;
mod script;
mod site;

pub use script::{Printer, run};
pub use site::{PASSWORD, Site};
