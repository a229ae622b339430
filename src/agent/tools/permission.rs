//! Asking a person before an agent changes data.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;

use crate::browser::Page;
use crate::domain::timing::POLL_INTERVAL;

/// Asks a person whether the agent may do something.
pub type Ask = Arc<dyn Fn(String) -> BoxFuture<'static, bool> + Send + Sync>;

/// The person's permission for one action. One yes covers all of that action's writes.
pub struct Permission {
    /// With none, nobody needs to agree.
    ask: Option<Ask>,
    is_granted: AtomicBool,
}

impl Permission {
    pub fn new(ask: Option<Ask>) -> Self {
        Self {
            ask,
            is_granted: AtomicBool::new(false),
        }
    }

    pub fn is_needed(&self) -> bool {
        self.ask.is_some()
    }

    /// Asks whether the agent may do something, such as "click the link".
    pub async fn request(&self, action: String) -> bool {
        let Some(ask) = &self.ask else { return true };
        let is_granted = ask(action).await;
        self.is_granted.store(is_granted, Ordering::Relaxed);
        is_granted
    }

    /// Does some work, and meanwhile asks about each write that the browser holds back.
    ///
    /// The two must go on at once: input that starts a write gets no reply from the browser until
    /// that write is released.
    pub async fn supervise<T>(&self, page: &Page, work: impl Future<Output = T>) -> T {
        tokio::select! {
            result = work => result,
            never = self.decide_held_writes(page) => match never {},
        }
    }

    async fn decide_held_writes(&self, page: &Page) -> std::convert::Infallible {
        loop {
            if self.is_needed()
                && let Some(request) = page.undecided_write()
            {
                let is_allowed = self.is_granted.load(Ordering::Relaxed)
                    || self.request(format!("send {request}")).await;
                page.decide_writes(is_allowed);
            }
            page.next_event(POLL_INTERVAL).await;
        }
    }
}
