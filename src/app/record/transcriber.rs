//! Feeds the browser's events to the transcript, and carries out the toolbar's commands.

use std::collections::HashSet;

use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;

use super::options::{Listener, Notice};
use crate::browser::dom::ToolbarState;
use crate::browser::json_source::{self, JsonSource};
use crate::browser::watcher::{Meaning, Watcher};
use crate::browser::{Page, TimedEvent, ToolbarCommand};
use crate::domain::element::Element;
use crate::domain::routine::Routine;
use crate::domain::secrets::KnownSecrets;
use crate::domain::transcript::{Event, EventKind, Input, Rows, Tool, Transcript};

pub struct Transcriber {
    pub events: UnboundedReceiver<TimedEvent>,
    pub transcript: Transcript,
    /// Whether anything has come since the file and the toolbar were brought up to date.
    pub has_news: bool,
    watcher: Watcher,
    listener: Listener,
    toolbar: Toolbar,
    told_doubts: HashSet<String>,
}

/// What the person has set with the toolbar, and what it says to them.
#[derive(Default)]
struct Toolbar {
    is_paused: bool,
    has_finished: bool,
    /// The picking tool that is in use.
    tool: Option<String>,
    notice: String,
}

impl Toolbar {
    fn put_tool_away(&mut self) {
        self.tool = None;
        self.notice.clear();
    }
}

impl Transcriber {
    /// Starts following a page. The steps go after those of `base`.
    pub fn new(page: &Page, base: Routine, secrets: &KnownSecrets, listener: Listener) -> Self {
        let transcript =
            Transcript::continuing(base, page.current_tab(), &page.address()).hiding(secrets);
        page.begin_observing(Vec::new());

        Self {
            watcher: Watcher::new(page),
            events: page.subscribe(),
            transcript,
            has_news: true,
            listener,
            toolbar: Toolbar::default(),
            told_doubts: HashSet::new(),
        }
    }

    /// Whether the person has pressed Finish.
    pub fn has_finished(&self) -> bool {
        self.toolbar.has_finished
    }

    pub fn toolbar_state<'a>(&'a self, goals: &'a [String]) -> ToolbarState<'a> {
        ToolbarState {
            steps: goals,
            paused: self.toolbar.is_paused,
            tool: self.toolbar.tool.as_deref().unwrap_or_default(),
            notice: &self.toolbar.notice,
            rows: self.transcript.row_tools(),
        }
    }

    pub async fn take_in(&mut self, page: &Page, timed: TimedEvent) {
        let TimedEvent { at, tab, .. } = timed;
        let mut warning = None;

        match self.watcher.interpret(page, timed).await {
            Meaning::Events(events) => {
                for event in events {
                    warning = self.transcribe(page, event).await.or(warning);
                }
            }
            Meaning::Command(command) => {
                if let Some(kind) = self.carry_out(command) {
                    let is_about_rows = matches!(kind, EventKind::Rows(_));
                    let reply = self.transcript.push(self.watcher.event(at, tab, kind));
                    if is_about_rows && let Some(reply) = reply {
                        reply.clone_into(&mut self.toolbar.notice);
                    }
                }
            }
        }

        if let Some(warning) = warning {
            self.warn(self.transcript.secrets().text(&warning));
        }
        self.has_news = true;
    }

    fn warn(&mut self, text: String) {
        (self.listener)(Notice::Warning(text.clone()));
        self.toolbar.notice = text;
    }

    /// Tells the person, once, of each thing that the transcript has become unsure of.
    pub fn tell_doubts(&mut self) {
        for warning in self.transcript.warnings() {
            if self.told_doubts.insert(warning.text.clone()) {
                self.warn(warning.to_string());
            }
        }
    }

    /// Gives an event to the transcript. Returns anything that the person should hear about it.
    async fn transcribe(&mut self, page: &Page, event: Event) -> Option<String> {
        // Tabs are numbered in the order of opening, so they count even during a pause.
        let mut counts_when_paused =
            matches!(event.kind, EventKind::TabOpened | EventKind::TabClosed);
        let mut advice = None;

        if let EventKind::Input(input, ..) = &event.kind
            && let Input::Picked { tool, target } = &**input
        {
            counts_when_paused = true;
            self.toolbar.put_tool_away();
            if matches!(tool, Tool::Read) {
                advice = advise_http_step(page, &target.element).await;
            }
        }

        if self.toolbar.is_paused && !counts_when_paused {
            self.transcript.pass_over(event);
            return None;
        }
        self.transcript.push(event).map(str::to_owned).or(advice)
    }

    /// Applies a command to the toolbar. Gives the event for one that changes the steps.
    fn carry_out(&mut self, command: ToolbarCommand) -> Option<EventKind> {
        self.toolbar.put_tool_away();
        match command {
            ToolbarCommand::Undo => return Some(EventKind::Undo),
            ToolbarCommand::First => return Some(EventKind::Rows(Rows::First)),
            ToolbarCommand::Every => return Some(EventKind::Rows(Rows::Every)),
            ToolbarCommand::Pause => self.toolbar.is_paused = !self.toolbar.is_paused,
            ToolbarCommand::Finish => self.toolbar.has_finished = true,
            ToolbarCommand::Tool(tool) => self.toolbar.tool = Some(tool),
            ToolbarCommand::Cancel => {}
        }
        None
    }

    /// Takes in events for as long as `work` takes, and then those that are left.
    pub async fn during<T>(&mut self, page: &Page, work: impl Future<Output = T>) -> T {
        // Selecting on `work` itself could drop an event halfway through being taken in.
        let (done, mut is_done) = oneshot::channel::<()>();
        let working = async {
            let _done = done;
            work.await
        };
        let following = async {
            loop {
                tokio::select! {
                    biased;
                    Some(event) = self.events.recv() => self.take_in(page, event).await,
                    _ = &mut is_done => break,
                }
            }
        };
        tokio::join!(working, following).0
    }
}

/// If a value that the person picked came from an API, says that a step could fetch it there.
async fn advise_http_step(page: &Page, picked: &Element) -> Option<String> {
    let shown = if picked.text.is_empty() {
        &picked.label
    } else {
        &picked.text
    };
    let JsonSource { address, path } = json_source::find(page, shown).await?;

    Some(format!(
        "That value came from {address}, at `{path}`. An `http` step can fetch it without the page."
    ))
}
