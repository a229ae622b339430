//! `rehearse`: a replay that sends nothing, and says how much of the routine that has proven.

use super::args::RehearseArgs;
use super::terminal::say;
use super::{print, run};
use crate::domain::report::{FailureKind, Report, StepReport, StepStatus, WriteStatus};
use crate::domain::routine::{Routine, Step};
use crate::domain::words::count;
use crate::sys::os::process::interruption;

/// `secrets` are those that a recording has just seen. Gives the exit code.
pub async fn rehearse(args: &RehearseArgs, secrets: Vec<(String, String)>) -> u8 {
    // A heal would hide that the recording itself does not replay.
    let mut run = run::run_with(&args.routine, args.base_url.as_deref(), &args.common)
        .dry_run()
        .no_heal()
        .on_step(print::step);
    run.options.mode.rehearses = true;
    if args.headed {
        run = run.headed();
    }
    for (name, value) in secrets {
        run = run.secret(name, value);
    }

    let file = run.load().ok();
    let mut report = run.execute_until(interruption()).await.report;
    let routine = file.as_ref().map(|file| &file.routine);
    if let Some(routine) = routine {
        explain_missing_target(&mut report, routine);
    }

    print::summary(&report, "Rehearsal passed:");
    if let Some(routine) = routine.filter(|_| !report.steps.is_empty()) {
        say(extent(&report, routine));
    }
    run::print_result(&report, args.json)
}

/// A person who records a deletion leaves nothing for the rehearsal to delete.
fn explain_missing_target(report: &mut Report, routine: &Routine) {
    let Some(failure) = &mut report.error else {
        return;
    };
    if !matches!(
        failure.kind,
        FailureKind::TargetGone | FailureKind::TargetBlocked
    ) {
        return;
    }

    let mut later = routine.steps.iter().skip(failure.step.unwrap_or(1) - 1);
    if later.any(Step::is_changing) {
        failure.hint = Some(format!(
            "What you sent while recording may have used this target up. If so, rehearse again when the site has another like it. {}",
            failure.hint.as_deref().unwrap_or_default()
        ));
    }
}

/// How far it got, and what it compared on the way.
fn extent(report: &Report, routine: &Routine) -> String {
    let passed = || {
        report
            .steps
            .iter()
            .filter(|step| step.status == StepStatus::Passed)
    };
    let reached = passed().map(|step| step.step).max().unwrap_or(0);
    let has_held_write = |step: &&StepReport| {
        step.writes
            .iter()
            .any(|write| write.status == WriteStatus::NotSent)
    };
    let compared = passed().filter(has_held_write).count();

    let total = routine.steps.len().max(reached);
    let mut text = match reached {
        0 => "No step was replayed.".to_owned(),
        _ if reached == total => "It got to the end.".to_owned(),
        _ => format!("It got through step {reached} of {total}; the rest is untried."),
    };
    if compared > 0 {
        let verb = if compared == 1 { "was" } else { "were" };
        text += &format!(" {} {verb} as recorded.", count(compared, "write"));
    }
    if !report.changed_data {
        text += " Nothing was changed on the site.";
    }
    text
}
