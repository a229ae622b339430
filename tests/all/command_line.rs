//! Exit codes, refusals, and the life of the process.

use rustix::process::Signal;

use crate::harness::*;

#[test]
fn the_demo_passes_in_an_empty_folder_and_leaves_no_browser() {
    let desk = Desk::new();
    assert!(desk.retread(&["demo", "--headless"]).ok().stderr.contains("healed"));
    until("the browsers are gone", || desk.browsers().is_empty());
}

#[test]
fn an_invalid_file_is_explained_and_nothing_runs_from_it() {
    let site = Site::with(FORM);
    let desk = Desk::with(&site, "- clik: button \"Save\"");
    desk.retread(&["check", "job"]).refused(2, "job.yaml:5:3: `clik` is not a key of a step; did you mean `click`?");
    let report = desk.run().json();
    for key in ["status", "healed", "model_calls", "downloads", "outputs", "steps", "error"] {
        assert!(report.get(key).is_some(), "{key}");
    }
    assert!(site.received().is_empty());
}

#[test]
fn what_is_missing_is_named_before_the_site_is_touched() {
    let site = Site::with(FORM);
    Desk::with(&site, "- { fill: textbox, with: '${secrets.pin}' }").run().refused(2, "RETREAD_SECRET_PIN");
    Desk::with(&site, "- { upload: button, with: gone.pdf }").run().refused(2, "can't upload");
    Desk::headed_by("inputs: { customer: }", &site, "").run().refused(2, "--input customer=");
    Desk::headed_by("inputs: { customer: a }", &site, "").run_with(&["-i", "custmer=b"]).refused(2, "`customer`?");
    Desk::with(&site, "").retread(&["run", "jbo"]).refused(2, "no routine");
    Desk::with(&site, "").env("CHROME", "/no/browser").run().refused(3, "CHROME");
    Desk::with(&site, "").retread(&["record", &site.address, "-o", "routines/job.yaml"]).refused(2, "--force");
    assert!(site.received().is_empty());
}

#[test]
fn doctor_finds_the_browser_or_says_that_there_is_none() {
    assert!(Desk::new().retread(&["doctor"]).ok().stdout.contains("✓ browser"));
    let ran = Desk::new().env("CHROME", "/no/browser").retread(&["doctor"]);
    assert!(ran.code == Some(3) && ran.stdout.contains("✗ browser"), "{ran:?}");
}

#[test]
fn no_browser_outlives_a_killed_run() {
    let site = Site::with(FORM);
    let desk = Desk::with(&site, "- { expect: heading \"Never\", timeout: 10m }");
    for signal in [Signal::KILL, Signal::TERM] {
        let mut running = desk.start(&["run", "job", "--json"]);
        running.says("Open");
        assert!(!desk.browsers().is_empty());
        running.signal(signal);
        let ran = running.wait();
        until("the browser is gone", || desk.browsers().is_empty());
        if signal == Signal::TERM {
            ran.failed("interrupted");
        }
    }
}

#[test]
fn a_run_in_a_running_browser_leaves_its_tabs_as_they_were() {
    let (site, mut person) = (Site::with(FORM), Person::new());
    let before = person.tabs();
    Desk::with(&site, FILL_AND_SAVE).run_with(&["--cdp", &person.endpoint]).passed();
    assert_eq!(site.posts(), ["/save customer=Acme"]);
    until("its tab is closed", || person.tabs() == before);
}
