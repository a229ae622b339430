//! `record`: makes a routine from what a person does in the browser.

use std::sync::Arc;

use super::args::RecordArgs;
use super::print;
use super::signals::interruption;
use super::terminal::{DIM, paint, printable, say, warning};
use crate::app::record::{Notice, Record};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::DEVICES;
use crate::store::secrets;

pub async fn record(args: RecordArgs) -> Outcome<()> {
    let mut stop = std::pin::pin!(interruption());
    let mut recording = tokio::select! {
        started = configure(args).start() => started?,
        () = &mut stop => {
            return Err(Failure::new(FailureKind::Interrupted, "stopped before the page was ready"));
        }
    };
    say("Recording. Do the job in the browser; then close its window, or press Ctrl-C here.");

    // What was recorded is saved even if watching failed.
    let watched = recording.watch_until(stop).await;
    let (path, routine) = recording.end().await?;
    watched?;

    print::saved_routine(routine.steps.len(), &path);
    for name in routine.secrets() {
        let variable = secrets::variable_name(name);
        say(format!(
            "It needs the secret `{name}`: set {variable}, or run `retread secret set {name}`."
        ));
    }
    say(format!("Replay it with `retread run {}`.", path.display()));
    Ok(())
}

fn configure(args: RecordArgs) -> Record {
    let mut record = Record::new(args.url.unwrap_or_default(), args.output);
    if let Some(endpoint) = args.common.cdp {
        record = record.cdp(endpoint);
    }
    if let Some(name) = args.common.profile {
        record = record.profile(name);
    }

    if args.force {
        record = record.overwrite();
    }
    if args.no_toolbar {
        record = record.no_toolbar();
    }
    if args.common.no_agent {
        record = record.no_agent();
    }

    record.options.from_step = args.from_step;
    record.options.arguments.inputs = args.common.inputs.into_iter().collect();
    record.options.listener = Arc::new(print_notice);

    let settings = &mut record.options.settings;
    settings.device = DEVICES
        .into_iter()
        .find(|device| Some(device.name) == args.device.as_deref());
    settings.viewport = args.viewport;
    settings.locale = args.locale;
    settings.ignore_certificate_errors = args.ignore_certificate_errors;
    record
}

fn print_notice(notice: Notice) {
    match notice {
        Notice::Step(number, goal) => say(format!("  {number:>2}  {}", printable(goal))),
        Notice::Undone(number) => say(paint(DIM, format!("      step {number} taken back"))),
        Notice::Warning(text) => warning(text),
    }
}
