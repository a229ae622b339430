//! Finds, launches or attaches to a browser, and makes sure that a launched one ends with retread.

mod browser;
mod error;
mod find;
mod flags;
mod ordinary;
mod pool;
mod process;

pub use browser::{Browser, Source};
pub use find::executable;
pub use flags::BackForwardCache;
pub use ordinary::OrdinaryWindow;
pub use pool::Pool;
