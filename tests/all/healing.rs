//! Healing with no model, and a person's say over it.

use crate::harness::*;

/// Records the form, then changes it.
pub fn redesigned(page: &str) -> (Site, Workspace) {
    let site = Site::with(FORM);
    let workspace = Workspace::played(&site, FILL_AND_SAVE);
    site.take_posts();
    site.page("/", page);
    (site, workspace)
}

#[track_caller]
fn heals_then_hits(page: &str) -> serde_json::Value {
    let (site, workspace) = redesigned(page);
    let (first, second) = (workspace.run().passed(), workspace.run().passed());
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
    let workspace = Workspace::played(&site, FILL_AND_SAVE).with_short_timeout();
    site.take_posts();
    for label in ["Save draft", "Delete", "Save and publish"] {
        site.page("/", &FORM.replace("Save", label));
        workspace.run().failed("target_gone");
    }
    site.page("/", &format!("{FORM}<div role=dialog style='position:fixed;inset:0'>New terms <button onclick=this.parentNode.remove()>I agree</button></div>"));
    workspace.run().failed("target_blocked");
    assert!(site.posts().is_empty());
}

#[test]
fn a_row_is_followed_when_it_moves_and_never_replaced_by_its_neighbour() {
    let site = Site::with(&invoices(&["INV-1041", "INV-1047"], "Approve"));
    let workspace = Workspace::played(
        &site,
        "- { click: button \"Approve\", in: row \"INV-1041\" }",
    )
    .with_short_timeout();
    site.page("/", &invoices(&["INV-1047", "INV-1041"], "Approve invoice"));
    workspace.run().passed();
    site.page("/", &invoices(&["INV-1047", "INV-10410"], "Approve"));
    workspace.run().failed("target_gone");
    assert_eq!(site.posts(), ["/approve id=INV-1041"; 2]);
}

#[test]
fn heals_are_listed_then_accepted_with_comments_kept_and_the_old_design_still_runs() {
    let (site, workspace) = redesigned(&FORM.replace("Save", "Save order"));
    workspace.write(
        "routines/job.yaml",
        format!("# ours\n{}", workspace.read("routines/job.yaml")),
    );
    let workspace = workspace.with_short_timeout();
    workspace.run_with(&["--no-heal"]).failed("target_gone");
    workspace.run().passed();
    let listed = workspace.retread(&["heals"]).ok().stdout;
    assert!(
        listed.contains("+ click: button \"Save order\"") && listed.contains("POST /save"),
        "{listed}"
    );
    workspace.retread(&["accept", "job"]).ok();
    assert!(
        workspace.steps().starts_with("# ours")
            && workspace.steps().contains("click: button \"Save order\"")
    );
    workspace.run_with(&["--no-heal"]).passed();
    site.page("/", FORM);
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.posts().len(), 3);
}

#[test]
fn a_rejected_heal_is_never_chosen_again_even_without_the_cache() {
    let (site, workspace) = redesigned(&FORM.replace("Save", "Save order"));
    workspace.run().passed();
    workspace.retread(&["reject", "job", "--step", "3"]).ok();
    std::fs::remove_dir_all(workspace.path("cache")).unwrap();
    workspace.with_short_timeout().run().failed("target_gone");
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn runs_at_once_share_the_cache_and_a_damaged_one_is_a_warning() {
    let (site, workspace) = redesigned(&FORM.replace("Save", "Save order"));
    for running in [(); 2].map(|()| workspace.start(&["run", "job", "--json"])) {
        assert_eq!(running.wait().passed()["warnings"], serde_json::json!([]));
    }
    assert_eq!(workspace.run().passed()["healed"], 0);
    workspace.write(
        "cache/v1/conf",
        "not what sled wrote, and long enough to be read",
    );
    assert!(
        workspace.run().passed()["warnings"]
            .to_string()
            .contains("cache")
    );
    assert_eq!(site.posts().len(), 4);
}

#[test]
fn a_row_is_known_under_what_every_row_has_gained() {
    let site = Site::with(&invoices(&["A-41", "A-47"], "Approve"));
    let workspace = Workspace::played(&site, "- { click: button \"Approve\", in: row \"A-41\" }")
        .with_short_timeout();
    let page = invoices(&["A-41", "A-47"], "Approve");
    for dressed in [
        page.replace("<td>A-", "<td>Invoice #A-"),
        page.replace("A-41<", "A-41 <span class=badge>New</span><"),
    ] {
        site.page("/", &dressed);
        workspace.run().passed();
    }
    site.page("/", &page.replace("<td>A-41", "<td>Replaces A-41"));
    workspace.run().failed("target_gone");
    assert_eq!(site.posts(), ["/approve id=A-41"; 3]);
}

#[test]
fn a_form_that_moved_into_a_frame_and_a_consent_notice_in_one() {
    let (site, workspace) = redesigned("<iframe src=/form width=600></iframe>");
    site.page("/form", FORM);
    workspace.run().passed();
    site.page(
        "/",
        &format!("{FORM}<iframe id=wall src=/wall style='position:fixed;inset:0;width:99%;height:99%'></iframe>"),
    );
    site.page(
        "/wall",
        "We use cookies <button>Accept all</button><button onclick=frameElement.remove()>Reject all</button>",
    );
    workspace.run().passed();
    assert_eq!(site.posts(), ["/save customer=Acme"; 2]);
}

#[test]
fn a_select_that_became_radio_buttons_gets_the_same_choice() {
    let page =
        |plan: &str| format!("<form method=post action=/save>{plan}<button>Save</button></form>");
    let site = Site::with(&page(
        "<label>Plan <select name=plan><option>Basic<option>Pro</select></label>",
    ));
    let workspace = Workspace::played(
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
        [(); 2].map(|()| workspace.run().passed()["healed"].clone()),
        [1, 0]
    );
    assert_eq!(site.posts(), ["/save plan=Pro"; 3]);
}

#[test]
fn another_field_in_the_same_place_is_left_empty() {
    let (site, workspace) = redesigned(
        &FORM
            .replace("Customer", "Coupon")
            .replace("name=customer", "name=discount"),
    );
    workspace.with_short_timeout().run().failed("target_gone");
    assert!(site.posts().is_empty());
}
