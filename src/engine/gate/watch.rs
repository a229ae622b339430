//! The gate itself.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use super::marks::{Consent, KeyLists, Marker, Progress, RowEnding};
use super::state::{Arming, Owed, State, Stop};
use super::trail::Trail;
use crate::browser::{Page, WritePolicy};
use crate::domain::evidence::Verdict;
use crate::domain::report::{Failure, FailureKind, Outcome, StepReport, WriteReport};
use crate::domain::routine::{Routine, Step, goal};
use crate::domain::secrets::KnownSecrets;
use crate::domain::timing::{POLL_INTERVAL, STEP_TIMEOUT};
use crate::domain::write::{
    Entries, FormState, Identity, LostEntry, Objection, Passage, Purpose, Request, Role, Shape,
    Tally,
};
use crate::engine::mode::Mode;
use crate::store::ledger::Marks;
use crate::sys::sync::lock;

/// A run's gate. Its clones are the same gate.
#[derive(Clone)]
pub struct Gate {
    state: Arc<Mutex<State>>,
    observers: Vec<Arc<dyn Progress>>,
    marker: Arc<tokio::sync::Mutex<Marker>>,
    trail: Arc<Mutex<Trail>>,
    consent: Option<Arc<dyn Consent>>,
}

/// While it lives, the page's writes wait for the gate. Unless it is lifted, they are dropped from
/// then on: a run that has stopped must not have its page send what it had queued.
pub struct Hold<'a> {
    page: &'a Page,
    before: WritePolicy,
    after: WritePolicy,
}

impl Hold<'_> {
    pub fn lift(mut self) {
        self.after = self.before;
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.page.set_write_policy(self.after);
    }
}

impl Gate {
    pub fn new(observers: Vec<Arc<dyn Progress>>, key_lists: KeyLists) -> Self {
        Self::with(observers, Some(key_lists))
    }

    /// A gate that tells nobody and remembers no key, for a replay that a person is watching.
    pub fn unmarked() -> Self {
        Self::with(Vec::new(), None)
    }

    fn with(observers: Vec<Arc<dyn Progress>>, key_lists: Option<KeyLists>) -> Self {
        let marker = Marker::new(observers.clone(), key_lists);
        Self {
            state: Arc::default(),
            trail: Arc::new(Trail::new(observers.clone()).into()),
            observers,
            marker: Arc::new(marker.into()),
            consent: None,
        }
    }

    /// The same gate, letting no step's write go without consent.
    pub fn asking(mut self, consent: Arc<dyn Consent>) -> Self {
        self.consent = Some(consent);
        self
    }

    /// The same gate, for steps that are no part of the routine and so of its report.
    pub fn unreported(&self) -> Self {
        Self {
            observers: Vec::new(),
            ..self.clone()
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// The state, with what the page knows of each write by now.
    fn current_state(&self, page: &Page) -> MutexGuard<'_, State> {
        let mut state = self.state();
        for passage in &mut state.passages {
            if let Some(exchange) = page.exchange(passage.exchange.id) {
                passage.exchange = exchange;
            }
        }
        state
    }

    /// Whether the run has changed data, or may have: a write that is no background has left the
    /// browser, and the site has not plainly turned it down.
    pub fn changed_data(&self) -> bool {
        self.changes() > 0
    }

    /// How many such writes there have been.
    pub fn changes(&self) -> usize {
        self.state().changes()
    }

    // For the runner.

    /// Starts to hold the page's writes. `recorded` are those that the routine knows of.
    pub fn hold<'a>(&self, page: &'a Page, recorded: Vec<Shape>, mode: Mode) -> Hold<'a> {
        let mut state = self.state();
        state.others = recorded;
        state.dry_run = mode.dry_run;
        state.rehearses = mode.rehearses;
        Hold {
            page,
            before: page.set_write_policy(WritePolicy::Hold),
            after: WritePolicy::Drop,
        }
    }

    /// Decides each write as it comes.
    pub async fn watch(&self, page: &Page) -> Infallible {
        loop {
            let exchange = page.next_undecided_write().await;
            let (id, request) = (exchange.id, exchange.write.request.clone());
            let identity = self.state().admit(exchange);

            let mut may_go = identity.is_some();
            if identity.is_some_and(Identity::changes_data) {
                match self.clear_to_leave(&request).await {
                    Ok(()) => self.tell_of_write(id),
                    Err(stop) => {
                        self.state().withdraw(id, stop);
                        may_go = false;
                    }
                }
            }
            if matches!(identity, Some(Identity::Recorded(_) | Identity::Renamed(_))) {
                page.await_answer(id);
            }
            page.decide_write(id, may_go);
        }
    }

    /// Gets a paused write its consent and its marks. An error drops it, and may stop the step.
    async fn clear_to_leave(&self, request: &Request) -> Result<(), Option<Box<Failure>>> {
        let needs_consent = self.consent.is_some() && !self.state().is_persons;
        if needs_consent {
            let step = self.state().armed.as_ref().map(|armed| armed.step.clone());
            // What a page sends by itself is not worth a question.
            let step = step.filter(Step::is_changing).ok_or(None)?;
            self.get_consent(&step, Some(request)).await?;
        }
        Ok(self.before_change().await?)
    }

    fn tell_of_write(&self, id: u64) {
        let described = self.state().describe(id);
        if let Some((write, is_surely_meant)) = described {
            self.trail().note_write(write, is_surely_meant);
        }
    }

    /// Fails unless a step may send its write. A loop's step is asked about once.
    pub async fn get_consent(&self, step: &Step, write: Option<&Request>) -> Outcome<()> {
        let own = (step.line, step.subject());
        let Some(consent) = self
            .consent
            .as_ref()
            .filter(|_| !self.state().allowed.contains(&own))
        else {
            return Ok(());
        };

        let write = write.map_or("a write".to_owned(), Request::to_string);
        let what = format!("“{}” sends {write}", goal::of(step));
        if consent.allows(&what).await {
            self.state().allowed.push(own);
            return Ok(());
        }
        self.state().was_declined = true;
        Err(Failure::new(
            FailureKind::Interrupted,
            format!("{what}, which was not sent again"),
        ))
    }

    /// Whether a write has been refused its consent.
    pub fn was_declined(&self) -> bool {
        self.state().was_declined
    }

    /// Lets every write go while a person does some work.
    pub async fn for_person<T>(&self, page: &Page, work: impl Future<Output = T>) -> T {
        let detour = {
            let mut state = self.current_state(page);
            state.stop = None;
            state.is_persons = true;
            state.arm(Arming {
                prompted_before: u64::MAX,
                ..Arming::idle()
            });
            state.detour.take()
        };
        let result = work.await;

        let mut state = self.current_state(page);
        (state.is_persons, state.detour) = (false, detour);
        if state.passages.iter().any(Passage::is_substantial_change) {
            state.owed.clear();
            state.entries.note_submitted();
        }
        state.entries.note_trigger();
        result
    }

    /// Makes every mark that must come before data may change.
    pub async fn before_change(&self) -> Outcome<()> {
        self.marker.lock().await.before_change().await
    }

    /// Takes in why the step that sent the last input has failed.
    pub fn note_failure(&self, page: &Page, failure: &Failure) {
        self.current_state(page).note_failure(failure);
    }

    /// The writes that have come since the last call.
    pub fn take_reports(&self, page: &Page) -> Vec<WriteReport> {
        self.current_state(page).take_reports()
    }

    /// Gives the reason why a write was stopped, and lets writes go again.
    pub fn take_stop(&self) -> Option<Stop> {
        self.state().stop.take()
    }

    /// Drops every write from now on, for this reason.
    pub fn close(&self, failure: Box<Failure>) {
        let lost = Vec::new();
        self.state().stop = Some(Stop { failure, lost });
    }

    pub fn learned_shapes(&self, page: &Page) -> Vec<Shape> {
        self.current_state(page).learned_shapes()
    }

    /// Keeps the browser open until every recorded write has left and been answered.
    pub async fn wait_for_landing(&self, page: &Page, routine: &Routine) -> Outcome<()> {
        let limit = routine.timeout.unwrap_or(STEP_TIMEOUT);
        let began = Instant::now();
        loop {
            self.check_open()?;
            let is_late = began.elapsed() > limit || !page.is_open();
            let owed = self
                .state()
                .owed
                .iter()
                .find_map(|owed| owed.shortfall(page));

            match owed {
                Some(verdict) if is_late || matches!(verdict, Verdict::Refused(_)) => {
                    return verdict.failure(routine).map_or(Ok(()), Err);
                }
                None if is_late || !self.tally(page).is_open => {
                    self.state().owed.clear();
                    return Ok(());
                }
                _ => page.next_event(POLL_INTERVAL).await,
            }
        }
    }

    pub fn trail(&self) -> MutexGuard<'_, Trail> {
        lock(&self.trail)
    }

    /// Tells the observers that a step begins. Fails if one wants the run to stop before it.
    pub fn begin_step(&self, index: usize, step: &Step, secrets: &KnownSecrets) -> Outcome<()> {
        if self.observers.is_empty() {
            return Ok(());
        }
        let mut trail = self.trail();
        trail.hide(secrets);
        trail.begin_step(index + 1, &goal::of(step))
    }

    pub fn report_step(&self, report: &StepReport) {
        for observer in &self.observers {
            observer.step(report);
        }
    }

    // For a step.

    pub fn entries<T>(&self, using: impl FnOnce(&mut Entries) -> T) -> T {
        using(&mut self.state().entries)
    }

    /// Has the writes that come from now on taken as this step's.
    pub fn arm(&self, arming: Arming) {
        self.state().arm(arming);
    }

    /// Takes in whether the armed step may have changed data in a way that no gate sees.
    pub fn set_unseen_change(&self, may_have: bool) {
        self.state().may_change_unseen = may_have;
    }

    /// Stops a step before its input, since the form has lost what was entered.
    pub fn stop_for(&self, lost: Vec<LostEntry>, form: &FormState) {
        let mut state = self.state();
        state.object(&Objection::Lost(lost), "the form", Some(form));
    }

    /// Fails if a write has been stopped.
    pub fn check_open(&self) -> Outcome<()> {
        match &self.state().stop {
            Some(stop) => Err(stop.failure.clone()),
            None => Ok(()),
        }
    }

    pub fn tally(&self, page: &Page) -> Tally {
        let mut tally = self.current_state(page).tally();
        tally.is_open |= page.undecided_write().is_some();
        tally
    }

    /// Whether the step that sent the last input has sent these, which are another step's writes.
    pub fn has_sent(&self, page: &Page, shapes: &[Shape]) -> bool {
        self.current_state(page).has_sent(shapes)
    }

    /// Whether a rehearsal has dropped the armed step's recorded write.
    pub fn has_rehearsed(&self) -> bool {
        self.state().has_rehearsed
    }

    /// The writes since the last input.
    pub fn passages(&self, page: &Page) -> Vec<Passage> {
        self.current_state(page).passages.clone()
    }

    /// Takes in that a click or a key has had a write accepted, which takes earlier values along.
    pub fn forgive_owed(&self) {
        self.state().owed.clear();
    }

    /// Takes in that the armed step has passed. A write that it still lacks must come before the run
    /// ends, unless a later submit takes the values along.
    pub fn note_passed(&self, page: &Page, has_submitted: bool) {
        let mut state = self.current_state(page);
        if has_submitted {
            return state.entries.note_submitted();
        }

        let missing = state.tally().missing;
        let is_missing = |shape: &&Shape| {
            shape.role == Role::Change && !shape.bare && Some(&shape.request) == missing.as_ref()
        };
        let owed = state
            .shapes()
            .unwrap_or_default()
            .iter()
            .find(is_missing)
            .cloned();
        state
            .owed
            .extend(owed.map(|shape| Owed { shape, sent: None }));
    }

    pub fn with_form<T>(&self, using: impl FnOnce(&FormState, &Entries) -> T) -> Option<T> {
        let state = self.state();
        Some(using(&state.armed.as_ref()?.form, &state.entries))
    }

    /// Does a detour's work, and gives the writes that were dropped meanwhile.
    pub async fn during_detour<T>(
        &self,
        purpose: Purpose,
        work: impl Future<Output = T>,
    ) -> (T, Vec<Request>) {
        let (outer, before) = {
            let mut state = self.state();
            (
                state.detour.replace(purpose),
                state.dropped_in_detours.len(),
            )
        };
        let result = work.await;

        let mut state = self.state();
        state.detour = outer;
        (result, state.dropped_in_detours[before..].to_vec())
    }

    /// The same, where it does not matter which writes were dropped.
    pub async fn with_writes_held<T>(&self, work: impl Future<Output = T>) -> T {
        self.during_detour(Purpose::Detour, work).await.0
    }

    // Keys.

    /// The name of a loop's list of keys, and what earlier runs marked in it.
    pub async fn key_list(&self, step: usize) -> Outcome<(String, Marks)> {
        self.marker.lock().await.key_list(step).await
    }

    /// Begins a row's work. Nothing is written until one of its steps may change data.
    pub async fn open_key(&self, list: &str, key: &str) {
        let changes = self.state().changes();
        self.marker.lock().await.open_key(list, key, changes);
    }

    /// Ends the innermost row's work.
    pub async fn close_key(&self, ending: RowEnding) -> Outcome<()> {
        let changes = self.state().changes();
        self.marker.lock().await.close_key(ending, changes).await
    }
}
