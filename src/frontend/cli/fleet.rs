//! `worker`, `submit` and `sync`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::args::{DaemonArgs, RowArgs, pair};
use super::print::{self, say};
use super::{interruption, run, unattended};
use crate::app::fleet::{Fleet, Order};
use crate::app::run::Run;
use crate::browser::launch::Source;
use crate::domain::report::Outcome;
use crate::store::history::{Entry, Trigger};
use crate::store::sheet::Row;
use crate::store::workspace::Workspace;

/// How many rows wait in the queue at once, unless --jobs says otherwise.
const ROWS_AT_ONCE: usize = 16;

#[derive(Args)]
pub struct Queue {
    /// The Temporal task queue
    #[arg(long, value_name = "NAME", default_value = "retread")]
    queue: String,
}

#[derive(Subcommand)]
pub enum FleetCommand {
    /// Take runs from a Temporal task queue
    Worker {
        #[command(flatten)]
        queue: Queue,
        #[command(flatten)]
        browser: DaemonArgs,
    },
    /// Have the fleet run a routine, or one run for each row of a file, and follow it
    Submit {
        /// Its name in routines/
        routine: PathBuf,
        /// Give an input its value. It enters Temporal's history, so it must be no secret
        #[arg(short, long = "input", value_name = "NAME=VALUE", value_parser = pair)]
        inputs: Vec<(String, String)>,
        /// Print the report as JSON on standard output
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        rows: RowArgs,
        #[command(flatten)]
        queue: Queue,
    },
    /// Make Temporal's schedules match those in routines/
    Sync(Queue),
}

pub async fn dispatch(workspace: Workspace, command: FleetCommand) -> Outcome<u8> {
    match command {
        FleetCommand::Worker { queue, browser } => {
            let (stop, source) = (interruption(), Source::chosen(browser.cdp, false));
            Fleet::connect(&queue.queue)
                .await?
                .work(workspace, source, browser.jobs, stop, unattended::log)
                .await
                .map(|()| 0)
        }
        FleetCommand::Sync(queue) => {
            Fleet::connect(&queue.queue)
                .await?
                .sync(&workspace)
                .await?
                .iter()
                .for_each(say);
            Ok(0)
        }
        FleetCommand::Submit {
            routine,
            inputs,
            json,
            rows,
            queue,
        } => {
            let (file, mut run) = (workspace.load(&routine)?, Run::new(routine));
            run.given.inputs.extend(inputs);
            let order = Order {
                routine: file.name(),
                digest: Some(crate::store::expand::Expanded::of(&workspace, &file)?.digest()),
                inputs: run.given.inputs.clone(),
                ..Order::default()
            };
            let batch = rows
                .each
                .is_some()
                .then(|| {
                    run::batch(
                        run,
                        RowArgs {
                            jobs: rows.jobs.or(Some(ROWS_AT_ONCE)),
                            ..rows
                        },
                    )
                })
                .transpose()?;
            let fleet = Fleet::connect(&queue.queue).await?;
            say(format!(
                "Waiting for the workers of the queue {}.",
                queue.queue
            ));
            let Some(batch) = batch else {
                let entry = fleet
                    .submit(
                        &format!(
                            "run/{}/{}",
                            order.routine,
                            Entry::new("", Trigger::Fleet).id
                        ),
                        order,
                    )
                    .await?;
                entry.report.steps.iter().for_each(print::step);
                return Ok(run::conclude(&entry.report, json, false));
            };
            let runner = async |row: &Row, key: String| {
                let (name, inputs) = (
                    format!("row/{}/{key}", batch.list),
                    order
                        .inputs
                        .clone()
                        .into_iter()
                        .chain(row.inputs.clone())
                        .collect(),
                );
                fleet
                    .submit(
                        &name,
                        Order {
                            inputs,
                            row: Some((batch.list.clone(), key)),
                            ..order.clone()
                        },
                    )
                    .await
            };
            let mut tally = run::Tally::new(&batch, None);
            let rows = batch
                .execute_with(&fleet, runner, std::future::pending(), |row, entry| {
                    tally.add(row, entry)
                })
                .await?;
            tally.conclude(&rows, json)
        }
    }
}
