//! Walks a routine's flat list of steps one level of nesting at a time.

use crate::domain::routine::{Step, Template};

/// A step with the steps inside it.
pub struct Block<'a> {
    /// The step's number in its routine, from 1.
    pub number: usize,
    pub step: &'a Step,
    pub inner: &'a [Step],
}

impl Block<'_> {
    /// Whether it has a `when`, an `else`, a dialog's words, a filter or a target by rule, which no
    /// export can say.
    pub fn goes_by_values(&self) -> bool {
        let step = self.step;
        let targets = [
            step.target(),
            step.within.as_ref(),
            step.then.see.as_ref(),
            step.picks.as_ref(),
        ];
        let has_else = step.is_branch() && self.inner.iter().any(|inner| inner.is_else);

        step.when.is_some()
            || has_else
            || step
                .dialogs
                .iter()
                .any(|answer| answer.question().is_some())
            || step.templates().into_iter().any(Template::has_filter)
            || targets
                .into_iter()
                .flatten()
                .any(|target| target.is_pattern() || target.role == "value")
    }
}

/// The outermost steps of `steps`, the first of which has the number `first_number`.
pub fn blocks(steps: &[Step], first_number: usize) -> Vec<Block<'_>> {
    let mut blocks = Vec::new();
    let mut number = first_number;
    let mut remaining = steps;

    while let Some((step, rest)) = remaining.split_first()
        && let Some((inner, after)) = rest.split_at_checked(step.inner)
    {
        blocks.push(Block {
            number,
            step,
            inner,
        });
        number += 1 + inner.len();
        remaining = after;
    }
    blocks
}
