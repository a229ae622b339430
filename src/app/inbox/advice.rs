//! What an item about a run tells a person to do, and to beware of.

use std::sync::Arc;

use super::again;
use super::item::{Choice, Item, Kind};
use crate::store::history::{Entry, State, Trigger};

pub const CHECK_THE_SITE: &str = "Check on the site whether it arrived.";

pub fn next_step(kind: Kind, entry: &Entry) -> Option<String> {
    let failure = entry.report.error.as_ref()?;
    Some(match kind {
        Kind::UncertainRun if entry.trigger == Trigger::Fleet => format!(
            "{CHECK_THE_SITE} It ran in the fleet, where `retread keys --queue` settles its keys."
        ),
        Kind::UncertainRun if !again::is_possible(entry) => CHECK_THE_SITE.to_owned(),
        Kind::UncertainRun => format!("{CHECK_THE_SITE} Sending it again repeats the whole run."),
        Kind::UncertainRow | Kind::UncertainKey => {
            format!("{CHECK_THE_SITE} No run repeats it until you say so.")
        }
        Kind::Refused if entry.given.line.is_some() => {
            "The site kept nothing. Mend the row in its file, and run that again.".to_owned()
        }
        Kind::RowsLeft => "Run its file again to go on. Finished rows are skipped.".to_owned(),
        Kind::Refused => "The site kept nothing of that write.".to_owned(),
        Kind::Difference if !failure.differing_fields.is_empty() => format!(
            "That write was not sent. Allowing it lets these differ in every run: {}.",
            failure.differing_fields.join(", ")
        ),
        _ => failure.hint.clone()?,
    })
}

/// What could make sending it again, by any means, send something twice.
pub fn warnings(item: &Item, entry: &Entry, history: &[Arc<Entry>]) -> Vec<&'static str> {
    let mut warnings = Vec::new();
    if item.sent.is_some() && entry.would_repeat_rows() {
        warnings.push(
            "Another run would send the loop's earlier rows again, since it has no `only_new`.",
        );
    } else if !item.sent_before.is_empty() {
        warnings.push("What it had sent before would be sent again too.");
    }
    if entry.has_left_its_file {
        warnings.push(
            "Its file has been run since without this row, so a mended one may have been sent.",
        );
    }
    if item.choices.contains(&Choice::SendAgain) && has_passed_since(entry, history) {
        warnings.push("A later run with the same inputs has passed, and may have sent it.");
    }
    warnings
}

fn has_passed_since(entry: &Entry, history: &[Arc<Entry>]) -> bool {
    let mut later = history.iter().take_while(|other| other.id != entry.id);
    // A row's key says what has become of it.
    entry.keys().is_empty()
        && later.any(|other| {
            other.state == State::Passed
                && other.trigger != Trigger::DryRun
                && other.report.inputs == entry.report.inputs
        })
}
