//! `service`, which has the system keep the daemon running with this shell's settings.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::args::{DaemonArgs, ServiceArgs};
use super::terminal::{result, say, warning};
use crate::app::daemon::service::{self, Manager};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::config::Config;
use crate::sys::{env, files, os};

/// The variables that say which browser, model, folders and network the daemon uses.
const SETTINGS: &str = "PATH CHROME TZ RETREAD_CONFIG RETREAD_MODEL RETREAD_API_BASE OPENAI_BASE_URL \
    XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_STATE_HOME SSL_CERT_FILE SSL_CERT_DIR \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy";
const API_KEYS: [&str; 2] = ["RETREAD_API_KEY", "OPENAI_API_KEY"];
const LARGEST_VARIABLES_FILE: usize = 1 << 20;

type Variables = Vec<(String, String)>;

pub fn write(args: &ServiceArgs) -> Outcome<()> {
    let environment_failure = |error| Failure::new(FailureKind::Environment, error);
    let program = std::env::current_exe().map_err(environment_failure)?;
    let folder = std::env::current_dir().map_err(environment_failure)?;

    let manager = args.manager.unwrap_or_else(Manager::native);
    let (apart, in_unit): (Variables, Variables) = needed_variables()
        .into_iter()
        .partition(|(name, value)| is_secret(name, value) || !manager.takes_variables());
    let names = Vec::from_iter(apart.iter().map(|(name, _)| name.as_str())).join(", ");

    if args.print {
        result(
            service::unit(manager, &program, &folder, &in_unit, None)
                .text
                .trim_end(),
        );
        if !apart.is_empty() {
            warning(format!(
                "this leaves out {names}; without --print they are kept in a private file"
            ));
        }
        return Ok(());
    }

    let variables_file = service::own_file(&folder, "json");
    keep_apart(&variables_file, &apart)
        .map_err(|error| files::write_failure(&variables_file, &error))?;
    let variables_file = (!apart.is_empty()).then_some(variables_file.as_path());
    let unit = service::unit(manager, &program, &folder, &in_unit, variables_file);
    std::fs::create_dir_all("runs")
        .and_then(|()| files::write(&unit.path, unit.bytes()))
        .map_err(|error| files::write_failure(&unit.path, &error))?;

    say(format!(
        "Wrote {}. Start it with:\n  {}",
        unit.path.display(),
        unit.start
    ));
    if let Some(path) = variables_file {
        say(format!(
            "It takes {names} from {}, which only you can read.",
            path.display()
        ));
    }
    say("It does not see this shell's RETREAD_SECRET_ variables. Put them in .env or the keyring.");
    Ok(())
}

fn needed_variables() -> Variables {
    // Many shells have an OPENAI_API_KEY that is meant for something else.
    let keys = may_use_model().then_some(API_KEYS);
    let names = SETTINGS
        .split_whitespace()
        .chain(keys.into_iter().flatten());
    names
        .filter_map(|name| Some((name.to_owned(), env::variable(name)?)))
        .collect()
}

fn may_use_model() -> bool {
    let is_named = ["RETREAD_MODEL", "RETREAD_API_KEY"]
        .into_iter()
        .any(|name| env::variable(name).is_some());
    is_named || Config::load().is_ok_and(|config| config.model.name.is_some())
}

/// An address may have a password in it.
fn is_secret(name: &str, value: &str) -> bool {
    let name = name.to_uppercase();
    let is_address = name.ends_with("_PROXY") || name.contains("_BASE");
    API_KEYS.contains(&name.as_str()) || (is_address && value.contains(['@', '?']))
}

/// With nothing to keep, what an earlier call kept is removed.
fn keep_apart(path: &Path, variables: &Variables) -> std::io::Result<()> {
    if variables.is_empty() {
        return if path.exists() {
            std::fs::remove_file(path)
        } else {
            Ok(())
        };
    }
    let by_name: BTreeMap<_, _> = variables.iter().cloned().collect();
    files::write_private(path, format!("{:#}\n", json!(by_name)))
}

/// Starts the daemon anew with the variables of such a file, and gives its exit code.
pub async fn start_with_variables(path: &Path, args: &DaemonArgs) -> Outcome<u8> {
    let text = files::read_text(path, LARGEST_VARIABLES_FILE).ok();
    let variables: Option<BTreeMap<String, String>> =
        text.and_then(|text| serde_json::from_str(&text).ok());
    let variables = variables.ok_or_else(|| {
        Failure::usage(format!("{} is missing or damaged", path.display()))
            .hint("Run `retread service` again.")
    })?;

    let failed = |error| {
        Failure::new(
            FailureKind::Environment,
            format!("can't start the daemon: {error}"),
        )
    };
    let mut daemon = Command::new(std::env::current_exe().map_err(failed)?);
    daemon
        .args(["daemon", "--jobs", &args.jobs.to_string()])
        .envs(variables);
    daemon.args(args.cdp.iter().flat_map(|endpoint| ["--cdp", endpoint]));

    let status = os::process::hand_over(daemon).await.map_err(failed)?;
    Ok(status
        .code()
        .and_then(|code| code.try_into().ok())
        .unwrap_or(1))
}
