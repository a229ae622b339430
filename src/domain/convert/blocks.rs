//! Walks a routine's flat list of steps one level of nesting at a time.

use crate::domain::routine::Step;

/// A step with the steps inside it.
pub struct Block<'a> {
    /// The step's number in its routine, from 1.
    pub number: usize,
    pub step: &'a Step,
    pub inner: &'a [Step],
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
