//! Feeds the browser's events to the transcript, and carries out the toolbar's commands.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;

use super::options::{Listener, Notice};
use crate::browser::dom::ToolbarState;
use crate::browser::json_source::{self, JsonSource};
use crate::browser::watcher::{Meaning, Watcher};
use crate::browser::{Dom, Page, TimedEvent, ToolbarCommand, frames};
use crate::domain::element::Element;
use crate::domain::routine::Routine;
use crate::domain::secrets::KnownSecrets;
use crate::domain::transcript::{Event, EventKind, Input, Rows, Tool, Topic, Transcript};

/// Events come in bursts, so they are shown when one has paused for this long.
const BURST_ENDS_AFTER: Duration = Duration::from_millis(60);
/// A page that is showing a dialog does not answer, and must not hold up the recording.
const TOOLBAR_WITHIN: Duration = Duration::from_secs(1);

/// The button with which the person has ended their part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Finish,
    Skip,
    Retry,
    Stop,
}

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
    ending: Option<Ending>,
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

    pub fn take_ending(&mut self) -> Option<Ending> {
        self.toolbar.ending.take()
    }

    pub fn set_notice(&mut self, text: &str) {
        text.clone_into(&mut self.toolbar.notice);
        self.has_news = true;
    }

    pub fn pause(&mut self) {
        self.toolbar.is_paused = true;
    }

    /// `task` and `endings` are for a person who stands in for a run.
    pub async fn show_toolbar(&self, page: &Page, goals: &[String], task: &str, endings: &[&str]) {
        let state = ToolbarState {
            steps: goals,
            paused: self.toolbar.is_paused,
            tool: self.toolbar.tool.as_deref().unwrap_or_default(),
            notice: &self.toolbar.notice,
            rows: self.transcript.row_tools(),
            job: self.transcript.job_tools(),
            question: self.transcript.question(),
            task,
            endings,
        };
        draw_toolbar(page, Some(&state)).await;
    }

    /// Waits for an event, or for a burst of them to end. It may be cancelled with nothing lost.
    pub async fn next(&mut self) -> Option<TimedEvent> {
        tokio::select! {
            biased;
            Some(event) = self.events.recv() => Some(event),
            () = tokio::time::sleep(BURST_ENDS_AFTER), if self.has_news => None,
            else => None,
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
        let mut is_pick = false;

        if let EventKind::Input(input, ..) = &event.kind
            && let Input::Picked { tool, target, .. } = &**input
        {
            (counts_when_paused, is_pick) = (true, !matches!(tool, Tool::Read));
            self.toolbar.put_tool_away();
            if matches!(tool, Tool::Read) {
                advice = advise_http_step(page, &target.element).await;
            }
        }

        if self.toolbar.is_paused && !counts_when_paused {
            self.transcript.pass_over(event);
            return None;
        }
        let reply = self.transcript.push(event).map(str::to_owned);
        // A tool's answer is for the toolbar alone.
        if is_pick {
            self.toolbar.notice = reply.unwrap_or_default();
            return None;
        }
        reply.or(advice)
    }

    /// Applies a command to the toolbar. Gives the event for one that changes the steps.
    fn carry_out(&mut self, command: ToolbarCommand) -> Option<EventKind> {
        self.toolbar.put_tool_away();
        match &command {
            ToolbarCommand::Answer(_) => {}
            ToolbarCommand::OnlyNew => self.transcript.ask(Some(Topic::Key)),
            ToolbarCommand::Save => self.transcript.ask(Some(Topic::Sheet)),
            ToolbarCommand::Tool(tool) if tool == "input" => {
                self.transcript.ask(Some(Topic::Input))
            }
            _ => self.transcript.ask(None),
        }

        match command {
            ToolbarCommand::Undo => return Some(EventKind::Undo),
            ToolbarCommand::First => return Some(EventKind::Rows(Rows::First)),
            ToolbarCommand::Every => return Some(EventKind::Rows(Rows::Every)),
            ToolbarCommand::Pause => self.toolbar.is_paused = !self.toolbar.is_paused,
            ToolbarCommand::Finish => self.toolbar.ending = Some(Ending::Finish),
            ToolbarCommand::Skip => self.toolbar.ending = Some(Ending::Skip),
            ToolbarCommand::Retry => self.toolbar.ending = Some(Ending::Retry),
            ToolbarCommand::Stop => self.toolbar.ending = Some(Ending::Stop),
            ToolbarCommand::Answer(text) => self.toolbar.notice = self.transcript.answer(&text),
            ToolbarCommand::Tool(tool) => self.toolbar.tool = Some(tool),
            ToolbarCommand::Cancel | ToolbarCommand::OnlyNew | ToolbarCommand::Save => {}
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

/// Draws the toolbar, or with no state puts it away.
pub async fn draw_toolbar(page: &Page, state: Option<&ToolbarState<'_>>) {
    let documents: Vec<_> = frames::all(page)
        .iter()
        .map(|frame| Dom::new(page, frame))
        .collect();
    let showing = join_all(documents.iter().map(|dom| dom.show_toolbar(state)));
    let _ = tokio::time::timeout(TOOLBAR_WITHIN, showing).await;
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
