//! Requests that retread pauses on their way: to authenticate, to save a PDF that the browser would
//! only show, to hold back writes, and to reach an origin's storage without asking its server.

use std::collections::HashSet;

use content_disposition::{DispositionType, parse_content_disposition};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::cdp::CdpSession;
use super::setup::Setup;
use crate::domain::address::{origin_of, without_query};
use crate::domain::evidence::{Held, Request, is_tracking};
use crate::domain::json::TextFields;

/// What `skip_media` leaves out.
const MEDIA: [&str; 3] = ["Image", "Font", "Media"];

/// What may still go out while healing explores.
#[derive(Clone, Debug, Default)]
pub struct AllowList {
    pub writes: Vec<Request>,
    /// The origins to which a tab may go.
    pub origins: Vec<String>,
}

/// The bounds of an agent's browsing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BrowsingLimits {
    /// The origins whose documents may load, in any tab or frame. With none, all.
    pub origins: Vec<String>,
    /// Whether writes wait for a person's decision.
    pub holds_writes: bool,
}

impl BrowsingLimits {
    pub fn allows(&self, address: &str) -> bool {
        self.origins.is_empty() || self.origins.contains(&origin_of(address))
    }
}

/// A request that the browser has paused.
pub struct Paused {
    pub session: CdpSession,
    pub id: String,
}

impl Paused {
    pub fn resume(&self) {
        self.session
            .post("Fetch.continueRequest", json!({ "requestId": self.id }));
    }

    /// Drops it. `Aborted`, unlike any other reason, leaves the page as it is.
    pub fn abort(&self) {
        self.fail("Aborted");
    }

    fn fail(&self, reason: &str) {
        self.session.post(
            "Fetch.failRequest",
            json!({ "requestId": self.id, "errorReason": reason }),
        );
    }

    fn answer_with_empty_page(&self) {
        let reply = json!({
            "requestId": self.id,
            "responseCode": 200,
            "responseHeaders": [{ "name": "content-type", "value": "text/html" }],
            "body": "",
        });
        self.session.post("Fetch.fulfillRequest", reply);
    }
}

#[derive(Default)]
pub struct Interception {
    pub limits: BrowsingLimits,
    pub allow_list: Option<AllowList>,
    /// Whether every request is answered with an empty page.
    pub serves_empty_pages: bool,
    /// Whether a PDF that a tab would show is saved as a download.
    pub saves_pdfs: bool,
    /// Writes that wait for a person's decision, each with its method and address.
    pub undecided: Vec<(Paused, String)>,
    /// PDFs whose bodies are still to be fetched, each with its file name.
    pub pdfs: Vec<(Paused, String)>,
    /// Requests that were given a password once. A second challenge means that it was refused.
    challenged: HashSet<String>,
}

impl Interception {
    /// The parameters of `Fetch.enable`. Pausing costs time, so there are none unless needed.
    pub fn params(&self, setup: &Setup) -> Option<Value> {
        let authenticates = setup.http_login.is_some() || setup.proxy_login.is_some();
        let restricts = self.allow_list.is_some() || self.limits != BrowsingLimits::default();

        let mut patterns = Vec::new();
        if authenticates || restricts || self.serves_empty_pages {
            patterns.push(json!({ "urlPattern": "*" }));
        }
        if self.saves_pdfs {
            patterns.push(json!({ "resourceType": "Document", "requestStage": "Response" }));
        }
        if setup.settings.skip_media {
            patterns.extend(MEDIA.map(|kind| json!({ "resourceType": kind })));
        }

        if patterns.is_empty() {
            return None;
        }
        Some(json!({ "patterns": patterns, "handleAuthRequests": authenticates }))
    }

    /// Answers `Fetch.authRequired`. A password is given once, and only to its own origins.
    pub fn authenticate(&mut self, paused: &Paused, params: &Value, setup: &Setup) {
        let source = params["authChallenge"].text("source");
        let origin = origin_of(params["request"].text("url"));
        let login = if source == "Proxy" {
            &setup.proxy_login
        } else {
            &setup.http_login
        };

        let mut answer = json!({ "response": "CancelAuth" });
        if let Some(login) = login.as_ref().filter(|login| login.is_for(&origin)) {
            let is_first_try = self.challenged.insert(format!("{}{source}", paused.id));
            if is_first_try {
                answer = json!({
                    "response": "ProvideCredentials",
                    "username": login.username,
                    "password": login.password,
                });
            }
        }

        let reply = json!({ "requestId": paused.id, "authChallengeResponse": answer });
        paused.session.post("Fetch.continueWithAuth", reply);
    }

    /// Deals with a paused response. A tab's PDF waits to be saved; anything else goes on.
    pub fn on_response(&mut self, paused: Paused, params: &Value, is_main_document: bool) {
        let is_pdf = is_main_document
            && params["responseStatusCode"] == 200
            && header(params, "content-type").starts_with("application/pdf");
        let disposition = header(params, "content-disposition");

        match inline_file_name(disposition, params["request"].text("url")) {
            Some(name) if is_pdf => self.pdfs.push((paused, name)),
            _ => paused.resume(),
        }
    }

    /// Deals with a paused request. Gives what it has held back, if that is worth telling.
    pub fn on_request(
        &mut self,
        paused: Paused,
        params: &Value,
        is_main_document: bool,
        setup: &Setup,
    ) -> Option<Held> {
        let method = params["request"].text("method");
        let address = params["request"].text("url");
        let kind = params.text("resourceType");
        let request = Request::new(method, address);
        let is_users_write = request.is_write() && (is_main_document || !is_tracking(address));

        if setup.settings.skip_media && MEDIA.contains(&kind) {
            paused.fail("BlockedByClient");
        } else if self.serves_empty_pages {
            paused.answer_with_empty_page();
        } else if kind == "Document" && !self.limits.allows(address) {
            paused.abort();
            // A page is whole without another site's frame.
            return is_main_document.then(|| Held::Origin(origin_of(address)));
        } else if self.limits.holds_writes && is_users_write {
            self.undecided
                .push((paused, format!("{method} {}", without_query(address))));
        } else if let Some(held) = self.not_allowed(&request, address, is_main_document) {
            paused.abort();
            return Some(held);
        } else {
            paused.resume();
        }
        None
    }

    fn not_allowed(&self, request: &Request, address: &str, is_main: bool) -> Option<Held> {
        let allowed = self.allow_list.as_ref()?;
        if request.is_write() && !allowed.writes.contains(request) {
            return Some(Held::Write(request.to_string()));
        }

        let origin = origin_of(address);
        (is_main && !allowed.origins.contains(&origin)).then_some(Held::Origin(origin))
    }
}

fn header<'a>(params: &'a Value, name: &str) -> &'a str {
    let mut headers = params["responseHeaders"].as_array().into_iter().flatten();
    let found = headers.find(|header| header.text("name").eq_ignore_ascii_case(name));
    found.map_or("", |header| header.text("value"))
}

/// The name of a file that the browser would show. An attachment has none: the browser saves it.
fn inline_file_name(disposition: &str, address: &str) -> Option<String> {
    let disposition = parse_content_disposition(disposition);
    if disposition.disposition == DispositionType::Attachment {
        return None;
    }

    let path = address.split(['?', '#']).next().unwrap_or_default();
    let last_segment = path.rsplit('/').next().unwrap_or_default();
    let name = disposition
        .filename_full()
        .unwrap_or_else(|| last_segment.to_owned());
    Some(percent_decode_str(&name).decode_utf8_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use super::inline_file_name;

    #[test]
    fn an_inline_file_is_named_by_its_header_or_else_its_address() {
        let cases = [
            ("", Some("May bill.pdf")),
            ("inline; filename=\"a b.pdf\"", Some("a b.pdf")),
            ("inline; FILENAME=a.pdf; size=3", Some("a.pdf")),
            ("inline; filename*=UTF-8''M%C3%A4rz.pdf", Some("März.pdf")),
            ("Attachment; filename=a.pdf", None),
        ];

        for (header, name) in cases {
            let found = inline_file_name(header, "https://a.example/bills/May%20bill.pdf?id=1");
            assert_eq!(found.as_deref(), name, "{header}");
        }
    }

    #[test]
    fn any_inline_header_gives_a_name() {
        let parts = [
            ";", "filename", "*", "0", "1", "=", "\"", "'", "UTF-8", "%", "é", "*0*=",
        ];
        let mut random = fastrand::Rng::with_seed(1);

        for _ in 0..20_000 {
            let rest: String = (0..16).filter_map(|_| random.choice(parts)).collect();
            assert!(inline_file_name(&format!("inline;{rest}"), "https://a.example/").is_some());
        }
    }
}
