//! Prints steps.

use super::properties::Properties;
use super::quoting::{Style, flow_json, flow_list};
use crate::domain::routine::{
    Action, Answer, Body, Caret, Check, Gesture, Http, Modifiers, Step, Then,
};

/// Steps, each followed by those inside it, as lines that start `indent` spaces in.
pub fn steps(all: &[Step], indent: usize) -> String {
    let margin = " ".repeat(indent);
    let mut text = String::new();
    let mut remaining = all;

    while let Some((first, rest)) = remaining.split_first() {
        let (inner, after) = rest.split_at(first.inner.min(rest.len()));

        text += &step(first, indent);
        let (own, otherwise) = inner.split_at(length_before_else(inner));
        for (name, list) in [("steps", own), ("else", otherwise)] {
            if !list.is_empty() {
                text += &format!("{margin}  {name}:\n");
                text += &steps(list, indent + 4);
            }
        }
        remaining = after;
    }
    text
}

/// How many of the steps inside a step come before its `else`.
fn length_before_else(inner: &[Step]) -> usize {
    let mut index = 0;
    while let Some(step) = inner.get(index).filter(|step| !step.is_else) {
        index += 1 + step.inner;
    }
    index.min(inner.len())
}

/// One step, as lines that start `indent` spaces in.
pub fn step(step: &Step, indent: usize) -> String {
    let margin = " ".repeat(indent);
    let lines = properties(step, Style::Block)
        .into_lines()
        .join(&format!("\n{margin}  "));
    format!("{margin}- {lines}\n")
}

/// Steps with none inside them, as the items of a list in brackets.
pub fn steps_in_flow(all: &[Step]) -> String {
    let items: Vec<_> = all
        .iter()
        .map(|step| properties(step, Style::Flow).into_flow())
        .collect();
    items.join(", ")
}

fn properties(step: &Step, style: Style) -> Properties {
    let mut out = Properties::new(style);
    out.optional("goal", step.goal.as_ref());

    if let Action::On(target, Gesture::Press(key_press)) = &step.action {
        out.text("press", key_press);
        out.text("on", target);
    } else {
        out.text(step.verb(), step.subject());
    }
    out.optional("in", step.within.as_ref());
    out.optional("frame", step.frame.as_ref());
    add_action(&mut out, &step.action);
    out.optional("picks", step.picks.as_ref());
    out.flag("first", step.takes_first);
    if !step.also.is_empty() {
        out.list("also", &step.also);
    }

    match step.dialogs.as_slice() {
        [] => {}
        [only] => out.raw("dialog", answer(only)),
        several => out.raw("dialog", flow_list(several.iter().map(answer))),
    }
    out.map("then", then(&step.then));
    if let Some(changes) = step.changes {
        out.raw("changes", changes);
    }
    if !step.varies.is_empty() {
        out.list("varies", &step.varies);
    }
    out.optional("when", step.when.as_ref());
    out.flag("sign_in", step.sign_in);
    out.flag("optional", step.optional);
    out.duration("timeout", step.timeout);
    out
}

/// Adds the properties that belong to a step's verb.
fn add_action(out: &mut Properties, action: &Action) {
    match action {
        Action::On(_, gesture) => add_gesture(out, gesture),
        Action::ExpectAddress(check) | Action::ExpectTitle(check) => add_check(out, check),
        Action::Each(each) => {
            out.pairs("where", &each.filter);
            out.optional("next_page", each.next_page.as_ref());
            out.flag("scroll", each.scroll);
            out.optional("limit", each.limit);
            out.optional("only_new", each.only_new.as_ref());
        }
        Action::Use(_, inputs) => out.pairs("with", inputs),
        Action::Http(http) => add_http(out, http),
        Action::Save(save) => {
            out.optional("from", save.from.as_ref());
            if !save.columns.is_empty() {
                out.list("columns", &save.columns);
            }
            out.pairs("with", &save.with);
            out.optional("key", save.key.as_ref());
        }
        Action::Set(_, value) => out.text("to", value),
        Action::Open(_)
        | Action::If(_)
        | Action::Capture(..)
        | Action::Notify(_)
        | Action::Fail(_)
        | Action::Go(_)
        | Action::Tab(_)
        | Action::Press(_)
        | Action::Close
        | Action::Do(_) => {}
    }
}

fn add_gesture(out: &mut Properties, gesture: &Gesture) {
    match gesture {
        Gesture::Click(_, holding, at) => {
            out.offset("at", *at);
            if *holding != Modifiers::NONE {
                out.text("holding", holding);
            }
        }
        Gesture::Fill(value) | Gesture::Type(value) => out.text("with", value),
        Gesture::Add(value, caret) => {
            out.text("with", value);
            add_caret(out, caret);
        }
        Gesture::Caret(caret) => add_caret(out, caret),
        Gesture::RepeatUntil(every) => out.duration("every", *every),
        Gesture::Select(values) | Gesture::Upload(values) => out.list("with", values),
        Gesture::Drag(at, to, to_at) => {
            out.offset("at", *at);
            out.text("to", to);
            out.offset("to_at", *to_at);
        }
        Gesture::Expect(check) => add_check(out, check),
        Gesture::Read(reading) => {
            out.text("as", &reading.name);
            out.optional("attribute", reading.attribute.as_ref());
            out.optional("pattern", reading.pattern.as_ref());
            if !reading.columns.is_empty() {
                out.list("columns", &reading.columns);
            }
        }
        Gesture::Hover | Gesture::Press(_) | Gesture::Check(_) | Gesture::If => {}
    }
}

fn add_caret(out: &mut Properties, caret: &Caret) {
    match caret {
        Caret::End => {}
        Caret::Start => out.raw("to", "start"),
        Caret::After(words) => out.text("after", words),
        Caret::Before(words) => out.text("before", words),
        Caret::Over(words) => out.text("over", words),
    }
}

fn add_check(out: &mut Properties, check: &Check) {
    match check {
        Check::Present => {}
        Check::Absent => out.raw("absent", true),
        Check::Says(text) => out.text("with", text),
        Check::Is(condition) => out.text("is", condition),
        Check::Count(condition) => out.text("count", condition),
    }
}

fn add_http(out: &mut Properties, http: &Http) {
    out.text("method", &http.method);
    out.pairs("headers", &http.headers);
    match &http.body {
        Body::None => {}
        Body::Form(form) => out.pairs("form", form),
        Body::Json(json) => out.raw("json", flow_json(json)),
    }
    out.pairs("keep", &http.keep);
    if let Some(text) = &http.text {
        out.text("as", &text.name);
        out.optional("pattern", text.pattern.as_ref());
    }
}

fn answer(answer: &Answer) -> String {
    match answer {
        Answer::Accept => "accept".to_owned(),
        Answer::Dismiss => "dismiss".to_owned(),
        Answer::Type(text) => format!("{{ type: {} }}", Style::Flow.scalar(text)),
        Answer::To(question, given) => {
            let mut out = Properties::new(Style::Flow);
            out.text("says", question);
            match given.as_ref() {
                Answer::Type(text) => out.text("type", text),
                button => out.raw("answer", self::answer(button)),
            }
            out.into_flow()
        }
    }
}

fn then(then: &Then) -> Properties {
    let mut out = Properties::new(Style::Flow);
    out.optional("see", then.see.as_ref());
    out.optional("address", then.address.as_ref());
    match &then.download {
        Some(name) if name.as_text() == Some("") => out.raw("download", true),
        name => out.optional("download", name.as_ref()),
    }
    out
}
