//! Chooses a readable target for an element, and the row or container that it needs.

use crate::domain::element::{Cell, Description, Element, Fingerprint, Kind, Row};
use crate::domain::routine::{Target, Template};
use crate::domain::words::lexicon::Actions;
use crate::domain::words::{self, fold};

const MONTHS: &str = "jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july august september october november december";
const TIMES: &str = "ago today yesterday am pm";
const UNITS: &str = "b kb mb gb kg g km items item usd eur gbp";
const STATES: &str = "open closed paid unpaid overdue draft sent pending active inactive new done failed live published approved rejected yes no";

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

/// Whether a cell is a date, an amount or a state: true of the row today, but not what identifies it.
pub fn is_passing(text: &str) -> bool {
    let all = words::words(text);
    let among = |list: &str, word: &String| list.split(' ').any(|each| each == word);
    let numbers = words::numbers(text);
    let letters: Vec<_> = all
        .iter()
        .filter(|word| !word.starts_with(char::is_numeric))
        .collect();
    let formatted =
        letters.is_empty() && (numbers.len() != 1 || text.contains(['$', '€', '£', '¥', '%']));
    let timely = all.iter().any(|word| among(TIMES, word))
        || (!numbers.is_empty()
            && letters
                .iter()
                .any(|word| among(MONTHS, word) || among(UNITS, word)));
    formatted || timely || (!all.is_empty() && all.iter().all(|word| among(STATES, word)))
}

/// Whether a cell only says what state its row is in.
pub fn is_state(text: &str) -> bool {
    words::words(text).iter().all(|word| {
        STATES
            .split(' ')
            .chain(TIMES.split(' '))
            .any(|state| state == word)
    })
}

/// The fewest cells that tell a row from its peers, names and numbers first.
fn identifying(row: &Row) -> Option<Vec<&Cell>> {
    let is_action = |cell: &Cell| {
        !matches!(cell.control.as_str(), "" | "link")
            || (cell.control == "link"
                && words::words(&cell.text).len() < 3
                && words::numbers(&cell.text).is_empty()
                && !Actions::of(&cell.text).is_empty())
    };
    let mut cells: Vec<&Cell> = row
        .cells
        .iter()
        .filter(|cell| cell.text.contains(char::is_alphanumeric) && !is_action(cell))
        .collect();
    // A short bare number is a count or the row's position.
    cells.sort_by_key(|cell| {
        (
            is_passing(&cell.text),
            cell.text.len() < 3 && cell.text.parse::<u8>().is_ok(),
        )
    });
    let unique = |chosen: &[&Cell]| {
        !row.peers
            .iter()
            .any(|peer| chosen.iter().all(|cell| peer.contains(&cell.text)))
    };
    let lasting = cells.iter().filter(|cell| !is_passing(&cell.text)).count();
    let singles = |from: usize, to: usize| {
        cells[from..to]
            .iter()
            .map(|cell| vec![*cell])
            .collect::<Vec<_>>()
    };
    let pairs = (0..lasting).flat_map(|first| {
        cells[first + 1..]
            .iter()
            .map(|second| vec![cells[first], *second])
            .collect::<Vec<_>>()
    });
    singles(0, lasting)
        .into_iter()
        .chain(pairs)
        .chain(singles(lasting, cells.len()))
        .find(|chosen| unique(chosen))
}

fn row_target(cells: &[&Cell]) -> Target {
    Target {
        role: "row".into(),
        names: cells
            .iter()
            .map(|cell| Template::text(&cell.text))
            .collect(),
        nth: None,
    }
}

/// The row to anchor on, with how many twins are left inside it.
fn anchor(description: &Description) -> Option<(Target, usize)> {
    let Description {
        element,
        twins,
        rows,
        ..
    } = description;
    let in_menu = matches!(
        element.area.as_str(),
        "navigation" | "menu" | "menubar" | "tablist" | "toolbar" | "banner" | "contentinfo"
    ) || element.role == "option";
    for (depth, row) in rows.iter().enumerate() {
        let separates = row.twins_inside < twins.len();
        let has_data = row
            .cells
            .iter()
            .any(|cell| cell.control.is_empty() && !cell.own);
        // A calendar's week is no record: its days name themselves.
        let is_week = row.cells.len() == 7
            && row
                .cells
                .iter()
                .all(|cell| cell.text.parse().is_ok_and(|day: u8| day < 32));
        let warranted = separates
            || (row.kind == "table" && !is_week)
            || (row.kind == "list"
                && depth == 0
                && has_data
                && !in_menu
                && element.kind() == Kind::Button);
        let Some(cells) = identifying(row).filter(|_| warranted) else {
            continue;
        };
        if cells
            .iter()
            .all(|cell| cell.own || fold(&cell.text) == fold(&element.label))
        {
            if row.kind == "table" || twins.is_empty() {
                return None;
            }
            continue;
        }
        return Some((row_target(&cells), row.twins_inside));
    }
    None
}

/// A dialog or heading that only this one of the twins stands in.
fn container(Description { element, twins, .. }: &Description) -> Option<Target> {
    let differs = |of: fn(&Element) -> Option<&str>| {
        of(element)
            .filter(|own| !twins.is_empty() && twins.iter().all(|twin| of(twin) != Some(own)))
    };
    let dialog =
        differs(|element| element.dialog.as_deref()).map(|title| Target::named("dialog", title));
    dialog.or_else(|| {
        differs(|element| Some(element.section.as_str()).filter(|section| !section.is_empty()))
            .map(|section| Target::named("section", section))
    })
}

/// Names an element for a step that acts on it.
pub fn name(description: &Description) -> Naming {
    let element = &description.element;
    if let Some(cells) = description
        .rows
        .first()
        .filter(|_| {
            element.role == "row" || element.role == "listitem" || element.role == "article"
        })
        .and_then(identifying)
    {
        return Naming {
            target: row_target(&cells),
            within: None,
            fingerprint: Fingerprint {
                keyed: true,
                ..Fingerprint::new(description, true)
            },
        };
    }
    let anchored = anchor(description);
    let alone = anchored
        .as_ref()
        .map_or(description.twins.is_empty(), |(_, inside)| *inside == 0);
    let speaks = !element.label.is_empty()
        || (alone && !matches!(element.kind(), Kind::Button | Kind::Content))
        || (alone && element.role == "canvas");
    let target = match (speaks, &anchored) {
        (true, _) => Target::named(&element.role, &element.label),
        (false, Some(_)) => Target::named("css", &description.own_selector),
        (false, None) => Target::named("css", &description.selector),
    };
    let fingerprint = Fingerprint::new(description, anchored.is_some() && alone);

    let within = anchored
        .map(|(row, _)| row)
        .or_else(|| container(description).filter(|_| speaks));
    Naming {
        target,
        within,
        fingerprint,
    }
}

/// Whether it is a cell of a record's row that holds an amount or a time, and so is known by its column.
pub fn is_value_cell(description: &Description) -> bool {
    let Element {
        role,
        label,
        caption,
        ..
    } = &description.element;
    let is_figure = label.contains(char::is_numeric)
        && (is_passing(label) || label.parse::<u16>().is_ok_and(|count| count < 100));
    let is_placed = !caption.is_empty() || words::contains_words(label, "ago");
    role == "cell" && is_figure && is_placed && anchor(description).is_some()
}

/// Names an element whose text is a value, and so can't be its name.
pub fn name_value(description: &Description) -> Naming {
    let element = &description.element;
    let mut naming = name(description);
    let labelled = element.kind() != Kind::Content
        || element.is_collection()
        || (matches!(element.role.as_str(), "status" | "alert") && !element.text.is_empty());
    if !labelled {
        let in_row = naming
            .within
            .as_ref()
            .is_some_and(|within| within.role == "row");
        let own = description
            .selector
            .rsplit(" > ")
            .next()
            .unwrap_or_default();
        naming.target = Target::named("css", if in_row { own } else { &description.selector });
        naming.within = naming.within.filter(|_| in_row);
        naming.fingerprint = Fingerprint {
            twins: Vec::new(),
            place: None,
            keyed: false,
            ..naming.fingerprint
        };
        naming.fingerprint.element.label.clear();
    }
    naming.fingerprint.element.text.clear();
    naming
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_row(cells: &[&str], peers: &[&[&str]]) -> Option<String> {
        let row = Row {
            kind: "table".into(),

            cells: cells
                .iter()
                .map(|text| Cell {
                    text: (*text).into(),
                    ..Cell::default()
                })
                .collect(),
            peers: peers
                .iter()
                .map(|peer| peer.iter().map(|text| (*text).into()).collect())
                .collect(),
            ..Row::default()
        };
        let element = Element {
            role: "button".into(),
            label: "Pay".into(),
            ..Element::default()
        };
        name(&Description {
            element,
            rows: vec![row],
            ..Description::default()
        })
        .within
        .map(|row| row.to_string())
    }

    #[test]
    fn a_row_is_known_by_a_name_or_number_and_not_by_a_date_amount_or_state() {
        assert_eq!(
            in_row(
                &[
                    "3",
                    "2031-05-02",
                    "$12.50",
                    "Overdue",
                    "2 hours ago",
                    "INV-7"
                ],
                &[]
            )
            .unwrap(),
            r#"row "INV-7""#
        );
    }

    #[test]
    fn a_day_is_not_tied_to_its_week() {
        assert_eq!(
            in_row(&["11", "12", "13", "14", "15", "16", "17"], &[]),
            None
        );
    }

    #[test]
    fn two_cells_identify_a_row_where_one_does_not() {
        assert_eq!(
            in_row(&["Acme", "May 2031"], &[&["Acme"], &["May 2031"]]).unwrap(),
            r#"row "Acme" and "May 2031""#
        );
    }
}
