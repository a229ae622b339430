//! Finds the API reply that a value on the page came from, so that the recorder can suggest an
//! `http` step.

use std::time::Duration;

use serde_json::{Value, json};

use super::page::Page;
use crate::domain::address::without_query;
use crate::domain::json::TextFields;

/// This is only advice, so a busy page must not hold up the recording for it.
const BODY_WITHIN: Duration = Duration::from_millis(300);

pub struct JsonSource {
    pub address: String,
    /// As an `http` step's `keep` writes it.
    pub path: String,
}

/// The latest of the current tab's JSON replies that holds a text which the page shows.
pub async fn find(page: &Page, shown: &str) -> Option<JsonSource> {
    let session = page.tab().ok()?;
    let replies = page.state().json_replies.clone();

    for reply in replies
        .iter()
        .filter(|reply| reply.tab == page.current_tab())
    {
        let asking = session.call(
            "Network.getResponseBody",
            json!({ "requestId": reply.request_id }),
        );
        let Ok(fetched) = tokio::time::timeout(BODY_WITHIN, asking).await.ok()? else {
            continue;
        };

        let body = serde_json::from_str(fetched.text("body")).unwrap_or_default();
        if let Some(path) = path_to(&body, shown) {
            return Some(JsonSource {
                address: without_query(&reply.address).to_owned(),
                path: path.trim_start_matches('.').to_owned(),
            });
        }
    }
    None
}

fn path_to(value: &Value, shown: &str) -> Option<String> {
    match value {
        // A single character would match by chance.
        Value::String(text) if text.len() > 1 && text.trim() == shown => Some(String::new()),
        Value::Number(number) if number.as_f64() == amount_in(shown) => Some(String::new()),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| Some(format!("[{index}]{}", path_to(item, shown)?))),
        Value::Object(fields) => fields
            .iter()
            .find_map(|(name, field)| Some(format!(".{name}{}", path_to(field, shown)?))),
        _ => None,
    }
}

/// The number in a text such as "$1,200.50".
fn amount_in(shown: &str) -> Option<f64> {
    shown
        .replace(|letter| !matches!(letter, '0'..='9' | '.' | '-'), "")
        .parse()
        .ok()
}
