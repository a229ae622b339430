//! One run as a page that has no script, and needs no other file to be read.
//!
//! The markup is in `report.html`, which escapes every value. This module works out those values.

mod links;
mod strip;
mod tables;

use askama::Template;
use chrono::{DateTime, Utc};
use links::FileLink;
use strip::{Frame, HealImage};
use tables::Table;

use super::batch::BatchRecord;
use super::entry::{Entry, State, Trigger};
use crate::domain::pictures::Pictures;
use crate::domain::report::{Failure, FoundBy, StepReport, StepStatus, WriteStatus};
use crate::domain::trail::SentWrite;
use crate::domain::words::{count, duration};
use crate::store::workspace::Workspace;
use crate::sys::clock;

/// The style sheet that reports and the dashboard share.
pub const STYLE: &str = include_str!("style.css");

/// Of a longer run, the page shows this many last steps, and every heal.
const MOST_STEPS: usize = 1000;

#[derive(Template)]
#[template(path = "store/history/html/report.html")]
struct ReportPage<'a> {
    entry: &'a Entry,
    /// The parts of the line under the heading.
    facts: Vec<String>,
    failure: Option<FailureCard<'a>>,
    strip: Vec<Frame>,
    batch: Option<&'a BatchRecord>,
    rows: Vec<StepRow<'a>>,
    /// How many earlier steps are not shown.
    left_out: usize,
    outputs: Vec<Table>,
    files: Vec<FileLink>,
}

struct FailureCard<'a> {
    failure: &'a Failure,
    title: String,
    /// Where the step is written, or nothing.
    location: String,
    /// The run's last write, under its heading.
    sent: Option<(&'static str, &'a SentWrite)>,
    sent_before: Vec<String>,
}

struct StepRow<'a> {
    step: &'a StepReport,
    state: &'a str,
    /// Who found its target, and where it is written, if either is worth saying.
    remarks: Vec<String>,
    duration: String,
    /// Its time as a share of the slowest step's.
    bar_percent: u64,
    image: Option<HealImage>,
}

/// Renders a run's report.
pub fn report(entry: &Entry, pictures: &Pictures, workspace: &Workspace) -> String {
    let failure = entry.report.error.as_ref();
    let rows = step_rows(entry, pictures);
    let page = ReportPage {
        entry,
        facts: facts(entry),
        failure: failure.map(|failure| FailureCard::of(entry, failure)),
        strip: strip::frames(&entry.report, pictures),
        batch: entry.batch.as_ref(),
        left_out: entry.report.steps.len() - rows.len(),
        rows,
        outputs: tables::of_outputs(&entry.report.outputs),
        files: links::of_entry(entry, workspace),
    };
    format!("{page}\n")
}

fn with_zone(time: DateTime<Utc>) -> String {
    let local = time.with_timezone(&clock::zone());
    local.format("%a %-d %b %Y, %H:%M:%S %Z").to_string()
}

fn facts(entry: &Entry) -> Vec<String> {
    let report = &entry.report;
    let mut facts = vec![with_zone(entry.began)];

    match entry.slots {
        Some(slots) if entry.state != State::Missed => {
            facts.push(format!("due at {}", with_zone(slots.first)));
        }
        Some(slots) if slots.count > 1 => facts[0] += &format!(" to {}", with_zone(slots.last)),
        _ => {}
    }
    let work = match &entry.batch {
        Some(batch) => count(batch.total, "row"),
        None => count(report.steps.len(), "step"),
    };
    // A run that is going on, or was cut off, has no length.
    if report.ms > 0 {
        facts.push(format!("{work} in {}", duration(report.ms)));
    }
    facts.extend(circumstances(entry));

    if report.model_calls > 0 {
        let calls = count(report.model_calls, "model call");
        facts.push(format!("{calls}, {} tokens", report.model_tokens));
    }
    if report.changed_data {
        facts.push("sent a write".to_owned());
    }

    // A failure and a batch have cards of their own.
    let summary = entry.summary();
    if report.error.is_none() && entry.batch.is_none() && !summary.is_empty() {
        facts.push(summary);
    }
    facts
}

/// How the run came about.
fn circumstances(entry: &Entry) -> impl Iterator<Item = String> {
    let given = &entry.given;
    let trigger = match entry.trigger {
        Trigger::Fleet => Some("on a worker of the fleet"),
        Trigger::DryRun => Some("a dry run"),
        Trigger::Dashboard => Some("from the dashboard"),
        Trigger::Manual | Trigger::Schedule | Trigger::Row => None,
    };
    let all = [
        trigger.map(str::to_owned),
        (entry.attempt > 1).then(|| format!("attempt {}", entry.attempt)),
        (given.line.as_ref()).map(|(file, line)| format!("row {line} of {}", file.display())),
        given.again_of.as_ref().map(|_| "sent again".to_owned()),
        given.profile.as_ref().map(|name| format!("as {name}")),
        given.base_url.as_ref().map(|site| format!("at {site}")),
    ];
    all.into_iter().flatten()
}

fn step_rows<'a>(entry: &'a Entry, pictures: &Pictures) -> Vec<StepRow<'a>> {
    let steps = &entry.report.steps;
    let slowest_ms = steps.iter().map(|step| step.ms).max().unwrap_or(0);
    let first_shown = steps.len().saturating_sub(MOST_STEPS);

    let mut rows = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        if index < first_shown && step.heal.is_none() {
            continue;
        }

        let screenshot = pictures.heals.iter().find(|(at, _)| *at == index);
        let written_at = entry.written_at.get(&step.step);
        let remarks = [
            finder_of(step).map(str::to_owned),
            written_at.map(|place| format!("It is written as {place}.")),
        ];
        rows.push(StepRow {
            step,
            state: step_state(step),
            remarks: remarks.into_iter().flatten().collect(),
            duration: duration(step.ms),
            bar_percent: (100 * step.ms / slowest_ms.max(1)).max(1),
            image: screenshot.and_then(|(_, screenshot)| HealImage::of(screenshot)),
        });
    }
    rows
}

fn finder_of(step: &StepReport) -> Option<&'static str> {
    match step.found_by? {
        FoundBy::Matcher => Some("Found again by the local matcher."),
        FoundBy::Model => Some("Found again by the model."),
        FoundBy::Agent => Some("Worked out by the agent."),
        FoundBy::Cache | FoundBy::Target => None,
    }
}

/// The word on a step's badge, which is also its CSS class.
fn step_state(step: &StepReport) -> &'static str {
    match step.status {
        StepStatus::Failed => "failed",
        StepStatus::Skipped => "skipped",
        StepStatus::Passed if step.heal.is_some() => "healed",
        StepStatus::Passed => "passed",
    }
}

impl<'a> FailureCard<'a> {
    fn of(entry: &'a Entry, failure: &'a Failure) -> Self {
        let goal = failure.goal.as_deref().unwrap_or_default();
        let title = match failure.step {
            Some(step) if entry.batch.is_some() => {
                format!("The first row to fail did so at step {step}: {goal}")
            }
            Some(step) if entry.state == State::Uncertain => {
                format!("It stopped at step {step}: {goal}")
            }
            Some(step) => format!("Step {step} failed: {goal}"),
            None => "It stopped".to_owned(),
        };
        let location = match (&failure.file, failure.line) {
            (Some(file), Some(line)) => format!("{}:{line}", file.display()),
            _ => String::new(),
        };
        let with_heading = |sent: &'a SentWrite| match sent.write.status {
            WriteStatus::Unanswered => ("The write that was in flight", sent),
            _ => ("The last write that it sent", sent),
        };

        Self {
            failure,
            title,
            location,
            sent: entry.last_write.as_ref().map(with_heading),
            sent_before: entry.earlier_writes.lines(),
        }
    }
}
