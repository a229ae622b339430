//! Reads a request's body as a flat list of named values, whatever its encoding.
//!
//! Sites change encodings more often than they rename fields. With one flat form, a posted form and
//! the JSON that replaces it can be compared.

use std::convert::Infallible;

use futures_util::{FutureExt, stream};
use quick_xml::events::Event;
use serde_json::Value;

use crate::domain::words::plain;

/// The name of a body that has no structure.
const WHOLE_BODY: &str = "body";
/// How often text inside JSON is read as JSON again.
const MOST_NESTED_TEXTS: usize = 2;
/// A field's name repeats the names around it, so a hostile body could make them grow without end.
const LONGEST_NAME: usize = 200;

/// One value in a write.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// `amount` in a form, `items.0.price` in JSON or XML, `?id` in the query, `/2` in the path.
    pub name: String,
    pub value: String,
}

impl Field {
    pub fn new(name: &str, value: &str) -> Self {
        Self {
            name: name.chars().take(LONGEST_NAME).collect(),
            value: value.to_owned(),
        }
    }

    /// Its name with `*` for each number, which is a place in a list or a record's id.
    pub fn key(&self) -> String {
        if self.is_in_path() {
            return self.name.clone();
        }
        let mut key = String::new();
        for piece in self
            .name
            .split_inclusive(|each: char| !each.is_alphanumeric())
        {
            let part = piece.trim_end_matches(|each: char| !each.is_alphanumeric());
            let digits = part.chars().filter(char::is_ascii_digit).count();
            // `items-0-price` and `items.0` are in lists, where `address_2` is a field of its own.
            let is_inner = part.len() < piece.len() || key.is_empty() || key.ends_with('.');
            let is_number = (digits > 0 && digits == part.len() && is_inner) || digits > 3;

            key += if is_number { "*" } else { part };
            key += &piece[part.len()..];
        }
        key
    }

    /// The last part of its name that is no number.
    pub fn leaf(&self) -> &str {
        let mut parts = self.name.trim_start_matches('?').rsplit('.');
        parts
            .find(|part| !part.chars().all(|letter| letter.is_ascii_digit()))
            .unwrap_or_default()
    }

    /// Whether a control with this `name` attribute would give it.
    pub fn is_from_control(&self, control: &str) -> bool {
        !control.is_empty() && (self.name == control || self.leaf() == control)
    }

    pub fn is_in_path(&self) -> bool {
        self.name.starts_with('/')
    }

    /// Whether it is inside a list, whose items come and go.
    pub fn is_in_list(&self) -> bool {
        self.key().contains('*')
    }
}

/// The fields of a body. Scripts often send JSON under another media type, so that is tried first.
pub fn fields(content_type: &str, bytes: &[u8]) -> Vec<Field> {
    if let Ok(boundary) = multer::parse_boundary(content_type) {
        return multipart_fields(&boundary, bytes);
    }

    let text = String::from_utf8_lossy(bytes);
    let mut found = Vec::new();
    if let Some(json) = structured_json(&text) {
        add_json(&mut found, "", &json, MOST_NESTED_TEXTS);
    } else if content_type.contains("urlencoded") && text.contains('=') {
        found = form_fields("", bytes);
    } else if text.trim_start().starts_with('<') && content_type.contains("xml") {
        found = xml_fields(&text);
    } else if !text.is_empty() {
        found.push(Field::new(WHOLE_BODY, &text));
    }
    found
}

/// The fields of a form's body or a query, each name after `prefix`.
pub fn form_fields(prefix: &str, encoded: &[u8]) -> Vec<Field> {
    let mut found = Vec::new();
    for (name, value) in url::form_urlencoded::parse(encoded) {
        let name = format!("{prefix}{name}");
        add_text(&mut found, &name, &value, MOST_NESTED_TEXTS);
    }
    found
}

/// A file's value is its name. The browser does not report its bytes.
fn multipart_fields(boundary: &str, bytes: &[u8]) -> Vec<Field> {
    let whole = stream::iter([Ok::<_, Infallible>(bytes.to_vec())]);
    let mut parts = multer::Multipart::new(whole, boundary);

    // The stream is in memory, so no read ever has to wait.
    let mut found = Vec::new();
    while let Some(Ok(Some(part))) = parts.next_field().now_or_never() {
        let name = part.name().unwrap_or_default().to_owned();
        if let Some(file) = part.file_name() {
            found.push(Field::new(&name, file));
        } else if let Some(Ok(text)) = part.text().now_or_never() {
            add_text(&mut found, &name, &text, MOST_NESTED_TEXTS);
        }
    }
    found
}

fn xml_fields(text: &str) -> Vec<Field> {
    let mut reader = quick_xml::Reader::from_str(text);
    let mut found = Vec::new();
    let mut open: Vec<String> = Vec::new();
    let mut content = String::new();

    loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) => {
                let parent = open.last().map_or("", String::as_str);
                open.push(child_name(parent, tag.local_name().as_ref()));
                content.clear();
            }
            Ok(Event::Text(text)) => content += &text,
            Ok(Event::CData(text)) => content += &text,
            Ok(Event::GeneralRef(entity)) => {
                let written = format!("&{};", &*entity);
                content += &quick_xml::escape::unescape(&written).unwrap_or_default();
            }
            Ok(Event::End(_)) => {
                if let Some(name) = open.pop()
                    && !content.trim().is_empty()
                {
                    found.push(Field::new(&name, content.trim()));
                }
                content.clear();
            }
            Ok(Event::Eof) | Err(_) => return found,
            Ok(_) => {}
        }
    }
}

/// The object or list that a text spells. Socket.IO puts a packet's number before it.
pub fn structured_json(text: &str) -> Option<Value> {
    let json = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    if !json.trim_start().starts_with(['{', '[']) {
        return None;
    }
    serde_json::from_str(json).ok()
}

fn add_json(found: &mut Vec<Field>, name: &str, json: &Value, nested_texts: usize) {
    match json {
        Value::Object(members) => {
            for (key, member) in members {
                add_json(found, &child_name(name, key), member, nested_texts);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                let name = child_name(name, &index.to_string());
                add_json(found, &name, item, nested_texts);
            }
        }
        Value::String(text) => add_text(found, name, text, nested_texts),
        other => found.push(Field::new(name, &plain(other))),
    }
}

/// Text that spells JSON is kept whole as well, since a person may have typed it.
fn add_text(found: &mut Vec<Field>, name: &str, text: &str, nested_texts: usize) {
    found.push(Field::new(name, text));
    if nested_texts > 0
        && let Some(json) = structured_json(text)
    {
        add_json(found, name, &json, nested_texts - 1);
    }
}

fn child_name(parent: &str, child: &str) -> String {
    match parent {
        "" => child.to_owned(),
        _ => format!("{parent}.{child}")
            .chars()
            .take(LONGEST_NAME)
            .collect(),
    }
}
