//! Reads one test of a Selenium IDE project (a `.side` file).
//!
//! [`project`] chooses the test, and [`reader`] goes through its commands. A command that works on
//! an element is converted by [`command`]. The others change the reader's state, such as its
//! [`place`] among windows and frames.

mod command;
mod place;
mod project;
mod reader;

pub use project::read;
