//! Another page or record is never taken for the one that was meant, and absence counts only there.

use crate::harness::*;

const SIGN_IN: &str = "<form method=post><input aria-label=User><input type=password></form>";

fn confirming(heading: &str, action: &str) -> String {
    format!("<h1>{heading}</h1><form method=post action={action}><button>Confirm</button></form>")
}

/// A workspace whose `job` opens a path of the site, and then takes these steps.
fn opening(site: &Site, path: &str, steps: &str) -> Workspace {
    let address = &site.address;
    Workspace::with_job(&format!(
        "timeout: 3s\nsteps:\n- open: {address}{path}\n{steps}"
    ))
}

/// A site whose `from` leads to `to`, which has this page.
fn redirecting(from: &str, to: &str, page: &str) -> Site {
    let site = Site::empty();
    site.reply(from, Reply::redirect(to));
    site.page(to, page);
    site
}

/// A recorded renewal, whose page has since moved and has this heading.
fn renewal_moved_to(heading: &str) -> (Site, Workspace) {
    let site = Site::with("<a href=/renew>Continue</a>");
    site.page("/renew", &confirming("Renew your plan", "/do"));
    let workspace = Workspace::played(&site, "- click: link\n- click: button");
    site.take_posts();

    site.reply("/renew", Reply::redirect("/offer"));
    site.page("/offer", &confirming(heading, "/do"));
    (site, workspace)
}

#[test]
fn a_button_of_the_same_name_on_another_page_is_not_pressed() {
    let (site, workspace) = renewal_moved_to("Upgrade your plan");
    let finished = workspace.run();

    assert!(site.posts().is_empty());
    finished.failed("target_gone");
}

#[test]
fn a_page_that_has_only_moved_is_still_the_recorded_one() {
    let (site, workspace) = renewal_moved_to("Renew your plan");

    workspace.run().passed();

    assert_eq!(site.posts(), ["/do "]);
}

#[test]
fn a_hand_written_step_learns_its_page() {
    let site = Site::empty();
    site.page("/renew", &confirming("Renew", "/do"));
    let workspace = opening(&site, "/renew", "- click: button");
    workspace.run().passed();

    site.reply("/renew", Reply::redirect("/offer"));
    site.page("/offer", &confirming("Upgrade", "/do"));
    let finished = workspace.run();

    assert_eq!(site.posts().len(), 1);
    finished.failed("target_gone");
}

#[test]
fn a_redirect_to_another_record_is_not_read() {
    let site = redirecting("/customers/1041", "/customers/1042", "<output>75</output>");

    opening(&site, "/customers/1041", "- { read: status, as: due }")
        .run()
        .failed("target_gone");
}

#[test]
fn a_link_that_leads_on_to_another_record_is_not_worked_on() {
    let site = redirecting(
        "/customers/1041",
        "/customers/1042",
        &confirming("Customer", "/do"),
    );
    site.page("/", "<a href=/customers/1041>Acme</a>");
    let finished = opening(&site, "/", "- click: link\n- click: button").run();

    assert!(site.posts().is_empty());
    finished.failed("target_gone");
}

#[test]
fn a_written_then_allows_a_redirect_to_another_record() {
    let site = redirecting(
        "/customers/1041",
        "/customers/1042",
        &confirming("Customer", "/do"),
    );

    opening(
        &site,
        "/customers/1041",
        "  then: { address: /customers/ }\n- click: button",
    )
    .run()
    .passed();

    assert_eq!(site.posts(), ["/do "]);
}

const NO_ALERT: &str = "- { expect: alert, absent: true }";

#[test]
fn nothing_counts_as_absent_from_a_sign_in_page() {
    let site = Site::with(SIGN_IN);

    for step in [
        NO_ALERT,
        "- { if: button, steps: [{ click: button }] }",
        "- { click: button, optional: true }",
    ] {
        opening(&site, "/", step).run().failed("needs_sign_in");
    }
}

#[test]
fn an_optional_step_before_a_sign_in_is_skipped() {
    let site = Site::with(SIGN_IN);
    let steps = "- { click: button, optional: true }\n- { fill: 'css \"[type=password]\"', with: '${secrets.key}' }";

    opening(&site, "/", steps)
        .with_env("RETREAD_SECRET_KEY", "planted-Zq81")
        .run()
        .passed();
}

#[test]
fn nothing_counts_as_absent_from_an_error_page() {
    let site = Site::empty();

    opening(
        &site,
        "/queue",
        "- { if: button, steps: [{ click: button }] }",
    )
    .run()
    .failed("site_down");
}

#[test]
fn nothing_counts_as_absent_from_a_page_whose_data_failed() {
    let site = Site::with("<h1>Status</h1><script>fetch('/alerts')</script>");
    site.reply("/alerts", Reply::html("").status(500));

    opening(&site, "/", NO_ALERT).run().failed("site_down");
}

#[test]
fn nothing_counts_as_absent_from_another_page() {
    let site = redirecting("/status", "/maintenance", "<h1>Back soon</h1>");

    for step in [NO_ALERT, "- { for_each: row, steps: [{ click: button }] }"] {
        opening(&site, "/status", step).run().failed("target_gone");
    }
}

#[test]
fn absence_counts_on_a_page_that_has_only_moved() {
    let site = redirecting("/status", "/health", "<h1>System status</h1>");

    opening(&site, "/status", NO_ALERT).run().passed();
}

#[test]
fn absence_counts_on_any_page_that_was_just_expected() {
    let site = redirecting("/status", "/account", &format!("<h1>Account</h1>{SIGN_IN}"));
    let steps = format!("- expect: heading \"Account\"\n{NO_ALERT}");

    opening(&site, "/status", &steps).run().passed();
}
