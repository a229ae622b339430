//! Waiting for a page to go idle, where no recorded effect says what to wait for.

use std::time::{Duration, Instant};

use super::dom::Dom;
use super::error::{OrMoved, PageError};
use super::page::Page;
use super::tabs::Frame;
use crate::domain::timing::{POLL_INTERVAL, SLOW_SERVER_FACTOR};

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

/// Waits until a frame's content is whole, so that a list in it can be read to its end: its
/// document has arrived, no reply is half read, and it has stopped growing.
///
/// Returns `false` if the document is still arriving long after `limit`. A page that keeps growing
/// or streaming past `limit` is a live feed, and is taken as it stands.
pub async fn until_whole(page: &Page, frame: &Frame, limit: Duration) -> Result<bool, PageError> {
    let began = Instant::now();
    loop {
        let changes = Dom::new(page, frame).next_frame().await.or_moved()?;
        let changes = changes.unwrap_or_default();
        let tab = page.current_tab();
        let is_receiving = page.state().network.is_receiving(tab);

        let may_get_more = (changes.is_growing || is_receiving) && began.elapsed() < limit;
        if !changes.is_arriving && !may_get_more {
            return Ok(true);
        }
        if began.elapsed() > limit * SLOW_SERVER_FACTOR {
            return Ok(false);
        }
        page.next_event(POLL_INTERVAL).await;
    }
}
