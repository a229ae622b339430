//! Calling retread's script in a frame, naming frames, and finding a frame's points in its tab.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::dom::GetFrameOwnerParams;
use chromiumoxide::cdp::js_protocol::runtime::GetPropertiesParams;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::setup::WORLD;
use super::{OrMoved, Page, PageError};
use crate::browser::cdp::CdpSession;
use crate::domain::json::TextFields;
use crate::domain::words::fold;

/// A new document has its world within this long. After that, one is made for it.
const WORLD_WITHIN: Duration = Duration::from_millis(300);
const ENTRY: &str = "function (name, ...rest) { return retread[name](...rest); }";

/// A frame, by its id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame(pub String);

/// A frame's isolated world.
pub(super) struct World {
    pub session: CdpSession,
    context: i64,
}

/// An argument that is a plain value.
pub(super) fn value(value: Value) -> Value {
    json!({ "value": value })
}

impl World {
    /// Calls a function of `api.js`. Arguments go as data, never as source.
    pub async fn invoke(
        &self,
        name: &str,
        arguments: Vec<Value>,
        by_value: bool,
    ) -> Result<Value, PageError> {
        let arguments: Vec<_> = std::iter::once(value(name.into()))
            .chain(arguments)
            .collect();
        let params = json!({ "functionDeclaration": ENTRY, "executionContextId": self.context, "arguments": arguments, "returnByValue": by_value, "awaitPromise": true });
        let mut reply = self.session.call("Runtime.callFunctionOn", params).await?;
        match reply["exceptionDetails"]["exception"]["description"].as_str() {
            Some(said)
                if said.contains("the element is gone")
                    || said.contains("retread is not defined") =>
            {
                Err(PageError::Moved)
            }
            Some(said) => Err(PageError::Script(crate::domain::words::excerpt(
                said.split("\n    at ").next().unwrap_or(said),
                300,
            ))),
            None if by_value => Ok(reply["result"]["value"].take()),
            None => Ok(json!({ "objectId": reply["result"]["objectId"] })),
        }
    }

    /// Handles to the items of the array that a function returns.
    pub async fn handles(
        &self,
        name: &str,
        arguments: Vec<Value>,
    ) -> Result<Vec<Value>, PageError> {
        let array = self.invoke(name, arguments, false).await?;
        let properties = self
            .session
            .send(GetPropertiesParams {
                own_properties: Some(true),
                ..GetPropertiesParams::new(array.text("objectId").to_owned())
            })
            .await?;
        let items = properties["result"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|property| property["enumerable"] == true);
        Ok(items
            .map(|item| json!({ "objectId": item["value"]["objectId"] }))
            .collect())
    }

    /// A handle, in this world, to a node that the protocol named.
    pub async fn resolve(&self, node: &Value) -> Result<Value, PageError> {
        let resolved = self
            .session
            .call(
                "DOM.resolveNode",
                json!({ "backendNodeId": node["backendNodeId"], "executionContextId": self.context }),
            )
            .await?;
        Ok(json!({ "objectId": resolved["object"]["objectId"] }))
    }
}

impl Page {
    pub(super) async fn world(&self, frame: &Frame) -> Result<World, PageError> {
        self.tab()?;
        let known = self.until(WORLD_WITHIN, |state| match state.frames.get(&frame.0) {
            Some(known) => known.context.map(|context| {
                Some(World {
                    session: state.browser.with_id(&known.session),
                    context,
                })
            }),
            None => Some(None),
        });
        if let Some(known) = known.await {
            return known.ok_or(PageError::Moved);
        }
        // A popup that keeps its first window, and a frame with no script, announce no world.
        let (session, script) = {
            let state = self.state();
            let known = state
                .frames
                .get(&frame.0)
                .filter(|_| !state.is_navigating(&frame.0))
                .ok_or(PageError::Moved)?;
            let session = if known.session.is_empty() {
                &state.tabs[known.tab - 1].session.id
            } else {
                &known.session
            };
            (state.browser.with_id(session), state.setup.script())
        };
        let created = session
            .call(
                "Page.createIsolatedWorld",
                json!({ "frameId": frame.0, "worldName": WORLD }),
            )
            .await?;
        let context = created["executionContextId"]
            .as_i64()
            .ok_or(PageError::Moved)?;
        session
            .call(
                "Runtime.evaluate",
                json!({ "expression": script, "contextId": context }),
            )
            .await?;
        self.state()
            .frames
            .entry(frame.0.clone())
            .and_modify(|known| {
                (known.session, known.context) =
                    (session.id.clone(), known.context.or(Some(context)))
            });
        Ok(World { session, context })
    }

    /// Calls a function of `api.js` in a frame, with a JSON array of arguments.
    pub async fn call<T: DeserializeOwned>(
        &self,
        frame: &Frame,
        name: &str,
        arguments: Value,
    ) -> Result<T, PageError> {
        let arguments = arguments
            .as_array()
            .into_iter()
            .flatten()
            .cloned()
            .map(value)
            .collect();
        let result = self
            .world(frame)
            .await?
            .invoke(name, arguments, true)
            .await?;
        serde_json::from_value(result)
            .map_err(|error| PageError::Script(format!("{name}: {error}")))
    }

    /// The current tab's main frame.
    pub fn main_frame(&self) -> Frame {
        let state = self.state();
        Frame(
            state
                .tabs
                .get(state.current - 1)
                .map(|tab| tab.target.clone())
                .unwrap_or_default(),
        )
    }

    /// The frames that have retread's script, in one tab or in all; main frames first.
    pub fn frames(&self, tab: Option<usize>) -> Vec<Frame> {
        let state = self.state();
        let mut frames: Vec<_> = state
            .frames
            .iter()
            .filter(|(_, frame)| frame.context.is_some() && tab.is_none_or(|tab| tab == frame.tab))
            .collect();
        frames.sort_by_key(|(id, frame)| (frame.parent.is_some(), *id));
        frames
            .into_iter()
            .map(|(id, _)| Frame(id.clone()))
            .collect()
    }

    fn parent(&self, frame: &Frame) -> Option<Frame> {
        self.state().frames.get(&frame.0)?.parent.clone().map(Frame)
    }

    /// Calls a function in the parent frame, with this frame's element as its first argument.
    async fn ask_owner(
        &self,
        frame: &Frame,
        parent: &Frame,
        name: &str,
        rest: Vec<Value>,
    ) -> Result<Value, PageError> {
        let world = self.world(parent).await?;
        let owner = world
            .resolve(
                &world
                    .session
                    .send(GetFrameOwnerParams::new(frame.0.clone()))
                    .await?,
            )
            .await?;
        world
            .invoke(name, std::iter::once(owner).chain(rest).collect(), true)
            .await
    }

    /// What steps call a frame: its element's title or name, or its address's path. `None` for a main frame.
    pub async fn frame_label(&self, frame: &Frame) -> Result<Option<String>, PageError> {
        let known = self
            .state()
            .frames
            .get(&frame.0)
            .and_then(|known| known.label.clone());
        let Some(parent) = self.parent(frame).filter(|_| known.is_none()) else {
            return Ok(known);
        };
        let label = self
            .ask_owner(frame, &parent, "frameLabel", Vec::new())
            .await?
            .as_str()
            .map(str::to_owned);
        self.state()
            .frames
            .entry(frame.0.clone())
            .and_modify(|known| known.label.clone_from(&label));
        Ok(label)
    }

    /// A frame by position, as other recorders name them: `#2#1` is the first frame inside the second.
    async fn frame_place(&self, frame: &Frame) -> Result<String, PageError> {
        let (mut frame, mut place) = (frame.clone(), String::new());
        while let Some(parent) = self.parent(&frame) {
            place = format!(
                "#{}{place}",
                self.ask_owner(&frame, &parent, "framePlace", Vec::new())
                    .await?
            );
            frame = parent;
        }
        Ok(place)
    }

    /// Where a frame's top left corner lies in its tab, or `None` if the frame is not on show.
    pub async fn frame_corner(&self, frame: &Frame) -> Result<Option<(i32, i32)>, PageError> {
        let (mut frame, mut corner) = (frame.clone(), (0, 0));
        while let Some(parent) = self.parent(&frame) {
            let Ok((x, y)) = serde_json::from_value::<(i32, i32)>(
                self.ask_owner(&frame, &parent, "frameCorner", Vec::new())
                    .await?,
            ) else {
                return Ok(None);
            };
            (frame, corner) = (parent, (corner.0 + x, corner.1 + y));
        }
        Ok(Some(corner))
    }

    /// Runs a script in the page's own world. Gives its result, or what it threw.
    pub async fn evaluate(&self, script: &str) -> Result<Result<Value, String>, PageError> {
        let mut reply = self
            .tab()?
            .call(
                "Runtime.evaluate",
                json!({ "expression": script, "returnByValue": true, "awaitPromise": true, "timeout": 30_000 }),
            )
            .await?;
        Ok(match reply.get("exceptionDetails") {
            Some(thrown) => Err(thrown["exception"]["description"]
                .as_str()
                .unwrap_or(thrown.text("text"))
                .to_owned()),
            None => Ok(reply["result"]["value"].take()),
        })
    }

    /// The current tab's frames with this label; with none, its main frame.
    pub async fn frames_called(&self, label: Option<&str>) -> Result<Vec<Frame>, PageError> {
        let Some(label) = label else {
            return self.tab().map(|_| vec![self.main_frame()]);
        };
        let mut called = Vec::new();
        for frame in self.frames(Some(self.current_tab())) {
            let own = if label.starts_with('#') {
                self.frame_place(&frame).await.map(Some)
            } else {
                self.frame_label(&frame).await
            };
            if own
                .or_moved()?
                .flatten()
                .is_some_and(|own| fold(&own) == fold(label))
            {
                called.push(frame);
            }
        }
        Ok(called)
    }

    /// Where a frame's point lies in its tab, or `None` if an outer frame covers it. Arms each outer frame's guard.
    pub(super) async fn point_in_tab(
        &self,
        frame: &Frame,
        mut point: (f64, f64),
        token: u64,
    ) -> Result<Option<(f64, f64)>, PageError> {
        let mut frame = frame.clone();
        while let Some(parent) = self.parent(&frame) {
            let outer = self
                .ask_owner(
                    &frame,
                    &parent,
                    "throughFrame",
                    vec![value(json!(point)), value(token.into())],
                )
                .await?;
            let Ok(outer) = serde_json::from_value(outer) else {
                return Ok(None);
            };
            (frame, point) = (parent, outer);
        }
        Ok(Some(point))
    }

    /// Takes the guards off a frame and those around it.
    pub async fn disarm(&self, frame: &Frame) {
        let mut next = Some(frame.clone());
        while let Some(frame) = next {
            let _ = self.call::<Value>(&frame, "disarm", json!([])).await;
            next = self.parent(&frame);
        }
    }

    pub(super) fn is_nested(&self, frame: &Frame) -> bool {
        self.parent(frame).is_some()
    }
}
