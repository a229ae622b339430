//! Asking a page for its tables and lists.

use serde::Deserialize;
use serde_json::json;

use super::{Frame, Page, PageError, ReadyElement};
use crate::domain::element::query::Query;
use crate::domain::rows::listing::Listing;

/// What leads to a list's next page.
#[derive(Debug, Deserialize)]
pub struct NextPage {
    /// The control, if it is there and enabled.
    pub node: Option<u32>,
    /// Where it is not there at all: another control that looks like it.
    pub alike: Option<String>,
    /// Whether the page's address says all that there is to say about the list.
    #[serde(default)]
    pub addressed: bool,
}

impl Page {
    /// The rows of a table or list; `None` for any other element.
    pub async fn records(&self, spot: &ReadyElement) -> Result<Option<Listing>, PageError> {
        self.call(&spot.frame, "readRecords", json!([spot.node]))
            .await
    }

    pub async fn attribute(
        &self,
        spot: &ReadyElement,
        name: &str,
    ) -> Result<Option<String>, PageError> {
        self.call(&spot.frame, "readAttribute", json!([spot.node, name]))
            .await
    }

    pub async fn count(&self, frame: &Frame, query: &Query) -> Result<usize, PageError> {
        self.call(frame, "countOf", json!([query])).await
    }

    pub async fn items(&self, frame: &Frame, items: &Query) -> Result<Listing, PageError> {
        self.call(frame, "listItems", json!([items])).await
    }

    /// Whether a listed row is still there as it was.
    pub async fn has_row(
        &self,
        frame: &Frame,
        locator: &serde_json::Value,
    ) -> Result<bool, PageError> {
        self.call(frame, "hasRow", json!([locator])).await
    }

    /// Scrolls toward a list's end. Returns whether anything moved.
    pub async fn scroll_on(&self, frame: &Frame, items: &Query) -> Result<bool, PageError> {
        self.call(frame, "scrollOn", json!([items])).await
    }

    pub async fn next_page(&self, frame: &Frame, control: &Query) -> Result<NextPage, PageError> {
        self.call(frame, "nextPage", json!([control])).await
    }
}
