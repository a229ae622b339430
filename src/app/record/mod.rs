//! Records a person's input as a routine.
//!
//! The page script reports gestures, the watcher adds what only the browser knows, and the
//! transcript folds them into steps. The file is written after every change, so a crash loses at
//! most the last step.

mod builder;
mod goals;
mod options;
mod recording;
mod start;
mod transcriber;

pub use builder::Record;
pub(crate) use options::{Listener, Notice};
pub(crate) use recording::Recorded;
pub use recording::Recording;
pub(crate) use transcriber::{Ending, Transcriber, draw_toolbar};
