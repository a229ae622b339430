//! A whole run. From the outside in: [`journalled`] keeps its entry in the history, [`execute`]
//! gets it the cache and a [`job`] with a browser, and [`replay`] drives the engine between loading and saving the
//! profile.

mod builder;
mod execute;
mod hints;
mod job;
mod journalled;
mod memory;
mod open_page;
mod options;
mod recent_cache;
mod replay;

pub use builder::Run;
pub use job::IdleJobs;
pub use options::BatchRow;
