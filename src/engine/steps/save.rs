//! The `save` step.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{DataRow, Save, Template, cell};
use crate::engine::context::StepContext;
use crate::engine::outcome::{Skip, StepOutcome};
use crate::store::sheet::Appender;
use crate::sys::files;

/// The files that a run has added rows to. They are kept open, so that a loop reads each only once.
#[derive(Default)]
pub struct Sheets {
    /// By file and key column.
    open: HashMap<(PathBuf, Option<String>), Appender>,
    has_unkeyed_rows: bool,
}

impl Sheets {
    /// Whether rows with no key were added, which running the routine again would add twice.
    pub fn has_unkeyed_rows(&self) -> bool {
        self.has_unkeyed_rows
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        let paths: BTreeSet<_> = self.open.keys().map(|(path, _)| path).collect();
        let written = paths.into_iter().filter(|path| path.exists());
        written.cloned().collect()
    }
}

pub fn run(
    context: &StepContext<'_>,
    save: &Save,
    sheets: &mut Sheets,
    outcome: &mut StepOutcome,
) -> Outcome<()> {
    if context.mode.dry_run {
        outcome.skipped = Some(Skip::DryRunSavesNothing);
        return Ok(());
    }

    let rows = rows_to_save(context, save)?;
    let path = path_of(context, &save.file);
    let sheet = sheets
        .open
        .entry((path.clone(), save.key.clone()))
        .or_insert_with(|| Appender::new(path, save.key.clone()));

    let added = sheet.add(&rows)?;
    sheets.has_unkeyed_rows |= save.key.is_none() && !rows.is_empty();
    outcome
        .notes
        .push(format!("{added} of {} records were new", rows.len()));
    Ok(())
}

/// A file in the workspace. Each value in its path is one safe name.
pub fn path_of(context: &StepContext<'_>, path: &Template) -> PathBuf {
    let name = path.render_with(context.values(), |value, _| files::safe_name(value));
    context.run.root.join(name)
}

/// The rows of `from`, each with the columns of `with`, and with no secret in them.
fn rows_to_save(context: &StepContext<'_>, save: &Save) -> Outcome<Vec<DataRow>> {
    let values = context.values();
    let mut rows = match (save.from.as_deref(), &values.cells) {
        (Some("row"), Some(cells)) => vec![cells.clone()],
        (Some(output), _) => values.tables.get(output).cloned().unwrap_or_default(),
        (None, _) => vec![DataRow::new()],
    };

    if !save.columns.is_empty() {
        rows = with_columns(&rows, &save.columns)?;
    }
    for row in &mut rows {
        row.extend(
            save.with
                .iter()
                .map(|(name, value)| (name.clone(), value.render(values))),
        );
        for (_, text) in row {
            *text = context.run.redactor.text(text);
        }
    }
    Ok(rows)
}

/// An API's record may lack a field that others have, which is then blank.
fn with_columns(rows: &[DataRow], columns: &[String]) -> Outcome<Vec<DataRow>> {
    let is_unknown = |column: &&String| rows.iter().all(|row| cell(row, column).is_none());
    if let (Some(column), Some(first)) = (columns.iter().find(is_unknown), rows.first()) {
        let names: Vec<_> = first.iter().map(|(name, _)| name.as_str()).collect();
        let message = format!(
            "there is no column `{column}`; there are {}",
            names.join(", ")
        );
        return Err(Failure::new(FailureKind::Expectation, message)
            .hint("If the column was renamed, rename it in the routine too."));
    }

    let chosen = |row: &DataRow| {
        let text = |column| cell(row, column).unwrap_or_default().to_owned();
        columns
            .iter()
            .map(|column| (column.clone(), text(column)))
            .collect()
    };
    Ok(rows.iter().map(chosen).collect())
}
