//! Which of a loop's rows are wanted, by its `where` and its `only_new`.

use serde_json::Value;

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{CELL_PREFIX, Each, Values};
use crate::engine::filters::render;
use crate::store::ledger::{Mark, Marks};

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

    /// Decides about the row whose cells are in `values`.
    pub fn select(&mut self, values: &Values) -> Outcome<Selection> {
        if !self.meets_conditions(values)? {
            return Ok(Selection::LeftOut);
        }
        let Some(key) = &self.each.only_new else {
            return Ok(Selection::Wanted { key: None });
        };
        let key = render(key, values)?;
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

    /// Wants the row whose cells are in `values`, whatever has become of it.
    pub fn insist(&self, values: &Values) -> Outcome<Selection> {
        let key = self.each.only_new.as_ref().map(|key| render(key, values));
        Ok(Selection::Wanted {
            key: key.transpose()?,
        })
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
