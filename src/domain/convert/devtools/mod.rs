//! The JSON of Chrome's DevTools Recorder, in and out.

mod keyboard;
mod reader;
mod selectors;
mod targets;
mod writer;

pub use reader::read;
pub use writer::export;
