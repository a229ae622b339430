//! Replays a routine's steps on a page, and keeps the heals that prove themselves.
//!
//! [`find`] gets a step's element, healing if it must; [`step`] sends the input, once; [`effect`] waits for what
//! should follow. [`Replay`] takes the steps in order, through loops and branches, and [`account`] writes the [`Report`].

mod account;
mod each;
mod effect;
mod find;
mod heal;
mod http;
mod miss;
mod prepare;
mod read;
mod save;
mod step;
mod task;

use crate::domain::evidence::Request;
use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
pub use prepare::{Prepared, RunArguments};
use step::Done;

use crate::browser::Page;
use crate::browser::downloads;
use crate::domain::report::{Failure, FailureKind, HealScreenshot, Outcome, Report, StepReport};
use crate::domain::routine::{Action, Gesture, Routine};
use crate::domain::step_cache::{CacheUpdate, CachedHeal, StepCache};
use crate::model::Model;
use crate::store::ledger::{Ledger, Mark};
use crate::store::sheet::Appender;

/// How long a step waits, unless it or its routine says otherwise.
const STEP_TIMEOUT: Duration = Duration::from_secs(10);
const DRY_RUN: &str = "a dry run stops before the first step that changes data";
const SIGNED_IN: &str = "already signed in";
const CHECK_BY_HAND: &str = "Check on the site whether it took effect before you run this again.";

fn needs_sign_in(routine: &Routine, message: String) -> Box<Failure> {
    let hint = match (routine.secrets().first(), &routine.profile) {
        (Some(secret), _) => format!("Check the user name, and the secret `{secret}`."),
        (None, Some(profile)) => {
            format!("Sign in again with `retread login URL --profile {profile}`.")
        }
        (None, None) => {
            "Sign in with `retread login URL --profile NAME`, and give the routine `profile: NAME`."
                .into()
        }
    };
    Failure::new(FailureKind::NeedsSignIn, message).hint(hint)
}

/// The failure to reach an address at all.
pub fn unreachable(routine: &Routine, address: &str, error: &str) -> Box<Failure> {
    let message = format!(
        "can't open {}: {error}",
        address.split('?').next().unwrap_or_default()
    );
    match error {
        _ if error.contains("_CERT_") => Failure::site_down(message).hint(
            "If you trust this certificate, set `ignore_certificate_errors: true` under `browser`.",
        ),
        _ if error.contains("AUTH") => needs_sign_in(routine, message)
            .hint("Give the user name and password as `http_auth` under `browser`."),
        _ => Failure::site_down(message),
    }
}

/// What a run may do.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub heals: bool,
    pub dry_run: bool,
    /// Whether a last step with no recorded effect waits a moment for a debounced save.
    pub lingers: bool,
}

impl Default for Mode {
    fn default() -> Self {
        Self {
            heals: true,
            dry_run: false,
            lingers: true,
        }
    }
}

/// Hears of a run as it goes.
pub trait Progress: Send + Sync {
    /// The run's first step that may change data is about to be tried. A failure here stops the run before it.
    fn changing(&self) -> BoxFuture<'_, Outcome<()>> {
        Box::pin(async { Ok(()) })
    }

    /// A step has ended.
    fn step(&self, _report: &StepReport) {}
}

/// Where a routine's loops keep their `only_new` keys.
#[derive(Clone)]
pub struct Memory {
    pub ledger: Arc<dyn Ledger>,
    /// The name of each such loop's list, by its step's index.
    pub lists: HashMap<usize, String>,
}

/// An `only_new` key whose item is being handled.
struct Claim {
    list: String,
    key: String,
    /// Whether the ledger says that it was begun.
    begun: bool,
    /// Whether a step that changes data has reached the site for it.
    changed: bool,
}

/// One pass through a routine's steps.
pub struct Replay<'a> {
    page: &'a Page,
    routine: &'a Routine,
    pub prepared: Prepared,
    pub lessons: Vec<StepCache>,
    pub rejected: Vec<Vec<String>>,
    pub mode: Mode,
    /// Where downloads are kept.
    pub downloads: PathBuf,
    pub model: Option<Model>,
    pub observers: Vec<Arc<dyn Progress>>,
    /// With none, every item is new and nothing is remembered.
    pub memory: Option<Memory>,
    /// The cookies for `http` steps where there is no browser, as the protocol describes them.
    pub cookies: Vec<serde_json::Value>,
    pub report: Report,
    pub portraits: Vec<HealScreenshot>,
    /// What may go into the cache, by step.
    pub learned: Vec<(usize, CacheUpdate)>,
    /// The index of the step that is being taken.
    pub current: usize,
    /// Heals that no effect has proved yet, each with its step's index and its place in the report.
    pending: Vec<(usize, usize, CachedHeal)>,
    origins: Vec<String>,
    harmless: Vec<Request>,
    just_sent: Vec<Request>,
    claims: Vec<Claim>,
    sheets: HashMap<(PathBuf, Option<String>), Appender>,
    jar: Option<Arc<reqwest::cookie::Jar>>,
    /// Whether any step so far needed a heal, fresh or cached.
    changed_site: bool,
    /// Whether the page has done something since the oldest pending heal.
    stirred: bool,
    /// Whether the observers know that data may change.
    announced: bool,
    signed_in: bool,
    /// Whether a dry run has come to its end.
    rehearsed: bool,
}

impl<'a> Replay<'a> {
    /// A replay that heals with no model, and knows nothing from earlier runs.
    pub fn new(
        page: &'a Page,
        routine: &'a Routine,
        prepared: Prepared,
        downloads: PathBuf,
    ) -> Self {
        let count = routine.steps.len();
        let calm = routine
            .steps
            .iter()
            .filter(|step| !step.is_changing() && !step.sign_in);
        let (model, observers, memory, cookies, report, portraits, learned) = Default::default();
        let (current, pending, just_sent, claims, sheets, jar, mode) = Default::default();
        let [changed_site, stirred, announced, signed_in, rehearsed] = [false; 5];
        Self {
            page,
            routine,
            origins: prepared.opened_origins(routine),
            harmless: calm
                .flat_map(|step| step.effect())
                .flat_map(|effect| effect.writes())
                .cloned()
                .collect(),
            prepared,
            lessons: vec![StepCache::default(); count],
            rejected: vec![Vec::new(); count],
            mode,
            downloads,
            model,
            observers,
            memory,
            cookies,
            report,
            portraits,
            learned,
            current,
            pending,
            just_sent,
            claims,
            sheets,
            jar,
            changed_site,
            stirred,
            announced,
            signed_in,
            rehearsed,
        }
    }

    /// Runs the steps until one fails.
    pub async fn run(&mut self) -> Outcome<()> {
        // Only a run that passes as a whole shows that the agent reached the goal of a `do` step.
        self.run_steps(0..self.routine.steps.len())
            .await
            .inspect_err(|_| {
                self.learned
                    .retain(|(_, learned)| !matches!(learned, CacheUpdate::Steps(_)))
            })?;
        for unasked in
            downloads::wait(self.page, &self.page.main_frame(), false, STEP_TIMEOUT).await?
        {
            self.report.downloads.push(downloads::keep(
                &unasked,
                None,
                &self.prepared.values,
                &self.downloads,
            )?);
        }
        Ok(())
    }

    /// Takes steps that stand side by side, and whatever is inside them.
    fn run_steps(&mut self, range: Range<usize>) -> BoxFuture<'_, Outcome<()>> {
        Box::pin(async move {
            let mut index = range.start;
            while index < range.end && !self.rehearsed {
                let step = &self.routine.steps[index];
                let inner = index + 1..index + 1 + step.inner;
                match &step.action {
                    Action::Use(_, with) => {
                        let given = with.iter().map(|(name, value)| {
                            Ok((name, self.prepared.passed(step, name, value)?))
                        });
                        let given = given.collect::<Outcome<Vec<_>>>()?;
                        let outer: Vec<_> = given
                            .into_iter()
                            .map(|(name, value)| {
                                (
                                    name,
                                    self.prepared.values.variables.insert(name.clone(), value),
                                )
                            })
                            .collect();
                        self.run_steps(inner.clone()).await?;
                        self.prepared.values.variables.extend(
                            outer
                                .into_iter()
                                .filter_map(|(name, value)| Some((name.clone(), value?))),
                        );
                    }
                    Action::On(_, Gesture::If) if self.take(index).await? => {
                        self.run_steps(inner.clone()).await?
                    }
                    Action::On(_, Gesture::If) => {}
                    _ => drop(self.take(index).await?),
                }
                index = inner.end;
            }
            Ok(())
        })
    }

    /// Takes one step and reports it. Returns whether it was needed.
    async fn take(&mut self, index: usize) -> Outcome<bool> {
        let step = &self.routine.steps[index];
        let (began, trips, mut done) = (Instant::now(), self.page.round_trips(), Done::default());
        self.current = index;
        self.signed_in &= step.sign_in;
        let result = if self.signed_in {
            done.skip(SIGNED_IN)
        } else {
            self.attempt(index, &mut done).await
        };
        self.signed_in = done.skipped == Some(SIGNED_IN);
        self.rehearsed |= done.skipped == Some(DRY_RUN);
        let needed = done.skipped.is_none();
        let report = self.account(index, done, result.is_ok());
        let report = StepReport {
            ms: began.elapsed().as_millis() as u64,
            round_trips: self.page.round_trips() - trips,
            ..report
        };
        let report = self.prepared.redactor.clean(report);
        self.observers
            .iter()
            .for_each(|observer| observer.step(&report));
        let goal = Some(report.goal.clone());
        self.report.steps.push(report);
        // A failure inside a loop has its own step already.
        result
            .map(|()| needed)
            .map_err(|failure| match failure.step {
                Some(_) => failure,
                None => Box::new(Failure {
                    step: Some(index + 1),
                    goal,
                    line: Some(step.line),
                    ..*failure
                }),
            })
    }

    /// Puts on record, before it is sent, that a step may change data.
    async fn announce_change(&mut self) -> Outcome<()> {
        if !std::mem::replace(&mut self.announced, true) {
            for observer in &self.observers {
                observer.changing().await?;
            }
        }
        for claim in self.claims.iter_mut().filter(|claim| !claim.begun) {
            if let Some(memory) = &self.memory {
                memory
                    .ledger
                    .mark(&claim.list, &claim.key, Some(Mark::Begun))
                    .await?;
            }
            claim.begun = true;
        }
        // Set beforehand, so that it holds if the run is cut off in the middle of the step.
        self.report.changed_data = true;
        Ok(())
    }

    async fn attempt(&mut self, index: usize, done: &mut Done) -> Outcome<()> {
        let step = &self.routine.steps[index];
        if let Action::Each(each) = &step.action {
            return self.repeat(index, each, done).await;
        }
        if self.mode.dry_run && step.is_changing() && step.target().is_none() {
            return done.skip(DRY_RUN);
        }
        self.prepared.refresh_codes(step).await;
        self.model.iter_mut().for_each(Model::begin_step);
        let before = self.report.changed_data;
        if step.is_changing() && !self.mode.dry_run {
            self.announce_change().await?;
        }
        let result = match &step.action {
            Action::Http(http) => self.call(step, http, done).await,
            Action::Save(save) => self.save(save, done),
            Action::Do(task) => self.pursue(index, task, done).await,
            _ => {
                let mut model = self.model.take();
                let result = self.step(index, model.as_mut(), done).await;
                self.model = model;
                result
            }
        };
        // A click for a download changes nothing, once it is known to have sent no write.
        let only_fetched = step.then.download.is_some()
            && step.changes.is_none()
            && self.page.is_connected()
            && self
                .page
                .observed()
                .requested
                .iter()
                .all(|request| !request.is_write());
        let changed = step.is_changing() && done.sent && !only_fetched;
        self.report.changed_data = before || changed;
        self.claims
            .iter_mut()
            .for_each(|claim| claim.changed |= changed);
        result
    }
}
