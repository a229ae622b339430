//! How the site answered a write, and whether that was a yes.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::outgoing::{Outgoing, address_fields, is_id};
use crate::domain::words::{excerpt, plain};

/// The network's error for a request that the page itself gave up, as by moving on.
pub const CANCELLED: &str = "net::ERR_ABORTED";
const LONGEST_QUOTE: usize = 200;
/// APIs put their verdict at the top, or inside an envelope such as `data.saveNote`.
const DEEPEST_VERDICT: usize = 2;

const MOST_OUTLINED: usize = 8;
const LONGEST_OUTLINED: usize = 24;

const SUCCESS_FLAGS: [&str; 5] = ["ok", "success", "succeeded", "successful", "saved"];
const ERROR_FIELDS: [&str; 5] = ["error", "errors", "usererrors", "exception", "fault"];
const STATE_FIELDS: [&str; 4] = ["status", "state", "result", "outcome"];
const FAILED_STATES: [&str; 7] = [
    "error", "fail", "failed", "failure", "invalid", "refused", "denied",
];
const MESSAGE_FIELDS: [&str; 5] = ["message", "msg", "detail", "reason", "description"];

/// What a reply holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Content {
    #[default]
    Unread,
    Json(Value),
    /// A page, or a part of one.
    Html {
        asks_password: bool,
    },
    /// Code for the page to run, with which some sites redraw a part of it.
    Script,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// The status of the write itself, or the network's error.
    pub result: Result<u16, String>,
    /// How many redirects followed it.
    pub redirects: usize,
    /// What came in the end.
    pub content: Content,
}

/// How far a write has come.
#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    Paused,
    Dropped,
    Sent,
    Answered(Reply),
}

/// A write and what became of it.
#[derive(Clone, Debug)]
pub struct Exchange {
    /// Counts a page's writes, from 1.
    pub id: u64,
    pub write: Arc<Outgoing>,
    pub stage: Stage,
}

impl Exchange {
    pub fn reply(&self) -> Option<&Reply> {
        match &self.stage {
            Stage::Answered(reply) => Some(reply),
            _ => None,
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Paused | Stage::Sent)
    }

    pub fn is_accepted(&self) -> bool {
        self.reply().is_some_and(|reply| reply.denial().is_none())
    }
}

/// How a reply says no.
#[derive(Clone, Debug, PartialEq)]
pub enum Denial {
    /// An error status, with the reply's own words if it has any.
    Status(u16, Option<String>),
    Network(String),
    /// A body that reports a failure, in these words.
    Body(String),
    /// A body that reports a failure beside a result, as GraphQL does when only a part went wrong.
    Partial(String),
    /// The sign-in page came in place of an answer.
    SignIn,
}

impl Denial {
    /// The reply's own words, if it has any.
    pub fn words(&self) -> Vec<String> {
        match self {
            Self::Status(_, Some(words)) | Self::Body(words) | Self::Partial(words) => {
                vec![words.clone()]
            }
            _ => Vec::new(),
        }
    }

    /// Whether the site turned the write down. After any other denial it may have been stored.
    pub fn is_plain(&self) -> bool {
        match self {
            // A time-out says nothing of what the server did meanwhile.
            Self::Status(status, _) => (400..500).contains(status) && *status != 408,
            Self::Network(_) | Self::Partial(_) => false,
            Self::Body(_) | Self::SignIn => true,
        }
    }
}

impl Reply {
    pub fn with_status(status: u16) -> Self {
        Self {
            result: Ok(status),
            redirects: 0,
            content: Content::Unread,
        }
    }

    pub fn failed(error: &str) -> Self {
        Self {
            result: Err(error.to_owned()),
            ..Self::with_status(0)
        }
    }

    pub fn denial(&self) -> Option<Denial> {
        match (&self.result, &self.content) {
            (Err(error), _) if error == CANCELLED => None,
            (Err(error), _) => Some(Denial::Network(error.clone())),
            (Ok(status @ 400..), Content::Json(json)) => {
                Some(Denial::Status(*status, Some(words_of(json))))
            }
            (Ok(status @ 400..), _) => Some(Denial::Status(*status, None)),
            (_, Content::Json(json)) => denial_in(json),
            (_, Content::Html { asks_password }) => {
                (*asks_password && self.redirects > 0).then_some(Denial::SignIn)
            }
            (_, Content::Unread | Content::Script) => None,
        }
    }

    /// Whether it says only that the work will be done, so that the page has the last word.
    pub fn is_provisional(&self) -> bool {
        self.result == Ok(202)
    }

    /// Whether the page gave the write up before any answer came.
    pub fn is_cancelled(&self) -> bool {
        self.result.as_ref().is_err_and(|error| error == CANCELLED)
    }

    /// Whether it gives this address, or an id in it, as the place to ask how the work ended.
    pub fn points_to(&self, address: &str) -> bool {
        let Content::Json(Value::Object(members)) = &self.content else {
            return false;
        };
        let parts = address_fields(address);
        let inner = members.values().filter_map(Value::as_object);
        let values = members.values().chain(inner.flat_map(|all| all.values()));

        values.map(plain).any(|value| {
            let is_its_path = value.contains('/') && address.ends_with(&value);
            is_its_path || (is_id(&value) && parts.iter().any(|part| part.value == value))
        })
    }

    /// The names at the top of a JSON reply, each with its value if that is a yes, a no or a state.
    pub fn outline(&self) -> BTreeMap<String, String> {
        let Content::Json(Value::Object(members)) = &self.content else {
            return BTreeMap::new();
        };
        let is_word = |text: &str| {
            text.len() <= LONGEST_OUTLINED
                && text
                    .chars()
                    .all(|each| each.is_ascii_alphabetic() || each == '_')
        };
        let verdict = |name: &str, value: &Value| match value {
            Value::Bool(flag) => flag.to_string(),
            Value::String(state) if STATE_FIELDS.contains(&name) && is_word(state) => state.clone(),
            _ => String::new(),
        };

        let named = members.iter().filter(|(name, _)| is_word(name));
        let outlined = named.map(|(name, value)| (name.clone(), verdict(name, value)));
        outlined.take(MOST_OUTLINED).collect()
    }

    /// Whether it says something else than the reply with this outline did. That is no refusal by
    /// itself, since an API may change.
    pub fn departs_from(&self, recorded: &BTreeMap<String, String>) -> bool {
        let own = self.outline();
        let shared = || {
            recorded
                .iter()
                .filter_map(|(name, then)| Some((then, own.get(name)?)))
        };

        let was_answered = self.result.is_ok();
        was_answered
            && !recorded.is_empty()
            && (shared().count() == 0 || shared().any(|(then, now)| then != now))
    }

    pub fn brings_script(&self) -> bool {
        self.result == Ok(200) && self.content == Content::Script
    }

    /// Whether it brings something to show, as the reply to a search or a redraw does.
    pub fn brings_content(&self) -> bool {
        let has_list = |json: &Value| match json {
            Value::Array(_) => true,
            Value::Object(members) => members.values().any(Value::is_array),
            _ => false,
        };

        self.result == Ok(200)
            && match &self.content {
                Content::Json(json) => {
                    let members = json.as_object().into_iter().flat_map(|all| all.values());
                    std::iter::once(json).chain(members).any(has_list)
                }
                Content::Html { .. } => true,
                Content::Unread | Content::Script => false,
            }
    }
}

/// How a JSON reply says no, if it does.
pub fn denial_in(json: &Value) -> Option<Denial> {
    let words = reported_failure(json)?;
    let has_result = |reply: &Value| {
        let mut results = reply["data"].as_object().into_iter().flatten();
        let is_stored = |result: &Value| !result.is_null() && failure_at(result, 1).is_none();
        reply["errors"].is_array()
            && results.any(|(_, result)| result.is_object() && is_stored(result))
    };
    // The other calls of a batch may have worked.
    let is_partial = match json {
        Value::Array(calls) => calls
            .iter()
            .any(|call| has_result(call) || failure_at(call, 0).is_none()),
        _ => has_result(json),
    };

    Some(if is_partial {
        Denial::Partial(words)
    } else {
        Denial::Body(words)
    })
}

/// The words in which a JSON reply reports a failure, if its shape says that it is one.
pub(super) fn reported_failure(json: &Value) -> Option<String> {
    match json {
        // Each call of a batch has a reply of its own. A list of records is no batch.
        Value::Array(items) => items
            .iter()
            .filter(|item| item.get("jsonrpc").is_some() || item.get("data").is_some())
            .find_map(|item| failure_at(item, 0)),
        _ => failure_at(json, 0),
    }
}

fn failure_at(json: &Value, depth: usize) -> Option<String> {
    let members = json.as_object()?;
    let has = |names: &[&str], test: &dyn Fn(&Value) -> bool| {
        let mut all = members.iter();
        all.any(|(name, value)| names.contains(&name.to_lowercase().as_str()) && test(value))
    };
    let is_failed_state = |value: &Value| {
        let state = value.as_str().unwrap_or_default().to_lowercase();
        FAILED_STATES.contains(&state.as_str())
    };

    if has(&SUCCESS_FLAGS, &|flag| *flag == true) {
        return None;
    }
    // Further in, a state is that of the record which was stored.
    let says_no = has(&SUCCESS_FLAGS, &|flag| *flag == false)
        || has(&ERROR_FIELDS, &says_something)
        || (depth == 0 && has(&STATE_FIELDS, &is_failed_state));
    if says_no {
        return Some(words_of(json));
    }

    let is_envelope = |name: &str| depth > 0 || matches!(name, "data" | "result" | "d");
    let inner = members
        .iter()
        .filter(|(name, _)| depth < DEEPEST_VERDICT && is_envelope(name));
    inner
        .into_iter()
        .find_map(|(_, value)| failure_at(value, depth + 1))
}

fn says_something(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(code) => code.as_f64() != Some(0.0),
        Value::String(text) => !matches!(text.trim(), "" | "0" | "none" | "false"),
        Value::Array(items) => items.iter().any(says_something),
        Value::Object(members) => members.values().any(says_something),
    }
}

/// The site's own words in a reply, or else the start of the reply itself.
fn words_of(json: &Value) -> String {
    let words = message_in(json).unwrap_or_else(|| json.to_string());
    excerpt(&words, LONGEST_QUOTE)
}

fn message_in(json: &Value) -> Option<String> {
    match json {
        Value::String(text) if !text.is_empty() => Some(plain(json)),
        Value::Array(items) => items.iter().find_map(message_in),
        Value::Object(members) => {
            let named = |names: &[&str]| {
                let mut all = members.iter();
                all.find(|(name, _)| names.contains(&name.to_lowercase().as_str()))
                    .and_then(|(_, value)| message_in(value))
            };
            named(&MESSAGE_FIELDS).or_else(|| named(&ERROR_FIELDS))
        }
        _ => None,
    }
}

/// Whether some HTML, in lower case, has a password field.
pub fn has_password_field(html: &str) -> bool {
    let spellings = ["type=\"password\"", "type='password'", "type=password"];
    spellings.iter().any(|field| html.contains(field))
}
