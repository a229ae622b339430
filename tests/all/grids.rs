//! Rows that are not one element each, and tables that are no lists.

use crate::harness::*;

/// A list whose tick boxes are in one table, and whose names are in another that touches it.
fn two_panes(names: &[&str]) -> String {
    let pane = |cell: &dyn Fn(&str) -> String| {
        let rows: String = names
            .iter()
            .map(|name| format!("<tr style='height: 40px'><td>{}", cell(name)))
            .collect();
        format!("<table style='border-spacing: 0'>{rows}</table>")
    };
    let ticks = pane(&|name| format!("<input type=checkbox onchange=\"send('{name}')\">"));
    format!(
        "{SEND}<div style='display: flex'>{ticks}{}</div>",
        pane(&str::to_owned)
    )
}

#[test]
fn a_tick_box_is_known_by_the_name_in_the_other_pane() {
    let site = Site::with(&two_panes(&["scratch", "ledger"]));
    let workspace = Recorder::record(&site, |person| person.click_css("input"));
    assert_contains(workspace.steps(), r#"in: row "scratch""#);

    site.page("/", &two_panes(&["ledger", "payroll", "scratch"]));
    workspace.run().passed();

    assert_eq!(site.posts(), ["/did scratch"; 2]);
}

#[test]
fn a_grid_in_two_panes_is_read_as_one() {
    let pane = |heading: &str, cells: [&str; 2]| {
        let row = |role: &str, text: &str| format!("<div role=row><b role={role}>{text}</b></div>");
        let rows = cells.map(|text| row("gridcell", text)).concat();
        format!(
            "<div role=rowgroup>{}{rows}</div>",
            row("columnheader", heading)
        )
    };
    let panes = pane("Lot", ["A", "B"]) + &pane("Shelf", ["7", "9"]);
    let site = Site::with(&format!(
        "<div role=grid style='display: flex'>{panes}</div>"
    ));

    let report = Workspace::with_steps(&site, "- { read: grid, as: lots }")
        .run()
        .passed();

    let lots = serde_json::json!([{ "Lot": "A", "Shelf": "7" }, { "Lot": "B", "Shelf": "9" }]);
    assert_eq!(report["outputs"]["lots"], lots);
}

/// A grid of twenty columns that draws the four in view. Each of its figures is `figure`.
fn wide_grid(names: &str, figure: u32) -> String {
    format!(
        "{SEND}<style>[role=row] {{ position: relative; height: 40px; width: 2000px }}
           [aria-colindex] {{ position: absolute; width: 100px; height: 40px }}</style>
         <div role=grid id=grid style='width: 400px; overflow: auto'></div>
         <script>
           const rows = ['Name', ...{names}].map((name, index) => {{
             const row = Object.assign(document.createElement('div'), {{ role: 'row', name }});
             row.ariaRowIndex = index + 1;
             return grid.appendChild(row);
           }});
           function draw() {{
             const first = Math.floor(grid.scrollLeft / 100);
             rows.forEach((row, index) => row.innerHTML = [0, 1, 2, 3].map((step) => {{
               const column = first + step;
               const text = !column ? row.name : index ? {figure} : `Week ${{column}}`;
               return `<div role=${{index ? 'gridcell' : 'columnheader'}} aria-colindex=${{column + 1}}
                 style='left: ${{column * 100}}px' onclick='send(\"${{row.name}} ${{column}}\")'>${{text}}</div>`;
             }}).join(''));
           }}
           (grid.onscroll = draw)();
         </script>"
    )
}

#[test]
fn a_cell_is_known_by_a_name_and_a_column_that_are_never_drawn_together() {
    let site = Site::with(&wide_grid("['Ada', 'Bo']", 5));
    let workspace = Recorder::record(&site, |person| {
        person.scroll_sideways("Ada", 1000.0);
        person.sees("Week 11");
        person.click_css("[aria-rowindex='3'] [aria-colindex='12']");
    });
    assert_contains(
        workspace.steps(),
        "click: column \"Week 11\"\n    in: row \"Bo\"",
    );

    site.page("/", &wide_grid("['Bo', 'Cy', 'Ada']", 8));
    workspace.run().passed();

    assert_eq!(site.posts(), ["/did Bo 11"; 2]);
}

#[test]
fn the_rows_of_a_layout_are_no_anchors() {
    let site = Site::with(
        "<table><tr><td>Signed in as Pat<td><form method=post action=/save><table>
           <tr><th>Title<td><input name=title>
           <tr><th>Note<td><input name=note>
           <tr><td>Required fields are bold<td><button>Save</button>
         </table></form></table>",
    );
    let workspace = Recorder::record(&site, |person| {
        person.click_css("[name=title]");
        person.types("Jam");
        person.click("Save");
    });

    let steps = workspace.steps();
    assert_contains(&steps, r#"fill: textbox "Title""#);
    assert_lacks(&steps, "in: row");
}

#[test]
fn unlike_rows_that_each_hold_a_part_of_the_page_are_no_anchors() {
    let site = Site::with(
        "<table><tr><td>Logo<td><h2>Tickets</h2>
           <tr><td colspan=2><form method=post action=/save>
             <table><tr><th>Title<td><input name=title><tr><th>Note<td><input name=note></table>
             <p>Created by Pat</p><button>Save</button>
           </form>
         </table>",
    );
    let workspace = Recorder::record(&site, |person| {
        person.click_css("[name=title]");
        person.types("Jam");
        person.click("Save");
    });
    assert_lacks(workspace.steps(), "in: row");
}

#[test]
fn two_tables_that_touch_are_not_one_for_that() {
    let table = |names: [&str; 2], button: &str| {
        let row = |name| {
            format!("<tr><td>{name}<td><button onclick=\"send('{name}')\">{button}</button>")
        };
        format!(
            "<table style='border-spacing: 0'>{}</table>",
            names.map(row).concat()
        )
    };
    let both = table(["Ann", "Cy"], "Add") + &table(["Bo", "Di"], "Remove");
    let site = site_with(&format!("<div style='display: flex'>{both}</div>"));
    let steps = r#"- { click: button "Remove", in: row "Ann", timeout: 1s }"#;

    Workspace::with_steps(&site, steps)
        .run()
        .failed("target_gone");

    assert_eq!(site.posts(), [""; 0]);
}
