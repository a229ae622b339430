//! Imported tests do and check what they did in their own tools.

use serde_json::{Value, json};

use crate::harness::*;

const SHELF: &str = "<title>Shelf</title>
    <script>const did = (what) => fetch('/did', { method: 'POST', body: what })</script>
    <h2>Fruit</h2><h2>Tools</h2>
    <div role=group aria-label=Pear><button id=pear onclick=\"did('pear')\">Take</button></div>
    <div role=group aria-label=Plum><button id=plum onclick=\"did('plum')\">Take</button></div>
    <button id=clear onclick=\"confirm('Close the shop?') && did('closed')\">Clear</button>
    <button id=hello onclick=\"alert('Failed')\">Hello</button>";

fn import(site: &Site, file: &Value) -> Workspace {
    let workspace = Workspace::empty();
    workspace.write("in.json", file.to_string().replace("SITE", &site.address));
    workspace
        .retread(&["import", "in.json", "--output", JOB])
        .ok();
    workspace.with_short_timeout()
}

fn command(name: &str, target: &str, value: &str) -> Value {
    json!({ "command": name, "target": target, "value": value })
}

fn selenium(site: &Site, commands: &[Value]) -> Workspace {
    let commands = [&[command("open", "/", "")], commands].concat();
    import(
        site,
        &json!({ "url": "SITE", "tests": [{ "commands": commands }] }),
    )
}

fn recorded_click(site: &Site, selectors: Value) -> Workspace {
    let steps = json!([{ "type": "navigate", "url": "SITE/" }, { "type": "click", "selectors": selectors }]);
    import(site, &json!({ "steps": steps }))
}

#[test]
fn a_run_fails_where_a_check_was_left_out() {
    let site = Site::with(SHELF);
    let commands = [
        command("assertEditable", "id=pear", ""),
        command("click", "id=pear", ""),
    ];

    let error = selenium(&site, &commands).run().failed("expectation");

    assert_contains(text(&error["message"]), "command 2 (assertEditable)");
    assert!(site.posts().is_empty());
}

#[test]
fn the_title_and_the_first_match_are_checked() {
    let site = Site::with(SHELF);
    let commands = [
        command("assertTitle", "Shelf", ""),
        command("assertText", "css=h2", "Fruit"),
        command("assertTitle", "Till", ""),
    ];

    let error = selenium(&site, &commands).run().failed("expectation");

    assert_eq!(error["step"], 4);
}

#[test]
fn a_dialog_with_other_words_fails_and_is_not_accepted() {
    let site = Site::with(SHELF);
    for (button, check) in [
        ("id=clear", "assertConfirmation"),
        ("id=hello", "assertAlert"),
    ] {
        let commands = [command("click", button, ""), command(check, "All done", "")];
        selenium(&site, &commands).run().failed("dialog");
    }
    assert!(site.posts().is_empty());

    let commands = [
        command("click", "id=clear", ""),
        command("assertConfirmation", "Close the shop?", ""),
    ];
    selenium(&site, &commands).run().passed();
    assert_eq!(site.posts(), ["/did closed"]);
}

#[test]
fn a_stale_locator_gives_way_to_the_others_but_never_to_another_element() {
    let site = Site::with(SHELF);
    let mut click = command("click", "id=gen-7", "");
    click["targets"] = json!([["id=gen-7", "id"], ["css=div:last-of-type > button", "css"]]);
    let workspace = selenium(&site, &[click]);
    workspace.run().passed();
    workspace.run().passed();
    assert_eq!(site.take_posts(), ["/did plum"; 2]);

    site.page(
        "/",
        &SHELF.replace("did('plum')\">Take", "did('burnt')\">Burn all"),
    );
    assert_ne!(workspace.run().code, Some(0));
    assert!(site.posts().is_empty());
}

#[test]
fn another_selector_or_an_ancestor_says_which_of_two_is_meant() {
    let site = Site::with(SHELF);
    for selectors in [
        json!([["aria/Take"], ["#plum"]]),
        json!([["aria/Plum", "aria/[role=\"button\"]"]]),
    ] {
        recorded_click(&site, selectors).run().passed();
    }
    assert_eq!(site.posts(), ["/did plum"; 2]);
}

#[test]
fn a_position_does_not_stand_in_for_a_name_that_has_gone() {
    let site = Site::with(SHELF);
    let workspace = recorded_click(
        &site,
        json!([["aria/Remove Fig"], ["div:last-of-type > button"]]),
    );

    workspace.run().failed("target_gone");

    assert!(site.posts().is_empty());
}

#[test]
fn a_dialog_that_does_not_come_fails() {
    let site = Site::with(SHELF);
    let commands = [
        command("click", "id=pear", ""),
        command("assertAlert", "Taken", ""),
    ];

    selenium(&site, &commands).run().failed("no_effect");

    assert_eq!(site.posts(), ["/did pear"]);
}

#[test]
fn a_link_with_the_same_letter_case_comes_first() {
    let site = Site::with("<a href=/all>EDIT</a> <a href=/one>Edit</a>");
    site.page("/one", "<title>One</title>");
    let commands = [
        command("click", "linkText=Edit", ""),
        command("assertTitle", "One", ""),
    ];

    selenium(&site, &commands).run().passed();
}

#[test]
fn an_asserted_navigation_must_come_though_its_id_may_differ() {
    let site = Site::with("<a id=new href=/orders/8>New</a> <button id=dead>Send</button>");
    site.page("/orders/8", "<h1>Order</h1>");
    let run = |selector| {
        let events = json!([{ "type": "navigation", "url": "SITE/orders/7?token=a" }]);
        let click = json!({ "type": "click", "selectors": [[selector]], "assertedEvents": events });
        import(
            &site,
            &json!({ "steps": [{ "type": "navigate", "url": "SITE/" }, click] }),
        )
        .run()
    };

    run("#new").passed();
    run("#dead").failed("expectation");
}
