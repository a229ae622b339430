//! New tabs, cross-site frames and workers. Each waits for the debugger, so that retread's script
//! and its interception are there before the page's first script runs.

use std::time::Instant;

use serde_json::{Value, json};

use super::data::State;
use crate::browser::cdp::CdpSession;
use crate::browser::events::PageEvent;
use crate::browser::setup::TargetKind;
use crate::domain::json::TextFields;

const RESUME: &str = "Runtime.runIfWaitingForDebugger";

/// Takes the tab that retread asked for as the first, if it has attached. Returns whether it has.
pub fn claim_first_tab(state: &mut State, target: &str) -> bool {
    let is_asked_for = |attached: &Value| attached["targetInfo"]["targetId"] == target;
    let Some(mut waiting) = state
        .unclaimed
        .take_if(|waiting| waiting.iter().any(is_asked_for))
    else {
        return false;
    };

    waiting.sort_by_key(|attached| !is_asked_for(attached));
    for attached in &waiting {
        adopt_tab(state, attached, Some(target));
    }
    true
}

pub(super) fn tab_attached(state: &mut State, attached: &Value) {
    match &mut state.unclaimed {
        Some(waiting) => waiting.push(attached.clone()),
        None => adopt_tab(state, attached, None),
    }
}

/// Takes a new tab if it is the one asked for, or was opened from one. Lets any other go.
fn adopt_tab(state: &mut State, attached: &Value, asked_for: Option<&str>) {
    let info = &attached["targetInfo"];
    let target = info.text("targetId");
    let session = state.session(attached.text("sessionId"));

    // Runs that share a browser share its events, and each sets up the tabs of its own context.
    let is_other_runs = state
        .host
        .context
        .as_ref()
        .is_some_and(|own| own != info.text("browserContextId"));
    if is_other_runs || state.tabs.is_main(target) {
        return;
    }

    if state.host.owns_all_tabs && info.text("type") == "shared_worker" {
        return adopt_worker(state, &session, info);
    }

    let is_ours = state.host.owns_all_tabs
        || asked_for == Some(target)
        || state.tabs.is_main(info.text("openerId"));
    if !is_ours || info.text("type") != "page" || info.text("url").starts_with("devtools:") {
        session.post(RESUME, json!({}));
        state.host.session.post(
            "Target.detachFromTarget",
            json!({ "sessionId": session.id }),
        );
        return;
    }

    let tab = state.tabs.add(target, &session);
    prepare(state, &session, tab, TargetKind::Tab);
    if tab > 1 {
        // Its first address was asked for by the page that opened it, unless a person opened it.
        if !info.text("url").starts_with("chrome") {
            state.tabs.frame(target, tab).navigation_asked = Some(Instant::now());
        }
        state.publish(tab, PageEvent::TabOpened);
    }
}

/// Takes a tab's new cross-site frame or worker.
pub(super) fn child_attached(state: &mut State, tab: usize, attached: &Value) {
    let info = &attached["targetInfo"];
    let session = state.session(attached.text("sessionId"));
    if info.text("type") != "iframe" {
        return adopt_worker(state, &session, info);
    }

    state.footprint.is_out_of_reach = true;
    let frame = state.tabs.frame(info.text("targetId"), tab);
    frame.session.clone_from(&session.id);
    frame.context = None;
    if frame.parent.is_none() {
        frame.parent = info["parentFrameId"].as_str().map(str::to_owned);
    }
    prepare(state, &session, tab, TargetKind::Frame);
}

/// A dedicated worker's requests are paused in its page's session. The other kinds have their own.
fn adopt_worker(state: &mut State, session: &CdpSession, info: &Value) {
    let kind = info.text("type");
    // Each tab of a site is attached to its service worker, and one interception is enough.
    let target = info.text("targetId");
    if kind.ends_with("worker") && !state.workers.values().any(|known| known == target) {
        state.workers.insert(session.id.clone(), target.to_owned());
        let buffers = json!({ "maxTotalBufferSize": 0, "maxPostDataSize": 1 });
        session.post("Network.enable", buffers);
        if kind != "worker" {
            state.footprint.is_out_of_reach = true;
            session.post("Fetch.enable", state.interception.params(&state.setup));
        }
    }
    session.post(RESUME, json!({}));
}

pub(super) fn detached(state: &mut State, session: &str) {
    state.workers.remove(session);
    if let Some(tab) = state.tabs.detach(session) {
        state.network.forget(|pending| pending.tab == tab);
        state.exchanges.on_page_gone(|own, _| own == tab);
        state.publish(tab, PageEvent::TabClosed);
    }
}

fn prepare(state: &mut State, session: &CdpSession, tab: usize, kind: TargetKind) {
    state.tabs.by_session.insert(session.id.clone(), tab);
    state.setup.install(session, kind);

    // The first tab's settings are applied by `Page::open`, which reports a bad one.
    if tab > 1 || kind == TargetKind::Frame {
        for (method, params) in state.setup.emulation(kind, &state.host.user_agent) {
            session.post(method, params);
        }
    }
    session.post("Fetch.enable", state.interception.params(&state.setup));
    session.post(RESUME, json!({}));
}
