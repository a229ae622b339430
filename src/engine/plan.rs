//! What a run is going to do, fixed before it starts.

use std::ops::Range;

use sha2::{Digest, Sha256};

use crate::domain::routine::{Routine, Step};
use crate::domain::step_cache::StepCache;
use crate::domain::write::{Role, Shape};

/// A step with what earlier runs and people have said about it.
pub struct PlannedStep<'a> {
    /// Its index among all of the routine's steps. Reports count from 1.
    pub index: usize,
    pub step: &'a Step,
    pub cache: StepCache,
    /// What a person has said must never stand for its target.
    pub rejected: Vec<String>,
    /// A digest of the steps up to it, which its learned writes are tied to.
    pub route: String,
    /// The steps inside a loop, a branch or a `use`.
    pub children: Vec<Self>,
}

/// A routine's steps as a tree. Its `use` steps have been expanded already.
pub struct Plan<'a> {
    pub routine: &'a Routine,
    pub steps: Vec<PlannedStep<'a>>,
}

impl<'a> Plan<'a> {
    /// A plan that knows nothing from earlier runs.
    pub fn new(routine: &'a Routine) -> Self {
        Self::with_history(routine, &[], &[])
    }

    /// `caches` and `rejected` are by step index. A step past their end has none.
    pub fn with_history(
        routine: &'a Routine,
        caches: &[StepCache],
        rejected: &[Vec<String>],
    ) -> Self {
        Self {
            routine,
            steps: siblings(
                routine,
                0..routine.steps.len(),
                caches,
                rejected,
                &routes(routine),
            ),
        }
    }

    /// The step with this index.
    pub fn step(&self, index: usize) -> Option<&PlannedStep<'a>> {
        self.all_steps()
            .into_iter()
            .find(|planned| planned.index == index)
    }

    /// The writes that are known of any step.
    pub fn shapes(&self) -> Vec<Shape> {
        let known = self.all_steps().into_iter();
        known
            .filter_map(|planned| planned.shapes(&planned.cache))
            .flatten()
            .collect()
    }

    fn all_steps(&self) -> Vec<&PlannedStep<'a>> {
        let mut all: Vec<_> = self.steps.iter().collect();
        let mut next = 0;
        while let Some(&planned) = all.get(next) {
            all.extend(&planned.children);
            next += 1;
        }
        all
    }
}

/// A routine lists its steps flat, each followed by the `inner` steps that are inside it.
fn siblings<'a>(
    routine: &'a Routine,
    range: Range<usize>,
    caches: &[StepCache],
    rejected: &[Vec<String>],
    routes: &[String],
) -> Vec<PlannedStep<'a>> {
    let mut planned = Vec::new();
    let mut index = range.start;

    while index < range.end {
        let step = &routine.steps[index];
        let inside = index + 1..index + 1 + step.inner;
        planned.push(PlannedStep {
            index,
            step,
            cache: caches.get(index).cloned().unwrap_or_default(),
            rejected: rejected.get(index).cloned().unwrap_or_default(),
            route: routes[index].clone(),
            children: siblings(routine, inside.clone(), caches, rejected, routes),
        });
        index = inside.end;
    }
    planned
}

/// A digest for each step, of what it and those before it are about. Their values are no part of it.
fn routes(routine: &Routine) -> Vec<String> {
    let mut digest = Sha256::new();
    let route = |step: &Step| {
        let within = step.within.as_ref().map(ToString::to_string);
        digest.update(format!("{} {} {within:?}\n", step.verb(), step.subject()));
        data_encoding::HEXLOWER.encode(&digest.clone().finalize()[..8])
    };
    routine.steps.iter().map(route).collect()
}

impl PlannedStep<'_> {
    /// Its writes, from its recording or else from its cache entry.
    pub fn shapes(&self, cache: &StepCache) -> Option<Vec<Shape>> {
        let recorded = self.step.effect().map(|effect| effect.shapes());
        let learned = cache
            .writes
            .as_ref()
            .filter(|learned| learned.route == self.route);
        let has_shapes = recorded.iter().flatten().any(|shape| !shape.bare);
        let mut shapes = match learned {
            Some(learned) if !has_shapes => learned.shapes.clone(),
            _ => recorded?,
        };

        // A person's word that they only ask holds, except in a dry run.
        if self.step.changes == Some(false) {
            for shape in shapes.iter_mut().filter(|shape| shape.changes_data()) {
                *shape = Shape::bare(&shape.request, Role::Background);
            }
        }
        Some(shapes)
    }

    /// This step and every step inside it, in the routine's order.
    pub fn with_descendants(&self) -> Vec<&Step> {
        let inside = self.children.iter().flat_map(Self::with_descendants);
        std::iter::once(self.step).chain(inside).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::routine::parse;

    const NESTED: &str = r#"
retread: 1
steps:
  - open: https://a.example/
  - for_each: row
    steps:
      - if: button "Pay"
        steps:
          - click: button "Pay"
      - click: link "Back"
  - expect: heading "Done"
"#;

    fn outline(steps: &[PlannedStep<'_>]) -> String {
        let one = |planned: &PlannedStep<'_>| match planned.children.as_slice() {
            [] => planned.index.to_string(),
            children => format!("{}({})", planned.index, outline(children)),
        };
        steps.iter().map(one).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn steps_inside_others_become_their_children() {
        let routine = parse(NESTED).unwrap();

        assert_eq!(outline(&Plan::new(&routine).steps), "0 1(2(3) 4) 5");
    }

    #[test]
    fn a_rejection_goes_to_the_step_of_its_index() {
        let routine = parse(NESTED).unwrap();
        let mut rejected = vec![Vec::new(); 4];
        rejected[3].push("button \"Refund\"".to_owned());

        let plan = Plan::with_history(&routine, &[], &rejected);

        let branch = &plan.steps[1].children[0];
        assert!(branch.rejected.is_empty());
        assert_eq!(branch.children[0].rejected, ["button \"Refund\""]);
    }
}
