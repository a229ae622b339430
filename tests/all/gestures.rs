//! Each gesture is recorded as a readable step, and its replay sends the server what the person
//! did. The input comes from a [`Person`], and so from outside retread.

use crate::harness::*;

#[test]
fn every_native_control() {
    let site = Site::with(
        "<form method=post action=/save>
           <label>Name <input name=a></label>
           <label>Notes <textarea name=b></textarea></label>
           <label>Day <input type=date name=c></label>
           <label><input type=checkbox name=d checked> News</label>
           <label><input type=radio name=e value=x> Post</label>
           <button>Save</button>
         </form>",
    );
    let act = |person: &mut Person| {
        person.click("Name");
        person.types("Zoë ");
        person.composes("日本");
        person.click("Notes");
        person.types("a\nb");
        person.click("News");
        person.click("Post");
        person.click("Save");
    };
    let written = [
        "with: Zoë 日本",
        r#"with: "a\nb""#,
        r#"uncheck: checkbox "News""#,
        "changes: true",
    ];
    let posts = ["/save a=Zo%C3%AB+%E6%97%A5%E6%9C%AC&b=a%0D%0Ab&c=&e=x"];
    assert_replays(&site, act, &written, &posts);
}

#[test]
fn enter_in_a_field_is_one_step() {
    let act = |person: &mut Person| {
        person.click("Customer");
        person.types("Acme\n");
    };
    assert_replays(
        &Site::with(FORM),
        act,
        &["press: Enter"],
        &["/save customer=Acme"],
    );
}

#[test]
fn a_row_is_anchored_on_its_number() {
    let site = Site::with(&invoices(&["INV-1", "INV-2"], "Approve"));
    let act = |person: &mut Person| person.click_css("button[value=INV-2]");
    assert_replays(&site, act, &[r#"in: row "INV-2""#], &["/approve id=INV-2"]);
}

#[test]
fn a_hover_that_shows_a_button() {
    let site = site_with(
        "<style>li button { display: none } li:hover button { display: block }</style>
         <ul><li><span>Tools</span><button onclick='send(1)'>Sync</button></ul>",
    );
    let act = |person: &mut Person| {
        person.hover("Tools");
        person.click("Sync");
    };
    assert_replays(&site, act, &["hover:"], &["/did 1"]);
}

#[test]
fn a_menu_that_is_kept_outside_the_page_until_a_hover() {
    let site = site_with(
        "<style>
           li { position: relative; width: 90px }
           li div { position: absolute; left: 90px; top: -1000em }
           li:hover div { top: 0 }
         </style>
         <ul><li><span>Tools</span><div><button onclick='send(1)'>Sync</button></div></ul>",
    );
    let act = |person: &mut Person| {
        person.hover("Tools");
        person.click("Sync");
    };
    assert_replays(&site, act, &["hover:"], &["/did 1"]);
}

#[test]
fn an_icon_whose_class_is_swapped_under_the_pointer() {
    let site = site_with(
        "<style>i { display: inline-block; width: 30px; height: 30px; background: tan }</style>
         <div><i class='star dark'></i><i class='star dark'></i><i class='star dark'></i></div>
         <script>
           const stars = [...document.querySelectorAll('i')];
           stars.forEach((star, index) => {
             star.onclick = () => send(index + 1);
             star.onmouseenter = () =>
               stars.forEach((each, at) => each.className = at > index ? 'star dark' : 'star lit');
           });
         </script>",
    );
    let act = |person: &mut Person| {
        let second = person.corner_of("i:nth-child(2)").offset(12.0, 12.0);
        person.hover_at(second);
        person.click_at(second);
    };
    assert_replays(&site, act, &["i.star:nth-child(2)"], &["/did 2"]);
}

#[test]
fn a_click_on_the_ground_around_a_button_does_not_press_the_button() {
    let site = site_with(
        "<div style='padding: 30px; width: 60px' onclick='send(event.target.localName)'>
           <button style='width: 60px'>Send</button>
         </div>",
    );
    let act = |person: &mut Person| person.click_css("div");
    assert_replays(&site, act, &[], &["/did div"]);
}

#[test]
fn a_second_click_that_closes_a_fields_picker() {
    let site = site_with(
        "<input aria-label=Place readonly onclick='picker.hidden = !picker.hidden'>
         <ul id=picker role=listbox hidden style='position: absolute; padding: 60px; margin: 0; left: 0'
           ><li role=option>North</ul>
         <p><button onclick='send(picker.hidden)'>Move</button>",
    );
    let act = |person: &mut Person| {
        person.click_css("input");
        person.sees("North");
        person.click_css("input");
        person.click("Move");
    };
    assert_replays(&site, act, &[], &["/did true"]);
}

#[test]
fn a_click_between_two_lines_of_an_editor_comes_to_the_line_that_the_editor_chose() {
    let site = site_with(
        "<div id=note contenteditable style='font: 16px/20px monospace'><div>one</div><div>two</div></div>
         <button onclick='send(note.innerText)'>Save</button>
         <script>
           note.onmousedown = (event) => {
             event.preventDefault();
             const y = event.clientY - note.getBoundingClientRect().y;
             getSelection().collapse(note.children[y < 22 ? 0 : 1].firstChild, 3);
           };
         </script>",
    );
    let workspace = Recorder::record(&site, |person| {
        let between = person.corner_of("#note").offset(200.0, 21.0);
        person.click_at(between);
        person.types("!");
        person.click("Save");
        site.await_posts(1);
    });

    // The browser itself takes the press for one at the end of the text.
    assert_lacks(workspace.read(JOB), "caret: {  }");
    workspace.run().passed();
    assert_eq!(site.posts(), ["/did one!\ntwo"; 2]);
}

#[test]
fn a_value_that_tab_committed_is_taken_in_before_the_next_press() {
    let site = site_with(
        "<input aria-label=Guests onchange='guests = +this.value'><a href=#help>Help</a>
         <button onmousedown='send(guests - 1)'>Fewer</button>
         <script>let guests = 1</script>",
    );
    let act = |person: &mut Person| {
        person.click_css("input");
        person.types("3\t");
        person.click("Fewer");
    };
    assert_replays(&site, act, &[], &["/did 2"]);
}

#[test]
fn a_native_list_that_is_full_of_options() {
    let options: String = (1..20).map(|n| format!("<option>Right {n}")).collect();
    let site = site_with(&format!(
        "<select multiple aria-label=Rights style='width: 300px' onchange='send(this.value)'
           >{options}</select>"
    ));
    assert_replays(
        &site,
        |person| person.click("Right 2"),
        &[],
        &["/did Right 2"],
    );
}

#[test]
fn of_two_frames_in_one_place_the_upper_one_is_used() {
    let frame = |number| {
        format!(
            "<iframe title=Help style='position: fixed; top: 0; left: 0'
               srcdoc='<button onclick=\"parent.send({number})\">Ask</button>'></iframe>"
        )
    };
    let site = site_with(&format!(
        "{}{}<script>window.send = send</script>",
        frame(1),
        frame(2)
    ));

    Workspace::with_steps(&site, r#"- { click: button "Ask", frame: Help }"#)
        .run()
        .passed();

    assert_eq!(site.posts(), ["/did 2"]);
}

#[test]
fn a_stroke_that_adds_a_layer_to_its_drawing() {
    let site = site_with(
        "<style>canvas { position: absolute; left: 0; top: 0 }</style>
         <div id=layers><canvas></canvas><canvas></canvas></div>
         <script>
           const top_layer = layers.lastChild;
           top_layer.onmousedown = () => {
             layers.appendChild(document.createElement('canvas')).style.top = '200px';
           };
           top_layer.onmouseup = (event) => send([event.offsetX, event.offsetY]);
         </script>",
    );
    let act = |person: &mut Person| {
        let corner = person.corner_of("canvas");
        person.drag_between(corner.offset(20.0, 20.0), corner.offset(120.0, 90.0));
    };
    assert_replays(&site, act, &["drag:"], &["/did 120,90"]);
}

#[test]
fn a_double_click() {
    let site = site_with("<p ondblclick='send(1)'>Title</p>");
    let act = |person: &mut Person| person.double_click("Title");
    assert_replays(&site, act, &["double_click:"], &["/did 1"]);
}

#[test]
fn a_right_click() {
    let site = site_with("<p oncontextmenu='send(1); return false'>File</p>");
    let act = |person: &mut Person| person.right_click("File");
    assert_replays(&site, act, &["right_click:"], &["/did 1"]);
}

#[test]
fn a_shortcut() {
    let site =
        site_with("<script>onkeydown = (e) => e.ctrlKey && e.key == 'k' && send(1)</script>");
    let act = |person: &mut Person| person.press_control('k');
    assert_replays(&site, act, &["press: Control+K"], &["/did 1"]);
}

#[test]
fn a_drag() {
    let site = site_with(
        "<p draggable=true>Card</p>
         <h2 style='height:90px' ondragover='return false' ondrop='send(`dropped`)'>Done</h2>",
    );
    let act = |person: &mut Person| person.drag("Card", "Done");
    assert_replays(&site, act, &[r#"drag: text "Card""#], &["/did dropped"]);
}

#[test]
fn a_point_on_a_canvas() {
    let site = site_with("<canvas onclick='send(Math.round(event.offsetX / 10))'></canvas>");
    let act = |person: &mut Person| {
        let point = person.corner_of("canvas").offset(40.0, 20.0);
        person.click_at(point);
    };
    assert_replays(&site, act, &["at: [40, 20]"], &["/did 4"]);
}

#[test]
fn a_click_in_a_cross_site_frame() {
    let site = Site::empty();
    let inner = format!("{}/inner", site.other_address());
    site.page("/", &format!("<iframe title=Payment src={inner}></iframe>"));
    site.page(
        "/inner",
        &format!("{SEND}<button onclick=send(1)>Check</button>"),
    );

    let act = |person: &mut Person| person.click_in_frame(&inner, "button");
    assert_replays(&site, act, &["frame: Payment"], &["/did 1"]);
}

#[test]
fn a_click_in_a_closed_shadow_root() {
    let site = site_with(
        "<button onclick='textContent = `Started`'>Start</button><x-box></x-box>
         <script>
           customElements.define('x-box', class extends HTMLElement {
             constructor() {
               super();
               const root = this.attachShadow({ mode: 'closed' });
               root.innerHTML = '<button onclick=send(1)>Hidden</button>';
             }
           });
         </script>",
    );
    let workspace = Workspace::empty();
    let mut recorder = Recorder::start(&workspace, &site, &[&site.address, "--no-toolbar"]);

    // The recorder opens closed roots a moment after a page loads. It takes events in order, so it
    // has done that once a later step is in the file.
    recorder.person.click("Start");
    until("it is written", || workspace.steps().contains("Start"));
    recorder.person.click("Hidden");
    site.await_posts(1);
    recorder.stop();
    assert_contains(workspace.steps(), r#"button "Hidden""#);

    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.posts(), ["/did 1"; 2]);
}

#[test]
fn a_click_in_a_popup() {
    let site = Site::with("<a href=/popup target=_blank>Terms</a>");
    site.page(
        "/popup",
        &format!("{SEND}<h1>Terms</h1><button onclick=send(1)>Read</button>"),
    );

    let act = |person: &mut Person| {
        person.click("Terms");
        person.switch_to(&format!("{}/popup", site.address));
        person.click("Read");
    };
    assert_replays(&site, act, &[r#"click: button "Read""#], &["/did 1"]);
}

#[test]
fn dialogs_keep_their_answers() {
    let site =
        site_with("<button onclick='send(prompt(`Name?`) + confirm(`Share?`))'>Rename</button>");
    let act = |person: &mut Person| person.click_and_answer("Rename", &[Some("Plan"), None]);
    assert_replays(
        &site,
        act,
        &["dialog: [{ type: Plan }, dismiss]"],
        &["/did Planfalse"],
    );
}

#[test]
fn the_back_button_is_a_step() {
    let site = site_with("<a href=/help>Help</a><button onclick=send(1)>Rename</button>");
    site.page("/help", "<h1>Manual</h1>");

    let act = |person: &mut Person| {
        person.click("Help");
        person.sees("Manual");
        person.go_back();
        person.click("Rename");
    };
    assert_replays(&site, act, &["go: back"], &["/did 1"]);
}

#[test]
fn an_upload_keeps_its_path() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "receipt").unwrap();
    let site = site_with(
        "<input type=file hidden id=f onchange='send(this.files[0])'>
         <button onclick=f.click()>Attach</button>",
    );

    let act = |person: &mut Person| person.click_and_choose_file("Attach", file.path());
    assert_replays(
        &site,
        act,
        &[file.path().to_str().unwrap()],
        &["/did receipt"],
    );
}

#[test]
fn an_editor_that_hands_over_its_text_on_a_timer_is_saved_whole() {
    let page = |delay_ms: u32| {
        format!(
            "<form method=post action=/save>
               <div contenteditable aria-label=Body id=editor></div>
               <input type=hidden name=body id=mirror><button>Save</button>
             </form>
             <script>
               let timer;
               editor.oninput = () => {{
                 clearTimeout(timer);
                 timer = setTimeout(() => mirror.value = editor.innerText, {delay_ms});
               }};
             </script>"
        )
    };
    let site = Site::with(&page(0));
    let workspace = Recorder::record(&site, |person| {
        person.click("Body");
        person.types("Hello");
        person.waits_for("mirror.value == 'Hello'");
        person.click("Save");
        person.sees("Saved");
    });

    site.page("/", &page(500));
    workspace.run().passed();
    assert_eq!(site.posts(), ["/save body=Hello"; 2]);
}

#[test]
fn a_list_that_shows_its_choice_in_a_mock_textbox_is_opened() {
    let site = site_with(
        "<span role=combobox aria-label=Country onclick='q.hidden = false; q.focus()'>
           <span role=textbox>None yet</span>
         </span>
         <input hidden id=q aria-label=Filter onchange=send(this.value)>",
    );
    let act = |person: &mut Person| {
        person.click("None yet");
        person.types("Peru\n");
    };
    assert_replays(
        &site,
        act,
        &[r#"click: combobox "Country""#],
        &["/did Peru"],
    );
}

#[test]
fn a_menu_that_a_word_in_a_cell_opens_elsewhere_on_hover() {
    let site = site_with(
        "<table><tr><td>A-1<td style='padding: 30px'><a onmouseenter='show(this)'>More</a></table>
         <script>
           function show(word) {
             const { left, bottom } = word.getBoundingClientRect();
             const style = `position: absolute; margin: 0; left: ${left}px; top: ${bottom + 4}px`;
             document.body.insertAdjacentHTML('beforeend',
               `<ul role=menu style='${style}'><li role=menuitem onclick='send(1)'>Add note</ul>`);
           }
         </script>",
    );
    let act = |person: &mut Person| {
        person.hover("More");
        person.click("Add note");
    };
    assert_replays(&site, act, &[r#"hover: text "More""#], &["/did 1"]);
}

#[test]
fn a_scripted_switch_around_a_hidden_native_one_is_one_control() {
    let site = site_with(
        "<span role=switch aria-checked=false aria-label=Parking
           onclick='event.preventDefault(); this.ariaChecked = true; send(1)'>
           <label><input type=checkbox role=switch hidden>Parking</label>
         </span>",
    );
    let act = |person: &mut Person| person.click("Parking");
    assert_replays(&site, act, &[r#"check: switch "Parking""#], &["/did 1"]);
}

#[test]
fn an_editor_in_a_frame_that_the_page_wrote() {
    let site = site_with(
        "<iframe id=f title=Text></iframe>
         <button onclick='send(text.body.innerText.trim())'>Save</button>
         <script>
           text = f.contentDocument;
           text.open();
           text.write('<body contenteditable role=textbox style=height:90px>');
           text.close();
         </script>",
    );
    let act = |person: &mut Person| {
        person.click_css("iframe");
        person.types("Hi");
        person.click("Save");
    };
    assert_replays(&site, act, &["with: Hi"], &["/did Hi"]);
}

#[test]
fn a_cell_that_holds_a_figure_is_known_by_its_column() {
    let page = |stock: u32| {
        format!(
            "{SEND}<table>
               <tr><th>Item<th>Stock
               <tr><td>Nut<td>5
               <tr><td>Bolt<td onclick='send(1)'>{stock}
             </table>"
        )
    };
    let site = Site::with(&page(7));
    let workspace = Recorder::record(&site, |person| {
        person.click("7");
        site.await_posts(1);
    });

    site.page("/", &page(9));
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.posts().len(), 2);
}

#[test]
fn a_key_that_turns_text_into_a_tag_is_a_step() {
    let site = site_with(
        "<input aria-label=Tags oninput='if (value.endsWith(`,`)) { tags += value; value = `` }'>
         <button onclick='send(tags)'>Save</button>
         <script>tags = ''</script>",
    );
    let act = |person: &mut Person| {
        person.click("Tags");
        person.types("red,blue,");
        person.click("Save");
    };
    assert_replays(
        &site,
        act,
        &["with: red", "with: blue"],
        &["/did red,blue,"],
    );
}

#[test]
fn an_announcement_is_not_the_name_of_the_field_below_it() {
    let site = site_with(
        "<div aria-live=polite id=said></div>
         <div contenteditable id=e onfocus='said.textContent = `Editing`'>x</div>
         <button onclick='send(e.textContent)'>Save</button>",
    );
    let act = |person: &mut Person| {
        let after_the_text = person.corner_of("#e").offset(200.0, 8.0);
        person.click_at(after_the_text);
        person.types("y");
        person.click("Save");
    };
    assert_replays(&site, act, &["type: textbox\n"], &["/did xy"]);
}

#[test]
fn what_is_copied_and_pasted_is_read_afresh_on_each_run() {
    let page = |code: &str| {
        format!(
            "{SEND}<p id=p>Your code is <b>{code}</b></p>
             <input aria-label=Code id=c><button onclick='send(c.value)'>Go</button>"
        )
    };
    let site = Site::with(&page("48213"));
    let workspace = Recorder::record(&site, |person| {
        person.double_click("48213");
        person.press_control('c');
        person.click("Code");
        person.press_control('v');
        person.waits_for("c.value");
        person.click("Go");
        site.await_posts(1);
    });

    site.page("/", &page("90577"));
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(
        site.posts(),
        ["/did 48213", "/did 90577"],
        "{}",
        workspace.steps()
    );
}
