//! Redacts every text in a value, by writing it as JSON and reading it back.
//!
//! The texts are replaced while the value is read, since only then does its type say which of them
//! are data. The names of its fields and variants must stay: a secret such as `pass` can't be
//! allowed to change the status `passed`.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, IntoDeserializer, Visitor};
use serde::{Deserializer, Serialize, forward_to_deserialize_any};
use serde_json::{Error, Map, Value};

use crate::domain::report::{Failure, Report, StepReport};
use crate::domain::words::REDACTED;

const WITHHELD: &str = "the details are withheld, since secrets could not be taken out of them";
/// An element's role is kept as text, but is one of a fixed set of words.
const ROLE_FIELD: &str = "role";

/// A value that secrets can be taken out of.
pub trait Redactable: Serialize + DeserializeOwned {
    /// What may be kept of it if that fails: nothing that a page or a server could have worded.
    fn withheld(self) -> Self;
}

impl<T: Serialize + DeserializeOwned> Redactable for Option<T> {
    fn withheld(self) -> Self {
        None
    }
}

impl Redactable for Failure {
    fn withheld(self) -> Self {
        Self {
            step: self.step,
            line: self.line,
            ..*Self::new(self.kind, WITHHELD)
        }
    }
}

impl Redactable for StepReport {
    fn withheld(self) -> Self {
        Self {
            step: self.step,
            goal: String::new(),
            status: self.status,
            found_by: self.found_by,
            ms: self.ms,
            round_trips: self.round_trips,
            heal: None,
            notes: vec![WITHHELD.to_owned()],
            writes: Vec::new(),
        }
    }
}

impl Redactable for Report {
    fn withheld(self) -> Self {
        Self {
            status: self.status,
            healed: self.healed,
            model_calls: self.model_calls,
            model_tokens: self.model_tokens,
            changed_data: self.changed_data,
            ms: self.ms,
            steps: self.steps.into_iter().map(Redactable::withheld).collect(),
            warnings: vec![WITHHELD.to_owned()],
            error: self.error.map(Redactable::withheld),
            ..Self::default()
        }
    }
}

type Redact<'a> = &'a dyn Fn(&str) -> String;

/// A copy with each text redacted, or nothing if no text needs it.
pub fn redacted_copy<T: Redactable>(value: &T, redact: Redact<'_>) -> Result<Option<T>, Error> {
    let json = serde_json::to_value(value)?;
    if !needs_redacting(&json, redact) {
        return Ok(None);
    }
    T::deserialize(Redacting { json, redact }).map(Some)
}

fn needs_redacting(json: &Value, redact: Redact<'_>) -> bool {
    let changes = |text: &str| redact(text) != text;
    match json {
        Value::Null | Value::Bool(_) => false,
        Value::Number(number) => changes(&number.to_string()),
        Value::String(text) => changes(text),
        Value::Array(items) => items.iter().any(|item| needs_redacting(item, redact)),
        Value::Object(fields) => fields
            .iter()
            .any(|(name, value)| changes(name) || needs_redacting(value, redact)),
    }
}

struct Redacting<'a> {
    json: Value,
    redact: Redact<'a>,
}

/// The entries of an object, with its names as they are.
fn entries<'de>(
    fields: impl IntoIterator<Item = (String, Value)>,
    redact: Redact<'_>,
) -> MapDeserializer<'de, impl Iterator<Item = (String, Redacting<'_>)>, Error> {
    let wrap = move |(name, json)| (name, Redacting { json, redact });
    MapDeserializer::new(fields.into_iter().map(wrap))
}

/// The fields of one of retread's own types.
fn struct_fields<'de>(
    fields: Map<String, Value>,
    redact: Redact<'_>,
) -> MapDeserializer<'de, impl Iterator<Item = (String, Redacting<'_>)>, Error> {
    let wrap = move |(name, json): (String, Value)| {
        let is_word = |text: &str| text.bytes().all(|byte| byte.is_ascii_lowercase());
        let is_role = name == ROLE_FIELD && json.as_str().is_some_and(is_word);
        let redact: Redact<'_> = if is_role { &str::to_owned } else { redact };
        (name, Redacting { json, redact })
    };
    MapDeserializer::new(fields.into_iter().map(wrap))
}

/// A number in one of retread's own fields is a count or a time, and never an echo.
macro_rules! as_they_are {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.json.$method(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Redacting<'_> {
    type Error = Error;

    /// This also reads JSON of no fixed shape, such as an API's reply. Its names and numbers are
    /// the site's, so they are redacted too.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let redact = self.redact;
        match self.json {
            Value::String(text) => visitor.visit_string(redact(&text)),
            Value::Number(number) if redact(&number.to_string()) == REDACTED => {
                visitor.visit_str(REDACTED)
            }
            Value::Array(items) => {
                let items = items.into_iter().map(|json| Redacting { json, redact });
                visitor.visit_seq(SeqDeserializer::new(items))
            }
            Value::Object(fields) => {
                let fields = fields.into_iter().map(|(name, json)| (redact(&name), json));
                visitor.visit_map(entries(fields, redact))
            }
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.json {
            Value::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.json {
            Value::Object(fields) => visitor.visit_map(entries(fields, self.redact)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.json {
            Value::Object(fields) => visitor.visit_map(struct_fields(fields, self.redact)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.json {
            Value::Object(variant) => {
                visitor.visit_enum(MapAccessDeserializer::new(entries(variant, self.redact)))
            }
            variant => variant.deserialize_enum(name, variants, visitor),
        }
    }

    as_they_are! {
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_f32
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_f64
    }

    forward_to_deserialize_any! {
        bool char str string bytes byte_buf unit unit_struct seq tuple tuple_struct identifier
        ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Error> for Redacting<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
