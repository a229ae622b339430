//! Whose the keys of finished work are, and what keeps them from being lost.

use std::fs;

use crate::harness::*;

const APPROVE_NEW: &str = r#"
    - for_each: row
      only_new: ${row.Number}
      steps: [{ click: button "Approve" }]
    - expect: heading "Invoices"
    "#;
const KEY_FILE: &str = "runs/keys/job.jsonl";

fn show(site: &Site, numbers: &[&str]) {
    site.page("/", &invoices(numbers, "Approve"));
    site.reply("/approve", Reply::redirect("/"));
}

/// A loop that has approved INV-1.
fn after_a_run() -> (Site, Workspace) {
    let site = Site::empty();
    show(&site, &["INV-1"]);
    let workspace = Workspace::with_steps(&site, APPROVE_NEW);
    workspace.run().passed();
    assert_eq!(site.take_posts(), ["/approve id=INV-1"]);
    (site, workspace)
}

/// A routine that posts each row of `rows.csv`.
fn batch() -> (Site, Workspace) {
    let site = Site::empty();
    let workspace = Workspace::with_job(&format!(
        "inputs: {{ name: }}\nsteps: [{{ http: '{}/add', form: {{ name: '${{name}}' }} }}]",
        site.address
    ));
    workspace.write("rows.csv", "name\nAda\n");
    (site, workspace)
}

#[test]
fn each_profile_has_its_own_keys() {
    let (site, workspace) = after_a_run();
    for _ in 0..2 {
        workspace.run_with(&["--profile", "south"]).passed();
    }
    assert_eq!(site.posts(), ["/approve id=INV-1"]);
}

#[test]
fn a_routine_of_the_same_file_name_has_its_own_keys() {
    let (site, workspace) = after_a_run();
    workspace.write("other/job.yaml", workspace.read(JOB));

    workspace.retread(&["run", "other/job.yaml"]).ok();
    assert_eq!(site.posts(), ["/approve id=INV-1"]);
}

#[test]
fn each_profile_and_path_has_its_own_finished_rows() {
    let (site, workspace) = batch();
    workspace.write("other/job.yaml", workspace.read(JOB));

    for whose in [
        &["job"][..],
        &["job", "--profile", "south"],
        &["other/job.yaml"],
    ] {
        let command = [&["run", "--each", "rows.csv"], whose].concat();
        workspace.retread(&command).ok();
        workspace.retread(&command).ok();
        assert_eq!(site.take_posts(), ["/add name=Ada"], "{whose:?}");
    }
}

#[test]
fn keys_move_with_their_workspace() {
    let (site, workspace) = batch();
    workspace.run_with(&["--each", "rows.csv"]).passed();

    let moved = Workspace::empty();
    for name in ["routines", "runs", "rows.csv"] {
        fs::rename(workspace.path(name), moved.path(name)).unwrap();
    }
    moved.run_with(&["--each", "rows.csv"]).passed();
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn keys_outlast_a_deployment_by_symbolic_link() {
    let (site, workspace) = batch();
    let routine = workspace.read(JOB);

    for release in ["one/job.yaml", "two/job.yaml"] {
        workspace.write(release, &routine);
        fs::remove_file(workspace.path(JOB)).unwrap();
        std::os::unix::fs::symlink(workspace.path(release), workspace.path(JOB)).unwrap();
        workspace.run_with(&["--each", "rows.csv"]).passed();
    }
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn a_damaged_file_stops_the_run_before_its_first_step() {
    let (site, workspace) = after_a_run();
    workspace.write(KEY_FILE, vec![0; workspace.read(KEY_FILE).len()]);

    let error = workspace.run().failed("environment");
    assert_contains(text(&error["message"]), KEY_FILE);
    assert!(site.received().is_empty());
}

#[test]
fn a_person_repairs_a_damaged_file() {
    let (site, workspace) = after_a_run();
    workspace.write(KEY_FILE, "");
    workspace.retread(&["keys", "job"]).refused(3, "--repair");

    workspace
        .retread(&["keys", "job", "--repair", "--done", "INV-1"])
        .ok();
    show(&site, &["INV-1", "INV-2"]);
    workspace.run().passed();
    assert_eq!(site.posts(), ["/approve id=INV-2"]);
}

#[test]
fn keys_finds_the_one_profile_that_has_any() {
    let (_site, workspace) = batch();
    let run_as = |profile| workspace.run_with(&["--each", "rows.csv", "--profile", profile]);
    let keys = |flags: &[&str]| workspace.retread(&[&["keys", "job for rows"], flags].concat());

    run_as("north").passed();
    assert_contains(keys(&[]).ok().stdout, "done");

    run_as("south").passed();
    keys(&["--forget-all"]).refused(2, "as south");
    keys(&["--forget-all", "--profile", "south"]).ok();
    assert_contains(keys(&["--profile", "north"]).ok().stdout, "done");
    assert_eq!(keys(&["--profile", "south"]).ok().stdout, "");
}

#[test]
fn two_runs_that_take_two_lists_in_opposite_orders_send_each_row_once() {
    let site = Site::empty();
    show(&site, &["INV-1", "INV-2"]);
    let workspace = Workspace::with_steps(&site, APPROVE_NEW);
    workspace.write("routines/twin.yaml", workspace.read(JOB));
    workspace.write_routine("forth", "steps: [{ use: job }, { use: twin }]");
    workspace.write_routine("back", "steps: [{ use: twin }, { use: job }]");

    for running in ["forth", "back"].map(|name| workspace.start(&["run", name])) {
        running.wait().ok();
    }
    assert_eq!(site.posts().len(), 4);
}

#[test]
fn recording_on_from_a_loop_shares_its_keys_with_runs() {
    let (site, workspace) = after_a_run();
    show(&site, &["INV-1", "INV-2"]);

    Recorder::start(
        &workspace,
        &site,
        &["--from-step", "3", "--no-toolbar", "--send-again"],
    )
    .stop();
    assert_eq!(site.take_posts(), ["/approve id=INV-2"]);

    workspace.run().passed();
    assert!(site.posts().is_empty());
}
