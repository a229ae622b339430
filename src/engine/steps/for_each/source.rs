//! Where a loop's rows come from: a list on the page, or the records of an output or a file.

use std::vec::IntoIter;

use super::scope::{Row, RowScope};
use super::walk::ListWalk;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{DataRow, Each, Items};
use crate::engine::context::StepContext;
use crate::engine::outcome::StepOutcome;
use crate::engine::steps::save::path_of;
use crate::store::sheet;

pub enum RowSource<'a> {
    OnPage(Box<ListWalk<'a>>),
    Records {
        remaining: IntoIter<Row>,
        /// How many more may be handled.
        allowance: usize,
    },
}

impl<'a> RowSource<'a> {
    pub fn new(
        context: &StepContext<'_>,
        each: &'a Each,
        scope: &RowScope,
        warnings: &mut Vec<String>,
    ) -> Outcome<Self> {
        let records = match &each.items {
            Items::OnPage(items) => {
                let walk = ListWalk::new(context, each, items);
                return Ok(Self::OnPage(Box::new(walk)));
            }
            Items::Output(name) => {
                let records = records_of(context, name)?.into_iter();
                records.map(Row::of_record).collect::<Vec<_>>()
            }
            Items::File(path) => {
                let (records, notice) = sheet::records(&path_of(context, path), scope.columns())?;
                warnings.extend(notice);
                records
                    .into_iter()
                    .map(|record| Row {
                        numbers: record.numbers,
                        ..Row::of_record(record.cells)
                    })
                    .collect()
            }
        };

        Ok(Self::Records {
            remaining: records.into_iter(),
            allowance: each.limit.unwrap_or(usize::MAX),
        })
    }

    /// The next row, or `None` at the end or at the loop's limit.
    pub async fn next_row(&mut self, context: &StepContext<'_>) -> Outcome<Option<Row>> {
        match self {
            Self::OnPage(walk) => walk.next_row(context).await,
            Self::Records { allowance: 0, .. } => Ok(None),
            Self::Records { remaining, .. } => Ok(remaining.next()),
        }
    }

    pub fn note_handled(&mut self) {
        match self {
            Self::OnPage(walk) => walk.note_handled(),
            Self::Records { allowance, .. } => *allowance -= 1,
        }
    }

    pub fn take_warning(&mut self) -> Option<&'static str> {
        match self {
            Self::OnPage(walk) => walk.take_warning(),
            Self::Records { .. } => None,
        }
    }

    pub fn finish(self, outcome: &mut StepOutcome, has_passed: bool) {
        if let Self::OnPage(walk) = self {
            walk.finish(outcome, has_passed);
        }
    }
}

fn records_of(context: &StepContext<'_>, name: &str) -> Outcome<Vec<DataRow>> {
    let values = context.values();
    let is_list = values.gathered.contains_key(name) || values.text(name).starts_with(['[', '{']);
    if !is_list && !values.text(name).is_empty() {
        let message = format!("`{name}` is one value, and not a table or a list");
        return Err(Failure::new(FailureKind::Expectation, message));
    }
    let records = values.records(name).filter(|_| is_list);
    Ok(records.unwrap_or_default().to_vec())
}
