//! `run --each`: a run for each row of a file.

use crate::harness::*;

const EACH: [&str; 2] = ["--each", "rows.csv"];

/// A batch of four orders that was killed while the second was on its way.
fn killed_midway() -> (Site, Workspace) {
    let site = Site::with(FORM);
    let gate = site.hold_ending_in("Bolt", "/save", Reply::html("<h1>Saved</h1>"));
    let steps = FILL_AND_SAVE.replace("Acme", "'${customer}'");
    let workspace = Workspace::with_settings("inputs: { customer: }", &site, &steps);
    workspace.write("rows.csv", "Note;Customer\n1;007\n2;Bolt\n3;Cog\n4;Cog\n");

    let running = workspace.start(&["run", "job", "--each", "rows.csv"]);
    site.await_posts(2);
    running.kill();
    gate.open();
    (site, workspace)
}

#[test]
fn each_row_runs_once_across_a_kill() {
    let (site, workspace) = killed_midway();
    let finished = workspace.run_with(&["--each", "rows.csv", "--jobs", "2"]);

    assert_eq!(finished.code, Some(1), "{finished:?}");
    assert_eq!(finished.json()["rows"][1]["status"], "uncertain");
    let posts = ["007", "Bolt", "Cog", "Cog"].map(|name| format!("/save customer={name}"));
    assert_eq!(site.posts(), posts);
    assert_contains(
        workspace.read("runs/results/job-rows.csv"),
        "1,007,finished_earlier,\n2,Bolt,uncertain,",
    );
}

#[test]
fn retry_uncertain_runs_only_the_uncertain_row_again() {
    let (site, workspace) = killed_midway();
    workspace.run_with(&EACH);
    site.take_posts();

    workspace
        .run_with(&["--each", "rows.csv", "--retry-uncertain"])
        .passed();
    assert_eq!(site.posts(), ["/save customer=Bolt"]);
}

/// A batch of one amount, for an API.
fn one_amount() -> (Site, Workspace) {
    let site = Site::empty();
    let routine = "
        inputs: { amount: }
        steps: [{ http: SITE/add, form: { a: '${amount}' } }]
        ";
    let workspace = Workspace::with_job(&routine.replace("SITE", &site.address));
    workspace.write("rows.csv", "amount\n12.50\n");
    (site, workspace)
}

#[test]
fn a_rehearsed_row_is_still_to_be_run() {
    let (site, workspace) = one_amount();
    let report = workspace
        .run_with(&["--each", "rows.csv", "--dry-run"])
        .passed();
    assert_eq!(report["rows"][0]["status"], "rehearsed");

    workspace.run_with(&EACH).passed();
    assert_eq!(site.posts(), ["/add a=12.50"]);
}

#[test]
fn a_number_that_a_spreadsheet_respelled_is_the_same_row() {
    let (site, workspace) = one_amount();
    workspace.run_with(&EACH).passed();

    workspace.write("rows.csv", "amount\n12.5\n");
    workspace.run_with(&EACH).passed();
    assert_eq!(site.posts(), ["/add a=12.50"]);
}

#[test]
fn a_file_of_results_is_refused_as_rows() {
    let (site, workspace) = one_amount();
    workspace.run_with(&EACH).passed();

    workspace
        .run_with(&["--each", "runs/results/job-rows.csv"])
        .failed("usage");
    assert_eq!(site.posts(), ["/add a=12.50"]);
}

/// A form that turns down a customer named `bad`.
fn choosy_form() -> Site {
    let site = Site::with(FORM);
    site.route("/save", |request| match request.body.contains("bad") {
        true => Reply::html(&format!("<p role=alert>Customer is invalid</p>{FORM}")),
        false => Reply::html("Saved"),
    });
    site
}

const ENTER_NAME: &str =
    "- { fill: textbox \"Customer\", with: '${name}' }\n- click: button \"Save\"";

#[test]
fn a_default_for_a_blank_cell_is_told_first_and_shown_in_the_results() {
    let site = choosy_form();
    let workspace =
        Workspace::with_settings("inputs: { name: Acme, region: North }", &site, ENTER_NAME);
    workspace.write("rows.csv", "Id,Name\n1,\n");

    let said = workspace.run_with(&["--each", "rows.csv"]).ok().stderr;
    assert!(
        said.starts_with("warning: `Name` is blank in 1 row, where the default \"Acme\""),
        "{said}"
    );
    assert_contains(
        workspace.read("runs/results/job-rows.csv"),
        "1,Acme,North,passed",
    );
}

#[test]
fn a_refused_rows_reason_outlasts_a_later_run() {
    let site = choosy_form();
    let workspace = Workspace::with_settings("inputs: { name: }", &site, ENTER_NAME);
    workspace.write("rows.csv", "Name\nbad\n");
    workspace
        .run_with(&["--each", "rows.csv"])
        .failed("refused");

    site.reply("/", Reply::html("").status(503));
    workspace
        .run_with(&["--each", "rows.csv"])
        .failed("site_down");
    assert_contains(
        workspace.read("runs/results/job-rows.csv"),
        "Customer is invalid",
    );
}

#[test]
fn ctrl_c_between_rows_is_an_interruption() {
    let site = Site::with(FORM);
    let held = site.hold("/save", Reply::html("Saved"));
    let workspace = Workspace::with_settings("inputs: { name: }", &site, ENTER_NAME);
    workspace.write("rows.csv", "Name\nAcme\nBirch\nCedar\n");

    let run = workspace.start(&["run", "job", "--json", "--each", "rows.csv"]);
    site.await_posts(1);
    run.signal(rustix::process::Signal::INT);
    held.open();
    let report = run.wait().stopped("interrupted");
    assert_eq!(report["rows"][2]["status"], "not_run");
}

#[test]
fn a_form_that_comes_back_in_place_of_a_written_marker_is_refused() {
    let steps = r#"
        - { fill: textbox "Customer", with: bad }
        - { click: button "Save", then: { see: text "Saved" } }
    "#;
    let site = choosy_form();
    let error = Workspace::with_steps(&site, steps)
        .with_short_timeout()
        .run()
        .failed("refused");
    assert_contains(text(&error["message"]), "Customer is invalid");
}
