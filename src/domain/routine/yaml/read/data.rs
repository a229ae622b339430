//! Reads the steps that work with data: `expect`, `read`, `for_each`, `http` and `save`.
//!
//! In each function, `value` is the value of the step's verb and `fields` is the whole step.

use serde_json::{Map, Value};

use super::value::{address, name, pairs, positive_number, public_template, target, template};
use crate::domain::routine::yaml::tree::{Fields, Node, Shape};
use crate::domain::routine::{
    Body, Check, Condition, Each, Http, Problem, Reading, Save, Template,
};

const METHODS: [&str; 6] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"];

/// The kinds of file that `save` writes.
const SAVED_EXTENSIONS: [&str; 3] = [".csv", ".tsv", ".jsonl"];

pub fn check(value: &Node, fields: Fields<'_>) -> Result<Check, Problem> {
    let candidates = [
        fields.read("with", public_template)?.map(Check::Says),
        fields.read("is", condition)?.map(Check::Is),
        fields.read("count", condition)?.map(Check::Count),
        fields.flag("absent")?.then_some(Check::Absent),
    ];

    let mut given: Vec<_> = candidates.into_iter().flatten().collect();
    if given.len() > 1 {
        return Err(value.problem(
            "an `expect` takes one of `with`, `is`, `count` and `absent`; write a step for each",
        ));
    }
    Ok(given.pop().unwrap_or(Check::Present))
}

fn condition(node: &Node) -> Result<Condition, Problem> {
    // A condition appears in messages, so it must hold no secret.
    public_template(node)?;
    node.parsed(Condition::parse)
}

/// `output` is the value of `as`.
pub fn reading(output: &Node, fields: Fields<'_>) -> Result<Reading, Problem> {
    Ok(Reading {
        name: name(output, "an output")?,
        attribute: fields.string("attribute")?,
        pattern: fields.read("pattern", pattern)?,
        columns: fields.read_or_default("columns", |node| node.list(Node::string))?,
    })
}

fn pattern(node: &Node) -> Result<String, Problem> {
    let text = node.string()?;
    match regex_lite::Regex::new(&text) {
        Ok(_) => Ok(text),
        Err(error) => Err(node.problem(format!("this is not a regular expression: {error}"))),
    }
}

pub fn each(value: &Node, fields: Fields<'_>) -> Result<Each, Problem> {
    let limit = |node| positive_number(node, "a limit is a whole number from 1");

    Ok(Each {
        items: target(value)?,
        filter: fields.read_or_default("where", |node| pairs(node, condition))?,
        next_page: fields.read("next_page", target)?,
        scroll: fields.flag("scroll")?,
        limit: fields.read("limit", limit)?,
        only_new: fields.read("only_new", public_template)?,
    })
}

pub fn http(value: &Node, fields: Fields<'_>) -> Result<Http, Problem> {
    let mut json_templates = Vec::new();
    let form = fields.read("form", |node| pairs(node, template))?;
    let json = fields.read("json", |node| json_body(node, &mut json_templates))?;
    let body = match (form, json) {
        (None, None) => Body::None,
        (Some(form), None) => Body::Form(form),
        (None, Some(json)) => Body::Json(json),
        (Some(_), Some(_)) => return Err(value.problem("a request has one body: `form` or `json`")),
    };

    let methods = METHODS.map(|method| (method, method));
    let method = fields.read("method", |node| node.one_of(&methods))?;
    let default_method = if body == Body::None { "GET" } else { "POST" };

    Ok(Http {
        address: address(value)?,
        method: method.unwrap_or(default_method).to_owned(),
        headers: fields.read_or_default("headers", |node| pairs(node, template))?,
        body,
        json_templates,
        keep: fields.read_or_default("keep", kept_outputs)?,
    })
}

/// A JSON body. The template of each string in it is added to `templates`.
fn json_body(node: &Node, templates: &mut Vec<Template>) -> Result<Value, Problem> {
    match &node.shape {
        Shape::Scalar { text, value } if is_json_literal(text, value) => Ok(value.clone()),
        Shape::Scalar { text, .. } => {
            templates.push(template(node)?);
            Ok(text.as_str().into())
        }
        Shape::List(items) => items
            .iter()
            .map(|item| json_body(item, templates))
            .collect(),
        Shape::Map(entries) => {
            let mut object = Map::new();
            for entry in entries {
                object.insert(entry.name.string()?, json_body(&entry.value, templates)?);
            }
            Ok(object.into())
        }
    }
}

/// Whether a scalar is null, a boolean, or a number that JSON reads as YAML does. Any other
/// number, such as `0x1F` or `+49`, stays text.
fn is_json_literal(text: &str, value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(_) => true,
        Value::Number(_) => serde_json::from_str::<Value>(text).is_ok_and(|json| json == *value),
        _ => false,
    }
}

/// Each output's name, with its path in the reply.
fn kept_outputs(node: &Node) -> Result<Vec<(String, String)>, Problem> {
    node.entries("`keep`")?
        .iter()
        .map(|entry| Ok((name(&entry.name, "an output")?, entry.value.string()?)))
        .collect()
}

pub fn save(value: &Node, fields: Fields<'_>) -> Result<Save, Problem> {
    if !is_savable_path(value.text()?) {
        let message = "`save` takes a path inside the workspace that ends in .csv, .tsv or .jsonl";
        return Err(value.problem(message));
    }

    let save = Save {
        file: public_template(value)?,
        from: fields.string("from")?,
        with: fields.read_or_default("with", |node| pairs(node, public_template))?,
        key: fields.string("key")?,
    };

    if save.from.is_none() && save.with.is_empty() {
        return Err(value.problem(
            "`save` needs `from`, naming a table that was read, or `with`, giving each column its \
             value",
        ));
    }
    Ok(save)
}

/// Whether a path is relative, has no `..` or hidden part, and is of a kind that can be saved.
fn is_savable_path(path: &str) -> bool {
    let path = path.to_lowercase();
    let stays_inside = path
        .split(['/', '\\'])
        .all(|segment| !segment.is_empty() && !segment.starts_with('.'));

    stays_inside
        && SAVED_EXTENSIONS
            .iter()
            .any(|extension| path.ends_with(extension))
}
