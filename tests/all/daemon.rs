//! Unattended runs, on an injected clock and with real processes.

use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::harness::*;

/// Sets the clock to a time of 2 May 2031, from which a minute passes in each second.
fn at(workspace: Workspace, time: &str) -> Workspace {
    workspace.with_clock(&format!("2031-05-02T{time}:00Z"), 60)
}

/// A workspace whose `job` runs daily at 08:00, and which a daemon has seen in the night before.
/// `properties` are more for the schedule.
fn daily(properties: &str, site: &Site, steps: &str) -> Workspace {
    let schedule = format!("schedule: {{ cron: 0 8 * * *, {properties} }}");
    let workspace = at(Workspace::with_settings(&schedule, site, steps), "01:00");

    let _daemon = workspace.start(&["daemon"]);
    until("it is seen", || {
        workspace.path("runs/schedule/job.json").exists()
    });
    workspace
}

/// The state of each run of `job`, oldest first.
fn states(workspace: &Workspace) -> Vec<String> {
    let entries = workspace.retread(&["history", "job", "--json"]).ok().json();
    list(&entries)
        .iter()
        .rev()
        .map(|entry| text(&entry["state"]).to_owned())
        .collect()
}

#[test]
fn schedule_lists_the_next_runs_across_a_change_of_the_clocks() {
    let schedule = "schedule: { cron: 30 2 * * *, zone: Europe/Berlin }";
    let listed = Workspace::with_settings(schedule, &Site::empty(), "")
        .retread(&[
            "schedule",
            "--json",
            "--from",
            "2031-03-29T12:00:00Z",
            "--count",
            "2",
        ])
        .ok()
        .json();

    assert_eq!(listed[0]["routine"], "job");
    assert_eq!(
        listed[0]["next"],
        json!(["2031-03-30T03:00:00+02:00", "2031-03-31T02:30:00+02:00"])
    );
}

#[test]
fn a_schedule_that_never_fires_is_refused() {
    Workspace::with_settings("schedule: 0 0 31 4 *", &Site::empty(), "")
        .retread(&["check"])
        .refused(2, "never fires");
}

#[test]
fn a_second_daemon_is_refused() {
    let workspace = at(
        Workspace::with_settings("schedule: 0 8 * * *", &Site::empty(), ""),
        "01:00",
    );
    let _first = workspace.start(&["daemon"]);
    until("it is at work", || {
        workspace.path("runs/schedule/job.json").exists()
    });

    workspace.retread(&["daemon"]).refused(2, "another daemon");
}

/// A workspace whose daemon was killed while its write was on the way. Its cache is deleted, and
/// its clock is back before the slot.
fn cut_off_after_the_write(site: &Site) -> Workspace {
    let gate = site.hold("/save", Reply::html("<h1>Saved</h1>"));
    let workspace = at(daily("", site, FILL_AND_SAVE), "07:59");

    let daemon = workspace.start(&["daemon"]);
    site.await_posts(1);
    daemon.kill();
    gate.open();

    workspace.delete_cache();
    at(workspace, "07:59")
}

#[test]
fn a_slot_that_was_cut_off_after_its_write_is_told_as_uncertain() {
    let site = Site::with(FORM);
    let hook = Site::empty();
    let config = format!("alerts: {{ webhook: {}/hook }}", hook.address);
    let workspace = cut_off_after_the_write(&site).with_config(&config);

    let _daemon = workspace.start(&["daemon"]);
    hook.await_posts(1);
    assert_contains(&hook.posts()[0], r#""state":"uncertain""#);
}

#[test]
fn a_slot_that_was_cut_off_after_its_write_is_never_repeated() {
    let site = Site::with(FORM);
    let workspace = cut_off_after_the_write(&site);
    let mut daemon = workspace.start(&["daemon"]);

    // A run of this routine shows that the clock has passed the slot.
    let later = format!(
        "schedule: '* 8-23 * * *'\nsteps: [{{ http: {}/ }}]",
        site.address
    );
    workspace.write_routine("later", &later);
    daemon.says("later passed");

    assert_eq!(site.posts().len(), 1);
    assert_eq!(states(&workspace), ["uncertain"]);
    until("no browser is left", || workspace.browsers().is_empty());
}

#[test]
fn a_run_whose_browser_crashed_before_any_write_is_retried() {
    let site = Site::empty();
    let gate = site.hold("/", Reply::html(FORM));
    let workspace = at(daily("", &site, FILL_AND_SAVE), "07:59");
    let mut daemon = workspace.start(&["daemon"]);
    until("the page is asked for", || !site.received().is_empty());

    for id in workspace.browsers() {
        // The browser's other processes end with the first.
        let _ = kill_process(Pid::from_raw(id).unwrap(), Signal::KILL);
    }
    daemon.says("tried again");
    gate.open();

    daemon.says("job passed");
    assert_eq!(site.posts().len(), 1);
    assert_eq!(states(&workspace), ["failed", "passed"]);
}

#[test]
fn sigterm_lets_a_run_finish() {
    let site = Site::with(FORM);
    let gate = site.hold("/save", Reply::html("<h1>Saved</h1>"));
    let workspace = at(daily("", &site, FILL_AND_SAVE), "09:00");
    let mut daemon = workspace.start(&["daemon"]);
    site.await_posts(1);

    daemon.signal(Signal::TERM);
    daemon.says("Letting running work finish");
    gate.open();

    daemon.wait().ok();
    assert_eq!(states(&workspace), ["passed"]);
}

#[test]
fn a_deadline_cuts_a_run_off() {
    let site = Site::with(FORM);
    let workspace = daily(
        "deadline: 1s, retries: 0",
        &site,
        "- { expect: alert, timeout: 1h }",
    );
    at(workspace, "09:00").start(&["daemon"]).says("deadline");
}

/// A workspace whose slot passed four hours ago and is not to be made up for.
fn missed(site: &Site, slack: &Site) -> Workspace {
    let config = format!("alerts: {{ slack: {}/slack }}", slack.address);
    at(daily("missed: skip", site, FILL_AND_SAVE), "12:00").with_config(&config)
}

#[test]
fn a_skipped_slot_is_told_as_missed() {
    let site = Site::with(FORM);
    let slack = Site::empty();
    let workspace = missed(&site, &slack);

    let _daemon = workspace.start(&["daemon"]);
    slack.await_posts(1);
    assert_contains(&slack.posts()[0], "job: 1 scheduled run missed");
    assert_contains(
        workspace.retread(&["history"]).stdout,
        "2031-05-02 08:00:00 UTC",
    );
    assert!(site.received().is_empty());
}

#[test]
fn a_broken_file_is_told_beside_the_other_routines() {
    let site = Site::with(FORM);
    let slack = Site::empty();
    let workspace = missed(&site, &slack);
    workspace.write_routine("<b>", "schedule: '@daily'\nsteps: [{ clik: a }]");

    let _daemon = workspace.start(&["daemon"]);
    slack.await_posts(2);
    assert_contains(slack.posts().concat(), "&lt;b&gt; failed");
    assert_contains(slack.posts().concat(), "job: 1 scheduled run missed");
}

/// A workspace whose `job` calls the site each minute. The site fails the first three calls.
fn recovering(site: &Site, config: &str) -> Workspace {
    let calls = AtomicUsize::new(0);
    site.route("/", move |_| {
        let is_down = calls.fetch_add(1, Ordering::Relaxed) < 3;
        Reply::html("").status(if is_down { 500 } else { 200 })
    });
    let routine = format!(
        "
        schedule: {{ cron: '* * * * *', retries: 0 }}
        steps: [{{ http: {}/ }}]
        ",
        site.address
    );
    at(Workspace::with_job(&routine), "08:00").with_config(config)
}

/// Runs the daemon until two runs have passed.
fn run_past_recovery(site: &Site, workspace: &Workspace) -> Finished {
    let daemon = workspace.start(&["daemon"]);
    until("two runs pass", || site.received().len() >= 5);
    daemon.signal(Signal::TERM);
    daemon.wait().ok()
}

#[test]
fn a_spell_of_failures_is_told_only_at_its_start_and_its_end() {
    let site = Site::empty();
    let workspace = recovering(
        &site,
        "alerts: { command: [sh, -c, 'cat >> told; echo >> told'] }",
    );
    run_past_recovery(&site, &workspace);

    // A busy machine misses slots at this speed.
    let events: Vec<_> = workspace
        .read("told")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["event"].take())
        .filter(|event| event != "missed")
        .collect();
    assert_eq!(events, ["failure", "recovery"]);
}

#[test]
fn a_failing_heartbeat_fails_no_run() {
    let site = Site::empty();
    let monitor = Site::empty();
    monitor.reply("/beat/job", Reply::html("").status(500));
    let config = format!(
        "alerts: {{ heartbeat: '{}/beat/{{routine}}' }}",
        monitor.address
    );
    let workspace = recovering(&site, &config);

    let said = run_past_recovery(&site, &workspace).stderr;
    assert_contains(&said, "the heartbeat was not sent");
    assert_contains(&said, "job passed");
    assert_eq!(monitor.received()[0].path, "/beat/job");
}

#[test]
fn pruning_the_history_spares_downloads() {
    let site = Site::empty();
    let workspace = recovering(&site, "history: { runs: 2 }");
    workspace.write("runs/downloads/job/mine.pdf", "kept");
    run_past_recovery(&site, &workspace);

    assert!(states(&workspace).len() <= 3);
    assert_eq!(workspace.read("runs/downloads/job/mine.pdf"), "kept");
}

#[test]
fn the_unit_runs_this_binary_in_this_workspace() {
    let workspace = Workspace::empty();
    workspace.retread(&["service", "--manager", "systemd"]).ok();

    let unit = std::fs::read_to_string(workspace.find_file(".service")).unwrap();
    assert_contains(&unit, "retread\" daemon\n");
    assert_contains(
        &unit,
        workspace.path("").file_name().unwrap().to_str().unwrap(),
    );
}
