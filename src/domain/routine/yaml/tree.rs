//! YAML as a tree with positions, in which every scalar keeps the text that was written.
//!
//! Each accessor that can fail gives a [`Problem`] at the node's position.

use std::fmt;
use std::ops::Range;

use serde_json::Value;

use crate::domain::routine::Problem;
use crate::domain::words;

/// Verbs of other tools that a routine has no need of.
const WAITING_VERBS: [&str; 3] = ["wait", "sleep", "pause"];

/// What a node holds.
#[derive(Debug)]
pub enum Shape {
    Scalar {
        /// The text as written, such as `1.10`.
        text: String,
        /// What YAML makes of it, such as the number 1.1.
        value: Value,
    },
    List(Vec<Node>),
    Map(Vec<Entry>),
}

/// One `name: value` of a map.
#[derive(Debug)]
pub struct Entry {
    pub name: Node,
    pub value: Node,
}

/// A YAML value and where it stands.
#[derive(Debug)]
pub struct Node {
    pub shape: Shape,
    /// Its line, from 1.
    pub line: usize,
    /// Its column, from 1.
    pub column: usize,
    /// A scalar's bytes in the source. Of a list or map, only the start is known.
    pub span: Range<usize>,
}

impl Node {
    /// A problem at this node's position.
    pub fn problem(&self, message: impl fmt::Display) -> Problem {
        Problem {
            line: self.line,
            column: self.column,
            message: message.to_string(),
        }
    }

    /// Whether nothing was written, as after a bare `name:`.
    pub fn is_absent(&self) -> bool {
        matches!(&self.shape, Shape::Scalar { text, value: Value::Null } if text.is_empty())
    }

    /// Whether it is this word, in any letter case.
    pub fn is_word(&self, word: &str) -> bool {
        matches!(&self.shape, Shape::Scalar { text, .. } if text.eq_ignore_ascii_case(word))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.shape, Shape::Map(_))
    }

    /// A scalar's text.
    pub fn text(&self) -> Result<&str, Problem> {
        if self.is_absent() {
            return Err(self.problem(
                "a value is missing here. One that starts with # must be in quotes, and empty \
                 text is ''",
            ));
        }

        match &self.shape {
            Shape::Scalar { text, .. } => Ok(text),
            _ => Err(self.problem(
                "expected text here; put it in single quotes if it holds `: ` or starts with [ \
                 or {",
            )),
        }
    }

    /// A copy of a scalar's text.
    pub fn string(&self) -> Result<String, Problem> {
        self.text().map(str::to_owned)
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

    /// The choice whose word this is, in any letter case.
    pub fn one_of<T: Clone>(&self, choices: &[(&str, T)]) -> Result<T, Problem> {
        let text = self.text()?;
        if let Some((_, choice)) = choices.iter().find(|(word, _)| self.is_word(word)) {
            return Ok(choice.clone());
        }

        let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
        Err(self.problem(format!("`{text}` is not one of: {}", words.join(", "))))
    }

    /// A list's items, or the node itself as a list of one.
    pub fn items(&self) -> &[Self] {
        match &self.shape {
            Shape::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// Reads each of its [items](Self::items).
    pub fn list<T>(&self, read: impl Fn(&Self) -> Result<T, Problem>) -> Result<Vec<T>, Problem> {
        self.items().iter().map(read).collect()
    }

    /// A map's fields, whatever their names.
    pub fn as_fields(&self) -> Option<Fields<'_>> {
        match &self.shape {
            Shape::Map(entries) => Some(Fields(entries)),
            _ => None,
        }
    }

    /// A map's entries. Messages call the map `what`.
    pub fn entries(&self, what: &str) -> Result<&[Entry], Problem> {
        match &self.shape {
            Shape::Map(entries) => Ok(entries),
            _ => Err(self.problem(format!("{what} must be written as `key: value` lines"))),
        }
    }

    /// A map in which each name is among `known`, and stands once. Messages call it `what`.
    pub fn fields(&self, what: &str, known: &[&str]) -> Result<Fields<'_>, Problem> {
        let entries = self.entries(what)?;

        for (index, entry) in entries.iter().enumerate() {
            let name = entry.name.text()?;

            let earlier = Fields(&entries[..index]);
            if earlier.get(name).is_some() {
                let message = format!("`{name}` is written twice in {what}");
                return Err(entry.name.problem(message));
            }

            if !known.iter().any(|word| entry.name.is_word(word)) {
                let advice = unknown_field_advice(name, known);
                let message = format!("`{name}` is not a key of {what}; {advice}");
                return Err(entry.name.problem(message));
            }
        }
        Ok(Fields(entries))
    }

    /// The node as JSON, with each scalar as YAML types it.
    pub fn to_json(&self) -> Value {
        match &self.shape {
            Shape::Scalar { value, .. } => value.clone(),
            Shape::List(items) => items.iter().map(Self::to_json).collect(),
            Shape::Map(entries) => entries
                .iter()
                .map(|entry| (entry.name.text().unwrap_or_default(), entry.value.to_json()))
                .collect(),
        }
    }
}

fn unknown_field_advice(name: &str, known: &[&str]) -> String {
    if WAITING_VERBS.contains(&name) {
        return "every step waits by itself, and `expect` waits for something to appear".to_owned();
    }

    match words::closest(name, known.iter().copied()) {
        Some(similar) => format!("did you mean `{similar}`?"),
        None => format!("it takes {}", known.join(", ")),
    }
}

/// A map's entries, found by their names in any letter case.
#[derive(Clone, Copy, Default)]
pub struct Fields<'a>(&'a [Entry]);

impl<'a> Fields<'a> {
    /// All entries, in the order written.
    pub fn entries(self) -> &'a [Entry] {
        self.0
    }

    pub fn entry(self, name: &str) -> Option<&'a Entry> {
        self.0.iter().find(|entry| entry.name.is_word(name))
    }

    pub fn get(self, name: &str) -> Option<&'a Node> {
        self.entry(name).map(|entry| &entry.value)
    }

    /// Reads an optional field.
    pub fn read<T>(
        self,
        name: &str,
        read: impl FnOnce(&'a Node) -> Result<T, Problem>,
    ) -> Result<Option<T>, Problem> {
        self.get(name).map(read).transpose()
    }

    /// Reads a field that stands for its type's default when it is absent.
    pub fn read_or_default<T: Default>(
        self,
        name: &str,
        read: impl FnOnce(&'a Node) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        Ok(self.read(name, read)?.unwrap_or_default())
    }

    /// An optional field's text.
    pub fn string(self, name: &str) -> Result<Option<String>, Problem> {
        self.read(name, Node::string)
    }

    /// Whether a field is there and true.
    pub fn flag(self, name: &str) -> Result<bool, Problem> {
        self.read_or_default(name, Node::flag)
    }
}
