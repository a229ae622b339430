//! Keeps what an agent has done as steps, by way of the same transcript as a person's recording.

use std::time::Instant;

use crate::browser::Page;
use crate::browser::watcher::{Meaning, Watcher};
use crate::domain::routine::Routine;
use crate::domain::transcript::{EventKind, Transcript};

/// Something that the agent did, which becomes a step if it works.
pub struct AgentEvent {
    pub at: Instant,
    pub tab: usize,
    pub kind: EventKind,
}

pub struct StepLog {
    watcher: Watcher,
    transcript: Transcript,
}

impl StepLog {
    pub fn new(page: &Page, base: Routine, inputs: Vec<(String, String)>) -> Self {
        let transcript = Transcript::continuing(base, page.current_tab(), &page.address());
        Self {
            watcher: Watcher::new(page),
            transcript: transcript.with_inputs(inputs),
        }
    }

    pub fn add(&mut self, AgentEvent { at, tab, kind }: AgentEvent) {
        self.transcript.push(self.watcher.event(at, tab, kind));
    }

    /// Adds what the browser has reported since the last call, as effects of the latest step.
    pub async fn add_page_events(&mut self, page: &Page) {
        for page_event in page.take_events() {
            if let Meaning::Events(events) = self.watcher.interpret(page, page_event).await {
                for event in events {
                    self.transcript.push(event);
                }
            }
        }
    }

    pub fn routine(&self) -> Routine {
        self.transcript.routine()
    }
}
