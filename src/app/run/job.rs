//! What one of a batch's jobs hands from row to row: a tab with the browser's cache, and a sign-in.
//!
//! A run that is no row has a job of its own, which hands nothing on.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::open_page::OpenPage;
use super::options::RunOptions;
use super::recent_cache::RecentCache;
use crate::browser::{Page, PageError, WritePolicy, reuse};
use crate::domain::report::{FailureKind, Outcome, Report};
use crate::domain::routine::{Routine, opening};
use crate::domain::rows::traces::EndedRow;
use crate::engine::{KeptSignIn, RunValues, SharedSignIn, SignInEnding};
use crate::sys::sync::lock;

/// Clearing takes milliseconds. A page that holds it up is closed instead.
const CLEAR_WITHIN: Duration = Duration::from_secs(3);
/// A site that has taken none of so many fresh sign-ins in a row never will.
const MOST_LOST_SIGN_INS: usize = 3;

/// A batch's jobs that have no row at the moment.
#[derive(Default)]
pub struct IdleJobs(Mutex<Vec<Job>>);

impl IdleJobs {
    pub async fn close(&self, options: &RunOptions) {
        let jobs = std::mem::take(&mut *lock(&self.0));
        for mut job in jobs {
            job.close_page(options).await;
        }
    }
}

#[derive(Default)]
pub struct Job {
    /// Where it goes when its row ends.
    returns_to: Option<Arc<IdleJobs>>,
    /// A page that has been cleared.
    page: Option<OpenPage>,
    /// Who its last row signed in as.
    identity: BTreeMap<String, String>,
    sign_in: Option<KeptSignIn>,
    lost_sign_ins: usize,
    pub cache: RecentCache,
}

impl Job {
    /// An idle job, with as much as this run may share of it, or else a new one.
    pub async fn take(
        idle: Option<Arc<IdleJobs>>,
        options: &RunOptions,
        routine: &Routine,
        values: &RunValues,
    ) -> Self {
        let taken = idle.as_ref().and_then(|idle| lock(&idle.0).pop());
        let mut job = taken.unwrap_or_default();

        let identity = opening::identity_of(routine, &values.values);
        if identity != job.identity {
            job.close_page(options).await;
            job = Self {
                identity,
                cache: job.cache,
                ..Self::default()
            };
        }
        if let Some(opened) = &job.page
            && !opened.is_in_current_browser(options).await
        {
            job.close_page(options).await;
        }
        job.returns_to = idle;
        job
    }

    /// A page for the run, which is signed in if the job is.
    pub async fn open(
        &mut self,
        options: &RunOptions,
        routine: &Routine,
        values: &RunValues,
    ) -> Outcome<OpenPage> {
        let opened = match self.page.take() {
            Some(opened) => opened,
            None => OpenPage::open(options, routine, values).await?,
        };
        // A profile brings its own sign-in, which other jobs may have renewed.
        if let Some(kept) = &self.sign_in
            && routine.profile.is_none()
            && kept.data.give_to(&opened.page).await.is_err()
        {
            opened.close(options).await;
            self.sign_in = None;
            return Box::pin(self.open(options, routine, values)).await;
        }

        if let Some(bounds) = &options.bounds {
            opened.page.set_limits(bounds.limits());
        }
        Ok(opened)
    }

    pub fn shared_sign_in(&self, routine: &Routine) -> Option<SharedSignIn> {
        let may_share = self.returns_to.is_some() && self.lost_sign_ins < MOST_LOST_SIGN_INS;
        SharedSignIn::of(routine, self.sign_in.clone()).filter(|_| may_share)
    }

    /// Drops a sign-in that the site did not take, so that the row can begin again.
    pub async fn sign_out(&mut self, options: &RunOptions, opened: OpenPage) {
        self.sign_in = None;
        self.lost_sign_ins += 1;
        opened.close(options).await;
    }

    /// Closes the page, or clears it for the next row.
    pub async fn end(
        mut self,
        options: &RunOptions,
        routine: &Routine,
        opened: OpenPage,
        ending: SignInEnding,
        report: &Report,
    ) {
        let Some(idle) = self.returns_to.take() else {
            return opened.close(options).await;
        };
        match ending {
            SignInEnding::Kept(kept) => self.sign_in = Some(kept),
            SignInEnding::Resumed => self.lost_sign_ins = 0,
            SignInEnding::Unshared | SignInEnding::Lost => {}
        }
        // The server's session may hold a part of a row that failed halfway, such as a cart.
        let failure = report.error.as_ref().map(|failure| failure.kind);
        let is_half_done = failure.is_some() && report.changed_data;
        if is_half_done
            || failure == Some(FailureKind::NeedsSignIn)
            || self.lost_sign_ins >= MOST_LOST_SIGN_INS
        {
            self.sign_in = None;
        }

        // What a document sends as it goes belongs to no row.
        let page = &opened.page;
        page.set_write_policy(WritePolicy::Drop);
        page.begin_observing(Vec::new());

        if let Some(kept) = &mut self.sign_in {
            let row = EndedRow::new(values_of_row(options, &self.identity), report.passed());
            if !is_done_in_time(kept.data.follow(page, &row)).await {
                self.sign_in = None;
            }
        }
        let may_keep_page =
            !may_have_other_users_pages(routine, page) && reuse::can_be_cleared(page);
        if may_keep_page && is_done_in_time(reuse::clear(page)).await {
            self.page = Some(opened);
        } else {
            opened.close(options).await;
        }
        lock(&idle.0).push(self);
    }

    async fn close_page(&mut self, options: &RunOptions) {
        if let Some(opened) = self.page.take() {
            opened.close(options).await;
        }
    }
}

/// The values that a row has brought, as opposed to those that all rows share.
fn values_of_row<'a>(options: &'a RunOptions, identity: &BTreeMap<String, String>) -> Vec<&'a str> {
    let shared = (options.row.as_ref()).and_then(|row| row.shared_inputs.as_ref());
    let is_own = |name: &String| {
        !identity.contains_key(name) && !shared.is_some_and(|shared| shared.contains_key(name))
    };
    let inputs = options.arguments.inputs.iter();
    inputs
        .filter(|(name, _)| is_own(name))
        .map(|(_, value)| value.as_str())
        .collect()
}

/// A job's identity covers only the opening sign-in. At any other, each row may name another user.
fn may_have_other_users_pages(routine: &Routine, page: &Page) -> bool {
    match opening::end_of_sign_in(routine) {
        Some(end) => routine.steps[end..].iter().any(|step| step.sign_in),
        None => page.has_typed_password(),
    }
}

async fn is_done_in_time(work: impl Future<Output = Result<(), PageError>>) -> bool {
    matches!(tokio::time::timeout(CLEAR_WITHIN, work).await, Ok(Ok(())))
}
