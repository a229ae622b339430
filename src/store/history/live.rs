//! The lines of a run's `ID.live`, and what they add up to. They are all that is left of a run that
//! is killed.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::batch::RowRecord;
use super::entry::{Entry, State};
use super::open::concerns_of;
use crate::domain::report::{Failure, FailureKind, Report, StepReport, StepStatus, WriteStatus};
use crate::domain::trail::{EarlierWrites, Place, SentWrite};

const GO_ON: &str = "Run it again to go on. Finished rows are skipped, and `retread inbox` lists any \
                     that are uncertain.";

/// What is known of a run once its routine has been read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Start {
    /// With the secrets in them hidden.
    pub inputs: BTreeMap<String, String>,
    /// Where each step is written that has another number there, by its number in the run.
    pub written_at: Vec<(usize, String)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
    Starts(Start),
    Begins(Place),
    Sends(SentWrite),
    /// A batch's row may be about to change data. This is its result if nothing more is heard.
    RowChanges(RowRecord),
    RowEnded(RowRecord),
    #[serde(untagged)]
    StepEnded(StepReport),
}

/// How far a run has come.
#[derive(Clone, Default)]
pub struct Live {
    start: Start,
    place: Option<Place>,
    /// The writes that are over, oldest first.
    landed: Vec<SentWrite>,
    /// The last write of the step that has not ended.
    in_flight: Option<SentWrite>,
    changing_rows: BTreeMap<usize, RowRecord>,
    has_changed_rows: bool,
    ended_rows: BTreeMap<usize, RowRecord>,
}

impl Live {
    /// Reads a run's file, and gives its steps too. A last line that is torn is left out.
    pub fn read(path: &Path) -> (Self, Vec<StepReport>) {
        let bytes = std::fs::read(path).unwrap_or_default();
        let (mut live, mut steps) = (Self::default(), Vec::new());
        for line in bytes.split(|byte| *byte == b'\n') {
            if let Ok(line) = serde_json::from_slice(line) {
                steps.extend(live.take_in(line));
            }
        }
        (live, steps)
    }

    /// Gives a step back, since the run that writes the lines has its steps already.
    pub fn take_in(&mut self, line: Line) -> Option<StepReport> {
        match line {
            Line::Starts(start) => self.start = start,
            Line::Begins(place) => self.place = Some(place),
            Line::Sends(sent) => self.take_off(sent),
            Line::RowChanges(record) => {
                self.has_changed_rows = true;
                self.changing_rows.insert(record.result.row, record);
            }
            Line::RowEnded(record) => {
                self.changing_rows.remove(&record.result.row);
                self.ended_rows.insert(record.result.row, record);
            }
            Line::StepEnded(step) => {
                self.land(&step);
                return Some(step);
            }
        }
        None
    }

    /// A step may send several writes. It also tells of one again as it learns more about it.
    fn take_off(&mut self, sent: SentWrite) {
        let is_other = |former: &SentWrite| {
            former.write.readable && former.write.request != sent.write.request
        };
        if let Some(former) = self.in_flight.take().filter(is_other) {
            self.keep(former);
        }
        self.in_flight = Some(sent);
    }

    /// A long loop must not fill the memory, so only the last write is kept whole.
    fn keep(&mut self, sent: SentWrite) {
        let is_finished = |former: &mut SentWrite| former.is_of_finished_row(&sent.at);
        while self.landed.pop_if(is_finished).is_some() {}
        if let Some(former) = self.landed.last_mut() {
            former.write.carried.clear();
        }
        self.landed.push(sent);
    }

    /// Takes in what became of the write in flight. One that the site turned down changed nothing.
    fn land(&mut self, step: &StepReport) {
        let Some(mut sent) = self.in_flight.take() else {
            return;
        };
        let mut reported = step.writes.iter();
        match reported.rfind(|write| write.request == sent.write.request) {
            // A page may try again what has left once, and be stopped.
            Some(write) if write.status == WriteStatus::NotSent => {}
            Some(write) => sent.write.status = write.status,
            None if step.status == StepStatus::Passed => sent.write.status = WriteStatus::Accepted,
            None => {}
        }
        if !matches!(
            sent.write.status,
            WriteStatus::Refused | WriteStatus::NotSent
        ) {
            self.keep(sent);
        }
    }

    /// Whether stopping now leaves no write unanswered, and no row with a key half done.
    pub fn is_safe_to_stop(&self) -> bool {
        let is_in_row = self.place.iter().any(|place| !place.keys.is_empty());
        self.in_flight.is_none() && !is_in_row
    }

    /// Whether all that it has sent was for rows whose keys are marked as finished.
    fn has_only_finished_rows(&self) -> bool {
        let (None, Some(landed), Some(place)) = (&self.in_flight, self.landed.last(), &self.place)
        else {
            return false;
        };
        !landed.at.keys.is_empty() && !landed.at.keys.iter().any(|key| place.keys.contains(key))
    }

    pub fn inputs(&self) -> &BTreeMap<String, String> {
        &self.start.inputs
    }

    /// Puts into an entry what its report lacks.
    pub fn complete(&self, entry: &mut Entry) {
        let report = &mut entry.report;
        if report.inputs.is_empty() {
            report.inputs.clone_from(&self.start.inputs);
        }
        if !report.passed() {
            entry.place.clone_from(&self.place);
        }
        if !report.passed() && report.changed_data {
            let mut writes: Vec<_> = self.landed.iter().chain(&self.in_flight).collect();
            entry.last_write = writes.pop().cloned();
            let place = self.place.clone().unwrap_or_default();
            writes.retain(|sent| !sent.is_of_finished_row(&place));
            entry.earlier_writes = EarlierWrites::of(&writes);
        }

        // The next run goes on from there, and nothing is in doubt.
        let is_between_rows = self.has_only_finished_rows() && self.is_safe_to_stop();
        let was_only_stopped =
            (report.error.iter()).any(|failure| failure.kind != FailureKind::Uncertain);
        if is_between_rows && was_only_stopped && entry.given.row.is_none() {
            entry.state = State::Failed;
        }

        let failed_step = report.error.as_ref().and_then(|failure| failure.step);
        let healed = report.steps.iter().filter(|step| step.heal.is_some());
        let notable: Vec<_> = healed.map(|step| step.step).chain(failed_step).collect();
        let written_at = self.start.written_at.iter();
        entry.written_at = written_at
            .filter(|(step, _)| notable.contains(step))
            .cloned()
            .collect();
    }

    /// The entry of a run that is going on.
    pub fn running(self, mut entry: Entry) -> Entry {
        self.complete(&mut entry);
        if let Some(batch) = &mut entry.batch {
            batch.set_rows(self.ended_rows.into_values().collect());
        }
        entry
    }

    /// The entry of a run that wrote no more lines, and has no process.
    pub fn cut_off(mut self, mut entry: Entry) -> Entry {
        if let Some(batch) = &mut entry.batch {
            self.ended_rows.append(&mut self.changing_rows);
            entry.report.changed_data = self.has_changed_rows;
            batch.set_rows(self.ended_rows.values().cloned().collect());
        }

        let report = Report {
            error: Some(self.cut_off_failure(&entry)),
            ..std::mem::take(&mut entry.report)
        };
        let mut entry = entry.ended_with(report);
        self.complete(&mut entry);

        let hint = match self.has_only_finished_rows() && entry.given.row.is_none() {
            true => Some(GO_ON.to_owned()),
            false => how_to_settle(&entry),
        };
        if let Some(failure) = &mut entry.report.error {
            failure.hint = hint;
        }
        entry
    }

    fn cut_off_failure(&self, entry: &Entry) -> Failure {
        let message = match (&self.in_flight, self.landed.last()) {
            _ if entry.batch.is_some() => "the batch was cut off".to_owned(),
            _ if !entry.report.changed_data => {
                "the run was cut off before any step that changes data".to_owned()
            }
            _ if self.has_only_finished_rows() => {
                "the run was cut off; all that it had sent was for rows that are finished"
                    .to_owned()
            }
            (Some(sent), _) => {
                let request = &sent.write.request;
                format!("the run was cut off while {request} was on its way; check the site")
            }
            (None, Some(sent)) => {
                let (step, request) = (sent.at.step, &sent.write.request);
                format!("the run was cut off after step {step} had sent {request}; check the site")
            }
            (None, None) => {
                "the run was cut off after a step that changes data; check the site".to_owned()
            }
        };

        let mut failure = *Failure::new(FailureKind::Interrupted, message);
        if let Some(place) = &self.place {
            failure.step = Some(place.step);
            failure.goal = Some(place.goal.clone());
            failure.rows = place.rows.iter().rev().cloned().collect();
            for row in &failure.rows {
                failure.message = format!("for the row {row}: {}", failure.message);
            }
        }
        failure
    }
}

fn how_to_settle(entry: &Entry) -> Option<String> {
    if entry.batch.is_some() {
        return Some(GO_ON.to_owned());
    }

    let concerns = concerns_of(entry);
    let concern = concerns
        .last()
        .filter(|_| entry.state == State::Uncertain)?;
    let id = concern.id(&entry.routine, &entry.id);
    Some(format!(
        "If the site has it: retread settle {id} --went-through. If not: retread settle {id} \
         --send-again"
    ))
}
