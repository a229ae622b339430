//! `doctor`: tries each thing that retread needs, and says how to get what is missing.

use std::path::Path;

use serde_json::json;

use super::print::{self, DIM, GREEN, RED, paint};
use crate::browser::launch::{self, Browser, Source};
use crate::browser::{Page, Setup};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::Settings;
use crate::model::Model;
use crate::store::config::Config;
use crate::store::secrets::{self, Redactor};
use crate::store::workspace::Workspace;

async fn browser() -> Outcome<String> {
    let browser = Browser::start(&Source::Headless, &Settings::default()).await?;
    let page = Page::open(&browser, Setup::default()).await?;
    page.drain(&page.main_frame()).await?;
    let found = format!("{} at {}", browser.product, launch::executable()?.display());
    browser.close().await;
    Ok(found)
}

fn folder() -> Outcome<String> {
    let here = std::env::current_dir().unwrap_or_default();
    tempfile::tempfile_in(&here)
        .map(|_| format!("{} is writable", here.display()))
        .map_err(|error| crate::sys::files::write_failure(&here, &error))
}

async fn model(config: &Config) -> Outcome<Option<String>> {
    let Some(mut model) = Model::configured(config, Path::new("")).await? else {
        return Ok(None);
    };
    let asked = model
        .ask(
            "Answer with JSON only.",
            "Answer {\"ok\": true}.",
            json!({ "ok": { "type": "boolean" } }),
            &Redactor::default(),
        )
        .await;
    asked.map_err(|error| {
        Failure::new(FailureKind::Model, error)
            .hint("Check RETREAD_MODEL, RETREAD_API_BASE and RETREAD_API_KEY.")
    })?;
    Ok(Some(format!(
        "{} answers at {}",
        model.name,
        crate::domain::address::origin_of(&model.base)
    )))
}

async fn routines(workspace: &Workspace, config: &Config) -> Outcome<String> {
    let paths = workspace.routines();
    for path in &paths {
        let file = workspace.load(path).map_err(|_| {
            Failure::new(
                FailureKind::InvalidRoutine,
                format!("{} is invalid", path.display()),
            )
            .hint("`retread check` says why.")
        })?;
        for name in file.routine.secrets() {
            let unset = |failure: Box<Failure>| {
                Box::new(Failure {
                    message: format!("{}: {failure}", file.name()),
                    ..*failure
                })
            };
            secrets::find(name, &workspace.0, config)
                .await
                .map_err(unset)?;
        }
    }
    Ok(format!(
        "{} in routines/, valid and with their secrets set",
        paths.len()
    ))
}

/// Returns whether retread can run here.
pub async fn examine(workspace: &Workspace) -> bool {
    let line = |mark: String, topic: &str, text: &str| {
        print::result(format!("{mark} {topic:<10} {}", print::plain(text)))
    };
    let report = |topic: &str, outcome: Outcome<String>| {
        match &outcome {
            Ok(found) => line(paint(GREEN, "✓"), topic, found),
            Err(failure) => {
                line(paint(RED, "✗"), topic, &failure.message);
                failure
                    .hint
                    .iter()
                    .for_each(|hint| line(" ".into(), "", hint));
            }
        }
        outcome.is_ok()
    };
    let mut ready = report("browser", browser().await) & report("workspace", folder());
    if launch::has_display() {
        report("display", Ok("`record` can open a window".into()));
    } else {
        line(
            paint(DIM, "–"),
            "display",
            "none: `run` works, but `record` and `login` need a desktop or --cdp",
        );
    }
    let config = Config::load().unwrap_or_else(|failure| {
        ready &= report("config", Err(failure));
        Config::default()
    });
    match model(&config).await.transpose() {
        Some(outcome) => ready &= report("model", outcome),
        None => line(
            paint(DIM, "–"),
            "model",
            "none: everything but the agent works. To add one, set RETREAD_MODEL",
        ),
    }
    ready & report("routines", routines(workspace, &config).await)
}
