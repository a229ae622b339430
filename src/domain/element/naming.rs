//! Chooses a readable target for an element, and the row or container that it needs.

use super::cells::identifying;
pub use super::cells::{is_state, is_transient};
use super::{Cell, Description, Element, Fingerprint, Kind, Row, Trial};
use crate::domain::routine::{NameMatch, Target, Template};
use crate::domain::words::{self, fold};

/// How a step writes an element.
#[derive(Clone, Debug, PartialEq)]
pub struct Naming {
    /// The target.
    pub target: Target,
    /// Its `in`.
    pub within: Option<Target>,
    /// The evidence.
    pub fingerprint: Fingerprint,
}

/// The row that a step's `in` names.
struct RowScope<'a> {
    target: Target,
    row: &'a Row,
}

/// Names an element for a step that acts on it.
pub fn name(description: &Description) -> Naming {
    if let Some(naming) = name_as_row(description) {
        return naming;
    }

    let element = &description.element;
    let scope = row_scope(description);
    if let Some(naming) = scope
        .as_ref()
        .and_then(|scope| name_as_cell(description, scope))
    {
        return naming;
    }

    let row = scope.as_ref().map(|scope| scope.row);
    let is_unique = match row {
        Some(row) => row.twins_inside == 0,
        None => description.twins.is_empty(),
    };

    // With no label, the role alone will do for the only field or canvas there.
    let role_is_telling =
        !matches!(element.kind(), Kind::Button | Kind::Content) || element.role == "canvas";
    let has_words = !element.label.is_empty() || (is_unique && role_is_telling);
    let by_role = has_words && description.trial != Trial::NeedsSelector;
    let target = if by_role {
        Target::named(&element.role, &element.label)
    } else if row.is_some() {
        Target::named("css", &description.own_selector)
    } else {
        Target::named("css", &description.selector)
    };

    let mut fingerprint = match row {
        Some(row) if !is_unique => Fingerprint::new(&seen_from(row, description), false),
        _ => Fingerprint::new(description, row.is_some()),
    };
    fingerprint.in_layout_row = row.is_some_and(|row| is_layout(row, element));
    let within = match scope {
        Some(scope) => Some(scope.target),
        None if by_role => container(description),
        None => None,
    };
    Naming {
        target,
        within,
        fingerprint,
    }
}

/// Whether a row is a line of a form, or a group in a menu of links that name their own pages.
fn is_layout(row: &Row, element: &Element) -> bool {
    let href = &element.href;
    let names_own_page = href.starts_with('/') && !href.contains(char::is_numeric);
    let is_only_way_there = |twin: &Element| twin.href != *href;
    row.kind == "line"
        || (row.kind != "table" && names_own_page && row.twins.iter().all(is_only_way_there))
}

/// The description with only the twins in its row, which are all that a look-up there will meet.
fn seen_from(row: &Row, description: &Description) -> Description {
    if description.place.0 < 0 {
        return description.clone();
    }
    Description {
        twins: row.twins.clone(),
        place: (row.twins_before as i32, row.twins_inside as u32 + 1),
        ..description.clone()
    }
}

/// Names an element for a step that reads it, or else for one that acts on it.
pub fn name_for(description: &Description, is_read: bool) -> Naming {
    if is_read || is_value_cell(description) {
        name_value(description)
    } else {
        name(description)
    }
}

/// Changes a description so that it is named in another way than now: by other cells of its row, or
/// by its markup. Returns `false` if there is no other way.
pub fn rule_out(description: &mut Description, is_read: bool) -> bool {
    let Naming { target, within, .. } = name_for(description, is_read);
    let is_found_by_name = description.place.0 >= 0;
    let row = within
        .iter()
        .chain([&target])
        .find(|each| each.role == "row");

    match row {
        Some(row) if is_found_by_name || target.role == "row" || target.is_selector() => {
            let anchors: Vec<_> = row.names.iter().filter_map(Template::as_text).collect();
            for row in &mut description.rows {
                row.cells
                    .retain(|cell| !anchors.contains(&cell.text.as_str()));
            }
            true
        }
        _ if target.is_selector() => false,
        _ => {
            description.trial = Trial::NeedsSelector;
            true
        }
    }
}

/// Names a grid's cell by its column, since what it holds may change.
fn name_as_cell(description: &Description, scope: &RowScope<'_>) -> Option<Naming> {
    let own_row = description.rows.first()?;
    let element = &description.element;
    // A plain table's cell is known by its words, unless those are its row's state.
    let may_change = element.role == "gridcell" || is_state(&element.label);
    if own_row.heading.is_empty() || is_calendar_week(own_row) || !may_change {
        return None;
    }

    let mut fingerprint = Fingerprint::new(description, true);
    fingerprint.element.label.clear();
    Some(Naming {
        target: Target::named("column", &own_row.heading),
        within: Some(scope.target.clone()),
        fingerprint,
    })
}

/// Names an element whose text is a value, and so can't be its name.
pub fn name_value(description: &Description) -> Naming {
    let mut naming = name(description);
    naming.fingerprint.element.text.clear();
    if has_label_besides_its_text(&description.element) || naming.target.role == "column" {
        return naming;
    }

    let in_row = naming
        .within
        .as_ref()
        .is_some_and(|within| within.role == "row");
    if in_row {
        let last_part = description.selector.rsplit(" > ").next();
        naming.target = Target::named("css", last_part.unwrap_or_default());
    } else {
        naming.target = Target::named("css", &description.selector);
        naming.within = None;
    }

    // These all follow from the value, which will differ on another day.
    naming.fingerprint.twins.clear();
    naming.fingerprint.place = None;
    naming.fingerprint.names_record = false;
    if description.element.kind() == Kind::Content {
        naming.fingerprint.element.label.clear();
    }
    naming
}

/// Whether it is a cell of a record's row that holds an amount or a time, and so is known by its
/// column.
fn is_value_cell(description: &Description) -> bool {
    let element = &description.element;
    let label = &element.label;

    let is_count = label.parse::<u16>().is_ok_and(|count| count < 100);
    let is_figure = label.contains(char::is_numeric) && (is_transient(label) || is_count);
    let has_known_meaning = !element.caption.is_empty() || words::contains_words(label, "ago");

    element.role == "cell" && is_figure && has_known_meaning && row_scope(description).is_some()
}

fn has_label_besides_its_text(element: &Element) -> bool {
    // `text` is empty where it is the same as the label.
    let is_labelled_message =
        matches!(element.role.as_str(), "status" | "alert") && !element.text.is_empty();
    match element.kind() {
        // A link that is read mostly says the number of a record that has just been made.
        Kind::Button => !element.text.is_empty() || !element.label.contains(char::is_numeric),
        Kind::Content => element.is_collection() || is_labelled_message,
        Kind::Text | Kind::Choice | Kind::Toggle => true,
    }
}

/// Names an element that is itself a row, by its identifying cells.
fn name_as_row(description: &Description) -> Option<Naming> {
    let role = description.element.role.as_str();
    if !matches!(role, "row" | "listitem" | "article") {
        return None;
    }

    let cells = identifying(description.rows.first()?)?;
    Some(Naming {
        target: row_target(&cells),
        within: None,
        fingerprint: Fingerprint {
            names_record: true,
            ..Fingerprint::new(description, true)
        },
    })
}

fn row_target(cells: &[&Cell]) -> Target {
    Target {
        name_match: NameMatch::Whole,
        role: "row".into(),
        names: cells
            .iter()
            .map(|cell| Template::text(&cell.text))
            .collect(),
        nth: None,
    }
}

/// The innermost row that the step should name, if there is one.
fn row_scope(description: &Description) -> Option<RowScope<'_>> {
    let label = &description.element.label;

    for (depth, row) in description.rows.iter().enumerate() {
        if !depends_on_row(description, row, depth) {
            continue;
        }
        let Some(cells) = identifying(row) else {
            continue;
        };

        let label_identifies_row = cells
            .iter()
            .all(|cell| cell.own || fold(&cell.text) == fold(label));
        if !label_identifies_row {
            return Some(RowScope {
                target: row_target(&cells),
                row,
            });
        }

        // Naming this row would only repeat the label. An outer one may still rule out twins.
        if row.kind == "table" || description.twins.is_empty() {
            return None;
        }
    }
    None
}

/// Whether it matters which row the element is in. A row of data counts even when the element has
/// no twin, since there may be more rows on another day.
fn depends_on_row(description: &Description, row: &Row, depth: usize) -> bool {
    let element = &description.element;
    let rules_out_twins = row.twins_inside < description.twins.len();
    let has_data = row
        .cells
        .iter()
        .any(|cell| cell.control.is_empty() && !cell.own);

    let is_record = match row.kind.as_str() {
        "table" => !is_calendar_week(row),
        "list" => depth == 0 && has_data && element.kind() == Kind::Button && !element.is_in_menu(),
        _ => false,
    };
    rules_out_twins || is_record
}

/// A calendar's week is not a record: each of its days is known by its own number.
fn is_calendar_week(row: &Row) -> bool {
    let numbers: Option<Vec<u8>> = row
        .cells
        .iter()
        .map(|cell| cell.text.parse::<u8>().ok())
        .collect();
    let Some(numbers) = numbers.filter(|numbers| (2..=8).contains(&numbers.len())) else {
        return false;
    };

    // The week's own number may come first, and the month may end within it.
    let follows = |pair: &&[u8]| pair[0].checked_add(1) == Some(pair[1]) || pair[1] == 1;
    let breaks = numbers.len() - 1 - numbers.windows(2).filter(follows).count();
    breaks <= usize::from(numbers.len() > 2) && numbers[1..].iter().all(|day| *day < 32)
}

/// A dialog or a section that the element is in, and none of its twins.
fn container(description: &Description) -> Option<Target> {
    let Description { element, twins, .. } = description;
    if twins.is_empty() {
        return None;
    }

    if let Some(title) = &element.dialog
        && twins.iter().all(|twin| twin.dialog != element.dialog)
    {
        return Some(Target::named("dialog", title));
    }

    let section = &element.section;
    if !section.is_empty() && twins.iter().all(|twin| twin.section != *section) {
        return Some(Target::named("section", section));
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The `in` of a step on a button in a table's row with these cells.
    fn scope_in_row(cells: &[&str], peers: &[&[&str]]) -> Option<String> {
        let cell = |text: &&str| Cell {
            text: (*text).into(),
            ..Cell::default()
        };
        let peer = |texts: &&[&str]| texts.iter().map(|text| (*text).into()).collect();
        let description = Description {
            element: Element {
                role: "button".into(),
                label: "Pay".into(),
                ..Element::default()
            },
            rows: vec![Row {
                kind: "table".into(),
                cells: cells.iter().map(cell).collect(),
                peers: peers.iter().map(peer).collect(),
                ..Row::default()
            }],
            ..Description::default()
        };

        name(&description).within.map(|row| row.to_string())
    }

    #[test]
    fn a_date_amount_or_state_does_not_identify_a_row() {
        let cells = [
            "3",
            "2031-05-02",
            "$12.50",
            "Overdue",
            "2 hours ago",
            "INV-7",
        ];

        assert_eq!(scope_in_row(&cells, &[]).unwrap(), r#"row "INV-7""#);
    }

    #[test]
    fn a_day_is_not_tied_to_its_week() {
        let week = ["11", "12", "13", "14", "15", "16", "17"];

        assert_eq!(scope_in_row(&week, &[]), None);
    }

    #[test]
    fn nor_is_it_in_a_short_week_or_one_with_a_number() {
        assert_eq!(scope_in_row(&["1", "2", "3"], &[]), None);
        assert_eq!(scope_in_row(&["44", "29", "30", "31", "1"], &[]), None);
    }

    #[test]
    fn two_cells_identify_a_row_where_one_does_not() {
        let scope = scope_in_row(&["Acme", "May 2031"], &[&["Acme"], &["May 2031"]]);

        assert_eq!(scope.unwrap(), r#"row "Acme" and "May 2031""#);
    }
}
