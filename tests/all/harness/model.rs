//! Scripted stand-ins for a model, served over real HTTP.

use serde_json::{Value, json};

use super::site::{Reply, Site};
use super::text::{list, text};

/// Where a chat endpoint takes questions.
pub const CHAT_PATH: &str = "/v1/chat/completions";

/// A model that answers the last message with `answer`. Each answer costs 100 tokens.
pub fn scripted(answer: impl Fn(&str) -> String + Send + Sync + 'static) -> Site {
    let model = Site::empty();
    model.route(CHAT_PATH, move |request| {
        let body: Value = serde_json::from_str(&request.body).unwrap();
        let content = &list(&body["messages"]).last().unwrap()["content"];
        let question = content
            .as_str()
            .unwrap_or_else(|| text(&content[0]["text"]));
        Reply::json(json!({
            "choices": [{ "message": { "content": answer(question) } }],
            "usage": { "total_tokens": 100 },
        }))
    });
    model
}

/// The ref that a page's outline gives to an element such as `button "Save"`.
pub fn reference<'a>(outline: &'a str, element: &str) -> Option<&'a str> {
    let (_, rest) = outline.split_once(&format!("- {element} [ref="))?;
    rest.split(']').next()
}

/// A healer that takes the first of these actions whose element is on the page, or else stops.
pub fn preferring(actions: &'static [(&str, &str)]) -> Site {
    scripted(move |question| {
        let (action, element) = actions
            .iter()
            .find_map(|(action, element)| Some((*action, reference(question, element)?)))
            .unwrap_or(("stop", "none"));
        json!({ "action": action, "ref": element, "value": "", "why": "scripted" }).to_string()
    })
}

/// An agent that fills the order form with its task's last word, saves it, and says so.
pub fn form_filler() -> Site {
    scripted(|question| {
        if question.contains("The shape:") {
            return json!({ "answer": { "saved": true } }).to_string();
        }

        let task = question.lines().next().unwrap();
        let customer = task.rsplit(' ').next().unwrap();
        let field = reference(question, r#"textbox "Customer""#);
        let button = reference(question, r#"button "Save""#);

        let (action, target) = if question.contains("did not allow") {
            ("fail", None)
        } else if field.is_some() && !question.contains("[value=") {
            ("fill", field)
        } else if button.is_some() {
            ("click", button)
        } else {
            ("done", None)
        };
        json!({ "action": action, "target": target, "value": customer }).to_string()
    })
}
