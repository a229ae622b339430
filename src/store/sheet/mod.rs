//! Spreadsheets as people save them: reading rows for `--each`, and adding rows for `save`.
//!
//! To read, `load` turns a file of any format into a grid of cells, and `rows` turns the grid into
//! inputs, refusing whatever `checks` finds doubtful. To write, `append` follows the file's own
//! layout, and `workbook` splices rows into an xlsx file.

mod append;
mod checks;
mod date_order;
mod delimited;
mod error;
mod excel;
mod first_release;
mod formula;
mod grid;
mod hidden_rows;
mod json_lines;
mod load;
mod number_format;
mod package;
mod rows;
#[cfg(test)]
mod tests;
mod workbook;

pub use append::Appender;
pub use delimited::{for_spreadsheets, from_spreadsheets};
pub use load::LARGEST_FILE;
pub use rows::{Row, Rows, records};
