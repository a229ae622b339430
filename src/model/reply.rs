//! Reads the answer or the error out of a reply. Compatible servers differ in where they put each.

use serde_json::{Deserializer, Value};

use super::error::ModelError;
use crate::domain::json::TextFields;
use crate::domain::words::{excerpt, plain};

/// How much of a server's error is quoted.
const LONGEST_ERROR: usize = 200;
/// How much of a reply that is not JSON is quoted.
const LONGEST_MALFORMED_REPLY: usize = 120;
/// How many opening braces are tried as the start of the answer.
const MOST_PARSE_ATTEMPTS: usize = 20;

/// The first JSON object in a reply, whether it came as text, as parts, or as a tool call.
pub fn answer(reply: &Value) -> Result<Value, ModelError> {
    let choice = &reply["choices"][0];
    let refusal = choice["message"].text("refusal");
    if !refusal.is_empty() {
        return Err(ModelError::Declined(quoted_error(refusal)));
    }
    // What came before a cut may hold a whole object that is only a part of the answer, or a thought.
    match choice.text("finish_reason") {
        "length" => return Err(ModelError::CutOff),
        "content_filter" => {
            return Err(ModelError::Declined(
                "its provider's filter stopped it".into(),
            ));
        }
        _ => {}
    }

    // A reasoning model may put its thoughts first, and those may hold braces.
    let text = message_text(&choice["message"]);
    let after_reasoning = text.rsplit("</think>").next().unwrap_or_default();
    if after_reasoning.trim().is_empty() {
        return Err(ModelError::Malformed("it is empty".into()));
    }
    first_object(after_reasoning).ok_or_else(|| malformed(after_reasoning))
}

/// The error that a body reports, as a string or an object, and perhaps inside an array or a choice.
pub fn error_in(body: &Value) -> Option<String> {
    let places = [body, &body[0], &body["choices"][0]];
    let error = places
        .into_iter()
        .map(|place| &place["error"])
        .find(|error| !error.is_null())?;
    Some(plain(error.get("message").unwrap_or(error)))
}

pub fn quoted_error(message: &str) -> String {
    excerpt(message, LONGEST_ERROR)
}

pub fn malformed(text: &str) -> ModelError {
    ModelError::Malformed(format!("{:?}", excerpt(text, LONGEST_MALFORMED_REPLY)))
}

/// A tool call's arguments if there are any, or else the message's content.
fn message_text(message: &Value) -> String {
    match &message["tool_calls"][0]["function"]["arguments"] {
        Value::String(arguments) => return arguments.clone(),
        arguments @ Value::Object(_) => return arguments.to_string(),
        _ => {}
    }

    match &message["content"] {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(|part| part.text("text")).collect(),
        _ => String::new(),
    }
}

fn first_object(text: &str) -> Option<Value> {
    let mut braces = text.match_indices('{').take(MOST_PARSE_ATTEMPTS);
    braces.find_map(|(start, _)| {
        // Read as a stream of values, the object may have other text after it.
        let mut values = Deserializer::from_str(&text[start..]).into_iter::<Value>();
        values.next()?.ok()
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_answer_is_found_however_a_server_wraps_it() {
        let tool_calls = |arguments: Value| json!([{ "function": { "arguments": arguments } }]);
        let messages = [
            json!({ "content": "<think>{no}</think>Sure: ```json\n{\"ref\": \"e1\"}\n```" }),
            json!({ "content": [{ "type": "text", "text": "{\"ref\":" }, { "text": "\"e1\"}" }] }),
            json!({ "content": null, "tool_calls": tool_calls(json!({ "ref": "e1" })) }),
            json!({ "content": "", "tool_calls": tool_calls(json!("{\"ref\":\"e1\"}")) }),
        ];

        for message in messages {
            let reply = json!({ "choices": [{ "message": message }] });
            assert_eq!(answer(&reply).unwrap()["ref"], "e1");
        }
    }

    #[test]
    fn an_error_inside_an_array_is_a_refusal() {
        let reply = json!([{ "error": { "code": 429, "message": "quota" } }]);

        assert_eq!(error_in(&reply).as_deref(), Some("quota"));
    }

    #[test]
    fn a_reply_that_was_cut_off_is_not_searched_for_an_answer() {
        let message = json!({ "content": "{\"steps\": [{\"ref\": \"e1\"}, {\"re" });
        let reply = json!({ "choices": [{ "message": message, "finish_reason": "length" }] });

        assert!(matches!(answer(&reply), Err(ModelError::CutOff)));
    }

    #[test]
    fn the_models_own_refusal_is_quoted() {
        let reply = json!({ "choices": [{ "message": { "content": null, "refusal": "No." } }] });

        assert!(matches!(answer(&reply), Err(ModelError::Declined(why)) if why == "No."));
    }

    #[test]
    fn a_reply_with_no_choices_is_malformed() {
        let reply = json!({ "choices": [] });

        assert!(matches!(answer(&reply), Err(ModelError::Malformed(_))));
    }
}
