//! A small billing portal on loopback, in two designs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::{Form, Query, State};
use axum::http::{HeaderMap, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};

use crate::sys::sync::lock;

/// The one account's password.
pub const PASSWORD: &str = "open-sesame-42";
const INVOICES: [(&str, &str, &str); 3] = [
    ("INV-2031", "Juniper Bakery", "€420.00"),
    ("INV-2032", "Quarry Cycles", "€1,180.00"),
    ("INV-2033", "Quarry Cycles", "€1,180.00"),
];

const ARCHIVE_PAGES: usize = 3;
const ARCHIVE_ROWS: usize = 2;

#[derive(Default)]
struct Books {
    redesigned: bool,
    /// Each decision and expense that the server has received.
    decisions: Vec<String>,
}

type Shared = Arc<Mutex<Books>>;
type Fields = HashMap<String, String>;

/// The running portal. Dropping it stops it.
pub struct Site {
    /// Its origin.
    pub address: String,
    books: Shared,
    server: tokio::task::AbortHandle,
}

fn page(books: &Books, title: &str, content: &str) -> Response {
    let design = if books.redesigned { "new" } else { "old" };
    Html(
        include_str!("site.html")
            .replace("{{title}}", title)
            .replace("{{design}}", design)
            .replace("{{content}}", content),
    )
    .into_response()
}

async fn front(State(books): State<Shared>, Query(query): Query<Fields>) -> Response {
    let books = lock(&books);
    let (email, submit) = if books.redesigned {
        ("Work email", "Log in")
    } else {
        ("Email", "Sign in")
    };
    let refusal = if query.contains_key("refused") {
        r#"<p role="alert">Wrong email or password.</p>"#
    } else {
        ""
    };
    let form = format!(
        r#"{refusal}<form method="post"><label>{email} <input name="email"></label><label>Password <input name="password" type="password"></label><button>{submit}</button></form>"#
    );
    page(&books, "Welcome", &form)
}

async fn sign_in(Form(fields): Form<Fields>) -> Response {
    if fields
        .get("password")
        .is_none_or(|password| password != PASSWORD)
    {
        return Redirect::to("/?refused").into_response();
    }
    (
        [(header::SET_COOKIE, "demo=in; HttpOnly; SameSite=Strict")],
        Redirect::to("/invoices"),
    )
        .into_response()
}

fn is_signed_in(headers: &HeaderMap) -> bool {
    headers.get(header::COOKIE).is_some_and(|cookies| {
        cookies
            .to_str()
            .is_ok_and(|cookies| cookies.contains("demo=in"))
    })
}

async fn invoices(
    State(books): State<Shared>,
    Query(query): Query<Fields>,
    headers: HeaderMap,
) -> Response {
    if !is_signed_in(&headers) {
        return Redirect::to("/").into_response();
    }
    let books = lock(&books);
    let form = |number: &str, buttons: &str| {
        format!(
            r#"<form method="post" action="/decide"><input type="hidden" name="invoice" value="{number}">{buttons}</form>"#
        )
    };
    let list = if books.redesigned {
        let buttons = r#"<button name="do" value="rejected">Reject invoice</button> <button name="do" value="approved">Approve invoice</button>"#;
        INVOICES
            .iter()
            .rev()
            .map(|(number, customer, amount)| {
                format!(
                    "<article><b>{number}</b><span>{customer}</span><span>{amount}</span>{}</article>",
                    form(number, buttons)
                )
            })
            .collect()
    } else {
        let buttons = r#"<button name="do" value="approved">Approve</button> <button name="do" value="rejected">Reject</button>"#;
        let rows: String = INVOICES
            .iter()
            .map(|(number, customer, amount)| {
                format!(
                    "<tr><td>{number}<td>{customer}<td>{amount}<td>{}",
                    form(number, buttons)
                )
            })
            .collect();
        format!("<table><thead><tr><th>Invoice<th>Customer<th>Amount<th><tbody>{rows}</table>")
    };
    page(
        &books,
        "Invoices",
        &format!(
            "{}{list}",
            if query.contains_key("saved") {
                r#"<p role="status">Your decision was saved.</p>"#
            } else {
                ""
            }
        ),
    )
}

/// Older invoices, a few on each page.
async fn archive(
    State(books): State<Shared>,
    Query(query): Query<Fields>,
    headers: HeaderMap,
) -> Response {
    if !is_signed_in(&headers) {
        return Redirect::to("/").into_response();
    }
    let (number, rows) = (
        query
            .get("page")
            .and_then(|page| page.parse().ok())
            .unwrap_or(1_usize)
            .clamp(1, ARCHIVE_PAGES),
        0..ARCHIVE_ROWS,
    );
    let row = |row: usize| {
        let invoice = 2001 + (number - 1) * ARCHIVE_ROWS + row;
        format!(
            r#"<tr><td>INV-{invoice}<td>{}<td>€{}.00<td><a href="/pdf?{invoice}">PDF</a>"#,
            INVOICES[row % 2].1,
            invoice % 7 * 130 + 90
        )
    };
    let next = if number < ARCHIVE_PAGES {
        format!(r#"<p><a href="/archive?page={}">Next</a>"#, number + 1)
    } else {
        String::new()
    };
    page(
        &lock(&books),
        "Archive",
        &format!(
            "<table><thead><tr><th>Invoice<th>Customer<th>Amount<th><tbody>{}</table>{next}",
            rows.map(row).collect::<String>()
        ),
    )
}

async fn pdf() -> impl IntoResponse {
    let blank = "%PDF-1.1\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n\
            3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n";
    (
        [
            (header::CONTENT_TYPE, "application/pdf"),
            (
                header::CONTENT_DISPOSITION,
                "attachment; filename=invoice.pdf",
            ),
        ],
        blank,
    )
}

async fn expense_form(State(books): State<Shared>) -> Response {
    let form = r#"<form method="post"><label>Description <input name="description" required></label><label>Amount <input name="amount" required></label>
            <label>Date <input name="date" placeholder="DD.MM.YYYY" required></label><button>Add expense</button></form>"#;
    page(&lock(&books), "New expense", form)
}

async fn add_expense(State(books): State<Shared>, Form(fields): Form<Fields>) -> Response {
    let mut books = lock(&books);
    books.decisions.push(
        ["description", "amount", "date"]
            .map(|name| fields.get(name).map_or("", String::as_str))
            .join(" "),
    );
    page(
        &books,
        "Expense added",
        &format!(
            r#"<p role="status">Its reference is EXP-{}.</p>"#,
            100 + books.decisions.len()
        ),
    )
}

async fn decide(
    State(books): State<Shared>,
    headers: HeaderMap,
    Form(fields): Form<Fields>,
) -> Redirect {
    if let (Some(invoice), Some(decision), true) = (
        fields.get("invoice"),
        fields.get("do"),
        is_signed_in(&headers),
    ) {
        lock(&books).decisions.push(format!("{invoice} {decision}"));
    }
    Redirect::to("/invoices?saved")
}

impl Site {
    /// Serves the portal on loopback. Port 0 takes any free one.
    pub async fn start(port: u16) -> std::io::Result<Self> {
        let books = Shared::default();
        let routes = axum::Router::new()
            .route("/", get(front).post(sign_in))
            .route("/invoices", get(invoices))
            .route("/decide", post(decide))
            .route("/archive", get(archive))
            .route("/pdf", get(pdf))
            .route("/expenses", get(expense_form).post(add_expense))
            .with_state(books.clone());
        let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
        let address = format!("http://{}", listener.local_addr()?);
        Ok(Self {
            address,
            books,
            server: tokio::spawn(axum::serve(listener, routes).into_future()).abort_handle(),
        })
    }

    /// Changes its markup, wording and order.
    pub fn redesign(&self) {
        lock(&self.books).redesigned = true;
    }

    /// The decisions that it has received since it was last asked.
    pub fn take_decisions(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.books).decisions)
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.abort();
    }
}
