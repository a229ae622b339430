//! The user's own settings. They live outside the workspace, so that a shared routine can't run
//! programs.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use lettre::message::{Mailbox, Mailboxes};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::domain::report::{Failure, Outcome};
use crate::domain::words::plain;
use crate::sys::env::variable;
use crate::sys::files;

const VERSION: u64 = 1;
const LARGEST_FILE: usize = 1 << 20;
/// The environment variable that names another config file.
const PATH_VARIABLE: &str = "RETREAD_CONFIG";

/// Which model to ask.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelConfig {
    pub name: Option<String>,
    pub api_base: Option<String>,
    /// The name of the secret that holds its API key.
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

impl Retention {
    /// For when the user's own setting is not known.
    pub const EVERYTHING: Self = Self {
        runs: usize::MAX,
        days: u32::MAX,
    };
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    Failure,
    Recovery,
    Heal,
    Missed,
    /// A routine's own `notify`.
    Notice,
}

/// Where alerts about scheduled runs go.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Alerts {
    pub webhook: Option<String>,
    pub slack: Option<String>,
    pub command: Vec<String>,
    pub email: Option<Email>,
    /// Fetched after each run that passed. `{routine}` stands for its name.
    pub heartbeat: Option<String>,
    /// The occasions to alert on. With none, all of them.
    pub only: Option<Vec<Occasion>>,
}

/// Who gets alerts by email, and through which server.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Email {
    #[serde(deserialize_with = "one_or_more")]
    pub to: Vec<Mailbox>,
    pub from: Mailbox,
    /// `host` or `host:port`.
    pub server: String,
    pub username: Option<String>,
    /// The name of the secret that holds the password.
    pub password_secret: Option<String>,
    pub security: Option<MailSecurity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MailSecurity {
    Starttls,
    Tls,
    None,
}

/// A list of addresses, or one text with commas between them.
fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Mailbox>, D::Error> {
    let text = match Value::deserialize(deserializer)? {
        Value::Array(items) => Vec::from_iter(items.iter().map(plain)).join(", "),
        one => plain(&one),
    };
    let addresses = text.parse::<Mailboxes>().map(Vec::from);
    let addresses = addresses.ok().filter(|all| !all.is_empty());
    addresses.ok_or_else(|| D::Error::custom(format!("`{text}` is not an email address")))
}

/// `config.yaml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(rename = "retread")]
    version: Option<u64>,
    pub model: ModelConfig,
    pub step_budget: Option<Budget>,
    pub run_budget: Option<Budget>,
    /// For each secret, the program and arguments that print it.
    pub secrets: BTreeMap<String, Vec<String>>,
    /// For a routine's name, or `*` for any other: the program and arguments that get each run's
    /// JSON.
    pub after: BTreeMap<String, Vec<String>>,
    pub alerts: Alerts,
    pub history: Retention,
}

impl Config {
    /// Where it is: `RETREAD_CONFIG`, or else in the user's configuration folder.
    pub fn path() -> PathBuf {
        if let Some(path) = variable(PATH_VARIABLE) {
            return path.into();
        }
        let folder = dirs::config_dir().unwrap_or_default();
        folder.join("retread/config.yaml")
    }

    /// Reads it. Having none is fine, unless `RETREAD_CONFIG` names one.
    pub fn load() -> Outcome<Self> {
        let path = Self::path();
        let is_optional = variable(PATH_VARIABLE).is_none();
        let text = match files::read_text(&path, LARGEST_FILE) {
            Ok(text) => text,
            Err(error) if is_optional && error.kind() == ErrorKind::NotFound => {
                return Ok(Self::default());
            }
            Err(error) => return Err(invalid(&path, error)),
        };

        let config = parse(&text).map_err(|cause| invalid(&path, cause))?;
        if let Some(found) = config.version
            && found != VERSION
        {
            let cause =
                format!("this retread reads format {VERSION}, not {found}; upgrade retread");
            return Err(invalid(&path, cause));
        }
        Ok(config)
    }
}

/// A failure names the key, and says what it takes.
fn parse(text: &str) -> Result<Config, String> {
    let options = serde_saphyr::options! { with_snippet: false };
    let mut track = serde_path_to_error::Track::new();
    // An empty file is a YAML null, which gives `None`.
    let parsed = serde_saphyr::with_deserializer_from_str_with_options(text, options, |yaml| {
        Option::<Config>::deserialize(serde_path_to_error::Deserializer::new(yaml, &mut track))
    });

    parsed.map(Option::unwrap_or_default).map_err(|error| {
        let (key, cause) = (track.path().to_string(), error.to_string());
        let is_about_keys = ["unknown field", "missing field", "duplicate"]
            .iter()
            .any(|words| cause.contains(words));
        match (what_it_takes(&key), error.location()) {
            (Some(what), Some(place)) if !is_about_keys => {
                format!("line {}: `{key}` takes {what}", place.line())
            }
            (Some(_), _) => format!("in `{key}`: {cause}"),
            (None, _) => cause,
        }
    })
}

fn what_it_takes(key: &str) -> Option<&'static str> {
    let without_index = key.split('[').next().unwrap_or(key);
    let parts: Vec<_> = without_index.split('.').collect();
    Some(match parts[..] {
        ["retread"] => "the format's version, 1",
        ["history", "days"] => "a whole number of days, such as 90",
        ["model", "timeout"] | ["step_budget" | "run_budget", "seconds"] => {
            "a whole number of seconds, such as 60"
        }
        ["history" | "step_budget" | "run_budget", _] => "a whole number",
        ["model", "vision"] => "true or false",
        ["secrets" | "after", _, ..] | ["alerts", "command"] => {
            "a list of a program and its arguments, such as [python3, script.py]"
        }
        ["alerts", "only"] => "a list of failure, recovery, heal, missed and notice",
        ["alerts", "email", "security"] => "starttls, tls or none",
        ["alerts", "email", "from"] => "an email address",
        ["alerts", "email", "to"] => "an email address, or a list of them",
        ["model" | "step_budget" | "run_budget" | "secrets" | "after" | "alerts" | "history"]
        | ["alerts", "email"] => "indented lines of `name: value`",
        ["model" | "alerts", ..] => "one piece of text",
        _ => return None,
    })
}

fn invalid(path: &Path, cause: impl Display) -> Box<Failure> {
    Failure::usage(format!("{}: {cause}", path.display()))
        .hint("docs/commands.md lists the settings.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_the_key_and_what_it_takes() {
        for (text, wanted) in [
            (
                "history:\n  days: 90d",
                "line 2: `history.days` takes a whole number",
            ),
            (
                "model: { timeout: 2m }",
                "`model.timeout` takes a whole number of seconds",
            ),
            (
                "model: { vision: maybe }",
                "`model.vision` takes true or false",
            ),
            ("model: gpt", "`model` takes indented lines"),
            (
                "secrets: { bank: pass show bank }",
                "`secrets.bank` takes a list",
            ),
            ("alerts: { only: [failed] }", "takes a list of failure"),
            ("history: { dayz: 3 }", "unknown field `dayz`"),
        ] {
            let message = parse(text).unwrap_err();
            assert!(message.contains(wanted), "{message}");
        }
    }

    #[test]
    fn a_file_with_no_settings_is_fine() {
        assert!(parse("").is_ok() && parse("# none\n").is_ok());
    }
}
