//! Reads one step: finds its verb, and reads the properties that verbs share.

use serde_json::Value;

use super::action::action;
use super::value::{download_name, duration, public_template, target};
use crate::domain::routine::yaml::schema::{self, VERBS, Verb};
use crate::domain::routine::yaml::tree::{Entry, Fields, Node, Shape};
use crate::domain::routine::{Action, Answer, Criterion, Problem, Step, Target, Template, Then};

/// Reads a step, without the steps inside it.
pub fn step(node: &Node) -> Result<Step, Problem> {
    // Names are first checked against those of all verbs, so that a misspelled verb gets a
    // suggestion.
    let fields = node.fields("a step", &schema::all_step_names())?;
    let (verb, value) = only_verb(node, fields)?;
    let allowed = schema::names(&verb.properties());
    let verb = verb.name;
    node.fields(&format!("a `{verb}` step"), &allowed)?;

    if matches!(verb, "if" | "for_each" | "repeat_until") && steps_under(node, "steps").is_empty() {
        return Err(node.problem(format!(
            "`{verb}` needs `steps`, with at least one step that starts with `- `"
        )));
    }

    if let Some(otherwise) = fields.get("else")
        && steps_under(node, "else").is_empty()
    {
        return Err(otherwise.problem("`else` lists at least one step that starts with `- `"));
    }

    let step = Step {
        goal: fields.string("goal")?,
        within: fields.read("in", target)?,
        also: fields.read_or_default("also", |node| node.list(target))?,
        takes_first: fields.flag("first")?,
        frame: fields.string("frame")?,
        picks: fields.read("picks", suggestion)?,
        then: fields.read_or_default("then", then)?,
        dialogs: fields.read_or_default("dialog", |node| node.list(answer))?,
        changes: fields.read("changes", Node::flag)?,
        varies: fields.read_or_default("varies", |node| node.list(Node::string))?,
        sign_in: fields.flag("sign_in")?,
        optional: fields.flag("optional")?,
        timeout: fields.read("timeout", duration)?,
        when: fields.read("when", |node| node.parsed(Criterion::parse))?,
        inner: flattened(std::slice::from_ref(node)).len() - 1,
        line: node.line,
        ..Step::new(action(verb, value, fields)?)
    };

    let is_loop_on_page =
        matches!(&step.action, Action::Each(each) if each.items.target().is_some());
    let has_target = step.target().is_some() || is_loop_on_page;
    for name in ["in", "also", "first"] {
        if !has_target && let Some(entry) = fields.entry(name) {
            let message = format!("`{name}` needs a target to look for, and this step has none");
            return Err(entry.name.problem(message));
        }
    }
    if !has_target && let Some(picks) = fields.entry("picks") {
        let message = "`picks` needs the field whose list it is; name that with `on`";
        return Err(picks.name.problem(message));
    }
    Ok(step)
}

fn suggestion(node: &Node) -> Result<Target, Problem> {
    let option = target(node)?;
    if option.role != "option"
        || option.names.is_empty()
        || option.nth.is_some()
        || option.is_pattern()
    {
        return Err(node.problem("`picks` names an option in full, such as option \"Acme Ltd\""));
    }
    Ok(option)
}

/// A step's one verb, with its value.
fn only_verb<'a>(node: &Node, fields: Fields<'a>) -> Result<(&'static Verb, &'a Node), Problem> {
    let with_verb = |entry: &'a Entry| {
        let verb = VERBS.iter().find(|verb| entry.name.is_word(verb.name))?;
        Some((verb, entry))
    };
    let mut verbs = fields.entries().iter().filter_map(with_verb);

    let Some((verb, entry)) = verbs.next() else {
        let message = "this step does nothing; give it a verb such as `open`, `click` or `fill`";
        return Err(node.problem(message));
    };
    if let Some((second, second_entry)) = verbs.next() {
        return Err(second_entry.name.problem(format!(
            "a step has one verb, and this one has `{}` and `{}`; start a new step with `- `",
            verb.name, second.name
        )));
    }
    Ok((verb, &entry.value))
}

fn then(node: &Node) -> Result<Then, Problem> {
    let fields = node.fields("`then`", &schema::names(schema::THEN))?;
    Ok(Then {
        see: fields.read("see", target)?,
        address: fields.read("address", public_template)?,
        download: fields.read_or_default("download", download)?,
    })
}

/// A download's name. `true` gives the empty name, which keeps the site's, and `false` gives none.
fn download(node: &Node) -> Result<Option<Template>, Problem> {
    if let Shape::Scalar { value, .. } = &node.shape
        && let Value::Bool(is_expected) = value
    {
        return Ok(is_expected.then(Template::default));
    }

    download_name(node).map(Some)
}

fn answer(node: &Node) -> Result<Answer, Problem> {
    let button =
        |node: &Node| node.one_of(&[("accept", Answer::Accept), ("dismiss", Answer::Dismiss)]);
    if !node.is_map() {
        return button(node);
    }

    let fields = node.fields("`dialog`", &["type", "says", "answer"])?;
    let answer = match (fields.get("type"), fields.get("answer")) {
        (Some(typed), None) => Answer::Type(public_template(typed)?),
        (None, Some(pressed)) => button(pressed)?,
        _ => {
            return Err(node.problem(
                "write `accept`, `dismiss`, `{ type: the answer }` or \
                 `{ says: the question, answer: accept }`",
            ));
        }
    };
    Ok(match fields.read("says", public_template)? {
        Some(question) => Answer::To(question, Box::new(answer)),
        None => answer,
    })
}

/// The steps directly under a step's `steps` or `else`.
fn steps_under<'a>(node: &'a Node, name: &str) -> &'a [Node] {
    let steps = node.as_fields().and_then(|fields| fields.get(name));
    match steps.map(|steps| &steps.shape) {
        Some(Shape::List(items)) => items,
        _ => &[],
    }
}

/// Steps and all those inside them, in the order of their numbers.
pub fn flattened(nodes: &[Node]) -> Vec<&Node> {
    let mut all = Vec::new();
    for node in nodes {
        all.push(node);
        all.extend(flattened(steps_under(node, "steps")));
        all.extend(flattened(steps_under(node, "else")));
    }
    all
}

/// The indexes of those among all the `nodes` that stand directly under an `else`.
pub fn else_indexes(nodes: &[&Node]) -> Vec<usize> {
    let mut indexes = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let mut next = index + 1 + flattened(steps_under(node, "steps")).len();
        for other in steps_under(node, "else") {
            indexes.push(next);
            next += flattened(std::slice::from_ref(other)).len();
        }
    }
    indexes
}
