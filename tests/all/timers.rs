//! A replay is faster than the person was, and waits for what the page did on a timer meanwhile.

use crate::gestures::SEND;
use crate::harness::*;

/// Records two scripts, and replays them. An `expect` in a script only waits, as a person would, and is not recorded.
#[track_caller]
fn repeats_unhurried(page: &str, before: &str, after: &str, post: &str) {
    let site = Site::with(&format!("{SEND}{page}"));
    let workspace = Workspace::played(&site, &format!("{before}\n{after}"));
    workspace.run().passed();
    assert_eq!(
        site.posts(),
        [post; 2],
        "{}",
        workspace.read("routines/job.yaml")
    );
}

#[test]
fn a_debounce_that_shows_nothing() {
    let page = "<input aria-label=Note oninput='setTimeout(() => { kept = value; this.dataset.kept = 1 }, 700)'>
        <button onclick='send(kept)'>Save</button><script>kept = ''</script>";
    let before = "- { fill: textbox, with: x }\n- expect: css \"[data-kept]\"";
    repeats_unhurried(page, before, "- click: button", "/did x");
}

#[test]
fn a_total_that_follows_on_a_timer() {
    let page = "<button onclick='setTimeout(() => sum.textContent = 15, 900)'>Add</button><p>Total <b id=sum>5</b></p>
        <button onclick='send(sum.textContent)'>Order</button>";
    let before = "- click: button \"Add\"\n- { expect: css \"b\", is: 15 }";
    repeats_unhurried(page, before, "- click: button \"Order\"", "/did 15");
}

#[test]
fn a_form_that_is_drawn_again_when_it_hydrates() {
    let page = "<div id=form><input aria-label=Note><button>Save</button></div><script>setTimeout(() => {
        form.innerHTML += ''; form.className = 'live'; form.lastChild.onclick = () => send(form.firstChild.value) }, 1200)</script>";
    repeats_unhurried(
        page,
        "- expect: css \".live\"",
        "- { fill: textbox, with: x }\n- click: button",
        "/did x",
    );
}
