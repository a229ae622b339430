//! Takes a sheet, says what running it would do, and runs it.

use std::collections::HashSet;
use std::path::PathBuf;

use axum::Json;
use axum::body::{self, Body};
use axum::extract::{Path, Query, State};
use axum::routing::post;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::dashboard::{Answer, Dashboard, Routes, Shared};
use super::runs;
use crate::app::batch::Batch;
use crate::app::daemon::Phase;
use crate::domain::report::{Failure, Outcome};
use crate::domain::trail::RowKey;
use crate::store::config::Config;
use crate::store::ledger::{KeyGlance, Mark};
use crate::store::sheet;
use crate::sys::files;

const ROWS_SHOWN: usize = 5;
const DIGEST_BYTES: usize = 8;

pub fn routes() -> Routes {
    Routes::new()
        .route("/api/routines/{name}/sheet", post(upload))
        .route("/api/routines/{name}/batch", post(start))
}

#[derive(Deserialize)]
struct Upload {
    name: String,
}

/// A file keeps its name, which its rows' keys go by. Its folder is named for its contents, so that
/// what is run is what was shown.
fn path_of(dashboard: &Dashboard, digest: &str, name: &str) -> PathBuf {
    let folder = dashboard.workspace.runs().join("uploads");
    folder
        .join(files::safe_name(digest))
        .join(files::safe_name(name))
}

async fn upload(
    State(dashboard): Shared,
    Path(routine): Path<String>,
    Query(Upload { name }): Query<Upload>,
    body: Body,
) -> Answer<Json<Value>> {
    let run = runs::new_run(&dashboard, &routine)?;
    let bytes = body::to_bytes(body, sheet::LARGEST_FILE).await;
    let bytes = bytes.map_err(|_| {
        let megabytes = sheet::LARGEST_FILE >> 20;
        Failure::usage(format!(
            "{name} did not arrive, or is over the limit of {megabytes} MB"
        ))
    })?;

    let digest = data_encoding::HEXLOWER.encode(&Sha256::digest(&bytes)[..DIGEST_BYTES]);
    let path = path_of(&dashboard, &digest, &name);
    let is_new = !path.exists();
    files::write(&path, bytes).map_err(|error| files::write_failure(&path, &error))?;
    let batch = Batch::new(run, &path, None).inspect_err(|_| {
        // One that is left behind does no harm.
        let _ = is_new.then(|| std::fs::remove_file(&path));
    })?;

    let first_rows = batch.rows.rows.iter().take(ROWS_SHOWN);
    let mut preview = json!({
        "digest": digest,
        "total": batch.rows.rows.len(),
        "header": batch.rows.header,
        "rows": Vec::from_iter(first_rows.map(|row| &row.cells)),
        "notices": batch.rows.notices(),
    });
    let looking = move |glance: &mut KeyGlance| earlier_work(glance, &batch);
    preview["earlier"] = dashboard.lookout.with_keys(looking).await?;
    Ok(Json(preview))
}

/// How many rows will be left out, and how many will be sent although a file of another name has
/// had them. A browser saves a second copy as "rows (1).csv".
fn earlier_work(glance: &mut KeyGlance, batch: &Batch) -> Value {
    let list = &batch.list;
    let mut mark_of = |key: &str| {
        let (list, key) = (list.to_string(), key.to_owned());
        glance.mark_of(&RowKey { list, key }).cloned()
    };
    let keys = batch.keys(|key| mark_of(key).is_some());

    let (mut finished, mut uncertain, mut to_send) = (0, 0, Vec::new());
    for key in &keys {
        match mark_of(key) {
            Some(Mark::Done(_)) => finished += 1,
            Some(Mark::Begun) => uncertain += 1,
            None => to_send.push(key),
        }
    }

    let mut lists = glance.lists();
    lists.retain(|(other, _)| other.owner == list.owner);
    let sent: HashSet<_> = lists.iter().flat_map(|(_, marks)| marks.keys()).collect();
    let elsewhere = to_send.iter().filter(|key| sent.contains(**key)).count();
    json!({ "finished": finished, "uncertain": uncertain, "elsewhere": elsewhere })
}

#[derive(Deserialize)]
struct BatchRequest {
    digest: String,
    name: String,
    dry_run: bool,
}

async fn start(
    State(dashboard): Shared,
    Path(routine): Path<String>,
    Json(request): Json<BatchRequest>,
) -> Answer<Json<Value>> {
    Config::load()?;
    let batch = batch_for(&dashboard, &routine, &request)?;
    let routine_lock = runs::claim(&dashboard, &routine).await?;
    let journal = batch.begin()?;

    let id = journal.entry().id;
    let (draining, stopping) = (
        dashboard.work.at(Phase::Draining),
        dashboard.work.at(Phase::Stopping),
    );
    dashboard.work.start_run(&routine, &id, async move || {
        let _routine_lock = routine_lock;
        tokio::select! {
            ended = batch.execute(journal, draining, |_, _| {}) => ended,
            () = stopping => Err(Failure::stopped()),
        }
    });
    Ok(Json(json!({ "run": id })))
}

fn batch_for(dashboard: &Dashboard, routine: &str, request: &BatchRequest) -> Outcome<Batch> {
    let mut run = runs::new_run(dashboard, routine)?;
    run.options.mode.dry_run = request.dry_run;
    Batch::new(
        run,
        &path_of(dashboard, &request.digest, &request.name),
        None,
    )
}
