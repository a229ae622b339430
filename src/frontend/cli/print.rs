//! What the terminal shows. Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{IsTerminal, Write};

use crate::domain::report::{Failure, FailureKind, Report, StepReport, StepStatus};
use crate::domain::words::{count, duration};

pub const RED: u8 = 31;
pub const GREEN: u8 = 32;
pub const YELLOW: u8 = 33;
pub const BOLD: u8 = 1;
pub const DIM: u8 = 2;

/// Text from a page must not steer the terminal.
pub fn plain(text: impl Display) -> String {
    text.to_string()
        .replace(|letter: char| letter.is_control() && letter != '\n', " ")
}

pub fn paint(style: u8, text: impl Display) -> String {
    let coloured = std::io::stderr().is_terminal()
        && std::io::stdout().is_terminal()
        && crate::sys::env::variable("NO_COLOR").is_none();
    if coloured {
        format!("\x1b[{style}m{}\x1b[0m", plain(text))
    } else {
        plain(text)
    }
}

/// A line on standard error. A closed pipe is no reason to stop a run.
pub fn say(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// A line on standard output.
pub fn result(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

pub fn warning(text: impl Display) {
    say(format!("{} {}", paint(YELLOW, "warning:"), plain(text)));
}

pub fn step(step: &StepReport) {
    let mark = match step.status {
        StepStatus::Failed => paint(RED, "✗"),
        StepStatus::Skipped => paint(DIM, "–"),
        StepStatus::Passed if step.heal.is_some() => paint(YELLOW, "↻"),
        StepStatus::Passed => paint(GREEN, "✓"),
    };
    say(format!(
        "{mark} {:>2}  {}  {}",
        step.step,
        plain(&step.goal),
        paint(DIM, duration(step.ms))
    ));
    if let Some(heal) = step
        .heal
        .as_ref()
        .filter(|heal| heal.to.as_ref() != Some(&heal.from) || step.notes.is_empty())
    {
        say(format!(
            "      healed: {} → {} ({})",
            plain(&heal.from),
            plain(heal.to.as_deref().unwrap_or("nothing")),
            plain(&heal.reasons)
        ));
    }
    step.notes
        .iter()
        .for_each(|note| say(format!("      {}", plain(note))));
}

pub fn failure(failure: &Failure) {
    let place = failure
        .file
        .as_ref()
        .zip(failure.line)
        .filter(|_| failure.kind != FailureKind::InvalidRoutine || failure.step.is_some());
    match failure.step {
        Some(step) => {
            let goal = failure
                .goal
                .as_ref()
                .map(|goal| format!(": {goal}"))
                .unwrap_or_default();
            say(format!(
                "\n{}{}",
                paint(RED, format!("Step {step} failed")),
                plain(goal)
            ));
            say(format!("  {}", plain(&failure.message)));
        }
        None => say(format!(
            "{} {}",
            paint(RED, "error:"),
            plain(&failure.message)
        )),
    }
    let detail = |name: &str, text: &dyn Display| {
        say(format!(
            "  {} {}",
            paint(DIM, format!("{name:<11}")),
            plain(text)
        ))
    };
    place
        .into_iter()
        .for_each(|(file, line)| detail("at", &format!("{}:{line}", file.display())));
    failure
        .candidates
        .iter()
        .enumerate()
        .for_each(|(index, candidate)| detail(if index == 0 { "closest" } else { "" }, candidate));
    failure
        .page_errors
        .iter()
        .rev()
        .take(2)
        .for_each(|error| detail("page error", error));
    failure
        .screenshot
        .iter()
        .for_each(|path| detail("screenshot", &path.display()));
    failure.hint.iter().for_each(|hint| {
        if failure.step.is_some() {
            detail("next", hint)
        } else {
            say(format!("  {}", plain(hint)))
        }
    });
}

/// The end of a run.
pub fn summary(report: &Report, dry_run: bool) {
    report.warnings.iter().for_each(warning);
    report
        .downloads
        .iter()
        .for_each(|path| say(format!("Saved {}", plain(path.display()))));
    if let Some(error) = &report.error {
        failure(error);
        report.page.iter().for_each(|page| {
            say(format!(
                "  {} {}",
                paint(DIM, "report     "),
                plain(page.display())
            ))
        });
        if report.changed_data {
            say(
                "  A step that changes data was sent in this run. Check the site before you run it again.",
            );
        }
        return;
    }
    let unkept = report
        .steps
        .iter()
        .flat_map(|step| &step.heal)
        .filter(|heal| !heal.kept)
        .count();
    let healed = match (report.healed, unkept) {
        (0, _) => String::new(),
        (healed, 0) => format!(", {healed} healed (review with `retread heals`)"),
        (healed, unkept) => {
            format!(", {healed} healed ({unkept} not cached, as no effect proved it)")
        }
    };
    let model = if report.model_calls > 0 {
        format!(", {}", count(report.model_calls, "model call"))
    } else {
        String::new()
    };
    say(format!(
        "{} {} in {}{healed}{model}",
        paint(
            GREEN,
            if dry_run {
                "Dry run passed:"
            } else {
                "Passed:"
            }
        ),
        count(report.steps.len(), "step"),
        duration(report.ms)
    ));
}
