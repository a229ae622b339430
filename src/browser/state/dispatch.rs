//! Applies each of the protocol's events to the state.

use std::time::Instant;

use serde_json::{Value, json};

use super::data::{Download, DownloadProgress, JsonReply, State, StorageChanges};
use super::{decorations, requests, targets};
use crate::browser::cdp::{CLOSED, Event};
use crate::browser::events::{PageEvent, ScriptMessage};
use crate::browser::page_script::{CALL_API, WORLD};
use crate::browser::tabs::Frame;
use crate::domain::json::TextFields;

const MOST_JSON_REPLIES: usize = 20;

/// An event of one of the page's own tabs, without its domain's name.
#[derive(Clone, Copy)]
struct TabEvent<'a> {
    name: &'a str,
    tab: usize,
    session: &'a str,
    params: &'a Value,
}

pub fn dispatch(state: &mut State, event: &Event) {
    route(state, event);
    state.publish_writes();
}

fn route(
    state: &mut State,
    Event {
        method,
        session,
        params,
    }: &Event,
) {
    if session.is_empty() {
        return browser_event(state, method, params);
    }
    if state.workers.contains_key(session) {
        return worker_event(state, method, session, params);
    }
    let Some(&tab) = state.tabs.by_session.get(session) else {
        return;
    };

    let (domain, name) = method.split_once('.').unwrap_or_default();
    let event = TabEvent {
        name,
        tab,
        session,
        params,
    };
    match (domain, name) {
        ("Target", "attachedToTarget") => targets::child_attached(state, tab, params),
        ("Target", "detachedFromTarget") => targets::detached(state, params.text("sessionId")),
        ("Inspector", "targetCrashed") => state.tabs.mark_crashed(session),
        ("Page", "javascriptDialogOpening" | "javascriptDialogClosed") => {
            dialog_event(state, event)
        }
        ("Page", _) => page_event(state, event),
        ("Runtime", _) => runtime_event(state, event),
        ("Network", _) => network_event(state, event),
        ("Fetch", _) => requests::paused(state, name, tab, session, params),
        ("DOMStorage", _) => storage_event(state, event),
        _ => {}
    }
}

fn browser_event(state: &mut State, method: &str, params: &Value) {
    match method {
        "Target.attachedToTarget" => targets::tab_attached(state, params),
        "Target.detachedFromTarget" => targets::detached(state, params.text("sessionId")),
        "Browser.downloadWillBegin" => download_began(state, params),
        "Browser.downloadProgress" => download_progressed(state, params),
        CLOSED => state.publish(state.tabs.current, PageEvent::Disconnected),
        _ => {}
    }
}

/// A worker serves any tab, so what it sends counts as the current one's.
fn worker_event(state: &mut State, method: &str, session: &str, params: &Value) {
    let tab = state.tabs.current;
    match method.split_once('.').unwrap_or_default() {
        ("Fetch", name) => requests::paused(state, name, tab, session, params),
        ("Network", name) if name.starts_with("webSocket") => {
            socket_event(state, name, tab, params)
        }
        _ => {}
    }
}

fn socket_event(state: &mut State, name: &str, tab: usize, params: &Value) {
    let sender = state.sender(tab);
    state.exchanges.on_socket_event(name, params, tab, sender);
}

fn download_began(state: &mut State, params: &Value) {
    let frame = params.text("frameId");
    let has_browser_to_itself = state.host.owns_all_tabs && state.host.context.is_none();
    let is_ours =
        has_browser_to_itself || state.tabs.frames.contains_key(frame) || state.tabs.is_main(frame);

    if is_ours && let Some(folder) = &state.setup.downloads {
        state.downloads.push(Download {
            name: params.text("suggestedFilename").to_owned(),
            file: folder.join(params.text("guid")),
            progress: DownloadProgress::Running(Instant::now()),
        });
    }
}

fn download_progressed(state: &mut State, params: &Value) {
    let guid = params.text("guid");
    if let Some(download) = state
        .downloads
        .iter_mut()
        .find(|each| each.file.ends_with(guid))
    {
        download.progress = match params.text("state") {
            "inProgress" => DownloadProgress::Running(Instant::now()),
            "completed" => DownloadProgress::Complete,
            _ => DownloadProgress::BrokenOff,
        };
    }
}

fn page_event(state: &mut State, event: TabEvent<'_>) {
    let TabEvent {
        name,
        tab,
        session,
        params,
    } = event;
    let id = params.text("frameId");
    match name {
        "frameAttached" => {
            state.tabs.frame(id, tab).parent = Some(params.text("parentFrameId").to_owned());
        }
        // A swapped frame lives on in another process.
        "frameDetached" if params.text("reason") != "swap" => {
            state.tabs.frames.remove(id);
            state.network.forget(|pending| pending.frame == id);
            state.exchanges.on_page_gone(|_, frame| frame == id);
        }
        "documentOpened" => document_rewritten(state, params["frame"].text("id")),
        "fileChooserOpened" => {
            let backend_node = params["backendNodeId"].as_i64().unwrap_or_default();
            state.publish(
                tab,
                PageEvent::FileChooser {
                    session: session.to_owned(),
                    backend_node,
                },
            );
        }
        _ => navigation_event(state, event),
    }
}

/// A popup keeps its window and swaps its first document, so the page script can't see by itself
/// that the second is being rewritten.
fn document_rewritten(state: &State, id: &str) {
    let Some(frame) = state.tabs.frames.get(id) else {
        return;
    };
    if let Some(context) = frame.context {
        let call = json!({
            "functionDeclaration": CALL_API,
            "executionContextId": context,
            "arguments": [{ "value": "reattach" }],
        });
        state
            .session(&frame.session)
            .post("Runtime.callFunctionOn", call);
    }
}

fn navigation_event(state: &mut State, event: TabEvent<'_>) {
    let TabEvent {
        name, tab, params, ..
    } = event;
    let id = params.text("frameId");

    match name {
        "frameRequestedNavigation" if params.text("disposition") == "currentTab" => {
            state.tabs.frame(id, tab).ask_for(params.text("url"));
            if state.tabs.is_main(id) {
                state.publish(tab, PageEvent::Leaving(params.text("url").to_owned()));
            }
        }
        "frameStartedNavigating" if state.tabs.is_main(id) => {
            state
                .tabs
                .start_navigation(id, tab, params.text("navigationType"), params.text("url"));
        }
        "frameStoppedLoading" => {
            state
                .network
                .forget(|pending| pending.frame == id && pending.is_document());
        }
        "frameNavigated" => document_replaced(state, tab, params),
        "navigatedWithinDocument" => {
            let address = params.text("url").to_owned();
            if let Some(cause) = state.tabs.arrive(id, tab, &address) {
                state.publish(
                    tab,
                    PageEvent::Arrived {
                        address,
                        loads: false,
                        cause,
                    },
                );
            }
        }
        "downloadWillBegin" => {
            state.tabs.frame(id, tab).navigation_asked = None;
            let is_pdf = params
                .text("suggestedFilename")
                .to_lowercase()
                .ends_with(".pdf");
            state.publish(tab, PageEvent::Download { is_pdf });
        }
        _ => {}
    }
}

/// The old document's frames and requests end with it, and no event says so.
fn document_replaced(state: &mut State, tab: usize, params: &Value) {
    let frame = &params["frame"];
    let id = frame.text("id");

    // A document from the back-forward cache comes back with its frames.
    if params.text("type") == "Navigation" {
        state
            .tabs
            .frames
            .retain(|_, child| child.parent.as_deref() != Some(id));
    }
    let frames = &state.tabs.frames;
    state.network.forget(|pending| {
        let is_over = pending.is_document() || pending.loader != frame.text("loaderId");
        !frames.contains_key(&pending.frame) || (pending.frame == id && is_over)
    });

    state.exchanges.on_page_gone(|_, own| own == id);
    if state.tabs.is_main(id) {
        state.tabs.note_load(tab, frame.text("loaderId"));
    }

    let address = format!("{}{}", frame.text("url"), frame.text("urlFragment"));
    state.note_origin(id, &address);
    if let Some(cause) = state.tabs.arrive(id, tab, &address) {
        state.publish(
            tab,
            PageEvent::Arrived {
                address,
                loads: true,
                cause,
            },
        );
    }
}

fn dialog_event(state: &mut State, event: TabEvent<'_>) {
    let TabEvent {
        name,
        tab,
        session,
        params,
    } = event;
    let event = if name == "javascriptDialogClosed" {
        state.dialogs.closed(params)
    } else {
        let is_page_leaving = state.tabs.is_about_to_navigate(params.text("frameId"));
        state.dialogs.opened(params, is_page_leaving);
        let person_answers = state.subscriber.is_some() && state.dialogs.planned.is_empty();
        if person_answers {
            return;
        }
        let session = state.session(session);
        state.dialogs.answer(&session, params)
    };

    if let Some(event) = event {
        state.publish(tab, event);
    }
}

fn runtime_event(state: &mut State, event: TabEvent<'_>) {
    let TabEvent {
        name,
        tab,
        session,
        params,
    } = event;
    match name {
        "executionContextCreated" if params["context"].text("name") == WORLD => {
            let frame = state
                .tabs
                .frame(params["context"]["auxData"].text("frameId"), tab);
            session.clone_into(&mut frame.session);
            frame.context = params["context"]["id"].as_i64();
        }
        "executionContextDestroyed" | "executionContextsCleared" => {
            state
                .tabs
                .forget_contexts(session, params["executionContextId"].as_i64());
        }
        "bindingCalled" => script_message(state, event),
        "exceptionThrown" => exception_thrown(state, event),
        "consoleAPICalled" if params.text("type") == "error" => {
            state.note_error(&format!("console: {}", params["args"][0].text("value")));
        }
        _ => {}
    }
}

fn exception_thrown(state: &mut State, event: TabEvent<'_>) {
    let details = &event.params["exceptionDetails"];
    let description = details["exception"].text("description");
    let summary = description.lines().next().unwrap_or("an exception");

    let context = details["executionContextId"].as_i64();
    let mut frames = state.tabs.frames.iter();
    let own = frames.find(|(_, frame)| {
        frame.session == event.session && context.is_some() && frame.context == context
    });
    match own.map(|(id, _)| Frame(id.clone())) {
        Some(frame) if state.setup.records => {
            let text =
                format!("what you just did, since retread's own page code failed ({summary})");
            state.publish(
                event.tab,
                PageEvent::Message(frame, ScriptMessage::Warning { text }),
            );
        }
        _ => state.note_error(&format!("script: {summary}")),
    }
}

fn script_message(state: &mut State, event: TabEvent<'_>) {
    let Ok(message) = serde_json::from_str::<ScriptMessage>(event.params.text("payload")) else {
        return;
    };
    let context = event.params["executionContextId"].as_i64();
    if let ScriptMessage::Decorations { questions } = &message {
        return decorations::answer(&state.session(event.session), context, questions);
    }

    if message.is_input() {
        state.network.note_input();
    }
    let frame = state
        .tabs
        .frame_of_context(event.tab, event.session, context);
    state.publish(event.tab, PageEvent::Message(frame, message));
}

fn network_event(state: &mut State, event: TabEvent<'_>) {
    let TabEvent {
        name, tab, params, ..
    } = event;
    let id = params.text("requestId");
    match name {
        "requestWillBeSent" => {
            if params["request"].text("method") != "GET" {
                state.exchanges.news.announce(id);
            }
            // Each hop of a redirect has the same id.
            if let Some(status) = params["redirectResponse"]["status"].as_u64() {
                request_answered(state, id, Ok(status));
            }
            if let Some(event) = state.network.begin(tab, params, &state.tabs) {
                state.publish(tab, event);
            }
        }
        "responseReceived" => response_received(state, tab, params),
        "dataReceived" => state.network.note_data(id),
        "loadingFinished" => state.network.finish(id),
        "loadingFailed" => {
            let error = params.text("errorText");
            if !error.is_empty() {
                request_answered(state, id, Err(error.to_owned()));
                state.exchanges.on_failure(id, error);
            }
            state.network.end(id);
        }
        _ if name.starts_with("webSocket") => socket_event(state, name, tab, params),
        _ => {}
    }
}

fn response_received(state: &mut State, tab: usize, params: &Value) {
    let id = params.text("requestId");
    let response = &params["response"];
    let media_type = response.text("mimeType");
    request_answered(
        state,
        id,
        Ok(response["status"].as_u64().unwrap_or_default()),
    );

    if state.setup.records && media_type.ends_with("json") {
        let address = response.text("url").to_owned();
        state.json_replies.insert(
            0,
            JsonReply {
                tab,
                request_id: id.to_owned(),
                address,
            },
        );
        state.json_replies.truncate(MOST_JSON_REPLIES);
    }

    if params.text("type") == "Document" && media_type == "application/pdf" {
        let address = response.text("url");
        if address.starts_with("blob:") || address.starts_with("data:") {
            state.publish(tab, PageEvent::MadePdf(address.to_owned()));
        }
        state.publish(tab, PageEvent::Download { is_pdf: true });
    } else if media_type == "text/event-stream" {
        state.network.ignore(id);
    }
}

fn request_answered(state: &mut State, id: &str, result: Result<u64, String>) {
    let Some(answer) = state.network.answer(id, result, &state.tabs) else {
        return;
    };

    if let Some(refusal) = answer.response.refusal() {
        state.note_error(&format!(
            "network: {} failed with {refusal}",
            answer.response.request
        ));
    }
    if let Some(frame) = answer
        .cancelled_navigation
        .and_then(|id| state.tabs.frames.get_mut(&id))
    {
        frame.navigation_asked = None;
    }
    state.publish(answer.tab, PageEvent::Responded(answer.response));
}

fn storage_event(state: &mut State, event: TabEvent<'_>) {
    let TabEvent { name, params, .. } = event;
    let id = &params["storageId"];
    // A caret marks a third-party frame's partition.
    if id["isLocalStorage"] != true || id.text("storageKey").contains('^') {
        return;
    }

    let origin = id.text("securityOrigin").trim_end_matches('/');
    let changes = state.storage.entry(origin.to_owned()).or_default();
    if name == "domStorageItemsCleared" {
        *changes = StorageChanges {
            cleared: true,
            ..StorageChanges::default()
        };
    } else {
        let value = params["newValue"].as_str().map(str::to_owned);
        changes.items.insert(params.text("key").to_owned(), value);
    }
}
