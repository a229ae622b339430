//! Deals with the inbox's rows that a person may have corrected in their file.
//!
//! A row's key is a hash of its values, so the corrected row is a new one to the ledger. Left in the
//! inbox, the old one would invite sending the same record twice.

use crate::domain::report::Outcome;
use crate::store::history::{BatchRecord, Entry, History, Resolution, RowStatus, open_concerns};
use crate::store::ledger::KeyGlance;
use crate::store::workspace::Workspace;

/// Notes, before a batch's first row, which of the inbox's rows its file no longer has. `keys` are
/// those of the file as it is now, in `list`.
pub fn note_absent(
    workspace: &Workspace,
    routine: &str,
    list: &str,
    keys: &[String],
) -> Outcome<()> {
    let history = History::of(workspace);
    let entries: Vec<_> = history.entries(routine).collect();
    for open in open_concerns(&entries, &mut KeyGlance::new(workspace)) {
        let row = open.newest.given.row.as_ref();
        let Some((_, key)) = row.filter(|(its_list, _)| its_list == list) else {
            continue;
        };
        let is_absent = !keys.contains(key);
        if is_absent != open.newest.has_left_its_file {
            history.change(open.newest, |entry| {
                entry.has_left_its_file = is_absent;
                Ok(())
            })?;
        }
    }
    Ok(())
}

/// Settles those of them in whose place a row of the batch has passed.
pub fn settle(workspace: &Workspace, ended: &Entry, list: &str) -> Outcome<()> {
    // Next month's file may have the same name. It has no row that was finished earlier.
    let is_same_file = |batch: &&BatchRecord| batch.count(RowStatus::FinishedEarlier) > 0;
    let Some(batch) = ended.batch.as_ref().filter(is_same_file) else {
        return Ok(());
    };
    let was_replaced = |entry: &Entry| {
        let (Some((its_list, _)), Some((_, line))) = (&entry.given.row, &entry.given.line) else {
            return false;
        };
        let mut results = batch.rows.iter().map(|row| &row.result);
        its_list == list
            && entry.has_left_its_file
            && results.any(|result| result.row == *line && result.status == RowStatus::Passed)
    };

    let history = History::of(workspace);
    let entries: Vec<_> = history.entries(&ended.routine).collect();
    for open in open_concerns(&entries, &mut KeyGlance::new(workspace)) {
        if open.concern.has_sent_nothing() && was_replaced(open.newest) {
            for entry in open.entries() {
                history.settle(entry, &open.concern, Resolution::Mended)?;
            }
        }
    }
    Ok(())
}
