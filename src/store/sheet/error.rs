//! Why a spreadsheet is refused.

use std::fmt::Display;
use std::io;
use std::path::Path;

use crate::domain::report::Failure;

/// Why a file gives no cells.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is larger than the limit of {megabytes} MB; split it")]
    TooLarge { megabytes: u64 },
    #[error("it can't be read as a workbook: {0}")]
    Workbook(#[from] calamine::Error),
    #[error("the sheets `{0}` and `{1}` both have the routine's columns; hide or remove one")]
    AmbiguousSheets(String, String),
    #[error("line {line} is not a JSON object")]
    NotJsonObject { line: usize },
    #[error("a quote on line {line} is never closed")]
    UnclosedQuote { line: usize },
}

/// A failure that names the file.
pub fn refused(path: &Path, cause: impl Display) -> Box<Failure> {
    Failure::usage(format!("{}: {cause}", path.display()))
}
