//! A write is compared with the recorded one before it leaves the browser.

use crate::harness::*;

const TYPE_AND_SEND: &str = r#"
    - { fill: textbox "Amount", with: "100" }
    - click: button "Send"
    "#;

/// A posted form with an amount, and these controls.
fn transfer(controls: &str) -> String {
    format!(
        r#"<h1>Transfer</h1><form method="post" action="/transfers">
        <label>Amount <input name="amount"></label>{controls}<button>Send</button></form>"#
    )
}

/// A form that this script sends, as `send(amount)`.
fn scripted(script: &str) -> String {
    format!(
        r#"<h1>Transfer</h1><form onsubmit="event.preventDefault(); send(this.amount.value)">
        <label>Amount <input name="amount"></label><button>Send</button></form><p id="said"></p>
        <script>
        const post = (path, data) => fetch(path, {{ method: 'POST', body: JSON.stringify(data) }})
          .then(() => said.textContent = 'Sent');
        {script}
        </script>"#
    )
}

/// Records on one page, and then gives the site another.
fn changed(before: &str, after: &str) -> (Site, Workspace) {
    let site = Site::with(before);
    let workspace = Workspace::played(&site, TYPE_AND_SEND).with_short_timeout();
    site.page("/", after);
    site.take_posts();
    (site, workspace)
}

#[track_caller]
fn assert_stopped(site: &Site, workspace: &Workspace, words: &str) {
    let report = workspace.run().stopped("write_differs");
    assert_contains(text(&report["error"]["message"]), words);
    assert_contains(text(&report["error"]["message"]), "it was not sent");
    assert_eq!(report["changed_data"], false);
    assert_eq!(site.posts(), [""; 0]);
}

#[test]
fn what_was_left_alone_must_stay_as_it_was() {
    let cases = [
        (
            r#"<label>Copies <input name="copies" value="1"></label>"#,
            r#"<label>Copies <input name="copies" value="50"></label>"#,
            r#"`copies` recorded "1", now "50""#,
        ),
        (
            r#"<label><input type="radio" name="speed" value="s" checked> Slow</label>"#,
            r#"<label><input type="radio" name="speed" value="f" checked> Fast</label>"#,
            r#"`speed` recorded "Slow", now "Fast""#,
        ),
        (
            r#"<p>To Acme Ltd</p><input type="hidden" name="to" value="Acme Ltd">"#,
            r#"<p>To Other Inc</p><input type="hidden" name="to" value="Other Inc">"#,
            r#"`to` recorded "Acme Ltd", now "Other Inc""#,
        ),
        (
            "",
            r#"<label><input type="checkbox" name="weekly" checked> Every week</label>"#,
            r#"`weekly` recorded "not ticked", now "ticked""#,
        ),
        (
            r#"<label><input type="checkbox" name="draft" checked> As a draft</label>"#,
            r#"<label><input type="checkbox" name="draft"> As a draft</label>"#,
            r#"`draft` recorded "ticked", now "not ticked""#,
        ),
    ];

    for (before, after, words) in cases {
        let (site, workspace) = changed(&transfer(before), &transfer(after));
        assert_stopped(&site, &workspace, words);
    }
}

#[test]
fn the_command_in_a_stop_allows_that_difference() {
    let copies = |count| {
        transfer(&format!(
            r#"<input aria-label="Copies" name="n[a]" value="{count}">"#
        ))
    };
    let (site, workspace) = changed(&copies(1), &copies(2));

    let report = workspace.run().stopped("write_differs");
    let (_, command) = text(&report["error"]["hint"])
        .split_once("retread ")
        .unwrap();
    let words = shlex::split(command).unwrap();
    workspace
        .retread(&words.iter().map(String::as_str).collect::<Vec<_>>())
        .ok();
    workspace
        .retread(&["allow", "job", "--step", "3", "--field", "other"])
        .ok();

    workspace.run().passed();
    assert_eq!(site.posts(), ["/transfers amount=100&n%5Ba%5D=2"]);
}

#[test]
fn tokens_dates_and_an_options_new_value_vary_by_themselves() {
    let controls = |token: &str, date: &str, code: &str| {
        transfer(&format!(
            r#"<input type="hidden" name="t" value="{token}">
            <label>Day <input name="day" value="{date}"></label>
            <label>Unit <select name="unit"><option value="{code}">Euro</option></select></label>"#
        ))
    };
    let (site, workspace) = changed(
        &controls("a1", "3/1/2026", "1"),
        &controls("b2", "4/1/2026", "EUR"),
    );

    workspace.run().passed();
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn a_value_that_the_script_changes_is_not_sent() {
    let (site, workspace) = changed(
        &scripted("const send = (amount) => post('/transfers', { order: { amount } });"),
        &scripted(
            "const send = (amount) => post('/transfers', { order: { amount: amount * 10 } });",
        ),
    );

    assert_stopped(
        &site,
        &workspace,
        r#"`order.amount` entered "100", now "1000""#,
    );
}

#[test]
fn an_options_number_is_followed_into_a_field_that_is_named_after_its_list() {
    let sending = |status| {
        let form = scripted(&format!(
            "const send = () => post('/transfers', {{ page: 2, statusId: {status} }});"
        ));
        format!(
            r#"<label>Status <select id="list"><option value="1">New</option>
            <option value="2">Approved</option></select></label>{form}"#
        )
    };
    let site = Site::with(&sending("+list.value"));
    let steps = r#"
        - { select: combobox "Status", with: Approved }
        - click: button "Send"
        "#;
    let workspace = Workspace::played(&site, steps).with_short_timeout();
    site.page("/", &sending("1"));
    site.take_posts();

    assert_stopped(
        &site,
        &workspace,
        r#"`statusId` entered "Approved", now "1""#,
    );
}

#[test]
fn a_choice_that_stays_in_the_list_of_offers_is_not_sent() {
    let lists = |handler| {
        transfer(&format!(
            r#"<select name="tags_offered" aria-label="Tags" multiple onchange="{handler}">
            <option value="1">Rent</option><option value="2">Travel</option></select>
            <select name="tags" aria-label="Chosen" multiple></select>"#
        ))
    };
    let site = Site::with(&lists("setTimeout(() => tags.add(selectedOptions[0]), 0)"));
    let steps = r#"
        - { select: listbox "Tags", with: Travel }
        - click: button "Send"
        "#;
    let workspace = Workspace::played(&site, steps).with_short_timeout();
    assert_eq!(site.take_posts(), ["/transfers amount=&tags=2"]);
    site.page("/", &lists(""));

    assert_stopped(&site, &workspace, r#"`tags` entered "Travel""#);
}

#[test]
fn another_operation_at_the_same_address_is_not_sent() {
    let calling = |method| {
        scripted(&format!(
            "const send = (amount) => post('/rpc', {{ method: '{method}', params: [amount] }});"
        ))
    };
    let (site, workspace) = changed(&calling("transfer.plan"), &calling("transfer.delete"));

    assert_stopped(
        &site,
        &workspace,
        "is not the recorded POST /rpc (transfer.plan)",
    );
}

#[test]
fn a_write_may_move_and_change_its_encoding_and_its_names() {
    let (site, workspace) = changed(
        &transfer(""),
        &scripted("const send = (sum) => post('/api/v2/transfers', { sum: Number(sum) });"),
    );

    workspace.run().passed();
    assert_eq!(site.posts(), [r#"/api/v2/transfers {"sum":100}"#]);
}

#[test]
fn a_write_for_the_record_that_a_redirect_put_in_place_is_not_sent() {
    let page = |id| transfer("").replace("/transfers", &format!("/accounts/{id}/transfers"));
    let site = Site::with(r#"<a href="/accounts/17">Mine</a>"#);
    site.page("/accounts/17", &page(17));
    site.page("/accounts/18", &page(18));
    let workspace = Workspace::played(
        &site,
        &format!("\n    - click: link \"Mine\"{TYPE_AND_SEND}"),
    );
    site.reply("/accounts/17", Reply::redirect("/accounts/18"));
    site.take_posts();

    assert!(workspace.run().json()["error"].is_object());
    assert_eq!(site.posts(), [""; 0]);
}

#[test]
fn a_field_that_a_redraw_wiped_is_entered_again_with_no_recording() {
    let site = Site::with(&transfer(
        r#"<label>Unit <select name="unit" onchange="this.form.amount.value = ''">
        <option>A</option><option>B</option></select></label>"#,
    ));
    let workspace = Workspace::with_steps(
        &site,
        r#"
        - { fill: textbox "Amount", with: "100" }
        - { select: combobox "Unit", with: B }
        - click: button "Send"
        "#,
    );

    workspace.run().passed();
    assert_eq!(site.posts(), ["/transfers amount=100&unit=B"]);
}

#[test]
fn a_radio_button_that_a_later_step_overruled_is_not_taken_for_wiped() {
    let site = Site::with(&transfer(
        r#"<label><input type="radio" name="speed" value="slow" checked> Slow</label>
        <label><input type="radio" name="speed" value="fast"> Fast</label>"#,
    ));
    let workspace = Workspace::with_steps(
        &site,
        r#"
        - { fill: textbox "Amount", with: "100" }
        - check: radio "Fast"
        - check: radio "Slow"
        - click: button "Send"
        "#,
    );

    workspace.run().passed();
    assert_eq!(site.posts(), ["/transfers amount=100&speed=slow"]);
}

#[test]
fn a_hand_written_routine_learns_its_writes_on_its_first_good_run() {
    let copies = |count| {
        transfer(&format!(
            r#"<input aria-label="Copies" name="copies" value="{count}">"#
        ))
    };
    let site = Site::with(&copies(1));
    let workspace = Workspace::with_steps(&site, TYPE_AND_SEND);
    workspace.run().passed();
    site.take_posts();

    site.page("/", &copies(9));
    assert_stopped(&site, &workspace, r#"`copies` recorded "1", now "9""#);
}

#[test]
fn the_evidence_has_no_typed_value() {
    let site = Site::with(&scripted(
        "const send = (name) => post('/pages/' + name, { [name]: name });",
    ));
    let workspace = Workspace::played(&site, &TYPE_AND_SEND.replace("100", "Quince"));

    assert_contains(workspace.read(JOB), "POST /pages/*");
    assert_eq!(
        workspace
            .read(JOB)
            .replace(&workspace.steps(), "")
            .matches("Quince")
            .count(),
        0
    );
}

#[test]
fn the_report_lists_what_a_write_carried_and_no_secret() {
    let site = Site::with(&transfer(
        r#"<label>PIN <input type="password" name="code"></label>"#,
    ));
    let steps = TYPE_AND_SEND.replace(
        "- click",
        "- { fill: textbox \"PIN\", with: \"${secrets.pin}\" }\n    - click",
    );
    let workspace =
        Workspace::with_steps(&site, &steps).with_env("RETREAD_SECRET_PIN", "walnut-77");

    let report = workspace.run().passed();

    let write = &report["steps"][3]["writes"][0];
    assert_eq!(write["request"], "POST /transfers");
    assert_eq!(write["status"], "accepted");
    assert_eq!(write["carried"], serde_json::json!({ "amount": "100" }));
    workspace.assert_nowhere("walnut-77");
}

#[test]
fn a_body_that_is_too_large_goes_uncompared_and_the_report_says_so() {
    let (site, workspace) = changed(
        &scripted("const send = (amount) => post('/transfers', { amount });"),
        &scripted("const send = () => post('/transfers', { padding: Array(30000).fill(0) });"),
    );

    let report = workspace.run().passed();

    assert_eq!(site.posts().len(), 1);
    assert_eq!(report["changed_data"], true);
    assert_contains(text(&report["steps"][2]["notes"][0]), "to be compared");
}

#[test]
fn a_file_is_sent_whole_beside_the_compared_fields() {
    let form = transfer(r#"<label>Scan <input type="file" name="scan"></label>"#)
        .replace("method=", r#"enctype="multipart/form-data" method="#);
    let site = Site::with(&form);
    let steps = TYPE_AND_SEND.replace(
        "- click",
        "- { upload: button \"Scan\", with: scan.txt }\n    - click",
    );
    let workspace = Workspace::with_steps(&site, &steps);
    workspace.write("scan.txt", "the whole scan");

    let report = workspace.run().passed();

    assert_contains(&site.posts()[0], "the whole scan");
    assert_eq!(report["steps"][3]["writes"][0]["carried"]["amount"], "100");
}

#[test]
fn a_row_that_was_selected_already_stops_a_bulk_action() {
    let grid = |state: &str| {
        format!(
            r#"<input type="checkbox" aria-label="Ada" id="u1"><input type="checkbox" aria-label="Bo" id="u2" {state}>
            <button onclick="fetch('/bulk', {{ method: 'POST', body: JSON.stringify({{
              ids: [...document.querySelectorAll(':checked')].map((box) => box.id) }}) }})">Close</button>"#
        )
    };
    let site = Site::with(&grid(""));
    let script = "- check: checkbox \"Ada\"\n- click: button \"Close\"";
    let workspace = Workspace::played(&site, script);
    site.page("/", &grid("checked"));
    site.take_posts();

    workspace.run().failed("write_differs");

    assert_eq!(site.posts(), [""; 0]);
}
