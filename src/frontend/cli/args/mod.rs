//! The commands and their flags. The doc comments on fields and variants are the text of `--help`.

mod agent;
#[cfg(feature = "fleet")]
mod fleet;
mod record;
mod run;
mod tool_call;
mod unattended;
mod values;
mod workspace;

use std::path::PathBuf;

pub use agent::{BrowseArgs, BrowserArgs, DoArgs, McpArgs, SessionArgs};
use clap::{Parser, Subcommand};
#[cfg(feature = "fleet")]
pub use fleet::{FleetCommand, SubmitArgs};
pub use record::{DemoArgs, FixArgs, LoginArgs, RecordArgs, SecretCommand};
pub use run::{CommonArgs, RehearseArgs, RowArgs, RunArgs};
pub use tool_call::ToolCommand;
pub use unattended::{DaemonArgs, HistoryArgs, ScheduleArgs, ServiceArgs, SettleArgs, UiArgs};
pub use workspace::{AllowArgs, ExportArgs, ImportArgs, KeysArgs, ReviewArgs};

/// Record a browser job once, replay it with no model, and heal it when the site changes.
#[derive(Parser)]
#[command(
    name = "retread",
    version,
    after_help = "Exit codes: 0 passed, 1 the routine failed, 2 bad usage or an invalid file, \
                  3 the environment."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Open a window and record what you do as a routine
    Record(RecordArgs),
    /// Replay a routine
    Run(RunArgs),
    /// Replay a routine with its writes held back, and compare them with what you sent
    Rehearse(RehearseArgs),
    /// Open a window at the step that last failed, and show that step again
    Fix(FixArgs),
    /// Validate routines, with no browser
    Check {
        /// Paths, or names in routines/. With none, every routine there
        routines: Vec<PathBuf>,
    },
    /// Show the heals that runs have cached
    Heals {
        /// With none, every routine in routines/
        routine: Option<PathBuf>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write cached heals into the routine's file
    Accept(ReviewArgs),
    /// Forget cached heals, and never choose them again
    Reject(ReviewArgs),
    /// Let a field of a step's write differ from the recording
    Allow(AllowArgs),
    /// Sign in by hand, and keep the sign-in for later runs
    Login(LoginArgs),
    /// Keep a secret in the system's keyring
    #[command(subcommand)]
    Secret(SecretCommand),
    /// Watch a recording, a replay, a redesign and a heal on a built-in site
    Demo(DemoArgs),
    /// Say what is missing on this machine, and how to get it
    Doctor,
    /// Set a folder up as a workspace
    Init {
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// List or settle the keys that an `only_new` loop has finished
    Keys(KeysArgs),
    /// List the next scheduled runs
    Schedule(ScheduleArgs),
    /// Run every routine in routines/ that has a schedule
    Daemon {
        #[command(flatten)]
        args: DaemonArgs,
        /// Take environment variables from this file, which `service` writes
        #[arg(long, value_name = "FILE")]
        variables: Option<PathBuf>,
    },
    /// Write the systemd, launchd or Task Scheduler entry that keeps the daemon running
    Service(ServiceArgs),
    /// List past runs
    History(HistoryArgs),
    /// List what needs you: uncertain runs and rows, refusals, heals to review, and more
    Inbox {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Settle items of the inbox
    Settle(SettleArgs),
    /// Serve the dashboard on this machine
    Ui(UiArgs),
    #[cfg(feature = "fleet")]
    #[command(flatten)]
    Fleet(FleetCommand),
    /// Have the built-in agent do a task
    Do(DoArgs),
    /// Print a page's readable text
    Browse(BrowseArgs),
    /// Work a browser that stays open between calls. With no verb, list the verbs
    Browser(BrowserArgs),
    /// Offer the browser tools over MCP, on standard input and output
    Mcp(McpArgs),
    #[command(hide = true)]
    BrowserSession,
    /// Print the browser tools' definitions as JSON
    Tools,
    /// Teach the coding agents on this machine to use retread
    InstallSkill {
        /// A skills folder, in place of those that are detected
        folder: Option<PathBuf>,
    },
    /// Turn DevTools Recorder JSON or a Selenium IDE project into a routine
    Import(ImportArgs),
    /// Turn a routine into a Playwright test or DevTools Recorder JSON
    Export(ExportArgs),
    /// Print the routine format's JSON Schema
    Schema,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}
