//! The details of the steps that work with data: `read`, `expect`, `for_each`, `http` and `save`.

use std::fmt;

use super::{Condition, Target, Template};

/// The kinds of file that `save` writes and `for_each` reads.
const SHEET_EXTENSIONS: [&str; 4] = [".csv", ".tsv", ".xlsx", ".jsonl"];

pub fn has_sheet_extension(path: &str) -> bool {
    let path = path.to_lowercase();
    SHEET_EXTENSIONS
        .iter()
        .any(|extension| path.ends_with(extension))
}

/// Names with their values, in the order written.
pub type Pairs = Vec<(String, Template)>;

/// What a `read` step takes from its target.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    /// The name of the output that holds the result.
    pub name: String,
    /// An attribute to read in place of the text.
    pub attribute: Option<String>,
    /// A regular expression. Its first group is kept, or else its whole match.
    pub pattern: Option<String>,
    /// Of a table, the columns to keep. With none, all.
    pub columns: Vec<String>,
}

/// What an `expect` step asks of its target.
#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    /// It is on show.
    Present,
    /// It is not on show.
    Absent,
    /// Its text or value has these words.
    Says(Template),
    /// Its text or value meets this.
    Is(Condition),
    /// The number of its matches meets this.
    Count(Condition),
}

impl Check {
    /// What the target is compared with.
    pub(super) fn template(&self) -> Option<&Template> {
        match self {
            Self::Says(text) => Some(text),
            Self::Is(condition) | Self::Count(condition) => Some(&condition.value),
            Self::Present | Self::Absent => None,
        }
    }
}

/// What a loop goes through.
#[derive(Clone, Debug, PartialEq)]
pub enum Items {
    /// Rows or items of the page.
    OnPage(Target),
    /// The records of the output with this name.
    Output(String),
    /// The rows of a file in the workspace.
    File(Template),
}

impl Default for Items {
    fn default() -> Self {
        Self::OnPage(Target::default())
    }
}

impl Items {
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::OnPage(target) => Some(target),
            Self::Output(_) | Self::File(_) => None,
        }
    }
}

impl fmt::Display for Items {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OnPage(target) => target.fmt(out),
            Self::Output(name) => write!(out, "${{{name}}}"),
            Self::File(path) => path.fmt(out),
        }
    }
}

/// A `for_each` step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Each {
    /// The rows or items to go through.
    pub items: Items,
    /// Columns, and what they must meet.
    pub filter: Vec<(String, Condition)>,
    /// What to click for more items.
    pub next_page: Option<Target>,
    /// Whether scrolling to the end brings more.
    pub scroll: bool,
    /// The most items to take.
    pub limit: Option<usize>,
    /// An item's key. An item whose key an earlier run finished is skipped.
    pub only_new: Option<Template>,
}

/// What an `http` step sends.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Body {
    /// No body.
    #[default]
    None,
    /// The fields of a form.
    Form(Pairs),
    /// JSON, in which each string is a template.
    Json(serde_json::Value),
}

/// An `http` step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Http {
    /// The address to call.
    pub address: Template,
    /// The method, in capitals.
    pub method: String,
    /// Headers to add.
    pub headers: Pairs,
    /// What to send.
    pub body: Body,
    /// The templates in a JSON body.
    pub json_templates: Vec<Template>,
    /// Outputs, each with its path in the reply.
    pub keep: Vec<(String, String)>,
    /// The output that holds the reply's text, and the pattern that cuts it.
    pub text: Option<Reading>,
}

impl Http {
    /// The templates that go out in its headers and body.
    pub fn sent(&self) -> Vec<&Template> {
        let mut sent: Vec<_> = self.headers.iter().map(|(_, value)| value).collect();
        if let Body::Form(fields) = &self.body {
            sent.extend(fields.iter().map(|(_, value)| value));
        }
        sent.extend(&self.json_templates);
        sent
    }
}

/// A `save` step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Save {
    /// The file to add to, inside the workspace.
    pub file: Template,
    /// An output that holds rows, or `row` for the one that a loop is at.
    pub from: Option<String>,
    /// Further columns.
    pub with: Pairs,
    /// The columns of `from` to keep, in order. With none, all.
    pub columns: Vec<String>,
    /// The column whose values the file must not hold twice.
    pub key: Option<String>,
}
