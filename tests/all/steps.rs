//! Steps that read, check, branch and use other routines, and imported ones.

use serde_json::json;

use crate::harness::*;

fn stock() -> (Site, Workspace) {
    let site = Site::with(
        "<h2>Stock</h2>
         <table><tr><th>Part<th>Left ▲<tr><td>=A1<td>-3<tr><td>B2<td>7</table>",
    );
    let workspace = Workspace::with_steps(
        &site,
        r#"
        - { read: table "Stock", as: stock, columns: [Part, Left] }
        - { save: stock.csv, from: stock, key: Part }
        "#,
    );
    (site, workspace)
}

#[test]
fn a_table_is_read_by_column_name() {
    let (_site, workspace) = stock();
    let report = workspace.run().passed();
    assert_eq!(
        report["outputs"]["stock"][1],
        json!({ "Part": "B2", "Left": "7" })
    );
}

#[test]
fn a_renamed_table_heals() {
    let (site, workspace) = stock();
    workspace.run().passed();

    site.page(
        "/",
        "<h2>Inventory</h2>
         <table><tr><th>Left<th>Bin<th>Part<tr><td>7<td>x<td>B2<tr><td>1<td>y<td>C3</table>",
    );
    assert_eq!(workspace.run().passed()["healed"], 1);
    assert_eq!(
        workspace.read("stock.csv"),
        "\u{feff}Part,Left\n'=A1,-3\nB2,7\nC3,1\n"
    );
}

#[test]
fn a_links_address_is_read_whole() {
    let site = Site::with("<a href=/more>More</a>");
    let report = Workspace::with_steps(&site, "- { read: link, attribute: href, as: to }")
        .run()
        .passed();
    assert_eq!(report["outputs"]["to"], format!("{}/more", site.address));
}

fn account_page() -> Site {
    Site::with(&format!(
        "<output aria-label=Free>1,250.5 GB</output><input aria-label=Plan value=Pro>{}",
        invoices(&["A-1", "A-2"], "Approve")
    ))
}

/// So long that a step which waited for its time-out would fail the test.
const NO_TIMEOUT: &str = "timeout: 1h";

#[test]
fn true_expectations_hold() {
    let steps = r#"
        - { expect: status "Free", is: '> 1000' }
        - { expect: textbox "Plan", is: pro }
        - { expect: row, count: 2 }
        - { expect: alert, absent: true }
        - { expect: address, with: '127.0' }
        "#;
    let site = account_page();
    Workspace::with_settings(NO_TIMEOUT, &site, steps)
        .run()
        .passed();
}

#[test]
fn false_expectations_fail() {
    let site = account_page();
    for expectation in [
        r#"status "Free", is: '< 1000'"#,
        "row, count: '> 2'",
        "heading, absent: true",
        "address, with: /done",
    ] {
        let step = format!("- {{ expect: {expectation}, timeout: 1s }}");
        Workspace::with_steps(&site, &step)
            .run()
            .failed("expectation");
    }
}

#[test]
fn branches_need_no_time_out() {
    let steps = r#"
        - { click: button "Gone", optional: true }
        - if: button "Gone"
          steps: [{ click: the first button }]
        - if: heading "Invoices"
          steps: [{ click: the last button }]
        "#;
    let site = account_page();
    Workspace::with_settings(NO_TIMEOUT, &site, steps)
        .run()
        .passed();
    assert_eq!(site.posts(), ["/approve id=A-2"]);
}

#[test]
fn a_used_routine_gets_a_date_in_the_browsers_zone() {
    let site = Site::with(FORM);
    let settings = "
        inputs: { day: { date: start of last month, format: DD.MM.YY } }
        browser: { timezone: Asia/Tokyo }
        ";
    let steps = "- { use: order, with: { customer: '${day}' } }";
    // It is June in Tokyo by then.
    let workspace =
        Workspace::with_settings(settings, &site, steps).with_clock("2031-05-31T20:00:00Z", 1);
    workspace.write_routine(
        "order",
        r#"
        inputs: { customer: }
        steps:
        - { fill: textbox "Customer", with: '${customer}' }
        - click: button "Save"
        "#,
    );

    workspace.run().passed();
    assert_eq!(site.posts(), ["/save customer=01.05.31"]);
}

#[test]
fn routines_that_use_each_other_are_refused() {
    let workspace = Workspace::with_job("steps: [{ use: order }]");
    workspace.write_routine("order", "steps: [{ use: job }]");
    workspace
        .retread(&["check", "job"])
        .refused(2, "job → order → job");
}

#[test]
fn an_imported_recording_runs_in_its_frame() {
    let site = Site::with("<iframe></iframe><iframe src=/form></iframe>");
    site.page(
        "/form",
        &form_with("<select name=s><option>a<option value=2>b</select>"),
    );
    let recording = json!({
        "title": "Order",
        "steps": [
            { "type": "navigate", "url": site.address },
            { "type": "change", "frame": [1], "selectors": [["aria/Customer"]], "value": "Acme" },
            { "type": "change", "frame": [1], "selectors": ["xpath///select"], "value": "2" },
            { "type": "click", "frame": [1], "selectors": [["text/Save"]] },
        ],
    });
    let workspace = Workspace::empty();
    workspace.write("in.json", recording.to_string());

    workspace
        .retread(&["import", "in.json", "--output", JOB])
        .ok();
    workspace.run().passed();
    assert_eq!(site.posts(), ["/save customer=Acme&s=2"]);
}
