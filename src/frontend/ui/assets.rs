//! The page, its styles and its scripts, all of which are in the binary.

use axum::http::header::CONTENT_TYPE;
use axum::response::Html;
use axum::routing::get;

use super::dashboard::Routes;
use crate::store::history::STYLE;

macro_rules! modules {
    ($($name:literal),*) => {
        [$((concat!("/page/", $name, ".js"), include_str!(concat!("page/", $name, ".js")))),*]
    };
}

/// `app.js` imports these, each under its path.
const MODULES: &[(&str, &str)] = &modules!(
    "clicks", "dialog", "dom", "front", "inbox", "report", "routine", "run_form", "schedule",
    "server", "sheet", "state", "toasts", "windows", "words"
);

pub fn routes() -> Routes {
    let page = get(Html(include_str!("index.html")));
    let script = |source: &'static str| get(([(CONTENT_TYPE, "text/javascript")], source));
    let css = [STYLE, include_str!("app.css")].concat();

    let mut routes = Routes::new()
        .route("/", page.clone())
        .route("/routines/{name}", page.clone())
        .route("/routines/{name}/runs/{id}", page)
        .route("/app.js", script(include_str!("app.js")))
        .route("/app.css", get(([(CONTENT_TYPE, "text/css")], css)));
    for (path, source) in MODULES {
        routes = routes.route(path, script(source));
    }
    routes
}
