//! A request or a response that the browser has paused, and the ways to deal with it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::cdp::CdpSession;
use crate::domain::json::TextFields;

pub struct Paused {
    pub session: CdpSession,
    pub id: String,
    /// In place of the request's own.
    headers: Option<Vec<Value>>,
}

impl Paused {
    pub fn new(session: CdpSession, id: String) -> Self {
        Self {
            session,
            id,
            headers: None,
        }
    }

    /// Has the request go to the site, whatever the browser's cache holds.
    pub fn bypass_cache(&mut self, request: &Value) {
        const NAME: &str = "cache-control";
        let own = request["headers"].as_object().into_iter().flatten();
        let others = own.filter(|(name, _)| !name.eq_ignore_ascii_case(NAME));

        let mut headers = vec![json!({ "name": NAME, "value": "no-cache" })];
        headers.extend(others.map(|(name, value)| json!({ "name": name, "value": value })));
        self.headers = Some(headers);
    }

    pub fn resume(&self) {
        self.resume_with(json!({}));
    }

    /// Lets a request go, and has its response paused in turn.
    pub fn resume_until_reply(&self) {
        self.resume_with(json!({ "interceptResponse": true }));
    }

    fn resume_with(&self, mut params: Value) {
        params["requestId"] = self.id.as_str().into();
        if let Some(headers) = &self.headers {
            params["headers"] = json!(headers);
        }
        self.session.post("Fetch.continueRequest", params);
    }

    /// Drops it. `Aborted`, unlike any other reason, leaves the page as it is.
    pub fn abort(&self) {
        self.fail("Aborted");
    }

    pub fn fail(&self, reason: &str) {
        self.session.post(
            "Fetch.failRequest",
            json!({ "requestId": self.id, "errorReason": reason }),
        );
    }

    pub fn answer_with_empty_page(&self) {
        self.answer(
            &[json!({ "name": "content-type", "value": "text/html" })],
            // With no icon of its own, the browser would ask the site for one.
            b"<link rel=icon href=data:,>",
        );
    }

    /// Answers a request with a page. The site hears nothing.
    pub fn answer(&self, headers: &[Value], body: &[u8]) {
        let reply = json!({
            "requestId": self.id,
            "responseCode": 200,
            "responseHeaders": headers,
            "body": BASE64_STANDARD.encode(body),
        });
        self.session.post("Fetch.fulfillRequest", reply);
    }

    /// A paused response's body. The page still gets it, once the response is resumed.
    pub async fn body(&self) -> Option<Vec<u8>> {
        let params = json!({ "requestId": self.id });
        let reply = self
            .session
            .call("Fetch.getResponseBody", params)
            .await
            .ok()?;
        if reply["base64Encoded"] != true {
            return Some(reply.text("body").into());
        }
        BASE64_STANDARD.decode(reply.text("body")).ok()
    }

    pub async fn text(&self) -> Option<String> {
        Some(String::from_utf8_lossy(&self.body().await?).into_owned())
    }
}

/// One of a paused response's headers, or nothing.
pub fn header<'a>(params: &'a Value, name: &str) -> &'a str {
    let mut headers = params["responseHeaders"].as_array().into_iter().flatten();
    let found = headers.find(|header| header.text("name").eq_ignore_ascii_case(name));
    found.map_or("", |header| header.text("value"))
}
