//! What is known about the tabs and frames, kept up to date from the browser's events.

use crate::domain::evidence::Request;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::PathBuf;
use std::time::Instant;

use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::intercept::Interception;
use super::network::{Answered, Network};
use super::setup::{Setup, WORLD};
use crate::browser::cdp::{CLOSED, CdpSession, Event};
use crate::domain::json::TextFields;

/// How many console and network errors are kept.
const MOST_ERRORS: usize = 10;
const LONGEST_LOG: usize = 1000;

pub struct Tab {
    pub target: String,
    pub session: CdpSession,
    pub closed: bool,
    pub crashed: bool,
    /// Why the navigation in progress began.
    cause: Cause,
}

#[derive(Default)]
pub struct FrameState {
    pub tab: usize,
    pub session: String,
    pub parent: Option<String>,
    pub context: Option<i64>,
    pub address: String,
    /// What steps call it, once that is known.
    pub label: Option<String>,
    /// When the page last asked to navigate it.
    pub asked: Option<Instant>,
}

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

/// The answer to a dialog: `None` to dismiss it, or the text with which to accept it.
pub type Reply = Option<String>;

/// Decides a dialog's answer from its message, or refuses to with a reason.
pub type DialogAnswerer = Box<dyn Fn(&str) -> Result<Reply, String> + Send>;

/// Something that happened in a tab.
#[derive(Clone, Debug)]
pub enum PageEvent {
    Arrived {
        address: String,
        loads: bool,
        cause: Cause,
    },
    Requested(Request),
    Answered(Answered),
    Polling(Request),
    TabOpened,
    TabClosed,
    /// A dialog was answered. `prompts` is set where it asked for text.
    Dialog {
        message: String,
        reply: Reply,
        prompts: bool,
    },
    /// A question had no planned answer, and was dismissed.
    Unanswered(String),
    /// A download began, or a document was shown that is one in all but name.
    Download,
    /// A message from the page's script, with its frame.
    Message(String, Value),
    /// A file chooser was opened for this input, in this session.
    Chooser(String, i64),
    /// A request was held back.
    Held(String),
    Disconnected,
}

/// A signal with its time and tab, counted from 1.
pub type TimedEvent = (Instant, usize, PageEvent);

pub struct Download {
    pub name: String,
    pub file: PathBuf,
    /// `None` while it is in progress.
    pub complete: Option<bool>,
    pub progressed: Instant,
}

/// Changes to one origin's local storage. `None` removes a key.
#[derive(Clone, Debug, Default)]
pub struct StorageChanges {
    pub cleared: bool,
    pub items: BTreeMap<String, Option<String>>,
}

pub struct State {
    pub setup: Setup,
    pub browser: CdpSession,
    pub tabs: Vec<Tab>,
    /// The tab in which steps act, from 1.
    pub current: usize,
    pub frames: HashMap<String, FrameState>,
    /// Each session's tab.
    pub sessions: HashMap<String, usize>,
    /// Pages that attached before retread knew which of them it had asked for.
    pub unclaimed: Option<Vec<Value>>,
    pub network: Network,
    pub interception: Interception,
    /// What has happened since the last mark.
    pub log: Vec<TimedEvent>,
    /// The recorder's feed. While there is one, a person answers dialogs.
    pub tap: Option<mpsc::UnboundedSender<TimedEvent>>,
    pub answers: VecDeque<DialogAnswerer>,
    dialog: (String, String),
    pub downloads: Vec<Download>,
    pub storage: HashMap<String, StorageChanges>,
    pub errors: VecDeque<String>,
}

impl State {
    pub fn new(browser: CdpSession, setup: Setup) -> Self {
        let (tabs, frames, sessions, network, interception, log) = Default::default();
        let (answers, dialog, downloads, storage, errors) = Default::default();
        Self {
            setup,
            browser,
            tabs,
            current: 1,
            frames,
            sessions,
            unclaimed: Some(Vec::new()),
            network,
            interception,
            log,
            tap: None,
            answers,
            dialog,
            downloads,
            storage,
            errors,
        }
    }

    pub fn signal(&mut self, tab: usize, signal: PageEvent) {
        let stamped = (Instant::now(), tab, signal);
        if let Some(tap) = &self.tap {
            let _ = tap.send(stamped.clone());
        }
        self.log.push(stamped);
        // Nobody marks the log while a person is at work.
        if self.tap.is_some() && self.log.len() > LONGEST_LOG {
            self.log.drain(..LONGEST_LOG / 2);
        }
    }

    pub fn note_error(&mut self, error: String) {
        if self.errors.len() == MOST_ERRORS {
            self.errors.pop_front();
        }
        self.errors
            .push_back(crate::domain::words::excerpt(&error, 300));
    }

    /// Whether a frame is a tab's main one.
    pub fn is_main(&self, frame: &str) -> bool {
        self.tabs.iter().any(|tab| tab.target == frame)
    }

    pub fn handle(
        &mut self,
        Event {
            method,
            session,
            params,
        }: &Event,
    ) {
        if session.is_empty() {
            return self.browser_event(method, params);
        }
        let Some(&tab) = self.sessions.get(session) else {
            return;
        };
        match method.split_once('.').unwrap_or_default() {
            ("Target", "attachedToTarget") => self.adopt_child(tab, params),
            ("Target", "detachedFromTarget") => self.detach(params.text("sessionId")),
            ("Inspector", "targetCrashed") => self
                .tabs
                .iter_mut()
                .filter(|each| each.session.id == *session)
                .for_each(|each| each.crashed = true),
            ("Page", event) => self.page_event(event, tab, session, params),
            ("Runtime", event) => self.runtime_event(event, tab, session, params),
            ("Network", event) => self.network_event(event, tab, params),
            ("Fetch", event) => self.fetch_event(event, tab, session, params),
            ("DOMStorage", event) => self.storage_event(event, params),
            _ => {}
        }
    }

    fn browser_event(&mut self, method: &str, params: &Value) {
        match method {
            "Target.attachedToTarget" => match &mut self.unclaimed {
                Some(waiting) => waiting.push(params.clone()),
                None => self.consider(params, None),
            },
            "Target.detachedFromTarget" => self.detach(params.text("sessionId")),
            "Browser.downloadWillBegin" => {
                let (frame, alone) = (
                    params.text("frameId"),
                    self.setup.owns_browser && self.setup.context.is_none(),
                );
                let file =
                    self.setup.downloads.as_ref().filter(|_| {
                        alone || self.frames.contains_key(frame) || self.is_main(frame)
                    });
                let Some(file) = file.map(|folder| folder.join(params.text("guid"))) else {
                    return;
                };
                self.downloads.push(Download {
                    name: params.text("suggestedFilename").to_owned(),
                    file,
                    complete: None,
                    progressed: Instant::now(),
                });
            }
            "Browser.downloadProgress" => {
                for download in self
                    .downloads
                    .iter_mut()
                    .filter(|download| download.file.ends_with(params.text("guid")))
                {
                    download.progressed = Instant::now();
                    download.complete = (params.text("state") != "inProgress")
                        .then(|| params.text("state") == "completed");
                }
            }
            CLOSED => self.signal(self.current, PageEvent::Disconnected),
            _ => {}
        }
    }

    /// Takes a new page as a tab if it is the one asked for, or was opened from one; lets any other target go.
    pub fn consider(&mut self, attached: &Value, asked_for: Option<&str>) {
        let (info, session) = (
            &attached["targetInfo"],
            self.browser.with_id(attached.text("sessionId")),
        );
        let (target, opener) = (info.text("targetId"), info.text("openerId"));
        let in_context = self
            .setup
            .context
            .as_ref()
            .map(|context| context == info.text("browserContextId"));
        if self.is_main(target) || in_context == Some(false) {
            return;
        }
        let ours = self.setup.owns_browser || asked_for == Some(target) || self.is_main(opener);
        if info.text("type") != "page" || !ours || info.text("url").starts_with("devtools:") {
            session.post("Runtime.runIfWaitingForDebugger", json!({}));
            return self.browser.post(
                "Target.detachFromTarget",
                json!({ "sessionId": session.id }),
            );
        }
        self.tabs.push(Tab {
            target: target.to_owned(),
            session: session.clone(),
            closed: false,
            crashed: false,
            cause: Cause::Page,
        });
        let tab = self.tabs.len();
        self.frames.insert(
            target.to_owned(),
            FrameState {
                tab,
                session: session.id.clone(),
                ..FrameState::default()
            },
        );
        self.prepare(&session, tab, true);
        if tab > 1 {
            // Its first address was asked for by the page that opened it.
            self.frame(target, tab).asked =
                (!info.text("url").starts_with("chrome")).then(Instant::now);
            self.signal(tab, PageEvent::TabOpened);
        }
    }

    fn adopt_child(&mut self, tab: usize, attached: &Value) {
        let (info, session) = (
            &attached["targetInfo"],
            self.browser.with_id(attached.text("sessionId")),
        );
        if info.text("type") != "iframe" {
            return session.post("Runtime.runIfWaitingForDebugger", json!({}));
        }
        let frame = self.frame(info.text("targetId"), tab);
        (frame.session, frame.context) = (session.id.clone(), None);
        frame.parent = frame
            .parent
            .take()
            .or_else(|| info["parentFrameId"].as_str().map(str::to_owned));
        self.prepare(&session, tab, false);
    }

    fn detach(&mut self, session: &str) {
        let Some(tab) = self.sessions.remove(session) else {
            return;
        };
        if self.tabs[tab - 1].session.id == session {
            self.tabs[tab - 1].closed = true;
            self.frames.retain(|_, frame| frame.tab != tab);
            self.network.forget(|request| request.tab == tab);
            if self.current == tab {
                self.current = self
                    .tabs
                    .iter()
                    .rposition(|each| !each.closed)
                    .map_or(tab, |index| index + 1);
            }
            self.signal(tab, PageEvent::TabClosed);
        }
        self.frames
            .values_mut()
            .filter(|frame| frame.session == session)
            .for_each(|frame| frame.context = None);
    }

    fn frame(&mut self, id: &str, tab: usize) -> &mut FrameState {
        self.frames
            .entry(id.to_owned())
            .or_insert_with(|| FrameState {
                tab,
                ..FrameState::default()
            })
    }

    fn page_event(&mut self, event: &str, tab: usize, session: &str, params: &Value) {
        let id = params.text("frameId");
        match event {
            "frameAttached" => {
                self.frame(id, tab).parent = Some(params.text("parentFrameId").to_owned())
            }
            "frameDetached" if params.text("reason") != "swap" => {
                self.frames.remove(id);
                self.network.forget(|request| request.frame == id);
            }
            "frameRequestedNavigation" if params.text("disposition") == "currentTab" => {
                self.frame(id, tab).asked = Some(Instant::now())
            }
            "frameStartedNavigating" if self.is_main(id) => {
                let by_page = self.frame(id, tab).asked.is_some();
                self.tabs[tab - 1].cause = match params.text("navigationType") {
                    _ if by_page => Cause::Page,
                    kind if kind.starts_with("history") || kind.starts_with("restore") => {
                        Cause::History
                    }
                    kind if kind.starts_with("reload") => Cause::Reload,
                    _ => Cause::Entered(params.text("url").to_owned()),
                };
            }
            "frameStoppedLoading" => self
                .network
                .forget(|request| request.frame == id && request.document),
            "frameNavigated" => {
                let frame = &params["frame"];
                let (id, loader) = (frame.text("id"), frame.text("loaderId"));
                self.frames.retain(|_, child| {
                    child.parent.as_deref() != Some(id) || params.text("type") != "Navigation"
                });
                let frames = &self.frames;
                self.network.forget(|request| {
                    !frames.contains_key(&request.frame)
                        || (request.frame == id && (request.document || request.loader != loader))
                });
                self.arrive(
                    id,
                    tab,
                    format!("{}{}", frame.text("url"), frame.text("urlFragment")),
                    true,
                );
            }
            "navigatedWithinDocument" => self.arrive(id, tab, params.text("url").to_owned(), false),
            "javascriptDialogOpening" => self.open_dialog(tab, session, params),
            "javascriptDialogClosed" => {
                let (kind, message) = std::mem::take(&mut self.dialog);
                let reply = (params["result"] == true).then(|| params.text("userInput").to_owned());
                if !kind.is_empty() && kind != "beforeunload" {
                    self.signal(
                        tab,
                        PageEvent::Dialog {
                            message,
                            reply,
                            prompts: kind == "prompt",
                        },
                    );
                }
            }
            "downloadWillBegin" => {
                self.frame(id, tab).asked = None;
                self.signal(tab, PageEvent::Download);
            }
            "fileChooserOpened" => self.signal(
                tab,
                PageEvent::Chooser(
                    session.to_owned(),
                    params["backendNodeId"].as_i64().unwrap_or_default(),
                ),
            ),
            _ => {}
        }
    }

    fn arrive(&mut self, id: &str, tab: usize, address: String, loads: bool) {
        let frame = self.frame(id, tab);
        let blank = address == "about:blank" && frame.address.is_empty();
        if !blank {
            (frame.address, frame.asked) = (address.clone(), None);
        }
        if self.is_main(id) && !blank {
            let cause = std::mem::take(&mut self.tabs[tab - 1].cause);
            self.signal(
                tab,
                PageEvent::Arrived {
                    address,
                    loads,
                    cause,
                },
            );
        }
    }

    /// The input that raised a dialog gets no reply until the dialog is answered, so it is answered here.
    fn open_dialog(&mut self, tab: usize, session: &str, params: &Value) {
        let (kind, message) = (params.text("type"), params.text("message"));
        self.dialog = (kind.to_owned(), message.to_owned());
        if self.tap.is_some() && self.answers.is_empty() {
            return;
        }
        let planned = if kind == "beforeunload" {
            None
        } else {
            self.answers.pop_front()
        };
        let reply = match planned {
            _ if kind == "alert" || kind == "beforeunload" => Ok(Some(String::new())),
            Some(answer) => answer(message),
            None => Err(format!(
                "the page asked \"{}\", and the step has no answer to that",
                crate::domain::words::excerpt(message, 200)
            )),
        };
        let text = reply.clone().ok().flatten();
        let typed = text
            .as_deref()
            .filter(|text| !text.is_empty())
            .unwrap_or(params.text("defaultPrompt"));
        self.browser.with_id(session).post(
            "Page.handleJavaScriptDialog",
            json!({ "accept": text.is_some(), "promptText": typed }),
        );
        if let Err(why) = reply {
            self.signal(tab, PageEvent::Unanswered(why));
        }
    }

    fn runtime_event(&mut self, event: &str, tab: usize, session: &str, params: &Value) {
        let context = params["executionContextId"].as_i64();
        match event {
            "executionContextCreated" if params["context"].text("name") == WORLD => {
                let frame = self.frame(params["context"]["auxData"].text("frameId"), tab);
                (frame.session, frame.context) =
                    (session.to_owned(), params["context"]["id"].as_i64());
            }
            "executionContextDestroyed" | "executionContextsCleared" => {
                let gone = self.frames.values_mut().filter(|frame| {
                    frame.session == session && (context.is_none() || frame.context == context)
                });
                gone.for_each(|frame| frame.context = None);
            }
            "bindingCalled" => {
                let frame = self
                    .frames
                    .iter()
                    .find(|(_, frame)| frame.session == session && frame.context == context)
                    .map(|(id, _)| id.clone());
                let Ok(message) = serde_json::from_str::<Value>(params.text("payload")) else {
                    return;
                };
                if !matches!(message.text("kind"), "seen" | "hosts" | "loaded") {
                    self.network.note_input();
                }
                self.signal(
                    tab,
                    PageEvent::Message(
                        frame.unwrap_or_else(|| self.tabs[tab - 1].target.clone()),
                        message,
                    ),
                );
            }
            "exceptionThrown" => self.note_error(format!(
                "script: {}",
                params["exceptionDetails"]["exception"]
                    .text("description")
                    .lines()
                    .next()
                    .unwrap_or("an exception")
            )),
            "consoleAPICalled" if params.text("type") == "error" => {
                self.note_error(format!("console: {}", params["args"][0].text("value")))
            }
            _ => {}
        }
    }

    fn storage_event(&mut self, event: &str, params: &Value) {
        let id = &params["storageId"];
        // A key with a caret belongs to a third-party frame's partition.
        if id["isLocalStorage"] != true || id.text("storageKey").contains('^') {
            return;
        }
        let changes = self
            .storage
            .entry(id.text("securityOrigin").trim_end_matches('/').to_owned())
            .or_default();
        if event == "domStorageItemsCleared" {
            *changes = StorageChanges {
                cleared: true,
                ..StorageChanges::default()
            };
        } else {
            changes.items.insert(
                params.text("key").to_owned(),
                params["newValue"].as_str().map(str::to_owned),
            );
        }
    }
}
