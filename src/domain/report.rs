//! What happened in a run. Every output format reads this one value.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::domain::address_login::without_passwords;

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Every step did its job.
    Passed,
    /// It stopped short.
    #[default]
    Failed,
}

/// Why a run failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FailureKind {
    /// The target is not on the page, and nothing safely stands for it.
    TargetGone,
    /// Several elements fit the target.
    TargetAmbiguous,
    /// The target is there, but disabled, covered or moving.
    TargetBlocked,
    /// The step was sent, and what should follow did not.
    NoEffect,
    /// An `expect` or a written `then` did not hold.
    Expectation,
    /// The site wants a sign-in, or refused one.
    NeedsSignIn,
    /// The site could not be reached, or answered with an error.
    SiteDown,
    /// A download did not arrive whole, or was not the file.
    Download,
    /// A dialog asked something that the routine has no answer to.
    Dialog,
    /// A secret would have gone to another origin.
    SecretOrigin,
    /// The model could not be used.
    Model,
    /// Input was sent, and whether it arrived is not known.
    Uncertain,
    /// The run was told to stop, or ran out of time.
    Interrupted,
    /// The routine file is invalid.
    InvalidRoutine,
    /// An input, secret, file or option is missing or wrong.
    Usage,
    /// The browser or the disk failed.
    Environment,
    /// The site plainly turned a write down.
    Refused,
    /// A write was not what the routine means, and was not sent.
    WriteDiffers,
    /// The site keeps automated browsers out, or asks for a captcha.
    TurnedAway,
}

impl FailureKind {
    /// The process's exit code for it.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::InvalidRoutine | Self::Usage => 2,
            Self::Environment => 3,
            _ => 1,
        }
    }
}

/// A failure and what is known about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Failure {
    /// Its kind.
    pub kind: FailureKind,
    /// The step's number, from 1.
    pub step: Option<usize>,
    /// What was awaited, and what happened.
    pub message: String,
    /// The step's goal.
    pub goal: Option<String>,
    /// The routine's file.
    pub file: Option<PathBuf>,
    /// The step's line in it.
    pub line: Option<usize>,
    /// The elements that came closest, each with why it was not taken.
    pub candidates: Vec<String>,
    /// The page's latest console and network errors.
    pub page_errors: Vec<String>,
    /// A picture of the page.
    pub screenshot: Option<PathBuf>,
    /// What to do next.
    pub hint: Option<String>,
    /// The fields in which a write differed, as a step's `varies` would name them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differing_fields: Vec<String>,
    /// What the row of each loop around the step says, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<String>,
    /// The page's address, unless that may hold a token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// The keys that a loop left out, since an earlier run had stopped in the middle of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncertain_keys: Vec<String>,
}

impl Failure {
    pub(crate) fn new(kind: FailureKind, message: impl std::fmt::Display) -> Box<Self> {
        // Many failures quote an address before any secret is known.
        let message = without_passwords(&message.to_string());
        Box::new(Self {
            kind,
            step: None,
            message,
            goal: None,
            file: None,
            line: None,
            candidates: Vec::new(),
            page_errors: Vec::new(),
            screenshot: None,
            hint: None,
            differing_fields: Vec::new(),
            rows: Vec::new(),
            address: None,
            uncertain_keys: Vec::new(),
        })
    }

    pub(crate) fn site_down(message: String) -> Box<Self> {
        Self::new(FailureKind::SiteDown, message).hint("Check the address, and try again later.")
    }

    pub(crate) fn usage(message: impl std::fmt::Display) -> Box<Self> {
        Self::new(FailureKind::Usage, message)
    }

    /// Its message and its hint, as one text.
    pub(crate) fn with_hint(&self) -> String {
        match &self.hint {
            Some(hint) if self.message.contains('\n') => format!("{self}\n{hint}"),
            Some(hint) => format!("{self}. {hint}"),
            None => self.message.clone(),
        }
    }

    pub(crate) fn stopped() -> Box<Self> {
        Self::new(FailureKind::Interrupted, "the run was stopped")
    }

    pub(crate) fn hint(mut self: Box<Self>, hint: impl Into<String>) -> Box<Self> {
        self.hint = Some(hint.into());
        self
    }
}

/// The result of work that can fail a run.
pub(crate) type Outcome<T> = Result<T, Box<Failure>>;

/// How a step's target was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FoundBy {
    /// By a recorded selector, or by what an earlier run learned.
    Cache,
    /// By the target's own words.
    Target,
    /// By the local matcher, in this run.
    Matcher,
    /// By the model, in this run.
    Model,
    /// By the agent, in this run.
    Agent,
}

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepStatus {
    /// It did its job.
    Passed,
    /// It was not needed, or a dry run stopped before it.
    Skipped,
    /// It stopped the run.
    Failed,
}

/// A heal made in this run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Heal {
    /// The target as written.
    pub from: String,
    /// What was used in its place; `None` if the step is no longer needed.
    pub to: Option<String>,
    /// The matcher's confidence, from 0 to 1.
    pub confidence: f32,
    /// The evidence, in words.
    pub reasons: String,
    /// Whether an effect proved it, so that it was cached.
    pub kept: bool,
}

/// What became of a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WriteStatus {
    /// The site answered, and did not say no.
    Accepted,
    /// The site plainly turned it down.
    Refused,
    /// The site or the network failed, and it may have been stored.
    Failed,
    /// It had no answer when its step ended.
    Unanswered,
    /// The gate dropped it.
    NotSent,
}

impl WriteStatus {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Accepted => "accepted",
            Self::Refused => "refused",
            Self::Failed => "failed",
            Self::Unanswered => "not answered",
            Self::NotSent => "not sent",
        }
    }
}

/// A request that may change data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WriteReport {
    /// Its method, its path without ids, and its operation.
    pub request: String,
    /// What became of it.
    pub status: WriteStatus,
    /// What steps entered and what was left alone, by field. It holds no secret.
    pub carried: BTreeMap<String, String>,
    /// Whether its body could be read. If not, it was released without being compared.
    pub readable: bool,
}

/// One step of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepReport {
    /// Its number, from 1.
    pub step: usize,
    /// Its goal.
    pub goal: String,
    /// How it ended.
    pub status: StepStatus,
    /// How its target was found; `None` if it has none, or none was.
    pub found_by: Option<FoundBy>,
    /// Its time in milliseconds, the wait for its effect included.
    pub ms: u64,
    /// How many times retread waited for the browser to answer.
    pub round_trips: u64,
    /// Its heal.
    pub heal: Option<Heal>,
    /// What else was done or noticed, such as closing a banner.
    pub notes: Vec<String>,
    /// Its writes, without those that only ask.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<WriteReport>,
}

/// One run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[serde(default)]
pub struct Report {
    /// How it ended.
    pub status: Status,
    /// How many steps healed in this run. A cached heal is a hit.
    pub healed: usize,
    /// How many times the model was asked.
    pub model_calls: u64,
    /// How many tokens that took.
    pub model_tokens: u64,
    /// Whether a write has left the browser that the site did not plainly turn down.
    pub changed_data: bool,
    /// Its time in milliseconds.
    pub ms: u64,
    /// The files that it saved.
    pub downloads: Vec<PathBuf>,
    /// The files that its `save` steps added records to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub saved: Vec<PathBuf>,
    /// What its `read` and `http` steps kept. One inside a loop gives a list.
    pub outputs: BTreeMap<String, serde_json::Value>,
    /// The steps that it reached.
    pub steps: Vec<StepReport>,
    /// Its page in the history: one HTML file.
    pub page: Option<PathBuf>,
    /// Trouble that did not stop it.
    pub warnings: Vec<String>,
    /// What its `notify` steps said.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// The value that each input had.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, String>,
    /// Whether it added records with no key to a file, which running it again would add twice.
    #[serde(skip)]
    pub(crate) saved_unkeyed: bool,
    /// Whether a person stopped it, so that nothing may start it again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) stopped_by_person: bool,
    /// Why it failed.
    pub error: Option<Failure>,
}

impl Report {
    /// Whether every step did its job.
    pub fn passed(&self) -> bool {
        self.status == Status::Passed
    }

    pub(crate) fn refused(failure: Failure) -> Self {
        Self {
            error: Some(failure),
            ..Self::default()
        }
    }
}
