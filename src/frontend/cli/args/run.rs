//! The flags of `run` and `rehearse`.

use std::path::PathBuf;

use clap::Args;
use encoding_rs::Encoding;

use super::values::{encoding, job_count, name_and_value};

/// What `record`, `rehearse` and `run` all take.
#[derive(Args, Clone)]
pub struct CommonArgs {
    /// Give an input its value
    #[arg(short, long = "input", value_name = "NAME=VALUE", value_parser = name_and_value)]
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
pub struct RunArgs {
    /// A path, or a name in routines/
    pub routine: PathBuf,
    /// Show the browser's window
    #[arg(long, conflicts_with = "cdp")]
    pub headed: bool,
    /// Run against another copy of the site
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// Pause at a failed step or a captcha for you to do it, and offer to keep what you did
    #[arg(long, conflicts_with_all = ["dry_run", "jobs"])]
    pub assist: bool,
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
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct RehearseArgs {
    /// A path, or a name in routines/
    pub routine: PathBuf,
    /// Show the browser's window
    #[arg(long, conflicts_with = "cdp")]
    pub headed: bool,
    /// Rehearse against another copy of the site
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// Print the report as JSON on standard output
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct RowArgs {
    /// Run once for each row of a CSV, TSV, xlsx or JSON Lines file. A second call skips the
    /// finished rows
    #[arg(long, value_name = "FILE")]
    pub each: Option<PathBuf>,
    /// The file's encoding, such as windows-1250 or shift_jis. By default it is detected
    #[arg(long, value_name = "NAME", requires = "each", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
    /// How many rows to run at once
    #[arg(long, value_name = "N", requires = "each", value_parser = job_count)]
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
