//! `doctor`: tries each thing that retread needs, and says how to get what is missing.

use std::path::Path;

use serde_json::json;

use super::terminal::{DIM, GREEN, RED, paint, printable, result};
use crate::browser::launch::{self, Browser, Source};
use crate::browser::{Dom, Page, Setup};
use crate::domain::address::origin_of;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::Settings;
use crate::model::Model;
use crate::store::config::Config;
use crate::store::secrets::{self, Redactor};
use crate::store::workspace::Workspace;
use crate::sys::files;
use crate::sys::os::installed::has_display;

/// What a check found, if it did not fail.
enum Finding {
    Works(String),
    /// Something optional is not there.
    Absent(&'static str),
}

/// Prints each check as it ends.
#[derive(Default)]
struct Checklist {
    has_failure: bool,
}

impl Checklist {
    fn add(&mut self, topic: &str, outcome: Outcome<Finding>) {
        match outcome {
            Ok(Finding::Works(text)) => print_line(&paint(GREEN, "✓"), topic, &text),
            Ok(Finding::Absent(text)) => print_line(&paint(DIM, "–"), topic, text),
            Err(failure) => {
                self.has_failure = true;
                print_line(&paint(RED, "✗"), topic, &failure.message);
                if let Some(hint) = &failure.hint {
                    print_line(" ", "", hint);
                }
            }
        }
    }
}

fn print_line(mark: &str, topic: &str, text: &str) {
    result(format!("{mark} {topic:<10} {}", printable(text)));
}

/// Runs every check, and gives the exit code.
pub async fn examine(workspace: &Workspace) -> u8 {
    let mut checklist = Checklist::default();
    checklist.add("browser", check_browser().await);
    checklist.add("workspace", check_folder());
    checklist.add("display", Ok(check_display()));

    let config = match Config::load() {
        Ok(config) => config,
        Err(failure) => {
            checklist.add("config", Err(failure));
            Config::default()
        }
    };
    checklist.add("model", check_model(&config).await);
    checklist.add("routines", check_routines(workspace, &config).await);

    if checklist.has_failure {
        FailureKind::Environment.exit_code()
    } else {
        0
    }
}

async fn check_browser() -> Outcome<Finding> {
    let browser = Browser::start(&Source::Headless, &Settings::default()).await?;
    let page = Page::open(&browser, Setup::default()).await?;
    Dom::main(&page).next_frame().await?;

    let found = format!("{} at {}", browser.product, launch::executable()?.display());
    browser.close().await;
    Ok(Finding::Works(found))
}

fn check_folder() -> Outcome<Finding> {
    let folder = std::env::current_dir().unwrap_or_default();
    tempfile::tempfile_in(&folder).map_err(|error| files::write_failure(&folder, &error))?;
    Ok(Finding::Works(format!("{} is writable", folder.display())))
}

fn check_display() -> Finding {
    if has_display() {
        Finding::Works("`record` can open a window".into())
    } else {
        Finding::Absent("none: `run` works, but `record` and `login` need a desktop or --cdp")
    }
}

async fn check_model(config: &Config) -> Outcome<Finding> {
    let Some(mut model) = Model::configured(config, Path::new("")).await? else {
        return Ok(Finding::Absent(
            "none: everything but the agent works. To add one, set RETREAD_MODEL",
        ));
    };

    let instructions = "Answer with JSON only.";
    let question = "Answer {\"ok\": true}.";
    let properties = json!({ "ok": { "type": "boolean" } });
    let answer = model
        .ask(instructions, question, properties, &Redactor::default())
        .await;
    if let Err(error) = answer {
        return Err(Failure::new(FailureKind::Model, error)
            .hint("Check RETREAD_MODEL, RETREAD_API_BASE and RETREAD_API_KEY."));
    }

    let origin = origin_of(&model.base);
    Ok(Finding::Works(format!(
        "{} answers at {origin}",
        model.name
    )))
}

async fn check_routines(workspace: &Workspace, config: &Config) -> Outcome<Finding> {
    let paths = workspace.routines();
    for path in &paths {
        let Ok(file) = workspace.load(path) else {
            let message = format!("{} is invalid", path.display());
            return Err(Failure::new(FailureKind::InvalidRoutine, message)
                .hint("`retread check` says why."));
        };

        for name in file.routine.secrets() {
            if let Err(mut failure) = secrets::find(name, &workspace.0, config).await {
                failure.message = format!("{}: {failure}", file.name());
                return Err(failure);
            }
        }
    }

    let found = format!(
        "{} in routines/, valid and with their secrets set",
        paths.len()
    );
    Ok(Finding::Works(found))
}
