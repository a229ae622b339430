//! Finds the rows that a filter or a person has hidden in an xlsx sheet.
//!
//! calamine does not report them, so they are read from the XML files in the workbook's archive.

use std::collections::HashSet;
use std::io::Cursor;

use zip::ZipArchive;

use super::package::{attribute, read_part, sheet_path};

/// The hidden rows' numbers, from 1. Gives `None` for a workbook that is not xlsx.
pub fn hidden_rows(workbook: &[u8], sheet_name: &str) -> Option<HashSet<u32>> {
    let mut archive = ZipArchive::new(Cursor::new(workbook)).ok()?;
    let path = sheet_path(&mut archive, sheet_name)?;
    let sheet = read_part(&mut archive, &path)?;

    let numbers = sheet
        .split("<row")
        .filter(|tag| matches!(attribute(tag, "hidden"), Some("1" | "true")))
        .filter_map(|tag| attribute(tag, "r")?.parse().ok());
    Some(numbers.collect())
}
