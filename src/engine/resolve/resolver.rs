//! Waits for one step's target, and runs the healing tiers whose idle threshold has passed.

use std::time::{Duration, Instant};

use super::cached::CachedDetours;
use super::escalation::{self, Escalation, Stage};
use super::exact::{ExactSearch, LOOK_FOR};
use super::healer::Healer;
use super::pointing::{self, Pointing};
use super::resolution::{Found, Proposal, Resolution, Source, Trace};
use super::target::StepTarget;
use super::{
    absence, choices, confirmation, explore, matcher, miss, model, moved_link, other_targets,
    place, scrolling, skips,
};
use crate::browser::dom::{Blocked, Changes, Events, Lookup, Obstacle, inspect, listeners};
use crate::browser::{Control, Dom, Frame, Located, OrMoved, Readiness, ReadyElement, input};
use crate::domain::address::address_pattern;
use crate::domain::element::ListenerScope;
use crate::domain::report::{Failure, FoundBy, Outcome};
use crate::domain::routine::{Gesture, Offset};
use crate::domain::step_cache::Detour;
use crate::domain::timing::{IDLE_TO_READ, SLOW_SERVER_FACTOR, STILL_TO_STOP};
use crate::engine::context::StepContext;
use crate::engine::dialogs;
use crate::engine::outcome::Skip;
use crate::model::Model;

/// This long after it has loaded, a document has attached all the listeners that it will.
const LISTENERS_ATTACHED_BY: Duration = Duration::from_secs(4);

/// What became of a look for a new confirmation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Confirmed {
    NotAsked,
    /// The page asks, and it is for a person to answer.
    Unanswered,
    By(FoundBy),
}

/// The search for one step's element.
pub struct Resolver<'a> {
    context: &'a StepContext<'a>,
    target: &'a StepTarget<'a>,
    model: Option<&'a mut Model>,
    began: Instant,
    deadline: Instant,
    exact: ExactSearch<'a>,
    cached: CachedDetours<'a>,
    healer: Healer<'a>,
    escalation: Escalation,
    pointing: Pointing,
    /// These three are slow, so each is done once for a step.
    has_scrolled: bool,
    has_asked_model: bool,
    has_sought_link: bool,
    has_awaited_listeners: bool,
    /// The element that the step's other targets last gave.
    agreed_on: Option<u32>,
    /// Why the step could not be skipped, when its target was last found absent.
    doubt: Option<Box<Failure>>,
}

impl<'a> Resolver<'a> {
    pub fn new(
        context: &'a StepContext<'a>,
        target: &'a StepTarget<'a>,
        model: Option<&'a mut Model>,
    ) -> Self {
        let began = Instant::now();
        Self {
            context,
            target,
            model,
            began,
            deadline: began + context.timeout(),
            exact: ExactSearch::new(context, target),
            cached: CachedDetours::new(&context.cache.heals),
            healer: Healer::new(context, target, context.page.main_frame()),
            escalation: Escalation::default(),
            pointing: Pointing::default(),
            has_scrolled: false,
            has_asked_model: false,
            has_sought_link: false,
            has_awaited_listeners: false,
            agreed_on: None,
            doubt: None,
        }
    }

    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// Stays with an element that was found exactly, for a second input.
    pub fn stay_with(&mut self, element: &ReadyElement) {
        self.exact.prefer(element.node);
    }

    pub fn finish(self) -> Trace {
        self.healer.finish()
    }

    /// Waits until the target is ready, healing on the way if it must. `at` is a written point.
    pub async fn resolve(
        &mut self,
        readiness: Readiness,
        at: Option<Offset>,
    ) -> Outcome<Resolution> {
        // A step that needed a detour last time will not find its target by waiting.
        let mut wait = if self.cached.has_any_before() {
            Duration::ZERO
        } else {
            LOOK_FOR
        };

        loop {
            place::check_record(self.context)?;
            let asked = Instant::now();
            let (lookup, frame) = self.look(readiness, at, wait).await?;
            if let Some(frame) = frame {
                self.healer.frame = frame;
            }
            let idle = self.take_in_activity(lookup.changes, asked.elapsed(), wait);

            let resolution = match &lookup.located {
                Located::Ready(element) => self.accept_if_usable(element, readiness).await?,
                unready => self
                    .work_toward_target(unready, idle)
                    .await?
                    .map(Resolution::NotNeeded),
            };
            if let Some(resolution) = resolution {
                return Ok(resolution);
            }
            let is_hopeless = self.is_hopeless(&lookup);
            if is_hopeless || Instant::now() > self.deadline {
                if let Some(doubt) = self.doubt.take().filter(|_| lookup.located.is_missing()) {
                    return Err(doubt);
                }
                let waited = self.began.elapsed();
                let mut failure = miss::explain(&mut self.healer, &lookup.located, waited).await;
                if is_hopeless {
                    failure.message += "; the page has stopped changing";
                }
                return Err(failure);
            }

            // The next look ends just as the page has been idle for long enough to heal.
            wait = IDLE_TO_READ
                .checked_sub(idle)
                .map_or(LOOK_FOR, |rest| rest.min(LOOK_FOR));
        }
    }

    /// Readying a field gives it the focus. Its listeners are asked for before that, since an
    /// answer that comes afterwards can't tell whether they were there to hear of it.
    async fn look(
        &mut self,
        readiness: Readiness,
        at: Option<Offset>,
        wait: Duration,
    ) -> Outcome<(Lookup, Option<Frame>)> {
        let had_listeners = self.target.fingerprint.listener != ListenerScope::None;
        if readiness == Readiness::Fill && had_listeners && !self.has_awaited_listeners {
            let (lookup, frame) = self.exact.look(Readiness::Presence, None, wait).await?;
            let Located::Ready(field) = &lookup.located else {
                return Ok((lookup, frame));
            };
            let source = self.exact.source(field.query);
            self.has_awaited_listeners = self.lacks_listeners(field, source, readiness).await?;
        }

        let at = at.or(self.recorded_point(readiness));
        self.exact.look(readiness, at, wait).await
    }

    /// Gives how long the page has been idle, after a look that was to take `wait` at most.
    ///
    /// A page that is loading, drawing more and more, or too busy to answer is slow and not broken.
    /// Its time does not count against the step, up to a limit.
    fn take_in_activity(&mut self, changes: Changes, took: Duration, wait: Duration) -> Duration {
        let page = self.context.page;
        let patience = self.context.timeout() * SLOW_SERVER_FACTOR;
        let is_drawing = changes.is_growing && self.began.elapsed() < patience / 2;

        let excused = if is_drawing || page.is_busy() {
            took
        } else {
            took.saturating_sub(wait + LOOK_FOR)
        };
        self.deadline = (self.deadline + excused).min(self.deadline.max(self.began + patience));

        if is_drawing {
            return Duration::ZERO;
        }
        escalation::idle_time(page.idle_for(), changes.quiet(), self.began.elapsed())
    }

    /// Whether the page can't be bringing the target any more, and every tier has had its turn.
    fn is_hopeless(&self, lookup: &Lookup) -> bool {
        let (step, page) = (self.target.step, self.context.page);
        let has_own_timeout = step.timeout.or(self.target.routine.timeout).is_some();
        let Some(lateness) = self.target.recorded_lateness() else {
            return false;
        };

        let still = lookup.changes.still().min(page.idle_for());
        self.escalation.is_spent()
            && lookup.located.is_missing()
            && still > STILL_TO_STOP + 2 * lateness
            && !(has_own_timeout || step.only_checks() || page.may_get_news())
    }

    /// See [`skips::is_done_already`].
    pub async fn is_done_already(&self) -> Outcome<bool> {
        skips::is_done_already(&self.healer).await
    }

    /// See [`choices::follow_renamed_options`].
    pub async fn follow_renamed_options(
        &mut self,
        element: &mut ReadyElement,
        is_idle: bool,
    ) -> Outcome<()> {
        choices::follow_renamed_options(&mut self.healer, element, is_idle).await
    }

    /// Whether a click that was a try has led to the recorded address or to the next step's target.
    pub async fn has_led_on(&self, before: &str) -> Outcome<bool> {
        match self.target.leads_away_from(before) {
            Some(recorded) => Ok(recorded == address_pattern(&self.context.page.address())),
            None => self.healer.shows_next_target().await,
        }
    }

    /// Takes back a try that was made at this address. Returns whether the search can go on.
    pub async fn take_back_try(&mut self, address: &str, took: Duration) -> Outcome<bool> {
        self.exact.withdraw_proposal();
        self.healer.drop_proposal();
        self.healer.refuted += 1;
        self.deadline += took;
        self.healer.go_back_to(address).await
    }

    /// Answers a new confirmation between the step and its recorded write. Where a write `has_gone`
    /// already, that must plainly have been sent for review.
    pub async fn confirm(&mut self, has_gone: bool) -> Outcome<Confirmed> {
        let Some(asked) = confirmation::read(&mut self.healer).await? else {
            return Ok(Confirmed::NotAsked);
        };
        if has_gone && !asked.is_review {
            return Ok(Confirmed::NotAsked);
        }
        if asked.needs_a_person || !self.context.mode.heals {
            return Ok(Confirmed::Unanswered);
        }

        let mut writes = self.target.recorded_writes();
        writes.extend(self.target.step.deleting_link());
        let healer = &mut self.healer;
        healer.has_sent_for_review = has_gone;
        if self.cached.confirm(healer, &writes).await? {
            return Ok(Confirmed::By(FoundBy::Cache));
        }
        let (was_answered, by) = match (asked.only_answer(), &mut self.model) {
            (Some(control), _) => {
                let by = FoundBy::Matcher;
                (
                    confirmation::answer(healer, control, &writes, by).await?,
                    by,
                )
            }
            (None, Some(model)) => (
                model::confirm(healer, model, &asked, &writes).await?,
                FoundBy::Agent,
            ),
            (None, None) => return Ok(Confirmed::Unanswered),
        };
        Ok(if was_answered {
            Confirmed::By(by)
        } else {
            Confirmed::Unanswered
        })
    }

    fn heals(&self) -> bool {
        self.context.mode.heals && !self.target.step.only_checks()
    }

    /// A recorded point belongs to the recorded element, so it is given up once healing begins.
    fn recorded_point(&self, readiness: Readiness) -> Option<Offset> {
        if readiness != Readiness::Pointer || self.escalation.has_begun() {
            return None;
        }
        self.target.fingerprint.at
    }

    // An element is ready.

    async fn accept_if_usable(
        &mut self,
        element: &ReadyElement,
        readiness: Readiness,
    ) -> Outcome<Option<Resolution>> {
        let page = self.context.page;
        let source = self.exact.source(element.query);

        // Input would be lost with its document, and a read would get what is about to be replaced.
        let is_stale = page.is_navigating(&element.frame)
            || (readiness == Readiness::Reading && page.is_busy());
        let lacks_listeners = !is_stale && self.lacks_listeners(element, source, readiness).await?;
        if is_stale || lacks_listeners {
            self.has_awaited_listeners |= lacks_listeners;
            page.next_event(LOOK_FOR).await;
            return Ok(None);
        }
        // The first look gave the field the focus, before anything listened.
        if std::mem::take(&mut self.has_awaited_listeners) && readiness == Readiness::Fill {
            let dom = Dom::new(page, &element.frame);
            dom.announce_focus(element.node).await.or_moved()?;
        }
        let may_have_moved = source == Source::Written
            && moved_link::has_lost_address(self.target, element, readiness)
            && self.heals();
        if may_have_moved
            && !std::mem::replace(&mut self.has_sought_link, true)
            && moved_link::follow(
                &mut self.healer,
                &mut self.exact,
                &self.cached,
                element.node,
            )
            .await?
        {
            return Ok(None);
        }
        place::check_page(self.context, Some(&self.target.fingerprint)).await?;
        dialogs::check_question(self.context, element)?;
        self.exact.note_found_in(&element.frame).await?;

        if source == Source::Regrouped {
            let note = "its record is no longer one row, and was found by its parts";
            self.healer.notes.push(note.to_owned());
        }
        let is_from_cache =
            element.by_selector || source != Source::Written || self.cached.has_made_any();
        let by = match self.healer.conclude(source) {
            Some(tier) => tier,
            None if is_from_cache => FoundBy::Cache,
            None => FoundBy::Target,
        };
        Ok(Some(Resolution::Found(Box::new(Found {
            element: element.clone(),
            by,
            source,
        }))))
    }

    /// Whether a young page has yet to attach the listeners that the recording saw. Until it has,
    /// a click would do nothing, or submit a form that a script was meant to take over.
    async fn lacks_listeners(
        &self,
        element: &ReadyElement,
        source: Source,
        readiness: Readiness,
    ) -> Outcome<bool> {
        let mut needed = self.target.fingerprint.listener;
        // On changed markup, any listener will do.
        if source != Source::Written || !element.by_selector {
            needed = needed.min(ListenerScope::Document);
        }

        let is_young = Duration::from_millis(element.document_age_ms) < LISTENERS_ATTACHED_BY;
        let has_time = Instant::now() + 2 * LOOK_FOR < self.deadline;
        let may_need_listeners =
            needed != ListenerScope::None && readiness.takes_input() && !element.has_inline_handler;
        if !(may_need_listeners && is_young && has_time) {
            return Ok(false);
        }

        let events = match readiness {
            Readiness::Fill | Readiness::Keys | Readiness::Choice => Events::Field,
            Readiness::Caret if element.control != Control::Prose => Events::Field,
            _ => Events::Pointer,
        };
        if element.listeners.of(events) >= needed {
            return Ok(false);
        }
        let dom = Dom::new(self.context.page, &element.frame);
        let found = listeners::learn_listener_scope(&dom, element.node, events, needed)
            .await
            .or_moved()?;
        Ok(found.is_none_or(|found| found < needed))
    }

    // No element is ready.

    /// Does the next thing that may bring the target. Gives a reason if the step is not needed.
    async fn work_toward_target(
        &mut self,
        located: &Located,
        idle: Duration,
    ) -> Outcome<Option<Skip>> {
        if self.make_cached_detour(located).await? {
            return Ok(None);
        }
        let Some(stage) = self.escalation.due(idle, self.began.elapsed()) else {
            return Ok(None);
        };

        let is_first_try = !self.escalation.has_begun();
        self.escalation.note_try(stage, self.began.elapsed());
        self.exact.widen();
        let try_began = Instant::now();

        let proposal = if let Located::Blocked(blocked) = located {
            self.unblock(blocked, stage).await?
        } else if self.look_further(is_first_try).await? {
            Proposal::LookAgain
        } else if let Some(skip) = self.reason_to_skip(located, stage).await? {
            return Ok(Some(skip));
        } else {
            self.heal(located, stage).await?
        };

        match proposal {
            Proposal::Nothing => return Ok(None),
            Proposal::Skip => return Ok(Some(Skip::NoLongerNeeded)),
            Proposal::Use(node) => self.exact.propose(node, Source::Proposed),
            Proposal::Try(node) => self.exact.propose(node, Source::Tried),
            Proposal::LookAgain => {}
        }
        // The time-out is for the page, so the deadline is extended by the time spent healing.
        self.deadline += try_began.elapsed();
        self.escalation.note_progress(self.began.elapsed());
        Ok(None)
    }

    async fn make_cached_detour(&mut self, located: &Located) -> Outcome<bool> {
        // A detour uncovers or reveals. It does nothing for a target that is disabled or moving.
        let could_help = match located {
            Located::Blocked(blocked) => {
                matches!(blocked.obstacle, Obstacle::Covered | Obstacle::OutOfReach)
            }
            _ => true,
        };
        if !could_help || self.context.page.is_busy() {
            return Ok(false);
        }
        self.cached.make_next(&mut self.healer).await
    }

    async fn unblock(&mut self, blocked: &Blocked, stage: Stage) -> Outcome<Proposal> {
        let changed_page = match (blocked.obstacle, &blocked.cover) {
            (_, Some(cover)) if !blocked.is_copy => self.uncover(cover.node, stage).await?,
            (Obstacle::OutOfReach | Obstacle::Covered, _)
                if stage >= Stage::Explore && self.heals() =>
            {
                explore::reveal(&mut self.healer, blocked.node).await? || self.pass_over(blocked)
            }
            (Obstacle::ReadOnly | Obstacle::Unfocusable, _) if stage == Stage::Match => {
                self.pointing
                    .click_field(&self.healer, blocked.node)
                    .await?
            }
            // "Accept" may be disabled until its text has been scrolled through.
            (Obstacle::Disabled, _) => self.scroll_to_target().await?,
            _ => false,
        };
        Ok(if changed_page {
            Proposal::LookAgain
        } else {
            Proposal::Nothing
        })
    }

    /// Has the search go on without a copy that the page keeps out of sight. Returns whether it is one.
    fn pass_over(&mut self, blocked: &Blocked) -> bool {
        let is_new = blocked.is_copy && !self.healer.out_of_reach.contains(&blocked.node);
        if is_new {
            self.healer.out_of_reach.push(blocked.node);
            self.exact.pass_over(blocked.node);
        }
        is_new
    }

    async fn uncover(&mut self, cover: u32, stage: Stage) -> Outcome<bool> {
        if self.heals() && explore::clear_notice(&mut self.healer, cover).await? {
            return Ok(true);
        }
        // The cover may be a tooltip that the pointer keeps open.
        if stage == Stage::AskModel {
            input::move_to_corner(self.context.page).await?;
        }
        Ok(false)
    }

    /// Brings more of the page within reach of the exact look-ups. That is no heal, so it is done
    /// for every step. Returns whether there is anything new to look at.
    async fn look_further(&mut self, is_first_try: bool) -> Outcome<bool> {
        if inspect::open_shadow_roots(&self.healer.dom())
            .await
            .or_moved()?
            == Some(true)
        {
            return Ok(true);
        }
        if let Some(node) = other_targets::find(&self.healer, self.target).await?
            && self.agreed_on.replace(node) != Some(node)
        {
            self.exact.prefer(node);
            let note = "it was found with the help of its other targets";
            self.healer.notes.push(note.to_owned());
            return Ok(true);
        }
        if self.scroll_to_target().await? {
            return Ok(true);
        }
        if self.exact.regroup() {
            pointing::point_at_row(&self.healer).await?;
            return Ok(true);
        }
        if self.pointing.point_at_recorded_place(&self.healer).await? {
            return Ok(true);
        }
        // The search has just been widened to other frames.
        Ok(is_first_try && self.exact.frames().await?.len() > 1)
    }

    /// Scrolls through a list that was scrolled when the step was recorded.
    async fn scroll_to_target(&mut self) -> Outcome<bool> {
        if std::mem::replace(&mut self.has_scrolled, true) {
            return Ok(false);
        }
        let time_left = self.deadline.saturating_duration_since(Instant::now());
        scrolling::search(
            &self.healer.dom(),
            self.target,
            self.exact.queries(),
            time_left,
        )
        .await
    }

    /// Whether the target is absent because the step is not needed.
    async fn reason_to_skip(&mut self, located: &Located, stage: Stage) -> Outcome<Option<Skip>> {
        if !located.is_missing() {
            return Ok(None);
        }
        let step = self.target.step;

        if stage >= Stage::Explore {
            if skips::is_signed_in_already(&self.healer).await? {
                return Ok(Some(Skip::SignedIn));
            }
            if step.optional || step.gesture() == Some(&Gesture::If) {
                // A page in doubt may be on its way to the right one, so it gets the step's time.
                self.doubt = absence::doubt(self.context).await?;
                return Ok(self.doubt.is_none().then_some(Skip::TargetAbsent));
            }
        }
        let Some(heal) = self.cached.reached_skip() else {
            return Ok(None);
        };
        // A detour that entered the step's value has done the step.
        let is_done = heal.before.iter().any(Detour::enters_value)
            || self.healer.can_go_on_without_step().await?
            || choices::only_opened_list(&self.healer).await?;
        Ok(is_done.then_some(Skip::CachedAsNotNeeded))
    }

    /// The tiers, in order.
    async fn heal(&mut self, located: &Located, stage: Stage) -> Outcome<Proposal> {
        // With no evidence, nothing can tell one of several matches from the others.
        let is_open_choice =
            !self.target.has_evidence && matches!(located, Located::Ambiguous { .. });
        let is_rule = self.target.written.is_rule();
        if !self.heals() || self.target.step.optional || is_open_choice || is_rule {
            return Ok(Proposal::Nothing);
        }

        let has_frame = !self.exact.frames().await?.is_empty();
        if has_frame {
            let proposal = matcher::heal(&mut self.healer, stage).await?;
            if proposal != Proposal::Nothing {
                return Ok(proposal);
            }
        }
        if stage < Stage::AskModel {
            return Ok(Proposal::Nothing);
        }

        if self.target.has_evidence && self.exact.follow_to_other_frame().await? {
            self.healer
                .notes
                .push("its target has moved to another frame".into());
            return Ok(Proposal::LookAgain);
        }

        match &mut self.model {
            Some(model) if has_frame && !self.has_asked_model => {
                self.has_asked_model = true;
                model::heal(&mut self.healer, model, located).await
            }
            _ => Ok(Proposal::Nothing),
        }
    }
}
