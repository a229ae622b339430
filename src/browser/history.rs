//! A tab's history: moving in it, and telling where a navigation ended.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::cdp::CdpError;
use super::error::PageError;
use super::events::PageEvent;
use super::page::Page;
use super::posted::PostedPage;
use super::state::State;
use super::tabs::Cause;
use crate::domain::address::address_pattern;
use crate::domain::json::TextFields;
use crate::domain::routine::Go;

/// For a moment around each navigation the browser refuses to list the history, so it is asked
/// again this often, this far apart.
const MOST_RETRIES: usize = 50;
const RETRY_AFTER: Duration = Duration::from_millis(10);

pub struct Entry {
    id: i64,
    pub address: String,
}

#[derive(Default)]
pub struct History {
    pub entries: Vec<Entry>,
    /// The index of the entry that the tab is at.
    pub current: usize,
}

pub async fn of_tab(page: &Page, tab: usize) -> Result<History, PageError> {
    let session = page
        .state()
        .tabs
        .get(tab)
        .ok_or(PageError::NoTab)?
        .session
        .clone();

    let ask = || session.call("Page.getNavigationHistory", json!({}));
    let mut reply = ask().await;
    for _ in 0..MOST_RETRIES {
        if !matches!(reply, Err(CdpError::Refused { .. })) {
            break;
        }
        tokio::time::sleep(RETRY_AFTER).await;
        reply = ask().await;
    }
    let reply = reply?;

    let entries = reply["entries"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|entry| {
            Some(Entry {
                id: entry["id"].as_i64()?,
                address: entry.text("url").to_owned(),
            })
        });
    let current = reply["currentIndex"].as_u64().unwrap_or_default() as usize;
    Ok(History {
        entries: entries.collect(),
        current,
    })
}

/// Moves in the current tab's history. Returns whether there was a page to move to.
pub async fn go(page: &Page, go: Go) -> Result<bool, PageError> {
    let offset = match go {
        Go::Back => -1,
        Go::Forward => 1,
        Go::Reload => {
            page.tab()?.call("Page.reload", json!({})).await?;
            return Ok(true);
        }
    };

    let history = of_tab(page, page.current_tab()).await?;
    let index = history.current.checked_add_signed(offset);
    let Some(entry) = index.and_then(|index| history.entries.get(index)) else {
        return Ok(false);
    };
    page.tab()?
        .call(
            "Page.navigateToHistoryEntry",
            json!({ "entryId": entry.id }),
        )
        .await?;
    Ok(true)
}

/// The current tab's document, if it was the reply to a form and has been kept.
pub fn posted_page(page: &Page) -> Option<Arc<PostedPage>> {
    let tab = page.current_tab();
    page.state().tabs.get(tab)?.posted.clone()
}

/// Shows such a page again. Gives the browser's error, if there is one.
pub async fn return_to(page: &Page, kept: &Arc<PostedPage>) -> Result<Option<String>, PageError> {
    page.state().interception.returning_to = Some(kept.clone());
    let error = page.navigate(&kept.address).await;
    page.state().interception.returning_to = None;
    error
}

/// Waits, for `limit` at most, until a tab has reached another address since observing began.
pub async fn wait_for_arrival(page: &Page, limit: Duration) {
    let arrived = |state: &mut State| {
        state
            .events()
            .any(|event| matches!(event, PageEvent::Arrived { .. }))
            .then_some(())
    };
    page.until(limit, arrived).await;
}

/// Whether the last address that was opened led to another page.
pub fn was_redirected(page: &Page) -> bool {
    let entered = page.state().events().find_map(|event| match event {
        PageEvent::Arrived {
            cause: Cause::Entered(address),
            ..
        } => Some(address.clone()),
        _ => None,
    });
    entered.is_some_and(|entered| address_pattern(&entered) != address_pattern(&page.address()))
}
