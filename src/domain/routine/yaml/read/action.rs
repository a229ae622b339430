//! Reads what a step does, from its verb's value and the properties of that verb.

use super::data;
use super::value::{
    address, download_name, duration, name, pairs, positive_number, public_template, target,
    template,
};
use crate::domain::routine::yaml::tree::{Fields, Node};
use crate::domain::routine::{
    Action, Capture, Caret, Check, Click, Criterion, Gesture, Go, KeyPress, Modifiers, Offset,
    Problem,
};

/// The action of a step whose `verb`, which is one of the schema's, has `value`.
pub fn action(verb: &str, value: &Node, fields: Fields<'_>) -> Result<Action, Problem> {
    Ok(match verb {
        "open" => Action::Open(address(value)?),
        "go" => Action::Go(value.one_of(&Go::ALL)?),
        "tab" => Action::Tab(tab_number(value)?),
        "close" => value.one_of(&[("tab", Action::Close)])?,
        "press" => press(value, fields)?,
        "expect" if value.is_word("address") => {
            Action::ExpectAddress(check_of_text(value, fields, "address", "/invoices")?)
        }
        "expect" if value.is_word("title") => {
            Action::ExpectTitle(check_of_text(value, fields, "title", "Invoices")?)
        }
        "for_each" => Action::Each(Box::new(data::each(value, fields)?)),
        "use" => use_routine(value, fields)?,
        "http" => Action::Http(Box::new(data::http(value, fields)?)),
        "save" => Action::Save(Box::new(data::save(value, fields)?)),
        "do" => Action::Do(template(value)?),
        "if" if value.text()?.starts_with("${") => Action::If(value.parsed(Criterion::parse)?),
        "set" => set(value, fields)?,
        "print" => capture(Capture::Pdf, value)?,
        "screenshot" => capture(Capture::Picture, value)?,
        "notify" => Action::Notify(public_template(value)?),
        "fail" => Action::Fail(public_template(value)?),
        _ => {
            let gesture = gesture(verb, value, fields)?;
            Action::On(target(value)?, gesture)
        }
    })
}

/// The gesture of a verb whose value is a target.
fn gesture(verb: &str, value: &Node, fields: Fields<'_>) -> Result<Gesture, Problem> {
    let required = |name: &str, example: &str| {
        fields.get(name).ok_or_else(|| {
            value.problem(format!(
                "`{verb}` needs `{name}`, such as `{name}: {example}`"
            ))
        })
    };

    Ok(match verb {
        "click" => click(Click::Single, fields)?,
        "double_click" => click(Click::Double, fields)?,
        "right_click" => click(Click::Right, fields)?,
        "hover" => Gesture::Hover,
        "fill" => Gesture::Fill(template(required("with", "Acme Ltd")?)?),
        "type" => Gesture::Type(template(required("with", "Hello")?)?),
        "add" => Gesture::Add(template(required("with", "Hello")?)?, caret(value, fields)?),
        "caret" => Gesture::Caret(caret(value, fields)?),
        "select" => Gesture::Select(required("with", "Billing")?.list(public_template)?),
        "upload" => Gesture::Upload(required("with", "receipt.pdf")?.list(public_template)?),
        "check" => Gesture::Check(true),
        "uncheck" => Gesture::Check(false),
        "drag" => Gesture::Drag(
            fields.read("at", offset)?,
            target(required("to", "list \"Done\"")?)?,
            fields.read("to_at", offset)?,
        ),
        "if" => Gesture::If,
        "repeat_until" => Gesture::RepeatUntil(fields.read("every", duration)?),
        "expect" => Gesture::Expect(data::check(value, fields)?),
        // `read` is the only verb left.
        _ => Gesture::Read(data::reading(required("as", "total")?, fields)?),
    })
}

fn caret(value: &Node, fields: Fields<'_>) -> Result<Caret, Problem> {
    let edge = |node: &Node| node.one_of(&[("start", Caret::Start), ("end", Caret::End)]);
    let places = [
        fields.read("to", edge)?,
        fields.string("after")?.map(Caret::After),
        fields.string("before")?.map(Caret::Before),
        fields.string("over")?.map(Caret::Over),
    ];

    let mut given = places.into_iter().flatten();
    match (given.next(), given.next()) {
        (place, None) => Ok(place.unwrap_or(Caret::End)),
        _ => Err(value.problem("a place is only one of `to`, `after`, `before` and `over`")),
    }
}

fn click(kind: Click, fields: Fields<'_>) -> Result<Gesture, Problem> {
    let holding = fields.read_or_default("holding", |node| node.parsed(Modifiers::parse))?;
    Ok(Gesture::Click(kind, holding, fields.read("at", offset)?))
}

fn offset(node: &Node) -> Result<Offset, Problem> {
    let pixels = |item: &Node| item.text().ok()?.parse().ok();
    if let [x, y] = node.items()
        && let (Some(x), Some(y)) = (pixels(x), pixels(y))
    {
        return Ok((x, y));
    }

    Err(node.problem(
        "a position is two whole numbers of pixels from the element's top left corner, such as \
         [40, 12]",
    ))
}

fn tab_number(node: &Node) -> Result<usize, Problem> {
    positive_number(node, "tabs are counted from 1, in the order of opening")
}

fn press(value: &Node, fields: Fields<'_>) -> Result<Action, Problem> {
    let key_press = value.parsed(KeyPress::parse)?;
    Ok(match fields.read("on", target)? {
        Some(on) => Action::On(on, Gesture::Press(key_press)),
        None => Action::Press(key_press),
    })
}

fn check_of_text(
    value: &Node,
    fields: Fields<'_>,
    subject: &str,
    example: &str,
) -> Result<Check, Problem> {
    let check = data::check(value, fields)?;
    if !matches!(check, Check::Says(_) | Check::Is(_)) {
        return Err(value.problem(format!(
            "`expect: {subject}` needs `with` or `is`, such as `with: {example}`"
        )));
    }
    Ok(check)
}

fn use_routine(value: &Node, fields: Fields<'_>) -> Result<Action, Problem> {
    let routine = value.string()?;
    let inputs = fields.read_or_default("with", |node| pairs(node, public_template))?;
    Ok(Action::Use(routine, inputs))
}

fn set(value: &Node, fields: Fields<'_>) -> Result<Action, Problem> {
    let name = name(value, "an output")?;
    let missing = || value.problem("`set` needs `to`, such as `to: ${net | times(1.19)}`");
    let to = fields.get("to").ok_or_else(missing)?;
    Ok(Action::Set(name, public_template(to)?))
}

fn capture(kind: Capture, value: &Node) -> Result<Action, Problem> {
    let ending = kind.extension();
    if !value
        .text()?
        .to_lowercase()
        .ends_with(&format!(".{ending}"))
    {
        let message =
            format!("give a name that ends in .{ending}, such as bill-${{number}}.{ending}");
        return Err(value.problem(message));
    }
    Ok(Action::Capture(kind, download_name(value)?))
}
