//! What is kept of a write, for later ones to be compared with. It holds no typed value.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::outgoing::SOCKET_METHOD;
use super::request::Request;
use crate::domain::element::sparse;

/// What a write says beyond its form's values, by field. A word or a small number is kept as it
/// is, and any other lasting value as a digest. One that varies or may be secret is empty.
pub type Intent = BTreeMap<String, String>;

/// The source that stands for any cell of a loop's row.
pub const ROW: &str = "the row";

/// What a write is to its step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The step has worked only if the site accepts it.
    #[default]
    Change,
    /// It may change data, and the step can do without it.
    Side,
    /// It only asks, or the page sends it with no input.
    Background,
}

/// How a field spells a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fit {
    /// It is the value and nothing more.
    #[default]
    Whole,
    /// It is the date, of which the first number was taken for the day.
    DayFirst,
    /// It is the date, of which the first number was taken for the month.
    MonthFirst,
    /// It is the value in hundredths.
    Cents,
    /// The value stands in it, and not as part of a longer word or number.
    Word,
    /// The value is a part of it.
    Part,
}

sparse! {
    /// Where a write carries one of the run's values.
    pub struct Carried {
        /// The target that it was entered into, a variable, or `the row`.
        pub from: String,
        /// How many later entries went into the same target before the write.
        pub back: usize,
        /// The fields that held it. One of them must.
        pub fields: Vec<String>,
        pub fit: Fit,
    }
}

sparse! {
    /// A value that the person saw and left alone.
    pub struct Kept {
        pub value: String,
        /// The words of the option, which may outlast its value.
        pub shows: String,
        /// Whether no control held it, and the page only showed it in words.
        pub in_words: bool,
    }
}

sparse! {
    /// One of a step's writes.
    pub struct Shape {
        pub request: Request,
        pub operation: String,
        pub role: Role,
        /// The names of its fields.
        pub fields: BTreeSet<String>,
        pub carries: Vec<Carried>,
        /// By field.
        pub kept: BTreeMap<String, Kept>,
        /// What it said beyond the form's values. `None` where that is not known.
        pub intent: Option<Intent>,
        /// The words that its hidden controls held, which may say what the form is for.
        pub modes: Intent,
        /// The checkboxes in it that were ticked already.
        pub ticked: BTreeSet<String>,
        /// The pattern of the address of the page that sent it.
        pub page: String,
        /// Whether it named the record whose address had been asked for.
        pub names_asked_record: bool,
        /// The outline of its reply.
        pub reply: BTreeMap<String, String>,
        /// Whether its reply looked like a refusal even then, so that such a reply is none.
        pub denied: bool,
        /// For one that only asks: whether the step brought it about, and the person saw its answer.
        pub awaited: bool,
        /// Whether only its method and path are known.
        pub bare: bool,
    }
}

impl Shape {
    /// The shape of a write of which a recording has only the request.
    pub fn bare(request: &Request, role: Role) -> Self {
        Self {
            request: request.clone(),
            role,
            bare: true,
            ..Self::default()
        }
    }

    pub fn changes_data(&self) -> bool {
        self.role != Role::Background
    }

    pub fn is_socket_message(&self) -> bool {
        self.request.method() == SOCKET_METHOD
    }

    /// Whether a later write can be shown to be this very one, whatever control sends it.
    pub fn can_prove(&self) -> bool {
        self.role == Role::Change && self.intent.is_some() && !self.is_socket_message()
    }

    /// Whether it carried a value that a step entered.
    pub fn carries_entry(&self) -> bool {
        let mut sources = self.carries.iter().map(|carried| &carried.from);
        sources.any(|source| source != ROW && !source.starts_with('$'))
    }

    /// The words of its path, its operation and its intent.
    pub fn wording(&self) -> String {
        let intent = self.intent.iter().flatten();
        let parts = intent.flat_map(|(name, value)| [name.as_str(), value.as_str()]);
        format!("{self} {}", parts.collect::<Vec<_>>().join(" "))
    }

    /// Whether both describe the same write, perhaps at different stages of the typing.
    pub fn is_like(&self, other: &Self) -> bool {
        self.request == other.request
            && self.operation == other.operation
            && self.fields == other.fields
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&title(&self.request, &self.operation))
    }
}

/// A write as messages name it: `POST /rpc (notes.save)`.
pub fn title(request: &Request, operation: &str) -> String {
    match operation {
        "" => request.to_string(),
        _ => format!("{request} ({operation})"),
    }
}
