//! What the healing tiers share: looking at the page, making detours, and the heal so far.

use std::collections::HashSet;
use std::time::Duration;

use super::naming::{self, Scope};
use super::resolution::{Proposal, Source, Trace};
use super::target::StepTarget;
use crate::browser::input::{self, Entry};
use crate::browser::{
    Delivery, Dom, Frame, InputAction, OrMoved, Readiness, ReadyElement, frames, idle,
};
use crate::domain::element::query::Query;
use crate::domain::element::{Element, Snapshot};
use crate::domain::matching::{self, Candidate};
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::routine::Template;
use crate::domain::step_cache::{CachedHeal, Detour, Move, Replacement};
use crate::domain::timing::{IDLE_TO_READ, IDLE_WITHIN};
use crate::domain::write::{Purpose, Request};
use crate::engine::context::StepContext;

/// A detour's element is on the page already, and at most has to finish a transition.
const DETOUR_READY_WITHIN: Duration = Duration::from_millis(700);
/// Writes stay held back until the page has been idle this long, for those that it debounces.
const HOLD_WRITES_FOR: Duration = Duration::from_millis(450);
/// How many near misses are logged, and named in a failure.
const MOST_CLOSEST: usize = 3;

/// The page at one moment, with its elements ranked against a target.
pub struct Survey {
    pub snapshot: Snapshot,
    pub ranked: Vec<Candidate>,
}

impl Survey {
    async fn of(
        dom: &Dom<'_>,
        target: &StepTarget<'_>,
        controls_only: bool,
    ) -> Outcome<Option<Self>> {
        let snapshot = dom
            .snapshot(target.scope().as_ref(), controls_only)
            .await
            .or_moved()?;
        Ok(snapshot.map(|snapshot| Self {
            ranked: matching::rank(&target.wanted_in(&snapshot), &snapshot.elements),
            snapshot,
        }))
    }

    pub fn element(&self, candidate: &Candidate) -> &Element {
        &self.snapshot.elements[candidate.index]
    }

    /// Whether the step's row or container is there.
    pub fn has_scope(&self) -> bool {
        self.snapshot.scopes > 0
    }

    /// The candidate that the matcher is sure of, if there is one. It may be hidden.
    pub fn best_match(&self, target: &StepTarget<'_>) -> Option<&Candidate> {
        match matching::decide(&target.wanted(), &self.snapshot.elements, &self.ranked) {
            matching::Decision::Match(best) => Some(best),
            _ => None,
        }
    }

    /// The elements on show that came closest.
    fn closest(&self) -> Vec<&Candidate> {
        let mut shown: Vec<_> = self
            .ranked
            .iter()
            .filter(|each| !self.element(each).hidden)
            .collect();
        shown.sort_by(|one, other| other.score.total_cmp(&one.score));
        shown.truncate(MOST_CLOSEST);
        shown
    }

    fn findings(&self) -> Findings {
        let mut near_misses = Vec::new();
        for candidate in self.closest() {
            let element = self.element(candidate);
            near_misses.push(match &candidate.veto {
                Some(veto) => format!("{element}: {veto}"),
                None => format!(
                    "{element}: not alike enough ({:.0}%)",
                    candidate.confidence * 100.0
                ),
            });
        }
        near_misses.dedup();

        Findings {
            near_misses,
            lacks_scope: !self.has_scope(),
        }
    }

    fn log(&self, target: &StepTarget<'_>) {
        for candidate @ Candidate {
            score,
            veto,
            features,
            ..
        } in self.closest()
        {
            let present = matching::FEATURES
                .iter()
                .zip(features)
                .filter(|(_, value)| **value > 0.05);
            let evidence: Vec<_> = present
                .map(|(feature, value)| format!("{} {value:.1}", feature.name))
                .collect();
            let element = self.element(candidate);
            tracing::debug!(
                "{element} for {}: {score:.1} {veto:?}: {}",
                target.written,
                evidence.join(", ")
            );
        }
    }
}

/// What the latest survey found, for the message of a failure.
#[derive(Default)]
pub struct Findings {
    /// The closest elements, each with why it was not taken.
    pub near_misses: Vec<String>,
    /// Whether the step's row or container was not there.
    pub lacks_scope: bool,
}

/// The healing of one step.
pub struct Healer<'a> {
    pub context: &'a StepContext<'a>,
    pub target: &'a StepTarget<'a>,
    /// The frame in which the target should be.
    pub frame: Frame,
    /// The way that has been found so far.
    heal: Option<CachedHeal>,
    /// What was done along the way, for the report.
    pub notes: Vec<String>,
    pub findings: Findings,
    /// The elements that a detour has been tried on.
    tried: HashSet<u32>,
}

impl<'a> Healer<'a> {
    pub fn new(context: &'a StepContext<'a>, target: &'a StepTarget<'a>, frame: Frame) -> Self {
        Self {
            context,
            target,
            frame,
            heal: None,
            notes: Vec::new(),
            findings: Findings::default(),
            tried: HashSet::new(),
        }
    }

    pub fn dom(&self) -> Dom<'a> {
        Dom::new(self.context.page, &self.frame)
    }

    pub fn finish(self) -> Trace {
        Trace {
            heal: self.heal,
            notes: self.notes,
        }
    }

    // Looking.

    /// Looks at the page and ranks what is on it. There is no survey of a page that is moving on.
    pub async fn survey(&mut self) -> Outcome<Option<Survey>> {
        self.noted_survey(self.target.is_control()).await
    }

    /// The same with all of the page's text, which a model needs to find its way.
    pub async fn survey_with_text(&mut self) -> Outcome<Option<Survey>> {
        self.noted_survey(false).await
    }

    async fn noted_survey(&mut self, controls_only: bool) -> Outcome<Option<Survey>> {
        let survey = Survey::of(&self.dom(), self.target, controls_only).await?;
        if let Some(survey) = &survey {
            survey.log(self.target);
            self.findings = survey.findings();
        }
        Ok(survey)
    }

    /// Whether another step's target is there, or can be found again.
    pub async fn is_reachable(&self, other: &StepTarget<'_>) -> Outcome<bool> {
        let page = self.context.page;
        let Some(frame) = frames::one_named(page, other.step.frame.as_deref()).await? else {
            return Ok(false);
        };
        let dom = Dom::new(page, &frame);
        if dom.present(&other.query()).await?.is_some() {
            return Ok(true);
        }
        if !other.has_evidence {
            return Ok(false);
        }

        let survey = Survey::of(&dom, other, other.is_control()).await?;
        Ok(survey.is_some_and(|survey| survey.best_match(other).is_some()))
    }

    /// Whether the routine can go on without this step: its write has been sent already, or it has
    /// none and the next step's target is there.
    pub async fn can_go_on_without_step(&self) -> Outcome<bool> {
        if self.target.step.is_changing() {
            return Ok(self
                .target
                .was_done_by_previous_step(&self.context.site.last_writes));
        }
        match self.target.of_step(self.target.index + 1) {
            Some(next) => self.is_reachable(&next).await,
            None => Ok(false),
        }
    }

    /// Whether the page asks for a password where the routine has none to give.
    pub async fn is_signed_out(&self) -> bool {
        !self.target.expects_password_field() && Dom::main(self.context.page).asks_password().await
    }

    // The heal.

    /// The heal so far. It is credited to the model once the model has had any part in it.
    pub fn heal_by(&mut self, by: FoundBy) -> &mut CachedHeal {
        let heal = self.heal.get_or_insert_with(|| CachedHeal::new(by));
        if by != FoundBy::Matcher {
            heal.by = by;
        }
        heal
    }

    pub fn detours(&self) -> &[Detour] {
        self.heal.as_ref().map_or(&[], |heal| &heal.before)
    }

    /// Names the chosen element, so that the heal can be cached, and proposes it.
    pub async fn propose(
        &mut self,
        element: &Element,
        by: FoundBy,
        confidence: f32,
        reasons: String,
    ) -> Outcome<Proposal> {
        let Some(description) = self.dom().describe(element.node).await.or_moved()? else {
            return Ok(Proposal::LookAgain);
        };
        let (name, fingerprint) = naming::replacement(self.target, &description);
        let reasons = if self.target.is_in_named_row() {
            format!("same row, {reasons}")
        } else {
            reasons
        };

        let heal = self.heal_by(by);
        heal.replacement = Replacement::Other(name.to_string(), Box::new(fingerprint));
        heal.confidence = confidence;
        heal.reasons = reasons;
        Ok(Proposal::Use(element.node))
    }

    pub fn propose_skip(&mut self, by: FoundBy, reasons: String) -> Proposal {
        let heal = self.heal_by(by);
        heal.replacement = Replacement::Skip;
        heal.reasons = reasons;
        Proposal::Skip
    }

    /// Takes in which look-up found the element. Gives the tier, if this run's healing had a part.
    pub fn conclude(&mut self, source: Source) -> Option<FoundBy> {
        let heal = self.heal.as_mut()?;
        // An exact look-up may have won over a proposal. Then only the detours are new.
        match source {
            Source::Proposed => return Some(heal.by),
            Source::Written => heal.replacement = Replacement::Same,
            Source::CachedHeal(index) => {
                heal.replacement = self.context.cache.heals[index].replacement.clone()
            }
        }

        if heal.before.is_empty() {
            self.heal = None;
        }
        self.heal.as_ref().map(|heal| heal.by)
    }

    // Detours.

    pub fn tried_count(&self) -> usize {
        self.tried.len()
    }

    /// Makes a new detour on an element, and gives what a later run needs to make it again.
    pub async fn try_detour(
        &mut self,
        element: &Element,
        action: Move,
        allowed: &[Request],
    ) -> Outcome<Option<Detour>> {
        let is_new = self.tried.insert(element.node);
        if !is_new || self.target.rejected.contains(&element.to_string()) {
            return Ok(None);
        }
        let Some(description) = self.dom().describe(element.node).await.or_moved()? else {
            return Ok(None);
        };

        let is_in_scope =
            self.target.step.within.is_some() && !element.outside && action != Move::Dismiss;
        let scope = if is_in_scope {
            Scope::InStepsScope
        } else {
            Scope::WholePage
        };
        let (name, fingerprint) = naming::element(self.target, &description, scope);
        // A row can't be looked for inside itself.
        let scoped = is_in_scope && name.role != "row";
        let detour = Detour {
            action,
            scoped,
            target: name.to_string(),
            fingerprint,
        };

        let was_made = self
            .make_detour(&detour, Query::node(element.node), allowed)
            .await?;
        Ok(was_made.then_some(detour))
    }

    /// Sends a detour's input to the element that a query finds. Returns whether that worked, with
    /// nothing held back. Of the writes that change data, only the `allowed` ones may go out.
    pub async fn make_detour(
        &mut self,
        detour: &Detour,
        query: Query,
        allowed: &[Request],
    ) -> Outcome<bool> {
        let text = match &detour.action {
            Move::Fill(value) | Move::Select(value) => Template::parse(value)
                .unwrap_or_default()
                .render(self.target.values),
            Move::Dismiss | Move::Click | Move::Hover => String::new(),
        };
        let entry = Entry {
            text: &text,
            masked: false,
            keyed: false,
            secret: false,
        };
        let (readiness, action, did) = match detour.action {
            Move::Dismiss => (
                Readiness::Pointer,
                InputAction::CLICK,
                "put a notice away with",
            ),
            Move::Click => (Readiness::Pointer, InputAction::CLICK, "clicked"),
            Move::Hover => (Readiness::Hover, InputAction::Hover, "pointed at"),
            Move::Fill(_) => (Readiness::Fill, InputAction::Fill(entry), "filled"),
            Move::Select(_) => (
                Readiness::Choice,
                InputAction::Choose(std::slice::from_ref(&text)),
                "chose in",
            ),
        };
        let Some(element) = self
            .dom()
            .ready(&[query], readiness, DETOUR_READY_WITHIN)
            .await?
        else {
            return Ok(false);
        };

        let purpose = match detour.action {
            // It confirms the step, whose own write may follow.
            _ if !allowed.is_empty() => Purpose::Healed,
            Move::Dismiss => Purpose::Dismissal,
            _ => Purpose::Detour,
        };
        let was_made = self.send(&element, &action, purpose).await?;
        if was_made {
            self.notes.push(format!("{did} {}", detour.target));
        }
        Ok(was_made)
    }

    async fn send(
        &mut self,
        element: &ReadyElement,
        action: &InputAction<'_>,
        purpose: Purpose,
    ) -> Outcome<bool> {
        let page = self.context.page;
        let is_move = purpose != Purpose::Dismissal && !matches!(action, InputAction::Hover);
        let idle = if is_move {
            HOLD_WRITES_FOR
        } else {
            IDLE_TO_READ
        };

        page.keep_to(is_move.then(|| self.context.site.origins.clone()));
        let origins_before = page.observed().held_origins.len();
        let making = async {
            let delivery = input::perform(page, element, action).await;
            (delivery, idle::wait(page, idle, IDLE_WITHIN).await)
        };
        let ((delivery, waited), writes) = self.context.gate.during_detour(purpose, making).await;
        // Lifted before any error is passed on.
        page.keep_to(None);
        waited?;

        let origins = page
            .observed()
            .held_origins
            .into_iter()
            .skip(origins_before);
        let held: Vec<String> = writes
            .iter()
            .map(Request::to_string)
            .chain(origins)
            .collect();
        self.notes
            .extend(held.iter().map(|request| format!("held back {request}")));
        // A notice is out of the way whether or not the site has heard of that.
        Ok(delivery.or_moved()? == Some(Delivery::Sent) && (held.is_empty() || !is_move))
    }
}
