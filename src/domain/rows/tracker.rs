//! Which of a list's rows a loop has dealt with, while the list changes under it.
//!
//! A row is known by all that it says. When one has left a page and another has come in its stead,
//! with no page turned between, the two are compared: handling a row may have changed its count or
//! its date, and it must not then be handled again.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::listing::{ListedRow, Listing, RowCells};
use crate::domain::element::naming::is_transient;
use crate::domain::words;

/// Words in the heading of a column whose bare numbers name records.
const NUMBER_HEADINGS: [&str; 10] = [
    "id",
    "no",
    "nr",
    "number",
    "ref",
    "reference",
    "invoice",
    "order",
    "ticket",
    "code",
];
/// How many of a listing's rows are enough to recognise it by.
const ROWS_TO_RECOGNISE: usize = 50;

/// What a row is known by. Its cells are shared, since a long list has each row in several places.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RowId {
    pub cells: Arc<RowCells>,
    /// How many rows that say the same stand before it.
    pub occurrence: usize,
}

/// A row as it was listed.
#[derive(Clone, Debug)]
pub struct TrackedRow {
    pub id: RowId,
    /// Its index in its listing.
    pub index: usize,
    /// The cells that name it and no other row of that listing.
    unique_cells: Arc<RowCells>,
    /// The cells that are a record's number, which no step changes.
    codes: Arc<RowCells>,
    /// What the row below it said.
    below: Option<Arc<RowCells>>,
}

/// A row that may be one that was just handled, changed, or may be another.
#[derive(Debug, PartialEq)]
pub struct Doubt(pub RowCells);

/// How a row that has come relates to one that has left.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Relation {
    SameRecord,
    OtherRecord,
    Unknown,
}

#[derive(Default)]
pub struct RowTracker {
    dealt_with: HashSet<RowId>,
    /// Rows that were listed and are still to be dealt with.
    waiting: BTreeSet<RowId>,
    shown: Vec<TrackedRow>,
    /// Rows that left with no page being turned.
    departed: Vec<TrackedRow>,
}

/// A short bare number is a count or the row's position.
fn is_count(text: &str) -> bool {
    text.trim_matches(['#', '.', ')'])
        .parse::<u8>()
        .is_ok_and(|count| count < 100)
}

/// Whether a cell is a record's number, such as "INV-7", "#1041", or 1041 under "Order".
fn is_code(text: &str, heading: Option<&String>) -> bool {
    let is_numbered_word = text.len() > 2 && text.contains(char::is_numeric) && !text.contains(' ');
    if !is_numbered_word || is_count(text) || is_transient(text) {
        return false;
    }

    let numbers_records = |heading: &String| {
        words::words(heading)
            .iter()
            .any(|word| NUMBER_HEADINGS.contains(&word.as_str()))
    };
    text.contains(char::is_alphabetic)
        || text.starts_with('#')
        || heading.is_some_and(numbers_records)
}

fn tracked_rows(listing: &Listing) -> Vec<TrackedRow> {
    let all = listing.rows.iter().map(ListedRow::lasting_cells);
    let all: Vec<_> = all.map(Arc::new).collect();
    let mut uses: HashMap<_, usize> = HashMap::new();
    for cell in all.iter().flat_map(|cells| cells.iter()) {
        *uses.entry(cell).or_default() += 1;
    }

    let is_unique =
        |cell: &&(usize, String)| uses[cell] == 1 && !is_count(&cell.1) && !is_transient(&cell.1);
    let is_code = |(column, text): &&(usize, String)| is_code(text, listing.columns.get(*column));

    let mut occurrences: HashMap<_, usize> = HashMap::new();
    let mut rows = Vec::new();
    for (index, cells) in all.iter().enumerate() {
        let earlier = occurrences.entry(cells).or_default();
        rows.push(TrackedRow {
            id: RowId {
                cells: cells.clone(),
                occurrence: *earlier,
            },
            index,
            unique_cells: Arc::new(cells.iter().filter(is_unique).cloned().collect()),
            codes: Arc::new(cells.iter().filter(is_code).cloned().collect()),
            below: all.get(index + 1).cloned(),
        });
        *earlier += 1;
    }
    rows
}

impl TrackedRow {
    /// What finds it again while its steps change it: its own number, or else all that it says.
    pub fn identifying_cells(&self) -> RowCells {
        let mut own_codes = self.codes.to_vec();
        own_codes.retain(|code| self.unique_cells.contains(code));
        if own_codes.is_empty() {
            self.id.cells.to_vec()
        } else {
            own_codes
        }
    }

    /// Whether a number of its own identifies it, whatever becomes of its other cells.
    fn has_own_number(&self) -> bool {
        self.identifying_cells() != *self.id.cells
    }

    fn cells_without_counts(&self) -> RowCells {
        self.id
            .cells
            .iter()
            .filter(|(_, text)| !is_count(text))
            .cloned()
            .collect()
    }

    fn relation_to(&self, new: &Self) -> Relation {
        let old_cells = self.cells_without_counts();
        let new_cells = new.cells_without_counts();
        let kept = old_cells
            .iter()
            .filter(|cell| new_cells.contains(cell))
            .count();
        let keeps_name = self
            .unique_cells
            .iter()
            .any(|name| new_cells.contains(name));
        let is_in_place = self.index == new.index && (keeps_name || 2 * kept > old_cells.len());

        // A row that moves up from the next page comes last, so it can't have the same row below
        // it.
        let has_same_below = self.below.is_some() && self.below == new.below;
        if is_in_place && keeps_name && has_same_below {
            return Relation::SameRecord;
        }

        let has_other_number = self.codes.iter().any(|(column, old)| {
            new.codes
                .iter()
                .any(|(own, code)| own == column && code != old)
        });
        if has_other_number {
            Relation::OtherRecord
        } else if is_in_place || (keeps_name && (kept == old_cells.len() || self.has_own_number()))
        {
            Relation::SameRecord
        } else if keeps_name {
            Relation::Unknown
        } else {
            Relation::OtherRecord
        }
    }
}

/// The rows that have left, looked up by what a changed row would still share with one. Comparing
/// each new row with each of them would be quadratic.
struct DepartedIndex<'a> {
    by_cell: HashMap<&'a (usize, String), Vec<usize>>,
    by_position: HashMap<usize, Vec<usize>>,
}

impl<'a> DepartedIndex<'a> {
    fn new(departed: &'a [TrackedRow]) -> Self {
        let mut index = Self {
            by_cell: HashMap::new(),
            by_position: HashMap::new(),
        };
        for (at, row) in departed.iter().enumerate() {
            for cell in row.unique_cells.iter() {
                index.by_cell.entry(cell).or_default().push(at);
            }
            index.by_position.entry(row.index).or_default().push(at);
        }
        index
    }

    fn like(&self, new: &TrackedRow) -> Vec<usize> {
        let sharing_a_cell = new
            .id
            .cells
            .iter()
            .filter_map(|cell| self.by_cell.get(cell));
        sharing_a_cell
            .chain(self.by_position.get(&new.index))
            .flatten()
            .copied()
            .collect()
    }
}

impl RowTracker {
    /// Takes in the list as it stands. Gives the rows that are still to be dealt with, and any
    /// doubt about one.
    pub fn take_in(&mut self, listing: &Listing) -> (Vec<TrackedRow>, Option<Doubt>) {
        let mut rows = tracked_rows(listing);
        let present: HashSet<_> = rows.iter().map(|row| &row.id).collect();
        self.departed.append(&mut self.shown);
        self.departed.retain(|old| !present.contains(&old.id));
        self.shown.clone_from(&rows);

        let doubt = self.match_new_rows(&rows);
        rows.retain(|row| !self.dealt_with.contains(&row.id));
        (rows, doubt)
    }

    /// Finds, for each row that has never been listed, the departed one that it may have come from.
    fn match_new_rows(&mut self, rows: &[TrackedRow]) -> Option<Doubt> {
        let departed = std::mem::take(&mut self.departed);
        let index = DepartedIndex::new(&departed);
        let mut matched = HashSet::new();
        let mut doubt = None;

        for new in rows {
            if self.dealt_with.contains(&new.id) || self.waiting.contains(&new.id) {
                continue;
            }
            let mut alike = index.like(new);
            alike.retain(|at| !matched.contains(at));
            let is = |at: &usize, relation| departed[*at].relation_to(new) == relation;

            if let Some(&at) = alike.iter().find(|at| is(at, Relation::SameRecord)) {
                matched.insert(at);
                self.carry_over(&departed[at].id, &new.id);
                continue;
            }

            self.waiting.insert(new.id.clone());
            let may_be_done = |at: &usize| {
                is(at, Relation::Unknown) && self.dealt_with.contains(&departed[*at].id)
            };
            if alike.iter().any(may_be_done) {
                doubt = Some(Doubt(new.id.cells.to_vec()));
            }
        }

        let unmatched = departed
            .into_iter()
            .enumerate()
            .filter(|(at, _)| !matched.contains(at));
        self.departed = unmatched.map(|(_, row)| row).collect();
        doubt
    }

    /// Gives a changed row the state that it had before.
    fn carry_over(&mut self, old: &RowId, new: &RowId) {
        let was_waiting = self.waiting.remove(old);
        if was_waiting {
            self.waiting.insert(new.clone());
        } else {
            self.dealt_with.insert(new.clone());
        }
    }

    pub fn deal_with(&mut self, row: &RowId) {
        self.waiting.remove(row);
        self.dealt_with.insert(row.clone());
    }

    /// The rows on show are about to be left as they are, so nothing that comes next is a change to
    /// one. A handled row with its own number can still be recognised on a later page.
    pub fn turn_page(&mut self) {
        self.shown.clear();
        self.departed
            .retain(|old| !self.dealt_with.contains(&old.id) || old.has_own_number());
    }

    /// Whether a listing has a row that is waiting for its turn.
    pub fn awaits_any(&self, listing: &Listing) -> bool {
        let mut first_rows = listing.rows.iter().take(ROWS_TO_RECOGNISE);
        first_rows.any(|row| {
            self.waiting.contains(&RowId {
                cells: Arc::new(row.lasting_cells()),
                occurrence: 0,
            })
        })
    }

    /// A row that was listed, and has not been dealt with.
    pub fn left_over(&self) -> Option<&RowCells> {
        self.waiting.first().map(|row| &*row.cells)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::rows::listing::ListedCell;

    /// Rows are parted by `;` and cells by `,`.
    fn listing(rows: &str) -> Listing {
        let cell = |text: &str| ListedCell {
            text: text.into(),
            control: false,
        };
        let row = |cells: &str| ListedRow {
            node: 0,
            cells: cells.split(',').map(cell).collect(),
        };
        Listing {
            rows: rows.split(';').map(row).collect(),
            ..Listing::default()
        }
    }

    /// Deals with the first row of `before`, and gives what is fresh in `after`, by index.
    fn fresh(before: &str, turns: bool, after: &str) -> (Vec<usize>, bool) {
        let mut tracker = RowTracker::default();
        let (rows, _) = tracker.take_in(&listing(before));
        tracker.deal_with(&rows[0].id);
        if turns {
            tracker.turn_page();
        }
        let (rows, doubt) = tracker.take_in(&listing(after));
        (rows.iter().map(|row| row.index).collect(), doubt.is_some())
    }

    #[test]
    fn a_row_that_its_steps_changed_is_not_taken_again() {
        assert_eq!(
            fresh("Bolts,120;Nuts,340", false, "Bolts,130;Nuts,340"),
            (vec![1], false)
        );
        assert_eq!(fresh("Bolts,120", false, "Bolts,130"), (vec![], false));
        assert_eq!(
            fresh(
                "INV-1,2031-05-02;INV-2,2031-05-03",
                false,
                "INV-2,2031-05-03;INV-1,2031-06-01"
            ),
            (vec![0], false)
        );
    }

    #[test]
    fn a_position_is_no_identity() {
        assert_eq!(
            fresh("1.,Ann;2.,Bob;3.,Cy", false, "1.,Bob;2.,Cy"),
            (vec![0, 1], false)
        );
    }

    #[test]
    fn another_record_of_the_same_account_is_new() {
        assert_eq!(
            fresh("ACC-1,May 2031", true, "ACC-1,June 2031"),
            (vec![0], false)
        );
        assert_eq!(
            fresh("4001,INV-1;4002,INV-2", false, "4002,INV-2;4001,INV-3"),
            (vec![0, 1], false)
        );
    }

    #[test]
    fn a_row_that_may_be_either_is_a_doubt() {
        assert!(
            fresh(
                "Acme,May 2031;Birch,May 2031",
                false,
                "Birch,May 2031;Acme,June 2031"
            )
            .1
        );
    }
}
