//! Where the parts of a routine stand in its file, as byte offsets.

use super::read;
use super::tree::{Entry, Fields, Node};

/// The `- ` line that starts a step.
pub struct Dash {
    /// The start of the line.
    pub line_start: usize,
    /// How far the dash is indented.
    pub indent: usize,
}

/// A file's text with its tree.
pub struct Layout<'a> {
    /// The text, in which every line ends with `\n`.
    pub source: &'a str,
    /// The top level.
    pub fields: Fields<'a>,
    /// The top-level `steps`.
    pub steps_entry: &'a Entry,
    /// Every step, nested ones too, in the order of the file.
    steps: Vec<&'a Node>,
}

impl<'a> Layout<'a> {
    /// The layout of `source`, whose tree is `root`. A file with no `steps` has none.
    pub fn new(source: &'a str, root: &'a Node) -> Option<Self> {
        let fields = root.as_fields()?;
        let steps_entry = fields.entry("steps")?;
        Some(Self {
            source,
            fields,
            steps_entry,
            steps: read::flattened(steps_entry.value.items()),
        })
    }

    pub fn step(&self, index: usize) -> Option<&'a Node> {
        self.steps.get(index).copied()
    }

    /// The start of a line, which is counted from 1.
    pub fn line_start(&self, line: usize) -> usize {
        let earlier_lines = self.source.split_inclusive('\n').take(line - 1);
        earlier_lines.map(str::len).sum()
    }

    /// Where a top-level entry ends. The blank lines and unindented comments before the next entry
    /// are no part of it.
    pub fn end_of(&self, entry: &Entry) -> usize {
        let mut lines = self.fields.entries().iter().map(|other| other.name.line);
        let next_start = match lines.find(|&line| line > entry.name.line) {
            Some(line) => self.line_start(line),
            None => self.source.len(),
        };

        self.back_over(next_start, |line| {
            line.trim().is_empty() || line.starts_with('#')
        })
    }

    /// Where the last step ends.
    pub fn end_of_steps(&self) -> usize {
        self.end_of(self.steps_entry)
    }

    pub fn dash(&self, index: usize) -> Option<Dash> {
        let dash = self.source[..self.step(index)?.span.start].rfind('-')?;
        let line_start = self.source[..dash].rfind('\n').map_or(0, |at| at + 1);
        Some(Dash {
            line_start,
            indent: dash - line_start,
        })
    }

    /// Where a step starts, with the comments above it.
    pub fn start_of_step(&self, index: usize) -> Option<usize> {
        let line_start = self.dash(index)?.line_start;
        Some(self.back_over(line_start, |line| line.trim_start().starts_with('#')))
    }

    /// Moves up from the start of a line, for as long as the line above meets `is_skipped`.
    fn back_over(&self, line_start: usize, is_skipped: impl Fn(&str) -> bool) -> usize {
        let above = self.source[..line_start].split_inclusive('\n').rev();
        let skipped: usize = above
            .take_while(|line| is_skipped(line))
            .map(str::len)
            .sum();
        line_start - skipped
    }
}
