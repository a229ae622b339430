//! Facts about a page that a script in an isolated world can't learn, and the protocol can.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::calls::Dom;
use super::world::Handle;
use crate::browser::error::PageError;
use crate::browser::page::Page;
use crate::domain::element::ListenerScope;
use crate::domain::json::TextFields;

/// An agent's script that loops for ever is ended after this long.
const EVALUATE_WITHIN_MS: u64 = 30_000;

/// The events by which a page hears of a gesture.
#[derive(Clone, Copy)]
pub enum Events {
    Pointer,
    Field,
}

impl Events {
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Pointer => &[
                "click",
                "mousedown",
                "mouseup",
                "pointerdown",
                "pointerup",
                "dblclick",
                "contextmenu",
                "submit",
            ],
            Self::Field => &["input", "change", "keydown", "keyup", "keypress"],
        }
    }
}

/// The nearest place at which the page listens for events on an element. Where only
/// [`ListenerScope::Own`] is `enough`, the ancestors are not asked.
pub async fn listener_scope(
    dom: &Dom<'_>,
    node: u32,
    events: Events,
    enough: ListenerScope,
) -> Result<ListenerScope, PageError> {
    let lineage = if enough == ListenerScope::Own {
        vec![dom.element(node).await?]
    } else {
        dom.lineage(node).await?
    };

    let answers = join_all(lineage.iter().map(|handle| listens(handle, events))).await;
    Ok(
        match answers.iter().position(|answer| matches!(answer, Ok(true))) {
            None => ListenerScope::None,
            Some(0) => ListenerScope::Own,
            Some(index) if index + 1 == answers.len() => ListenerScope::Document,
            Some(_) => ListenerScope::Ancestor,
        },
    )
}

/// Only a handle in the page's own world lists that world's listeners. Asking with `pierce` from
/// retread's world lists them too, but can crash the tab a few seconds later.
async fn listens(handle: &Handle, events: Events) -> Result<bool, PageError> {
    let session = &handle.session;
    let described = session.call("DOM.describeNode", handle.to_json()).await?;
    let node = json!({ "backendNodeId": described["node"]["backendNodeId"] });
    let in_page = session.call("DOM.resolveNode", node).await?;
    let object = json!({ "objectId": in_page["object"]["objectId"] });
    let reply = session
        .call("DOMDebugger.getEventListeners", object)
        .await?;

    let mut listeners = reply["listeners"].as_array().into_iter().flatten();
    Ok(listeners.any(|listener| events.names().contains(&listener.text("type"))))
}

/// Hands a frame's closed shadow roots to the page script. Returns whether there were new ones.
pub async fn open_shadow_roots(dom: &Dom<'_>) -> Result<bool, PageError> {
    let hosts = dom.possible_hosts().await?;
    let opened = join_all(hosts.iter().map(|host| open_shadow_root(dom, host))).await;
    Ok(opened.iter().any(|opened| matches!(opened, Ok(true))))
}

async fn open_shadow_root(dom: &Dom<'_>, host: &Handle) -> Result<bool, PageError> {
    let mut params = host.to_json();
    params["depth"] = 0.into();
    params["pierce"] = true.into();
    let described = host.session.call("DOM.describeNode", params).await?;

    let root = &described["node"]["shadowRoots"][0];
    let closed = if root["shadowRootType"] == "closed" {
        Some(dom.world().await?.resolve(root).await?)
    } else {
        None
    };
    dom.adopt_root(host, closed.as_ref()).await?;
    Ok(closed.is_some())
}

/// The path of a file that the person chose while recording.
pub async fn chosen_file_path(dom: &Dom<'_>, index: usize) -> Result<String, PageError> {
    let file = dom.chosen_file(index).await?;
    Ok(file
        .session
        .call("DOM.getFileInfo", file.to_json())
        .await?
        .text("path")
        .to_owned())
}

/// Runs a script in the page's own world. Gives its result, or what it threw.
pub async fn evaluate(page: &Page, script: &str) -> Result<Result<Value, String>, PageError> {
    let params = json!({
        "expression": script,
        "returnByValue": true,
        "awaitPromise": true,
        "timeout": EVALUATE_WITHIN_MS,
    });
    let mut reply = page.tab()?.call("Runtime.evaluate", params).await?;

    Ok(match reply.get("exceptionDetails") {
        None => Ok(reply["result"]["value"].take()),
        Some(thrown) => {
            let description = thrown["exception"]["description"].as_str();
            Err(description.unwrap_or(thrown.text("text")).to_owned())
        }
    })
}
