//! Puts the agent's answer into the shape of a JSON Schema that the user gave.

use serde_json::{Value, json};

use crate::domain::json::TextFields;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::words::excerpt;
use crate::model::Model;
use crate::store::secrets::Redactor;

const INSTRUCTIONS: &str = "Give the answer in the JSON shape that is asked for, as \
    {\"answer\": …}. Add nothing that it does not say.";
const QUOTED_ANSWER_CHARS: usize = 200;
/// More references than this, one to the next, run in a circle.
const MOST_HOPS: usize = 8;

/// Has the model rewrite its answer as JSON, and checks that against the schema.
pub async fn fit_to_schema(
    model: &mut Model,
    redactor: &Redactor,
    task: &str,
    answer: &str,
    schema: &Value,
) -> Outcome<Value> {
    let question = format!("The task: {task}\nThe answer: {answer}\nThe shape: {schema}");
    let properties = json!({ "answer": schema });

    model.begin_step();
    let mut reply = model
        .ask(INSTRUCTIONS, &question, properties, redactor)
        .await?;
    let shaped = reply["answer"].take();

    if !fits(&shaped, schema) {
        let quoted = excerpt(&shaped.to_string(), QUOTED_ANSWER_CHARS);
        let message = format!("the answer does not fit the schema: {quoted}");
        return Err(Failure::new(FailureKind::Model, message));
    }
    Ok(shaped)
}

fn fits(value: &Value, schema: &Value) -> bool {
    let root = Part {
        schema,
        root: schema,
        hops: 0,
    };
    root.takes(value)
}

/// A schema, or one inside it.
#[derive(Clone, Copy)]
struct Part<'a> {
    schema: &'a Value,
    root: &'a Value,
    /// How many references have been followed for one value.
    hops: usize,
}

impl<'a> Part<'a> {
    /// Checks `type`, `enum`, `required`, `properties`, `items`, `anyOf` and a local `$ref`, and
    /// nothing else.
    fn takes(self, value: &Value) -> bool {
        let has_allowed_type = match self.schema.get("type") {
            None => true,
            Some(Value::Array(names)) => names.iter().any(|name| has_type(value, name)),
            Some(name) => has_type(value, name),
        };
        let is_listed = self.schema["enum"]
            .as_array()
            .is_none_or(|allowed| allowed.contains(value));
        let choices = self.schema["anyOf"].as_array();
        let fits_a_choice = choices.is_none_or(|all| {
            all.iter()
                .any(|schema| Self { schema, ..self }.takes(value))
        });

        has_allowed_type
            && is_listed
            && fits_a_choice
            && self.reference_takes(value)
            && self.takes_contents(value)
    }

    fn reference_takes(self, value: &Value) -> bool {
        let pointer = self.schema.text("$ref").strip_prefix('#');
        let Some(schema) = pointer.and_then(|pointer| self.root.pointer(pointer)) else {
            return true;
        };
        let hops = self.hops + 1;
        hops <= MOST_HOPS
            && Self {
                schema,
                hops,
                ..self
            }
            .takes(value)
    }

    fn takes_contents(self, value: &Value) -> bool {
        let inner = |schema| Self {
            schema,
            hops: 0,
            ..self
        };
        match value {
            Value::Array(items) => items
                .iter()
                .all(|item| inner(&self.schema["items"]).takes(item)),
            Value::Object(fields) => {
                let is_present =
                    |name: &Value| name.as_str().is_some_and(|name| fields.contains_key(name));
                let required = self.schema["required"].as_array();

                required.is_none_or(|names| names.iter().all(is_present))
                    && (fields.iter())
                        .all(|(name, field)| inner(&self.schema["properties"][name]).takes(field))
            }
            _ => true,
        }
    }
}

fn has_type(value: &Value, type_name: &Value) -> bool {
    match type_name.as_str() {
        Some("object") => value.is_object(),
        Some("array") => value.is_array(),
        Some("string") => value.is_string(),
        Some("number") => value.is_number(),
        Some("integer") => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        Some("boolean") => value.is_boolean(),
        _ => value.is_null(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schema_applies_at_every_depth() {
        let schema = json!({
            "type": "array",
            "items": { "required": ["n"], "properties": { "n": { "type": ["integer", "null"] } } },
        });

        assert!(fits(
            &json!([{ "n": 2.0 }, { "n": null, "extra": 1 }]),
            &schema
        ));
        assert!(!fits(&json!([{ "n": 2.5 }]), &schema));
        assert!(!fits(&json!([{}]), &schema));
    }

    #[test]
    fn a_reference_is_followed_but_not_in_a_circle() {
        let schema = json!({
            "items": { "$ref": "#/$defs/Count" },
            "$defs": { "Count": { "anyOf": [{ "type": "integer" }, { "type": "null" }] } },
        });

        assert!(fits(&json!([2, null]), &schema));
        assert!(!fits(&json!(["two"]), &schema));
        assert!(!fits(&json!(1), &json!({ "$ref": "#" })));
    }

    #[test]
    fn a_value_must_be_one_that_an_enum_lists() {
        let schema = json!({ "enum": ["open", "paid"] });

        assert!(fits(&json!("paid"), &schema));
        assert!(!fits(&json!("lost"), &schema));
    }
}
