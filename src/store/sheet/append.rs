//! Adds records to a CSV, TSV or JSON Lines file, in the file's own columns, separator and encoding.

use std::collections::HashSet;
use std::io::{Read, Write};
use std::path::PathBuf;

use encoding_rs::Encoding;
use serde_json::{Map, Value};

use super::{SEPARATORS, decode, defused, is_kind, refused, restored, split};
use crate::domain::report::Outcome;
use crate::domain::routine::{DataRow, cell};
use crate::domain::words::fold;
use crate::sys::files;

/// What is known of a file, for as long as nobody else changes it.
struct Known {
    length: u64,
    modified: Option<std::time::SystemTime>,
    encoding: &'static Encoding,
    separator: u8,
    crlf: bool,
    /// Whether its last line lacks an end.
    open_ended: bool,
    header: Vec<String>,
    keys: HashSet<String>,
}

/// One file that records are added to.
pub struct Appender {
    path: PathBuf,
    key: Option<String>,
    known: Option<Known>,
}

/// Rows as CSV in which no cell is a formula.
pub fn to_csv<'a>(
    rows: impl IntoIterator<Item = Vec<&'a str>>,
    separator: u8,
    crlf: bool,
) -> String {
    let terminator = if crlf {
        csv::Terminator::CRLF
    } else {
        csv::Terminator::Any(b'\n')
    };
    let mut writer = csv::WriterBuilder::new()
        .delimiter(separator)
        .terminator(terminator)
        .flexible(true)
        .from_writer(Vec::new());
    for row in rows {
        // Writing to memory can't fail.
        let _ = writer.write_record(row.into_iter().map(defused));
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

impl Appender {
    pub fn new(path: PathBuf, key: Option<String>) -> Self {
        Self {
            path,
            key,
            known: None,
        }
    }

    fn learn(&self, bytes: &[u8]) -> Outcome<Known> {
        let (text, encoding) = decode(bytes);
        let first = text
            .lines()
            .find(|line| !line.trim().is_empty())
            .unwrap_or_default();
        let usual = if is_kind(&self.path, &["tsv"]) {
            b'\t'
        } else {
            b','
        };
        let separator = SEPARATORS
            .into_iter()
            .chain([usual])
            .max_by_key(|each| split(first, *each).first().map(|(_, cells)| cells.len()))
            .unwrap_or(usual);
        let (mut header, mut keys) = (Vec::new(), HashSet::new());
        if is_kind(&self.path, &["jsonl"]) {
            for (number, line) in (1..)
                .zip(text.lines())
                .filter(|(_, line)| !line.trim().is_empty())
            {
                let object: Map<String, Value> = serde_json::from_str(line).map_err(|_| {
                    refused(
                        &self.path,
                        format!("line {number} is not a JSON object; mend or delete it"),
                    )
                })?;
                let own = object
                    .iter()
                    .find(|(name, _)| self.key.as_ref().is_some_and(|key| fold(key) == fold(name)));
                keys.extend(own.map(|(_, value)| crate::domain::words::plain(value)));
            }
        } else {
            let mut rows = split(&text, separator).into_iter().map(|(_, cells)| cells);
            header = rows.next().unwrap_or_default();
            let column = header.iter().position(|name| {
                self.key
                    .as_ref()
                    .is_some_and(|key| fold(key) == fold(restored(name)))
            });
            keys.extend(rows.filter_map(|row| Some(restored(row.get(column?)?).to_owned())));
        }
        let open_ended = !text.is_empty() && !text.ends_with(['\n', '\r']);
        Ok(Known {
            length: 0,
            modified: None,
            encoding,
            separator,
            crlf: text.contains("\r\n"),
            open_ended,
            header,
            keys,
        })
    }

    fn lines(&self, known: &mut Known, records: &[&DataRow]) -> Outcome<String> {
        if is_kind(&self.path, &["jsonl"]) {
            return Ok(records
                .iter()
                .map(|record| {
                    format!(
                        "{}\n",
                        record
                            .iter()
                            .map(|(name, text)| (name, text.as_str()))
                            .collect::<Value>()
                    )
                })
                .collect());
        }
        let fresh = known.header.is_empty();
        for (name, text) in records.iter().copied().flatten() {
            match known
                .header
                .iter()
                .any(|own| own == name || (!fresh && fold(restored(own)) == fold(name)))
            {
                false if fresh => known.header.push(name.clone()),
                false if !text.is_empty() => {
                    let hint = "Add that column to its first line, or leave it out with `columns`. Nothing was written.";
                    return Err(refused(
                        &self.path,
                        format!(
                            "it has no column `{name}`; it has {}",
                            known.header.join(", ")
                        ),
                    )
                    .hint(hint));
                }
                _ => {}
            }
        }
        let named = |record: &'_ DataRow, own: &str| {
            let exact = record.iter().position(|(name, _)| name == restored(own));
            exact.or_else(|| {
                record
                    .iter()
                    .position(|(name, _)| fold(name) == fold(restored(own)))
            })
        };
        let rows = records.iter().map(|record| {
            known
                .header
                .iter()
                .map(|own| named(record, own).map_or("", |index| &record[index].1))
                .collect()
        });
        let header = fresh.then(|| known.header.iter().map(String::as_str).collect());
        Ok(to_csv(
            header.into_iter().chain(rows),
            known.separator,
            known.crlf,
        ))
    }

    /// Adds the records whose keys the file lacks, all or none. Returns how many.
    pub fn add(&mut self, records: &[DataRow]) -> Outcome<usize> {
        let path = self.path.clone();
        let failed = |error| files::write_failure(&path, &error);
        let mut file = files::open_to_append(&path).map_err(failed)?;
        file.lock().map_err(failed)?;
        let before = file.metadata().map_err(failed)?;
        let mut known = match self.known.take().filter(|known| {
            (known.length, known.modified) == (before.len(), before.modified().ok())
        }) {
            Some(known) => known,
            None => {
                let mut bytes = Vec::new();
                file.read_to_end(&mut bytes).map_err(failed)?;
                self.learn(&bytes)?
            }
        };
        let mut fresh = Vec::new();
        for record in records {
            let keyless = |key| {
                refused(&path, format!("a record has no value for the key `{key}`"))
                    .hint("Name a column that every record fills. Nothing was written.")
            };
            let key = self
                .key
                .as_ref()
                .map(|key| {
                    cell(record, key)
                        .filter(|value| !value.is_empty())
                        .ok_or_else(|| keyless(key))
                })
                .transpose()?;
            fresh.extend(
                key.is_none_or(|key| known.keys.insert(key.to_owned()))
                    .then_some(record),
            );
        }
        if !fresh.is_empty() {
            // Without the mark, Excel reads a CSV as Windows-1252.
            let start = if before.len() == 0 && is_kind(&path, &["csv"]) {
                "\u{feff}"
            } else if known.open_ended {
                "\n"
            } else {
                ""
            };
            let text = format!("{start}{}", self.lines(&mut known, &fresh)?);
            let bytes = match known.encoding.encode(&text) {
                _ if known.encoding == encoding_rs::UTF_16LE => {
                    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
                }
                _ if known.encoding == encoding_rs::UTF_16BE => {
                    text.encode_utf16().flat_map(u16::to_be_bytes).collect()
                }
                (bytes, _, false) => bytes.into_owned(),
                _ => {
                    return Err(refused(&path, "its encoding can't hold the new text")
                        .hint("Save it as CSV UTF-8. Nothing was written."));
                }
            };
            file.write_all(&bytes)
                .and_then(|()| file.sync_data())
                .inspect_err(|_| drop(file.set_len(before.len())))
                .map_err(failed)?;
            known.open_ended = false;
        }
        let after = file.metadata().map_err(failed)?;
        self.known = Some(Known {
            length: after.len(),
            modified: after.modified().ok(),
            ..known
        });
        Ok(fresh.len())
    }
}
