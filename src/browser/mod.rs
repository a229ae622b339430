//! A set of tabs and their frames: looking at them, and sending them input.
//!
//! JavaScript in `js/` reports facts from an isolated world, and Rust decides. [`state`] follows the browser's
//! events, [`look`] asks the page, and [`perform`] is the one place that sends input.

mod activity;
pub mod cdp;
mod choose;
pub mod downloads;
mod fill;
mod frames;
mod intercept;
mod keyboard;
pub mod launch;
mod lists;
mod look;
mod network;
mod perform;
mod setup;
mod state;
mod storage;
pub mod watcher;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

pub use activity::Observed;
use chromiumoxide::cdp::browser_protocol::page::{
    GetNavigationHistoryParams, NavigateParams, NavigateToHistoryEntryParams, ReloadParams,
};
use chromiumoxide::cdp::browser_protocol::target::{CloseTargetParams, CreateTargetParams};
pub use frames::Frame;
pub use intercept::{AllowList, BrowsingLimits};
pub use look::{Located, Look, Readiness, ReadyElement};
pub use network::Answered;
pub use perform::{Delivery, InputAction};
use serde_json::{Value, json};
pub use setup::{Login, Setup};
use state::State;
pub use state::{Cause, DialogAnswerer, Download, PageEvent, StorageChanges, TimedEvent};
use tokio::sync::{Notify, mpsc};

use crate::browser::cdp::{CdpError, CdpSession, Registration};
use crate::browser::launch::Browser;
use crate::domain::json::TextFields;
use crate::domain::report::{Failure, FailureKind};
use crate::domain::routine::Go;

/// How long a new tab may take to attach.
const ATTACH_WITHIN: Duration = Duration::from_secs(30);

/// Why the page could not be asked or told something.
#[derive(Clone, Debug, thiserror::Error)]
pub enum PageError {
    /// The document went away meanwhile. Asking again may work.
    #[error("the page moved on meanwhile")]
    Moved,
    #[error("the tab was closed")]
    NoTab,
    #[error("the tab crashed")]
    Crashed,
    #[error("the browser can't read the file to upload, as it does not share retread's disk")]
    OtherDisk,
    #[error("the page could not be read: {0}")]
    Script(String),
    #[error("the browser does not accept this routine's `browser` settings: {0}")]
    Setting(String),
    #[error(transparent)]
    Cdp(CdpError),
}

impl From<CdpError> for PageError {
    fn from(error: CdpError) -> Self {
        if let CdpError::Refused { .. } = error {
            tracing::debug!("{error}");
            return Self::Moved;
        }
        Self::Cdp(error)
    }
}

impl From<PageError> for Box<Failure> {
    fn from(error: PageError) -> Self {
        match error {
            PageError::Cdp(error) => error.into(),
            PageError::Crashed => {
                Failure::new(FailureKind::Environment, error).hint("The machine may be short of memory.")
            }
            PageError::OtherDisk => Failure::new(FailureKind::Environment, error)
                .hint("Nothing was uploaded. Use a browser on this machine, or mount the file at the same path there."),
            PageError::Setting(_) => Failure::new(FailureKind::InvalidRoutine, error),
            PageError::Script(ref said)
                if said.contains("not a valid selector") || said.contains("not a valid XPath") =>
            {
                Failure::new(FailureKind::InvalidRoutine, error).hint("Correct the step's target.")
            }
            PageError::Moved | PageError::NoTab | PageError::Script(_) => Failure::new(FailureKind::TargetGone, error),
        }
    }
}

/// Turns "the page moved on" into "no answer yet", for loops that will ask again.
pub trait OrMoved<T> {
    fn or_moved(self) -> Result<Option<T>, PageError>;
}

impl<T> OrMoved<T> for Result<T, PageError> {
    fn or_moved(self) -> Result<Option<T>, PageError> {
        match self {
            Err(PageError::Moved) => Ok(None),
            other => other.map(Some),
        }
    }
}

/// A tab that retread opened, and the tabs that were opened from it.
pub struct Page {
    state: Arc<Mutex<State>>,
    changed: Arc<Notify>,
    tokens: AtomicU64,
    /// The frame of an editor whose text the page may not have taken in yet.
    edited: Mutex<Option<Frame>>,
    _listening: Registration,
}

impl Page {
    /// Opens a blank tab.
    pub async fn open(browser: &Browser, mut setup: Setup) -> Result<Self, PageError> {
        let session = &browser.session;
        let mut create = CreateTargetParams::new("about:blank");
        if setup.isolated {
            let mut options = json!({ "disposeOnDetach": true });
            if let Some(proxy) = &setup.settings.proxy {
                (options["proxyServer"], options["proxyBypassList"]) =
                    (proxy.as_str().into(), "<-loopback>".into());
            }
            setup.context = Some(
                session
                    .call("Target.createBrowserContext", options)
                    .await
                    .map_err(PageError::Cdp)?
                    .text("browserContextId")
                    .to_owned(),
            );
            create.browser_context_id = setup.context.clone().map(Into::into);
        }
        (setup.owns_browser, setup.user_agent) = (
            browser.is_own() || setup.isolated,
            browser.user_agent.clone(),
        );
        let (emulation, downloads) = (setup.emulation(true), setup.downloads.clone());
        let (state, changed) = (
            Arc::new(Mutex::new(State::new(session.clone(), setup))),
            Arc::new(Notify::new()),
        );
        let listening = session.listen({
            let (state, changed) = (state.clone(), changed.clone());
            move |event| {
                crate::sys::sync::lock(&state).handle(event);
                changed.notify_waiters();
            }
        });
        let page = Self {
            state,
            changed,
            tokens: AtomicU64::new(1),
            edited: Mutex::default(),
            _listening: listening,
        };
        session.post("Target.setAutoAttach", json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{ "type": "page" }] }));
        if let Some(folder) = downloads {
            session.post(
                "Browser.setDownloadBehavior",
                page.in_context(json!({ "behavior": "allowAndName", "downloadPath": folder, "eventsEnabled": true })),
            );
        }
        let created = session.send(create).await.map_err(PageError::Cdp)?;
        let target = created.text("targetId");
        let attached = |state: &mut State| {
            state
                .unclaimed
                .iter()
                .flatten()
                .any(|each| each["targetInfo"]["targetId"] == target)
                .then_some(())
        };
        page.until(ATTACH_WITHIN, attached)
            .await
            .ok_or(PageError::NoTab)?;
        {
            let mut state = page.state();
            let mut waiting = state.unclaimed.take().unwrap_or_default();
            waiting.sort_by_key(|each| each["targetInfo"]["targetId"] != target);
            waiting
                .iter()
                .for_each(|each| state.consider(each, Some(target)));
        }
        let interception = page.state().interception_params();
        if interception.is_some() {
            page.intercept(|_| {}).await;
        }
        // A navigation that overtakes `Page.enable` on its way to the renderer is never reported.
        page.tab()?.call("Page.getFrameTree", json!({})).await?;
        for (method, params) in emulation {
            page.tab()?.call(method, params).await.map_err(|error| {
                if let CdpError::Refused { message, .. } = error {
                    PageError::Setting(message)
                } else {
                    error.into()
                }
            })?;
        }
        Ok(page)
    }

    /// A page with no browser behind it, for routines that only call addresses. It has no tab.
    pub fn absent() -> Self {
        let session = CdpSession::closed();
        let (_listening, state) = (
            session.listen(|_| {}),
            Arc::new(Mutex::new(State::new(session, Setup::default()))),
        );
        Self {
            state,
            changed: Arc::default(),
            tokens: AtomicU64::new(1),
            edited: Mutex::default(),
            _listening,
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        crate::sys::sync::lock(&self.state)
    }

    fn session(&self, id: &str) -> CdpSession {
        self.state().browser.with_id(id)
    }

    fn in_context(&self, mut params: Value) -> Value {
        if let Some(context) = &self.state().setup.context {
            params["browserContextId"] = context.as_str().into();
        }
        params
    }

    fn token(&self) -> u64 {
        self.tokens.fetch_add(1, Ordering::Relaxed)
    }

    /// Waits for `test` to give something, looking again after each of the browser's events.
    async fn until<T>(
        &self,
        limit: Duration,
        mut test: impl FnMut(&mut State) -> Option<T>,
    ) -> Option<T> {
        let deadline = tokio::time::Instant::now() + limit;
        loop {
            let changed = self.changed.notified();
            let (found, closed) = {
                let mut state = self.state();
                (test(&mut state), state.browser.is_closed())
            };
            if found.is_some()
                || closed
                || tokio::time::timeout_at(deadline, changed).await.is_err()
            {
                return found;
            }
        }
    }

    /// Waits for the browser's next event, or at most `limit`.
    pub async fn pause(&self, limit: Duration) {
        let _ = tokio::time::timeout(limit, self.changed.notified()).await;
    }

    /// The current tab's session.
    fn tab(&self) -> Result<CdpSession, PageError> {
        let state = self.state();
        match state.tabs.get(state.current - 1) {
            _ if state.browser.is_closed() => Err(PageError::Cdp(CdpError::Closed)),
            Some(tab) if tab.crashed => Err(PageError::Crashed),
            Some(tab) if !tab.closed => Ok(tab.session.clone()),
            _ => Err(PageError::NoTab),
        }
    }

    /// The current tab's number, from 1.
    pub fn current_tab(&self) -> usize {
        self.state().current
    }

    /// Each open tab's number and address.
    pub fn tabs(&self) -> Vec<(usize, String)> {
        let state = self.state();
        let open = (1..).zip(&state.tabs).filter(|(_, tab)| !tab.closed);
        open.map(|(number, tab)| {
            (
                number,
                state
                    .frames
                    .get(&tab.target)
                    .map(|frame| frame.address.clone())
                    .unwrap_or_default(),
            )
        })
        .collect()
    }

    /// Whether any tab is still open.
    pub fn is_open(&self) -> bool {
        let state = self.state();
        !state.browser.is_closed() && state.tabs.iter().any(|tab| !tab.closed)
    }

    /// Whether the browser is still there.
    pub fn is_connected(&self) -> bool {
        !self.state().browser.is_closed()
    }

    /// Makes a tab the current one, waiting up to `limit` for it to open. Returns whether it is there.
    pub async fn switch_to(&self, number: usize, limit: Duration) -> bool {
        let switched = self.until(limit, |state| {
            let tab = state.tabs.get(number - 1).filter(|tab| !tab.closed)?;
            tab.session.post("Page.bringToFront", json!({}));
            state.current = number;
            Some(())
        });
        switched.await.is_some()
    }

    /// Closes the current tab, and goes on in the one that was opened last. Returns whether there is one.
    pub async fn close_tab(&self) -> Result<bool, PageError> {
        let number = self.current_tab();
        self.session("")
            .send(CloseTargetParams::new(self.main_frame().0))
            .await?;
        self.until(ATTACH_WITHIN, |state| {
            state.tabs[number - 1].closed.then_some(())
        })
        .await;
        Ok(self.is_open())
    }

    /// The current tab's address.
    pub fn address(&self) -> String {
        let state = self.state();
        state
            .tabs
            .get(state.current - 1)
            .and_then(|tab| state.frames.get(&tab.target))
            .map(|frame| frame.address.clone())
            .unwrap_or_default()
    }

    /// Goes to an address. Returns the network's error, if there is one.
    pub async fn navigate(&self, address: &str) -> Result<Option<String>, PageError> {
        let reply = self.tab()?.send(NavigateParams::new(address)).await?;
        // A download or an error status is told by what follows.
        Ok(reply["errorText"]
            .as_str()
            .filter(|error| {
                !matches!(
                    *error,
                    "net::ERR_ABORTED" | "net::ERR_HTTP_RESPONSE_CODE_FAILURE"
                )
            })
            .map(str::to_owned))
    }

    /// A tab's place in its history, and the id and address of each entry there.
    pub async fn history(&self, tab: usize) -> Result<(usize, Vec<(i64, String)>), PageError> {
        let session = self
            .state()
            .tabs
            .get(tab - 1)
            .map(|tab| tab.session.clone())
            .ok_or(PageError::NoTab)?;
        let mut asked = session.send(GetNavigationHistoryParams {}).await;
        // For a moment around each navigation, the browser refuses to say.
        for _ in 0..50 {
            if !matches!(asked, Err(CdpError::Refused { .. })) {
                break;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
            asked = session.send(GetNavigationHistoryParams {}).await;
        }
        let history = asked?;
        let entries = history["entries"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|entry| Some((entry["id"].as_i64()?, entry.text("url").to_owned())));
        Ok((
            history["currentIndex"].as_u64().unwrap_or_default() as usize,
            entries.collect(),
        ))
    }

    /// Moves in the current tab's history. Returns whether there was a page to move to.
    pub async fn go(&self, go: Go) -> Result<bool, PageError> {
        if go == Go::Reload {
            return Ok(self
                .tab()?
                .send(ReloadParams::default())
                .await
                .map(|_| true)?);
        }
        let (index, entries) = self.history(self.current_tab()).await?;
        let Some(&(entry, _)) = index
            .checked_add_signed(if go == Go::Back { -1 } else { 1 })
            .and_then(|index| entries.get(index))
        else {
            return Ok(false);
        };
        Ok(self
            .tab()?
            .send(NavigateToHistoryEntryParams::new(entry))
            .await
            .map(|_| true)?)
    }

    /// Starts feeding everything that happens to a recorder.
    pub fn tap(&self) -> mpsc::UnboundedReceiver<TimedEvent> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.state().tap = Some(sender);
        receiver
    }

    /// How many times retread has waited for the browser.
    pub fn round_trips(&self) -> u64 {
        self.state().browser.round_trips()
    }

    /// Closes retread's tabs in a browser that goes on, and gives it back its own way with downloads.
    pub async fn close(&self) {
        let calls: Vec<_> = {
            let state = self.state();
            let browser = &state.browser;
            match &state.setup.context {
                Some(context) => {
                    vec![browser.call(
                        "Target.disposeBrowserContext",
                        json!({ "browserContextId": context }),
                    )]
                }
                None => {
                    let closing = state.tabs.iter().filter(|tab| !tab.closed).map(|tab| {
                        (
                            "Target.closeTarget",
                            json!(CloseTargetParams::new(tab.target.clone())),
                        )
                    });
                    let restore = state.setup.downloads.as_ref().map(|_| {
                        (
                            "Browser.setDownloadBehavior",
                            json!({ "behavior": "default" }),
                        )
                    });
                    closing
                        .chain(restore)
                        .map(|(method, params)| browser.call(method, params))
                        .collect()
                }
            }
        };
        let _ = tokio::time::timeout(
            Duration::from_secs(5),
            futures_util::future::join_all(calls),
        )
        .await;
    }
}
