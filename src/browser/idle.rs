//! Waiting for a page to go idle, where no recorded effect says what to wait for.

use std::time::{Duration, Instant};

use super::dom::Dom;
use super::error::{OrMoved, PageError};
use super::page::Page;

/// Waits until the current tab has had no request for `idle`, or at most `limit`.
///
/// The document must be quiet too, but for less: it follows its replies at once. One that never
/// stops changing is animating, and is not waited for.
pub async fn wait(page: &Page, idle: Duration, limit: Duration) -> Result<(), PageError> {
    let document_quiet = idle / 3;
    let animating_after = idle * 4;
    let poll_interval = idle / 6;
    let began = Instant::now();

    while began.elapsed() < limit {
        let changes = Dom::main(page)
            .next_frame()
            .await
            .or_moved()?
            .unwrap_or_default();

        let waited = began.elapsed();
        let is_quiet = changes.quiet() >= document_quiet || waited > animating_after;
        if waited >= idle && page.idle_for() >= idle && is_quiet {
            break;
        }
        page.next_event(poll_interval).await;
    }
    Ok(())
}
