//! A frame's isolated world, in which the page script runs.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::browser::cdp::CdpSession;
use crate::browser::error::PageError;
use crate::browser::page::Page;
use crate::browser::page_script::{self, CALL_API, WORLD};
use crate::browser::state::State;
use crate::browser::tabs::Frame;
use crate::domain::json::TextFields;
use crate::domain::words::excerpt;

/// A new document announces its world within this long. After that, one is made for it.
const WORLD_WITHIN: Duration = Duration::from_millis(300);

const BAD_SELECTOR: [&str; 2] = ["not a valid selector", "not a valid XPath"];

/// An object in the page, for the protocol's commands that take one.
#[derive(Clone)]
pub struct Handle {
    pub session: CdpSession,
    object_id: Value,
}

impl Handle {
    /// As a command's parameters, or as a function's argument.
    pub fn to_json(&self) -> Value {
        json!({ "objectId": self.object_id })
    }
}

/// An argument that is plain data.
pub fn data(value: impl serde::Serialize) -> Value {
    json!({ "value": value })
}

pub struct World {
    pub session: CdpSession,
    context: i64,
}

impl World {
    pub async fn of(page: &Page, frame: &Frame) -> Result<Self, PageError> {
        page.tab()?;

        let announced = |state: &mut State| match state.tabs.frames.get(&frame.0) {
            None => Some(Err(PageError::Moved)),
            Some(known) => Some(Ok(Self {
                context: known.context?,
                session: state.session(&known.session),
            })),
        };
        match page.until(WORLD_WITHIN, announced).await {
            Some(world) => world,
            None => Self::create(page, frame).await,
        }
    }

    /// A popup that keeps its first window, and a frame with no script, announce no world.
    async fn create(page: &Page, frame: &Frame) -> Result<Self, PageError> {
        let (session, records) = {
            let state = page.state();
            let known = state.tabs.frames.get(&frame.0).ok_or(PageError::Moved)?;
            if state.is_navigating(&frame.0) {
                return Err(PageError::Moved);
            }
            let session = match known.session.as_str() {
                "" => state
                    .tabs
                    .get(known.tab)
                    .ok_or(PageError::Moved)?
                    .session
                    .clone(),
                own => state.session(own),
            };
            (session, state.setup.records)
        };

        let world = json!({ "frameId": frame.0, "worldName": WORLD });
        let created = session.call("Page.createIsolatedWorld", world).await?;
        let context = created["executionContextId"]
            .as_i64()
            .ok_or(PageError::Moved)?;
        let script = json!({ "expression": page_script::source(records), "contextId": context });
        session.call("Runtime.evaluate", script).await?;

        if let Some(known) = page.state().tabs.frames.get_mut(&frame.0) {
            known.session.clone_from(&session.id);
            known.context.get_or_insert(context);
        }
        Ok(Self { session, context })
    }

    /// Calls a function of `api.js` that returns data.
    pub async fn call<T: DeserializeOwned>(
        &self,
        name: &str,
        arguments: Vec<Value>,
    ) -> Result<T, PageError> {
        let mut result = self.invoke(name, arguments, true).await?;
        serde_json::from_value(result["value"].take())
            .map_err(|error| PageError::Script(format!("{name}: {error}")))
    }

    /// Calls one that returns an object.
    pub async fn handle(&self, name: &str, arguments: Vec<Value>) -> Result<Handle, PageError> {
        Ok(self.handle_to(&self.invoke(name, arguments, false).await?))
    }

    /// Calls one that returns an array of objects.
    pub async fn handles(
        &self,
        name: &str,
        arguments: Vec<Value>,
    ) -> Result<Vec<Handle>, PageError> {
        let array = self.invoke(name, arguments, false).await?;
        let asking = json!({ "objectId": array.text("objectId"), "ownProperties": true });
        let reply = self.session.call("Runtime.getProperties", asking).await?;

        let properties = reply["result"].as_array().into_iter().flatten();
        let items = properties.filter(|property| property["enumerable"] == true);
        Ok(items.map(|item| self.handle_to(&item["value"])).collect())
    }

    /// A handle, in this world, to a node that the protocol described.
    pub async fn resolve(&self, node: &Value) -> Result<Handle, PageError> {
        let params =
            json!({ "backendNodeId": node["backendNodeId"], "executionContextId": self.context });
        Ok(self.handle_to(&self.session.call("DOM.resolveNode", params).await?["object"]))
    }

    fn handle_to(&self, object: &Value) -> Handle {
        Handle {
            session: self.session.clone(),
            object_id: object["objectId"].clone(),
        }
    }

    async fn invoke(
        &self,
        name: &str,
        rest: Vec<Value>,
        by_value: bool,
    ) -> Result<Value, PageError> {
        let arguments: Vec<_> = std::iter::once(data(name)).chain(rest).collect();
        let params = json!({
            "functionDeclaration": CALL_API,
            "executionContextId": self.context,
            "arguments": arguments,
            "returnByValue": by_value,
            "awaitPromise": true,
        });

        let mut reply = self.session.call("Runtime.callFunctionOn", params).await?;
        match reply.get("exceptionDetails") {
            Some(details) => Err(error_for(&details["exception"])),
            None => Ok(reply["result"].take()),
        }
    }
}

fn error_for(exception: &Value) -> PageError {
    let description = exception.text("description");
    let message = excerpt(
        description.split("\n    at ").next().unwrap_or(description),
        300,
    );

    match exception.text("className") {
        "ElementGone" => PageError::Moved,
        // The world is announced a moment before the script has run in it.
        "ReferenceError" if message.ends_with("retread is not defined") => PageError::Moved,
        // Browsers differ in how they name this exception, and agree in its words.
        "DOMException" if BAD_SELECTOR.iter().any(|words| message.contains(words)) => {
            PageError::BadSelector(message)
        }
        _ => PageError::Script(message),
    }
}
