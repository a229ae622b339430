//! Facts about a page that a script in an isolated world can't learn, and the protocol can.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::calls::Dom;
use super::world::Handle;
use crate::browser::error::PageError;
use crate::browser::page::Page;
use crate::domain::json::TextFields;

/// An agent's script that loops for ever is ended after this long.
const EVALUATE_WITHIN_MS: u64 = 30_000;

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
