//! `fix`, `run --assist`, and the hints that lead to them.

use rustix::process::Signal;

use crate::harness::*;

/// A command that waits for a person, who is looking at its tab.
fn attend(workspace: &Workspace, site: &Site, arguments: &[&str]) -> (Person, Running) {
    let mut person = Person::launch();
    let mut process = workspace.start(&[arguments, &["--cdp", person.endpoint()]].concat());
    process.says("Recording.");
    person.switch_to(&site.address);
    (person, process)
}

/// A workspace whose steps can't heal, so that a redesign stops them.
fn with_steps(site: &Site, steps: &str) -> Workspace {
    Workspace::with_settings("timeout: 1s\ninputs: { name: }", site, steps)
}

const WITH_ACME: [&str; 3] = ["--no-heal", "-i", "name=Acme"];

#[test]
fn fix_replaces_one_step_and_keeps_the_rest_of_the_file() {
    let site = Site::with(FORM);
    let steps = r#"
        # who it is for
        - fill: textbox "Client"   # the legal name
          with: ${name | upper}
        - click: button "Save"     # stays
    "#;
    let workspace = with_steps(&site, steps);
    let error = workspace.run_with(&WITH_ACME).failed("target_gone");
    assert!(text(&error["hint"]).ends_with("retread fix routines/job.yaml --step 2"));

    let (mut person, fixing) = attend(&workspace, &site, &["fix", "job"]);
    person.sees("with “ACME”");
    person.click("Customer");
    person.types("ACME");
    person.click("Finish");
    let said = fixing.wait().ok().stderr;
    assert_contains(&said, r#"+  fill: textbox "Customer""#);

    let text = workspace.read(JOB);
    for kept in [
        "# who it is for",
        "# the legal name",
        "${name | upper}",
        r#"button "Save"     # stays"#,
    ] {
        assert_contains(&text, kept);
    }
    workspace
        .run_with(&["--no-heal", "-i", "name=Birch"])
        .passed();
    assert_eq!(site.posts(), ["/save customer=BIRCH"]);
}

#[test]
fn a_shown_write_expects_the_values_of_the_steps_before_it() {
    let site = Site::with(FORM);
    let steps = "- { fill: textbox \"Customer\", with: '${name}' }\n- click: button \"Send\"";
    let workspace = with_steps(&site, steps);
    workspace.run_with(&WITH_ACME).failed("target_gone");

    let (mut person, fixing) = attend(&workspace, &site, &["fix", "job"]);
    person.click("Save");
    person.sees("Saved");
    fixing.signal(Signal::INT);
    assert_contains(fixing.wait().ok().stderr, "A write was sent");
    assert_lacks(workspace.read(JOB), "Acme");
    assert_eq!(
        workspace.steps().matches("fill:").count(),
        1,
        "{}",
        workspace.steps()
    );

    workspace.run_with(&["-i", "name=Birch"]).passed();
    assert_eq!(
        site.posts(),
        ["/save customer=Acme", "/save customer=Birch"]
    );
}

/// A job that saves an order, and then fails on the order's own page.
fn failed_after_its_write() -> (Site, Workspace) {
    let site = Site::with(FORM);
    site.reply("/save", Reply::redirect("/orders/7"));
    site.page(
        "/orders/7",
        "<h1>Order</h1><a href=/receipt>Show receipt</a>",
    );
    site.page("/receipt", "<h1>Receipt</h1>");
    let workspace = with_steps(&site, &format!("{FILL_AND_SAVE}\n- click: link \"Slip\""));
    workspace.run_with(&WITH_ACME).failed("target_gone");
    assert_eq!(site.take_posts().len(), 1);
    (site, workspace)
}

#[test]
fn fix_sends_no_earlier_write_again_and_opens_the_page_that_failed() {
    let (site, workspace) = failed_after_its_write();
    let (mut person, fixing) = attend(&workspace, &site, &["fix", "job"]);
    person.click("Show receipt");
    person.sees("Receipt");
    person.click("Finish");
    fixing.wait().ok();

    assert!(site.posts().is_empty());
    assert_contains(workspace.steps(), r#"link "Show receipt""#);
    workspace.run_with(&WITH_ACME).passed();
}

#[test]
fn from_step_sends_no_earlier_write_again_with_nobody_there() {
    let (site, workspace) = failed_after_its_write();
    let before = workspace.read(JOB);
    let person = Person::launch();
    let command = [
        "record",
        "-o",
        JOB,
        "--from-step",
        "3",
        "-i",
        "name=A",
        "--cdp",
        person.endpoint(),
    ];

    workspace
        .retread(&command)
        .refused(1, "retread fix routines/job.yaml --step 4");
    workspace.delete_cache();
    workspace.retread(&command).refused(1, "not sent again");
    assert!(site.posts().is_empty());
    assert_eq!(workspace.read(JOB), before);
}

#[test]
fn from_step_says_what_it_set_aside_and_keeps_a_copy() {
    let site = Site::with(&form_with("<a href=#more>More</a>"));
    let workspace = Workspace::with_steps(&site, FILL_AND_SAVE);
    let before = workspace.read(JOB);
    let mut recorder = Recorder::start(&workspace, &site, &["--from-step", "2"]);
    recorder.person.click("More");

    assert_contains(recorder.stop().stderr, "3. Save, which changes data");
    let copy = workspace
        .files()
        .into_iter()
        .find(|path| path.to_string_lossy().contains("backups"));
    assert_eq!(std::fs::read_to_string(copy.unwrap()).unwrap(), before);
}

#[test]
fn fix_takes_the_row_that_failed_in_a_used_routines_loop() {
    let page = |second: &str| {
        invoices(&["INV-1", "INV-2", "INV-3"], "Pay")
            .replace("value=INV-2>Pay", &format!("value=INV-2>{second}"))
    };
    let site = Site::with(&page("Settle"));
    site.reply("/approve", Reply::redirect("/"));
    let workspace = with_steps(&site, "- use: pay");
    let used = "timeout: 1s\nsteps:\n  - for_each: row\n    steps: [{ click: button \"Pay\" }, { expect: heading }]";
    workspace.write_routine("pay", used);
    workspace.run_with(&WITH_ACME).failed("target_gone");
    assert_eq!(site.take_posts(), ["/approve id=INV-1"]);

    let (mut person, fixing) = attend(&workspace, &site, &["fix", "job"]);
    person.click("Settle");
    site.await_posts(1);
    person.click("Finish");
    fixing.wait().ok();
    assert_eq!(site.take_posts(), ["/approve id=INV-2"]);

    site.page("/", &invoices(&["INV-8", "INV-9"], "Settle"));
    workspace.run_with(&WITH_ACME).passed();
    assert_eq!(
        site.posts(),
        ["/approve id=INV-8", "/approve id=INV-9"],
        "{}",
        workspace.read("routines/pay.yaml")
    );
}

#[test]
fn a_step_that_is_not_needed_is_taken_out() {
    let site = Site::with(FORM);
    let workspace = with_steps(&site, &format!("- click: link \"Start\"\n{FILL_AND_SAVE}"));
    workspace.run_with(&WITH_ACME).failed("target_gone");

    let (mut person, fixing) = attend(&workspace, &site, &["fix", "job"]);
    person.click("Not needed");
    fixing.wait().ok();
    workspace.run_with(&WITH_ACME).passed();
    assert_eq!(site.posts(), ["/save customer=Acme"]);
}

#[test]
fn fix_leaves_the_file_alone_if_nothing_is_shown() {
    let (site, workspace) = failed_after_its_write();
    let before = workspace.read(JOB);
    let (mut person, fixing) = attend(&workspace, &site, &["fix", "job"]);
    person.click("Finish");
    fixing.wait().refused(1, "left as it is");
    assert_eq!(workspace.read(JOB), before);
}

const ASSISTED: [&str; 7] = [
    "run",
    "job",
    "--json",
    "--assist",
    "--no-heal",
    "-i",
    "name=Acme",
];

#[test]
fn assist_lets_a_person_do_a_step_and_carries_on() {
    let site = Site::with(FORM);
    let workspace = with_steps(&site, &FILL_AND_SAVE.replace("Customer", "Client"));
    let before = workspace.read(JOB);

    let (mut person, run) = attend(&workspace, &site, &ASSISTED);
    person.click("Customer");
    person.types("By hand");
    person.click("Finish");
    let finished = run.wait();

    assert_contains(&finished.stderr, r#"+  fill: textbox "Customer""#);
    assert_eq!(
        finished.passed()["steps"][1]["notes"][0],
        "handed to a person"
    );
    assert_eq!(site.posts(), ["/save customer=By+hand"]);
    assert_eq!(workspace.read(JOB), before, "with nobody to say yes");
}

#[test]
fn assist_does_not_take_a_write_for_done_that_has_not_left() {
    let site = Site::with(FORM);
    let workspace = Workspace::played(&site, FILL_AND_SAVE).with_short_timeout();
    site.take_posts();
    site.page("/", &FORM.replace("Save", "Place"));

    let (mut person, run) = attend(&workspace, &site, &ASSISTED[..5]);
    person.click("Finish");
    person.sees("none has left yet");
    person.click("Place");
    person.sees("Saved");
    person.click("Finish");
    assert_eq!(run.wait().passed()["changed_data"], true);
    assert_eq!(site.posts(), ["/save customer=Acme"]);
}

#[test]
fn assist_waits_at_a_captcha_before_the_form_is_sent() {
    let site = Site::with(&form_with("<label>Letters <input name=captcha></label>"));
    let workspace = with_steps(&site, FILL_AND_SAVE);

    let (mut person, run) = attend(&workspace, &site, &ASSISTED);
    person.click("Letters");
    person.types("xk7");
    person.click("Try again");
    run.wait().passed();
    assert_eq!(site.posts(), ["/save customer=Acme&captcha=xk7"]);
}

#[test]
fn a_hint_repeats_the_runs_own_flags() {
    let site = Site::empty();
    site.reply("/", Reply::html("Later").status(503));
    let error = with_steps(&site, "")
        .run_with(&["-i", "name=A & B"])
        .failed("site_down");
    assert!(
        text(&error["hint"]).ends_with("retread run routines/job.yaml --input 'name=A & B'"),
        "{error}"
    );
}
