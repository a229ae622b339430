//! Reads the steps that read, check, repeat, call and save.

use serde_json::Value;

use super::read::name;
use super::read_step::{address, public, target};
use super::yaml::{Fields, Node, Shape};
use super::{Body, Check, Condition, Each, Http, Pairs, Problem, Reading, Save, Template};

const METHODS: [&str; 6] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"];
/// The kinds of file that `save` writes.
pub const SAVED_KINDS: [&str; 3] = [".csv", ".tsv", ".jsonl"];

fn named<T>(
    node: &Node,
    read: impl Fn(&Node) -> Result<T, Problem>,
) -> Result<Vec<(String, T)>, Problem> {
    node.entries("this")?
        .iter()
        .map(|(key, value)| Ok((key.text()?.to_owned(), read(value)?)))
        .collect()
}

pub fn pairs(node: &Node) -> Result<Pairs, Problem> {
    named(node, public)
}

fn condition(node: &Node) -> Result<Condition, Problem> {
    public(node)?;
    node.parsed(Condition::parse)
}

pub fn check(value: &Node, fields: Fields<'_>) -> Result<Check, Problem> {
    let checks = [
        fields.read("with", public)?.map(Check::Says),
        fields.read("is", condition)?.map(Check::Is),
        fields.read("count", condition)?.map(Check::Count),
        fields.flag("absent")?.then_some(Check::Absent),
    ];
    let mut given = checks.into_iter().flatten();
    match (given.next(), given.next()) {
        (check, None) => Ok(check.unwrap_or(Check::Present)),
        _ => Err(value.problem(
            "an `expect` takes one of `with`, `is`, `count` and `absent`; write a step for each",
        )),
    }
}

pub fn reading(output: &Node, fields: Fields<'_>) -> Result<Reading, Problem> {
    let pattern = |text: &str| {
        regex_lite::Regex::new(text)
            .map(|_| text.to_owned())
            .map_err(|error| format!("this is not a regular expression: {error}"))
    };
    let columns = |node: &Node| {
        node.items()
            .iter()
            .map(|item| item.text().map(str::to_owned))
            .collect()
    };
    Ok(Reading {
        name: name(output, "an output")?,
        attribute: fields.string("attribute")?,
        pattern: fields.read("pattern", |node| node.parsed(pattern))?,
        columns: fields.read("columns", columns)?.unwrap_or_default(),
    })
}

pub fn each(value: &Node, fields: Fields<'_>) -> Result<Each, Problem> {
    Ok(Each {
        items: target(value)?,
        filter: fields
            .read("where", |node| named(node, condition))?
            .unwrap_or_default(),
        next_page: fields.read("next_page", target)?,
        scroll: fields.flag("scroll")?,
        limit: fields.read("limit", |node| {
            node.parsed(|text| {
                text.parse()
                    .ok()
                    .filter(|limit| *limit > 0)
                    .ok_or("a limit is a whole number from 1")
            })
        })?,
        only_new: fields.read("only_new", public)?,
    })
}

/// A JSON body. A number that YAML would respell, such as `1.10`, stays text.
fn json(node: &Node, templates: &mut Vec<Template>) -> Result<Value, Problem> {
    Ok(match &node.shape {
        Shape::Scalar(text, value)
            if value.is_null()
                || value.is_boolean()
                || serde_json::from_str::<Value>(text)
                    .is_ok_and(|own| own.is_number() && own == *value) =>
        {
            value.clone()
        }
        Shape::Scalar(text, _) => {
            templates.push(node.parsed(Template::parse)?);
            text.as_str().into()
        }
        Shape::List(items) => items
            .iter()
            .map(|item| json(item, templates))
            .collect::<Result<_, _>>()?,
        Shape::Map(entries) => entries
            .iter()
            .map(|(key, value)| Ok((key.text()?, json(value, templates)?)))
            .collect::<Result<_, _>>()?,
    })
}

pub fn http(value: &Node, fields: Fields<'_>) -> Result<Http, Problem> {
    let secretive = |node: &Node| named(node, |value| value.parsed(Template::parse));
    let mut json_templates = Vec::new();
    let body = match (
        fields.read("form", secretive)?,
        fields.read("json", |node| json(node, &mut json_templates))?,
    ) {
        (None, None) => Body::None,
        (Some(form), None) => Body::Form(form),
        (None, Some(json)) => Body::Json(json),
        _ => return Err(value.problem("a request has one body: `form` or `json`")),
    };
    let method = fields.read("method", |node| {
        node.one_of(&METHODS.map(|method| (method, method)))
    })?;
    let keep = |node: &Node| {
        node.entries("`keep`")?
            .iter()
            .map(|(key, path)| Ok((name(key, "an output")?, path.text()?.to_owned())))
            .collect()
    };
    Ok(Http {
        address: address(value)?,
        method: method
            .unwrap_or(if body == Body::None { "GET" } else { "POST" })
            .to_owned(),
        headers: fields.read("headers", secretive)?.unwrap_or_default(),
        body,
        json_templates,
        keep: fields.read("keep", keep)?.unwrap_or_default(),
    })
}

pub fn save(value: &Node, fields: Fields<'_>) -> Result<Save, Problem> {
    let path = value.text()?.to_lowercase();
    if path
        .split(['/', '\\'])
        .any(|part| part.is_empty() || part.starts_with('.'))
        || !SAVED_KINDS.iter().any(|kind| path.ends_with(kind))
    {
        return Err(value.problem(
            "`save` takes a path inside the workspace that ends in .csv, .tsv or .jsonl",
        ));
    }
    let save = Save {
        file: public(value)?,
        from: fields.string("from")?,
        with: fields.read("with", pairs)?.unwrap_or_default(),
        key: fields.string("key")?,
    };
    if save.from.is_none() && save.with.is_empty() {
        return Err(
            value.problem("`save` needs `from`, naming a table that was read, or `with`, giving each column its value")
        );
    }
    Ok(save)
}
