//! The dashboard, worked by a person with a keyboard, and who it answers.

use std::io::{Read, Write};
use std::net::TcpStream;

use rustix::process::Signal;

use crate::harness::model::{form_filler, preferring};
use crate::harness::*;

/// A workspace whose `job` posts these fields to `/pay`, with no browser.
fn posting(site: &Site, settings: &str, fields: &str) -> Workspace {
    let address = &site.address;
    Workspace::with_job(&format!(
        "{settings}\nsteps: [{{ http: {address}/pay, form: {{ {fields} }} }}]"
    ))
}

fn paying(site: &Site) -> Workspace {
    posting(site, "inputs: { payee: }", "to: '${payee}'")
}

#[test]
fn a_heal_under_use_is_run_shown_with_one_number_and_accepted() {
    let (site, workspace) = Workspace::redesigned(&FORM.replace("Save", "Save &lt;i&gt;order"));
    workspace.write_routine("caller", "steps: [{ use: job }]");
    let mut operator = Operator::at(&workspace, "/routines/caller");

    operator.presses("Run now");
    operator.sees("Healed in caller, step 4; job, step 3");
    operator.sees(r#"click: button "Save <i>order""#);
    operator.presses("See the report");
    operator.sees("4. Save");
    operator.sees("It is written as step 3 of routines/job.yaml");

    // Escape closes it from wherever the focus is.
    operator.person.tabs_to("Enlarge 4. Save");
    operator.person.types("\x1b");
    operator
        .person
        .waits_for("location.pathname == '/routines/caller'");

    operator.presses("Accept");
    operator.sees("The heal is written");
    assert_contains(workspace.steps(), "Save <i>order");
    assert_eq!(site.posts(), ["/save customer=Acme"]);
}

#[test]
fn an_uncertain_run_keeps_its_routine_red_until_it_is_sent_again() {
    let site = Site::empty();
    let workspace = paying(&site);
    workspace.kill_during(&site, "/pay", "Birch", &["run", "job", "-i", "payee=Birch"]);
    workspace.run_with(&["-i", "payee=Cedar"]).passed();
    site.take_posts();

    let mut operator = Operator::at(&workspace, "/");
    operator.sees("payee: Birch");
    operator
        .person
        .waits_for("document.querySelector('.routines .needs-you')");
    operator.presses("Send it again");
    operator.presses("Send it now");

    operator.sees("job passed");
    operator.sees("Nothing needs you");
    assert_eq!(site.posts(), ["/pay to=Birch"]);
}

#[test]
fn a_double_click_runs_one_routine_once_and_moves_no_row() {
    let site = Site::empty();
    let gate = site.hold("/pay", Reply::html(""));
    let workspace = posting(&site, "", "by: job");
    workspace.write(
        "routines/other.yaml",
        workspace.read(JOB).replace("job", "other"),
    );
    let mut operator = Operator::at(&workspace, "/");
    let last_row = "document.getElementById('routine other').offsetTop";
    operator.sees("other");
    let before = operator.person.reads(last_row);

    operator.person.double_click("Run now");
    operator.sees("At step 1");
    assert_eq!(operator.person.reads(last_row), before);
    gate.open();
    operator.sees("job passed");

    // This run is over before the second click.
    let is_ready = "!document.getElementById('run job').ariaDisabled";
    operator.person.waits_for(is_ready);
    operator.person.double_click_slowly("Run now");
    site.await_posts(2);
    operator.person.waits_for(is_ready);
    assert_eq!(site.posts(), ["/pay by=job"; 2]);
}

#[test]
fn the_form_has_fresh_defaults_and_keeps_line_breaks_and_a_mistake() {
    let site = Site::empty();
    let inputs = r#"inputs: { note: "old", day: { date: today, format: DD.MM.YYYY }, payee: Ash }"#;
    let workspace = posting(
        &site,
        inputs,
        "note: '${note}', day: '${day}', to: '${payee}'",
    );
    workspace.write_routine("caller", "steps: [{ use: job }]");
    let mut operator = Operator::at(&workspace, "/routines/caller");
    operator.sees("Steps");
    workspace.write(JOB, workspace.read(JOB).replace("old", r"one\ntwo"));

    operator.presses("Run now");
    operator.enters("payee", "Birch");
    operator.enters("day", "31.02.2031\n");
    operator.sees("the input `day`");
    operator.enters("day", "28.02.2031\n");

    site.await_posts(1);
    assert_eq!(
        site.posts(),
        ["/pay note=one%0Atwo&day=28.02.2031&to=Birch"]
    );

    workspace.write_routine("job", "steps:\n  - clik: a");
    operator
        .person
        .waits_for("document.querySelector('#title .invalid')");
    operator.sees("did you mean `click`?\n      - clik: a\n        ^");
}

#[test]
fn a_typo_in_the_config_is_told_and_a_new_token_needs_no_reload() {
    let site = Site::empty();
    let workspace = posting(&site, "", "by: job").with_config("alert: {}");
    let mut operator = Operator::at(&workspace, "/");
    operator.sees("Nothing can run");

    let address = format!("{}/#", operator.origin);
    operator.person.go_to(&format!("{address}stale"));
    operator.sees("needs the dashboard’s token");
    operator
        .person
        .go_to(&format!("{address}{}", operator.token));

    operator.presses("Run now");
    let notice = "document.querySelector('.toast.failed')?.innerText.includes('unknown field')";
    operator.person.waits_for(notice);
    assert!(site.posts().is_empty());
}

#[test]
fn a_loop_shows_its_step_and_row_and_stops_between_rows() {
    let site = Site::empty();
    let gate = site.hold_ending_in("B", "/pay", Reply::html(""));
    let call = |path| {
        format!(
            "{{ http: {}/{path}, form: {{ id: '${{row.id}}' }} }}",
            site.address
        )
    };
    let workspace = Workspace::with_job(&format!(
        "steps: [{{ for_each: bills.csv, only_new: '${{row.id}}', steps: [{}, {}] }}]",
        call("pay"),
        call("book")
    ));
    workspace.write("bills.csv", "id\nA\nB\nC\n");
    let running = workspace.start(&["run", "job", "--json"]);

    let mut operator = Operator::at(&workspace, "/routines/job");
    operator.sees("At step 2");
    operator.sees(r#"for the row "B""#);
    operator.presses("Stop");
    operator.sees("Stopping");
    gate.open();

    running.wait().failed("interrupted");
    assert_eq!(
        site.posts(),
        ["/pay id=A", "/book id=A", "/pay id=B", "/book id=B"]
    );
    operator.sees("2 keys");
    assert_contains(workspace.retread(&["history"]).stdout, " failed ");
    assert!(workspace.inbox().is_empty());
}

#[test]
fn sigterm_lets_the_dashboards_run_finish() {
    let site = Site::empty();
    let gate = site.hold("/pay", Reply::html(""));
    let workspace = posting(&site, "", "by: job");
    let mut operator = Operator::at(&workspace, "/");
    operator.presses("Run now");
    site.await_posts(1);

    operator.dashboard.signal(Signal::TERM);
    operator.sees("Shutting down");
    gate.open();

    operator.dashboard.wait().ok();
    assert_contains(workspace.retread(&["history"]).stdout, "passed");
}

#[test]
fn a_schedule_is_changed_and_paused_in_its_file() {
    let schedule = "schedule:\n  cron: 0 8 * * *  # before the office opens\n  retries: 0";
    let workspace = posting(&Site::empty(), schedule, "by: job");
    let mut operator = Operator::at(&workspace, "/routines/job");

    operator.presses("Change");
    operator.enters("When", "61 9 * * *\n");
    operator
        .person
        .waits_for("document.querySelector('dialog .error').innerText");
    operator.enters("Time zone", "Asia/Tokyo");
    operator.enters("When", "30 9 * * MON\n");
    operator.sees("The schedule is saved");
    operator.presses("Pause");
    operator.sees("Resume");

    let line = "schedule: { cron: '30 9 * * MON', zone: Asia/Tokyo, retries: 0, paused: true }";
    assert_contains(
        workspace.read(JOB),
        &format!("# before the office opens\n{line}"),
    );
}

#[test]
fn a_sheet_is_shown_run_and_found_in_the_history() {
    let site = Site::empty();
    let workspace = paying(&site);
    let payees: String = (1..=25)
        .map(|number| format!("Firm {number:02}\n"))
        .collect();
    workspace.write("may.csv", format!("payee\n{payees}"));
    let mut operator = Operator::at(&workspace, "/routines/job");

    operator.presses("Run a sheet");
    (operator.person).click_and_choose_file("Sheet", &workspace.path("may.csv"));
    operator.sees("25 rows, of which 25 will be sent");
    assert!(site.posts().is_empty());
    operator.presses("Run the rows");
    operator.sees("job passed: may.csv: 25 passed");
    operator.sees("1 run\n");

    operator.enters("Find an input or an error", "firm");
    operator.sees("25 runs, page 1 of 2");
    operator.presses("Next page of runs");
    operator.sees("payee: Firm 01");

    // The terminal knows those rows as finished too.
    workspace.run_with(&["--each", "may.csv"]).passed();
    assert_eq!(site.posts().len(), 25);
}

#[test]
fn a_routine_is_recorded_and_later_fixed_from_the_dashboard() {
    let site = Site::with(FORM);
    let workspace = Workspace::empty();
    let mut operator = Operator::at(&workspace, "/");
    operator.presses("Record a routine");
    operator.enters("Address", &site.address);
    operator.enters("Name", "job\n");

    operator.sees("Do the job");
    operator.person.switch_to(&site.address);
    operator.person.click("Save");
    operator.person.sees("Saved");
    operator.returns();
    operator.presses("Finish");
    operator.sees("Saved 2 steps");
    operator.presses("Done");

    site.page("/", &FORM.replace("Save", "Store"));
    let workspace = workspace.with_short_timeout();
    workspace.run_with(&["--no-heal"]).failed("target_gone");
    site.page("/", &FORM.replace("Save", "Discard"));
    operator.presses("Fix the step");
    operator.sees("What you do in the window is real");
    operator.person.switch_to(&site.address);
    operator.person.click("Discard");
    operator.person.click("Finish");

    operator.returns();
    operator.sees("Save this in the routine?");
    assert_lacks(workspace.steps(), "Discard");
    operator.presses("Save");
    operator.sees("What it was before");
    assert_contains(workspace.steps(), r#"button "Discard""#);
}

#[test]
fn a_models_heal_and_an_agents_steps_say_whose_they_are() {
    let button = "<p><span role=button onclick=document.forms[0].submit()>Tallenna</span>";
    let (_site, workspace) = Workspace::redesigned(&FORM.replace("<button>Save</button>", button));
    let translator = preferring(&[("target", r#"button "Tallenna""#)]);
    let workspace = workspace.with_model(&translator);
    workspace.run().passed();

    let (shop, agent) = (Site::with(FORM), form_filler());
    let steps = format!(
        "steps: [{{ open: {}/ }}, {{ do: Order for Acme }}]",
        shop.address
    );
    workspace.write_routine("task", &steps);
    let workspace = workspace.with_model(&agent);
    workspace.retread(&["run", "task"]).ok();

    let mut operator = Operator::at(&workspace, "/routines/job");
    operator.sees("Needs you (1)");
    operator.sees("Found by the model");
    operator.presses("Report");
    operator.sees("1 model call, 100 tokens");

    let task = format!("{}/routines/task", operator.origin);
    operator.person.go_to(&task);
    operator.sees("Replayed with no model");
    operator.sees(r#"click: button "Save""#);
    operator.presses("Report");
    operator.sees("Worked out by the agent.");
}

#[test]
fn a_downloaded_page_opens_only_as_a_download_and_only_by_its_link() {
    let site = Site::with("<a href=/notes>Notes</a>");
    let attachment = Reply::of("image/svg+xml", "<svg><script>alert(1)</script></svg>");
    site.reply(
        "/notes",
        attachment.header("content-disposition", "attachment"),
    );
    let step = r#"- { click: link "Notes", then: { download: notes.svg } }"#;
    let workspace = Workspace::with_steps(&site, step);
    workspace.run().passed();

    let mut operator = Operator::at(&workspace, "/");
    operator.presses("Last report");
    operator.sees("notes.svg");
    let path = operator
        .person
        .reads("document.querySelector('[data-file]').pathname");
    let host = &operator.origin["http://".len()..];

    let reply = get(host, text(&path), &["Host: OWN"]);
    assert_contains(&reply, "<script>alert(1)");
    assert_contains(&reply, "content-type: application/octet-stream");
    assert_contains(&reply, "content-disposition: attachment");
    assert_contains(&reply, "content-security-policy: sandbox");

    let other_file = text(&path).replace("/0/", "/1/");
    assert!(get(host, &other_file, &["Host: OWN"]).starts_with("HTTP/1.1 401"));
}

const TOKEN: &str = "Authorization: Bearer tok";

/// A new dashboard's whole reply to `GET /metrics` with these headers. `OWN` is its own host.
fn get_metrics(headers: &[&str]) -> String {
    let workspace = Workspace::with_steps(&Site::empty(), "").with_env("RETREAD_UI_TOKEN", "tok");
    let (_dashboard, host) = workspace.start_dashboard();
    get(&host, "/metrics", headers)
}

fn get(host: &str, path: &str, headers: &[&str]) -> String {
    let headers = headers.join("\r\n").replace("OWN", host);
    let mut stream = TcpStream::connect(host).unwrap();
    write!(
        stream,
        "GET {path} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n"
    )
    .unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

#[track_caller]
fn assert_status(status: u16, headers: &[&str]) {
    let reply = get_metrics(headers);
    assert!(reply.starts_with(&format!("HTTP/1.1 {status}")), "{reply}");
}

#[test]
fn the_token_opens_the_metrics() {
    assert_contains(
        get_metrics(&["Host: OWN", TOKEN]),
        r#"retread_routine_valid{routine="job"} 1"#,
    );
}

#[test]
fn a_request_without_the_whole_token_is_refused() {
    assert_status(401, &["Host: OWN"]);
    assert_status(401, &["Host: OWN", "Authorization: Bearer to"]);
}

#[test]
fn a_request_for_another_host_is_refused() {
    assert_status(403, &["Host: other.example", TOKEN]);
}

#[test]
fn a_request_from_another_origin_is_refused() {
    assert_status(403, &["Host: OWN", TOKEN, "Origin: http://other.example"]);
}
