//! What a step did when it was recorded, without the parts that change from run to run.

use crate::domain::element::sparse;
use crate::domain::write::{Request, Role, Shape};

sparse! {
    /// What followed a step.
    pub struct Effect {
        /// Whether a new document loaded.
        pub loads: bool,
        /// The pattern of the address that it led to, if that was another one.
        pub address: String,
        /// Its requests.
        pub requests: Vec<Request>,
        /// The shapes of those with a method that can change data.
        pub writes: Vec<Shape>,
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
        /// Whether a page printed itself.
        pub prints: bool,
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
    /// The requests that change data.
    pub fn changing_writes(&self) -> impl Iterator<Item = &Request> {
        let shapes = self.writes.iter().filter(|shape| shape.changes_data());
        shapes.map(|shape| &shape.request).chain(self.bare_writes())
    }

    /// The writes of a recording that has kept only their methods and paths.
    fn bare_writes(&self) -> impl Iterator<Item = &Request> {
        let all = self.requests.iter();
        all.filter(|request| self.writes.is_empty() && request.is_write())
    }

    /// The requests that a replay waits for by their paths. Writes that change data are left to the
    /// gate, which knows them under other paths too.
    pub fn awaited_requests(&self) -> impl Iterator<Item = &Request> {
        let is_gated = |request: &Request| {
            let mut shapes = self.writes.iter();
            shapes.any(|shape| shape.changes_data() && shape.request == *request)
        };
        self.requests
            .iter()
            .filter(move |request| !is_gated(request))
    }

    /// What it said and sent, in words: its questions, and the names of its writes.
    pub fn wording(&self) -> String {
        let asked = self
            .dialogs
            .iter()
            .chain([&self.see])
            .filter(|text| text.contains('?'));
        let sent = self.changing_writes().map(Request::to_string);
        asked.cloned().chain(sent).collect::<Vec<_>>().join(" ")
    }

    /// Its writes, as far as they are known.
    pub fn shapes(&self) -> Vec<Shape> {
        let bare = self.bare_writes().map(|request| Shape {
            denied: self.complained && self.bare_writes().count() == 1,
            ..Shape::bare(request, Role::Change)
        });
        self.writes.iter().cloned().chain(bare).collect()
    }

    /// Whether nothing followed, timers and background writes aside.
    pub fn is_empty(&self) -> bool {
        let only_timers = Self {
            after_ms: self.after_ms,
            late_ms: self.late_ms,
            debounce_ms: self.debounce_ms,
            writes: self
                .writes
                .iter()
                .filter(|shape| !shape.changes_data())
                .cloned()
                .collect(),
            ..Self::default()
        };
        *self == only_timers
    }
}
