//! Where a page listens for input. A script in an isolated world can't see that, and the protocol can.

use futures_util::future::join_all;
use serde_json::json;

use super::answers::Events;
use super::calls::Dom;
use super::world::Handle;
use crate::browser::error::PageError;
use crate::domain::element::ListenerScope;
use crate::domain::json::TextFields;

/// The nearest place at which the page listens for events on an element. It makes no further
/// call, since the recorder must have its answer before the person leaves the page.
pub async fn listener_scope(
    dom: &Dom<'_>,
    node: u32,
    events: Events,
) -> Result<ListenerScope, PageError> {
    let lineage = dom.lineage(node).await?;
    let nearest = nearest_listener(&lineage, events).await;
    Ok(nearest.map_or(ListenerScope::None, |(scope, _)| scope))
}

/// The same for a replay, which has the page script remember the place: a form's fields share its
/// listeners, and asking takes three calls for each ancestor. Where only [`ListenerScope::Own`] is
/// `enough`, the ancestors are not asked.
pub async fn learn_listener_scope(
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

    let Some((scope, listening)) = nearest_listener(&lineage, events).await else {
        return Ok(ListenerScope::None);
    };
    dom.note_listener(listening, events).await?;
    Ok(scope)
}

/// The first of an element and its ancestors that listens.
async fn nearest_listener(lineage: &[Handle], events: Events) -> Option<(ListenerScope, &Handle)> {
    let answers = join_all(lineage.iter().map(|handle| listens(handle, events))).await;
    let nearest = answers
        .iter()
        .position(|answer| matches!(answer, Ok(true)))?;
    let scope = match nearest {
        0 => ListenerScope::Own,
        index if index + 1 == answers.len() => ListenerScope::Document,
        _ => ListenerScope::Ancestor,
    };
    Some((scope, &lineage[nearest]))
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
