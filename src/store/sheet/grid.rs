//! A file's cells as text, whatever its format, and where its header is.

use std::collections::BTreeMap;

use crate::domain::routine::Input;
use crate::domain::words::squash;

/// A header stands among this many first rows, below any title.
pub const HEADER_WITHIN: usize = 30;

pub type Grid = Vec<GridRow>;

#[derive(Default)]
pub struct GridRow {
    /// Its line or row number in the file.
    pub line: usize,
    pub cells: Vec<String>,
    pub is_hidden: bool,
    /// The indexes of the cells that the file holds as numbers, which no locale may reread.
    pub numbers: Vec<usize>,
    /// For each cell that is merged with one above it, the line that holds their value.
    pub merged_from: BTreeMap<usize, usize>,
    /// The cells that have no value to trust.
    pub faults: BTreeMap<usize, CellFault>,
    /// The cells that [the first release](super::first_release) read otherwise, as it did.
    pub first_release: BTreeMap<usize, String>,
}

impl GridRow {
    pub fn new(line: usize, cells: Vec<String>) -> Self {
        Self {
            line,
            cells,
            ..Self::default()
        }
    }

    pub fn is_blank(&self) -> bool {
        self.faults.is_empty() && self.cells.iter().all(String::is_empty)
    }

    /// Notes how the first release read a cell, if that was not as it stands.
    pub fn note_first_release(&mut self, index: usize, text: String) {
        if self.cells.get(index) != Some(&text) {
            self.first_release.insert(index, text);
        }
    }
}

/// Why a cell has no value. Each is the end of a sentence about the cell.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CellFault {
    #[error("holds the spreadsheet error {0}")]
    Error(String),
    #[error("is a formula with no stored result; open the file in a spreadsheet, and save it")]
    Uncalculated,
    #[error("is merged with the cell to its left; unmerge them")]
    MergedSideways,
    #[error("has a long number inside a list or an object; put it in quotes")]
    NestedLongNumber,
    #[error("has the format `{0}`, which does not show its value; give it another")]
    Format(String),
}

/// The row that is most likely the header.
#[derive(Clone, Copy, Default)]
pub struct HeaderMatch {
    /// Its index in the grid.
    pub index: usize,
    /// How many of the routine's inputs it names.
    pub named_inputs: usize,
}

/// Whether a column's heading names an input, whatever its case, spacing and punctuation.
pub fn names_input(heading: &str, input: &Input) -> bool {
    squash(heading) == squash(&input.name)
}

/// The first of the rows that name the most inputs.
pub fn find_header(grid: &[GridRow], inputs: &[Input]) -> HeaderMatch {
    let mut best = HeaderMatch::default();
    for (index, row) in grid.iter().take(HEADER_WITHIN).enumerate() {
        let is_named = |input: &&Input| row.cells.iter().any(|cell| names_input(cell, input));
        let named_inputs = inputs.iter().filter(is_named).count();
        if named_inputs > best.named_inputs {
            best = HeaderMatch {
                index,
                named_inputs,
            };
        }
    }
    best
}
