//! Keeps a row's mark in the ledger in step with its run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use serde_json::json;

use crate::app::run::Run;
use crate::domain::report::Outcome;
use crate::engine::Progress;
use crate::store::history::{Entry, RowResult};
use crate::store::ledger::{Ledger, Mark};

/// Observes a row's run, and marks its key as begun before the first step that changes data.
pub struct RowClaim {
    ledger: Arc<dyn Ledger>,
    list: String,
    key: String,
    /// Whether this run set the mark. In a fleet, another run may have been first.
    is_held: AtomicBool,
}

impl RowClaim {
    pub fn new(ledger: Arc<dyn Ledger>, list: String, key: String) -> Self {
        Self {
            ledger,
            list,
            key,
            is_held: AtomicBool::new(false),
        }
    }

    /// Runs the row, and marks how it ended. An uncertain row stays marked as begun.
    pub async fn run(self, mut run: Run, stop: impl Future<Output = ()>) -> Outcome<Entry> {
        let is_dry_run = run.options.mode.dry_run;
        let claim = Arc::new(self);
        run.options.observers.push(claim.clone());

        let entry = run.execute_until(stop).await;
        if is_dry_run {
            return Ok(entry);
        }

        // The row's number is no part of its key, and is filled in when the mark is read.
        let result = RowResult::of(0, &entry.report);
        if result.is_done() {
            claim.mark(Some(Mark::Done(json!(result)))).await?;
        } else if !entry.report.changed_data && claim.is_held.load(Ordering::Relaxed) {
            // Nothing was changed after all, so the row may be tried again.
            claim.mark(None).await?;
        }
        Ok(entry)
    }

    async fn mark(&self, mark: Option<Mark>) -> Outcome<()> {
        self.ledger.mark(&self.list, &self.key, mark).await
    }
}

impl Progress for RowClaim {
    fn changing(&self) -> BoxFuture<'_, Outcome<()>> {
        Box::pin(async move {
            self.mark(Some(Mark::Begun)).await?;
            self.is_held.store(true, Ordering::Relaxed);
            Ok(())
        })
    }
}
