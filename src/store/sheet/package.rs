//! The XML files inside an xlsx workbook, for what calamine does not tell and can't do.

use std::io::{self, Cursor};

use zip::ZipArchive;

pub type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// The workbook gives each sheet the id of a relationship, and the relationship gives its path.
pub fn sheet_path(archive: &mut Archive, sheet_name: &str) -> Option<String> {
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

pub fn read_part(archive: &mut Archive, path: &str) -> Option<String> {
    let part = archive.by_name(path).ok()?;
    io::read_to_string(part).ok()
}

/// An attribute's value, from XML that begins just after a tag's name.
pub fn attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    let attributes = tag.split('>').next()?;
    let (_, value_and_rest) = attributes.split_once(&format!(" {name}=\""))?;
    value_and_rest.split('"').next()
}
