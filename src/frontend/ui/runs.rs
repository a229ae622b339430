//! Starts and stops runs, and gives their reports.

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::routing::{get, post};
use serde::Deserialize;
use serde_json::{Value, json};

use super::dashboard::{Answer, Dashboard, Routes, Shared};
use super::files;
use super::overview::RunSummary;
use crate::app::daemon::Phase;
use crate::app::run::Run;
use crate::domain::report::{Failure, Outcome};
use crate::store::history::Trigger;

pub fn routes() -> Routes {
    Routes::new()
        .route("/api/run", post(start_run))
        .route("/api/routines/{name}/runs/{id}", get(get_run))
        .route("/api/routines/{name}/runs/{id}/stop", post(stop_run))
}

/// A run of a routine in `routines/`, as the dashboard starts it.
pub fn new_run(dashboard: &Dashboard, routine: &str) -> Outcome<Run> {
    let file = dashboard.workspace.named(routine)?;
    let mut run = Run::new(&file.path).workspace(dashboard.workspace.root());
    run.options.trigger = Trigger::Dashboard;
    run.options.file = Some(Arc::new(file));
    Ok(run)
}

/// Takes a routine's run lock unless it is running. That is done before the answer, so that a second
/// request finds it running.
pub async fn claim(dashboard: &Dashboard, routine: &str) -> Outcome<File> {
    dashboard.work.check_open()?;
    let workspace = &dashboard.workspace;
    if workspace.open_run_lock(routine)?.try_lock().is_err() {
        return Err(Failure::usage(format!("{routine} is running already")));
    }
    workspace.share_run_lock(routine).await
}

#[derive(Deserialize)]
struct RunRequest {
    routine: String,
    #[serde(default)]
    inputs: BTreeMap<String, String>,
}

/// Starts a run and answers at once, with its id. The page follows it from there.
async fn start_run(
    State(dashboard): Shared,
    Json(RunRequest { routine, inputs }): Json<RunRequest>,
) -> Answer<Json<Value>> {
    let mut run = new_run(&dashboard, &routine)?;
    let file = run.load()?;
    run.options.arguments.inputs = inputs;
    run.options.check(&file)?;

    let routine_lock = claim(&dashboard, &routine).await?;
    let id = run.options.begin_journal(&file)?.entry().id;
    let stop = dashboard.work.at(Phase::Stopping);
    dashboard.work.start_run(&routine, &id, async move || {
        let _routine_lock = routine_lock;
        Ok(run.execute_until(stop).await)
    });
    Ok(Json(json!({ "run": id })))
}

#[derive(Deserialize)]
struct StopRequest {
    at_once: bool,
}

async fn stop_run(
    State(dashboard): Shared,
    Path((routine, id)): Path<(String, String)>,
    Json(request): Json<StopRequest>,
) -> Answer<Json<()>> {
    let history = dashboard.history();
    Ok(Json(history.ask_to_stop(&routine, &id, request.at_once)?))
}

async fn get_run(
    State(dashboard): Shared,
    Path((routine, id)): Path<(String, String)>,
) -> Answer<Json<Value>> {
    let entry = dashboard.entry(&routine, &id)?;
    Ok(Json(json!({
        "run": RunSummary::from(&entry),
        "page": dashboard.history().page(&routine, &id),
        "files": files::addresses(&dashboard.access, &entry),
    })))
}
