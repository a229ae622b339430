//! Waits for what should follow a step, and judges what did.
//!
//! A written `then` must hold. A recorded effect is softer, since a redesign may reword it: the step passes
//! once the page is still and something followed, unless its write was never sent or was refused.

use crate::domain::evidence::Request;
use std::time::{Duration, Instant};

use crate::browser::{Frame, Located, Look, Observed, OrMoved, Page, Readiness};
use crate::domain::address::address_pattern;
use crate::domain::element::query::Query;
use crate::domain::evidence::Effect;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Action, Gesture, Routine, Step, Target, Values};

const SLICE: Duration = Duration::from_millis(40);
/// How still a page must be before a missing part of the effect is given up: where the rest came, and where it did not.
const SETTLED: Duration = Duration::from_millis(150);
const SETTLED_IN_DOUBT: Duration = Duration::from_millis(700);
/// With no recorded effect to wait for, the last step leaves this long for a debounced save.
const LAST_WORD: Duration = Duration::from_millis(600);
/// A slow server gets this many of the step's time-outs while a request of the step is on its way.
const PATIENCE: u32 = 3;

/// How the wait ended, short of a failure.
pub enum Ending {
    /// The step did its job. The text, if any, is an effect that went from false to true.
    Done(Option<String>),
    /// The page is still, and the step's recorded write has not been sent.
    WriteMissing,
}

/// The wait after one step.
pub struct Wait<'a> {
    pub page: &'a Page,
    pub routine: &'a Routine,
    pub index: usize,
    pub values: &'a Values,
    /// The tab's address before the step.
    pub from: String,
    pub sent: Instant,
    pub timeout: Duration,
    /// Whether the page is known to differ from the recording.
    pub changed_site: bool,
    pub lingers: bool,
    /// Whether the step's sign was seen to be absent before the step.
    pub was_absent: bool,
}

impl Wait<'_> {
    fn step(&self) -> &Step {
        &self.routine.steps[self.index]
    }

    fn is_last(&self) -> bool {
        self.routine.steps[self.index + 1..]
            .iter()
            .all(Step::is_passive)
    }

    /// What to look for, and whether it must come.
    fn sign(&self) -> Option<(Target, bool)> {
        let recorded = self.step().effect().map_or("", |effect| &effect.see);
        match &self.step().then.see {
            Some(written) => Some((written.clone(), written.to_string() != recorded)),
            None => Target::parse(recorded).ok().map(|target| (target, false)),
        }
    }

    fn reached(&self, effect: &Effect, seen: &Observed) -> bool {
        seen.addresses
            .iter()
            .any(|address| address_pattern(address) == effect.address)
            || address_pattern(&self.page.address()) == effect.address
    }

    /// Whether everything outside the document has happened as recorded.
    fn has_arrived(&self, effect: &Effect, seen: &Observed) -> bool {
        let answered =
            |request: &Request| seen.requested.contains(request) && !seen.open.contains(request);
        (seen.loaded || !effect.loads || seen.downloading)
            && (effect.address.is_empty() || self.reached(effect, seen) || seen.downloading)
            && effect.requests.iter().all(answered)
            && (seen.opened_tab.is_some() || !effect.opens_tab)
            && (seen.closed_tab || !effect.closes_tab)
            && seen.dialogs.len() >= effect.dialogs.len()
    }

    /// A new tab is followed, unless the step is known to work without one.
    async fn follow_tab(&self, seen: &Observed) {
        let wanted = self.step().effect().is_none_or(|effect| {
            effect.opens_tab
                || (effect.loads
                    && !seen.addresses.is_empty()
                    && self.page.address() == self.from
                    && self.sent.elapsed() > SETTLED_IN_DOUBT)
        });
        if let Some(tab) = seen
            .opened_tab
            .filter(|tab| wanted && *tab != self.page.current_tab() && !seen.closed_tab)
        {
            self.page.switch_to(tab, Duration::ZERO).await;
        }
    }

    fn refusal(&self, effect: &Effect, seen: &Observed) -> Option<Box<Failure>> {
        let step = self.step();
        let document = seen
            .answered
            .iter()
            .rfind(|answered| answered.main)
            .filter(|answered| {
                !matches!(answered.result, Ok(400 | 402 | 404..=406 | 408..=428)) || self.is_last()
            });
        let own = |pattern: &Request| {
            effect.requests.contains(pattern)
                || (step.triggers() && seen.writes().all(|write| write.refusal().is_some()))
        };
        let write = seen
            .writes()
            .filter(|write| own(&write.pattern))
            .last()
            .filter(|_| step.is_changing() || step.sign_in);
        let (answered, why) = document
            .into_iter()
            .chain(write)
            .find_map(|answered| Some((answered, answered.refusal()?)))
            .filter(|_| !effect.complained)?;
        let message = format!("the site answered {} with {why}", answered.pattern);
        Some(match answered.result {
            Ok(401 | 407) => super::needs_sign_in(self.routine, message),
            Ok(400..500) if step.sign_in => super::needs_sign_in(self.routine, message),
            Ok(400..500) if answered.pattern.is_write() => Failure::new(
                FailureKind::NoEffect,
                message,
            )
            .hint(
                "The site refused what was sent. See the screenshot, and check the step's values.",
            ),
            _ => Failure::site_down(message),
        })
    }

    /// An error that the page has shown since the step, where that means that the step failed.
    async fn complaint(&self, effect: &Effect, as_recorded: bool) -> Outcome<Option<Box<Failure>>> {
        let step = self.step();
        let next = self.routine.steps.get(self.index + 1);
        let ends_sign_in = step.sign_in && !next.is_some_and(|next| next.sign_in);
        let expects_next = step.effect().is_none()
            && (step.then.see.is_some() || next.is_some_and(|next| next.verb() == "expect"));
        if !(step.triggers() && (step.is_changing() || step.sign_in))
            || effect.complained
            || expects_next
            || !self.page.is_open()
        {
            return Ok(None);
        }
        let Some(signs) = self.page.signs(&self.page.main_frame()).await.or_moved()? else {
            return Ok(None);
        };
        let said = signs
            .complaints
            .iter()
            .map(|text| format!("{text:?}"))
            .collect::<Vec<_>>()
            .join(", ");
        let after_secret = step.sign_in
            || self.routine.steps[..self.index]
                .last()
                .is_some_and(|before| !before.secrets().is_empty());
        let still_there = ends_sign_in
            && !as_recorded
            && address_pattern(&self.page.address()) == address_pattern(&self.from)
            && !effect.address.is_empty();
        Ok(
            if signs.asks_password && after_secret && (still_there || !said.is_empty()) {
                let said = if said.is_empty() {
                    said
                } else {
                    format!(", saying {said}")
                };
                Some(super::needs_sign_in(
                    self.routine,
                    format!("the site did not accept the sign-in{said}; it was tried once"),
                ))
            } else {
                (!said.is_empty()).then(|| {
                    Failure::new(
                        FailureKind::NoEffect,
                        format!("the page shows an error after the step: {said}"),
                    )
                    .hint("See the screenshot, and check the values of the steps before it.")
                })
            },
        )
    }

    /// The frame in which the effect shows.
    async fn frame(&self) -> Outcome<Frame> {
        let step = self.step();
        let stays = step
            .effect()
            .is_none_or(|effect| !effect.loads && !effect.closes_tab && !effect.opens_tab);
        let mut frames = self
            .page
            .frames_called(step.frame.as_deref().filter(|_| stays))
            .await?;
        Ok(frames.pop().unwrap_or_else(|| self.page.main_frame()))
    }

    /// Lets the timers run that the recording showed, so that the next step does not come before them.
    async fn await_timers(&self) -> Outcome<()> {
        let timed = self
            .step()
            .effect()
            .filter(|effect| effect.late_ms > 0 || effect.debounce_ms > 0);
        let Some(effect) =
            timed.filter(|_| self.index + 1 < self.routine.steps.len() && self.page.is_open())
        else {
            return Ok(());
        };
        let limit = Duration::from_millis(effect.after_ms.max(effect.late_ms).saturating_mul(2))
            .min(self.timeout * PATIENCE);
        self.page
            .await_timers(&self.frame().await?, effect, limit)
            .await
            .or_moved()?;
        Ok(())
    }

    async fn look(&self, sign: Option<&Target>) -> Outcome<Look> {
        if !self.page.is_open() {
            return Ok(Look::default());
        }
        let frame = self.frame().await?;
        let Some(sign) = sign else {
            return Ok(self
                .page
                .drain(&frame)
                .await
                .or_moved()?
                .unwrap_or_default());
        };
        let queries = [Query::written(sign, None, self.values)];
        let mut look = self
            .page
            .locate(&frame, &queries, Readiness::Presence, None, SLICE)
            .await
            .or_moved()?
            .unwrap_or_default();
        if frame != self.page.main_frame() && !matches!(look.outcome, Located::Ready(_)) {
            look.outcome = self
                .page
                .locate(
                    &self.page.main_frame(),
                    &queries,
                    Readiness::Presence,
                    None,
                    Duration::ZERO,
                )
                .await
                .or_moved()?
                .unwrap_or_default()
                .outcome;
        }
        Ok(look)
    }

    /// Whether what should appear is on show already, and so will prove nothing.
    pub async fn sign_is_there(&self, frame: &Frame) -> Outcome<bool> {
        let Some((sign, _)) = self.sign() else {
            return Ok(false);
        };
        let look = self
            .page
            .locate(
                frame,
                &[Query::written(&sign, None, self.values)],
                Readiness::Presence,
                None,
                Duration::ZERO,
            )
            .await
            .or_moved()?;
        Ok(look.is_none_or(|look| matches!(look.outcome, Located::Ready(_))))
    }

    /// Waits. With `may_interrupt`, it returns early where a missing write might be one click away.
    pub async fn run(&self, may_interrupt: bool) -> Outcome<Ending> {
        let ending = self.await_effect(may_interrupt).await?;
        self.await_timers().await?;
        Ok(ending)
    }

    async fn await_effect(&self, may_interrupt: bool) -> Outcome<Ending> {
        let (step, none) = (self.step(), Effect::default());
        let effect = step.effect().unwrap_or(&none);
        let (sign, address) = (
            self.sign(),
            step.then
                .address
                .as_ref()
                .map(|address| address.render(self.values)),
        );
        let navigates = matches!(step.action, Action::Open(_) | Action::Go(_));
        let uncharted = (step.effect().is_none() || self.changed_site)
            && (step.triggers()
                || navigates
                || self.is_last()
                || matches!(
                    step.gesture(),
                    Some(Gesture::Select(_) | Gesture::Upload(_))
                ));
        let lingers = self.lingers
            && step.effect().is_none()
            && self.is_last()
            && !navigates
            && step.then.download.is_none();
        let mut waiting_since = Instant::now();
        loop {
            let seen = self.page.observed();
            let stillness = if lingers && !seen.loaded {
                LAST_WORD
            } else {
                Duration::ZERO
            };
            if let Some(why) = &seen.unanswered {
                return Err(Failure::new(
                    FailureKind::Dialog,
                    format!("{why}, so it was dismissed"),
                )
                .hint("Give the step `dialog: accept` or `dialog: dismiss`."));
            }
            self.follow_tab(&seen).await;
            let writing = seen
                .open
                .iter()
                .any(|request| request.is_write() && seen.requested.contains(request));
            let moving = writing || self.page.is_navigating(&self.page.main_frame());
            let arrived = !moving
                && self.has_arrived(effect, &seen)
                && address
                    .as_ref()
                    .is_none_or(|address| self.page.address().contains(address));
            let fetched = seen
                .requested
                .iter()
                .any(|request| !seen.loaded || !request.is_write());
            let must_look =
                sign.is_some() || (effect.changed && step.triggers()) || fetched || uncharted;
            let look = if moving || (arrived && !must_look) {
                Look::default()
            } else {
                self.look(sign.as_ref().map(|(target, _)| target)).await?
            };
            let signed = matches!(look.outcome, Located::Ready(_));
            let quiet = if self.page.is_open() {
                self.page.idle_for().min(
                    look.quiet()
                        .max(self.sent.elapsed().saturating_sub(3 * SETTLED_IN_DOUBT)),
                )
            } else {
                Duration::MAX
            };
            let responded = look.changed || seen.is_some();
            let settled = !uncharted
                || (!self.page.idle_for().is_zero()
                    && quiet >= stillness
                    && self.page.observed().requested == seen.requested);
            let as_recorded = arrived
                && settled
                && (signed || sign.is_none())
                && (responded || signed || !effect.changed || !step.triggers());
            if !moving && let Some(refusal) = self.refusal(effect, &seen) {
                return Err(refusal);
            }
            if as_recorded {
                if fetched && signed {
                    self.look(None).await?;
                }
                return self
                    .complaint(effect, true)
                    .await?
                    .map_or_else(|| Ok(Ending::Done(self.proof(effect, &seen, signed))), Err);
            }
            let familiar = (!effect.address.is_empty() && self.reached(effect, &seen))
                || (seen.loaded && effect.loads)
                || signed;
            let due = Duration::from_millis(if familiar {
                0
            } else {
                effect.after_ms.saturating_mul(3) / 2
            });
            let still = !moving
                && quiet >= if familiar { SETTLED } else { SETTLED_IN_DOUBT }.max(stillness)
                && self.sent.elapsed() >= due.min(self.timeout);
            let lacking = self.lacking(effect, &seen, responded, signed);
            if still {
                if let Some(complaint) = self.complaint(effect, false).await? {
                    return Err(complaint);
                }
                match &lacking {
                    None => return Ok(Ending::Done(self.proof(effect, &seen, signed))),
                    Some(_)
                        if may_interrupt
                            && effect.writes().next().is_some()
                            && seen.writes().next().is_none() =>
                    {
                        return Ok(Ending::WriteMissing);
                    }
                    Some(_) => {}
                }
            }
            if moving && self.sent.elapsed() < self.timeout * PATIENCE {
                waiting_since = Instant::now();
            } else if moving || waiting_since.elapsed() > self.timeout {
                return match lacking {
                    _ if moving && writing => Err(Failure::new(
                        FailureKind::Uncertain,
                        "the step was sent, and the site has not answered",
                    )
                    .hint(super::CHECK_BY_HAND)),
                    _ if moving => Err(Failure::site_down(format!(
                        "the page did not load within {} s",
                        self.sent.elapsed().as_secs()
                    ))),
                    Some(failure) => Err(failure),
                    None => Ok(Ending::Done(None)),
                };
            }
            if moving {
                self.page.pause(SLICE).await;
            }
        }
    }

    /// What must still come before the step may pass, however still the page is.
    fn lacking(
        &self,
        effect: &Effect,
        seen: &Observed,
        responded: bool,
        signed: bool,
    ) -> Option<Box<Failure>> {
        let step = self.step();
        let unmet = |message: String| {
            Some(
                Failure::new(FailureKind::Expectation, message)
                    .hint("If the site has rightly changed, edit the step's `then`."),
            )
        };
        let nothing = |message: String| {
            Some(Failure::new(FailureKind::NoEffect, message).hint(
                "The step was sent once and not repeated. See the screenshot; the site may now want something more.",
            ))
        };
        let stayed = !effect.address.is_empty()
            && address_pattern(&self.page.address()) == address_pattern(&self.from)
            && !signed;
        if let Some((target, true)) = self.sign().filter(|_| !signed) {
            unmet(format!(
                "{} did not appear after the step",
                target.rendered(self.values)
            ))
        } else if let Some(address) = step
            .then
            .address
            .as_ref()
            .map(|address| address.render(self.values))
            .filter(|address| !self.page.address().contains(address))
        {
            unmet(format!("the address did not come to contain {address:?}"))
        } else if let Some(write) = effect.writes().next().filter(|_| {
            seen.writes().next().is_none()
                && step.is_changing()
                && (step.triggers() || self.is_last())
        }) {
            nothing(format!(
                "the step sent {write} when it was recorded, and now sent nothing like it"
            ))
        } else if step.dialogs.len() > seen.dialogs.len()
            && step
                .dialogs
                .iter()
                .any(|answer| *answer != crate::domain::routine::Answer::Accept)
        {
            nothing("the dialog that the step answers did not appear".into())
        } else if step.is_changing() && step.triggers() && stayed && seen.loaded {
            nothing(format!(
                "the same page came back, where the step used to lead to {}",
                effect.address
            ))
        } else if step.triggers()
            && effect.is_some()
            && !signed
            && (!responded || (effect.loads && !seen.is_some() && self.is_last()))
        {
            nothing("nothing followed the step, though something did when it was recorded".into())
        } else {
            None
        }
    }

    /// An effect that shows that the step, and those before it, did what was meant.
    fn proof(&self, effect: &Effect, seen: &Observed, signed: bool) -> Option<String> {
        let step = self.step();
        let unrecorded = step.effect().is_none();
        let write = seen
            .writes()
            .find(|write| write.refusal().is_none())
            .filter(|_| unrecorded || effect.writes().next().is_some());
        if step.target().is_none() && !step.triggers() {
            None
        } else if let Some(write) = write {
            Some(format!("{} succeeded", write.pattern))
        } else if !seen.addresses.is_empty()
            && (step.then.address.is_some()
                || (!effect.address.is_empty() && self.reached(effect, seen)))
        {
            Some(format!(
                "it led to {}",
                address_pattern(&self.page.address())
            ))
        } else if signed && (seen.is_some() || self.was_absent) {
            self.sign().map(|(target, _)| format!("{target} appeared"))
        } else {
            effect
                .requests
                .iter()
                .find(|request| seen.requested.contains(request))
                .map(|request| format!("{request} was sent as recorded"))
        }
    }
}
