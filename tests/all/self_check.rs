//! A recording says what it will send and what it has not understood, and can be rehearsed.

use crate::harness::*;

fn start(workspace: &Workspace, site: &Site) -> Recorder {
    Recorder::start(workspace, site, &[&site.address])
}

/// The terminal and the toolbar must both tell of something while the recording goes on, and its
/// summary again.
#[track_caller]
fn assert_is_told(page: &str, act: impl FnOnce(&mut Person), words: &str) {
    let (site, workspace) = (site_with(page), Workspace::empty());
    let mut recorder = start(&workspace, &site);

    act(&mut recorder.person);

    recorder.process.says(words);
    recorder.person.sees(words);
    let said = recorder.stop().stderr;
    assert_contains(said.split_once("unsure").expect(&said).1, words);
}

#[test]
fn a_write_that_no_step_explains() {
    let page = "<script>setTimeout(() => send(1), 4500)</script>";
    assert_is_told(
        page,
        |_| {},
        "the page sent POST /did, and no step explains that",
    );
}

#[test]
fn a_navigation_that_no_step_explains() {
    let page = "<script>setTimeout(() => location = '/next', 4500)</script>";
    assert_is_told(page, |_| {}, "the page went to /next");
}

#[test]
fn a_field_that_changes_with_no_input() {
    let page = "<input aria-label=User id=user><script>setTimeout(() => user.value = 'pat', 4500)</script>";
    assert_is_told(page, |_| {}, r#"textbox "User" changed"#);
}

#[test]
fn an_error_in_the_recorders_own_page_code() {
    let page = "<form><input name=getAttribute><button type=button id=go>Go</button></form>";
    assert_is_told(
        page,
        |person| person.click_css("#go"),
        "own page code failed",
    );
}

#[test]
fn a_target_that_only_its_position_tells() {
    let page = "<button>Pick</button> <button>Pick</button>";
    assert_is_told(
        page,
        |person| person.click_css("button + button"),
        "only its position",
    );
}

#[test]
fn a_write_during_a_pause() {
    let act = |person: &mut Person| {
        person.click("Pause");
        person.sees("Resume");
        person.click("Sync");
    };
    assert_is_told(
        "<button onclick='send(1)'>Sync</button>",
        act,
        "during a pause",
    );
}

#[test]
fn a_target_whose_words_do_not_find_it_is_named_by_its_markup() {
    // A name is cut short, and a look-up by text passes over what is so much longer.
    let site = site_with(&format!(
        "<p id=terms onclick='send(1)'>{}</p>",
        "Long words. ".repeat(60)
    ));
    let act = |person: &mut Person| person.click_css("#terms");
    assert_replays(&site, act, &["click: css \"#terms\""], &["/did 1"]);
}

fn fill_and_save(person: &mut Person) {
    person.click("Customer");
    person.types("Acme");
    person.click("Save");
}

#[test]
fn the_summary_says_what_will_be_sent_and_offers_a_rehearsal() {
    let (site, workspace) = (Site::with(FORM), Workspace::empty());
    let mut recorder = start(&workspace, &site);
    fill_and_save(&mut recorder.person);
    site.await_posts(1);

    let said = recorder.stop().stderr;

    assert_contains(&said, "Step 3 (Save) sends POST /save with “Customer”.");
    assert_contains(&said, "retread rehearse");
    assert_lacks(&said, "unsure");
    assert_contains(
        workspace.steps(),
        "New order: enter the customer, then save",
    );
}

#[test]
fn a_rehearsal_compares_the_write_and_sends_nothing() {
    let site = Site::with(FORM);
    let workspace = Recorder::record(&site, fill_and_save);
    site.take_posts();

    let said = workspace.retread(&["rehearse", JOB]).ok().stderr;

    assert_contains(&said, "It got to the end. 1 write was as recorded.");
    assert_eq!(site.posts(), [""; 0]);
}

#[test]
fn a_rehearsal_fails_on_a_write_that_differs() {
    let page = |currency| {
        form_with(&format!(
            "<label>In <input name=in value={currency}></label>"
        ))
    };
    let site = Site::with(&page("JPY"));
    let workspace = Recorder::record(&site, fill_and_save);
    site.take_posts();
    site.page("/", &page("GBP"));

    workspace
        .retread(&["rehearse", JOB, "--json"])
        .failed("write_differs");

    assert_eq!(site.posts(), [""; 0]);
}

#[test]
fn a_rehearsal_says_how_far_it_got_when_the_target_is_used_up() {
    let site = Site::with(&invoices(&["INV-1", "INV-2"], "Approve"));
    let workspace = Recorder::record(&site, |person| person.click_css("[value=INV-2]"));
    let workspace = workspace.with_short_timeout();
    site.page("/", &invoices(&["INV-1"], "Approve"));

    let said = workspace.retread(&["rehearse", JOB]).stderr;

    assert_contains(&said, "may have used this target up");
    assert_contains(&said, "It got through step 1 of 2");
}

#[test]
fn a_rehearsal_ends_where_a_step_needs_the_answer_to_a_write() {
    let site = site_with(
        "<button onclick='send(1).then(() => next.hidden = false)'>Create</button>
         <button id=next hidden onclick='send(2)'>Publish</button>",
    );
    let workspace = Recorder::record(&site, |person| {
        person.click("Create");
        person.click("Publish");
    });
    let workspace = workspace.with_short_timeout();
    site.take_posts();

    let said = workspace.retread(&["rehearse", JOB]).ok().stderr;

    assert_contains(&said, "It got through step 2 of 3; the rest is untried.");
    assert_eq!(site.posts(), [""; 0]);
}

#[test]
fn a_rehearsal_fails_on_a_second_write_that_differs() {
    let page = |action: &str| {
        format!(
            "{SEND}<button onclick='send(1)'>Note</button>
             <button onclick='fetch(`/accounts/7/{action}`, {{ method: `POST` }})'>Go on</button>"
        )
    };
    let site = Site::with(&page("suspend"));
    let workspace = Recorder::record(&site, |person| {
        person.click("Note");
        person.click("Go on");
    });
    site.take_posts();
    site.page("/", &page("delete"));

    workspace
        .retread(&["rehearse", JOB, "--json"])
        .failed("write_differs");

    assert_eq!(site.posts(), [""; 0]);
}
