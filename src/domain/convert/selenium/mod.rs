//! Reads one test of a Selenium IDE project (a `.side` file).
//!
//! [`project`] chooses the test, [`flow`] finds its conditions and loops, and [`reader`] goes
//! through its commands. A command that works on an element is converted by [`command`]. The others
//! change the reader's state: its [`place`] among windows and frames, its [`variables`], or the
//! answers to [`dialogs`].

mod command;
mod dialogs;
mod flow;
mod locator;
mod place;
mod project;
mod reader;
mod script;
mod variables;

pub use project::read;
