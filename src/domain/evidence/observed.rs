//! What the browser has reported since a step's input, from outside the document.

use std::fmt;

use super::Request;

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

/// A request that retread did not let out.
#[derive(Clone, Debug, PartialEq)]
pub enum Held {
    /// A write, by its method and address.
    Write(String),
    /// A navigation to an origin that is out of bounds.
    Origin(String),
}

impl fmt::Display for Held {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Write(text) | Self::Origin(text)) = self;
        out.write_str(text)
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
    pub held: Vec<Held>,
}

impl Observed {
    /// The responses to the writes that the step began.
    pub fn writes(&self) -> impl Iterator<Item = &Response> {
        self.responses
            .iter()
            .filter(|response| self.is_own_write(&response.request))
    }

    pub fn accepted_writes(&self) -> impl Iterator<Item = &Response> {
        self.writes().filter(|write| write.is_accepted())
    }

    /// Whether a write that the step began has no response yet.
    pub fn has_open_write(&self) -> bool {
        self.open.iter().any(|request| self.is_own_write(request))
    }

    fn is_own_write(&self, request: &Request) -> bool {
        request.is_write() && self.requested.contains(request)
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
    }
}
