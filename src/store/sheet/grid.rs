//! A file's cells as text, whatever its format, and where its header is.

use crate::domain::routine::Input;
use crate::domain::words::squash;

/// What stands for a cell that shows `#N/A` or the like.
pub const ERROR_CELL: &str = "\0error";
/// What stands for each cell of a hidden row.
pub const HIDDEN_CELL: &str = "\0hidden";

/// A header stands among this many first rows, below any title.
pub const HEADER_WITHIN: usize = 30;

pub type Grid = Vec<GridRow>;

pub struct GridRow {
    /// Its line or row number in the file.
    pub line: usize,
    pub cells: Vec<String>,
    /// The indexes of the cells that the file holds as numbers, which no locale may reread.
    pub numbers: Vec<usize>,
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
