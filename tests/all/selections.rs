//! A selection of a page's own words is a step if the page reads it, and otherwise none.

use crate::harness::*;

const SENTENCE: &str =
    "<p id=text style='font: 20px monospace'>Then <b>Amara</b> opened a bakery in town.</p>";

/// Drags across the bold word, which is five letters of 12 pixels.
fn select_name(person: &mut Person) {
    let corner = person.corner_of("b");
    person.drag_between(corner.offset(2.0, 10.0), corner.offset(58.0, 10.0));
}

#[test]
fn words_that_the_page_marks_as_they_are_selected() {
    let site = site_with(&format!(
        "{SENTENCE}<script>text.onmouseup = () => send(getSelection().toString())</script>"
    ));
    assert_replays(&site, select_name, &["over: Amara"], &["/did Amara"]);
}

#[test]
fn words_that_a_button_quotes_later() {
    let site = site_with(&format!(
        "{SENTENCE}<button onclick='send(getSelection().getRangeAt(0).toString())'>Quote</button>"
    ));
    let act = |person: &mut Person| {
        select_name(person);
        person.click("Quote");
    };
    assert_replays(&site, act, &["over: Amara"], &["/did Amara"]);
}

#[test]
fn a_double_click_selects_the_same_word_of_a_sentence() {
    let site = site_with(
        "<p style='font: 20px monospace' ondblclick='send(getSelection().toString())'
           >Amara opened a bakery in town with her brother, who had never baked before.</p>",
    );
    let act = |person: &mut Person| {
        let word = person.corner_of("p").offset(100.0, 10.0);
        person.double_click_at(word);
    };
    assert_replays(&site, act, &["double_click:"], &["/did opened"]);
}

#[test]
fn a_selection_that_the_page_never_reads_is_no_step() {
    let site = site_with(&format!("{SENTENCE}<button onclick='send(1)'>Go</button>"));
    let workspace = Recorder::record(&site, |person| {
        select_name(person);
        person.click("Go");
        site.await_posts(1);
    });
    assert!(!workspace.steps().contains("Amara"));
}

#[test]
fn words_that_stand_there_twice_are_not_selected() {
    let site = site_with("<p onmouseup='send(1)'>Amara met Amara</p>");
    let steps = "- { caret: css \"p\", over: Amara, timeout: 1s }";

    Workspace::with_steps(&site, steps)
        .run()
        .failed("target_blocked");

    assert!(site.posts().is_empty());
}

#[test]
fn a_selection_that_is_read_with_no_result_is_no_step() {
    let site = site_with(&format!(
        "{SENTENCE}<button onclick='send(1)'>Go</button>
         <script>document.onselectionchange = () => getSelection().toString()</script>"
    ));
    let workspace = Recorder::record(&site, |person| {
        select_name(person);
        person.click("Go");
        site.await_posts(1);
    });
    assert!(!workspace.steps().contains("Amara"));
}

#[test]
fn hidden_text_in_a_selection_is_not_kept() {
    let site = site_with(
        "<p style='font: 20px monospace' onmouseup='getSelection().toString(); send(1)'
           >Card <b>** <span hidden>4111</span>**</b></p>",
    );
    let workspace = Recorder::record(&site, |person| {
        select_name(person);
        site.await_posts(1);
    });
    assert_contains(workspace.steps(), "caret:");
    assert!(!workspace.read(JOB).contains("4111"));
}

#[test]
fn a_selection_that_the_page_forbids_stops_the_run() {
    let site = site_with(
        "<p style='user-select: none'>Then Amara left</p><button onclick='send(1)'>Quote</button>",
    );
    let steps = "- { caret: css \"p\", over: Amara }\n- click: button \"Quote\"";

    let finished = Workspace::with_steps(&site, steps).run();

    assert_eq!(finished.json()["status"], "failed");
    assert!(site.posts().is_empty());
}

#[test]
fn words_that_begin_with_a_link() {
    let site = site_with(
        "<p onmouseup='send(getSelection().toString())'>Then <a href=/amara>Amara</a> left us</p>",
    );
    Workspace::with_steps(&site, "- { caret: css \"p\", over: Amara left }")
        .run()
        .passed();
    site.await_posts(1);
    assert_eq!(site.posts(), ["/did Amara left"]);
}
