//! An alert in words, as the outbox keeps it and each channel sends it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::store::config::Occasion;
use crate::store::history::{Entry, State};
use crate::sys::clock;
use crate::sys::files;

/// One alert about a run.
pub struct Alert<'a> {
    pub occasion: Occasion,
    pub entry: &'a Entry,
    /// How many like it have been suppressed since the last that was sent.
    pub repeats: u32,
    /// For a notice: the routine's own words.
    pub words: &'a str,
}

#[derive(Serialize, Deserialize)]
pub struct Message {
    pub routine: String,
    /// One sentence that names the routine.
    pub headline: String,
    /// What an email says below that.
    pub details: String,
    /// What a webhook or a command gets.
    pub json: Value,
}

impl Alert<'_> {
    pub fn to_message(&self) -> Message {
        let entry = self.entry;
        let page = entry.report.page.as_ref();
        let page = page.and_then(|page| Some(files::real_path(page).ok()?.display().to_string()));

        Message {
            routine: entry.routine.clone(),
            headline: match self.occasion {
                Occasion::Notice => format!("{}: {}", entry.routine, self.words),
                _ => self.text(),
            },
            details: details(entry, page.as_deref()),
            json: json!({
                "event": self.occasion,
                "routine": entry.routine,
                "run": entry.id,
                "state": entry.state,
                "began": entry.began,
                "text": self.text(),
                "repeats": self.repeats,
                "error": entry.report.error,
                "page": page,
            }),
        }
    }

    fn text(&self) -> String {
        let name = &self.entry.routine;
        let summary = self.entry.summary();
        let text = match self.occasion {
            Occasion::Failure if self.entry.state == State::Uncertain => {
                format!("{name} may or may not have done its work: {summary}")
            }
            Occasion::Failure => format!("{name} failed: {summary}"),
            Occasion::Recovery => format!("{name} passes again"),
            Occasion::Heal => format!("{name}: {summary}. Review with `retread heals`"),
            Occasion::Notice => self.words.to_owned(),
            Occasion::Missed => format!("{name}: {summary}"),
        };

        match self.repeats {
            0 => text,
            repeats => format!("{text} ({repeats} more since the last alert)"),
        }
    }
}

/// An alert may arrive long after its run, so it says when that was.
fn details(entry: &Entry, page: Option<&str>) -> String {
    let began = entry.began.with_timezone(&clock::zone());
    let failure = entry.report.error.as_ref();
    let sent = entry.last_write.as_ref();
    let lines = [
        Some(format!("When: {}", began.format("%a %-d %b %Y, %H:%M %Z"))),
        sent.map(|sent| format!("Sent: {}, from {}", sent.write.request, sent.at.in_words())),
        failure.and_then(|failure| Some(format!("What to do: {}", failure.hint.as_ref()?))),
        page.map(|page| format!("Report: {page}")),
    ];
    Vec::from_iter(lines.into_iter().flatten()).join("\n")
}
