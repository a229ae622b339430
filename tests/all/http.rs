//! `http` steps.

use serde_json::json;

use crate::harness::*;

const API_KEY: &str = "planted-key";

/// A routine in which `SITE` stands for the site's address, where no browser can be started.
fn without_browser(site: &Site, routine: &str) -> Workspace {
    Workspace::with_job(&routine.replace("SITE", &site.address)).with_env("CHROME", "/no/browser")
}

/// Fetches items with a secret header, posts a note about one, and saves them.
fn items() -> (Site, Workspace) {
    let site = Site::empty();
    let items = json!({ "data": { "items": [{ "id": 7, "name": "a\"b" }] } });
    site.reply("/api", Reply::json(items).header("set-cookie", "s=1"));

    let routine = "
        steps:
        - http: SITE/api
          headers: { X-Key: '${secrets.key}' }
          keep: { items: data.items, name: 'data.items[0].name' }
        - { http: SITE/note, json: { about: '${name}', n: 2 } }
        - { save: items.csv, from: items }
        ";
    let workspace = without_browser(&site, routine).with_env("RETREAD_SECRET_KEY", API_KEY);
    (site, workspace)
}

#[test]
fn a_secret_header_goes_only_to_the_server() {
    let (site, workspace) = items();
    workspace.run().passed();
    assert_eq!(site.received()[0].header("x-key"), API_KEY);
    workspace.assert_nowhere(API_KEY);
}

#[test]
fn a_replys_cookie_goes_with_the_next_request() {
    let (site, workspace) = items();
    workspace.run().passed();
    assert_eq!(site.received()[1].header("cookie"), "s=1");
}

#[test]
fn what_is_kept_from_a_reply_serves_later_steps() {
    let (site, workspace) = items();
    workspace.run().passed();
    assert_eq!(site.posts(), [r#"/note {"about":"a\"b","n":2}"#]);
    assert!(
        workspace
            .read("items.csv")
            .ends_with("id,name\n7,\"a\"\"b\"\n")
    );
}

#[test]
fn an_after_command_gets_the_runs_json() {
    let (_site, workspace) = items();
    let workspace = workspace.with_config("after: { job: [sh, -c, 'cat > got.json'] }");
    workspace.run().passed();
    assert_contains(workspace.read("got.json"), r#""status":"passed""#);
}

#[test]
fn a_secret_does_not_follow_a_redirect_to_another_origin() {
    let (site, workspace) = items();
    let elsewhere = Site::empty();
    site.reply("/api", Reply::redirect(&elsewhere.address));

    workspace.run().failed("no_effect");
    assert!(elsewhere.received().is_empty());
    workspace.assert_nowhere(API_KEY);
}

#[test]
fn a_request_has_the_browsers_cookies() {
    let site = Site::empty();
    site.reply("/", Reply::html("").header("set-cookie", "s=in; HttpOnly"));
    site.route("/api", |request| {
        Reply::json(json!({ "cookie": request.header("cookie") }))
    });

    let report = Workspace::with_steps(&site, "- { http: /api, keep: { sent: cookie } }")
        .run()
        .passed();
    assert_eq!(report["outputs"]["sent"], "s=in");
}

/// What the browser sends for a page, after an `http` step was answered with this `Set-Cookie`.
fn browsers_cookies_after(set_cookie: &str) -> String {
    let site = Site::empty();
    site.reply("/", Reply::html("").header("set-cookie", "old=1"));
    site.reply(
        "/api",
        Reply::json(json!({})).header("set-cookie", set_cookie),
    );
    site.page("/next", "");

    Workspace::with_steps(&site, "- http: /api\n- open: /next")
        .run()
        .passed();

    let mut received = site.received().into_iter();
    let page = received.find(|request| request.path == "/next").unwrap();
    page.header("cookie").to_owned()
}

#[test]
fn the_browser_gets_a_replys_cookie() {
    let sent = browsers_cookies_after("new=2; Domain=127.0.0.1; Max-Age=600; SameSite=Strict");
    assert_eq!(sent, "old=1; new=2");
}

#[test]
fn the_browser_loses_a_cookie_that_a_reply_expires() {
    assert_eq!(
        browsers_cookies_after("old=1; Expires=Thu, 01 Jan 1970 00:00:00 GMT"),
        ""
    );
}

const TOKEN: &str = "planted-31";

/// Fetches a token and pays with it, at a site whose redirects then lead to another origin.
fn pay_with_token() -> (Workspace, Finished) {
    let site = Site::empty();
    let elsewhere = Site::empty();
    site.reply("/token", Reply::json(json!({ "token": TOKEN })));
    site.reply("/pay", Reply::redirect("/again"));
    site.reply("/again", Reply::redirect(&elsewhere.address));

    let routine = "
        steps:
        - { http: SITE/token, keep: { token: token } }
        - { http: SITE/pay, form: { a: b }, headers: { Authorization: '${token}' } }
        ";
    let workspace = without_browser(&site, routine);
    let finished = workspace.run();
    (workspace, finished)
}

#[test]
fn a_request_that_was_redirected_counts_as_sent() {
    let (_, finished) = pay_with_token();
    assert_eq!(finished.json()["status"], "failed");
    assert_eq!(finished.json()["changed_data"], true);
}

#[test]
fn a_fetched_token_is_kept_secret() {
    let (workspace, _) = pay_with_token();
    workspace.assert_nowhere(TOKEN);
}
