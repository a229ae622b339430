//! One warm browser for many runs, replaced when it has crashed, hung or grown old.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use tokio::sync::Mutex;

use super::{Browser, BrowserError, Source};
use crate::domain::routine::Settings;

/// A browser that takes longer than this to say its version has hung.
const ANSWER_WITHIN: Duration = Duration::from_secs(10);
/// A browser grows as it is used, so it is retired after this many runs, and ends with the last of them.
const MOST_RUNS: u32 = 200;

pub struct Pool {
    source: Source,
    current: Mutex<Option<(Arc<Browser>, u32)>>,
}

impl Pool {
    pub fn new(source: Source) -> Arc<Self> {
        Arc::new(Self {
            source,
            current: Mutex::default(),
        })
    }

    /// A browser that answers.
    pub async fn get(&self) -> Result<Arc<Browser>, BrowserError> {
        let mut current = self.current.lock().await;
        if let Some((browser, runs)) = current.take().filter(|(_, runs)| *runs < MOST_RUNS) {
            if let Ok(Ok(_)) =
                tokio::time::timeout(ANSWER_WITHIN, browser.session.send(GetVersionParams {})).await
            {
                return Ok(current.insert((browser, runs + 1)).0.clone());
            }
            // That also frees the runs that are waiting on it.
            browser.launched.iter().for_each(super::Launched::kill);
        }
        Ok(current
            .insert((
                Arc::new(Browser::start(&self.source, &Settings::default()).await?),
                1,
            ))
            .0
            .clone())
    }
}
