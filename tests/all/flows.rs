//! Changed flows that are followed with no model, and those that are left to a person.

use crate::harness::*;
use crate::proofs::{assert_accepted, assert_heals, assert_sends_nothing, changed};

const SAVED: &str = "/save customer=Acme";

/// [`FORM`], whose button comes after two further parts that have this in them.
fn wizard(more: &str) -> String {
    let next = "<button type=button onclick='parentNode.hidden = true; parts.append(later.pop())'>
                Next</button>";
    format!(
        "<form id=parts method=post action=/save>
           <div><label>Customer <input name=customer></label>{next}</div></form>
         <div hidden><div id=b>Delivery {more}{next}</div></div>
         <script>
           const last = document.createElement('button');
           last.textContent = 'Save';
           const later = [last, b];
         </script>"
    )
}

#[test]
fn a_form_that_is_split_into_parts_is_gone_through() {
    let (_site, workspace) = assert_heals([FORM, &wizard("")], FILL_AND_SAVE, SAVED);
    assert_accepted(&workspace, "Next");
}

#[test]
fn a_part_that_states_terms_is_not_gone_past() {
    let after = wizard("By continuing you agree to our terms.");
    assert_sends_nothing([FORM, &after], FILL_AND_SAVE, "target_gone");
}

#[test]
fn a_part_with_a_ticked_box_is_not_gone_past() {
    let after = wizard("<label><input type=checkbox name=monthly checked> Monthly</label>");
    assert_sends_nothing([FORM, &after], FILL_AND_SAVE, "target_gone");
}

#[test]
fn a_field_is_found_in_a_tab_that_is_drawn_when_it_is_opened() {
    let after = "<form method=post action=/save><div role=tablist>
         <button type=button role=tab onclick='panel.innerHTML = `Nothing yet`'>History</button>
         <button type=button role=tab
           onclick='panel.innerHTML = `<label>Customer <input name=customer></label>`'>Buyer</button>
         </div><div id=panel></div><button>Save</button></form>";
    let (_site, workspace) = assert_heals([FORM, after], FILL_AND_SAVE, SAVED);
    assert_lacks(workspace.retread(&["heals"]).ok().output(), "History");
}

fn asking(question: &str) -> String {
    let dialog = format!(
        "<button type=button onclick=d.showModal()>Save</button><dialog id=d>{question}
         <button type=button>Cancel</button><button>Confirm</button></dialog>"
    );
    FORM.replace("<button>Save</button>", &dialog)
}

#[test]
fn a_new_confirmation_is_answered() {
    let after = asking("Save the order for Acme?");
    let (_site, workspace) = assert_heals([FORM, &after], FILL_AND_SAVE, SAVED);
    assert_accepted(&workspace, "Confirm");
}

#[test]
fn a_confirmation_that_asks_for_more_is_left_to_a_person() {
    for question in [
        "This will cost $25.00. Go on?",
        "Acme exists already. Go on?",
        "This deletes the earlier order. Delete it?",
        "Go on? <label><input type=checkbox name=monthly checked> Monthly</label>",
    ] {
        assert_sends_nothing([FORM, &asking(question)], FILL_AND_SAVE, "no_effect");
    }
}

fn review_page(more: &str) -> String {
    format!(
        "<h1>Check your order</h1>Acme {more}<form method=post action=/save>
         <input type=hidden name=customer value=Acme><button>Confirm</button></form>"
    )
}

#[test]
fn a_review_page_that_the_form_is_posted_to_is_confirmed() {
    let (site, workspace) = changed([FORM, &FORM.replace("/save", "/check")], FILL_AND_SAVE);
    site.page("/check", &review_page(""));

    assert_eq!(workspace.run().passed()["healed"], 1);
    assert_eq!(site.posts(), ["/check customer=Acme", SAVED]);
}

#[test]
fn a_review_page_that_is_not_confirmed_is_no_success() {
    let (site, workspace) = changed([FORM, &FORM.replace("/save", "/check")], FILL_AND_SAVE);
    site.page("/check", &review_page("and $25.00 for delivery"));

    workspace.run().failed("uncertain");
    assert_eq!(site.posts(), ["/check customer=Acme"]);
}

const NEW_ORDER: &str = "<a href=/orders/new>New order</a>";

#[test]
fn a_menu_page_that_has_gone_is_done_without() {
    let site = Site::with("<a href=/orders>Sales</a>");
    site.page("/orders", NEW_ORDER);
    site.page("/orders/new", FORM);
    let script = format!("- click: link \"Sales\"\n- click: link \"New order\"\n{FILL_AND_SAVE}");
    let workspace = Workspace::played(&site, &script);

    site.page("/", NEW_ORDER);
    assert_eq!(workspace.run().passed()["steps"][1]["status"], "skipped");
    assert_eq!(site.posts(), [SAVED; 2]);
}

#[test]
fn a_link_is_found_one_page_further_in_and_a_dead_end_is_left() {
    let site = Site::with(NEW_ORDER);
    site.page("/orders/new", FORM);
    let workspace = Workspace::played(&site, &format!("- click: link\n{FILL_AND_SAVE}"));

    let menu = "<nav><a href=/people>People</a> <a href=/sales>Sales</a>
                <a href=/wipe/delete>Start afresh</a></nav>";
    site.page("/", menu);
    site.page("/people", "<h1>People</h1>");
    site.page("/sales", NEW_ORDER);

    assert_eq!(workspace.run().passed()["healed"], 1);
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.posts(), [SAVED; 3]);
    assert_lacks(format!("{:?}", site.received()), "wipe");
}

/// Records a reminder for the overdue invoices, and then gives the list this filter.
fn filtered_by(filter: &'static str) -> (Site, Workspace) {
    let page =
        |filter| format!("{SEND}{filter}<button onclick=send(location.search)>Remind</button>");
    let site = Site::with(&page(
        "<a href='/?status=late'>Overdue</a> <a href='/?status=paid'>Paid</a>",
    ));
    let workspace = Workspace::played(&site, "- click: link \"Overdue\"\n- click: button");
    site.take_posts();
    site.page("/", &page(filter));
    (site, workspace)
}

#[test]
fn filter_links_that_became_a_select_are_chosen_in_it() {
    let (site, workspace) = filtered_by(
        "<form><select name=status aria-label=Status><option><option value=paid>Paid
         <option value=late>Overdue</select><button>Go</button></form>",
    );
    assert_eq!(workspace.run().passed()["healed"], 1);
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_accepted(&workspace, "with: Overdue");
    assert_eq!(site.posts(), ["/did ?status=late"; 3]);
}

#[test]
fn a_tab_that_set_a_mode_is_not_done_without() {
    let tab = "<button role=tab onclick='kind.value = `note`'>Internal</button>";
    let form = form_with("<input type=hidden id=kind name=kind value=public>");
    let script = format!("- click: tab\n{FILL_AND_SAVE}");
    assert_sends_nothing([&format!("{tab}{form}"), &form], &script, "target_gone");
}

#[test]
fn a_form_that_the_search_has_reached_must_be_for_the_same_purpose() {
    let form = |audience| {
        form_with(&format!(
            "<input type=hidden name=audience value={audience}>"
        ))
    };
    let (site, workspace) = changed(
        [&form("staff"), "<a href=/other>Continue</a>"],
        FILL_AND_SAVE,
    );
    site.page("/other", &form("buyer"));

    workspace.run().failed("write_differs");
    assert!(site.posts().is_empty());
}

#[test]
fn a_link_that_may_do_something_to_the_pages_record_is_not_followed() {
    let site = Site::with("<a href=/tickets/7>Ticket</a>");
    site.page("/tickets/7", FORM);
    let workspace = Workspace::played(&site, &format!("- click: link\n{FILL_AND_SAVE}"));

    site.page(
        "/tickets/7",
        "<h1>Closed</h1><a href=/tickets/7/reopen>Reopen</a>",
    );
    workspace.with_short_timeout().run().failed("target_gone");
    assert_lacks(format!("{:?}", site.received()), "reopen");
}

#[test]
fn what_a_page_offers_after_it_has_said_that_it_is_done_is_no_review() {
    let site = Site::with(FORM);
    site.page("/save", "<h1>Quote stored</h1>");
    let workspace = Workspace::played(&site, FILL_AND_SAVE);
    site.take_posts();

    site.page("/", &FORM.replace("/save", "/v2/save"));
    site.page("/v2/save", &review_page("<h1>Quote stored</h1>"));
    workspace.run().passed();
    assert_eq!(site.posts(), ["/v2/save customer=Acme"]);
}

#[test]
fn a_filter_that_has_gone_is_not_done_without() {
    let (site, workspace) = filtered_by("<a href='/?status=paid'>Paid</a>");
    workspace.with_short_timeout().run().failed("target_gone");
    assert!(site.posts().is_empty());
}

#[test]
fn a_scripted_list_that_became_a_select_gets_the_same_choice() {
    let save = "<button onclick=send(team.value)>Save</button>";
    let before = format!(
        "<input id=team hidden><button aria-haspopup onclick='list.hidden = false'>Pick a team</button>
         <div id=list role=listbox hidden>
         <p role=option onclick='team.value = innerText; list.hidden = true'>Support</div>{save}"
    );
    let after =
        format!("<select id=team aria-label=Team><option>Sales<option>Support</select>{save}");
    let script = "- click: button \"Pick a team\"\n- click: option\n- click: button \"Save\"";
    assert_heals([&before, &after], script, "/did Support");
}

#[test]
fn a_rows_editor_is_followed_into_a_popover() {
    let page = |editor: &str, place: &str| {
        let row = |name| {
            format!("<tr><td>{name}<td><button onclick='edit(this, `{name}`)'>Edit</button>")
        };
        format!(
            "<table><tr><th>Name<th>Desk{}{}</table><script>
             function edit(button, name) {{
               {place}.insertAdjacentHTML('beforeend', `{editor}`);
               const save = () => send(JSON.stringify({{ name, desk: desk.value }}));
               desk.addEventListener('keydown', ({{ key }}) => key == 'Enter' && save());
               desk.focus();
             }}</script>",
            row("Ada"),
            row("Bo")
        )
    };
    let before = page("<input id=desk aria-label=Desk>", "button.parentNode");
    let after = page(
        "<div style=position:absolute><input id=desk></div>",
        "document.body",
    );
    let script = r#"- { click: button "Edit", in: row "Bo" }
- { fill: textbox, with: B19 }
- { press: Enter, on: textbox }"#;
    assert_heals(
        [&before, &after],
        script,
        r#"/did {"name":"Bo","desk":"B19"}"#,
    );
}

#[test]
fn a_checkbox_that_became_a_pressed_button_is_brought_to_its_state() {
    let save = |state| format!("<button onclick='send({state})'>Save</button>");
    let before = format!(
        "<label><input id=u type=checkbox> Urgent</label>{}",
        save("u.checked")
    );
    let after = format!(
        "<button id=u aria-pressed=false onclick='ariaPressed = ariaPressed != `true`'>Urgent</button>{}",
        save("u.ariaPressed")
    );
    let script = "- check: checkbox \"Urgent\"\n- click: button \"Save\"";
    assert_heals([&before, &after], script, "/did true");
}

fn plans(options: [(&str, &str); 2]) -> String {
    let options = options.map(|(value, label)| format!("<option value={value}>{label}"));
    let select = format!(
        "<select name=plan aria-label=Plan>{}</select>",
        options.concat()
    );
    format!("<form method=post action=/save>{select}<button>Save</button></form>")
}

const CHOOSE_PRO: &str = "- { press: ArrowDown, on: combobox }\n- click: button";

#[test]
fn a_renamed_option_is_known_by_its_value() {
    let pages = ["Pro", "Business"].map(|name| plans([("basic", "Basic"), ("pro", name)]));
    let (_site, workspace) = assert_heals([&pages[0], &pages[1]], CHOOSE_PRO, "/save plan=pro");
    assert_accepted(&workspace, "with: Business");
}

#[test]
fn a_value_that_is_only_a_position_names_no_option() {
    let pages = ["Pro", "Business"].map(|name| plans([("opt0", "Basic"), ("opt1", name)]));
    assert_sends_nothing([&pages[0], &pages[1]], CHOOSE_PRO, "target_blocked");
}

#[test]
fn a_list_with_a_new_label_may_have_other_records_in_the_same_positions() {
    let before = plans([("1", "Acme"), ("2", "Birch")]);
    let after = plans([("1", "Cedar"), ("2", "Dune")]).replace("=Plan", "=Package");
    assert_sends_nothing([&before, &after], CHOOSE_PRO, "target_blocked");
}

#[test]
fn a_confirmation_that_has_gone_is_done_without() {
    let script = format!("{FILL_AND_SAVE}\n- click: button \"Confirm\"");
    let (site, workspace) = changed([&asking("Save it?"), FORM], &script);

    assert_eq!(workspace.run().passed()["steps"][3]["status"], "skipped");
    assert_eq!(site.posts(), [SAVED]);
}

/// A site with two pages of invoices, and a loop over them that has run once.
fn looping() -> (Site, Workspace) {
    let site = Site::empty();
    serve_list(&site, "Invoices", "Next");
    let steps = r#"- for_each: row
  in: table "Invoices"
  next_page: link "Next"
  steps:
    - click: button "Remind""#;
    let workspace = Workspace::with_steps(&site, steps);
    workspace.run().passed();
    site.take_posts();
    (site, workspace)
}

fn serve_list(site: &Site, name: &'static str, next: &'static str) {
    site.route("/", move |request| {
        let (number, pager) = match request.page_number() {
            2 => ("A-2", String::new()),
            _ => ("A-1", format!("<a href='/?page=2'>{next}</a>")),
        };
        Reply::html(&format!(
            "{SEND}<table aria-label='{name}'><tr><th>Number<th>Action
             <tr><td>{number}<td><button onclick='send(`{number}`)'>Remind</button></table>{pager}"
        ))
    });
}

#[test]
fn a_loop_follows_its_renamed_list_and_pager() {
    let (site, workspace) = looping();
    serve_list(&site, "Bills", "Older");

    assert_eq!(workspace.run().passed()["healed"], 1);
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_accepted(&workspace, "next_page: link \"Older\"");
    assert_eq!(site.posts(), ["/did A-1", "/did A-2"].repeat(3));
}

#[test]
fn a_loop_does_not_move_to_a_list_of_other_rows() {
    let (site, workspace) = looping();
    serve_list(&site, "Paid invoices", "Next");

    workspace.with_short_timeout().run().failed("target_gone");
    assert!(site.posts().is_empty());
}

#[test]
fn a_table_that_is_read_is_known_by_its_columns() {
    let table = |name| {
        format!("<table aria-label={name}><tr><th>Number<th>Amount<tr><td>A-1<td>$5</table>")
    };
    let site = Site::with(&table("Invoices"));
    let workspace = Workspace::with_steps(&site, "- { read: table \"Invoices\", as: rows }");
    let rows = workspace.run().passed()["outputs"].clone();

    site.page(
        "/",
        &format!("<main><h1>Billing</h1>{}</main>", table("Bills")),
    );
    assert_eq!(workspace.run().passed()["outputs"], rows);
}

#[test]
fn a_dropdown_of_links_that_became_a_select_gets_the_same_choice() {
    let form =
        |list: &str| format!("<form method=post action=/save>{list}<button>Save</button></form>");
    let before = form(
        "<input name=team hidden>
         <button type=button aria-haspopup onclick='list.hidden = false'>Pick a team</button>
         <p id=list hidden>
         <a href=# onclick='forms[0].team.value = innerText; list.hidden = true; return false'>Support</a></p>",
    );
    let after = form("<select name=team aria-label=Team><option>Sales<option>Support</select>");
    let script = "- click: button \"Pick a team\"\n- click: link\n- click: button \"Save\"";
    assert_heals([&before, &after], script, "/save team=Support");
}

#[test]
fn a_link_that_now_opens_a_menu_is_followed_to_the_item_with_its_address() {
    let site = Site::with("<a href=/orders/new>Create</a>");
    site.page("/orders/new", FORM);
    let workspace = Workspace::played(&site, &format!("- click: link\n{FILL_AND_SAVE}"));
    site.page(
        "/",
        "<div><a href=# aria-haspopup=true aria-expanded=false onclick='list.hidden = false'>Create</a>
         <div id=list hidden><a href=/quotes/new>Quote</a> <a href=/orders/new>Order</a></div></div>",
    );

    assert_eq!(workspace.run().passed()["healed"], 1);
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.posts(), ["/save customer=Acme"; 3]);
}

/// Records a link that pauses a job by GET, and replays it on a button that posts to `action`.
fn pausing_by(action: &str) -> (Site, Finished) {
    let site = Site::with("<a href=/jobs/7/pause>Pause job</a>");
    site.reply("/jobs/7/pause", Reply::redirect("/"));
    let workspace = Workspace::played(&site, "- click: link").with_short_timeout();
    let form = format!("<form method=post action={action}><button>Pause job</button></form>");
    site.page("/", &form);
    let finished = workspace.run();
    (site, finished)
}

#[test]
fn what_a_link_did_by_its_address_may_now_be_posted() {
    let (site, finished) = pausing_by("/jobs/7/pause");
    assert_eq!(finished.passed()["changed_data"], true);
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn a_links_address_vouches_for_no_other_record_or_action() {
    for action in [
        "/jobs/8/pause",
        "/jobs/7/delete",
        "/jobs/7/pause-all",
        "/jobs/7/tasks/3/pause",
    ] {
        let (site, finished) = pausing_by(action);
        finished.failed("write_differs");
        assert_eq!(site.posts(), [""; 0]);
    }
}

#[test]
fn a_form_that_comes_back_to_the_anchor_that_its_script_sets_has_been_saved() {
    let page = |script: &str| format!("{FORM}<script>{script}</script>");
    let site = Site::with(&page("if (document.referrer) location.hash = 'general'"));
    site.reply("/save", Reply::redirect("/"));
    let workspace = Workspace::played(&site, FILL_AND_SAVE).with_short_timeout();
    site.page("/", &page("location.hash = 'general'").replace("h1>", "p>"));

    workspace.run().passed();
    assert_eq!(site.posts().len(), 2);
}

#[test]
fn a_link_that_only_showed_a_form_vouches_for_no_write() {
    let site = Site::with("<a href=/orders/7/pay>Pay</a>");
    site.page("/orders/7/pay", FORM);
    let workspace = Workspace::played(&site, &format!("- click: link\n{FILL_AND_SAVE}"));
    site.take_posts();
    site.page(
        "/",
        "<form method=post action=/orders/7/pay><button>Pay</button></form>",
    );

    workspace.with_short_timeout().run().failed("write_differs");
    assert_eq!(site.posts(), [""; 0]);
}

#[test]
fn a_dialog_that_the_routine_answers_itself_is_left_to_it() {
    let page = |title: &str| {
        format!(
            "<a href=/notes/7/delete onclick='ask.showModal(); return false'>Delete</a>
             <dialog id=ask><h2>{title}</h2><form method=post action=/notes/7/delete>
             <label><input type=checkbox name=keep>Keep files</label><button>Confirm</button></form></dialog>"
        )
    };
    let script = "- click: link\n- check: checkbox\n- click: button";
    let (site, workspace) = changed([&page("Delete note"), &page("Are you sure?")], script);

    workspace.run().passed();
    assert_eq!(site.posts(), ["/notes/7/delete keep=on"]);
}

#[test]
fn a_link_that_deleted_at_once_gets_its_new_confirmation() {
    let site = Site::with("<h1>Note</h1><a href=/notes/7/delete>Delete</a>");
    site.reply("/notes/7/delete", Reply::redirect("/list"));
    site.page("/list", "<h1>Notes</h1>");
    let workspace = Workspace::played(&site, "- click: link");
    site.page(
        "/",
        "<h1>Note</h1><a href=/notes/7/delete onclick='ask.showModal(); return false'>Delete</a>
         <dialog id=ask><p>Delete this note?</p>
         <form method=post action=/notes/7/delete><button>Confirm</button></form></dialog>",
    );

    assert_eq!(workspace.run().passed()["healed"], 1);
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.posts().len(), 2);
}

#[test]
fn a_click_on_an_editors_ground_is_made_whatever_that_shows() {
    let page = |language: &str, hint: &str| {
        format!(
            "<html lang={language}><form method=post action=/save>
             <div onclick=note.focus() style='height:120px;padding:9px'>
             <textarea id=note name=note aria-label=Note rows=1></textarea>{hint}</div>
             <button>Save</button></form>"
        )
    };
    let before = page("en", "Write here");
    let script = "- click: css \"form > div\"\n- { fill: textbox, with: Hi }\n- click: button";
    assert_heals([&before, &page("fi", "")], script, "/save note=Hi");
    let plain = page("fi", "").replace("div", "span");
    assert_heals([&before, &plain], script, "/save note=Hi");
}

#[test]
fn keys_reach_a_frame_whose_title_has_changed() {
    let page = |title: &str| format!("<iframe title='{title}' src=/editor></iframe>");
    let site = Site::with(&page("Rich text"));
    let editor = "<input aria-label=Note onkeydown='if (event.key == `F2`) send(value)'>";
    site.page("/editor", &format!("{SEND}{editor}"));
    let steps = "
        - { fill: textbox \"Note\", with: Hi, frame: Rich text }
        - { press: F2, frame: Rich text }
        ";
    let workspace = Workspace::with_steps(&site, steps);

    site.page("/", &page("Texte enrichi"));
    workspace.run().passed();
    assert_eq!(site.posts(), ["/did Hi"]);
}
