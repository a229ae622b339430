//! Reads the kinds of value that many properties share: names, targets, templates and times.

use std::time::Duration;

use crate::domain::routine::yaml::tree::Node;
use crate::domain::routine::{LONGEST_TIMEOUT, Problem, Target, Template, Values, is_name};

/// What an address may start with.
const ADDRESS_STARTS: [&str; 5] = ["http://", "https://", "/", "${", "about:blank"];

/// The name of `what`, such as "an input".
pub fn name(node: &Node, what: &str) -> Result<String, Problem> {
    let text = node.text()?;
    if !is_name(text) {
        return Err(node.problem(format!(
            "the name of {what} is made of letters, digits, `-` and `_`, and `{text}` is not"
        )));
    }
    Ok(text.to_owned())
}

pub fn target(node: &Node) -> Result<Target, Problem> {
    node.parsed(Target::parse)
}

/// A template that may hold secrets.
pub fn template(node: &Node) -> Result<Template, Problem> {
    node.parsed(Template::parse)
}

/// A template with no secrets, as its value may appear in messages and file names.
pub fn public_template(node: &Node) -> Result<Template, Problem> {
    let template = template(node)?;
    if template.has_secret() {
        return Err(node.problem(
            "a secret can only be typed: use it in the `with` of `fill` or `type`, in \
             `http_auth`, or in the headers or body of `http`",
        ));
    }
    Ok(template)
}

/// An address to open or call.
pub fn address(node: &Node) -> Result<Template, Problem> {
    let template = public_template(node)?;
    let text = node.text()?;

    let lowercase = text.to_lowercase();
    if !ADDRESS_STARTS
        .iter()
        .any(|start| lowercase.starts_with(start))
    {
        let message = "an address starts with https://, http://, or / to stay on the same site";
        return Err(node.problem(message));
    }

    // A path, or an address with variables, is complete only during a run.
    let is_complete = template.as_text().is_some() && !text.starts_with('/');
    match url::Url::parse(text) {
        Ok(url) if url.password().is_some() => {
            Err(node.problem("give the password under `browser.http_auth`, as ${secrets.password}"))
        }
        Err(error) if is_complete => Err(node.problem(format!("this is not an address: {error}"))),
        _ => Ok(template),
    }
}

/// A whole number from 1. Anything else gets `message`.
pub fn positive_number(node: &Node, message: &str) -> Result<usize, Problem> {
    match node.text()?.parse() {
        Ok(number) if number > 0 => Ok(number),
        _ => Err(node.problem(message)),
    }
}

/// A map whose names are the author's own, in the order written.
pub fn pairs<T>(
    node: &Node,
    read_value: impl Fn(&Node) -> Result<T, Problem>,
) -> Result<Vec<(String, T)>, Problem> {
    node.entries("this")?
        .iter()
        .map(|entry| Ok((entry.name.string()?, read_value(&entry.value)?)))
        .collect()
}

/// A length of time, such as `30s`.
pub fn duration(node: &Node) -> Result<Duration, Problem> {
    match parse_duration(node.text()?) {
        Some(length) if !length.is_zero() && length <= LONGEST_TIMEOUT => Ok(length),
        _ => Err(node.problem("a time is written as 500ms, 30s or 2m, and is at most 24h")),
    }
}

fn parse_duration(text: &str) -> Option<Duration> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let number: f64 = number.trim().parse().ok()?;
    let seconds_per_unit = match unit.to_lowercase().as_str() {
        "ms" => 0.001,
        "" | "s" | "sec" | "second" | "seconds" => 1.0,
        "m" | "min" | "minute" | "minutes" => 60.0,
        "h" | "hour" | "hours" => 3600.0,
        _ => return None,
    };

    let milliseconds = (number * seconds_per_unit * 1000.0).round();
    Duration::try_from_secs_f64(milliseconds / 1000.0).ok()
}

/// A path inside the downloads folder.
pub fn download_name(node: &Node) -> Result<Template, Problem> {
    let template = public_template(node)?;
    let path = outline_of_path(&template);
    let mut segments = path.split(['/', '\\']);
    if segments.any(|segment| segment.is_empty() || segment == "..") {
        return Err(node.problem(
            "a download's name is a path inside the downloads folder, such as invoices/march.pdf",
        ));
    }
    Ok(template)
}

/// A path with a letter for each of its values, which a run makes safe names of.
pub fn outline_of_path(path: &Template) -> String {
    path.render_with(&Values::default(), |_, _| "x".to_owned())
}
