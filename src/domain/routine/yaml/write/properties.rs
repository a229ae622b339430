//! Builds one YAML map, leaving out the properties that say nothing.

use std::fmt::Display;
use std::time::Duration;

use super::quoting::{Style, flow_list, flow_map};
use crate::domain::routine::Offset;

/// The printed `name: value` entries of a map, in the order in which they were added.
pub struct Properties {
    style: Style,
    entries: Vec<String>,
}

impl Properties {
    pub fn new(style: Style) -> Self {
        Self {
            style,
            entries: Vec::new(),
        }
    }

    /// Adds a value that is already YAML.
    pub fn raw(&mut self, name: &str, yaml: impl Display) {
        self.entries.push(format!("{name}: {yaml}"));
    }

    /// Adds a value, in quotes if it needs them.
    pub fn text(&mut self, name: &str, value: impl Display) {
        self.raw(name, self.style.scalar(value));
    }

    /// Adds a value if there is one.
    pub fn optional(&mut self, name: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.text(name, value);
        }
    }

    /// Adds a flag if it is set.
    pub fn flag(&mut self, name: &str, is_set: bool) {
        if is_set {
            self.raw(name, true);
        }
    }

    /// Adds a length of time if there is one, in seconds where those are whole.
    pub fn duration(&mut self, name: &str, length: Option<Duration>) {
        let Some(length) = length else { return };
        if length.subsec_millis() == 0 {
            self.raw(name, format!("{}s", length.as_secs()));
        } else {
            self.raw(name, format!("{}ms", length.as_millis()));
        }
    }

    /// Adds a position if there is one.
    pub fn offset(&mut self, name: &str, offset: Option<Offset>) {
        if let Some((x, y)) = offset {
            self.raw(name, format!("[{x}, {y}]"));
        }
    }

    /// Adds a list. One item alone stands without brackets.
    pub fn list(&mut self, name: &str, items: &[impl Display]) {
        match items {
            [only] => self.text(name, only),
            _ => self.raw(
                name,
                flow_list(items.iter().map(|item| Style::Flow.scalar(item))),
            ),
        }
    }

    /// Adds a map whose names are the author's own, unless it is empty.
    pub fn pairs(&mut self, name: &str, pairs: &[(String, impl Display)]) {
        let mut map = Self::new(Style::Flow);
        for (own_name, value) in pairs {
            map.text(&Style::Flow.scalar(own_name), value);
        }
        self.map(name, map);
    }

    /// Adds a map in the flow style, unless it is empty.
    pub fn map(&mut self, name: &str, map: Self) {
        if !map.entries.is_empty() {
            self.raw(name, map.into_flow());
        }
    }

    /// A line for each entry, with no indent.
    pub fn into_lines(self) -> Vec<String> {
        self.entries
    }

    /// All entries on one line, in braces.
    pub fn into_flow(self) -> String {
        flow_map(self.entries.into_iter())
    }
}
