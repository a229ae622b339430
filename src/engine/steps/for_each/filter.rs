//! Which of a loop's rows are wanted, by its `where` and its `only_new`.

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{CELL_PREFIX, Each, Values};
use crate::domain::words::REDACTED;
use crate::engine::RunValues;
use crate::engine::filters::render;
use crate::store::ledger::{Mark, Marks};

/// How much of a SHA-256 stands for a key that holds a secret.
const HASH_BYTES: usize = 12;

pub enum Selection {
    /// With `only_new`, the row's key.
    Wanted {
        key: Option<String>,
    },
    LeftOut,
}

pub struct RowFilter<'a> {
    each: &'a Each,
    /// The name of the loop's list of keys.
    list: String,
    marks: Marks,
    handled: usize,
    finished_earlier: usize,
    /// The keys that an earlier run began and did not finish.
    uncertain: Vec<String>,
}

impl<'a> RowFilter<'a> {
    pub fn new(each: &'a Each, list: String, marks: Marks) -> Self {
        Self {
            each,
            list,
            marks,
            handled: 0,
            finished_earlier: 0,
            uncertain: Vec::new(),
        }
    }

    pub fn list(&self) -> &str {
        &self.list
    }

    /// Decides about the row whose cells are among the run's values.
    pub fn select(&mut self, run: &RunValues) -> Outcome<Selection> {
        if !self.meets_conditions(&run.values)? {
            return Ok(Selection::LeftOut);
        }
        let Some(key) = self.key(run)? else {
            return Ok(Selection::Wanted { key: None });
        };
        if key.is_empty() {
            return Err(
                Failure::new(FailureKind::Expectation, "a row's `only_new` key is empty").hint(
                    "Name a column that every row fills, or leave such rows out with `where`.",
                ),
            );
        }

        match self.marks.get(&key) {
            None => return Ok(Selection::Wanted { key: Some(key) }),
            Some(Mark::Done(_)) => self.finished_earlier += 1,
            Some(Mark::Begun) => self.uncertain.push(key),
        }
        Ok(Selection::LeftOut)
    }

    /// Wants that row, whatever has become of it.
    pub fn insist(&self, run: &RunValues) -> Outcome<Selection> {
        let key = self.key(run)?;
        Ok(Selection::Wanted { key })
    }

    /// A key that holds a secret is stored as a digest. What counts as a secret may change, so a key
    /// that is stored already keeps the form that it has.
    fn key(&self, run: &RunValues) -> Outcome<Option<String>> {
        let Some(template) = &self.each.only_new else {
            return Ok(None);
        };
        let key = render(template, &run.values)?;
        let digest = data_encoding::HEXLOWER.encode(&Sha256::digest(&key)[..HASH_BYTES]);
        let hidden = format!("{REDACTED}-{digest}");

        let is_hidden = !self.marks.contains_key(&key)
            && (self.marks.contains_key(&hidden) || run.redactor.is_in(&key));
        Ok(Some(if is_hidden { hidden } else { key }))
    }

    fn meets_conditions(&self, values: &Values) -> Outcome<bool> {
        for (column, condition) in &self.each.filter {
            let name = format!("{CELL_PREFIX}{column}");
            let locale = values.locale.as_deref().filter(|_| !values.is_plain(&name));
            let holds = condition
                .holds(values.text(&name), values, locale)
                .map_err(|error| {
                    Failure::new(
                        FailureKind::Expectation,
                        format!("in the column `{column}`, {error}"),
                    )
                })?;
            if !holds {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Takes in that a wanted row's steps have passed. Another row with its key is then left out.
    pub fn note_handled(&mut self, key: Option<String>) {
        self.handled += 1;
        if let Some(key) = key {
            self.marks.insert(key, Mark::Done(Value::Null));
        }
    }

    /// The loop's note in the report.
    pub fn summary(&self) -> String {
        match self.each.only_new {
            Some(_) => format!(
                "{} handled, {} finished earlier",
                self.handled, self.finished_earlier
            ),
            None => format!("{} handled", self.handled),
        }
    }

    /// Fails if a row had to be left for a person to settle.
    pub fn check_none_uncertain(&self) -> Outcome<()> {
        if self.uncertain.is_empty() {
            return Ok(());
        }

        let message = format!(
            "an earlier run stopped in the middle of {:?}, which was not repeated; the other rows \
             were handled",
            self.uncertain
        );
        let mut failure = Failure::new(FailureKind::Uncertain, message).hint(format!(
            "Check on the site. Then `retread keys {:?} --done KEY` settles it, and `--forget KEY` \
             has it done again.",
            self.list
        ));
        failure.uncertain_keys.clone_from(&self.uncertain);
        Err(failure)
    }
}
