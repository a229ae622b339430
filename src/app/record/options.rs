//! Everything that the starter of a recording can choose.

use std::path::PathBuf;
use std::sync::Arc;

use crate::browser::launch::Source;
use crate::domain::routine::Settings;
use crate::engine::{Consent, RunArguments};
use crate::store::workspace::Workspace;

/// Something to tell the person who is recording.
#[derive(Clone, Debug)]
pub enum Notice {
    /// A step is new or has changed: its number and its goal.
    Step(usize, String),
    /// The steps from this number on were taken back.
    Undone(usize),
    Warning(String),
    /// What a run asks them to do in its place.
    Task(String),
}

pub type Listener = Arc<dyn Fn(Notice) + Send + Sync>;

#[derive(Clone)]
pub struct RecordOptions {
    pub address: String,
    pub output: PathBuf,
    pub workspace: Workspace,
    pub source: Source,
    pub overwrite: bool,
    pub toolbar: bool,
    pub uses_model: bool,
    pub profile: Option<String>,
    pub settings: Settings,
    /// How many of the file's steps to replay and keep.
    pub from_step: Option<usize>,
    /// For that replay.
    pub arguments: RunArguments,
    /// Who says whether it may send a write again. With nobody, it may.
    pub consent: Option<Arc<dyn Consent>>,
    pub listener: Listener,
}

impl RecordOptions {
    pub fn new(address: String, output: PathBuf) -> Self {
        Self {
            address,
            output,
            workspace: Workspace::default(),
            source: Source::Headed,
            overwrite: false,
            toolbar: true,
            uses_model: true,
            profile: None,
            settings: Settings::default(),
            from_step: None,
            arguments: RunArguments::default(),
            consent: None,
            listener: Arc::new(|_| {}),
        }
    }

    /// How many steps were there before this recording.
    pub fn kept_steps(&self) -> usize {
        self.from_step.unwrap_or_default()
    }

    pub fn notify(&self, notice: Notice) {
        (self.listener)(notice);
    }
}
