//! What the browser has reported since a step's input, from outside the document.

use crate::domain::write::learn::only_asks;
use crate::domain::write::{Exchange, Request};

/// How a request ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    pub request: Request,
    /// Whether it was for a tab's own document.
    pub is_main_document: bool,
    /// Its status, or the network's error.
    pub result: Result<u64, String>,
}

impl Response {
    /// Why it was refused, if it was. A cancelled request, as for a download, was not.
    pub fn refusal(&self) -> Option<String> {
        match &self.result {
            Ok(status @ 400..) => Some(format!("status {status}")),
            Err(error) if error != "net::ERR_ABORTED" => Some(error.clone()),
            Ok(_) | Err(_) => None,
        }
    }

    pub fn is_accepted(&self) -> bool {
        self.refusal().is_none()
    }
}

/// Everything that has followed a step so far.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// Whether a tab got a new document.
    pub loaded: bool,
    /// The addresses that tabs have reached.
    pub addresses: Vec<String>,
    /// The requests that began.
    pub requested: Vec<Request>,
    /// The responses that came, also to requests from before the step.
    pub responses: Vec<Response>,
    /// The requests that are still on their way, also those from before the step.
    pub open: Vec<Request>,
    /// Whether anything is still on its way. Unlike `open`, this counts scripts.
    pub is_loading: bool,
    /// The last tab that opened.
    pub opened_tab: Option<usize>,
    pub closed_tab: bool,
    /// What the dialogs said.
    pub dialogs: Vec<String>,
    /// Why a dialog was dismissed against the plan.
    pub unanswered_dialog: Option<String>,
    pub downloading: bool,
    /// The address of a PDF that a page has made and shown.
    pub made_pdf: Option<String>,
    /// The tab and the frame that has printed itself.
    pub printing: Option<(usize, String)>,
    /// Whether a WebSocket's message has left.
    pub used_socket: bool,
    /// The writes that began, each as it stands now. A socket's messages are not among them.
    pub writes: Vec<Exchange>,
    /// The origins that a tab was kept from.
    pub held_origins: Vec<String>,
}

impl Observed {
    /// The writes that are no queries, and that the site has accepted.
    pub fn accepted_writes(&self) -> impl Iterator<Item = &Request> {
        let accepted = self.writes.iter().filter(|each| each.is_accepted());
        accepted
            .filter(|each| !only_asks(None, &each.write, false))
            .map(|each| &each.write.request)
    }

    /// The response that gave a tab its latest document.
    pub fn last_document(&self) -> Option<&Response> {
        self.responses
            .iter()
            .rfind(|response| response.is_main_document)
    }

    /// A page or some data that the site failed to give, and has not given since, in words.
    pub fn outage(&self) -> Option<String> {
        self.responses
            .iter()
            .enumerate()
            .find_map(|(index, response)| {
                let why = response.refusal()?;
                // Pages ask for optional data all the time, and take a 404 or the like as an
                // answer.
                let is_routine_miss =
                    !response.is_main_document && matches!(response.result, Ok(400..429));
                let later = &self.responses[index + 1..];
                let was_retried = later.iter().any(|later| later.request == response.request);

                if is_routine_miss || was_retried {
                    return None;
                }
                Some(format!("the site answered {} with {why}", response.request))
            })
    }

    /// Whether anything at all happened outside the document.
    pub fn has_activity(&self) -> bool {
        !self.addresses.is_empty()
            || !self.requested.is_empty()
            || !self.dialogs.is_empty()
            || self.opened_tab.is_some()
            || self.closed_tab
            || self.downloading
            || self.printing.is_some()
    }
}
