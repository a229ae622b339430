//! Parses YAML text into the tree, and explains the mistakes that people make in YAML itself.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::Spanned;
use serde_saphyr::options::NonFiniteFloatPolicy;

use super::tree::{Entry, Node, Shape};
use crate::domain::routine::Problem;
use crate::domain::words;

// Each limit is far more than a routine needs, and low enough to refuse an alias bomb quickly.
const MOST_NODES: usize = 1_000_000;
const MOST_ALIASES: usize = 200;
const MOST_ALIASED_NODES: usize = 20_000;
const DEEPEST_NESTING: usize = 32;

/// Parses `source`, which must have no byte order mark.
pub fn parse(source: &str) -> Result<Node, Problem> {
    let root: Spanned<RootShape> = serde_saphyr::from_str_with_options(source, options())
        .map_err(|error| syntax_problem(&error, source))?;

    let mut root = positioned(root, |RootShape(shape)| shape);
    restore_text(&mut root, source);

    match find_cut_value(&root, source) {
        Some(problem) => Err(problem),
        None => Ok(root),
    }
}

fn options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_nodes: MOST_NODES,
            max_events: 2 * MOST_NODES,
            max_aliases: MOST_ALIASES,
            max_depth: DEEPEST_NESTING
        },
        alias_limits: serde_saphyr::alias_limits! {
            max_total_replayed_events: MOST_ALIASED_NODES
        },
    }
}

/// A node at the position of `spanned`. An alias has its own line and column, for messages, and
/// the span of its anchor, where its text is.
fn positioned<T>(spanned: Spanned<T>, to_shape: impl FnOnce(T) -> Shape) -> Node {
    let span = spanned.defined.span();
    let start = span.byte_offset().unwrap_or_default() as usize;
    let length = span.byte_len().unwrap_or_default() as usize;

    Node {
        shape: to_shape(spanned.value),
        line: spanned.referenced.line() as usize,
        column: spanned.referenced.column() as usize,
        span: start..start + length,
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = Spanned::deserialize(deserializer)?;
        Ok(positioned(spanned, |shape| shape))
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor { is_root: false })
    }
}

/// The top of a file, where `fingerprints` is read in a cheaper way.
struct RootShape(Shape);

impl<'de> Deserialize<'de> for RootShape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let shape = deserializer.deserialize_any(ShapeVisitor { is_root: true })?;
        Ok(Self(shape))
    }
}

/// The list of fingerprints, with each entry's whole JSON as one scalar.
///
/// Fingerprints are most of a file, and nobody edits inside one. Keeping only one position for
/// each halves the time to read the file.
fn fingerprint_list(entries: Option<Vec<Spanned<Value>>>) -> Shape {
    let nodes = entries
        .unwrap_or_default()
        .into_iter()
        .map(|entry| positioned(entry, |json| scalar("", json)));
    Shape::List(nodes.collect())
}

fn scalar(text: impl ToString, value: impl Into<Value>) -> Shape {
    Shape::Scalar {
        text: text.to_string(),
        value: value.into(),
    }
}

struct ShapeVisitor {
    is_root: bool,
}

impl<'de> Visitor<'de> for ShapeVisitor {
    type Value = Shape;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("text, a list or a map")
    }

    fn visit_unit<E>(self) -> Result<Shape, E> {
        Ok(scalar("", Value::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Shape, E> {
        Ok(scalar(value, value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Shape, E> {
        Ok(scalar(value, value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Shape, E> {
        Ok(scalar(value, value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Shape, E> {
        Ok(scalar(value, value))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Shape, E> {
        Ok(scalar(value, value))
    }

    // A JSON value can't hold 128 bits, so of these two only the text is of use.
    fn visit_i128<E>(self, value: i128) -> Result<Shape, E> {
        Ok(scalar(value, 0))
    }

    fn visit_u128<E>(self, value: u128) -> Result<Shape, E> {
        Ok(scalar(value, 0))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Shape, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(Shape::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Shape, A::Error> {
        let mut entries = Vec::new();
        while let Some(name) = map.next_key::<Node>()? {
            let value = if self.is_root && name.is_word("fingerprints") {
                positioned(map.next_value()?, fingerprint_list)
            } else {
                map.next_value()?
            };
            entries.push(Entry { name, value });
        }
        Ok(Shape::Map(entries))
    }
}

/// Puts back the text of scalars such as `1.10` and `0x1F`, which reach the visitor as numbers.
fn restore_text(node: &mut Node, source: &str) {
    match &mut node.shape {
        Shape::Scalar { value, .. } if value.is_string() => {}
        Shape::Scalar { text, value } => {
            let written = source.get(node.span.clone()).unwrap_or(text).trim();

            // The word `null` is text like any other, while `~` and nothing at all are absent.
            if !value.is_null() || written.eq_ignore_ascii_case("null") {
                *text = written.to_owned();
            }
        }
        Shape::List(items) => {
            for item in items {
                restore_text(item, source);
            }
        }
        Shape::Map(entries) => {
            for entry in entries {
                restore_text(&mut entry.name, source);
                restore_text(&mut entry.value, source);
            }
        }
    }
}

/// The first value whose end YAML has taken for a comment, as in `with: Order #12`.
fn find_cut_value(node: &Node, source: &str) -> Option<Problem> {
    match &node.shape {
        Shape::Scalar { text, .. } => cut_scalar(node, text, source),
        Shape::List(items) => items.iter().find_map(|item| find_cut_value(item, source)),
        Shape::Map(entries) => entries
            .iter()
            .find_map(|entry| find_cut_value(&entry.value, source)),
    }
}

fn cut_scalar(node: &Node, text: &str, source: &str) -> Option<Problem> {
    let is_quoted = source.get(node.span.clone())?.starts_with(['"', '\'']);
    // A target that is cut inside its name gets a message of its own, about the missing quote.
    let may_be_target = text.contains('"');
    if text.is_empty() || is_quoted || may_be_target {
        return None;
    }

    let after_hash = source.get(node.span.end..)?.strip_prefix(" #")?;
    let comment = after_hash.lines().next()?;
    if !comment.starts_with(char::is_numeric) {
        return None;
    }

    Some(node.problem(format!(
        "YAML cuts a line at ` #`; put the value in single quotes: '{text} #{comment}'"
    )))
}

fn syntax_problem(error: &serde_saphyr::Error, source: &str) -> Problem {
    let (line, column) = match error.location() {
        Some(location) => (location.line() as usize, location.column() as usize),
        None => (1, 1),
    };

    // The parser's message ends with the position, which a problem shows by itself.
    let rendered = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let cause = words::excerpt(rendered.split(" at line ").next().unwrap_or_default(), 200);

    let mut message = format!("this is not valid YAML: {cause}");
    let written = source.lines().nth(line.saturating_sub(1));
    if let Some(advice) = written.and_then(syntax_advice) {
        message += "; ";
        message += advice;
    }

    Problem {
        line,
        column,
        message,
    }
}

/// The likely fix for a line that is not valid YAML.
fn syntax_advice(line: &str) -> Option<&'static str> {
    if line.trim_start_matches(' ').starts_with('\t') {
        Some("indent with spaces, not tabs")
    } else if line.contains("${") {
        Some("inside { }, put a value with ${…} in single quotes")
    } else if line.matches(": ").count() > 1 && !line.contains('{') {
        Some("a value that holds `: ` must be in single quotes")
    } else {
        None
    }
}
