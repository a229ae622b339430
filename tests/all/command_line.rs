//! Exit codes, refusals, and the life of the process.

use rustix::process::Signal;

use crate::harness::*;

#[test]
fn the_demo_passes_in_an_empty_folder() {
    let workspace = Workspace::empty();
    assert_contains(
        workspace.retread(&["demo", "--headless"]).ok().stderr,
        "healed",
    );
    until("the browsers are gone", || workspace.browsers().is_empty());
}

const MISSPELT: &str = r#"- clik: button "Save""#;

#[test]
fn an_invalid_file_is_explained() {
    Workspace::with_steps(&Site::empty(), MISSPELT)
        .retread(&["check", "job"])
        .refused(
            2,
            "job.yaml:5:3: `clik` is not a key of a step; did you mean `click`?",
        );
}

#[test]
fn an_invalid_file_gives_a_whole_report_without_running() {
    let site = Site::with(FORM);
    let report = Workspace::with_steps(&site, MISSPELT).run().json();

    for field in [
        "status",
        "healed",
        "model_calls",
        "downloads",
        "outputs",
        "steps",
        "error",
    ] {
        assert!(report.get(field).is_some(), "{field}");
    }
    assert!(site.received().is_empty());
}

/// The command must be refused with this code and these words, before the site is touched.
#[track_caller]
fn assert_refused_early(code: i32, words: &str, command: impl FnOnce(&Site) -> Finished) {
    let site = Site::with(FORM);
    command(&site).refused(code, words);
    assert!(site.received().is_empty());
}

#[test]
fn a_missing_secret_is_named() {
    assert_refused_early(2, "RETREAD_SECRET_PIN", |site| {
        Workspace::with_steps(site, "- { fill: textbox, with: '${secrets.pin}' }").run()
    });
}

#[test]
fn a_missing_upload_is_named() {
    assert_refused_early(2, "can't upload", |site| {
        Workspace::with_steps(site, "- { upload: button, with: gone.pdf }").run()
    });
}

#[test]
fn a_missing_input_is_named() {
    assert_refused_early(2, "--input customer=", |site| {
        Workspace::with_settings("inputs: { customer: }", site, "").run()
    });
}

#[test]
fn a_misspelt_input_gets_a_suggestion() {
    assert_refused_early(2, "`customer`?", |site| {
        Workspace::with_settings("inputs: { customer: a }", site, "").run_with(&["-i", "custmer=b"])
    });
}

#[test]
fn a_missing_routine_is_named() {
    assert_refused_early(2, "no routine", |site| {
        Workspace::with_steps(site, "").retread(&["run", "jbo"])
    });
}

#[test]
fn a_missing_browser_is_named() {
    assert_refused_early(3, "CHROME", |site| {
        Workspace::with_steps(site, "")
            .with_env("CHROME", "/no/browser")
            .run()
    });
}

#[test]
fn a_recording_replaces_no_file_unasked() {
    assert_refused_early(2, "--force", |site| {
        Workspace::with_steps(site, "").retread(&["record", &site.address, "-o", JOB])
    });
}

#[test]
fn doctor_finds_the_browser() {
    assert_contains(
        Workspace::empty().retread(&["doctor"]).ok().stdout,
        "✓ browser",
    );
}

#[test]
fn doctor_says_when_there_is_no_browser() {
    let finished = Workspace::empty()
        .with_env("CHROME", "/no/browser")
        .retread(&["doctor"]);
    assert_eq!(finished.code, Some(3));
    assert_contains(finished.stdout, "✗ browser");
}

/// Sends a signal to a run that is waiting, and waits until its browser is gone.
fn signal_a_run(signal: Signal) -> Finished {
    let site = Site::with(FORM);
    let workspace = Workspace::with_steps(&site, r#"- { expect: heading "Never", timeout: 10m }"#);
    let mut running = workspace.start(&["run", "job", "--json"]);
    running.says("Open");
    assert!(!workspace.browsers().is_empty());

    running.signal(signal);
    let finished = running.wait();
    until("the browser is gone", || workspace.browsers().is_empty());
    finished
}

#[test]
fn no_browser_outlives_a_killed_run() {
    signal_a_run(Signal::KILL);
}

#[test]
fn sigterm_interrupts_a_run() {
    signal_a_run(Signal::TERM).failed("interrupted");
}
