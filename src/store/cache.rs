//! The sled database that holds each step's [`StepCache`].
//!
//! sled allows one process at a time, so it is opened only for a moment, behind a lock file: once
//! before a run and once after. It holds only what can be learned again, so trouble with it never
//! fails a run.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::step_cache::StepCache;
use crate::store::rejections;
use crate::store::routine_file::StepSource;
use crate::store::workspace::Workspace;
use crate::sys::files;

/// The format's version is the database's name, so that another release's is left alone.
const DATABASE_NAME: &str = "v1";
/// How much memory sled may use for its pages.
const PAGE_CACHE_BYTES: u64 = 4 << 20;

/// Another run holds the lock for milliseconds, so one that holds it for this long is stuck.
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);
/// About as long as another run holds the lock.
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(5);
/// In effect for ever, so that the cache's thread is never replaced by a new one.
const THREAD_KEEP_ALIVE: Duration = Duration::from_secs(u32::MAX as u64);

/// Why the cache could not be used.
#[derive(Debug, thiserror::Error)]
pub enum CacheError {
    #[error("the cache is locked by another program")]
    Locked,
    #[error("the cache was damaged and has been set aside ({0})")]
    Damaged(sled::Error),
    #[error("the cache can't be used: {0}")]
    Store(#[from] sled::Error),
    #[error("the cache can't be used: {0}")]
    Io(#[from] io::Error),
}

impl From<CacheError> for Box<Failure> {
    fn from(error: CacheError) -> Self {
        Failure::new(FailureKind::Environment, error)
            .hint("Try again. Deleting the cache folder is always safe.")
    }
}

/// Does work with the cache on one dedicated thread. The allocator keeps about 8 MB for each thread
/// that has opened sled, so a long-lived process must not use a pool.
pub fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> JoinHandle<T> {
    static CACHE_RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
        Builder::new_current_thread()
            .max_blocking_threads(1)
            .thread_keep_alive(THREAD_KEEP_ALIVE)
            .build()
    });

    match &*CACHE_RUNTIME {
        Ok(runtime) => runtime.spawn_blocking(work),
        Err(_) => tokio::task::spawn_blocking(work),
    }
}

/// One routine's part of the cache, and of the rejected heals. Steps are given by their index.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    rejections_file: PathBuf,
    /// What each step is stored under.
    pub step_hashes: Vec<String>,
}

impl Cache {
    pub fn of(workspace: &Workspace, steps: &[StepSource]) -> Self {
        Self {
            folder: workspace.cache(),
            rejections_file: workspace.runs().join("rejected.json"),
            step_hashes: steps.iter().map(step_hash).collect(),
        }
    }

    /// What is cached for each step.
    pub fn read(&self) -> Result<Vec<StepCache>, CacheError> {
        if !self.database_path().exists() {
            return Ok(vec![StepCache::default(); self.step_hashes.len()]);
        }

        self.with_database(|database| {
            let hashes = self.step_hashes.iter();
            hashes.map(|hash| read_step(database, hash)).collect()
        })
    }

    /// Reads, changes and writes each step's entry under one lock, so that what another run has
    /// added meanwhile is kept.
    pub fn update(&self, mut change: impl FnMut(usize, &mut StepCache)) -> Result<(), CacheError> {
        self.with_database(|database| {
            for (index, hash) in self.step_hashes.iter().enumerate() {
                let stored = read_step(database, hash)?;
                let mut changed = stored.clone();
                change(index, &mut changed);
                if changed != stored {
                    database.insert(hash, json!(changed).to_string().as_bytes())?;
                }
            }

            database.flush()?;
            Ok(())
        })
    }

    /// For each step, the picks that must never stand for its target.
    pub fn rejected(&self) -> Outcome<Vec<Vec<String>>> {
        let rejections = rejections::read(&self.rejections_file)?;
        let picks_of = |hash| rejections.get(hash).cloned().unwrap_or_default();
        Ok(self.step_hashes.iter().map(picks_of).collect())
    }

    /// Stores that these picks must never stand for a step's target.
    pub fn reject(&self, index: usize, picks: Vec<String>) -> Outcome<()> {
        if picks.is_empty() {
            return Ok(());
        }
        rejections::add(&self.rejections_file, &self.step_hashes[index], picks)
    }

    fn database_path(&self) -> PathBuf {
        self.folder.join(DATABASE_NAME)
    }

    fn with_database<T>(
        &self,
        work: impl FnOnce(&sled::Db) -> sled::Result<T>,
    ) -> Result<T, CacheError> {
        let deadline = Instant::now() + LOCK_TIMEOUT;
        let _lock = self.lock(deadline)?;
        let database = self.open(deadline)?;
        Ok(work(&database)?)
    }

    fn lock(&self, deadline: Instant) -> Result<File, CacheError> {
        let file = files::lock_file(&self.folder.join("lock"))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => pause_before_retry(deadline)?,
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
    }

    fn open(&self, deadline: Instant) -> Result<sled::Db, CacheError> {
        loop {
            let config = sled::Config::new()
                .path(self.database_path())
                .cache_capacity(PAGE_CACHE_BYTES)
                .flush_every_ms(None);

            match config.open() {
                Ok(database) => return Ok(database),
                // sled's own lock can outlast the previous user's handle by a moment.
                Err(sled::Error::Io(error)) if is_sled_lock_error(&error) => {
                    pause_before_retry(deadline)?;
                }
                Err(sled::Error::Io(error)) if error.kind() == io::ErrorKind::PermissionDenied => {
                    return Err(error.into());
                }
                Err(error) => {
                    self.set_database_aside()?;
                    return Err(CacheError::Damaged(error));
                }
            }
        }
    }

    /// Moves a damaged database out of the way, so that the next run starts a new one.
    fn set_database_aside(&self) -> io::Result<()> {
        let destination = self.folder.join("damaged");
        // There is usually no earlier one to remove.
        let _ = fs::remove_dir_all(&destination);
        fs::rename(self.database_path(), destination)
    }
}

/// A SHA-256 of the routine's identity and the step's id.
fn step_hash(source: &StepSource) -> String {
    let identity = json!([source.identity, source.id]).to_string();
    data_encoding::HEXLOWER.encode(&Sha256::digest(identity))
}

/// An entry that is missing or can't be parsed counts as empty.
fn read_step(database: &sled::Db, hash: &str) -> sled::Result<StepCache> {
    let Some(bytes) = database.get(hash)? else {
        return Ok(StepCache::default());
    };
    Ok(serde_json::from_slice(&bytes).unwrap_or_default())
}

/// sled gives this error no kind of its own.
fn is_sled_lock_error(error: &io::Error) -> bool {
    error.to_string().contains("could not acquire lock")
}

fn pause_before_retry(deadline: Instant) -> Result<(), CacheError> {
    if Instant::now() > deadline {
        return Err(CacheError::Locked);
    }
    std::thread::sleep(LOCK_POLL_INTERVAL);
    Ok(())
}
