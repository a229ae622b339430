//! Keeps a page that came as the reply to a form, so that a loop can return to its list.
//!
//! Its address alone gives another page. The browser's history gives it back only if the site lets
//! it be cached, and posting the form again could repeat a change.

use serde_json::Value;

use super::paused::{Paused, header};
use crate::domain::json::TextFields;

/// These speak of one transfer, or would undo what has happened since.
const PASSING_HEADERS: [&str; 5] = [
    "content-length",
    "content-encoding",
    "transfer-encoding",
    "set-cookie",
    "clear-site-data",
];

pub struct PostedPage {
    pub address: String,
    headers: Vec<Value>,
    body: Vec<u8>,
}

impl PostedPage {
    /// Whether a paused response for a tab's own document is such a page.
    pub fn is_in(params: &Value) -> bool {
        params["request"]["method"] == "POST"
            && params["responseStatusCode"] == 200
            && header(params, "content-type").contains("html")
            && !header(params, "content-disposition").starts_with("attachment")
    }

    pub async fn read(paused: &Paused, params: &Value) -> Option<Self> {
        let mut headers = params["responseHeaders"].as_array()?.clone();
        headers.retain(|header| {
            !PASSING_HEADERS.contains(&header.text("name").to_lowercase().as_str())
        });
        Some(Self {
            address: params["request"].text("url").to_owned(),
            headers,
            body: paused.body().await?,
        })
    }

    pub fn serve(&self, paused: &Paused) {
        paused.answer(&self.headers, &self.body);
    }
}

/// Such a page, while it waits in the browser to be read.
pub struct UnreadPage {
    pub tab: usize,
    pub paused: Paused,
    pub params: Value,
}
