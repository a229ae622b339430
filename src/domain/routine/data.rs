//! The parts of the steps that read, check, repeat, call and save.

use super::{Condition, Target, Template};

/// A row of named cells, in the order of its columns.
pub type DataRow = Vec<(String, String)>;

/// A record's cell, by its column's name in any letter case, or by its position from 1.
pub fn cell<'a>(record: &'a DataRow, column: &str) -> Option<&'a str> {
    let spelled = |name: &str| crate::domain::words::fold(&name.replace('_', " "));
    let named = record.iter().find(|(name, _)| name == column).or_else(|| {
        record
            .iter()
            .find(|(name, _)| spelled(name) == spelled(column))
    });
    named
        .or_else(|| record.get(column.parse::<usize>().ok()?.checked_sub(1)?))
        .map(|(_, text)| text.as_str())
}

/// What `read` takes, and keeps under `name`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub name: String,
    pub attribute: Option<String>,
    /// A regular expression. Its first group is kept, or else its whole match.
    pub pattern: Option<String>,
    /// Of a table, the columns to keep. With none, all.
    pub columns: Vec<String>,
}

/// What `expect` asks of its target.
#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    Present,
    Absent,
    /// Its text or value has these words.
    Says(Template),
    Is(Condition),
    Count(Condition),
}

/// A `for_each`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Each {
    pub items: Target,
    /// Columns, and what they must meet.
    pub filter: Vec<(String, Condition)>,
    pub next_page: Option<Target>,
    /// Whether scrolling to the end brings more.
    pub scroll: bool,
    pub limit: Option<usize>,
    pub only_new: Option<Template>,
}

/// Names with their values, in the order written.
pub type Pairs = Vec<(String, Template)>;

/// What an `http` step sends.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Body {
    #[default]
    None,
    Form(Pairs),
    /// Each string in it is a template.
    Json(serde_json::Value),
}

/// An `http` step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Http {
    pub address: Template,
    pub method: String,
    pub headers: Pairs,
    pub body: Body,
    /// The templates in a JSON body.
    pub json_templates: Vec<Template>,
    /// Outputs, each with its path in the reply.
    pub keep: Vec<(String, String)>,
}

impl Http {
    /// The templates that go out in its headers and body.
    pub fn sent(&self) -> Vec<&Template> {
        let form = if let Body::Form(pairs) = &self.body {
            pairs.as_slice()
        } else {
            &[]
        };
        self.headers
            .iter()
            .chain(form)
            .map(|(_, value)| value)
            .chain(&self.json_templates)
            .collect()
    }
}

/// A `save`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Save {
    pub file: Template,
    /// An output that holds records, or `row`.
    pub from: Option<String>,
    /// Further columns.
    pub with: Pairs,
    /// The column whose values the file must not hold twice.
    pub key: Option<String>,
}
