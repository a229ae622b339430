//! Turns what the browser reports into the transcript's events, asking the browser for what only it knows.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;

use crate::browser::{Cause, Frame, Page, PageEvent, TimedEvent};
use crate::domain::element::{Kind, ListenerScope};
use crate::domain::json::TextFields;
use crate::domain::routine::{Answer, Go, Template};
use crate::domain::transcript::{Event, EventKind, Input};

/// A page that is busy, or showing a dialog, must not hold up the recording.
const ASK_WITHIN: Duration = Duration::from_millis(500);
/// A page says that it is moving in its history this shortly before the move.
const TRAVERSAL_WITHIN: Duration = Duration::from_secs(2);

/// What one signal means to the recorder.
pub enum Meaning {
    Events(Vec<Event>),
    /// A toolbar button, by name.
    Command(String),
    /// A gesture that can't be captured.
    Warning(String),
    /// A document has loaded, and needs the toolbar.
    Loaded,
}

pub struct Watcher {
    began: Instant,
    /// Each tab's address.
    addresses: HashMap<usize, String>,
    traversed: Option<Instant>,
}

async fn briefly<T, E>(asking: impl Future<Output = Result<T, E>>) -> Option<T> {
    tokio::time::timeout(ASK_WITHIN, asking).await.ok()?.ok()
}

impl Watcher {
    pub fn new(page: &Page) -> Self {
        Self {
            began: Instant::now(),
            addresses: [(page.current_tab(), page.address())].into(),
            traversed: None,
        }
    }

    pub fn event(&self, at: Instant, tab: usize, what: EventKind) -> Event {
        Event {
            at_ms: at.saturating_duration_since(self.began).as_millis() as u64,
            tab,
            what,
        }
    }

    pub async fn interpret(&mut self, page: &Page, (at, tab, signal): TimedEvent) -> Meaning {
        let happenings = match signal {
            PageEvent::Message(frame, message) => match message.text("kind") {
                "command" => return Meaning::Command(message.text("name").to_owned()),
                "warning" => return Meaning::Warning(message.text("text").to_owned()),
                "loaded" => {
                    briefly(page.frame_label(&Frame(frame))).await;
                    return Meaning::Loaded;
                }
                "hosts" => {
                    briefly(page.open_shadow_roots(&Frame(frame))).await;
                    Vec::new()
                }
                "traversal" => {
                    self.traversed = Some(at);
                    Vec::new()
                }
                _ => input(page, &Frame(frame), message)
                    .await
                    .into_iter()
                    .collect(),
            },
            PageEvent::Arrived {
                address,
                loads,
                cause,
            } => {
                let mut happenings = self.own_move(page, tab, &address, cause, at).await;
                happenings.push(EventKind::Arrived { address, loads });
                happenings
            }
            PageEvent::Requested(request) => vec![EventKind::Request(request)],
            PageEvent::Answered(answered)
                if answered.refusal().is_some()
                    && (answered.main || answered.pattern.is_write()) =>
            {
                vec![EventKind::Refused]
            }
            PageEvent::Polling(request) => vec![EventKind::Polling(request)],
            PageEvent::TabOpened => vec![EventKind::TabOpened],
            PageEvent::TabClosed => vec![EventKind::TabClosed],
            PageEvent::Dialog {
                message,
                reply,
                prompts,
            } => {
                let answer = reply.map_or(Answer::Dismiss, |text| {
                    if prompts {
                        Answer::Type(Template::text(&text))
                    } else {
                        Answer::Accept
                    }
                });
                vec![EventKind::Dialog(message, answer)]
            }
            PageEvent::Download => vec![EventKind::Download],
            _ => Vec::new(),
        };
        Meaning::Events(
            happenings
                .into_iter()
                .map(|what| self.event(at, tab, what))
                .collect(),
        )
    }

    /// The steps for a navigation that the person made with the browser's own controls.
    async fn own_move(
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
        let scripted = self
            .traversed
            .take()
            .is_some_and(|when| at.saturating_duration_since(when) < TRAVERSAL_WITHIN);
        match cause {
            Cause::Entered(address) if address.starts_with("http") => {
                vec![EventKind::Opened(address)]
            }
            Cause::Reload => vec![EventKind::Went(Go::Reload)],
            Cause::History if !scripted => {
                // The person may have moved on before the answer comes, so the entries are found by their addresses.
                let (current, entries) = briefly(page.history(tab)).await.unwrap_or_default();
                let places = |address| {
                    (0..entries.len())
                        .rev()
                        .filter(|place| entries[*place].1 == address)
                        .collect::<Vec<_>>()
                };
                let now = places(address)
                    .into_iter()
                    .min_by_key(|place| place.abs_diff(current))
                    .unwrap_or(current);
                let before = places(&left)
                    .into_iter()
                    .filter(|place| *place != now)
                    .min_by_key(|place| place.abs_diff(now));
                let before = before.unwrap_or(now + 1);
                vec![
                    EventKind::Went(if now > before { Go::Forward } else { Go::Back });
                    before.abs_diff(now)
                ]
            }
            _ => Vec::new(),
        }
    }
}

async fn input(page: &Page, frame: &Frame, message: Value) -> Option<EventKind> {
    let mut input = Input::deserialize(message).ok()?;
    let mut wiring = ListenerScope::None;
    match &mut input {
        Input::Files { files, paths, .. } => {
            for file in files {
                paths.extend(briefly(page.chosen_file(frame, *file)).await);
            }
        }
        // A link or a submit button works before any script has run.
        Input::Press { target, .. }
            if target.element.kind() != Kind::Text && target.element.href.is_empty() =>
        {
            wiring = briefly(page.wiring(
                frame,
                target.element.node,
                target.element.tag == "select",
                ListenerScope::Document,
            ))
            .await
            .unwrap_or_default();
        }
        Input::Value {
            target,
            first: true,
            ..
        }
        | Input::Chosen { target, .. } => {
            wiring =
                briefly(page.wiring(frame, target.element.node, true, ListenerScope::Document))
                    .await
                    .unwrap_or_default();
        }
        _ => {}
    }
    let label = briefly(page.frame_label(frame)).await.flatten();
    Some(EventKind::Input(Box::new(input), label, wiring))
}
