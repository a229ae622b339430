//! The files of `runs/keys/`, which say what work is finished: for `only_new` and for `--each`.

use std::fs;

use serde_json::{Map, Value, json};

use crate::golden;
use crate::harness::*;

/// Stands for the site's port in a file's name.
const PORT: &str = "PORT";

fn port(site: &Site) -> &str {
    site.address.rsplit(':').next().unwrap()
}

/// The lines of each file, by its name.
fn key_files(site: &Site, workspace: &Workspace) -> Value {
    let mut files = Map::new();
    for entry in fs::read_dir(workspace.path("runs/keys")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let contents = workspace.read(&format!("runs/keys/{name}"));
        let lines = contents.lines().map(golden::parse).collect();
        files.insert(name.replace(port(site), PORT), lines);
    }
    files.sort_keys();
    files.into()
}

/// Writes the files that a golden file lists. Lines were first released with no owner.
fn add_key_files(name: &str, site: &Site, workspace: &Workspace, has_owners: bool) {
    for (file, lines) in golden::read_json(name).as_object().unwrap() {
        let mut contents = String::new();
        for mut line in list(lines).iter().cloned() {
            if !has_owners {
                line.as_object_mut().unwrap().shift_remove("owner");
            }
            contents += &format!("{line}\n");
        }
        workspace.write(
            &format!("runs/keys/{}", file.replace(PORT, port(site))),
            contents,
        );
    }
}

/// A routine with two `only_new` loops, of which the first changes data.
fn two_loops(numbers: &[&str]) -> (Site, Workspace) {
    let site = Site::with(&invoices(numbers, "Approve"));
    site.reply("/approve", Reply::redirect("/"));
    let workspace = Workspace::with_steps(
        &site,
        r#"
        - for_each: row
          only_new: ${row.Number}
          steps: [{ click: button "Approve" }]
        - for_each: row
          only_new: seen ${row.Number}
          steps: [{ read: button, as: label }]
        "#,
    );
    (site, workspace)
}

#[test]
fn the_keys_of_loops_are_written() {
    let (site, workspace) = two_loops(&["INV-1"]);
    workspace.run().passed();
    workspace.run_with(&["--base-url", &site.address]).passed();
    golden::check("keys-loops.json", &key_files(&site, &workspace));
}

#[test]
fn the_keys_of_loops_are_read() {
    check_loops_are_read(true);
}

#[test]
fn the_keys_of_loops_are_read_without_owners() {
    check_loops_are_read(false);
}

fn check_loops_are_read(has_owners: bool) {
    let (site, workspace) = two_loops(&["INV-1", "INV-2"]);
    add_key_files("keys-loops.json", &site, &workspace, has_owners);

    for flags in [&[][..], &["--base-url", &site.address]] {
        let report = workspace.run_with(flags).passed();
        assert_eq!(site.take_posts(), ["/approve id=INV-2"]);
        assert_eq!(report["outputs"]["label"], json!(["Approve"]));
    }
}

#[test]
fn a_begun_key_is_read_as_uncertain() {
    let (site, workspace) = two_loops(&["INV-1"]);
    let begun = &golden::read_json("keys-loops.json")["job.jsonl"][0];
    workspace.write("runs/keys/job.jsonl", format!("{begun}\n"));

    workspace.run().failed("uncertain");
    assert!(site.posts().is_empty());
}

#[test]
fn settled_keys_are_written() {
    let (site, workspace) = two_loops(&[]);
    let begun = ["INV-1", "INV-2"].map(|key| json!({ "retread": 1, "key": key, "mark": "begun" }));
    workspace.write(
        "runs/keys/job.jsonl",
        format!("{}\n{}\n", begun[0], begun[1]),
    );

    workspace
        .retread(&["keys", "job", "--done", "INV-1", "--forget", "INV-2"])
        .ok();
    golden::check(
        "keys-settled.json",
        &key_files(&site, &workspace)["job.jsonl"],
    );
}

/// Two equal rows, and one whose number has other spellings.
const ROWS: &str = "Customer,Amount\nAcme,5\nAcme,5\nBolt,012.50\n";

fn batch(rows: &str) -> (Site, Workspace) {
    let site = Site::empty();
    site.reply("/add", Reply::json(json!({ "id": 7 })));
    let workspace = Workspace::with_job(&golden::for_site(
        &site,
        "
        inputs: { customer: , amount: }
        steps:
          - http: http://site.test:80/add
            form: { customer: '${customer}', amount: '${amount}' }
            keep: { id: id }
        ",
    ));
    workspace.write("rows.csv", rows);
    (site, workspace)
}

#[test]
fn finished_rows_are_written() {
    let (site, workspace) = batch(ROWS);
    workspace.run_with(&["--each", "rows.csv"]).passed();
    workspace
        .run_with(&["--each", "rows.csv", "--base-url", &site.address])
        .passed();
    golden::check("keys-rows.json", &key_files(&site, &workspace));
}

#[test]
fn finished_rows_are_read() {
    check_rows_are_read(true);
}

#[test]
fn finished_rows_are_read_without_owners() {
    check_rows_are_read(false);
}

fn check_rows_are_read(has_owners: bool) {
    let (site, workspace) = batch(&format!("{ROWS}Cog,1\n"));
    add_key_files("keys-rows.json", &site, &workspace, has_owners);

    for flags in [&[][..], &["--base-url", &site.address]] {
        workspace
            .run_with(&[&["--each", "rows.csv"], flags].concat())
            .passed();
        assert_eq!(site.take_posts(), ["/add customer=Cog&amount=1"]);
    }
}

#[test]
fn a_batch_reports_as_released() {
    let (site, workspace) = batch(ROWS);
    let report = workspace.run_with(&["--each", "rows.csv"]).passed();

    let results = workspace.read("runs/results/job-rows.csv");
    let both = json!({ "report": report, "results": results.lines().collect::<Vec<_>>() });
    golden::check_for_site("run-rows.json", &site, &both.to_string());
}
