//! A step with a target: find its element, send its input once, and wait for its effect.

use std::time::Instant;

use super::{by_hand, deliver, download};
use crate::browser::{Delivery, Dom, OrMoved, Readiness, ReadyElement, frames, input, screenshot};
use crate::domain::address::origin_of;
use crate::domain::element::Manner;
use crate::domain::evidence::Proof;
use crate::domain::options::NamedBy;
use crate::domain::pictures::Outlined;
use crate::domain::report::{Failure, FailureKind, FoundBy, Outcome};
use crate::domain::routine::Gesture;
use crate::domain::timing::{IDLE_TO_GIVE_UP, POLL_INTERVAL};
use crate::domain::write::{Passage, Purpose};
use crate::engine::arming;
use crate::engine::context::StepContext;
use crate::engine::effect::{self, EffectWait, Ending};
use crate::engine::outcome::{Skip, StepOutcome};
use crate::engine::resolve::{Confirmed, Found, Resolution, Resolver, StepTarget, naming};
use crate::model::Model;

/// A review page may be followed by a question.
const MOST_CONFIRMATIONS: usize = 2;

pub async fn run(
    context: &StepContext<'_>,
    gesture: &Gesture,
    model: Option<&mut Model>,
    outcome: &mut StepOutcome,
) -> Outcome<()> {
    let Some(target) = StepTarget::of(context) else {
        return Ok(());
    };
    let mut resolver = Resolver::new(context, &target, model);
    let step = GestureStep {
        context,
        target: &target,
        gesture,
    };

    let result = step.run(&mut resolver, outcome).await;

    let trace = resolver.finish();
    outcome.heal = trace.heal;
    outcome.notes.splice(0..0, trace.notes);
    result
}

fn purpose_of(context: &StepContext<'_>, found: &Found) -> Purpose {
    let step = context.step();
    // A click that only leads on, as a sign-in does, is proven by where it leads.
    if found.is_try() && (step.is_changing() || !step.triggers()) {
        Purpose::Try
    } else if found.differs_from_recording() || context.gate.entries(|all| all.is_rerouted) {
        Purpose::Healed
    } else {
        Purpose::Exact
    }
}

fn asks_a_person(has_gone: bool) -> Box<Failure> {
    let kind = if has_gone {
        FailureKind::Uncertain
    } else {
        FailureKind::NoEffect
    };
    Failure::new(
        kind,
        "the site now asks for a confirmation, which was not given".to_owned(),
    )
    .hint("See the screenshot. If it may be given, add a step for it.")
}

struct GestureStep<'a> {
    context: &'a StepContext<'a>,
    target: &'a StepTarget<'a>,
    gesture: &'a Gesture,
}

/// Input that has reached its element, and the wait that began just before it.
struct Sent<'a> {
    found: Found,
    wait: EffectWait<'a>,
}

impl<'a> GestureStep<'a> {
    async fn run(&self, resolver: &mut Resolver<'_>, outcome: &mut StepOutcome) -> Outcome<()> {
        let step = self.context.step();
        if step.is_changing() && step.triggers() {
            input::flush_editor(self.context.page).await?;
        }

        if resolver.is_done_already().await? {
            self.skip(Skip::DoneByPrevious, outcome);
            return Ok(());
        }

        let manner = by_hand::manner_of(step);
        let first_way = manner.filter(|_| self.context.is_by_hand);
        let mut ending = self.send_and_wait(resolver, first_way, outcome).await?;
        if matches!(ending, Some(Ending::EffectMissing)) {
            arming::not_sent(self.context);
            outcome.notes.push(by_hand::NOTE.to_owned());
            ending = self.send_and_wait(resolver, manner, outcome).await?;
        }

        if let Some(ending) = ending {
            ending.note_in(outcome);
        }
        Ok(())
    }

    /// Gives nothing for a step that was skipped, or that only reads.
    async fn send_and_wait(
        &self,
        resolver: &mut Resolver<'_>,
        manner: Option<&Manner>,
        outcome: &mut StepOutcome,
    ) -> Outcome<Option<Ending>> {
        let (found, mut wait) = loop {
            let Some(Sent { found, mut wait }) =
                self.find_and_send(resolver, manner, outcome).await?
            else {
                return Ok(None);
            };
            wait.expected.site_differs |= found.differs_from_recording();
            let is_pressed_try = found.is_try() && self.context.step().triggers();
            if !is_pressed_try
                || self
                    .is_borne_out(resolver, &found.element.label, &mut wait, outcome)
                    .await?
            {
                break (found, wait);
            }
        };
        download::collect(self.context, &found.element.frame, outcome).await?;

        // On a site that has changed, an effect may rightly be missing.
        let step = self.context.step();
        let has_other_way = manner.is_none() && by_hand::manner_of(step).is_some();
        // Nor does a frame's script see what a click has done in another.
        let has_frames = frames::of_current_tab(self.context.page).len() > 1;
        let may_act_unseen = step.triggers() && has_frames;
        wait.expected.may_redo = has_other_way && !wait.expected.site_differs && !may_act_unseen;

        let ending = self.wait_and_confirm(resolver, &mut wait, outcome).await?;
        if matches!(ending, Ending::EffectMissing) {
            resolver.stay_with(&found.element);
        }
        Ok(Some(ending))
    }

    /// Waits for the effect of a try, and takes it back unless that is the recorded one.
    async fn is_borne_out(
        &self,
        resolver: &mut Resolver<'_>,
        label: &str,
        wait: &mut EffectWait<'_>,
        outcome: &mut StepOutcome,
    ) -> Outcome<bool> {
        let StepContext { gate, page, .. } = self.context;
        let began = Instant::now();
        wait.expected.may_confirm = true;
        let ending = wait.until_ended().await;
        gate.check_open()?;

        // Once something has gone out, there is no taking it back.
        let has_written = gate.passages(page).iter().any(Passage::changes_data);
        let address = &wait.expected.start_address;
        let is_right = match ending {
            Ok(Ending::HeldBack | Ending::Rehearsed) => true,
            _ if has_written || self.context.step().is_changing() => has_written,
            _ => resolver.has_led_on(address).await?,
        };
        if is_right {
            return Ok(true);
        }

        arming::not_sent(self.context);
        outcome.notes.push(format!(
            "tried {label:?}, which did not do what was recorded"
        ));
        outcome.writes.extend(gate.take_reports(page));
        (outcome.sent, outcome.found_by) = (false, None);
        (outcome.asked, outcome.heal_screenshot) = (None, None);
        if resolver.take_back_try(address, began.elapsed()).await? {
            return Ok(false);
        }
        let message = format!("{} is not there, and a try led away", self.target.written);
        Err(Failure::new(FailureKind::TargetGone, message))
    }

    /// Waits for the step's effect, and answers the confirmations that have been put before it.
    async fn wait_and_confirm(
        &self,
        resolver: &mut Resolver<'_>,
        wait: &mut EffectWait<'_>,
        outcome: &mut StepOutcome,
    ) -> Outcome<Ending> {
        let StepContext { gate, page, .. } = self.context;
        let step = self.context.step();
        let has_recorded_write = !self.target.recorded_writes().is_empty();
        let deletes_by_link = step.deleting_link().is_some() && !self.context.mode.dry_run;
        wait.expected.may_confirm =
            deletes_by_link || (step.triggers() && step.is_changing() && has_recorded_write);

        for _ in 0..MOST_CONFIRMATIONS {
            let ending = wait.until_ended().await?;
            if !matches!(ending, Ending::MayAsk) {
                return Ok(ending);
            }
            let has_gone = (has_recorded_write && gate.tally(page).missing.is_none())
                || gate
                    .passages(page)
                    .iter()
                    .any(Passage::is_substantial_change);
            let changes = gate.changes();
            match resolver.confirm(has_gone).await? {
                Confirmed::By(FoundBy::Cache) => {}
                Confirmed::By(by) => outcome.found_by = Some(by),
                Confirmed::Unanswered => return Err(asks_a_person(has_gone)),
                Confirmed::NotAsked => break,
            }
            // What was sent for review is no success by itself.
            if has_gone && gate.changes() == changes {
                return gate.check_open().and(Err(asks_a_person(has_gone)));
            }
            wait.expected.may_confirm &= !has_gone && !deletes_by_link;
        }
        wait.expected.may_confirm = false;
        wait.until_ended().await
    }

    /// Tries until the input has been sent, which is once. Gives nothing for a step that was
    /// skipped, or that only reads.
    async fn find_and_send(
        &self,
        resolver: &mut Resolver<'_>,
        manner: Option<&Manner>,
        outcome: &mut StepOutcome,
    ) -> Outcome<Option<Sent<'a>>> {
        let ends_dry_run = self.context.ends_dry_run();
        let (readiness, at) = if ends_dry_run {
            (Readiness::Reading, None)
        } else {
            Readiness::of(self.gesture)
        };
        let pressed = manner.and_then(|manner| manner.pressed);
        let at = at.or(pressed.filter(|_| readiness == Readiness::Pointer));

        // Some lists get their options only as they are opened.
        let is_choice = readiness == Readiness::Choice && manner.is_none();
        let mut opening = by_hand::manner_of(self.context.step()).filter(|_| is_choice);
        let began = Instant::now();

        loop {
            let mut found = match resolver.resolve(readiness, at).await? {
                Resolution::Found(found) => *found,
                Resolution::NotNeeded(skip) => {
                    self.skip(skip, outcome);
                    return Ok(None);
                }
            };
            outcome.found_by = Some(found.by);
            outcome.sketch = found.element.sketch.take();
            let (page, element) = (self.context.page, &found.element);
            page.set_subject(&element.frame, element.node, Outlined::Target);
            if ends_dry_run {
                outcome.skipped = Some(Skip::DryRunEnds);
                return Ok(None);
            }

            let secrets = &self.context.values().secrets;
            if self
                .context
                .step()
                .secrets()
                .iter()
                .any(|name| !secrets.contains_key(*name))
            {
                outcome.needs_code = true;
                return Ok(None);
            }

            let is_due = began.elapsed() > IDLE_TO_GIVE_UP && !self.context.page.is_busy();
            let may_be_renamed = is_due || found.differs_from_recording();
            resolver
                .follow_renamed_options(&mut found.element, may_be_renamed)
                .await?;
            self.check_secret_origin(&found.element)?;
            self.keep_evidence(&found, outcome).await?;
            if readiness.takes_input() {
                let purpose = purpose_of(self.context, &found);
                arming::before_input(self.context, &found.element, purpose).await?;
            }
            let wait = self.begin_wait(&found).await?;

            let lacks_option = self.lacks_option(&found.element);
            let manner = manner.or(opening.take_if(|_| is_due && lacks_option));
            let delivery = deliver::to_element(
                self.context,
                self.target,
                self.gesture,
                &found.element,
                manner,
                outcome,
            )
            .await?;
            let Delivery::NotSent(why) = delivery else {
                deliver::require_sent(delivery)?;
                return Ok(readiness.takes_input().then_some(Sent { found, wait }));
            };

            if readiness.takes_input() {
                arming::not_sent(self.context);
            }
            if Instant::now() > resolver.deadline() {
                return Err(self.never_took_it(&why));
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// A step that changes data is left out only because its write has been accepted, which proves
    /// the heals that led there.
    fn skip(&self, skip: Skip, outcome: &mut StepOutcome) {
        outcome.skipped = Some(skip);
        if matches!(skip, Skip::DoneByPrevious | Skip::NoLongerNeeded) {
            let writes = self.target.recorded_writes();
            outcome.proof = writes.into_iter().next().map(Proof::WriteAccepted);
        }
    }

    fn lacks_option(&self, element: &ReadyElement) -> bool {
        let labels = self.context.step().entries().into_iter();
        let labels: Vec<_> = labels
            .map(|label| label.render(self.context.values()))
            .collect();
        let select = element.select.as_ref();
        select.is_some_and(|select| select.choose(&labels, NamedBy::Label).is_none())
    }

    /// A secret is typed only on the origin that it was recorded on, or one that the routine opens.
    fn check_secret_origin(&self, element: &ReadyElement) -> Outcome<()> {
        let Some(name) = self.context.step().secrets().first().copied() else {
            return Ok(());
        };
        let run = self.context.run;
        let allowed = match self.target.fingerprint.origin.as_str() {
            "" => run.own_origins(self.context.routine()),
            recorded => vec![origin_of(&run.rebased(recorded))],
        };
        // All sandboxed frames have the origin "null", so it identifies none.
        if allowed.contains(&element.origin) && element.origin != "null" {
            return Ok(());
        }

        let message = format!(
            "the secret `{name}` belongs to {}, and the field is on {}; it was not typed",
            allowed.join(" or "),
            element.origin
        );
        Err(Failure::new(FailureKind::SecretOrigin, message)
            .hint("If the site has rightly moved, pass --base-url."))
    }

    /// Keeps what the input is about to destroy: a hand-written step's fingerprint, or a picture of
    /// a healed element.
    async fn keep_evidence(&self, found: &Found, outcome: &mut StepOutcome) -> Outcome<()> {
        let page = self.context.page;
        let element = &found.element;

        let can_learn = !self.target.has_evidence && !self.context.step().only_checks();
        if can_learn && !found.differs_from_recording() {
            let description = Dom::new(page, &element.frame)
                .describe(element.node)
                .await
                .or_moved()?;
            outcome.learned_fingerprint = description.map(|description| {
                naming::first_fingerprint(page, self.target, element, &description)
            });
        }

        if found.is_fresh_heal() && outcome.heal_screenshot.is_none() {
            let secrets = &self.context.run.redactor;
            outcome.heal_screenshot = screenshot::of_element(page, element, secrets).await.ok();
        }
        Ok(())
    }

    async fn begin_wait(&self, found: &Found) -> Outcome<EffectWait<'a>> {
        // This costs a round trip, so it is asked only when there is a heal to prove.
        let needs_proof = found.differs_from_recording() || self.context.has_unproven_heal;
        let marker_was_absent =
            needs_proof && effect::is_marker_absent(self.context, &found.element.frame).await?;

        let mut wait = EffectWait::begin(self.context);
        wait.expected.marker_was_absent = marker_was_absent;
        Ok(wait)
    }

    fn never_took_it(&self, why: &str) -> Box<Failure> {
        let kind = if self.context.step().is_passive() {
            FailureKind::Expectation
        } else {
            FailureKind::TargetBlocked
        };
        let target = self.target.written.rendered(self.context.values());
        Failure::new(kind, format!("{target} is there, but {why}"))
            .hint("See the screenshot, and check the step's `with`.")
    }
}
