//! One moment of the wait after a step, as values that [`judge`](super::judge) can read.

use std::time::Duration;

use super::{Observed, PageStatus};
use crate::domain::write::Tally;

/// What is known without asking the page.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub observed: Observed,
    pub writes: Tally,
    /// The current tab's address.
    pub address: String,
    /// Whether the current tab's document is about to be replaced.
    pub is_navigating: bool,
}

impl Activity {
    /// Whether the step has started something that is not over, so that it is too early to judge.
    pub fn is_in_flight(&self) -> bool {
        self.is_navigating || self.writes.is_open
    }
}

/// What the page script says about the document. It is all false where the page was not asked.
#[derive(Clone, Debug, Default)]
pub struct Document {
    /// Whether the step's marker is on show.
    pub shows_marker: bool,
    /// Whether it has changed since the input.
    pub changed: bool,
    /// How long it has not changed.
    pub quiet: Duration,
}

/// How the page differs from the moment before the input.
#[derive(Clone, Debug, Default)]
pub struct Aftermath {
    /// The submitted fields that it has again: each one's label, and whether its value is still in it.
    pub fields: Vec<(String, bool)>,
    /// Whether it had a password field before.
    pub had_password: bool,
    /// Whether that was in a box in the page's margin.
    pub had_sign_in_box: bool,
    /// The lines of text that are new.
    pub new_lines: Vec<String>,
    /// The lines that are in red or on red, which says "no" in any language.
    pub red_lines: Vec<String>,
}

/// Everything that a verdict depends on. The fields after `document` are read after it, since
/// asking the page takes time.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub activity: Activity,
    pub document: Document,
    /// The current tab's address.
    pub address: String,
    /// Whether a request began while the page was being asked.
    pub has_newer_request: bool,
    /// Whether the last tab has closed.
    pub is_closed: bool,
    /// How long the tab has had no input and no request. Zero while it is busy.
    pub network_idle: Duration,
    pub since_input: Duration,
    /// How long nothing has been in flight. The step's time-out counts from there.
    pub since_in_flight: Duration,
    /// Whether the page has drawn a frame since `document`, as [`Awaited::Frame`] asks.
    ///
    /// [`Awaited::Frame`]: super::Awaited::Frame
    pub has_drawn_frame: bool,
    /// The page's errors, once [`Awaited::Status`] has asked for them.
    ///
    /// [`Awaited::Status`]: super::Awaited::Status
    pub status: Option<PageStatus>,
    /// Once [`Awaited::Aftermath`] has asked for it.
    ///
    /// [`Awaited::Aftermath`]: super::Awaited::Aftermath
    pub aftermath: Option<Aftermath>,
}
