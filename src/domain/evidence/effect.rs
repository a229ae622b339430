//! What a step did when it was recorded, without the parts that change from run to run.

use super::Request;
use crate::domain::element::sparse;

sparse! {
    /// What followed a step.
    pub struct Effect {
        /// Whether a new document loaded.
        pub loads: bool,
        /// The pattern of the address that it led to, if that was another one.
        pub address: String,
        /// Its requests.
        pub requests: Vec<Request>,
        /// Something that came into view, written as a target.
        pub see: String,
        /// Whether the page changed at once.
        #[serde(rename = "changed")]
        pub redraws: bool,
        /// Whether the page or the server showed an error even then, so that one does not show a
        /// failure.
        pub complained: bool,
        /// Whether a tab opened.
        pub opens_tab: bool,
        /// Whether its tab closed.
        pub closes_tab: bool,
        /// What the dialogs that it raised said.
        pub dialogs: Vec<String>,
        /// How long after the step the last of these began.
        pub after_ms: u64,
        /// How long after the input or reply before it the page last changed, where a timer did
        /// that.
        pub late_ms: u64,
        /// The timer that its typing set.
        pub debounce_ms: u64,
    }
}

impl Effect {
    /// The requests that can change data.
    pub fn writes(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(|request| request.is_write())
    }

    /// Whether nothing followed, timers aside.
    pub fn is_empty(&self) -> bool {
        let only_timers = Self {
            after_ms: self.after_ms,
            late_ms: self.late_ms,
            debounce_ms: self.debounce_ms,
            ..Self::default()
        };
        *self == only_timers
    }
}
