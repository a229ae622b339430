//! One run as a page that needs no other file, and has no script.

use std::fmt::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::Entry;
use crate::domain::report::{Failure, HealScreenshot, StepReport, StepStatus};
use crate::domain::words::{count, duration, excerpt};

/// The look that reports and the dashboard share.
pub const STYLE: &str = include_str!("style.css");
/// Of a longer run, the page shows this many last steps, and every heal.
const MOST_STEPS: usize = 1000;

/// Text as it must be written in HTML or XML to stay text.
pub fn escape(text: &str) -> String {
    let printable = text.replace(
        |letter: char| {
            (letter.is_control() && letter != '\n') || letter == '\u{fffe}' || letter == '\u{ffff}'
        },
        " ",
    );
    printable
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

fn list(title: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let items: String = items
        .into_iter()
        .map(|item| format!("<li>{}</li>", escape(item.as_ref())))
        .collect();
    if items.is_empty() {
        items
    } else {
        format!("<h3>{title}</h3><ul>{items}</ul>")
    }
}

fn failure(failure: &Failure) -> String {
    let title = failure.step.map_or("It stopped".to_owned(), |step| {
        format!(
            "Step {step} failed: {}",
            failure.goal.as_deref().unwrap_or_default()
        )
    });
    let place = failure
        .file
        .as_ref()
        .zip(failure.line)
        .map(|(file, line)| format!("{}:{line}", file.display()))
        .unwrap_or_default();
    let picture = failure
        .screenshot
        .as_ref()
        .and_then(|path| std::fs::read(path).ok());
    let picture = picture.map(|png| {
        format!(
            "<img alt='The page when the step failed' src='data:image/png;base64,{}'>",
            BASE64_STANDARD.encode(png)
        )
    });
    format!(
        "<section class='card trouble'><h2>{}</h2><p class='message'>{}</p><p class='muted'>{}</p>{}{}{}{}</section>",
        escape(&title),
        escape(&failure.message),
        escape(&place),
        list("What to do", &failure.hint),
        list("What came closest", &failure.candidates),
        list("Console and network errors", &failure.page_errors),
        picture.unwrap_or_default()
    )
}

fn row(step: &StepReport, portrait: Option<&HealScreenshot>, longest: u64) -> String {
    let state = match step.status {
        StepStatus::Failed => "failed",
        StepStatus::Skipped => "skipped",
        StepStatus::Passed if step.heal.is_some() => "healed",
        StepStatus::Passed => "passed",
    };
    let mut details: String = step
        .notes
        .iter()
        .map(|note| format!("<p class='muted'>{}</p>", escape(note)))
        .collect();
    if let Some(heal) = &step.heal {
        let (from, to) = (
            escape(&heal.from),
            escape(heal.to.as_deref().unwrap_or("nothing")),
        );
        let _ = write!(
            details,
            "<p><del>{from}</del> → <ins>{to}</ins></p><p class='muted'>{}</p>",
            escape(&heal.reasons)
        );
    }
    if let Some(HealScreenshot { jpeg, point, .. }) = portrait {
        let crop = point.map(|(x, y)| {
            format!(
                "class='crop' style='object-position:{:.0}px {:.0}px'",
                (240.0 - x).min(0.0),
                (70.0 - y).min(0.0)
            )
        });
        let _ = write!(
            details,
            "<img alt='The healed element, outlined' {} src='data:image/jpeg;base64,{}'>",
            crop.unwrap_or_default(),
            BASE64_STANDARD.encode(jpeg)
        );
    }
    format!(
        "<tr><td class='muted'>{}<td><span class='badge {state}'>{state}</span><td class='wide'>{}{details}<td class='time'>{}<td><div class='track'><div class='bar {state}' style='width:{}%'></div></div>",
        step.step,
        escape(&step.goal),
        duration(step.ms),
        (100 * step.ms / longest.max(1)).max(1)
    )
}

pub fn report(entry: &Entry, portraits: &[HealScreenshot]) -> String {
    let (report, name, state) = (&entry.report, escape(&entry.routine), entry.state.word());
    let longest = report
        .steps
        .iter()
        .map(|step| step.ms)
        .max()
        .unwrap_or_default();
    let shown =
        report.steps.iter().enumerate().filter(|(place, step)| {
            place + MOST_STEPS >= report.steps.len() || step.heal.is_some()
        });
    let rows: String = shown
        .map(|(place, step)| {
            row(
                step,
                portraits.iter().find(|portrait| portrait.place == place),
                longest,
            )
        })
        .collect();
    let facts = [
        Some(
            entry
                .began
                .with_timezone(&crate::sys::clock::zone())
                .format("%a %-d %b %Y, %H:%M:%S %Z")
                .to_string(),
        ),
        Some(format!(
            "{} in {}",
            count(report.steps.len(), "step"),
            duration(report.ms)
        )),
        (entry.attempt > 1).then(|| format!("attempt {}", entry.attempt)),
        (report.model_calls > 0).then(|| {
            format!(
                "{}, {} tokens",
                count(report.model_calls, "model call"),
                report.model_tokens
            )
        }),
        report
            .changed_data
            .then(|| "sent a step that changes data".to_owned()),
        Some(entry.summary()).filter(|summary| report.error.is_none() && !summary.is_empty()),
    ];
    let outputs = report.outputs.iter().map(|(name, value)| {
        format!(
            "{name}: {}",
            excerpt(&crate::domain::words::plain(value), 2000)
        )
    });
    let results = list("Outputs", outputs)
        + &list(
            "Downloads",
            report.downloads.iter().map(|path| path.to_string_lossy()),
        )
        + &list("Warnings", &report.warnings);
    let card = |content: String| {
        if content.is_empty() {
            content
        } else {
            format!("<section class='card'>{content}</section>")
        }
    };
    format!(
        "<!doctype html><html lang='en'><meta charset='utf-8'><meta name='viewport' content='width=device-width'>\
        <meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\
        <title>{name}: {state}</title><style>{STYLE}</style><main><h1>{name} <span class='badge {state}'>{state}</span></h1><p class='muted'>{}</p>{}{}{}</main>\n",
        facts.into_iter().flatten().collect::<Vec<_>>().join(" · "),
        report.error.as_ref().map(failure).unwrap_or_default(),
        card(if rows.is_empty() {
            rows
        } else {
            format!("<h2>Steps</h2><table>{rows}</table>")
        }),
        card(results)
    )
}
