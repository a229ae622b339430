//! One warm browser for many runs, replaced when it has crashed, hung or grown old.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::Mutex;

use super::browser::{Browser, Source};
use super::error::BrowserError;
use super::flags::BackForwardCache;
use crate::domain::routine::Settings;

/// A browser that takes longer than this to say its version has hung.
const ANSWER_WITHIN: Duration = Duration::from_secs(10);
/// A browser grows as it is used, so it is retired after this many runs, and ends with the last.
const MOST_RUNS: u32 = 200;

struct Warm {
    browser: Arc<Browser>,
    runs: u32,
}

pub struct Pool {
    source: Source,
    cache: BackForwardCache,
    current: Mutex<Option<Warm>>,
}

impl Pool {
    /// For any routine.
    pub fn new(source: Source) -> Arc<Self> {
        Self::with(source, BackForwardCache::On)
    }

    pub fn with(source: Source, cache: BackForwardCache) -> Arc<Self> {
        Arc::new(Self {
            source,
            cache,
            current: Mutex::default(),
        })
    }

    pub fn is_headless(&self) -> bool {
        matches!(self.source, Source::Headless)
    }

    /// A browser that answers.
    pub async fn get(&self) -> Result<Arc<Browser>, BrowserError> {
        let mut current = self.current.lock().await;

        if let Some(Warm { browser, runs }) = current.take().filter(|warm| warm.runs < MOST_RUNS) {
            if answers(&browser).await {
                *current = Some(Warm {
                    browser: browser.clone(),
                    runs: runs + 1,
                });
                return Ok(browser);
            }
            // That also frees the runs that are waiting on it.
            browser.kill();
        }

        let browser = Browser::start_with(&self.source, &Settings::default(), self.cache).await?;
        let browser = Arc::new(browser);
        *current = Some(Warm {
            browser: browser.clone(),
            runs: 1,
        });
        Ok(browser)
    }
}

async fn answers(browser: &Browser) -> bool {
    let asking = browser.session.call("Browser.getVersion", json!({}));
    matches!(tokio::time::timeout(ANSWER_WITHIN, asking).await, Ok(Ok(_)))
}
