//! Alerts, confirmations and prompts.
//!
//! The input that raised a dialog gets no reply until the dialog is answered. So the answers are
//! planned before the input, and given from the event loop.

use std::collections::VecDeque;

use serde_json::{Value, json};

use crate::browser::cdp::CdpSession;
use crate::browser::events::{DialogAnswerer, DialogReply, PageEvent};
use crate::domain::json::TextFields;
use crate::domain::words::excerpt;

struct OpenDialog {
    kind: String,
    message: String,
}

#[derive(Default)]
pub struct Dialogs {
    /// The answers to the dialogs that are to come, in order.
    pub planned: VecDeque<DialogAnswerer>,
    open: Option<OpenDialog>,
}

impl Dialogs {
    pub fn opened(&mut self, params: &Value) {
        self.open = Some(OpenDialog {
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
        // "Leave site?" is never recorded, so it has no place in the plan.
        if kind == "beforeunload" {
            return Ok(Some(String::new()));
        }
        // An alert has its place, but only one possible answer.
        let planned = self.planned.pop_front();
        if kind == "alert" {
            return Ok(Some(String::new()));
        }

        match planned {
            Some(answer) => answer(message),
            None => Err(format!(
                "the page asked \"{}\", and the step has no answer to that",
                excerpt(message, 200)
            )),
        }
    }

    /// Takes in how a dialog was answered, by retread or by a person.
    pub fn closed(&mut self, params: &Value) -> Option<PageEvent> {
        let OpenDialog { kind, message } = self.open.take()?;
        if kind == "beforeunload" {
            return None;
        }

        let reply = (params["result"] == true).then(|| params.text("userInput").to_owned());
        Some(PageEvent::Dialog {
            message,
            reply,
            prompts: kind == "prompt",
        })
    }
}
