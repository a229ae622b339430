//! What happens around the replay of one run.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Run;
use crate::browser::Page;
use crate::browser::launch::{Browser, Source};
use crate::domain::report::{Failure, FailureKind, HealScreenshot, Outcome, Report, Status};
use crate::domain::routine::{Action, Step, goal};
use crate::engine::{Memory, Prepared, Replay};
use crate::model::Model;
use crate::store::cache::Cache;
use crate::store::config::Config;
use crate::store::expand::Expanded;
use crate::store::history::{Entry, History, Journal, State, Trigger};
use crate::store::ledger::FileLedger;
use crate::store::profile::{self, Profile};
use crate::store::workspace::{RoutineFile, name_of};
use crate::sys::files;
use crate::sys::program;

/// A page that has hung must not keep its failure from being reported.
const TIDY_WITHIN: Duration = Duration::from_secs(10);
/// How long the program that gets the run's JSON may take.
const HAND_OVER_WITHIN: Duration = Duration::from_secs(600);

/// The run from its first entry to its last. One whose file or config can't be read has none, unless it was claimed.
pub async fn journalled(mut run: Run, stop: impl Future<Output = ()>) -> Entry {
    let began = Instant::now();
    if run.mode.dry_run {
        run.trigger = Trigger::DryRun;
    }
    let opened = run.load().and_then(|file| {
        let config = Config::load()?;
        if run.journal.is_none() {
            run.journal = Journal::begin(
                &History::of(&run.workspace),
                Entry::new(&file.name(), run.trigger),
            )?
            .map(Arc::new);
        }
        Ok((file, config))
    });
    let (mut report, portraits) = match (&opened, &run.journal) {
        (Ok((file, config)), Some(journal)) => launch(&run, file, config, journal, stop).await,
        (opened, _) => Err(opened.as_ref().err().cloned().unwrap_or_else(|| {
            Failure::new(FailureKind::Environment, "another run has this one's id")
        })),
    }
    .unwrap_or_else(|failure| (Report::refused(*failure), Vec::new()));
    report.ms = began.elapsed().as_millis() as u64;
    let (name, config) = opened.map_or_else(
        |_| (name_of(&run.routine), Config::default()),
        |(file, config)| (file.name(), config),
    );
    if let Some(words) = config
        .after
        .get(&name)
        .or(config.after.get("*"))
        .filter(|_| !run.mode.dry_run)
    {
        let fed = program::feed(
            words,
            &serde_json::json!(report).to_string(),
            &name,
            &run.workspace.0,
            HAND_OVER_WITHIN,
        )
        .await;
        report.warnings.extend(
            fed.err()
                .map(|why| format!("the `after` command failed: {why}")),
        );
    }
    match run.journal {
        Some(journal) => journal.end(report, &portraits, config.history),
        None => Entry {
            state: State::of(&report),
            report,
            ..Entry::new(&name, run.trigger)
        },
    }
}

async fn launch(
    run: &Run,
    file: &RoutineFile,
    config: &Config,
    journal: &Arc<Journal>,
    stop: impl Future<Output = ()>,
) -> Outcome<(Report, Vec<HealScreenshot>)> {
    let mut stop = std::pin::pin!(stop);
    let (workspace, mut linked) = (&run.workspace, Expanded::of(&run.workspace, file)?);
    linked.routine.profile = run.profile.clone().or(linked.routine.profile);
    linked.routine.browser.skip_media |= run.skips_media;
    let routine = &linked.routine;
    let prepared = Prepared::new(routine, &run.given, workspace, config)
        .await
        .map_err(|failure| linked.placed(*failure))?;
    // An agent chooses the inputs, and must not get past its bounds by way of a routine.
    for (bounds, step) in run
        .bounds
        .iter()
        .flat_map(|bounds| routine.steps.iter().map(move |step| (bounds, step)))
    {
        prepared
            .files(step)
            .unwrap_or_default()
            .iter()
            .try_for_each(|file| bounds.file(&workspace.0, &file.to_string_lossy()).map(drop))?;
        step.address()
            .and_then(|address| prepared.address(address, "").ok())
            .iter()
            .try_for_each(|address| bounds.address(address, "").map(drop))?;
    }
    let model = if run.uses_model && run.mode.heals {
        Model::configured(config, &workspace.0).await?
    } else {
        None
    };
    let name = file.name();
    // The daemon holds this lock alone for a scheduled run, which so overlaps with no other.
    let _turn = match run.trigger {
        Trigger::Schedule => None,
        _ => {
            tokio::select! { turn = workspace.share_turn(&name) => Some(turn?), () = &mut stop => return Err(stopped()) }
        }
    };
    let cache = Cache::of(workspace, &linked.homes);
    let rejected = cache.rejected()?;
    let reading = crate::store::cache::in_background({
        let cache = cache.clone();
        move || cache.read()
    });
    let (downloads, mut setup) = (workspace.runs().join("downloads"), prepared.setup(routine));
    let (attached, browserless) = (
        matches!(run.source, Source::Running(_)),
        routine.steps.iter().all(Step::is_browserless),
    );
    // A running browser keeps its own way with downloads unless the routine needs them.
    let takes_downloads = !browserless
        && (!attached
            || routine
                .steps
                .iter()
                .any(|step| step.then.download.is_some() || matches!(step.action, Action::Do(_))));
    let staging = takes_downloads
        .then(|| crate::browser::downloads::staging_folder(&downloads))
        .transpose()?;
    setup.downloads = staging.as_ref().map(|folder| folder.path().to_owned());
    // A saved sign-in or a proxy must not leak into a person's own browser.
    setup.isolated = run.pool.is_some()
        || (attached && (routine.profile.is_some() || routine.browser.proxy.is_some()));
    let browser = match &run.pool {
        _ if browserless => None,
        Some(pool) => Some(pool.get().await?),
        None => Some(Arc::new(
            Browser::start(&run.source, &routine.browser).await?,
        )),
    };
    let page = match &browser {
        Some(browser) => Page::open(browser, setup).await?,
        None => Page::absent(),
    };
    if let Some(bounds) = &run.bounds {
        page.fence(bounds.fence()).await;
    }
    let mut replay = Replay::new(
        &page,
        routine,
        prepared,
        downloads.join(files::safe_name(&file.name())),
    );
    (replay.mode, replay.rejected, replay.model) = (run.mode, rejected, model);
    replay.observers = run
        .observers
        .iter()
        .cloned()
        .chain([journal.clone() as _])
        .collect();
    let ledger = run
        .ledger
        .clone()
        .unwrap_or_else(|| Arc::new(FileLedger::new(workspace)));
    replay.memory = Some(Memory {
        ledger,
        lists: linked.key_lists(&run.given.site()),
    });
    match reading.await {
        Ok(Ok(lessons)) => replay.lessons = lessons,
        Ok(Err(error)) => replay.report.warnings.push(error.to_string()),
        Err(_) => replay
            .report
            .warnings
            .push("the cache could not be read; delete the cache folder".into()),
    }
    replay
        .lessons
        .iter_mut()
        .filter(|_| !run.mode.heals)
        .for_each(|lesson| lesson.variants.clear());
    let result = drive(run, &mut replay, &page, &linked, &journal.path("png"), stop).await;
    if attached || run.pool.is_some() {
        page.close().await;
    }
    let Replay {
        mut report,
        learned,
        prepared,
        portraits,
        ..
    } = replay;
    let learned: Vec<_> = learned
        .into_iter()
        .map(|(index, learned)| (index, prepared.redactor.clean(learned)))
        .collect();
    let storing = crate::store::cache::in_background(move || {
        let teach = |index, lesson: &mut crate::domain::step_cache::StepCache| {
            learned
                .iter()
                .filter(|(step, _)| *step == index)
                .for_each(|(_, learned)| lesson.take_in(learned))
        };
        if learned.is_empty() {
            Ok(())
        } else {
            cache.update(teach)
        }
    });
    if let Some(browser) = browser.and_then(Arc::into_inner) {
        browser.close().await;
    }
    if let Ok(Err(error)) = storing.await {
        report
            .warnings
            .push(format!("what this run learned was not kept: {error}"));
        report
            .steps
            .iter_mut()
            .flat_map(|step| &mut step.heal)
            .for_each(|heal| heal.kept = false);
    }
    (report.status, report.error) = result.map_or_else(
        |failure| (Status::Failed, Some(linked.placed(*failure))),
        |()| (Status::Passed, None),
    );
    // Paths are retread's own, and hiding a secret that happens to be part of one would break it.
    let (downloads, screenshot) = (
        report.downloads.clone(),
        report
            .error
            .as_ref()
            .and_then(|failure| failure.screenshot.clone()),
    );
    let mut report = Report {
        downloads,
        saved_unkeyed: report.saved_unkeyed,
        ..prepared.redactor.clean(report)
    };
    report
        .error
        .iter_mut()
        .for_each(|failure| failure.screenshot.clone_from(&screenshot));
    Ok((report, portraits))
}

fn stopped() -> Box<Failure> {
    Failure::new(FailureKind::Interrupted, "the run was stopped")
}

/// The replay between loading and saving the profile, with what the page can say about a failure.
async fn drive(
    run: &Run,
    replay: &mut Replay<'_>,
    page: &Page,
    linked: &Expanded,
    screenshot: &Path,
    stop: impl Future<Output = ()>,
) -> Outcome<()> {
    let (mut profile, deadline) = (None, run.deadline.unwrap_or(Duration::MAX));
    let new = linked
        .routine
        .profile
        .iter()
        .filter(|name| run.profile.is_some() && !profile::exists(name));
    replay.report.warnings.extend(
        new.map(|name| format!("there was no profile `{name}`, so the run began signed out")),
    );
    let replaying = async {
        match &linked.routine.profile {
            Some(name) if page.is_connected() => profile = Some(Profile::load(name, page).await?),
            Some(name) => replay.cookies = profile::saved_cookies(name)?,
            None => {}
        }
        replay.run().await
    };
    let late = |_| {
        Err(Failure::new(
            FailureKind::Interrupted,
            format!("the run passed its deadline of {} s", deadline.as_secs()),
        )
        .hint("If it needs longer, raise `deadline` under `schedule`."))
    };
    let mut result = tokio::select! {
        result = tokio::time::timeout(deadline, replaying) => result.unwrap_or_else(late),
        () = stop => Err(stopped()),
    };
    if let Some(model) = &replay.model {
        (replay.report.model_calls, replay.report.model_tokens) =
            (model.used.turns, model.used.tokens);
    }
    let secrets = replay.prepared.redactor.spellings();
    if let Err(failure) = &mut result {
        if let Some(step) = linked
            .routine
            .steps
            .get(replay.current)
            .filter(|_| failure.kind == FailureKind::Interrupted)
        {
            (failure.step, failure.goal, failure.line) = (
                Some(replay.current + 1),
                Some(goal::of(step)),
                Some(step.line),
            );
        }
        failure.page_errors = page.errors();
        if let Ok(Ok(picture)) = tokio::time::timeout(TIDY_WITHIN, page.screenshot(secrets)).await {
            failure.screenshot = files::write_lightly(screenshot, picture)
                .is_ok()
                .then(|| screenshot.to_owned());
        }
    }
    if let Some(mut profile) = profile
        && let Ok(Err(failure)) =
            tokio::time::timeout(TIDY_WITHIN, profile.save(page, secrets)).await
    {
        replay
            .report
            .warnings
            .push(format!("the sign-in was not saved: {failure}"));
    }
    result
}
