//! The browser tools' definitions, compared by meaning.

use serde_json::{Map, Value, json};

use crate::golden;
use crate::harness::*;

/// A list whose order means nothing, as an object whose fields are its items.
fn set(items: &Value) -> Value {
    list(items).iter().map(|item| (text(item), true)).collect()
}

/// What a schema tells a caller: names, types, choices, what is required, and descriptions.
fn meaning(schema: &Value) -> Value {
    let mut meant = Map::new();
    for (keyword, value) in schema.as_object().unwrap() {
        let value = match keyword.as_str() {
            "type" | "description" | "additionalProperties" | "$ref" => value.clone(),
            "enum" | "required" => set(value),
            "items" => meaning(value),
            "anyOf" | "oneOf" => list(value).iter().map(meaning).collect(),
            "properties" => {
                let properties = value.as_object().unwrap().iter();
                properties
                    .map(|(name, schema)| (name, meaning(schema)))
                    .collect()
            }
            _ => continue,
        };
        // An empty `required` or `properties` says the same as none.
        if value != json!({}) {
            meant.insert(keyword.clone(), value);
        }
    }
    meant.into()
}

fn by_name(definitions: &Value) -> Value {
    let describe = |tool: &Value| {
        let mut tool = tool.clone();
        tool["schema"] = meaning(&tool["schema"]);
        (text(&tool["name"]).to_owned(), tool)
    };
    list(definitions).iter().map(describe).collect()
}

#[test]
fn the_command_prints_the_released_definitions() {
    let printed = Workspace::empty().retread(&["tools"]).ok().json();
    golden::check("tools.json", &by_name(&printed));
}

#[test]
fn the_library_gives_the_definitions_that_the_command_prints() {
    let printed = Workspace::empty().retread(&["tools"]).ok().json();
    assert_eq!(by_name(&retread::Tools::definitions()), by_name(&printed));
}
