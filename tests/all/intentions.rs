//! A recording keeps what the person meant, which still holds when the site's data has changed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::harness::*;

fn log_page(text: &str) -> String {
    format!(
        "{SEND}<label>Log <textarea id=log cols=60 rows=9>{text}</textarea></label>
         <button onclick='send(log.value)'>Save</button>"
    )
}

#[test]
fn text_that_was_added_to_a_field_is_added_to_what_it_holds_by_then() {
    let site = Site::with(&log_page("Boiler"));
    let workspace = Recorder::record(&site, |person| {
        person.click("Log");
        person.types("\nAlarm");
        person.click("Save");
    });
    assert_contains(workspace.steps(), r#"add: textbox "Log""#);

    site.page("/", &log_page("Boiler\nLift"));
    workspace.run().passed();

    assert_eq!(
        site.posts(),
        ["/did Boiler\nAlarm", "/did Boiler\nLift\nAlarm"]
    );
}

#[test]
fn add_takes_a_place_in_a_field_or_an_editor() {
    let site = site_with(
        "<input type=email aria-label=Mail id=mail value=pat@a.example>
         <p contenteditable aria-label=Note id=note>Dear Pat, thanks</p>
         <button onclick='send(`${mail.value} ${note.textContent}`)'>Save</button>",
    );
    let steps = r#"- { add: textbox "Mail", with: dr., to: start }
- { add: textbox "Note", with: ' Lee', after: Pat }
- { add: textbox "Note", with: '!' }
- click: button "Save""#;

    Workspace::with_steps(&site, steps).run().passed();

    assert_eq!(
        site.posts(),
        ["/did dr.pat@a.example Dear Pat Lee, thanks!"]
    );
}

#[test]
fn a_word_that_was_changed_in_a_long_text_is_all_that_is_replaced() {
    let site = Site::with(&log_page("Boiler checked on Monday"));
    let workspace = Recorder::record(&site, |person| {
        person.click("Log");
        person.select_back(6);
        person.types("Friday");
        person.click("Save");
    });
    site.take_posts();

    site.page("/", &log_page("Boiler checked on Monday\nLift serviced"));
    workspace.run().passed();

    assert_eq!(
        site.posts(),
        ["/did Boiler checked on Friday\nLift serviced"]
    );
}

#[test]
fn a_toolbars_button_gets_the_selection_that_the_person_made() {
    let bold = "<button onclick=\"log.focus();
        document.execCommand('insertText', false, `*${getSelection()}*`)\">Bold</button>";
    let site = Site::with(&(log_page("Boiler checked") + bold));
    let act = |person: &mut Person| {
        person.click("Log");
        person.select_back(7);
        person.click("Bold");
        person.click("Save");
    };
    assert_replays(&site, act, &["over: checked"], &["/did Boiler *checked*"]);
}

fn editor_page(lines: &[&str]) -> String {
    let lines: String = lines.iter().map(|line| format!("<p>{line}</p>")).collect();
    format!(
        "{SEND}<div contenteditable aria-label=Minutes id=text>{lines}</div>
         <button onclick='send([...text.children].map((line) => line.textContent))'>Save</button>"
    )
}

fn recorded_in_second_line(site: &Site) -> Workspace {
    Recorder::record(site, |person| {
        let past_its_end = person.corner_of("p + p").offset(400.0, 8.0);
        person.click_at(past_its_end);
        person.types(":Bo");
        person.click("Save");
    })
}

#[test]
fn a_place_in_an_editor_is_known_by_its_words() {
    let site = Site::with(&editor_page(&["Present", "Absent", "Actions"]));
    let workspace = recorded_in_second_line(&site);
    site.take_posts();

    site.page(
        "/",
        &editor_page(&["Agenda", "Present", "Absent", "Actions"]),
    );
    workspace.run().passed();

    assert_eq!(site.posts(), ["/did Agenda,Present,Absent:Bo,Actions"]);
}

#[test]
fn nothing_is_typed_into_an_editor_that_has_lost_those_words() {
    let site = Site::with(&editor_page(&["Present", "Absent", "Actions"]));
    let workspace = recorded_in_second_line(&site);
    site.take_posts();
    let workspace = workspace.with_short_timeout();

    site.page("/", &editor_page(&["Present", "Guests", "Actions"]));
    workspace.run().failed("target_blocked");

    assert_eq!(site.posts(), [""; 0]);
}

#[test]
fn a_double_click_on_a_native_option() {
    let site = site_with(
        "<select multiple aria-label=Genres ondblclick='send(value)'>
           <option>Crime<option>Travel</select>",
    );
    let act = |person: &mut Person| person.double_click("Travel");
    assert_replays(
        &site,
        act,
        &[r#"double_click: option "Travel""#],
        &["/did Travel"],
    );
}

#[test]
fn a_click_that_opens_a_picker_is_kept() {
    let site = site_with(
        "<input aria-label=Day onclick='month.hidden = false'>
         <select id=month hidden aria-label=Month onchange='send(value)'>
           <option>May<option>June</select>",
    );
    let act = |person: &mut Person| {
        person.click("Day");
        person.choose_next("Month");
    };
    assert_replays(&site, act, &[r#"click: textbox "Day""#], &["/did June"]);
}

#[test]
fn a_key_that_starts_a_cells_editor_and_the_tab_that_ends_it() {
    let site = site_with(
        "<div role=grid><div role=row><b role=columnheader>Lot</b> <b role=columnheader>Shelf</b></div>
           <div role=row><b role=gridcell>Oats</b> <b role=gridcell id=cell tabindex=0>none</b></div></div>
         <script>
           cell.onkeydown = (event) => {
             if (event.target === cell) {
               cell.innerHTML = '<input aria-label=Editor>';
               cell.firstChild.focus();
             } else if (event.key === 'Tab') {
               event.preventDefault();
               cell.textContent = event.target.value;
             }
           };
         </script>
         <button onclick='send(cell.textContent)'>Apply</button>",
    );
    let act = |person: &mut Person| {
        person.click("none");
        person.types("Top\t");
        person.click("Apply");
    };
    assert_replays(&site, act, &["with: Top", "press: Tab"], &["/did Top"]);
}

/// A field whose suggestions come late, with the first of them active.
fn suggesting(names: &str) -> String {
    format!(
        "{SEND}<input role=combobox aria-label=Owner id=field><ul role=listbox id=list></ul>
         <script>
           let active = 0, timer;
           const draw = () => list.innerHTML = {names}.map((name, index) =>
             `<li role=option aria-selected=${{index === active}}>${{name}}`).join('');
           field.oninput = () => {{
             clearTimeout(timer);
             timer = setTimeout(() => {{ field.ariaExpanded = true; draw(); }}, 400);
           }};
           field.onkeydown = ({{ key }}) => {{
             if (key === 'ArrowDown') {{ active += 1; draw(); }}
             if (key === 'Enter') send(list.children[active]?.textContent ?? 'nobody');
           }};
         </script>"
    )
}

#[test]
fn enter_picks_the_same_suggestion_when_the_list_has_another_order() {
    let site = Site::with(&suggesting("['Priya', 'Prue']"));
    let workspace = Recorder::record(&site, |person| {
        person.click("Owner");
        person.types("pr");
        person.sees("Priya");
        person.types("\n");
    });
    assert_contains(workspace.steps(), r#"picks: option "Priya""#);

    site.page("/", &suggesting("['Preet', 'Prue', 'Priya']"));
    workspace.run().passed();

    assert_eq!(site.posts(), ["/did Priya"; 2]);
}

#[test]
fn enter_in_an_editor_waits_for_a_late_list() {
    let site = site_with(
        "<p contenteditable aria-label=Comment id=text>Hi</p><ul id=list></ul>
         <script>
           text.oninput = () => setTimeout(() => list.innerHTML = '<li>Priya', 400);
           text.onkeydown = ({ key }) => { if (key === 'Enter') send(list.textContent) };
         </script>",
    );
    let act = |person: &mut Person| {
        person.click("Comment");
        person.types("@");
        person.sees("Priya");
        person.types("\n");
    };
    assert_replays(&site, act, &["press: Enter"], &["/did Priya"]);
}

/// Records a paste of what a button copies with `copy`, on a page that has this to show for it.
#[track_caller]
fn assert_pastes_each_days_code(shown: &str, copy: &str, written: &str) {
    let page = |code: &str| {
        format!(
            "{SEND}<script>const code = '{code}'</script><p>{}</p>
             <button onclick=\"{copy}\">Copy</button>
             <input aria-label=Code id=field> <button onclick='send(field.value)'>Book</button>",
            shown.replace("CODE", code)
        )
    };
    let site = Site::with(&page("RF-1041"));
    let workspace = Recorder::record(&site, |person| {
        person.click("Copy");
        person.click("Code");
        person.press_control('v');
        person.click("Book");
    });
    assert_contains(workspace.steps(), written);

    site.page("/", &page("RF-2052"));
    workspace.run().passed();

    assert_eq!(site.posts(), ["/did RF-1041", "/did RF-2052"]);
}

#[test]
fn what_a_copy_button_copies_is_read_afresh() {
    assert_pastes_each_days_code(
        "Yours is CODE.",
        "navigator.clipboard.writeText(code)",
        "read:",
    );
}

#[test]
fn the_same_from_a_field_that_is_added_for_the_copy() {
    let copy = "const area = document.body.appendChild(document.createElement('textarea'));
                area.value = code; area.select(); document.execCommand('copy'); area.remove()";
    assert_pastes_each_days_code("CODE", copy, "read:");
}

#[test]
fn what_a_page_copies_without_showing_it_is_pasted() {
    assert_pastes_each_days_code(
        "Hidden",
        "navigator.clipboard.writeText(code)",
        "press: Control+V",
    );
}

#[test]
fn staying_at_leave_site_is_kept() {
    let site = site_with(
        "<a href=/inbox>Inbox</a> <button onclick='send(1)'>Save</button>
         <script>onbeforeunload = (event) => event.preventDefault()</script>",
    );
    let act = |person: &mut Person| {
        person.click_and_answer("Inbox", &[None]);
        person.click("Save");
    };
    assert_replays(&site, act, &["dialog: dismiss"], &["/did 1"]);
}

/// Serves an export that is ready at the visit with this number.
fn serve_export(site: &Site, ready_at: usize) {
    let visits = Arc::new(AtomicUsize::new(1));
    site.route("/", move |_| {
        let state = match visits.fetch_add(1, Ordering::SeqCst) < ready_at {
            true => "Working",
            false => "<button onclick='send(1)'>Collect</button>",
        };
        Reply::html(&format!(
            "{SEND}<h1>Export</h1><a href=/>Check</a> <p>{state}</p>"
        ))
    });
}

#[test]
fn refreshing_until_something_is_ready_takes_as_many_rounds_as_it_needs() {
    let site = Site::empty();
    serve_export(&site, 3);
    let workspace = Recorder::record(&site, |person| {
        for visits in [2, 3] {
            person.click("Check");
            let visited = || {
                site.received()
                    .iter()
                    .filter(|each| each.path == "/")
                    .count()
            };
            until("the page has come again", || visited() == visits);
            person.waits_for("document.readyState === 'complete'");
        }
        person.click("Collect");
    });
    assert_contains(workspace.steps(), r#"repeat_until: button "Collect""#);

    for ready_at in [1, 5] {
        serve_export(&site, ready_at);
        workspace.run().passed();
    }

    assert_eq!(site.posts(), ["/did 1"; 3]);
}

#[test]
fn a_repeat_gives_up_at_its_timeout() {
    let site = Site::empty();
    serve_export(&site, usize::MAX);
    let steps =
        r#"- { repeat_until: button "Collect", every: 100ms, timeout: 1s, steps: [go: reload] }"#;

    Workspace::with_steps(&site, steps)
        .run()
        .failed("expectation");
}

#[test]
fn a_repeat_sends_no_write() {
    let site = site_with("<button onclick='send(1)'>Order</button>");
    let steps = r#"- { repeat_until: text "Ready", steps: [click: button "Order"] }"#;

    Workspace::with_steps(&site, steps)
        .run()
        .failed("write_differs");

    assert_eq!(site.posts(), [""; 0]);
}

#[test]
fn a_page_that_prints_itself_is_saved_as_a_pdf() {
    let site = Site::with("<title>Bill</title><button onclick='print()'>Print</button>");
    let workspace = Recorder::record(&site, |person| person.click("Print"));

    workspace.run().passed();

    let saved = std::fs::read(workspace.path("runs/downloads/job/Bill.pdf")).unwrap();
    assert!(saved.starts_with(b"%PDF"));
}

#[test]
fn a_list_that_only_fends_off_autofill_holds_no_secret() {
    let site = site_with(
        "<input role=combobox autocomplete=new-password aria-label=Part onchange='send(value)'>",
    );
    let act = |person: &mut Person| {
        person.click("Part");
        person.types("Valve\n");
    };
    assert_replays(&site, act, &["with: Valve"], &["/did Valve"]);
}

#[test]
fn a_field_that_is_called_a_secret_stays_one_though_it_suggests() {
    let site = site_with("<input role=combobox autocomplete=new-password aria-label='API token'>");
    let workspace = Recorder::record(&site, |person| {
        person.click("API token");
        person.types("plum-Heron-52");
    });

    workspace.assert_nowhere("plum-Heron-52");
}

#[test]
fn words_to_replace_are_not_found_within_longer_ones() {
    let site = Site::with(&log_page("Owner: Annette"));
    let steps = r#"- { add: textbox "Log", with: Claire, over: Ann, timeout: 1s }"#;

    Workspace::with_steps(&site, steps)
        .run()
        .failed("target_blocked");
}

#[test]
fn clicks_that_count_something_up_are_no_refreshes() {
    let site = site_with(
        "<button onclick='fetch(`/price`).then(() => go.hidden = ++count.textContent < 3)'>+</button>
         <b id=count>0</b> <button id=go hidden onclick='send(count.textContent)'>Order</button>",
    );
    let workspace = Recorder::record(&site, |person| {
        for count in 1..=3 {
            person.click("+");
            person.waits_for(&format!("count.textContent == {count}"));
        }
        person.click("Order");
    });

    assert_lacks(workspace.steps(), "repeat_until");
}
