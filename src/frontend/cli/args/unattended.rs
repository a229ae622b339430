//! The flags of `schedule`, `daemon`, `service` and `history`.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use clap::{Args, value_parser};

use super::values::{day_or_time, job_count};
use crate::app::daemon::service::Manager;
use crate::store::history::State;

#[derive(Args)]
pub struct ScheduleArgs {
    /// With none, every routine in routines/
    pub routines: Vec<PathBuf>,
    /// Count from this time, in place of now
    #[arg(long, value_name = "RFC3339")]
    pub from: Option<DateTime<Utc>>,
    /// How many runs of each
    #[arg(long, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = value_parser!(u32).range(..=10_000))]
    pub count: u32,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct DaemonArgs {
    /// How many runs at once
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = job_count)]
    pub jobs: usize,
    /// Use the browser that is running at this debugging address
    #[arg(long, value_name = "ENDPOINT")]
    pub cdp: Option<String>,
}

#[derive(Args)]
pub struct ServiceArgs {
    /// By default, this system's
    #[arg(long)]
    pub manager: Option<Manager>,
    /// Print it, and write nothing
    #[arg(long)]
    pub print: bool,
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
    #[arg(long, value_name = "WHEN", value_parser = day_or_time)]
    pub since: Option<DateTime<Utc>>,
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
