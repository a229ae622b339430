//! The calls that the dashboard's page makes, and the metrics for Prometheus.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::metrics;
use super::overview::{Overview, OverviewCache};
use crate::app::review::{self, Choice};
use crate::app::run::Run;
use crate::domain::report::Failure;
use crate::store::history::{History, Trigger};
use crate::store::workspace::Workspace;
use crate::sys::sync::lock;

struct Dashboard {
    workspace: Workspace,
    cache: Mutex<OverviewCache>,
}

impl Dashboard {
    fn overview(&self) -> Overview {
        lock(&self.cache).refresh(&self.workspace)
    }
}

type SharedDashboard = State<Arc<Dashboard>>;

/// A failure, as the text that the page shows to the person.
struct ApiError(Box<Failure>);

impl From<Box<Failure>> for ApiError {
    fn from(failure: Box<Failure>) -> Self {
        Self(failure)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let Self(failure) = self;
        let hint = failure.hint.as_deref().unwrap_or_default();
        (StatusCode::BAD_REQUEST, format!("{failure}. {hint}")).into_response()
    }
}

pub fn routes(workspace: Workspace) -> Router {
    let dashboard = Dashboard {
        workspace,
        cache: Mutex::default(),
    };

    Router::new()
        .route("/api/state", get(get_overview))
        .route("/api/run", post(start_run))
        .route("/api/heals", get(list_heals).post(review_heal))
        .route("/api/report/{routine}/{id}", get(get_report))
        .route("/metrics", get(get_metrics))
        .with_state(Arc::new(dashboard))
}

async fn get_overview(State(dashboard): SharedDashboard) -> Json<Overview> {
    Json(dashboard.overview())
}

async fn get_metrics(State(dashboard): SharedDashboard) -> impl IntoResponse {
    let text = metrics::render(&dashboard.overview());
    ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], text)
}

async fn get_report(
    State(dashboard): SharedDashboard,
    Path((routine, id)): Path<(String, String)>,
) -> Result<String, ApiError> {
    let page = History::of(&dashboard.workspace).page(&routine, &id);
    page.ok_or_else(|| Failure::usage("that run is no longer in the history").into())
}

#[derive(Deserialize)]
struct RunRequest {
    routine: String,
    #[serde(default)]
    inputs: BTreeMap<String, String>,
}

/// Starts a run and answers at once. The page follows the run through the overview.
async fn start_run(
    State(dashboard): SharedDashboard,
    Json(RunRequest { routine, inputs }): Json<RunRequest>,
) -> Result<(), ApiError> {
    let workspace = &dashboard.workspace;
    let file = workspace.named(&routine)?;
    if workspace.open_run_lock(&routine)?.try_lock().is_err() {
        return Err(Failure::usage(format!("{routine} is running already")).into());
    }
    // Taken before the answer, so that a second click finds the routine running.
    let routine_lock = workspace.share_run_lock(&routine).await?;

    let mut run = Run::new(&file.path).workspace(&workspace.0);
    run.options.arguments.inputs = inputs;
    run.options.trigger = Trigger::Dashboard;
    run.options.file = Some(file.into());

    tokio::spawn(async move {
        run.execute().await;
        drop(routine_lock);
    });
    Ok(())
}

/// The heals of every routine whose file and cache can be read.
async fn list_heals(State(dashboard): SharedDashboard) -> Json<Value> {
    let workspace = &dashboard.workspace;
    let mut heals = Vec::new();
    for path in workspace.routines() {
        if let Ok(file) = workspace.load_file(path) {
            heals.extend(review::list(workspace, &file).unwrap_or_default());
        }
    }
    Json(json!(heals))
}

#[derive(Deserialize)]
struct ReviewRequest {
    routine: String,
    step: usize,
    variant: usize,
    /// What the person saw, since a run may have added a heal meanwhile.
    after: Vec<String>,
    accept: bool,
}

async fn review_heal(
    State(dashboard): SharedDashboard,
    Json(request): Json<ReviewRequest>,
) -> Result<(), ApiError> {
    let workspace = &dashboard.workspace;
    let file = workspace.named(&request.routine)?;

    let is_unchanged = review::list(workspace, &file)?.iter().any(|heal| {
        heal.step == request.step && heal.variant == request.variant && heal.after == request.after
    });
    if !is_unchanged {
        let failure = Failure::usage("that heal has changed meanwhile").hint("Look at it again.");
        return Err(failure.into());
    }

    let choice = Choice {
        step: Some(request.step),
        variant: Some(request.variant),
    };
    if request.accept {
        review::accept(workspace, &file, choice)?;
    } else {
        review::reject(workspace, &file, choice)?;
    }
    Ok(())
}
