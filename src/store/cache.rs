//! The sled cache of lessons, and the rejected heals that must outlive it.
//!
//! sled allows one process at a time, so it is opened only for a moment, behind a lock file: once before a
//! run and once after. It holds only what can be learned again, so trouble with it never fails a run.

use std::collections::BTreeMap;
use std::fs::TryLockError;
use std::io;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::step_cache::StepCache;
use crate::store::expand::StepSource;
use crate::store::workspace::Workspace;
use crate::sys::files;

/// The format's version is part of the store's name, so another release's store is simply left alone.
const STORE: &str = "v1";
const REJECTED_VERSION: u64 = 1;
/// Another run holds the lock for milliseconds.
const LOCK_WITHIN: Duration = Duration::from_secs(5);
const RETRY_AFTER: Duration = Duration::from_millis(5);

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

/// One routine's part of the cache.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    rejected: PathBuf,
    /// Each step's key: a SHA-256 of the routine's identity and the step's own key.
    pub keys: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Rejections {
    retread: u64,
    /// For each step's key, what must never stand for its target.
    steps: BTreeMap<String, Vec<String>>,
}

/// Does work with the cache on its one thread. The allocator keeps about 8 MB for each thread that has opened sled.
pub fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> JoinHandle<T> {
    static THREAD: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
        Builder::new_current_thread()
            .max_blocking_threads(1)
            .thread_keep_alive(Duration::from_secs(u32::MAX.into()))
            .build()
    });
    match &*THREAD {
        Ok(runtime) => runtime.spawn_blocking(work),
        Err(_) => tokio::task::spawn_blocking(work),
    }
}

impl Cache {
    pub fn of(workspace: &Workspace, steps: &[StepSource]) -> Self {
        let hash = |home: &StepSource| {
            data_encoding::HEXLOWER.encode(&Sha256::digest(
                serde_json::json!([home.identity, home.key]).to_string(),
            ))
        };
        Self {
            folder: workspace.cache(),
            rejected: workspace.runs().join("rejected.json"),
            keys: steps.iter().map(hash).collect(),
        }
    }

    fn with_store<T>(
        &self,
        work: impl FnOnce(&sled::Db) -> sled::Result<T>,
    ) -> Result<T, CacheError> {
        let (lock, began) = (files::lock_file(&self.folder.join("lock"))?, Instant::now());
        let wait = || {
            if began.elapsed() > LOCK_WITHIN {
                Err(CacheError::Locked)
            } else {
                Ok(RETRY_AFTER)
            }
            .map(std::thread::sleep)
        };
        while let Err(error) = lock.try_lock() {
            if let TryLockError::Error(error) = error {
                Err(error)?
            } else {
                wait()?
            }
        }
        let path = self.folder.join(STORE);
        let config = || {
            sled::Config::new()
                .path(&path)
                .cache_capacity(4 << 20)
                .flush_every_ms(None)
        };
        let store = loop {
            match config().open() {
                Ok(store) => break store,
                // The last user's own lock can outlast its handle by a moment.
                Err(sled::Error::Io(error))
                    if error.to_string().contains("could not acquire lock") =>
                {
                    wait()?
                }
                Err(sled::Error::Io(error)) if error.kind() == io::ErrorKind::PermissionDenied => {
                    return Err(error.into());
                }
                Err(error) => {
                    let aside = self.folder.join("damaged");
                    let _ = std::fs::remove_dir_all(&aside);
                    std::fs::rename(&path, aside)?;
                    return Err(CacheError::Damaged(error));
                }
            }
        };
        Ok(work(&store)?)
    }

    fn lesson(store: &sled::Db, key: &str) -> sled::Result<StepCache> {
        Ok(store
            .get(key)?
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default())
    }

    /// Each step's lesson.
    pub fn read(&self) -> Result<Vec<StepCache>, CacheError> {
        if !self.folder.join(STORE).exists() {
            return Ok(vec![StepCache::default(); self.keys.len()]);
        }
        self.with_store(|store| {
            self.keys
                .iter()
                .map(|key| Self::lesson(store, key))
                .collect()
        })
    }

    /// Changes lessons as they now stand, so that what another run has added meanwhile is kept.
    pub fn update(&self, mut change: impl FnMut(usize, &mut StepCache)) -> Result<(), CacheError> {
        self.with_store(|store| {
            for (index, key) in self.keys.iter().enumerate() {
                let old = Self::lesson(store, key)?;
                let mut lesson = old.clone();
                change(index, &mut lesson);
                if lesson != old {
                    store.insert(key, serde_json::json!(lesson).to_string().as_bytes())?;
                }
            }
            store.flush().map(drop)
        })
    }

    fn rejections(&self) -> Outcome<Rejections> {
        let bad = |cause: &dyn std::fmt::Display| {
            Failure::new(
                FailureKind::Environment,
                format!("can't read {}: {cause}", self.rejected.display()),
            )
            .hint(
                "It lists the heals that were rejected. Mend it, or delete it to allow them again.",
            )
        };
        let rejections: Rejections = match std::fs::read(&self.rejected) {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                return Ok(Rejections::default());
            }
            read => serde_json::from_slice(&read.map_err(|error| bad(&error))?)
                .map_err(|error| bad(&error))?,
        };
        if rejections.retread > REJECTED_VERSION {
            Err(bad(&"it is from a newer retread"))
        } else {
            Ok(rejections)
        }
    }

    /// For each step, what must never stand for its target.
    pub fn rejected(&self) -> Outcome<Vec<Vec<String>>> {
        let rejections = self.rejections()?;
        Ok(self
            .keys
            .iter()
            .map(|key| rejections.steps.get(key).cloned().unwrap_or_default())
            .collect())
    }

    /// Remembers that these must never stand for a step's target.
    pub fn reject(&self, index: usize, picks: Vec<String>) -> Outcome<()> {
        if picks.is_empty() {
            return Ok(());
        }
        let failed = |error| files::write_failure(&self.rejected, &error);
        let lock = files::lock_file(&self.rejected.with_extension("lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;
        let mut rejections = Rejections {
            retread: REJECTED_VERSION,
            ..self.rejections()?
        };
        rejections
            .steps
            .entry(self.keys[index].clone())
            .or_default()
            .extend(picks);
        files::write(
            &self.rejected,
            format!("{:#}\n", serde_json::json!(rejections)),
        )
        .map_err(failed)
    }
}
