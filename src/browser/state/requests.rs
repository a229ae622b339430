//! Routes each request and response that the browser has paused.

use serde_json::Value;

use super::data::State;
use crate::browser::events::PageEvent;
use crate::browser::paused::Paused;
use crate::browser::posted::{PostedPage, UnreadPage};
use crate::domain::json::TextFields;
use crate::domain::write::Request;

/// Takes in an event of the protocol's `Fetch` domain.
pub(super) fn paused(state: &mut State, name: &str, tab: usize, session: &str, params: &Value) {
    let paused = Paused::new(state.session(session), params.text("requestId").to_owned());
    let is_main =
        params.text("resourceType") == "Document" && state.tabs.is_main(params.text("frameId"));
    let is_response = ["responseStatusCode", "responseErrorReason"]
        .iter()
        .any(|field| params.get(field).is_some());

    if name == "authRequired" {
        state
            .interception
            .authenticate(&paused, params, &state.setup);
    } else if !is_response {
        request(state, paused, tab, params, is_main);
    } else if let Some(paused) = state.exchanges.on_response(paused, params) {
        if is_main && state.setup.keeps_posted_pages && PostedPage::is_in(params) {
            let params = params.clone();
            state.interception.unread_pages.push(UnreadPage {
                tab,
                paused,
                params,
            });
        } else {
            state.interception.on_response(paused, params);
        }
    }
}

fn request(state: &mut State, paused: Paused, tab: usize, params: &Value, is_main: bool) {
    let request = &params["request"];
    let mut paused = match state
        .interception
        .screen(paused, params, is_main, &state.setup)
    {
        Ok(paused) => paused,
        Err(None) => return,
        Err(Some(origin)) => return state.publish(tab, PageEvent::HeldOrigin(origin)),
    };
    state.interception.refresh(&mut paused, params);
    if is_main {
        let kept =
            (state.interception.returning_to).take_if(|page| page.address == request.text("url"));
        state.tabs.expect_posted(tab, kept.clone());
        if let Some(page) = kept {
            return page.serve(&paused);
        }
    }
    let Some(paused) = state.exchanges.follow_redirect(paused, params) else {
        return;
    };

    let is_write = Request::new(request.text("method"), request.text("url")).is_write();
    if is_write {
        let sender = state.sender(tab);
        state.exchanges.begin(paused, params, tab, sender);
    } else {
        let is_document = params.text("resourceType") == "Document";
        state
            .exchanges
            .release_read(paused, request.text("url"), is_document);
    }
    if is_main && params.get("redirectedRequestId").is_none() {
        state.tabs.note_asked(tab, request.text("url"));
    }
}
