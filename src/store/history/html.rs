//! One run as a page that needs no other file, and has no script.
//!
//! The markup is in `report.html`, which escapes every value. This file works out those values.

use askama::Template;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::entry::Entry;
use crate::domain::report::{Failure, HealScreenshot, Report, StepReport, StepStatus};
use crate::domain::words::{count, duration, excerpt, plain};
use crate::sys::clock;

/// The style sheet that reports and the dashboard share.
pub const STYLE: &str = include_str!("style.css");

/// Of a longer run, the page shows this many last steps, and every heal.
const MOST_STEPS: usize = 1000;
/// How much of each output is shown.
const LONGEST_OUTPUT: usize = 2000;
/// The centre of `img.crop` in the style sheet, in pixels.
const CROP_CENTRE_X: f64 = 240.0;
const CROP_CENTRE_Y: f64 = 70.0;

#[derive(Template)]
#[template(path = "store/history/report.html")]
struct ReportPage<'a> {
    routine: &'a str,
    state: &'a str,
    /// The parts of the line under the heading.
    facts: Vec<String>,
    failure: Option<FailureCard<'a>>,
    rows: Vec<StepRow<'a>>,
    outputs: Vec<String>,
    downloads: Vec<String>,
    warnings: &'a [String],
}

struct FailureCard<'a> {
    failure: &'a Failure,
    title: String,
    /// `file:line`, or nothing.
    location: String,
    png_base64: Option<String>,
}

struct StepRow<'a> {
    step: &'a StepReport,
    state: &'a str,
    duration: String,
    /// Its time as a share of the slowest step's.
    bar_percent: u64,
    image: Option<HealImage>,
}

struct HealImage {
    jpeg_base64: String,
    /// The CSS `object-position` that centres the healed element, if its position is known.
    crop_position: Option<String>,
}

/// Renders a run's report.
pub fn report(entry: &Entry, screenshots: &[HealScreenshot]) -> String {
    let report = &entry.report;
    let outputs = report
        .outputs
        .iter()
        .map(|(name, value)| format!("{name}: {}", excerpt(&plain(value), LONGEST_OUTPUT)));
    let downloads = report
        .downloads
        .iter()
        .map(|path| path.display().to_string());

    let page = ReportPage {
        routine: &entry.routine,
        state: entry.state.word(),
        facts: facts(entry),
        failure: report.error.as_ref().map(FailureCard::of),
        rows: step_rows(report, screenshots),
        outputs: outputs.collect(),
        downloads: downloads.collect(),
        warnings: &report.warnings,
    };
    format!("{page}\n")
}

fn facts(entry: &Entry) -> Vec<String> {
    let report = &entry.report;
    let began = entry.began.with_timezone(&clock::zone());
    let steps = count(report.steps.len(), "step");
    let mut facts = vec![
        began.format("%a %-d %b %Y, %H:%M:%S %Z").to_string(),
        format!("{steps} in {}", duration(report.ms)),
    ];

    if entry.attempt > 1 {
        facts.push(format!("attempt {}", entry.attempt));
    }
    if report.model_calls > 0 {
        let calls = count(report.model_calls, "model call");
        facts.push(format!("{calls}, {} tokens", report.model_tokens));
    }
    if report.changed_data {
        facts.push("sent a write".to_owned());
    }

    // A failure has a card of its own.
    let summary = entry.summary();
    if report.error.is_none() && !summary.is_empty() {
        facts.push(summary);
    }
    facts
}

fn step_rows<'a>(report: &'a Report, screenshots: &[HealScreenshot]) -> Vec<StepRow<'a>> {
    let slowest_ms = report.steps.iter().map(|step| step.ms).max().unwrap_or(0);
    let first_shown = report.steps.len().saturating_sub(MOST_STEPS);

    let mut rows = Vec::new();
    for (index, step) in report.steps.iter().enumerate() {
        if index < first_shown && step.heal.is_none() {
            continue;
        }

        let screenshot = screenshots.iter().find(|shot| shot.report_entry == index);
        rows.push(StepRow {
            step,
            state: step_state(step),
            duration: duration(step.ms),
            bar_percent: (100 * step.ms / slowest_ms.max(1)).max(1),
            image: screenshot.map(HealImage::of),
        });
    }
    rows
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
    fn of(failure: &'a Failure) -> Self {
        let goal = failure.goal.as_deref().unwrap_or_default();
        let title = match failure.step {
            Some(step) => format!("Step {step} failed: {goal}"),
            None => "It stopped".to_owned(),
        };
        let location = match (&failure.file, failure.line) {
            (Some(file), Some(line)) => format!("{}:{line}", file.display()),
            _ => String::new(),
        };
        let screenshot = failure.screenshot.as_ref();
        let png = screenshot.and_then(|path| std::fs::read(path).ok());

        Self {
            failure,
            title,
            location,
            png_base64: png.map(|png| BASE64_STANDARD.encode(png)),
        }
    }
}

impl HealImage {
    fn of(screenshot: &HealScreenshot) -> Self {
        let crop_position = screenshot.point.map(|(x, y)| {
            // A positive offset would leave a gap at the picture's left or top edge.
            let left = (CROP_CENTRE_X - x).min(0.0);
            let top = (CROP_CENTRE_Y - y).min(0.0);
            format!("{left:.0}px {top:.0}px")
        });
        Self {
            jpeg_base64: BASE64_STANDARD.encode(&screenshot.jpeg),
            crop_position,
        }
    }
}
