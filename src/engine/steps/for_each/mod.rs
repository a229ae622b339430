//! The parts of a `for_each` step. The runner takes each row from a [`RowSource`], gives its cells
//! to the templates through a [`RowScope`], and asks a [`RowFilter`] whether it is wanted.

mod filter;
mod healing;
mod list;
mod scope;
mod source;
mod walk;

pub use filter::{RowFilter, Selection};
pub use scope::{Row, RowScope};
pub use source::RowSource;
