//! The XML files inside an xlsx workbook, for what calamine does not tell and can't do.

use std::io::{self, Cursor};

use zip::ZipArchive;

/// How xlsx and ods files begin.
pub const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

pub type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// Whether a workbook is none of ods, xlsb, xls and an encrypted one, the last two of which are no
/// archives. A damaged archive is left for the reader to describe.
pub fn is_xlsx(bytes: &[u8]) -> bool {
    match ZipArchive::new(Cursor::new(bytes)) {
        Ok(archive) => ["content.xml", "xl/workbook.bin"]
            .iter()
            .all(|part| archive.index_for_name(part).is_none()),
        Err(_) => bytes.starts_with(ZIP_MAGIC),
    }
}

/// Whether the program that wrote a workbook has left its formulas to the spreadsheet.
pub fn asks_for_calculation(bytes: &[u8]) -> bool {
    let archive = ZipArchive::new(Cursor::new(bytes)).ok();
    let workbook = archive.and_then(|mut archive| read_part(&mut archive, "xl/workbook.xml"));
    let workbook = workbook.unwrap_or_default();
    let mut settings = workbook.split("<calcPr").skip(1);
    settings.any(|tag| matches!(attribute(tag, "fullCalcOnLoad"), Some("1" | "true")))
}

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
