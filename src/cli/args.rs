//! The command line's words.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::routine::{DEVICES, is_secret_name, parse_viewport};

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
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.to_owned())).ok_or("write it as NAME=VALUE")
}

fn secret_name(text: &str) -> Result<String, &'static str> {
    if is_secret_name(text) { Ok(text.to_owned()) } else { Err("a secret's name is made of a-z, 0-9 and _") }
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
    /// Print the report as JSON on standard output
    #[arg(long)]
    pub json: bool,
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
