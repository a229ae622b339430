//! What a run leaves behind: its HTML report, JUnit XML, and its place in the history.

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
