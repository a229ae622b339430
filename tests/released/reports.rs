//! `run --json`, exit codes, and the entries of `runs/history/`.

use serde_json::json;

use crate::cache::renamed_form;
use crate::golden;
use crate::harness::*;

#[track_caller]
fn assert_reports(name: &str, code: i32, site: &Site, finished: &Finished) {
    assert_eq!(finished.code, Some(code), "{}", finished.output());
    golden::check_for_site(name, site, &finished.stdout);
}

/// Puts the release's entry of a healed run into the history. Returns the run's id.
pub fn add_released_entry(workspace: &Workspace) -> String {
    let entry = golden::read_json("history-entry.json");
    let id = text(&entry["id"]);
    workspace.write(&format!("runs/history/job/{id}.json"), entry.to_string());
    id.to_owned()
}

#[test]
fn a_passed_run() {
    let site = Site::with("<output aria-label=Due>42.50</output><a href=/file>Export</a>");
    let file = Reply::of("text/csv", "a,b").header("content-disposition", "attachment");
    site.reply("/file", file);
    let workspace = Workspace::with_steps(
        &site,
        r#"
        - { read: status "Due", as: due }
        - { click: button "Gone", optional: true }
        - { click: link "Export", then: { download: export.csv } }
        "#,
    );
    assert_reports("run-passed.json", 0, &site, &workspace.run());
}

#[test]
fn a_healed_run() {
    let site = Site::with(&renamed_form());
    assert_reports(
        "run-healed.json",
        0,
        &site,
        &golden::recorded_workspace(&site).run(),
    );
}

#[test]
fn a_failed_run() {
    let site = Site::with(&FORM.replace("Save", "Delete"));
    site.reply("/favicon.ico", Reply::of("image/x-icon", ""));
    let workspace = golden::recorded_workspace(&site).with_short_timeout();
    assert_reports("run-failed.json", 1, &site, &workspace.run());
}

#[test]
fn an_invalid_routine() {
    let site = Site::empty();
    let workspace = Workspace::with_steps(&site, "- clik: button");
    assert_reports("run-invalid.json", 2, &site, &workspace.run());
}

#[test]
fn a_missing_input() {
    let site = Site::empty();
    let workspace = Workspace::with_settings("inputs: { customer: }", &site, "");
    assert_reports("run-usage.json", 2, &site, &workspace.run());
}

#[test]
fn a_missing_browser() {
    let site = Site::empty();
    let workspace = Workspace::with_steps(&site, "").with_env("CHROME", "no-such-browser");
    assert_reports("run-environment.json", 3, &site, &workspace.run());
}

#[test]
fn every_kind_of_failure_keeps_its_name_and_exit_code() {
    let released = golden::parse(&golden::fixture("exit-codes.json"));
    for (name, code) in released.as_object().unwrap() {
        let kind: retread::FailureKind = serde_json::from_value(json!(name)).unwrap();
        assert_eq!(*code, kind.exit_code(), "{name}");
    }
}

#[test]
fn a_history_entry_is_written() {
    let site = Site::with(&renamed_form());
    let workspace = golden::recorded_workspace(&site).with_clock("2031-05-01T12:00:00Z", 1);
    let report = workspace.run().passed();

    let entry = workspace.read(&text(&report["page"]).replace(".html", ".json"));
    golden::check_for_site("history-entry.json", &site, &entry);
}

#[test]
fn a_history_entry_is_read() {
    let workspace = golden::recorded_workspace(&Site::empty());
    add_released_entry(&workspace);

    let listed = workspace.retread(&["history", "--json"]).ok().json();
    assert_eq!(list(&listed).len(), 1);
    golden::check("history-entry.json", &listed[0]);
}
