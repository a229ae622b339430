//! The `save` step.

use super::Replay;
use super::step::Done;
use crate::domain::report::Outcome;
use crate::domain::routine::{DataRow, Save};
use crate::store::sheet::Appender;
use crate::sys::files;

impl Replay<'_> {
    pub(super) fn save(&mut self, save: &Save, done: &mut Done) -> Outcome<()> {
        if self.mode.dry_run {
            return done.skip("a dry run saves nothing");
        }
        let (values, redactor) = (&self.prepared.values, &self.prepared.redactor);
        let sources = match save.from.as_deref() {
            Some("row") if let Some(row) = &values.row => vec![row.record.clone()],
            Some(name) => values.records.get(name).cloned().unwrap_or_default(),
            None => vec![DataRow::new()],
        };
        let whole = |record: DataRow| {
            let added = save
                .with
                .iter()
                .map(|(name, value)| (name.clone(), value.render(values)));
            record
                .into_iter()
                .chain(added)
                .map(|(name, text)| (name, redactor.text(&text)))
                .collect()
        };
        let records: Vec<DataRow> = sources.into_iter().map(whole).collect();
        let path = self.prepared.root.join(
            save.file
                .render_with(values, |value, _| files::safe_name(value)),
        );
        let sheet = self
            .sheets
            .entry((path.clone(), save.key.clone()))
            .or_insert_with(|| Appender::new(path, save.key.clone()));
        done.notes.push(format!(
            "{} of {} records were new",
            sheet.add(&records)?,
            records.len()
        ));
        self.report.saved_unkeyed |= save.key.is_none() && !records.is_empty();
        Ok(())
    }
}
