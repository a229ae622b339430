//! Asking a page: where a target is, what is on show, and what it listens to.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::frames::value;
use super::{Frame, OrMoved, Page, PageError};
use crate::domain::element::query::Query;
use crate::domain::element::{Description, Element, ListenerScope, Snapshot};
use crate::domain::evidence::Effect;
use crate::domain::json::TextFields;
use crate::domain::report::HealScreenshot;
use crate::domain::routine::{Check, Gesture, Offset};

const POINTER_EVENTS: [&str; 8] = [
    "click",
    "mousedown",
    "mouseup",
    "pointerdown",
    "pointerup",
    "dblclick",
    "contextmenu",
    "submit",
];
const FIELD_EVENTS: [&str; 5] = ["input", "change", "keydown", "keyup", "keypress"];
/// No wait for a page's timers is longer.
const LONGEST_TIMER: Duration = Duration::from_secs(25);

/// What an element must be ready for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Readiness {
    /// Nothing: any match on show will do.
    #[serde(rename = "sight")]
    Presence,
    /// To be looked at. It must be the only match.
    Sight,
    Pointer,
    Hover,
    /// To have its text replaced: it gets the focus, with everything selected.
    Fill,
    Keys,
    Choice,
    File,
}

impl Readiness {
    /// What an element must be ready for, and where in it to press.
    pub fn of(gesture: &Gesture) -> (Self, Option<Offset>) {
        match gesture {
            Gesture::Click(_, _, at) | Gesture::Drag(at, ..) => (Self::Pointer, *at),
            Gesture::Check(_) => (Self::Pointer, None),
            Gesture::Hover => (Self::Hover, None),
            Gesture::Fill(_) => (Self::Fill, None),
            Gesture::Type(_) | Gesture::Press(_) => (Self::Keys, None),
            Gesture::Select(_) => (Self::Choice, None),
            Gesture::Upload(_) => (Self::File, None),
            Gesture::Expect(Check::Present) | Gesture::If => (Self::Presence, None),
            Gesture::Expect(_) | Gesture::Read(_) => (Self::Sight, None),
        }
    }
}

/// An element that is ready, with its guard armed.
#[derive(Clone, Debug, Deserialize)]
pub struct ReadyElement {
    /// Which of the queries found it.
    pub which: usize,
    /// Whether the cached selector did.
    pub cached: bool,
    pub node: u32,
    pub(super) point: Option<(f64, f64)>,
    /// An input's type, `editor`, or else its tag.
    pub control: String,
    pub checked: Option<bool>,
    pub(super) one_character: bool,
    pub inline_handler: bool,
    pub origin: String,
    /// How old its document is.
    pub age_ms: u64,
    #[serde(skip, default = "no_frame")]
    pub frame: Frame,
    #[serde(skip)]
    pub(super) token: u64,
}

fn no_frame() -> Frame {
    Frame(String::new())
}

/// What a look for a target found.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Located {
    Ready(ReadyElement),
    /// It is there, but can't take the input yet.
    Blocked {
        why: String,
        node: u32,
        cover: Option<Box<Element>>,
    },
    Ambiguous {
        count: usize,
    },
    #[default]
    Missing,
}

/// A [`Located`], and how the document has been changing.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Look {
    #[serde(default)]
    pub outcome: Located,
    quiet_ms: u64,
    /// Whether it changed since the last input.
    pub changed: bool,
}

impl Look {
    pub fn of(outcome: Located) -> Self {
        Self {
            outcome,
            ..Self::default()
        }
    }

    /// How long the document has stood still, clocks and tickers aside.
    pub fn quiet(&self) -> Duration {
        Duration::from_millis(self.quiet_ms)
    }
}

/// What a page shows about its state.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Signs {
    /// Error messages and refused fields that came since the last input.
    pub complaints: Vec<String>,
    pub asks_password: bool,
}

/// What would show a hidden element.
#[derive(Debug, Deserialize)]
pub struct Openers {
    pub clicks: Vec<Element>,
    pub hover: Option<Element>,
}

/// What stands in front of the page.
#[derive(Debug, Deserialize)]
pub struct Cover {
    pub text: String,
    pub controls: Vec<Element>,
}

impl Page {
    /// Waits up to `wait`, inside the page, for one of the queries to find its element ready.
    pub async fn locate(
        &self,
        frame: &Frame,
        queries: &[Query],
        need: Readiness,
        at: Option<Offset>,
        wait: Duration,
    ) -> Result<Look, PageError> {
        let token = if need == Readiness::Presence {
            0
        } else {
            self.token()
        };
        let request = json!({ "queries": queries, "need": need, "token": token, "at": at, "wait_ms": wait.as_millis() as u64 });
        let mut look: Look = self.call(frame, "locate", json!([request])).await?;
        if let Located::Ready(spot) = &mut look.outcome {
            (spot.frame, spot.token) = (frame.clone(), token);
        }
        Ok(look)
    }

    /// The point in a frame at which a drag ends, if its element is in view.
    pub async fn destination(
        &self,
        frame: &Frame,
        query: &Query,
        at: Option<Offset>,
    ) -> Result<Option<(f64, f64)>, PageError> {
        self.call(frame, "destinationOf", json!([query, at])).await
    }

    /// Waits until the current tab has been still for `still`, or at most `limit`.
    pub async fn settle(&self, still: Duration, limit: Duration) -> Result<(), PageError> {
        let began = std::time::Instant::now();
        while began.elapsed() < limit {
            let look = self
                .drain(&self.main_frame())
                .await
                .or_moved()?
                .unwrap_or_default();
            if began.elapsed() >= still
                && self.idle_for() >= still
                && (look.quiet() >= still / 3 || began.elapsed() > 4 * still)
            {
                break;
            }
            self.pause(still / 6).await;
        }
        Ok(())
    }

    /// Waits, for about `limit` at most, until the timers of a recorded effect have run.
    pub async fn await_timers(
        &self,
        frame: &Frame,
        effect: &Effect,
        limit: Duration,
    ) -> Result<(), PageError> {
        let limit = limit.min(LONGEST_TIMER).as_millis() as u64;
        let debounce = effect.debounce_ms.min(LONGEST_TIMER.as_millis() as u64);
        self.call::<Value>(frame, "timersRan", json!([debounce, effect.late_ms, limit]))
            .await
            .map(drop)
    }

    /// Lets the frame's queued work run.
    pub async fn drain(&self, frame: &Frame) -> Result<Look, PageError> {
        self.call(frame, "drain", json!([])).await
    }

    /// The frame's controls and text. `lean` leaves out the plain text of tables, outside `within`.
    pub async fn snapshot(
        &self,
        frame: &Frame,
        within: Option<&Query>,
        lean: bool,
    ) -> Result<Snapshot, PageError> {
        let text: String = self.call(frame, "snapshot", json!([within, lean])).await?;
        serde_json::from_str(&text).map_err(|error| PageError::Script(format!("snapshot: {error}")))
    }

    pub async fn describe(&self, frame: &Frame, node: u32) -> Result<Description, PageError> {
        self.call(frame, "describe", json!([node])).await
    }

    /// A field's value, or an element's text.
    pub async fn read(&self, spot: &ReadyElement) -> Result<String, PageError> {
        self.call(&spot.frame, "readElement", json!([spot.node]))
            .await
    }

    pub async fn signs(&self, frame: &Frame) -> Result<Signs, PageError> {
        self.call(frame, "signs", json!([])).await
    }

    pub async fn openers(&self, frame: &Frame, node: u32) -> Result<Openers, PageError> {
        self.call(frame, "openersOf", json!([node])).await
    }

    pub async fn cover(&self, frame: &Frame, node: u32) -> Result<Cover, PageError> {
        self.call(frame, "describeCover", json!([node])).await
    }

    /// Hands the frame's closed shadow roots to retread's script. Returns whether there were new ones.
    pub async fn open_shadow_roots(&self, frame: &Frame) -> Result<bool, PageError> {
        let world = self.world(frame).await?;
        let hosts = world.handles("possibleHosts", Vec::new()).await?;
        let adopt = async |host: &Value| {
            let described = world
                .session
                .call(
                    "DOM.describeNode",
                    json!({ "objectId": host["objectId"], "depth": 0, "pierce": true }),
                )
                .await?;
            let closed = Some(&described["node"]["shadowRoots"][0])
                .filter(|root| root["shadowRootType"] == "closed");
            let root = if let Some(root) = closed {
                world.resolve(root).await?
            } else {
                json!({})
            };
            world
                .invoke("adoptRoot", vec![host.clone(), root], true)
                .await
                .map(|_| closed.is_some())
        };
        let mut adoptions = Vec::new();
        for host in &hosts {
            adoptions.push(adopt(host));
        }
        Ok(join_all(adoptions)
            .await
            .iter()
            .any(|adopted| matches!(adopted, Ok(true))))
    }

    /// The nearest place at which the page listens for pointer or field events on an element. Looks no further out than `enough`.
    pub async fn wiring(
        &self,
        frame: &Frame,
        node: u32,
        field: bool,
        enough: ListenerScope,
    ) -> Result<ListenerScope, PageError> {
        let world = self.world(frame).await?;
        let own = vec![value(node.into())];
        let line = if enough == ListenerScope::Own {
            vec![world.invoke("element", own, false).await?]
        } else {
            world.handles("lineage", own).await?
        };
        // Only a handle in the page's own world lists that world's listeners. Asking with `pierce` from retread's
        // world lists them too, but can crash the tab a few seconds later.
        let session = &world.session;
        let asked = line.into_iter().map(|handle| async move {
            let node = session.call("DOM.describeNode", handle).await?;
            let own = session
                .call(
                    "DOM.resolveNode",
                    json!({ "backendNodeId": node["node"]["backendNodeId"] }),
                )
                .await?;
            session
                .call(
                    "DOMDebugger.getEventListeners",
                    json!({ "objectId": own["object"]["objectId"] }),
                )
                .await
        });
        let replies = join_all(asked).await;
        let events: &[&str] = if field {
            &FIELD_EVENTS
        } else {
            &POINTER_EVENTS
        };
        let listens = |reply: &Value| {
            reply["listeners"]
                .as_array()
                .into_iter()
                .flatten()
                .any(|listener| events.contains(&listener.text("type")))
        };
        Ok(
            match replies
                .iter()
                .position(|reply| reply.as_ref().is_ok_and(listens))
            {
                None => ListenerScope::None,
                Some(0) => ListenerScope::Own,
                Some(index) if index + 1 == replies.len() => ListenerScope::Document,
                Some(_) => ListenerScope::Ancestor,
            },
        )
    }

    /// The path of a file that the person chose while recording.
    pub async fn chosen_file(&self, frame: &Frame, index: usize) -> Result<String, PageError> {
        let world = self.world(frame).await?;
        let file = world
            .invoke("chosenFile", vec![value(index.into())], false)
            .await?;
        Ok(world
            .session
            .call("DOM.getFileInfo", file)
            .await?
            .text("path")
            .to_owned())
    }

    /// A JPEG of the current tab with an element outlined, and where in it the element is pressed.
    pub async fn portrait(
        &self,
        spot: &ReadyElement,
        secrets: &[String],
    ) -> Result<HealScreenshot, PageError> {
        self.call::<Value>(&spot.frame, "highlight", json!([spot.node]))
            .await?;
        let jpeg = self
            .capture(
                secrets,
                json!({ "format": "jpeg", "quality": 60, "optimizeForSpeed": true }),
            )
            .await?;
        Ok(HealScreenshot {
            place: 0,
            jpeg,
            point: spot.point.filter(|_| !self.is_nested(&spot.frame)),
        })
    }

    /// A PNG of the current tab, with secret fields and any text that repeats a secret greyed out.
    pub async fn screenshot(&self, secrets: &[String]) -> Result<Vec<u8>, PageError> {
        self.capture(secrets, json!({})).await
    }

    async fn capture(&self, secrets: &[String], options: Value) -> Result<Vec<u8>, PageError> {
        let frames = self.frames(Some(self.current_tab()));
        for frame in &frames {
            self.call::<Value>(frame, "maskSecrets", json!([secrets]))
                .await?;
        }
        let shot = self.tab()?.call("Page.captureScreenshot", options).await;
        for frame in &frames {
            let _ = self.call::<Value>(frame, "unmaskSecrets", json!([])).await;
        }
        BASE64_STANDARD
            .decode(shot?.text("data"))
            .map_err(|error| PageError::Script(error.to_string()))
    }
}
