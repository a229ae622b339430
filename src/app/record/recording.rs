//! A recording in progress: the feed of events, the toolbar's state, and the file.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;

use super::{Notice, Record, goals};
use crate::browser::launch::Browser;
use crate::browser::watcher::{Meaning, Watcher};
use crate::browser::{Page, TimedEvent};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::edit::{self, Edit};
use crate::domain::routine::{self, Routine, write};
use crate::domain::transcript::{EventKind, Input, Rows, Tool, Transcript};
use crate::engine::{self, Prepared, Replay, RunArguments};
use crate::model::Model;
use crate::store::config::Config;
use crate::store::profile::Profile;
use crate::store::secrets::Redactor;
use crate::store::workspace::RoutineFile;
use crate::sys::files;

/// Events come in bursts, so the file is written when one has paused for this long, and at least every second.
const WRITE_AFTER: Duration = Duration::from_millis(60);
const WRITE_WITHIN: Duration = Duration::from_secs(1);
/// How long the last step's effect may take to come once the recording is told to end.
const LAST_EFFECT: Duration = Duration::from_millis(250);
const LAST_EFFECT_WITHIN: Duration = Duration::from_secs(3);
const LOAD_WITHIN: Duration = Duration::from_secs(30);
/// Scripted input pauses after each step as a person does, so that its effect is seen to be its own.
const SCRIPT_PAUSE: Duration = Duration::from_millis(150);

/// Follows the feed, and keeps the steps.
struct Scribe {
    feed: UnboundedReceiver<TimedEvent>,
    watcher: Watcher,
    transcript: Transcript,
    paused: bool,
    finished: bool,
    tool: String,
    notice: String,
    /// Whether anything has come since the file and the toolbar were last brought up to date.
    stale: bool,
}

/// A recording in progress.
pub struct Recording {
    options: Record,
    browser: Browser,
    page: Page,
    scribe: Scribe,
    /// The file that it goes on from.
    file: Option<RoutineFile>,
    profile: Option<Profile>,
    model: Option<Model>,
    redactor: Redactor,
    written: String,
    /// The goals that the listener has been told.
    told: Vec<String>,
}

impl Scribe {
    async fn take(&mut self, page: &Page, stamped: TimedEvent, listener: &super::Listener) {
        let (at, tab) = (stamped.0, stamped.1);
        let mut notice = None;
        match self.watcher.interpret(page, stamped).await {
            Meaning::Events(events) => {
                for event in events {
                    let picked = matches!(&event.what, EventKind::Input(input, ..) if matches!(**input, Input::Picked { .. }));
                    let tracks_tabs =
                        matches!(event.what, EventKind::TabOpened | EventKind::TabClosed);
                    if let EventKind::Input(input, ..) = &event.what
                        && let Input::Picked {
                            tool: Tool::Read,
                            target,
                        } = &**input
                    {
                        let shown = [&target.element.text, &target.element.label]
                            .into_iter()
                            .find(|text| !text.is_empty());
                        let source = page.json_source(shown.map_or("", String::as_str)).await;
                        notice = source.map(|(address, path)| format!("That value came from {address}, at `{path}`. An `http` step can fetch it without the page."));
                    }
                    if picked {
                        (self.tool, self.notice) = Default::default();
                    }
                    if !self.paused || picked || tracks_tabs {
                        notice = self.transcript.push(event).map(str::to_owned).or(notice);
                    }
                }
            }
            Meaning::Warning(gesture) if !self.paused => {
                notice = Some(format!("Not recorded: {gesture}."))
            }
            Meaning::Command(name) => {
                (self.tool, self.notice) = Default::default();
                match name.as_str() {
                    "pause" => self.paused = !self.paused,
                    "finish" => self.finished = true,
                    "undo" => drop(self.transcript.push(self.watcher.event(
                        at,
                        tab,
                        EventKind::Undo,
                    ))),
                    "first" | "every" => {
                        let rows = EventKind::Rows(if name == "first" {
                            Rows::First
                        } else {
                            Rows::Every
                        });
                        self.transcript
                            .push(self.watcher.event(at, tab, rows))
                            .unwrap_or_default()
                            .clone_into(&mut self.notice);
                    }
                    "cancel" => {}
                    _ => self.tool = name,
                }
            }
            Meaning::Warning(_) | Meaning::Loaded => {}
        }
        if let Some(notice) = notice {
            listener(Notice::Warning(notice.clone()));
            self.notice = notice;
        }
        self.stale = true;
    }

    /// Takes in events for as long as `work` takes.
    async fn during<T>(
        &mut self,
        page: &Page,
        listener: &super::Listener,
        work: impl Future<Output = T>,
    ) -> T {
        let (stop, mut stopped) = tokio::sync::oneshot::channel::<()>();
        let following = async {
            loop {
                tokio::select! {
                    biased;
                    Some(stamped) = self.feed.recv() => self.take(page, stamped, listener).await,
                    _ = &mut stopped => break,
                }
            }
        };
        let working = async {
            let _stop = stop;
            work.await
        };
        tokio::join!(working, following).0
    }
}

impl Recording {
    pub(super) fn new(
        options: Record,
        browser: Browser,
        page: Page,
        (base, file): (Routine, Option<RoutineFile>),
        profile: Option<Profile>,
        model: Option<Model>,
        redactor: Redactor,
    ) -> Self {
        let told = base.steps.iter().map(routine::goal::of).collect();
        let transcript = Transcript::continuing(base, page.current_tab(), &page.address());
        page.mark(Vec::new());
        let scribe = Scribe {
            watcher: Watcher::new(&page),
            feed: page.tap(),
            transcript,
            paused: false,
            finished: false,
            tool: String::new(),
            notice: String::new(),
            stale: true,
        };
        Self {
            options,
            browser,
            page,
            scribe,
            file,
            profile,
            model,
            redactor,
            written: String::new(),
            told,
        }
    }

    /// Goes to the first address. The browser's report of that becomes the first step.
    pub(super) async fn open(&mut self, address: &str) -> Outcome<()> {
        let page = &self.page;
        let opening = async {
            let error = tokio::time::timeout(LOAD_WITHIN, page.navigate(address))
                .await
                .unwrap_or_else(|_| Ok(Some("no answer".into())))?;
            if let Some(error) = error {
                return Err(engine::unreachable(&Routine::default(), address, &error));
            }
            Ok(page.settle(SCRIPT_PAUSE, LAST_EFFECT_WITHIN).await?)
        };
        let opened = self
            .scribe
            .during(page, &self.options.listener, opening)
            .await;
        if opened.is_err() && !self.browser.is_own() {
            page.close().await;
        }
        opened
    }

    fn path(&self) -> PathBuf {
        self.file.as_ref().map_or_else(
            || self.options.workspace.0.join(&self.options.output),
            |file| file.path.clone(),
        )
    }

    fn write(&mut self, routine: &Routine) -> Outcome<()> {
        let text = match (&self.file, self.options.from_step) {
            (Some(_), Some(kept)) if routine.steps.len() == kept && self.written.is_empty() => {
                return Ok(());
            }
            (Some(file), Some(kept)) => {
                let meant = Routine {
                    goal: file.routine.goal.clone(),
                    ..routine.clone()
                };
                edit::apply(
                    &file.source,
                    &[Edit::ReplaceFrom(kept, routine.steps[kept..].to_vec())],
                    &meant,
                )
                .map_err(Failure::usage)?
            }
            _ => write::routine(routine),
        };
        if text != self.written && !routine.steps.is_empty() {
            files::write(&self.path(), &text)
                .map_err(|error| files::write_failure(&self.path(), &error))?;
            self.written = text;
        }
        Ok(())
    }

    /// The routine as it stands, with no echo of a secret that was typed on the way to `--from-step`.
    fn routine(&self) -> Routine {
        let mut routine = self.scribe.transcript.routine();
        self.redactor
            .clean_evidence(&mut routine.steps[self.options.from_step.unwrap_or_default()..]);
        routine
    }

    /// Brings the file, the listener and the toolbar up to date.
    pub(super) async fn refresh(&mut self) -> Outcome<()> {
        self.scribe.stale = false;
        let routine = self.routine();
        self.write(&routine)?;
        let goals: Vec<String> = routine.steps.iter().map(routine::goal::of).collect();
        let agreed = goals
            .iter()
            .zip(&self.told)
            .take_while(|(new, old)| new == old)
            .count();
        if goals.len() < self.told.len() && agreed == goals.len() {
            (self.options.listener)(Notice::Undone(agreed + 1));
        }
        goals
            .iter()
            .enumerate()
            .skip(agreed)
            .for_each(|(index, goal)| {
                (self.options.listener)(Notice::Step(index + 1, goal.clone()))
            });
        if self.options.toolbar {
            let state = json!([{ "steps": goals, "paused": self.scribe.paused, "tool": self.scribe.tool, "notice": self.scribe.notice, "rows": self.scribe.transcript.row_tools() }]);
            let frames = self.page.frames(None);
            let showing = futures_util::future::join_all(
                frames
                    .iter()
                    .map(|frame| self.page.call::<Value>(frame, "showToolbar", state.clone())),
            );
            let _ = tokio::time::timeout(WRITE_WITHIN, showing).await;
        }
        self.told = goals;
        Ok(())
    }

    /// Records until the person finishes or closes the window.
    pub async fn watch(&mut self) -> Result<(), Box<Failure>> {
        self.watch_until(std::future::pending()).await
    }

    /// The same, or until `stop` comes.
    pub(crate) async fn watch_until(&mut self, stop: impl Future<Output = ()>) -> Outcome<()> {
        let (mut stop, mut refreshed) = (std::pin::pin!(stop), Instant::now());
        while self.page.is_open() && !self.scribe.finished {
            let paused = tokio::select! {
                biased;
                () = &mut stop => break,
                Some(stamped) = self.scribe.feed.recv() => {
                    self.scribe.take(&self.page, stamped, &self.options.listener).await;
                    false
                }
                () = tokio::time::sleep(WRITE_AFTER), if self.scribe.stale => true,
            };
            if paused || refreshed.elapsed() > WRITE_WITHIN {
                self.refresh().await?;
                refreshed = Instant::now();
            }
        }
        Ok(())
    }

    /// Sends real input in place of a person, following `script`: steps as a routine writes them.
    ///
    /// The recorder sees only the input, as it would a person's.
    pub async fn play(&mut self, script: &str) -> Result<(), Box<Failure>> {
        let source = format!("retread: {}\nsteps:\n{script}", routine::VERSION);
        let script = routine::parse(&source).map_err(|problems| {
            Failure::new(
                FailureKind::InvalidRoutine,
                problems[0].show("script", &source),
            )
        })?;
        for step in script.steps {
            let one = Routine {
                steps: vec![step],
                ..Routine::default()
            };
            let prepared = Prepared::new(
                &one,
                &RunArguments::default(),
                &self.options.workspace,
                &Config::default(),
            )
            .await?;
            let page = &self.page;
            let playing = async {
                let mut replay = Replay::new(page, &one, prepared, PathBuf::new());
                (replay.mode.heals, replay.mode.lingers) = (false, false);
                replay.run().await?;
                Ok::<_, Box<Failure>>(page.settle(SCRIPT_PAUSE, LOAD_WITHIN).await?)
            };
            self.scribe
                .during(page, &self.options.listener, playing)
                .await?;
            self.refresh().await?;
        }
        Ok(())
    }

    /// Saves the routine and closes what was opened. Returns the routine's path.
    pub async fn finish(self) -> Result<PathBuf, Box<Failure>> {
        self.end().await.map(|(path, _)| path)
    }

    pub(crate) async fn end(mut self) -> Outcome<(PathBuf, Routine)> {
        let page = &self.page;
        let waiting = tokio::time::timeout(
            LAST_EFFECT_WITHIN,
            page.settle(LAST_EFFECT, LAST_EFFECT_WITHIN),
        );
        let _ = self
            .scribe
            .during(page, &self.options.listener, waiting)
            .await;
        self.options.toolbar = false;
        let mut saved = self.refresh().await;
        let mut routine = self.routine();
        let typed: Vec<String> = self.redactor.spellings().to_vec();
        if let Some(profile) = &mut self.profile
            && let Err(failure) = profile.save(&self.page, &typed).await
        {
            (self.options.listener)(Notice::Warning(format!(
                "The sign-in was not saved: {failure}."
            )));
        }
        let first = self.options.from_step.unwrap_or_default();
        if let Some(model) = self
            .model
            .as_mut()
            .filter(|_| routine.steps.len() > first + 1)
        {
            match goals::improve(&mut routine, first, model).await {
                Ok(()) => saved = self.write(&routine),
                Err(error) => (self.options.listener)(Notice::Warning(format!(
                    "The goals were left as they are: {error}."
                ))),
            }
        }
        let path = self.path();
        if !self.browser.is_own() {
            self.page.close().await;
        }
        self.browser.close().await;
        saved.map(|()| (path, routine))
    }
}
