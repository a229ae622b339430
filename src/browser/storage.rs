//! Cookies and local storage, in and out.

use std::collections::HashMap;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::dom::Dom;
use super::error::PageError;
use super::page::Page;
use super::state::StorageChanges;

/// An origin, and the names and values in its local storage.
pub type OriginItems = (String, Vec<(String, String)>);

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

/// Fills each origin's local storage. The tab visits an empty page there, and no server is asked.
pub async fn fill_local_storage(page: &Page, origins: &[OriginItems]) -> Result<(), PageError> {
    if origins.is_empty() {
        return Ok(());
    }
    page.intercept(|interception| interception.serves_empty_pages = true)
        .await;

    let frame = page.main_frame();
    for (origin, items) in origins {
        page.navigate(origin).await?;
        Dom::new(page, &frame).fill_local_storage(items).await?;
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

/// How each origin's local storage has changed since it was filled.
pub fn local_storage_changes(page: &Page) -> HashMap<String, StorageChanges> {
    page.state().storage.clone()
}
