//! Opens a browser window in which a person records a routine, fixes one, or signs in.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::routing::post;
use serde::Deserialize;
use tokio::sync::watch;

use super::dashboard::{Answer, Dashboard, Routes, Shared};
use super::panel::{Ended, Question};
use crate::app::daemon::Phase;
use crate::app::fix::{self, Fix};
use crate::app::record::{Record, Recorded};
use crate::app::{inbox, login};
use crate::browser::launch::Source;
use crate::domain::report::{Failure, Outcome};
use crate::domain::words::count;
use crate::engine::RunArguments;
use crate::store::config::Config;
use crate::store::expand::Expanded;
use crate::sys::{files, http};

const OPENING: &str = "Opening a browser window.";

pub fn routes() -> Routes {
    Routes::new()
        .route("/api/window/record", post(record))
        .route("/api/window/fix", post(fix))
        .route("/api/window/sign-in", post(sign_in))
        .route("/api/window/answer", post(answer))
        .route("/api/window/finish", post(finish))
}

/// Opens the panel, and starts the work that it shows. `work` is told when to finish.
fn open(
    dashboard: Arc<Dashboard>,
    title: String,
    work: impl AsyncFnOnce(&Dashboard, watch::Receiver<bool>) -> Outcome<Ended> + Send + 'static,
) -> Answer<Json<()>> {
    dashboard.work.check_open()?;
    Config::load()?;
    let finished = dashboard.panel.open(title, OPENING)?;

    dashboard.clone().work.start(async move || {
        let finish_on_signal = async {
            dashboard.work.at(Phase::Draining).await;
            dashboard.panel.finish();
            dashboard.work.at(Phase::Stopping).await;
        };
        let outcome = tokio::select! {
            outcome = work(&dashboard, finished) => outcome,
            () = finish_on_signal => Err(Failure::stopped()),
        };
        dashboard.panel.end(outcome);
    });
    Ok(Json(()))
}

async fn when_set(mut flag: watch::Receiver<bool>) {
    // Its sender goes only with the panel.
    let _ = flag.wait_for(|is_set| *is_set).await;
}

fn ended(routine: Option<String>, lines: Vec<String>) -> Outcome<Ended> {
    Ok(Ended {
        has_failed: false,
        lines,
        routine,
    })
}

#[derive(Deserialize)]
struct RecordRequest {
    name: String,
    address: String,
    profile: Option<String>,
}

async fn record(State(dashboard): Shared, Json(request): Json<RecordRequest>) -> Answer<Json<()>> {
    let name = checked_name(&dashboard, &request.name)?;
    let address = http::entered_address(request.address.trim())?;

    let output = format!("routines/{name}.yaml");
    let mut record = Record::new(address, output).workspace(dashboard.workspace.root());
    record.options.source = Source::chosen(dashboard.cdp.clone(), true);
    record.options.profile = request.profile.filter(|name| !name.is_empty());
    record.options.listener = dashboard.panel.listener();

    let title = format!("Recording {name}");
    open(dashboard, title, async move |dashboard, finished| {
        let mut recording = record.start().await?;
        let task = "Do the job in the browser window. Then close it, or press Finish.";
        dashboard.panel.set_task(task);

        // What was recorded is saved even if watching failed.
        let watched = recording.watch_until(when_set(finished)).await;
        let recorded = recording.end().await?;
        watched?;
        ended(Some(name), sum_up(&recorded))
    })
}

fn checked_name(dashboard: &Dashboard, given: &str) -> Outcome<String> {
    let name = given.trim().trim_end_matches(".yaml");
    if files::safe_name(name) != name {
        let failure = Failure::usage(format!("{given:?} can't be the name of a file"));
        return Err(failure.hint("Use letters, digits, spaces and hyphens."));
    }
    if dashboard.workspace.find_by_name(name).is_some() {
        let failure = Failure::usage(format!("there is a routine `{name}` already"));
        return Err(failure.hint("Choose another name."));
    }
    Ok(name.to_owned())
}

fn sum_up(recorded: &Recorded) -> Vec<String> {
    let steps = count(recorded.routine.steps.len(), "step");
    let mut lines = vec![format!("Saved {steps} to {}.", recorded.path.display())];
    if recorded.sendings.is_empty() {
        lines.push("Nothing that was recorded sent a write.".to_owned());
    }
    let sendings = recorded.sendings.iter();
    lines.extend(sendings.map(|sending| format!("On each run: {sending}")));
    let doubts = recorded.doubts.iter();
    lines.extend(doubts.map(|doubt| format!("retread is unsure of this: {doubt}")));
    lines.extend(recorded.secrets_needed());
    lines
}

#[derive(Deserialize)]
struct FixRequest {
    routine: String,
    run: String,
}

async fn fix(State(dashboard): Shared, Json(request): Json<FixRequest>) -> Answer<Json<()>> {
    let workspace = &dashboard.workspace;
    let file = workspace.named(&request.routine)?;
    let entry = dashboard.entry(&request.routine, &request.run)?;
    let index =
        fix::failed_step(&entry, &Expanded::of(workspace, &file)?.routine).ok_or_else(|| {
            Failure::usage("that run did not fail at a step that the routine has now")
        })?;

    let title = format!("Fixing step {} of {}", index + 1, request.routine);
    open(dashboard, title, async move |dashboard, finished| {
        let panel = &dashboard.panel;
        panel.set_task("Replaying as far as that step.");
        let reached = fix::reach(Fix {
            workspace: dashboard.workspace.clone(),
            routine: file.path,
            step: Some(index + 1),
            // A batch has no inputs of its own, and stands for its row that failed.
            run: Some(entry).filter(|entry| entry.batch.is_none()),
            arguments: RunArguments::default(),
            profile: None,
            source: Source::chosen(dashboard.cdp.clone(), true),
            consent: Arc::new(panel.clone()),
            progress: Arc::new(panel.clone()),
            listener: panel.listener(),
            interrupted: finished,
        })
        .await?;

        let changes = fix::changes(&dashboard.workspace, reached.repairs)?;
        let mut lines = offer(dashboard, &changes).await?;
        lines.extend(reached.changed_data.then(|| fix::WRITE_WAS_SENT.to_owned()));
        ended(Some(request.routine), lines)
    })
}

/// Shows the changes, and saves them on a yes.
async fn offer(dashboard: &Dashboard, changes: &[fix::Change]) -> Outcome<Vec<String>> {
    let question = Question {
        text: "Save this in the routine?".to_owned(),
        diff: changes.iter().flat_map(fix::Change::lines).collect(),
        yes: "Save",
        no: "Discard",
        ..Question::default()
    };
    if changes.is_empty() || dashboard.work.is_ending() || !dashboard.panel.ask(question).await {
        return Ok(vec!["The routine was left as it is.".to_owned()]);
    }

    let save = |change: &fix::Change| {
        let (path, copy) = (change.path.display(), change.save(&dashboard.workspace)?);
        Ok(format!(
            "Saved {path}. What it was before is in {}.",
            copy.display()
        ))
    };
    changes.iter().map(save).collect()
}

#[derive(Deserialize)]
struct SignInRequest {
    address: String,
    profile: String,
}

async fn sign_in(State(dashboard): Shared, Json(request): Json<SignInRequest>) -> Answer<Json<()>> {
    let SignInRequest { address, profile } = request;
    let title = format!("Signing in as {profile}");
    open(dashboard, title, async move |dashboard, finished| {
        let task = "Sign in in the browser window. Then close it, or press Finish.";
        let on_ready = || dashboard.panel.set_task(task);
        let endpoint = dashboard.cdp.clone();
        login::login(&address, &profile, endpoint, on_ready, when_set(finished)).await?;

        inbox::note_signed_in(&dashboard.lookout, &profile).await?;
        let saved = "Saved the sign-in. The next run shows whether the site takes it.";
        ended(None, vec![saved.to_owned()])
    })
}

#[derive(Deserialize)]
struct AnswerRequest {
    number: usize,
    is_yes: bool,
}

async fn answer(State(dashboard): Shared, Json(request): Json<AnswerRequest>) -> Json<()> {
    dashboard.panel.answer(request.number, request.is_yes);
    Json(())
}

async fn finish(State(dashboard): Shared) -> Json<()> {
    dashboard.panel.finish();
    Json(())
}
