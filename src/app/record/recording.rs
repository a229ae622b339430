//! A recording in progress: it keeps the file, the terminal and the toolbar up to date.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::goals;
use super::options::{Notice, RecordOptions};
use super::transcriber::Transcriber;
use crate::browser::launch::Browser;
use crate::browser::{Page, WritePolicy, idle};
use crate::domain::failures::cannot_open;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::edit::{self, Edit};
use crate::domain::routine::{self, Routine, Step, goal, write};
use crate::domain::timing::{IDLE_TO_READ, LOAD_WITHIN};
use crate::domain::transcript;
use crate::domain::words::REDACTED;
use crate::engine::{Gate, Mode, Plan, Resources, RunArguments, RunValues, Runner};
use crate::model::Model;
use crate::store::backups;
use crate::store::config::Config;
use crate::store::profile::Profile;
use crate::store::secrets::{Redactor, variable_name};
use crate::store::workspace::RoutineFile;
use crate::sys::files;

/// A page that never pauses still has its file written this often, so that a crash loses little.
const REFRESH_EVERY: Duration = Duration::from_secs(1);
/// When a recording ends, the last step's effect is taken to be whole after this much idleness.
const LAST_EFFECT_IDLE: Duration = Duration::from_millis(250);
/// A person is waiting, so a recording waits no longer than this for its first or last page.
const PAGE_IDLE_WITHIN: Duration = Duration::from_secs(3);

/// What was opened for a recording.
pub(super) struct Opened {
    pub browser: Browser,
    pub page: Page,
    pub profile: Option<Profile>,
    pub model: Option<Model>,
    /// Knows the secrets that were typed on the way to `--from-step`.
    pub redactor: Redactor,
}

/// A finished recording.
pub struct Recorded {
    pub path: PathBuf,
    pub routine: Routine,
    /// What a run of it sends, in plain words.
    pub sendings: Vec<String>,
    /// What the recorder is unsure of.
    pub doubts: Vec<String>,
    /// For `--from-step`: the goals of the steps that became comments, and a copy of the file with them.
    pub set_aside: Vec<String>,
    pub copy: Option<PathBuf>,
    /// The secrets that were typed, by name. They are kept nowhere else.
    pub secrets: Vec<(String, String)>,
}

impl Recorded {
    /// A sentence for each secret that a run of it needs.
    pub fn secrets_needed(&self) -> impl Iterator<Item = String> {
        self.routine.secrets().into_iter().map(|name| {
            let variable = variable_name(name);
            format!(
                "It needs the secret `{name}`: set {variable}, or run `retread secret set {name}`."
            )
        })
    }
}

/// A recording in progress.
pub struct Recording {
    options: RecordOptions,
    opened: Opened,
    transcriber: Transcriber,
    /// The file that it goes on from.
    file: Option<RoutineFile>,
    /// A copy of that, made before it is first changed.
    copy: Option<PathBuf>,
    /// The text that was last written.
    written: String,
    /// The goals that the listener has been told.
    told: Vec<String>,
}

impl Recording {
    pub(super) fn new(
        options: RecordOptions,
        opened: Opened,
        base: Routine,
        file: Option<RoutineFile>,
    ) -> Self {
        let told = base.steps.iter().map(goal::of).collect();
        let transcriber = Transcriber::new(
            &opened.page,
            base,
            &opened.redactor,
            options.listener.clone(),
        );
        Self {
            options,
            opened,
            transcriber,
            file,
            copy: None,
            written: String::new(),
            told,
        }
    }

    /// Goes to the first address. The browser's report of that becomes the first step.
    pub(super) async fn open(&mut self, address: &str) -> Outcome<()> {
        let page = &self.opened.page;
        let opening = async {
            if let Some(error) = page.navigate_within(address, LOAD_WITHIN).await? {
                return Err(cannot_open(&Routine::default(), address, &error));
            }
            Ok(idle::wait(page, IDLE_TO_READ, PAGE_IDLE_WITHIN).await?)
        };

        let result = self.transcriber.during(page, opening).await;
        if result.is_err() && !self.opened.browser.is_own() {
            page.close().await;
        }
        result
    }

    /// Records until the person finishes or closes the window.
    pub async fn watch(&mut self) -> Result<(), Box<Failure>> {
        self.watch_until(std::future::pending()).await
    }

    /// The same, or until `stop` comes.
    pub(crate) async fn watch_until(&mut self, stop: impl Future<Output = ()>) -> Outcome<()> {
        let mut stop = std::pin::pin!(stop);
        let mut refreshed = Instant::now();

        while self.opened.page.is_open() && self.transcriber.take_ending().is_none() {
            let event = tokio::select! {
                biased;
                () = &mut stop => break,
                event = self.transcriber.next() => event,
            };
            let burst_ended = event.is_none();
            if let Some(event) = event {
                self.transcriber.take_in(&self.opened.page, event).await;
            }

            if burst_ended || refreshed.elapsed() > REFRESH_EVERY {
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
            self.play_step(step).await?;
            self.refresh().await?;
        }
        Ok(())
    }

    async fn play_step(&mut self, step: Step) -> Outcome<()> {
        let page = &self.opened.page;
        let routine = Routine {
            steps: vec![step],
            ..Routine::default()
        };
        let plan = Plan::new(&routine);
        let workspace = &self.options.workspace;
        let values = RunValues::new(
            &routine,
            &RunArguments::default(),
            workspace,
            &Config::default(),
        )
        .await?;
        let mode = Mode {
            heals: false,
            allows_autosave: false,
            ..Mode::default()
        };

        let playing = async {
            let played = Runner::new(
                page,
                &plan,
                values,
                mode,
                Gate::unmarked(),
                Resources::default(),
            )
            .run()
            .await;
            // The recording goes on after a step that failed.
            page.set_write_policy(WritePolicy::Release);
            played?;
            // A person pauses too, which is how a step's effect is seen to be its own.
            Ok(idle::wait(page, IDLE_TO_READ, LOAD_WITHIN).await?)
        };
        self.transcriber.during(page, playing).await
    }

    /// Saves the routine and closes what was opened. Returns the routine's path.
    pub async fn finish(self) -> Result<PathBuf, Box<Failure>> {
        self.end().await.map(|recorded| recorded.path)
    }

    pub(crate) async fn end(mut self) -> Outcome<Recorded> {
        let page = &self.opened.page;
        let last_effect = idle::wait(page, LAST_EFFECT_IDLE, PAGE_IDLE_WITHIN);
        // The window may have been closed, or be showing a dialog.
        let _ = self
            .transcriber
            .during(page, tokio::time::timeout(PAGE_IDLE_WITHIN, last_effect))
            .await;

        self.options.toolbar = false;
        let mut routine = self.completed(self.transcriber.transcript.routine());
        let mut saved = self.publish(&routine).await;
        self.warn_of_what_is_missing(&routine);
        self.save_profile().await;
        if self.improve_goals(&mut routine).await {
            saved = self.write(&routine);
        }

        let kept = self.options.kept_steps();
        let transcript = &self.transcriber.transcript;
        let changed_file = self.file.as_ref().filter(|_| self.copy.is_some());
        let later = changed_file
            .iter()
            .flat_map(|file| &file.routine.steps[kept..]);
        let in_words = |(step, number): (&Step, usize)| {
            let remark = if step.is_changing() {
                ", which changes data"
            } else {
                ""
            };
            format!("{number}. {}{remark}", goal::of(step))
        };
        let recorded = Recorded {
            set_aside: later.zip(kept + 1..).map(in_words).collect(),
            copy: self.copy.clone(),
            path: self.path(),
            sendings: transcript::sendings(routine.steps.get(kept..).unwrap_or_default(), kept + 1),
            doubts: transcript
                .warnings()
                .iter()
                .map(ToString::to_string)
                .collect(),
            secrets: transcript.typed_secrets(),
            routine,
        };
        let Opened { browser, page, .. } = self.opened;
        if !browser.is_own() {
            page.close().await;
        }
        browser.close().await;
        saved.map(|()| recorded)
    }

    async fn save_profile(&mut self) {
        let Opened {
            profile: Some(profile),
            page,
            redactor,
            ..
        } = &mut self.opened
        else {
            return;
        };
        for secret in self.transcriber.transcript.secrets().values() {
            redactor.add(secret);
        }
        if let Err(failure) = profile.save(page, redactor).await {
            self.options.notify(Notice::Warning(format!(
                "The sign-in was not saved: {failure}."
            )));
        }
    }

    /// Has the model word the new steps' goals, if there is one. Returns whether it did.
    async fn improve_goals(&mut self, routine: &mut Routine) -> bool {
        let first = self.options.kept_steps();
        let Some(model) = &mut self.opened.model else {
            return false;
        };
        if routine.steps.len() <= first + 1 {
            return false;
        }

        let improved = goals::improve(routine, first, model).await;
        if let Err(error) = &improved {
            self.options.notify(Notice::Warning(format!(
                "The goals were left as they are: {error}."
            )));
        }
        improved.is_ok()
    }

    /// Tells the person of the steps that can't work without the secrets that were kept out.
    fn warn_of_what_is_missing(&self, routine: &Routine) {
        let warn = |text: String| self.options.notify(Notice::Warning(text));

        let new_steps = routine
            .steps
            .iter()
            .zip(1..)
            .skip(self.options.kept_steps());
        for (step, number) in new_steps {
            let mut texts = step.templates().into_iter().map(ToString::to_string);
            if texts.any(|text| text.contains(REDACTED)) {
                warn(format!(
                    "Step {number} has {REDACTED} where the site repeated a secret. Edit it to do \
                     without that part."
                ));
            }
        }

        if self.transcriber.transcript.http_auth().is_some() && routine.browser.http_auth.is_none()
        {
            let advice = "An address had a password in it, which was left out. Give it as \
                          `http_auth` under `browser`.";
            warn(advice.to_owned());
        }
    }

    /// Brings the file, the listener and the toolbar up to date.
    pub(super) async fn refresh(&mut self) -> Outcome<()> {
        let routine = self.completed(self.transcriber.transcript.routine_to_show());
        self.publish(&routine).await
    }

    async fn publish(&mut self, routine: &Routine) -> Outcome<()> {
        self.transcriber.has_news = false;
        self.write(routine)?;

        let goals: Vec<String> = routine.steps.iter().map(goal::of).collect();
        self.tell_changes(&goals);
        self.transcriber.tell_doubts();
        if self.options.toolbar {
            self.transcriber
                .show_toolbar(&self.opened.page, &goals, "", &["finish"])
                .await;
        }
        self.told = goals;
        Ok(())
    }

    fn tell_changes(&self, goals: &[String]) {
        let unchanged = goals
            .iter()
            .zip(&self.told)
            .take_while(|(new, old)| new == old)
            .count();
        if unchanged == goals.len() && unchanged < self.told.len() {
            self.options.notify(Notice::Undone(unchanged + 1));
        }
        for (index, goal) in goals.iter().enumerate().skip(unchanged) {
            self.options.notify(Notice::Step(index + 1, goal.clone()));
        }
    }

    /// Gives a new routine the login of an address that was entered. In a file that was there
    /// before, only the steps are changed.
    fn completed(&self, mut routine: Routine) -> Routine {
        if self.file.is_none() && routine.browser.http_auth.is_none() {
            routine.browser.http_auth = self.transcriber.transcript.http_auth();
        }
        routine
    }

    fn path(&self) -> PathBuf {
        match &self.file {
            Some(file) => file.path.clone(),
            None => self.options.workspace.0.join(&self.options.output),
        }
    }

    fn write(&mut self, routine: &Routine) -> Outcome<()> {
        let kept = self.options.kept_steps();
        // A file keeps its later steps until the person has recorded something in their place.
        let is_untouched = self.written.is_empty() && routine.steps.len() == kept;
        if is_untouched || routine.steps.is_empty() {
            return Ok(());
        }

        let text = match &self.file {
            None => write::routine(routine),
            Some(file) => {
                let meant = Routine {
                    goal: file.routine.goal.clone(),
                    ..routine.clone()
                };
                let replace = Edit::ReplaceFrom(kept, routine.steps[kept..].to_vec());
                edit::apply(&file.source, &[replace], &meant).map_err(Failure::usage)?
            }
        };
        if text != self.written {
            let path = self.path();
            if self.file.is_some() && self.copy.is_none() {
                self.copy = Some(backups::keep(&self.options.workspace, &path)?);
            }
            files::write(&path, &text).map_err(|error| files::write_failure(&path, &error))?;
            self.written = text;
        }
        Ok(())
    }
}
