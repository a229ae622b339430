//! One run for each row of a file, such that no row is ever submitted twice.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::app::run::Run;
use crate::browser::launch::Pool;
use crate::domain::report::{Failure, FailureKind, Outcome, Report};
use crate::domain::words::plain;
use crate::engine::Progress;
use crate::store::expand::Expanded;
use crate::store::history::{Entry, Trigger};
use crate::store::ledger::{FileLedger, Ledger, Mark};
use crate::store::sheet::{self, Row, Rows};
use crate::store::workspace::{RoutineFile, name_of};
use crate::sys::files;

/// After this many failures in a row, the rest would most likely fail too.
const MOST_FAILURES_RUNNING: usize = 10;
const STATUS_COLUMN: &str = "retread_status";

/// How a row ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowStatus {
    Passed,
    /// A dry run got as far as it may.
    Rehearsed,
    /// An earlier run finished it.
    FinishedEarlier,
    /// It changed nothing, and will be tried again.
    Failed,
    /// It failed or was cut off after a step that changes data.
    Uncertain,
    #[default]
    NotRun,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RowResult {
    /// Its line or row number in the file.
    pub row: usize,
    pub status: RowStatus,
    pub error: Option<String>,
    pub outputs: BTreeMap<String, Value>,
    pub downloads: Vec<PathBuf>,
}

impl RowResult {
    pub fn of(row: usize, report: Report) -> Self {
        let status = match &report.error {
            None => RowStatus::Passed,
            Some(_) if report.changed_data => RowStatus::Uncertain,
            Some(_) => RowStatus::Failed,
        };
        Self {
            row,
            status,
            error: report.error.map(|failure| failure.message),
            outputs: report.outputs,
            downloads: report.downloads,
        }
    }

    pub fn is_done(&self) -> bool {
        self.status <= RowStatus::FinishedEarlier
    }
}

/// A ledger, a list and a key: a row that is marked as begun before its first step that changes data.
#[derive(Clone)]
pub struct RowClaim(pub Arc<dyn Ledger>, pub String, pub String);

impl RowClaim {
    /// Runs the row, and marks how it ended.
    pub async fn run(self, mut run: Run, stop: impl Future<Output = ()>) -> Outcome<Entry> {
        let (rehearses, claimed) = (
            run.mode.dry_run,
            Arc::new(Claimed(self.clone(), false.into())),
        );
        run.observers.push(claimed.clone());
        let entry = run.execute_until(stop).await;
        let result = RowResult::of(0, entry.report.clone());
        let unclaims = result.status == RowStatus::Failed && claimed.1.load(Ordering::Relaxed);
        if !rehearses && (result.is_done() || unclaims) {
            self.0
                .mark(
                    &self.1,
                    &self.2,
                    result.is_done().then(|| Mark::Done(json!(result))),
                )
                .await?;
        }
        Ok(entry)
    }
}

/// A claim, and whether it has been made.
struct Claimed(RowClaim, AtomicBool);

impl Progress for Claimed {
    fn changing(&self) -> BoxFuture<'_, Outcome<()>> {
        let Self(RowClaim(ledger, list, key), made) = self;
        Box::pin(async move {
            ledger
                .mark(list, key, Some(Mark::Begun))
                .await
                .inspect(|()| made.store(true, Ordering::Relaxed))
        })
    }
}

/// A number without the zeros that a spreadsheet drops when it saves the file again.
fn unpadded(value: &str) -> &str {
    match value.split(['.', ',']).collect::<Vec<_>>()[..] {
        _ if !value
            .chars()
            .all(|letter| letter.is_ascii_digit() || "-.,".contains(letter)) =>
        {
            value
        }
        [_] => value.trim_start_matches('0'),
        [_, decimals] if decimals.len() < 3 => value
            .trim_end_matches('0')
            .trim_end_matches(['.', ','])
            .trim_start_matches('0'),
        _ => value,
    }
}

/// A routine and the rows to run it for.
pub struct Batch {
    run: Run,
    pub file: Arc<RoutineFile>,
    pub rows: Rows,
    /// The ledger's list for this routine and file.
    pub list: String,
    /// Where the results go.
    pub results: PathBuf,
    pub jobs: usize,
    pub restarts: bool,
    pub retries_uncertain: bool,
}

impl Batch {
    /// Reads the routine and the rows, and refuses whatever is unclear.
    pub fn new(run: Run, path: &Path) -> Outcome<Self> {
        let file = run.load()?;
        let mut inputs = Expanded::of(&run.workspace, &file)?.routine.inputs;
        inputs.retain(|input| !run.given.inputs.contains_key(&input.name));
        let (rows, base) = (Rows::read(path, &inputs)?, run.given.site());
        if rows.header.iter().any(|name| name == STATUS_COLUMN) {
            return Err(Failure::usage(format!(
                "{} holds the results of a run, so its rows would be sent again",
                path.display()
            ))
            .hint("Run the original file again: its finished rows are skipped."));
        }
        let list = format!("{} for {}{base}", file.name(), name_of(path));
        let results = run
            .workspace
            .runs()
            .join("results")
            .join(files::safe_name(&format!(
                "{}-{}{}.csv",
                file.name(),
                name_of(path),
                if run.mode.dry_run { "-dry-run" } else { "" }
            )));
        Ok(Self {
            run,
            file,
            rows,
            list,
            results,
            jobs: 1,
            restarts: false,
            retries_uncertain: false,
        })
    }

    /// Each row's key. It goes by the row's values, so sorting the file or mending another row changes nothing.
    pub fn keys(&self) -> Vec<String> {
        let mut counts = HashMap::new();
        let key = |row: &Row| {
            let values: BTreeMap<_, _> = row
                .inputs
                .iter()
                .map(|(name, value)| (name, unpadded(value)))
                .collect();
            let hash = data_encoding::HEXLOWER
                .encode(&Sha256::digest(json!([values, self.run.given.inputs]).to_string())[..12]);
            format!(
                "{hash}-{}",
                counts
                    .entry(hash.clone())
                    .and_modify(|count| *count += 1)
                    .or_insert(1)
            )
        };
        self.rows.rows.iter().map(key).collect()
    }

    /// Runs the rows here, in one warm browser.
    pub async fn execute(
        &self,
        stop: impl Future<Output = ()>,
        heard: impl FnMut(&RowResult, Option<&Entry>),
    ) -> Outcome<Vec<RowResult>> {
        let (ledger, pool) = (
            Arc::new(FileLedger::new(&self.run.workspace)),
            Pool::new(self.run.source.clone()),
        );
        let runner = async |row: &Row, key: String| {
            let mut run = self.run.clone();
            (run.file, run.pool, run.trigger) =
                (Some(self.file.clone()), Some(pool.clone()), Trigger::Row);
            run.given.inputs.extend(row.inputs.clone());
            RowClaim(ledger.clone(), self.list.clone(), key)
                .run(run, std::future::pending())
                .await
        };
        self.execute_with(&*ledger, runner, stop, heard).await
    }

    /// Gives `runner` each row that is not finished, with its key, and tells `heard` of each. Once `stop` has come, no more begin.
    pub async fn execute_with(
        &self,
        ledger: &dyn Ledger,
        runner: impl AsyncFn(&Row, String) -> Outcome<Entry>,
        stop: impl Future<Output = ()>,
        mut heard: impl FnMut(&RowResult, Option<&Entry>),
    ) -> Outcome<Vec<RowResult>> {
        let (mut marks, rehearses) = (ledger.marks(&self.list).await?, self.run.mode.dry_run);
        for (key, _) in marks
            .extract_if(.., |_, mark| {
                self.restarts || (self.retries_uncertain && *mark == Mark::Begun)
            })
            .collect::<Vec<_>>()
        {
            if !rehearses {
                ledger.mark(&self.list, &key, None).await?;
            }
        }

        let one = async |(row, key): (&Row, String)| {
            let earlier = match marks.get(&key) {
                Some(Mark::Done(result)) => Some(RowResult {
                    status: RowStatus::FinishedEarlier,
                    ..RowResult::deserialize(result).unwrap_or_default()
                }),
                Some(Mark::Begun) => Some(RowResult {
                    status: RowStatus::Uncertain,
                    error: Some("an earlier run stopped after a step that changes data".into()),
                    ..RowResult::default()
                }),
                None => None,
            };
            if let Some(earlier) = earlier {
                return Ok((
                    RowResult {
                        row: row.line,
                        ..earlier
                    },
                    None,
                ));
            }
            let entry = runner(row, key).await?;
            let mut result = RowResult::of(row.line, entry.report.clone());
            if rehearses && result.status == RowStatus::Passed {
                result.status = RowStatus::Rehearsed;
            }
            Ok::<_, Box<Failure>>((result, Some(entry)))
        };
        let (halt, halted) = tokio::sync::oneshot::channel::<()>();
        let ended = futures_util::future::select(Box::pin(stop), halted).map(drop);
        let mut running = std::pin::pin!(
            futures_util::stream::iter(self.rows.rows.iter().zip(self.keys()))
                .take_until(ended)
                .map(one)
                .buffer_unordered(self.jobs)
        );
        let (mut results, mut failures, mut halt) = (HashMap::new(), 0, Some(halt));
        while let Some(ended) = running.next().await {
            let (result, entry) = ended?;
            heard(&result, entry.as_ref());
            if let Some(entry) = entry {
                failures = if result.is_done() { 0 } else { failures + 1 };
                // A refused password must not be tried again for every row.
                let hopeless = entry.report.error.is_some_and(|failure| {
                    matches!(
                        failure.kind,
                        FailureKind::NeedsSignIn | FailureKind::InvalidRoutine
                    )
                });
                halt.take_if(|_| hopeless || failures >= MOST_FAILURES_RUNNING);
            }
            results.insert(result.row, result);
        }
        Ok(self
            .rows
            .rows
            .iter()
            .map(|row| {
                results.remove(&row.line).unwrap_or(RowResult {
                    row: row.line,
                    ..RowResult::default()
                })
            })
            .collect())
    }

    /// Writes the file's rows again, each with how it ended and what it read.
    pub fn write_results(&self, results: &[RowResult]) -> Outcome<()> {
        let outputs: BTreeSet<&str> = results
            .iter()
            .flat_map(|result| result.outputs.keys().map(String::as_str))
            .collect();

        let added = |result: &RowResult| {
            let own = [
                plain(&json!(result.status)),
                result.error.clone().unwrap_or_default(),
            ];
            own.into_iter()
                .chain(
                    outputs
                        .iter()
                        .map(|name| result.outputs.get(*name).map(plain).unwrap_or_default()),
                )
                .collect::<Vec<_>>()
        };
        let added: Vec<_> = results.iter().map(added).collect();
        let header = self
            .rows
            .header
            .iter()
            .map(String::as_str)
            .chain([STATUS_COLUMN, "retread_error"])
            .chain(outputs.iter().copied())
            .collect();
        let rows = self
            .rows
            .rows
            .iter()
            .zip(&added)
            .map(|(row, added)| row.cells.iter().chain(added).map(String::as_str).collect());
        let text = format!(
            "\u{feff}{}",
            sheet::to_csv(std::iter::once(header).chain(rows), b',', false)
        );
        files::write(&self.results, text)
            .map_err(|error| files::write_failure(&self.results, &error))
    }
}
