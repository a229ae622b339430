//! Workers against a real Temporal server. `make test-fleet` installs one and runs these.

#[path = "../all/harness/mod.rs"]
pub mod harness;

use std::collections::HashSet;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, mpsc};

use harness::*;
use serde_json::Value;

struct Server {
    address: String,
    process: Child,
}

impl Server {
    fn new() -> Self {
        let port = std::net::TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port()
            .to_string();
        let mut command = Command::new("temporal");
        command
            .args([
                "server",
                "start-dev",
                "--ip",
                "127.0.0.1",
                "--headless",
                "--port",
                &port,
            ])
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let server = Self {
            address: format!("127.0.0.1:{port}"),
            process: command
                .spawn()
                .expect("`make test-fleet` installs temporal"),
        };
        until("the server answers", || {
            !server
                .ask(&["operator", "namespace", "describe", "-n", "default"])
                .is_empty()
        });
        server
    }

    fn ask(&self, words: &[&str]) -> String {
        String::from_utf8(
            Command::new("temporal")
                .args(words)
                .args(["--address", &self.address, "-o", "json"])
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap()
    }

    /// A workspace with one routine, as each machine of a fleet has.
    fn workspace(&self, routine: &str) -> Workspace {
        let workspace = Workspace::empty()
            .with_env("TEMPORAL_ADDRESS", &self.address)
            .with_env("TZ", "UTC");
        workspace.write("routines/job.yaml", routine);
        workspace
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn work(workspace: &Workspace) -> Running {
    let mut worker = workspace.start(&["worker", "--jobs", "1"]);
    worker.says("Taking runs");
    worker
}

fn ordering(site: &Site) -> String {
    Workspace::with_settings(
        "inputs: { customer: Acme }",
        site,
        &FILL_AND_SAVE.replace("Acme", "'${customer}'"),
    )
    .read("routines/job.yaml")
}

#[test]
fn a_hundred_rows_on_three_workers_are_each_accounted_for_when_one_is_killed() {
    let (server, site) = (Server::new(), Site::with(FORM));
    let workspaces = [(); 4].map(|()| server.workspace(&ordering(&site)));
    let mut workers: Vec<_> = workspaces[1..].iter().map(work).collect();
    workspaces[0].write(
        "rows.csv",
        (0..100).fold("customer\n".to_owned(), |text, number| {
            format!("{text}C{number}\n")
        }),
    );
    let submitted = workspaces[0].start(&["submit", "job", "--each", "rows.csv", "--json"]);
    for count in (5..95).step_by(5) {
        until("more are saved", || site.posts().len() >= count);
        workers.truncate(if count < 50 { 3 } else { 2 });
    }
    let (rows, posts) = (submitted.wait().json()["rows"].take(), site.posts());
    let saved: HashSet<_> = posts.iter().collect();
    assert_eq!(saved.len(), posts.len());
    let rows = rows.as_array().unwrap();
    for (number, row) in rows.iter().enumerate() {
        assert!(
            row["status"] == "uncertain"
                || (row["status"] == "passed"
                    && saved.contains(&format!("/save customer=C{number}"))),
            "{row}"
        );
    }
    assert!(
        rows.len() == 100
            && rows
                .iter()
                .filter(|row| row["status"] == "uncertain")
                .count()
                <= 1
    );
    workspaces[0].retread(&["submit", "job", "--each", "rows.csv"]);
    assert_eq!(site.posts(), posts);
}

#[test]
fn a_run_is_repeated_after_a_death_before_its_write_and_never_after_it() {
    let (server, site) = (Server::new(), Site::with(FORM));
    let workspace = server.workspace(&ordering(&site));
    for (path, html, status) in [("/", FORM, "passed"), ("/save", "<h1>Saved</h1>", "failed")] {
        let (release, held) = mpsc::channel::<()>();
        let held = Mutex::new(held);
        site.route(path, move |_| {
            held.lock()
                .unwrap()
                .recv()
                .map_or_else(|_| Reply::html(html), |()| unreachable!())
        });
        let (doomed, submitted) = (
            work(&workspace),
            workspace.start(&["submit", "job", "--json"]),
        );
        until("it is at that request", || {
            site.received().iter().any(|request| request.path == path)
        });
        drop((doomed, release));
        let _heir = work(&workspace);
        let report = submitted.wait().json();
        assert!(
            report["status"] == status
                && (status == "passed" || report["error"]["kind"] == "uncertain"),
            "{report}"
        );
        assert_eq!(site.take_posts().len(), 1);
    }
}

#[test]
fn heals_and_keys_are_shared_and_a_secret_is_not() {
    let (server, site) = (Server::new(), Site::empty());
    let page = |numbers, button| {
        format!(
            "<input type=password aria-label=PIN>{}",
            invoices(numbers, button)
        )
    };
    site.reply("/approve", Reply::redirect("/"));
    let steps = "- { fill: textbox \"PIN\", with: '${secrets.pin}' }\n- { for_each: row, only_new: '${row.Number}', steps: [{ click: button \"Approve\" }] }";
    let routine = Workspace::with_steps(&site, steps).read("routines/job.yaml");
    for (numbers, button, healed) in [
        (&["A-1"][..], "Approve", 0),
        (&["A-1", "A-2"], "Approve invoice", 1),
        (&["A-1", "A-2", "A-3"], "Approve invoice", 0),
    ] {
        site.page("/", &page(numbers, button));
        let workspace = server
            .workspace(&routine)
            .with_env("RETREAD_SECRET_PIN", "planted-4410");
        let worker = work(&workspace);
        assert_eq!(
            server
                .workspace(&routine)
                .retread(&["submit", "job", "--json"])
                .passed()["healed"],
            healed
        );
        worker.signal(rustix::process::Signal::TERM);
        worker.wait().ok();
    }
    assert_eq!(
        site.posts(),
        ["A-1", "A-2", "A-3"].map(|number| format!("/approve id={number}"))
    );
    let workflows: Vec<Value> = serde_json::from_str(&server.ask(&["workflow", "list"])).unwrap();
    for workflow in &workflows {
        let history = server.ask(&[
            "workflow",
            "show",
            "-w",
            workflow["execution"]["workflowId"].as_str().unwrap(),
        ]);
        let payloads: Vec<_> = history
            .split("\"data\": \"")
            .skip(1)
            .map(|rest| {
                data_encoding::BASE64
                    .decode(rest.split('"').next().unwrap().as_bytes())
                    .unwrap()
            })
            .collect();
        assert!(
            !payloads.is_empty()
                && !String::from_utf8_lossy(&payloads.concat()).contains("planted")
        );
    }
}

#[test]
fn a_synced_schedule_has_the_daemons_slots_and_runs_each_once() {
    let (server, site) = (Server::new(), Site::with(""));
    let routine = |schedule: &str| {
        format!(
            "retread: 1\nschedule: {schedule}\nsteps: [{{ http: {}/, method: POST }}]",
            site.address
        )
    };
    let workspace = server.workspace(&routine("'* * * * *'"));
    workspace.write(
        "routines/night.yaml",
        routine("{ cron: 30 2 25 3 SUN, zone: Europe/Berlin }"),
    );
    workspace.retread(&["sync"]).ok();
    let described: Value = serde_json::from_str(&server.ask(&[
        "schedule",
        "describe",
        "-s",
        "retread/retread/schedule/night",
    ]))
    .unwrap();
    let instants = |times: &Value| {
        times
            .as_array()
            .unwrap()
            .iter()
            .map(|time| time.as_str().unwrap().parse().unwrap())
            .collect::<Vec<chrono::DateTime<chrono::Utc>>>()
    };
    assert_eq!(
        instants(&described["info"]["futureActionTimes"]),
        instants(
            &workspace
                .retread(&["schedule", "night", "--json", "--count", "10"])
                .json()[0]["next"]
        )
    );
    work(&workspace).says("job passed");
    assert_eq!(site.posts().len(), 1);
    std::fs::remove_file(workspace.path("routines/night.yaml")).unwrap();
    until("it is deleted", || {
        workspace
            .retread(&["sync"])
            .ok()
            .stderr
            .contains("Deleted night")
    });
}
