//! The routine format: its model, and YAML in and out.
//!
//! [`yaml`] gives a tree with positions, [`read`] turns that into a [`Routine`] or a list of [`Problem`]s,
//! [`write`] prints one, and [`edit`] changes a file's text while keeping its comments.

mod condition;
mod data;
pub mod edit;
pub mod goal;
mod input;
mod key;
pub mod keys;
mod problem;
mod read;
mod read_data;
mod read_step;
mod settings;
mod step;
mod target;
mod template;
#[cfg(test)]
mod tests;
pub mod write;
mod yaml;

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use crate::domain::schedule::Cron;
pub use condition::Condition;
pub use data::{Body, Check, DataRow, Each, Http, Pairs, Reading, Save, cell};
pub use input::{Input, date};
pub use key::{KeyPress, Modifiers};
pub use problem::Problem;
pub use read::{LARGEST_FILE, MOST_STEPS, parse, undefined_variables};
pub use settings::{DEVICES, Settings, parse_viewport};
pub use step::{Action, Answer, Click, Gesture, Go, Offset, Step};
pub use target::Target;
pub use template::{CurrentRow, Part, Template, Values, is_name, is_secret_name};

/// The version of the format that this release reads and writes.
pub const VERSION: u64 = 1;

/// When a routine runs by itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Timing {
    pub cron: Cron,
    /// With none, the machine's.
    pub zone: Option<chrono_tz::Tz>,
    /// Whether a slot that passed during downtime is left out. Otherwise the latest one is made up for.
    pub skips_missed: bool,
    /// How long one run may take.
    pub deadline: Option<Duration>,
    /// How often a run that changed nothing is tried again.
    pub retries: Option<u32>,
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
    /// Its steps, in the order of the file. Those inside a loop or a branch follow it.
    pub steps: Vec<Step>,
}

/// What ties evidence and heals to a step. Its goal, values and number are no part of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct StepId {
    /// The target as written, or the verb's value.
    #[serde(rename = "for")]
    pub subject: String,
    /// The verb.
    #[serde(rename = "step")]
    pub verb: String,
    /// The row or container.
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    /// The frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<String>,
    /// How many earlier steps agree in all of the above.
    #[serde(skip_serializing_if = "crate::domain::element::is_default")]
    pub repeat: usize,
}

impl Routine {
    /// Each step's key, in order.
    pub fn keys(&self) -> Vec<StepId> {
        let mut seen = HashMap::new();
        let keys = self.steps.iter().map(|step| {
            let within = step.within.as_ref().map(Target::to_string);
            let key = StepId {
                subject: step.subject(),
                verb: step.verb().to_owned(),
                within,
                frame: step.frame.clone(),
                repeat: 0,
            };
            let count: &mut usize = seen.entry(key.clone()).or_default();
            *count += 1;
            StepId {
                repeat: *count - 1,
                ..key
            }
        });
        keys.collect()
    }

    /// The zone of its dates and its schedule, if it names one.
    pub fn zone(&self) -> Option<chrono_tz::Tz> {
        self.schedule
            .as_ref()
            .and_then(|timing| timing.zone)
            .or_else(|| self.browser.timezone.as_ref()?.parse().ok())
    }

    /// The indexes of the steps that a step is inside, outermost first.
    pub fn around(&self, index: usize) -> impl DoubleEndedIterator<Item = usize> {
        (0..index).filter(move |outer| outer + self.steps[*outer].inner >= index)
    }

    /// The names of the secrets that it needs.
    pub fn secrets(&self) -> BTreeSet<&str> {
        self.steps
            .iter()
            .flat_map(Step::secrets)
            .chain(self.browser.templates().flat_map(Template::secrets))
            .collect()
    }
}
