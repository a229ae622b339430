//! Readies a tab for a batch's next row. It keeps the sign-in and the cached scripts, styles and
//! pictures, and nothing else that the last row left.

use serde_json::{Value, json};

use super::dom::Dom;
use super::error::PageError;
use super::intercept::EMPTY_PAGE_PATH;
use super::page::Page;
use super::storage::{self, OriginData};
use crate::domain::address::origin_of;
use crate::domain::json::TextFields;
use crate::domain::rows::traces::{Carried, EndedRow, Place};

/// What tells one cookie from another.
const COOKIE_IDENTITY: [&str; 4] = ["name", "domain", "path", "partitionKey"];

/// What the browser held just after a sign-in. It has no `Debug`, since that is a credential.
#[derive(Clone)]
pub struct SignInData {
    cookies: Vec<Value>,
    pub storage: OriginData,
}

impl SignInData {
    /// Gives nothing for a page that can't be asked.
    pub async fn of(page: &Page) -> Option<Self> {
        Some(Self {
            cookies: storage::cookies(page).await.ok()?,
            storage: storage::of_current_tab(page).await?,
        })
    }

    /// Takes in what a row has made of each item. One that it has removed stays away, and none is
    /// added.
    pub async fn follow(&mut self, page: &Page, row: &EndedRow) -> Result<(), PageError> {
        let (origin, kept) = &mut self.storage;
        if origin_of(&page.address()) != *origin {
            visit_empty_page(page, origin).await?;
        }
        let cookies = storage::cookies(page).await?;
        let now = Dom::main(page).read_storage().await?;

        for (kept, now) in [
            (&mut kept.local, now.local),
            (&mut kept.session, now.session),
        ] {
            follow_items(kept, &now, |(name, original), (other, now)| {
                (name == other).then(|| row.carries(original, now, Place::Storage))
            });
        }
        kept.databases.retain(|kept| now.databases.contains(kept));
        follow_items(&mut self.cookies, &cookies, |kept, now| {
            let is_same = COOKIE_IDENTITY.iter().all(|part| kept[part] == now[part]);
            is_same.then(|| row.carries(kept.text("value"), now.text("value"), Place::Cookie))
        });
        Ok(())
    }

    /// Puts it into a page that is new, or has been cleared. The tab ends on an empty page.
    pub async fn give_to(&self, page: &Page) -> Result<(), PageError> {
        let (origin, data) = &self.storage;
        if page.address() != empty_page_of(origin) {
            visit_empty_page(page, origin).await?;
        }
        storage::set_cookies(page, self.cookies.clone()).await;
        Dom::main(page).fill_storage(data).await
    }
}

/// `carried` gives nothing for two different items.
fn follow_items<T: Clone>(
    kept: &mut Vec<T>,
    current: &[T],
    carried: impl Fn(&T, &T) -> Option<Carried>,
) {
    let follow = |item: T| match current
        .iter()
        .find_map(|now| Some((carried(&item, now)?, now)))?
    {
        (Carried::Renewed, now) => Some(now.clone()),
        (Carried::Original, _) => Some(item),
        (Carried::Nothing, _) => None,
    };
    *kept = kept.drain(..).filter_map(follow).collect();
}

/// Whether all that the page's sites have kept is within reach. A service worker, another tab and
/// another origin's frame each have state that is not.
pub fn can_be_cleared(page: &Page) -> bool {
    page.tabs_opened() == 1 && page.tab().is_ok() && !page.state().footprint.is_out_of_reach
}

/// Ends the page's document, and deletes its cookies, its storage and its history.
pub async fn clear(page: &Page) -> Result<(), PageError> {
    let tab = page.tab()?;
    let origins = page.state().footprint.origins.clone();
    for origin in origins {
        visit_empty_page(page, &origin).await?;
        let kinds = "indexeddb,cache_storage,file_systems";
        let params = json!({ "origin": origin, "storageTypes": kinds });
        let clearing = tab.call("Storage.clearDataForOrigin", params);
        Dom::main(page).clear_storage().await?;
        clearing.await?;
    }

    let cookies = page.in_context(json!({}));
    page.browser().call("Storage.clearCookies", cookies).await?;
    tab.call("Page.resetNavigationHistory", json!({})).await?;
    page.begin_afresh();
    Ok(())
}

fn empty_page_of(origin: &str) -> String {
    format!("{origin}{EMPTY_PAGE_PATH}")
}

/// The site hears nothing of it.
async fn visit_empty_page(page: &Page, origin: &str) -> Result<(), PageError> {
    let address = empty_page_of(origin);
    page.navigate(&address).await?;
    match page.address() == address {
        true => Ok(()),
        false => Err(PageError::Moved),
    }
}
