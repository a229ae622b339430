//! No other option, number, dialog or notice stands in for the one that was meant.

use crate::harness::*;

/// Runs the job, which must fail in this way with nothing sent.
#[track_caller]
fn assert_stops(site: &Site, workspace: Workspace, kind: &str) {
    site.take_posts();
    let finished = workspace.with_short_timeout().run();

    assert_eq!(site.posts(), [""; 0]);
    finished.failed(kind);
}

#[test]
fn an_option_at_another_price_is_not_chosen() {
    let site = Site::with(&form_with(
        "<select name=plan><option>Basic<option>Pro ($200)</select>",
    ));
    let steps = "- { select: combobox, with: Pro ($20) }\n- click: button";

    assert_stops(&site, Workspace::with_steps(&site, steps), "target_blocked");
}

#[test]
fn a_field_that_drops_a_decimal_comma_stops_the_run() {
    let amount = "<input aria-label=Amount name=amount oninput='value = value.replace(`,`, ``)'>";
    let site = Site::with(&form_with(amount));
    let steps = "- { fill: textbox \"Amount\", with: '12,50' }\n- click: button";

    assert_stops(&site, Workspace::with_steps(&site, steps), "no_effect");
}

fn asking(question: &str) -> String {
    format!("{SEND}<button onclick='confirm(`{question}`) && send(`delete`)'>Delete</button>")
}

/// A recorded yes to deleting one item, on a site that now asks this.
fn recorded_yes(question: &str) -> (Site, Workspace) {
    let site = Site::with(&asking("Delete 1 item?"));
    let workspace = Recorder::record(&site, |person| {
        person.click_and_answer("Delete", &[Some("")]);
        site.await_posts(1);
    });
    site.take_posts();
    site.page("/", &asking(question));
    (site, workspace)
}

#[test]
fn a_recorded_yes_does_not_answer_a_question_about_more() {
    let (site, workspace) = recorded_yes("Delete 250 items?");

    assert_stops(&site, workspace, "dialog");
}

#[test]
fn a_recorded_yes_answers_a_reworded_question() {
    let (site, workspace) = recorded_yes("Really remove 1 item?");

    workspace.run().passed();

    assert_eq!(site.posts(), ["/did delete"]);
}

fn asking_in_page(question: &str) -> String {
    format!(
        "{SEND}<button onclick=sure.showModal()>Delete</button>
         <dialog id=sure><h2>Please confirm</h2><p>{question}</p>
           <button onclick='send(`delete`); sure.close()'>OK</button>
         </dialog>"
    )
}

#[test]
fn a_dialog_of_the_page_is_confirmed_only_while_it_asks_the_same() {
    let site = Site::with(&asking_in_page("Delete <b>1</b> item?"));
    let workspace = Workspace::played(&site, "- click: button \"Delete\"\n- click: button \"OK\"");

    site.page("/", &asking_in_page("Do you want to remove 1 item?"));
    workspace.run().passed();

    site.page("/", &asking_in_page("Delete <b>250</b> items?"));
    assert_stops(&site, workspace, "dialog");
}

/// Tells the site by GET, which no gate holds back.
const DECLINE: &str = "<button onclick='fetch(`/declined`)'>Decline</button>";

fn form_under(notice: &str) -> String {
    format!(
        "{FORM}<div role=dialog style='position: fixed; inset: 0; background: white'>{notice}</div>"
    )
}

#[track_caller]
fn assert_declines_nothing(site: &Site, workspace: Workspace, kind: &str) {
    assert_stops(site, workspace, kind);
    assert!(
        site.received()
            .iter()
            .all(|request| request.path != "/declined")
    );
}

#[test]
fn a_request_that_mentions_tracking_is_no_consent_notice() {
    let site = Site::with(&form_under(&format!(
        "Ada returns a parcel, tracking number 1Z999. {DECLINE}"
    )));

    assert_declines_nothing(
        &site,
        Workspace::with_steps(&site, FILL_AND_SAVE),
        "target_blocked",
    );
}

#[test]
fn a_frame_that_is_not_in_the_way_is_left_alone() {
    let frame = "<iframe src=/panel style='position: fixed; right: 0; bottom: 0'></iframe>";
    let site = Site::with(&(form_under("Back in five minutes.") + frame));
    site.page("/panel", &format!("We use cookies. {DECLINE}"));

    assert_declines_nothing(
        &site,
        Workspace::with_steps(&site, FILL_AND_SAVE),
        "target_blocked",
    );
}

#[test]
fn a_cached_dismissal_does_not_answer_another_notice() {
    let consent = "We use cookies. <button onclick=parentNode.remove()>Decline</button>";
    let (site, workspace) = Workspace::redesigned(&form_under(consent));
    workspace.run().passed();

    site.page(
        "/",
        &form_under(&format!(
            "Ada asks for leave. {DECLINE}<button>Close</button>"
        )),
    );

    assert_declines_nothing(&site, workspace, "target_blocked");
}
