//! Healing with no model: what it mends, and where it must stop.

use serde_json::{Value, json};

use crate::harness::*;

/// The first run on the redesigned form must heal, and the second must find that in the cache.
/// Returns the first one's report.
#[track_caller]
fn assert_heals_once(page: &str) -> Value {
    let (site, workspace) = Workspace::redesigned(page);
    let first = workspace.run().passed();
    assert_ne!(first["healed"], 0, "{first}");

    let second = workspace.run().passed();
    assert_eq!(second["healed"], 0, "{second}");
    assert_eq!(site.posts(), ["/save customer=Acme"; 2]);
    first
}

#[track_caller]
fn assert_stops(page: &str, kind: &str) {
    let (site, workspace) = Workspace::redesigned(page);
    workspace.with_short_timeout().run().failed(kind);
    assert!(site.posts().is_empty());
}

#[test]
fn new_words_heal_with_reasons() {
    let page = FORM
        .replace("Customer", "Customer name")
        .replace("Save", "Save order");
    let report = assert_heals_once(&page);
    assert_contains(
        text(&report["steps"][2]["heal"]["reasons"]),
        "renamed from Save",
    );
}

#[test]
fn controls_heal_in_the_middle_of_a_long_table_and_after_it() {
    let page = |approve: &str, save: &str| {
        let row = |number| {
            format!("<tr><td>INV-{number}<td><button onclick=send({number})>{approve}</button>")
        };
        let rows: String = (1000..1400).map(row).collect();
        format!("{SEND}<table>{rows}</table><button onclick='send(`all`)'>{save}</button>")
    };
    let site = Site::with(&page("Approve", "Save"));
    let script = r#"
        - { click: button "Approve", in: row "INV-1200" }
        - click: button "Save"
        "#;
    let workspace = Workspace::played(&site, script);
    let recorded = site.take_posts();

    site.page("/", &page("Approve invoice", "Save changes"));

    assert_eq!(workspace.run().passed()["healed"], 2);
    assert_eq!(site.posts(), recorded);
}

#[test]
fn a_twin_in_the_middle_of_a_long_table_is_seen() {
    let page = |before: &str, rows_with_button: &[usize]| {
        let row = |number| match rows_with_button.contains(&number) {
            true => format!("<tr><td>Bin {number}<td><button onclick=send(1)>Approve now</button>"),
            false => format!("<tr><td>Bin {number}<td>Empty"),
        };
        let rows: String = (0..300).map(row).collect();
        format!("{SEND}{before}<table>{rows}</table>")
    };
    let site = Site::with(&page("<button onclick=send(1)>Approve</button>", &[]));
    let workspace = Workspace::played(&site, r#"- click: button "Approve""#);
    site.take_posts();

    site.page("/", &page("", &[3, 150]));

    assert_eq!(workspace.with_short_timeout().run().code, Some(1));
    assert!(site.posts().is_empty());
}

#[test]
fn a_consent_banner_is_rejected_rather_than_accepted() {
    assert_heals_once(&format!(
        "{FORM}<div role=dialog aria-modal=true style='position:fixed;inset:0;background:#fff'>
           We use cookies
           <button onclick='fetch(`/accept`, {{ method: `POST` }})'>Accept all</button>
           <button onclick=this.parentNode.remove()>Reject all</button>
         </div>"
    ));
}

#[test]
fn a_section_that_hides_the_target_is_opened() {
    let report = assert_heals_once(&FORM.replace(
        "<button>Save</button>",
        "<details><summary>More</summary><button>Save</button></details>",
    ));
    assert_contains(report["steps"][2]["notes"].to_string(), "More");
}

#[test]
fn a_rival_from_the_recording_is_not_taken() {
    let site =
        Site::with(&FORM.replace("</form>", "<button name=draft>Save draft</button></form>"));
    let workspace = Workspace::played(&site, FILL_AND_SAVE).with_short_timeout();
    site.take_posts();

    site.page("/", &FORM.replace("Save", "Save draft"));
    workspace.run().failed("target_gone");
    assert!(site.posts().is_empty());
}

#[test]
fn a_destructive_action_is_not_taken() {
    assert_stops(&FORM.replace("Save", "Delete"), "target_gone");
}

#[test]
fn a_further_action_is_not_taken() {
    assert_stops(&FORM.replace("Save", "Save and publish"), "target_gone");
}

#[test]
fn new_terms_are_not_agreed_to() {
    let page = format!(
        "{FORM}<div role=dialog style='position:fixed;inset:0'>
           New terms <button onclick=this.parentNode.remove()>I agree</button>
         </div>"
    );
    assert_stops(&page, "target_blocked");
}

#[test]
fn another_field_in_the_same_place_is_left_empty() {
    let page = FORM
        .replace("Customer", "Coupon")
        .replace("name=customer", "name=discount");
    assert_stops(&page, "target_gone");
}

/// Records the approval of the first of these invoices.
fn recorded_approval(numbers: &[&str]) -> (Site, Workspace) {
    let site = Site::with(&invoices(numbers, "Approve"));
    let script = format!(
        r#"- {{ click: button "Approve", in: row "{}" }}"#,
        numbers[0]
    );
    let workspace = Workspace::played(&site, &script).with_short_timeout();
    (site, workspace)
}

#[test]
fn a_row_is_followed_when_it_moves() {
    let (site, workspace) = recorded_approval(&["INV-1041", "INV-1047"]);
    site.page("/", &invoices(&["INV-1047", "INV-1041"], "Approve invoice"));
    workspace.run().passed();
    assert_eq!(site.posts(), ["/approve id=INV-1041"; 2]);
}

#[test]
fn a_row_is_never_replaced_by_its_neighbour_even_with_a_heal_in_the_cache() {
    let (site, workspace) = recorded_approval(&["INV-1041", "INV-1047"]);
    site.page("/", &invoices(&["INV-1047", "INV-1041"], "Approve invoice"));
    workspace.run().passed();
    site.take_posts();

    site.page("/", &invoices(&["INV-1047", "INV-10410"], "Approve"));
    workspace.run().failed("target_gone");
    assert!(site.posts().is_empty());
}

#[test]
fn a_row_is_known_under_a_new_prefix_or_badge() {
    let (site, workspace) = recorded_approval(&["A-41", "A-47"]);
    let page = invoices(&["A-41", "A-47"], "Approve");
    let prefixed = page.replace("<td>A-", "<td>Invoice #A-");
    let badged = page.replace("A-41<", "A-41 <span class=badge>New</span><");

    for page in [prefixed, badged] {
        site.page("/", &page);
        workspace.run().passed();
    }
    assert_eq!(site.posts(), ["/approve id=A-41"; 3]);
}

#[test]
fn a_row_that_only_mentions_the_number_is_another_row() {
    let (site, workspace) = recorded_approval(&["A-41", "A-47"]);
    site.take_posts();

    let page = invoices(&["A-41", "A-47"], "Approve");
    site.page("/", &page.replace("<td>A-41", "<td>Replaces A-41"));
    workspace.run().failed("target_gone");
    assert!(site.posts().is_empty());
}

#[test]
fn a_form_is_followed_into_a_frame() {
    let (site, workspace) = Workspace::redesigned("<iframe src=/form width=600></iframe>");
    site.page("/form", FORM);
    workspace.run().passed();
    assert_eq!(site.posts(), ["/save customer=Acme"]);
}

#[test]
fn a_consent_notice_in_a_frame_is_rejected() {
    let (site, workspace) = Workspace::redesigned(&format!(
        "{FORM}<iframe id=wall src=/wall style='position:fixed;inset:0;width:99%;height:99%'>
         </iframe>"
    ));
    site.page(
        "/wall",
        "We use cookies
         <button>Accept all</button><button onclick=frameElement.remove()>Reject all</button>",
    );
    workspace.run().passed();
    assert_eq!(site.posts(), ["/save customer=Acme"]);
}

#[test]
fn a_select_that_became_radio_buttons_gets_the_same_choice() {
    let page =
        |plan: &str| format!("<form method=post action=/save>{plan}<button>Save</button></form>");
    let select = "<label>Plan <select name=plan><option>Basic<option>Pro</select></label>";
    let site = Site::with(&page(select));
    let workspace = Workspace::played(
        &site,
        "- { press: ArrowDown, on: combobox }\n- click: button",
    );

    let radios = ["Basic", "Pro", "Pro Max"]
        .map(|plan| format!("<label><input type=radio name=plan value='{plan}'>{plan}</label>"))
        .concat();
    site.page(
        "/",
        &page(&format!(
            "<fieldset><legend>Plan</legend>{radios}</fieldset>"
        )),
    );

    assert_eq!(workspace.run().passed()["healed"], 1);
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.posts(), ["/save plan=Pro"; 3]);
}

#[test]
fn runs_at_once_share_the_cache() {
    let (site, workspace) = Workspace::redesigned(&FORM.replace("Save", "Save order"));
    let start = || workspace.start(&["run", "job", "--json"]);
    for running in [start(), start()] {
        assert_eq!(running.wait().passed()["warnings"], json!([]));
    }

    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.posts().len(), 3);
}

#[test]
fn a_damaged_cache_is_only_a_warning() {
    let (site, workspace) = Workspace::redesigned(&FORM.replace("Save", "Save order"));
    workspace.write(
        "cache/v1/conf",
        "not what sled wrote, and long enough to be read",
    );

    assert_contains(workspace.run().passed()["warnings"].to_string(), "cache");
    assert_eq!(site.posts().len(), 1);
}
