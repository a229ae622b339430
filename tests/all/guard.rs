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
