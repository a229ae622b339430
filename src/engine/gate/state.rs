//! What the gate knows: the step that sent input last, the values so far, and that step's writes.

use std::sync::Arc;

use crate::browser::Page;
use crate::domain::evidence::{Fault, Refusal, Verdict};
use crate::domain::report::{Failure, FailureKind, WriteReport};
use crate::domain::routine::{Action, Step};
use crate::domain::write::learn::{self, Cause, Witnessed};
use crate::domain::write::{
    Channel, Decision, Entries, Exchange, FormState, Identity, Known, Objection, Passage, Purpose,
    Request, Role, Shape, Situation, Tally, decide, describe, is_recorded_write, rehearse, tally,
    title, turn_down,
};

/// A step that is about to send its input.
pub struct Arming {
    pub step: Step,
    pub shapes: Option<Vec<Shape>>,
    pub purpose: Purpose,
    pub form: FormState,
    /// The number of the first document that its input has not reached.
    pub prompted_before: u64,
}

/// Why a write was stopped.
pub struct Stop {
    pub failure: Box<Failure>,
    /// The steps whose values it lacked, if all of those can be entered again.
    pub lost: Vec<usize>,
}

#[derive(Default)]
pub struct State {
    pub dry_run: bool,
    pub rehearses: bool,
    /// Whether a rehearsal has dropped the armed step's recorded write.
    pub has_rehearsed: bool,
    /// Every recorded write of the routine, and what this run's pages have sent as they loaded.
    pub others: Vec<Shape>,
    pub entries: Entries,
    pub armed: Option<Arming>,
    /// The purpose of a detour that is being made, in place of the armed step's.
    pub detour: Option<Purpose>,
    /// What has been dropped during detours.
    pub dropped_in_detours: Vec<Request>,
    /// The writes since the step was armed.
    pub passages: Vec<Passage>,
    /// How many of them are in the report already.
    reported: usize,
    pub stop: Option<Stop>,
    /// How many changes earlier steps have made.
    earlier_changes: usize,
    /// Whether the armed step may change data in a way that no gate sees.
    pub may_change_unseen: bool,
    pub owed: Vec<Owed>,
    /// Whether a person has the window, so that every write is theirs.
    pub is_persons: bool,
    /// The lines and subjects of the steps whose writes have had consent.
    pub allowed: Vec<(usize, String)>,
    pub was_declined: bool,
}

/// The recorded write of a field that saves itself, which had not come when its step passed.
pub struct Owed {
    pub shape: Shape,
    /// The id of the latest write that has come for it since.
    pub sent: Option<u64>,
}

impl State {
    /// How many changes the run has made, or may have.
    pub fn changes(&self) -> usize {
        let writes = self.passages.iter().filter(|each| each.changes_data());
        self.earlier_changes + writes.count() + usize::from(self.may_change_unseen)
    }

    pub fn arm(&mut self, arming: Arming) {
        self.earlier_changes = self.changes();
        self.may_change_unseen = false;
        self.has_rehearsed = false;
        self.passages.clear();
        self.reported = 0;
        self.armed = Some(arming);
    }

    pub fn shapes(&self) -> Option<&[Shape]> {
        self.armed.as_ref()?.shapes.as_deref()
    }

    pub fn tally(&self) -> Tally {
        tally(self.shapes(), &self.passages)
    }

    fn known<'a>(&'a self, armed: &'a Arming) -> Known<'a> {
        Known {
            entries: &self.entries,
            form: &armed.form,
        }
    }

    /// Whether the site has accepted all of another step's writes since the armed step's input.
    pub fn has_sent(&self, shapes: &[Shape]) -> bool {
        let Some(armed) = &self.armed else {
            return false;
        };
        let was_sent = |shape: &Shape| {
            self.passages.iter().any(|Passage { exchange, .. }| {
                exchange.is_accepted()
                    && is_recorded_write(shape, &exchange.write, self.known(armed))
            })
        };
        let mut required = shapes
            .iter()
            .filter(|shape| shape.role == Role::Change)
            .peekable();
        required.peek().is_some() && required.all(was_sent)
    }

    /// Decides a write, and gives what it is released as, or `None` if it is to be dropped.
    pub fn admit(&mut self, exchange: Exchange) -> Option<Identity> {
        let idle = Arming::idle();
        let armed = self.armed.as_ref().unwrap_or(&idle);
        let known = self.known(armed);
        let write = Arc::clone(&exchange.write);
        let situation = Situation {
            step: &armed.step,
            shapes: armed.shapes.as_deref(),
            others: &self.others,
            known,
            purpose: self.detour.unwrap_or(armed.purpose),
            dry_run: self.dry_run,
            is_owed: self
                .owed
                .iter()
                .any(|owed| owed.shape.request.covers(&write.request)),
            is_prompted: self.detour.is_some() || write.sender.loads < armed.prompted_before,
        };

        // After a stop, the page may try again or report its own failure.
        let mut decision = match self.stop {
            Some(_) if write.channel != Channel::Socket => Decision::Hold,
            _ => decide(&write, &situation),
        };
        if self.is_persons && !matches!(decision, Decision::Release(_)) {
            decision = Decision::Release(Identity::Unknown);
        }
        let mut is_rehearsed = false;
        if self.rehearses && self.stop.is_none() && decision == Decision::Hold {
            (decision, is_rehearsed) = rehearse(&write, &situation);
        }
        tracing::debug!("{}: {}", write.request, decision.word());
        let identity = match &decision {
            Decision::Release(identity) => Some(*identity),
            Decision::Hold | Decision::Stop(_) => None,
        };
        let is_prompted = situation.is_prompted;
        let has_sign_in_box = armed.form.has_sign_in_box && write.channel == Channel::Form;
        let carries_entry = !known.entries_in(&write).is_empty();

        if identity == Some(Identity::Background) && !is_prompted {
            let shape = learn::shape_of(&exchange, Role::Background, known);
            if !self.others.contains(&shape) && !write.operation.is_query {
                self.others.push(shape);
            }
        }
        self.has_rehearsed |= is_rehearsed;
        if let Decision::Stop(objection) = decision {
            self.object(
                &objection,
                &title(&write.request, &write.operation.name),
                None,
            );
        }
        if identity.is_some_and(Identity::changes_data) {
            let is_for_it = |owed: &&mut Owed| owed.shape.request.covers(&write.request);
            for owed in self.owed.iter_mut().filter(is_for_it) {
                owed.sent = Some(exchange.id);
            }
        }
        if identity.is_none() && self.detour.is_some() {
            self.dropped_in_detours.push(write.request.clone());
        }
        if identity != Some(Identity::Background) || write.channel != Channel::Socket {
            self.passages.push(Passage {
                exchange,
                identity,
                carries_entry,
                is_prompted,
                has_sign_in_box,
                is_turned_down: false,
            });
        }
        identity
    }

    /// Takes in that a write which was admitted can't leave after all.
    pub fn withdraw(&mut self, id: u64, failure: Option<Box<Failure>>) {
        self.passages.retain(|passage| passage.exchange.id != id);
        if let Some(failure) = failure {
            let lost = Vec::new();
            self.stop = Some(Stop { failure, lost });
        }
    }

    pub fn object(&mut self, objection: &Objection, write: &str, form: Option<&FormState>) {
        let mut lost: Vec<usize> = match objection {
            Objection::Lost(all) => all.iter().map(|each| each.step).collect(),
            _ => Vec::new(),
        };
        let form = form.or(self.armed.as_ref().map(|armed| &armed.form));
        if !form.is_some_and(|form| lost.iter().all(|step| self.entries.can_repeat(*step, form))) {
            lost.clear();
        }
        lost.sort_unstable();
        lost.dedup();

        let failure = objection.failure(write);
        self.stop = Some(Stop { failure, lost });
    }

    /// Takes in why the armed step failed. A write that the site plainly turned down changed nothing.
    pub fn note_failure(&mut self, failure: &Failure) {
        if !matches!(
            failure.kind,
            FailureKind::Refused | FailureKind::NeedsSignIn
        ) {
            return;
        }

        let shapes = self
            .armed
            .as_ref()
            .and_then(|armed| armed.shapes.as_deref());
        turn_down(shapes, &mut self.passages);
        self.may_change_unseen = false;
    }

    /// A write that was admitted, and whether it is surely one that the routine means.
    pub fn describe(&self, id: u64) -> Option<(WriteReport, bool)> {
        let passage = self.passages.iter().rfind(|each| each.exchange.id == id)?;
        let is_recorded = matches!(
            passage.identity,
            Some(Identity::Recorded(_) | Identity::Renamed(_))
        );
        let write = describe(passage, self.known(self.armed.as_ref()?));
        Some((write, is_recorded || passage.is_substantial()))
    }

    /// The writes that the report does not have yet.
    pub fn take_reports(&mut self) -> Vec<WriteReport> {
        let Some(armed) = &self.armed else {
            return Vec::new();
        };
        let new = self.passages[self.reported.min(self.passages.len())..].iter();
        let reports = new
            .filter(|passage| passage.identity != Some(Identity::Background))
            .map(|passage| describe(passage, self.known(armed)))
            .collect();
        self.reported = self.passages.len();
        reports
    }

    /// The shapes of the armed step's writes, for a step that has no recording of them.
    pub fn learned_shapes(&self) -> Vec<Shape> {
        let Some(armed) = &self.armed else {
            return Vec::new();
        };
        let released = self.passages.iter().filter(|each| each.identity.is_some());
        let witnessed: Vec<Witnessed<'_>> = released
            .map(|passage| Witnessed {
                exchange: &passage.exchange,
                known: self.known(armed),
                cause: if passage.is_prompted {
                    Cause::Input
                } else {
                    Cause::Load
                },
                comes_unprompted: passage.identity == Some(Identity::Background),
                is_shared: false,
                is_followed_up: false,
                is_answered_in_step: false,
            })
            .collect();
        learn::shapes(&armed.step, &witnessed)
    }
}

impl Owed {
    /// What is wrong if the run ends now, unless the site has accepted the write.
    pub fn shortfall(&self, page: &Page) -> Option<Verdict> {
        let request = self.shape.request.clone();
        let Some(id) = self.sent else {
            return Some(Verdict::Failed(Fault::NeverSaved(request)));
        };

        let exchange = page.exchange(id)?;
        let Some(reply) = exchange.reply() else {
            return Some(Verdict::Uncertain);
        };
        let denial = reply.denial().filter(|_| !self.shape.denied)?;
        Some(Verdict::Refused(Refusal::Write(
            request,
            denial,
            Vec::new(),
        )))
    }
}

impl Arming {
    /// What holds before the first step.
    pub fn idle() -> Self {
        Self {
            step: Step::new(Action::Close),
            shapes: None,
            purpose: Purpose::Exact,
            form: FormState::default(),
            prompted_before: 0,
        }
    }
}
