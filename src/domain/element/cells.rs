//! Which of a row's cells identify it, and which only describe it today.

use super::{Cell, Row};
use crate::domain::words::{self, lexicon::Actions};

const MONTHS: &str = "jan feb mar apr may jun jul aug sep sept oct nov dec \
    january february march april june july august september october november december";
const TIMES: &str = "ago today yesterday am pm";
const UNITS: &str = "b kb mb gb kg g km items item usd eur gbp";
const STATES: &str = "open closed paid unpaid overdue draft sent pending active inactive new done \
    failed live published approved rejected yes no";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Whether a cell is a date, an amount or a state: true of the row today, but not what
/// identifies it.
pub fn is_transient(text: &str) -> bool {
    let all = words::words(text);
    let numbers = words::numbers(text);
    let only_digits = all.iter().all(|word| word.starts_with(char::is_numeric));

    // One bare number may be an id. Several are a date, a time or a decimal amount.
    let is_figure = only_digits && (numbers.len() != 1 || text.contains(['$', '€', '£', '¥', '%']));
    let is_time = all.iter().any(|word| is_among(TIMES, word));
    let has_month_or_unit = !numbers.is_empty()
        && all
            .iter()
            .any(|word| is_among(MONTHS, word) || is_among(UNITS, word));
    let is_status = !all.is_empty() && all.iter().all(|word| is_among(STATES, word));

    is_figure || is_time || has_month_or_unit || is_status
}

/// Whether a cell only says what state its row is in.
pub fn is_state(text: &str) -> bool {
    words::words(text)
        .iter()
        .all(|word| is_among(STATES, word) || is_among(TIMES, word))
}

/// Whether a cell is the label of a control, such as "Edit". A link may be a record's name instead.
fn is_action(cell: &Cell) -> bool {
    match cell.control.as_str() {
        "" => false,
        "link" => {
            words::words(&cell.text).len() < 3
                && words::numbers(&cell.text).is_empty()
                && !Actions::of(&cell.text).is_empty()
        }
        _ => true,
    }
}

/// Whether a cell is a short bare number, which is a count or the row's position.
fn is_counter(cell: &Cell) -> bool {
    cell.text.len() < 3 && cell.text.parse::<u8>().is_ok()
}

/// The fewest cells that tell a row from its peers.
///
/// One lasting cell is best, then two cells of which the first is lasting. A date, an amount or a
/// state alone is the last resort.
pub fn identifying(row: &Row) -> Option<Vec<&Cell>> {
    let mut cells: Vec<&Cell> = row
        .cells
        .iter()
        .filter(|cell| cell.text.contains(char::is_alphanumeric) && !is_action(cell))
        .collect();
    cells.sort_by_key(|cell| (is_transient(&cell.text), is_counter(cell)));
    let lasting_count = cells
        .iter()
        .filter(|cell| !is_transient(&cell.text))
        .count();
    let (lasting, passing) = cells.split_at(lasting_count);

    let lasting_alone = lasting.iter().map(|&cell| vec![cell]);
    let pairs = lasting.iter().enumerate().flat_map(|(index, &first)| {
        let later = &cells[index + 1..];
        later.iter().map(move |&second| vec![first, second])
    });
    let passing_alone = passing.iter().map(|&cell| vec![cell]);

    lasting_alone
        .chain(pairs)
        .chain(passing_alone)
        .find(|chosen| !is_shared_with_a_peer(row, chosen))
}

fn is_shared_with_a_peer(row: &Row, cells: &[&Cell]) -> bool {
    row.peers
        .iter()
        .any(|peer| cells.iter().all(|cell| peer.contains(&cell.text)))
}
