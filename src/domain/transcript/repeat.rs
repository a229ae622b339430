//! The `repeat_until` that a recorded refresh goes into.

use std::time::Duration;

use crate::domain::routine::{Action, Gesture, Step, Target, goal};

/// What a refresh is repeated for.
#[derive(Clone, Debug)]
pub struct Repeat {
    /// Words that say so, where the next step's target was there all along.
    pub sign: Option<String>,
    pub every: Duration,
    pub timeout: Duration,
}

impl Repeat {
    /// The step that the refresh goes into. `next` comes after it.
    pub fn step(&self, next: &Step) -> Option<Step> {
        let (until, within) = match &self.sign {
            Some(words) => (Target::named("text", words), None),
            None => (next.target()?.clone(), next.within.clone()),
        };
        let mut step = Step {
            within,
            frame: next.frame.clone(),
            timeout: Some(self.timeout),
            inner: 1,
            ..Step::new(Action::On(until, Gesture::RepeatUntil(Some(self.every))))
        };
        step.goal = Some(goal::describe(&step));
        Some(step)
    }
}
