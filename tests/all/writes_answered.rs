//! A step has worked when the site has accepted its recorded write.

use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};

use async_tungstenite::tungstenite;
use serde_json::{Value, json};

use crate::harness::*;

const TYPE_AND_SAVE: &str = r#"
    - { fill: textbox "Note", with: Call Ada }
    - click: button "Save"
    "#;
const SIGN_IN: &str = r#"<h1>Sign in</h1><input type="password" aria-label="Password">"#;

/// A note whose Save button runs this script.
fn note(script: &str) -> String {
    format!(
        r#"<label>Note <input id="note"></label><button onclick="save()">Save</button>
        <p id="said"></p><script>
        const post = (path, data) => fetch(path, {{ method: 'POST', body: JSON.stringify(data) }});
        async function save() {{ const text = note.value; {script} }}
        </script>"#
    )
}

/// Records a page that says "Saved" whatever the reply is, and then has the site give this one.
fn run_answered_with(reply: Reply) -> Finished {
    let site = Site::with(&note(
        "await post('/notes', { text }); said.textContent = 'Saved';",
    ));
    site.reply("/notes", Reply::json(json!({ "id": 1, "errors": [] })));
    site.page("/login", SIGN_IN);
    let workspace = Workspace::played(&site, TYPE_AND_SAVE).with_short_timeout();
    site.reply("/notes", reply);
    workspace.run()
}

#[test]
fn a_reply_that_says_no_is_a_refusal_in_the_sites_words() {
    let replies = [
        Reply::json(json!({ "success": false, "message": "Too long" })),
        Reply::json(json!({ "data": { "save": { "userErrors": [{ "message": "Too long" }] } } })),
        Reply::json(json!({ "detail": "Too long" })).status(422),
    ];

    for reply in replies {
        let report = run_answered_with(reply).stopped("refused");
        assert_contains(text(&report["error"]["message"]), "\"Too long\"");
        assert_eq!(report["changed_data"], false);
    }
}

#[test]
fn a_servers_failure_may_have_changed_data() {
    let report = run_answered_with(Reply::html("").status(500)).stopped("site_down");

    assert_eq!(report["changed_data"], true);
}

#[test]
fn a_redirect_to_the_sign_in_is_no_success() {
    run_answered_with(Reply::redirect("/login")).failed("needs_sign_in");
}

#[test]
fn a_form_that_comes_back_with_a_complaint_makes_its_row_refused() {
    let site = Site::with(FORM);
    site.page(
        "/save",
        &format!(r#"<p role="alert">Customer is invalid</p>{FORM}"#),
    );
    let steps = FILL_AND_SAVE.replace("Acme", "\"${name}\"");
    let workspace = Workspace::with_settings("inputs: { name: }", &site, &steps);
    workspace.write("rows.csv", "name\nAda\n");

    for _ in 0..2 {
        let report = workspace
            .run_with(&["--each", "rows.csv"])
            .stopped("refused");
        assert_eq!(report["rows"][0]["status"], "refused");
        assert_contains(text(&report["rows"][0]["error"]), "Customer is invalid");
    }
    assert_eq!(site.posts().len(), 2);
}

#[test]
fn another_write_never_stands_in_for_the_recorded_one() {
    let site = Site::with(&note(
        "await post('/notes', { text }); said.textContent = 'Saved';",
    ));
    let workspace = Workspace::played(&site, TYPE_AND_SAVE).with_short_timeout();
    site.page(
        "/",
        &note("await post('/events', { name: 'click' }); said.textContent = 'Saved';"),
    );

    workspace.run().failed("no_effect");
}

#[test]
fn a_job_that_was_accepted_for_later_can_still_fail() {
    let site = Site::with(&note(
        "await post('/jobs', { text }); await fetch('/jobs/7'); await fetch('/inbox'); said.textContent = 'Over';",
    ));
    site.reply("/jobs", Reply::json(json!({ "id": 7 })).status(202));
    site.reply("/jobs/7", Reply::json(json!({ "state": "done" })));
    let workspace = Workspace::played(&site, TYPE_AND_SAVE).with_short_timeout();

    site.reply(
        "/inbox",
        Reply::json(json!({ "error": "Not about the job" })),
    );
    workspace.run().passed();

    site.reply("/jobs/7", Reply::json(json!({ "state": "failed" })));
    workspace.run().failed("refused");
}

#[test]
fn an_accepted_write_stays_a_change_when_the_next_is_refused() {
    let site = Site::with(&note(
        "await post('/numbers', {}); await post('/notes/7', { text }); said.textContent = 'Saved';",
    ));
    let workspace = Workspace::played(&site, TYPE_AND_SAVE).with_short_timeout();
    site.page(
        "/",
        &note("await post('/notes/7', { text }); await post('/notes/7/copies', { text });"),
    );
    site.reply("/notes/7/copies", Reply::html("").status(422));

    let report = workspace.run().stopped("refused");

    assert_eq!(report["changed_data"], true);
}

#[test]
fn a_page_that_moves_on_at_once_does_not_hide_a_refusal() {
    let site = Site::with(&note("post('/notes', { text }); location.href = '/done';"));
    site.page("/done", "<h1>Done</h1>");
    let workspace = Workspace::played(&site, TYPE_AND_SAVE).with_short_timeout();
    site.reply("/notes", Reply::html("").status(422));

    workspace.run().failed("refused");
}

#[test]
fn a_write_that_the_page_sends_again_by_itself_counts() {
    let site = Site::with(&note(
        "const { ok } = await post('/notes', { text });
        if (!ok) await post('/renew', {}).then(() => post('/notes', { text }));
        said.textContent = 'Saved';",
    ));
    let workspace = Workspace::played(&site, TYPE_AND_SAVE);
    let is_renewed = AtomicBool::new(false);
    site.route("/notes", move |_| {
        let status = if is_renewed.swap(true, SeqCst) {
            200
        } else {
            401
        };
        Reply::html("").status(status)
    });

    assert_eq!(workspace.run().passed()["changed_data"], true);
}

#[test]
fn red_words_in_place_of_the_recorded_message_are_no_success() {
    let form = r#"<h1>Notes</h1><form method="post" action="/notes">
        <label>Note <input name="note"></label><button>Save</button></form>"#;
    let site = Site::empty();
    let (flash, outcome) = (
        Arc::new(Mutex::new("")),
        Arc::new(Mutex::new("<p>It is noted</p>")),
    );
    let (shown, coming) = (flash.clone(), outcome.clone());
    site.route("/", move |_| {
        Reply::html(&format!(
            "{}{form}",
            std::mem::take(&mut *shown.lock().unwrap())
        ))
    });
    site.route("/notes", move |_| {
        *flash.lock().unwrap() = *coming.lock().unwrap();
        Reply::redirect("/")
    });
    let workspace = Workspace::played(&site, TYPE_AND_SAVE);

    *outcome.lock().unwrap() = r#"<p style="color: green">Notiert</p>"#;
    workspace.run().passed();
    *outcome.lock().unwrap() = r#"<p style="color: oklch(0.5 0.2 27)">Gesperrt</p>"#;
    workspace.run().failed("no_effect");
}

#[test]
fn a_fields_late_save_must_be_accepted_too() {
    let page = |event: &str| {
        format!(
            r#"<label>Note <input {event}="fetch('/notes', {{ method: 'POST', body: value }})"></label>
            <button onclick="this.textContent = 'Shown'">Show</button>"#
        )
    };
    let site = Site::with(&page("oninput"));
    let script = "- { fill: textbox \"Note\", with: Call Ada }\n- click: button \"Show\"";
    let workspace = Workspace::played(&site, script).with_short_timeout();
    site.page("/", &page("onblur"));
    workspace.run().passed();

    site.reply("/notes", Reply::html("").status(422));
    workspace.run().failed("refused");
}

#[test]
fn the_browser_stays_open_for_a_write_that_the_page_has_queued() {
    let site = Site::with(&note(
        "await post('/notes', { text }); said.textContent = 'Saved';",
    ));
    let workspace = Workspace::played(&site, TYPE_AND_SAVE);
    site.page(
        "/",
        &note("said.textContent = 'Saved'; setTimeout(() => post('/notes', { text }), 1500);"),
    );
    site.take_posts();

    workspace.run().passed();
    assert_eq!(site.posts(), [r#"/notes {"text":"Call Ada"}"#]);
}

#[test]
fn a_write_that_the_page_follows_with_a_navigation_still_arrives() {
    let site = Site::with(&note(
        "navigator.sendBeacon('/notes', text); location.href = '/done';",
    ));
    site.page("/done", "<h1>Done</h1>");

    let report = Workspace::with_steps(&site, TYPE_AND_SAVE).run().passed();

    site.await_posts(1);
    assert_eq!(report["changed_data"], true);
}

#[test]
fn an_http_steps_reply_that_says_no_is_a_refusal() {
    let site = Site::empty();
    site.reply("/add", Reply::json(json!({ "ok": false })));
    let job = format!(
        "steps: [{{ http: '{}/add', form: {{ a: b }} }}]",
        site.address
    );

    let report = Workspace::with_job(&job).run().stopped("refused");

    assert_eq!(report["changed_data"], false);
}

/// A socket that answers each message with the next of these replies. Gives its port.
fn socket_server(replies: mpsc::Receiver<Value>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten().flat_map(tungstenite::accept) {
            if socket.read().is_ok_and(|message| message.is_text())
                && let Ok(reply) = replies.recv()
            {
                let _ = socket.send(reply.to_string().into());
            }
        }
    });
    port
}

#[test]
fn a_save_over_a_websocket_is_recorded_as_a_change_and_can_be_refused() {
    let (replies, receiver) = mpsc::channel();
    let port = socket_server(receiver);
    let site = Site::with(&note(&format!(
        "const socket = new WebSocket('ws://127.0.0.1:{port}/live');
        socket.onopen = () => socket.send(JSON.stringify({{ text }}));
        socket.onmessage = () => said.textContent = 'Saved';"
    )));
    replies.send(json!({ "ok": true })).unwrap();
    let script = format!("{TYPE_AND_SAVE}- expect: text \"Saved\"\n");
    let workspace = Workspace::played(&site, &script).with_short_timeout();
    assert_contains(workspace.steps(), "changes: true");

    replies.send(json!({ "ok": false })).unwrap();
    workspace.run().failed("refused");
}

#[test]
fn a_write_that_has_moved_to_a_socket_is_known_by_its_operation() {
    let page = |action: &str| {
        format!(
            "<form method=post action=/bulk><button name=op value=mute>Mute</button></form>
             <p id=said></p><script>{action}</script>"
        )
    };
    let site = Site::with(&page(""));
    site.page("/bulk", "<p role=status>Muted</p>");
    let workspace = Workspace::played(&site, "- click: button").with_short_timeout();

    let (replies, receiver) = mpsc::channel();
    let port = socket_server(receiver);
    site.page(
        "/",
        &page(&format!(
            "document.forms[0].onsubmit = (event) => {{
                event.preventDefault();
                const socket = new WebSocket('ws://127.0.0.1:{port}/live');
                socket.onopen = () => socket.send(JSON.stringify({{ op: 'mute' }}));
                socket.onmessage = () => said.outerHTML = '<p role=status>Muted</p>';
            }};"
        )),
    );
    replies.send(json!({ "ok": true })).unwrap();
    assert_eq!(workspace.run().passed()["changed_data"], true);
}

#[test]
fn another_reply_is_no_success_unless_the_page_says_so() {
    let site = Site::with(&note(
        "const { bien } = await (await post('/notes', { text })).json();
        said.textContent = bien ? 'Guardada' : 'Cuaderno lleno';",
    ));
    site.reply("/notes", Reply::json(json!({ "bien": true })));
    let workspace = Workspace::played(&site, TYPE_AND_SAVE).with_short_timeout();
    site.reply("/notes", Reply::json(json!({ "bien": false })));

    workspace.run().failed("uncertain");
}

#[test]
fn a_form_that_leads_to_an_error_page_is_no_success() {
    let (site, workspace) = Workspace::redesigned(FORM);
    site.reply("/save", Reply::redirect("/oops"));
    site.page("/oops", "<h1>Something went wrong</h1>");

    workspace.run().failed("no_effect");
}

#[test]
fn a_beacon_from_the_page_that_was_left_keeps_no_step_waiting() {
    let site = Site::with(
        "<a href=/next>Next</a><script>onpagehide = () => navigator.sendBeacon('/left')</script>",
    );
    site.page("/next", "<h1>Second</h1>");

    Workspace::with_steps(&site, "- click: link \"Next\"")
        .with_short_timeout()
        .run()
        .passed();
}

#[test]
fn a_fresh_form_under_a_warning_about_something_else_may_have_been_stored() {
    let site = Site::with(FORM);
    site.page(
        "/save",
        &format!(r#"<p role="alert">Could not send the mail</p>{FORM}"#),
    );

    let report = Workspace::with_steps(&site, FILL_AND_SAVE)
        .run()
        .stopped("no_effect");

    assert_eq!(report["changed_data"], true);
}
