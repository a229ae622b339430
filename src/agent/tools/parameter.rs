//! A tool's parameters, read from the JSON Schema that schemars derives for its arguments.
//!
//! Agents are not given that schema itself. Some model servers reject `$ref`, `format` or nullable
//! types, so each parameter is reduced to one of a few kinds, and written out again from that.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::domain::json::TextFields;

/// Numbers are counts, pixels and times. Below this limit they fit every integer type in use.
const NUMBER_LIMIT: f64 = 1e9;

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub kind: ParameterKind,
    pub description: String,
    pub is_required: bool,
}

impl Parameter {
    /// A parameter for each field of a struct, in order.
    pub(super) fn all_of<Arguments: JsonSchema>() -> Vec<Self> {
        let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
        let schema = settings
            .into_generator()
            .into_root_schema_for::<Arguments>()
            .to_value();

        let Some(properties) = schema["properties"].as_object() else {
            return Vec::new();
        };
        let required = words_in(&schema["required"]);

        let parameter = |(name, property): (&String, &Value)| Self {
            name: name.clone(),
            kind: ParameterKind::of(property),
            // A doc comment keeps the line breaks of the source.
            description: property.text("description").replace('\n', " "),
            is_required: required.contains(name),
        };
        properties.iter().map(parameter).collect()
    }

    pub(super) fn schema(&self) -> Value {
        let mut schema = self.kind.schema();
        schema["description"] = self.description.as_str().into();
        schema
    }
}

/// What a parameter's value may be.
#[derive(Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Text,
    /// A whole number that is not negative.
    Number,
    Flag,
    /// One text or several.
    Texts,
    Object,
    Objects,
    OneOf(Vec<String>),
}

impl ParameterKind {
    fn of(property: &Value) -> Self {
        if let Some(words) = property.get("enum") {
            return Self::OneOf(words_in(words));
        }

        // An optional field's type is a list, with "null" last.
        let json_type = property["type"].get(0).unwrap_or(&property["type"]);
        match json_type.as_str() {
            Some("string") => Self::Text,
            Some("integer") => Self::Number,
            Some("boolean") => Self::Flag,
            Some("array") if property["items"]["type"] == "string" => Self::Texts,
            Some("array") => Self::Objects,
            _ => Self::Object,
        }
    }

    pub(super) fn schema(&self) -> Value {
        let text = json!({ "type": "string" });
        match self {
            Self::Text => text,
            Self::Number => json!({ "type": "number" }),
            Self::Flag => json!({ "type": "boolean" }),
            Self::Texts => json!({ "anyOf": [text, { "type": "array", "items": text }] }),
            Self::Object => json!({ "type": "object" }),
            Self::Objects => json!({ "type": "array", "items": { "type": "object" } }),
            Self::OneOf(words) => json!({ "type": "string", "enum": words }),
        }
    }

    /// Converts a value to this kind, if it can be. Shells and small models write numbers, flags
    /// and objects as text, and text as numbers.
    pub(super) fn coerce(&self, value: &Value) -> Option<Value> {
        match (self, value) {
            (Self::Text, Value::String(_))
            | (Self::Flag, Value::Bool(_))
            | (Self::Object, Value::Object(_))
            | (Self::Objects, Value::Array(_)) => Some(value.clone()),

            (Self::Text, Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
            (Self::Texts, Value::Array(items)) => {
                items.iter().map(|item| Self::Text.coerce(item)).collect()
            }
            (Self::Texts, single) => Some(json!([Self::Text.coerce(single)?])),
            (Self::OneOf(words), Value::String(word)) => {
                words.contains(word).then(|| value.clone())
            }
            (Self::Number, Value::Number(number)) => {
                let number = number.as_f64()?;
                let is_in_range = (0.0..NUMBER_LIMIT).contains(&number);
                is_in_range.then(|| json!(number.round() as u64))
            }

            (_, Value::String(json)) => self.coerce(&serde_json::from_str(json).ok()?),
            _ => None,
        }
    }
}

/// The strings in a JSON array.
fn words_in(list: &Value) -> Vec<String> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::ParameterKind::{Flag, Number, Object, OneOf, Text, Texts};
    use super::*;

    #[test]
    fn a_value_of_another_type_is_converted() {
        let cases = [
            (Number, json!("12"), json!(12)),
            (Number, json!(2.6), json!(3)),
            (Flag, json!("true"), json!(true)),
            (Text, json!(7), json!("7")),
            (Texts, json!("a"), json!(["a"])),
            (Texts, json!(["a", 2]), json!(["a", "2"])),
            (Object, json!(r#"{"a":1}"#), json!({ "a": 1 })),
        ];

        for (kind, given, expected) in cases {
            assert_eq!(kind.coerce(&given), Some(expected), "{given} as {kind:?}");
        }
    }

    #[test]
    fn a_value_with_no_meaning_for_its_kind_is_refused() {
        let cases = [
            (Number, json!(-1)),
            (Number, json!(1e12)),
            (Number, json!("many")),
            (Flag, json!(1)),
            (Text, json!(["a"])),
            (Texts, json!([null])),
            (OneOf(vec!["left".into()]), json!("middle")),
        ];

        for (kind, given) in cases {
            assert_eq!(kind.coerce(&given), None, "{given} as {kind:?}");
        }
    }
}
