//! `record` as a person meets it: the toolbar, stopping, and going on.

use serde_json::json;

use crate::harness::*;

/// Starts a recording of the site, with the toolbar.
fn start(workspace: &Workspace, site: &Site) -> Recorder {
    Recorder::start(workspace, site, &[&site.address])
}

/// Ends a recording with the toolbar's button.
fn finish(mut recorder: Recorder) {
    recorder.person.click("Finish");
    recorder.process.wait().ok();
}

#[track_caller]
fn await_written(workspace: &Workspace, part: &str) {
    until(part, || workspace.steps().contains(part));
}

#[test]
fn a_form_filled_by_keyboard_alone_is_saved_on_ctrl_c() {
    let site = Site::with(&form_with(
        "<label>Speed <select name=speed><option>Slow<option>Fast</select></label>
         <label>City <input name=city></label>",
    ));
    let workspace = Recorder::record(&site, |person| {
        person.types("\tAcme\tF\tOslo\n");
        person.sees("Saved");
    });

    let steps = workspace.steps();
    assert_contains(&steps, r#"select: combobox "Speed""#);
    assert_lacks(&steps, "Tab");

    workspace.run().passed();
    assert_eq!(
        site.posts(),
        ["/save customer=Acme&speed=Fast&city=Oslo"; 2],
        "{steps}"
    );
}

#[test]
fn no_toolbar_adds_none_to_the_page() {
    Recorder::record(&Site::with(FORM), |person| {
        assert!(!person.sees_role("toolbar"))
    });
}

#[test]
fn a_killed_recorder_leaves_a_routine_that_runs() {
    let site = Site::with(FORM);
    let workspace = Workspace::empty();
    let mut recorder = start(&workspace, &site);
    recorder.person.click("Customer");
    recorder.person.types("Acme");
    await_written(&workspace, "with: Acme");

    recorder.process.kill();
    assert_eq!(list(&workspace.run().passed()["steps"]).len(), 2);
}

/// The order form with a balance and a needless button, under a policy that forbids all scripts
/// and styles.
fn strict_site() -> Site {
    let page = format!("<dl><dt>Balance<dd>42.50</dl><button type=button>Oops</button>{FORM}");
    let policy = "default-src 'none'; require-trusted-types-for 'script'";
    let site = Site::empty();
    site.reply(
        "/",
        Reply::html(&page).header("content-security-policy", policy),
    );
    site
}

/// Chooses one of the toolbar's tools, waits for its prompt, and clicks a target.
fn use_tool(person: &mut Person, tool: &str, prompt: &str, target: &str) {
    person.click(tool);
    person.sees(prompt);
    person.click(target);
}

#[test]
fn the_toolbars_tools_work_under_a_strict_policy() {
    let site = strict_site();
    let workspace = Workspace::empty();
    let mut recorder = start(&workspace, &site);
    let person = &mut recorder.person;
    person.click("Customer");
    person.types("Acme");

    use_tool(person, "Make input", "Click a field", "Customer");
    await_written(&workspace, "${customer}");
    use_tool(person, "Read this", "value to read", "42.50");
    await_written(&workspace, "as: balance");
    use_tool(person, "Check this", "must be there", "New order");
    await_written(&workspace, r#"expect: heading "New order""#);

    person.click("Save");
    // Open, fill, read, expect and save: no click on the toolbar is a step.
    person.sees("5 steps");
    finish(recorder);

    let report = workspace.run_with(&["-i", "customer=Bolt"]).passed();
    assert_eq!(report["outputs"]["balance"], "42.50");
    assert_eq!(site.posts(), ["/save customer=Acme", "/save customer=Bolt"]);
}

#[test]
fn undo_takes_the_last_step_back() {
    let site = strict_site();
    let workspace = Workspace::empty();
    let mut recorder = start(&workspace, &site);
    recorder.person.click("Oops");
    recorder.process.says("Oops");

    recorder.person.click("Undo");
    finish(recorder);
    assert_lacks(workspace.steps(), "Oops");
}

#[test]
fn nothing_is_recorded_during_a_pause() {
    let site = strict_site();
    let workspace = Workspace::empty();
    let mut recorder = start(&workspace, &site);
    for name in ["Pause", "Oops", "Resume", "Save"] {
        recorder.person.click(name);
    }

    recorder.person.sees("2 steps");
    recorder.stop();
    assert_lacks(workspace.steps(), "Oops");
}

/// Goes on from step 2 of a routine with a comment, whose third step is out of date.
fn rerecorded_from_step_2(site: &Site) -> Workspace {
    let workspace = Workspace::with_steps(
        site,
        r#"
        # ours
        - { fill: textbox "Customer", with: Acme }
        - click: button "Old"
        "#,
    );
    let mut recorder = Recorder::start(&workspace, site, &["--from-step", "2"]);
    recorder.person.click("Save");
    recorder.person.sees("Saved");
    recorder.stop();
    workspace
}

#[test]
fn from_step_replays_the_first_steps_before_it_records() {
    let site = Site::with(FORM);
    rerecorded_from_step_2(&site).run().passed();
    assert_eq!(site.posts(), ["/save customer=Acme"; 2]);
}

#[test]
fn from_step_loses_no_text_of_the_file() {
    let steps = rerecorded_from_step_2(&Site::with(FORM)).steps();
    assert_contains(&steps, "# ours");
    assert_contains(&steps, r#"# - click: button "Old""#);
}

/// A model whose last goal tries to add a step.
fn rewording_model() -> Site {
    let goals = json!({ "goal": "Order", "steps": ["One", "Two", "Three", "Four\n  click: link"] });
    model::scripted(move |_| goals.to_string())
}

/// Records an order with a PIN.
fn record_with_model(model: &Site) -> (Workspace, Finished) {
    let site = Site::with(&form_with(
        "<label>PIN <input type=password name=pin></label>",
    ));
    let workspace = Workspace::empty().with_model(model);
    let mut recorder = start(&workspace, &site);
    recorder.person.types("\tAcme\tplanted-4417\n");
    recorder.person.sees("Saved");
    let finished = recorder.stop();
    (workspace, finished)
}

#[test]
fn a_model_may_reword_only_the_goals() {
    let (workspace, _) = record_with_model(&rewording_model());
    assert_contains(workspace.steps(), "goal: Three");
    assert_contains(workspace.steps(), "goal: 'Four click: link'");
}

#[test]
fn a_model_sees_nothing_that_was_typed() {
    let model = rewording_model();
    let (workspace, finished) = record_with_model(&model);

    assert_lacks(&model.posts()[0], "Acme");
    assert_lacks(model.posts().concat(), "planted");
    assert_lacks(finished.output(), "planted");
    workspace.assert_nowhere("planted");
}

#[test]
fn this_row_becomes_every_row() {
    let site = Site::with(&invoices(&["INV-1"], "Approve"));
    site.reply("/approve", Reply::redirect("/"));
    let workspace = Workspace::empty();
    let mut recorder = start(&workspace, &site);

    // The toolbar that the next click needs is that of the page after the redirect.
    recorder.person.waits_for("window.isFirstPage = true");
    recorder.person.click("Approve");
    recorder.person.waits_for("!window.isFirstPage");
    recorder.person.click("Every row");
    recorder.person.click("End loop");
    finish(recorder);

    site.page("/", &invoices(&["INV-7", "INV-8"], "Approve"));
    workspace.run().passed();
    let posts = ["INV-1", "INV-7", "INV-8"].map(|number| format!("/approve id={number}"));
    assert_eq!(site.posts(), posts, "{}", workspace.steps());
}

#[test]
fn a_value_that_came_from_json_is_pointed_out() {
    let site = Site::with(
        "<p id=p></p>
         <script>fetch('/api').then((r) => r.json()).then((j) => p.append(j.due.text))</script>",
    );
    site.reply(
        "/api",
        Reply::json(json!({ "due": { "text": "Ten euros" } })),
    );
    let workspace = Workspace::empty();
    let mut recorder = start(&workspace, &site);

    use_tool(
        &mut recorder.person,
        "Read this",
        "value to read",
        "Ten euros",
    );
    recorder.process.says("/api, at `due.text`");
}

#[test]
fn the_librarys_play_is_recorded_as_a_persons_input_is() {
    let site = Site::with(FORM);
    let workspace = Workspace::played(&site, FILL_AND_SAVE);
    for part in [r#"fill: textbox "Customer""#, "with: Acme", "changes: true"] {
        assert_contains(workspace.steps(), part);
    }

    assert_eq!(workspace.run().passed()["steps"][2]["found_by"], "cache");
    assert_eq!(site.posts(), ["/save customer=Acme"; 2]);
}
