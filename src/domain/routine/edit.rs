//! Changes a routine file's text while keeping its comments and layout.
//!
//! Every edit is read back and compared with the routine that was meant, so a layout that
//! this module misjudges is refused and never written.

use std::ops::Range;

use super::yaml::{self, Fields, Node, Shape};
use super::{Routine, Step, Target, write};

/// One change to the steps. Indexes count the steps as the file has them.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Write another target.
    Retarget(usize, Target),
    /// Put a new step before this one.
    Insert(usize, Box<Step>),
    /// Put a new step after this one.
    Append(usize, Box<Step>),
    /// Take a step's `then` away, if it has one.
    DropThen(usize),
    /// Mark a step optional.
    MakeOptional(usize),
    /// Turn the steps from this one on into comments, and put these in their place.
    ReplaceFrom(usize, Vec<Step>),
}

/// The file's layout did not allow the edit.
#[derive(Debug, thiserror::Error)]
#[error(
    "retread can't edit this file's layout safely; write each step as `- key: value` lines, with no YAML aliases, and try again"
)]
pub struct EditError;

struct Layout<'a> {
    source: &'a str,
    fields: Fields<'a>,
    steps: Vec<&'a Node>,
}

impl Layout<'_> {
    fn line_start(&self, line: usize) -> usize {
        self.source
            .split_inclusive('\n')
            .take(line - 1)
            .map(str::len)
            .sum()
    }

    /// Where a top-level entry ends: before the blank lines and unindented comments that lead to the next.
    fn end_of(&self, key: &Node) -> usize {
        let next = self
            .fields
            .0
            .iter()
            .map(|(other, _)| other.line)
            .find(|&line| line > key.line);
        let limit = next.map_or(self.source.len(), |line| self.line_start(line));
        let trailing = self.source[..limit]
            .split_inclusive('\n')
            .rev()
            .take_while(|line| line.trim().is_empty() || line.starts_with('#'));
        limit - trailing.map(str::len).sum::<usize>()
    }

    /// Where a step's dash stands: the start of its line, and its indent.
    fn dash(&self, index: usize) -> Option<(usize, usize)> {
        let dash = self.source[..self.steps.get(index)?.span.start].rfind('-')?;
        let start = self.source[..dash].rfind('\n').map_or(0, |at| at + 1);
        Some((start, dash - start))
    }

    /// Where a step starts, with the comments above it.
    fn start_of(&self, index: usize) -> Option<usize> {
        let (start, _) = self.dash(index)?;
        let comments = self.source[..start]
            .split_inclusive('\n')
            .rev()
            .take_while(|line| line.trim_start().starts_with('#'));
        Some(start - comments.map(str::len).sum::<usize>())
    }

    fn splice(&self, edit: &Edit) -> Option<(Range<usize>, String)> {
        let end = self.end_of(&self.fields.entry("steps")?.0);
        Some(match edit {
            Edit::Retarget(index, target) => {
                let node = self.steps.get(*index)?;
                let fields = Fields(node.entries("a step").ok()?);
                let verb = super::read_step::step(node).ok()?.verb();
                let value = fields.get("on").or_else(|| fields.get(verb))?;
                (
                    value.span.clone(),
                    write::scalar(target, self.source[node.span.start..].starts_with('{')),
                )
            }
            Edit::Append(index, step) => {
                let at = self.start_of(index + 1).unwrap_or(end);
                (at..at, write::step(step, self.dash(*index)?.1))
            }
            Edit::DropThen(index) => {
                match Fields(self.steps.get(*index)?.entries("a step").ok()?).entry("then") {
                    Some((key, _)) => (
                        self.line_start(key.line)..self.line_start(key.line + 1),
                        String::new(),
                    ),
                    None => (0..0, String::new()),
                }
            }
            Edit::Insert(index, step) => {
                let at = self.start_of(*index)?;
                (at..at, write::step(step, self.dash(*index)?.1))
            }
            Edit::MakeOptional(index) => {
                let (key, _) = self.steps.get(*index)?.entries("a step").ok()?.last()?;
                (
                    key.span.start..key.span.start,
                    format!("optional: true\n{}", " ".repeat(key.column - 1)),
                )
            }
            Edit::ReplaceFrom(index, steps) => {
                let (_, indent) = self.dash(0)?;
                let start = self.dash(*index).map_or(end, |(start, _)| start);
                let margin = " ".repeat(indent);
                let retired = self.source[start..end].lines().map(|line| {
                    format!("{margin}# {}\n", line.strip_prefix(&margin).unwrap_or(line))
                });
                let note =
                    (start < end).then(|| format!("{margin}# Replaced by the steps above:\n"));
                (
                    start..end,
                    std::iter::once(write::steps(steps, indent))
                        .chain(note)
                        .chain(retired)
                        .collect(),
                )
            }
        })
    }

    /// Adds the inputs that `meant` has and the file lacks.
    fn new_inputs(&self, meant: &Routine) -> Option<(Range<usize>, String)> {
        let written = self.fields.entry("inputs");
        let known = match written {
            Some((
                _,
                Node {
                    shape: Shape::Map(entries),
                    ..
                },
            )) => entries.as_slice(),
            _ => &[],
        };
        let margin = " ".repeat(known.first().map_or(2, |(key, _)| key.column - 1));
        let lines: String = meant
            .inputs
            .iter()
            .skip(known.len())
            .map(|input| format!("{margin}{}\n", write::input(input)))
            .collect();
        let (at, text) = match written {
            Some((key, _)) => (self.end_of(key), lines),
            None if lines.is_empty() => return None,
            None => (
                self.line_start(self.fields.entry("steps")?.0.line),
                format!("inputs:\n{lines}"),
            ),
        };
        Some((at..at, text))
    }

    fn fingerprints(&self, meant: &Routine) -> (Range<usize>, String) {
        let fresh = write::fingerprints(meant);
        match self.fields.entry("fingerprints") {
            Some((key, _)) => {
                let range = self.line_start(key.line)..self.end_of(key);
                let comments: String = self.source[range.clone()]
                    .split_inclusive('\n')
                    .filter(|line| line.trim_start().starts_with('#'))
                    .collect();
                (range, comments + &fresh)
            }
            None if fresh.is_empty() => (0..0, fresh),
            None => (
                self.source.len()..self.source.len(),
                format!("\n{}\n{fresh}", write::FINGERPRINTS_NOTE),
            ),
        }
    }
}

/// Applies `edits` to `source`, and brings its inputs and fingerprints into line with `meant`.
pub fn apply(source: &str, edits: &[Edit], meant: &Routine) -> Result<String, EditError> {
    let bare = source.trim_start_matches('\u{feff}');
    let mut text = bare.replace("\r\n", "\n");
    if !text.ends_with('\n') {
        text.push('\n');
    }
    let root = yaml::parse(&text).map_err(|_| EditError)?;
    let fields = Fields(root.entries("a routine").map_err(|_| EditError)?);
    let layout = Layout {
        source: &text,
        fields,
        steps: super::read_step::flattened(fields.get("steps").ok_or(EditError)?.items()),
    };
    let mut splices = edits
        .iter()
        .map(|edit| layout.splice(edit))
        .collect::<Option<Vec<_>>>()
        .ok_or(EditError)?;
    splices.extend(layout.new_inputs(meant));
    splices.push(layout.fingerprints(meant));
    splices.sort_by_key(|(range, _)| range.start);

    let mut edited = String::new();
    let mut done = 0;
    for (range, replacement) in splices {
        edited += text.get(done..range.start).ok_or(EditError)?;
        edited += &replacement;
        done = range.end;
    }
    edited += &text[done..];
    if super::parse(&edited)
        .map_err(|_| EditError)
        .map(|read| write::routine(&read))?
        != write::routine(meant)
    {
        return Err(EditError);
    }
    let edited = if bare.contains("\r\n") {
        edited.replace('\n', "\r\n")
    } else {
        edited
    };
    Ok(format!("{}{edited}", &source[..source.len() - bare.len()]))
}
