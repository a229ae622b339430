//! A whole routine, and the limits of the format.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use chrono_tz::Tz;

use super::{Action, Input, Settings, Step, StepId, Template};
use crate::domain::schedule::Cron;

/// The version of the format that this release reads and writes.
pub const VERSION: u64 = 1;

/// The largest routine file, in bytes. A recorded step takes about 3 kB.
pub const LARGEST_FILE: usize = 16 << 20;

/// The most steps in a routine, those of the routines that it uses included.
pub const MOST_STEPS: usize = 5000;

/// The longest time-out or deadline. More than a day is taken for a mistake in the unit.
pub const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

/// When a routine runs by itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Timing {
    /// The times at which it is due.
    pub cron: Cron,
    /// The time zone of `cron`. With none, the machine's.
    pub zone: Option<Tz>,
    /// Whether slots that passed during downtime are left out. Otherwise the latest one is run.
    pub skips_missed: bool,
    /// How long one run may take.
    pub deadline: Option<Duration>,
    /// How often a run that changed nothing is tried again.
    pub retries: Option<u32>,
    /// Whether its slots pass, with no run and without counting as missed.
    pub paused: bool,
}

/// A whole routine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Routine {
    /// What it is for.
    pub goal: Option<String>,
    /// When it runs by itself.
    pub schedule: Option<Timing>,
    /// Its inputs.
    pub inputs: Vec<Input>,
    /// The saved sign-in that it uses.
    pub profile: Option<String>,
    /// How the browser presents itself.
    pub browser: Settings,
    /// How long each step may wait, unless it says otherwise.
    pub timeout: Option<Duration>,
    /// Its steps as a flat list, in the order of the file. The steps inside a loop or a branch
    /// follow it directly, and [`Step::inner`] counts them.
    pub steps: Vec<Step>,
}

impl Routine {
    /// Each step's identity, in order.
    pub fn step_ids(&self) -> Vec<StepId> {
        let mut seen: HashMap<StepId, usize> = HashMap::new();
        let mut ids = Vec::with_capacity(self.steps.len());

        for step in &self.steps {
            let mut id = StepId::of_first(step);
            let earlier = seen.entry(id.clone()).or_default();
            id.occurrence = *earlier;
            *earlier += 1;
            ids.push(id);
        }
        ids
    }

    /// Its schedule, unless that is paused.
    pub fn active_schedule(&self) -> Option<&Timing> {
        self.schedule.as_ref().filter(|timing| !timing.paused)
    }

    /// The zone of its dates and its schedule, if it names one.
    pub fn zone(&self) -> Option<Tz> {
        let of_schedule = self.schedule.as_ref().and_then(|timing| timing.zone);
        of_schedule.or_else(|| self.browser.timezone.as_ref()?.parse().ok())
    }

    /// The indexes of the steps that a step is inside, outermost first.
    pub fn enclosing(&self, index: usize) -> impl DoubleEndedIterator<Item = usize> {
        (0..index).filter(move |outer| outer + self.steps[*outer].inner >= index)
    }

    /// The index of the innermost loop that a step is inside.
    pub fn loop_around(&self, index: usize) -> Option<usize> {
        self.enclosing(index)
            .rfind(|outer| matches!(self.steps[*outer].action, Action::Each(_)))
    }

    /// The names of the secrets that it needs.
    pub fn secrets(&self) -> BTreeSet<&str> {
        let of_steps = self.steps.iter().flat_map(Step::secrets);
        let of_browser = self.browser.templates().flat_map(Template::secrets);
        of_steps.chain(of_browser).collect()
    }
}
