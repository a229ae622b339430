//! Looks secrets up, and stores them in the system's keyring.

use std::fmt::Display;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;
use tokio::time::timeout;

use super::env_file;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::config::Config;
use crate::sys::{env, keyring};

/// A password manager may be waiting for a person to unlock it.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);
/// What the recorder calls the secret for a one-time code's field.
const LATE_PREFIX: &str = "one_time_code";

/// The environment variable that holds a secret.
pub fn variable_name(name: &str) -> String {
    format!("RETREAD_SECRET_{}", name.to_uppercase())
}

/// Finds a secret in the first of: the environment, the workspace's `.env`, the config's command,
/// and the keyring.
pub async fn find(name: &str, workspace: &Path, config: &Config) -> Outcome<String> {
    let variable = variable_name(name);
    if let Some(value) = at_hand(name, workspace)? {
        return Ok(value);
    }
    if let Some(command) = config.secrets.get(name) {
        return from_command(name, command).await;
    }

    let message = format!("the secret `{name}` is not set");
    let advice = format!("Set {variable} in the environment or in .env");
    match keyring::get(name).await {
        Ok(Some(value)) => Ok(value),
        Ok(None) => Err(Failure::usage(message).hint(format!("{advice}, or run `retread secret set {name}`."))),
        Err(cause) => Err(Failure::usage(message).hint(format!(
            "{advice}. `retread secret set {name}` needs the system's keyring, which can't be used: {cause}"
        ))),
    }
}

/// A secret that the environment or `.env` has, which takes no waiting and asks nobody.
pub fn at_hand(name: &str, workspace: &Path) -> Outcome<Option<String>> {
    let variable = variable_name(name);
    match env::variable(&variable) {
        Some(value) => Ok(Some(value)),
        None => Ok(env_file::read_variable(&workspace.join(".env"), &variable)?),
    }
}

/// Whether a secret is a code that the site sends during a run, which a command then fetches.
pub fn is_fetched_late(name: &str, config: &Config) -> bool {
    name.starts_with(LATE_PREFIX) && config.secrets.contains_key(name)
}

/// Puts a secret into the system's keyring, or with `None` takes it out.
pub async fn store(name: &str, value: Option<String>) -> Outcome<()> {
    keyring::set(name, value).await.map_err(|cause| {
        let message = format!("the system's keyring can't be used: {cause}");
        Failure::new(FailureKind::Environment, message).hint(format!(
            "On a machine with no keyring, set {} or put it in a .env file.",
            variable_name(name)
        ))
    })
}

/// The first line that a command prints.
async fn from_command(name: &str, command: &[String]) -> Outcome<String> {
    let Some((program, arguments)) = command.split_first() else {
        return Err(command_failure(name, "it is empty"));
    };
    let child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::inherit())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(|error| command_failure(name, error))?;

    let output = timeout(COMMAND_TIMEOUT, child.wait_with_output())
        .await
        .map_err(|_| command_failure(name, "it took over a minute"))?
        .map_err(|error| command_failure(name, error))?;
    if !output.status.success() {
        return Err(command_failure(name, output.status));
    }

    match String::from_utf8_lossy(&output.stdout).lines().next() {
        None | Some("") => Err(command_failure(name, "it printed nothing")),
        Some(first_line) => Ok(first_line.to_owned()),
    }
}

fn command_failure(name: &str, cause: impl Display) -> Box<Failure> {
    let message = format!("the command for the secret `{name}` failed: {cause}");
    Failure::usage(message).hint(format!("It is named in {}.", Config::path().display()))
}
