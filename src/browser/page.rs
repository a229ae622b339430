//! A tab that retread opened, and the tabs that were opened from it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc};

use super::cdp::{CdpError, CdpSession, Registration};
use super::error::PageError;
use super::events::{self, DialogAnswerer, TimedEvent};
use super::exchanges::{UnreadReply, WritePolicy};
use super::intercept::{BrowsingLimits, Interception};
use super::launch::Browser;
use super::posted::{PostedPage, UnreadPage};
use super::setup::{Setup, TargetKind};
use super::state::{self, Host, State};
use super::tabs::Frame;
use crate::domain::evidence::Observed;
use crate::domain::json::TextFields;
use crate::domain::pictures::Outlined;
use crate::domain::write::Exchange;
use crate::sys::sync::lock;

/// Opening or closing a tab takes milliseconds, but far longer on a machine that is swapping.
const TAB_CHANGES_WITHIN: Duration = Duration::from_secs(30);
/// A document that has arrived replaces the old one at once, unless a script keeps that one busy.
const DOCUMENT_TAKEN_WITHIN: Duration = Duration::from_secs(10);
/// A browser that has hung must not keep a run from ending.
const CLOSE_WITHIN: Duration = Duration::from_secs(5);

/// A run's tabs. Its methods read the state, or speak to the browser; none runs the page script.
pub struct Page {
    state: Arc<Mutex<State>>,
    changed: Arc<Notify>,
    tokens: AtomicU64,
    /// The frame of an editor whose text the page may not have taken in yet.
    pub(super) edited_frame: Mutex<Option<Frame>>,
    subject: Mutex<Option<Subject>>,
    wants_sketch: AtomicBool,
    _listening: Registration,
}

/// The element that a step is about.
#[derive(Clone)]
pub(super) struct Subject {
    pub frame: Frame,
    pub node: u32,
    pub outlined: Outlined,
    /// The world of its document. In the frame's next document, its number is another element's.
    world: Option<i64>,
}

impl Page {
    /// Opens a blank tab.
    pub async fn open(browser: &Browser, setup: Setup) -> Result<Self, PageError> {
        let context = if setup.isolated {
            Some(new_context(browser, &setup).await?)
        } else {
            None
        };
        let host = Host {
            session: browser.session.clone(),
            context,
            owns_all_tabs: browser.is_own() || setup.isolated,
            user_agent: browser.user_agent.clone(),
        };
        let emulation = setup.emulation(TargetKind::Tab, &host.user_agent);

        let page = Self::listening(State::new(host, setup));
        page.open_first_tab().await?;

        for (method, params) in emulation {
            page.tab()?
                .call(method, params)
                .await
                .map_err(|error| match error {
                    CdpError::Refused { message, .. } => PageError::Setting(message),
                    other => other.into(),
                })?;
        }
        Ok(page)
    }

    /// A page with no browser behind it, for routines that only call addresses. It has no tab.
    pub fn absent() -> Self {
        let host = Host {
            session: CdpSession::closed(),
            context: None,
            owns_all_tabs: false,
            user_agent: String::new(),
        };
        Self::listening(State::new(host, Setup::default()))
    }

    fn listening(state: State) -> Self {
        let session = state.host.session.clone();
        let state = Arc::new(Mutex::new(state));
        let changed = Arc::new(Notify::new());

        let listening = session.listen({
            let state = state.clone();
            let changed = changed.clone();
            move |event| {
                let (unread, unread_pages) = {
                    let mut state = lock(&state);
                    state::dispatch(&mut state, event);
                    let pages = std::mem::take(&mut state.interception.unread_pages);
                    (std::mem::take(&mut state.exchanges.unread), pages)
                };
                for page in unread_pages {
                    tokio::spawn(keep_page(page, state.clone()));
                }
                for reply in unread {
                    tokio::spawn(read_reply(reply, state.clone(), changed.clone()));
                }
                changed.notify_waiters();
            }
        });
        Self {
            state,
            changed,
            tokens: AtomicU64::new(1),
            edited_frame: Mutex::default(),
            subject: Mutex::default(),
            wants_sketch: AtomicBool::new(false),
            _listening: listening,
        }
    }

    async fn open_first_tab(&self) -> Result<(), PageError> {
        let browser = self.browser();
        let attach = json!({
            "autoAttach": true,
            "waitForDebuggerOnStart": true,
            "flatten": true,
            "filter": [{ "type": "page" }, { "type": "shared_worker" }],
        });
        browser.post("Target.setAutoAttach", attach);

        let downloads = self.state().setup.downloads.clone();
        if let Some(folder) = downloads {
            let behaviour = json!({
                "behavior": "allowAndName",
                "downloadPath": folder,
                "eventsEnabled": true,
            });
            browser.post("Browser.setDownloadBehavior", self.in_context(behaviour));
        }

        let mut create = json!({ "url": "about:blank" });
        if let Some(context) = &self.state().host.context {
            create["browserContextId"] = context.as_str().into();
        }
        let created = browser
            .call("Target.createTarget", create)
            .await
            .map_err(PageError::Cdp)?;
        let claim = |state: &mut State| {
            state::claim_first_tab(state, created.text("targetId")).then_some(())
        };
        self.until(TAB_CHANGES_WITHIN, claim)
            .await
            .ok_or(PageError::NoTab)?;

        // Interception was only posted, and must be in force before the first request.
        self.intercept(|_| {}).await;
        // A navigation that overtakes `Page.enable` on its way to the renderer is never reported.
        self.tab()?.call("Page.getFrameTree", json!({})).await?;
        Ok(())
    }

    /// Closes retread's tabs in a browser that goes on, and lets it deal with downloads again.
    pub async fn close(&self) {
        let browser = self.browser();
        let mut calls = Vec::new();
        {
            let state = self.state();
            if let Some(context) = &state.host.context {
                let params = json!({ "browserContextId": context });
                calls.push(browser.call("Target.disposeBrowserContext", params));
            } else {
                for tab in state.tabs.all.iter().filter(|tab| !tab.closed) {
                    calls.push(
                        browser.call("Target.closeTarget", json!({ "targetId": tab.target })),
                    );
                }
                if state.setup.downloads.is_some() {
                    let params = json!({ "behavior": "default" });
                    calls.push(browser.call("Browser.setDownloadBehavior", params));
                }
            }
        }
        let _ = tokio::time::timeout(CLOSE_WITHIN, join_all(calls)).await;
    }

    // For the rest of this layer.

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(super) fn browser(&self) -> CdpSession {
        self.state().host.session.clone()
    }

    /// The current tab's protocol session.
    pub(super) fn tab(&self) -> Result<CdpSession, PageError> {
        let state = self.state();
        if state.host.session.is_closed() {
            return Err(PageError::Cdp(CdpError::Closed));
        }

        match state.tabs.get(state.tabs.current) {
            Some(tab) if tab.crashed => Err(PageError::Crashed),
            Some(tab) if !tab.closed => Ok(tab.session.clone()),
            _ => Err(PageError::NoTab),
        }
    }

    /// Adds the page's browser context to a command's parameters.
    pub(super) fn in_context(&self, mut params: Value) -> Value {
        if let Some(context) = &self.state().host.context {
            params["browserContextId"] = context.as_str().into();
        }
        params
    }

    /// Forgets a run, so that another can have the tabs.
    pub(super) fn begin_afresh(&self) {
        self.state().begin_afresh();
        *lock(&self.edited_frame) = None;
        self.forget_subject();
    }

    /// A number that this page has not given out before. It is never 0.
    pub(super) fn token(&self) -> u64 {
        self.tokens.fetch_add(1, Ordering::Relaxed)
    }

    /// Waits for `test` to give something, trying again after each of the browser's events.
    pub(super) async fn until<T>(
        &self,
        limit: Duration,
        mut test: impl FnMut(&mut State) -> Option<T>,
    ) -> Option<T> {
        let deadline = tokio::time::Instant::now() + limit;
        loop {
            // Taken before the test, so that no event can fall between the test and the wait.
            let changed = self.changed.notified();
            let found = test(&mut self.state());
            if found.is_some() || !self.is_connected() {
                return found;
            }
            tokio::time::timeout_at(deadline, changed).await.ok()?;
        }
    }

    /// Changes what is intercepted, and waits until every tab and frame has the new rules.
    pub(super) async fn intercept(&self, change: impl FnOnce(&mut Interception)) {
        let calls: Vec<_> = {
            let mut state = self.state();
            change(&mut state.interception);
            let params = state.interception.params(&state.setup);
            let sessions = state.tabs.by_session.keys();
            sessions
                .map(|id| state.session(id).call("Fetch.enable", params.clone()))
                .collect()
        };
        join_all(calls).await;
    }

    // Tabs.

    /// The current tab's number, from 1.
    pub fn current_tab(&self) -> usize {
        self.state().tabs.current
    }

    /// Each open tab's number and address.
    pub fn tabs(&self) -> Vec<(usize, String)> {
        let tabs = &self.state().tabs;
        let open = (1..).zip(&tabs.all).filter(|(_, tab)| !tab.closed);
        open.map(|(number, tab)| (number, tabs.address_of(&tab.target)))
            .collect()
    }

    /// How many tabs there have been, closed ones too.
    pub fn tabs_opened(&self) -> usize {
        self.state().tabs.all.len()
    }

    /// Whether any tab is still open.
    pub fn is_open(&self) -> bool {
        self.is_connected() && self.state().tabs.all.iter().any(|tab| !tab.closed)
    }

    /// Whether the browser is still there.
    pub fn is_connected(&self) -> bool {
        !self.state().host.session.is_closed()
    }

    /// Completes when the browser has gone.
    pub async fn disconnection(&self) {
        while self.is_connected() {
            self.until(TAB_CHANGES_WITHIN, |_| None::<()>).await;
        }
    }

    /// Makes a tab the current one, waiting up to `limit` for it. Returns whether it is there.
    pub async fn switch_to(&self, number: usize, limit: Duration) -> bool {
        let switch = |state: &mut State| {
            let tab = state.tabs.get(number).filter(|tab| !tab.closed)?;
            tab.session.post("Page.bringToFront", json!({}));
            state.tabs.current = number;
            Some(())
        };
        self.until(limit, switch).await.is_some()
    }

    /// Closes the current tab, and goes on in the last one opened. Returns whether there is one.
    pub async fn close_tab(&self) -> Result<bool, PageError> {
        let number = self.current_tab();
        self.browser()
            .call(
                "Target.closeTarget",
                json!({ "targetId": self.main_frame().0 }),
            )
            .await?;

        let closed = |state: &mut State| state.tabs.get(number)?.closed.then_some(());
        self.until(TAB_CHANGES_WITHIN, closed).await;
        Ok(self.is_open())
    }

    /// The current tab's main frame.
    pub fn main_frame(&self) -> Frame {
        Frame(self.state().tabs.main_frame().to_owned())
    }

    /// The current tab's address.
    pub fn address(&self) -> String {
        let tabs = &self.state().tabs;
        tabs.address_of(tabs.main_frame())
    }

    /// Goes to an address, and waits for its document. Returns the network's error, if there is one.
    pub async fn navigate(&self, address: &str) -> Result<Option<String>, PageError> {
        let tab = self.current_tab();
        let reply = self
            .tab()?
            .call("Page.navigate", json!({ "url": address }))
            .await?;
        match (reply["errorText"].as_str(), reply["loaderId"].as_str()) {
            (None, Some(loader)) => self.wait_for_document(tab, loader).await,
            // The address is a place in the document that is there.
            (None, None) => {}
            // A download or an error status is told by the events that follow.
            (Some("net::ERR_ABORTED" | "net::ERR_HTTP_RESPONSE_CODE_FAILURE"), _) => {}
            (Some(error), _) => return Ok(Some(error.to_owned())),
        }
        Ok(None)
    }

    /// The browser answers a navigation before the page has taken its document. If that came
    /// later, it would pass for the document of the next navigation.
    async fn wait_for_document(&self, tab: usize, loader: &str) {
        let is_done = |state: &mut State| state.tabs.get(tab)?.is_done_with(loader).then_some(());
        self.until(DOCUMENT_TAKEN_WITHIN, is_done).await;
    }

    /// [`Page::navigate`], for `limit` at most.
    pub async fn navigate_within(
        &self,
        address: &str,
        limit: Duration,
    ) -> Result<Option<String>, PageError> {
        let navigating = tokio::time::timeout(limit, self.navigate(address));
        navigating
            .await
            .unwrap_or_else(|_| Ok(Some("no answer".into())))
    }

    // What the tabs are doing.

    /// Forgets what has happened so far, and plans the answers to the dialogs that will come.
    pub fn begin_observing(&self, answers: Vec<DialogAnswerer>) {
        let mut state = self.state();
        state.log.clear();
        state.dialogs.planned = answers.into();
        state.dialogs.stays = false;
        state.network.note_input();
    }

    /// Has "Leave site?" answered with no, until observing begins again.
    pub fn plan_to_stay(&self) {
        self.state().dialogs.stays = true;
    }

    /// What has happened since [`Page::begin_observing`].
    pub fn observed(&self) -> Observed {
        let state = self.state();
        Observed {
            open: state
                .network
                .open()
                .filter_map(|pending| pending.listed().cloned())
                .collect(),
            is_loading: state.network.open().next().is_some(),
            ..events::summarise(&state.log)
        }
    }

    /// Hands over the same as single events, and forgets them.
    pub fn take_events(&self) -> Vec<TimedEvent> {
        std::mem::take(&mut self.state().log)
    }

    /// Starts feeding every event to a recorder. From then on a person answers the dialogs.
    pub fn subscribe(&self) -> mpsc::UnboundedReceiver<TimedEvent> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.state().subscriber = Some(sender);
        receiver
    }

    /// Waits for the browser's next event, or at most `limit`.
    pub async fn next_event(&self, limit: Duration) {
        let _ = tokio::time::timeout(limit, self.changed.notified()).await;
    }

    /// Whether a frame's document, or one around it, is about to be replaced.
    pub fn is_navigating(&self, frame: &Frame) -> bool {
        let state = self.state();
        let parent = |id: &&String| state.tabs.frames.get(*id)?.parent.as_ref();
        std::iter::successors(Some(&frame.0), parent).any(|id| state.is_navigating(id))
    }

    /// How long the current tab has had no input and no request that counts. Zero while it is busy.
    pub fn idle_for(&self) -> Duration {
        let state = self.state();
        if state.is_busy() {
            return Duration::ZERO;
        }
        state
            .network
            .last_active
            .map_or(Duration::MAX, |active| active.elapsed())
    }

    /// Whether the current tab is waiting for something that may change what it shows.
    pub fn is_busy(&self) -> bool {
        self.state().is_busy()
    }

    /// Whether a socket, a stream or a poll may still change a page that looks finished.
    pub fn may_get_news(&self) -> bool {
        let state = self.state();
        state.network.may_bring_news() || state.exchanges.has_open_socket()
    }

    /// The latest console and network errors.
    pub fn errors(&self) -> Vec<String> {
        self.state().errors.iter().cloned().collect()
    }

    /// How many times retread has waited for the browser.
    pub fn round_trips(&self) -> u64 {
        self.state().host.session.round_trips()
    }

    // Pictures for a run's report.

    /// Has each element that is found ready for input come with a sketch, which so costs no round
    /// trip, or no longer.
    pub fn set_wants_sketch(&self, is_wanted: bool) {
        self.wants_sketch.store(is_wanted, Ordering::Relaxed);
    }

    pub(super) fn wants_sketch(&self) -> bool {
        self.wants_sketch.load(Ordering::Relaxed)
    }

    /// Notes what the screenshot of a failure would point out.
    pub fn set_subject(&self, frame: &Frame, node: u32, outlined: Outlined) {
        *lock(&self.subject) = Some(Subject {
            frame: frame.clone(),
            node,
            outlined,
            world: self.world_of(frame),
        });
    }

    pub fn forget_subject(&self) {
        *lock(&self.subject) = None;
    }

    pub(super) fn subject(&self) -> Option<Subject> {
        let subject = lock(&self.subject).clone();
        subject.filter(|subject| subject.world == self.world_of(&subject.frame))
    }

    fn world_of(&self, frame: &Frame) -> Option<i64> {
        self.state().tabs.frames.get(&frame.0)?.context
    }

    // What may leave the browser.

    /// Keeps the tabs on these origins, or with `None` lets them go anywhere again.
    pub fn keep_to(&self, origins: Option<Vec<String>>) {
        self.state().interception.detour_origins = origins;
    }

    pub fn set_limits(&self, limits: BrowsingLimits) {
        self.state().interception.limits = limits;
    }

    pub fn limits(&self) -> BrowsingLimits {
        self.state().interception.limits.clone()
    }

    /// Says what becomes of writes from now on. Gives the policy that held before.
    pub fn set_write_policy(&self, policy: WritePolicy) -> WritePolicy {
        let mut state = self.state();
        let before = state.exchanges.policy;
        state.exchanges.set_policy(policy);
        state.publish_writes();
        before
    }

    /// The first write that waits for a decision.
    pub fn undecided_write(&self) -> Option<Exchange> {
        self.state().exchanges.first_undecided().cloned()
    }

    /// Waits for there to be one, for ever if need be.
    pub async fn next_undecided_write(&self) -> Exchange {
        loop {
            let changed = self.changed.notified();
            match self.undecided_write() {
                Some(exchange) => return exchange,
                None => changed.await,
            }
        }
    }

    /// Lets a waiting write go, or drops it.
    pub fn decide_write(&self, id: u64, may_go: bool) {
        let mut state = self.state();
        state.exchanges.decide(id, may_go);
        state.publish_writes();
        self.changed.notify_waiters();
    }

    /// Has navigations wait until a write is answered, since they would cut it off.
    pub fn await_answer(&self, id: u64) {
        self.state().exchanges.await_answer(id);
    }

    /// How a recent write stands now.
    pub fn exchange(&self, id: u64) -> Option<Exchange> {
        self.state().exchanges.get(id).cloned()
    }

    pub fn has_typed_password(&self) -> bool {
        self.state().footprint.has_password
    }

    /// How many documents the tabs have loaded.
    pub fn loads(&self) -> u64 {
        self.state().tabs.loads
    }
}

/// Reads a write's reply, and only then lets the page have it. So whatever the page shows in answer,
/// the verdict on the reply is there first.
async fn read_reply(reply: UnreadReply, state: Arc<Mutex<State>>, changed: Arc<Notify>) {
    let content = reply.content().await;
    {
        let mut state = lock(&state);
        state.exchanges.conclude(reply.id, content);
        state.publish_writes();
    }
    reply.paused.resume();
    changed.notify_waiters();
}

async fn keep_page(unread: UnreadPage, state: Arc<Mutex<State>>) {
    let page = PostedPage::read(&unread.paused, &unread.params).await;
    lock(&state)
        .tabs
        .expect_posted(unread.tab, page.map(Arc::new));
    unread.paused.resume();
}

/// Makes a browser context that ends with the connection, and gives its id.
async fn new_context(browser: &Browser, setup: &Setup) -> Result<String, PageError> {
    let mut options = json!({ "disposeOnDetach": true });
    if let Some(proxy) = &setup.settings.proxy {
        options["proxyServer"] = proxy.as_str().into();
        // Chromium would otherwise pass the proxy by for loopback addresses.
        options["proxyBypassList"] = "<-loopback>".into();
    }

    let created = browser
        .session
        .call("Target.createBrowserContext", options)
        .await;
    Ok(created
        .map_err(PageError::Cdp)?
        .text("browserContextId")
        .to_owned())
}
