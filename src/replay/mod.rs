//! Replays a routine's steps on a page, and keeps the heals that prove themselves.
//!
//! [`find`] gets a step's element, healing if it must; [`step`] sends the input, once; [`effect`] waits for what
//! should follow. [`Replay`] runs them in order and writes the [`Report`].

mod download;
mod effect;
mod find;
mod prepare;
mod step;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use prepare::{Given, Prepared};
use step::Done;

use crate::element::Fingerprint;
use crate::lesson::{Lesson, Replacement, Variant};
use crate::model::Model;
use crate::page::{Page, origin_of};
use crate::report::{Failure, FailureKind, Heal, Outcome, Report, StepReport, StepStatus};
use crate::routine::{Gesture, Routine, goal};

/// How long a step waits, unless it or its routine says otherwise.
const STEP_TIMEOUT: Duration = Duration::from_secs(10);
const DRY_RUN: &str = "a dry run stops before the first step that changes data";
const SIGNED_IN: &str = "already signed in";
const CHECK_BY_HAND: &str = "Check on the site whether it took effect before you run this again.";

fn needs_sign_in(routine: &Routine, message: String) -> Box<Failure> {
    let hint = match (routine.secrets().first(), &routine.profile) {
        (Some(secret), _) => format!("Check the user name, and the secret `{secret}`."),
        (None, Some(profile)) => format!("Sign in again with `retread login URL --profile {profile}`."),
        (None, None) => "Sign in with `retread login URL --profile NAME`, and give the routine `profile: NAME`.".into(),
    };
    Failure::new(FailureKind::NeedsSignIn, message).hint(hint)
}

fn site_down(message: String) -> Box<Failure> {
    Failure::new(FailureKind::SiteDown, message).hint("Check the address, and try again later.")
}

/// The failure to reach an address at all.
pub fn unreachable(routine: &Routine, address: &str, error: &str) -> Box<Failure> {
    let message = format!("can't open {}: {error}", address.split('?').next().unwrap_or_default());
    match error {
        _ if error.contains("_CERT_") => site_down(message)
            .hint("If you trust this certificate, set `ignore_certificate_errors: true` under `browser`."),
        _ if error.contains("AUTH") => {
            needs_sign_in(routine, message).hint("Give the user name and password as `http_auth` under `browser`.")
        }
        _ => site_down(message),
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
        Self { heals: true, dry_run: false, lingers: true }
    }
}

/// What to add to a step's lesson.
#[derive(serde::Serialize, serde::Deserialize)]
pub enum Learned {
    Fingerprint(Box<Fingerprint>),
    Variant(Box<Variant>),
}

/// Hears of a run as it goes.
pub trait Progress: Send + Sync {
    /// A step that may change data is about to be tried. A failure here stops the run before it.
    fn changing(&self, _step: usize) -> Outcome<()> {
        Ok(())
    }

    /// A step has ended.
    fn step(&self, _report: &StepReport) {}
}

impl Progress for () {}

/// One pass through a routine's steps.
pub struct Replay<'a> {
    page: &'a Page,
    routine: &'a Routine,
    pub prepared: Prepared,
    pub lessons: Vec<Lesson>,
    pub rejected: Vec<Vec<String>>,
    pub mode: Mode,
    /// Where downloads are kept.
    pub downloads: PathBuf,
    pub report: Report,
    /// What may go into the cache, by step.
    pub learned: Vec<(usize, Learned)>,
    /// Heals that no effect has proved yet.
    pending: Vec<(usize, Variant)>,
    origins: Vec<String>,
    harmless: Vec<String>,
    just_sent: Vec<String>,
    /// Whether any step so far needed a heal, fresh or cached.
    changed_site: bool,
    unproven: bool,
    /// Whether the page has done something since the oldest pending heal.
    stirred: bool,
}

impl<'a> Replay<'a> {
    /// A replay that heals, and knows nothing from earlier runs.
    pub fn new(page: &'a Page, routine: &'a Routine, prepared: Prepared, downloads: PathBuf) -> Self {
        let count = routine.steps.len();
        let calm = routine.steps.iter().filter(|step| !step.is_changing() && !step.sign_in);
        Self {
            page,
            routine,
            origins: prepared.opened_origins(routine),
            harmless: calm
                .flat_map(|step| step.effect())
                .flat_map(|effect| effect.writes())
                .map(str::to_owned)
                .collect(),
            prepared,
            lessons: vec![Lesson::default(); count],
            rejected: vec![Vec::new(); count],
            mode: Mode::default(),
            downloads,
            report: Report::default(),
            learned: Vec::new(),
            pending: Vec::new(),
            just_sent: Vec::new(),
            changed_site: false,
            unproven: false,
            stirred: false,
        }
    }

    /// Runs the steps until one fails.
    pub async fn run(&mut self, mut model: Option<&mut Model>, progress: &dyn Progress) -> Outcome<()> {
        let mut signed_in = false;
        for (index, step) in self.routine.steps.iter().enumerate() {
            let (began, trips) = (Instant::now(), self.page.round_trips());
            let mut done = Done::default();
            signed_in &= step.sign_in;
            let result = if signed_in {
                done.skip(SIGNED_IN)
            } else {
                self.attempt(index, model.as_deref_mut(), progress, &mut done).await
            };
            signed_in = done.skipped == Some(SIGNED_IN);
            let rehearsed = done.skipped == Some(DRY_RUN);
            let report = StepReport {
                ms: began.elapsed().as_millis() as u64,
                round_trips: self.page.round_trips() - trips,
                ..self.account(index, done, result.is_ok())
            };
            let report = self.prepared.redactor.clean(report);
            progress.step(&report);
            let goal = report.goal.clone();
            self.report.steps.push(report);
            self.mark_kept();
            result.map_err(|failure| {
                Box::new(Failure { step: Some(index + 1), goal: Some(goal), line: Some(step.line), ..*failure })
            })?;
            if rehearsed {
                break;
            }
        }
        for unasked in download::wait(self.page, &self.page.main_frame(), false, STEP_TIMEOUT).await? {
            self.report.downloads.push(download::keep(&unasked, None, &self.prepared.values, &self.downloads)?);
        }
        Ok(())
    }

    async fn attempt(
        &mut self,
        index: usize,
        mut model: Option<&mut Model>,
        progress: &dyn Progress,
        done: &mut Done,
    ) -> Outcome<()> {
        let step = &self.routine.steps[index];
        self.prepared.refresh_codes(step).await;
        model.iter_mut().for_each(|model| model.begin_step());
        let before = self.report.changed_data;
        // Set beforehand, so that it holds if the run is cut off in the middle of the step.
        if step.is_changing() && !self.mode.dry_run {
            progress.changing(index + 1)?;
            self.report.changed_data = true;
        }
        let result = self.step(index, model, done).await;
        self.report.changed_data = before || (step.is_changing() && done.sent);
        result
    }

    /// Takes in what a step found and proved, and reports it.
    fn account(&mut self, index: usize, done: Done, passed: bool) -> StepReport {
        let step = &self.routine.steps[index];
        let seen = self.page.observed();
        if done.sent {
            self.just_sent =
                seen.writes().filter(|write| write.refusal().is_none()).map(|write| write.pattern.clone()).collect();
            self.origins.extend(
                Some(origin_of(&self.page.address()))
                    .filter(|origin| passed && done.variant.is_none() && !self.origins.contains(origin)),
            );
        }
        if let (Some(Gesture::Read(name)), Some(text)) = (step.gesture(), done.output) {
            self.report.outputs.insert(name.clone(), text.as_str().into());
            self.prepared.values.variables.insert(name.clone(), text);
        }
        self.report.downloads.extend(done.downloads);
        self.learned.extend(
            done.learned.filter(|_| passed).map(|fingerprint| (index, Learned::Fingerprint(Box::new(fingerprint)))),
        );
        let variant = done.variant.filter(|_| done.found_by.is_some() || done.skipped.is_some());
        let heal = variant.as_ref().map(|variant| {
            let to = match &variant.replacement {
                Replacement::Same => Some(step.subject()),
                Replacement::Other(target, _) => Some(target.clone()),
                Replacement::Skip => None,
            };
            let reasons = if variant.reasons.is_empty() { done.notes.join("; ") } else { variant.reasons.clone() };
            Heal { from: step.subject(), to, confidence: variant.confidence, reasons, kept: false }
        });
        let found_by = done.found_by.or(variant.as_ref().map(|variant| variant.by));
        self.report.healed += usize::from(passed && heal.is_some());
        self.changed_site |= heal.is_some() || !self.lessons[index].variants.is_empty();
        self.pending.extend(
            variant
                .filter(|_| passed)
                .zip(heal.as_ref())
                .map(|(variant, heal)| (index, Variant { reasons: heal.reasons.clone(), ..variant })),
        );
        self.stirred = !self.pending.is_empty() && (self.stirred || (done.sent && seen.is_some()));
        let expected = (self.stirred && matches!(step.gesture(), Some(Gesture::Expect(_))))
            .then(|| format!("{} appeared", step.subject()));
        if let Some(proof) = done.proof.or(expected).filter(|_| passed) {
            let proven = self.pending.drain(..).map(|(healed, variant)| {
                (
                    healed,
                    Learned::Variant(Box::new(Variant { proof: format!("step {}: {proof}", index + 1), ..variant })),
                )
            });
            self.learned.extend(proven);
        }
        self.unproven = !self.pending.is_empty();
        let status = match done.skipped {
            _ if !passed => StepStatus::Failed,
            Some(_) => StepStatus::Skipped,
            None => StepStatus::Passed,
        };
        let notes = done.notes.into_iter().chain(done.skipped.map(str::to_owned)).collect();
        StepReport {
            step: index + 1,
            goal: step.goal.clone().unwrap_or_else(|| goal::describe(step)),
            status,
            found_by,
            ms: 0,
            round_trips: 0,
            heal,
            notes,
        }
    }

    fn mark_kept(&mut self) {
        for (index, _) in self.learned.iter().filter(|(_, learned)| matches!(learned, Learned::Variant(_))) {
            self.report.steps[*index].heal.iter_mut().for_each(|heal| heal.kept = true);
        }
    }
}
