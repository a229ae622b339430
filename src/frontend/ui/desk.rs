//! What the page asks for again and again: the inbox, and how each routine stands.

use axum::Json;
use axum::extract::{Query, State};
use axum::routing::{get, post};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::dashboard::{Answer, Routes, Shared};
use super::overview::{RunSummary, describe_schedule, real_runs, result_of, runs_of};
use crate::app::daemon::{Phase, presence};
use crate::app::inbox::{self, Choice, Item, Kind, Snapshot};
use crate::domain::report::{Failure, FailureKind};
use crate::domain::routine::Routine;
use crate::store::catalogue::ListedRoutine;
use crate::store::history::{self, Entry, History, RowStatus, Trigger};
use crate::sys::clock;

const RUNS_IN_STRIP: usize = 12;

pub fn routes() -> Routes {
    Routes::new()
        .route("/api/desk", get(get_desk))
        .route("/api/settle", post(settle))
}

#[derive(Deserialize)]
struct DeskQuery {
    /// Only what concerns this routine.
    routine: Option<String>,
    /// The most items to send.
    items: usize,
}

#[derive(Serialize)]
struct RoutineRow<'a> {
    name: &'a str,
    goal: Option<&'a str>,
    problem: Option<&'a str>,
    schedule: Option<String>,
    paused: bool,
    next: Option<DateTime<Utc>>,
    /// How many of the inbox's items are about it, heals aside.
    needs: usize,
    /// Whether one of them is a run that a new one might repeat.
    has_uncertain_run: bool,
    /// The results of its latest runs, newest first.
    recent: Vec<&'static str>,
    /// The latest that has ended.
    last: Option<RunSummary>,
    running: Vec<Progress>,
}

#[derive(Serialize)]
struct Progress {
    id: String,
    words: String,
    /// How much of it is done, from 0 to 1, if that can be told.
    done: Option<f64>,
    is_batch: bool,
    is_stopping: bool,
}

async fn get_desk(State(dashboard): Shared, Query(query): Query<DeskQuery>) -> Answer<Json<Value>> {
    // Taken first, so that a page which hears of a run's end is also shown what that left.
    let endings = dashboard.work.endings();
    let snapshot = dashboard.lookout.look().await?;
    let only = query.routine.as_deref();

    let is_wanted = |item: &&Item| {
        let stops_every_routine = matches!(item.kind, Kind::Config | Kind::Daemon);
        stops_every_routine || only.is_none_or(|name| item.concerns(name))
    };
    let items: Vec<_> = snapshot.items.iter().filter(is_wanted).collect();
    let routines = (snapshot.routines.iter())
        .filter(|routine| only.is_none_or(|name| routine.name == name))
        .map(|routine| row_of(routine, &snapshot, &dashboard.history()));

    Ok(Json(json!({
        "zone": clock::zone().name(),
        "daemon": presence::is_running(&dashboard.workspace),
        "is_ending": dashboard.work.is_ending(),
        "item_count": items.len(),
        "items": items[..items.len().min(query.items)],
        "routines": Vec::from_iter(routines),
        "endings": endings,
        "window": dashboard.panel.view(),
    })))
}

fn row_of<'a>(listed: &'a ListedRoutine, snapshot: &Snapshot, history: &History) -> RoutineRow<'a> {
    let loaded = listed.loaded.as_ref();
    let routine = loaded.ok().map(|loaded| &loaded.expanded.routine);
    let timing = routine.and_then(|routine| routine.schedule.as_ref());
    let (schedule, next) = timing.map(describe_schedule).unzip();

    let listing = snapshot.history_of(&listed.name);
    let is_running = |entry: &&Entry| entry.state == history::State::Running;
    let ended = || real_runs(&listing).filter(|entry| !is_running(entry));
    let items = || {
        snapshot
            .items
            .iter()
            .filter(|item| item.concerns(&listed.name))
    };

    RoutineRow {
        name: &listed.name,
        goal: routine.and_then(|routine| routine.goal.as_deref()),
        problem: loaded.err().map(|failure| failure.message.as_str()),
        schedule,
        paused: timing.is_some_and(|timing| timing.paused),
        next: next.flatten(),
        needs: items().filter(|item| item.kind != Kind::Heal).count(),
        has_uncertain_run: items().any(|item| item.kind == Kind::UncertainRun),
        recent: ended().take(RUNS_IN_STRIP).map(result_of).collect(),
        last: ended().next().map(RunSummary::from),
        running: (runs_of(&listing).filter(is_running))
            .map(|entry| progress_of(entry, routine, history))
            .collect(),
    }
}

fn progress_of(entry: &Entry, routine: Option<&Routine>, history: &History) -> Progress {
    let (words, done) = match (&entry.batch, &entry.place) {
        (Some(batch), _) => {
            let ended = batch.total.saturating_sub(batch.count(RowStatus::NotRun));
            let words = format!("{ended} of {} rows of {}", batch.total, batch.file_name());
            (words, Some(ended as f64 / batch.total.max(1) as f64))
        }
        (None, Some(place)) => {
            let steps = routine.map_or(0, |routine| routine.steps.len());
            // A loop does not know how many rows are to come.
            let can_tell = place.rows.is_empty() && place.step <= steps;
            let done = can_tell.then(|| place.step.saturating_sub(1) as f64 / steps as f64);
            (format!("At {}", place.in_words()), done)
        }
        (None, None) => ("Starting".to_owned(), None),
    };
    Progress {
        id: entry.id.clone(),
        words,
        done,
        is_batch: entry.batch.is_some(),
        is_stopping: history.is_asked_to_stop(&entry.routine, &entry.id),
    }
}

#[derive(Deserialize)]
struct SettleRequest {
    id: String,
    choice: Choice,
}

async fn settle(
    State(dashboard): Shared,
    Json(request): Json<SettleRequest>,
) -> Answer<Json<Value>> {
    dashboard.work.check_open()?;
    // A page that is closed meanwhile drops this future, which must not leave a choice half made.
    let settling = tokio::spawn(async move {
        let SettleRequest { id, choice } = request;
        let settled = inbox::settle(&dashboard.lookout, &id, choice, Trigger::Dashboard).await?;
        let run = settled.again.map(|again| {
            let (routine, id) = (again.routine.clone(), again.id.clone());
            let stop = dashboard.work.at(Phase::Stopping);
            (dashboard.work).start_run(&routine, &id, async move || again.execute(stop).await);
            id
        });
        Ok(Json(json!({ "words": settled.words, "run": run })))
    });
    let settled = settling.await;
    settled.map_err(|error| Failure::new(FailureKind::Environment, error))?
}
