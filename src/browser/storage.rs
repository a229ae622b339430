//! Cookies and what sites store, in and out.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::dom::{Dom, SiteData};
use super::error::PageError;
use super::page::Page;
use super::state::StorageChanges;
use crate::domain::address::origin_of;
use crate::domain::json::TextFields;

/// A page that has hung, or shows a dialog, must not keep the rest of a profile from being saved.
const ITEMS_WITHIN: Duration = Duration::from_secs(3);

/// An origin, and what it has stored.
pub type OriginData = (String, SiteData);

/// Every cookie, as the protocol describes them.
pub async fn cookies(page: &Page) -> Result<Vec<Value>, PageError> {
    let mut reply = page
        .browser()
        .call("Storage.getCookies", page.in_context(json!({})))
        .await?;
    Ok(serde_json::from_value(reply["cookies"].take()).unwrap_or_default())
}

/// Sets cookies one by one, so that one that the browser refuses does not cost the rest.
pub async fn set_cookies(page: &Page, cookies: Vec<Value>) {
    let browser = page.browser();
    let set = |cookie| {
        browser.call(
            "Storage.setCookies",
            page.in_context(json!({ "cookies": [cookie] })),
        )
    };

    join_all(cookies.into_iter().map(set)).await;
}

/// Fills each origin's storage. The tab visits an empty page there, and no server is asked.
pub async fn fill(page: &Page, origins: &[OriginData]) -> Result<(), PageError> {
    if origins.is_empty() {
        return Ok(());
    }
    page.intercept(|interception| interception.serves_empty_pages = true)
        .await;

    let frame = page.main_frame();
    for (origin, items) in origins {
        page.navigate(origin).await?;
        Dom::new(page, &frame).fill_storage(items).await?;
    }

    page.navigate("about:blank").await?;
    page.intercept(|interception| interception.serves_empty_pages = false)
        .await;
    // Otherwise `go: back` could reach those pages.
    let _ = page
        .tab()?
        .call("Page.resetNavigationHistory", json!({}))
        .await;
    page.state().storage.clear();
    Ok(())
}

/// What the current tab's origin holds, if its page says.
pub async fn of_current_tab(page: &Page) -> Option<OriginData> {
    let origin = origin_of(&page.address());
    // A person's own browser holds data from before, which is no part of the profile.
    if !page.state().host.owns_all_tabs || !origin.starts_with("http") {
        return None;
    }
    let dom = Dom::main(page);
    let reading = tokio::time::timeout(ITEMS_WITHIN, dom.read_storage());
    Some((origin, reading.await.ok()?.ok()?))
}

/// What has been stored by the sites that a browser's restored tabs have been to, and by the site of
/// `first_address`. Session storage belongs to a tab, so each tab visits its own sites' empty pages.
pub async fn of_restored_tabs(
    page: &Page,
    first_address: &str,
) -> Result<Vec<OriginData>, PageError> {
    page.intercept(|interception| interception.serves_empty_pages = true)
        .await;
    let mut found: Vec<OriginData> = Vec::new();
    let count = page.state().tabs.all.len();

    for number in 1..=count {
        if !page.switch_to(number, ITEMS_WITHIN).await {
            continue;
        }
        let tab = page.tab()?;
        // A site's service worker would answer with the site itself.
        tab.call("Network.setBypassServiceWorker", json!({ "bypass": true }))
            .await?;
        let history = tab.call("Page.getNavigationHistory", json!({})).await?;
        let entries = history["entries"].as_array().into_iter().flatten();
        let addresses = entries
            .map(|entry| entry.text("url"))
            .chain([first_address]);
        let origins: BTreeSet<_> = addresses.map(origin_of).collect();

        for origin in origins
            .into_iter()
            .filter(|origin| origin.starts_with("http"))
        {
            page.navigate(&origin).await?;
            let data = Dom::main(page).read_storage().await?;
            match found.iter_mut().find(|(known, _)| *known == origin) {
                Some((_, known)) => known.session.extend(data.session),
                None => found.push((origin, data)),
            }
        }
    }
    Ok(found)
}

/// How each origin's local storage has changed since it was `filled`.
///
/// The browser reports a change some time after the page has made it, and a run may end in between.
/// So the current tab is also asked what it holds.
pub async fn local_storage_changes(
    page: &Page,
    filled: &[OriginData],
) -> HashMap<String, StorageChanges> {
    let origin = origin_of(&page.address());
    let held = held_items(page, &origin).await;
    let mut all = page.state().storage.clone();

    if let Some(held) = held {
        let filled_here = filled.iter().filter(|(own, _)| *own == origin);
        let before = filled_here
            .flat_map(|(_, data)| data.local.clone())
            .collect();
        let reported = all.remove(&origin).unwrap_or_default();
        let changes = completed(reported, &before, &held);
        if changes.cleared || !changes.items.is_empty() {
            all.insert(origin, changes);
        }
    }
    all
}

/// What the current tab holds for an origin, if it says.
async fn held_items(page: &Page, origin: &str) -> Option<HashMap<String, String>> {
    // A person's own browser holds items from before, which are no part of the profile.
    if !page.state().host.owns_all_tabs || !origin.starts_with("http") {
        return None;
    }

    let tab = page.tab().ok()?;
    let id = json!({ "storageId": { "securityOrigin": origin, "isLocalStorage": true } });
    let asking = tab.call("DOMStorage.getDOMStorageItems", id);
    let mut reply = tokio::time::timeout(ITEMS_WITHIN, asking)
        .await
        .ok()?
        .ok()?;
    let items: Vec<(String, String)> = serde_json::from_value(reply["entries"].take()).ok()?;
    Some(items.into_iter().collect())
}

/// Adds the changes that have not been reported yet. An item that was left alone stays out, since
/// another run may have saved a newer value.
fn completed(
    mut changes: StorageChanges,
    before: &HashMap<String, String>,
    held: &HashMap<String, String>,
) -> StorageChanges {
    for (name, value) in &mut changes.items {
        *value = held.get(name).cloned();
    }
    for name in before.keys().chain(held.keys()) {
        if changes.cleared || held.get(name) != before.get(name) {
            changes.items.insert(name.clone(), held.get(name).cloned());
        }
    }
    changes
}
