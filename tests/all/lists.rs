//! Lists that change, fail or are oddly made.

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::harness::*;

const CLICK_ALL: &str = r#"
    - for_each: row
      next_page: link "Next"
      steps:
      - click: button
    "#;

#[test]
fn a_row_whose_figure_its_step_changes_is_taken_once() {
    let site = Site::with(&format!(
        "{SEND}<table><tr><th>Item<th>Stock<th>
           <tr><td>Bolts<td>120<td><button onclick='order(this, `Bolts`)'>Order</button>
           <tr><td>Nuts<td>340<td><button onclick='order(this, `Nuts`)'>Order</button>
         </table>
         <script>
           function order(button, item) {{
             button.parentNode.previousSibling.textContent++;
             send(item);
           }}
         </script>"
    ));
    Workspace::with_steps(&site, CLICK_ALL).run().passed();
    assert_eq!(site.posts(), ["/did Bolts", "/did Nuts"]);
}

/// A page of two rows, each of which goes away when it is done.
fn page_of(open: &[u32], page: usize) -> String {
    let row = |number| {
        format!(
            "<tr><td>R-{number}<td>\
             <button onclick='send({number}).then(() => closest(`tr`).remove())'>Done</button>"
        )
    };
    let rows: String = open.iter().skip(2 * (page - 1)).take(2).map(row).collect();
    let next = if open.len() > 2 * page {
        format!("<a href=/?page={}>Next</a>", page + 1)
    } else {
        String::new()
    };
    format!("{SEND}<table>{rows}</table>{next}")
}

#[test]
fn rows_that_move_up_from_the_next_page_are_not_passed_over() {
    let site = Site::empty();
    let open = Arc::new(Mutex::new(vec![1, 2, 3, 4, 5]));
    let listed = open.clone();
    site.route("/", move |request| {
        Reply::html(&page_of(&listed.lock().unwrap(), request.page_number()))
    });
    site.route("/did", move |request| {
        open.lock()
            .unwrap()
            .retain(|number| number.to_string() != request.body);
        Reply::html("")
    });

    Workspace::with_steps(&site, CLICK_ALL).run().passed();
    assert_eq!(
        site.posts(),
        ["/did 1", "/did 2", "/did 3", "/did 4", "/did 5"]
    );
}

fn list_that_fails_to_load() -> Site {
    let site = Site::with("<table><tr><th>Number<th>Amount</table><script>fetch('/rows')</script>");
    site.reply("/rows", Reply::html("").status(500));
    site
}

#[test]
fn a_loop_does_not_take_a_list_that_failed_to_load_for_an_empty_one() {
    let site = list_that_fails_to_load();
    Workspace::with_steps(&site, CLICK_ALL)
        .run()
        .failed("site_down");
}

#[test]
fn a_read_does_not_take_a_list_that_failed_to_load_for_an_empty_one() {
    let site = list_that_fails_to_load();
    let workspace = Workspace::with_steps(&site, "- { read: table, as: all }");
    workspace.with_short_timeout().run().failed("expectation");
}

#[test]
fn what_a_row_lacks_is_not_taken_from_the_row_before() {
    let site = Site::with("<table><tr><td>A-1<td><a href=/one>Note</a><tr><td>A-2<td>None</table>");
    let workspace = Workspace::with_steps(
        &site,
        "
        - for_each: row
          steps:
          - { read: link, as: note, optional: true }
        ",
    );
    assert_eq!(
        workspace.run().passed()["outputs"]["note"],
        json!(["Note", null])
    );
}

#[test]
fn a_table_with_no_header_cells_is_read_as_it_looks() {
    let site = Site::with(
        "<table>
           <tr><td><b>Name</b><td><b>Paid</b>
           <tr><td hidden>7<td>Acme<td><input type=checkbox checked disabled>
         </table>",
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
    let site = Site::with(&format!(
        "{SEND}<table>
           <tr><td>Ann<td><a href=#sure onclick='send(`Ann`)'>Remove</a>
           <tr><td>Bob<td><a href=#sure onclick='send(`Bob`)'>Remove</a>
         </table>"
    ));
    let workspace = Workspace::with_steps(&site, r#"- click: link "Remove""#);
    workspace
        .with_short_timeout()
        .run()
        .failed("target_ambiguous");
    assert!(site.posts().is_empty());
}
