//! What the daemon keeps between its starts: bookmarks, claimed slots and the state of alerts.

use rustix::process::Signal;
use serde_json::json;

use crate::golden;
use crate::harness::*;

const BOOKMARK: &str = "runs/schedule/job.json";
const ALERTS: &str = "runs/alerts/job.json";
const SLOT_ENTRY: &str = "runs/history/job/20310502-080000-000-slot-1.json";

/// A `job` that is due daily at 08:00, on a site that answers with this status.
struct Scheduled {
    site: Site,
    workspace: Workspace,
}

impl Scheduled {
    /// The clock shows this time of 2 May 2031.
    fn at(time: &str, status: u16) -> Self {
        let site = Site::empty();
        site.reply("/", Reply::html("").status(status));
        let address = &site.address;
        let workspace = Workspace::with_job(&format!(
            "
            schedule: {{ cron: 0 8 * * *, zone: UTC, retries: 0 }}
            steps: [{{ http: {address}/ }}]
            "
        ))
        .with_config(&format!("alerts: {{ webhook: {address}/hook }}"))
        .with_clock(&format!("2031-05-02T{time}:00Z"), 1);
        Self { site, workspace }
    }

    /// An hour after the slot, with the release's bookmark from before it.
    fn overdue(status: u16) -> Self {
        let scheduled = Self::at("09:00", status);
        scheduled
            .workspace
            .write(BOOKMARK, golden::read("bookmark.json"));
        scheduled
    }

    /// Runs the daemon until it says these words, and lets it finish its work.
    #[track_caller]
    fn run_daemon_until(&self, words: &str) {
        let mut daemon = self.workspace.start(&["daemon"]);
        daemon.says(words);
        daemon.signal(Signal::TERM);
        daemon.wait().ok();
    }

    #[track_caller]
    fn check_file(&self, name: &str, path: &str) {
        golden::check_for_site(name, &self.site, &self.workspace.read(path));
    }

    fn alerts_sent(&self) -> Vec<String> {
        let posts = self.site.posts();
        posts
            .iter()
            .map(|post| post.replacen("/hook ", "", 1))
            .collect()
    }
}

#[test]
fn a_bookmark_is_written() {
    let scheduled = Scheduled::at("01:00", 200);
    let _daemon = scheduled.workspace.start(&["daemon"]);
    until("it is written", || {
        scheduled.workspace.path(BOOKMARK).exists()
    });
    scheduled.check_file("bookmark.json", BOOKMARK);
}

#[test]
fn the_slot_after_a_bookmark_is_claimed_by_its_entry() {
    let scheduled = Scheduled::overdue(200);
    scheduled.run_daemon_until("job passed");
    scheduled.check_file("history-slot.json", SLOT_ENTRY);
}

#[test]
fn a_claimed_slot_is_not_run_again() {
    let scheduled = Scheduled::overdue(200);
    let workspace = &scheduled.workspace;
    workspace.write(SLOT_ENTRY, golden::read("history-slot.json"));

    // Another routine with the same slot shows when the daemon has dealt with it.
    let witness = Site::with("");
    let routine = workspace
        .read(JOB)
        .replace(&scheduled.site.address, &witness.address);
    workspace.write("routines/witness.yaml", routine);
    workspace.write("runs/schedule/witness.json", golden::read("bookmark.json"));

    scheduled.run_daemon_until("witness passed");
    assert!(scheduled.site.received().is_empty());
}

#[test]
fn the_state_of_alerts_is_written() {
    let scheduled = Scheduled::overdue(500);
    scheduled.run_daemon_until("job failed");
    scheduled.check_file("alert-state.json", ALERTS);
}

#[test]
fn a_webhook_gets_the_released_fields() {
    let scheduled = Scheduled::overdue(500);
    scheduled.run_daemon_until("job failed");

    let folder = scheduled.workspace.path("").canonicalize().unwrap();
    let alert = scheduled.alerts_sent()[0].replace(folder.to_str().unwrap(), "WORKSPACE");
    golden::check_for_site("alert.json", &scheduled.site, &alert);
}

#[test]
fn a_failure_that_the_release_told_is_folded() {
    let scheduled = Scheduled::overdue(500);
    scheduled
        .workspace
        .write(ALERTS, golden::fixture("alert-state.json"));
    scheduled.run_daemon_until("job failed");

    let state = golden::parse(&scheduled.workspace.read(ALERTS));
    assert_eq!(state["told"]["failure"]["folded"], 1);
    assert!(scheduled.alerts_sent().is_empty());
}

#[test]
fn a_failure_that_the_release_told_is_followed_by_a_recovery() {
    let scheduled = Scheduled::overdue(200);
    scheduled
        .workspace
        .write(ALERTS, golden::fixture("alert-state.json"));
    scheduled.run_daemon_until("job passed");

    assert_eq!(
        golden::parse(&scheduled.alerts_sent()[0])["event"],
        json!("recovery")
    );
}

#[test]
fn the_next_runs_are_listed_as_released() {
    let scheduled = Scheduled::at("01:00", 200);
    let listed = scheduled
        .workspace
        .retread(&["schedule", "--json"])
        .ok()
        .json();
    golden::check("schedule.json", &listed);
}
