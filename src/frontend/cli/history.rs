//! `history` and `ui`: past runs, in the terminal or on the dashboard.

use serde_json::json;

use super::args::HistoryArgs;
use super::signals::interruption;
use super::terminal::{DIM, GREEN, RED, TIME_FORMAT, YELLOW, paint, printable, result, say};
use crate::domain::report::Outcome;
use crate::domain::words::{duration, excerpt};
use crate::frontend::ui;
use crate::store::history::{self, Entry, History, State};
use crate::store::workspace::{Workspace, name_of};
use crate::sys::clock;

const SUMMARY_CHARS: usize = 110;
/// Lines a report's path up with the routine's name above it.
const REPORT_INDENT: usize = 21;

pub fn list(workspace: &Workspace, args: &HistoryArgs) {
    let entries = newest_entries(workspace, args);

    if args.json {
        result(json!(entries));
    } else if args.junit {
        result(history::junit(&entries));
    } else if entries.is_empty() {
        say("There are no such runs.");
    } else {
        let name_widths = entries.iter().map(|entry| entry.routine.chars().count());
        let name_width = name_widths.max().unwrap_or_default();
        for entry in &entries {
            print_entry(entry, name_width);
        }
    }
}

/// The runs that the flags ask for, newest first.
fn newest_entries(workspace: &Workspace, args: &HistoryArgs) -> Vec<Entry> {
    let history = History::of(workspace);
    let routines = match &args.routine {
        None => history.routines(),
        Some(routine) => match workspace.find(routine) {
            Ok(path) => vec![name_of(&path)],
            // A routine whose file has been deleted may still have a history.
            Err(_) => vec![routine.to_string_lossy().into_owned()],
        },
    };

    let is_wanted = |entry: &Entry| {
        (args.status.is_empty() || args.status.contains(&entry.state))
            && (!args.healed || entry.report.healed > 0)
            && args.since.is_none_or(|since| entry.began >= since)
    };
    let mut entries: Vec<_> = routines
        .iter()
        .flat_map(|routine| history.entries(routine).filter(is_wanted).take(args.limit))
        .collect();

    entries.sort_by(|one, other| (other.began, &other.id).cmp(&(one.began, &one.id)));
    entries.truncate(args.limit);
    entries
}

fn print_entry(entry: &Entry, name_width: usize) {
    let colour = match entry.state {
        State::Passed => GREEN,
        State::Failed | State::Uncertain => RED,
        State::Running | State::Missed => YELLOW,
    };

    let began = entry
        .began
        .with_timezone(&clock::zone())
        .format(TIME_FORMAT);
    let name = printable(&entry.routine);
    let state = paint(colour, format!("{:<9}", entry.state.word()));
    let took = duration(entry.report.ms);
    let summary = excerpt(&entry.summary(), SUMMARY_CHARS);
    let line = format!("{began}  {name:<name_width$}  {state}  {took:>8}  {summary}");
    result(line.trim_end());

    let needs_review = entry.report.error.is_some() || entry.report.healed > 0;
    if needs_review && let Some(page) = &entry.report.page {
        let indent = " ".repeat(REPORT_INDENT);
        result(paint(DIM, format!("{indent}{}", page.display())));
    }
}

pub async fn serve_dashboard(workspace: Workspace, port: u16) -> Outcome<()> {
    let stop = interruption();
    let announce = |address| say(format!("The dashboard is at {address}"));

    tokio::select! {
        served = ui::serve(workspace, port, announce) => served,
        () = stop => Ok(()),
    }
}
