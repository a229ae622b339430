//! Each gesture is recorded as a readable step, and its replay sends the server what the person did.

use crate::harness::*;

pub const SEND: &str =
    "<script>const send = (body) => fetch('/did', { method: 'POST', body })</script>";

#[track_caller]
fn repeats(site: &Site, script: &str, written: &[&str], posts: &[&str]) {
    let workspace = Workspace::played(site, script);
    assert_eq!(site.take_posts(), posts, "while recording");
    let steps = workspace.steps();
    assert!(written.iter().all(|line| steps.contains(line)), "{steps}");
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.take_posts(), posts, "{steps}");
}

#[test]
fn every_native_control() {
    let site = Site::with(
        "<form method=post action=/save><label>Name <input name=a></label><label>Notes <textarea name=b></textarea></label>
        <label>Day <input type=date name=c></label><label><input type=checkbox name=d checked> News</label>
        <label><input type=radio name=e value=x> Post</label><button>Save</button></form>",
    );
    let script = "- { fill: textbox \"Name\", with: Zoë 日本 }\n- { type: textbox \"Notes\", with: \"a\\nb\" }\n- uncheck: checkbox \"News\"\n- check: radio \"Post\"\n- click: button \"Save\"";
    let written = [
        "with: Zoë 日本",
        "with: \"a\\nb\"",
        "uncheck: checkbox \"News\"",
        "changes: true",
    ];
    repeats(
        &site,
        script,
        &written,
        &["/save a=Zo%C3%AB+%E6%97%A5%E6%9C%AC&b=a%0D%0Ab&c=&e=x"],
    );
}

#[test]
fn enter_in_a_field_is_one_step() {
    repeats(
        &Site::with(FORM),
        "- { fill: textbox, with: Acme }\n- { press: Enter, on: textbox }",
        &["press: Enter"],
        &["/save customer=Acme"],
    );
}

#[test]
fn a_row_is_anchored_on_its_number() {
    let site = Site::with(&invoices(&["INV-1", "INV-2"], "Approve"));
    repeats(
        &site,
        "- { click: button \"Approve\", in: row \"INV-2\" }",
        &["in: row \"INV-2\""],
        &["/approve id=INV-2"],
    );
}

#[test]
fn hover_double_click_right_click_and_a_shortcut() {
    let site = Site::with(&format!(
        "{SEND}<style>li button {{ display: none }} li:hover button {{ display: block }}</style><ul><li><span>Tools</span><button onclick='send(1)'>Sync</button></ul>
        <p ondblclick='send(2)'>Title</p><p oncontextmenu='send(3); return false'>File</p><script>onkeydown = (e) => e.ctrlKey && e.key == 'k' && send(4)</script>"
    ));
    let script = "- hover: text \"Tools\"\n- click: button \"Sync\"\n- double_click: text \"Title\"\n- right_click: text \"File\"\n- press: Control+K";
    repeats(
        &site,
        script,
        &[
            "hover:",
            "double_click:",
            "right_click:",
            "press: Control+K",
        ],
        &["/did 1", "/did 2", "/did 3", "/did 4"],
    );
}

#[test]
fn a_drag_and_a_point_on_a_canvas() {
    let site = Site::with(&format!(
        "{SEND}<p draggable=true>Card</p><h2 style='height:90px' ondragover='return false' ondrop='send(`dropped`)'>Done</h2>
        <canvas onclick='send(Math.round(event.offsetX / 10))'></canvas>"
    ));
    let script =
        "- { drag: text \"Card\", to: heading \"Done\" }\n- { click: canvas, at: [40, 20] }";
    repeats(
        &site,
        script,
        &["drag: text \"Card\"", "at: [40, 20]"],
        &["/did dropped", "/did 4"],
    );
}

#[test]
fn a_cross_site_frame_a_closed_shadow_root_and_a_popup() {
    let site = Site::empty();
    site.page("/", &format!(
        "{SEND}<iframe title=Payment src={}/inner></iframe><x-box></x-box><a href=/popup target=_blank>Terms</a><script>
        customElements.define('x-box', class extends HTMLElement {{ constructor() {{ super(); this.attachShadow({{ mode: 'closed' }}).innerHTML = '<button onclick=send(2)>Hidden</button>' }} }})</script>",
        site.other_address()
    ));
    site.page(
        "/inner",
        &format!("{SEND}<button onclick=send(1)>Check</button>"),
    );
    site.page(
        "/popup",
        &format!("{SEND}<h1>Terms</h1><button onclick=send(3)>Read</button>"),
    );
    let script = "- click: button \"Check\"\n- click: button \"Hidden\"\n- click: link \"Terms\"\n- click: button \"Read\"";
    repeats(
        &site,
        script,
        &["frame: Payment", "button \"Hidden\""],
        &["/did 1", "/did 2", "/did 3"],
    );
}

#[test]
fn dialogs_keep_their_answers_and_back_is_a_step() {
    let site = Site::with(&format!(
        "{SEND}<a href=/help>Help</a><button onclick='send(prompt(`Name?`) + confirm(`Share?`))'>Rename</button>"
    ));
    site.page("/help", "<h1>Help</h1>");
    let script = "- click: link \"Help\"\n- go: back\n- { click: button \"Rename\", dialog: [{ type: Plan }, dismiss] }";
    repeats(
        &site,
        script,
        &["go: back", "dialog: [{ type: Plan }, dismiss]"],
        &["/did Planfalse"],
    );
}

#[test]
fn an_upload_keeps_its_path() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "receipt").unwrap();
    let site = Site::with(&format!(
        "{SEND}<input type=file hidden id=f onchange='send(this.files[0])'><button onclick=f.click()>Attach</button>"
    ));
    let path = file.path().to_str().unwrap();
    repeats(
        &site,
        &format!("- {{ upload: button \"Attach\", with: {path} }}"),
        &[path],
        &["/did receipt"],
    );
}

#[test]
fn an_editor_that_hands_over_its_text_on_a_timer_is_saved_whole() {
    let page = |ms: u32| {
        format!(
        "<form method=post action=/save><div contenteditable aria-label=Body id=e></div><input type=hidden name=body id=h><button>Save</button></form>
        <script>let timer; e.oninput = () => {{ clearTimeout(timer); timer = setTimeout(() => h.value = e.innerText, {ms}) }}</script>"
    )
    };
    let site = Site::with(&page(0));
    let workspace = Workspace::played(
        &site,
        "- { type: textbox \"Body\", with: Hello }\n- click: button \"Save\"",
    );
    site.page("/", &page(500));
    workspace.run().passed();
    assert_eq!(site.posts(), ["/save body=Hello"; 2]);
}

#[test]
fn a_list_that_shows_its_choice_in_a_mock_textbox_is_opened() {
    let site = Site::with(&format!(
        "{SEND}<span role=combobox aria-label=Country onclick='q.hidden = false; q.focus()'><span role=textbox>None yet</span></span>
        <input hidden id=q aria-label=Filter onchange=send(this.value)>"
    ));
    let script =
        "- click: text \"None yet\"\n- { fill: textbox \"Filter\", with: Peru }\n- press: Enter";
    repeats(
        &site,
        script,
        &["click: combobox \"Country\""],
        &["/did Peru"],
    );
}

#[test]
fn a_menu_that_a_word_in_a_cell_opens_elsewhere_on_hover() {
    let site = Site::with(&format!(
        "{SEND}<table><tr><td>A-1<td style='padding: 30px'><a onmouseenter='show(this)'>More</a></table>
        <script>function show(word) {{
          const {{ left, bottom }} = word.getBoundingClientRect();
          document.body.insertAdjacentHTML('beforeend', `<ul role=menu style='position: absolute; margin: 0; left: ${{left}}px; top: ${{bottom + 4}}px'><li role=menuitem onclick='send(1)'>Add note</ul>`);
        }}</script>"
    ));
    repeats(
        &site,
        "- hover: text \"More\"\n- click: menuitem \"Add note\"",
        &["hover: text \"More\""],
        &["/did 1"],
    );
}

#[test]
fn a_scripted_switch_around_a_hidden_native_one_is_one_control() {
    let site = Site::with(&format!(
        "{SEND}<span role=switch aria-checked=false aria-label=Parking onclick='event.preventDefault(); this.ariaChecked = true; send(1)'>
        <label><input type=checkbox role=switch hidden>Parking</label></span>"
    ));
    repeats(
        &site,
        "- click: switch \"Parking\"",
        &["check: switch \"Parking\""],
        &["/did 1"],
    );
}

#[test]
fn an_editor_in_a_frame_that_the_page_wrote() {
    let site = Site::with(&format!(
        "{SEND}<iframe id=f title=Text></iframe><button onclick='send(text.body.innerText.trim())'>Save</button>
        <script>text = f.contentDocument; text.open(); text.write('<body contenteditable role=textbox style=height:90px>'); text.close()</script>"
    ));
    repeats(
        &site,
        "- { type: textbox, with: Hi }\n- click: button",
        &["with: Hi"],
        &["/did Hi"],
    );
}

#[test]
fn a_cell_that_holds_a_figure_is_known_by_its_column() {
    let page = |stock| {
        format!(
            "{SEND}<table><tr><th>Item<th>Stock<tr><td>Nut<td>5<tr><td>Bolt<td onclick='send(1)'>{stock}</table>"
        )
    };
    let site = Site::with(&page(7));
    let workspace = Workspace::played(&site, "- click: cell \"7\"");
    site.page("/", &page(9));
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.posts().len(), 2);
}

#[test]
fn a_key_that_turns_text_into_a_tag_is_a_step() {
    let site = Site::with(&format!(
        "{SEND}<input aria-label=Tags oninput=\"if (value.endsWith(',')) {{ tags += value; value = '' }}\">
        <button onclick='send(tags)'>Save</button><script>tags = ''</script>"
    ));
    repeats(
        &site,
        "- { type: textbox, with: 'red,blue,' }\n- click: button",
        &["with: red", "with: blue"],
        &["/did red,blue,"],
    );
}

#[test]
fn an_announcement_is_not_the_name_of_the_field_below_it() {
    let site = Site::with(&format!(
        "{SEND}<div aria-live=polite id=said></div><div contenteditable id=e onfocus=\"said.textContent = 'Editing'\">x</div>
        <button onclick='send(e.textContent)'>Save</button>"
    ));
    repeats(
        &site,
        "- click: textbox\n- { type: textbox, with: y }\n- click: button",
        &["type: textbox\n"],
        &["/did xy"],
    );
}

#[test]
fn what_is_copied_and_pasted_is_read_afresh_on_each_run() {
    let page = |code: &str| {
        format!(
            "{SEND}<p id=p>Your code is <b>{code}</b></p><input aria-label=Code id=c><button onclick='send(c.value)'>Go</button>"
        )
    };
    let site = Site::with(&page("48213"));
    let script = "- double_click: css \"b\"\n- press: Control+C\n- click: textbox\n- press: Control+V\n- click: button";
    let workspace = Workspace::played(&site, script);
    site.page("/", &page("90577"));
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(
        site.posts(),
        ["/did 48213", "/did 90577"],
        "{}",
        workspace.steps()
    );
}
