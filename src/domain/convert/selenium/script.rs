//! Reads the few pieces of JavaScript that a routine can say too.

use crate::domain::routine::{Criterion, is_name};

/// Longer ones first.
const OPERATORS: [(&str, &str); 8] = [
    ("===", "="),
    ("!==", "!="),
    ("==", "="),
    ("!=", "!="),
    (">=", ">="),
    ("<=", "<="),
    (">", ">"),
    ("<", "<"),
];

/// A variable against a constant or another variable, such as `${count} > 0`.
pub struct Comparison<'a> {
    pub variable: &'a str,
    /// As a routine writes it.
    pub operator: &'static str,
    pub value: &'a str,
}

impl<'a> Comparison<'a> {
    pub fn parse(script: &'a str) -> Option<Self> {
        let (variable, rest) = script.trim().strip_prefix("${")?.split_once('}')?;
        let rest = rest.trim().trim_end_matches(';');

        let (operator, value) = match rest.strip_prefix(".includes(") {
            Some(argument) => ("contains", argument.strip_suffix(')')?),
            None => OPERATORS
                .iter()
                .find_map(|(written, operator)| Some((*operator, rest.strip_prefix(written)?)))?,
        };
        let value = constant(value).or_else(|| lone_variable(value))?;
        Some(Self {
            variable,
            operator,
            value,
        })
    }

    pub fn criterion(&self) -> Option<Criterion> {
        let Self {
            variable,
            operator,
            value,
        } = self;
        let quoted = value.replace('\\', "\\\\").replace('"', "\\\"");
        let written = format!("${{{variable}}} {operator} \"{quoted}\"");
        Criterion::parse(&written)
            .ok()
            .filter(|_| is_name(variable))
    }

    /// For a count: whether it asks that there is any, or that there is none.
    pub fn asks_for_any(&self) -> Option<bool> {
        match (self.operator, self.value) {
            (">" | "!=", "0") | (">=", "1") => Some(true),
            ("=" | "<=", "0") | ("<", "1") => Some(false),
            _ => None,
        }
    }
}

/// The value of a script that does nothing but return a constant.
pub fn returned_constant(script: &str) -> Option<&str> {
    constant(script.trim().strip_prefix("return ")?.trim_end_matches(';'))
}

/// Whether a script only scrolls the window, as those that the IDE records do.
pub fn only_scrolls(script: &str) -> bool {
    let call = script.trim().trim_end_matches(';');
    let arguments = ["window.scrollTo(", "window.scrollBy("]
        .iter()
        .find_map(|start| call.strip_prefix(start)?.strip_suffix(')'));
    arguments.is_some_and(|arguments| !arguments.contains(['(', ')', '=']))
}

fn constant(written: &str) -> Option<&str> {
    let written = written.trim();
    let text = ['"', '\''].into_iter().find_map(|quote| {
        let inside = written.strip_prefix(quote)?.strip_suffix(quote)?;
        (!inside.contains([quote, '\\']) && !inside.contains("${")).then_some(inside)
    });
    let is_number = written.parse::<rust_decimal::Decimal>().is_ok();
    text.or_else(|| (is_number || matches!(written, "true" | "false")).then_some(written))
}

fn lone_variable(written: &str) -> Option<&str> {
    let written = written.trim();
    is_name(written.strip_prefix("${")?.strip_suffix('}')?).then_some(written)
}
