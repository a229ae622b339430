//! Heals that a write, a link or the page's markup proves, whatever the words say.

use crate::harness::*;

/// Records `script` on one page and replays it on another. The first run must heal, the second must
/// find that in the cache, and both must send `post`.
#[track_caller]
pub fn assert_heals(pages: [&str; 2], script: &str, post: &str) -> (Site, Workspace) {
    let (site, workspace) = changed(pages, script);
    assert_ne!(workspace.run().passed()["healed"], 0);
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.take_posts(), [post; 2]);
    (site, workspace)
}

#[track_caller]
pub fn assert_sends_nothing(pages: [&str; 2], script: &str, kind: &str) {
    let (site, workspace) = changed(pages, script);
    workspace.with_short_timeout().run().failed(kind);
    assert_eq!(site.posts(), [""; 0]);
}

pub fn changed([before, after]: [&str; 2], script: &str) -> (Site, Workspace) {
    let site = site_with(before);
    let workspace = Workspace::played(&site, script);
    site.take_posts();
    site.page("/", &format!("{SEND}{after}"));
    (site, workspace)
}

/// Accepts the heals, and runs the edited routine with healing off.
#[track_caller]
pub fn assert_accepted(workspace: &Workspace, written: &str) {
    workspace.retread(&["accept", "job"]).ok();
    assert_contains(workspace.steps(), written);
    workspace.delete_cache();
    workspace.run_with(&["--no-heal"]).passed();
}

const SAVED: &str = "/save customer=Acme";

fn order_form([heading, customer, town]: [&str; 3], buttons: &str) -> String {
    format!(
        "<h1>{heading}</h1><form method=post action=/save>
         <label>{customer} <input name=customer></label> <label>{town} <input id=town></label>
         {buttons}</form>"
    )
}

const ENGLISH: [&str; 3] = ["New order", "Customer", "Town"];
const FINNISH: [&str; 3] = ["Uusi tilaus", "Asiakas", "Kaupunki"];

#[test]
fn in_another_language_the_button_is_the_one_that_sends_the_recorded_write() {
    let before = order_form(
        ENGLISH,
        "<button>Save</button><button name=draft>Keep</button>",
    );
    let after = order_form(
        FINNISH,
        "<button name=draft>Pidä</button><button>Tallenna</button>",
    );
    assert_heals([&before, &after], FILL_AND_SAVE, SAVED);
}

#[test]
fn a_button_in_the_recorded_place_that_sends_more_is_refuted() {
    let before = order_form(ENGLISH, "<button>Save</button>");
    let after = order_form(FINNISH, "<button name=publish>Julkaise</button>");
    assert_sends_nothing([&before, &after], FILL_AND_SAVE, "target_gone");
}

#[test]
fn another_forms_button_is_not_tried() {
    let exit = "<form action=/exit><button>Poistu</button></form>";
    let before = order_form(ENGLISH, "<button>Save</button>");
    let after = order_form(FINNISH, "<button name=publish>Julkaise</button>") + exit;

    let (site, workspace) = changed([&before, &after], FILL_AND_SAVE);
    workspace.with_short_timeout().run().failed("target_gone");
    assert_lacks(format!("{:?}", site.received()), "/exit");
}

#[test]
fn a_field_is_found_under_a_heading_in_other_words() {
    let page = |[one, two]: [&str; 2]| {
        format!(
            "<form method=post action=/save><h2>{one}</h2><label>Name <input name=table></label>
             <h2>{two}</h2><label>Name <input name=view></label><button>Save</button></form>"
        )
    };
    let pages = [["New table", "New view"], ["Uusi taulu", "Uusi näkymä"]].map(page);
    let script = "- { fill: textbox, in: section \"New view\", with: Elm }\n- click: button";
    assert_heals([&pages[0], &pages[1]], script, "/save table=&view=Elm");
}

#[test]
fn an_icon_that_asked_whether_to_delete_may_come_to_say_so() {
    let page = |button: &str| {
        format!(
            "<button class=tool style='padding:12px' onclick='if (confirm(`Delete it?`)) send(1)'
             >{button}</button>"
        )
    };
    let script = "- { click: button, dialog: accept }";
    assert_heals([&page(""), &page("Delete")], script, "/did 1");
}

fn decisions(labels: [&str; 3], values: [&str; 2]) -> String {
    let button = |label, value| {
        format!("<button onclick='send(JSON.stringify({{ verdict: `{value}` }}))'>{label}</button>")
    };
    let buttons = button(labels[0], values[0]) + &button(labels[1], values[1]);
    format!("<html lang={}><h1>Claim 7</h1>{buttons}", labels[2])
}

#[test]
fn a_scripts_own_word_tells_two_translated_buttons_apart() {
    let before = decisions(["Approve", "Reject", "en"], ["yes", "no"]);
    let after = decisions(["Hylkää", "Hyväksy", "fi"], ["no", "yes"]);
    let script = r#"- click: button "Approve""#;
    assert_heals([&before, &after], script, r#"/did {"verdict":"yes"}"#);
}

#[test]
fn a_near_name_whose_write_says_something_else_is_refuted() {
    let before = decisions(["Approve", "Help", "en"], ["yes", "help"]);
    let after = decisions(["Approve claim", "Help", "en"], ["partly", "help"]);
    assert_sends_nothing(
        [&before, &after],
        r#"- click: button "Approve""#,
        "write_differs",
    );
}

#[test]
fn a_bare_request_does_not_prove_a_button_that_may_now_undo_it() {
    let page = |label| format!("<h1>Door</h1><button onclick=send(1)>{label}</button>");
    let script = r#"- click: button "Bolt""#;
    assert_sends_nothing([&page("Bolt"), &page("Release")], script, "target_gone");
}

#[test]
fn fields_with_no_markup_are_known_by_their_places_in_another_language() {
    let page = |[one, two, save]: [&str; 3]| {
        format!(
            "<label>{one} <input></label><label>{two} <input></label>
             <button onclick='send(document.querySelectorAll(`input`)[1].value)'>{save}</button>"
        )
    };
    let pages = [
        ["Town", "Customer", "Save"],
        ["Kaupunki", "Asiakas", "Tallenna"],
    ]
    .map(page);
    assert_heals([&pages[0], &pages[1]], FILL_AND_SAVE, "/did Acme");
}

#[test]
fn a_link_is_known_by_its_address_under_any_name() {
    let site = Site::with("<a href=/news>News</a> <a href=/orders/new>New order</a>");
    site.page("/orders/new", FORM);
    let script = format!("- click: link \"New order\"\n{FILL_AND_SAVE}");
    let workspace = Workspace::played(&site, &script);

    site.page(
        "/",
        "<h1>Shop</h1><p><a href=/news>News</a><footer><a href=/orders/new>Book</a>",
    );
    assert_eq!(workspace.run().passed()["healed"], 1);
    assert_eq!(site.posts(), [SAVED; 2]);
}

#[test]
fn a_link_with_its_records_name_and_address_outlasts_its_rows_anchor() {
    let list = |code: &str| {
        format!(
            "<table><tr><th>Code<th>Title
             <tr><td>{code}<td><a href=/tickets/3>Blind will not close</a>
             <tr><td>hw-4<td><a href=/tickets/4>Broken chair</a></table>"
        )
    };
    let site = Site::with(&list("hw-3"));
    site.page("/tickets/3", FORM);
    let script = format!("- {{ click: link, in: row \"hw-3\" }}\n{FILL_AND_SAVE}");
    let workspace = Workspace::played(&site, &script);

    site.page("/", &list("Hardware"));
    assert_eq!(workspace.run().passed()["healed"], 1);
    assert_eq!(site.posts(), [SAVED; 2]);
}

#[test]
fn a_rows_command_does_not_follow_its_address_to_another_record() {
    let list = |name: &str| {
        format!(
            "<table><tr><th>Name<th>
             <tr><td>{name}<td><a href=/tickets/3>Quick edit</a>
             <tr><td>Cedar<td><a href=/tickets/4>Quick edit</a></table>"
        )
    };
    let site = Site::with(&list("Acme"));
    site.page("/tickets/3", FORM);
    let script = format!("- {{ click: link, in: row \"Acme\" }}\n{FILL_AND_SAVE}");
    let workspace = Workspace::played(&site, &script);

    site.page("/", &list("Birch"));
    workspace.with_short_timeout().run().failed("target_gone");
    assert_eq!(site.posts(), [SAVED]);
}

#[test]
fn an_opener_that_was_named_with_its_value_is_found_without_it() {
    let page = |opener: &str| {
        format!(
            "<label id=name>Plan</label><input name=plan aria-label=Plan hidden>
             <div {opener} aria-haspopup=listbox tabindex=0 onclick='list.hidden = false'>Basic</div>
             <div id=list role=listbox hidden><p role=option onclick=send(innerText)>Family</div>"
        )
    };
    let before = page("id=own role=button aria-labelledby='name own'");
    let after = page("role=combobox aria-labelledby=name style='margin:200px;width:90px'");
    assert_heals(
        [&before, &after],
        "- click: button\n- click: option",
        "/did Family",
    );
}

#[test]
fn a_field_may_take_the_name_that_a_link_had() {
    let before = format!("<a href=/?sort>Client</a>{FORM}");
    assert_heals(
        [&before, &before.replace("Customer", "Client")],
        FILL_AND_SAVE,
        SAVED,
    );
}

#[test]
fn a_field_outlasts_the_table_that_laid_its_form_out() {
    let line = |name: &str| format!("<tr><td>{name}<td><input name={name} aria-label=Street>");
    let before = format!(
        "<form method=post action=/save><table>{}{}</table><button>Save</button></form>",
        line("home"),
        line("work")
    );
    let after = "<form method=post action=/save><label>Your street <input name=home></label>
         <label>Street of your office <input name=work></label><button>Save</button></form>";
    let script = "- { fill: textbox \"Street\", in: row \"work\", with: Elm }\n- click: button";

    let (_site, workspace) = assert_heals([&before, after], script, "/save home=&work=Elm");
    assert_accepted(&workspace, "Street of your office");
}

/// Records the approval of A-47, and gives what is sent once each invoice is written as `record`.
fn approved_among(list: &str, record: fn(&str, &str) -> String) -> Vec<String> {
    let button = |number| format!("<button onclick='send(`{number}`)'>Approve</button>");
    let numbers = ["A-41", "A-47", "A-52"];
    let rows = numbers.map(|each| format!("<tr><td>{each}<td>$5<td>{}", button(each)));
    let before = format!(
        "<table><tr><th>Number<th>Amount<th>{}</table>",
        rows.concat()
    );
    let records = numbers.map(|each| record(each, &button(each)));

    let script = r#"- { click: button "Approve", in: row "A-47" }"#;
    let (site, workspace) = changed([&before, &list.replace("…", &records.concat())], script);
    workspace.with_short_timeout().run();
    site.posts()
}

#[test]
fn a_record_is_found_when_it_is_split_over_two_rows() {
    let split =
        |number: &str, button: &str| format!("<tr><td>{number}<td>$5<tr><td colspan=2>{button}");
    assert_eq!(approved_among("<table>…</table>", split), ["/did A-47"]);
}

#[test]
fn a_record_is_found_when_it_is_flattened_into_a_grid() {
    let cells =
        |number: &str, button: &str| format!("<div>{button}</div><div>{number}</div><div>$5</div>");
    let grid = "<div style='display:grid;grid-template-columns:1fr 1fr 1fr'>…</div>";
    assert_eq!(approved_among(grid, cells), ["/did A-47"]);
}

#[test]
fn a_record_is_found_when_it_is_a_card_with_a_list_of_facts() {
    let card = |number: &str, button: &str| {
        format!("<article><ul><li>{number}<li>$5</ul>{button}</article>")
    };
    assert_eq!(approved_among("…", card), ["/did A-47"]);
}

#[test]
fn a_record_with_no_button_does_not_borrow_its_neighbours() {
    let row = |number: &str, button: &str| match number {
        "A-47" => format!("<tr><td>{number}<td colspan=2>Paid"),
        "A-52" => format!("<tr><td>{number}<td>$5<td>{button}<tr><td>A-60<td colspan=2>Paid"),
        _ => format!("<tr><td>{number}<td>$5<td>{button}"),
    };
    assert_eq!(approved_among("<table>…</table>", row), [""; 0]);
}

#[test]
fn rows_under_a_groups_heading_stay_records_of_their_own() {
    let page = |ada: &str| {
        let team = |first: &str, own: &str, second: &str| {
            format!(
                "<tr><td colspan=2>Team<tr><td>{first}<td>{own}
                 <tr><td>{second}<td><button onclick='send(`{second}`)'>Approve</button>"
            )
        };
        format!(
            "<table>{}{}</table>",
            team("Ada", ada, "Bo"),
            team("Cy", "Done", "Di")
        )
    };
    let pages = ["<button onclick='send(`Ada`)'>Approve</button>", "Done"].map(page);
    let script = r#"- { click: button "Approve", in: row "Ada" }"#;
    assert_sends_nothing([&pages[0], &pages[1]], script, "target_gone");
}

#[test]
fn a_try_is_refuted_by_a_value_of_several_words() {
    let page = |label: &str, status: &str| {
        format!(
            "<label>Customer <input id=c></label>
             <button onclick='send(JSON.stringify({{ c: c.value, status: `{status}` }}))'>{label}</button>"
        )
    };
    let pages = [
        page("Save", "In progress"),
        page("Hand over", "With the customer"),
    ];
    assert_sends_nothing([&pages[0], &pages[1]], FILL_AND_SAVE, "target_gone");
}

#[test]
fn a_rows_control_that_is_now_a_symbol_under_the_pointer_is_found() {
    let card = |number: &str, button: &str| {
        let symbol = button.replace(">Approve<", " title=Approve>✔<");
        format!(
            "<article onmouseenter='lastChild.innerHTML = `{}`'><h2>{number}</h2>$5<p></p></article>",
            symbol.replace('\'', "&quot;").replace('`', "\\`")
        )
    };
    assert_eq!(approved_among("…", card), ["/did A-47"]);
}

#[test]
fn a_field_is_known_by_its_name_attribute_in_any_design() {
    let after = "<main><h2>Order</h2><form method=post action=/save style='margin:300px'>
        <p><textarea name=customer placeholder='Who is it for?'></textarea>
        <p><input placeholder=Remarks><button>Save</button></form></main>";
    assert_heals([FORM, after], FILL_AND_SAVE, SAVED);
}

#[test]
fn a_link_that_acted_by_itself_is_no_success_while_the_site_has_heard_nothing() {
    let site = Site::with("<h1>Bills</h1><a href=/bills/7/delete>Delete</a>");
    site.page("/bills/7/delete", "<h1>Bills</h1>");
    let workspace = Workspace::played(&site, "- click: link").with_short_timeout();

    site.page(
        "/",
        "<h1>Bills</h1><button onclick='innerText = `Sure?`'>Delete</button>",
    );
    workspace.run().failed("no_effect");
}

#[test]
fn a_copy_that_the_page_measures_does_not_stand_in_for_the_control_on_show() {
    let copy = "<div aria-hidden=true style='position:absolute;left:-9999px'>
                <button type=button>Save</button></div>";
    let after = FORM.replace("Save", "Save order") + copy;
    assert_heals([FORM, &after], FILL_AND_SAVE, SAVED);
}

#[test]
fn an_editor_that_takes_keys_by_a_clipped_text_area_is_filled() {
    let page = |field| format!("<p>Customer</p>{field}<button onclick=send(t.value)>Save</button>");
    let editor = "<div style='height:80px;border:1px solid'>
                  <div style='width:3px;height:0;overflow:hidden'>
                  <textarea id=t aria-label=Customer></textarea></div></div>";
    let pages = ["<textarea id=t aria-label=Customer></textarea>", editor].map(page);

    let (site, workspace) = changed([&pages[0], &pages[1]], FILL_AND_SAVE);
    workspace.run().passed();
    assert_eq!(site.posts(), ["/did Acme"]);
}

const SIGN_IN_BOX: &str =
    "<aside><form><input type=password><button>Log in</button></form></aside>";

#[test]
fn a_sign_in_box_in_the_margin_does_not_ask_for_a_sign_in() {
    let after = format!("{SIGN_IN_BOX}<h1>No orders today</h1>");
    assert_sends_nothing([FORM, &after], FILL_AND_SAVE, "target_gone");
}

#[test]
fn a_new_sign_in_box_on_every_page_refuses_no_write() {
    let (site, workspace) = changed([FORM, &format!("{SIGN_IN_BOX}{FORM}")], FILL_AND_SAVE);
    site.reply("/save", Reply::redirect("/done"));
    site.page("/done", &format!("{SIGN_IN_BOX}<h1>Thank you</h1>"));
    workspace.run().passed();
}

#[test]
fn a_still_page_is_not_waited_on_until_the_time_out() {
    let (_site, workspace) = changed([FORM, "<h1>No orders today</h1>"], FILL_AND_SAVE);
    let error = workspace.run().failed("target_gone");
    assert_contains(text(&error["message"]), "the page has stopped changing");
}

#[test]
fn a_page_that_shows_it_is_at_work_is_waited_on() {
    let busy = format!(
        "<progress></progress><script>setTimeout(() => document.body.innerHTML = `{FORM}`, 4500)</script>"
    );
    let (site, workspace) = changed([FORM, &busy], FILL_AND_SAVE);
    workspace.run().passed();
    assert_eq!(site.posts(), [SAVED]);
}

#[test]
fn a_foreign_word_that_spells_a_harmful_english_one_is_no_veto() {
    let page = |language: &str, label: &str| {
        format!(
            "<html lang={language}><form method=post action=/save>
             <label><input type=checkbox name=sure>{label}</label><button>OK</button></form>"
        )
    };
    let pages = [page("en", "I am sure"), page("de", "Ich bin mir sicher")];
    let script = "- check: checkbox\n- click: button";
    assert_heals([&pages[0], &pages[1]], script, "/save sure=on");
}

#[test]
fn a_nameless_button_is_found_in_a_forms_line_that_is_translated() {
    let page = |[language, owner, group, open]: [&str; 4]| {
        let line = |label, field| {
            format!(
                "<div class=line><label>{label}</label> {field}
                 <button type=button class=pick style='padding:9px' onclick='send(this.previousElementSibling.name)'></button></div>"
            )
        };
        let lines = [
            line(owner, "<input name=owner>"),
            line(group, "<select name=group></select>"),
            line(open, "<input name=open type=checkbox>"),
        ];
        format!("<html lang={language}><form>{}</form>", lines.concat())
    };
    let before = page(["en", "Owner", "Group", "Public"]);
    let after = page(["fi", "Omistaja", "Ryhmä", "Julkinen"]);
    let script = "- click: css \"select + button\"";
    assert_heals([&before, &after], script, "/did group");
}

#[test]
fn a_form_with_nothing_to_enter_is_sent_by_its_reworded_button() {
    let page = |label: &str| {
        format!(
            "<form action=/find><input name=q aria-label=Find><button>Search</button></form>
             <h1>Topic</h1><form method=post action=/topic/move><button class=warn>{label}</button></form>"
        )
    };
    let script = "- click: button \"Move\"";
    assert_heals([&page("Move"), &page("I am sure")], script, "/topic/move ");
}

#[test]
fn a_records_name_is_pressed_where_its_row_has_taken_over_from_its_link() {
    let list = |row: fn(u32, &str) -> String| {
        format!(
            "<table><tr><th>Code<th>Name{}{}</table>",
            row(3, "Ada"),
            row(4, "Ada")
        )
    };
    let site = Site::with(&list(|id, name| {
        format!("<tr><td>c-{id}<td><a href=/people/{id}>{name}</a>")
    }));
    site.page("/people/4", FORM);
    let script = format!("- {{ click: link, in: row \"c-4\" }}\n{FILL_AND_SAVE}");
    let workspace = Workspace::played(&site, &script);

    site.page(
        "/",
        &list(|id, name| {
            format!(
                "<tr onclick='location = `/people/{id}`'><td>c-{id}<td><section>{name}</section>"
            )
        }),
    );
    assert_eq!(workspace.run().passed()["healed"], 1);
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.posts(), [SAVED; 3]);
}

#[test]
fn a_field_that_lost_its_ending_stays_in_its_line() {
    let page = |label: &str, name: &str| {
        let line =
            |number| format!("<p><input name=line-{number}-{name} aria-label='{label}'></p>");
        format!(
            "<form method=post action=/save>{}{}<button>Save</button></form>",
            line(0),
            line(1)
        )
    };
    let pages = [page("Price (net)", "price_net"), page("Price", "price")];
    let script = "- { fill: 'css \"[name^=line-0]\"', with: '27' }\n- click: button";
    assert_heals(
        [&pages[0], &pages[1]],
        script,
        "/save line-0-price=27&line-1-price=",
    );
}

#[test]
fn a_rows_menu_that_is_drawn_under_the_pointer_is_pointed_at() {
    let row = |name: &str| {
        format!(
            "<tr><td width=500>{name}<td><div style='width:90px;height:24px'
             onmouseenter='this.innerHTML = `<p style=margin:0><button onclick=send(\"{name}\")>Edit</button>`'
             onmouseleave='this.innerHTML = ``'></div>"
        )
    };
    let page = format!(
        "<table><tr><th>Name<th>{}{}</table>",
        row("Acme"),
        row("Birch")
    );
    let site = site_with(&page);
    let script = "- hover: css \"tr:last-child div\"\n- click: button";
    let workspace = Workspace::played(&site, script);

    workspace.run().passed();
    assert_eq!(site.posts(), ["/did Birch"; 2]);
}

#[test]
fn a_hint_is_pressed_through_its_fields_clear_layer() {
    let page = |layer: &str| {
        format!(
            "<div style='display:grid;width:300px' onclick=send(1)>
             <div style='grid-area:1/1'>Pick one</div>{layer}</div>"
        )
    };
    let layer = "<div style='grid-area:1/1;position:relative'><input role=combobox style='width:2px'></div>";
    let (site, workspace) = changed([&page(""), &page(layer)], "- click: text \"Pick one\"");
    workspace.run().passed();
    assert_eq!(site.posts(), ["/did 1"]);
}

#[test]
fn an_option_of_a_scripted_list_inside_a_label_is_recorded_as_itself() {
    let site = site_with(
        "<label>Action <select hidden><option>Hide</select>
         <ul><li onmouseup=send(innerText)>Approve</li><li onmouseup=send(innerText)>Hide</li></ul></label>",
    );
    let workspace = Workspace::played(&site, "- click: css \"li + li\"");

    workspace.run().passed();
    assert_eq!(site.posts(), ["/did Hide"; 2]);
}

#[test]
fn a_record_with_an_extra_field_is_no_line_of_a_form() {
    let page = |first: &str| {
        let line = |name, number, more| {
            format!(
                "<div class=item><b>{name}</b>
                 <label>Quantity <input name=qty_{number}></label>{more}</div>"
            )
        };
        let lines = line(first, 0, "") + &line("Nuts", 1, "<input name=size_1 aria-label=Size>");
        format!("<form method=post action=/save>{lines}<button>Order</button></form>")
    };
    let script = "- { fill: 'css \"[name=qty_0]\"', with: '5' }\n- click: button";
    assert_sends_nothing([&page("Bolts"), &page("Gloves")], script, "target_gone");
}

#[test]
fn a_section_that_only_told_unlike_things_apart_is_done_without() {
    let page = |title: &str| {
        format!(
            "<section><h2>{title}</h2><span style=cursor:pointer onclick='list.hidden = false'>Filter</span></section>
             <aside><h2>Tools</h2><p>Filter</p><button id=list hidden onclick=send(1)>Apply</button></aside>"
        )
    };
    let script = "- click: css \"span\"\n- click: button";
    assert_heals([&page("All records"), &page("List")], script, "/did 1");
}

#[test]
fn a_value_is_not_guessed_into_another_of_a_forms_numbered_fields() {
    let field = |label: &str, number: u32| {
        format!(
            "<p><label for=f{number}>{label}</label><input class=custom id=f{number} name=custom[{number}]></p>"
        )
    };
    let site = Site::with(&form_with(&field("PO number", 1)));
    let steps = format!("- {{ fill: textbox \"PO number\", with: PO-555 }}\n{FILL_AND_SAVE}");
    let workspace = Workspace::played(&site, &steps).with_short_timeout();
    site.take_posts();

    site.page(
        "/",
        &form_with(&(field("Cost centre", 2) + &field("Requisition", 3))),
    );
    workspace.run().failed("target_gone");
    assert!(site.posts().is_empty());
}
