//! `schedule`: lists the next scheduled runs.

use chrono::{DateTime, SecondsFormat};
use chrono_tz::Tz;
use serde_json::{Value, json};

use super::args::ScheduleArgs;
use super::print;
use super::terminal::{BOLD, paint, result, say};
use crate::app::daemon::presence;
use crate::store::workspace::{RoutineFile, Workspace};
use crate::sys::clock;

/// Lists the routines that can be read. The exit code tells of any that can't.
pub fn list(workspace: &Workspace, args: &ScheduleArgs) -> u8 {
    let paths = if args.routines.is_empty() {
        workspace.routines()
    } else {
        args.routines.clone()
    };

    let mut code = 0;
    let mut listed = Vec::new();
    for path in &paths {
        match workspace.load(path) {
            Ok(file) => {
                let Some(upcoming) = UpcomingRuns::of(&file, args) else {
                    continue;
                };
                if !args.json {
                    upcoming.print();
                }
                listed.push(upcoming);
            }
            Err(failure) => {
                print::failure(&failure);
                code = failure.kind.exit_code();
            }
        }
    }

    if args.json {
        result(listed.iter().map(UpcomingRuns::to_json).collect::<Value>());
    } else if listed.is_empty() {
        say("No routine has a schedule. Give one a line such as: schedule: \"0 8 * * MON-FRI\"");
    } else if !presence::is_running(workspace) {
        say("Nothing runs until `retread daemon` does.");
    }
    code
}

/// One routine's next slots.
struct UpcomingRuns {
    routine: String,
    /// The schedule in words.
    words: String,
    zone: Tz,
    paused: bool,
    slots: Vec<DateTime<Tz>>,
}

impl UpcomingRuns {
    /// `None` for a routine with no schedule.
    fn of(file: &RoutineFile, args: &ScheduleArgs) -> Option<Self> {
        let schedule = file.routine.schedule.as_ref()?;
        let zone = schedule.zone.unwrap_or_else(clock::zone);
        let from = args.from.unwrap_or_else(clock::now);
        let count = if schedule.paused { 0 } else { args.count };
        let slots = schedule.cron.slots(zone, from).take(count as usize);

        Some(Self {
            routine: file.name(),
            words: schedule.cron.in_words(),
            zone,
            paused: schedule.paused,
            slots: slots.map(|slot| slot.with_timezone(&zone)).collect(),
        })
    }

    fn print(&self) {
        let routine = paint(BOLD, &self.routine);
        result(format!("{routine}  {} ({})", self.words, self.zone));
        if self.paused {
            result("  paused");
        }
        for slot in &self.slots {
            result(slot.format("  %a %Y-%m-%d %H:%M %Z"));
        }
    }

    fn to_json(&self) -> Value {
        let next: Vec<_> = self
            .slots
            .iter()
            .map(|slot| slot.to_rfc3339_opts(SecondsFormat::Secs, true))
            .collect();

        json!({
            "routine": self.routine,
            "next": next,
            "zone": self.zone.name(),
            "words": self.words,
            "paused": self.paused,
        })
    }
}
