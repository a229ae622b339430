//! Record a browser job once, replay it with no model, and heal it when the site changes.
//!
//! [`Record`] writes a routine from a person's input, and [`Run`] replays one and gives a
//! [`Report`]. [`Tools`] gives an agent a browser. All need a Tokio runtime. `docs/design.md` says
//! how the modules fit together.

mod agent;
mod app;
mod browser;
mod domain;
mod engine;
mod frontend;
mod model;
mod store;
mod sys;

pub use agent::tools::ToolReply;
pub use app::record::{Record, Recording};
pub use app::run::Run;
pub use app::toolbox::Tools;
pub use domain::report::{
    Failure, FailureKind, FoundBy, Heal, Report, Status, StepReport, StepStatus, WriteReport,
    WriteStatus,
};

/// What the binary and the project's own tools need. It is no part of the API, and changes without
/// notice.
#[doc(hidden)]
pub mod unstable {
    pub use crate::app::demo::{PASSWORD as DEMO_PASSWORD, Site as DemoSite};
    pub use crate::browser::launch::executable as browser_executable;
    pub use crate::domain::element::{Element, Fingerprint, Kind, Snapshot};
    pub use crate::domain::matching::{
        Candidate, Decision, FEATURES, Purpose, SURE, Wanted, decide, is_translated, rank, weigh,
    };
    pub use crate::frontend::cli::main;
}
