//! Brings a batch's entry and its results up to date when one of its rows is settled.
//!
//! Someone who works from the results must not send a row by hand that has gone through since.

use std::fs;

use super::results;
use crate::domain::report::{Outcome, Status};
use crate::domain::trail::RowKey;
use crate::store::history::{BatchRecord, Entry, History, RowRecord, State, Trigger};
use crate::sys::files;

/// Changes a row of the latest batch that worked from its list. Earlier ones stay as they ended.
pub fn amend_row(
    history: &History,
    routine: &str,
    row: &RowKey,
    change: impl FnOnce(&mut RowRecord),
) -> Outcome<()> {
    let is_of_list = |entry: &Entry| {
        entry.trigger != Trigger::DryRun && entry.batch.iter().any(|batch| batch.list == row.list)
    };
    let latest = history.entries(routine).find(is_of_list);
    // One that is running writes its own results, from the keys.
    let Some(latest) = latest.filter(|entry| entry.state != State::Running) else {
        return Ok(());
    };

    history.change(&latest, |entry| {
        let mut batch = entry.batch.clone().unwrap_or_default();
        let mut rows = std::mem::take(&mut batch.rows);
        let Some(index) = rows.iter().position(|record| record.key == row.key) else {
            return Ok(());
        };
        change(&mut rows[index]);
        batch.set_rows(rows);

        amend_results(history, entry, &batch, index)?;
        *entry = with_batch(entry.clone(), batch);
        history.write_page(entry)
    })
}

/// A batch that was cut off has no results. A file that is no longer as it was written is left alone.
fn amend_results(
    history: &History,
    entry: &Entry,
    batch: &BatchRecord,
    index: usize,
) -> Outcome<()> {
    let copy = history.path(&entry.routine, &entry.id, "csv");
    let written = fs::read_to_string(&copy).unwrap_or_default();
    let Some(csv) = results::with_result(&written, index, &batch.rows[index].result) else {
        return Ok(());
    };

    for path in batch.results.iter().chain([&copy]) {
        if fs::read_to_string(path).is_ok_and(|text| text == written) {
            files::write(path, &csv).map_err(|error| files::write_failure(path, &error))?;
        }
    }
    Ok(())
}

fn with_batch(mut entry: Entry, batch: BatchRecord) -> Entry {
    let mut report = std::mem::take(&mut entry.report);
    if batch.is_done() {
        (report.status, report.error) = (Status::Passed, None);
    } else if batch.results.is_some() {
        // Its error was its first failed row's, which may be the one that is settled.
        report.error = Some(batch.failure());
    }
    entry.batch = Some(batch);
    entry.ended_with(report)
}
