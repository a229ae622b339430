//! What a run knows at the step where a person takes over from it.

use super::variables::Variable;
use crate::domain::routine::DataRow;
use crate::domain::write::Entries;

#[derive(Clone, Debug, Default)]
pub struct Setting {
    /// The inputs and outputs that the new steps may name, with their values in this run.
    pub variables: Vec<Variable>,
    /// What the run's steps have entered, which a write of the person's may carry.
    pub entries: Entries,
    /// The cells of the row that a loop is at.
    pub row: Option<DataRow>,
    /// Whether that loop is in the same file, so that the new steps may name the cells.
    pub names_cells: bool,
}
