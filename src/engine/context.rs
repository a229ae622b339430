//! Everything that one step may read. The runner builds it afresh for each step.

use std::path::Path;
use std::time::Duration;

use super::gate::Gate;
use super::plan::{Plan, PlannedStep};
use super::values::RunValues;
use crate::browser::Page;
use crate::domain::arrival::Arrival;
use crate::domain::routine::{Routine, Step, Values};
use crate::domain::step_cache::StepCache;
use crate::domain::timing::STEP_TIMEOUT;
use crate::domain::write::{Request, Shape};

/// What a run may do.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub heals: bool,
    pub dry_run: bool,
    /// Whether a last step with no recorded effect waits a moment for a debounced save.
    pub allows_autosave: bool,
}

impl Default for Mode {
    fn default() -> Self {
        Self {
            heals: true,
            dry_run: false,
            allows_autosave: true,
        }
    }
}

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

    pub fn timeout(&self) -> Duration {
        self.step()
            .timeout
            .or(self.routine().timeout)
            .unwrap_or(STEP_TIMEOUT)
    }
}
