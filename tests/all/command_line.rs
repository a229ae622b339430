//! Exit codes, refusals, and the life of the process.

use rustix::process::Signal;

use crate::harness::*;

#[test]
fn the_demo_passes_in_an_empty_folder_and_leaves_no_browser() {
    let workspace = Workspace::empty();
    assert!(
        workspace
            .retread(&["demo", "--headless"])
            .ok()
            .stderr
            .contains("healed")
    );
    until("the browsers are gone", || workspace.browsers().is_empty());
}

#[test]
fn an_invalid_file_is_explained_and_nothing_runs_from_it() {
    let site = Site::with(FORM);
    let workspace = Workspace::with_steps(&site, "- clik: button \"Save\"");
    workspace.retread(&["check", "job"]).refused(
        2,
        "job.yaml:5:3: `clik` is not a key of a step; did you mean `click`?",
    );
    let report = workspace.run().json();
    for key in [
        "status",
        "healed",
        "model_calls",
        "downloads",
        "outputs",
        "steps",
        "error",
    ] {
        assert!(report.get(key).is_some(), "{key}");
    }
    assert!(site.received().is_empty());
}

#[test]
fn what_is_missing_is_named_before_the_site_is_touched() {
    let site = Site::with(FORM);
    Workspace::with_steps(&site, "- { fill: textbox, with: '${secrets.pin}' }")
        .run()
        .refused(2, "RETREAD_SECRET_PIN");
    Workspace::with_steps(&site, "- { upload: button, with: gone.pdf }")
        .run()
        .refused(2, "can't upload");
    Workspace::with_settings("inputs: { customer: }", &site, "")
        .run()
        .refused(2, "--input customer=");
    Workspace::with_settings("inputs: { customer: a }", &site, "")
        .run_with(&["-i", "custmer=b"])
        .refused(2, "`customer`?");
    Workspace::with_steps(&site, "")
        .retread(&["run", "jbo"])
        .refused(2, "no routine");
    Workspace::with_steps(&site, "")
        .with_env("CHROME", "/no/browser")
        .run()
        .refused(3, "CHROME");
    Workspace::with_steps(&site, "")
        .retread(&["record", &site.address, "-o", "routines/job.yaml"])
        .refused(2, "--force");
    assert!(site.received().is_empty());
}

#[test]
fn doctor_finds_the_browser_or_says_that_there_is_none() {
    assert!(
        Workspace::empty()
            .retread(&["doctor"])
            .ok()
            .stdout
            .contains("✓ browser")
    );
    let ran = Workspace::empty()
        .with_env("CHROME", "/no/browser")
        .retread(&["doctor"]);
    assert!(
        ran.code == Some(3) && ran.stdout.contains("✗ browser"),
        "{ran:?}"
    );
}

#[test]
fn no_browser_outlives_a_killed_run() {
    let site = Site::with(FORM);
    let workspace = Workspace::with_steps(&site, "- { expect: heading \"Never\", timeout: 10m }");
    for signal in [Signal::KILL, Signal::TERM] {
        let mut running = workspace.start(&["run", "job", "--json"]);
        running.says("Open");
        assert!(!workspace.browsers().is_empty());
        running.signal(signal);
        let ran = running.wait();
        until("the browser is gone", || workspace.browsers().is_empty());
        if signal == Signal::TERM {
            ran.failed("interrupted");
        }
    }
}

#[test]
fn a_run_in_a_running_browser_leaves_its_tabs_as_they_were() {
    let (site, mut person) = (Site::with(FORM), Person::launch());
    let before = person.tabs();
    Workspace::with_steps(&site, FILL_AND_SAVE)
        .run_with(&["--cdp", person.endpoint()])
        .passed();
    assert_eq!(site.posts(), ["/save customer=Acme"]);
    until("its tab is closed", || person.tabs() == before);
}

/// Stands in front of a browser as a host's gateway does: it wants a header, and can drop the line.
fn gateway(browser: &str) -> (String, std::sync::mpsc::Receiver<std::net::TcpStream>) {
    use std::io::{Read, Write};
    let (listener, (lines, opened)) = (
        std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
        std::sync::mpsc::channel(),
    );
    let (address, browser) = (
        format!("http://{}?token=planted", listener.local_addr().unwrap()),
        browser.replace("http://", ""),
    );
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut head = vec![0; 4096];
            let length = client.read(&mut head).unwrap();
            let head = String::from_utf8_lossy(&head[..length]).into_owned();
            if head.contains("x-key: open") && head.contains("?token=planted") {
                let mut inner = std::net::TcpStream::connect(&browser).unwrap();
                inner
                    .write_all(head.replace("?token=planted", "").as_bytes())
                    .unwrap();
                lines.send(client.try_clone().unwrap()).unwrap();
                for (mut from, mut to) in [
                    (client.try_clone().unwrap(), inner.try_clone().unwrap()),
                    (inner, client),
                ] {
                    std::thread::spawn(move || std::io::copy(&mut from, &mut to));
                }
            }
        }
    });
    (address, opened)
}

#[test]
fn a_remote_browser_gets_its_token_and_headers_and_a_dropped_line_fails_the_run() {
    let (site, person) = (Site::with(FORM), Person::launch());
    let (address, lines) = gateway(person.endpoint());
    let workspace = Workspace::with_steps(
        &site,
        &format!("{FILL_AND_SAVE}\n- {{ expect: alert, timeout: 1h }}"),
    );
    let refused = workspace.run_with(&["--cdp", &address]);
    assert!(
        refused.code == Some(3) && !format!("{refused:?}").contains("planted"),
        "{refused:?}"
    );
    let workspace = workspace.with_env("RETREAD_CDP_HEADERS", "X-Key: open");
    let mut running = workspace.start(&["run", "job", "--json", "--cdp", &address]);
    running.says("Save");
    lines
        .try_iter()
        .for_each(|line| line.shutdown(std::net::Shutdown::Both).unwrap_or_default());
    assert!(
        running.wait().failed("environment")["message"]
            .as_str()
            .unwrap()
            .contains("dropped")
    );
    assert_eq!(site.posts(), ["/save customer=Acme"]);
}
