//! Which requests the browser pauses, and what becomes of them before the gate has its say: they
//! are authenticated, kept to the allowed origins, or saved as a PDF that the browser would only
//! show.

use std::collections::HashSet;
use std::sync::Arc;

use content_disposition::{DispositionType, parse_content_disposition};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::paused::{Paused, header};
use super::posted::{PostedPage, UnreadPage};
use super::setup::Setup;
use crate::domain::address::origin_of;
use crate::domain::json::TextFields;

/// What `skip_media` leaves out.
const MEDIA: [&str; 3] = ["Image", "Font", "Media"];

/// The kinds of request that can have any method. The protocol can't pause by method.
const MAY_WRITE: [&str; 5] = ["Document", "XHR", "Fetch", "Ping", "Other"];

/// retread answers this path on any origin with an empty page, to reach that origin's storage.
pub const EMPTY_PAGE_PATH: &str = "/.retread-empty-page";

/// The bounds of an agent's browsing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BrowsingLimits {
    /// The origins whose documents may load, in any tab or frame. With none, all.
    pub origins: Vec<String>,
}

impl BrowsingLimits {
    pub fn allows(&self, address: &str) -> bool {
        self.origins.is_empty() || self.origins.contains(&origin_of(address))
    }
}

#[derive(Default)]
pub struct Interception {
    pub limits: BrowsingLimits,
    /// While healing explores: the origins to which a tab may go.
    pub detour_origins: Option<Vec<String>>,
    /// Whether every request is answered with an empty page.
    pub serves_empty_pages: bool,
    /// Whether a PDF that a tab or a frame would show is saved as a download.
    pub saves_pdfs: bool,
    /// PDFs whose bodies are still to be fetched, each with its file name.
    pub pdfs: Vec<(Paused, String)>,
    /// Pages that came as the reply to a form, and are still to be kept.
    pub unread_pages: Vec<UnreadPage>,
    /// The kept page that the next request for its address gets.
    pub returning_to: Option<Arc<PostedPage>>,
    /// Where the cache holds an earlier run's replies: the addresses that this run has asked anew.
    pub asked_anew: Option<HashSet<String>>,
    /// Requests that were given a password once. A second challenge means that it was refused.
    challenged: HashSet<String>,
}

impl Interception {
    /// The parameters of `Fetch.enable`. Pausing costs time, so images, styles and scripts go by
    /// unless they are needed.
    pub fn params(&self, setup: &Setup) -> Value {
        let authenticates = setup.http_login.is_some() || setup.proxy_login.is_some();

        let mut patterns = Vec::from(MAY_WRITE.map(|kind| json!({ "resourceType": kind })));
        if authenticates || self.serves_empty_pages {
            patterns = vec![json!({ "urlPattern": "*" })];
        }
        if self.saves_pdfs {
            patterns.push(json!({ "resourceType": "Document", "requestStage": "Response" }));
        }
        if setup.settings.skip_media {
            patterns.extend(MEDIA.map(|kind| json!({ "resourceType": kind })));
        }

        json!({ "patterns": patterns, "handleAuthRequests": authenticates })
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

    /// Keeps an earlier run's page, data or file from being taken for this run's. Scripts, styles
    /// and pictures may come from the cache.
    pub fn refresh(&mut self, paused: &mut Paused, params: &Value) {
        let request = &params["request"];
        if let Some(asked) = &mut self.asked_anew
            && request.text("method") == "GET"
            && MAY_WRITE.contains(&params.text("resourceType"))
            && asked.insert(request.text("url").to_owned())
        {
            paused.bypass_cache(request);
        }
    }

    /// Deals with a paused response. A PDF waits to be saved; anything else goes on.
    pub fn on_response(&mut self, paused: Paused, params: &Value) {
        // A link with `download` has no request in any page, and the browser saves its file itself.
        let is_pdf = self.saves_pdfs
            && params["networkId"].is_string()
            && params["responseStatusCode"] == 200
            && header(params, "content-type").starts_with("application/pdf");
        let disposition = header(params, "content-disposition");

        match inline_file_name(disposition, params["request"].text("url")) {
            Some(name) if is_pdf => self.pdfs.push((paused, name)),
            _ => paused.resume(),
        }
    }

    /// Gives a paused request back if it may go on. If not, it has been dealt with, and the error
    /// is the origin that a tab was kept from, if it was.
    pub fn screen(
        &self,
        paused: Paused,
        params: &Value,
        is_main_document: bool,
        setup: &Setup,
    ) -> Result<Paused, Option<String>> {
        let address = params["request"].text("url");
        let kind = params.text("resourceType");
        let leaves_detour = |origins: &Vec<String>| !origins.contains(&origin_of(address));

        if setup.settings.skip_media && MEDIA.contains(&kind) {
            paused.fail("BlockedByClient");
        } else if self.serves_empty_pages {
            paused.answer_with_empty_page();
        } else if (kind == "Document" && !self.limits.allows(address))
            || (is_main_document && self.detour_origins.as_ref().is_some_and(leaves_detour))
        {
            paused.abort();
            // A page is whole without another site's frame.
            return Err(is_main_document.then(|| origin_of(address)));
        } else if is_main_document && address.ends_with(EMPTY_PAGE_PATH) {
            paused.answer_with_empty_page();
        } else {
            return Ok(paused);
        }
        Err(None)
    }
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
