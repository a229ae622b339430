//! Asking a person before an agent changes data.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;

use crate::browser::Page;
use crate::domain::address::without_query;
use crate::domain::write::learn::only_asks;
use crate::domain::write::{Channel, Exchange, Outgoing};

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
        if !self.is_needed() {
            return std::future::pending().await;
        }
        loop {
            let Exchange { id, write, .. } = page.next_undecided_write().await;
            // A socket's message has left already.
            let is_allowed = write.channel == Channel::Socket
                || only_asks(None, &write, false)
                || self.is_granted.load(Ordering::Relaxed)
                || self.request(format!("send {}", name_of(&write))).await;
            page.decide_write(id, is_allowed);
        }
    }
}

/// A write as a person is asked about it.
pub fn name_of(write: &Outgoing) -> String {
    let name = format!("{} {}", write.method, without_query(&write.address));
    match write.operation.name.as_str() {
        "" => name,
        operation => format!("{name} ({operation})"),
    }
}
