//! Everything that one step may read. The runner builds it afresh for each step.

use std::path::Path;
use std::time::Duration;

use super::gate::Gate;
use super::mode::Mode;
use super::plan::{Plan, PlannedStep};
use super::values::RunValues;
use crate::browser::Page;
use crate::domain::arrival::Arrival;
use crate::domain::routine::{Routine, Step, Values};
use crate::domain::step_cache::StepCache;
use crate::domain::timing::STEP_TIMEOUT;
use crate::domain::write::{Request, Role, Shape};

/// One new name may be a rewording.
const FEWEST_RENAMED: usize = 2;

/// What the steps so far have shown about the site.
#[derive(Clone, Default)]
pub struct SiteKnowledge {
    /// The origins that the routine names, or reached with no heal. Healing stays on these.
    pub origins: Vec<String>,
    /// The accepted writes of the last step that sent input.
    pub last_writes: Vec<Request>,
    /// Where the last navigation ended, and where it was meant to.
    pub arrival: Option<Arrival>,
    /// Whether any step so far needed a heal, fresh or cached.
    pub differs: bool,
    /// How many targets were found again under a name that has nothing to do with the recorded one.
    pub renamed: usize,
}

impl SiteKnowledge {
    /// A page of data has too few words of its own to show that they are in another language.
    pub fn is_translated(&self) -> bool {
        self.renamed >= FEWEST_RENAMED
    }
}

#[derive(Clone, Copy)]
pub struct StepContext<'a> {
    pub page: &'a Page,
    pub gate: &'a Gate,
    pub plan: &'a Plan<'a>,
    pub planned: &'a PlannedStep<'a>,
    /// The step's cache entry, with what this run has added to it.
    pub cache: &'a StepCache,
    pub run: &'a RunValues,
    pub mode: Mode,
    pub site: &'a SiteKnowledge,
    /// Whether an earlier step's heal still waits for a proof.
    pub has_unproven_heal: bool,
    /// Whether the step has been tried the tidy way already, and is now done as the person did it.
    pub is_by_hand: bool,
    /// Where downloads are kept.
    pub downloads: &'a Path,
}

impl<'a> StepContext<'a> {
    pub fn routine(&self) -> &'a Routine {
        self.plan.routine
    }

    pub fn step(&self) -> &'a Step {
        self.planned.step
    }

    pub fn values(&self) -> &'a Values {
        &self.run.values
    }

    /// The step's writes, if a recording or an earlier run has shown them.
    pub fn shapes(&self) -> Option<Vec<Shape>> {
        self.planned.shapes(self.cache)
    }

    /// Whether a dry run must stop short of this step. A rehearsal may take it if the gate can hold
    /// back all that it is known to change.
    pub fn ends_dry_run(&self) -> bool {
        let shapes = self.shapes().unwrap_or_default();
        let mut changing = shapes.iter().filter(|shape| shape.changes_data());
        let can_be_held = shapes.iter().any(|shape| shape.role == Role::Change)
            && changing.all(|shape| !shape.is_socket_message());

        self.mode.dry_run && self.step().is_changing() && !(self.mode.rehearses && can_be_held)
    }

    pub fn timeout(&self) -> Duration {
        self.step()
            .timeout
            .or(self.routine().timeout)
            .unwrap_or(STEP_TIMEOUT)
    }
}
