//! What needs a person: that it is listed, that it stays, and what settling it sends.

use serde_json::{Value, json};

use crate::harness::*;

/// A workspace whose `job` pays its input `payee`, with no browser.
fn paying(site: &Site) -> Workspace {
    Workspace::with_job(&format!(
        "inputs: {{ payee: }}\nsteps: [{{ http: {}/pay, form: {{ to: '${{payee}}' }} }}]",
        site.address
    ))
}

fn kinds(workspace: &Workspace) -> Vec<String> {
    let items = workspace.inbox().into_iter();
    items.map(|item| text(&item["kind"]).to_owned()).collect()
}

#[track_caller]
fn only_item(workspace: &Workspace, kind: &str) -> Value {
    assert_eq!(kinds(workspace), [kind]);
    workspace.inbox().remove(0)
}

#[track_caller]
fn settle(workspace: &Workspace, item: &Value, flag: &str) -> Finished {
    workspace.retread(&["settle", text(&item["id"]), flag])
}

fn refuse(site: &Site, payee: &'static str) {
    site.route("/pay", move |request| {
        Reply::html("").status(if request.body.ends_with(payee) {
            422
        } else {
            200
        })
    });
}

#[test]
fn a_payment_that_was_cut_off_names_its_step_its_write_and_its_inputs() {
    let site = Site::with(&form_with("<label>PIN <input type=password></label>"));
    let steps = r#"
        - { fill: textbox "Customer", with: '${customer}' }
        - { fill: textbox "PIN", with: '${secrets.pin}' }
        - click: button "Save"
    "#;
    let workspace = Workspace::with_settings("inputs: { customer:, memo: }", &site, steps)
        .with_env("RETREAD_SECRET_PIN", "tulip-4417");
    let run = [
        "run",
        "job",
        "-i",
        "customer=Birch",
        "-i",
        "memo=pin tulip-4417",
    ];
    workspace.kill_during(&site, "/save", "Birch", &run);

    let item = only_item(&workspace, "uncertain_run");
    assert_eq!(item["place"], "step 4 (Save)");
    assert_eq!(item["sent"]["request"], "POST /save");
    assert_eq!(item["sent"]["carried"], json!({ "customer": "Birch" }));
    assert_eq!(
        item["inputs"],
        json!({ "customer": "Birch", "memo": "pin [secret]" })
    );
    // The history lacks that input, so the run can't be repeated from it.
    assert_eq!(item["choices"], json!(["went_through", "not_sent"]));

    let entry = &workspace.retread(&["history", "--json"]).ok().json()[0];
    let command = format!("retread settle {} --went-through", text(&item["id"]));
    assert_contains(text(&entry["report"]["error"]["hint"]), &command);
    workspace.assert_nowhere("tulip-4417");
}

#[test]
fn an_uncertain_run_outlasts_good_runs_and_retention_until_it_is_settled() {
    let site = Site::empty();
    let workspace = paying(&site).with_config("history: { runs: 1 }");
    let runs = || list(&workspace.retread(&["history", "--json"]).ok().json()).len();
    workspace.kill_during(&site, "/pay", "Birch", &["run", "job", "-i", "payee=Birch"]);
    for payee in ["payee=Cedar", "payee=Dune"] {
        workspace.run_with(&["-i", payee]).passed();
    }
    assert_eq!(runs(), 2);

    settle(
        &workspace,
        &only_item(&workspace, "uncertain_run"),
        "--went-through",
    )
    .ok();
    assert!(workspace.inbox().is_empty());
    assert_eq!(site.posts().len(), 3);

    workspace.run_with(&["-i", "payee=Elm"]).passed();
    assert_eq!(runs(), 1);
}

#[test]
fn two_people_who_send_one_run_again_send_it_once() {
    let site = Site::empty();
    let workspace = paying(&site);
    workspace.kill_during(&site, "/pay", "Birch", &["run", "job", "-i", "payee=Birch"]);

    let item = only_item(&workspace, "uncertain_run");
    let both = [(); 2].map(|()| workspace.start(&["settle", text(&item["id"]), "--send-again"]));
    let mut codes = both.map(|running| running.wait().code);
    codes.sort();

    assert_eq!(codes, [Some(0), Some(2)]);
    assert_eq!(site.posts(), ["/pay to=Birch"; 2]);
    assert!(workspace.inbox().is_empty());
}

#[test]
fn what_could_not_be_sent_again_stays_in_the_inbox() {
    let site = Site::with("");
    let workspace = paying(&site);
    let first_step = format!("steps: [{{ http: {}/ }}, ", site.address);
    workspace.write(JOB, workspace.read(JOB).replace("steps: [", &first_step));
    workspace.kill_during(&site, "/pay", "Birch", &["run", "job", "-i", "payee=Birch"]);

    site.reply("/", Reply::html("").status(503));
    settle(
        &workspace,
        &only_item(&workspace, "uncertain_run"),
        "--send-again",
    )
    .refused(1, "503");
    site.page("/", "");
    settle(&workspace, &only_item(&workspace, "unsent"), "--send-again").ok();

    assert_eq!(site.posts(), ["/pay to=Birch"; 2]);
    assert!(workspace.inbox().is_empty());
}

/// A workspace whose `job` pays three bills in a loop, which has this setting.
fn paying_bills(site: &Site, setting: &str) -> Workspace {
    let workspace = Workspace::with_job(&format!(
        "
        steps:
          - for_each: bills.csv
            {setting}
            steps: [{{ http: {}/pay, form: {{ to: '${{row.id}}' }} }}]
        ",
        site.address
    ));
    workspace.write("bills.csv", "id\nA\nB\nC\n");
    workspace
}

/// The same with keys, killed while it paid the second.
fn cut_off_in_a_loop(site: &Site) -> Workspace {
    let workspace = paying_bills(site, "only_new: ${row.id}");
    workspace.kill_during(site, "/pay", "B", &["run", "job"]);
    site.take_posts();
    workspace
}

#[test]
fn a_loops_key_is_one_item_and_each_choice_says_what_later_runs_send() {
    for (flag, sent) in [
        ("--went-through", &[][..]),
        ("--not-sent", &["/pay to=B"]),
        ("--send-again", &["/pay to=B"]),
    ] {
        let site = Site::empty();
        let workspace = cut_off_in_a_loop(&site);
        workspace.run().failed("uncertain");
        assert_eq!(site.take_posts(), ["/pay to=C"]);

        let item = only_item(&workspace, "uncertain_key");
        assert_eq!(item["key"], "B");
        settle(&workspace, &item, flag).ok();
        assert_eq!(site.posts().is_empty(), flag != "--send-again");

        workspace.run().passed();
        assert_eq!(site.posts(), sent, "{flag}");
        assert!(workspace.inbox().is_empty());
    }
}

#[test]
fn a_row_that_has_left_its_list_does_not_count_as_sent_again() {
    let site = Site::empty();
    let workspace = cut_off_in_a_loop(&site);
    workspace.write("bills.csv", "id\nC\n");
    let item = only_item(&workspace, "uncertain_key");
    settle(&workspace, &item, "--send-again").refused(1, r#"the row "B" was not sent again"#);

    // Nor does one that another row's failure keeps from its turn.
    refuse(&site, "D");
    workspace.write("bills.csv", "id\nD\nB\n");
    settle(&workspace, &only_item(&workspace, "unsent"), "--send-again").refused(1, "422");
    assert_eq!(kinds(&workspace), ["refused", "unsent"]);

    workspace.write("bills.csv", "id\nB\n");
    settle(&workspace, &workspace.inbox()[1], "--send-again").ok();
    assert_eq!(site.posts(), ["/pay to=C", "/pay to=D", "/pay to=B"]);
    assert_eq!(kinds(&workspace), ["refused"]);
}

#[test]
fn a_loop_with_no_keys_says_what_it_has_sent_and_is_not_sent_again() {
    let site = Site::empty();
    let workspace = paying_bills(&site, "");
    workspace.kill_during(&site, "/pay", "C", &["run", "job"]);

    let item = only_item(&workspace, "uncertain_run");
    assert_eq!(item["sent"]["carried"], json!({ "to": "C" }));
    assert_eq!(list(&item["sent_before"]).len(), 2);
    assert_eq!(item["choices"], json!(["went_through", "not_sent"]));
}

#[test]
fn each_write_that_met_an_error_is_an_item_and_is_sent_again_as_it_was() {
    let site = Site::empty();
    site.reply("/pay", Reply::html("").status(500));
    let workspace = paying(&site);
    let month = "payee: { date: 2031-05-28, format: MMMM }";
    workspace.write(JOB, workspace.read(JOB).replace("payee: ", month));
    for _ in 0..2 {
        workspace.run().failed("site_down");
    }
    assert_eq!(kinds(&workspace), ["uncertain_run"; 2]);

    let item = &workspace.inbox()[0];
    assert_eq!(item["sent"]["status"], "failed");
    site.page("/pay", "");
    settle(&workspace, item, "--send-again").ok();
    assert_eq!(site.posts(), ["/pay to=May"; 3]);
}

#[test]
fn a_secret_in_a_row_reaches_no_key_and_no_results() {
    let site = Site::empty();
    let workspace =
        paying_bills(&site, "only_new: ${row.id}").with_env("RETREAD_SECRET_PIN", "tulip-4417");
    let with_pin = |routine: String| routine.replace("form: {", "form: { pin: '${secrets.pin}',");
    workspace.write(JOB, with_pin(workspace.read(JOB)));
    workspace.write("bills.csv", "id\ntulip-4417\n");
    for _ in 0..2 {
        workspace.run().passed();
    }
    assert_eq!(site.posts().len(), 1);

    workspace.write(JOB, with_pin(paying(&site).read(JOB)));
    workspace.write("bills.csv", "payee,note\ntulip-4417,pin tulip-4417\n");
    workspace
        .retread(&["run", "job", "--each", "bills.csv"])
        .ok();
    workspace.write("bills.csv", "");
    workspace.assert_nowhere("tulip-4417");
}

#[test]
fn a_key_is_listed_even_when_the_history_is_gone() {
    let site = Site::empty();
    let workspace = cut_off_in_a_loop(&site);
    std::fs::remove_dir_all(workspace.path("runs/history")).unwrap();

    settle(
        &workspace,
        &only_item(&workspace, "uncertain_key"),
        "--went-through",
    )
    .ok();
    workspace.run().passed();
    assert_eq!(site.posts(), ["/pay to=C"]);
}

const EACH: [&str; 4] = ["run", "job", "--each", "rows.csv"];

#[test]
fn a_batch_is_one_entry_that_agrees_with_the_terminal_and_the_results() {
    let site = Site::empty();
    let workspace = paying(&site);
    workspace.write("rows.csv", "payee\nAsh\nBirch\nCedar\nDune\n");
    workspace.kill_during(&site, "/pay", "Birch", &EACH);
    refuse(&site, "Cedar");
    let said = workspace.retread(&EACH).stderr;

    let counts = "1 passed, 1 finished earlier, 1 refused, 1 uncertain";
    let listed = workspace.retread(&["history"]).ok().stdout;
    assert_contains(said, counts);
    assert_contains(&listed, counts);
    assert_contains(&listed, "1 passed, 1 uncertain, 2 not run");

    let entries = workspace
        .retread(&["history", "--json", "--batches"])
        .ok()
        .json();
    assert_eq!(list(&entries).len(), 2);
    let results = workspace.read("runs/results/job-rows.csv");
    for (row, line) in list(&entries[0]["batch"]["rows"])
        .iter()
        .zip(results.lines().skip(1))
    {
        assert_eq!(line.split(',').nth(1), row["status"].as_str());
    }
    assert_eq!(kinds(&workspace), ["uncertain_row", "refused"]);

    site.page("/pay", "");
    settle(&workspace, &workspace.inbox()[0], "--went-through").ok();
    settle(&workspace, &workspace.inbox()[0], "--send-again").ok();
    let rows = "Ash,finished_earlier,\nBirch,finished_earlier,\nCedar,passed,\nDune,passed,\n";
    assert_contains(workspace.read("runs/results/job-rows.csv"), rows);
    let listed = workspace.retread(&["history"]).ok().stdout;
    assert_contains(listed, "2 passed, 2 finished earlier");
}

#[test]
fn the_rows_that_a_batch_did_not_come_to_stay_until_its_file_is_run() {
    let site = Site::empty();
    let workspace = paying(&site);
    workspace.write("rows.csv", "payee\nAsh\nBirch\nCedar\n");
    workspace.kill_during(&site, "/pay", "Ash", &EACH);
    settle(&workspace, &workspace.inbox()[0], "--went-through").ok();

    let item = only_item(&workspace, "rows_left");
    assert_contains(text(&item["title"]), "2 rows not run");
    workspace.retread(&EACH).ok();
    assert!(workspace.inbox().is_empty());
}

#[test]
fn an_uncertain_row_keeps_its_inputs_when_its_routine_moves() {
    let site = Site::empty();
    let workspace = paying(&site);
    workspace.write("rows.csv", "payee\nAsh\n");
    workspace.kill_during(&site, "/pay", "Ash", &EACH);

    workspace.write("moved/job.yaml", workspace.read(JOB));
    std::fs::remove_file(workspace.path(JOB)).unwrap();
    workspace.retread(&["run", "moved/job.yaml", "--each", "rows.csv"]);
    assert_eq!(
        only_item(&workspace, "uncertain_key")["inputs"]["payee"],
        "Ash"
    );
}

#[test]
fn a_row_that_was_sent_again_is_finished_for_its_file() {
    let site = Site::empty();
    let workspace = paying(&site);
    workspace.write("rows.csv", "payee\nAsh\nBirch\n");
    workspace.kill_during(&site, "/pay", "Birch", &EACH);
    site.take_posts();

    settle(
        &workspace,
        &only_item(&workspace, "uncertain_row"),
        "--send-again",
    )
    .ok();
    workspace.retread(&EACH).ok();
    assert_eq!(site.posts(), ["/pay to=Birch"]);
}

#[test]
fn a_refused_row_leaves_when_it_is_mended_and_not_for_another_file_of_that_name() {
    let site = Site::empty();
    refuse(&site, "Brch");
    let workspace = paying(&site);
    let kinds_after = |rows: &str| {
        workspace.write("rows.csv", format!("payee\n{rows}"));
        workspace.retread(&EACH);
        kinds(&workspace)
    };

    assert_eq!(kinds_after("Ash\nBrch\n"), ["refused"]);
    assert_eq!(kinds_after("Elm\nFir\n"), ["refused"]);
    // That file may have had the row, mended.
    assert_eq!(workspace.inbox()[0]["choices"], json!(["dismiss"]));
    assert!(kinds_after("Ash\nBirch\n").is_empty());
}

#[test]
fn a_difference_is_allowed_and_sent_from_the_inbox() {
    let with_fee =
        |fee: u32| form_with(&format!("<label>Fee <input name=fee value={fee}></label>"));
    let site = Site::with(&with_fee(1));
    let workspace = Workspace::played(&site, FILL_AND_SAVE);
    site.take_posts();
    site.page("/", &with_fee(9));
    workspace.run().failed("write_differs");

    settle(
        &workspace,
        &only_item(&workspace, "difference"),
        "--allow-and-send",
    )
    .ok();
    assert_eq!(site.posts(), ["/save customer=Acme&fee=9"]);
    assert!(workspace.inbox().is_empty());
}

#[test]
fn an_expired_sign_in_is_one_item_until_a_run_gets_in() {
    let site = Site::empty();
    site.reply("/", Reply::html("").status(401));
    let workspace = Workspace::with_job(&format!("steps: [{{ http: {}/ }}]", site.address));
    for _ in 0..2 {
        workspace.run().failed("needs_sign_in");
    }
    assert_eq!(only_item(&workspace, "sign_in")["times"], 2);

    site.page("/", "");
    workspace.run().passed();
    assert!(workspace.inbox().is_empty());
}

#[test]
fn a_schedule_needs_a_daemon_unless_it_is_paused() {
    let with = |schedule: &str| Workspace::with_settings(schedule, &Site::empty(), "");
    assert!(
        with("schedule: { cron: '@yearly', paused: true }")
            .inbox()
            .is_empty()
    );

    let workspace = with("schedule: '@yearly'");
    only_item(&workspace, "daemon");
    let mut daemon = workspace.start(&["daemon"]);
    daemon.says("Watching");
    assert!(workspace.inbox().is_empty());
}

#[test]
fn a_damaged_history_file_is_told_and_kept() {
    let site = Site::empty();
    let workspace = paying(&site).with_config("history: { runs: 1 }");
    workspace.write(
        "runs/history/job/20200101-000000-000-0.json",
        "{\"retread\":",
    );
    workspace.run_with(&["-i", "payee=Ash"]).passed();
    assert_contains(workspace.retread(&["history"]).ok().stderr, "is damaged");

    settle(
        &workspace,
        &only_item(&workspace, "damaged_file"),
        "--dismiss",
    )
    .ok();
    workspace.find_file("-000-0.damaged");
    assert!(workspace.inbox().is_empty());
}

#[test]
fn a_run_that_could_not_begin_keeps_its_inputs() {
    let workspace = paying(&Site::empty());
    let report = workspace
        .run_with(&["-i", "payee=Ash", "-i", "paye=x"])
        .stopped("usage");
    assert_eq!(report["inputs"], json!({ "paye": "x", "payee": "Ash" }));
}
