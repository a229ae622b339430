//! The state itself.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::time::Instant;

use serde_json::Value;
use tokio::sync::mpsc;

use super::dialogs::Dialogs;
use crate::browser::cdp::CdpSession;
use crate::browser::events::{PageEvent, TimedEvent};
use crate::browser::exchanges::Exchanges;
use crate::browser::intercept::Interception;
use crate::browser::network::Network;
use crate::browser::setup::Setup;
use crate::browser::tabs::Tabs;
use crate::domain::address::origin_of;
use crate::domain::words::excerpt;
use crate::domain::write::Sender;

/// How many console and network errors are kept.
const MOST_ERRORS: usize = 10;
const LONGEST_ERROR: usize = 300;
/// Nobody clears the log while a person is at work, so then it is cut at this length.
const LONGEST_LOG: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DownloadProgress {
    /// It is running, and last made progress then.
    Running(Instant),
    Complete,
    BrokenOff,
}

pub struct Download {
    /// The name that the site gave it.
    pub name: String,
    pub file: PathBuf,
    pub progress: DownloadProgress,
}

/// Changes to one origin's local storage. `None` removes an item.
#[derive(Clone, Debug, Default)]
pub struct StorageChanges {
    pub cleared: bool,
    pub items: BTreeMap<String, Option<String>>,
}

/// A reply whose body the browser still has.
#[derive(Clone)]
pub struct JsonReply {
    pub tab: usize,
    pub request_id: String,
    pub address: String,
}

/// Where a page's sites may have kept something.
#[derive(Default)]
pub struct Footprint {
    /// The origins of its tabs' documents.
    pub origins: BTreeSet<String>,
    /// Whether it has had a frame of another origin, or a worker that outlives its page.
    pub is_out_of_reach: bool,
    /// Whether a password has been typed.
    pub has_password: bool,
}

/// The browser that a page lives in.
#[derive(Clone)]
pub struct Host {
    pub session: CdpSession,
    /// The page's own browser context, if it has one.
    pub context: Option<String>,
    /// Whether every tab of the context is the page's. In a person's browser, most are not.
    pub owns_all_tabs: bool,
    pub user_agent: String,
}

pub struct State {
    pub setup: Setup,
    pub host: Host,
    pub tabs: Tabs,
    /// Tabs that attached before retread knew which of them it had asked for.
    pub unclaimed: Option<Vec<Value>>,
    pub network: Network,
    pub interception: Interception,
    pub exchanges: Exchanges,
    /// The workers that the tabs use: each one's target, by its protocol session.
    pub workers: HashMap<String, String>,
    pub dialogs: Dialogs,
    /// What has happened since the page began observing.
    pub log: Vec<TimedEvent>,
    /// The recorder's feed. While there is one, a person answers dialogs.
    pub subscriber: Option<mpsc::UnboundedSender<TimedEvent>>,
    /// While recording: the latest JSON replies, newest first.
    pub json_replies: Vec<JsonReply>,
    pub downloads: Vec<Download>,
    pub storage: HashMap<String, StorageChanges>,
    pub errors: VecDeque<String>,
    pub footprint: Footprint,
}

impl State {
    pub fn new(host: Host, setup: Setup) -> Self {
        Self {
            setup,
            host,
            tabs: Tabs::new(),
            unclaimed: Some(Vec::new()),
            network: Network::default(),
            interception: Interception::default(),
            exchanges: Exchanges::default(),
            workers: HashMap::new(),
            dialogs: Dialogs::default(),
            log: Vec::new(),
            subscriber: None,
            json_replies: Vec::new(),
            downloads: Vec::new(),
            storage: HashMap::new(),
            errors: VecDeque::new(),
            footprint: Footprint::default(),
        }
    }

    /// Forgets all but the tabs themselves.
    pub fn begin_afresh(&mut self) {
        let used = std::mem::replace(self, Self::new(self.host.clone(), self.setup.clone()));
        self.tabs = used.tabs;
        self.unclaimed = None;
        self.interception.asked_anew = Some(HashSet::new());
        self.exchanges.set_policy(used.exchanges.policy);
    }

    /// Takes in that a frame has a new document.
    pub fn note_origin(&mut self, frame: &str, address: &str) {
        let origin = origin_of(address);
        if !origin.starts_with("http") {
            return;
        }
        if self.tabs.is_main(frame) {
            self.footprint.origins.insert(origin);
        } else if origin != origin_of(&self.tabs.address_of(self.tabs.main_frame())) {
            self.footprint.is_out_of_reach = true;
        }
    }

    /// The protocol session with this id.
    pub fn session(&self, id: &str) -> CdpSession {
        self.host.session.with_id(id)
    }

    pub fn publish(&mut self, tab: usize, event: PageEvent) {
        let timed = TimedEvent {
            at: Instant::now(),
            tab,
            event,
        };
        self.log.push(timed.clone());

        if let Some(subscriber) = &self.subscriber {
            // A recorder that has ended needs no more events.
            let _ = subscriber.send(timed);
            if self.log.len() > LONGEST_LOG {
                self.log.drain(..LONGEST_LOG / 2);
            }
        }
    }

    /// Publishes what has become of writes since the last call.
    pub fn publish_writes(&mut self) {
        for (tab, exchange) in self.exchanges.news.take(self.subscriber.is_some()) {
            self.publish(tab, PageEvent::Write(exchange));
        }
    }

    /// The page from which a tab's writes come now.
    pub fn sender(&self, tab: usize) -> Sender {
        let tab = self.tabs.get(tab);
        Sender {
            address: tab
                .map(|tab| self.tabs.address_of(&tab.target))
                .unwrap_or_default(),
            asked_address: tab.map(|tab| tab.asked_address.clone()).unwrap_or_default(),
            loads: self.tabs.loads,
        }
    }

    pub fn events(&self) -> impl Iterator<Item = &PageEvent> {
        self.log.iter().map(|timed| &timed.event)
    }

    pub fn note_error(&mut self, error: &str) {
        if self.errors.len() == MOST_ERRORS {
            self.errors.pop_front();
        }
        self.errors.push_back(excerpt(error, LONGEST_ERROR));
    }

    /// Whether a frame's own document is about to be replaced.
    pub fn is_navigating(&self, frame: &str) -> bool {
        self.tabs.is_about_to_navigate(frame) || self.network.is_loading_document(frame)
    }

    /// Whether the current tab is waiting for something that may change what it shows.
    pub fn is_busy(&self) -> bool {
        self.is_navigating(self.tabs.main_frame()) || self.network.is_busy(self.tabs.current)
    }
}
