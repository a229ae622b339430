//! A whole run: the file, the browser, the profile and the cache around a replay.

use std::future::Future;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::browser::{Browser, Source};
use crate::cache::Cache;
use crate::config::Config;
use crate::files;
use crate::lesson::Lesson;
use crate::model::Model;
use crate::page::Page;
use crate::profile::Profile;
use crate::replay::{Given, Learned, Mode, Prepared, Progress, Replay};
use crate::report::{Failure, FailureKind, Outcome, Report, Status, StepReport};
use crate::workspace::{RoutineFile, Workspace};

/// A page that has hung must not keep its failure from being reported.
const SCREENSHOT_WITHIN: Duration = Duration::from_secs(10);

type Listener = Arc<dyn Fn(&StepReport) + Send + Sync>;

/// One run of a routine.
///
/// ```no_run
/// # async fn example() {
/// let report = retread::Run::new("invoices").input("customer", "Acme Ltd").execute().await;
/// assert!(report.passed());
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Run {
    routine: PathBuf,
    workspace: Workspace,
    given: Given,
    source: Source,
    profile: Option<String>,
    mode: Mode,
    uses_model: bool,
    listener: Option<Listener>,
}

impl Progress for Run {
    fn step(&self, report: &StepReport) {
        self.listener.iter().for_each(|listener| listener(report));
    }
}

impl Run {
    /// A run of the routine at this path, or of this name in `routines/`.
    pub fn new(routine: impl Into<PathBuf>) -> Self {
        let (workspace, given, source) = Default::default();
        Self {
            routine: routine.into(),
            workspace,
            given,
            source,
            profile: None,
            mode: Mode::default(),
            uses_model: true,
            listener: None,
        }
    }

    /// The folder that holds `routines/`, `cache/` and `runs/`. By default it is the working directory.
    pub fn workspace(self, folder: impl Into<PathBuf>) -> Self {
        Self { workspace: Workspace(folder.into()), ..self }
    }

    /// Gives an input a value.
    pub fn input(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.given.inputs.insert(name.into(), value.into());
        self
    }

    /// Gives a secret its value, in place of looking it up.
    pub fn secret(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.given.secrets.insert(name.into(), value.into());
        self
    }

    /// Runs against another copy of the site.
    pub fn base_url(mut self, address: impl Into<String>) -> Self {
        self.given.base_url = Some(address.into());
        self
    }

    /// Uses this saved sign-in, in place of the routine's own.
    pub fn profile(self, name: impl Into<String>) -> Self {
        Self { profile: Some(name.into()), ..self }
    }

    /// Shows the browser's window.
    pub fn headed(self) -> Self {
        Self { source: Source::Headed, ..self }
    }

    /// Runs in a new tab of the browser at this debugging address.
    pub fn cdp(self, endpoint: impl Into<String>) -> Self {
        Self { source: Source::Running(endpoint.into()), ..self }
    }

    /// Fails where it would heal, and uses no cached heal.
    pub fn no_heal(self) -> Self {
        Self { mode: Mode { heals: false, ..self.mode }, ..self }
    }

    /// Makes no model call. Local healing stays on.
    pub fn no_agent(self) -> Self {
        Self { uses_model: false, ..self }
    }

    /// Stops before the first step that changes data.
    pub fn dry_run(self) -> Self {
        Self { mode: Mode { dry_run: true, ..self.mode }, ..self }
    }

    /// Calls `listener` as each step ends.
    pub fn on_step(self, listener: impl Fn(&StepReport) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// Runs it. Every failure is in the report.
    pub async fn execute(self) -> Report {
        self.execute_until(std::future::pending()).await
    }

    /// Runs it, and stops with a report if `stop` comes first.
    pub(crate) async fn execute_until(self, stop: impl Future<Output = ()>) -> Report {
        let began = Instant::now();
        let report = match self.workspace.load(&self.routine) {
            Ok(mut file) => {
                file.routine.profile = self.profile.clone().or(file.routine.profile);
                let mut report = self.launch(&file, stop).await.unwrap_or_else(|failure| Report::refused(*failure));
                report
                    .error
                    .iter_mut()
                    .filter(|failure| failure.line.is_some())
                    .for_each(|failure| failure.file = Some(file.path.clone()));
                report
            }
            Err(failure) => Report::refused(*failure),
        };
        Report { ms: began.elapsed().as_millis() as u64, ..report }
    }

    async fn launch(&self, file: &RoutineFile, stop: impl Future<Output = ()>) -> Outcome<Report> {
        let (routine, config) = (&file.routine, Config::load()?);
        let prepared = Prepared::new(routine, &self.given, &self.workspace, &config).await?;
        let model = if self.uses_model && self.mode.heals {
            Model::configured(&config, &self.workspace.0).await?
        } else {
            None
        };
        let cache = Cache::of(&self.workspace, file);
        let rejected = cache.rejected()?;
        let reading = tokio::task::spawn_blocking({
            let cache = cache.clone();
            move || cache.read()
        });
        let downloads = self.workspace.runs().join("downloads");
        let mut setup = prepared.setup(routine);
        // A running browser keeps its own way with downloads unless the routine needs them.
        let takes_downloads =
            !matches!(self.source, Source::Running(_)) || routine.steps.iter().any(|step| step.then.download.is_some());
        let staging = takes_downloads.then(|| staging_folder(&downloads)).transpose()?;
        setup.downloads = staging.as_ref().map(|folder| folder.path().to_owned());
        // A saved sign-in or a proxy must not leak into a person's own browser.
        setup.isolated =
            matches!(self.source, Source::Running(_)) && (routine.profile.is_some() || routine.browser.proxy.is_some());

        let browser = Browser::start(&self.source, &routine.browser).await?;
        let page = Page::open(&browser, setup).await?;
        let mut replay = Replay::new(&page, routine, prepared, downloads.join(files::safe_name(&file.name())));
        (replay.mode, replay.rejected) = (self.mode, rejected);
        match reading.await {
            Ok(Ok(lessons)) if self.mode.heals => replay.lessons = lessons,
            Ok(Ok(lessons)) => {
                replay.lessons = lessons.into_iter().map(|lesson| Lesson { variants: Vec::new(), ..lesson }).collect()
            }
            Ok(Err(error)) => replay.report.warnings.push(error.to_string()),
            Err(_) => replay.report.warnings.push("the cache could not be read; delete the cache folder".into()),
        }
        let result = self.replay(&mut replay, &page, file, model, stop).await;
        if !browser.is_own() {
            page.close().await;
        }
        let Replay { mut report, learned, prepared, .. } = replay;
        let learned: Vec<_> =
            learned.into_iter().map(|(index, learned)| (index, prepared.redactor.clean(learned))).collect();
        let storing = tokio::task::spawn_blocking(move || {
            if learned.is_empty() { Ok(()) } else { cache.update(|index, lesson| teach(lesson, index, &learned)) }
        });
        browser.close().await;
        if let Ok(Err(error)) = storing.await {
            report.warnings.push(format!("what this run learned was not kept: {error}"));
            report.steps.iter_mut().flat_map(|step| &mut step.heal).for_each(|heal| heal.kept = false);
        }
        (report.status, report.error) =
            result.map_or_else(|failure| (Status::Failed, Some(*failure)), |()| (Status::Passed, None));
        let (downloads, screenshot) =
            (report.downloads.clone(), report.error.as_ref().and_then(|failure| failure.screenshot.clone()));
        let mut report = Report { downloads, ..prepared.redactor.clean(report) };
        report.error.iter_mut().for_each(|failure| failure.screenshot.clone_from(&screenshot));
        Ok(report)
    }

    async fn replay(
        &self,
        replay: &mut Replay<'_>,
        page: &Page,
        file: &RoutineFile,
        mut model: Option<Model>,
        stop: impl Future<Output = ()>,
    ) -> Outcome<()> {
        let profile = match &file.routine.profile {
            Some(name) => Some(Profile::load(name, page).await?),
            None => None,
        };
        let mut result = tokio::select! {
            result = replay.run(model.as_mut(), self) => result,
            () = stop => Err(Failure::new(FailureKind::Interrupted, "the run was stopped")),
        };
        if let Some(model) = model {
            (replay.report.model_calls, replay.report.model_tokens) = (model.used.turns, model.used.tokens);
        }
        let secrets = replay.prepared.redactor.spellings();
        if let Err(failure) = &mut result {
            if failure.kind == FailureKind::Interrupted {
                failure.step = Some(replay.report.steps.len() + 1);
            }
            failure.page_errors = page.errors();
            if let Ok(Ok(picture)) = tokio::time::timeout(SCREENSHOT_WITHIN, page.screenshot(secrets)).await {
                let name = format!(
                    "{}-{}.png",
                    files::safe_name(&file.name()),
                    chrono::Local::now().format("%Y%m%d-%H%M%S-%3f")
                );
                let path = self.workspace.runs().join("failures").join(name);
                failure.screenshot = files::write(&path, picture).is_ok().then_some(path);
            }
        }
        if let Some(mut profile) = profile
            && let Err(failure) = profile.save(page, secrets).await
        {
            replay.report.warnings.push(format!("the sign-in was not saved: {failure}"));
        }
        result
    }
}

/// Where the browser writes downloads until they are whole: beside their final place, so that moving them is one step.
fn staging_folder(downloads: &Path) -> Outcome<tempfile::TempDir> {
    let made = std::fs::create_dir_all(downloads)
        .and_then(|()| tempfile::Builder::new().prefix(".partial-").tempdir_in(downloads.canonicalize()?));
    made.map_err(|error| files::write_failure(downloads, &error))
}

fn teach(lesson: &mut Lesson, index: usize, learned: &[(usize, Learned)]) {
    for (_, learned) in learned.iter().filter(|(step, _)| *step == index) {
        match learned {
            Learned::Fingerprint(fingerprint) => lesson.fingerprint = Some((**fingerprint).clone()),
            Learned::Variant(variant) => lesson.add((**variant).clone()),
        }
    }
}
