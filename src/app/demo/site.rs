//! A small billing portal on loopback, which can change its design.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::{io, mem};

use axum::Router;
use axum::extract::{Form, Query, State};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use tokio::net::TcpListener;
use tokio::task::AbortHandle;

use super::pages::{self, ARCHIVE_PAGES, BLANK_PDF, Design, HtmlPage, Notice};
use crate::sys::sync::lock;

/// The one account's password.
pub const PASSWORD: &str = "open-sesame-42";
const SIGNED_IN_COOKIE: &str = "demo=in";
/// Expenses' references count on from this.
const REFERENCE_BASE: usize = 100;

#[derive(Default)]
struct SiteState {
    design: Design,
    /// Each decision and expense that the server has received.
    received: Vec<String>,
}

type SharedState = Arc<Mutex<SiteState>>;
type Fields = HashMap<String, String>;

/// The running portal. Dropping it stops it.
pub struct Site {
    /// Its origin.
    pub address: String,
    state: SharedState,
    server: AbortHandle,
}

impl Site {
    /// Serves the portal on loopback. Port 0 takes any free one.
    pub async fn start(port: u16) -> io::Result<Self> {
        let state = SharedState::default();
        let routes = Router::new()
            .route("/", get(sign_in_form).post(sign_in))
            .route("/invoices", get(invoices))
            .route("/decide", post(decide))
            .route("/archive", get(archive))
            .route("/pdf", get(pdf))
            .route("/expenses", get(expense_form).post(add_expense))
            .with_state(state.clone());

        let listener = TcpListener::bind(("127.0.0.1", port)).await?;
        let address = format!("http://{}", listener.local_addr()?);
        let server = tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(Self {
            address,
            state,
            server: server.abort_handle(),
        })
    }

    /// Changes its markup, wording and order.
    pub fn redesign(&self) {
        lock(&self.state).design = Design::New;
    }

    /// The decisions and expenses that it has received since it was last asked.
    pub fn take_decisions(&self) -> Vec<String> {
        mem::take(&mut lock(&self.state).received)
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.abort();
    }
}

fn is_signed_in(headers: &HeaderMap) -> bool {
    let cookies = headers.get(header::COOKIE);
    let cookies = cookies.and_then(|value| value.to_str().ok());
    cookies.is_some_and(|cookies| cookies.contains(SIGNED_IN_COOKIE))
}

async fn sign_in_form(State(state): State<SharedState>, Query(query): Query<Fields>) -> HtmlPage {
    let notice = query
        .contains_key("refused")
        .then_some(Notice::SignInRefused);
    pages::sign_in(lock(&state).design, notice)
}

async fn sign_in(Form(fields): Form<Fields>) -> Response {
    if fields.get("password").map(String::as_str) != Some(PASSWORD) {
        return Redirect::to("/?refused").into_response();
    }

    let cookie = format!("{SIGNED_IN_COOKIE}; HttpOnly; SameSite=Strict");
    ([(header::SET_COOKIE, cookie)], Redirect::to("/invoices")).into_response()
}

async fn invoices(
    State(state): State<SharedState>,
    Query(query): Query<Fields>,
    headers: HeaderMap,
) -> Response {
    if !is_signed_in(&headers) {
        return Redirect::to("/").into_response();
    }

    let notice = query.contains_key("saved").then_some(Notice::DecisionSaved);
    pages::invoices(lock(&state).design, notice).into_response()
}

async fn decide(
    State(state): State<SharedState>,
    headers: HeaderMap,
    Form(fields): Form<Fields>,
) -> Redirect {
    if is_signed_in(&headers)
        && let Some(invoice) = fields.get("invoice")
        && let Some(decision) = fields.get("do")
    {
        lock(&state).received.push(format!("{invoice} {decision}"));
    }
    Redirect::to("/invoices?saved")
}

async fn archive(
    State(state): State<SharedState>,
    Query(query): Query<Fields>,
    headers: HeaderMap,
) -> Response {
    if !is_signed_in(&headers) {
        return Redirect::to("/").into_response();
    }

    let asked_for: Option<usize> = query.get("page").and_then(|page| page.parse().ok());
    let page_number = asked_for.unwrap_or(1).clamp(1, ARCHIVE_PAGES);
    pages::archive(lock(&state).design, page_number).into_response()
}

async fn pdf() -> impl IntoResponse {
    let disposition = "attachment; filename=invoice.pdf";
    let headers = [
        (header::CONTENT_TYPE, "application/pdf"),
        (header::CONTENT_DISPOSITION, disposition),
    ];
    (headers, BLANK_PDF)
}

async fn expense_form(State(state): State<SharedState>) -> HtmlPage {
    pages::expense_form(lock(&state).design)
}

async fn add_expense(State(state): State<SharedState>, Form(fields): Form<Fields>) -> HtmlPage {
    let value_of = |name| fields.get(name).map_or("", String::as_str);
    let expense = ["description", "amount", "date"].map(value_of).join(" ");

    let mut state = lock(&state);
    state.received.push(expense);
    pages::expense_added(state.design, REFERENCE_BASE + state.received.len())
}
