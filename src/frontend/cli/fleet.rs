//! `worker`, `submit` and `sync`.

use super::args::{FleetCommand, SubmitArgs};
use super::batch::{self, Tally};
use super::terminal::{log, say};
use super::{print, run};
use crate::app::batch::Batch;
use crate::app::fleet::{Fleet, Order};
use crate::app::run::Run;
use crate::browser::launch::Source;
use crate::domain::report::Outcome;
use crate::store::expand::Expanded;
use crate::store::history::{Entry, Trigger};
use crate::store::sheet::Row;
use crate::store::workspace::Workspace;
use crate::sys::os::process::interruption;

/// How many rows wait in the queue at once, unless --jobs says otherwise.
const ROWS_AT_ONCE: usize = 16;

pub async fn dispatch(workspace: Workspace, command: FleetCommand) -> Outcome<u8> {
    match command {
        FleetCommand::Submit(args) => submit(&workspace, args).await,
        FleetCommand::Worker { queue, daemon } => {
            let stop = interruption();
            let source = Source::chosen(daemon.cdp, false);
            let fleet = Fleet::connect(&queue.name).await?;
            fleet
                .work(workspace, source, daemon.jobs, stop, log)
                .await?;
            Ok(0)
        }
        FleetCommand::Sync(queue) => {
            let fleet = Fleet::connect(&queue.name).await?;
            for line in fleet.sync(&workspace).await? {
                say(line);
            }
            Ok(0)
        }
    }
}

async fn submit(workspace: &Workspace, mut args: SubmitArgs) -> Outcome<u8> {
    let file = workspace.load(&args.routine)?;
    let order = Order {
        routine: file.name(),
        digest: Some(Expanded::of(workspace, &file)?.digest()),
        inputs: args.inputs.iter().cloned().collect(),
        ..Order::default()
    };

    args.rows.jobs.get_or_insert(ROWS_AT_ONCE);
    let mut run = Run::new(args.routine);
    run.options.trigger = Trigger::Fleet;
    run.options.arguments.inputs.extend(args.inputs);
    let mut batch = match &args.rows.each {
        Some(rows_file) => Some(batch::configure(run, rows_file, &args.rows)?),
        None => None,
    };
    // Workers run their own file of this name, wherever this machine has its copy.
    if let Some(owner) = batch.as_mut().and_then(|batch| batch.list.owner.as_mut()) {
        owner.routine = format!("routines/{}.yaml", order.routine);
    }

    let queue = args.queue.name;
    let fleet = Fleet::connect(&queue).await?;
    say(format!("Waiting for the workers of the queue {queue}."));

    match batch {
        Some(batch) => submit_each_row(&fleet, &order, &batch, args.json).await,
        None => submit_once(&fleet, order, args.json).await,
    }
}

async fn submit_once(fleet: &Fleet, order: Order, json: bool) -> Outcome<u8> {
    let run_id = Entry::new("", Trigger::Fleet).id;
    let workflow_id = format!("run/{}/{run_id}", order.routine);
    let report = fleet.submit(&workflow_id, order).await?.report;

    for step in &report.steps {
        print::step(step);
    }
    print::summary(&report, "Passed:");
    Ok(run::print_result(&report, json))
}

async fn submit_each_row(fleet: &Fleet, order: &Order, batch: &Batch, json: bool) -> Outcome<u8> {
    let submit_row = async |row: &Row, key: String| {
        let workflow_id = format!("row/{}/{key}", batch.list.title);
        let mut order = order.clone();
        order.inputs.extend(row.inputs.to_map());
        order.numbers = row.numbers.clone();
        order.row = Some((batch.list.to_string(), key));
        fleet.submit(&workflow_id, order).await
    };

    let mut tally = Tally::new(batch, None);
    let never_stop = std::future::pending();
    let entry = batch
        .execute_with(
            batch.begin()?,
            fleet,
            submit_row,
            never_stop,
            |row, entry| tally.add(row, entry),
        )
        .await?;
    tally.conclude(entry, json)
}
