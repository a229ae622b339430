//! Turns what the browser reports into the transcript's events, asking it for what only it knows.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;

use super::dom::Dom;
use super::dom::{Events, inspect, listeners};
use super::events::{PageEvent, ScriptMessage, TimedEvent, ToolbarCommand};
use super::frames;
use super::history::{self, History};
use super::page::Page;
use super::tabs::{Cause, Frame};
use super::trial;
use crate::domain::element::{Kind, ListenerScope};
use crate::domain::routine::{Answer, Go, Template};
use crate::domain::transcript::{Event, EventKind, Input};

/// A page that is busy, or showing a dialog, must not hold up the recording.
const ASK_WITHIN: Duration = Duration::from_millis(500);
/// Typing seldom raises a dialog, and a replay that does not know of a field's listeners may fill it
/// before they are there. So on a busy machine that answer is worth waiting for.
const ASK_ABOUT_TYPING_WITHIN: Duration = Duration::from_secs(5);
/// A page says that it is moving in its history this shortly before the move.
const TRAVERSAL_WITHIN: Duration = Duration::from_secs(2);

/// What one of the browser's events means to the recorder.
pub enum Meaning {
    Events(Vec<Event>),
    Command(ToolbarCommand),
}

pub struct Watcher {
    began: Instant,
    /// Each tab's address.
    addresses: HashMap<usize, String>,
    /// When a page's own script last said that it was moving in its history.
    scripted_traversal: Option<Instant>,
}

async fn briefly<T, E>(asking: impl Future<Output = Result<T, E>>) -> Option<T> {
    within(ASK_WITHIN, asking).await
}

async fn within<T, E>(limit: Duration, asking: impl Future<Output = Result<T, E>>) -> Option<T> {
    tokio::time::timeout(limit, asking).await.ok()?.ok()
}

impl Watcher {
    pub fn new(page: &Page) -> Self {
        Self {
            began: Instant::now(),
            addresses: [(page.current_tab(), page.address())].into(),
            scripted_traversal: None,
        }
    }

    /// An event on the transcript's clock.
    pub fn event(&self, at: Instant, tab: usize, kind: EventKind) -> Event {
        Event {
            at_ms: at.saturating_duration_since(self.began).as_millis() as u64,
            tab,
            kind,
        }
    }

    pub async fn interpret(
        &mut self,
        page: &Page,
        TimedEvent { at, tab, event }: TimedEvent,
    ) -> Meaning {
        let kinds = match event {
            PageEvent::Message(_, ScriptMessage::Command { name }) => {
                return Meaning::Command(name);
            }
            PageEvent::Message(frame, message) => self
                .on_message(page, &frame, message, at)
                .await
                .into_iter()
                .collect(),
            PageEvent::Arrived {
                address,
                loads,
                cause,
            } => {
                let mut kinds = self
                    .persons_navigation(page, tab, &address, cause, at)
                    .await;
                kinds.push(EventKind::Arrived { address, loads });
                kinds
            }
            other => plain_event(other).into_iter().collect(),
        };
        Meaning::Events(
            kinds
                .into_iter()
                .map(|kind| self.event(at, tab, kind))
                .collect(),
        )
    }

    async fn on_message(
        &mut self,
        page: &Page,
        frame: &Frame,
        message: ScriptMessage,
        at: Instant,
    ) -> Option<EventKind> {
        match message {
            ScriptMessage::Recorded(message) => return recorded_input(page, frame, message).await,
            // Asked early and remembered, since a click may take the frame away.
            ScriptMessage::Loaded => {
                briefly(frames::label(page, frame)).await;
            }
            ScriptMessage::Hosts => {
                briefly(inspect::open_shadow_roots(&Dom::new(page, frame))).await;
            }
            ScriptMessage::Warning { text } => return Some(EventKind::Missed(text)),
            ScriptMessage::Printing => return Some(EventKind::Printed),
            ScriptMessage::Traversal => self.scripted_traversal = Some(at),
            _ => {}
        }
        None
    }

    /// The steps for a navigation, if the person made it with the browser's own controls.
    async fn persons_navigation(
        &mut self,
        page: &Page,
        tab: usize,
        address: &str,
        cause: Cause,
        at: Instant,
    ) -> Vec<EventKind> {
        let left = self
            .addresses
            .insert(tab, address.to_owned())
            .unwrap_or_default();
        let traversal = self.scripted_traversal.take();
        let is_scripted =
            traversal.is_some_and(|said| at.saturating_duration_since(said) < TRAVERSAL_WITHIN);

        match cause {
            Cause::Entered(address) if address.starts_with("http") => {
                vec![EventKind::Opened(address)]
            }
            Cause::Reload => vec![EventKind::Went(Go::Reload)],
            Cause::History if !is_scripted => {
                let history = briefly(history::of_tab(page, tab))
                    .await
                    .unwrap_or_default();
                history_moves(&history, &left, address)
            }
            _ => Vec::new(),
        }
    }
}

/// One step back or forward for each entry between two addresses. The person may have moved on
/// before the history was read, so the entries are found by address, nearest first.
fn history_moves(history: &History, from: &str, to: &str) -> Vec<EventKind> {
    let indexes_of = |address| {
        let all = (0..history.entries.len()).rev();
        all.filter(move |index| history.entries[*index].address == address)
    };

    let now = indexes_of(to).min_by_key(|index| index.abs_diff(history.current));
    let now = now.unwrap_or(history.current);
    let before = indexes_of(from)
        .filter(|index| *index != now)
        .min_by_key(|index| index.abs_diff(now));
    let before = before.unwrap_or(now + 1);

    let direction = if now > before { Go::Forward } else { Go::Back };
    vec![EventKind::Went(direction); before.abs_diff(now)]
}

/// The transcript's event for one that needs no further question.
fn plain_event(event: PageEvent) -> Option<EventKind> {
    match event {
        PageEvent::Requested(request) => Some(EventKind::Request(request)),
        PageEvent::Leaving(address) => Some(EventKind::Leaving(address)),
        PageEvent::Polling(request) => Some(EventKind::Polling(request)),
        PageEvent::Responded(response) => {
            let matters = response.is_main_document || response.request.is_write();
            (matters && !response.is_accepted()).then_some(EventKind::Refused)
        }
        PageEvent::Write(exchange) => Some(EventKind::Write(exchange)),
        PageEvent::TabOpened => Some(EventKind::TabOpened),
        PageEvent::TabClosed => Some(EventKind::TabClosed),
        PageEvent::Download { is_pdf } => Some(EventKind::Download { is_pdf }),
        PageEvent::Dialog {
            message,
            reply,
            prompts,
        } => {
            let answer = match reply {
                None => Answer::Dismiss,
                Some(text) if prompts => Answer::Type(Template::text(&text)),
                Some(_) => Answer::Accept,
            };
            Some(EventKind::Dialog(message, answer))
        }
        _ => None,
    }
}

async fn recorded_input(page: &Page, frame: &Frame, message: Value) -> Option<EventKind> {
    let dom = Dom::new(page, frame);
    // The parser's own message could quote what was typed.
    let Ok(mut input) = Input::deserialize(message) else {
        let what = "what you just did, since the page's report of it could not be read";
        return Some(EventKind::Missed(what.into()));
    };

    // This comes first, since the page is about to react.
    if let Some((target, is_read)) = input.new_target() {
        briefly(trial::try_target(&dom, target, is_read)).await;
    }

    if let Input::Files { files, paths, .. } = &mut input {
        for file in files {
            if let Some(path) = briefly(inspect::chosen_file_path(&dom, *file)).await {
                paths.push(path);
            }
        }
    }

    let mut scope = ListenerScope::None;
    if let Some((node, events)) = listened_for(&input) {
        let asking = listeners::listener_scope(&dom, node, events);
        let limit = match input {
            Input::Value { .. } => ASK_ABOUT_TYPING_WITHIN,
            _ => ASK_WITHIN,
        };
        scope = within(limit, asking).await.unwrap_or_default();
    }

    let label = briefly(frames::label(page, frame)).await.flatten();
    Some(EventKind::Input(Box::new(input), label, scope))
}

/// The element and events whose listeners a replay of this input must wait for.
fn listened_for(input: &Input) -> Option<(u32, Events)> {
    match input {
        Input::Press { target, .. } => {
            let element = &target.element;
            // A link is followed, and a field takes the focus, before any script has run.
            if element.kind() == Kind::Text || !element.href.is_empty() {
                return None;
            }
            let events = if element.tag == "select" {
                Events::Field
            } else {
                Events::Pointer
            };
            Some((element.node, events))
        }
        Input::Value {
            target,
            first: true,
            ..
        }
        | Input::Chosen { target, .. } => Some((target.element.node, Events::Field)),
        _ => None,
    }
}
