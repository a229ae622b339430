//! What differs between systems: launching a browser, locks, sessions, file names and services.
//! Unlike the other suites, this one runs on Windows too.

#[path = "all/harness/site.rs"]
pub mod site;
#[path = "all/harness/wait.rs"]
pub mod wait;

use std::fs;
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use site::{Reply, Site};
use tempfile::TempDir;
use wait::until;

const FORM: &str = "<form method=post action=/save><label>Customer <input name=customer></label>
    <button>Save</button></form>";

struct Workspace(TempDir);

/// Dropping it kills it.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Workspace {
    fn with_job(site: &Site, routine: &str) -> Self {
        let workspace = Self(tempfile::Builder::new().prefix("a b é").tempdir().unwrap());
        fs::create_dir(workspace.0.path().join("routines")).unwrap();
        workspace.write("config.yaml", "");
        let routine = routine.replace("SITE", &site.address);
        workspace.write("routines/job.yaml", &format!("retread: 1\n{routine}"));
        workspace
    }

    fn write(&self, path: &str, text: &str) {
        fs::write(self.0.path().join(path), text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_retread"));
        command
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .env("RETREAD_CONFIG", self.0.path().join("config.yaml"))
            .env_remove("RETREAD_MODEL")
            .stdin(Stdio::null());
        command
    }

    fn start(&self, arguments: &str) -> Running {
        Running(
            self.command(arguments)
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    fn retread(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    #[track_caller]
    fn ok(&self, arguments: &str) -> String {
        let output = self.retread(arguments);
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }
}

#[test]
fn the_demo_records_replays_and_heals() {
    Workspace::with_job(&Site::empty(), "").ok("demo --headless");
}

#[test]
fn a_session_outlives_the_call_that_started_it() {
    let site = Site::with(FORM);
    let workspace = Workspace::with_job(&site, "");

    workspace.ok(&format!("browser visit {}", site.address));
    workspace.ok("browser fill Customer Acme");
    workspace.ok("browser click Save");
    workspace.ok("browser close");

    assert_eq!(site.posts(), ["/save customer=Acme"]);
}

#[test]
fn a_run_is_seen_while_it_holds_its_files_and_its_row_is_not_repeated_after_a_kill() {
    let site = Site::empty();
    let gate = site.hold_ending_in("Bolt", "/save", Reply::html("Saved"));
    let routine = "inputs: { name: }\nsteps: [{ http: SITE/save, form: { name: '${name}' } }]";
    let workspace = Workspace::with_job(&site, routine);
    workspace.write("rows.csv", "name\nAcme\nBolt\nCog\n");

    let running = workspace.start("run job --each rows.csv");
    site.await_posts(2);
    assert!(workspace.ok("history --json").contains("running"));
    assert!(!workspace.ok("inbox --json").contains("uncertain"));
    drop(running);
    gate.open();

    let report: Value =
        serde_json::from_slice(&workspace.retread("run job --each rows.csv --json").stdout)
            .unwrap();
    assert_eq!(report["rows"][1]["status"], "uncertain");
    assert_eq!(
        site.posts(),
        ["/save name=Acme", "/save name=Bolt", "/save name=Cog"]
    );
    assert!(
        workspace
            .read("runs/keys/job for rows.jsonl")
            .contains("routines/job.yaml")
    );
}

#[test]
fn rows_are_added_to_files_across_runs() {
    let routine = "inputs: { name: }
steps: [{ save: a.csv, with: { Name: '${name}' } }, { save: a.xlsx, with: { Name: '${name}' } }]";
    let workspace = Workspace::with_job(&Site::empty(), routine);

    workspace.ok("run job --input name=Acme");
    workspace.ok("run job --input name=Bolt");

    assert_eq!(workspace.read("a.csv"), "\u{feff}Name\nAcme\nBolt\n");
    assert!(
        workspace
            .ok("run job --each a.xlsx --dry-run --json")
            .contains("Bolt")
    );
}

#[test]
fn a_download_that_is_named_like_a_device_is_a_file() {
    let site = Site::with("<a href=/file>Get</a>");
    site.reply(
        "/file",
        Reply::of("text/csv", "a,b").header("content-disposition", "attachment"),
    );
    let routine = "steps: [{ open: SITE/ }, { click: link \"Get\", then: { download: nul.csv } }]";
    let workspace = Workspace::with_job(&site, routine);

    let report: Value = serde_json::from_str(&workspace.ok("run job --json")).unwrap();

    assert_eq!(
        workspace.read(report["downloads"][0].as_str().unwrap()),
        "a,b"
    );
}

#[test]
fn a_workspace_has_one_daemon_and_a_killed_one_leaves_it_free() {
    let workspace = Workspace::with_job(
        &Site::empty(),
        "schedule: '@yearly'\nsteps: [{ http: SITE/ }]",
    );
    workspace.write("variables.json", r#"{ "TZ": "UTC" }"#);
    let asks_for_daemon = || workspace.ok("inbox --json").contains("daemon");

    let daemon = workspace.start("daemon --variables variables.json");
    until("the daemon is noticed", || !asks_for_daemon());
    assert_eq!(workspace.retread("daemon").status.code(), Some(2));

    drop(daemon);
    until("the daemon is missed", asks_for_daemon);
}

#[test]
fn every_manager_is_told_where_the_workspace_is() {
    let workspace = Workspace::with_job(&Site::empty(), "");
    let name = workspace.0.path().file_name().unwrap().to_str().unwrap();

    for manager in ["systemd", "launchd", "task-scheduler"] {
        let unit = workspace.ok(&format!("service --print --manager {manager}"));
        assert!(unit.contains(name) && unit.contains("daemon"), "{unit}");
    }
}
