//! The samples in `routines/` work, and those in the docs are valid.

use std::fs;
use std::path::{Path, PathBuf};

use retread::unstable::{DEMO_PASSWORD, DemoSite};
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::harness::*;

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    fs::read_dir(project(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
        .collect()
}

fn with_samples() -> Workspace {
    let workspace = Workspace::empty().with_env("RETREAD_SECRET_PASSWORD", DEMO_PASSWORD);
    for path in files_in("routines") {
        let name = path.file_name().unwrap().display();
        workspace.write(&format!("routines/{name}"), fs::read(&path).unwrap());
    }
    workspace
}

/// The sample routines, and the demo site that they are written for.
struct Samples {
    workspace: Workspace,
    site: DemoSite,
    _runtime: Runtime,
}

impl Samples {
    fn start() -> Self {
        let runtime = Runtime::new().unwrap();
        Self {
            workspace: with_samples(),
            site: runtime.block_on(DemoSite::start(0)).unwrap(),
            _runtime: runtime,
        }
    }

    #[track_caller]
    fn run(&self, arguments: &[&str]) -> Value {
        let command = ["run", "--json", "--base-url", &self.site.address];
        self.workspace
            .retread(&[&command, arguments].concat())
            .passed()
    }
}

#[test]
fn new_invoices_downloads_each_invoice_once() {
    let samples = Samples::start();
    assert_eq!(list(&samples.run(&["new-invoices"])["downloads"]).len(), 6);
    assert_eq!(list(&samples.run(&["new-invoices"])["downloads"]).len(), 0);

    let workspace = &samples.workspace;
    assert!(
        workspace
            .read("runs/downloads/new-invoices/INV-2006.pdf")
            .starts_with("%PDF")
    );
    assert_eq!(workspace.read("runs/invoices.csv").lines().count(), 7);
}

#[test]
fn table_to_csv_saves_the_open_invoices() {
    let samples = Samples::start();
    samples.run(&["table-to-csv"]);

    let saved = samples.workspace.read("runs/open-invoices.csv");
    assert!(
        saved.ends_with("INV-2033,Quarry Cycles,\"€1,180.00\"\n"),
        "{saved}"
    );
}

#[test]
fn enter_expenses_enters_each_row() {
    let samples = Samples::start();
    let report = samples.run(&["enter-expenses", "--each", "routines/expenses.csv"]);

    assert_eq!(report["rows"][1]["outputs"]["reference"], "EXP-102");
    assert_eq!(
        samples.site.take_decisions(),
        ["Train ticket 42.50 02.05.2031", "Paper, A4 7.99 03.05.2031"]
    );
}

#[test]
fn sign_in_monitor_passes() {
    Samples::start().run(&["sign-in-monitor"]);
}

#[test]
fn copy_to_expenses_carries_each_invoice_to_the_other_site_once() {
    let (samples, books) = (Samples::start(), Samples::start());
    let books_input = format!(
        "books={}",
        books.site.address.replace("127.0.0.1", "localhost")
    );
    for _ in 0..2 {
        samples.run(&[
            "copy-to-expenses",
            "-i",
            &books_input,
            "-i",
            "date=2031-05-02",
        ]);
    }

    assert!(samples.site.take_decisions().is_empty());
    assert_eq!(
        books.site.take_decisions(),
        [
            "JUNIPER BAKERY no. 2001 1035.30 02.05.2031",
            "QUARRY CYCLES no. 2002 107.10 02.05.2031"
        ]
    );
}

#[test]
fn open_total_monitor_tells_of_a_change_once() {
    let samples = Samples::start();
    samples.run(&["open-total-monitor"]);

    // The practice site's list never changes.
    let site = Site::with(&invoices(&["INV-1"], "Pay"));
    let opening = format!("steps: [{{ open: '{}' }}]", site.address);
    samples.workspace.write_routine("sign-in", &opening);
    let notices = || {
        samples
            .workspace
            .retread(&["run", "open-total-monitor", "--json"])
            .passed()["notices"]
            .take()
    };
    assert_eq!(notices(), Value::Null);

    site.page("/", &invoices(&["INV-1", "INV-2"], "Pay"));
    assert_eq!(notices()[0], "2 open invoices come to €10.00, after €5.00");
    assert_eq!(notices(), Value::Null);
}

/// Each YAML block of the README and the docs.
fn yaml_samples() -> Vec<String> {
    let mut samples = Vec::new();
    for page in [files_in("docs"), vec![project("README.md")]].concat() {
        for rest in fs::read_to_string(page).unwrap().split("```yaml\n").skip(1) {
            samples.push(rest.split("```").next().unwrap().to_owned());
        }
    }
    assert!(samples.len() > 8);
    samples
}

fn is_config(sample: &str) -> bool {
    sample.starts_with("# config.yaml")
}

/// Makes a routine of a sample that may be only some steps, or only some settings.
fn whole_routine(sample: &str) -> String {
    let version = if sample.contains("retread: 1") {
        ""
    } else {
        "retread: 1\n"
    };
    if sample.starts_with('-') {
        format!("{version}steps:\n{sample}")
    } else if sample.contains("\nsteps:") {
        format!("{version}{sample}")
    } else {
        format!("{version}{sample}steps: [{{ open: / }}]")
    }
}

#[test]
fn every_routine_in_the_docs_is_valid() {
    let workspace = with_samples();
    for sample in yaml_samples().iter().filter(|sample| !is_config(sample)) {
        workspace.write(JOB, whole_routine(sample));
        let finished = workspace.retread(&["check", "job"]);
        assert_eq!(finished.code, Some(0), "{sample}\n{}", finished.stderr);
    }
}

#[test]
fn every_config_in_the_docs_is_valid() {
    // The run is refused for its input, after the config is read and before anything is used.
    let routine = "inputs: { needed: }\nsteps: [{ open: 'about:blank' }]";
    for sample in yaml_samples().iter().filter(|sample| is_config(sample)) {
        let finished = Workspace::with_job(routine).with_config(sample).run();
        assert_contains(finished.stderr, "`needed` has no value");
    }
}

#[test]
fn a_new_workspace_is_valid() {
    let workspace = Workspace::empty();
    workspace.retread(&["init"]).ok();
    workspace.retread(&["check"]).ok();
    assert_contains(workspace.read("routine.schema.json"), "only_new");
}

#[test]
fn the_completions_name_the_commands() {
    assert_contains(
        Workspace::empty()
            .retread(&["completions", "bash"])
            .ok()
            .stdout,
        "daemon",
    );
}

#[test]
fn the_manual_page_names_the_commands() {
    assert_contains(Workspace::empty().retread(&["man"]).ok().stdout, "daemon");
}

#[test]
fn the_designs_walk_names_code_that_exists() {
    let design = fs::read_to_string(project("docs/design.md")).unwrap();
    let mention = regex_lite::Regex::new(r"`(\w+)`\s+(?:in |\()`([\w/]+\.(?:rs|js))`").unwrap();

    let mut count = 0;
    for found in mention.captures_iter(&design) {
        let (name, file) = (&found[1], &found[2]);
        let source = fs::read_to_string(project("src").join(file)).expect(file);
        let defines = |keyword: &&str| source.contains(&format!("{keyword} {name}"));

        assert!(
            ["fn", "struct", "function"].iter().any(defines),
            "{file} has no {name}"
        );
        count += 1;
    }
    assert!(count > 20, "only {count} were found");
}
