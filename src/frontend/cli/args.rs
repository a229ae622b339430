//! The command line's words.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::app::daemon::service::Manager;
use crate::app::toolbox::ToolOptions;
use crate::domain::routine::{DEVICES, is_secret_name, parse_viewport};
use crate::store::history::State;

/// Record a browser job once, replay it with no model, and heal it when the site changes.
#[derive(Parser)]
#[command(
    name = "retread",
    version,
    after_help = "Exit codes: 0 passed, 1 the routine failed, 2 bad usage or an invalid file, 3 the environment."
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
    /// Sign in by hand, and keep the sign-in for later runs
    Login(LoginArgs),
    /// Keep a secret in the system's keyring
    #[command(subcommand)]
    Secret(SecretCommand),
    /// Watch a recording, a replay, a redesign and a heal on a built-in site
    Demo {
        /// Open no window
        #[arg(long)]
        headless: bool,
        /// Only serve the site, to try things on it yourself
        #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "8123")]
        serve: Option<u16>,
        /// Serve its second design
        #[arg(long, requires = "serve")]
        redesigned: bool,
    },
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
    Daemon(DaemonArgs),
    /// Write the systemd or launchd unit that keeps the daemon running
    Service {
        /// By default, this system's
        #[arg(long)]
        manager: Option<Manager>,
        /// Print it, and write nothing
        #[arg(long)]
        print: bool,
    },
    /// List past runs
    History(HistoryArgs),
    /// Serve the dashboard on this machine
    Ui {
        #[arg(long, default_value_t = 8124)]
        port: u16,
    },
    #[cfg(feature = "fleet")]
    #[command(flatten)]
    Fleet(super::fleet::FleetCommand),
    /// Have the built-in agent do a task
    Do(DoArgs),
    /// Print a page's readable text
    Browse(BrowseArgs),
    /// Work a browser that stays open between calls. With no verb, list the verbs
    Browser(BrowserArgs),
    /// Offer the browser tools over MCP, on standard input and output
    Mcp(SessionArgs),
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

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.trim().to_owned(), value.to_owned()))
        .ok_or("write it as NAME=VALUE")
}

fn secret_name(text: &str) -> Result<String, &'static str> {
    if is_secret_name(text) {
        Ok(text.to_owned())
    } else {
        Err("a secret's name is made of a-z, 0-9 and _")
    }
}

/// What `record` and `run` both take.
#[derive(Args)]
pub struct Common {
    /// Give an input its value
    #[arg(short, long = "input", value_name = "NAME=VALUE", value_parser = pair)]
    pub inputs: Vec<(String, String)>,
    /// Use a new tab of the browser that is running at this debugging address
    #[arg(long, value_name = "ENDPOINT")]
    pub cdp: Option<String>,
    /// Use this saved sign-in
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// Make no model call
    #[arg(long)]
    pub no_agent: bool,
}

#[derive(Args)]
pub struct RecordArgs {
    /// Where to start
    #[arg(required_unless_present = "from_step")]
    pub url: Option<String>,
    /// The routine file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Replace the file if it exists
    #[arg(long, conflicts_with = "from_step")]
    pub force: bool,
    /// Replay the file's steps 1 to N, then record on. Its later steps become comments
    #[arg(long, value_name = "N")]
    pub from_step: Option<usize>,
    /// Add nothing visible to the page
    #[arg(long)]
    pub no_toolbar: bool,
    /// Record as this device
    #[arg(long, value_parser = DEVICES.map(|device| device.name), conflicts_with = "from_step")]
    pub device: Option<String>,
    /// Record at this size
    #[arg(long, value_name = "WxH", value_parser = |text: &str| parse_viewport(text).ok_or("write it as 1280x800"), conflicts_with = "from_step")]
    pub viewport: Option<(u32, u32)>,
    /// Record in this language, such as de-DE
    #[arg(long, conflicts_with = "from_step")]
    pub locale: Option<String>,
    /// Go on despite a bad certificate
    #[arg(long, conflicts_with = "from_step")]
    pub ignore_certificate_errors: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct RunArgs {
    /// A path, or a name in routines/
    pub routine: PathBuf,
    /// Show the browser's window
    #[arg(long, conflicts_with = "cdp")]
    pub headed: bool,
    /// Run against another copy of the site
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// Stop before the first step that changes data
    #[arg(long)]
    pub dry_run: bool,
    /// Fail where it would heal, and use no cached heal
    #[arg(long)]
    pub no_heal: bool,
    /// Load no images, fonts, audio or video
    #[arg(long)]
    pub skip_media: bool,
    /// Print the report as JSON on standard output
    #[arg(long)]
    pub json: bool,
    /// Write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    #[command(flatten)]
    pub rows: RowArgs,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct ReviewArgs {
    /// A path, or a name in routines/
    pub routine: PathBuf,
    /// Only this step's heal
    #[arg(long, value_name = "N")]
    pub step: Option<usize>,
    /// That step's Nth heal, in place of its newest
    #[arg(long, value_name = "N", requires = "step")]
    pub variant: Option<usize>,
}

#[derive(Args)]
pub struct LoginArgs {
    /// The site's sign-in page
    #[arg(required_unless_present = "storage_state")]
    pub url: Option<String>,
    /// The name under which to keep the sign-in
    #[arg(long, value_name = "NAME")]
    pub profile: String,
    /// Take the sign-in from a Playwright storageState file, and open no window
    #[arg(long, value_name = "FILE", conflicts_with_all = ["url", "cdp"])]
    pub storage_state: Option<PathBuf>,
    /// Use a private window of the browser that is running at this debugging address
    #[arg(long, value_name = "ENDPOINT")]
    pub cdp: Option<String>,
}

#[derive(Subcommand)]
pub enum SecretCommand {
    /// Store a secret. Its value is asked for, or read from standard input
    Set {
        #[arg(value_parser = secret_name)]
        name: String,
    },
    /// Take a secret out again
    Remove {
        #[arg(value_parser = secret_name)]
        name: String,
    },
}

fn jobs(text: &str) -> Result<usize, &'static str> {
    text.parse()
        .ok()
        .filter(|jobs| (1..=64).contains(jobs))
        .ok_or("give a number from 1 to 64")
}

#[derive(Args)]
pub struct RowArgs {
    /// Run once for each row of a CSV, TSV, xlsx or JSON Lines file. A second call skips the finished rows
    #[arg(long, value_name = "FILE")]
    pub each: Option<PathBuf>,
    /// How many rows to run at once
    #[arg(long, value_name = "N", requires = "each", value_parser = jobs)]
    pub jobs: Option<usize>,
    /// Where to write each row's result. By default, in runs/results/
    #[arg(long, value_name = "FILE", requires = "each")]
    pub results: Option<PathBuf>,
    /// Run the finished rows again too
    #[arg(long, requires = "each")]
    pub restart: bool,
    /// Run the uncertain rows again, once you have seen that the site lacks them
    #[arg(long, requires = "each")]
    pub retry_uncertain: bool,
}

#[derive(Args)]
pub struct KeysArgs {
    /// The routine's name
    pub routine: String,
    /// Count this key as finished
    #[arg(long, value_name = "KEY")]
    pub done: Vec<String>,
    /// Have this key done again
    #[arg(long, value_name = "KEY")]
    pub forget: Vec<String>,
    /// Have every key done again
    #[arg(long)]
    pub forget_all: bool,
    /// The keys that the workers of this Temporal queue share, in place of the workspace's
    #[cfg(feature = "fleet")]
    #[arg(long, value_name = "NAME")]
    pub queue: Option<String>,
}

#[derive(Args)]
pub struct ScheduleArgs {
    /// With none, every routine in routines/
    pub routines: Vec<PathBuf>,
    /// Count from this time, in place of now
    #[arg(long, value_name = "RFC3339")]
    pub from: Option<chrono::DateTime<chrono::Utc>>,
    /// How many runs of each
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(..=10_000))]
    pub count: u32,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct DaemonArgs {
    /// How many runs at once
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = jobs)]
    pub jobs: usize,
    /// Use the browser that is running at this debugging address
    #[arg(long, value_name = "ENDPOINT")]
    pub cdp: Option<String>,
}

fn since(text: &str) -> Result<chrono::DateTime<chrono::Utc>, String> {
    let (zone, now) = (crate::sys::clock::zone(), crate::sys::clock::now());
    text.parse().or_else(|_| {
        let day = crate::domain::routine::date(text, now.with_timezone(&zone).date_naive())
            .map_err(|error| error.to_string())?
            .and_time(Default::default());
        Ok(day
            .and_local_timezone(zone)
            .earliest()
            .map_or(day.and_utc(), |start| start.to_utc()))
    })
}

#[derive(Args)]
pub struct HistoryArgs {
    /// Only this routine's runs
    pub routine: Option<PathBuf>,
    /// Only runs that ended like this
    #[arg(long)]
    pub status: Vec<State>,
    /// Only runs that healed
    #[arg(long)]
    pub healed: bool,
    /// Only from this day or time on: 2031-05-28, yesterday, "7 days ago", or RFC 3339
    #[arg(long, value_name = "WHEN", value_parser = since)]
    pub since: Option<chrono::DateTime<chrono::Utc>>,
    /// The most runs to list, newest first
    #[arg(long, value_name = "N", default_value_t = 20)]
    pub limit: usize,
    /// Print each run whole, as JSON
    #[arg(long)]
    pub json: bool,
    /// Print JUnit XML
    #[arg(long, conflicts_with = "json")]
    pub junit: bool,
}

#[derive(Args)]
pub struct DoArgs {
    /// What to do, in plain words. Name a password as ${secrets.NAME}
    pub task: String,
    /// Where to start
    #[arg(long)]
    pub url: String,
    /// Save what was done as this routine
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "output")]
    pub force: bool,
    /// Give the answer as JSON that fits the JSON Schema in this file
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    /// Change data without asking
    #[arg(short, long)]
    pub yes: bool,
    /// Print the answer, the turns and the tokens as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub outfit: ToolOptions,
}

#[derive(Args)]
pub struct BrowseArgs {
    pub url: String,
    /// Cut the text after this many characters
    #[arg(long, value_name = "N", default_value_t = 4000)]
    pub max_chars: u64,
    #[command(flatten)]
    pub outfit: ToolOptions,
}

#[derive(Args)]
pub struct SessionArgs {
    /// The browser session to work in. It outlives this process
    #[arg(long, value_name = "NAME", global = true)]
    pub session: Option<String>,
    /// End a session that starts now after this many idle seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 300, global = true, value_parser = clap::value_parser!(u64).range(1..=604_800))]
    pub idle: u64,
    #[command(flatten)]
    pub outfit: ToolOptions,
}

#[derive(Args)]
pub struct BrowserArgs {
    #[command(flatten)]
    pub session: SessionArgs,
    #[command(subcommand)]
    pub call: super::agent::Call,
}

#[derive(Args)]
pub struct ImportArgs {
    /// Recorder JSON, or a .side file
    pub file: PathBuf,
    /// The routine file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Which of a .side file's tests
    #[arg(long, value_name = "NAME")]
    pub test: Option<String>,
    /// Replace the file if it exists
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct ExportArgs {
    /// A path, or a name in routines/
    pub routine: PathBuf,
    /// By default recorder for a .json file, and otherwise playwright
    #[arg(long, value_parser = ["playwright", "recorder"])]
    pub format: Option<String>,
    /// The file to write, in place of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "output")]
    pub force: bool,
}
