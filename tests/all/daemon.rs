//! Unattended runs, on an injected clock and with real processes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::harness::*;

/// Sets the clock to a time of 2 May 2031, running sixty times as fast.
fn at(workspace: Workspace, time: &str) -> Workspace {
    workspace
        .with_env(
            "RETREAD_CLOCK",
            &format!(
                "{},2031-05-02T{time}:00Z,60",
                chrono::Utc::now().to_rfc3339()
            ),
        )
        .with_env("TZ", "UTC")
}

/// A workspace whose `job` runs daily at 08:00, and which a daemon has seen the evening before.
fn scheduled(more: &str, site: &Site, steps: &str) -> Workspace {
    let workspace = at(
        Workspace::with_settings(
            &format!("schedule: {{ cron: 0 8 * * *{more} }}"),
            site,
            steps,
        ),
        "01:00",
    );
    let _daemon = workspace.start(&["daemon"]);
    until("it is seen", || {
        workspace.path("runs/schedule/job.json").exists()
    });
    workspace
}

fn history(workspace: &Workspace) -> Vec<Value> {
    serde_json::from_value(workspace.retread(&["history", "job", "--json"]).ok().json()).unwrap()
}

fn states(workspace: &Workspace) -> Vec<String> {
    history(workspace)
        .iter()
        .rev()
        .map(|entry| entry["state"].as_str().unwrap().to_owned())
        .collect()
}

/// Holds each request to a path until the sender is dropped.
fn hold(site: &Site, path: &str, html: &'static str) -> mpsc::Sender<()> {
    let (release, held) = mpsc::channel();
    let held = Mutex::new(held);
    site.route(path, move |_| {
        let _ = held.lock().unwrap().recv();
        Reply::html(html)
    });
    release
}

#[test]
fn schedule_lists_the_next_runs_and_refuses_one_that_never_fires() {
    let workspace = Workspace::with_settings(
        "schedule: { cron: 30 2 * * *, zone: Europe/Berlin }",
        &Site::empty(),
        "",
    );
    let listed = workspace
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
    assert_eq!(
        (&listed[0]["routine"], &listed[0]["next"]),
        (
            &json!("job"),
            &json!(["2031-03-30T03:00:00+02:00", "2031-03-31T02:30:00+02:00"])
        )
    );
    Workspace::with_settings("schedule: 0 0 31 4 *", &Site::empty(), "")
        .retread(&["check"])
        .refused(2, "never fires");
}

#[test]
fn a_slot_that_was_cut_off_after_its_write_is_uncertain_told_and_never_repeated() {
    let (site, hook) = (Site::with(FORM), Site::empty());
    let release = hold(&site, "/save", "<h1>Saved</h1>");
    let workspace = at(scheduled("", &site, FILL_AND_SAVE), "07:59")
        .with_config(&format!("alerts: {{ webhook: {}/hook }}", hook.address));
    let first = workspace.start(&["daemon"]);
    until("it is sent", || site.posts().len() == 1);
    workspace.retread(&["daemon"]).refused(2, "another daemon");
    drop((first, release));
    let _ = std::fs::remove_dir_all(workspace.path("cache"));
    let workspace = at(workspace, "07:59");
    let mut second = workspace.start(&["daemon"]);
    until("it is told", || hook.posts().len() == 1);
    workspace.write(
        "routines/later.yaml",
        format!(
            "retread: 1\nschedule: '* 8-23 * * *'\nsteps: [{{ http: {}/ }}]",
            site.address
        ),
    );
    second.says("later passed");
    assert!(hook.posts()[0].contains(r#""state":"uncertain""#));
    assert_eq!(
        (site.posts().len(), states(&workspace)),
        (1, vec!["uncertain".to_owned()])
    );
    until("no browser is left", || workspace.browsers().is_empty());
}

#[test]
fn a_crashed_browser_is_replaced_and_the_run_retried_while_nothing_was_sent() {
    let site = Site::empty();
    let release = hold(&site, "/", FORM);
    let workspace = at(scheduled("", &site, FILL_AND_SAVE), "07:59");
    let mut daemon = workspace.start(&["daemon"]);
    until("the page is asked for", || !site.received().is_empty());
    for id in workspace.browsers() {
        let _ = kill_process(Pid::from_raw(id).unwrap(), Signal::KILL);
    }
    daemon.says("tried again");
    drop(release);
    daemon.says("job passed");
    assert_eq!(
        (site.posts().len(), states(&workspace)),
        (1, vec!["failed".to_owned(), "passed".to_owned()])
    );
}

#[test]
fn sigterm_lets_a_run_finish_and_a_deadline_does_not() {
    let site = Site::with(FORM);
    let release = hold(&site, "/save", "<h1>Saved</h1>");
    let workspace = at(scheduled("", &site, FILL_AND_SAVE), "09:00");
    let mut daemon = workspace.start(&["daemon"]);
    until("it is sent", || site.posts().len() == 1);
    daemon.signal(Signal::TERM);
    daemon.says("Letting running work finish");
    drop(release);
    daemon.wait().ok();
    assert_eq!(states(&workspace), ["passed"]);
    let workspace = at(
        scheduled(
            ", deadline: 1s, retries: 0",
            &site,
            "- { expect: alert, timeout: 1h }",
        ),
        "09:00",
    );
    workspace.start(&["daemon"]).says("deadline");
}

#[test]
fn a_missed_slot_and_a_broken_file_are_told_and_stop_no_other() {
    let (site, hook) = (Site::with(FORM), Site::empty());
    let workspace = at(scheduled(", missed: skip", &site, FILL_AND_SAVE), "12:00")
        .with_config(&format!("alerts: {{ slack: {}/slack }}", hook.address));
    workspace.write(
        "routines/<b>.yaml",
        "retread: 1\nschedule: '@daily'\nsteps: [{ clik: a }]",
    );
    let _daemon = workspace.start(&["daemon"]);
    until("both are told", || hook.posts().len() == 2);
    let told = hook.posts().concat();
    assert!(
        told.contains("job: 1 scheduled run missed") && told.contains("&lt;b&gt; failed"),
        "{told}"
    );
    assert!(site.received().is_empty());
}

#[test]
fn repeats_are_folded_a_recovery_is_told_and_a_failing_alert_fails_no_run() {
    let (site, hook, workspace, calls) = (
        Site::empty(),
        Site::empty(),
        Workspace::empty(),
        AtomicUsize::new(0),
    );
    site.route("/", move |_| {
        Reply::html("").status(if calls.fetch_add(1, Ordering::Relaxed) < 3 {
            500
        } else {
            200
        })
    });
    hook.reply("/beat/job", Reply::html("").status(500));
    workspace.write(
        "routines/job.yaml",
        format!(
            "retread: 1\nschedule: {{ cron: '* * * * *', retries: 0 }}\nsteps: [{{ http: {}/ }}]",
            site.address
        ),
    );
    let config = format!(
        "alerts: {{ command: [sh, -c, 'cat >> told; echo >> told'], heartbeat: '{}/beat/{{routine}}' }}\nhistory: {{ runs: 2 }}",
        hook.address
    );
    let workspace = at(workspace, "08:00").with_config(&config);
    workspace.write("runs/downloads/job/mine.pdf", "kept");
    let daemon = workspace.start(&["daemon"]);
    until("two have passed", || hook.received().len() >= 2);
    daemon.signal(Signal::TERM);
    assert!(
        daemon
            .wait()
            .ok()
            .stderr
            .contains("the heartbeat was not sent")
    );
    let events: Vec<_> = workspace
        .read("told")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["event"].take())
        .filter(|event| event != "missed")
        .collect();
    assert_eq!(events, ["failure", "recovery"]);
    assert!(
        history(&workspace).len() <= 3 && workspace.read("runs/downloads/job/mine.pdf") == "kept"
    );
}

#[test]
fn a_report_shows_the_heal_and_the_failure_and_keeps_a_pages_text_as_text() {
    let (site, workspace) =
        crate::healing::redesigned(&FORM.replace("Save", "Save &lt;img src=x&gt;"));
    site.reply(
        "/save",
        Reply::html("<script>console.error('<b>broke')</script>").status(500),
    );
    let page = workspace.read(
        workspace.run_with(&["--junit", "out.xml"]).json()["page"]
            .as_str()
            .unwrap(),
    );
    assert!(
        [
            "data:image/jpeg",
            "data:image/png",
            "Save &lt;img",
            "status 500"
        ]
        .iter()
        .all(|part| page.contains(part))
            && !page.contains("<img src=x")
    );
    assert!(workspace.read("out.xml").contains("failures=\"1\""));
    assert!(
        workspace
            .retread(&["history", "--status", "passed"])
            .ok()
            .stdout
            .is_empty()
    );
}

#[test]
fn the_unit_runs_this_binary_in_this_workspace() {
    let workspace = Workspace::empty();
    workspace.retread(&["service", "--manager", "systemd"]).ok();
    let unit = std::fs::read_to_string(
        workspace
            .files()
            .iter()
            .find(|path| path.extension().is_some_and(|ending| ending == "service"))
            .unwrap(),
    )
    .unwrap();
    assert!(
        unit.contains("retread\" daemon\n")
            && unit.contains(workspace.path("").file_name().unwrap().to_str().unwrap()),
        "{unit}"
    );
}
