//! Finds the way again when a step's target no longer matches.
//!
//! The tiers are [`local`] (the matcher, and clearing or opening what is in the way), [`pick`] (the model chooses
//! one element) and [`agent`] (the model takes a few steps). Each returns a [`Proposal`]. None of them ever
//! performs the step itself, and all of them obey the matcher's vetoes.

mod agent;
mod job;
mod local;
mod outline;
mod pick;

use std::collections::HashSet;
use std::time::Duration;

use crate::domain::evidence::Request;
pub use job::Job;

use crate::browser::{AllowList, Delivery, Frame, InputAction, Located, OrMoved, Page, Readiness};
use crate::domain::element::query::Query;
use crate::domain::element::{Element, Snapshot};
use crate::domain::matching::{self, Candidate};
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::routine::{Click, Modifiers, Target, Template};
use crate::domain::step_cache::{CachedHeal, Detour, Move, Replacement};
use crate::store::secrets::Redactor;

/// How long a detour's own element may take to become ready.
const READY_WITHIN: Duration = Duration::from_millis(700);
/// How long the page may take to settle after a detour.
const SETTLE_WITHIN: Duration = Duration::from_secs(10);
const SETTLED_AFTER: Duration = Duration::from_millis(150);
/// Writes stay held back for this long after exploring, for those that a page debounces.
const DEBOUNCE: Duration = Duration::from_millis(450);

/// What a tier suggests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proposal {
    /// Act on this element.
    Use(u32),
    /// The page was changed; look again.
    LookAgain,
    /// The step is no longer needed.
    Skip,
    Nothing,
}

/// The healing of one step.
pub struct Healer<'a> {
    page: &'a Page,
    job: &'a Job<'a>,
    redactor: &'a Redactor,
    /// The frame in which the step's target should be.
    pub frame: Frame,
    /// The way that has been found so far.
    pub variant: Option<CachedHeal>,
    /// The elements that came closest, and why they were not taken.
    pub closest: Vec<String>,
    /// What was done along the way.
    pub notes: Vec<String>,
    /// Whether the step's row or container was there at the last look.
    pub scope_found: bool,
    /// Elements that have been clicked or hovered over already.
    tried: HashSet<u32>,
}

impl<'a> Healer<'a> {
    pub fn new(page: &'a Page, job: &'a Job<'a>, redactor: &'a Redactor) -> Self {
        Self {
            page,
            job,
            redactor,
            frame: page.main_frame(),
            variant: None,
            closest: Vec::new(),
            notes: Vec::new(),
            scope_found: true,
            tried: HashSet::new(),
        }
    }

    fn way(&mut self, by: FoundBy) -> &mut CachedHeal {
        let variant = self.variant.get_or_insert_with(|| CachedHeal::new(by));
        if by != FoundBy::Matcher {
            variant.by = by;
        }
        variant
    }

    /// Looks at the page and ranks what is on it.
    pub async fn survey(&mut self) -> Outcome<Option<(Snapshot, Vec<Candidate>)>> {
        self.rank(self.job.seeks_control()).await
    }

    /// The same with all of the page's text, which a model needs to find its way.
    async fn survey_whole(&mut self) -> Outcome<Option<(Snapshot, Vec<Candidate>)>> {
        self.rank(false).await
    }

    async fn rank(&mut self, lean: bool) -> Outcome<Option<(Snapshot, Vec<Candidate>)>> {
        let Some(snapshot) = self
            .page
            .snapshot(&self.frame, self.job.scope().as_ref(), lean)
            .await
            .or_moved()?
        else {
            return Ok(None);
        };
        let ranked = matching::rank(&self.job.wanted(), &snapshot.elements);
        self.scope_found = snapshot.scopes > 0;
        let mut closest: Vec<_> = ranked
            .iter()
            .filter(|candidate| !snapshot.elements[candidate.index].hidden)
            .collect();
        closest.sort_by(|one, other| other.score.total_cmp(&one.score));
        for Candidate {
            index,
            score,
            veto,
            features,
            ..
        } in closest.iter().take(3)
        {
            let evidence: Vec<_> = matching::FEATURES
                .iter()
                .zip(features)
                .filter(|(_, value)| **value > 0.05)
                .map(|(feature, value)| format!("{} {value:.1}", feature.name))
                .collect();
            tracing::debug!(
                "{} for {}: {score:.1} {veto:?}: {}",
                snapshot.elements[*index],
                self.job.target,
                evidence.join(", ")
            );
        }
        self.closest = closest
            .into_iter()
            .take(3)
            .map(|candidate| explain(candidate, &snapshot.elements[candidate.index]))
            .collect();
        self.closest.dedup();
        Ok(Some((snapshot, ranked)))
    }

    /// Describes the chosen element, so that the heal can be cached, and proposes it.
    async fn propose(
        &mut self,
        element: &Element,
        by: FoundBy,
        confidence: f32,
        reasons: String,
    ) -> Outcome<Proposal> {
        let Some(description) = self
            .page
            .describe(&self.frame, element.node)
            .await
            .or_moved()?
        else {
            return Ok(Proposal::LookAgain);
        };
        let (target, fingerprint) = self.job.rename(&description);
        let reasons = if self
            .job
            .step
            .within
            .as_ref()
            .is_some_and(|within| within.role == "row")
        {
            format!("same row, {reasons}")
        } else {
            reasons
        };
        let variant = self.way(by);
        (variant.replacement, variant.confidence, variant.reasons) = (
            Replacement::Other(target.to_string(), Box::new(fingerprint)),
            confidence,
            reasons,
        );
        Ok(Proposal::Use(element.node))
    }

    fn propose_skip(&mut self, by: FoundBy, reasons: String) -> Proposal {
        let variant = self.way(by);
        (variant.replacement, variant.reasons) = (Replacement::Skip, reasons);
        Proposal::Skip
    }

    /// Makes a new detour on an element, and returns what a later run needs to make it again.
    async fn detour(
        &mut self,
        element: &Element,
        action: Move,
        allowed: &[Request],
    ) -> Outcome<Option<Detour>> {
        if !self.tried.insert(element.node) || self.job.rejected.contains(&element.to_string()) {
            return Ok(None);
        }
        let Some(description) = self
            .page
            .describe(&self.frame, element.node)
            .await
            .or_moved()?
        else {
            return Ok(None);
        };
        let scoped = self.job.step.within.is_some() && !element.outside && action != Move::Dismiss;
        let (target, fingerprint) = self.job.name(&description, scoped);
        let detour = Detour {
            action,
            scoped: scoped && target.role != "row",
            target: target.to_string(),
            fingerprint,
        };
        Ok(self
            .make(&detour, Query::node(element.node), allowed, READY_WITHIN)
            .await?
            .then_some(detour))
    }

    /// Makes a detour that an earlier run learned, if its element is there.
    pub async fn repeat(&mut self, detour: &Detour, allowed: &[Request]) -> Outcome<bool> {
        let Ok(target) = Target::parse(&detour.target) else {
            return Ok(false);
        };
        let query = Query::recorded(
            &target,
            self.job.step.within.as_ref().filter(|_| detour.scoped),
            Some(&detour.fingerprint),
            self.job.values,
        );
        let look = self
            .page
            .locate(
                &self.frame,
                std::slice::from_ref(&query),
                Readiness::Presence,
                None,
                Duration::ZERO,
            )
            .await
            .or_moved()?;
        let Some(Located::Ready(spot)) = look.map(|look| look.outcome) else {
            return Ok(false);
        };
        // The same "Close" may by now belong to something that needs a person.
        if detour.action == Move::Dismiss && self.dismisser_for(spot.node).await?.is_none() {
            return Ok(false);
        }
        self.make(detour, query, allowed, READY_WITHIN).await
    }

    /// Sends a detour's input. Except for putting a notice away, only the `allowed` writes may go out meanwhile.
    async fn make(
        &mut self,
        detour: &Detour,
        query: Query,
        allowed: &[Request],
        wait: Duration,
    ) -> Outcome<bool> {
        let rendered = |value: &str| {
            Template::parse(value)
                .unwrap_or_default()
                .render(self.job.values)
        };
        let value = [
            if let Move::Fill(value) | Move::Select(value) = &detour.action {
                rendered(value)
            } else {
                String::new()
            },
        ];
        let (need, stroke, did) = match detour.action {
            Move::Dismiss => (
                Readiness::Pointer,
                InputAction::Click(Click::Single, Modifiers(0)),
                "put a notice away with",
            ),
            Move::Click => (
                Readiness::Pointer,
                InputAction::Click(Click::Single, Modifiers(0)),
                "clicked",
            ),
            Move::Hover => (Readiness::Hover, InputAction::Hover, "pointed at"),
            Move::Fill(_) => (
                Readiness::Fill,
                InputAction::Fill {
                    text: &value[0],
                    masked: false,
                    secret: false,
                },
                "filled",
            ),
            Move::Select(_) => (Readiness::Choice, InputAction::Choose(&value), "chose in"),
        };
        let look = self
            .page
            .locate(&self.frame, &[query], need, None, wait)
            .await
            .or_moved()?;
        let Some(Located::Ready(spot)) = look.map(|look| look.outcome) else {
            return Ok(false);
        };
        let guarded = !matches!(detour.action, Move::Dismiss | Move::Hover);
        if guarded {
            self.page
                .restrict(Some(AllowList {
                    writes: [allowed, self.job.harmless].concat(),
                    origins: self.job.origins.to_vec(),
                }))
                .await;
        }
        let held_before = self.page.observed().held.len();
        let delivery = self.page.perform(&spot, &stroke).await;
        let settled = self
            .page
            .settle(
                if guarded { DEBOUNCE } else { SETTLED_AFTER },
                SETTLE_WITHIN,
            )
            .await;
        if guarded {
            self.page.restrict(None).await;
        }
        settled?;
        let held = self.page.observed().held.split_off(held_before);
        self.notes
            .extend(held.iter().map(|request| format!("held back {request}")));
        let made = delivery.or_moved()? == Some(Delivery::Sent) && held.is_empty();
        self.notes
            .extend(made.then(|| format!("{did} {}", detour.target)));
        Ok(made)
    }

    /// Whether the next step's target is there, or can be found again.
    async fn next_is_reachable(&self) -> Outcome<bool> {
        let Some(next) = self.job.next() else {
            return Ok(false);
        };
        self.is_reachable(&next).await
    }

    /// Whether a cached skip still holds: the next step can go ahead, or the step's write has just been sent.
    pub async fn may_skip_again(&self) -> Outcome<bool> {
        if self.job.step.is_changing() {
            Ok(self.job.was_just_done())
        } else {
            self.next_is_reachable().await
        }
    }

    /// Whether another step's target is there, or can be found again.
    pub async fn is_reachable(&self, next: &Job<'_>) -> Outcome<bool> {
        let Some(frame) = self
            .page
            .frames_called(next.step.frame.as_deref())
            .await?
            .pop()
        else {
            return Ok(false);
        };
        let look = self
            .page
            .locate(
                &frame,
                &[next.query()],
                Readiness::Presence,
                None,
                Duration::ZERO,
            )
            .await
            .or_moved()?;
        if look.is_some_and(|look| matches!(look.outcome, Located::Ready(_))) {
            return Ok(true);
        }
        let Some(snapshot) = self
            .page
            .snapshot(&frame, next.scope().as_ref(), next.seeks_control())
            .await
            .or_moved()?
        else {
            return Ok(false);
        };
        let ranked = matching::rank(&next.wanted(), &snapshot.elements);
        Ok(next.known
            && matches!(
                matching::decide(&next.wanted(), &snapshot.elements, &ranked),
                matching::Verdict::Match(_)
            ))
    }
}

fn explain(candidate: &Candidate, element: &Element) -> String {
    match &candidate.veto {
        Some(veto) => format!("{element}: {veto}"),
        None => format!(
            "{element}: not alike enough ({:.0}%)",
            candidate.confidence * 100.0
        ),
    }
}
