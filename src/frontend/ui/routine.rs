//! What a routine's own page shows and changes: its steps, schedule, history and keys.

use std::path::Path as FilePath;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::routing::{get, post};
use chrono::NaiveDate;
use serde::Deserialize;
use serde_json::{Value, json};

use super::dashboard::{Answer, Routes, Shared};
use super::overview::{InputSummary, RunSummary, describe_schedule, result_of, runs_of};
use crate::app::daemon::presence;
use crate::app::review;
use crate::domain::report::FoundBy;
use crate::domain::routine::{Timing, goal};
use crate::domain::words::plain;
use crate::store::catalogue::LoadedRoutine;
use crate::store::history::{self, Entry, Trigger};
use crate::store::ledger::{KeyGlance, ListName, Mark};
use crate::store::workspace::{Workspace, name_of};
use crate::sys::clock;

const PER_PAGE: usize = 20;
const RUNS_IN_PLOT: usize = 60;
const SLOTS_SHOWN: usize = 3;

pub fn routes() -> Routes {
    Routes::new()
        .route("/api/routines/{name}", get(get_routine))
        .route("/api/routines/{name}/runs", get(list_runs))
        .route("/api/routines/{name}/keys", get(list_keys))
        .route("/api/routines/{name}/schedule", post(set_schedule))
        .route("/api/routines/{name}/pause", post(pause))
        .route("/api/schedule", get(try_schedule))
}

/// Gives null for a routine that is invalid or has no file, whose history can still be looked at.
async fn get_routine(State(dashboard): Shared, Path(name): Path<String>) -> Answer<Json<Value>> {
    let snapshot = dashboard.lookout.look().await?;
    let loaded = snapshot.routine(&name).map(|listed| &listed.loaded);
    let Some(Ok(loaded)) = loaded else {
        return Ok(Json(Value::Null));
    };

    let routine = &loaded.expanded.routine;
    let files = &loaded.expanded.files;
    let found_by_agent = snapshot.heals.iter().filter(|heal| {
        heal.by == FoundBy::Agent && files.iter().any(|file| file.path == heal.file)
    });
    Ok(Json(json!({
        "file": loaded.file.identity,
        "steps": steps_of(loaded),
        "inputs": Vec::from_iter(routine.inputs.iter().map(InputSummary::from)),
        "schedule": routine.schedule.as_ref().map(schedule_of),
        "found_by_agent": Vec::from_iter(found_by_agent),
    })))
}

/// Numbered as a report numbers them.
fn steps_of(loaded: &LoadedRoutine) -> Vec<Value> {
    let routine = &loaded.expanded.routine;
    let mut ends_of_outer: Vec<usize> = Vec::new();
    let mut steps = Vec::new();

    for (index, step) in routine.steps.iter().enumerate() {
        ends_of_outer.retain(|end| *end >= index);
        steps.push(json!({
            "goal": goal::of(step),
            "depth": ends_of_outer.len(),
            "is_else": step.is_else,
            "changes_data": step.inner == 0 && step.is_changing(),
        }));
        ends_of_outer.push(index + step.inner);
    }
    steps
}

fn schedule_of(timing: &Timing) -> Value {
    let zone = timing.zone.unwrap_or_else(clock::zone);
    let slots = timing.cron.slots(zone, clock::now()).take(SLOTS_SHOWN);
    json!({
        "cron": timing.cron.to_string(),
        "zone": timing.zone.map(|zone| zone.name()),
        "paused": timing.paused,
        "words": describe_schedule(timing).0,
        "next": Vec::from_iter(slots),
    })
}

#[derive(Deserialize)]
struct Times {
    cron: String,
    zone: String,
}

async fn try_schedule(Query(times): Query<Times>) -> Answer<Json<Value>> {
    let timing = review::parse_timing(&times.cron, &times.zone)?;
    Ok(Json(schedule_of(&timing)))
}

/// Null takes the schedule away.
async fn set_schedule(
    State(dashboard): Shared,
    Path(name): Path<String>,
    Json(times): Json<Option<Times>>,
) -> Answer<Json<Value>> {
    let timing = times.map(|times| review::parse_timing(&times.cron, &times.zone));
    review::reschedule(&dashboard.workspace.named(&name)?, timing.transpose()?)?;
    Ok(saved(&dashboard.workspace))
}

async fn pause(
    State(dashboard): Shared,
    Path(name): Path<String>,
    Json(paused): Json<bool>,
) -> Answer<Json<Value>> {
    review::pause(&dashboard.workspace.named(&name)?, paused)?;
    Ok(saved(&dashboard.workspace))
}

/// A fleet's server does not read the file by itself.
fn saved(workspace: &Workspace) -> Json<Value> {
    Json(json!({ "needs_sync": presence::is_in_fleet(workspace) }))
}

#[derive(Deserialize)]
struct ListQuery {
    /// A word on a badge.
    result: Option<String>,
    trigger: Option<Trigger>,
    /// A day in the machine's zone.
    day: Option<NaiveDate>,
    /// Looked for in any letter case.
    #[serde(default)]
    text: String,
    /// From 0.
    #[serde(default)]
    page: usize,
}

impl ListQuery {
    fn finds<'a>(&self, mut texts: impl Iterator<Item = &'a String>) -> bool {
        let wanted = self.text.trim().to_lowercase();
        wanted.is_empty() || texts.any(|text| text.to_lowercase().contains(&wanted))
    }

    fn takes(&self, entry: &Entry) -> bool {
        let day = entry.began.with_timezone(&clock::zone()).date_naive();
        let is_result = |word: &String| [result_of(entry), entry.state.word()].contains(&&**word);
        self.result.as_ref().is_none_or(is_result)
            && self.trigger.is_none_or(|trigger| trigger == entry.trigger)
            && self.day.is_none_or(|wanted| wanted == day)
            && self.finds(entry.report.inputs.values().chain([&entry.summary()]))
    }

    /// A page past the end is the last one.
    fn page_of<T>(&self, all: &[T], to_json: impl Fn(&T) -> Value) -> Value {
        let pages = all.len().div_ceil(PER_PAGE).max(1);
        let page = self.page.min(pages - 1);
        let rows = all.iter().skip(page * PER_PAGE).take(PER_PAGE).map(to_json);
        json!({ "total": all.len(), "page": page, "pages": pages, "rows": Vec::from_iter(rows) })
    }
}

async fn list_runs(
    State(dashboard): Shared,
    Path(name): Path<String>,
    Query(query): Query<ListQuery>,
) -> Answer<Json<Value>> {
    let listing = dashboard.lookout.look().await?.history_of(&name);
    // Whoever looks for a value wants the row that had it, wherever that ran.
    let runs: Vec<&Entry> = match query.text.trim() {
        "" => runs_of(&listing).collect(),
        _ => listing.entries.iter().map(AsRef::as_ref).collect(),
    };
    let runs: Vec<_> = runs.into_iter().filter(|run| query.takes(run)).collect();

    let mut page = query.page_of(&runs, |entry| {
        let mut row = json!(RunSummary::from(*entry));
        row["inputs"] = json!(entry.report.inputs);
        row
    });
    let timed = runs
        .iter()
        .filter(|run| run.state != history::State::Running);
    let plotted = timed.take(RUNS_IN_PLOT).map(|run| RunSummary::from(*run));
    page["plot"] = json!(Vec::from_iter(plotted));
    Ok(Json(page))
}

async fn list_keys(
    State(dashboard): Shared,
    Path(name): Path<String>,
    Query(query): Query<ListQuery>,
) -> Answer<Json<Value>> {
    // A loop's keys belong to the routine in which it is written.
    let mut owners = vec![name.clone()];
    if let Some(Ok(loaded)) = (dashboard.lookout.look().await?.routine(&name)).map(|it| &it.loaded)
    {
        owners.extend(loaded.expanded.files.iter().map(|file| file.name()));
    }
    let listing = move |keys: &mut KeyGlance| page_of_keys(keys, &owners, &query);
    Ok(Json(dashboard.lookout.with_keys(listing).await?))
}

fn page_of_keys(keys: &mut KeyGlance, owners: &[String], query: &ListQuery) -> Value {
    let is_own = |list: &ListName| match &list.owner {
        Some(owner) => owners.contains(&name_of(FilePath::new(&owner.routine))),
        None => owners.contains(&list.title),
    };
    let mut lists = keys.lists();
    lists.retain(|(list, _)| is_own(list));

    let mut rows = Vec::new();
    for (list, marks) in &lists {
        let described = marks
            .iter()
            .map(|(key, mark)| (describe_key(key, mark), mark));
        let found = described.filter(|(words, _)| query.finds([words].into_iter()));
        rows.extend(found.map(|(words, mark)| (list, words, *mark == Mark::Begun)));
    }
    rows.sort_by_key(|(.., is_uncertain)| !is_uncertain);

    query.page_of(&rows, |(list, key, is_uncertain)| {
        let profile = list.owner.as_ref().and_then(|owner| owner.profile.as_ref());
        json!({ "list": list.title, "profile": profile, "key": key, "is_uncertain": is_uncertain })
    })
}

/// The key of a batch's row is a hash, so its values say more.
fn describe_key(key: &str, mark: &Mark) -> String {
    let inputs = match mark {
        Mark::Done(result) => result["inputs"].as_object(),
        Mark::Begun => None,
    };
    match inputs.filter(|inputs| !inputs.is_empty()) {
        Some(inputs) => Vec::from_iter(inputs.values().map(plain)).join(" · "),
        None => key.to_owned(),
    }
}
