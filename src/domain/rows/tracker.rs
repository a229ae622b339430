//! Which of a list's rows a loop has dealt with, while the list changes under it.
//!
//! A row is known by all that it says. When one has left a page and another has come in its stead, with no page
//! turned between, the two are compared: handling a row may have changed its count or its date.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::domain::element::naming::is_passing;
use crate::domain::rows::listing::{Listing, RowCells};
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

/// What a row says, and how many rows that say the same stand before it.
pub type Place = (RowCells, usize);

/// A row as it was listed.
#[derive(Clone, Debug)]
pub struct Entry {
    pub place: Place,
    /// Its index in its listing.
    pub index: usize,
    /// The cells that name it and no other row of that listing.
    names: RowCells,
    /// The cells that are a record's number, which no step changes.
    codes: RowCells,
    /// What the row below it said.
    below: Option<RowCells>,
}

/// A row that may be one that was just handled, changed, or may be another.
#[derive(Debug, PartialEq)]
pub struct Doubt(pub RowCells);

#[derive(Default)]
pub struct RowTracker {
    seen: HashSet<Place>,
    /// Rows that were listed and are still to be dealt with.
    waiting: BTreeSet<Place>,
    shown: Vec<Entry>,
    /// Rows that left with no page being turned.
    departed: Vec<Entry>,
}

/// A short bare number is a count or the row's position.
fn is_count(text: &str) -> bool {
    text.trim_matches(['#', '.', ')'])
        .parse::<u8>()
        .is_ok_and(|count| count < 100)
}

fn is_code(text: &str, heading: Option<&String>) -> bool {
    let numbers_records = || {
        heading.is_some_and(|heading| {
            words::words(heading)
                .iter()
                .any(|word| NUMBER_HEADINGS.contains(&word.as_str()))
        })
    };
    text.len() > 2
        && text.contains(char::is_numeric)
        && !(text.contains(' ') || is_count(text) || is_passing(text))
        && (text.contains(char::is_alphabetic) || text.starts_with('#') || numbers_records())
}

fn entries(listing: &Listing) -> Vec<Entry> {
    let keys: Vec<_> = listing.rows.iter().map(|row| row.key()).collect();
    let (mut uses, mut before) = (HashMap::new(), HashMap::new());
    keys.iter()
        .flatten()
        .for_each(|cell| *uses.entry(cell).or_insert(0) += 1);
    let entry = |(index, key): (usize, &RowCells)| {
        let own = key
            .iter()
            .filter(|cell| uses[cell] == 1 && !is_count(&cell.1) && !is_passing(&cell.1));
        Entry {
            place: (
                key.clone(),
                *before
                    .entry(key.clone())
                    .and_modify(|count| *count += 1)
                    .or_insert(0),
            ),
            index,
            names: own.cloned().collect(),
            codes: key
                .iter()
                .filter(|(column, text)| is_code(text, listing.columns.get(*column)))
                .cloned()
                .collect(),
            below: keys.get(index + 1).cloned(),
        }
    };
    keys.iter().enumerate().map(entry).collect()
}

impl Entry {
    /// What finds it again while its steps change it: its own number, or else all that it says.
    pub fn handle(&self) -> RowCells {
        let own: RowCells = self
            .codes
            .iter()
            .filter(|code| self.names.contains(code))
            .cloned()
            .collect();
        if own.is_empty() {
            self.place.0.clone()
        } else {
            own
        }
    }

    fn uncounted(&self) -> RowCells {
        self.place
            .0
            .iter()
            .filter(|(_, text)| !is_count(text))
            .cloned()
            .collect()
    }

    /// Whether `new` is this row, changed. `None` if that can't be told.
    fn became(&self, new: &Self) -> Option<bool> {
        let (old_cells, new_cells) = (self.uncounted(), new.uncounted());
        let kept = old_cells
            .iter()
            .filter(|cell| new_cells.contains(cell))
            .count();
        let named = self.names.iter().any(|name| new_cells.contains(name));
        let renumbered = self
            .codes
            .iter()
            .any(|(column, was)| new.codes.iter().any(|(own, is)| own == column && is != was));
        let in_place = self.index == new.index && (named || 2 * kept > old_cells.len());
        match () {
            // A row that moves up from the next page comes last.
            () if in_place && self.below.is_some() && self.below == new.below && named => {
                Some(true)
            }
            () if renumbered => Some(false),
            () if in_place
                || (named && (kept == old_cells.len() || self.handle() != self.place.0)) =>
            {
                Some(true)
            }
            () => (!named).then_some(false),
        }
    }
}

impl RowTracker {
    /// Takes in the list as it now stands, and gives the rows that are still to be dealt with, and any doubt about one.
    pub fn take_in(&mut self, listing: &Listing) -> (Vec<Entry>, Option<Doubt>) {
        let rows = entries(listing);
        let present: HashSet<_> = rows.iter().map(|row| &row.place).collect();
        self.departed
            .extend(std::mem::replace(&mut self.shown, rows.clone()));
        self.departed.retain(|old| !present.contains(&old.place));
        let mut by_cell: HashMap<_, Vec<_>> = HashMap::new();
        let mut by_index: HashMap<_, Vec<_>> = HashMap::new();
        for (at, old) in self.departed.iter().enumerate() {
            old.names
                .iter()
                .for_each(|name| by_cell.entry(name).or_default().push(at));
            by_index.entry(old.index).or_default().push(at);
        }
        let (mut taken, mut doubt) = (HashSet::new(), None);
        for new in &rows {
            if self.seen.contains(&new.place) || !self.waiting.insert(new.place.clone()) {
                continue;
            }
            let named = new.place.0.iter().filter_map(|cell| by_cell.get(cell));
            let alike: Vec<_> = named
                .chain(by_index.get(&new.index))
                .flatten()
                .filter(|at| !taken.contains(*at))
                .collect();
            let verdict = |at: &usize| self.departed[*at].became(new);
            if let Some(&&at) = alike.iter().find(|at| verdict(at) == Some(true)) {
                taken.insert(at);
                if !self.waiting.remove(&self.departed[at].place) {
                    self.waiting.remove(&new.place);
                    self.seen.insert(new.place.clone());
                }
            } else if alike
                .iter()
                .any(|at| verdict(at).is_none() && self.seen.contains(&self.departed[**at].place))
            {
                doubt = Some(Doubt(new.place.0.clone()));
            }
        }
        let mut at = 0..;
        self.departed
            .retain(|_| at.next().is_some_and(|at| !taken.contains(&at)));
        (
            rows.into_iter()
                .filter(|row| !self.seen.contains(&row.place))
                .collect(),
            doubt,
        )
    }

    pub fn deal_with(&mut self, place: &Place) {
        self.waiting.remove(place);
        self.seen.insert(place.clone());
    }

    /// The rows on show are about to be left as they are, so nothing that comes next is a change to one.
    pub fn turn_page(&mut self) {
        self.shown.clear();
        self.departed
            .retain(|old| !self.seen.contains(&old.place) || old.handle() != old.place.0);
    }

    /// Whether a listing has a row that is waiting for its turn.
    pub fn awaits_any(&self, listing: &Listing) -> bool {
        listing
            .rows
            .iter()
            .take(50)
            .any(|row| self.waiting.contains(&(row.key(), 0)))
    }

    /// A row that was listed, and has not been dealt with.
    pub fn left_over(&self) -> Option<&RowCells> {
        self.waiting.first().map(|(key, _)| key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::rows::listing::{ListedRow, Piece};

    /// Rows are parted by `;` and cells by `,`.
    fn listing(rows: &str) -> Listing {
        let piece = |text: &str| Piece {
            text: text.into(),
            control: false,
        };
        let row = |cells: &str| ListedRow {
            node: 0,
            cells: cells.split(',').map(piece).collect(),
        };
        Listing {
            rows: rows.split(';').map(row).collect(),
            ..Listing::default()
        }
    }

    /// Deals with the first row of `before`, and gives what is fresh in `after`, by index.
    fn fresh(before: &str, turns: bool, after: &str) -> (Vec<usize>, bool) {
        let mut roster = RowTracker::default();
        let (rows, _) = roster.take_in(&listing(before));
        roster.deal_with(&rows[0].place);
        if turns {
            roster.turn_page();
        }
        let (rows, doubt) = roster.take_in(&listing(after));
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
