//! The routes that other programs use, and the metrics for Prometheus. `runs` has `/api/run`.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use serde::Deserialize;

use super::dashboard::{Answer, Dashboard, Routes, Shared};
use super::metrics;
use super::overview::Overview;
use crate::app::review::{self, Choice, ListedHeal};
use crate::domain::report::Failure;

pub fn routes() -> Routes {
    Routes::new()
        .route("/api/state", get(get_overview))
        .route("/api/heals", get(list_heals).post(review_heal))
        .route("/api/report/{routine}/{id}", get(get_report))
        .route("/metrics", get(get_metrics))
}

async fn overview(dashboard: &Dashboard) -> Answer<Overview> {
    let snapshot = dashboard.lookout.look().await?;
    Ok(Overview::of(&dashboard.workspace, &snapshot))
}

async fn get_overview(State(dashboard): Shared) -> Answer<Json<Overview>> {
    overview(&dashboard).await.map(Json)
}

async fn get_metrics(State(dashboard): Shared) -> Answer<impl IntoResponse> {
    let text = metrics::render(&overview(&dashboard).await?);
    Ok(([(CONTENT_TYPE, metrics::CONTENT_TYPE)], text))
}

async fn get_report(
    State(dashboard): Shared,
    Path((routine, id)): Path<(String, String)>,
) -> Answer<String> {
    let page = dashboard.history().page(&routine, &id);
    page.ok_or_else(|| Failure::usage("that run is no longer in the history").into())
}

/// The heals of every routine whose file and cache can be read.
async fn list_heals(State(dashboard): Shared) -> Answer<Json<Vec<ListedHeal>>> {
    dashboard.lookout.doubt().await?;
    Ok(Json(dashboard.lookout.look().await?.heals))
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

async fn review_heal(State(dashboard): Shared, Json(request): Json<ReviewRequest>) -> Answer<()> {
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
    Ok(dashboard.lookout.doubt().await?)
}
