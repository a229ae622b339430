//! The dashboard's server. It listens on loopback, serves one page, and answers that page's calls.
//!
//! [`access`] decides who may ask, and [`api`] answers. `app.js` draws the page.

mod access;
mod api;
mod metrics;
mod overview;

use std::sync::Arc;

use access::Access;
use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::from_fn_with_state;
use axum::response::Html;
use axum::routing::get;
use tokio::net::TcpListener;

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::history::STYLE;
use crate::store::workspace::Workspace;

/// Serves the dashboard for ever. `on_ready` gets its address, with the token.
pub async fn serve(workspace: Workspace, port: u16, on_ready: impl FnOnce(String)) -> Outcome<()> {
    let cannot_listen = |error: std::io::Error| {
        let message = format!("can't listen on port {port}: {error}");
        Failure::new(FailureKind::Environment, message).hint("Give --port another number.")
    };
    let listener = TcpListener::bind(("127.0.0.1", port))
        .await
        .map_err(cannot_listen)?;

    // With port 0, the system has chosen one.
    let bound_port = listener.local_addr().map_err(cannot_listen)?.port();
    let access = Access::new(bound_port)?;
    on_ready(access.address());

    let routes = static_files()
        .merge(api::routes(workspace))
        .layer(from_fn_with_state(Arc::new(access), access::guard));
    axum::serve(listener, routes).await.map_err(cannot_listen)
}

fn static_files() -> Router {
    let script = ([(CONTENT_TYPE, "text/javascript")], include_str!("app.js"));
    let css = [STYLE, include_str!("app.css")].concat();

    Router::new()
        .route("/", get(Html(include_str!("index.html"))))
        .route("/app.js", get(script))
        .route("/app.css", get(([(CONTENT_TYPE, "text/css")], css)))
}
