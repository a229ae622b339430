//! Settles the refused rows that a person has corrected in their file.
//!
//! A row's key is a hash of its values, so the corrected row is a new one to the ledger. Left in the
//! inbox, the old one would invite sending the same record twice.

use crate::domain::report::Outcome;
use crate::store::history::{
    BatchRecord, Concern, Entry, History, Resolution, RowStatus, open_concerns,
};
use crate::store::ledger::KeyGlance;
use crate::store::workspace::Workspace;

/// `keys` are those of the file as it is now, in `list`.
pub fn settle(workspace: &Workspace, ended: &Entry, list: &str, keys: &[String]) -> Outcome<()> {
    // Next month's file may have the same name. It has no row that was finished earlier.
    let is_same_file = |batch: &&BatchRecord| batch.count(RowStatus::FinishedEarlier) > 0;
    let Some(batch) = ended.batch.as_ref().filter(is_same_file) else {
        return Ok(());
    };
    let was_replaced = |entry: &Entry| {
        let (Some((its_list, key)), Some((_, line))) = (&entry.given.row, &entry.given.line) else {
            return false;
        };
        let mut results = batch.rows.iter().map(|row| &row.result);
        its_list == list
            && !keys.contains(key)
            && results.any(|result| result.row == *line && result.status == RowStatus::Passed)
    };

    let history = History::of(workspace);
    let entries: Vec<_> = history.entries(&ended.routine).collect();
    for open in open_concerns(&entries, &mut KeyGlance::new(workspace)) {
        let sent_nothing = matches!(
            open.concern,
            Concern::Refused | Concern::Difference | Concern::Unsent
        );
        if sent_nothing && was_replaced(open.newest) {
            for entry in open.entries() {
                history.settle(entry, &open.concern, Resolution::Mended)?;
            }
        }
    }
    Ok(())
}
