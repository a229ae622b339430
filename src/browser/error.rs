//! Why a page could not be asked or told something.

use super::cdp::CdpError;
use crate::domain::report::{Failure, FailureKind};

#[derive(Clone, Debug, thiserror::Error)]
pub enum PageError {
    /// The document or the element went away meanwhile. Asking again may work.
    #[error("the page moved on meanwhile")]
    Moved,
    #[error("the tab was closed")]
    NoTab,
    #[error("the tab crashed")]
    Crashed,
    #[error("the browser can't read the file to upload, as it does not share retread's disk")]
    OtherDisk,
    /// A routine's CSS or XPath does not parse.
    #[error("the page could not be read: {0}")]
    BadSelector(String),
    #[error("the page could not be read: {0}")]
    Script(String),
    #[error("the browser does not accept this routine's `browser` settings: {0}")]
    Setting(String),
    #[error(transparent)]
    Cdp(CdpError),
}

impl From<CdpError> for PageError {
    fn from(error: CdpError) -> Self {
        // The browser refuses any call about a frame, context or node that has gone.
        if let CdpError::Refused { .. } = error {
            tracing::debug!("{error}");
            return Self::Moved;
        }
        Self::Cdp(error)
    }
}

impl From<PageError> for Box<Failure> {
    fn from(error: PageError) -> Self {
        match error {
            PageError::Cdp(error) => error.into(),
            PageError::Crashed => Failure::new(FailureKind::Environment, error)
                .hint("The machine may be short of memory."),
            PageError::OtherDisk => Failure::new(FailureKind::Environment, error).hint(
                "Nothing was uploaded. Use a browser on this machine, or mount the file at the \
                 same path there.",
            ),
            PageError::Setting(_) => Failure::new(FailureKind::InvalidRoutine, error),
            PageError::BadSelector(_) => {
                Failure::new(FailureKind::InvalidRoutine, error).hint("Correct the step's target.")
            }
            PageError::Moved | PageError::NoTab | PageError::Script(_) => {
                Failure::new(FailureKind::TargetGone, error)
            }
        }
    }
}

/// Turns [`PageError::Moved`] into "no answer yet", for loops that will ask again.
pub trait OrMoved<T> {
    fn or_moved(self) -> Result<Option<T>, PageError>;
}

impl<T> OrMoved<T> for Result<T, PageError> {
    fn or_moved(self) -> Result<Option<T>, PageError> {
        match self {
            Err(PageError::Moved) => Ok(None),
            other => other.map(Some),
        }
    }
}
