//! YAML as a tree with positions, in which every scalar keeps the text that was written.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::Problem;
use crate::domain::words;

/// Far more than a routine needs, and few enough that an alias bomb is refused quickly.
const MOST_NODES: usize = 1_000_000;
const MOST_ALIASES: usize = 200;
const MOST_ALIASED_NODES: usize = 20_000;
const DEEPEST: usize = 32;

#[derive(Debug)]
pub enum Shape {
    /// The text as written, and what YAML would make of it.
    Scalar(String, Value),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

#[derive(Debug)]
pub struct Node {
    pub shape: Shape,
    pub line: usize,
    pub column: usize,
    /// A scalar's bytes in the source. Of a list or map, only the start is known.
    pub span: Range<usize>,
}

fn placed<T>(
    Spanned {
        value,
        referenced,
        defined,
        ..
    }: Spanned<T>,
    shape: impl FnOnce(T) -> Shape,
) -> Node {
    let start = defined.span().byte_offset().unwrap_or_default() as usize;
    let span = start..start + defined.span().byte_len().unwrap_or_default() as usize;
    Node {
        shape: shape(value),
        line: referenced.line() as usize,
        column: referenced.column() as usize,
        span,
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(placed(Spanned::deserialize(deserializer)?, |shape| shape))
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor { is_root: false })
    }
}

struct Root(Shape);

impl<'de> Deserialize<'de> for Root {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer
            .deserialize_any(ShapeVisitor { is_root: true })
            .map(Self)
    }
}

/// Fingerprints are most of a file, and nobody edits inside one. Keeping one position for each halves the time to read it.
fn fingerprints(list: Option<Vec<Spanned<Value>>>) -> Shape {
    let whole = |entry| placed(entry, |value| Shape::Scalar(String::new(), value));
    Shape::List(list.into_iter().flatten().map(whole).collect())
}

struct ShapeVisitor {
    is_root: bool,
}

macro_rules! visit_scalars {
    ($($method:ident($kind:ty)),*) => {$(
        fn $method<E>(self, value: $kind) -> Result<Shape, E> {
            Ok(Shape::Scalar(value.to_string(), value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for ShapeVisitor {
    type Value = Shape;

    visit_scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("text, a list or a map")
    }

    fn visit_u128<E>(self, value: u128) -> Result<Shape, E> {
        Ok(Shape::Scalar(value.to_string(), 0.into()))
    }

    fn visit_i128<E>(self, value: i128) -> Result<Shape, E> {
        Ok(Shape::Scalar(value.to_string(), 0.into()))
    }

    fn visit_unit<E>(self) -> Result<Shape, E> {
        Ok(Shape::Scalar(String::new(), Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Shape, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Shape, A::Error> {
        let mut pairs = Vec::new();
        while let Some(key) = entries.next_key::<Node>()? {
            let is_evidence = self.is_root && key.is_key("fingerprints");
            pairs.push((
                key,
                if is_evidence {
                    placed(entries.next_value()?, fingerprints)
                } else {
                    entries.next_value()?
                },
            ));
        }
        Ok(Shape::Map(pairs))
    }
}

/// Parses `source`, which must have no byte order mark.
pub fn parse(source: &str) -> Result<Node, Problem> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        non_finite_float_policy: serde_saphyr::options::NonFiniteFloatPolicy::AsString,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: MOST_NODES, max_events: 2 * MOST_NODES, max_aliases: MOST_ALIASES, max_depth: DEEPEST },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MOST_ALIASED_NODES },
    };
    let root = serde_saphyr::from_str_with_options(source, options)
        .map_err(|error| syntax_problem(&error, source))?;
    let mut root = placed(root, |Root(shape)| shape);
    root.restore_text(source);
    root.cut_value(source).map_or(Ok(()), Err)?;
    Ok(root)
}

fn syntax_problem(error: &serde_saphyr::Error, source: &str) -> Problem {
    let (line, column) = error
        .location()
        .map_or((1, 1), |at| (at.line() as usize, at.column() as usize));
    let written = source
        .lines()
        .nth(line.saturating_sub(1))
        .unwrap_or_default();
    let said = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let cause = said.split(" at line ").next().unwrap_or_default();
    let advice = if written.trim_start_matches(' ').starts_with('\t') {
        "; indent with spaces, not tabs"
    } else if written.contains('{') && written.contains("${") {
        "; inside { }, put a value with ${…} in single quotes"
    } else if written.matches(": ").count() > 1 && !written.contains('{') {
        "; a value that holds `: ` must be in single quotes"
    } else {
        ""
    };
    Problem {
        line,
        column,
        message: format!(
            "this is not valid YAML: {}{advice}",
            words::excerpt(cause, 200)
        ),
    }
}

impl Node {
    /// `1.10` and `0x1F` reach the visitor as numbers. A routine wants them as they were written.
    fn restore_text(&mut self, source: &str) {
        match &mut self.shape {
            Shape::Scalar(_, Value::String(_)) => {}
            Shape::Scalar(text, value) => {
                let written = source.get(self.span.clone()).unwrap_or(text).trim();
                if !value.is_null() || written.eq_ignore_ascii_case("null") {
                    *text = written.to_owned();
                }
            }
            Shape::List(items) => items.iter_mut().for_each(|item| item.restore_text(source)),
            Shape::Map(entries) => entries
                .iter_mut()
                .flat_map(|(key, value)| [key, value])
                .for_each(|node| node.restore_text(source)),
        }
    }

    /// A value that YAML has cut at a `#` that reads as part of it, as in `with: Order #12`.
    fn cut_value(&self, source: &str) -> Option<Problem> {
        match &self.shape {
            Shape::Scalar(text, _)
                if !text.is_empty()
                    && !text.contains('"')
                    && !source.get(self.span.clone())?.starts_with(['"', '\'']) =>
            {
                let rest = source
                    .get(self.span.end..)?
                    .strip_prefix(" #")?
                    .lines()
                    .next()?;
                rest.starts_with(char::is_numeric).then(|| {
                    self.problem(format!(
                        "YAML cuts a line at ` #`; put the value in single quotes: '{text} #{rest}'"
                    ))
                })
            }
            Shape::Scalar(..) => None,
            Shape::List(items) => items.iter().find_map(|item| item.cut_value(source)),
            Shape::Map(entries) => entries
                .iter()
                .find_map(|(_, value)| value.cut_value(source)),
        }
    }

    pub fn problem(&self, message: impl fmt::Display) -> Problem {
        Problem {
            line: self.line,
            column: self.column,
            message: message.to_string(),
        }
    }

    /// Whether nothing was written, as after a bare `key:`.
    pub fn is_absent(&self) -> bool {
        matches!(&self.shape, Shape::Scalar(text, Value::Null) if text.is_empty())
    }

    pub fn text(&self) -> Result<&str, Problem> {
        match &self.shape {
            _ if self.is_absent() => {
                Err(self
                    .problem("a value is missing here. One that starts with # must be in quotes, and empty text is ''"))
            }
            Shape::Scalar(text, _) => Ok(text),
            _ => {
                Err(self.problem("expected text here; put it in single quotes if it holds `: ` or starts with [ or {"))
            }
        }
    }

    /// Reads the text with `parse`, whose error becomes a problem at this place.
    pub fn parsed<T, E: fmt::Display>(
        &self,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T, Problem> {
        parse(self.text()?).map_err(|error| self.problem(error))
    }

    pub fn flag(&self) -> Result<bool, Problem> {
        self.one_of(&[
            ("true", true),
            ("false", false),
            ("yes", true),
            ("no", false),
        ])
    }

    pub fn one_of<T: Clone>(&self, choices: &[(&str, T)]) -> Result<T, Problem> {
        let text = self.text()?;
        let found = choices
            .iter()
            .find(|(word, _)| word.eq_ignore_ascii_case(text));
        found.map(|(_, choice)| choice.clone()).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
            self.problem(format!("`{text}` is not one of: {}", words.join(", ")))
        })
    }

    /// A list's items, or the node itself as a list of one.
    pub fn items(&self) -> &[Self] {
        match &self.shape {
            Shape::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entries(&self, what: &str) -> Result<&[(Self, Self)], Problem> {
        match &self.shape {
            Shape::Map(entries) => Ok(entries),
            _ => Err(self.problem(format!("{what} must be written as `key: value` lines"))),
        }
    }

    /// A map whose keys must all be among `known`.
    pub fn fields(&self, what: &str, known: &[&str]) -> Result<Fields<'_>, Problem> {
        let entries = self.entries(what)?;
        for (index, (key, _)) in entries.iter().enumerate() {
            let name = key.text()?;
            if entries[..index]
                .iter()
                .any(|(earlier, _)| earlier.is_key(name))
            {
                return Err(key.problem(format!("`{name}` is written twice in {what}")));
            }
            if !known.iter().any(|each| key.is_key(each)) {
                let advice = words::closest(name, known.iter().copied())
                    .map(|word| format!("did you mean `{word}`?"));
                let waits = ["wait", "sleep", "pause"].contains(&name).then(|| {
                    "every step waits by itself, and `expect` waits for something to appear".into()
                });
                let advice = waits
                    .or(advice)
                    .unwrap_or_else(|| format!("it takes {}", known.join(", ")));
                return Err(key.problem(format!("`{name}` is not a key of {what}; {advice}")));
            }
        }
        Ok(Fields(entries))
    }

    pub fn is_key(&self, name: &str) -> bool {
        matches!(&self.shape, Shape::Scalar(text, _) if text.eq_ignore_ascii_case(name))
    }

    pub fn to_json(&self) -> Value {
        match &self.shape {
            Shape::Scalar(_, value) => value.clone(),
            Shape::List(items) => items.iter().map(Self::to_json).collect(),
            Shape::Map(entries) => entries
                .iter()
                .map(|(key, value)| (key.text().unwrap_or_default().to_owned(), value.to_json()))
                .collect(),
        }
    }
}

/// A map's entries. Keys match in any letter case.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [(Node, Node)]);

impl<'a> Fields<'a> {
    pub fn entry(self, name: &str) -> Option<&'a (Node, Node)> {
        self.0.iter().find(|(key, _)| key.is_key(name))
    }

    pub fn get(self, name: &str) -> Option<&'a Node> {
        self.entry(name).map(|(_, value)| value)
    }

    /// Reads an optional entry.
    pub fn read<T>(
        self,
        name: &str,
        read: impl FnOnce(&'a Node) -> Result<T, Problem>,
    ) -> Result<Option<T>, Problem> {
        self.get(name).map(read).transpose()
    }

    pub fn string(self, name: &str) -> Result<Option<String>, Problem> {
        self.read(name, |node| node.text().map(str::to_owned))
    }

    pub fn flag(self, name: &str) -> Result<bool, Problem> {
        Ok(self.read(name, Node::flag)?.unwrap_or_default())
    }
}
