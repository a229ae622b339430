//! Finds the rows that a filter or a person has hidden in an xlsx sheet.
//!
//! calamine does not report them, so they are read from the XML files in the workbook's archive.

use std::collections::HashSet;
use std::io::{self, Cursor};

use zip::ZipArchive;

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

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

/// The workbook gives each sheet the id of a relationship, and the relationship gives its path.
fn sheet_path(archive: &mut Archive, sheet_name: &str) -> Option<String> {
    let workbook = read_part(archive, "xl/workbook.xml")?;
    let relationships = read_part(archive, "xl/_rels/workbook.xml.rels")?;

    let escaped_name = sheet_name
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;");
    let sheet = workbook
        .split("<sheet")
        .find(|tag| attribute(tag, "name") == Some(&escaped_name))?;
    let id = attribute(sheet, "r:id")?;

    let relationship = relationships
        .split("<Relationship")
        .find(|tag| attribute(tag, "Id") == Some(id))?;
    let target = attribute(relationship, "Target")?;
    Some(format!("xl/{}", target.trim_start_matches("/xl/")))
}

fn read_part(archive: &mut Archive, path: &str) -> Option<String> {
    let part = archive.by_name(path).ok()?;
    io::read_to_string(part).ok()
}

/// An attribute's value, from XML that begins just after a tag's name.
fn attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    let attributes = tag.split('>').next()?;
    let (_, value_and_rest) = attributes.split_once(&format!(" {name}=\""))?;
    value_and_rest.split('"').next()
}
