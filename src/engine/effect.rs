//! The wait after a step: it collects observations, and asks [`judge`] about each.

use std::time::{Duration, Instant};

use super::arming;
use super::context::StepContext;
use super::dialogs;
use super::outcome::{Skip, StepOutcome};
use crate::browser::dom::Lookup;
use crate::browser::{Dom, Frame, OrMoved, Page, Readiness, frames};
use crate::domain::element::query::Query;
use crate::domain::evidence::{
    Activity, Aftermath, Awaited, Document, Expected, Observation, Observed, Proof, Verdict, judge,
    needs_document,
};
use crate::domain::report::Outcome;
use crate::domain::routine::Gesture;
use crate::domain::timing::{IDLE_TO_GIVE_UP, SLOW_SERVER_FACTOR};

/// How long one observation waits for the marker, or for the browser's next event. Either ends it
/// early, so this only bounds how late an idle page is noticed.
const OBSERVE_FOR: Duration = Duration::from_millis(40);

const REHEARSED: &str = "its write is as you sent it, and was held back";

/// How the wait ended, short of a failure.
pub enum Ending {
    Passed(Option<Proof>),
    /// Only where [`Expected::may_confirm`] is set.
    MayAsk,
    /// Only where [`Expected::may_redo`] is set.
    EffectMissing,
    /// A dry run has dropped the step's write.
    HeldBack,
    /// A rehearsal has dropped it, and it was the recorded one.
    Rehearsed,
}

impl Ending {
    pub fn note_in(self, outcome: &mut StepOutcome) {
        match self {
            Self::Passed(proof) if outcome.proof.is_none() => outcome.proof = proof,
            Self::HeldBack => outcome.skipped = Some(Skip::DryRunEnds),
            Self::Rehearsed => {
                outcome.is_rehearsed = true;
                outcome.notes.push(REHEARSED.to_owned());
            }
            Self::Passed(_) | Self::MayAsk | Self::EffectMissing => {}
        }
    }
}

pub struct EffectWait<'a> {
    context: StepContext<'a>,
    pub expected: Expected<'a>,
    sent: Instant,
}

impl<'a> EffectWait<'a> {
    /// Starts observing. It is called at the last moment before the step's input is sent.
    pub fn begin(context: &StepContext<'a>) -> Self {
        // A read sends nothing, and needs to know how the requests before it ended.
        if !matches!(context.step().gesture(), Some(Gesture::Read(_))) {
            dialogs::observe_with_answers(context);
        }

        let mut expected = expected_of(context);
        expected.start_address = context.page.address();
        expected.site_differs = context.site.differs;
        expected.allows_autosave = context.mode.allows_autosave;
        Self {
            context: *context,
            expected,
            sent: Instant::now(),
        }
    }

    pub async fn until_ended(&self) -> Outcome<Ending> {
        let mut last_in_flight = Instant::now();

        let ending = loop {
            let verdict = self.next_verdict(last_in_flight).await?;
            // The verdict on a page whose write was dropped says nothing.
            self.context.gate.check_open()?;
            if self.context.gate.has_rehearsed() {
                return Ok(Ending::Rehearsed);
            }
            if self.is_held_back(&verdict) {
                return Ok(Ending::HeldBack);
            }
            if let Some(failure) = verdict.failure(self.context.routine()) {
                return Err(failure);
            }

            match verdict {
                Verdict::Passed(proof) => break Ending::Passed(proof),
                Verdict::Waiting(Awaited::Confirmation) => return Ok(Ending::MayAsk),
                Verdict::Waiting(Awaited::Redo) => return Ok(Ending::EffectMissing),
                Verdict::Waiting(Awaited::Response) => {
                    last_in_flight = Instant::now();
                    self.page().next_event(OBSERVE_FOR).await;
                }
                // With no tab left there is no document to wait on.
                _ if !self.page().is_open() => self.page().next_event(OBSERVE_FOR).await,
                // Observing the document has taken its time already.
                _ => {}
            }
        };

        self.wait_for_timers().await?;
        Ok(ending)
    }

    /// Whether a dry run can go no further, because it has dropped what the step needed.
    fn is_held_back(&self, verdict: &Verdict) -> bool {
        // A step that a rehearsal takes for its write's sake has failed without that.
        if !self.context.mode.dry_run || self.context.step().is_changing() {
            return false;
        }
        let writes = self.context.gate.tally(self.page());
        let has_failed = matches!(verdict, Verdict::Failed(_) | Verdict::Refused(_));
        writes.is_held_back || (writes.held.is_some() && has_failed)
    }

    fn page(&self) -> &'a Page {
        self.context.page
    }

    /// Observes once, and adds whatever else the judge asks to see.
    async fn next_verdict(&self, last_in_flight: Instant) -> Outcome<Verdict> {
        let mut now = self.observe(last_in_flight).await?;
        loop {
            match judge(&self.expected, &now) {
                Verdict::Waiting(Awaited::Frame) => {
                    self.observe_document(None).await?;
                    now.has_drawn_frame = true;
                }
                Verdict::Waiting(Awaited::Status) => {
                    let status = if self.page().is_open() {
                        Dom::main(self.page()).status().await.or_moved()?
                    } else {
                        None
                    };
                    now.status = Some(status.unwrap_or_default());
                }
                Verdict::Waiting(Awaited::Aftermath) => {
                    now.aftermath = Some(self.aftermath().await?)
                }
                verdict => return Ok(verdict),
            }
        }
    }

    async fn aftermath(&self) -> Outcome<Aftermath> {
        let frame = self.effect_frame().await?;
        let after = arming::read_form(&self.context, &frame).await?;
        let dom = Dom::new(self.page(), &frame);
        let red_lines = dom.red_lines().await.or_moved()?.unwrap_or_default();

        let aftermath = self.context.gate.with_form(|before, entries| Aftermath {
            fields: entries.controls_in(&after),
            had_password: before.has_secret_field(),
            had_sign_in_box: before.has_sign_in_box,
            new_lines: after
                .lines_since(before)
                .into_iter()
                .map(str::to_owned)
                .collect(),
            red_lines,
        });
        Ok(aftermath.unwrap_or_default())
    }

    async fn observe(&self, last_in_flight: Instant) -> Outcome<Observation> {
        let page = self.page();
        let observed = page.observed();
        self.follow_new_tab(&observed).await;
        let activity = Activity {
            observed,
            writes: self.context.gate.tally(page),
            address: page.address(),
            is_navigating: page.is_navigating(&page.main_frame()),
        };

        let mut document = Document::default();
        if needs_document(&self.expected, &activity) {
            let marker = marker_query(&self.context, &self.expected);
            document = self.observe_document(marker).await?;
        }

        Ok(Observation {
            has_newer_request: page.observed().requested != activity.observed.requested,
            activity,
            document,
            address: page.address(),
            is_closed: !page.is_open(),
            network_idle: page.idle_for(),
            since_input: self.sent.elapsed(),
            since_in_flight: last_in_flight.elapsed(),
            has_drawn_frame: false,
            status: None,
            aftermath: None,
        })
    }

    /// Goes on in a tab that the step opened, unless the step is known to work without one.
    async fn follow_new_tab(&self, observed: &Observed) {
        let page = self.page();
        let Some(tab) = observed.opened_tab else {
            return;
        };
        if tab == page.current_tab() || observed.closed_tab || observed.unanswered_dialog.is_some()
        {
            return;
        }

        // The navigation that was recorded in this tab has opened a new one.
        let effect = &self.expected.effect;
        let has_moved_to_tab = effect.loads
            && !observed.addresses.is_empty()
            && page.address() == self.expected.start_address
            && self.sent.elapsed() > IDLE_TO_GIVE_UP;
        if !self.expected.is_recorded() || effect.opens_tab || has_moved_to_tab {
            page.switch_to(tab, Duration::ZERO).await;
        }
    }

    /// Waits a moment for the marker, or with none for one frame.
    async fn observe_document(&self, marker: Option<Query>) -> Outcome<Document> {
        let page = self.page();
        if !page.is_open() {
            return Ok(Document::default());
        }
        let frame = self.effect_frame().await?;
        let dom = Dom::new(page, &frame);

        let Some(marker) = marker else {
            let changes = dom.next_frame().await.or_moved()?.unwrap_or_default();
            return Ok(Document {
                shows_marker: false,
                changed: changes.changed,
                quiet: changes.quiet(),
            });
        };

        let queries = std::slice::from_ref(&marker);
        let lookup = dom
            .locate(queries, Readiness::Presence, None, OBSERVE_FOR)
            .await
            .or_moved()?;
        let Lookup { located, changes } = lookup.unwrap_or_default();

        let mut shows_marker = located.is_ready();
        // A frame's form often reports in the page around it.
        if !shows_marker && frame != page.main_frame() {
            shows_marker = Dom::main(page).present(&marker).await?.is_some();
        }
        Ok(Document {
            shows_marker,
            changed: changes.changed,
            quiet: changes.quiet(),
        })
    }

    /// The frame in which the effect shows: the step's own, unless the step leaves its document.
    async fn effect_frame(&self) -> Outcome<Frame> {
        let effect = &self.expected.effect;
        let leaves = effect.loads || effect.closes_tab || effect.opens_tab;
        let name = if leaves {
            None
        } else {
            self.context.step().frame.as_deref()
        };

        let frame = frames::one_named(self.page(), name).await?;
        Ok(frame.unwrap_or_else(|| self.page().main_frame()))
    }

    /// Lets the timers run that the recording showed, so that the next step does not overtake them.
    async fn wait_for_timers(&self) -> Outcome<()> {
        let effect = &self.expected.effect;
        let has_timers = effect.late_ms > 0 || effect.debounce_ms > 0;
        if !has_timers || !self.expected.has_next_step() || !self.page().is_open() {
            return Ok(());
        }

        let recorded = Duration::from_millis(effect.after_ms.max(effect.late_ms));
        let limit = recorded
            .saturating_mul(2)
            .min(self.expected.timeout * SLOW_SERVER_FACTOR);
        let frame = self.effect_frame().await?;
        Dom::new(self.page(), &frame)
            .wait_for_timers(effect, limit)
            .await
            .or_moved()?;
        Ok(())
    }
}

fn expected_of<'a>(context: &StepContext<'a>) -> Expected<'a> {
    Expected::new(
        context.routine(),
        context.planned.index,
        context.values(),
        context.timeout(),
    )
}

fn marker_query(context: &StepContext<'_>, expected: &Expected<'_>) -> Option<Query> {
    let marker = expected.marker.as_ref()?;
    Some(Query::written(&marker.target, None, context.values()))
}

/// Whether the step's marker is not on show yet. One that is can prove nothing by being there.
pub async fn is_marker_absent(context: &StepContext<'_>, frame: &Frame) -> Outcome<bool> {
    let Some(marker) = marker_query(context, &expected_of(context)) else {
        return Ok(true);
    };

    let dom = Dom::new(context.page, frame);
    let lookup = dom
        .locate(&[marker], Readiness::Presence, None, Duration::ZERO)
        .await
        .or_moved()?;
    Ok(lookup.is_some_and(|lookup| !lookup.located.is_ready()))
}
