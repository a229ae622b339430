//! Reads the answer or the error out of a reply. Compatible servers differ in where they put each.

use serde_json::{Deserializer, Value};

use super::error::ModelError;
use crate::domain::json::TextFields;
use crate::domain::words::excerpt;

/// How much of a server's error is quoted.
const LONGEST_ERROR: usize = 200;
/// How much of a reply that is not JSON is quoted.
const LONGEST_MALFORMED_REPLY: usize = 120;
/// How many opening braces are tried as the start of the answer.
const MOST_PARSE_ATTEMPTS: usize = 20;

/// The first JSON object in a reply, whether it came as text, as parts, or as a tool call.
pub fn answer(reply: &Value) -> Result<Value, ModelError> {
    if let Some(refusal) = refusal_in(reply) {
        return Err(refusal);
    }

    // A reasoning model may put its thoughts first, and those may hold braces.
    let text = message_text(&reply["choices"][0]["message"]);
    let after_reasoning = text.rsplit("</think>").next().unwrap_or_default();
    if after_reasoning.trim().is_empty() {
        return Err(ModelError::Malformed("it is empty".into()));
    }
    first_object(after_reasoning).ok_or_else(|| malformed(after_reasoning))
}

/// The error that a body reports, as a string or an object, and perhaps inside an array.
pub fn refusal_in(body: &Value) -> Option<ModelError> {
    let error = &body.get(0).unwrap_or(body)["error"];
    if error.is_null() {
        return None;
    }

    Some(match error["message"].as_str().or(error.as_str()) {
        Some(message) => refused(message),
        None => refused(&error.to_string()),
    })
}

pub fn refused(message: &str) -> ModelError {
    ModelError::Refused(excerpt(message, LONGEST_ERROR))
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

        assert!(matches!(answer(&reply), Err(ModelError::Refused(why)) if why == "quota"));
    }

    #[test]
    fn a_reply_with_no_choices_is_malformed() {
        let reply = json!({ "choices": [] });

        assert!(matches!(answer(&reply), Err(ModelError::Malformed(_))));
    }
}
