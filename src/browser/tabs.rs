//! The tabs and their frames. Tabs are numbered from 1, in the order of opening.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::cdp::CdpSession;
use super::posted::PostedPage;

/// A navigation that the page asked for has become a request within this long, or never will.
const NAVIGATION_BEGINS_WITHIN: Duration = Duration::from_secs(1);

/// How many of a tab's documents are remembered. Each may replace itself as soon as it loads.
const MOST_DOCUMENTS: usize = 16;

/// A frame, by its id. A main frame has the id of its tab's target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame(pub String);

/// Who started a navigation.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cause {
    #[default]
    Page,
    /// The address bar, with the address that was entered.
    Entered(String),
    History,
    Reload,
}

pub struct Tab {
    pub target: String,
    pub session: CdpSession,
    pub closed: bool,
    pub crashed: bool,
    /// The address by which its document was asked for, before any redirect.
    pub asked_address: String,
    /// The same for the document that is on its way.
    next_asked_address: String,
    /// Its document, if that was the reply to a form and has been kept.
    pub posted: Option<Arc<PostedPage>>,
    /// The same for the document that is on its way.
    next_posted: Option<Arc<PostedPage>>,
    /// Why the navigation in progress began.
    pub cause: Cause,
    /// The loader ids of its last documents, the newest first.
    documents: VecDeque<String>,
}

impl Tab {
    /// Whether the document with this loader id has come, or never will.
    pub fn is_done_with(&self, loader: &str) -> bool {
        self.closed || self.crashed || self.documents.iter().any(|known| known == loader)
    }
}

#[derive(Default)]
pub struct FrameState {
    pub tab: usize,
    /// The id of the protocol session that reaches it. A cross-site frame has one of its own.
    pub session: String,
    pub parent: Option<String>,
    /// The execution context of retread's isolated world, once there is one.
    pub context: Option<i64>,
    pub address: String,
    /// What steps call it, once that is known.
    pub label: Option<String>,
    /// When the page last asked to navigate it, until it arrives.
    pub navigation_asked: Option<Instant>,
    /// The address that the page last asked for, until that navigation begins. The end of an earlier
    /// navigation, which this one has replaced, may be reported in between.
    pub awaited_address: Option<String>,
}

impl FrameState {
    /// Takes in that the page has asked to go to an address.
    pub fn ask_for(&mut self, address: &str) {
        self.navigation_asked = Some(Instant::now());
        self.awaited_address = Some(address.to_owned());
    }

    /// Who started the navigation that begins now.
    fn take_cause(&mut self, kind: &str, address: &str) -> Cause {
        let awaited = self.awaited_address.take_if(|awaited| awaited == address);
        if self.navigation_asked.is_some() || awaited.is_some() {
            Cause::Page
        } else if kind.starts_with("history") || kind.starts_with("restore") {
            Cause::History
        } else if kind.starts_with("reload") {
            Cause::Reload
        } else {
            Cause::Entered(address.to_owned())
        }
    }
}

pub struct Tabs {
    pub all: Vec<Tab>,
    /// The tab in which steps act.
    pub current: usize,
    /// How many documents the tabs have loaded.
    pub loads: u64,
    pub frames: HashMap<String, FrameState>,
    /// Each protocol session's tab.
    pub by_session: HashMap<String, usize>,
}

impl Tabs {
    pub fn new() -> Self {
        Self {
            all: Vec::new(),
            current: 1,
            loads: 0,
            frames: HashMap::new(),
            by_session: HashMap::new(),
        }
    }

    pub fn get(&self, number: usize) -> Option<&Tab> {
        self.all.get(number.checked_sub(1)?)
    }

    /// The id of the current tab's main frame.
    pub fn main_frame(&self) -> &str {
        self.get(self.current).map_or("", |tab| &tab.target)
    }

    /// Whether a frame is a tab's main one.
    pub fn is_main(&self, frame: &str) -> bool {
        self.all.iter().any(|tab| tab.target == frame)
    }

    pub fn address_of(&self, frame: &str) -> String {
        self.frames
            .get(frame)
            .map(|frame| frame.address.clone())
            .unwrap_or_default()
    }

    /// A frame's state, made if this is the first event about it.
    pub fn frame(&mut self, id: &str, tab: usize) -> &mut FrameState {
        self.frames
            .entry(id.to_owned())
            .or_insert_with(|| FrameState {
                tab,
                ..Default::default()
            })
    }

    /// Whether the page has asked for a navigation that is not yet a request.
    pub fn is_about_to_navigate(&self, frame: &str) -> bool {
        let asked = self
            .frames
            .get(frame)
            .and_then(|frame| frame.navigation_asked);
        asked.is_some_and(|asked| asked.elapsed() < NAVIGATION_BEGINS_WITHIN)
    }

    /// Takes in that a tab has asked for a document.
    pub fn note_asked(&mut self, tab: usize, address: &str) {
        if let Some(tab) = self.all.get_mut(tab.wrapping_sub(1)) {
            address.clone_into(&mut tab.next_asked_address);
        }
    }

    /// Takes in what is known of the document that a tab is about to get.
    pub fn expect_posted(&mut self, tab: usize, page: Option<Arc<PostedPage>>) {
        if let Some(tab) = self.all.get_mut(tab.wrapping_sub(1)) {
            tab.next_posted = page;
        }
    }

    /// Takes in that a tab has a new document.
    pub fn note_load(&mut self, tab: usize, loader: &str) {
        self.loads += 1;
        if let Some(tab) = self.all.get_mut(tab.wrapping_sub(1)) {
            tab.asked_address = std::mem::take(&mut tab.next_asked_address);
            tab.posted = tab.next_posted.take();
            tab.documents.push_front(loader.to_owned());
            tab.documents.truncate(MOST_DOCUMENTS);
        }
    }

    /// Adds a tab, and gives its number.
    pub fn add(&mut self, target: &str, session: &CdpSession) -> usize {
        self.all.push(Tab {
            target: target.to_owned(),
            session: session.clone(),
            closed: false,
            crashed: false,
            cause: Cause::Page,
            asked_address: String::new(),
            next_asked_address: String::new(),
            posted: None,
            next_posted: None,
            documents: VecDeque::new(),
        });

        let tab = self.all.len();
        let main = FrameState {
            tab,
            session: session.id.clone(),
            ..FrameState::default()
        };
        self.frames.insert(target.to_owned(), main);
        tab
    }

    /// Forgets a protocol session. Gives its tab's number if that has closed with it.
    pub fn detach(&mut self, session: &str) -> Option<usize> {
        let tab = self.by_session.remove(session)?;
        self.forget_contexts(session, None);
        if self.all[tab - 1].session.id != session {
            return None;
        }

        self.all[tab - 1].closed = true;
        self.frames.retain(|_, frame| frame.tab != tab);
        if self.current == tab
            && let Some(index) = self.all.iter().rposition(|other| !other.closed)
        {
            self.current = index + 1;
        }
        Some(tab)
    }

    pub fn mark_crashed(&mut self, session: &str) {
        for tab in self.all.iter_mut().filter(|tab| tab.session.id == session) {
            tab.crashed = true;
        }
    }

    /// Forgets one of a protocol session's execution contexts, or with `None` all of them.
    pub fn forget_contexts(&mut self, session: &str, context: Option<i64>) {
        for frame in self
            .frames
            .values_mut()
            .filter(|frame| frame.session == session)
        {
            if context.is_none() || frame.context == context {
                frame.context = None;
            }
        }
    }

    /// The frame of an execution context, or else its tab's main frame.
    pub fn frame_of_context(&self, tab: usize, session: &str, context: Option<i64>) -> Frame {
        let mut frames = self.frames.iter();
        let found = frames.find(|(_, frame)| frame.session == session && frame.context == context);
        Frame(
            found
                .map_or(&self.all[tab - 1].target, |(id, _)| id)
                .clone(),
        )
    }

    /// Notes a frame's new address. If it is a tab's, gives why the tab went there.
    pub fn arrive(&mut self, id: &str, tab: usize, address: &str) -> Option<Cause> {
        let frame = self.frame(id, tab);
        // Every frame starts blank, before the navigation that it was made for.
        if address == "about:blank" && frame.address.is_empty() {
            return None;
        }
        address.clone_into(&mut frame.address);
        frame.navigation_asked = None;

        if !self.is_main(id) {
            return None;
        }
        Some(std::mem::take(&mut self.all[tab - 1].cause))
    }

    /// Notes why a tab's main frame has begun to navigate. `kind` is the protocol's word for it.
    pub fn start_navigation(&mut self, id: &str, tab: usize, kind: &str, address: &str) {
        self.all[tab - 1].cause = self.frame(id, tab).take_cause(kind, address);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tab_is_done_with_a_document_only_when_that_one_has_come() {
        let mut tabs = Tabs::new();
        let tab = tabs.add("target", &CdpSession::closed());

        tabs.note_load(tab, "earlier");
        assert!(!tabs.all[0].is_done_with("asked"));

        tabs.note_load(tab, "asked");
        tabs.note_load(tab, "its redirect");
        assert!(tabs.all[0].is_done_with("asked"));
    }

    #[test]
    fn a_navigation_is_the_pages_though_the_one_that_it_replaces_ends_before_it_begins() {
        let (list, delete) = ("http://a.example/list", "http://a.example/delete");
        let mut frame = FrameState::default();
        frame.ask_for(list);
        frame.take_cause("differentDocument", list);
        frame.ask_for(delete);
        // The first one is cancelled.
        frame.navigation_asked = None;

        assert_eq!(frame.take_cause("differentDocument", delete), Cause::Page);
        assert_eq!(
            frame.take_cause("differentDocument", delete),
            Cause::Entered(delete.to_owned())
        );
    }
}
