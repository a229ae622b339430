//! `for_each`: each row once, across pages, and only what is new.

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::harness::*;

/// Approves every invoice but INV-2. `property` is one more for the loop.
fn approve_all(site: &Site, property: &str) -> Workspace {
    let steps = format!(
        r#"
        - for_each: row
          in: table "Invoices"
          next_page: link "Next"
          where: {{ Number: '!= INV-2' }}
          {property}
          steps:
          - click: button "Approve"
        "#
    );
    Workspace::with_steps(site, &steps)
}

/// The numbers that were approved since the last call.
fn take_approved(site: &Site) -> Vec<String> {
    site.take_posts()
        .iter()
        .map(|post| post.replace("/approve id=", ""))
        .collect()
}

/// Five invoices, two on a page. An approved one vanishes, and the site shows its first page again.
fn queue() -> Site {
    let site = Site::empty();
    let open = Arc::new(Mutex::new(vec![
        "INV-1", "INV-2", "INV-3", "INV-4", "INV-5",
    ]));

    let listed = open.clone();
    site.route("/", move |request| {
        let open = listed.lock().unwrap();
        let page = request.page_number();
        let shown = open.chunks(2).nth(page - 1).unwrap_or_default();
        let next = if open.len() > 2 * page {
            format!("<a href=/?page={}>Next</a>", page + 1)
        } else {
            "<span>Next</span>".into()
        };
        Reply::html(&(invoices(shown, "Approve") + &next))
    });

    site.route("/approve", move |request| {
        open.lock()
            .unwrap()
            .retain(|number| request.body != format!("id={number}"));
        Reply::redirect("/")
    });
    site
}

#[test]
fn each_row_is_taken_once_from_a_list_that_shrinks_and_jumps_back() {
    let site = queue();
    approve_all(&site, "").run().passed();
    assert_eq!(take_approved(&site), ["INV-1", "INV-3", "INV-4", "INV-5"]);
}

#[test]
fn a_limit_ends_the_loop() {
    let site = queue();
    approve_all(&site, "limit: 1").run().passed();
    assert_eq!(take_approved(&site), ["INV-1"]);
}

/// The loop must stop on this page with nothing sent. Returns its message.
#[track_caller]
fn assert_stops(page: &str) -> String {
    let site = Site::with(page);
    let error = approve_all(&site, "")
        .with_short_timeout()
        .run()
        .failed("target_gone");
    assert!(site.posts().is_empty());
    text(&error["message"]).to_owned()
}

#[test]
fn another_rows_button_is_never_used() {
    let own_button = "<button name=id value=INV-1>Approve</button>";
    let page = invoices(&["INV-1", "INV-2"], "Approve").replace(own_button, "");
    assert_contains(assert_stops(&page), "INV-1");
}

const APPROVE_EVERYTHING: &str =
    "<form method=post action=/approve><button name=id value=all>Approve</button></form>";

/// A click that the loop's other step keeps from being the only thing that uses the row.
const READ_AND_APPROVE: &str = r#"
    - for_each: row
      in: table "Invoices"
      steps:
      - { read: 'css "td:first-child"', as: number }
      - click: button "Approve"
    "#;

/// Invoices below a button for all of them. Those in `lacking` have no button of their own.
fn below_a_namesake(numbers: &[&str], lacking: &[&str]) -> String {
    let mut page = invoices(numbers, "Approve");
    for number in lacking {
        page = page.replace(
            &format!("<button name=id value={number}>Approve</button>"),
            "",
        );
    }
    format!("{APPROVE_EVERYTHING}{page}")
}

#[test]
fn a_loops_only_step_stays_in_its_row() {
    assert_stops(&below_a_namesake(&["INV-1"], &["INV-1"]));
}

#[test]
fn a_target_that_other_rows_have_is_not_taken_from_outside() {
    let site = Site::with(&below_a_namesake(&["INV-1", "INV-3"], &["INV-1"]));
    let finished = Workspace::with_steps(&site, READ_AND_APPROVE)
        .with_short_timeout()
        .run();

    assert!(site.posts().is_empty());
    finished.failed("target_gone");
}

#[test]
fn a_target_that_was_seen_in_a_row_is_not_taken_from_outside() {
    let site = Site::with(&below_a_namesake(&["INV-1"], &[]));
    site.reply("/approve", Reply::redirect("/"));
    let workspace = Workspace::with_steps(&site, READ_AND_APPROVE).with_short_timeout();
    workspace.run().passed();

    site.page("/", &below_a_namesake(&["INV-3"], &["INV-3"]));
    let finished = workspace.run();

    assert_eq!(take_approved(&site), ["INV-1"]);
    finished.failed("target_gone");
}

#[test]
fn a_loop_may_tick_a_row_and_use_a_button_outside() {
    let site = Site::with(
        "<form method=post action=/approve><button>Approve</button><table>
           <tr><td>INV-1<td><input type=checkbox name=id value=INV-1>
           <tr><td>INV-3<td><input type=checkbox name=id value=INV-3>
         </table></form>",
    );
    site.reply("/approve", Reply::redirect("/"));
    let steps = r#"- { for_each: row, steps: [{ check: checkbox }, { click: button "Approve" }] }"#;

    Workspace::with_steps(&site, steps).run().passed();

    assert_eq!(take_approved(&site), ["INV-1", "INV-3"]);
}

#[test]
fn a_next_link_that_leads_elsewhere_is_not_taken_for_the_last_page() {
    let page = invoices(&["INV-2"], "Approve") + "<a href=/archive rel=next>Onward</a>";
    assert_contains(assert_stops(&page), "Onward");
}

#[test]
fn a_condition_on_a_column_that_is_gone_stops_the_loop() {
    assert_stops(&invoices(&["INV-1"], "Approve").replace("Number", "Code"));
}

/// Reads a weight from each item's own page, in a list of three that shows this many at a time.
fn read_each_item(batch: u32, scroll: &str) -> Workspace {
    let site = Site::with(&format!(
        "<ul id=list></ul>
         <script>
           let n = 0;
           function add() {{
             for (let i = 0; i < {batch} && n < 3; i++) {{
               list.insertAdjacentHTML('beforeend',
                 `<li style='height:600px'><b>T-${{++n}}</b> <a href=/item?${{n}}>Open</a>`);
             }}
           }}
           add();
           onscroll = () => setTimeout(add, 100);
         </script>"
    ));
    site.route("/item", |request| {
        let number = request.path.trim_start_matches("/item?");
        Reply::html(&format!("<output>Total: {number}0 kg</output>"))
    });
    let steps = r#"
        - for_each: listitem
          scroll: SCROLL
          steps:
          - click: link "Open"
          - { read: status, as: kg, pattern: '(\d+) kg' }
          - { save: out.jsonl, with: { id: '${row.1}', kg: '${kg}' } }
        "#;
    let workspace = Workspace::with_steps(&site, &steps.replace("SCROLL", scroll));

    assert_eq!(
        workspace.run().passed()["outputs"]["kg"],
        json!(["10", "20", "30"])
    );
    workspace
}

#[test]
fn a_loop_comes_back_from_each_rows_page() {
    read_each_item(3, "false");
}

#[test]
fn a_loop_scrolls_for_more() {
    let saved = read_each_item(2, "true").read("out.jsonl");
    assert_eq!(saved.lines().last(), Some(r#"{"id":"T-3","kg":"30"}"#));
}

#[test]
fn a_target_with_no_name_takes_each_rows_own_link() {
    let site =
        Site::with("<table><tr><td><a href=/1>Acme</a><tr><td><a href=/2>Borealis</a></table>");
    let workspace = Workspace::with_steps(
        &site,
        "- { for_each: row, steps: [{ read: link, as: who }] }",
    );
    assert_eq!(
        workspace.run().passed()["outputs"]["who"],
        json!(["Acme", "Borealis"])
    );
}

/// An `only_new` loop that was killed while INV-3 was on its way, and whose cache is deleted.
fn killed_midway() -> (Site, Workspace) {
    let site = Site::with(&invoices(&["INV-1", "INV-3", "INV-4"], "Approve"));
    let gate = site.hold_ending_in("INV-3", "/approve", Reply::redirect("/"));
    let workspace = approve_all(&site, "only_new: ${row.number}");

    let running = workspace.start(&["run", "job"]);
    site.await_posts(2);
    running.kill();
    gate.open();
    workspace.delete_cache();
    (site, workspace)
}

#[test]
fn only_new_sends_each_item_once_across_a_crash() {
    let (site, workspace) = killed_midway();
    assert_contains(
        text(&workspace.run().failed("uncertain")["message"]),
        "INV-3",
    );
    assert_eq!(take_approved(&site), ["INV-1", "INV-3", "INV-4"]);
}

#[test]
fn a_person_settles_keys() {
    let (site, workspace) = killed_midway();
    site.take_posts();

    workspace
        .retread(&["keys", "job", "--done", "INV-3", "--forget", "INV-1"])
        .ok();
    workspace.run().passed();
    assert_eq!(take_approved(&site), ["INV-1", "INV-4"]);
}

#[test]
fn keys_belong_to_the_routine_that_has_the_loop() {
    let site = Site::with(&invoices(&["INV-1"], "Approve"));
    let workspace = Workspace::with_steps(
        &site,
        "
        - for_each: row
          only_new: ${row.Number}
          steps:
          - click: button
        ",
    );
    workspace.write_routine("morning", "steps: [{ use: job }]");

    workspace.run().passed();
    workspace.retread(&["run", "morning"]).ok();
    assert_eq!(site.posts().len(), 1);
    assert_contains(workspace.retread(&["keys", JOB]).ok().stdout, "INV-1");
}

/// A loop that has run once, on a site whose button has been renamed since.
fn renamed_after_a_run() -> (Site, Workspace) {
    let site = Site::with(&invoices(&["INV-1", "INV-3"], "Approve"));
    site.reply("/approve", Reply::redirect("/"));
    let workspace = approve_all(&site, "");
    workspace.run().passed();

    site.page("/", &invoices(&["INV-5", "INV-6"], "Approve invoice"));
    (site, workspace)
}

#[test]
fn a_heal_inside_a_loop_is_made_once() {
    let (site, workspace) = renamed_after_a_run();
    assert_eq!(workspace.run().passed()["healed"], 1);
    assert_eq!(take_approved(&site), ["INV-1", "INV-3", "INV-5", "INV-6"]);
}

#[test]
fn a_heal_inside_a_loop_can_be_accepted() {
    let (_site, workspace) = renamed_after_a_run();
    workspace.run().passed();
    workspace.retread(&["accept", "job"]).ok();
    assert_contains(workspace.steps(), r#"  - click: button "Approve invoice""#);
}
