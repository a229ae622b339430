//! Takes a loop's steps for each row, or until a target has come.

use super::{Phase, Runner};
use crate::domain::report::Outcome;
use crate::domain::routine::Each;
use crate::domain::write::{Entries, Purpose};
use crate::engine::gate::RowEnding;
use crate::engine::outcome::StepOutcome;
use crate::engine::plan::PlannedStep;
use crate::engine::steps::for_each::{ListWalk, Row, RowFilter, RowScope, Selection};
use crate::engine::steps::repeat::{self, Repetition};

impl<'a> Runner<'a> {
    pub(super) async fn run_loop(
        &mut self,
        planned: &'a PlannedStep<'a>,
        each: &'a Each,
        outcome: &mut StepOutcome,
    ) -> Outcome<()> {
        let (list, marks) = self.gate.key_list(planned.index).await?;
        let mut filter = RowFilter::new(each, list, marks);
        let scope = RowScope::new(planned, each, &self.run_values.values);

        let result = self.run_rows(planned, each, &mut filter, &scope).await;

        scope.leave(&mut self.run_values.values);
        self.gate.entries(Entries::leave_row);
        outcome.notes.push(filter.summary());
        result?;
        filter.check_none_uncertain()
    }

    async fn run_rows(
        &mut self,
        planned: &'a PlannedStep<'a>,
        each: &'a Each,
        filter: &mut RowFilter<'a>,
        scope: &RowScope,
    ) -> Outcome<()> {
        let mut walk = ListWalk::new(&self.context(planned).0, each);

        while self.position.phase != Phase::Ended {
            let next = walk.next_row(&self.context(planned).0).await;
            if let Some(warning) = walk.take_warning() {
                self.results.warn_once(warning);
            }
            let Some(row) = next? else {
                break;
            };

            scope.enter(&row, &mut self.run_values.values)?;
            if self.run_row(planned, &row, filter).await? {
                walk.note_handled();
            }
        }
        Ok(())
    }

    /// Takes a loop's steps for the row that was entered, if it is wanted. Returns whether it was.
    async fn run_row(
        &mut self,
        planned: &'a PlannedStep<'a>,
        row: &Row,
        filter: &mut RowFilter<'a>,
    ) -> Outcome<bool> {
        let selection = filter.select(&self.run_values.values, self.plan.routine);
        let Selection::Wanted { key } = selection.map_err(|failure| row.blame(failure))? else {
            return Ok(false);
        };

        if let Some(key) = &key {
            self.gate.open_key(filter.list(), key).await;
        }
        // What an earlier row entered is no value of this one's.
        self.gate
            .entries(|entries| entries.forget_after(planned.index));
        let mut result = self.run_steps(&planned.children).await;
        if key.is_some() {
            if result.is_ok() && !self.mode.dry_run {
                result = self
                    .gate
                    .wait_for_landing(self.page, self.plan.routine)
                    .await;
            }
            let ending = match (self.mode.dry_run, &result) {
                (true, _) => RowEnding::DryRun,
                (false, Ok(())) => RowEnding::Finished,
                (false, Err(_)) => RowEnding::Failed,
            };
            self.gate
                .close_key(ending)
                .await
                .map_err(|failure| row.blame(failure))?;
        }

        result.map_err(|failure| row.blame(failure))?;
        filter.note_handled(key);
        Ok(true)
    }

    /// Takes the steps inside until the target has come, with their writes held.
    pub(super) async fn run_repeat(
        &mut self,
        planned: &'a PlannedStep<'a>,
        mut repetition: Repetition<'a>,
        outcome: &mut StepOutcome,
    ) -> Outcome<()> {
        let gate = self.gate.clone();
        while self.position.phase != Phase::Ended
            && repetition.needs_round(&self.context(planned).0).await?
        {
            let round = self.run_steps(&planned.children);
            let (result, dropped) = gate.during_detour(Purpose::Detour, round).await;
            if let Some(write) = dropped.first() {
                return Err(repeat::would_write(write));
            }
            result?;
        }
        outcome.notes.push(repetition.summary());
        Ok(())
    }
}
