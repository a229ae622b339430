//! Whole jobs: tables, loops, only what is new, branches, other routines and APIs.

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::harness::*;

fn page_number(request: &Request) -> usize {
    request
        .path
        .split("page=")
        .nth(1)
        .map_or(1, |page| page.parse().unwrap())
}

/// Open invoices, two on a page. One that is approved vanishes, and the site goes back to its first page.
fn queue(numbers: &[&'static str]) -> (Site, Arc<Mutex<Vec<&'static str>>>) {
    let (site, open) = (Site::empty(), Arc::new(Mutex::new(numbers.to_vec())));
    let listed = open.clone();
    site.route("/", move |request| {
        let (open, page) = (listed.lock().unwrap(), page_number(request));
        let next = if open.len() > 2 * page {
            format!("<a href=/?page={}>Next</a>", page + 1)
        } else {
            "<span>Next</span>".into()
        };
        Reply::html(
            &(invoices(open.chunks(2).nth(page - 1).unwrap_or_default(), "Approve") + &next),
        )
    });
    let approved = open.clone();
    site.route("/approve", move |request| {
        approved
            .lock()
            .unwrap()
            .retain(|number| request.body != format!("id={number}"));
        Reply::redirect("/")
    });
    (site, open)
}

const APPROVE_ALL: &str = "- for_each: row\n  in: table \"Invoices\"\n  next_page: link \"Next\"\n  where: { Number: '!= INV-2' }\n  steps:\n  - click: button \"Approve\"";

fn approved(site: &Site) -> Vec<String> {
    site.take_posts()
        .iter()
        .map(|post| post.replace("/approve id=", ""))
        .collect()
}

#[test]
fn a_loop_takes_each_row_once_while_rows_vanish_and_the_list_jumps_back() {
    let (site, _) = queue(&["INV-1", "INV-2", "INV-3", "INV-4", "INV-5"]);
    let workspace = Workspace::with_steps(
        &site,
        &APPROVE_ALL.replace("  steps", "  limit: 1\n  steps"),
    );
    workspace.run().passed();
    assert_eq!(approved(&site), ["INV-1"]);
    Workspace::with_steps(&site, APPROVE_ALL).run().passed();
    assert_eq!(approved(&site), ["INV-3", "INV-4", "INV-5"]);
}

#[test]
fn a_loop_never_uses_another_rows_button_nor_ends_early_in_silence() {
    let site = Site::with(&invoices(&["INV-1", "INV-2"], "Approve").replacen(
        "<button name=id value=INV-1>Approve</button>",
        "",
        1,
    ));
    let workspace = Workspace::with_steps(&site, APPROVE_ALL).with_short_timeout();
    assert!(
        workspace.run().failed("target_gone")["message"]
            .as_str()
            .unwrap()
            .contains("INV-1")
    );
    site.page(
        "/",
        &(invoices(&["INV-2"], "Approve") + "<a href=/?page=2 rel=next>Onward</a>"),
    );
    assert!(
        workspace.run().failed("target_gone")["message"]
            .as_str()
            .unwrap()
            .contains("Onward")
    );
    site.page(
        "/",
        &invoices(&["INV-1"], "Approve").replace("Number", "Code"),
    );
    workspace.run().failed("target_gone");
    assert!(site.posts().is_empty());
}

#[test]
fn a_loop_opens_each_row_comes_back_and_scrolls_for_more() {
    let site = Site::with(
        "<ul id=l></ul><script>let n = 0; const add = () => { for (let i = 0; i < 2 && n < 3; i++) l.insertAdjacentHTML('beforeend', `<li style='height:600px'><b>T-${++n}</b> <a href=/item?${n}>Open</a>`) };
        add(); onscroll = () => setTimeout(add, 100)</script>",
    );
    site.route("/item", |request| {
        Reply::html(&format!(
            "<output>Total: {}0 kg</output>",
            &request.path[6..]
        ))
    });
    let steps = "- for_each: listitem\n  scroll: true\n  steps:\n  - click: link \"Open\"\n  - { read: status, as: kg, pattern: '(\\d+) kg' }\n  - { save: out.jsonl, with: { id: '${row.1}', kg: '${kg}' } }";
    let workspace = Workspace::with_steps(&site, steps);
    assert_eq!(
        workspace.run().passed()["outputs"]["kg"],
        json!(["10", "20", "30"])
    );
    assert!(
        workspace
            .read("out.jsonl")
            .ends_with("{\"id\":\"T-3\",\"kg\":\"30\"}\n")
    );
}

#[test]
fn only_new_outlives_the_cache_and_a_crash_neither_repeats_nor_loses_an_item() {
    let site = Site::with(&invoices(&["INV-1", "INV-3", "INV-4"], "Approve"));
    let (release, held) = std::sync::mpsc::channel::<()>();
    let held = Mutex::new(held);
    site.route("/approve", move |request| {
        let _ = request
            .body
            .ends_with('3')
            .then(|| held.lock().unwrap().recv());
        Reply::redirect("/")
    });
    let workspace = Workspace::with_steps(
        &site,
        &APPROVE_ALL.replace("  steps", "  only_new: ${row.number}\n  steps"),
    );
    let running = workspace.start(&["run", "job"]);
    until("the second is on its way", || site.posts().len() == 2);
    drop((running, release));
    let _ = std::fs::remove_dir_all(workspace.path("cache"));
    assert!(
        workspace.run().failed("uncertain")["message"]
            .as_str()
            .unwrap()
            .contains("INV-3")
    );
    assert_eq!(approved(&site), ["INV-1", "INV-3", "INV-4"]);
    workspace
        .retread(&["keys", "job", "--done", "INV-3", "--forget", "INV-1"])
        .ok();
    workspace.run().passed();
    assert_eq!(approved(&site), ["INV-1"]);
}

#[test]
fn a_heal_inside_a_loop_is_made_once_and_can_be_accepted() {
    let site = Site::with(&invoices(&["INV-1", "INV-3"], "Approve"));
    site.reply("/approve", Reply::redirect("/"));
    let workspace = Workspace::with_steps(&site, APPROVE_ALL);
    workspace.run().passed();
    site.page("/", &invoices(&["INV-5", "INV-6"], "Approve invoice"));
    assert_eq!(workspace.run().passed()["healed"], 1);
    workspace.retread(&["accept", "job"]).ok();
    assert!(
        workspace
            .steps()
            .contains("  - click: button \"Approve invoice\"")
    );
    assert_eq!(approved(&site), ["INV-1", "INV-3", "INV-5", "INV-6"]);
}

#[test]
fn a_table_is_read_by_column_name_and_heals_when_it_is_renamed() {
    let site = Site::with(
        "<h2>Stock</h2><table><tr><th>Part<th>Left ▲<tr><td>=A1<td>-3<tr><td>B2<td>7</table><a href=/more>More</a>",
    );
    let workspace = Workspace::with_steps(
        &site,
        "- { read: table \"Stock\", as: stock, columns: [Part, Left] }\n- { read: link, attribute: href, as: to }\n- { save: stock.csv, from: stock, key: Part }",
    );
    let outputs = workspace.run().passed()["outputs"].take();
    assert_eq!(
        (&outputs["stock"][1], &outputs["to"]),
        (
            &json!({ "Part": "B2", "Left": "7" }),
            &json!(format!("{}/more", site.address))
        )
    );
    site.page("/", "<h2>Inventory</h2><table><tr><th>Left<th>Bin<th>Part<tr><td>7<td>x<td>B2<tr><td>1<td>y<td>C3</table><a href=/more>More</a>");
    assert_eq!(workspace.run().passed()["healed"], 1);
    assert_eq!(
        workspace.read("stock.csv"),
        "\u{feff}Part,Left\n'=A1,-3\nB2,7\nC3,1\n"
    );
}

#[test]
fn expectations_hold_or_fail_and_branches_need_no_time_out() {
    let site = Site::with(&format!(
        "<output aria-label=Free>1,250.5 GB</output><input aria-label=Plan value=Pro>{}",
        invoices(&["A-1", "A-2"], "Approve")
    ));
    let holding = "- { expect: status \"Free\", is: '> 1000' }\n- { expect: textbox \"Plan\", is: pro }\n- { expect: row, count: 2 }\n- { expect: alert, absent: true }\n- { expect: address, with: '127.0' }
- { click: button \"Gone\", optional: true }\n- if: button \"Gone\"\n  steps: [{ click: 'the first button' }]\n- if: heading \"Invoices\"\n  steps: [{ click: 'the last button' }]";
    Workspace::with_settings("timeout: 1h", &site, holding)
        .run()
        .passed();
    assert_eq!(approved(&site), ["A-2"]);
    for check in [
        "status \"Free\", is: '< 1000'",
        "row, count: '> 2'",
        "heading, absent: true",
        "address, with: /done",
    ] {
        Workspace::with_steps(&site, &format!("- {{ expect: {check}, timeout: 1s }}"))
            .run()
            .failed("expectation");
    }
}

#[test]
fn one_routine_uses_another_and_a_circle_is_refused() {
    let site = Site::with(FORM);
    let workspace = Workspace::with_settings(
        "inputs: { day: { date: start of last month, format: DD.MM.YY } }\nbrowser: { timezone: Asia/Tokyo }",
        &site,
        "- { use: order, with: { customer: '${day}' } }",
    );
    workspace.write(
        "routines/order.yaml",
        format!(
            "retread: 1\ninputs: {{ customer: }}\nsteps:\n{}",
            FILL_AND_SAVE.replace("Acme", "'${customer}'")
        ),
    );
    let workspace = workspace.with_env(
        "RETREAD_CLOCK",
        &format!("{},2031-05-31T20:00:00Z,1", chrono::Utc::now().to_rfc3339()),
    );
    workspace.run().passed();
    assert_eq!(site.posts(), ["/save customer=01.05.31"]);
    workspace.write(
        "routines/order.yaml",
        "retread: 1\ninputs: { customer: }\nsteps: [{ use: job }]",
    );
    workspace
        .retread(&["check", "job"])
        .refused(2, "job → order → job");
}

#[test]
fn an_http_routine_needs_no_browser_and_hands_its_json_to_a_script() {
    let (site, workspace) = (Site::empty(), Workspace::empty());
    site.reply(
        "/api",
        Reply::of(
            "application/json",
            r#"{"data":{"items":[{"id":7,"name":"a\"b"}]}}"#,
        )
        .header("set-cookie", "s=1"),
    );
    workspace.write("routines/job.yaml", format!(
        "retread: 1\nsteps:\n- {{ http: {0}/api, headers: {{ X-Key: '${{secrets.key}}' }}, keep: {{ items: data.items, name: 'data.items[0].name' }} }}
- {{ http: {0}/note, json: {{ about: '${{name}}', n: 2 }} }}\n- {{ save: items.csv, from: items }}", site.address));
    let workspace = workspace
        .with_env("CHROME", "/no/browser")
        .with_env("RETREAD_SECRET_KEY", "planted-key")
        .with_config("after: { job: [sh, -c, 'cat > got.json'] }");
    workspace.run().passed();
    let received = site.received();
    assert_eq!(
        (
            received[0].header("x-key"),
            received[1].header("cookie"),
            &*received[1].body
        ),
        ("planted-key", "s=1", r#"{"about":"a\"b","n":2}"#)
    );
    assert!(
        workspace
            .read("items.csv")
            .ends_with("id,name\n7,\"a\"\"b\"\n")
            && workspace.read("got.json").contains(r#""status":"passed""#)
    );
    let elsewhere = Site::empty();
    site.reply("/api", Reply::redirect(&elsewhere.address));
    workspace.run().failed("no_effect");
    assert!(elsewhere.received().is_empty());
    workspace.assert_nowhere("planted-key");
}

#[test]
fn an_http_step_has_the_browsers_cookies() {
    let site = Site::empty();
    site.reply("/", Reply::html("").header("set-cookie", "s=in; HttpOnly"));
    site.route("/api", |request| {
        Reply::of(
            "application/json",
            json!({ "cookie": request.header("cookie") }),
        )
    });
    assert_eq!(
        Workspace::with_steps(&site, "- { http: /api, keep: { sent: cookie } }")
            .run()
            .passed()["outputs"]["sent"],
        "s=in"
    );
}

#[test]
fn each_row_runs_once_across_a_kill_and_gets_its_result() {
    let site = Site::with(FORM);
    let (release, held) = std::sync::mpsc::channel::<()>();
    let held = Mutex::new(held);
    site.route("/save", move |request| {
        let _ = request
            .body
            .ends_with("Bolt")
            .then(|| held.lock().unwrap().recv());
        Reply::html("<h1>Saved</h1>")
    });
    let workspace = Workspace::with_settings(
        "inputs: { customer: }",
        &site,
        &FILL_AND_SAVE.replace("Acme", "'${customer}'"),
    );
    workspace.write("rows.csv", "Note;Customer\n1;007\n2;Bolt\n3;Cog\n4;Cog\n");
    let running = workspace.start(&["run", "job", "--each", "rows.csv"]);
    until("the second is on its way", || site.posts().len() == 2);
    drop((running, release));
    let ran = workspace.run_with(&["--each", "rows.csv", "--jobs", "2"]);
    assert_eq!(
        (ran.code, &ran.json()["rows"][1]["status"]),
        (Some(1), &json!("uncertain")),
        "{ran:?}"
    );
    assert_eq!(
        site.take_posts(),
        ["007", "Bolt", "Cog", "Cog"].map(|name| format!("/save customer={name}"))
    );
    assert!(
        workspace
            .read("runs/results/job-rows.csv")
            .contains("1,007,finished_earlier,\n2,Bolt,uncertain,")
    );
    workspace
        .run_with(&["--each", "rows.csv", "--retry-uncertain"])
        .passed();
    assert_eq!(site.take_posts(), ["/save customer=Bolt"]);
}

#[test]
fn an_imported_recording_runs_with_its_frame_and_select() {
    let (site, workspace) = (
        Site::with("<iframe></iframe><iframe src=/form></iframe>"),
        Workspace::empty(),
    );
    site.page(
        "/form",
        &FORM.replace(
            "<button>",
            "<select name=s><option>a<option value=2>b</select><button>",
        ),
    );
    let steps = json!([
        { "type": "navigate", "url": site.address }, { "type": "change", "frame": [1], "selectors": [["aria/Customer"]], "value": "Acme" },
        { "type": "change", "frame": [1], "selectors": ["xpath///select"], "value": "2" }, { "type": "click", "frame": [1], "selectors": [["text/Save"]] },
    ]);
    workspace.write(
        "in.json",
        json!({ "title": "Order", "steps": steps }).to_string(),
    );
    workspace
        .retread(&["import", "in.json", "--output", "routines/job.yaml"])
        .ok();
    workspace.run().passed();
    assert_eq!(site.posts(), ["/save customer=Acme&s=2"]);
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

#[test]
fn a_request_that_was_redirected_has_been_sent_and_a_fetched_token_is_kept_secret() {
    let (site, workspace) = (Site::empty(), Workspace::empty());
    site.reply(
        "/token",
        Reply::of("application/json", r#"{"token":"planted-31"}"#),
    );
    site.reply("/pay", Reply::redirect("/again"));
    site.reply("/again", Reply::redirect(&Site::empty().address));
    let steps = "- { http: SITE/token, keep: { token: token } }\n- { http: SITE/pay, form: { a: b }, headers: { Authorization: '${token}' } }";
    workspace.write(
        "routines/job.yaml",
        format!(
            "retread: 1\nsteps:\n{}",
            steps.replace("SITE", &site.address)
        ),
    );
    let report = workspace.run().json();
    assert_eq!(
        (&report["status"], &report["changed_data"]),
        (&json!("failed"), &json!(true))
    );
    workspace.assert_nowhere("planted-31");
}

#[test]
fn a_file_that_was_saved_again_or_only_rehearsed_sends_each_row_once() {
    let (site, workspace) = (Site::empty(), Workspace::empty());
    let step = format!(
        "{{ http: {}/add, form: {{ a: '${{amount}}' }} }}",
        site.address
    );
    workspace.write(
        "routines/job.yaml",
        format!("retread: 1\ninputs: {{ amount: }}\nsteps: [{step}]"),
    );
    workspace.write("rows.csv", "amount\n12.50\n");
    assert_eq!(
        workspace
            .run_with(&["--each", "rows.csv", "--dry-run"])
            .passed()["rows"][0]["status"],
        "rehearsed"
    );
    workspace.run_with(&["--each", "rows.csv"]).passed();
    workspace.write("rows.csv", "amount\n12.5\n");
    workspace.run_with(&["--each", "rows.csv"]).passed();
    workspace
        .run_with(&["--each", "runs/results/job-rows.csv"])
        .failed("usage");
    assert_eq!(site.posts(), ["/add a=12.50"]);
}
