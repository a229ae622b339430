//! A page that is slow or busy makes a run slower, and never wrong.

use crate::harness::*;

/// The number of rows that a `read` and a loop each get from a page's table.
fn rows_read(site: &Site) -> [usize; 2] {
    let rows_of = |steps: &str| {
        let report = Workspace::with_steps(site, steps).run().passed();
        list(&report["outputs"]["rows"]).len()
    };
    [
        rows_of("- { read: table, as: rows }"),
        rows_of("- { for_each: row, steps: [{ read: cell, as: rows }] }"),
    ]
}

#[test]
fn a_list_that_is_drawn_row_by_row() {
    let site = Site::with(
        "<table id=list><tr><th>Number<tr><td>N0</table>
         <script>
           const add = () => list.insertRow().insertCell().textContent = `N${list.rows.length}`;
           onload = () => {
             const timer = setInterval(() => list.rows.length > 60 ? clearInterval(timer) : add(), 20);
             add();
           };
         </script>",
    );
    let steps = "- { expect: cell \"N5\" }\n- { read: table, as: rows }";

    let report = Workspace::with_steps(&site, steps).run().passed();

    assert_eq!(list(&report["outputs"]["rows"]).len(), 60);
}

#[test]
fn a_document_whose_second_half_comes_late() {
    let site = Site::with(
        "<table><tr><th>Number<tr><td>N1<script src=/late.js></script><tr><td>N2</table>",
    );
    site.route("/late.js", |_| {
        std::thread::sleep(std::time::Duration::from_secs(9));
        Reply::of("text/javascript", "")
    });

    assert_eq!(rows_read(&site), [2, 2]);
}

#[test]
fn a_page_that_is_too_busy_to_answer_does_not_use_up_the_steps_time() {
    let site = site_with(
        "<button onclick='setTimeout(work, 800)'>Load</button>
         <button id=go hidden onclick='send(1)'>Go</button>
         <script>
           function work() {
             for (const until = Date.now() + 2500; Date.now() < until; );
             setTimeout(() => go.hidden = false, 300);
           }
         </script>",
    );
    let steps = r#"- { click: button "Load", changes: false }
- { click: button "Go", timeout: 2s }"#;

    Workspace::with_steps(&site, steps).run().passed();

    assert_eq!(site.posts(), ["/did 1"]);
}

#[test]
fn an_optional_step_is_not_skipped_on_a_page_that_is_still_being_drawn() {
    let site = site_with(
        "<main id=list></main>
         <script>
           const began = Date.now();
           const timer = setInterval(() => {
             list.append(...Array.from({ length: 50 }, () => document.createElement('hr')));
             if (Date.now() - began < 5000) return;
             clearInterval(timer);
             list.insertAdjacentHTML('afterbegin', '<button onclick=\"send(1)\">Agree</button>');
           }, 30);
         </script>",
    );

    Workspace::with_steps(&site, r#"- { click: button "Agree", optional: true }"#)
        .run()
        .passed();

    assert_eq!(site.posts(), ["/did 1"]);
}

#[test]
fn a_click_waits_for_its_target_to_stop_moving() {
    let site = site_with(
        "<style>@keyframes in { from { translate: 600px } } nav { animation: in 0.8s }</style>
         <button onclick='menu.hidden = false'>Menu</button>
         <nav id=menu hidden><button onclick='send(menu.getAnimations().length)'>Sync</button></nav>",
    );
    let act = |person: &mut Person| {
        person.click("Menu");
        person.waits_for("!menu.getAnimations().length");
        person.click("Sync");
    };
    assert_replays(&site, act, &[], &["/did 0"]);
}

#[test]
fn an_autosave_that_was_recorded_in_a_later_step_is_waited_for() {
    let site = site_with(
        "<input aria-label=Title id=field> <button onclick='help.hidden = false'>Help</button>
         <p id=help hidden>Saves by itself</p>
         <script>
           let timer;
           field.oninput = () => { clearTimeout(timer); timer = setTimeout(() => send(field.value), 1500) };
         </script>",
    );
    let act = |person: &mut Person| {
        person.click("Title");
        person.types("Budget");
        person.click("Help");
    };
    assert_replays(&site, act, &[], &["/did Budget"]);
}

#[test]
fn a_target_that_the_person_waited_long_for_gets_more_time() {
    let site = site_with(
        "<button onclick='setTimeout(() => go.hidden = false, 4500)'>Start</button>
         <button id=go hidden onclick='send(1)'>Collect</button>",
    );
    let act = |person: &mut Person| {
        person.click("Start");
        person.click("Collect");
    };
    assert_replays(&site, act, &["timeout: "], &["/did 1"]);
}

#[test]
fn a_panel_that_is_sliding_away_is_not_taken_for_a_notice() {
    let site = site_with(
        "<style>@keyframes out { 90% { translate: 0 } to { translate: 0 -100% } }
           aside { position: fixed; inset: 0; background: white; animation: out 1.5s forwards }</style>
         <button onclick='send(1)'>Sync</button>
         <aside>Welcome back <button onclick='parentNode.remove()'>Close</button></aside>",
    );

    let report = Workspace::with_steps(&site, r#"- click: button "Sync""#)
        .run()
        .passed();

    assert_eq!(report["healed"], 0);
}

#[test]
fn a_draft_that_came_with_the_form_when_recorded_need_not_come_again() {
    let page = |on_submit: &str| {
        format!(
            "{SEND}<form method=post action=/save onsubmit='{on_submit}'>
             <input aria-label=Note name=note onchange='send(value)'>
             <input aria-label=Title name=heading> <button>Save</button></form>"
        )
    };
    let site = Site::with(&page(
        "event.preventDefault(); send(heading.value); setTimeout(() => submit(), 100)",
    ));
    let workspace = Recorder::record(&site, |person| {
        person.click("Note");
        person.types("Receipts");
        person.click("Title");
        person.types("Travel");
        person.click("Save");
        person.waits_for("location.pathname === '/save'");
    });
    site.take_posts();

    site.page("/", &page(""));
    workspace.run().passed();

    assert_eq!(
        site.posts(),
        ["/did Receipts", "/save note=Receipts&heading=Travel"]
    );
}

#[test]
fn a_cells_editor_that_the_page_closes_is_opened_again() {
    let page = |closings: u32| {
        format!(
            "{SEND}<table><tr><th>Name<th>Budget<tr><td>Rent<td id=cell><span>0.00</span></table>
             <script>
               let closings = {closings};
               const shown = cell.firstChild;
               shown.onclick = () => {{
                 cell.innerHTML = '<input>';
                 const editor = cell.firstChild;
                 editor.focus();
                 editor.onkeydown = ({{ key }}) => {{ if (key === 'Enter') send(editor.value) }};
                 editor.oninput = () =>
                   closings-- > 0 && requestAnimationFrame(() => cell.replaceChildren(shown));
               }};
             </script>"
        )
    };
    let site = Site::with(&page(0));
    let workspace = Recorder::record(&site, |person| {
        person.click_css("span");
        person.types("1200\n");
    });

    site.page("/", &page(1));
    workspace.run().passed();

    assert_eq!(site.posts(), ["/did 1200", "/did 1200"]);
}
