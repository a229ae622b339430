//! `record` as a person meets it: the toolbar, stopping, and going on.

use rustix::process::Signal;

use crate::harness::*;

fn record(workspace: &Workspace, site: &Site, words: &[&str]) -> (Person, Running) {
    let mut person = Person::launch();
    let mut running = workspace.start(
        &[
            &[
                "record",
                "-o",
                "routines/job.yaml",
                "--cdp",
                person.endpoint(),
            ],
            words,
        ]
        .concat(),
    );
    running.says("Recording");
    person.switch_to(&site.address);
    (person, running)
}

#[test]
fn a_form_filled_by_keyboard_alone_is_saved_on_ctrl_c() {
    let site = Site::with(&FORM.replace("<button>", "<label>Speed <select name=speed><option>Slow<option>Fast</select></label><label>City <input name=city></label><button>"));
    let workspace = Workspace::empty();
    let (mut person, running) = record(&workspace, &site, &[&site.address, "--no-toolbar"]);
    assert!(!person.sees_role("toolbar"));
    person.types("\tAcme\tF\tOslo\n");
    person.sees("Saved");
    running.signal(Signal::INT);
    running.wait().ok();
    workspace.run().passed();
    assert_eq!(
        site.posts(),
        ["/save customer=Acme&speed=Fast&city=Oslo"; 2],
        "{}",
        workspace.steps()
    );
    assert!(
        workspace.steps().contains("select: combobox \"Speed\"")
            && !workspace.steps().contains("Tab"),
        "{}",
        workspace.steps()
    );
}

#[test]
fn a_killed_recorder_leaves_a_routine_that_runs() {
    let (site, workspace) = (Site::with(FORM), Workspace::empty());
    let (mut person, running) = record(&workspace, &site, &[&site.address]);
    person.click("Customer");
    person.types("Acme");
    until("the step is written", || {
        workspace.steps().contains("with: Acme")
    });
    drop(running);
    assert_eq!(
        workspace.run().passed()["steps"].as_array().unwrap().len(),
        2
    );
}

#[test]
fn the_toolbar_works_under_a_strict_policy_and_is_never_recorded() {
    let (site, workspace) = (Site::empty(), Workspace::empty());
    let page = format!("<dl><dt>Balance<dd>42.50</dl><button type=button>Oops</button>{FORM}");
    site.reply(
        "/",
        Reply::html(&page).header(
            "content-security-policy",
            "default-src 'none'; require-trusted-types-for 'script'",
        ),
    );
    let (mut person, mut running) = record(&workspace, &site, &[&site.address]);
    person.click("Customer");
    person.types("Acme");
    for (tool, prompt, target, written) in [
        ("Make input", "becomes an input", "Customer", "${customer}"),
        ("Read this", "value to read", "42.50", "as: balance"),
        (
            "Check this",
            "must be there",
            "New order",
            "expect: heading \"New order\"",
        ),
    ] {
        person.click(tool);
        person.sees(prompt);
        person.click(target);
        until(written, || workspace.steps().contains(written));
    }
    person.click("Oops");
    running.says("Oops");
    for name in ["Undo", "Pause", "Oops", "Resume", "Save"] {
        person.click(name);
    }
    person.sees("5 steps");
    person.click("Finish");
    running.wait().ok();
    assert!(!workspace.steps().contains("Oops"), "{}", workspace.steps());
    assert_eq!(
        workspace.run_with(&["-i", "customer=Bolt"]).passed()["outputs"]["balance"],
        "42.50"
    );
    assert_eq!(site.posts(), ["/save customer=Acme", "/save customer=Bolt"]);
}

#[test]
fn from_step_records_on_and_keeps_comments() {
    let site = Site::with(FORM);
    let workspace = Workspace::with_steps(
        &site,
        "# ours\n- { fill: textbox \"Customer\", with: Acme }\n- click: button \"Old\"",
    );
    let (mut person, running) = record(&workspace, &site, &["--from-step", "2"]);
    person.click("Save");
    person.sees("Saved");
    running.signal(Signal::INT);
    running.wait().ok();
    assert!(
        workspace.steps().contains("# ours")
            && workspace.steps().contains("# - click: button \"Old\""),
        "{}",
        workspace.steps()
    );
    workspace.run().passed();
    assert_eq!(site.posts(), ["/save customer=Acme"; 2]);
}

#[test]
fn a_model_may_reword_goals_and_sees_nothing_that_was_typed() {
    let site = Site::with(&FORM.replace(
        "<button>",
        "<label>PIN <input type=password name=pin></label><button>",
    ));
    let model = crate::model::scripted(|_| {
        r#"{"goal": "Order", "steps": ["One", "Two", "Three", "Four\n  click: link"]}"#.into()
    });
    let workspace = crate::model::asking(Workspace::empty(), &model);
    let (mut person, running) = record(&workspace, &site, &[&site.address]);
    person.types("\tAcme\tplanted-4417\n");
    person.sees("Saved");
    running.signal(Signal::INT);
    let ran = running.wait().ok();
    assert!(
        workspace.steps().contains("goal: Three")
            && workspace.steps().contains("goal: 'Four click: link'"),
        "{}",
        workspace.steps()
    );
    assert!(
        !format!("{ran:?}{:?}", model.posts()).contains("planted")
            && !model.posts()[0].contains("Acme")
    );
    workspace.assert_nowhere("planted");
}

#[test]
fn this_row_becomes_every_row_and_a_value_from_json_is_pointed_out() {
    let (site, workspace) = (Site::empty(), Workspace::empty());
    let page = |numbers| {
        invoices(numbers, "Approve")
            + "<p id=p></p><script>fetch('/api').then((r) => r.json()).then((j) => p.append(j.due.text))</script>"
    };
    site.page("/", &page(&["INV-1"]));
    site.reply(
        "/api",
        Reply::of("application/json", r#"{"due":{"text":"Ten euros"}}"#),
    );
    site.reply("/approve", Reply::redirect("/"));
    let (mut person, mut running) = record(&workspace, &site, &[&site.address]);
    person.click("Read this");
    person.sees("value to read");
    person.click("Ten euros");
    running.says("/api, at `due.text`");
    for name in ["Approve", "Every row", "End loop", "Finish"] {
        person.click(name);
    }
    running.wait().ok();
    site.page("/", &page(&["INV-7", "INV-8"]));
    workspace.run().passed();
    assert_eq!(
        site.posts(),
        ["INV-1", "INV-7", "INV-8"].map(|number| format!("/approve id={number}")),
        "{}",
        workspace.steps()
    );
}
