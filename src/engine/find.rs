//! Waits for a step's target, and calls on each tier of healing as the page's stillness allows.

use std::time::{Duration, Instant};

use serde_json::json;

use super::Mode;
use crate::browser::{Frame, Located, Look, OrMoved, Page, Readiness, ReadyElement};
use crate::domain::element::ListenerScope;
use crate::domain::element::query::Query;
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::routine::{Gesture, Offset};
use crate::domain::step_cache::{Replacement, StepCache};
use crate::engine::heal::{Healer, Job, Proposal};
use crate::model::Model;

/// How long one look waits inside the page before Rust takes stock.
const SLICE: Duration = Duration::from_millis(80);
/// How still the page must be for a local match.
const QUIET: Duration = Duration::from_millis(150);
/// How still it must be before anything is opened, closed or skipped.
const QUIETER: Duration = Duration::from_millis(600);
/// How still it must be for the model.
const QUIETEST: Duration = Duration::from_secs(1);
/// A document that has not stopped changing after this long never will, so only the network is waited for.
const RESTLESS_AFTER: Duration = Duration::from_secs(3);
/// A page attaches its handlers while it is younger than this, or not in the way that was recorded.
const WIRED_BY: Duration = Duration::from_secs(4);

/// The end of a search.
pub enum Found {
    ReadyElement(ReadyElement, FoundBy),
    /// The step is not needed, for this reason.
    Skip(&'static str),
    /// No sign-in is being asked for, and what follows it is there.
    SignedIn,
}

/// The search for one step's target.
pub struct Search<'a> {
    pub page: &'a Page,
    pub job: &'a Job<'a>,
    pub lesson: &'a StepCache,
    pub mode: Mode,
    pub healer: Healer<'a>,
    pub deadline: Instant,
    pub(super) began: Instant,
    queries: Vec<Query>,
    /// For each query after the first, the cached variant that it belongs to; none for a fresh proposal.
    sources: Vec<Option<usize>>,
    /// How many of each cached variant's detours have been made.
    progress: Vec<usize>,
    /// When healing last looked, and how still the page was then.
    attempted: Option<(Instant, Duration)>,
    sought: bool,
    /// The frame that the target has moved to.
    moved_to: Option<Frame>,
    asked_model: bool,
    pub(super) last: Located,
}

impl<'a> Search<'a> {
    pub fn new(
        page: &'a Page,
        job: &'a Job<'a>,
        lesson: &'a StepCache,
        mode: Mode,
        healer: Healer<'a>,
        timeout: Duration,
    ) -> Self {
        let (sources, variants): (Vec<_>, Vec<_>) = job
            .variant_queries(lesson)
            .into_iter()
            .map(|(index, query)| (Some(index), query))
            .unzip();
        let (began, queries, progress) = (
            Instant::now(),
            [vec![job.query()], variants].concat(),
            vec![0; lesson.variants.len()],
        );
        Self {
            page,
            job,
            lesson,
            mode,
            healer,
            deadline: began + timeout,
            began,
            queries,
            sources,
            progress,
            attempted: None,
            sought: false,
            moved_to: None,
            asked_model: false,
            last: Located::Missing,
        }
    }

    fn heals(&self) -> bool {
        self.mode.heals && !self.job.step.only_checks()
    }

    /// The frames to look in. Where the step's own has been renamed, the one frame that no step names stands for it.
    async fn frames(&self) -> Outcome<Vec<Frame>> {
        if let Some(home) = &self.moved_to {
            return Ok(vec![home.clone()]);
        }
        let label = self.job.step.frame.as_deref();
        let mut frames = self.page.frames_called(label).await?;
        let lost = label.is_some() && frames.is_empty() && self.heals() && self.attempted.is_some();
        // A hand-written target need not say which frame it is in.
        if lost || (label.is_none() && self.job.step.evidence.is_none() && self.attempted.is_some())
        {
            for frame in self
                .page
                .frames(Some(self.page.current_tab()))
                .into_iter()
                .skip(1)
            {
                let own = self.page.frame_label(&frame).await.or_moved()?.flatten();
                frames.extend(
                    own.filter(|own| {
                        !self
                            .job
                            .routine
                            .steps
                            .iter()
                            .any(|step| step.frame.as_ref() == Some(own))
                    })
                    .map(|_| frame),
                );
            }
        }
        Ok(frames)
    }

    /// The one other frame of the routine's own sites that has the exact target, where a page has moved into a frame or out of one.
    async fn new_home(&self) -> Outcome<Option<Frame>> {
        let mut homes = Vec::new();
        for frame in self.page.frames(Some(self.page.current_tab())) {
            let label = self.page.frame_label(&frame).await.or_moved()?.flatten();
            let is_named = label.is_some()
                && self
                    .job
                    .routine
                    .steps
                    .iter()
                    .any(|step| step.frame == label);
            // The page around a frame that is still there has its own fields of the same names.
            let is_lost = self.job.step.frame.is_none() || self.frames().await?.is_empty();
            let origin = self
                .page
                .call::<String>(&frame, "origin", json!([]))
                .await
                .or_moved()?
                .unwrap_or_default();
            if label == self.job.step.frame
                || is_named
                || !is_lost
                || !self.job.origins.contains(&origin)
            {
                continue;
            }
            let look = self
                .page
                .locate(
                    &frame,
                    &self.queries[..1],
                    Readiness::Presence,
                    None,
                    Duration::ZERO,
                )
                .await;
            homes.extend(
                look.or_moved()?
                    .filter(|look| matches!(look.outcome, Located::Ready(_)))
                    .map(|_| frame),
            );
        }
        // Leaving a frame, the target may be mistaken for one that another step has in the page around it.
        let job = self.job;
        let is_taken = job
            .routine
            .steps
            .iter()
            .any(|step| step.frame != job.step.frame && step.target() == Some(job.target));
        Ok(homes.pop().filter(|_| homes.is_empty() && !is_taken))
    }

    async fn look(&mut self, need: Readiness, at: Option<Offset>, wait: Duration) -> Outcome<Look> {
        let frames = self.frames().await?;
        let mut looks = Vec::new();
        for frame in &frames {
            let glance = if frames.len() > 1 {
                Readiness::Presence
            } else {
                need
            };
            looks.extend(
                self.page
                    .locate(frame, &self.queries, glance, at, wait / frames.len() as u32)
                    .await
                    .or_moved()?
                    .map(|look| (frame, look)),
            );
        }
        let present = looks
            .iter()
            .filter(|(_, look)| !matches!(look.outcome, Located::Missing))
            .count();
        let Some((frame, look)) = looks
            .into_iter()
            .min_by_key(|(_, look)| matches!(look.outcome, Located::Missing))
        else {
            self.page.pause(SLICE).await;
            return Ok(if frames.is_empty() {
                self.page
                    .drain(&self.page.main_frame())
                    .await
                    .or_moved()?
                    .unwrap_or_default()
            } else {
                Look::default()
            });
        };
        self.healer.frame = frame.clone();
        Ok(match present {
            1 if frames.len() > 1 => self
                .page
                .locate(frame, &self.queries, need, at, wait)
                .await
                .or_moved()?
                .unwrap_or_default(),
            0 | 1 => look,
            count => Look::of(Located::Ambiguous { count }),
        })
    }

    /// Waits until the target is ready for `need`, healing on the way if it must.
    pub async fn find(
        &mut self,
        need: Readiness,
        written_at: Option<Offset>,
        mut model: Option<&mut Model>,
    ) -> Outcome<Found> {
        let has_detours = self
            .lesson
            .variants
            .iter()
            .any(|variant| !variant.before.is_empty());
        let mut wait = if has_detours { Duration::ZERO } else { SLICE };
        loop {
            // A recorded point belongs to the recorded element, and only while that point is free.
            let at = written_at.or(self
                .job
                .fingerprint
                .at
                .filter(|_| need == Readiness::Pointer && self.attempted.is_none()));
            let look = self.look(need, at, wait).await?;
            let idle = self.page.idle_for();
            let quiet = idle.min(
                look.quiet()
                    .max(self.began.elapsed().saturating_sub(RESTLESS_AFTER)),
            );
            // The next look ends just as the page has been still for long enough.
            wait = QUIET
                .checked_sub(quiet)
                .map_or(SLICE, |rest| rest.min(SLICE));
            self.last = look.outcome;
            if let Located::Ready(spot) = &self.last {
                if self.is_usable(spot, need).await? {
                    return Ok(self.accept(spot.clone()));
                }
                self.page.pause(SLICE).await;
            } else if !self.follow_cached_detours().await?
                && quiet >= QUIET
                && let Some(found) = self.take_stock(quiet, model.as_deref_mut()).await?
            {
                return Ok(found);
            }
            if Instant::now() > self.deadline {
                return Err(self.failure().await);
            }
        }
    }

    /// Whether an element that is ready is on a document that will stay, and has its handlers.
    async fn is_usable(&self, spot: &ReadyElement, need: Readiness) -> Outcome<bool> {
        if self.page.is_navigating(&spot.frame)
            || (need == Readiness::Sight && self.page.idle_for().is_zero())
        {
            return Ok(false);
        }
        let recorded = if spot.which == 0 && spot.cached {
            self.job.fingerprint.wiring
        } else {
            self.job.fingerprint.wiring.min(ListenerScope::Document)
        };
        let young = Duration::from_millis(spot.age_ms) < WIRED_BY
            && Instant::now() + 2 * SLICE < self.deadline;
        if recorded == ListenerScope::None
            || !young
            || spot.inline_handler
            || matches!(need, Readiness::Sight | Readiness::Presence)
        {
            return Ok(true);
        }
        let field = matches!(need, Readiness::Fill | Readiness::Keys | Readiness::Choice);
        Ok(self
            .page
            .wiring(&spot.frame, spot.node, field, recorded)
            .await
            .or_moved()?
            .is_some_and(|wiring| wiring >= recorded))
    }

    fn accept(&mut self, spot: ReadyElement) -> Found {
        let source = spot.which.checked_sub(1).map(|which| self.sources[which]);
        if let Some(variant) = &mut self.healer.variant {
            match source {
                None => variant.replacement = Replacement::Same,
                Some(Some(cached)) => {
                    variant.replacement = self.lesson.variants[cached].replacement.clone()
                }
                Some(None) => {}
            }
        }
        self.healer
            .variant
            .take_if(|variant| variant.before.is_empty() && source != Some(None));
        let cached = spot.cached || source.is_some() || self.progress.iter().any(|made| *made > 0);
        Found::ReadyElement(
            spot,
            self.healer.variant.as_ref().map_or(
                if cached {
                    FoundBy::Cache
                } else {
                    FoundBy::Target
                },
                |variant| variant.by,
            ),
        )
    }

    /// Makes the next detour of a cached heal, if its element is there.
    async fn follow_cached_detours(&mut self) -> Outcome<bool> {
        if matches!(&self.last, Located::Blocked { cover: None, why, .. } if why != "out of reach")
            || self.page.idle_for().is_zero()
        {
            return Ok(false);
        }
        for (variant, made) in self.lesson.variants.iter().zip(&mut self.progress) {
            // A notice may or may not show, so a detour that finds nothing is passed over.
            for (index, detour) in variant.before.iter().enumerate().skip(*made) {
                if self.healer.repeat(detour, &[]).await? {
                    *made = index + 1;
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Does what the page's stillness allows. Each thing is tried once, and again when the page has changed.
    async fn take_stock(
        &mut self,
        quiet: Duration,
        model: Option<&mut Model>,
    ) -> Outcome<Option<Found>> {
        let stage = [QUIETEST, QUIETER, QUIET]
            .into_iter()
            .find(|stage| quiet >= *stage)
            .unwrap_or(QUIET);
        let restless = self.began.elapsed() > RESTLESS_AFTER;
        if self.attempted.is_some_and(|(when, reached)| {
            reached >= stage
                && quiet >= when.elapsed()
                && !(restless && when.elapsed() > 2 * QUIETEST)
        }) {
            return Ok(None);
        }
        let first = self.attempted.replace((Instant::now(), stage)).is_none();
        let began = Instant::now();
        let proposal = match self.last.clone() {
            Located::Blocked {
                cover: Some(cover), ..
            } if self.heals() && self.healer.clear(cover.node).await? => Proposal::LookAgain,
            Located::Blocked { cover: Some(_), .. } if stage == QUIETEST => {
                self.page.rest_pointer().await.map(|()| Proposal::Nothing)?
            }
            Located::Blocked { why, node, .. }
                if why == "out of reach"
                    && stage >= QUIETER
                    && self.heals()
                    && self.healer.reveal(node).await? =>
            {
                Proposal::LookAgain
            }
            Located::Blocked { why, .. } if why == "disabled" && self.seek().await? => {
                Proposal::LookAgain
            }
            Located::Blocked { .. } | Located::Ready(_) => Proposal::Nothing,
            _ if self
                .page
                .open_shadow_roots(&self.healer.frame)
                .await
                .or_moved()?
                == Some(true)
                || self.seek().await? =>
            {
                Proposal::LookAgain
            }
            _ if first && self.frames().await?.len() > 1 => Proposal::LookAgain,
            _ => match self.needless(stage).await? {
                Some(found) => return Ok(Some(found)),
                None => self.heal(stage, model).await?,
            },
        };
        // Healing's own time is not the page's.
        if proposal != Proposal::Nothing {
            self.deadline += began.elapsed();
            self.attempted = Some((Instant::now(), Duration::ZERO));
        }
        if let Proposal::Use(node) = proposal {
            self.queries
                .truncate(1 + self.sources.iter().flatten().count());
            self.sources.retain(Option::is_some);
            self.queries.push(Query::node(node));
            self.sources.push(None);
        }
        Ok((proposal == Proposal::Skip).then_some(Found::Skip("no longer needed")))
    }

    /// Scrolls through a list that was scrolled when the step was recorded.
    async fn seek(&mut self) -> Outcome<bool> {
        let Some(scroll) = self
            .job
            .fingerprint
            .scroll
            .as_ref()
            .filter(|_| !std::mem::replace(&mut self.sought, true))
        else {
            return Ok(false);
        };
        let sought = self
            .job
            .scope()
            .filter(|scope| scope.role == "row")
            .map_or_else(|| self.queries.clone(), |row| vec![row]);
        let limit = self
            .deadline
            .saturating_duration_since(Instant::now())
            .min(Duration::from_secs(50))
            .mul_f32(0.7);
        Ok(self
            .page
            .call(
                &self.healer.frame,
                "seek",
                json!([sought, scroll, limit.as_millis() as u64]),
            )
            .await
            .or_moved()?
            == Some(true))
    }

    /// Whether the step's target is absent because the step is not needed.
    async fn needless(&mut self, stage: Duration) -> Outcome<Option<Found>> {
        let Job {
            routine,
            index,
            step,
            values,
            ..
        } = *self.job;
        if !matches!(self.last, Located::Missing) {
            return Ok(None);
        }
        if step.sign_in
            && !routine.steps[..index]
                .last()
                .is_some_and(|before| before.sign_in)
            && stage >= QUIETER
        {
            let after = (index..routine.steps.len()).find(|later| !routine.steps[*later].sign_in);
            let there = match after.and_then(|after| Job::new(routine, after, None, values)) {
                Some(after) => self.healer.is_reachable(&after).await?,
                // With no target to go by, only a redirect away from the form says that the site knows the visitor.
                None => self.page.was_redirected(),
            };
            if there
                && self
                    .page
                    .signs(&self.healer.frame)
                    .await
                    .or_moved()?
                    .is_some_and(|signs| !signs.asks_password)
            {
                return Ok(Some(Found::SignedIn));
            }
        }
        let cached_skip = self
            .lesson
            .variants
            .iter()
            .zip(&self.progress)
            .any(|(variant, made)| {
                variant.replacement == Replacement::Skip && *made == variant.before.len()
            });
        Ok(
            if (step.optional || step.gesture() == Some(&Gesture::If)) && stage >= QUIETER {
                Some(Found::Skip("its target is not there"))
            } else if cached_skip && self.healer.may_skip_again().await? {
                Some(Found::Skip("no longer needed, as an earlier run found"))
            } else {
                None
            },
        )
    }

    async fn heal(&mut self, stage: Duration, model: Option<&mut Model>) -> Outcome<Proposal> {
        // With no evidence, nothing can tell one of several matches from the others.
        let is_open_choice = !self.job.known && matches!(self.last, Located::Ambiguous { .. });
        if !self.heals() || self.job.step.optional || is_open_choice {
            return Ok(Proposal::Nothing);
        }
        let is_framed = !self.frames().await?.is_empty();
        let local = if is_framed {
            self.healer.local(stage >= QUIETER).await?
        } else {
            Proposal::Nothing
        };
        if local == Proposal::Nothing
            && stage == QUIETEST
            && self.moved_to.is_none()
            && self.job.known
        {
            self.moved_to = self.new_home().await?;
            if self.moved_to.is_some() {
                self.healer
                    .notes
                    .push("its target has moved to another frame".into());
                return Ok(Proposal::LookAgain);
            }
        }
        let model = model.filter(|_| {
            is_framed
                && local == Proposal::Nothing
                && stage == QUIETEST
                && !std::mem::replace(&mut self.asked_model, true)
        });
        let Some(model) = model else { return Ok(local) };
        if self.wants_sign_in().await {
            return Ok(Proposal::Nothing);
        }
        let (page, frame, exact) = (self.page, self.healer.frame.clone(), [self.job.query()]);
        let appears = async {
            while !page
                .locate(&frame, &exact, Readiness::Presence, None, QUIETEST)
                .await
                .is_ok_and(|look| matches!(look.outcome, Located::Ready(_)))
            {
                tokio::time::sleep(SLICE).await;
            }
        };
        let missing = matches!(self.last, Located::Missing);
        let picked = tokio::select! {
            picked = self.healer.pick(model) => picked?,
            () = appears, if missing => Proposal::LookAgain,
        };
        if picked == Proposal::Nothing {
            self.healer.agent(model).await
        } else {
            Ok(picked)
        }
    }

    /// Whether the page asks for a password where the routine has none left to give.
    pub(super) async fn wants_sign_in(&self) -> bool {
        let Job {
            routine,
            index,
            step,
            ..
        } = *self.job;
        let since_load = routine.steps[..index].iter().rev().take_while(|before| {
            !before.sign_in && before.effect().is_some_and(|effect| !effect.loads)
        });
        let expected = step.sign_in
            || since_load
                .chain(&routine.steps[index..])
                .any(|each| !each.secrets().is_empty())
            || self.job.fingerprint.near.iter().any(|near| near.secret);
        !expected
            && self
                .page
                .signs(&self.page.main_frame())
                .await
                .is_ok_and(|signs| signs.asks_password)
    }
}
