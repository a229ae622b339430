//! Reads one step.

use std::time::Duration;

use super::keys::{self, VERBS};
use super::read_data;
use super::step::Then;
use super::yaml::{Fields, Node, Shape};
use super::{
    Action, Answer, Check, Click, Gesture, Go, KeyPress, Modifiers, Offset, Problem, Step, Target,
    Template,
};

const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);
/// Reads a step, without the steps inside it.
pub(super) fn step(node: &Node) -> Result<Step, Problem> {
    let mut every = keys::names(&VERBS.iter().flat_map(keys::of_verb).collect::<Vec<_>>());
    every.sort_unstable();
    every.dedup();
    let fields = node.fields("a step", &every)?;
    let mut verbs = fields.0.iter().filter_map(|(key, value)| {
        Some((VERBS.iter().find(|verb| key.is_key(verb.0))?, key, value))
    });
    let (known @ &(verb, ..), _, value) = verbs.next().ok_or_else(|| {
        node.problem("this step does nothing; give it a verb such as `open`, `click` or `fill`")
    })?;
    if let Some(((second, ..), key, _)) = verbs.next() {
        return Err(key.problem(format!(
            "a step has one verb, and this one has `{verb}` and `{second}`; start a new step with `- `"
        )));
    }
    node.fields(
        &format!("a `{verb}` step"),
        &keys::names(&keys::of_verb(known)),
    )?;
    if matches!(verb, "if" | "for_each") && inner(node).is_empty() {
        return Err(node.problem(format!(
            "`{verb}` needs `steps`, with at least one step that starts with `- `"
        )));
    }
    let step = Step {
        goal: fields.string("goal")?,
        within: fields.read("in", target)?,
        frame: fields.string("frame")?,
        then: fields.read("then", then)?.unwrap_or_default(),
        dialogs: fields
            .read("dialog", |node| node.items().iter().map(answer).collect())?
            .unwrap_or_default(),
        changes: fields.read("changes", Node::flag)?,
        sign_in: fields.flag("sign_in")?,
        optional: fields.flag("optional")?,
        timeout: fields.read("timeout", duration)?,
        inner: flattened(inner(node)).len(),
        line: node.line,
        ..Step::new(action(verb, value, fields)?)
    };
    match fields.entry("in") {
        Some((key, _)) if step.target().is_none() && verb != "for_each" => {
            Err(key.problem("`in` needs a target to look for, and this step has none"))
        }
        _ => Ok(step),
    }
}

fn action(verb: &str, value: &Node, fields: Fields<'_>) -> Result<Action, Problem> {
    let needed = |key: &str, example: &str| {
        fields.get(key).ok_or_else(|| {
            value.problem(format!(
                "`{verb}` needs `{key}`, such as `{key}: {example}`"
            ))
        })
    };
    let list = |node: &Node| {
        node.items()
            .iter()
            .map(public)
            .collect::<Result<Vec<_>, _>>()
    };
    let click = |click| -> Result<Gesture, Problem> {
        let holding = fields.read("holding", |node| node.parsed(Modifiers::parse))?;
        Ok(Gesture::Click(
            click,
            holding.unwrap_or_default(),
            fields.read("at", offset)?,
        ))
    };
    let gesture = match verb {
        "open" => return address(value).map(Action::Open),
        "go" => return value.one_of(&Go::ALL).map(Action::Go),
        "tab" => {
            return value
                .parsed(|text| {
                    text.parse()
                        .ok()
                        .filter(|&tab| tab > 0)
                        .ok_or("tabs are counted from 1, in the order of opening")
                })
                .map(Action::Tab);
        }
        "press" => {
            let key = value.parsed(KeyPress::parse)?;
            return Ok(match fields.read("on", target)? {
                Some(on) => Action::On(on, Gesture::Press(key)),
                None => Action::Press(key),
            });
        }
        "click" => click(Click::Single)?,
        "double_click" => click(Click::Double)?,
        "right_click" => click(Click::Right)?,
        "hover" => Gesture::Hover,
        "fill" => Gesture::Fill(needed("with", "Acme Ltd")?.parsed(Template::parse)?),
        "type" => Gesture::Type(needed("with", "Hello")?.parsed(Template::parse)?),
        "select" => Gesture::Select(list(needed("with", "Billing")?)?),
        "upload" => Gesture::Upload(list(needed("with", "receipt.pdf")?)?),
        "check" | "uncheck" => Gesture::Check(verb == "check"),
        "drag" => Gesture::Drag(
            fields.read("at", offset)?,
            target(needed("to", "list \"Done\"")?)?,
            fields.read("to_at", offset)?,
        ),
        "close" => return value.one_of(&[("tab", Action::Close)]),
        "for_each" => return Ok(Action::Each(Box::new(read_data::each(value, fields)?))),
        "use" => {
            return Ok(Action::Use(
                value.text()?.to_owned(),
                fields.read("with", read_data::pairs)?.unwrap_or_default(),
            ));
        }
        "http" => return Ok(Action::Http(Box::new(read_data::http(value, fields)?))),
        "save" => return Ok(Action::Save(Box::new(read_data::save(value, fields)?))),
        "do" => return value.parsed(Template::parse).map(Action::Do),
        "if" => Gesture::If,
        "expect" if value.is_key("address") => {
            return match read_data::check(value, fields)? {
                check @ (Check::Says(_) | Check::Is(_)) => Ok(Action::ExpectAddress(check)),
                _ => Err(value
                    .problem("`expect: address` needs `with` or `is`, such as `with: /invoices`")),
            };
        }
        "expect" => Gesture::Expect(read_data::check(value, fields)?),
        _ => Gesture::Read(read_data::reading(needed("as", "total")?, fields)?),
    };
    Ok(Action::On(target(value)?, gesture))
}

pub(super) fn target(node: &Node) -> Result<Target, Problem> {
    node.parsed(Target::parse)
}

/// A template whose value may appear in messages and file names.
pub(super) fn public(node: &Node) -> Result<Template, Problem> {
    let template = node.parsed(Template::parse)?;
    if template.secrets().next().is_some() {
        return Err(
            node.problem("a secret can only be typed: use it in the `with` of `fill` or `type`, in `http_auth`, or in the headers or body of `http`")
        );
    }
    Ok(template)
}

pub(super) fn address(node: &Node) -> Result<Template, Problem> {
    let template = public(node)?;
    let text = node.text()?;
    let known = ["http://", "https://", "/", "${", "about:blank"]
        .iter()
        .any(|start| text.to_lowercase().starts_with(start));
    match url::Url::parse(text) {
        _ if !known => {
            Err(node
                .problem("an address starts with https://, http://, or / to stay on the same site"))
        }
        Ok(url) if url.password().is_some() => {
            Err(node.problem("give the password under `browser.http_auth`, as ${secrets.password}"))
        }
        Err(error) if template.as_text().is_some() && !text.starts_with('/') => {
            Err(node.problem(format!("this is not an address: {error}")))
        }
        _ => Ok(template),
    }
}

fn offset(node: &Node) -> Result<Offset, Problem> {
    let pixels: Option<Vec<i32>> = node
        .items()
        .iter()
        .map(|item| item.text().ok()?.parse().ok())
        .collect();
    match pixels.as_deref() {
        Some(&[x, y]) => Ok((x, y)),
        _ => Err(node
            .problem("a position is two whole numbers of pixels from the element's top left corner, such as [40, 12]")),
    }
}

fn then(node: &Node) -> Result<Then, Problem> {
    let fields = node.fields("`then`", &keys::names(keys::THEN))?;
    let download = |node: &Node| {
        match &node.shape {
        Shape::Scalar(_, serde_json::Value::Bool(wanted)) => Ok(wanted.then(Template::default)),
        _ if node.text()?.split(['/', '\\']).any(|part| part.is_empty() || part == "..") => {
            Err(node.problem("a download's name is a path inside the downloads folder, such as invoices/march.pdf"))
        }
        _ => public(node).map(Some),
    }
    };
    Ok(Then {
        see: fields.read("see", target)?,
        address: fields.read("address", public)?,
        download: fields.read("download", download)?.flatten(),
    })
}

fn answer(node: &Node) -> Result<Answer, Problem> {
    if !matches!(node.shape, Shape::Map(_)) {
        return node.one_of(&[("accept", Answer::Accept), ("dismiss", Answer::Dismiss)]);
    }
    let typed = node.fields("`dialog`", &["type"])?.read("type", public)?;
    typed
        .map(Answer::Type)
        .ok_or_else(|| node.problem("write `accept`, `dismiss` or `{ type: the answer }`"))
}

pub(super) fn duration(node: &Node) -> Result<Duration, Problem> {
    node.parsed(|text| {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let seconds = match unit.to_lowercase().as_str() {
            "ms" => 0.001,
            "" | "s" | "sec" | "second" | "seconds" => 1.0,
            "m" | "min" | "minute" | "minutes" => 60.0,
            "h" | "hour" | "hours" => 3600.0,
            _ => f64::NAN,
        };
        let length = number.trim().parse::<f64>().ok().and_then(|number| {
            Duration::try_from_secs_f64((number * seconds * 1000.0).round() / 1000.0).ok()
        });
        length
            .filter(|length| !length.is_zero() && *length <= LONGEST_TIMEOUT)
            .ok_or("a time is written as 500ms, 30s or 2m, and is at most 24h")
    })
}

/// The steps directly inside a step.
pub(super) fn inner(node: &Node) -> &[Node] {
    match Fields(node.entries("a step").unwrap_or_default()).get("steps") {
        Some(Node {
            shape: Shape::List(items),
            ..
        }) => items,
        _ => &[],
    }
}

/// Steps and all those inside them, in the order of the file.
pub(super) fn flattened(nodes: &[Node]) -> Vec<&Node> {
    nodes
        .iter()
        .flat_map(|node| std::iter::once(node).chain(flattened(inner(node))))
        .collect()
}
