//! The user's own settings. They live outside the workspace, so that a shared routine can't run programs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::report::{Failure, FailureKind, Outcome};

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
}

/// The most that the model may be used, for one step or one run.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub turns: Option<u64>,
    pub tokens: Option<u64>,
    pub seconds: Option<u64>,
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
}

/// A variable's value, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl Config {
    /// Where it is: `RETREAD_CONFIG`, or else in the user's configuration folder.
    pub fn path() -> PathBuf {
        variable("RETREAD_CONFIG")
            .map_or_else(|| dirs::config_dir().unwrap_or_default().join("retread/config.yaml"), PathBuf::from)
    }

    /// Reads it. Having none is fine.
    pub fn load() -> Outcome<Self> {
        let path = Self::path();
        let bad = |cause: &dyn std::fmt::Display| {
            Failure::new(FailureKind::Usage, format!("{}: {cause}", path.display()))
                .hint("docs/commands.md lists the settings.")
        };
        let text = match crate::files::read_text(&path, 1 << 20) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound && variable("RETREAD_CONFIG").is_none() => {
                return Ok(Self::default());
            }
            read => read.map_err(|error| bad(&error))?,
        };
        let config: Option<Self> =
            serde_saphyr::from_str_with_options(&text, serde_saphyr::options! { with_snippet: false })
                .map_err(|error| bad(&error))?;
        match config.unwrap_or_default() {
            Self { retread: Some(version), .. } if version != VERSION => {
                Err(bad(&format!("this retread reads format {VERSION}, not {version}; upgrade retread")))
            }
            config => Ok(config),
        }
    }
}
