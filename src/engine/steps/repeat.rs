//! `repeat_until`: the wait between one round of its steps and the next.

use std::time::{Duration, Instant};

use crate::browser::{Dom, frames, idle};
use crate::domain::element::query::Query;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::Target;
use crate::domain::timing::{IDLE_TO_READ, IDLE_WITHIN, POLL_INTERVAL};
use crate::domain::words::{count, duration};
use crate::domain::write::Request;
use crate::engine::context::StepContext;

const DEFAULT_INTERVAL: Duration = Duration::from_secs(5);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5 * 60);

pub struct Repetition<'a> {
    until: &'a Target,
    every: Duration,
    began: Instant,
    rounds: usize,
}

impl<'a> Repetition<'a> {
    pub fn new(until: &'a Target, every: Option<Duration>) -> Self {
        Self {
            until,
            every: every.unwrap_or(DEFAULT_INTERVAL),
            began: Instant::now(),
            rounds: 0,
        }
    }

    /// Waits until the next round is due, which the first is at once. Gives `false` as soon as the
    /// target is there.
    pub async fn needs_round(&mut self, context: &StepContext<'_>) -> Outcome<bool> {
        let timeout = context.step().timeout.unwrap_or(DEFAULT_TIMEOUT);
        let pause = if self.rounds == 0 {
            Duration::ZERO
        } else {
            self.every
        };
        let due = Instant::now() + pause;
        idle::wait(context.page, IDLE_TO_READ, IDLE_WITHIN).await?;

        while !self.has_come(context).await? {
            if self.began.elapsed() > timeout {
                return Err(self.never_came(context));
            }
            if Instant::now() >= due {
                self.rounds += 1;
                return Ok(true);
            }
            tokio::time::sleep(POLL_INTERVAL.max(self.every / 20)).await;
        }
        Ok(false)
    }

    /// A control that is still disabled is not ready.
    async fn has_come(&self, context: &StepContext<'_>) -> Outcome<bool> {
        let step = context.step();
        let Some(frame) = frames::one_named(context.page, step.frame.as_deref()).await? else {
            return Ok(false);
        };
        let query = Query::written(self.until, step.within.as_ref(), context.values());
        let found = Dom::new(context.page, &frame).present(&query).await?;
        Ok(found.is_some_and(|element| !element.is_disabled))
    }

    fn never_came(&self, context: &StepContext<'_>) -> Box<Failure> {
        let message = format!(
            "{} did not come in {} and {}",
            self.until.rendered(context.values()),
            duration(self.began.elapsed().as_millis() as u64),
            count(self.rounds, "round")
        );
        Failure::new(FailureKind::Expectation, message)
            .hint("See the screenshot. If the site is just slow, raise the step's `timeout`.")
    }

    pub fn summary(&self) -> String {
        count(self.rounds, "round")
    }
}

/// The failure for a write that one of the repeated steps tried to send.
pub fn would_write(write: &Request) -> Box<Failure> {
    let message = format!("a step inside `repeat_until` would send {write}; it was not sent");
    Failure::new(FailureKind::WriteDiffers, message)
        .hint("If that request only asks, give its step `changes: false`.")
}
