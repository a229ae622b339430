//! What must be on record before a step may change data, and whether one did.
//!
//! A run can be killed at any moment. So the journal, a batch's row, the fleet's permission and
//! each loop's key are marked first, and the step is sent second. A mark with no result after it
//! is then what tells the next run that a person must check.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::domain::report::{Outcome, StepReport};
use crate::store::ledger::{Ledger, Mark, Marks};

/// Hears of a run as it goes. The journal, a batch's row and the fleet's permission are each one,
/// and make their marks in [`Progress::changing`].
pub trait Progress: Send + Sync {
    /// The run's first step that may change data is about to be tried. A failure here stops the run
    /// before it.
    fn changing(&self) -> BoxFuture<'_, Outcome<()>> {
        Box::pin(async { Ok(()) })
    }

    /// A step has ended.
    fn step(&self, _report: &StepReport) {}
}

/// Where a routine's loops keep their `only_new` keys.
pub struct KeyLists {
    pub ledger: Arc<dyn Ledger>,
    /// The name of each such loop's list, by its step's index.
    pub names: HashMap<usize, String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum KeyState {
    /// The ledger knows nothing of it yet.
    Unmarked,
    /// The ledger says that it was begun, and no step has changed data for it.
    Begun,
    Changed,
}

/// A key whose row is being handled.
struct OpenKey {
    list: String,
    key: String,
    state: KeyState,
}

/// What the run has done to the site's data.
#[derive(Clone, Copy, PartialEq, Eq)]
enum DataState {
    Unchanged,
    /// The first step that may change it has been let through, and has not ended.
    InFlight,
    Changed,
}

pub struct Gate {
    observers: Vec<Arc<dyn Progress>>,
    key_lists: Option<KeyLists>,
    /// One for each loop that the run is inside, outermost first.
    open_keys: Vec<OpenKey>,
    /// Whether the observers have been told that data may change.
    has_announced: bool,
    data: DataState,
}

impl Gate {
    pub fn new(observers: Vec<Arc<dyn Progress>>, key_lists: KeyLists) -> Self {
        Self {
            observers,
            key_lists: Some(key_lists),
            ..Self::unmarked()
        }
    }

    /// A gate that tells nobody and remembers no key: for a replay that a person is watching, or
    /// one inside a step that has made the marks already.
    pub fn unmarked() -> Self {
        Self {
            observers: Vec::new(),
            key_lists: None,
            open_keys: Vec::new(),
            has_announced: false,
            data: DataState::Unchanged,
        }
    }

    /// Whether the run has changed data. A step that was cut off may have.
    pub fn changed_data(&self) -> bool {
        self.data != DataState::Unchanged
    }

    /// Makes every mark that must come before a step that may change data.
    pub(super) async fn before_change(&mut self) -> Outcome<()> {
        if !self.has_announced {
            self.has_announced = true;
            for observer in &self.observers {
                observer.changing().await?;
            }
        }

        for open in self
            .open_keys
            .iter_mut()
            .filter(|open| open.state == KeyState::Unmarked)
        {
            if let Some(lists) = &self.key_lists {
                lists
                    .ledger
                    .mark(&open.list, &open.key, Some(Mark::Begun))
                    .await?;
            }
            open.state = KeyState::Begun;
        }

        if self.data == DataState::Unchanged {
            self.data = DataState::InFlight;
        }
        Ok(())
    }

    /// Takes in whether the step that was let through changed data, or may have.
    pub(super) fn after_step(&mut self, changed_data: bool) {
        if changed_data {
            self.data = DataState::Changed;
            for open in &mut self.open_keys {
                open.state = KeyState::Changed;
            }
        } else if self.data == DataState::InFlight {
            self.data = DataState::Unchanged;
        }
    }

    pub(super) fn report_step(&self, report: &StepReport) {
        for observer in &self.observers {
            observer.step(report);
        }
    }

    /// The name of a loop's list of keys, and what earlier runs marked in it.
    pub(super) async fn key_list(&self, step: usize) -> Outcome<(String, Marks)> {
        if let Some(lists) = &self.key_lists
            && let Some(name) = lists.names.get(&step)
        {
            return Ok((name.clone(), lists.ledger.marks(name).await?));
        }
        Ok(Default::default())
    }

    /// Begins a row's work. Nothing is written until one of its steps may change data.
    pub(super) fn open_key(&mut self, list: &str, key: &str) {
        let open = OpenKey {
            list: list.to_owned(),
            key: key.to_owned(),
            state: KeyState::Unmarked,
        };
        self.open_keys.push(open);
    }

    /// Ends the innermost row's work.
    pub(super) async fn close_key(&mut self, ending: RowEnding) -> Outcome<()> {
        let (Some(open), Some(lists)) = (self.open_keys.pop(), &self.key_lists) else {
            return Ok(());
        };

        let mark = match (ending, open.state) {
            (RowEnding::Finished, _) => Some(Mark::Done(Value::Null)),
            // It changed nothing, so a later run may try it again.
            (RowEnding::Failed, KeyState::Begun) => None,
            // A row that failed after changing data stays begun, for a person to settle.
            (RowEnding::Failed | RowEnding::DryRun, _) => return Ok(()),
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
        let mut gate = Gate::new(
            Vec::new(),
            KeyLists {
                ledger,
                names: [(0, "bills".into())].into(),
            },
        );
        let (list, _) = gate.key_list(0).await.unwrap();

        gate.open_key(&list, "A-1");
        if !matches!(reached, Reached::NotTheStep) {
            gate.before_change().await.unwrap();
            gate.after_step(matches!(reached, Reached::StepSent));
        }
        gate.close_key(ending).await.unwrap();

        gate.key_list(0).await.unwrap().1.remove("A-1")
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

    #[tokio::test]
    async fn a_step_that_was_cut_off_counts_as_changing_data() {
        let mut gate = Gate::unmarked();

        gate.before_change().await.unwrap();

        assert!(gate.changed_data());
    }

    #[tokio::test]
    async fn a_step_that_was_never_sent_changed_nothing() {
        let mut gate = Gate::unmarked();

        gate.before_change().await.unwrap();
        gate.after_step(false);

        assert!(!gate.changed_data());
    }
}
