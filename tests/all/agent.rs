//! The built-in agent: the `do` command and the `do` step.

use std::fs::File;

use serde_json::{Value, json};

use crate::harness::model::{form_filler, reference, scripted};
use crate::harness::*;

#[test]
fn the_agent_changes_no_data_unless_it_is_allowed() {
    let site = Site::with(FORM);
    let model = form_filler();
    Workspace::empty()
        .with_model(&model)
        .retread(&["do", "Order for Acme", "--url", &site.address])
        .refused(1, "wants to send POST");
    assert!(site.posts().is_empty());
}

/// Has the agent place an order, and answers yes when it asks. Returns its JSON.
fn order_with_consent(site: &Site, workspace: &Workspace, flags: &[&str]) -> Value {
    workspace.write("answer", "y\n");
    let task = ["do", "Order for Acme", "--json", "--url", &site.address];
    let mut command = workspace.command(&[&task, flags].concat());
    command.stdin(File::open(workspace.path("answer")).unwrap());
    Running::start(&mut command).wait().json()
}

#[test]
fn the_agent_answers_in_the_shape_that_was_asked_for() {
    let site = Site::with(FORM);
    let model = form_filler();
    let workspace = Workspace::empty().with_model(&model);
    workspace.write("shape.json", r#"{"type":"object","required":["saved"]}"#);

    let result = order_with_consent(&site, &workspace, &["--schema", "shape.json"]);
    assert_eq!(result["answer"]["saved"], true, "{result}");
    assert_eq!(result["turns"], 4);
    assert_eq!(result["tokens"], 400);
}

#[test]
fn the_agents_work_becomes_a_routine() {
    let site = Site::with(FORM);
    let model = form_filler();
    let workspace = Workspace::empty().with_model(&model);

    order_with_consent(&site, &workspace, &["-o", JOB]);
    workspace.run_with(&["--no-agent"]).passed();
    assert_eq!(site.posts(), ["/save customer=Acme"; 2]);
}

fn with_order_step(site: &Site, model: &Site) -> Workspace {
    let steps = r#"
        - do: Order for ${customer}
        - expect: heading "Saved"
        "#;
    Workspace::with_settings("inputs: { customer: Acme }", site, steps).with_model(model)
}

#[test]
fn a_new_do_step_fails_without_the_model() {
    let site = Site::with(FORM);
    with_order_step(&site, &form_filler())
        .run_with(&["--no-agent"])
        .failed("model");
    assert!(site.posts().is_empty());
}

#[test]
fn a_do_step_replays_with_other_inputs_after_its_first_run() {
    let site = Site::with(FORM);
    let model = form_filler();
    let workspace = with_order_step(&site, &model);

    assert_eq!(workspace.run().passed()["model_calls"], 3);
    assert_eq!(
        workspace.run_with(&["-i", "customer=Bolt"]).passed()["model_calls"],
        0
    );
    assert_eq!(site.posts(), ["/save customer=Acme", "/save customer=Bolt"]);
}

/// A `do` step after its first run, in which the model gave a reason and chose a row to approve.
fn approved_a_row() -> (Site, Workspace) {
    let table = invoices(&["A-1"], "Approve");
    let site = Site::with(&format!("<input aria-label=Reason>{table}"));
    let model = scripted(|question| {
        let (action, target) = match reference(question, r#"textbox "Reason""#) {
            Some(field) if !question.contains("[value=") => ("fill", Some(field)),
            Some(_) => ("click", reference(question, r#"button "Approve""#)),
            None => ("done", None),
        };
        json!({ "action": action, "target": target, "value": "For Acme" }).to_string()
    });

    let step = "- do: Approve for ${customer}";
    let workspace =
        Workspace::with_settings("inputs: { customer: Acme }", &site, step).with_model(&model);
    workspace.run().passed();
    (site, workspace)
}

#[test]
fn a_do_step_that_chose_a_row_is_not_replayed_for_another_input() {
    let (site, workspace) = approved_a_row();
    workspace
        .run_with(&["-i", "customer=Bolt", "--no-agent"])
        .failed("model");
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn what_a_do_step_learned_is_listed() {
    let (_site, workspace) = approved_a_row();
    assert_contains(workspace.retread(&["heals"]).ok().stdout, r#"in row "A-1""#);
}

#[test]
fn what_a_do_step_learned_can_be_rejected() {
    let (site, workspace) = approved_a_row();
    workspace.retread(&["reject", "job", "--step", "2"]).ok();

    workspace.run_with(&["--no-agent"]).failed("model");
    assert_eq!(site.posts().len(), 1);
}
