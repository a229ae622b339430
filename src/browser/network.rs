//! Which requests are on their way, and which of those mean that the page is busy.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::state::{PageEvent, State};
use crate::domain::evidence::Request;
use crate::domain::evidence::is_tracking;
use crate::domain::json::TextFields;

/// A GET that stays open for longer than this is a long poll.
const LONG_POLL: Duration = Duration::from_secs(8);
/// A reply whose body nobody reads never finishes, so it counts as done once its data stops for this long.
const UNREAD_BODY: Duration = Duration::from_millis(200);
/// A request that came again this often with no input in between is polling.
const POLLS_AFTER: u32 = 2;
/// A navigation that the page asked for has become a request within this long, or never will.
const ASKED_WITHIN: Duration = Duration::from_secs(1);

const MOST_JSON_REPLIES: usize = 20;

pub struct Pending {
    pub tab: usize,
    pub frame: String,
    pub loader: String,
    pub document: bool,
    /// As an effect lists it. Empty for a script, which keeps the page busy but is no effect.
    pub pattern: Option<Request>,
    pub polling: bool,
    began: Instant,
    /// When its reply or its last data came.
    heard: Option<Instant>,
}

impl Pending {
    pub fn writes(&self) -> bool {
        self.pattern.as_ref().is_some_and(Request::is_write)
    }

    fn is_open(&self) -> bool {
        self.document
            || self
                .heard
                .is_none_or(|heard| !self.writes() && heard.elapsed() < UNREAD_BODY)
    }
}

/// How a request ended.
#[derive(Clone, Debug)]
pub struct Answered {
    pub pattern: Request,
    /// Whether it was for a tab's own document.
    pub main: bool,
    /// Its status, or the network's error.
    pub result: Result<u64, String>,
}

impl Answered {
    /// Why it was refused, if it was. A cancelled request, as for a download, was not.
    pub fn refusal(&self) -> Option<String> {
        match &self.result {
            Ok(status) => (*status >= 400).then(|| format!("status {status}")),
            Err(error) => (error != "net::ERR_ABORTED").then(|| error.clone()),
        }
    }
}

#[derive(Default)]
pub struct Network {
    requests: HashMap<String, Pending>,
    inputs: u64,
    /// For each address: the input count when it was last asked for, and how often it came again unprompted.
    repeats: HashMap<String, (u64, u32)>,
    /// When the last request that counts began or ended, or the last input came.
    pub active: Option<Instant>,
    /// While recording, the latest JSON replies: tab, request id and address.
    pub json_replies: Vec<(usize, String, String)>,
}

impl Network {
    pub fn note_input(&mut self) {
        self.inputs += 1;
        self.active = Some(Instant::now());
    }

    pub fn forget(&mut self, gone: impl Fn(&Pending) -> bool) {
        self.requests.retain(|_, request| !gone(request));
    }

    /// The requests that are on their way, polling aside.
    pub fn open(&self) -> impl Iterator<Item = &Pending> {
        self.requests
            .values()
            .filter(|request| request.is_open() && !request.polling)
    }

    fn is_polling(&mut self, method: &str, address: &str) -> bool {
        // A time stamp against caches does not make it another request.
        let key = address
            .split(['?', '&'])
            .filter(|part| {
                part.chars().filter(char::is_ascii_digit).count() < 10 || part.contains('/')
            })
            .collect::<String>();
        let inputs = self.inputs;
        let (_, repeats) = self
            .repeats
            .entry(format!("{method} {key}"))
            .and_modify(|(last, repeats)| {
                *repeats += u32::from(std::mem::replace(last, inputs) == inputs)
            })
            .or_insert((inputs, 0));
        *repeats >= POLLS_AFTER
    }
}

impl State {
    pub(super) fn network_event(&mut self, event: &str, tab: usize, params: &Value) {
        let id = params.text("requestId");
        match event {
            "requestWillBeSent" => {
                if let Some(status) = params["redirectResponse"]["status"].as_u64() {
                    self.answer(id, Ok(status));
                }
                self.begin(id, tab, params);
            }
            "responseReceived" => {
                let response = &params["response"];
                self.answer(id, Ok(response["status"].as_u64().unwrap_or_default()));
                if self.setup.records && response.text("mimeType").ends_with("json") {
                    self.network
                        .json_replies
                        .insert(0, (tab, id.to_owned(), response.text("url").to_owned()));
                    self.network.json_replies.truncate(MOST_JSON_REPLIES);
                }
                let shown =
                    params.text("type") == "Document" && self.is_main(params.text("frameId"));
                if shown && response.text("mimeType") == "application/pdf" {
                    self.signal(tab, PageEvent::Download);
                } else if response.text("mimeType") == "text/event-stream" {
                    self.network.requests.remove(id);
                }
            }
            "dataReceived" => self
                .network
                .requests
                .get_mut(id)
                .into_iter()
                .for_each(|request| request.heard = Some(Instant::now())),
            "loadingFinished" | "loadingFailed" => {
                self.answer(id, Err(params.text("errorText").to_owned()));
                // A document stays on its way until it has replaced the old one.
                if event == "loadingFailed"
                    || self
                        .network
                        .requests
                        .get(id)
                        .is_some_and(|request| !request.document)
                {
                    let ended = self
                        .network
                        .requests
                        .remove(id)
                        .filter(|request| !request.polling);
                    self.network.active = ended.map(|_| Instant::now()).or(self.network.active);
                }
            }
            _ => {}
        }
    }

    fn begin(&mut self, id: &str, tab: usize, params: &Value) {
        let (method, address, kind) = (
            params["request"].text("method"),
            params["request"].text("url"),
            params.text("type"),
        );
        let counts = matches!(kind, "Document" | "XHR" | "Fetch" | "Script")
            && address.starts_with("http")
            && !params.text("loaderId").is_empty();
        if !counts
            || matches!(method, "OPTIONS" | "HEAD")
            || (kind != "Document" && is_tracking(address))
        {
            return;
        }
        let (frame, document) = (params.text("frameId").to_owned(), kind == "Document");
        let pattern = (kind != "Script").then(|| Request::new(method, address));
        let polling = !document && kind != "Script" && self.network.is_polling(method, address);
        if polling {
            self.signal(tab, PageEvent::Polling(Request::new(method, address)));
        } else {
            self.network.active = Some(Instant::now());
            // A main document's GET is told by the address that it leads to.
            if let Some(pattern) = &pattern
                && (method != "GET" || !self.is_main(&frame) || !document)
            {
                self.signal(tab, PageEvent::Requested(pattern.clone()));
            }
        }
        let request = Pending {
            tab,
            frame,
            loader: params.text("loaderId").to_owned(),
            document,
            pattern,
            polling,
            began: Instant::now(),
            heard: None,
        };
        self.network.requests.insert(id.to_owned(), request);
    }

    fn answer(&mut self, id: &str, result: Result<u64, String>) {
        let Some(request) = self
            .network
            .requests
            .get_mut(id)
            .filter(|request| request.heard.is_none())
        else {
            return;
        };
        request.heard = Some(Instant::now());
        let Some(pattern) = request.pattern.clone() else {
            return;
        };
        if request.polling || result == Err(String::new()) {
            return;
        }
        let (tab, frame, document) = (request.tab, request.frame.clone(), request.document);
        let answered = Answered {
            pattern,
            main: document && self.is_main(&frame),
            result,
        };
        if let Some(refusal) = answered.refusal() {
            self.note_error(format!(
                "network: {} failed with {refusal}",
                answered.pattern
            ));
        }
        if let Some(frame) = self
            .frames
            .get_mut(&frame)
            .filter(|_| document && matches!(answered.result, Err(_) | Ok(204)))
        {
            frame.asked = None;
        }
        self.signal(tab, PageEvent::Answered(answered));
    }

    /// Whether a frame's document is about to be replaced.
    pub fn is_navigating(&self, frame: &str) -> bool {
        self.frames.get(frame).is_some_and(|frame| {
            frame
                .asked
                .is_some_and(|asked| asked.elapsed() < ASKED_WITHIN)
        }) || self
            .network
            .open()
            .any(|request| request.document && request.frame == frame)
    }

    /// Whether the current tab is waiting for something that may change what it shows.
    pub fn is_busy(&self) -> bool {
        let main = self
            .tabs
            .get(self.current - 1)
            .map_or("", |tab| &tab.target);
        self.is_navigating(main)
            || self.network.open().any(|request| {
                request.tab == self.current
                    && (request.writes() || request.began.elapsed() < LONG_POLL)
            })
    }
}
