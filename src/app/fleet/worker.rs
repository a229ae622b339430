//! A worker: it takes runs from the queue, and does them with its own routines, secrets and browser.

use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::json;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};

use super::order::{Order, RunWorkflow};
use super::shelf::{Change, Shelf};
use super::{Fleet, trouble};
use crate::app::alert;
use crate::app::batch::RowClaim;
use crate::app::daemon::{DEADLINE, RETRIES};
use crate::app::run::Run;
use crate::browser::launch::{Pool, Source};
use crate::domain::report::{Failure, FailureKind, Outcome, Report};
use crate::domain::schedule;
use crate::domain::step_cache::StepCache;
use crate::engine::Progress;
use crate::store::cache::Cache;
use crate::store::config::Config;
use crate::store::expand::Expanded;
use crate::store::history::{Entry, History, Slots, State, Trigger};
use crate::store::workspace::{RoutineFile, Workspace};

const HEARTBEAT: Duration = Duration::from_secs(2);
/// A result goes into Temporal's history, so it holds no more than this. The whole is in the worker's own.
const SENT_STEPS: usize = 200;
const SENT_BYTES: usize = 256 << 10;

#[derive(Clone, Serialize, Deserialize)]
pub struct Attempt {
    pub order: Order,
    pub number: u32,
    pub slots: Option<Slots>,
}

/// How far a schedule has been dealt with, and which workflow got its last slot.
#[derive(Default, Serialize, Deserialize)]
struct Bookmark {
    handled: DateTime<Utc>,
    by: String,
    slot: Option<DateTime<Utc>>,
}

/// Asks the run's workflow before the first step that changes data.
struct Permission {
    fleet: Fleet,
    workflow: String,
    attempt: u32,
}

impl Progress for Permission {
    fn changing(&self) -> BoxFuture<'_, Outcome<()>> {
        Box::pin(async {
            let handle = self
                .fleet
                .client
                .get_workflow_handle::<RunWorkflow>(&self.workflow);
            let allowed = handle
                .execute_update(RunWorkflow::changing, self.attempt, Default::default())
                .await
                .map_err(trouble)?;
            if allowed {
                Ok(())
            } else {
                Err(Failure::new(
                    FailureKind::Interrupted,
                    "another worker has taken this run over",
                ))
            }
        })
    }
}

pub struct Hand {
    fleet: Fleet,
    workspace: Workspace,
    pool: Arc<Pool>,
    source: Source,
    say: fn(String),
}

fn trimmed(mut entry: Entry) -> Entry {
    let report = &mut entry.report;
    report
        .steps
        .drain(..report.steps.len().saturating_sub(SENT_STEPS));
    if json!([report.outputs, report.downloads]).to_string().len() > SENT_BYTES {
        (report.outputs, report.downloads) = Default::default();
        report.warnings.push(
            "its outputs and the list of its downloads are too large for Temporal; they are in the worker's history"
                .into(),
        );
    }
    entry
}

impl Hand {
    fn routine(&self, order: &Order) -> Outcome<RoutineFile> {
        let file = self.workspace.named(&order.routine).map_err(|failure| {
            Box::new(Failure {
                message: format!("on the worker: {failure}"),
                ..*failure
            })
        })?;
        let own = Expanded::of(&self.workspace, &file)?.digest();
        if order.digest.as_ref().is_some_and(|digest| *digest != own) {
            return Err(Failure::usage(format!(
                "the worker has another version of {}",
                order.routine
            ))
            .hint("Give every worker the same routines/."));
        }
        Ok(file)
    }

    /// Brings the shared lessons into the local cache, without those that were rejected here. Gives them as they were shared.
    async fn pull(&self, shelf: &str, cache: &Cache) -> Outcome<Vec<StepCache>> {
        let (shared, rejected) = (self.fleet.shelf(shelf).await?, cache.rejected()?);
        let lessons: Vec<Option<StepCache>> = cache
            .keys
            .iter()
            .map(|key| serde_json::from_value(shared.get(key)?.clone()).ok())
            .collect();
        cache.update(|index, own| {
            lessons[index]
                .iter()
                .for_each(|lesson| own.clone_from(lesson));
            own.variants.retain(|variant| {
                !variant
                    .picks()
                    .iter()
                    .any(|pick| rejected[index].contains(pick))
            });
        })?;
        Ok(lessons.into_iter().map(Option::unwrap_or_default).collect())
    }

    async fn push(&self, shelf: &str, cache: &Cache, shared: &[StepCache]) -> Outcome<()> {
        for ((key, lesson), _) in cache
            .keys
            .iter()
            .zip(cache.read()?)
            .zip(shared)
            .filter(|((_, lesson), shared)| lesson != *shared)
        {
            self.fleet
                .put(
                    shelf,
                    Change {
                        key: key.clone(),
                        value: json!(lesson),
                        expected: None,
                    },
                )
                .await?;
        }
        Ok(())
    }

    async fn run(
        &self,
        ctx: &ActivityContext,
        Attempt {
            order,
            number,
            slots,
        }: Attempt,
    ) -> Outcome<Entry> {
        let file = self.routine(&order)?;
        let (cache, shelf) = (
            Cache::of(
                &self.workspace,
                &Expanded::of(&self.workspace, &file)?.homes,
            ),
            format!("lessons/{}", order.routine),
        );
        let shared = self.pull(&shelf, &cache).await;
        let mut run = Run::new(&file.path).workspace(&self.workspace.0);
        run.deadline = slots.map(|_| {
            file.routine
                .schedule
                .as_ref()
                .and_then(|timing| timing.deadline)
                .unwrap_or(DEADLINE)
        });
        (run.given.inputs, run.trigger, run.file, run.source) = (
            order.inputs,
            Trigger::Fleet,
            Some(file.into()),
            self.source.clone(),
        );
        run.pool = Some(self.pool.clone());
        run.ledger = Some(Arc::new(self.fleet.clone()));
        run.observers.push(Arc::new(Permission {
            fleet: self.fleet.clone(),
            workflow: ctx.info().workflow_id.clone().unwrap_or_default(),
            attempt: number,
        }));
        let mut entry = match order.row {
            Some((list, key)) => RowClaim(Arc::new(self.fleet.clone()), list, key)
                .run(run, ctx.cancelled())
                .await
                .map_err(|failure| {
                    Box::new(Failure {
                        kind: FailureKind::Uncertain,
                        ..*failure
                    })
                })?,
            None => run.execute_until(ctx.cancelled()).await,
        };
        let pushed = async { self.push(&shelf, &cache, &shared?).await }.await;
        entry.report.warnings.extend(
            pushed
                .err()
                .map(|failure| format!("heals were not shared: {failure}")),
        );
        Ok(Entry {
            slots,
            attempt: number,
            ..entry
        })
    }

    async fn announce(&self, entry: &Entry) {
        for trouble in alert::announce(
            &Config::load().unwrap_or_default().alerts,
            &self.workspace,
            entry,
        )
        .await
        {
            (self.say)(format!("{}: {trouble}", entry.routine));
        }
    }

    /// The daemon's own rule decides which slot is due, since Temporal's calendar fires at some more times than that.
    async fn due(
        &self,
        order: &Order,
        workflow: String,
        now: DateTime<Utc>,
    ) -> Outcome<Option<(DateTime<Utc>, u32)>> {
        // A routine that this worker can't read fails as a run, and so is told.
        let Ok(file) = self.routine(order) else {
            return Ok(Some((now, 0)));
        };
        let Some(timing) = &file.routine.schedule else {
            return Ok(None);
        };
        let stored = self
            .fleet
            .shelf("schedules")
            .await?
            .remove(&order.routine)
            .unwrap_or_default();
        let mut bookmark: Bookmark = serde_json::from_value(stored.clone()).unwrap_or_default();
        if bookmark.by != workflow {
            let handled = bookmark.handled.max(order.scheduled_since.unwrap_or(now));
            let due = schedule::due(
                &timing.cron,
                timing.zone.unwrap_or(chrono_tz::UTC),
                timing.skips_missed,
                handled,
                now,
            );
            bookmark = Bookmark {
                handled: handled.max(now),
                by: workflow,
                slot: due.run,
            };
            if !self
                .fleet
                .put(
                    "schedules",
                    Change {
                        key: order.routine.clone(),
                        value: json!(bookmark),
                        expected: Some([stored]),
                    },
                )
                .await?
            {
                return Ok(None);
            }
            if let Some((first, last, count)) = due.missed {
                let mut entry = Entry {
                    state: State::Missed,
                    ..Entry::for_slots(&order.routine, Slots { first, last, count }, 1)
                };
                let _ = History::of(&self.workspace).finish(&mut entry, &[]);
                self.announce(&entry).await;
            }
        }
        Ok(bookmark
            .slot
            .map(|slot| (slot, timing.retries.unwrap_or(RETRIES))))
    }
}

#[activities]
impl Hand {
    #[activity(name = "retread.attempt")]
    pub async fn attempt(
        self: Arc<Self>,
        ctx: ActivityContext,
        attempt: Attempt,
    ) -> Result<Entry, ActivityError> {
        let (name, beating) = (attempt.order.routine.clone(), async {
            loop {
                let _ = ctx.record_heartbeat(()).await;
                tokio::time::sleep(HEARTBEAT).await;
            }
        });
        let ran = tokio::select! { ran = self.run(&ctx, attempt) => ran, never = beating => never };
        let entry = ran.unwrap_or_else(|failure| {
            let report = Report {
                changed_data: failure.kind == FailureKind::Uncertain,
                ..Report::refused(*failure)
            };
            Entry {
                state: State::of(&report),
                report,
                ..Entry::new(&name, Trigger::Fleet)
            }
        });
        (self.say)(format!("{name} {} {}", entry.state.word(), entry.summary()));
        Ok(trimmed(entry))
    }

    #[activity(name = "retread.claim")]
    pub async fn claim(
        self: Arc<Self>,
        _ctx: ActivityContext,
        tick: (Order, String, DateTime<Utc>),
    ) -> Result<Option<(DateTime<Utc>, u32)>, ActivityError> {
        Ok(self.due(&tick.0, tick.1, tick.2).await?)
    }

    #[activity(name = "retread.tell")]
    pub async fn tell(
        self: Arc<Self>,
        _ctx: ActivityContext,
        entry: Entry,
    ) -> Result<(), ActivityError> {
        self.announce(&entry).await;
        Ok(())
    }
}

impl Fleet {
    /// Works until `stop` comes, and then until its runs have ended.
    pub async fn work(
        &self,
        workspace: Workspace,
        source: Source,
        jobs: usize,
        stop: impl Future<Output = ()>,
        say: fn(String),
    ) -> Outcome<()> {
        Config::load()?;
        History::of(&workspace).recover();
        let hand = Hand {
            fleet: self.clone(),
            workspace,
            pool: Pool::new(source.clone()),
            source,
            say,
        };
        let slots = FixedSizeSlotSupplier::new;
        let tuner = TunerHolder::builder()
            .activity_task_slot_supplier(slots(jobs))
            .workflow_task_slot_supplier(slots(100))
            .local_activity_task_slot_supplier(slots(1))
            .nexus_task_slot_supplier(slots(1))
            .build();
        let options = WorkerOptions::new(&*self.queue)
            .tuner(tuner)
            // With no workflow tied to one worker, none has to wait for a worker that has died.
            .max_cached_workflows(0)
            .max_heartbeat_throttle_interval(HEARTBEAT)
            .register_activities(hand)
            .register_workflow::<RunWorkflow>()
            .map_err(trouble)?
            .register_workflow::<Shelf>()
            .map_err(trouble)?
            .build();
        let runtime = Runtime::from_current_tokio(Default::default()).map_err(trouble)?;
        let mut worker = Worker::new(&runtime, self.client.clone(), options).map_err(trouble)?;
        let shut_down = worker.shutdown_handle();
        let stopping = async {
            stop.await;
            say("Letting running work finish".into());
            shut_down();
            std::future::pending().await
        };
        say(format!("Taking runs from the queue {}", self.queue));
        tokio::select! { worked = worker.run() => worked.map_err(trouble), never = stopping => never }
    }
}
