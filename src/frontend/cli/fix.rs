//! `fix`, and the offer that ends `run --assist`.

use std::sync::Arc;

use tokio::sync::watch;

use super::args::FixArgs;
use super::ask::{self, SendAgain};
use super::print;
use super::terminal::{BOLD, DIM, GREEN, RED, paint, printable, say};
use crate::app::fix::{self, Change, Fix, StandIn};
use crate::app::run::Run;
use crate::browser::launch::Source;
use crate::domain::report::{Failure, FailureKind, Outcome, StepReport};
use crate::engine::{Progress, RunArguments};
use crate::store::expand::Expanded;
use crate::store::workspace::Workspace;
use crate::sys::os::process::interruption;

struct PrintSteps;

impl Progress for PrintSteps {
    fn step(&self, report: &StepReport) {
        print::step(report);
    }
}

/// Becomes true at Ctrl-C.
fn interrupted() -> watch::Receiver<bool> {
    let (sender, receiver) = watch::channel(false);
    let signal = interruption();
    tokio::spawn(async move {
        signal.await;
        sender.send_replace(true);
    });
    receiver
}

pub async fn fix(workspace: &Workspace, args: FixArgs) -> Outcome<()> {
    let reached = fix::reach(Fix {
        workspace: workspace.clone(),
        routine: args.routine.clone(),
        step: args.step,
        run: None,
        arguments: RunArguments {
            inputs: args.common.inputs.into_iter().collect(),
            base_url: args.base_url,
            ..RunArguments::default()
        },
        profile: args.common.profile,
        source: Source::chosen(args.common.cdp, true),
        consent: Arc::new(SendAgain {
            is_given: args.send_again,
        }),
        progress: Arc::new(PrintSteps),
        listener: Arc::new(print::notice),
        interrupted: interrupted(),
    })
    .await?;
    if reached.changed_data {
        say(fix::WRITE_WAS_SENT);
    }

    // Whoever has pressed Finish has asked for the change, even with no terminal to answer at.
    let changes = fix::changes(workspace, reached.repairs)?;
    if changes.is_empty() || !offer(workspace, &changes, "Save that?", true).await? {
        return Err(Failure::new(
            FailureKind::Interrupted,
            "the routine was left as it is",
        ));
    }
    say(format!(
        "Try it, with nothing sent: retread rehearse {}",
        args.routine.display()
    ));
    Ok(())
}

/// Has a person stand in for the run's steps that fail.
pub fn attend(run: &mut Run) -> Outcome<Arc<StandIn>> {
    let expanded = Expanded::of(&run.options.workspace, &*run.load()?)?;
    let stand_in = Arc::new(StandIn::new(
        expanded,
        Arc::new(print::notice),
        interrupted(),
    ));
    run.options.attendant = Some(stand_in.clone());
    Ok(stand_in)
}

/// Offers to keep what the person did. The run's result stands, whatever becomes of that.
pub async fn offer_to_keep(workspace: &Workspace, stand_in: &StandIn) {
    let offering = async {
        let changes = fix::changes(workspace, stand_in.repairs())?;
        if !changes.is_empty()
            && !offer(
                workspace,
                &changes,
                "Keep what you did in the routine?",
                false,
            )
            .await?
        {
            say("The routine was left as it is.");
        }
        Outcome::Ok(())
    };
    if let Err(failure) = offering.await {
        print::failure(&failure);
    }
}

/// Shows the changes, and saves them on a yes. `usual` is also the answer with nobody there.
async fn offer(
    workspace: &Workspace,
    changes: &[Change],
    question: &str,
    usual: bool,
) -> Outcome<bool> {
    for change in changes {
        show(change);
    }
    if !ask::yes_or_no(question, usual).await.unwrap_or(usual) {
        return Ok(false);
    }

    for change in changes {
        let copy = change.save(workspace)?;
        let saved = paint(GREEN, "Saved");
        say(format!(
            "{saved} {}. What it was before is in {}.",
            change.path.display(),
            copy.display()
        ));
    }
    Ok(true)
}

fn show(change: &Change) {
    say(format!("\n{}", paint(BOLD, change.path.display())));
    let lines = change.lines();
    if lines.is_empty() {
        say("The step reads as before, and has a new fingerprint.");
    }
    for line in lines {
        say(match line.chars().next() {
            Some('+') => paint(GREEN, line),
            Some('-') => paint(RED, line),
            Some('@') => paint(DIM, line),
            _ => printable(line),
        });
    }
}
