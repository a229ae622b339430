//! Workers against a real Temporal server. `make test-fleet` installs one and runs these.

#[path = "../all/harness/mod.rs"]
pub mod harness;

mod server;

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use harness::*;
use rustix::process::Signal;
use serde_json::Value;
use server::Server;

fn start_worker(workspace: &Workspace) -> Running {
    let mut worker = workspace.start(&["worker", "--jobs", "1"]);
    worker.says("Taking runs");
    worker
}

/// The text of a routine that orders for its input `customer`.
fn order_routine(site: &Site) -> String {
    let steps = FILL_AND_SAVE.replace("Acme", "'${customer}'");
    Workspace::with_settings("inputs: { customer: Acme }", site, &steps).read(JOB)
}

#[test]
fn a_hundred_rows_on_three_workers_are_each_accounted_for_when_one_is_killed() {
    let server = Server::start();
    let site = Site::with(FORM);
    let [client, machines @ ..] = [(); 4].map(|()| server.workspace(&order_routine(&site)));
    let [_first, _second, doomed] = machines.each_ref().map(start_worker);
    let customers: String = (0..100).map(|number| format!("C{number}\n")).collect();
    client.write("rows.csv", format!("customer\n{customers}"));

    // Each wait is for a few rows, so that a slow machine does not run into its limit.
    let submitted = client.start(&["submit", "job", "--each", "rows.csv", "--json"]);
    for count in (5..=50).step_by(5) {
        site.await_posts(count);
    }
    doomed.kill();
    for count in (55..95).step_by(5) {
        site.await_posts(count);
    }
    let report = submitted.wait().json();

    let posts = site.posts();
    let saved: HashSet<_> = posts.iter().collect();
    assert_eq!(saved.len(), posts.len());

    let rows = list(&report["rows"]);
    assert_eq!(rows.len(), 100);
    let mut uncertain = 0;
    for (number, row) in rows.iter().enumerate() {
        if row["status"] == "uncertain" {
            uncertain += 1;
        } else {
            assert_eq!(row["status"], "passed", "{row}");
            assert!(
                saved.contains(&format!("/save customer=C{number}")),
                "{row}"
            );
        }
    }
    assert!(uncertain <= 1);

    client.retread(&["submit", "job", "--each", "rows.csv"]);
    assert_eq!(site.posts(), posts);
}

/// Submits an order, and kills its worker while it waits for this page. Another takes over.
fn kill_worker_at(site: &Site, path: &str, page: &str) -> Finished {
    let server = Server::start();
    let workspace = server.workspace(&order_routine(site));
    let gate = site.hold(path, Reply::html(page));

    let doomed = start_worker(&workspace);
    let submitted = workspace.start(&["submit", "job", "--json"]);
    until(path, || {
        site.received().iter().any(|request| request.path == path)
    });
    doomed.kill();
    gate.open();

    let _successor = start_worker(&workspace);
    submitted.wait()
}

#[test]
fn a_run_is_repeated_when_its_worker_dies_before_its_write() {
    let site = Site::with(FORM);
    assert_eq!(
        kill_worker_at(&site, "/", FORM).passed()["status"],
        "passed"
    );
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn a_run_is_uncertain_when_its_worker_dies_after_its_write() {
    let site = Site::with(FORM);
    let finished = kill_worker_at(&site, "/save", "<h1>Saved</h1>");
    assert_eq!(finished.json()["status"], "failed");
    finished.failed("uncertain");
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn a_run_that_is_cancelled_in_temporal_says_so() {
    for (path, kind) in [("/", "interrupted"), ("/save", "uncertain")] {
        let (server, site) = (Server::start(), Site::with(FORM));
        let workspace = server.workspace(&order_routine(&site));
        let _gate = site.hold(path, Reply::html(FORM));
        let _worker = start_worker(&workspace);
        let submitted = workspace.start(&["submit", "job", "--json"]);
        until(path, || {
            site.received().iter().any(|request| request.path == path)
        });

        server.cancel("retread.run");

        assert_contains(text(&submitted.wait().failed(kind)["message"]), "cancelled");
    }
}

#[test]
fn a_workers_dashboard_shows_its_runs_and_offers_to_send_none_again() {
    let server = Server::start();
    let site = Site::empty();
    site.reply("/pay", Reply::html("").status(500));
    let workspace = server.workspace(&format!(
        "retread: 1\nschedule: '@yearly'\nsteps: [{{ http: {}/pay, form: {{ to: Ash }} }}]",
        site.address
    ));
    let _worker = start_worker(&workspace);
    workspace.retread(&["submit", "job"]).refused(1, "500");

    // The worker runs the schedule, so no daemon is asked for.
    let mut operator = Operator::at(&workspace, "/routines/job");
    operator.sees("Needs you (1)");
    operator.sees("in the fleet");
    assert_eq!(
        workspace.inbox()[0]["choices"],
        serde_json::json!(["went_through", "not_sent"])
    );
    operator.presses("Report");
    operator.sees("on a worker of the fleet");
}

#[test]
fn a_row_stays_uncertain_when_its_worker_dies_before_it_is_marked() {
    let server = Server::start();
    let site = Site::with(FORM);
    let workspace = server.workspace(&order_routine(&site));
    workspace.write("rows.csv", "customer\nC1\n");
    let submit = ["submit", "job", "--each", "rows.csv", "--json"];
    let gate = site.hold("/save", Reply::html("<h1>Saved</h1>"));

    let doomed = start_worker(&workspace);
    let submitted = workspace.start(&submit);
    site.await_posts(1);
    // This leaves what a death between the workflow's permission and the row's mark leaves.
    workspace
        .retread(&["keys", "job for rows", "--forget-all", "--queue", "retread"])
        .ok();
    doomed.kill();
    gate.open();

    let _successor = start_worker(&workspace);
    assert_eq!(submitted.wait().json()["rows"][0]["status"], "uncertain");
    let again = workspace.retread(&submit).json();
    assert_eq!(again["rows"][0]["status"], "uncertain");
    assert_eq!(site.posts().len(), 1);
}

/// Shows these invoices, and has a new worker with nothing stored approve the new ones.
fn approve_on_a_new_worker(server: &Server, site: &Site, numbers: &[&str], button: &str) -> Value {
    let table = invoices(numbers, button);
    site.page("/", &format!("<input type=password aria-label=PIN>{table}"));
    site.reply("/approve", Reply::redirect("/"));
    let steps = r#"
        - { fill: textbox "PIN", with: '${secrets.pin}' }
        - { for_each: row, only_new: '${row.Number}', steps: [{ click: button "Approve" }] }
        "#;
    let routine = Workspace::with_steps(site, steps).read(JOB);

    let machine = server
        .workspace(&routine)
        .with_env("RETREAD_SECRET_PIN", "planted-4410");
    let worker = start_worker(&machine);
    let report = server
        .workspace(&routine)
        .retread(&["submit", "job", "--json"])
        .passed();
    worker.signal(Signal::TERM);
    worker.wait().ok();
    report
}

#[test]
fn workers_share_heals() {
    let server = Server::start();
    let site = Site::empty();
    let healed = |number, button| {
        approve_on_a_new_worker(&server, &site, &[number], button)["healed"].take()
    };

    assert_eq!(healed("A-1", "Approve"), 0);
    assert_eq!(healed("A-2", "Approve invoice"), 1);
    assert_eq!(healed("A-3", "Approve invoice"), 0);
    assert_eq!(
        site.posts(),
        ["/approve id=A-1", "/approve id=A-2", "/approve id=A-3"]
    );
}

#[test]
fn workers_share_finished_keys() {
    let server = Server::start();
    let site = Site::empty();
    approve_on_a_new_worker(&server, &site, &["A-1"], "Approve");
    approve_on_a_new_worker(&server, &site, &["A-1", "A-2"], "Approve");
    assert_eq!(site.posts(), ["/approve id=A-1", "/approve id=A-2"]);
}

#[test]
fn no_secret_reaches_the_server() {
    let server = Server::start();
    let site = Site::empty();
    approve_on_a_new_worker(&server, &site, &["A-1"], "Approve");
    approve_on_a_new_worker(&server, &site, &["A-2"], "Approve invoice");

    // The server's list lags behind, and an empty one would prove nothing.
    let workflows = || server.json(&["workflow", "list"]);
    until("both runs are listed", || list(&workflows()).len() >= 2);
    for workflow in list(&workflows()) {
        let payloads = server.payloads(text(&workflow["execution"]["workflowId"]));
        assert!(!payloads.is_empty());
        assert_lacks(payloads, "planted");
    }
}

/// A workspace whose `job` posts to the site on this schedule, which the server has been given.
fn synced(server: &Server, site: &Site, schedule: &str) -> Workspace {
    let workspace = server.workspace(&format!(
        "retread: 1\nschedule: {schedule}\nsteps: [{{ http: {}/, method: POST }}]",
        site.address
    ));
    workspace.retread(&["sync"]).ok();
    workspace
}

/// At a time that the change of the clocks skips, with both day fields.
const AWKWARD_SCHEDULE: &str = "{ cron: 30 2 25 3 SUN, zone: Europe/Berlin }";

#[test]
fn a_synced_schedule_has_the_daemons_slots() {
    let server = Server::start();
    let workspace = synced(&server, &Site::empty(), AWKWARD_SCHEDULE);

    let described = server.json(&["schedule", "describe", "-s", "retread/retread/schedule/job"]);
    let own = workspace
        .retread(&["schedule", "job", "--json", "--count", "10"])
        .json();
    let instants = |times: &Value| -> Vec<DateTime<Utc>> {
        list(times)
            .iter()
            .map(|time| text(time).parse().unwrap())
            .collect()
    };
    assert_eq!(
        instants(&described["info"]["futureActionTimes"]),
        instants(&own[0]["next"])
    );
}

#[test]
fn a_synced_slot_runs_once() {
    let server = Server::start();
    let site = Site::with("");
    let workspace = synced(&server, &site, "'* * * * *'");

    start_worker(&workspace).says("job passed");
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn sync_deletes_the_schedule_of_a_routine_that_is_gone() {
    let server = Server::start();
    let workspace = synced(&server, &Site::empty(), AWKWARD_SCHEDULE);
    std::fs::rename(workspace.path(JOB), workspace.path("routines/renamed.yaml")).unwrap();

    // The server's list of schedules lags behind.
    until("it is deleted", || {
        workspace
            .retread(&["sync"])
            .ok()
            .stderr
            .contains("Deleted job")
    });
}
