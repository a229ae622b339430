//! A whole run. From the outside in: [`journalled`] keeps its entry in the history, [`execute`]
//! gets it a browser and the cache, and [`replay`] drives the engine between loading and saving the
//! profile.

mod builder;
mod execute;
mod hints;
mod journalled;
mod memory;
mod options;
mod replay;

pub use builder::Run;
pub use options::BatchRow;
