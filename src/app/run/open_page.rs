//! Gets a run a page, in a browser that is new, warm or the person's own.

use std::sync::Arc;

use tempfile::TempDir;

use super::options::RunOptions;
use crate::browser::launch::{BackForwardCache, Browser, Source};
use crate::browser::{Page, downloads};
use crate::domain::report::Outcome;
use crate::domain::routine::{Action, Routine, Step};
use crate::engine::RunValues;

/// A run's page, with the browser behind it unless the routine needs none.
pub struct OpenPage {
    pub page: Page,
    browser: Option<Arc<Browser>>,
    /// Holds downloads until they are whole.
    _staging: Option<TempDir>,
}

impl OpenPage {
    pub async fn open(
        options: &RunOptions,
        routine: &Routine,
        values: &RunValues,
    ) -> Outcome<Self> {
        if !routine.steps.iter().all(Step::is_browserless) {
            return Self::in_browser(options, routine, values).await;
        }
        Ok(Self {
            page: Page::absent(),
            browser: None,
            _staging: None,
        })
    }

    async fn in_browser(
        options: &RunOptions,
        routine: &Routine,
        values: &RunValues,
    ) -> Outcome<Self> {
        // A running browser keeps its own way with downloads unless the routine needs them.
        let may_download = |step: &Step| {
            step.then.download.is_some()
                || matches!(step.action, Action::Do(_) | Action::Capture(..))
        };
        let mut staging = None;
        if !options.is_attached() || routine.steps.iter().any(may_download) {
            staging = Some(downloads::staging_folder(
                &options.workspace.runs().join("downloads"),
            )?);
        }

        let mut setup = values.setup(routine);
        setup.records = options.attendant.is_some();
        setup.downloads = staging.as_ref().map(|folder| folder.path().to_owned());
        // A saved sign-in or a proxy must not leak into a person's own browser.
        let could_leak = routine.profile.is_some() || routine.browser.proxy.is_some();
        // The daemon's browser has no window.
        let pool = options
            .pool
            .as_ref()
            .filter(|pool| !(routine.browser.headed && pool.is_headless()));
        // A context of its own keeps what sites store in memory, which is faster than the disk.
        let source = options.source_for(routine);
        setup.isolated = pool.is_some()
            || matches!(source, Source::Headless)
            || (options.is_attached() && could_leak);

        let browser = match pool {
            Some(pool) => pool.get().await?,
            None => {
                let cache = BackForwardCache::for_routine(routine);
                Arc::new(Browser::start_with(&source, &routine.browser, cache).await?)
            }
        };
        let page = Page::open(&browser, setup).await?;
        Ok(Self {
            page,
            browser: Some(browser),
            _staging: staging,
        })
    }

    /// Whether it is in the browser that a new page would get. A pool replaces its own in time.
    pub async fn is_in_current_browser(&self, options: &RunOptions) -> bool {
        let (Some(own), Some(pool)) = (&self.browser, &options.pool) else {
            return false;
        };
        pool.get()
            .await
            .is_ok_and(|current| Arc::ptr_eq(own, &current))
    }

    pub async fn close(self, options: &RunOptions) {
        if options.is_attached() || options.pool.is_some() {
            self.page.close().await;
        }
        // A pool's browser is closed by the last run that has it.
        if let Some(browser) = self.browser.and_then(Arc::into_inner) {
            browser.close().await;
        }
    }
}
