//! Targets that are no plain controls: things in drawings, parts of an item, and names that have
//! live parts.

use crate::harness::*;

/// A diagram with a node for each name, from the top down. Each has a port at its right.
fn diagram(names: &[&str]) -> String {
    let node = |(place, name): (usize, &&str)| {
        format!(
            "<g transform='translate(20 {})'>
               <rect width=140 height=30 fill=tan onclick=\"send('open {name}')\"/>
               <text x=10 y=20 pointer-events=none>{name}</text>
               <rect class=port x=140 y=2 width=26 height=26 onclick=\"send('wire {name}')\"/>
             </g>",
            20 + 50 * place
        )
    };
    let nodes: String = names.iter().enumerate().map(node).collect();
    format!("{SEND}<svg width=400 height=300><rect width=400 height=300 fill=white />{nodes}</svg>")
}

#[test]
fn a_diagrams_node_is_known_by_its_label_wherever_it_is_drawn() {
    let site = Site::with(&diagram(&["Pump", "Valve"]));
    let workspace = Recorder::record(&site, |person| person.click("Valve"));
    assert_contains(workspace.steps(), r#"click: text "Valve""#);

    site.page("/", &diagram(&["Valve", "Tank", "Pump"]));
    workspace.run().passed();

    assert_eq!(site.posts(), ["/did open Valve"; 2]);
}

#[test]
fn a_nodes_port_is_pressed_and_not_its_middle() {
    let site = Site::with(&diagram(&["Pump", "Valve"]));
    let workspace = Recorder::record(&site, |person| person.click_css(".port"));

    site.page("/", &diagram(&["Valve", "Pump"]));
    workspace.run().passed();

    assert_eq!(site.posts(), ["/did wire Pump"; 2]);
}

#[test]
fn a_shape_is_known_by_a_label_in_another_layer() {
    let site = site_with(
        "<svg width=400 height=200>
           <g><rect width=100 height=50 onclick='send(1)'/>
              <rect id=b x=150 width=100 height=50 onclick='send(2)'/></g>
           <g pointer-events=none><text x=30 y=35>Hall</text><text x=180 y=35>Yard</text></g>
         </svg>",
    );
    let act = |person: &mut Person| person.click_css("#b");
    assert_replays(&site, act, &[r#"click: text "Yard""#], &["/did 2"]);
}

#[test]
fn a_shape_is_pressed_where_it_is_and_not_in_the_middle_of_its_box() {
    let site = site_with(
        "<svg width=400 height=300>
           <path d='M0 0 H200 V40 H40 V200 H0 Z' onclick='send(1)'><title>Coast</title></path>
           <rect x=50 y=50 width=120 height=120 onclick='send(2)'/>
         </svg>",
    );
    let act = |person: &mut Person| person.click_css("path");
    assert_replays(&site, act, &[r#"click: text "Coast""#], &["/did 1"]);
}

#[test]
fn an_area_of_an_image_map() {
    let site = site_with(
        "<img usemap=#m width=300 height=100 src='data:image/svg+xml,<svg xmlns=\"http://www.w3.org/2000/svg\"/>'>
         <map name=m>
           <area shape=circle coords=15,15,15 alt=North href='javascript:void send(1)'>
           <area shape=default alt=Rest href='javascript:void send(2)'>
         </map>",
    );
    let act = |person: &mut Person| person.click_css("img");
    assert_replays(&site, act, &[r#"click: link "North""#], &["/did 1"]);
}

#[test]
fn a_nameless_icon_in_an_item_is_pressed_and_not_the_items_middle() {
    let site = site_with(
        "<ul role=tree><li role=treeitem onclick='send(event.target.className || `select`)'>
           <i class=unfold style='display: inline-block; width: 24px; height: 24px'></i> Archive
         </ul>",
    );
    let act = |person: &mut Person| person.click_css(".unfold");
    assert_replays(&site, act, &[r#"treeitem "Archive""#], &["/did unfold"]);
}

#[test]
fn suggestions_and_links_in_a_label_are_no_part_of_the_fields_name() {
    let site = site_with(
        "<label>Payee <a href=/help>What is this?</a>
           <input onfocus='list.hidden = false' onchange='send(value)'>
           <ul id=list hidden><li>Acme Ltd<li>Opening</ul>
         </label>",
    );
    let act = |person: &mut Person| {
        person.click_css("input");
        person.types("Cedar\n");
    };
    assert_replays(&site, act, &[r#"fill: textbox "Payee""#], &["/did Cedar"]);
}

#[test]
fn a_number_on_a_badge_is_no_part_of_a_name() {
    let page = |count: u32| {
        format!(
            "{SEND}<button onclick='send(1)'>
               <b style='background: red; border-radius: 9px'>{count}</b> Inbox</button>"
        )
    };
    let site = Site::with(&page(3));
    let workspace = Recorder::record(&site, |person| person.click_css("button"));

    site.page("/", &page(12));

    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.posts(), ["/did 1"; 2]);
}

#[test]
fn fields_may_be_named_like_the_properties_of_their_form() {
    let names = "children matches closest labels parentNode parentElement childNodes localName \
                 textContent";
    let hidden = |name| format!("<input type=hidden name={name} disabled>");
    let site = Site::with(&form_with(
        &names.split(' ').map(hidden).collect::<String>(),
    ));
    let act = |person: &mut Person| {
        person.click("Customer");
        person.types("Acme");
        person.click("Save");
    };
    assert_replays(&site, act, &["with: Acme"], &["/save customer=Acme"]);
}

#[test]
fn a_window_that_its_opener_writes_and_writes_again() {
    let site = site_with(
        "<button onclick='show(1)'>Calendar</button>
         <script>
           function show(month) {
             const { document } = (window.popup ??= open('', '', 'width=300,height=200'));
             document.open();
             document.write(`<p>Month ${month}</p>
               <button onclick='opener.show(${month + 1})'>Later</button>
               <button onclick='opener.pick(${month})'>Take</button>`);
             document.close();
           }
           function pick(month) { popup.close(); send(month); }
         </script>",
    );
    let steps = r#"- click: button "Calendar"
- click: button "Later"
- expect: text "Month 2"
- click: button "Take""#;

    Workspace::with_steps(&site, steps).run().passed();

    assert_eq!(site.posts(), ["/did 2"]);
}

#[test]
fn a_name_outlasts_a_script_that_takes_the_title_away_on_hover() {
    let site = site_with(
        "<input type=checkbox title='Check all' onmouseover='title = ``' onchange='send(1)'>",
    );
    let act = |person: &mut Person| person.click("Check all");
    assert_replays(&site, act, &[r#"check: checkbox "Check all""#], &["/did 1"]);
}

#[test]
fn a_twin_is_counted_among_those_that_nothing_else_tells_from_it() {
    let site = site_with(
        "<button onclick='send(0)'>Pick</button>
         <dialog open><button onclick='send(1)'>Pick</button>
           <button onclick='send(2)'>Pick</button></dialog>",
    );
    let act = |person: &mut Person| person.click_css("dialog button + button");
    assert_replays(&site, act, &[r#"click: button "Pick""#], &["/did 2"]);
}

#[test]
fn twins_in_a_row_are_counted_there() {
    let buttons =
        |row| format!("<button>Pick</button> <button onclick='send({row})'>Pick</button>");
    let site = site_with(&format!(
        "<table><tr><th>Name<th><tr><td>Ada<td>{}<tr><td>Bo<td id=bo>{}</table>",
        buttons(1),
        buttons(2)
    ));
    let act = |person: &mut Person| person.click_css("#bo button + button");
    assert_replays(&site, act, &[r#"in: row "Bo""#], &["/did 2"]);
}

#[test]
fn an_icon_whose_label_shows_only_under_the_pointer() {
    let site = site_with(
        "<style>span { display: none } button:hover > span { display: inline }</style>
         <button title='Edit [e]' onclick='send(1)' style='padding: 20px'><span>Edit</span></button>",
    );
    let act = |person: &mut Person| person.click_css("button");
    assert_replays(&site, act, &[r#"click: button "Edit""#], &["/did 1"]);
}

#[test]
fn twins_in_a_row_are_counted_there_on_a_page_with_many_more() {
    let row = |number| {
        format!(
            "<tr><td>Item {number}<td id=cell{number}><button>Pick</button>
             <button onclick='send({number})'>Pick</button>"
        )
    };
    let table = |last| {
        let rows: String = (1..=last).map(row).collect();
        format!("{SEND}<table><tr><th>Name<th>{rows}</table>")
    };
    let site = Site::with(&table(12));
    let workspace = Recorder::record(&site, |person| person.click_css("#cell12 button + button"));

    site.page("/", &table(13));
    workspace.run().passed();

    assert_eq!(site.posts(), ["/did 12", "/did 12"]);
}

#[test]
fn a_twin_in_a_named_container_is_found_however_many_others_there_are() {
    let page = |saved: usize| {
        let line = |id| format!("<p><span onclick='send(`{id}`)'>Categorize</span></p>");
        let (saved, new) = (line("saved").repeat(saved), line("new"));
        format!("{SEND}<div>{saved}</div><div data-testid=new-entry>{new}</div>")
    };
    let site = Site::with(&page(2));
    let workspace = Recorder::record(&site, |person| person.click_css("[data-testid] span"));

    site.page("/", &page(3));
    workspace.run().passed();

    assert_eq!(site.posts(), ["/did new", "/did new"]);
}

#[test]
fn an_unseen_copy_that_keeps_room_for_bold_type_is_no_part_of_a_name() {
    let site = site_with(
        "<style>b::before { content: 'Issues'; display: block; height: 0; visibility: hidden }</style>
         <button onclick='send(1)'><b>Issues</b></button>",
    );
    let act = |person: &mut Person| person.click_css("button");
    assert_replays(&site, act, &[r#"click: button "Issues""#], &["/did 1"]);
}

#[test]
fn a_menu_that_opens_under_a_transparent_control() {
    let site = site_with(
        "<style>
           nav { position: relative; width: 80px } ul { visibility: hidden; position: absolute; margin: 0 }
           input { position: absolute; opacity: 0; width: 100%; height: 100%; margin: 0 }
           nav:hover ul { visibility: visible }
         </style>
         <nav><input type=checkbox role=button aria-label=More>More
           <ul><li><button onclick='send(1)'>Move</button></ul></nav>",
    );
    let act = |person: &mut Person| {
        person.hover("More");
        person.click("Move");
    };
    assert_replays(&site, act, &[r#"hover: button "More""#], &["/did 1"]);
}
