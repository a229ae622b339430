//! The step cache as a batch's job last read it. Opening the database takes longer than a quick row.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::task::JoinHandle;

use crate::domain::step_cache::StepCache;
use crate::store::cache::{self, Cache, CacheError};
use crate::sys::sync::lock;

/// What another job learns, or a person rejects, counts after this long at the latest.
const FRESH_FOR: Duration = Duration::from_secs(5);

struct Reading {
    at: Instant,
    /// A routine that the batch's own uses may be edited meanwhile.
    step_hashes: Vec<String>,
    steps: Vec<StepCache>,
}

#[derive(Default)]
pub struct RecentCache(Arc<Mutex<Option<Reading>>>);

impl RecentCache {
    /// Reads in the background, from the database only if the last reading is too old.
    pub fn read(&self, cache: &Cache) -> JoinHandle<Result<Vec<StepCache>, CacheError>> {
        let (last, cache) = (self.0.clone(), cache.clone());
        cache::in_background(move || {
            let mut last = lock(&last);
            if let Some(reading) = &*last
                && reading.at.elapsed() < FRESH_FOR
                && reading.step_hashes == cache.step_hashes
            {
                return Ok(reading.steps.clone());
            }

            let steps = cache.read()?;
            *last = Some(Reading {
                at: Instant::now(),
                step_hashes: cache.step_hashes,
                steps: steps.clone(),
            });
            Ok(steps)
        })
    }
}
