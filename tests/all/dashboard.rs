//! The dashboard, worked by a routine.

use std::io::{Read, Write};

use crate::harness::*;

/// Starts the dashboard, and gives its host and port.
fn serve(workspace: &Workspace) -> (Running, String) {
    let mut ui = workspace.start(&["ui", "--port", "0"]);
    ui.says("/#");
    let host = ui
        .stderr()
        .split("http://")
        .nth(1)
        .unwrap()
        .split('/')
        .next()
        .unwrap()
        .to_owned();
    (ui, host)
}

#[test]
fn a_routine_runs_another_from_the_dashboard_and_accepts_its_heal() {
    let (site, workspace) =
        crate::healing::redesigned(&FORM.replace("Save", "Save &lt;i&gt;order"));
    let (workspace, visitor) = (
        workspace.with_env("RETREAD_UI_TOKEN", "tok"),
        Workspace::empty(),
    );
    let (_ui, host) = serve(&workspace);
    visitor.write(
        "routines/job.yaml",
        format!(
            r#"retread: 1
timeout: 60s
steps:
- open: http://{host}/#tok
- {{ click: button "Run now", in: row "job" }}
- expect: 'text "click: button \"Save <i>order\""'
- click: button "Report"
- {{ expect: heading "Steps", frame: Report }}
- click: button "Close"
- click: button "Accept"
- {{ expect: heading "Heals to review", absent: true }}"#
        ),
    );
    visitor.run().passed();
    assert_eq!(site.posts(), ["/save customer=Acme"]);
    assert!(workspace.steps().contains("Save <i>order"));
}

#[test]
fn only_its_own_host_and_origin_with_the_token_are_answered() {
    let workspace = Workspace::with_steps(&Site::empty(), "").with_env("RETREAD_UI_TOKEN", "tok");
    let (_ui, own) = serve(&workspace);
    let get = |host: &str, more: &str| {
        let (mut stream, mut reply) = (std::net::TcpStream::connect(&own).unwrap(), String::new());
        write!(
            stream,
            "GET /metrics HTTP/1.1\r\nHost: {host}\r\n{more}Connection: close\r\n\r\n"
        )
        .unwrap();
        stream.read_to_string(&mut reply).unwrap();
        reply
    };
    let token = "Authorization: Bearer tok\r\n";
    assert!(get(&own, token).contains("retread_routine_valid{routine=\"job\"} 1"));
    assert!(
        get(&own, "").starts_with("HTTP/1.1 401")
            && get(&own, "Authorization: Bearer to\r\n").starts_with("HTTP/1.1 401")
    );
    assert!(
        get("other.example", token).starts_with("HTTP/1.1 403")
            && get(&own, &format!("{token}Origin: http://other.example\r\n"))
                .starts_with("HTTP/1.1 403")
    );
}
