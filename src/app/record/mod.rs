//! Records a person's input as a routine.
//!
//! The page's script reports gestures, the watcher adds what only the browser knows, and the transcript folds them
//! into steps. The file is written after every change, so a crash loses at most the last step.

mod goals;
mod recording;

use std::path::PathBuf;
use std::sync::Arc;

pub use recording::Recording;

use crate::browser::Page;
use crate::browser::launch::{Browser, Source};
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{Routine, Settings};
use crate::engine::{Prepared, Replay, RunArguments};
use crate::model::Model;
use crate::store::cache::Cache;
use crate::store::config::Config;
use crate::store::expand::Expanded;
use crate::store::profile::Profile;
use crate::store::workspace::{RoutineFile, Workspace};

/// Something to tell the person who is recording.
#[derive(Clone, Debug)]
pub(crate) enum Notice {
    /// A step, by number, is settled.
    Step(usize, String),
    /// The steps from this number on were taken back.
    Undone(usize),
    Warning(String),
}

pub(crate) type Listener = Arc<dyn Fn(Notice) + Send + Sync>;

/// A recording that has yet to start.
///
/// ```no_run
/// # async fn example() -> Result<(), Box<retread::Failure>> {
/// let mut recording = retread::Record::new("https://example.com", "routines/mine.yaml").start().await?;
/// recording.watch().await?;
/// recording.finish().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Record {
    address: String,
    output: PathBuf,
    workspace: Workspace,
    source: Source,
    overwrite: bool,
    toolbar: bool,
    uses_model: bool,
    profile: Option<String>,
    pub(crate) settings: Settings,
    /// How many of the file's steps to replay and keep.
    pub(crate) from_step: Option<usize>,
    pub(crate) given: RunArguments,
    pub(crate) listener: Listener,
}

impl Record {
    /// A recording that starts at `address`, in a new window, and is saved as `output`.
    pub fn new(address: impl Into<String>, output: impl Into<PathBuf>) -> Self {
        let (workspace, settings, given) = Default::default();
        let (address, output, listener) = (address.into(), output.into(), Arc::new(|_| {}));
        Self {
            address,
            output,
            workspace,
            source: Source::Headed,
            overwrite: false,
            toolbar: true,
            uses_model: true,
            profile: None,
            settings,
            from_step: None,
            given,
            listener,
        }
    }

    /// The folder that a relative `output` starts from. By default it is the working directory.
    pub fn workspace(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            workspace: Workspace(folder.into()),
            ..self
        }
    }

    /// Opens no window, for input that comes from [`Recording::play`].
    pub fn headless(self) -> Self {
        Self {
            source: Source::Headless,
            toolbar: false,
            ..self
        }
    }

    /// Records a new tab of the browser at this debugging address.
    pub fn cdp(self, endpoint: impl Into<String>) -> Self {
        Self {
            source: Source::Running(endpoint.into()),
            ..self
        }
    }

    /// Starts from this saved sign-in, and keeps it up to date.
    pub fn profile(self, name: impl Into<String>) -> Self {
        Self {
            profile: Some(name.into()),
            ..self
        }
    }

    /// Replaces the file if there is one.
    pub fn overwrite(self) -> Self {
        Self {
            overwrite: true,
            ..self
        }
    }

    /// Adds nothing visible to the page.
    pub fn no_toolbar(self) -> Self {
        Self {
            toolbar: false,
            ..self
        }
    }

    /// Makes no model call.
    pub fn no_agent(self) -> Self {
        Self {
            uses_model: false,
            ..self
        }
    }

    /// The steps to keep, and the file that they are in.
    fn base(&self) -> Outcome<(Routine, Option<RoutineFile>)> {
        let path = self.workspace.0.join(&self.output);
        let Some(kept) = self.from_step else {
            if path.is_dir() || (path.exists() && !self.overwrite) {
                let hint = "Choose another name, pass --force to replace it, or --from-step N to go on from its step N.";
                return Err(Failure::usage(format!("{} already exists", path.display())).hint(hint));
            }
            return Ok((
                Routine {
                    profile: self.profile.clone(),
                    browser: self.settings.clone(),
                    ..Routine::default()
                },
                None,
            ));
        };
        let file = self.workspace.load(&self.output)?;
        if !(1..=file.routine.steps.len()).contains(&kept) {
            return Err(Failure::usage(format!(
                "--from-step must be from 1 to {}, the routine's last step",
                file.routine.steps.len()
            )));
        }
        if let Some(outer) = file.routine.around(kept).next() {
            return Err(
                Failure::usage(format!("step {} is inside step {}", kept + 1, outer + 1))
                    .hint("Go on from before that loop or branch, or from its last step."),
            );
        }
        Ok((
            Routine {
                steps: file.routine.steps[..kept].to_vec(),
                ..file.routine.clone()
            },
            Some(file),
        ))
    }

    /// Opens the page, and returns once it is ready for input.
    pub async fn start(self) -> Result<Recording, Box<Failure>> {
        let ((base, file), config) = (self.base()?, Config::load()?);
        let address = file
            .is_none()
            .then(|| crate::sys::http::entered_address(&self.address))
            .transpose()?;
        let model = if self.uses_model {
            Model::configured(&config, &self.workspace.0).await?
        } else {
            None
        };
        let linked = file
            .iter()
            .map(|file| {
                Expanded::of(
                    &self.workspace,
                    &RoutineFile {
                        routine: base.clone(),
                        ..file.clone()
                    },
                )
            })
            .next()
            .transpose()?;
        let mut replayed = linked
            .as_ref()
            .map_or(&base, |linked| &linked.routine)
            .clone();
        let prepared = Prepared::new(&replayed, &self.given, &self.workspace, &config).await?;
        let profile = self.profile.as_ref().or(base.profile.as_ref());
        let mut setup = prepared.setup(&base);
        (setup.records, setup.keeps_storage) = (true, profile.is_some());
        setup.isolated = matches!(self.source, Source::Running(_))
            && (profile.is_some() || base.browser.proxy.is_some());
        let browser = Browser::start(&self.source, &base.browser).await?;
        let page = Page::open(&browser, setup).await?;
        let profile = match profile {
            Some(name) => Some(Profile::load(name, &page).await?),
            None => None,
        };
        // Downloads on the way to the step go where the browser puts them, as they do for the person.

        replayed
            .steps
            .iter_mut()
            .for_each(|step| step.then.download = None);
        let mut replay = Replay::new(&page, &replayed, prepared, PathBuf::new());
        if let Some(linked) = &linked {
            replay.lessons = Cache::of(&self.workspace, &linked.homes)
                .read()
                .unwrap_or(replay.lessons);
            replay
                .run()
                .await
                .map_err(|failure| replay.prepared.redactor.clean(linked.placed(*failure)))?;
        }
        let redactor = replay.prepared.redactor;
        let mut recording =
            Recording::new(self, browser, page, (base, file), profile, model, redactor);
        if let Some(address) = address {
            recording.open(&address).await?;
        }
        recording.refresh().await?;
        Ok(recording)
    }
}
