//! Where a step ends in its file, and which comments it has. The tree knows only where values stand.

use std::ops::Range;

use super::layout::Layout;
use super::tree::{Node, Shape};

/// A step's text.
pub struct Extent {
    pub range: Range<usize>,
    /// The indent of its dash, unless it stands in a list in brackets.
    pub indent: Option<usize>,
    /// Each with its `#`.
    pub comments: Vec<String>,
}

pub fn of_step(layout: &Layout<'_>, index: usize) -> Option<Extent> {
    let (source, node) = (layout.source, layout.step(index)?);
    let mut scalars = Vec::new();
    collect_scalars(node, &mut scalars);

    let last_end = scalars.iter().map(|span| span.end).max()?;
    let first_start = scalars.iter().map(|span| span.start).min()?;
    let opening = source[..first_start].trim_end();
    let start = opening.strip_suffix('{').map_or(first_start, str::len);
    let is_in_brackets = source[..start].trim_end().ends_with(['[', ',']);

    let mut comments = Vec::new();
    let mut depth = 0;
    let mut at = start;
    // Past its last value come only closing brackets, and a comment on the same line.
    while let Some(letter) = source[at..].chars().next() {
        if let Some(span) = scalars
            .iter()
            .find(|span| span.start == at && !span.is_empty())
        {
            at = span.end;
            continue;
        }
        let is_over = at >= last_end && depth == 0;
        match letter {
            _ if is_over && is_in_brackets => break,
            _ if is_over && source[..at].ends_with('\n') => break,
            '{' | '[' => depth += 1,
            '}' | ']' => depth -= 1,
            '#' => {
                let comment = source[at..].lines().next()?;
                comments.push(comment.to_owned());
                at += comment.len();
                continue;
            }
            _ => {}
        }
        at += letter.len_utf8();
    }

    if is_in_brackets {
        return Some(Extent {
            range: start..at,
            indent: None,
            comments,
        });
    }
    let dash = layout.dash(index)?;
    Some(Extent {
        range: dash.line_start..at,
        indent: Some(dash.indent),
        comments,
    })
}

fn collect_scalars(node: &Node, spans: &mut Vec<Range<usize>>) {
    match &node.shape {
        Shape::Scalar { .. } => spans.push(node.span.clone()),
        Shape::List(items) => items.iter().for_each(|item| collect_scalars(item, spans)),
        Shape::Map(entries) => {
            for entry in entries {
                collect_scalars(&entry.name, spans);
                collect_scalars(&entry.value, spans);
            }
        }
    }
}
