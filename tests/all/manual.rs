//! The samples in `routines/` work, and those in the docs are valid.

use std::path::Path;

use retread::unstable::{DEMO_PASSWORD, DemoSite};

use crate::harness::*;

fn files(folder: &str) -> Vec<(String, String)> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .filter(|path| path.is_file())
        .filter_map(|path| {
            Some((
                path.file_name()?.to_str()?.to_owned(),
                std::fs::read_to_string(&path).ok()?,
            ))
        })
        .collect()
}

fn with_samples() -> Workspace {
    let workspace = Workspace::empty().with_env("RETREAD_SECRET_PASSWORD", DEMO_PASSWORD);
    files("routines")
        .iter()
        .for_each(|(name, text)| workspace.write(&format!("routines/{name}"), text));
    workspace
}

#[test]
fn the_four_sample_jobs_do_their_work() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let (site, workspace) = (
        runtime.block_on(DemoSite::start(0)).unwrap(),
        with_samples(),
    );
    let run = |words: &[&str]| {
        workspace
            .retread(&[&["run", "--json", "--base-url", &site.address], words].concat())
            .passed()
    };
    assert_eq!(
        [(); 2].map(|()| run(&["new-invoices"])["downloads"]
            .as_array()
            .unwrap()
            .len()),
        [6, 0]
    );
    assert!(
        workspace
            .read("runs/downloads/new-invoices/INV-2006.pdf")
            .starts_with("%PDF")
            && workspace.read("runs/invoices.csv").lines().count() == 7
    );
    run(&["table-to-csv"]);
    assert!(
        workspace
            .read("runs/open-invoices.csv")
            .ends_with("INV-2033,Quarry Cycles,\"€1,180.00\"\n")
    );
    assert_eq!(
        run(&["enter-expenses", "--each", "routines/expenses.csv"])["rows"][1]["outputs"]["reference"],
        "EXP-102"
    );
    assert_eq!(
        site.take_decisions(),
        ["Train ticket 42.50 02.05.2031", "Paper, A4 7.99 03.05.2031"]
    );
    run(&["sign-in-monitor"]);
}

#[test]
fn every_yaml_sample_in_the_docs_is_valid() {
    let pages = files("docs").into_iter().chain(
        files("")
            .into_iter()
            .filter(|(name, _)| name == "README.md"),
    );
    let samples: Vec<_> = pages
        .flat_map(|(name, text)| {
            text.split("```yaml\n")
                .skip(1)
                .map(|rest| (name.clone(), rest.split("```").next().unwrap().to_owned()))
                .collect::<Vec<_>>()
        })
        .collect();
    assert!(samples.len() > 8);
    for (page, sample) in samples {
        let ran = if sample.starts_with("# config.yaml") {
            let workspace = Workspace::empty().with_config(&sample);
            workspace.write(
                "routines/job.yaml",
                "retread: 1\ninputs: { needed: }\nsteps: [{ open: 'about:blank' }]",
            );
            let ran = workspace.run();
            assert!(
                ran.stderr.contains("`needed` has no value"),
                "{page}: {}",
                ran.stderr
            );
            continue;
        } else {
            let workspace = with_samples();
            let head = if sample.contains("retread: 1") {
                ""
            } else {
                "retread: 1\n"
            };
            let (before, after) = if sample.starts_with('-') {
                ("steps:\n", "")
            } else if sample.contains("\nsteps:") {
                ("", "")
            } else {
                ("", "steps: [{ open: / }]")
            };
            workspace.write("routines/job.yaml", [head, before, &sample, after].concat());
            workspace.retread(&["check", "job"])
        };
        assert_eq!(ran.code, Some(0), "{page}: {}", ran.stderr);
    }
}

#[test]
fn a_new_workspace_is_valid_and_the_shell_helpers_name_every_command() {
    let workspace = Workspace::empty();
    workspace.retread(&["init"]).ok();
    workspace.retread(&["check"]).ok();
    assert!(workspace.read("routine.schema.json").contains("only_new"));
    for words in [&["completions", "bash"][..], &["man"]] {
        assert!(workspace.retread(words).ok().stdout.contains("daemon"));
    }
}
