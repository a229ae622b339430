//! Alerts, confirmations and prompts.
//!
//! The input that raised a dialog gets no reply until the dialog is answered. So the answers are
//! planned before the input, and given from the event loop.

use std::collections::VecDeque;

use serde_json::{Value, json};

use crate::browser::cdp::CdpSession;
use crate::browser::events::{DialogAnswerer, DialogReply, PageEvent};
use crate::domain::json::TextFields;
use crate::domain::question::LEAVE_SITE;
use crate::domain::words::excerpt;

struct OpenDialog {
    kind: String,
    message: String,
    /// Whether the page was about to leave by itself, and not by the browser's own buttons.
    is_page_leaving: bool,
}

#[derive(Default)]
pub struct Dialogs {
    /// The answers to the dialogs that are to come, in order.
    pub planned: VecDeque<DialogAnswerer>,
    /// Whether "Leave site?" is to be answered with no.
    pub stays: bool,
    open: Option<OpenDialog>,
}

impl Dialogs {
    pub fn opened(&mut self, params: &Value, is_page_leaving: bool) {
        self.open = Some(OpenDialog {
            is_page_leaving,
            kind: params.text("type").to_owned(),
            message: params.text("message").to_owned(),
        });
    }

    /// Answers a dialog as planned. One that the plan has no answer to is dismissed, and gives an
    /// event that says why.
    pub fn answer(&mut self, session: &CdpSession, params: &Value) -> Option<PageEvent> {
        let decision = self.decide(params.text("type"), params.text("message"));
        let reply = decision.clone().ok().flatten();
        let typed = match reply.as_deref() {
            None | Some("") => params.text("defaultPrompt"),
            Some(text) => text,
        };

        let answer = json!({ "accept": reply.is_some(), "promptText": typed });
        session.post("Page.handleJavaScriptDialog", answer);
        decision.err().map(PageEvent::UnansweredDialog)
    }

    fn decide(&mut self, kind: &str, message: &str) -> Result<DialogReply, String> {
        // Whether "Leave site?" is asked depends on timing, so it has no place in the order.
        if kind == "beforeunload" {
            return Ok((!self.stays).then(String::new));
        }
        // An alert has its place, but only one possible answer.
        let is_alert = kind == "alert";
        match self.planned.pop_front() {
            Some(answer) if is_alert => answer(message, true).map(|_| Some(String::new())),
            Some(answer) => answer(message, false),
            None if is_alert => Ok(Some(String::new())),
            None => Err(format!(
                "the page asked \"{}\", and the step has no answer to that",
                excerpt(message, 200)
            )),
        }
    }

    /// Takes in how a dialog was answered, by retread or by a person.
    pub fn closed(&mut self, params: &Value) -> Option<PageEvent> {
        let OpenDialog {
            kind,
            mut message,
            is_page_leaving,
        } = self.open.take()?;
        let reply = (params["result"] == true).then(|| params.text("userInput").to_owned());

        // Leaving is what a replay does anyway, so only staying is worth telling.
        if kind == "beforeunload" {
            if reply.is_some() || !is_page_leaving {
                return None;
            }
            LEAVE_SITE.clone_into(&mut message);
        }
        Some(PageEvent::Dialog {
            message,
            reply,
            prompts: kind == "prompt",
        })
    }
}
