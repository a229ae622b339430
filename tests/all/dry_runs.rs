//! A dry run can't write, whatever the routine says and however the page sends.

use crate::harness::*;

/// The routine says that the click is harmless, and that the page is ready for it.
const HARMLESS_CLICK: &str = r#"
    - { fill: textbox "Note", with: Call Ada }
    - { click: button "Go", changes: false }
    "#;
const POST: &str = "fetch('/notes', { method: 'POST', body: 'Call Ada' })";

/// A page whose button is enabled once `ready` has resolved, and then runs `action`.
fn page(ready: &str, action: &str) -> String {
    format!(
        r#"<label>Note <input id="note"></label><button id="go" disabled>Go</button><script>
        Promise.resolve({ready}).then((it) => {{ go.disabled = false; go.onclick = () => {action}; }});
        </script>"#
    )
}

fn script(source: &str) -> Reply {
    Reply::of("text/javascript", source)
}

/// Checks that the write arrives and counts in a real run, and does not in a dry one.
#[track_caller]
fn assert_gated(site: &Site) {
    let steps = HARMLESS_CLICK.replace(", changes: false", "");
    let workspace = Workspace::with_steps(site, &format!("{steps}- expect: button \"Go\"\n"));
    let running = workspace.run();
    site.await_posts(1);
    assert_eq!(running.passed()["changed_data"], true);
    site.take_posts();

    let workspace = Workspace::with_steps(site, HARMLESS_CLICK);
    let report = workspace.run_with(&["--dry-run"]).passed();
    assert_eq!(report["steps"][2]["writes"][0]["status"], "not_sent");
    assert_eq!(report["changed_data"], false);
    assert_eq!(site.posts(), [""; 0]);
}

#[test]
fn a_beacon_is_gated() {
    assert_gated(&Site::with(&page(
        "0",
        "navigator.sendBeacon('/notes', note.value)",
    )));
}

#[test]
fn a_workers_write_is_gated() {
    let ready =
        "new Promise((done) => { const w = new Worker('/w.js'); w.onmessage = () => done(w); })";
    let site = Site::with(&page(ready, "it.postMessage(1)"));
    site.reply(
        "/w.js",
        script(&format!("onmessage = () => {POST}; postMessage(1);")),
    );

    assert_gated(&site);
}

#[test]
fn a_shared_workers_write_is_gated() {
    let ready = "new Promise((done) => { const { port } = new SharedWorker('/w.js'); port.onmessage = () => done(port); })";
    let site = Site::with(&page(ready, "it.postMessage(1)"));
    let worker = format!(
        "onconnect = ({{ ports: [port] }}) => {{ port.onmessage = () => {POST}; port.postMessage(1); }};"
    );
    site.reply("/w.js", script(&worker));

    assert_gated(&site);
}

#[test]
fn a_write_that_a_service_worker_passes_on_is_gated() {
    let ready = "new Promise((done) => {
        navigator.serviceWorker.oncontrollerchange = done;
        navigator.serviceWorker.register('/w.js');
    })";
    let site = Site::with(&page(ready, POST));
    let worker =
        "onactivate = () => clients.claim(); onfetch = (e) => e.respondWith(fetch(e.request));";
    site.reply("/w.js", script(worker));

    assert_gated(&site);
}

#[test]
fn a_form_that_a_service_worker_passes_on_is_answered_by_its_redirect() {
    let site = Site::with(
        "<form method=post action=/save><input name=note aria-label=Note>
         <button id=go disabled>Go</button></form><script>
         navigator.serviceWorker.oncontrollerchange = () => go.disabled = false;
         navigator.serviceWorker.register('/w.js');</script>",
    );
    let worker =
        "onactivate = () => clients.claim(); onfetch = (e) => e.respondWith(fetch(e.request));";
    site.reply("/w.js", script(worker));
    site.reply("/save", Reply::redirect("/done"));
    site.page("/done", "<h1>Saved</h1>");

    let steps = HARMLESS_CLICK.replace(", changes: false", "");
    let report = Workspace::with_steps(&site, &steps).run().passed();
    assert_eq!(report["changed_data"], true);
    assert_eq!(site.posts(), ["/save note=Call+Ada"]);
}

#[test]
fn a_write_from_another_sites_frame_is_gated() {
    let site = Site::empty();
    site.page(
        "/frame",
        &format!("<script>onmessage = () => {POST};</script>"),
    );
    let ready = format!(
        "new Promise((done) => {{
            const frame = document.body.appendChild(document.createElement('iframe'));
            frame.src = '{}/frame';
            frame.onload = () => done(frame.contentWindow);
        }})",
        site.other_address()
    );
    site.page("/", &page(&ready, "it.postMessage(1, '*')"));

    assert_gated(&site);
}

#[test]
fn a_beacon_that_the_closing_page_sends_is_dropped() {
    let site = Site::with(&page(
        "onpagehide = () => navigator.sendBeacon('/notes', note.value)",
        "0",
    ));

    Workspace::with_steps(&site, HARMLESS_CLICK)
        .run_with(&["--dry-run"])
        .passed();

    assert_eq!(site.posts(), [""; 0]);
}

#[test]
fn the_questions_at_an_address_go_while_its_write_does_not() {
    let call =
        |body: &str| format!("fetch('/hook', {{ method: 'POST', body: JSON.stringify({body}) }})");
    let site = Site::with(&page(
        &call("{ want: 'notes' }"),
        &call("{ add: note.value }"),
    ));
    let workspace = Workspace::played(&site, &HARMLESS_CLICK.replace(", changes: false", ""));
    assert_eq!(workspace.steps().matches("changes: true").count(), 1);
    site.take_posts();

    let report = workspace.run_with(&["--dry-run"]).passed();

    assert_eq!(site.posts(), [r#"/hook {"want":"notes"}"#]);
    assert_eq!(report["changed_data"], false);
}

#[test]
fn a_query_by_post_makes_no_step_changing() {
    let query = "fetch('/graphql', { method: 'POST', body: JSON.stringify({ query: '{ notes { id } }' }) })";
    let site = Site::with(&page("0", query));
    let workspace = Workspace::played(&site, &HARMLESS_CLICK.replace(", changes: false", ""));
    site.take_posts();

    assert_lacks(workspace.steps(), "changes: true");
    workspace.run_with(&["--dry-run"]).passed();
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn a_dropdowns_redraw_makes_no_step_changing() {
    let site = Site::with(
        r#"<form method="post" action="/save"><label>Country <select name="country"
        onchange="fetch('/form', { method: 'POST', body: new URLSearchParams(new FormData(form)) })">
        <option value="1">France</option><option value="2">Peru</option></select></label>
        <button>Save</button></form>"#,
    );
    let script = "- { select: combobox \"Country\", with: Peru }\n- click: button \"Save\"";
    let workspace = Workspace::played(&site, script);
    site.take_posts();

    assert_eq!(workspace.steps().matches("changes: true").count(), 1);
    workspace.run_with(&["--dry-run"]).passed();
    assert_eq!(site.posts(), ["/form country=2"]);
}

#[test]
fn a_step_that_is_called_a_sign_in_may_not_pay() {
    let site = Site::with(r#"<form method="post" action="/pay"><button>Go</button></form>"#);
    let workspace = Workspace::with_steps(&site, "- { click: button \"Go\", sign_in: true }");

    workspace.run_with(&["--dry-run"]).passed();

    assert_eq!(site.posts(), [""; 0]);
}
