//! A request that may change data, as it is about to leave the browser.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use percent_encoding::percent_decode_str;
use url::Url;

use super::body::{self, Field};
use super::operation::Operation;
use super::request::Request;

/// A body larger than this is released without being compared.
pub const LARGEST_COMPARED_BODY: usize = 2 << 20;
/// The same for a body with more values than this.
const MOST_COMPARED_FIELDS: usize = 20_000;
/// The method of a WebSocket's message.
pub(super) const SOCKET_METHOD: &str = "WS";

/// How a write travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// A posted form, whose reply replaces a document.
    Form,
    /// A fetch, an XHR or a beacon.
    Script,
    /// A WebSocket's message, which the browser reports and can't pause.
    Socket,
}

/// A write's body, as the browser gives it.
#[derive(Clone, Copy)]
pub enum Body<'a> {
    /// Its media type and its bytes.
    Bytes(&'a str, &'a [u8]),
    /// It is too large, compressed or streamed.
    Unreadable,
}

/// The page that a tab showed when it sent a write.
#[derive(Clone, Debug, Default)]
pub struct Sender {
    pub address: String,
    /// The address that was asked for, before any redirect.
    pub asked_address: String,
    /// How many documents the run's tabs had loaded by then.
    pub loads: u64,
}

#[derive(Clone, Debug)]
pub struct Outgoing {
    pub method: String,
    pub address: String,
    pub channel: Channel,
    pub sender: Sender,
    pub request: Request,
    pub operation: Operation,
    /// The values in its path, its query and its body.
    pub fields: Vec<Field>,
    pub is_readable: bool,
}

impl Outgoing {
    pub fn new(method: &str, address: &str, channel: Channel, body: Body<'_>) -> Self {
        let mut fields = address_fields(address);
        let mut is_readable = false;
        if let Body::Bytes(content_type, bytes) = body
            && bytes.len() <= LARGEST_COMPARED_BODY
        {
            let in_body = body::fields(content_type, bytes);
            is_readable = in_body.len() <= MOST_COMPARED_FIELDS;
            if is_readable {
                fields.extend(in_body);
            }
        }

        Self {
            method: method.to_owned(),
            address: address.to_owned(),
            channel,
            sender: Sender::default(),
            request: Request::new(method, address),
            operation: Operation::of(&fields),
            fields,
            is_readable,
        }
    }

    pub fn socket_message(address: &str, text: &str) -> Self {
        let body = Body::Bytes("", text.as_bytes());
        Self::new(SOCKET_METHOD, address, Channel::Socket, body)
    }

    /// The same, as sent by a page.
    pub fn sent_by(self, sender: Sender) -> Self {
        Self { sender, ..self }
    }

    /// The names of the fields in its query and body, without their numbers.
    pub fn keys(&self) -> BTreeSet<String> {
        let named = self.fields.iter().filter(|field| !field.is_in_path());
        named.map(Field::key).collect()
    }

    /// What two sendings of the same message share: all but its numbers, dates and tokens.
    pub fn signature(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.request, self.keys()).hash(&mut hasher);
        for field in self.fields.iter().filter(|field| !is_id(&field.value)) {
            field.value.hash(&mut hasher);
        }
        hasher.finish()
    }

    pub fn with_key<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Field> {
        self.fields.iter().filter(move |field| field.key() == key)
    }

    /// Whether its path holds a record's id.
    pub fn names_record(&self) -> bool {
        let mut segments = self.fields.iter().filter(|field| field.is_in_path());
        segments.any(|segment| is_id(&segment.value))
    }
}

/// The segments of an address's path, and the values in its query.
pub fn address_fields(address: &str) -> Vec<Field> {
    let Ok(url) = Url::parse(address) else {
        return Vec::new();
    };

    let mut fields = Vec::new();
    for (place, segment) in url.path().split('/').enumerate() {
        if !segment.is_empty() {
            let text = percent_decode_str(segment).decode_utf8_lossy();
            fields.push(Field::new(&format!("/{place}"), &text));
        }
    }
    let query = url.query().unwrap_or_default();
    fields.extend(body::form_fields("?", query.as_bytes()));
    fields
}

/// Whether a part of an address looks like a record's id. An API's version does not.
pub fn is_id(text: &str) -> bool {
    let is_version = text.strip_prefix('v').is_some_and(|number| {
        number.len() <= 4
            && number
                .chars()
                .all(|each| each.is_ascii_digit() || each == '.')
    });
    !is_version && text.contains(|letter: char| letter.is_ascii_digit())
}
