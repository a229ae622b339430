//! The dashboard's server. It listens on loopback, serves one page, and answers that page's calls.
//!
//! | Module | Answers for |
//! |---|---|
//! | [`access`] | Who may ask |
//! | [`assets`] | The page itself, which the scripts in `page/` draw |
//! | [`desk`] | The inbox and the routines, and settling |
//! | [`routine`] | One routine's steps, schedule, history and keys |
//! | [`runs`], [`batches`] | Starting and stopping runs, and their reports |
//! | [`files`] | The files that runs have written |
//! | [`windows`] | Recording, fixing and signing in |
//! | [`api`] | The routes that other programs use, and Prometheus |

mod access;
mod api;
mod assets;
mod batches;
mod dashboard;
mod desk;
mod files;
mod metrics;
mod overview;
mod panel;
mod routine;
mod runs;
mod windows;
mod work;

use std::sync::Arc;

use access::Access;
use axum::middleware::from_fn_with_state;
use dashboard::Dashboard;
use tokio::net::TcpListener;
use tokio::sync::watch;
use work::Work;

use crate::app::alert::Courier;
use crate::app::daemon::Phase;
use crate::app::inbox::Lookout;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::workspace::Workspace;

pub struct Options {
    pub workspace: Workspace,
    pub port: u16,
    /// The running browser in which a person records, fixes and signs in.
    pub cdp: Option<String>,
    pub log: fn(String),
}

/// Serves the dashboard until it is told to end, and its runs have. `on_ready` gets its address,
/// with the token.
pub async fn serve(
    options: Options,
    phase: watch::Receiver<Phase>,
    on_ready: impl FnOnce(String),
) -> Outcome<()> {
    let port = options.port;
    let cannot_listen = |error: std::io::Error| {
        let message = format!("can't listen on port {port}: {error}");
        Failure::new(FailureKind::Environment, message).hint("Give --port another number.")
    };
    let listener = TcpListener::bind(("127.0.0.1", port))
        .await
        .map_err(cannot_listen)?;

    // With port 0, the system has chosen one.
    let bound_port = listener.local_addr().map_err(cannot_listen)?.port();
    let access = Arc::new(Access::new(bound_port)?);
    let courier = Courier::new(&options.workspace, options.log);
    let (work, working) = Work::new(phase);
    let lookout = Lookout::new(&options.workspace);
    // The history is read while the person is still opening the address.
    tokio::spawn({
        let lookout = lookout.clone();
        async move { lookout.look().await.map(drop) }
    });
    on_ready(access.address());

    let dashboard = Dashboard {
        workspace: options.workspace,
        lookout,
        access: access.clone(),
        work,
        panel: Default::default(),
        cdp: options.cdp,
    };
    let routes = assets::routes()
        .merge(api::routes())
        .merge(desk::routes())
        .merge(routine::routes())
        .merge(runs::routes())
        .merge(batches::routes())
        .merge(files::routes())
        .merge(windows::routes())
        .with_state(Arc::new(dashboard))
        .layer(from_fn_with_state(access, access::guard));

    tokio::select! {
        served = axum::serve(listener, routes) => served.map_err(cannot_listen),
        () = working => Ok(()),
        never = courier.keep_delivering() => match never {},
    }
}
