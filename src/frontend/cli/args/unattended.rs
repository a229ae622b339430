//! The flags of `schedule`, `daemon`, `service`, `history`, `settle` and `ui`.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use clap::{ArgGroup, Args, value_parser};

use super::values::{day_or_time, job_count};
use crate::app::daemon::service::Manager;
use crate::app::inbox::Choice;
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
    /// In JSON and JUnit too, list a batch as one entry with its rows, in place of each row's run
    #[arg(long)]
    pub batches: bool,
    /// Print JUnit XML
    #[arg(long, conflicts_with = "json")]
    pub junit: bool,
}

#[derive(Args)]
#[command(group = ArgGroup::new("choice").required(true))]
pub struct SettleArgs {
    /// As `retread inbox` shows them
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
    /// The site has it, so it is never sent again
    #[arg(long, group = "choice")]
    went_through: bool,
    /// The site lacks it. Run it again now, with the same inputs
    #[arg(long, group = "choice")]
    send_again: bool,
    /// The site lacks it. Leave a row to the next run, and send nothing now
    #[arg(long, group = "choice")]
    not_sent: bool,
    /// Let the fields that differed vary from now on
    #[arg(long, group = "choice")]
    allow: bool,
    /// The same, and run it again now
    #[arg(long, group = "choice")]
    allow_and_send: bool,
    /// Write the heal into the routine's file
    #[arg(long, group = "choice")]
    accept: bool,
    /// Forget the heal, and never choose it again
    #[arg(long, group = "choice")]
    reject: bool,
    /// Start the daemon in the background
    #[arg(long, group = "choice")]
    start: bool,
    /// Take it out of the inbox, and do nothing else
    #[arg(long, group = "choice")]
    dismiss: bool,
}

impl SettleArgs {
    /// The parser has seen to it that there is exactly one.
    pub fn choice(&self) -> Choice {
        let flags = [
            (self.went_through, Choice::WentThrough),
            (self.send_again, Choice::SendAgain),
            (self.not_sent, Choice::NotSent),
            (self.allow, Choice::Allow),
            (self.allow_and_send, Choice::AllowAndSend),
            (self.accept, Choice::Accept),
            (self.reject, Choice::Reject),
            (self.start, Choice::Start),
            (self.dismiss, Choice::Dismiss),
        ];
        let given = flags.into_iter().find(|(is_set, _)| *is_set);
        given.map_or(Choice::Dismiss, |(_, choice)| choice)
    }
}

#[derive(Args)]
pub struct UiArgs {
    /// With 0, any that is free
    #[arg(long, default_value_t = 8124)]
    pub port: u16,
    /// Record, fix and sign in in the browser that is running at this debugging address
    #[arg(long, value_name = "ENDPOINT")]
    pub cdp: Option<String>,
}
