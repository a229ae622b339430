//! The replay itself, between loading and saving the profile, under the run's deadline.

use std::path::Path;
use std::time::Duration;

use super::options::RunOptions;
use crate::browser::cdp::CdpError;
use crate::browser::{Dom, Page, screenshot};
use crate::domain::address::is_fit_to_keep;
use crate::domain::pictures::Outlined;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Routine, goal};
use crate::domain::secrets::KnownSecrets;
use crate::engine::{CookieJar, Finished, Runner, SignInEnding};
use crate::store::profile::{self, Profile};
use crate::sys::files;

/// A page that has hung must not keep its failure from being reported.
const TIDY_WITHIN: Duration = Duration::from_secs(10);
const CHALLENGE_WITHIN: Duration = Duration::from_secs(2);

pub struct Replayed {
    pub result: Outcome<()>,
    pub finished: Finished,
}

impl Replayed {
    /// Whether the site did not take an earlier row's sign-in, and the run has left nothing that
    /// beginning again would do twice. A single-page site may notice only at the first request.
    pub fn must_sign_in(&self) -> bool {
        let Err(failure) = &self.result else {
            return false;
        };
        let is_signed_out = match self.finished.sign_in {
            SignInEnding::Lost => failure.kind != FailureKind::Interrupted,
            SignInEnding::Resumed => failure.kind == FailureKind::NeedsSignIn,
            SignInEnding::Kept(_) | SignInEnding::Unshared => false,
        };

        let report = &self.finished.report;
        is_signed_out
            && !report.changed_data
            && report.downloads.is_empty()
            && report.saved.is_empty()
    }
}

pub fn past_deadline(deadline: Duration) -> Box<Failure> {
    let message = format!("the run passed its deadline of {} s", deadline.as_secs());
    Failure::new(FailureKind::Interrupted, message)
        .hint("If it needs longer, raise `deadline` under `schedule`.")
}

/// `screenshot_path` is where a picture of the page goes if the run fails.
pub async fn replay(
    options: &RunOptions,
    routine: &Routine,
    page: &Page,
    mut runner: Runner<'_>,
    screenshot_path: &Path,
    stop: impl Future<Output = ()>,
) -> Replayed {
    let new_profile = options
        .profile
        .as_ref()
        .filter(|name| !profile::exists(name));
    let deadline = options.deadline.unwrap_or(Duration::MAX);
    let has_browser = page.is_connected();
    let mut profile = None;

    let replaying = async {
        match &routine.profile {
            Some(name) if page.is_connected() => profile = Some(Profile::load(name, page).await?),
            Some(name) => runner.use_cookies(CookieJar::with(&profile::saved_cookies(name)?)),
            None => {}
        }
        runner.run().await
    };
    let result = tokio::select! {
        result = tokio::time::timeout(deadline, replaying) => {
            result.unwrap_or_else(|_| Err(past_deadline(deadline)))
        }
        () = stop => Err(Failure::stopped()),
        () = page.disconnection(), if has_browser => Err(CdpError::Closed.into()),
    };

    let last_step = runner.current_step();
    let replayed = Replayed {
        result,
        finished: runner.finish(),
    };
    if replayed.must_sign_in() {
        return replayed;
    }

    let Replayed {
        mut result,
        mut finished,
    } = replayed;
    let secrets = &finished.values.redactor;
    let warnings = &mut finished.report.warnings;

    if let Some(name) = new_profile {
        warnings.insert(
            0,
            format!("there was no profile `{name}`, so the run began signed out"),
        );
    }
    if let Err(failure) = &mut result {
        let lost_browser = has_browser && !page.is_connected() && failure.step.is_none();
        if failure.kind == FailureKind::Interrupted || lost_browser {
            blame_step(failure, routine, last_step);
        }
        finished.pictures.outlined =
            add_page_evidence(failure, page, secrets, screenshot_path).await;
    }
    finished.pictures.finish(result.is_err(), secrets);
    if let Some(mut profile) = profile {
        if options.row.is_some() {
            keep_row_out_of_profile(&mut profile, page, &finished.sign_in);
        }
        let saving = tokio::time::timeout(TIDY_WITHIN, profile.save(page, secrets));
        if let Ok(Err(failure)) = saving.await {
            warnings.push(format!("the sign-in was not saved: {failure}"));
        }
    }
    // A page may send a beacon as it closes, which is dropped only while its tab is still there.
    if options.mode.dry_run && page.is_open() {
        let _ = page.navigate_within("about:blank", TIDY_WITHIN).await;
    }
    Replayed { result, finished }
}

/// What a row has stored would come back in the next. Only a sign-in may add to the profile.
fn keep_row_out_of_profile(profile: &mut Profile, page: &Page, sign_in: &SignInEnding) {
    match sign_in {
        SignInEnding::Kept(kept) => profile.admit_only(Some(&kept.data.storage)),
        _ if page.has_typed_password() => {}
        _ => profile.admit_only(None),
    }
}

fn blame_step(failure: &mut Failure, routine: &Routine, index: usize) {
    if let Some(step) = routine.steps.get(index) {
        failure.step = Some(index + 1);
        failure.goal = Some(goal::of(step));
        failure.line = Some(step.line);
    }
}

/// Gives what the screenshot outlines.
async fn add_page_evidence(
    failure: &mut Failure,
    page: &Page,
    secrets: &KnownSecrets,
    path: &Path,
) -> Option<Outlined> {
    failure.page_errors = page.errors();
    failure.address = Some(page.address()).filter(|address| is_fit_to_keep(address));
    if let Ok(Ok(challenge)) =
        tokio::time::timeout(CHALLENGE_WITHIN, Dom::main(page).challenge()).await
    {
        challenge.explain(failure);
    }

    let taking = tokio::time::timeout(TIDY_WITHIN, screenshot::of_failure(page, secrets));
    let (picture, outlined) = taking.await.ok()?.ok()?;
    files::write_unsynced(path, picture).ok()?;
    failure.screenshot = Some(path.to_owned());
    outlined
}
