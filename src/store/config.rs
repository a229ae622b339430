//! The user's own settings. They live outside the workspace, so that a shared routine can't run programs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::domain::report::{Failure, Outcome};
use crate::sys::env::variable;

const VERSION: u64 = 1;

/// Which model to ask.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelConfig {
    pub name: Option<String>,
    pub api_base: Option<String>,
    /// The name of the secret that holds its key.
    pub api_key_secret: Option<String>,
    /// How many seconds one call may take.
    pub timeout: Option<u64>,
    /// Whether it takes pictures.
    pub vision: bool,
}

/// The most that the model may be used, for one step or one run.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub turns: Option<u64>,
    pub tokens: Option<u64>,
    pub seconds: Option<u64>,
}

/// How much history is kept for each routine.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    pub runs: usize,
    pub days: u32,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            runs: 200,
            days: 90,
        }
    }
}

/// What an alert is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    Failure,
    Recovery,
    Heal,
    Missed,
}

/// Who hears of scheduled runs.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Alerts {
    pub webhook: Option<String>,
    pub slack: Option<String>,
    pub command: Vec<String>,
    /// Fetched after each run that passed. `{routine}` stands for its name.
    pub heartbeat: Option<String>,
    /// With none, every occasion.
    pub only: Option<Vec<Occasion>>,
}

/// `config.yaml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    retread: Option<u64>,
    pub model: ModelConfig,
    pub step_budget: Option<Budget>,
    pub run_budget: Option<Budget>,
    /// For each secret, the program and arguments that print it.
    pub secrets: BTreeMap<String, Vec<String>>,
    /// For a routine's name, or `*` for any other: the program and arguments that get each run's JSON.
    pub after: BTreeMap<String, Vec<String>>,
    pub alerts: Alerts,
    pub history: Retention,
}

impl Config {
    /// Where it is: `RETREAD_CONFIG`, or else in the user's configuration folder.
    pub fn path() -> PathBuf {
        variable("RETREAD_CONFIG").map_or_else(
            || {
                dirs::config_dir()
                    .unwrap_or_default()
                    .join("retread/config.yaml")
            },
            PathBuf::from,
        )
    }

    /// Reads it. Having none is fine.
    pub fn load() -> Outcome<Self> {
        let path = Self::path();
        let bad = |cause: &dyn std::fmt::Display| {
            Failure::usage(format!("{}: {cause}", path.display()))
                .hint("docs/commands.md lists the settings.")
        };
        let text = match crate::sys::files::read_text(&path, 1 << 20) {
            Err(error)
                if error.kind() == std::io::ErrorKind::NotFound
                    && variable("RETREAD_CONFIG").is_none() =>
            {
                return Ok(Self::default());
            }
            read => read.map_err(|error| bad(&error))?,
        };
        let config: Option<Self> = serde_saphyr::from_str_with_options(
            &text,
            serde_saphyr::options! { with_snippet: false },
        )
        .map_err(|error| bad(&error))?;
        match config.unwrap_or_default() {
            Self {
                retread: Some(version),
                ..
            } if version != VERSION => Err(bad(&format!(
                "this retread reads format {VERSION}, not {version}; upgrade retread"
            ))),
            config => Ok(config),
        }
    }
}
