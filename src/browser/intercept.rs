//! Requests that retread stops on their way: to authenticate, to save a PDF that the browser would only show,
//! to hold back writes while healing explores, and to reach an origin's storage without asking its server.

use std::collections::HashSet;
use std::time::Instant;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Page;
use super::state::{Download, PageEvent, State};
use crate::domain::address::origin_of;
use crate::domain::evidence::Request;
use crate::domain::evidence::is_tracking;
use crate::domain::json::TextFields;

/// What `skip_media` leaves out.
const MEDIA: [&str; 3] = ["Image", "Font", "Media"];

/// What may still go out while healing explores.
#[derive(Clone, Debug, Default)]
pub struct AllowList {
    /// Requests other than GET, as effects list them.
    pub writes: Vec<Request>,
    /// The origins to which a tab may go.
    pub origins: Vec<String>,
}

/// The bounds of an agent's browsing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BrowsingLimits {
    /// The origins whose documents may load, in any tab or frame. With none, all.
    pub origins: Vec<String>,
    /// Whether requests other than GET wait for [`Page::decide_writes`].
    pub holds_writes: bool,
}

#[derive(Default)]
pub struct Interception {
    fence: BrowsingLimits,
    /// Writes that wait for a decision: session, request and pattern.
    undecided: Vec<(String, String, String)>,
    pub allowance: Option<AllowList>,
    /// Whether every request is answered with an empty page.
    pub blank: bool,
    /// Whether a PDF that a tab would show is saved as a download.
    pub saves_documents: bool,
    /// Requests that were given a password once. A second challenge means that it was refused.
    challenged: HashSet<String>,
    /// PDFs whose bodies are still to be fetched: session, request and file name.
    pub documents: Vec<(String, String, String)>,
}

impl BrowsingLimits {
    pub fn allows(&self, address: &str) -> bool {
        self.origins.is_empty() || self.origins.contains(&origin_of(address))
    }
}

fn header<'a>(params: &'a Value, name: &str) -> &'a str {
    let headers = params["responseHeaders"].as_array().into_iter().flatten();
    headers
        .into_iter()
        .find(|header| header.text("name").eq_ignore_ascii_case(name))
        .map_or("", |header| header.text("value"))
}

impl State {
    pub(super) fn interception_params(&self) -> Option<Value> {
        let authenticates = self.setup.http_login.is_some() || self.setup.proxy_login.is_some();
        let every = (authenticates
            || self.interception.blank
            || self.interception.allowance.is_some()
            || self.interception.fence != BrowsingLimits::default())
        .then(|| json!({ "urlPattern": "*" }));
        let documents = self
            .interception
            .saves_documents
            .then(|| json!({ "resourceType": "Document", "requestStage": "Response" }));
        let media = MEDIA
            .iter()
            .filter(|_| self.setup.settings.skip_media)
            .map(|kind| json!({ "resourceType": kind }));
        let patterns: Vec<_> = every.into_iter().chain(documents).chain(media).collect();
        (!patterns.is_empty())
            .then(|| json!({ "patterns": patterns, "handleAuthRequests": authenticates }))
    }

    pub(super) fn fetch_event(&mut self, event: &str, tab: usize, session: &str, params: &Value) {
        let (id, method, address) = (
            params.text("requestId"),
            params["request"].text("method"),
            params["request"].text("url"),
        );
        let reply = self.browser.with_id(session);
        let main =
            params.text("resourceType") == "Document" && self.is_main(params.text("frameId"));
        if event == "authRequired" {
            let login = if params["authChallenge"].text("source") == "Proxy" {
                &self.setup.proxy_login
            } else {
                &self.setup.http_login
            };
            let login = login.as_ref().filter(|login| {
                login
                    .origins
                    .as_ref()
                    .is_none_or(|origins| origins.contains(&origin_of(address)))
            });
            let answer = match login.filter(|_| {
                self.interception
                    .challenged
                    .insert(format!("{id}{}", params["authChallenge"].text("source")))
            }) {
                Some(login) => {
                    json!({ "response": "ProvideCredentials", "username": login.username, "password": login.password })
                }
                None => json!({ "response": "CancelAuth" }),
            };
            return reply.post(
                "Fetch.continueWithAuth",
                json!({ "requestId": id, "authChallengeResponse": answer }),
            );
        }
        if params.get("responseStatusCode").is_some() {
            let disposition = header(params, "content-disposition");
            if main
                && params["responseStatusCode"] == 200
                && header(params, "content-type").starts_with("application/pdf")
                && !disposition.starts_with("attachment")
            {
                let named = disposition
                    .split_once("filename=")
                    .map(|(_, name)| name.split(';').next().unwrap_or_default().trim_matches('"'));
                let last = address
                    .split(['?', '#'])
                    .next()
                    .and_then(|path| path.rsplit('/').next());
                let name = percent_encoding::percent_decode_str(named.or(last).unwrap_or_default())
                    .decode_utf8_lossy();
                return self.interception.documents.push((
                    session.to_owned(),
                    id.to_owned(),
                    name.into_owned(),
                ));
            }
        } else if self.setup.settings.skip_media && MEDIA.contains(&params.text("resourceType")) {
            return reply.post(
                "Fetch.failRequest",
                json!({ "requestId": id, "errorReason": "BlockedByClient" }),
            );
        } else if self.interception.blank {
            let headers = [json!({ "name": "content-type", "value": "text/html" })];
            return reply.post(
                "Fetch.fulfillRequest",
                json!({ "requestId": id, "responseCode": 200, "responseHeaders": headers, "body": "" }),
            );
        } else if params.text("resourceType") == "Document"
            && !self.interception.fence.allows(address)
        {
            // A page is whole without another site's frame.
            if main {
                self.signal(tab, PageEvent::Held(origin_of(address)));
            }
            return reply.post(
                "Fetch.failRequest",
                json!({ "requestId": id, "errorReason": "Aborted" }),
            );
        } else if self.interception.fence.holds_writes
            && !matches!(method, "GET" | "HEAD" | "OPTIONS")
            && (main || !is_tracking(address))
        {
            let request = format!(
                "{method} {}",
                crate::domain::address::without_query(address)
            );
            return self
                .interception
                .undecided
                .push((session.to_owned(), id.to_owned(), request));
        } else if let Some(allowance) = &self.interception.allowance {
            let pattern = Request::new(method, address);
            let writes = !matches!(method, "GET" | "HEAD" | "OPTIONS")
                && !allowance.writes.contains(&pattern);
            if writes || (main && !allowance.origins.contains(&origin_of(address))) {
                self.signal(
                    tab,
                    PageEvent::Held(if writes {
                        pattern.to_string()
                    } else {
                        origin_of(address)
                    }),
                );
                // Aborted, unlike any other reason, leaves the page as it is.
                return reply.post(
                    "Fetch.failRequest",
                    json!({ "requestId": id, "errorReason": "Aborted" }),
                );
            }
        }
        reply.post("Fetch.continueRequest", json!({ "requestId": id }));
    }
}

impl Page {
    pub(super) async fn intercept(&self, change: impl FnOnce(&mut Interception)) {
        let calls: Vec<_> = {
            let mut state = self.state();
            change(&mut state.interception);
            let (method, params) = state
                .interception_params()
                .map_or(("Fetch.disable", json!({})), |params| {
                    ("Fetch.enable", params)
                });
            state
                .sessions
                .keys()
                .map(|session| state.browser.with_id(session).call(method, params.clone()))
                .collect()
        };
        join_all(calls).await;
    }

    /// Holds back what the allowance does not name, or with `None` lets everything go again.
    pub async fn restrict(&self, allowance: Option<AllowList>) {
        self.intercept(|interception| interception.allowance = allowance)
            .await;
    }

    pub async fn fence(&self, fence: BrowsingLimits) {
        self.intercept(|interception| interception.fence = fence)
            .await;
    }

    pub fn current_fence(&self) -> BrowsingLimits {
        self.state().interception.fence.clone()
    }

    /// The first write that waits for a decision.
    pub fn undecided_write(&self) -> Option<String> {
        self.state()
            .interception
            .undecided
            .first()
            .map(|(.., request)| request.clone())
    }

    /// Lets the waiting writes go, or drops them.
    pub fn decide_writes(&self, allowed: bool) {
        let mut state = self.state();
        for (session, id, request) in std::mem::take(&mut state.interception.undecided) {
            let session = state.browser.with_id(&session);
            if allowed {
                session.post("Fetch.continueRequest", json!({ "requestId": id }));
            } else {
                session.post(
                    "Fetch.failRequest",
                    json!({ "requestId": id, "errorReason": "Aborted" }),
                );
                let tab = state.current;
                state.signal(tab, PageEvent::Held(request));
            }
        }
    }

    /// Whether a PDF that a tab would only show counts as a download.
    pub async fn save_documents(&self, saves: bool) {
        self.intercept(|interception| interception.saves_documents = saves)
            .await;
    }

    /// Fetches the PDFs that wait to be saved, and lets the tab show them.
    pub async fn collect_documents(&self) {
        let waiting = std::mem::take(&mut self.state().interception.documents);
        for (session, id, name) in waiting {
            let session = self.session(&session);
            let body = session
                .call("Fetch.getResponseBody", json!({ "requestId": id }))
                .await
                .ok();
            let bytes = body.and_then(|body| {
                if body["base64Encoded"] == true {
                    BASE64_STANDARD.decode(body.text("body")).ok()
                } else {
                    Some(body.text("body").into())
                }
            });
            self.add_download(&name, bytes);
            session.post("Fetch.continueRequest", json!({ "requestId": id }));
        }
    }

    /// Saves a PDF that a page made itself and opened at a `blob:` address. Only a frame of that page's origin can read it.
    pub async fn collect_blob(&self, maker: &super::Frame, address: &str) {
        let data = self
            .call::<String>(maker, "readBlob", json!([address]))
            .await
            .ok();
        self.add_download(
            "document",
            data.and_then(|data| BASE64_STANDARD.decode(data.split_once("base64,")?.1).ok()),
        );
    }

    fn add_download(&self, name: &str, bytes: Option<Vec<u8>>) {
        let mut state = self.state();
        let Some(file) = state
            .setup
            .downloads
            .as_ref()
            .map(|folder| folder.join(format!("document-{}", self.token())))
        else {
            return;
        };
        let complete = bytes.is_some_and(|bytes| std::fs::write(&file, bytes).is_ok());
        let name = if name.to_lowercase().ends_with(".pdf") {
            name.to_owned()
        } else {
            format!("{}.pdf", if name.is_empty() { "document" } else { name })
        };
        state.downloads.push(Download {
            name,
            file,
            complete: Some(complete),
            progressed: Instant::now(),
        });
    }
}
