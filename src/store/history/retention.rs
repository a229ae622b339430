//! Deletes a routine's oldest entries with their reports. Downloads are elsewhere, and are never
//! touched.

use std::collections::HashSet;

use chrono::TimeDelta;

use super::entry::{Entry, ROW_ID_MARKER, State, Trigger, id_prefix};
use super::folder::History;
use super::open::{OpenConcern, concerns_of, open_concerns};
use crate::store::config::Retention;
use crate::store::ledger::KeyGlance;
use crate::sys::clock;

/// All that is kept in memory of an entry to delete, since a batch leaves one for each row.
struct Doomed {
    id: String,
    has_concerns: bool,
}

/// Spares the newest entry, those that are running, those that a person has yet to settle, and
/// files that can't be read, of which nobody knows what they hold.
pub fn prune(history: &History, routine: &str, retention: Retention) {
    let mut doomed = past_retention(history, routine, retention);

    if doomed.iter().any(|entry| entry.has_concerns) {
        let entries: Vec<Entry> = history.entries(routine).collect();
        let open = open_concerns(&entries, &mut KeyGlance::new(history.workspace()));
        let needed = open.iter().flat_map(OpenConcern::needed_entries);
        let needed: HashSet<_> = needed.map(|entry| &entry.id).collect();
        doomed.retain(|entry| !needed.contains(&entry.id));
    }
    for entry in doomed {
        history.delete(routine, &entry.id);
    }
}

/// Rows are counted apart from runs, and failed rows apart from others. So a long batch pushes out
/// neither the routine's earlier runs nor its own rows that need a look.
fn past_retention(history: &History, routine: &str, retention: Retention) -> Vec<Doomed> {
    let oldest_kept = clock::now()
        .checked_sub_signed(TimeDelta::days(retention.days.into()))
        .map(id_prefix)
        .unwrap_or_default();
    let (mut runs, mut rows, mut failed_rows) = (0, 0, 0);
    let mut past = Vec::new();

    for id in history.ids(routine) {
        let count = match id.contains(ROW_ID_MARKER) {
            true => &mut rows,
            false => &mut runs,
        };
        *count += 1;
        let is_expired = id < oldest_kept;
        if *count == 1 || (!is_expired && *count <= retention.runs) {
            continue;
        }

        let Some(entry) = history.entry(routine, &id) else {
            continue;
        };
        let is_failed_row = entry.trigger == Trigger::Row && !entry.report.passed();
        if is_failed_row && !is_expired && failed_rows < retention.runs {
            failed_rows += 1;
        } else if entry.state != State::Running {
            let has_concerns = !concerns_of(&entry).is_empty();
            past.push(Doomed { id, has_concerns });
        }
    }
    past
}
