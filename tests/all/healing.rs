//! Healing with no model, and a person's say over it.

use crate::harness::*;

/// Records the form, then changes it.
pub fn redesigned(page: &str) -> (Site, Desk) {
    let site = Site::with(FORM);
    let desk = Desk::recorded(&site, FILL_AND_SAVE);
    site.take_posts();
    site.page("/", page);
    (site, desk)
}

#[track_caller]
fn heals_then_hits(page: &str) -> serde_json::Value {
    let (site, desk) = redesigned(page);
    let (first, second) = (desk.run().passed(), desk.run().passed());
    assert!(
        first["healed"] != 0 && second["healed"] == 0,
        "{first}\n{second}"
    );
    assert_eq!(site.posts(), ["/save customer=Acme"; 2]);
    first
}

#[test]
fn new_words_heal_with_reasons_and_are_cached() {
    let report = heals_then_hits(
        &FORM
            .replace("Customer", "Customer name")
            .replace("Save", "Save order"),
    );
    assert!(
        report["steps"][2]["heal"]["reasons"]
            .as_str()
            .unwrap()
            .contains("renamed from Save"),
        "{report}"
    );
}

#[test]
fn a_consent_banner_is_rejected_and_never_accepted() {
    heals_then_hits(&format!(
        "{FORM}<div role=dialog aria-modal=true style='position:fixed;inset:0;background:#fff'>We use cookies
        <button onclick=\"fetch('/accept', {{ method: 'POST' }})\">Accept all</button><button onclick=this.parentNode.remove()>Reject all</button></div>"
    ));
}

#[test]
fn a_section_that_now_hides_the_target_is_opened() {
    let report = heals_then_hits(&FORM.replace(
        "<button>Save</button>",
        "<details><summary>More</summary><button>Save</button></details>",
    ));
    assert!(
        report["steps"][2]["notes"].to_string().contains("More"),
        "{report}"
    );
}

#[test]
fn an_opposite_a_rival_or_new_terms_stop_the_run() {
    let site =
        Site::with(&FORM.replace("</form>", "<button name=draft>Save draft</button></form>"));
    let desk = Desk::recorded(&site, FILL_AND_SAVE).impatient();
    site.take_posts();
    for label in ["Save draft", "Delete", "Save and publish"] {
        site.page("/", &FORM.replace("Save", label));
        desk.run().failed("target_gone");
    }
    site.page("/", &format!("{FORM}<div role=dialog style='position:fixed;inset:0'>New terms <button onclick=this.parentNode.remove()>I agree</button></div>"));
    desk.run().failed("target_blocked");
    assert!(site.posts().is_empty());
}

#[test]
fn a_row_is_followed_when_it_moves_and_never_replaced_by_its_neighbour() {
    let site = Site::with(&invoices(&["INV-1041", "INV-1047"], "Approve"));
    let desk = Desk::recorded(
        &site,
        "- { click: button \"Approve\", in: row \"INV-1041\" }",
    )
    .impatient();
    site.page("/", &invoices(&["INV-1047", "INV-1041"], "Approve invoice"));
    desk.run().passed();
    site.page("/", &invoices(&["INV-1047", "INV-10410"], "Approve"));
    desk.run().failed("target_gone");
    assert_eq!(site.posts(), ["/approve id=INV-1041"; 2]);
}

#[test]
fn heals_are_listed_then_accepted_with_comments_kept_and_the_old_design_still_runs() {
    let (site, desk) = redesigned(&FORM.replace("Save", "Save order"));
    desk.write(
        "routines/job.yaml",
        format!("# ours\n{}", desk.read("routines/job.yaml")),
    );
    let desk = desk.impatient();
    desk.run_with(&["--no-heal"]).failed("target_gone");
    desk.run().passed();
    let listed = desk.retread(&["heals"]).ok().stdout;
    assert!(
        listed.contains("+ click: button \"Save order\"") && listed.contains("POST /save"),
        "{listed}"
    );
    desk.retread(&["accept", "job"]).ok();
    assert!(
        desk.steps().starts_with("# ours") && desk.steps().contains("click: button \"Save order\"")
    );
    desk.run_with(&["--no-heal"]).passed();
    site.page("/", FORM);
    assert_eq!(desk.run().passed()["healed"], 0);
    assert_eq!(site.posts().len(), 3);
}

#[test]
fn a_rejected_heal_is_never_chosen_again_even_without_the_cache() {
    let (site, desk) = redesigned(&FORM.replace("Save", "Save order"));
    desk.run().passed();
    desk.retread(&["reject", "job", "--step", "3"]).ok();
    std::fs::remove_dir_all(desk.path("cache")).unwrap();
    desk.impatient().run().failed("target_gone");
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn runs_at_once_share_the_cache_and_a_damaged_one_is_a_warning() {
    let (site, desk) = redesigned(&FORM.replace("Save", "Save order"));
    for running in [(); 2].map(|()| desk.start(&["run", "job", "--json"])) {
        assert_eq!(running.wait().passed()["warnings"], serde_json::json!([]));
    }
    assert_eq!(desk.run().passed()["healed"], 0);
    desk.write(
        "cache/v1/conf",
        "not what sled wrote, and long enough to be read",
    );
    assert!(
        desk.run().passed()["warnings"]
            .to_string()
            .contains("cache")
    );
    assert_eq!(site.posts().len(), 4);
}

#[test]
fn a_row_is_known_under_what_every_row_has_gained() {
    let site = Site::with(&invoices(&["A-41", "A-47"], "Approve"));
    let desk =
        Desk::recorded(&site, "- { click: button \"Approve\", in: row \"A-41\" }").impatient();
    let page = invoices(&["A-41", "A-47"], "Approve");
    for dressed in [
        page.replace("<td>A-", "<td>Invoice #A-"),
        page.replace("A-41<", "A-41 <span class=badge>New</span><"),
    ] {
        site.page("/", &dressed);
        desk.run().passed();
    }
    site.page("/", &page.replace("<td>A-41", "<td>Replaces A-41"));
    desk.run().failed("target_gone");
    assert_eq!(site.posts(), ["/approve id=A-41"; 3]);
}

#[test]
fn a_form_that_moved_into_a_frame_and_a_consent_notice_in_one() {
    let (site, desk) = redesigned("<iframe src=/form width=600></iframe>");
    site.page("/form", FORM);
    desk.run().passed();
    site.page(
        "/",
        &format!("{FORM}<iframe id=wall src=/wall style='position:fixed;inset:0;width:99%;height:99%'></iframe>"),
    );
    site.page(
        "/wall",
        "We use cookies <button>Accept all</button><button onclick=frameElement.remove()>Reject all</button>",
    );
    desk.run().passed();
    assert_eq!(site.posts(), ["/save customer=Acme"; 2]);
}

#[test]
fn a_select_that_became_radio_buttons_gets_the_same_choice() {
    let page =
        |plan: &str| format!("<form method=post action=/save>{plan}<button>Save</button></form>");
    let site = Site::with(&page(
        "<label>Plan <select name=plan><option>Basic<option>Pro</select></label>",
    ));
    let desk = Desk::recorded(
        &site,
        "- { press: ArrowDown, on: combobox }\n- click: button",
    );
    let radios = ["Basic", "Pro", "Pro Max"]
        .map(|plan| format!("<label><input type=radio name=plan value='{plan}'>{plan}</label>"));
    site.page(
        "/",
        &page(&format!(
            "<fieldset><legend>Plan</legend>{}</fieldset>",
            radios.concat()
        )),
    );
    assert_eq!(
        [(); 2].map(|()| desk.run().passed()["healed"].clone()),
        [1, 0]
    );
    assert_eq!(site.posts(), ["/save plan=Pro"; 3]);
}

#[test]
fn another_field_in_the_same_place_is_left_empty() {
    let (site, desk) = redesigned(
        &FORM
            .replace("Customer", "Coupon")
            .replace("name=customer", "name=discount"),
    );
    desk.impatient().run().failed("target_gone");
    assert!(site.posts().is_empty());
}
