//! What a run leaves behind: its HTML report, JUnit XML, and its place in the history.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustix::process::{Pid, Signal, kill_process};

use crate::harness::*;

/// A run that heals to a button with markup in its name, and then gets a server error.
fn report_of_heal_and_failure() -> String {
    let (site, workspace) = Workspace::redesigned(&FORM.replace("Save", "Save &lt;img src=x&gt;"));
    let broken = Reply::html("<script>console.error('<b>broke')</script>").status(500);
    site.reply("/save", broken);

    let report = workspace.run().json();
    workspace.read(text(&report["page"]))
}

#[test]
fn a_report_shows_what_happened_with_pictures() {
    let page = report_of_heal_and_failure();
    for part in ["data:image/jpeg", "data:image/png", "status 500"] {
        assert_contains(&page, part);
    }
}

#[test]
fn a_report_keeps_a_pages_text_as_text() {
    let page = report_of_heal_and_failure();
    assert_contains(&page, "Save &lt;img");
    assert_lacks(&page, "<img src=x");
}

/// The contents of a page's `data:` addresses of this type.
fn embedded(page: &str, media_type: &str) -> Vec<String> {
    let prefix = format!("data:{media_type};base64,");
    let parts = page.split(&prefix).skip(1);
    let decode = |part: &str| {
        BASE64_STANDARD
            .decode(part.split('"').next().unwrap())
            .unwrap()
    };
    parts
        .map(|part| String::from_utf8(decode(part)).unwrap())
        .collect()
}

#[test]
fn a_failed_run_shows_its_way_there_with_no_secret_in_it() {
    let site = Site::with("<p>Your code is <b>tulip-</b>4417 <a href=/next>Onwards</a>");
    let far_down = "<h1>Order</h1><p style=margin-top:3000px><button disabled>Save</button>";
    let tells_when_seen = "<script>onscroll = () => new Image().src = '/scrolled'</script>";
    site.page("/next", &format!("{far_down}{tells_when_seen}"));
    let steps = r#"
        - click: link "Onwards"
        - { click: button "Save", timeout: 1s }
        - { fill: textbox "Code", with: '${secrets.code}' }
    "#;
    let workspace =
        Workspace::with_steps(&site, steps).with_env("RETREAD_SECRET_CODE", "tulip-4417");

    let report = workspace.run().stopped("target_blocked");
    let page = workspace.read(text(&report["page"]));
    let sketches = embedded(&page, "image/svg+xml");
    assert_eq!(sketches.len(), 1);
    assert_contains(&sketches[0], "class=\"subject\"");
    assert_lacks(&sketches[0], "tulip");
    assert_contains(&page, "target outlined");
    until("the target is brought into view", || {
        site.received()
            .iter()
            .any(|request| request.path == "/scrolled")
    });
}

#[test]
fn a_report_has_a_long_output_whole_and_as_csv() {
    let site = Site::empty();
    let bills: Vec<_> = (0..500)
        .map(|id| serde_json::json!({ "id": format!("B-{id}") }))
        .collect();
    site.reply("/", Reply::json(bills.into()));
    let workspace = Workspace::with_job(&format!(
        "steps: [{{ http: {}/, as: bills }}]",
        site.address
    ));

    let page = workspace.read(text(&workspace.run().passed()["page"]));
    assert_contains(&page, "<td>B-499</td>");
    assert_eq!(embedded(&page, "text/csv")[0].lines().count(), 501);
}

#[test]
fn a_killed_browser_ends_the_run_however_long_its_step_may_wait() {
    let site = Site::with(FORM);
    let _gate = site.hold("/save", Reply::html(""));
    let workspace = Workspace::with_settings("timeout: 1h", &site, FILL_AND_SAVE);
    let running = workspace.start(&["run", "job", "--json"]);
    site.await_posts(1);

    for id in workspace.browsers() {
        // The browser's other processes end with the first.
        let _ = kill_process(Pid::from_raw(id).unwrap(), Signal::KILL);
    }
    assert_eq!(running.wait().failed("environment")["step"], 3);
    assert_eq!(workspace.inbox()[0]["sent"]["request"], "POST /save");
}

/// A routine whose one request fails.
fn failing(site: &Site) -> Workspace {
    site.reply("/", Reply::html("").status(500));
    Workspace::with_job(&format!("steps: [{{ http: {}/ }}]", site.address))
}

#[test]
fn junit_counts_a_failed_run() {
    let site = Site::empty();
    let workspace = failing(&site);
    workspace
        .run_with(&["--junit", "out.xml"])
        .failed("site_down");
    assert_contains(workspace.read("out.xml"), r#"failures="1""#);
}

#[test]
fn the_history_is_filtered_by_status() {
    let site = Site::empty();
    let workspace = failing(&site);
    workspace.run().failed("site_down");

    assert_eq!(
        workspace
            .retread(&["history", "--status", "passed"])
            .ok()
            .stdout,
        ""
    );
    assert_contains(
        workspace
            .retread(&["history", "--status", "failed"])
            .ok()
            .stdout,
        "job",
    );
}
