//! `history`: past runs.

use serde_json::json;

use super::args::HistoryArgs;
use super::terminal::{
    DIM, GREEN, RED, YELLOW, local_time, paint, printable, result, say, warning,
};
use crate::domain::words::{duration, excerpt};
use crate::store::history::{self, Entry, History, State};
use crate::store::workspace::{Workspace, name_of};

const SUMMARY_CHARS: usize = 110;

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

    // Programs read each row's run from the JSON, and go on doing so unless they ask otherwise.
    let lists_batches = args.batches || !(args.json || args.junit);
    let is_wanted = |entry: &Entry| {
        let is_listed = match lists_batches {
            true => entry.given.batch.is_none(),
            false => entry.batch.is_none(),
        };
        is_listed
            && (args.status.is_empty() || args.status.contains(&entry.state))
            && (!args.healed || entry.report.healed > 0)
            && args.since.is_none_or(|since| entry.began >= since)
    };
    let mut entries: Vec<_> = routines
        .iter()
        .flat_map(|routine| {
            readable_entries(&history, routine)
                .filter(is_wanted)
                .take(args.limit)
        })
        .collect();

    entries.sort_by(|one, other| (other.began, &other.id).cmp(&(one.began, &one.id)));
    entries.truncate(args.limit);
    entries
}

/// Warns of each file on the way that can't be read.
fn readable_entries(history: &History, routine: &str) -> impl Iterator<Item = Entry> {
    let ids = history.ids(routine).into_iter();
    ids.filter_map(move |id| {
        history
            .read(routine, &id)
            .inspect_err(|why| warning(why))
            .ok()?
    })
}

fn print_entry(entry: &Entry, name_width: usize) {
    let colour = match entry.state {
        State::Passed => GREEN,
        State::Failed | State::Uncertain => RED,
        State::Running | State::Missed => YELLOW,
    };

    let began = local_time(entry.began);
    let name = printable(&entry.routine);
    let state = paint(colour, format!("{:<9}", entry.state.word()));
    // A run that was cut off, is going on or was missed has no length.
    let took = Some(entry.report.ms).filter(|ms| *ms > 0);
    let took = took.map(duration).unwrap_or_default();
    let summary = excerpt(&entry.summary(), SUMMARY_CHARS);
    let line = format!("{began}  {name:<name_width$}  {state}  {took:>8}  {summary}");
    result(line.trim_end());

    let indent = " ".repeat(began.len() + 2);
    for settlement in &entry.settled {
        result(paint(
            DIM,
            format!("{indent}settled: {}", settlement.how.words()),
        ));
    }
    let needs_review = entry.report.error.is_some() || entry.report.healed > 0;
    if needs_review && let Some(page) = &entry.report.page {
        result(paint(DIM, format!("{indent}{}", page.display())));
    }
}
