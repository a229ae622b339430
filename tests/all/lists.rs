//! Lists that change, fail or are oddly made.

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::harness::*;

const CLICK_ALL: &str = "- for_each: row\n  next_page: link \"Next\"\n  steps:\n  - click: button";

#[test]
fn a_row_whose_figure_its_step_changes_is_taken_once() {
    let row = |name, stock| {
        format!(
            "<tr><td>{name}<td>{stock}<td><button onclick=\"this.parentNode.previousSibling.textContent++; fetch('/{name}', {{ method: 'POST' }})\">Order</button>"
        )
    };
    let site = Site::with(&format!(
        "<table><tr><th>Item<th>Stock<th>{}{}</table>",
        row("Bolts", 120),
        row("Nuts", 340)
    ));
    Workspace::with_steps(&site, CLICK_ALL).run().passed();
    assert_eq!(site.posts(), ["/Bolts ", "/Nuts "]);
}

#[test]
fn rows_that_move_up_from_the_next_page_are_not_passed_over() {
    let (site, open) = (Site::empty(), Arc::new(Mutex::new(vec![1, 2, 3, 4, 5])));
    let listed = open.clone();
    site.route("/", move |request| {
        let (open, page) = (listed.lock().unwrap(), request.path.rsplit('=').next().unwrap().parse().unwrap_or(0));
        let row = |number| format!("<tr><td>R-{number}<td><button onclick=\"fetch('/done', {{ method: 'POST', body: {number} }}).then(() => closest('tr').remove())\">Done</button>");
        let next = if open.len() > 2 * page + 2 { format!("<a href=/?page={}>Next</a>", page + 1) } else { String::new() };
        Reply::html(&format!("<table>{}</table>{next}", open.iter().skip(2 * page).take(2).map(row).collect::<String>()))
    });
    site.route("/done", move |request| {
        open.lock()
            .unwrap()
            .retain(|number| number.to_string() != request.body);
        Reply::html("")
    });
    Workspace::with_steps(&site, CLICK_ALL).run().passed();
    assert_eq!(
        site.posts(),
        (1..=5)
            .map(|number| format!("/done {number}"))
            .collect::<Vec<_>>()
    );
}

#[test]
fn a_list_that_failed_to_load_is_not_an_empty_one() {
    let site = Site::with("<table><tr><th>Number<th>Amount</table><script>fetch('/rows')</script>");
    site.reply("/rows", Reply::html("").status(500));
    Workspace::with_steps(&site, CLICK_ALL)
        .run()
        .failed("site_down");
    Workspace::with_steps(&site, "- { read: table, as: all }")
        .with_short_timeout()
        .run()
        .failed("expectation");
}

#[test]
fn what_a_row_lacks_is_not_taken_from_the_row_before() {
    let site = Site::with("<table><tr><td>A-1<td><a href=/one>Note</a><tr><td>A-2<td>None</table>");
    let workspace = Workspace::with_steps(
        &site,
        "- for_each: row\n  steps:\n  - { read: link, as: note, optional: true }",
    );
    assert_eq!(
        workspace.run().passed()["outputs"]["note"],
        json!(["Note", null])
    );
}

#[test]
fn an_old_table_is_read_as_it_looks() {
    let site = Site::with(
        "<table><tr><td><b>Name</b><td><b>Paid</b><tr><td hidden>7<td>Acme<td><input type=checkbox checked disabled></table>",
    );
    let report = Workspace::with_steps(&site, "- { read: table, as: all }")
        .run()
        .passed();
    assert_eq!(
        report["outputs"]["all"],
        json!([{ "Name": "Acme", "Paid": "true" }])
    );
}

#[test]
fn like_links_in_two_rows_are_two_targets() {
    let row = |name| {
        format!(
            "<tr><td>{name}<td><a href=#sure onclick=\"fetch('/{name}', {{ method: 'POST' }})\">Remove</a>"
        )
    };
    let site = Site::with(&format!("<table>{}{}</table>", row("Ann"), row("Bob")));
    Workspace::with_steps(&site, "- click: link \"Remove\"")
        .with_short_timeout()
        .run()
        .failed("target_ambiguous");
    assert!(site.posts().is_empty());
}

#[test]
fn keys_belong_to_the_routine_that_has_the_loop() {
    let site = Site::with(&invoices(&["INV-1"], "Approve"));
    let workspace = Workspace::with_steps(
        &site,
        "- for_each: row\n  only_new: ${row.Number}\n  steps:\n  - click: button",
    );
    workspace.write("routines/morning.yaml", "retread: 1\nsteps: [{ use: job }]");
    workspace.run().passed();
    workspace.retread(&["run", "morning"]).ok();
    assert_eq!(site.posts().len(), 1);
    assert!(
        workspace
            .retread(&["keys", "routines/job.yaml"])
            .ok()
            .stdout
            .contains("INV-1")
    );
}
