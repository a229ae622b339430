//! Runs the routines that have a schedule, each slot at most once.
//!
//! A slot is claimed by writing its journal entry, so there is never a claim without an entry or a run without a claim.

mod bookmark;
pub mod service;

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bookmark::Bookmark;
use chrono::{DateTime, Utc};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::{Semaphore, SemaphorePermit, watch};

use crate::app::alert;
use crate::app::run::Run;
use crate::browser::launch::{Pool, Source};
use crate::domain::report::{Failure, FailureKind, Outcome, Report};
use crate::domain::routine::Timing;
use crate::domain::schedule;
use crate::store::config::Config;
use crate::store::history::{Entry, History, Journal, Slots, State, Trigger};
use crate::store::workspace::{RoutineFile, Workspace, name_of};
use crate::sys::clock;
use crate::sys::files;

/// How often the folder and the clock are looked at. A timer alone would not notice that the machine has slept.
const TICK: Duration = Duration::from_secs(1);
pub const DEADLINE: Duration = Duration::from_secs(30 * 60);
pub const RETRIES: u32 = 2;
/// The wait before the first retry. Each later one waits twice as long.
pub const BACKOFF: Duration = Duration::from_secs(30);

/// How far the daemon is from ending.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Phase {
    Working,
    /// Running work finishes, and nothing begins.
    Draining,
    /// Running work is cut off.
    Stopping,
}

/// Whether a run may be tried again: it changed nothing, and its trouble may pass.
pub fn may_retry(report: &Report) -> bool {
    use FailureKind::{Download, Environment, Interrupted, Model, SiteDown, TargetBlocked};
    !(report.changed_data || report.saved_unkeyed)
        && report.error.as_ref().is_some_and(|failure| {
            matches!(
                failure.kind,
                SiteDown | Environment | Interrupted | Download | Model | TargetBlocked
            )
        })
}

/// A routine's file as it was last read.
struct Watched {
    version: Option<(SystemTime, u64)>,
    /// `None` if it is broken or has no schedule.
    scheduled: Option<(Arc<RoutineFile>, Timing)>,
    /// Its next slot. Until then there is nothing to look at.
    next: Option<DateTime<Utc>>,
    /// When a due slot began to wait for a free job. That wait does not make it late.
    queued: Option<DateTime<Utc>>,
}

/// Work that has been taken on.
enum Task<'a> {
    Tell(Box<Entry>),
    Run {
        file: Arc<RoutineFile>,
        timing: Box<Timing>,
        slots: Slots,
        journal: Arc<Journal>,
        turn: File,
        job: SemaphorePermit<'a>,
    },
}

pub struct Daemon {
    workspace: Workspace,
    history: History,
    pool: Arc<Pool>,
    jobs: Semaphore,
    phase: watch::Receiver<Phase>,
    /// Alerts about one routine go out in order.
    telling: tokio::sync::Mutex<()>,
    say: fn(String),
}

impl Daemon {
    pub fn new(
        workspace: Workspace,
        source: Source,
        jobs: usize,
        phase: watch::Receiver<Phase>,
        say: fn(String),
    ) -> Self {
        Self {
            history: History::of(&workspace),
            workspace,
            pool: Pool::new(source),
            jobs: Semaphore::new(jobs),
            phase,
            telling: Default::default(),
            say,
        }
    }

    /// Whether a daemon is at work in a workspace.
    pub fn is_running(workspace: &Workspace) -> bool {
        File::open(workspace.runs().join("daemon.lock"))
            .is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    async fn reaches(&self, phase: Phase) {
        let _ = self.phase.clone().wait_for(|now| *now >= phase).await;
    }

    fn read(
        &self,
        path: &PathBuf,
        version: Option<(SystemTime, u64)>,
        tasks: &mut Vec<Task<'_>>,
    ) -> Watched {
        let (name, mut scheduled) = (name_of(path), None);
        match self.workspace.load_file(path.clone()) {
            Ok(file) if let Some(timing) = file.routine.schedule.clone() => {
                (self.say)(format!(
                    "{name}: {} ({})",
                    timing.cron.in_words(),
                    timing.zone.unwrap_or_else(clock::zone)
                ));
                scheduled = Some((Arc::new(file), timing));
            }
            Ok(_) => Bookmark::of(&self.workspace, &name).remove(),
            Err(failure)
                if Bookmark::of(&self.workspace, &name).exists()
                    || std::fs::read_to_string(path)
                        .is_ok_and(|text| text.contains("schedule")) =>
            {
                let mut entry = Entry {
                    state: State::Failed,
                    report: Report::refused(*failure),
                    ..Entry::new(&name, Trigger::Schedule)
                };
                let _ = self.history.finish(&mut entry, &[]);
                tasks.push(Task::Tell(entry.into()));
            }
            Err(failure) => (self.say)(format!("{name}: {failure}")),
        }
        Watched {
            version,
            next: scheduled.as_ref().map(|_| DateTime::<Utc>::MIN_UTC),
            scheduled,
            queued: None,
        }
    }

    /// Claims what is due of one routine.
    fn claim<'a>(&'a self, watched: &mut Watched, tasks: &mut Vec<Task<'a>>) -> Outcome<()> {
        let now = clock::now();
        let Some((file, timing)) = watched
            .scheduled
            .as_ref()
            .filter(|_| watched.next.is_some_and(|next| next <= now))
        else {
            return Ok(());
        };
        let (name, zone) = (file.name(), timing.zone.unwrap_or_else(clock::zone));
        let (turn, bookmark) = (
            self.workspace.turn(&name)?,
            Bookmark::of(&self.workspace, &name),
        );
        let line = format!("{} {zone}", timing.cron);
        let handled = bookmark
            .read_or_start(&line, now)?
            .max(self.history.last_slot(&name).unwrap_or_default());
        if turn.try_lock().is_err() {
            return Ok(());
        }
        let noticed = *watched.queued.get_or_insert(now);
        let (due, mut job) = (
            schedule::due(&timing.cron, zone, timing.skips_missed, handled, noticed),
            None,
        );
        if due.run.is_some() {
            let Ok(free) = self.jobs.try_acquire() else {
                return Ok(());
            };
            job = Some(free);
        }
        if let Some((first, last, count)) = due.missed {
            let mut entry = Entry {
                state: State::Missed,
                ..Entry::for_slots(&name, Slots { first, last, count }, 1)
            };
            self.history
                .finish(&mut entry, &[])
                .map_err(|error| files::write_failure(&self.workspace.runs(), &error))?;
            tasks.push(Task::Tell(entry.into()));
        }
        if let Some((slot, job)) = due.run.zip(job) {
            let slots = Slots {
                first: slot,
                last: slot,
                count: 1,
            };
            let journal = Journal::begin(&self.history, Entry::for_slots(&name, slots, 1))?;
            tasks.extend(journal.map(|journal| Task::Run {
                file: file.clone(),
                timing: Box::new(timing.clone()),
                slots,
                journal: journal.into(),
                turn,
                job,
            }));
        }
        let handled = handled.max(noticed);
        (watched.next, watched.queued) = (timing.cron.next(zone, handled), None);
        bookmark.write(&line, handled)
    }

    async fn tell(&self, entry: Entry) {
        let summary = Some(entry.summary())
            .filter(|summary| !summary.is_empty())
            .map(|summary| format!(": {summary}"));
        (self.say)(format!(
            "{} {}{}",
            entry.routine,
            entry.state.word(),
            summary.unwrap_or_default()
        ));
        let _in_order = self.telling.lock().await;
        let troubles = match Config::load() {
            Ok(config) => alert::announce(&config.alerts, &self.workspace, &entry).await,
            Err(failure) => vec![format!("no alert was sent: {failure}")],
        };
        entry
            .report
            .warnings
            .iter()
            .chain(&troubles)
            .for_each(|trouble| (self.say)(format!("{}: {trouble}", entry.routine)));
    }

    async fn work(&self, task: Task<'_>) {
        let (file, timing, slots, mut journal, turn, mut job) = match task {
            Task::Tell(entry) => return self.tell(*entry).await,
            Task::Run {
                file,
                timing,
                slots,
                journal,
                turn,
                job,
            } => (file, timing, slots, journal, turn, Ok(job)),
        };
        let entry = loop {
            let mut run = Run::new(&file.path).workspace(&self.workspace.0);
            (run.file, run.pool, run.journal) =
                (Some(file.clone()), Some(self.pool.clone()), Some(journal));
            (run.trigger, run.deadline) = (Trigger::Schedule, timing.deadline.or(Some(DEADLINE)));
            let entry = run.execute_until(self.reaches(Phase::Stopping)).await;
            drop(job);
            if entry.attempt > timing.retries.unwrap_or(RETRIES) || !may_retry(&entry.report) {
                break entry;
            }
            (self.say)(format!(
                "{} will be tried again: {}",
                entry.routine,
                entry.summary()
            ));
            let waiting = async {
                clock::sleep(BACKOFF * 2_u32.pow(entry.attempt - 1)).await;
                self.jobs.acquire().await
            };
            job = tokio::select! { biased; () = self.reaches(Phase::Draining) => break entry, job = waiting => job };
            let Ok(Some(next)) = Journal::begin(
                &self.history,
                Entry::for_slots(&entry.routine, slots, entry.attempt + 1),
            ) else {
                break entry;
            };
            journal = next.into();
        };
        drop(turn);
        self.tell(entry).await;
    }

    /// Works until it is told to end.
    pub async fn serve(&self) -> Outcome<()> {
        Config::load()?;
        let path = self.workspace.runs().join("daemon.lock");
        let lock = files::lock_file(&path).map_err(|error| files::write_failure(&path, &error))?;
        // Whoever only asks whether a daemon is running holds the lock for an instant.
        if tokio::time::timeout(TICK, files::wait_for_lock(|| lock.try_lock()))
            .await
            .is_err()
        {
            return Err(
                Failure::usage("another daemon is at work in this workspace")
                    .hint("Stop that one first."),
            );
        }
        let recovered = self
            .history
            .recover()
            .into_iter()
            .filter(|entry| entry.trigger == Trigger::Schedule);
        let mut tasks: Vec<_> = recovered.map(|entry| Task::Tell(entry.into())).collect();
        let (mut running, mut watched, mut troubles) = (
            FuturesUnordered::new(),
            HashMap::<PathBuf, Watched>::new(),
            HashMap::new(),
        );
        (self.say)("Watching routines/".into());
        while *self.phase.borrow() == Phase::Working {
            let mut paths = self.workspace.routines();
            watched.retain(|path, _| paths.contains(path));
            // What has waited longest gets the next free job.
            paths.sort_by_key(|path| watched.get(path).and_then(|known| known.next));
            for path in paths {
                let version = path
                    .metadata()
                    .ok()
                    .and_then(|facts| Some((facts.modified().ok()?, facts.len())));
                let mut known = watched
                    .remove(&path)
                    .filter(|known| known.version == version)
                    .unwrap_or_else(|| self.read(&path, version, &mut tasks));
                let trouble = self
                    .claim(&mut known, &mut tasks)
                    .err()
                    .map(|failure| failure.message);
                if let Some(new) = trouble
                    .clone()
                    .filter(|_| troubles.get(&path) != Some(&trouble))
                {
                    let report = Report::refused(*Failure::new(FailureKind::Environment, new));
                    tasks.push(Task::Tell(Box::new(Entry {
                        state: State::Failed,
                        report,
                        ..Entry::new(&name_of(&path), Trigger::Schedule)
                    })));
                }
                troubles.insert(path.clone(), trouble);
                watched.insert(path, known);
            }
            running.extend(tasks.drain(..).map(|task| self.work(task)));
            let now = clock::now();
            let soonest = watched
                .values()
                .filter_map(|known| (known.next? - now).to_std().ok())
                .min()
                .unwrap_or(Duration::MAX);
            tokio::select! {
                Some(()) = running.next() => {}
                () = tokio::time::sleep(TICK) => {}
                () = clock::sleep(soonest) => {}
                () = self.reaches(Phase::Draining) => {}
            }
        }
        while running.next().await.is_some() {}
        Ok(())
    }
}
