//! What the tests are made of: a site, a workspace in which the program runs, a scripted model,
//! and a person at a browser.

mod cdp;
mod display;
pub mod model;
mod operator;
mod pages;
mod person;
mod process;
mod recorder;
mod site;
mod text;
mod wait;
mod workspace;

pub use display::Display;
pub use operator::Operator;
pub use pages::{FILL_AND_SAVE, FORM, SEND, form_with, invoices};
pub use person::{Person, Point};
pub use process::{Finished, Running};
pub use recorder::{Recorder, assert_replays, site_with};
pub use site::{Gate, Reply, Request, Site};
pub use text::{assert_contains, assert_lacks, dedent, list, text};
pub use wait::{block_on, until, until_some};
pub use workspace::{JOB, Workspace};
