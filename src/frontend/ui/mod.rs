//! The dashboard's server. It listens on loopback, and answers only its own pages and whoever has the token.

mod overview;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use overview::Overview;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::app::review::{self, Choice};
use crate::app::run::Run;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::history::{History, STYLE, Trigger};
use crate::store::workspace::Workspace;
use crate::sys::sync::lock;

/// A report is shown in a frame, which takes this policy over and needs its inline styles and pictures.
const POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'";

struct Dashboard {
    workspace: Workspace,
    token: String,
    port: u16,
    overview: Mutex<Overview>,
}

type Shared = State<Arc<Dashboard>>;

struct Refusal(Box<Failure>);

impl From<Box<Failure>> for Refusal {
    fn from(failure: Box<Failure>) -> Self {
        Self(failure)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (
            StatusCode::BAD_REQUEST,
            format!("{}. {}", self.0, self.0.hint.as_deref().unwrap_or_default()),
        )
            .into_response()
    }
}

/// Another site can reach loopback through the visitor's browser, under its own name too.
async fn guard(State(dashboard): Shared, request: Request, next: Next) -> Response {
    let [host, origin, given] = [header::HOST, header::ORIGIN, header::AUTHORIZATION].map(|name| {
        request
            .headers()
            .get(name)
            .map(|value| value.to_str().unwrap_or_default().to_owned())
    });
    let is_local = ["127.0.0.1", "localhost"]
        .iter()
        .any(|name| host == Some(format!("{name}:{}", dashboard.port)));
    let is_public = ["/", "/app.js", "/app.css"].contains(&request.uri().path());
    let mut response = if !is_local
        || origin.is_some_and(|origin| origin.strip_prefix("http://") != host.as_deref())
    {
        (
            StatusCode::FORBIDDEN,
            "The dashboard answers only its own pages.",
        )
            .into_response()
    } else if !is_public
        && Sha256::digest(given.unwrap_or_default())
            != Sha256::digest(format!("Bearer {}", dashboard.token))
    {
        (
            StatusCode::UNAUTHORIZED,
            "Open the address that `retread ui` printed; it has the token.",
        )
            .into_response()
    } else {
        next.run(request).await
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
    ] {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

#[derive(Deserialize)]
struct Order {
    routine: String,
    #[serde(default)]
    inputs: BTreeMap<String, String>,
}

async fn run_now(
    State(dashboard): Shared,
    Json(Order { routine, inputs }): Json<Order>,
) -> Result<(), Refusal> {
    let file = dashboard.workspace.named(&routine)?;
    if dashboard.workspace.turn(&routine)?.try_lock().is_err() {
        return Err(Failure::usage(format!("{routine} is running already")).into());
    }
    let turn = dashboard.workspace.share_turn(&routine).await?;
    let mut run = Run::new(&file.path).workspace(&dashboard.workspace.0);
    (run.given.inputs, run.trigger, run.file) = (inputs, Trigger::Dashboard, Some(file.into()));
    tokio::spawn(async move { (run.execute().await, turn) });
    Ok(())
}

async fn heals(State(dashboard): Shared) -> Json<Value> {
    let files = dashboard
        .workspace
        .routines()
        .into_iter()
        .filter_map(|path| dashboard.workspace.load_file(path).ok());
    Json(json!(
        files
            .flat_map(|file| review::list(&dashboard.workspace, &file).unwrap_or_default())
            .collect::<Vec<_>>()
    ))
}

#[derive(Deserialize)]
struct Verdict {
    routine: String,
    step: usize,
    variant: usize,
    /// What the person saw, since a run may have added a heal meanwhile.
    after: Vec<String>,
    accept: bool,
}

async fn decide(State(dashboard): Shared, Json(verdict): Json<Verdict>) -> Result<(), Refusal> {
    let (workspace, file) = (
        &dashboard.workspace,
        dashboard.workspace.named(&verdict.routine)?,
    );
    if !review::list(workspace, &file)?.iter().any(|heal| {
        (heal.step, heal.variant, &heal.after) == (verdict.step, verdict.variant, &verdict.after)
    }) {
        return Err(Failure::usage("that heal has changed meanwhile")
            .hint("Look at it again.")
            .into());
    }
    let decision = if verdict.accept {
        review::accept
    } else {
        review::reject
    };
    Ok(decision(
        workspace,
        &file,
        Choice {
            step: Some(verdict.step),
            variant: Some(verdict.variant),
        },
    )
    .map(drop)?)
}

async fn report(
    State(dashboard): Shared,
    Path((routine, id)): Path<(String, String)>,
) -> Result<String, Refusal> {
    Ok(History::of(&dashboard.workspace)
        .page(&routine, &id)
        .ok_or_else(|| Failure::usage("that run is no longer in the history"))?)
}

/// Serves the dashboard for ever. `ready` gets its address, with the token.
pub async fn serve(workspace: Workspace, port: u16, ready: impl FnOnce(String)) -> Outcome<()> {
    let failed = |error: &dyn std::fmt::Display| {
        Failure::new(
            FailureKind::Environment,
            format!("can't listen on port {port}: {error}"),
        )
        .hint("Give --port another number.")
    };
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port))
        .await
        .map_err(|error| failed(&error))?;
    let (port, mut random) = (
        listener
            .local_addr()
            .map_err(|error| failed(&error))?
            .port(),
        [0; 16],
    );
    getrandom::fill(&mut random).map_err(|error| Failure::new(FailureKind::Environment, error))?;
    let own = crate::sys::env::variable("RETREAD_UI_TOKEN");
    let token = own
        .clone()
        .unwrap_or_else(|| data_encoding::HEXLOWER.encode(&random));
    ready(format!(
        "http://127.0.0.1:{port}/#{}",
        if own.is_some() { "TOKEN" } else { &token }
    ));
    let dashboard = Arc::new(Dashboard {
        workspace,
        token,
        port,
        overview: Mutex::default(),
    });
    let routes = Router::new()
        .route("/", get(Html(include_str!("index.html"))))
        .route(
            "/app.js",
            get((
                [(header::CONTENT_TYPE, "text/javascript")],
                include_str!("app.js"),
            )),
        )
        .route(
            "/app.css",
            get((
                [(header::CONTENT_TYPE, "text/css")],
                [STYLE, include_str!("app.css")].concat(),
            )),
        )
        .route(
            "/api/state",
            get(async |State(dashboard): Shared| {
                Json(json!(lock(&dashboard.overview).state(&dashboard.workspace)))
            }),
        )
        .route("/api/run", post(run_now))
        .route("/api/heals", get(heals).post(decide))
        .route("/api/report/{routine}/{id}", get(report))
        .route(
            "/metrics",
            get(async |State(dashboard): Shared| {
                (
                    [(header::CONTENT_TYPE, "text/plain; version=0.0.4")],
                    lock(&dashboard.overview)
                        .state(&dashboard.workspace)
                        .metrics(),
                )
            }),
        )
        .layer(axum::middleware::from_fn_with_state(
            dashboard.clone(),
            guard,
        ))
        .with_state(dashboard);
    axum::serve(listener, routes)
        .await
        .map_err(|error| failed(&error))
}
