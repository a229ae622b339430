//! What became of one step. It is filled in as the step goes, so a failed step has one too.

use std::path::PathBuf;

use serde_json::Value;

use crate::domain::arrival::Link;
use crate::domain::element::Fingerprint;
use crate::domain::evidence::Proof;
use crate::domain::pictures::{HealScreenshot, RawSketch};
use crate::domain::report::{FoundBy, WriteReport};
use crate::domain::routine::DataRow;
use crate::domain::step_cache::CachedHeal;
use crate::domain::words::plain;
use crate::domain::write::Shape;

#[derive(Default)]
pub struct StepOutcome {
    pub found_by: Option<FoundBy>,
    pub skipped: Option<Skip>,
    /// Whether its input reached the page, or may have.
    pub sent: bool,
    /// Whether its field is there, and waits for a code that has yet to be fetched.
    pub needs_code: bool,
    /// Whether a rehearsal has found its write to be the recorded one, and dropped it.
    pub is_rehearsed: bool,
    /// The address that it opened, or the link that it clicked.
    pub asked: Option<Link>,
    /// The heal that it made in this run.
    pub heal: Option<CachedHeal>,
    pub heal_screenshot: Option<HealScreenshot>,
    /// The window just before its input.
    pub sketch: Option<RawSketch>,
    /// For a hand-written step: its element's fingerprint, for later runs to heal by.
    pub learned_fingerprint: Option<Fingerprint>,
    /// For a step with no recorded shapes: those of the writes that it sent.
    pub learned_writes: Vec<Shape>,
    pub writes: Vec<WriteReport>,
    pub proof: Option<Proof>,
    pub outputs: Vec<(String, Output)>,
    pub downloads: Vec<PathBuf>,
    pub notice: Option<String>,
    pub notes: Vec<String>,
}

impl StepOutcome {
    /// Forgets a try that failed, but for what it sent.
    pub fn begin_again(&mut self, note: &str) {
        *self = Self {
            writes: std::mem::take(&mut self.writes),
            notes: vec![note.to_owned()],
            ..Self::default()
        };
    }
}

/// Why a step was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    /// It is a sign-in step, and the site knows the visitor. The rest of the sign-in is skipped
    /// too.
    SignedIn,
    /// It would change data. The dry run ends here.
    DryRunEnds,
    /// It can't be done without the site's answer to a write that a rehearsal has dropped.
    NeedsAnswer,
    DryRunSavesNothing,
    DryRunSendsNothing,
    /// Its `when` does not hold.
    When {
        is_first_run: bool,
    },
    /// It is an `if` whose value does not meet its condition.
    NotMet,
    /// A person at the window said to go on without it.
    ByPerson,
    /// The run is only to reach a step, which this one is of no help to.
    BesideTheWay,
    /// It is the step that the run was to reach, or its write would have been sent again.
    HandedOver,
    /// It is optional, or an `if`.
    TargetAbsent,
    /// This run's healing found that the site can do without it.
    NoLongerNeeded,
    CachedAsNotNeeded,
    /// The step before it has sent its write.
    DoneByPrevious,
}

impl Skip {
    /// As the step's report says it.
    pub fn note(self) -> &'static str {
        match self {
            Self::SignedIn => "already signed in",
            Self::DryRunEnds => "a dry run stops before the first step that changes data",
            Self::NeedsAnswer => "it needs the site's answer to a write that was held back",
            Self::DryRunSavesNothing => "a dry run saves nothing",
            Self::DryRunSendsNothing => "a dry run sends no notice",
            Self::When { is_first_run: true } => "no earlier run has left a value to compare with",
            Self::When { .. } => "its `when` does not hold",
            Self::ByPerson => "a person said to go on without it",
            Self::BesideTheWay => "not needed to get to the step",
            Self::HandedOver => "the replay ends here",
            Self::NotMet => "its condition does not hold",
            Self::TargetAbsent => "its target is not there",
            Self::DoneByPrevious => "the step before it has sent its write",
            Self::NoLongerNeeded => "no longer needed",
            Self::CachedAsNotNeeded => "no longer needed, as an earlier run found",
        }
    }
}

/// What a `read`, a `set` or an `http` step keeps.
pub enum Output {
    Rows(Vec<DataRow>),
    Json(Value),
    /// Text in which a number is written as 1180.50, whatever the page's locale.
    Plain(String),
}

impl Output {
    pub fn to_json(&self) -> Value {
        let object = |row: &DataRow| {
            row.iter()
                .map(|(name, text)| (name, text.as_str()))
                .collect::<Value>()
        };
        match self {
            Self::Rows(rows) => rows.iter().map(object).collect(),
            Self::Json(value) => value.clone(),
            Self::Plain(text) => text.as_str().into(),
        }
    }

    /// As `save` writes it. What is not an object is a row with the one column `value`.
    pub fn into_rows(self) -> Vec<DataRow> {
        let row = |item: &Value| match item.as_object() {
            Some(fields) => fields
                .iter()
                .map(|(name, value)| (name.clone(), plain(value)))
                .collect(),
            None => vec![("value".to_owned(), plain(item))],
        };
        match self {
            Self::Rows(rows) => rows,
            Self::Json(Value::Array(items)) => items.iter().map(row).collect(),
            Self::Json(Value::Null) => Vec::new(),
            Self::Json(one) => vec![row(&one)],
            Self::Plain(text) => vec![row(&text.into())],
        }
    }
}
