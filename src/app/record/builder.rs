//! The public way to start a recording.

use std::path::PathBuf;

use super::options::RecordOptions;
use super::recording::Recording;
use super::start;
use crate::browser::launch::Source;
use crate::domain::report::Failure;
use crate::store::workspace::Workspace;

/// A recording that has yet to start.
///
/// ```no_run
/// # async fn example() -> Result<(), Box<retread::Failure>> {
/// let record = retread::Record::new("https://example.com", "routines/mine.yaml");
/// let mut recording = record.start().await?;
/// recording.watch().await?;
/// recording.finish().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Record {
    pub(crate) options: RecordOptions,
}

impl Record {
    /// A recording that starts at `address`, in a new window, and is saved as `output`.
    pub fn new(address: impl Into<String>, output: impl Into<PathBuf>) -> Self {
        Self {
            options: RecordOptions::new(address.into(), output.into()),
        }
    }

    /// The folder that a relative `output` starts from. By default it is the working directory.
    pub fn workspace(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.workspace = Workspace(folder.into());
        self
    }

    /// Opens no window, for input that comes from [`Recording::play`].
    pub fn headless(mut self) -> Self {
        self.options.source = Source::Headless;
        self.options.toolbar = false;
        self
    }

    /// Records a new tab of the browser at this debugging address.
    pub fn cdp(mut self, endpoint: impl Into<String>) -> Self {
        self.options.source = Source::Running(endpoint.into());
        self
    }

    /// Starts from this saved sign-in, and keeps it up to date.
    pub fn profile(mut self, name: impl Into<String>) -> Self {
        self.options.profile = Some(name.into());
        self
    }

    /// Replaces the file if there is one.
    pub fn overwrite(mut self) -> Self {
        self.options.overwrite = true;
        self
    }

    /// Adds nothing visible to the page.
    pub fn no_toolbar(mut self) -> Self {
        self.options.toolbar = false;
        self
    }

    /// Makes no model call.
    pub fn no_agent(mut self) -> Self {
        self.options.uses_model = false;
        self
    }

    /// Opens the page, and returns once it is ready for input.
    pub async fn start(self) -> Result<Recording, Box<Failure>> {
        start::start(self.options).await
    }
}
