//! The input guard: what gets in the way after a target was located receives nothing, and the
//! input is sent again.

use crate::harness::*;

/// The pointer's move comes after retread has checked the target, and before the press. The cover
/// goes once the browser has seen a press, which it notes even when no listener hears of it.
const COVERED_AT_THE_LAST_MOMENT: &str = "
    <button id=save onclick='send(`save`)'>Save</button>
    <button id=cover hidden style='position: fixed; inset: 0; width: 100%; height: 100%'
      onpointerdown='send(`press on the cover`)' onclick='send(`delete`)'>Delete</button>
    <script>
      save.addEventListener('pointermove', () => {
        cover.hidden = false;
        setInterval(() => navigator.userActivation.hasBeenActive && cover.remove(), 200);
      }, { once: true });
    </script>";

/// The microtask runs after retread's script has focused the field and checked it, and before any
/// key can arrive.
const FOCUS_TAKEN_AT_THE_LAST_MOMENT: &str = "
    <input id=note aria-label=Note onkeydown='send(`note ${event.key}`)'>
    <input id=chat aria-label=Chat onkeydown='send(`chat ${event.key}`)'>
    <script>
      note.addEventListener('focus', () => queueMicrotask(() => chat.focus()), { once: true });
    </script>";

#[test]
fn a_click_is_kept_from_a_control_that_covers_its_target_at_the_last_moment() {
    let site = Site::with(&format!("{SEND}{COVERED_AT_THE_LAST_MOMENT}"));
    let finished = Workspace::with_steps(&site, r#"- click: button "Save""#).run();

    assert_eq!(site.posts(), ["/did save"]);
    finished.passed();
}

#[test]
fn a_key_is_kept_from_a_field_that_takes_the_focus_at_the_last_moment() {
    let site = Site::with(&format!("{SEND}{FOCUS_TAKEN_AT_THE_LAST_MOMENT}"));
    let finished = Workspace::with_steps(&site, r#"- { press: Enter, on: textbox "Note" }"#).run();

    assert_eq!(site.posts(), ["/did note Enter"]);
    finished.passed();
}

const SAME_PLACE: &str = "position: absolute; top: 100px; width: 200px; height: 40px";

/// A page whose "report.pdf" does this to itself, or to the hidden "Delete" in the same place.
fn file_with(handler: &str) -> Site {
    Site::with(&format!(
        "{SEND}<div id=box ondblclick='send(`pin ${{event.target.id}}`)'>
           <button id=file style='{SAME_PLACE}' {handler}>report.pdf</button>
         </div>
         <button id=bin hidden style='{SAME_PLACE}' onmouseup='send(`delete`)'>Delete</button>"
    ))
}

#[test]
fn a_second_click_is_kept_from_a_control_that_the_first_brought_up() {
    let site = file_with("onclick='bin.hidden = false'");
    let finished = Workspace::with_steps(&site, r#"- double_click: button "report.pdf""#).run();

    assert!(site.posts().is_empty());
    finished.failed("no_effect");
}

#[test]
fn a_second_click_reaches_an_element_that_the_first_had_drawn_again() {
    let site = file_with("onclick='if (event.detail == 1) box.innerHTML += ``'");
    let finished = Workspace::with_steps(&site, r#"- double_click: button "report.pdf""#).run();

    assert_eq!(site.posts(), ["/did pin file"]);
    finished.passed();
}

#[test]
fn a_release_is_kept_from_a_control_that_the_press_brought_up() {
    let site = file_with("onmousedown='bin.hidden = false'");
    Workspace::with_steps(&site, r#"- click: button "report.pdf""#).run();

    assert!(site.posts().is_empty());
}

/// A note whose fourth character gives the focus to this rival, which has the id `chat`.
fn note_beside(rival: &str) -> Site {
    Site::with(&format!(
        "{SEND}<form method=post action=/save>
           <input name=note aria-label=Note onfocus='select()'
             oninput='if (value.length == 4) chat.focus()'>
           <button>Save</button>
         </form>{rival}"
    ))
}

const CHAT: &str = "<input id=chat aria-label=Chat oninput='send(`chat`)'>";

#[track_caller]
fn assert_enters_the_whole_note(site: &Site, verb: &str) {
    let steps = format!("- {{ {verb}: textbox \"Note\", with: Calls }}\n- click: button \"Save\"");
    let finished = Workspace::with_steps(site, &steps).run();

    assert_eq!(site.posts(), ["/save note=Calls"]);
    finished.passed();
}

#[test]
fn typing_goes_on_in_its_field_after_the_page_moves_the_focus() {
    assert_enters_the_whole_note(&note_beside(CHAT), "type");
}

#[test]
fn a_fills_last_key_is_kept_from_a_field_that_takes_the_focus() {
    assert_enters_the_whole_note(&note_beside(CHAT), "fill");
}

#[test]
fn typing_goes_on_in_its_field_after_a_frame_takes_the_focus() {
    let site = note_beside("<iframe id=chat src=/chat></iframe>");
    site.page("/chat", &format!("{SEND}<body onkeydown='send(`chat`)'>"));

    assert_enters_the_whole_note(&site, "type");
}

#[test]
fn typing_follows_the_focus_through_the_boxes_of_one_value() {
    let part = "<input name=d maxlength=1 oninput='nextElementSibling.focus()'>";
    let site = Site::with(&format!(
        "<form method=post action=/code>{}<button>Verify</button></form>",
        part.repeat(3)
    ));
    let steps = "- { type: the first textbox, with: '123' }\n- click: button";

    Workspace::with_steps(&site, steps).run().passed();

    assert_eq!(site.posts(), ["/code d=1&d=2&d=3"]);
}

#[test]
fn enter_submits_its_form_whatever_is_in_the_pages_corner() {
    let corner = "<a href=/home style='position: fixed; top: 0; left: 0'>Home</a>";
    let site = Site::with(&format!("{corner}{FORM}"));
    let steps = r#"- { fill: textbox "Customer", with: Acme }
- { press: Enter, on: textbox "Customer" }"#;

    Workspace::with_steps(&site, steps).run().passed();

    assert_eq!(site.posts(), ["/save customer=Acme"]);
}
