//! `record` as a person meets it: the toolbar, stopping, and going on.

use rustix::process::Signal;

use crate::harness::*;

fn record(desk: &Desk, site: &Site, words: &[&str]) -> (Person, Running) {
    let mut person = Person::new();
    let mut running = desk.start(
        &[
            &[
                "record",
                "-o",
                "routines/job.yaml",
                "--cdp",
                &person.endpoint,
            ],
            words,
        ]
        .concat(),
    );
    running.says("Recording");
    person.attend(&site.address);
    (person, running)
}

#[test]
fn a_form_filled_by_keyboard_alone_is_saved_on_ctrl_c() {
    let site = Site::with(&FORM.replace("<button>", "<label>Speed <select name=speed><option>Slow<option>Fast</select></label><label>City <input name=city></label><button>"));
    let desk = Desk::new();
    let (mut person, running) = record(&desk, &site, &[&site.address, "--no-toolbar"]);
    assert!(
        !person
            .accessible()
            .iter()
            .any(|node| node["role"]["value"] == "toolbar")
    );
    person.keys("\tAcme\tF\tOslo\n");
    person.sees("Saved");
    running.signal(Signal::INT);
    running.wait().ok();
    desk.run().passed();
    assert_eq!(
        site.posts(),
        ["/save customer=Acme&speed=Fast&city=Oslo"; 2],
        "{}",
        desk.steps()
    );
    assert!(
        desk.steps().contains("select: combobox \"Speed\"") && !desk.steps().contains("Tab"),
        "{}",
        desk.steps()
    );
}

#[test]
fn a_killed_recorder_leaves_a_routine_that_runs() {
    let (site, desk) = (Site::with(FORM), Desk::new());
    let (mut person, running) = record(&desk, &site, &[&site.address]);
    person.click("Customer");
    person.keys("Acme");
    until("the step is written", || {
        desk.steps().contains("with: Acme")
    });
    drop(running);
    assert_eq!(desk.run().passed()["steps"].as_array().unwrap().len(), 2);
}

#[test]
fn the_toolbar_works_under_a_strict_policy_and_is_never_recorded() {
    let (site, desk) = (Site::new(), Desk::new());
    let page = format!("<dl><dt>Balance<dd>42.50</dl><button type=button>Oops</button>{FORM}");
    site.reply(
        "/",
        Reply::html(&page).header(
            "content-security-policy",
            "default-src 'none'; require-trusted-types-for 'script'",
        ),
    );
    let (mut person, mut running) = record(&desk, &site, &[&site.address]);
    person.click("Customer");
    person.keys("Acme");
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
        until(written, || desk.steps().contains(written));
    }
    person.click("Oops");
    running.says("Oops");
    for name in ["Undo", "Pause", "Oops", "Resume", "Save"] {
        person.click(name);
    }
    person.sees("5 steps");
    person.click("Finish");
    running.wait().ok();
    assert!(!desk.steps().contains("Oops"), "{}", desk.steps());
    assert_eq!(
        desk.run_with(&["-i", "customer=Bolt"]).passed()["outputs"]["balance"],
        "42.50"
    );
    assert_eq!(site.posts(), ["/save customer=Acme", "/save customer=Bolt"]);
}

#[test]
fn from_step_records_on_and_keeps_comments() {
    let site = Site::with(FORM);
    let desk = Desk::with(
        &site,
        "# ours\n- { fill: textbox \"Customer\", with: Acme }\n- click: button \"Old\"",
    );
    let (mut person, running) = record(&desk, &site, &["--from-step", "2"]);
    person.click("Save");
    person.sees("Saved");
    running.signal(Signal::INT);
    running.wait().ok();
    assert!(
        desk.steps().contains("# ours") && desk.steps().contains("# - click: button \"Old\""),
        "{}",
        desk.steps()
    );
    desk.run().passed();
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
    let desk = crate::model::asking(Desk::new(), &model);
    let (mut person, running) = record(&desk, &site, &[&site.address]);
    person.keys("\tAcme\tplanted-4417\n");
    person.sees("Saved");
    running.signal(Signal::INT);
    let ran = running.wait().ok();
    assert!(
        desk.steps().contains("goal: Three") && desk.steps().contains("goal: 'Four click: link'"),
        "{}",
        desk.steps()
    );
    assert!(
        !format!("{ran:?}{:?}", model.posts()).contains("planted")
            && !model.posts()[0].contains("Acme")
    );
    desk.assert_nowhere("planted");
}

#[test]
fn this_row_becomes_every_row_and_a_value_from_json_is_pointed_out() {
    let (site, desk) = (Site::new(), Desk::new());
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
    let (mut person, mut running) = record(&desk, &site, &[&site.address]);
    person.click("Read this");
    person.sees("value to read");
    person.click("Ten euros");
    running.says("/api, at `due.text`");
    for name in ["Approve", "Every row", "End loop", "Finish"] {
        person.click(name);
    }
    running.wait().ok();
    site.page("/", &page(&["INV-7", "INV-8"]));
    desk.run().passed();
    assert_eq!(
        site.posts(),
        ["INV-1", "INV-7", "INV-8"].map(|number| format!("/approve id={number}")),
        "{}",
        desk.steps()
    );
}
