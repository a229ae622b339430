//! How far a routine's schedule has been dealt with: `runs/schedule/ROUTINE.json`.

use std::fs;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::workspace::Workspace;
use crate::sys::files;

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(rename = "retread")]
    version: u64,
    /// The cron line and zone that it is about.
    schedule: String,
    #[serde(rename = "handled")]
    handled_until: DateTime<Utc>,
}

/// The time up to which a routine's slots have been run or counted as missed.
pub struct ScheduleCursor {
    path: PathBuf,
}

impl ScheduleCursor {
    pub fn of(workspace: &Workspace, routine: &str) -> Self {
        let name = files::safe_name(&format!("{routine}.json"));
        Self {
            path: workspace.runs().join("schedule").join(name),
        }
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    pub fn remove(&self) {
        // A routine that never had a schedule has no file.
        let _ = fs::remove_file(&self.path);
    }

    /// Reads the time. A schedule that is new or has been edited starts at `now`.
    pub fn read_or_start(&self, schedule: &str, now: DateTime<Utc>) -> Outcome<DateTime<Utc>> {
        let bytes = fs::read(&self.path).unwrap_or_default();
        match serde_json::from_slice::<Stored>(&bytes) {
            Ok(stored) if stored.version > VERSION => {
                let message = format!("{} is from a newer retread", self.path.display());
                Err(Failure::new(FailureKind::Environment, message))
            }
            Ok(stored) if stored.schedule == schedule => Ok(stored.handled_until),
            _ => {
                self.write(schedule, now)?;
                Ok(now)
            }
        }
    }

    pub fn write(&self, schedule: &str, handled_until: DateTime<Utc>) -> Outcome<()> {
        let stored = Stored {
            version: VERSION,
            schedule: schedule.to_owned(),
            handled_until,
        };
        files::write(&self.path, json!(stored).to_string())
            .map_err(|error| files::write_failure(&self.path, &error))
    }
}
