//! One step, from finding its target to the end of its effect.

use crate::domain::evidence::Request;
use std::time::{Duration, Instant};

use serde_json::json;

use super::effect::{Ending, Wait};
use super::find::{Found, Search};
use super::read::{self, Output};
use super::{CHECK_BY_HAND, Replay};
use crate::browser::downloads;
use crate::browser::{
    Delivery, DialogAnswerer, Frame, InputAction, Located, OrMoved, PageError, Readiness,
    ReadyElement,
};
use crate::domain::element::Fingerprint;
use crate::domain::element::query::Query;
use crate::domain::report::{Failure, FailureKind, FoundBy, HealScreenshot, Outcome};
use crate::domain::routine::{Action, Answer, Check, Click, Gesture, Modifiers, Step};
use crate::domain::step_cache::CachedHeal;
use crate::domain::words::{excerpt, lexicon};
use crate::engine::heal::{Healer, Job};
use crate::model::Model;

const RETRY_AFTER: Duration = Duration::from_millis(50);

/// What became of a step.
#[derive(Default)]
pub struct Done {
    pub found_by: Option<FoundBy>,
    /// Why it was left out, if it was.
    pub skipped: Option<&'static str>,
    /// Whether its input reached the page, or may have.
    pub sent: bool,
    pub variant: Option<CachedHeal>,
    pub learned: Option<Fingerprint>,
    /// An effect that went from false to true.
    pub proof: Option<String>,
    pub outputs: Vec<(String, Output)>,
    pub portrait: Option<HealScreenshot>,
    pub downloads: Vec<std::path::PathBuf>,
    pub notes: Vec<String>,
}

impl Done {
    pub fn skip(&mut self, why: &'static str) -> Outcome<()> {
        self.skipped = Some(why);
        Ok(())
    }
}

impl Replay<'_> {
    pub(super) fn timeout(&self, step: &Step) -> Duration {
        step.timeout
            .or(self.routine.timeout)
            .unwrap_or(super::STEP_TIMEOUT)
    }

    /// A recorded yes is an answer to the recorded question, and not to a graver one.
    fn answers(&self, step: &Step) -> Vec<DialogAnswerer> {
        let plan = |(index, answer): (usize, &Answer)| -> DialogAnswerer {
            let asked = step
                .effect()
                .and_then(|effect| effect.dialogs.get(index))
                .cloned();
            let reply = match answer {
                Answer::Accept => Some(String::new()),
                Answer::Dismiss => None,
                Answer::Type(text) => Some(text.render(&self.prepared.values)),
            };
            Box::new(move |message| match &asked {
                Some(asked)
                    if reply.is_some()
                        && (lexicon::is_more_destructive(asked, message)
                            || lexicon::are_opposites(asked, message)) =>
                {
                    Err(format!(
                        "the page asked {:?} where it used to ask {:?}",
                        excerpt(message, 200),
                        excerpt(asked, 200)
                    ))
                }
                _ => Ok(reply.clone()),
            })
        };
        step.dialogs.iter().enumerate().map(plan).collect()
    }

    /// Starts the account of what follows, at the last moment before input is sent.
    fn begin(&self, index: usize) -> Wait<'_> {
        let step = &self.routine.steps[index];
        // A read sends nothing, and needs to know how the requests before it ended.
        if !matches!(step.gesture(), Some(Gesture::Read(_))) {
            self.page.mark(self.answers(step));
        }
        Wait {
            page: self.page,
            routine: self.routine,
            index,
            values: &self.prepared.values,
            from: self.page.address(),
            sent: Instant::now(),
            timeout: self.timeout(step),
            changed_site: self.changed_site,
            lingers: self.mode.lingers,
            was_absent: false,
        }
    }

    /// Does a step. `done` says how far it got, also when it fails.
    pub(super) async fn step(
        &self,
        index: usize,
        model: Option<&mut Model>,
        done: &mut Done,
    ) -> Outcome<()> {
        let step = &self.routine.steps[index];
        if let Action::ExpectAddress(check)
        | Action::On(_, Gesture::Expect(check @ (Check::Absent | Check::Count(_)))) =
            &step.action
        {
            return self.expect_of_page(step, check).await;
        }
        let downloads = step.then.download.is_some();
        if downloads {
            self.page.save_documents(true).await;
        }
        let result = match Job::new(
            self.routine,
            index,
            self.lessons[index].fingerprint.as_ref(),
            &self.prepared.values,
        ) {
            Some(job) => {
                let job = Job {
                    origins: &self.origins,
                    harmless: &self.harmless,
                    just_sent: &self.just_sent,
                    ..job.rejecting(&self.rejected[index])
                };
                let healer = Healer::new(self.page, &job, &self.prepared.redactor);
                let mut search = Search::new(
                    self.page,
                    &job,
                    &self.lessons[index],
                    self.mode,
                    healer,
                    self.timeout(step),
                );
                let result = self.on_target(&mut search, model, done).await;
                (done.variant, done.notes) = (search.healer.variant, search.healer.notes);
                result
            }
            None => self.without_target(index, done).await,
        };
        if downloads {
            self.page.save_documents(false).await;
        }
        result
    }

    async fn without_target(&self, index: usize, done: &mut Done) -> Outcome<()> {
        let (step, page) = (&self.routine.steps[index], self.page);
        let wait = self.begin(index);
        let maker = page.main_frame();
        done.sent = true;
        match &step.action {
            Action::Open(address) => {
                let address = self.prepared.address(address, &page.address())?;
                let loading = async {
                    tokio::time::timeout(wait.timeout * 3, page.navigate(&address))
                        .await
                        .unwrap_or_else(|_| Ok(Some("no answer".into())))
                };
                // A PDF is held on its way until it has been saved.
                let saving = async {
                    loop {
                        page.pause(RETRY_AFTER).await;
                        page.collect_documents().await;
                    }
                };
                let error = tokio::select! { error = loading => error?, never = saving => never };
                if let Some(error) = error {
                    return Err(super::unreachable(self.routine, &address, &error));
                }
            }
            Action::Go(go) if !page.go(*go).await? => {
                return Err(Failure::new(
                    FailureKind::NoEffect,
                    format!("there is no page to go {} to", go.word()),
                ));
            }
            Action::Go(_) => drop(page.arrival(wait.timeout).await),
            Action::Tab(number) if !page.switch_to(*number, wait.timeout).await => {
                return Err(Failure::new(
                    FailureKind::TargetGone,
                    format!("there is no tab {number}"),
                ));
            }
            Action::Press(key) => {
                let frame = page
                    .frames_called(step.frame.as_deref())
                    .await?
                    .pop()
                    .ok_or_else(|| {
                        Failure::new(FailureKind::TargetGone, "the step's frame is not there")
                    })?;
                let focused = page.call(&frame, "focused", json!([])).await?;
                let Located::Ready(spot) = page
                    .locate(
                        &frame,
                        &[Query::node(focused)],
                        Readiness::Keys,
                        None,
                        wait.timeout,
                    )
                    .await?
                    .outcome
                else {
                    return Err(Failure::new(
                        FailureKind::TargetBlocked,
                        "the page is not ready for a key",
                    ));
                };
                settle(page.perform(&spot, &InputAction::Press(key)).await?)?;
            }
            Action::Close if !page.close_tab().await? => return Ok(()),
            _ => {}
        }
        self.download(step, &maker, done).await?;
        if let Ending::Done(proof) = wait.run(false).await? {
            done.proof = done.proof.take().or(proof);
        }
        Ok(())
    }

    async fn download(&self, step: &Step, maker: &Frame, done: &mut Done) -> Outcome<()> {
        let Some(name) = &step.then.download else {
            return Ok(());
        };
        let downloads = match downloads::wait(self.page, maker, true, self.timeout(step)).await {
            Err(failure)
                if self
                    .page
                    .signs(&self.page.main_frame())
                    .await
                    .is_ok_and(|signs| signs.asks_password) =>
            {
                return Err(super::needs_sign_in(
                    self.routine,
                    format!("{failure}, and the site asks for a sign-in"),
                ));
            }
            other => other?,
        };
        for (index, each) in downloads.iter().enumerate() {
            done.downloads.push(downloads::keep(
                each,
                (index == 0).then_some(name),
                &self.prepared.values,
                &self.downloads,
            )?);
        }
        done.proof = Some("the download arrived".into());
        Ok(())
    }

    fn check_origin(&self, job: &Job<'_>, spot: &ReadyElement) -> Outcome<()> {
        let recorded = Some(&job.fingerprint.origin)
            .filter(|origin| !origin.is_empty())
            .map(|origin| crate::domain::address::origin_of(&self.prepared.remapped(origin)));
        let allowed = recorded.map_or_else(
            || self.prepared.opened_origins(self.routine),
            |origin| vec![origin],
        );
        match job.step.secrets().first() {
            Some(name) if !allowed.contains(&spot.origin) || spot.origin == "null" => {
                let message = format!(
                    "the secret `{name}` belongs to {}, and the field is on {}; it was not typed",
                    allowed.join(" or "),
                    spot.origin
                );
                Err(Failure::new(FailureKind::SecretOrigin, message).hint(
                    "If the site has rightly moved, pass --base-url or record the step again.",
                ))
            }
            _ => Ok(()),
        }
    }

    async fn on_target(
        &self,
        search: &mut Search<'_>,
        mut model: Option<&mut Model>,
        done: &mut Done,
    ) -> Outcome<()> {
        let job = search.job;
        let Some(gesture) = job.step.gesture() else {
            return Ok(());
        };
        let rehearses = self.mode.dry_run && job.step.is_changing();
        let (need, at) = if rehearses {
            (Readiness::Sight, None)
        } else {
            Readiness::of(gesture)
        };
        if job.step.is_changing() && job.step.triggers() {
            self.page.flush_editor().await?;
        }
        let (spot, mut wait) = loop {
            let spot = match search.find(need, at, model.as_deref_mut()).await? {
                Found::ReadyElement(spot, by) => {
                    done.found_by = Some(by);
                    spot
                }
                Found::Skip(why) => return done.skip(why),
                Found::SignedIn => return done.skip(super::SIGNED_IN),
            };
            if rehearses {
                return done.skip(super::DRY_RUN);
            }
            self.check_origin(job, &spot)?;
            if !job.known
                && search.healer.variant.is_none()
                && spot.which == 0
                && !job.step.only_checks()
            {
                done.learned = self
                    .page
                    .describe(&spot.frame, spot.node)
                    .await
                    .or_moved()?
                    .map(|description| job.learn(&description));
            }
            if search.healer.variant.is_some() && done.portrait.is_none() {
                done.portrait = self
                    .page
                    .portrait(&spot, self.prepared.redactor.spellings())
                    .await
                    .ok();
            }
            let was_absent = search.healer.variant.is_some() || !self.pending.is_empty();
            let was_absent =
                was_absent && !self.begin(job.index).sign_is_there(&spot.frame).await?;
            let wait = Wait {
                was_absent,
                ..self.begin(job.index)
            };
            let why = match self.deliver(job, gesture, &spot, done).await? {
                Delivery::NotSent(why) => why,
                delivery => {
                    done.sent = need != Readiness::Sight && need != Readiness::Presence;
                    settle(delivery)?;
                    break (spot, wait);
                }
            };
            if Instant::now() > search.deadline {
                let kind = if job.step.is_passive() {
                    FailureKind::Expectation
                } else {
                    FailureKind::TargetBlocked
                };
                return Err(Failure::new(
                    kind,
                    format!("{} is there, but {why}", job.target.rendered(job.values)),
                )
                .hint("See the screenshot, and check the step's `with`."));
            }
            tokio::time::sleep(RETRY_AFTER).await;
        };
        if !done.sent {
            return Ok(());
        }
        self.download(job.step, &spot.frame, done).await?;
        wait.changed_site |= done
            .found_by
            .is_some_and(|by| by != FoundBy::Cache && by != FoundBy::Target)
            || spot.which > 0;
        let cached: Vec<_> = search
            .lesson
            .variants
            .iter()
            .flat_map(|variant| &variant.after)
            .collect();
        let mut ending = wait
            .run(self.mode.heals && (model.is_some() || !cached.is_empty()))
            .await?;
        if matches!(ending, Ending::WriteMissing) {
            let writes: Vec<Request> = job
                .step
                .effect()
                .into_iter()
                .flat_map(|effect| effect.writes())
                .cloned()
                .collect();
            let mut confirmed = false;
            for detour in cached {
                confirmed = confirmed || search.healer.repeat(detour, &writes).await?;
            }
            if let Some(model) = model.filter(|_| !confirmed)
                && search.healer.confirm(model, &writes).await?
            {
                done.found_by = Some(FoundBy::Agent);
            }
            ending = wait.run(false).await?;
        }
        if let Ending::Done(proof) = ending {
            done.proof = done.proof.take().or(proof);
        }
        Ok(())
    }

    async fn deliver(
        &self,
        job: &Job<'_>,
        gesture: &Gesture,
        spot: &ReadyElement,
        done: &mut Done,
    ) -> Outcome<Delivery> {
        let page = self.page;
        let texts: Vec<String> = job
            .step
            .entries()
            .iter()
            .map(|entry| entry.render(job.values))
            .collect();
        let (files, destination);
        let stroke = match gesture {
            Gesture::Click(Click::Single, Modifiers(0), _) if job.fingerprint.held_ms > 0 => {
                InputAction::Hold(
                    Duration::from_millis(job.fingerprint.held_ms).min(self.timeout(job.step)),
                )
            }
            Gesture::Click(click, held, _) => InputAction::Click(*click, *held),
            Gesture::Hover => InputAction::Hover,
            Gesture::Fill(value) => InputAction::Fill {
                text: &texts[0],
                masked: job.fingerprint.masked,
                secret: value.secrets().next().is_some(),
            },
            Gesture::Type(_) => InputAction::Type(&texts[0], Duration::ZERO),
            Gesture::Press(key) => InputAction::Press(key),
            Gesture::Select(labels) => InputAction::Choose(&texts[..labels.len()]),
            Gesture::Check(wanted) => InputAction::Check(*wanted),
            Gesture::Upload(_) => {
                files = self.prepared.files(job.step)?;
                InputAction::Upload(&files)
            }
            Gesture::Drag(_, to, at) => {
                let query = Query::recorded(
                    to,
                    None,
                    job.step
                        .evidence
                        .as_ref()
                        .and_then(|evidence| evidence.to.as_ref()),
                    job.values,
                );
                destination = page
                    .destination(&spot.frame, &query, *at)
                    .await
                    .or_moved()?
                    .flatten();
                let Some(point) = destination else {
                    return Ok(Delivery::NotSent(format!(
                        "its destination, {}, is not in view with it",
                        to.rendered(job.values)
                    )));
                };
                InputAction::Drag(point)
            }
            Gesture::Expect(Check::Present) | Gesture::If => return Ok(Delivery::Sent),
            Gesture::Expect(check) => return read::expect(page, job, check, spot).await,
            Gesture::Read(reading) => return read::read(page, reading, spot, done).await,
        };
        // From here on a lost connection leaves it open whether the input arrived.
        done.sent = true;
        let performed = page.perform(spot, &stroke).await;
        done.sent = !matches!(performed, Err(PageError::OtherDisk));
        let delivery = performed.or_moved()?.unwrap_or(Delivery::Unknown);
        done.sent = !matches!(delivery, Delivery::NotSent(_));
        Ok(delivery)
    }
}

/// Turns input that did not plainly arrive into a failure.
fn settle(delivery: Delivery) -> Outcome<()> {
    match delivery {
        Delivery::Sent => Ok(()),
        Delivery::NotSent(why) => Err(Failure::new(FailureKind::TargetBlocked, why)),
        Delivery::Refused(why) => Err(Failure::new(FailureKind::NoEffect, why)
            .hint("See the screenshot, and check the step's value.")),
        Delivery::Unknown => Err(Failure::new(
            FailureKind::Uncertain,
            "the input was sent, and whether it arrived is not known; it was not repeated",
        )
        .hint(CHECK_BY_HAND)),
    }
}
