//! Cookies and local storage, in and out, for profiles.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Page, PageError, StorageChanges};

impl Page {
    /// Every cookie, as the protocol describes them.
    pub async fn cookies(&self) -> Result<Vec<Value>, PageError> {
        let mut reply = self
            .session("")
            .call("Storage.getCookies", self.in_context(json!({})))
            .await?;
        Ok(serde_json::from_value(reply["cookies"].take()).unwrap_or_default())
    }

    /// Sets cookies one by one, so that one that the browser refuses does not cost the rest.
    pub async fn set_cookies(&self, cookies: Vec<Value>) {
        let browser = self.session("");
        let calls: Vec<_> = cookies
            .into_iter()
            .map(|cookie| {
                browser.call(
                    "Storage.setCookies",
                    self.in_context(json!({ "cookies": [cookie] })),
                )
            })
            .collect();
        futures_util::future::join_all(calls).await;
    }

    /// Fills each origin's local storage. The tab visits an empty page there, and no server is asked.
    pub async fn store_locally(
        &self,
        origins: &[(String, Vec<(String, String)>)],
    ) -> Result<(), PageError> {
        if origins.is_empty() {
            return Ok(());
        }
        self.intercept(|interception| interception.blank = true)
            .await;
        let frame = self.main_frame();
        for (origin, items) in origins {
            self.navigate(origin).await?;
            self.until(Duration::from_secs(10), |state| {
                state
                    .frames
                    .get(&frame.0)
                    .filter(|known| known.address.starts_with(origin) && known.context.is_some())
                    .map(drop)
            })
            .await;
            self.call::<Value>(&frame, "storeLocally", json!([items]))
                .await?;
        }
        self.navigate("about:blank").await?;
        self.intercept(|interception| interception.blank = false)
            .await;
        let _ = self
            .tab()?
            .call("Page.resetNavigationHistory", json!({}))
            .await;
        self.state().storage.clear();
        Ok(())
    }

    /// How each origin's local storage has changed since it was filled.
    pub fn storage_changes(&self) -> HashMap<String, StorageChanges> {
        self.state().storage.clone()
    }
}
