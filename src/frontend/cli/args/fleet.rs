//! The flags of `worker`, `submit` and `sync`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::run::RowArgs;
use super::unattended::DaemonArgs;
use super::values::name_and_value;

#[derive(Subcommand)]
pub enum FleetCommand {
    /// Take runs from a Temporal task queue
    Worker {
        #[command(flatten)]
        queue: QueueArgs,
        #[command(flatten)]
        daemon: DaemonArgs,
    },
    /// Have the fleet run a routine, or one run for each row of a file, and follow it
    Submit(SubmitArgs),
    /// Make Temporal's schedules match those in routines/
    Sync(QueueArgs),
}

#[derive(Args)]
pub struct QueueArgs {
    /// The Temporal task queue
    #[arg(long = "queue", value_name = "NAME", default_value = "retread")]
    pub name: String,
}

#[derive(Args)]
pub struct SubmitArgs {
    /// Its name in routines/
    pub routine: PathBuf,
    /// Give an input its value. It enters Temporal's history, so it must be no secret
    #[arg(short, long = "input", value_name = "NAME=VALUE", value_parser = name_and_value)]
    pub inputs: Vec<(String, String)>,
    /// Print the report as JSON on standard output
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub rows: RowArgs,
    #[command(flatten)]
    pub queue: QueueArgs,
}
