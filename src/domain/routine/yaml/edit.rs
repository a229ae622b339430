//! Changes a routine file's text while keeping its comments and layout.
//!
//! Each [`Edit`] becomes a splice of the text. The result is read back and compared with the
//! routine that was meant, so a layout that this module misjudges is refused and never written.

use std::ops::Range;

use super::layout::Layout;
use super::write::{self, Style};
use super::{extent, read, syntax};
use crate::domain::routine::{Routine, Step, Target, Timing};

/// One change to a routine. Indexes count the steps as the file has them.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Write another target.
    Retarget(usize, Target),
    /// Put a new step before this one.
    Insert(usize, Box<Step>),
    /// Put a new step after this one.
    Append(usize, Box<Step>),
    /// Put new steps before this one.
    InsertAll(usize, Vec<Step>),
    /// Put these in the place of a step and of those inside it. Its comments stay.
    Replace(usize, Vec<Step>),
    /// Take a property of one line away, if the step has it.
    Drop(usize, &'static str),
    /// Give a property that the step has another text.
    Set(usize, &'static str, String),
    /// Mark a step optional.
    MakeOptional(usize),
    /// Give a step these as its `varies`.
    SetVaries(usize, Vec<String>),
    /// Turn the steps from this one on into comments, and put these in their place.
    ReplaceFrom(usize, Vec<Step>),
    /// Give the routine this schedule, or none.
    SetSchedule(Option<Box<Timing>>),
}

/// The file's layout did not allow the edit.
#[derive(Debug, thiserror::Error)]
#[error(
    "retread can't edit this file's layout safely; write each step as `- key: value` lines, with \
     no YAML aliases, and try again"
)]
pub struct EditError;

/// Applies `edits` to `source`, and brings its inputs and fingerprints into line with `meant`.
pub fn apply(source: &str, edits: &[Edit], meant: &Routine) -> Result<String, EditError> {
    let body = source.trim_start_matches('\u{feff}');
    let byte_order_mark = &source[..source.len() - body.len()];
    let has_crlf = body.contains("\r\n");

    let mut normalized = body.replace("\r\n", "\n");
    if !normalized.ends_with('\n') {
        normalized.push('\n');
    }
    let mut edited = edited_text(&normalized, edits, meant).ok_or(EditError)?;

    // The two are compared as printed, which leaves out the steps' line numbers.
    let read_back = read::parse(&edited).map_err(|_| EditError)?;
    if write::routine(&read_back) != write::routine(meant) {
        return Err(EditError);
    }

    if has_crlf {
        edited = edited.replace('\n', "\r\n");
    }
    Ok(format!("{byte_order_mark}{edited}"))
}

/// Text to put in place of a range of bytes.
struct Splice {
    range: Range<usize>,
    text: String,
}

impl Splice {
    fn insertion(at: usize, text: String) -> Self {
        Self {
            range: at..at,
            text,
        }
    }

    fn no_change() -> Self {
        Self::insertion(0, String::new())
    }
}

/// `source` with the edits made, unless one has no place in it or two overlap.
fn edited_text(source: &str, edits: &[Edit], meant: &Routine) -> Option<String> {
    let root = syntax::parse(source).ok()?;
    let layout = Layout::new(source, &root)?;

    let mut splices = Vec::new();
    for edit in edits {
        splices.push(splice_for(&layout, edit)?);
    }
    splices.push(add_inputs(&layout, meant));
    splices.push(rewrite_fingerprints(&layout, meant));
    // The sort is stable, so insertions at one place keep the order of their edits.
    splices.sort_by_key(|splice| splice.range.start);

    let mut edited = String::new();
    let mut copied_to = 0;
    for splice in splices {
        edited += source.get(copied_to..splice.range.start)?;
        edited += &splice.text;
        copied_to = splice.range.end;
    }
    Some(edited + &source[copied_to..])
}

fn splice_for(layout: &Layout<'_>, edit: &Edit) -> Option<Splice> {
    match edit {
        Edit::Retarget(index, target) => retarget(layout, *index, target),
        Edit::Insert(index, step) => {
            let text = write::step(step, layout.dash(*index)?.indent);
            Some(Splice::insertion(layout.start_of_step(*index)?, text))
        }
        Edit::Append(index, step) => {
            let text = write::step(step, layout.dash(*index)?.indent);
            let next = layout.start_of_step(index + 1);
            Some(Splice::insertion(
                next.unwrap_or(layout.end_of_steps()),
                text,
            ))
        }
        Edit::InsertAll(index, steps) => insert_all(layout, *index, steps),
        Edit::Replace(index, steps) => replace(layout, *index, steps),
        Edit::Drop(index, name) => drop_property(layout, *index, name),
        Edit::Set(index, name, text) => set_property(layout, *index, name, text),
        Edit::MakeOptional(index) => make_optional(layout, *index),
        Edit::SetVaries(index, fields) => set_varies(layout, *index, fields),
        Edit::ReplaceFrom(index, steps) => replace_from(layout, *index, steps),
        Edit::SetSchedule(timing) => Some(set_schedule(layout, timing.as_deref())),
    }
}

fn insert_all(layout: &Layout<'_>, index: usize, steps: &[Step]) -> Option<Splice> {
    let extent = extent::of_step(layout, index)?;
    Some(match extent.indent {
        _ if steps.is_empty() => Splice::no_change(),
        Some(indent) => {
            Splice::insertion(layout.start_of_step(index)?, write::steps(steps, indent))
        }
        None => Splice::insertion(extent.range.start, write::steps_in_flow(steps) + ", "),
    })
}

fn replace(layout: &Layout<'_>, index: usize, steps: &[Step]) -> Option<Splice> {
    let extent::Extent {
        mut range,
        indent,
        comments,
    } = extent::of_step(layout, index)?;
    if let Some(indent) = indent {
        let margin = " ".repeat(indent);
        let kept: String = comments
            .iter()
            .map(|comment| format!("{margin}{comment}\n"))
            .collect();
        let text = kept + &write::steps(steps, indent);
        return Some(Splice { range, text });
    }

    // In brackets, a step that goes takes one of its commas along.
    let (before, after) = (&layout.source[..range.start], &layout.source[range.end..]);
    if steps.is_empty() {
        match after.trim_start().strip_prefix(',') {
            Some(rest) => range.end = layout.source.len() - rest.trim_start_matches(' ').len(),
            None => range.start = before.trim_end().strip_suffix(',')?.len(),
        }
    }
    let text = write::steps_in_flow(steps);
    comments.is_empty().then_some(Splice { range, text })
}

fn retarget(layout: &Layout<'_>, index: usize, target: &Target) -> Option<Splice> {
    let node = layout.step(index)?;
    // A `press` has its target under `on`, and any other step under its verb.
    let name = match node.as_fields()?.get("on") {
        Some(_) => "on",
        None => read::step(node).ok()?.verb(),
    };
    set_property(layout, index, name, &target.to_string())
}

fn set_property(layout: &Layout<'_>, index: usize, name: &str, text: &str) -> Option<Splice> {
    let node = layout.step(index)?;
    let style = if layout.source[node.span.start..].starts_with('{') {
        Style::Flow
    } else {
        Style::Block
    };

    Some(Splice {
        range: node.as_fields()?.get(name)?.span.clone(),
        text: style.scalar(text),
    })
}

/// Removes the line that a property stands on.
fn drop_property(layout: &Layout<'_>, index: usize, name: &str) -> Option<Splice> {
    let Some(property) = layout.step(index)?.as_fields()?.entry(name) else {
        return Some(Splice::no_change());
    };

    let line = property.name.line;
    Some(Splice {
        range: layout.line_start(line)..layout.line_start(line + 1),
        text: String::new(),
    })
}

/// Puts the flag before the step's last property, since the tree knows where a property starts
/// but not always where it ends.
fn make_optional(layout: &Layout<'_>, index: usize) -> Option<Splice> {
    let last = &layout.step(index)?.as_fields()?.entries().last()?.name;
    let margin = " ".repeat(last.column - 1);
    Some(Splice::insertion(
        last.span.start,
        format!("optional: true\n{margin}"),
    ))
}

/// Rewrites the list where it stands. A new one goes before the last property, as in
/// [`make_optional`].
fn set_varies(layout: &Layout<'_>, index: usize, fields: &[String]) -> Option<Splice> {
    let node = layout.step(index)?;
    let items: Vec<String> = fields.iter().map(|name| Style::Flow.scalar(name)).collect();
    let list = format!("[{}]", items.join(", "));
    let properties = node.as_fields()?;

    if let Some(old) = properties.get("varies") {
        let start = old.span.start;
        let last_end = old.items().last()?.span.end;
        let end = match layout.source[start..].starts_with('[') {
            true => last_end + layout.source[last_end..].find(']')? + 1,
            false => last_end,
        };
        return Some(Splice {
            range: start..end,
            text: list,
        });
    }

    let last = &properties.entries().last()?.name;
    let is_flow = layout.source[..properties.entries().first()?.name.span.start]
        .trim_end()
        .ends_with('{');
    let separator = match is_flow {
        true => ", ".to_owned(),
        false => format!("\n{}", " ".repeat(last.column - 1)),
    };
    Some(Splice::insertion(
        last.span.start,
        format!("varies: {list}{separator}"),
    ))
}

fn replace_from(layout: &Layout<'_>, index: usize, steps: &[Step]) -> Option<Splice> {
    let indent = layout.dash(0)?.indent;
    let margin = " ".repeat(indent);
    let end = layout.end_of_steps();
    let start = layout.dash(index).map_or(end, |dash| dash.line_start);

    let mut text = write::steps(steps, indent);
    if start < end {
        text += &format!("{margin}# Replaced by the steps above:\n");
    }
    for line in layout.source[start..end].lines() {
        let unindented = line.strip_prefix(&margin).unwrap_or(line);
        text += &format!("{margin}# {unindented}\n");
    }

    Some(Splice {
        range: start..end,
        text,
    })
}

/// Writes the schedule on one line. The comments that stood in it move above it.
fn set_schedule(layout: &Layout<'_>, timing: Option<&Timing>) -> Splice {
    let line = timing.map(write::schedule).unwrap_or_default();
    let Some(section) = layout.fields.entry("schedule") else {
        return Splice::insertion(layout.line_start(layout.steps_entry.name.line), line);
    };

    // No value of a schedule can hold a `#`.
    let range = layout.line_start(section.name.line)..layout.end_of(section);
    let comments: String = layout.source[range.clone()]
        .split_inclusive('\n')
        .filter_map(|line| line.get(line.find('#')?..))
        .collect();
    Splice {
        range,
        text: comments + &line,
    }
}

/// Adds the inputs that `meant` has after those of the file.
fn add_inputs(layout: &Layout<'_>, meant: &Routine) -> Splice {
    let section = layout.fields.entry("inputs");
    let fields = section.and_then(|section| section.value.as_fields());
    let written = fields.unwrap_or_default().entries();

    let indent = written.first().map_or(2, |first| first.name.column - 1);
    let margin = " ".repeat(indent);
    let new_inputs = meant.inputs.iter().skip(written.len());
    let lines: String = new_inputs
        .map(|input| format!("{margin}{}\n", write::input(input)))
        .collect();

    match section {
        Some(section) => Splice::insertion(layout.end_of(section), lines),
        None if lines.is_empty() => Splice::no_change(),
        None => {
            let above_steps = layout.line_start(layout.steps_entry.name.line);
            Splice::insertion(above_steps, format!("inputs:\n{lines}"))
        }
    }
}

/// Writes the fingerprints afresh. Comments among the old ones move above them.
fn rewrite_fingerprints(layout: &Layout<'_>, meant: &Routine) -> Splice {
    let fingerprints = write::fingerprints(meant);

    match layout.fields.entry("fingerprints") {
        Some(section) => {
            let range = layout.line_start(section.name.line)..layout.end_of(section);
            let comments: String = layout.source[range.clone()]
                .split_inclusive('\n')
                .filter(|line| line.trim_start().starts_with('#'))
                .collect();
            Splice {
                range,
                text: comments + &fingerprints,
            }
        }
        None if fingerprints.is_empty() => Splice::no_change(),
        None => {
            let text = format!("\n{}\n{fingerprints}", write::FINGERPRINTS_NOTE);
            Splice::insertion(layout.source.len(), text)
        }
    }
}
