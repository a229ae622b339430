//! The dashboard, worked by a routine, and who it answers.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::harness::*;

/// A workspace whose button has been renamed to something with markup in it.
fn redesigned() -> (Site, Workspace) {
    let (site, workspace) = Workspace::redesigned(&FORM.replace("Save", "Save &lt;i&gt;order"));
    (site, workspace.with_env("RETREAD_UI_TOKEN", "tok"))
}

/// Opens the workspace's dashboard, and takes these steps on it.
#[track_caller]
fn visit(workspace: &Workspace, steps: &str) {
    let (_dashboard, host) = workspace.start_dashboard();
    let steps = dedent(steps);
    let routine = format!("timeout: 60s\nsteps:\n- open: http://{host}/#tok\n{steps}");
    Workspace::with_job(&routine).run().passed();
}

#[test]
fn a_routine_is_run_from_the_dashboard() {
    let (site, workspace) = redesigned();
    visit(
        &workspace,
        r#"
        - { click: button "Run now", in: row "job" }
        - expect: 'text "click: button \"Save <i>order\""'
        - click: button "Report"
        - { expect: heading "Steps", frame: Report }
        - click: button "Close"
        "#,
    );
    assert_eq!(site.posts(), ["/save customer=Acme"]);
}

#[test]
fn a_heal_is_accepted_from_the_dashboard() {
    let (_site, workspace) = redesigned();
    workspace.run().passed();
    visit(
        &workspace,
        r#"
        - click: button "Accept"
        - { expect: heading "Heals to review", absent: true }
        "#,
    );
    assert_contains(workspace.steps(), "Save <i>order");
}

const TOKEN: &str = "Authorization: Bearer tok";

/// A new dashboard's whole reply to `GET /metrics` with these headers. `OWN` is its own host.
fn get_metrics(headers: &[&str]) -> String {
    let workspace = Workspace::with_steps(&Site::empty(), "").with_env("RETREAD_UI_TOKEN", "tok");
    let (_dashboard, host) = workspace.start_dashboard();
    let headers = headers.join("\r\n").replace("OWN", &host);

    let mut stream = TcpStream::connect(&host).unwrap();
    write!(
        stream,
        "GET /metrics HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n"
    )
    .unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

#[track_caller]
fn assert_status(status: u16, headers: &[&str]) {
    let reply = get_metrics(headers);
    assert!(reply.starts_with(&format!("HTTP/1.1 {status}")), "{reply}");
}

#[test]
fn the_token_opens_the_metrics() {
    assert_contains(
        get_metrics(&["Host: OWN", TOKEN]),
        r#"retread_routine_valid{routine="job"} 1"#,
    );
}

#[test]
fn a_request_without_the_whole_token_is_refused() {
    assert_status(401, &["Host: OWN"]);
    assert_status(401, &["Host: OWN", "Authorization: Bearer to"]);
}

#[test]
fn a_request_for_another_host_is_refused() {
    assert_status(403, &["Host: other.example", TOKEN]);
}

#[test]
fn a_request_from_another_origin_is_refused() {
    assert_status(403, &["Host: OWN", TOKEN, "Origin: http://other.example"]);
}
