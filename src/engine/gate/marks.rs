//! What must be on record before data may change.
//!
//! A run can be killed at any moment. So the journal, a batch's row, the fleet's permission and
//! each loop's key are marked first, and the write is sent second. A mark with no result after it
//! is then what tells the next run that a person must check.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::domain::report::{Outcome, StepReport};
use crate::domain::trail::{Place, SentWrite};
use crate::store::ledger::{Ledger, Mark, Marks};

/// Hears of a run as it goes. The journal, a batch's row and the fleet's permission are each one,
/// and make their marks in [`Progress::changing`].
pub trait Progress: Send + Sync {
    /// The run may be about to change data for the first time. A failure here stops it before that.
    fn changing(&self) -> BoxFuture<'_, Outcome<()>> {
        Box::pin(async { Ok(()) })
    }

    /// A step begins, or a loop looks for its next row. A failure here stops the run before that.
    fn begins(&self, _place: &Place) -> Outcome<()> {
        Ok(())
    }

    /// A write that may change data is about to leave.
    fn sends(&self, _write: &SentWrite) {}

    /// A step has ended.
    fn step(&self, _report: &StepReport) {}
}

/// Decides whether a replay that is no run of the job may send a step's write.
pub trait Consent: Send + Sync {
    /// `what` says which step would send what.
    fn allows<'a>(&'a self, what: &'a str) -> BoxFuture<'a, bool>;
}

/// Where a routine's loops keep their `only_new` keys.
#[derive(Clone)]
pub struct KeyLists {
    pub ledger: Arc<dyn Ledger>,
    /// The name of each such loop's list, by its step's index.
    pub names: HashMap<usize, String>,
}

/// A key whose row is being handled.
struct OpenKey {
    list: String,
    key: String,
    /// Whether the ledger says that it was begun.
    is_marked: bool,
    /// How many changes the run had made before the row.
    changes_before: usize,
}

pub struct Marker {
    observers: Vec<Arc<dyn Progress>>,
    key_lists: Option<KeyLists>,
    /// One for each loop that the run is inside, outermost first.
    open_keys: Vec<OpenKey>,
    /// Whether the observers have been told that data may change.
    has_announced: bool,
}

impl Marker {
    pub fn new(observers: Vec<Arc<dyn Progress>>, key_lists: Option<KeyLists>) -> Self {
        Self {
            observers,
            key_lists,
            open_keys: Vec::new(),
            has_announced: false,
        }
    }

    pub async fn before_change(&mut self) -> Outcome<()> {
        if !self.has_announced {
            for observer in &self.observers {
                observer.changing().await?;
            }
            self.has_announced = true;
        }

        for open in self.open_keys.iter_mut().filter(|open| !open.is_marked) {
            if let Some(lists) = &self.key_lists {
                let begun = Some(Mark::Begun);
                lists.ledger.mark(&open.list, &open.key, begun).await?;
            }
            open.is_marked = true;
        }
        Ok(())
    }

    pub async fn key_list(&self, step: usize) -> Outcome<(String, Marks)> {
        if let Some(lists) = &self.key_lists
            && let Some(name) = lists.names.get(&step)
        {
            return Ok((name.clone(), lists.ledger.marks(name).await?));
        }
        Ok(Default::default())
    }

    /// `changes` counts the run's changes so far, here and in [`Marker::close_key`].
    pub fn open_key(&mut self, list: &str, key: &str, changes: usize) {
        self.open_keys.push(OpenKey {
            list: list.to_owned(),
            key: key.to_owned(),
            is_marked: false,
            changes_before: changes,
        });
    }

    pub async fn close_key(&mut self, ending: RowEnding, changes: usize) -> Outcome<()> {
        let (Some(open), Some(lists)) = (self.open_keys.pop(), &self.key_lists) else {
            return Ok(());
        };

        let mark = match ending {
            RowEnding::Finished => Some(Mark::Done(Value::Null)),
            // It changed nothing, so a later run may try it again.
            RowEnding::Failed if open.is_marked && changes <= open.changes_before => None,
            // A row that failed after changing data stays begun, for a person to settle.
            RowEnding::Failed | RowEnding::DryRun => return Ok(()),
        };
        lists.ledger.mark(&open.list, &open.key, mark).await
    }
}

/// How the work on one row ended.
#[derive(Clone, Copy)]
pub enum RowEnding {
    Finished,
    Failed,
    /// It was only tried, and leaves no mark.
    DryRun,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::ledger::FileLedger;
    use crate::store::workspace::Workspace;

    /// How far a row's one changing step got.
    #[derive(Clone, Copy, Debug)]
    enum Reached {
        NotTheStep,
        StepNotSent,
        StepSent,
    }

    async fn mark_after(reached: Reached, ending: RowEnding) -> Option<Mark> {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Arc::new(FileLedger::new(&Workspace(folder.path().into())));
        let names = [(0, "bills".into())].into();
        let mut marker = Marker::new(Vec::new(), Some(KeyLists { ledger, names }));
        let (list, _) = marker.key_list(0).await.unwrap();

        marker.open_key(&list, "A-1", 3);
        if !matches!(reached, Reached::NotTheStep) {
            marker.before_change().await.unwrap();
        }
        let changes = 3 + usize::from(matches!(reached, Reached::StepSent));
        marker.close_key(ending, changes).await.unwrap();

        marker.key_list(0).await.unwrap().1.remove("A-1")
    }

    #[tokio::test]
    async fn a_key_stays_begun_only_if_its_row_failed_after_changing_data() {
        let done = Some(Mark::Done(Value::Null));
        let cases = [
            (Reached::StepSent, RowEnding::Finished, done.clone()),
            (Reached::NotTheStep, RowEnding::Finished, done),
            (Reached::StepSent, RowEnding::Failed, Some(Mark::Begun)),
            (Reached::StepNotSent, RowEnding::Failed, None),
            (Reached::NotTheStep, RowEnding::Failed, None),
            (Reached::NotTheStep, RowEnding::DryRun, None),
        ];

        for (reached, ending, mark) in cases {
            assert_eq!(mark_after(reached, ending).await, mark, "{reached:?}");
        }
    }
}
