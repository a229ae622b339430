//! `record`: makes a routine from what a person does in the browser.

use std::sync::Arc;

use super::args::{RecordArgs, RehearseArgs};
use super::ask::{self, SendAgain};
use super::terminal::{YELLOW, paint, printable, say};
use super::{print, rehearse};
use crate::app::record::{Record, Recorded};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::DEVICES;
use crate::sys::os::process::interruption;

pub async fn record(args: RecordArgs) -> Outcome<()> {
    let common = args.common.clone();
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
    let recorded = recording.end().await?;
    watched?;
    sum_up(&recorded);

    let path = recorded.path.display().to_string();
    let question = "Rehearse it now? That replays it with its writes held back.";
    if ask::yes_or_no(question, true).await == Some(true) {
        let args = RehearseArgs {
            routine: recorded.path,
            headed: false,
            base_url: None,
            json: false,
            common,
        };
        // The recording is saved, whatever its rehearsal shows.
        rehearse::rehearse(&args, recorded.secrets).await;
    } else {
        say(format!(
            "Try it, with nothing sent, with `retread rehearse {path}`."
        ));
    }
    say(format!("Replay it with `retread run {path}`."));
    Ok(())
}

/// Says what the routine will send, what is in doubt, and what it needs.
fn sum_up(recorded: &Recorded) {
    let Recorded {
        path,
        routine,
        sendings,
        doubts,
        ..
    } = recorded;
    print::saved_routine(routine.steps.len(), path);

    let list = |heading: String, lines: &[String]| {
        say(heading);
        for line in lines {
            say(format!("  {}", printable(line)));
        }
    };
    if !recorded.set_aside.is_empty() {
        list(
            paint(
                YELLOW,
                "These steps were set aside as comments, and no run takes them:",
            ),
            &recorded.set_aside,
        );
    }
    if let Some(copy) = &recorded.copy {
        say(format!("The routine as it was is in {}.", copy.display()));
    }
    if sendings.is_empty() {
        say("Nothing that was recorded sent a write.");
    } else {
        list("On each run:".into(), sendings);
    }
    if !doubts.is_empty() {
        list(paint(YELLOW, "retread is unsure of this:"), doubts);
    }

    recorded.secrets_needed().for_each(say);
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

    record.options.consent = Some(Arc::new(SendAgain {
        is_given: args.send_again,
    }));
    record.options.from_step = args.from_step;
    record.options.arguments.inputs = args.common.inputs.into_iter().collect();
    record.options.listener = Arc::new(print::notice);

    let settings = &mut record.options.settings;
    settings.device = DEVICES
        .into_iter()
        .find(|device| Some(device.name) == args.device.as_deref());
    settings.viewport = args.viewport;
    settings.locale = args.locale;
    settings.ignore_certificate_errors = args.ignore_certificate_errors;
    record
}
