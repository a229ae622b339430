//! What the tools keep from one call to the next.

use std::path::PathBuf;
use std::time::Instant;

use super::bounds::Bounds;
use super::refs::Refs;
use super::secrets::Secrets;
use super::steps::StepLog;
use crate::store::secrets::Redactor;

pub struct ToolState {
    pub bounds: Bounds,
    /// The folder to which uploads and screenshots are confined.
    pub workspace: PathBuf,
    pub download_folder: PathBuf,
    /// The files that have been downloaded.
    pub downloads: Vec<PathBuf>,
    pub secrets: Secrets,
    pub redactor: Redactor,
    pub refs: Refs,
    pub steps: StepLog,
    /// The last thing that the person did not allow, unless a write has gone through since.
    pub denied: Option<String>,
    /// When a field got its value, if that was the last input.
    pub value_entered_at: Option<Instant>,
}
