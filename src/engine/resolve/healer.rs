//! What the healing tiers share: looking at the page, making detours, and the heal so far.

use std::collections::HashSet;
use std::time::Duration;

use super::naming::{self, Scope};
use super::resolution::{Proposal, Source, Trace};
use super::survey::{Findings, Survey};
use super::target::StepTarget;
use crate::browser::dom::Detail;
use crate::browser::input::{self, Entry};
use crate::browser::{
    Delivery, Dom, Frame, InputAction, OrMoved, Readiness, ReadyElement, frames, history, idle,
};
use crate::domain::element::Element;
use crate::domain::element::query::Query;
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::routine::{Go, Step, Template};
use crate::domain::step_cache::{CachedHeal, Detour, Move, Property, Replacement};
use crate::domain::timing::{IDLE_TO_BELIEVE_ABSENCE, IDLE_TO_READ, IDLE_WITHIN};
use crate::domain::write::{FormState, Purpose, Request, Shape};
use crate::engine::context::StepContext;

/// A detour's element is on the page already, and at most has to finish a transition.
const DETOUR_READY_WITHIN: Duration = Duration::from_millis(700);
/// Writes stay held back until the page has been idle this long, for those that it debounces.
const HOLD_WRITES_FOR: Duration = Duration::from_millis(450);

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
    /// The elements that have been tried, each with its page's address.
    tried: HashSet<String>,
    /// How many moves the search has made.
    pub moves: usize,
    /// Whether one of them went on to a form's next part.
    pub has_moved_forward: bool,
    /// What the page said where the search began, if the person has seen that.
    pub known_page: FormState,
    /// How many tries their effects have refuted.
    pub refuted: usize,
    /// Elements that are laid out, and that no pointer can reach.
    pub out_of_reach: Vec<u32>,
    /// Whether the step's row only laid the page out and has gone, so that all of it is searched.
    pub has_left_row: bool,
    /// Whether the step has sent a write that the site then asked to confirm.
    pub has_sent_for_review: bool,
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
            moves: 0,
            has_moved_forward: false,
            known_page: FormState::default(),
            refuted: 0,
            out_of_reach: Vec::new(),
            has_left_row: false,
            has_sent_for_review: false,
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
        let survey = self.noted_survey(self.target.detail()).await?;
        // A control may have moved into the rows, and its twins into those that were left out.
        let needs_all_rows = survey.as_ref().is_some_and(|survey| {
            let best = survey.best_match(self.target);
            survey.snapshot.is_partial
                && self.target.scope().is_none()
                && best.is_none_or(|best| survey.element(best).in_row)
        });
        if needs_all_rows {
            return self.noted_survey(Detail::Controls).await;
        }
        Ok(survey)
    }

    /// The same with all of the page's text, which a model needs to find its way.
    pub async fn survey_with_text(&mut self) -> Outcome<Option<Survey>> {
        self.noted_survey(Detail::Everything).await
    }

    async fn noted_survey(&mut self, detail: Detail) -> Outcome<Option<Survey>> {
        let scope = self.target.scope().filter(|_| !self.has_left_row);
        let snapshot = self.dom().snapshot(scope.as_ref(), detail).await;
        let Some(mut snapshot) = snapshot.or_moved()? else {
            return Ok(None);
        };
        snapshot
            .elements
            .retain(|each| !self.out_of_reach.contains(&each.node));

        let survey = Survey::new(snapshot, self.target);
        survey.log(self.target);
        self.findings = survey.findings();
        Ok(Some(survey))
    }

    /// The same of the whole page, whatever the step's row.
    pub async fn survey_of_page(&self) -> Outcome<Option<Survey>> {
        let snapshot = self
            .dom()
            .snapshot(None, Detail::Controls)
            .await
            .or_moved()?;
        Ok(snapshot.map(|snapshot| Survey::new(snapshot, self.target)))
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

        let snapshot = dom.snapshot(other.scope().as_ref(), other.detail()).await;
        let survey = snapshot
            .or_moved()?
            .map(|snapshot| Survey::new(snapshot, other));
        Ok(survey.is_some_and(|survey| {
            let best = survey.best_match(other);
            best.is_some_and(|best| !survey.element(best).hidden)
        }))
    }

    /// Whether the next step's target is on show, or the matcher finds it there.
    pub async fn shows_next_target(&self) -> Outcome<bool> {
        match self.target.of_step(self.target.index + 1) {
            Some(next) => self.is_reachable(&next).await,
            None => Ok(false),
        }
    }

    /// Whether anything could show that a click has led on as the recorded one did.
    pub async fn can_show_progress(&self) -> Outcome<bool> {
        let address = self.context.page.address();
        let leads_away = self.target.leads_away_from(&address).is_some();
        let has_next = self.target.of_step(self.target.index + 1).is_some();
        Ok(leads_away || (has_next && !self.shows_next_target().await?))
    }

    /// Whether the routine can go on without this step: its write has been sent already, or it has
    /// none and the next step's target is there.
    pub async fn can_go_on_without_step(&self) -> Outcome<bool> {
        if self.target.step.is_changing() {
            return Ok(self.was_done_by_previous_step());
        }
        self.shows_next_target().await
    }

    /// Whether the step before, which changed nothing at recording, has sent this step's writes.
    pub fn was_done_by_previous_step(&self) -> bool {
        let StepContext {
            gate, page, site, ..
        } = self.context;
        let shapes = self.context.shapes().unwrap_or_default();
        if self.target.previous_step().is_none_or(Step::is_changing) {
            return false;
        }
        if shapes.iter().any(Shape::can_prove) {
            return gate.has_sent(page, &shapes);
        }

        // An older recording knows its writes by their paths alone.
        let writes = self.target.recorded_writes();
        let was_sent = |write: &Request| site.last_writes.iter().any(|sent| write.covers(sent));
        !writes.is_empty() && writes.iter().all(was_sent)
    }

    /// Whether the page asks for a password where the routine has none to give.
    pub async fn is_signed_out(&self) -> bool {
        let status = Dom::main(self.context.page).status().await;
        !self.target.expects_password_field() && status.is_ok_and(|now| now.demands_sign_in())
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
        let has_left_row = self.has_left_row;
        let (name, fingerprint) = naming::replacement(self.target, &description, has_left_row);
        let reasons = if self.target.is_in_named_row() && !has_left_row {
            format!("same row, {reasons}")
        } else {
            reasons
        };

        let heal = self.heal_by(by);
        heal.replacement = Replacement::Other(name.to_string(), Box::new(fingerprint));
        if has_left_row {
            heal.rewrites.insert(Property::In, String::new());
        }
        heal.confidence = confidence;
        heal.reasons = reasons;
        Ok(Proposal::Use(element.node))
    }

    /// Has the gate doubt the next write, since its form was reached in another way than recorded.
    pub fn note_rerouted(&self) {
        self.context
            .gate
            .entries(|entries| entries.is_rerouted = true);
    }

    pub fn propose_skip(&mut self, by: FoundBy, reasons: String) -> Proposal {
        self.note_rerouted();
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
            Source::Proposed | Source::Tried => return Some(heal.by),
            Source::Written | Source::Regrouped => heal.replacement = Replacement::Same,
            Source::CachedHeal(index) => {
                heal.replacement = self.context.cache.heals[index].replacement.clone()
            }
        }

        if heal.before.is_empty() && !heal.rewrites.contains_key(&Property::With) {
            self.heal = None;
        }
        self.heal.as_ref().map(|heal| heal.by)
    }

    // Detours.

    fn try_key(&self, element: &Element) -> String {
        format!("{} {}", self.context.page.address(), element.key())
    }

    pub fn has_tried(&self, element: &Element) -> bool {
        self.tried.contains(&self.try_key(element))
    }

    pub fn note_tried(&mut self, element: &Element) {
        self.tried.insert(self.try_key(element));
    }

    pub fn forget_tried(&mut self, element: &Element) {
        self.tried.remove(&self.try_key(element));
    }

    /// Takes the latest detours out of the heal.
    pub fn drop_detours_from(&mut self, count: usize) {
        if let Some(heal) = &mut self.heal {
            heal.before.truncate(count);
        }
        self.heal.take_if(|heal| heal.is_empty());
    }

    /// Takes the proposed element out of the heal.
    pub fn drop_proposal(&mut self) {
        if let Some(heal) = &mut self.heal {
            heal.replacement = Replacement::Same;
            heal.reasons.clear();
        }
        self.heal.take_if(|heal| heal.is_empty());
    }

    /// Returns whether the tab is at the address then.
    pub async fn go_back_to(&self, address: &str) -> Outcome<bool> {
        let page = self.context.page;
        if page.address() != address {
            let going_back = async {
                history::go(page, Go::Back).await?;
                idle::wait(page, IDLE_TO_BELIEVE_ABSENCE, IDLE_WITHIN).await
            };
            self.context.gate.with_writes_held(going_back).await?;
        }
        Ok(page.address() == address)
    }

    /// A click that is no part of the heal. Returns whether it was made, with nothing held back.
    pub async fn click(&mut self, node: u32) -> Outcome<bool> {
        let (dom, query) = (self.dom(), [Query::node(node)]);
        match dom
            .ready(&query, Readiness::Pointer, DETOUR_READY_WITHIN)
            .await?
        {
            Some(element) => {
                self.send(&element, &InputAction::CLICK, Purpose::Detour)
                    .await
            }
            None => Ok(false),
        }
    }

    /// Makes a new detour on an element, and gives what a later run needs to make it again.
    pub async fn try_detour(
        &mut self,
        element: &Element,
        action: Move,
        allowed: &[Request],
    ) -> Outcome<Option<Detour>> {
        let is_new = self.tried.insert(self.try_key(element));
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
            _ if !allowed.is_empty() && self.has_sent_for_review => Purpose::Review,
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
