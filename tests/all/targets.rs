//! Which element a written target means, where Rust decides from what the page reports.

use crate::harness::*;

const APPROVE_1041: &str = r#"- { click: button "Approve", in: row "1041" }"#;

/// A table with these first cells, whose buttons post their row's index.
fn orders(cells: &[&str]) -> Site {
    let row =
        |(index, cell)| format!("<tr><td>{cell}<td><button onclick=send({index})>Approve</button>");
    let rows: String = cells.iter().enumerate().map(row).collect();
    Site::with(&format!("{SEND}<table>{rows}</table>"))
}

#[test]
fn an_anchor_names_the_row_whose_cell_is_decorated_like_all_others() {
    let site = orders(&["Order #11041", "Order #1041", "Order #1042"]);

    Workspace::with_steps(&site, APPROVE_1041).run().passed();

    assert_eq!(site.posts(), ["/did 1"]);
}

#[test]
fn an_anchor_does_not_name_a_row_whose_decoration_is_its_own() {
    let site = orders(&["1040", "Credit 1041", "1042"]);

    let workspace = Workspace::with_steps(&site, APPROVE_1041).with_short_timeout();
    workspace.run().failed("target_gone");

    assert!(site.posts().is_empty());
}

#[test]
fn a_decorated_row_is_not_taken_for_absent() {
    let site = orders(&["Order #1041", "Order #1042"]);

    let workspace = Workspace::with_steps(&site, r#"- { expect: row "1041", count: 1 }"#);

    workspace.run().passed();
}

#[test]
fn an_option_is_chosen_whatever_its_count_has_become() {
    let site = Site::with(&form_with(
        "<label>State <select name=state>
           <option value=all>All (40)
           <option value=held disabled>Open
           <option value=open>Open (13)
         </select></label>",
    ));
    let steps = r#"
        - { select: combobox "State", with: Open (12) }
        - click: button "Save"
        "#;

    Workspace::with_steps(&site, steps).run().passed();

    assert_eq!(site.posts(), ["/save customer=&state=open"]);
}

#[test]
fn a_selector_that_does_not_parse_is_the_routines_fault() {
    let site = Site::with(FORM);

    for target in [r#"css "button[""#, r#"xpath "//button[""#] {
        let workspace = Workspace::with_steps(&site, &format!("- click: '{target}'"));
        workspace.run().failed("invalid_routine");
    }
}

#[test]
fn a_later_anchor_may_be_decorated_too() {
    let site = orders(&["Acme<td>No. 1040", "Birch<td>No. 1041", "Acme<td>No. 1041"]);
    let steps = r#"- { click: button "Approve", in: row "Acme" and "1041" }"#;

    Workspace::with_steps(&site, steps).run().passed();

    assert_eq!(site.posts(), ["/did 2"]);
}

#[test]
fn a_hand_written_selector_is_not_tied_to_what_it_matched_before() {
    let page = |name: &str| format!("{SEND}<ul><li onclick='send(1)'>{name}</li></ul>");
    let site = Site::with(&page("Boiler"));
    let workspace = Workspace::with_steps(&site, r#"- click: css "li""#);
    workspace.run().passed();

    site.page("/", &page("Office"));

    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.posts(), ["/did 1"; 2]);
}

#[test]
fn a_checkbox_that_only_styles_draw_is_ticked() {
    let site = Site::with(
        "<style>
           label { position: relative; display: inline-block; padding-left: 25px }
           label::before { content: ''; position: absolute; left: 0; top: 0; width: 15px; height: 15px }
         </style>
         <form method=post action=/save>
           <p><input type=checkbox hidden id=paid name=paid aria-label=Paid><label for=paid></label>
           <p><button>Save</button>
         </form>",
    );
    let steps = r#"
        - check: checkbox "Paid"
        - click: button "Save"
        "#;
    Workspace::with_steps(&site, steps).run().passed();

    assert_eq!(site.posts(), ["/save paid=on"]);
}
