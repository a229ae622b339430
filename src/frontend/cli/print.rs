//! How steps, failures and reports look in the terminal.

use std::fmt::Display;
use std::path::Path;

use serde_json::json;

use super::terminal::{DIM, GREEN, RED, YELLOW, paint, printable, result, say, warning};
use crate::app::record::Notice;
use crate::domain::report::{Failure, FailureKind, Report, StepReport, StepStatus};
use crate::domain::words::{self, count, duration};

/// How many of a page's latest errors are shown with a failure.
const SHOWN_PAGE_ERRORS: usize = 2;

pub fn step(step: &StepReport) {
    let mark = match step.status {
        StepStatus::Failed => paint(RED, "✗"),
        StepStatus::Skipped => paint(DIM, "–"),
        StepStatus::Passed if step.heal.is_some() => paint(YELLOW, "↻"),
        StepStatus::Passed => paint(GREEN, "✓"),
    };
    let goal = printable(&step.goal);
    let time = paint(DIM, duration(step.ms));
    say(format!("{mark} {:>2}  {goal}  {time}", step.step));

    if let Some(heal) = &step.heal {
        // A heal that kept its target is better explained by the step's notes.
        let kept_target = heal.to.as_ref() == Some(&heal.from);
        if !kept_target || step.notes.is_empty() {
            let to = heal.to.as_deref().unwrap_or("nothing");
            let line = format!("      healed: {} → {to} ({})", heal.from, heal.reasons);
            say(printable(line));
        }
    }
    for note in &step.notes {
        say(format!("      {}", printable(note)));
    }
}

pub fn failure(failure: &Failure) {
    headline(failure);

    // The message about an invalid file has the position in it already.
    let names_its_position = failure.kind == FailureKind::InvalidRoutine && failure.step.is_none();
    if !names_its_position
        && let Some(file) = &failure.file
        && let Some(line) = failure.line
    {
        detail("at", format!("{}:{line}", file.display()));
    }

    for (index, candidate) in failure.candidates.iter().enumerate() {
        let label = if index == 0 { "closest" } else { "" };
        detail(label, candidate);
    }
    for error in failure.page_errors.iter().rev().take(SHOWN_PAGE_ERRORS) {
        detail("page error", error);
    }
    if let Some(path) = &failure.screenshot {
        detail("screenshot", path.display());
    }

    match &failure.hint {
        Some(hint) if failure.step.is_some() => detail("next", hint),
        Some(hint) => say(format!("  {}", printable(hint))),
        None => {}
    }
}

fn headline(failure: &Failure) {
    let message = printable(&failure.message);
    let Some(step) = failure.step else {
        say(format!("{} {message}", paint(RED, "error:")));
        return;
    };

    let title = paint(RED, format!("Step {step} failed"));
    match &failure.goal {
        Some(goal) => say(format!("\n{title}: {}", printable(goal))),
        None => say(format!("\n{title}")),
    }
    say(format!("  {message}"));
}

/// A labelled line below a failure.
fn detail(label: &str, text: impl Display) {
    let label = paint(DIM, format!("{label:<11}"));
    say(format!("  {label} {}", printable(text)));
}

/// Tells how a run ended. `passed` is the headline for a run that did not fail.
pub fn summary(report: &Report, passed: &str) {
    for text in &report.warnings {
        warning(text);
    }
    for path in &report.downloads {
        say(format!("Saved {}", printable(path.display())));
    }

    let Some(error) = &report.error else {
        say(format!("{} {}", paint(GREEN, passed), totals(report)));
        return;
    };

    failure(error);
    if let Some(page) = &report.page {
        detail("report", page.display());
    }
    if report.changed_data {
        say(
            "  This run sent a write. Check the site before you run it again. `retread inbox` \
             lists what is left to settle.",
        );
    }
}

/// The steps and time of a run that passed, and its heals and model calls if it had any.
fn totals(report: &Report) -> String {
    let steps = count(report.steps.len(), "step");
    let mut text = format!("{steps} in {}", duration(report.ms));

    if report.healed > 0 {
        let heals = report.steps.iter().filter_map(|step| step.heal.as_ref());
        let remark = match heals.filter(|heal| !heal.kept).count() {
            0 => "review with `retread heals`".to_owned(),
            uncached => format!("{uncached} not cached, as no effect proved it"),
        };
        text += &format!(", {} healed ({remark})", report.healed);
    }
    if report.model_calls > 0 {
        text += &format!(", {}", count(report.model_calls, "model call"));
    }
    text
}

pub fn outputs(report: &Report) {
    for (name, value) in &report.outputs {
        result(printable(format!("{name}: {}", words::plain(value))));
    }
}

/// Prints the report of a run that could not start.
pub fn refusal_as_json(failure: &Failure) {
    result(json!(Report::refused(failure.clone())));
}

pub fn saved_routine(steps: usize, path: &Path) {
    let saved = paint(GREEN, "Saved");
    say(format!(
        "{saved} {} to {}",
        count(steps, "step"),
        path.display()
    ));
}

/// Tells the person who is recording.
pub fn notice(notice: Notice) {
    match notice {
        Notice::Step(number, goal) => say(format!("  {number:>2}  {}", printable(goal))),
        Notice::Undone(number) => say(paint(DIM, format!("      step {number} taken back"))),
        Notice::Warning(text) => warning(text),
        Notice::Task(text) => say(format!(
            "\nRecording. {} What you do in the window is real.",
            printable(text)
        )),
    }
}
