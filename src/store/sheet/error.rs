//! Why a spreadsheet is refused.

use std::fmt::Display;
use std::io;
use std::path::Path;

use crate::domain::report::Failure;
use crate::sys::text::DecodeError;

/// Why a file gives no cells.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Encoding(#[from] DecodeError),
    #[error(
        "its encoding looks like {0}, which a Windows encoding differs from in only a few letters; \
         save the file as UTF-8, or for a batch pass --encoding"
    )]
    UnsureEncoding(&'static str),
    #[error(
        "it has zero bytes, so it is no text, or is UTF-16 with no byte order mark; save it as \
         UTF-8, or for a batch pass --encoding utf-16le"
    )]
    NotText,
    #[error("it can't be read as a workbook: {0}")]
    Workbook(#[from] calamine::XlsxError),
    #[error(
        "it is an ods, xls or xlsb workbook, or has a password, so its hidden rows and number \
         formats can't be read; save it as xlsx, with no password"
    )]
    NotXlsx,
    #[error("the sheets `{0}` and `{1}` both have the routine's columns; hide or remove one")]
    AmbiguousSheets(String, String),
    #[error("line {line} is not a JSON object; mend or delete it")]
    NotJsonObject { line: usize },
    #[error("a quote on line {line} is never closed")]
    UnclosedQuote { line: usize },
}

/// A failure that names the file.
pub fn refused(path: &Path, cause: impl Display) -> Box<Failure> {
    Failure::usage(format!("{}: {cause}", path.display()))
}
