//! Follows each write from the moment that the browser pauses it to the site's last word on it.
//!
//! Every request with a method that can change data comes here, from any tab, frame or worker,
//! whatever it is named. Whether it leaves is for whoever drives the page to say.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::paused::{Paused, header};
use super::write_news::WriteNews;
use crate::domain::json::TextFields;
use crate::domain::write::{
    Body, CANCELLED, Channel, Content, Exchange, LARGEST_COMPARED_BODY, Outgoing, Reply, Sender,
    Stage, denial_in, has_password_field, structured_json,
};

/// How many writes are remembered. A step needs only its own.
const MOST_KEPT: usize = 200;
/// A larger reply is data, and no verdict on a write.
const LARGEST_READ_REPLY: usize = 1 << 20;

/// What becomes of a write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WritePolicy {
    /// It goes at once, as when a person is at work.
    #[default]
    Release,
    /// It waits for a decision.
    Hold,
    Drop,
}

struct Tracked {
    exchange: Exchange,
    tab: usize,
    frame: String,
    /// The protocol's ids of the request and of each redirect after it, or of a socket.
    hops: Vec<String>,
    network_id: String,
    /// Set while it waits for a decision. A socket's message waits to be noticed, and has gone.
    undecided: Option<Option<Paused>>,
    /// Its reply so far, while redirects are being followed.
    reply: Option<Reply>,
    /// Where its reply says that the outcome can be asked for.
    location: String,
    /// Whether a navigation must wait for its answer.
    holds_navigations: bool,
}

impl Tracked {
    /// Whether it was accepted for later, and this address tells how that ended.
    fn is_followed_up_at(&self, address: &str) -> bool {
        let is_location = !self.location.is_empty() && address.ends_with(&self.location);
        self.exchange.reply().is_some_and(|reply| {
            reply.is_provisional() && (is_location || reply.points_to(address))
        })
    }

    fn tell(&self, news: &mut WriteNews) {
        let is_scripts = self.exchange.write.channel == Channel::Script;
        let awaited = Some(self.network_id.clone()).filter(|id| is_scripts && !id.is_empty());
        news.add(self.tab, self.exchange.clone(), awaited);
    }
}

/// A reply that waits in the browser until its body has been read.
pub struct UnreadReply {
    pub paused: Paused,
    /// The write that it speaks of.
    pub id: u64,
    pub is_html: bool,
}

impl UnreadReply {
    pub async fn content(&self) -> Content {
        let Some(text) = self.paused.text().await else {
            return Content::Unread;
        };
        // Old servers send their JSON as HTML.
        match structured_json(&text) {
            Some(json) => Content::Json(json),
            None if self.is_html => Content::Html {
                asks_password: has_password_field(&text.to_lowercase()),
            },
            None => Content::Unread,
        }
    }
}

#[derive(Default)]
pub struct Exchanges {
    pub policy: WritePolicy,
    all: VecDeque<Tracked>,
    count: u64,
    /// Each open socket's address.
    sockets: HashMap<String, String>,
    /// Navigations that came after a write. They could cancel it, so they wait for it.
    navigations: Vec<Paused>,
    /// Reads that may tell how a provisionally accepted write ended, each with that write's id.
    follow_ups: HashMap<String, u64>,
    pub unread: Vec<UnreadReply>,
    pub news: WriteNews,
}

impl Exchanges {
    /// Takes in a paused write.
    pub fn begin(&mut self, paused: Paused, params: &Value, tab: usize, sender: Sender) {
        let write = outgoing(params).sent_by(sender);
        let id = self.add(write, Stage::Paused, tab, &paused.id);
        if let Some(tracked) = self.all.back_mut() {
            params.text("frameId").clone_into(&mut tracked.frame);
            params.text("networkId").clone_into(&mut tracked.network_id);
            tracked.undecided = Some(Some(paused));
            tracked.tell(&mut self.news);
        }

        if self.policy != WritePolicy::Hold {
            self.decide(id, self.policy == WritePolicy::Release);
        }
    }

    fn add(&mut self, write: Outgoing, stage: Stage, tab: usize, hop: &str) -> u64 {
        if self.all.len() >= MOST_KEPT {
            let is_over = |tracked: &Tracked| {
                let is_message = tracked.exchange.write.channel == Channel::Socket;
                tracked.undecided.is_none() && (is_message || !tracked.exchange.is_open())
            };
            if let Some(oldest) = self.all.iter().position(is_over) {
                self.all.remove(oldest);
            }
        }

        self.count += 1;
        let exchange = Exchange {
            id: self.count,
            write: Arc::new(write),
            stage,
        };
        self.all.push_back(Tracked {
            exchange,
            tab,
            frame: String::new(),
            hops: vec![hop.to_owned()],
            network_id: String::new(),
            undecided: None,
            reply: None,
            location: String::new(),
            holds_navigations: false,
        });
        self.count
    }

    pub fn get(&self, id: u64) -> Option<&Exchange> {
        Some(
            &self
                .all
                .iter()
                .rfind(|each| each.exchange.id == id)?
                .exchange,
        )
    }

    pub fn first_undecided(&self) -> Option<&Exchange> {
        let mut waiting = self.all.iter().filter(|each| each.undecided.is_some());
        waiting.next().map(|tracked| &tracked.exchange)
    }

    /// Lets a waiting write go, or drops it.
    pub fn decide(&mut self, id: u64, may_go: bool) {
        let tracked = self.all.iter_mut().find(|each| each.exchange.id == id);
        if let Some(Some(paused)) = tracked.and_then(|tracked| tracked.undecided.take()) {
            if may_go {
                paused.resume_until_reply();
            } else {
                paused.abort();
            }
            self.advance(id, if may_go { Stage::Sent } else { Stage::Dropped });
        }
        self.release_navigations();
    }

    /// Keeps the page from moving on until a script's write has been answered.
    pub fn await_answer(&mut self, id: u64) {
        if let Some(tracked) = self.all.iter_mut().find(|each| each.exchange.id == id) {
            tracked.holds_navigations = tracked.exchange.write.channel == Channel::Script;
        }
    }

    fn must_navigations_wait(&self) -> bool {
        self.all.iter().any(|each| {
            let is_awaited = each.holds_navigations && each.exchange.is_open();
            each.undecided.is_some() || (is_awaited && self.policy == WritePolicy::Hold)
        })
    }

    fn release_navigations(&mut self) {
        if !self.must_navigations_wait() {
            self.navigations
                .drain(..)
                .for_each(|paused| paused.resume());
        }
    }

    /// Changes the policy, for the writes that are waiting too.
    pub fn set_policy(&mut self, policy: WritePolicy) {
        self.policy = policy;
        while policy != WritePolicy::Hold
            && let Some(id) = self.first_undecided().map(|exchange| exchange.id)
        {
            self.decide(id, policy == WritePolicy::Release);
        }
        self.release_navigations();
    }

    /// Takes in a paused request that follows a write's redirect. Gives any other back.
    pub fn follow_redirect(&mut self, paused: Paused, params: &Value) -> Option<Paused> {
        let from = params.text("redirectedRequestId");
        let Some(tracked) = self.with_hop(from) else {
            return Some(paused);
        };
        tracked.hops.push(paused.id.clone());
        paused.resume_until_reply();
        None
    }

    /// Lets a request go that only reads.
    pub fn release_read(&mut self, paused: Paused, address: &str, is_document: bool) {
        if is_document && self.must_navigations_wait() {
            return self.navigations.push(paused);
        }

        match self
            .all
            .iter()
            .rfind(|each| each.is_followed_up_at(address))
        {
            Some(tracked) if !is_document && self.policy == WritePolicy::Hold => {
                self.follow_ups
                    .insert(paused.id.clone(), tracked.exchange.id);
                paused.resume_until_reply();
            }
            _ => paused.resume(),
        }
    }

    /// Takes in a paused response. Gives it back unless its body is to be read first.
    pub fn on_response(&mut self, paused: Paused, params: &Value) -> Option<Paused> {
        let media_type = header(params, "content-type").to_lowercase();
        let is_html = media_type.contains("html");
        let is_short = header(params, "content-length")
            .parse()
            .map_or(true, |length: usize| length <= LARGEST_READ_REPLY);
        // A stream of JSON lines has another media type, and may never end.
        let is_json = media_type.contains("/json") || media_type.contains("+json");
        let is_plain =
            media_type.contains("text/plain") && !header(params, "content-length").is_empty();
        let is_readable = is_short && (is_json || is_html || is_plain);

        if let Some(id) = self.follow_ups.remove(&paused.id) {
            // A failure to ask says nothing of the work.
            let is_answer = params["responseStatusCode"] == 200;
            return self.read_if(is_answer && is_readable && is_json, paused, id, false);
        }
        let Some(tracked) = self.with_hop(&paused.id) else {
            return Some(paused);
        };
        let id = tracked.exchange.id;
        let Some(status) = params["responseStatusCode"].as_u64() else {
            let error = match params.text("responseErrorReason") {
                "Aborted" => CANCELLED,
                reason => reason,
            };
            self.break_off(id, error);
            return Some(paused);
        };

        header(params, "location").clone_into(&mut tracked.location);
        let status = u16::try_from(status).unwrap_or(u16::MAX);
        let is_form = tracked.exchange.write.channel == Channel::Form;
        let reply = tracked.reply.get_or_insert(Reply::with_status(status));
        // These two have the write sent again, so the next answer is its own.
        if matches!(reply.result, Ok(307 | 308)) {
            reply.result = Ok(status);
        }
        if (300..400).contains(&status) && !header(params, "location").is_empty() {
            reply.redirects += 1;
            // A service worker hands a form's redirect to the page, whose next request is its own.
            if is_form && params.text("resourceType") != "Document" {
                self.conclude(id, Content::Unread);
            }
            return Some(paused);
        }

        // A document can be asked once it has loaded.
        if is_form || !is_readable {
            let content = if is_html {
                Content::Html {
                    asks_password: false,
                }
            } else if header(params, "content-type").contains("javascript") {
                Content::Script
            } else {
                Content::Unread
            };
            self.conclude(id, content);
        }
        self.read_if(is_readable && !is_form, paused, id, is_html)
    }

    fn read_if(&mut self, wanted: bool, paused: Paused, id: u64, is_html: bool) -> Option<Paused> {
        if !wanted {
            return Some(paused);
        }
        self.unread.push(UnreadReply {
            paused,
            id,
            is_html,
        });
        None
    }

    /// Takes in what a write's reply holds, or what a later read says of it.
    pub fn conclude(&mut self, id: u64, content: Content) {
        let Some(tracked) = self.all.iter_mut().find(|each| each.exchange.id == id) else {
            return;
        };
        let is_bad_news = matches!(&content, Content::Json(json) if denial_in(json).is_some());
        let reply = match tracked.exchange.reply() {
            Some(first) if is_bad_news => Some(first.clone()),
            Some(_) => None,
            None => tracked.reply.take(),
        };

        if let Some(reply) = reply {
            self.advance(id, Stage::Answered(Reply { content, ..reply }));
        }
    }

    /// Takes in that a request has failed.
    pub fn on_failure(&mut self, network_id: &str, error: &str) {
        let is_it = |tracked: &&Tracked| !network_id.is_empty() && tracked.network_id == network_id;
        if let Some(id) = self.all.iter().rfind(is_it).map(|each| each.exchange.id) {
            self.break_off(id, error);
        }
    }

    /// A script's request ends with its document or its tab, and no event says so.
    pub fn on_page_gone(&mut self, is_gone: impl Fn(usize, &str) -> bool) {
        let orphans = self
            .all
            .iter()
            .filter(|each| is_gone(each.tab, &each.frame));
        let ids: Vec<u64> = orphans.map(|tracked| tracked.exchange.id).collect();
        for id in ids {
            self.break_off(id, CANCELLED);
        }
    }

    /// A write whose own status has come keeps that, whatever became of its redirect.
    fn break_off(&mut self, id: u64, error: &str) {
        let is_on_its_way =
            |each: &&mut Tracked| each.exchange.id == id && each.exchange.stage == Stage::Sent;
        if let Some(tracked) = self.all.iter_mut().find(is_on_its_way) {
            let reply = tracked.reply.take().unwrap_or_else(|| Reply::failed(error));
            self.advance(id, Stage::Answered(reply));
        }
    }

    pub fn has_open_socket(&self) -> bool {
        !self.sockets.is_empty()
    }

    /// Takes in one of the protocol's events about a WebSocket.
    pub fn on_socket_event(&mut self, name: &str, params: &Value, tab: usize, sender: Sender) {
        let socket = params.text("requestId");
        match name {
            "webSocketCreated" => {
                self.sockets
                    .insert(socket.to_owned(), params.text("url").to_owned());
            }
            "webSocketClosed" => {
                self.sockets.remove(socket);
            }
            "webSocketFrameSent" => {
                let address = self.sockets.get(socket).map_or("", String::as_str);
                let write = Outgoing::socket_message(address, &frame_text(params));
                self.add(write.sent_by(sender), Stage::Sent, tab, socket);
                if let Some(tracked) = self.all.back_mut() {
                    tracked.undecided = (self.policy == WritePolicy::Hold).then_some(None);
                    tracked.tell(&mut self.news);
                }
            }
            // The protocol ties no reply to a message, so the next one is taken for it.
            "webSocketFrameReceived" => {
                if let Some(tracked) = self.with_hop(socket) {
                    tracked.reply = Some(Reply::with_status(200));
                    let id = tracked.exchange.id;
                    let json = structured_json(&frame_text(params));
                    self.conclude(id, json.map_or(Content::Unread, Content::Json));
                }
            }
            _ => {}
        }
    }

    /// The latest write on its way that has this protocol id.
    fn with_hop(&mut self, hop: &str) -> Option<&mut Tracked> {
        let has_it = |tracked: &&mut Tracked| tracked.hops.iter().any(|own| own == hop);
        let latest = self.all.iter_mut().rfind(has_it);
        latest.filter(|tracked| tracked.exchange.stage == Stage::Sent)
    }

    fn advance(&mut self, id: u64, stage: Stage) {
        if let Some(tracked) = self.all.iter_mut().find(|each| each.exchange.id == id) {
            tracked.exchange.stage = stage;
            tracked.tell(&mut self.news);
        }
        self.release_navigations();
    }
}

/// The write that `Fetch.requestPaused` describes.
fn outgoing(params: &Value) -> Outgoing {
    let request = &params["request"];
    let request_header = |name: &str| {
        let mut headers = request["headers"].as_object().into_iter().flatten();
        let found = headers.find(|(own, _)| own.eq_ignore_ascii_case(name));
        found
            .and_then(|(_, value)| value.as_str())
            .unwrap_or_default()
    };

    // An entry that stands for a file has no bytes.
    let mut bytes = Vec::new();
    for entry in request["postDataEntries"].as_array().into_iter().flatten() {
        if bytes.len() <= LARGEST_COMPARED_BODY {
            bytes.extend(
                BASE64_STANDARD
                    .decode(entry.text("bytes"))
                    .unwrap_or_default(),
            );
        }
    }
    let is_withheld = request["hasPostData"] == true && bytes.is_empty();
    let body = if is_withheld || !request_header("content-encoding").is_empty() {
        Body::Unreadable
    } else {
        Body::Bytes(request_header("content-type"), &bytes)
    };

    // A form that a service worker passes on keeps the header that only navigations have.
    let is_navigation = params.text("resourceType") == "Document"
        || !request_header("upgrade-insecure-requests").is_empty();
    let channel = if is_navigation {
        Channel::Form
    } else {
        Channel::Script
    };
    Outgoing::new(request.text("method"), request.text("url"), channel, body)
}

/// A frame's payload. Text stands as it is in most binary formats too.
fn frame_text(params: &Value) -> String {
    const TEXT_OPCODE: u64 = 1;
    let frame = &params["response"];
    let payload = frame.text("payloadData");
    if frame["opcode"] == TEXT_OPCODE {
        return payload.to_owned();
    }
    String::from_utf8_lossy(&BASE64_STANDARD.decode(payload).unwrap_or_default()).into_owned()
}
