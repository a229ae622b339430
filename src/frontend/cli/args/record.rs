//! The flags of `record`, `fix`, `login`, `secret` and `demo`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::run::CommonArgs;
use super::values::{secret_name, viewport};
use crate::domain::routine::DEVICES;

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
    /// Let those steps send their writes again, without asking
    #[arg(long, requires = "from_step")]
    pub send_again: bool,
    /// Add nothing visible to the page
    #[arg(long)]
    pub no_toolbar: bool,
    /// Record as this device
    #[arg(long, value_parser = DEVICES.map(|device| device.name), conflicts_with = "from_step")]
    pub device: Option<String>,
    /// Record at this size
    #[arg(long, value_name = "WxH", value_parser = viewport, conflicts_with = "from_step")]
    pub viewport: Option<(u32, u32)>,
    /// Record in this language, such as de-DE
    #[arg(long, conflicts_with = "from_step")]
    pub locale: Option<String>,
    /// Go on despite a bad certificate
    #[arg(long, conflicts_with = "from_step")]
    pub ignore_certificate_errors: bool,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct FixArgs {
    /// A path, or a name in routines/
    pub routine: PathBuf,
    /// The step's number in a run's report. By default, the step that last failed
    #[arg(long, value_name = "N")]
    pub step: Option<usize>,
    /// Let the steps before it send their writes again, without asking
    #[arg(long)]
    pub send_again: bool,
    /// Use another copy of the site. By default, the one that the failed run used
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    #[command(flatten)]
    pub common: CommonArgs,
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

#[derive(Args)]
pub struct DemoArgs {
    /// Open no window
    #[arg(long)]
    pub headless: bool,
    /// Only serve the site, to try things on it yourself
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "8123")]
    pub serve: Option<u16>,
    /// Serve its second design
    #[arg(long, requires = "serve")]
    pub redesigned: bool,
}
