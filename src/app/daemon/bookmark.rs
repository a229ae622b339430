//! How far a routine's schedule has been dealt with: `runs/schedule/ROUTINE.json`.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::workspace::Workspace;
use crate::sys::files;

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    retread: u64,
    /// The cron line and zone that it is about.
    schedule: String,
    handled: DateTime<Utc>,
}

pub struct Bookmark(PathBuf);

impl Bookmark {
    pub fn of(workspace: &Workspace, routine: &str) -> Self {
        Self(
            workspace
                .runs()
                .join("schedule")
                .join(files::safe_name(&format!("{routine}.json"))),
        )
    }

    pub fn exists(&self) -> bool {
        self.0.exists()
    }

    pub fn remove(&self) {
        let _ = std::fs::remove_file(&self.0);
    }

    /// The time up to which slots are dealt with. A schedule that is new or was edited starts now.
    pub fn read_or_start(&self, schedule: &str, now: DateTime<Utc>) -> Outcome<DateTime<Utc>> {
        match std::fs::read(&self.0)
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Stored>(&bytes).ok())
        {
            Some(stored) if stored.retread > VERSION => Err(Failure::new(
                FailureKind::Environment,
                format!("{} is from a newer retread", self.0.display()),
            )),
            Some(stored) if stored.schedule == schedule => Ok(stored.handled),
            _ => self.write(schedule, now).map(|()| now),
        }
    }

    pub fn write(&self, schedule: &str, handled: DateTime<Utc>) -> Outcome<()> {
        let stored = serde_json::json!(Stored {
            retread: VERSION,
            schedule: schedule.to_owned(),
            handled
        });
        files::write(&self.0, stored.to_string())
            .map_err(|error| files::write_failure(&self.0, &error))
    }
}
