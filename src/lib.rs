//! Record a browser job once, replay it with no model, and heal it when the site changes.
//!
//! [`Record`] writes a routine from a person's input, and [`Run`] replays one and gives a [`Report`].
//! [`Tools`] gives an agent a browser. All need a Tokio runtime. `docs/design.md` says how the modules fit together.

// A module imports only from those above it. `tests/all/layers.rs` holds this.

// Pure: no runtime, files, network or clock.
mod words;

mod element;
mod schedule;

mod routine;

mod matcher;
mod naming;
mod query;
mod report;

mod convert;
mod lesson;
mod listing;
mod transcript;

mod roster;

// One outside system each.
mod files;
mod program;
mod web;

mod cdp;
mod config;
mod workspace;

mod browser;
mod clock;
mod ledger;
mod link;
mod sheet;

mod cache;
mod history;
mod page;
mod secrets;

mod download;
mod model;
mod profile;

// Workflows.
mod alert;
mod heal;
mod watch;

mod tools;

mod agent;

mod replay;

mod record;
mod review;
mod run;

mod batch;
mod daemon;
mod demo;
mod login;
mod toolbox;

#[cfg(feature = "fleet")]
mod fleet;
mod session;

// Front ends.
mod mcp;
mod ui;

mod cli;

pub use record::{Record, Recording};
pub use report::{Failure, FailureKind, FoundBy, Heal, Report, Status, StepReport, StepStatus};
pub use run::Run;
pub use toolbox::Tools;
pub use tools::ToolReply;

/// What the binary and the project's own tools need. It is no part of the API, and changes without notice.
#[doc(hidden)]
pub mod unstable {
    pub use crate::browser::executable as browser_executable;
    pub use crate::cli::main;
    pub use crate::demo::{PASSWORD as DEMO_PASSWORD, Site as DemoSite};
    pub use crate::element::{Element, Fingerprint};
    pub use crate::matcher::{Candidate, FEATURES, Purpose, SURE, Verdict, Wanted, decide, rank, weigh};
}
