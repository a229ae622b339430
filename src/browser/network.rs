//! Which requests are on their way, and which of those mean that the page is busy.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::events::PageEvent;
use super::tabs::Tabs;
use crate::domain::evidence::Response;
use crate::domain::json::TextFields;
use crate::domain::write::{Request, is_tracking};

/// A GET that stays open for longer than this is a long poll, and keeps no page busy.
const LONG_POLL: Duration = Duration::from_secs(8);
/// A reply whose body nobody reads never finishes, so it is done once its data stops for this long.
const UNREAD_BODY: Duration = Duration::from_millis(200);
/// A reply that is being read and has been silent for this long is a stream that stays open.
const PAUSE_IN_BODY: Duration = Duration::from_secs(5);
/// A request that came again this often with no input in between is polling.
const POLLS_AFTER: u32 = 2;
/// A query parameter with this many digits is a time stamp against caches.
const TIME_STAMP_DIGITS: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Document,
    /// It keeps the page busy, but is no effect of a step.
    Script,
    /// A fetch or an XHR.
    Data,
    /// A fetch or an XHR that the page makes over and over by itself.
    Polling,
}

/// A request that has begun and not finished.
pub struct Pending {
    pub tab: usize,
    pub frame: String,
    /// The id of the document that made it.
    pub loader: String,
    request: Request,
    kind: Kind,
    began: Instant,
    /// When its response or its last data came.
    last_heard: Option<Instant>,
    /// Whether the page is reading its body.
    has_data: bool,
}

impl Pending {
    pub fn is_document(&self) -> bool {
        self.kind == Kind::Document
    }

    /// The request as an effect lists it. A script is not listed.
    pub fn listed(&self) -> Option<&Request> {
        (self.kind != Kind::Script).then_some(&self.request)
    }

    fn is_open(&self) -> bool {
        match (self.kind, self.last_heard) {
            (Kind::Polling, _) => false,
            // A document stays on its way until it has replaced the old one.
            (Kind::Document, _) | (_, None) => true,
            (_, Some(heard)) => !self.request.is_write() && heard.elapsed() < UNREAD_BODY,
        }
    }
}

/// How often the same thing has been asked for.
struct Recurrence {
    /// The number of inputs when it was last asked for.
    inputs: u64,
    /// How often it came again with no input in between.
    unprompted: u32,
}

/// A response to a request that counts, and where it belongs.
pub struct Answer {
    pub tab: usize,
    pub response: Response,
    /// The frame that keeps its document, because this navigation failed or had no content.
    pub cancelled_navigation: Option<String>,
}

#[derive(Default)]
pub struct Network {
    pending: HashMap<String, Pending>,
    inputs: u64,
    recurrences: HashMap<u64, Recurrence>,
    /// When the last request that counts began or ended, or the last input came.
    pub last_active: Option<Instant>,
    /// Whether a page has polled or opened an event stream.
    has_feed: bool,
}

impl Network {
    pub fn note_input(&mut self) {
        self.inputs += 1;
        self.last_active = Some(Instant::now());
    }

    pub fn forget(&mut self, is_gone: impl Fn(&Pending) -> bool) {
        self.pending.retain(|_, pending| !is_gone(pending));
    }

    /// Stops waiting for a request that is meant to stay open.
    pub fn ignore(&mut self, id: &str) {
        self.pending.remove(id);
    }

    /// The requests that are on their way, polling aside.
    pub fn open(&self) -> impl Iterator<Item = &Pending> {
        self.pending.values().filter(|pending| pending.is_open())
    }

    /// Whether the site may still tell a page something that nobody has asked for.
    pub fn may_bring_news(&self) -> bool {
        self.has_feed || self.open().next().is_some()
    }

    pub fn is_loading_document(&self, frame: &str) -> bool {
        self.open()
            .any(|pending| pending.is_document() && pending.frame == frame)
    }

    /// Whether a tab is waiting for something that may change what it shows.
    pub fn is_busy(&self, tab: usize) -> bool {
        let is_awaited =
            |pending: &Pending| pending.request.is_write() || pending.began.elapsed() < LONG_POLL;
        self.open()
            .any(|pending| pending.tab == tab && is_awaited(pending))
    }

    /// Takes in `Network.requestWillBeSent`, and gives the event that it amounts to.
    pub fn begin(&mut self, tab: usize, params: &Value, tabs: &Tabs) -> Option<PageEvent> {
        let method = params["request"].text("method");
        let address = params["request"].text("url");
        let frame = params.text("frameId");
        let kind = self.classify(method, address, params)?;
        let request = Request::new(method, address);

        if kind != Kind::Polling {
            self.last_active = Some(Instant::now());
        }
        let pending = Pending {
            tab,
            frame: frame.to_owned(),
            loader: params.text("loaderId").to_owned(),
            request: request.clone(),
            kind,
            began: Instant::now(),
            last_heard: None,
            has_data: false,
        };
        self.pending
            .insert(params.text("requestId").to_owned(), pending);

        match kind {
            Kind::Polling => Some(PageEvent::Polling(request)),
            Kind::Script => None,
            // A tab's own GET is told by the address that it leads to.
            Kind::Document if !request.is_write() && tabs.is_main(frame) => None,
            Kind::Document | Kind::Data => Some(PageEvent::Requested(request)),
        }
    }

    /// A request's kind, or `None` for one that is neither waited for nor part of an effect.
    fn classify(&mut self, method: &str, address: &str, params: &Value) -> Option<Kind> {
        // A worker's request has no loader, and ends in the worker's own protocol session.
        let is_workers = params.text("loaderId").is_empty();
        if is_workers || !address.starts_with("http") || matches!(method, "OPTIONS" | "HEAD") {
            return None;
        }

        let kind = match params.text("type") {
            "Document" => return Some(Kind::Document),
            "Script" => Kind::Script,
            "XHR" | "Fetch" => Kind::Data,
            other => {
                self.has_feed |= other == "EventSource";
                return None;
            }
        };
        if is_tracking(address) {
            return None;
        }
        let identity = identity_of(method, address, params["request"].text("postData"));
        if kind == Kind::Data && self.count_unprompted(identity) >= POLLS_AFTER {
            self.has_feed = true;
            return Some(Kind::Polling);
        }
        Some(kind)
    }

    /// Counts a request, and gives how often it has come again with no input in between.
    fn count_unprompted(&mut self, identity: u64) -> u32 {
        let Some(known) = self.recurrences.get_mut(&identity) else {
            self.recurrences.insert(
                identity,
                Recurrence {
                    inputs: self.inputs,
                    unprompted: 0,
                },
            );
            return 0;
        };
        if known.inputs == self.inputs {
            known.unprompted += 1;
        }
        known.inputs = self.inputs;
        known.unprompted
    }

    pub fn note_data(&mut self, id: &str) {
        if let Some(pending) = self.pending.get_mut(id) {
            pending.last_heard = Some(Instant::now());
            pending.has_data = true;
        }
    }

    /// Whether a tab has a part of a reply, and the rest may still come.
    pub fn is_receiving(&self, tab: usize) -> bool {
        self.pending.values().any(|pending| {
            let is_recent = |heard: Instant| heard.elapsed() < PAUSE_IN_BODY;
            let is_partial = pending.has_data && pending.last_heard.is_some_and(is_recent);
            pending.tab == tab && pending.kind == Kind::Data && is_partial
        })
    }

    /// Takes in a request's status or error. Only the first for a request is its answer.
    pub fn answer(&mut self, id: &str, result: Result<u64, String>, tabs: &Tabs) -> Option<Answer> {
        let pending = self
            .pending
            .get_mut(id)
            .filter(|pending| pending.last_heard.is_none())?;
        pending.last_heard = Some(Instant::now());
        if matches!(pending.kind, Kind::Script | Kind::Polling) {
            return None;
        }

        let is_cancelled = pending.is_document() && matches!(result, Err(_) | Ok(204));
        Some(Answer {
            tab: pending.tab,
            cancelled_navigation: is_cancelled.then(|| pending.frame.clone()),
            response: Response {
                request: pending.request.clone(),
                is_main_document: pending.is_document() && tabs.is_main(&pending.frame),
                result,
            },
        })
    }

    /// Takes in that a request's body is whole.
    pub fn finish(&mut self, id: &str) {
        match self.pending.get_mut(id) {
            Some(pending) if pending.is_document() => {
                pending.last_heard.get_or_insert_with(Instant::now);
            }
            _ => self.end(id),
        }
    }

    /// Takes in that a request is over, well or badly.
    pub fn end(&mut self, id: &str) {
        if let Some(ended) = self.pending.remove(id)
            && ended.kind != Kind::Polling
        {
            self.last_active = Some(Instant::now());
        }
    }
}

/// What two sendings of one poll share. At an address that serves everything, only the body tells a
/// poll from the calls that a step is waiting for.
fn identity_of(method: &str, address: &str, body: &str) -> u64 {
    let is_time_stamp = |part: &&str| {
        !part.contains('/')
            && part.chars().filter(char::is_ascii_digit).count() >= TIME_STAMP_DIGITS
    };
    let lasting_address = address
        .split(['?', '&'])
        .filter(|part| !is_time_stamp(part));
    // Counters and tokens have digits in them.
    let lasting_words = body
        .split(|letter: char| !letter.is_alphanumeric() && letter != '-')
        .filter(|word| !word.contains(char::is_numeric));

    let mut hasher = DefaultHasher::new();
    for part in lasting_address.chain(lasting_words).chain([method]) {
        part.hash(&mut hasher);
    }
    hasher.finish()
}
