//! Reads the steps that work with data: `expect`, `read`, `for_each`, `http` and `save`.
//!
//! In each function, `value` is the value of the step's verb and `fields` is the whole step.

use serde_json::{Map, Value};

use super::value::{
    address, name, outline_of_path, pairs, positive_number, public_template, target, template,
};
use crate::domain::routine::yaml::tree::{Fields, Node, Shape};
use crate::domain::routine::{
    Body, Check, Condition, Each, Http, Items, Part, Problem, Reading, Save, Template,
    has_sheet_extension, is_name,
};

const METHODS: [&str; 6] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"];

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

    let items = items(value)?;
    let of_page = ["next_page", "scroll", "frame"].map(|name| fields.entry(name));
    if items.target().is_none()
        && let Some(entry) = of_page.into_iter().flatten().next()
    {
        return Err(entry
            .name
            .problem("this is for a list on the page, and the loop has none"));
    }

    Ok(Each {
        items,
        filter: fields.read_or_default("where", |node| pairs(node, condition))?,
        next_page: fields.read("next_page", target)?,
        scroll: fields.flag("scroll")?,
        limit: fields.read("limit", limit)?,
        only_new: fields.read("only_new", public_template)?,
    })
}

fn items(node: &Node) -> Result<Items, Problem> {
    let text = node.text()?;
    if has_sheet_extension(text) {
        return sheet_path(node, "for_each").map(Items::File);
    }
    if text.starts_with("${") {
        return match public_template(node)?.parts() {
            [Part::Variable(name)] if is_name(name) => Ok(Items::Output(name.clone())),
            _ => Err(node.problem("a loop goes through one output, such as ${orders}")),
        };
    }

    target(node).map(Items::OnPage).map_err(|mut problem| {
        if is_name(text) {
            problem.message += &format!(" For an output's records, write ${{{text}}}");
        }
        problem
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

    if let (Some(pattern), None) = (fields.entry("pattern"), fields.get("as")) {
        return Err(pattern
            .name
            .problem("`pattern` needs `as`, the name of the output"));
    }

    Ok(Http {
        text: fields.read("as", |name| reading(name, fields))?,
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
    let save = Save {
        file: sheet_path(value, "save")?,
        columns: fields.read_or_default("columns", |node| node.list(Node::string))?,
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
    if let (Some(columns), None) = (fields.entry("columns"), &save.from) {
        return Err(columns
            .name
            .problem("`columns` chooses among those of `from`, and there is none"));
    }
    Ok(save)
}

/// A relative path with no `..` or hidden part, of a kind of file that holds rows.
fn sheet_path(node: &Node, verb: &str) -> Result<Template, Problem> {
    let template = public_template(node)?;
    let path = outline_of_path(&template);
    let stays_inside = path
        .split(['/', '\\'])
        .all(|segment| !segment.is_empty() && !segment.starts_with('.'));

    if !stays_inside || !has_sheet_extension(&path) {
        return Err(node.problem(format!(
            "`{verb}` takes a path inside the workspace that ends in .csv, .tsv, .xlsx or .jsonl"
        )));
    }
    Ok(template)
}
