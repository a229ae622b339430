//! Changes or pauses a routine's schedule, in its file.

use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::edit::{self, Edit};
use crate::domain::routine::{self, Timing};
use crate::store::workspace::RoutineFile;
use crate::sys::files;

/// Reads a cron line and a zone as a routine's file would give them, with the same messages. An
/// empty zone is the machine's.
pub fn parse_timing(cron: &str, zone: &str) -> Outcome<Timing> {
    let mut schedule = serde_json::json!({ "cron": cron.trim() });
    if !zone.trim().is_empty() {
        schedule["zone"] = zone.trim().into();
    }

    let source = format!("retread: 1\nschedule: {schedule}\nsteps: [{{ open: about:blank }}]\n");
    let parsed = routine::parse(&source).map_err(|problems| {
        let messages = problems.iter().map(|problem| problem.message.as_str());
        Failure::usage(Vec::from_iter(messages).join("; "))
    })?;
    parsed
        .schedule
        .ok_or_else(|| Failure::usage("a schedule needs a cron line"))
}

/// Gives a routine other times, and keeps the rest of its schedule. With none, it has no schedule.
pub fn reschedule(file: &RoutineFile, times: Option<Timing>) -> Outcome<()> {
    let timing = times.map(|new| match file.routine.schedule.clone() {
        Some(old) => Timing {
            cron: new.cron,
            zone: new.zone,
            ..old
        },
        None => new,
    });
    write_schedule(file, timing)
}

pub fn pause(file: &RoutineFile, paused: bool) -> Outcome<()> {
    let Some(timing) = file.routine.schedule.clone() else {
        return Err(Failure::usage(format!("{} has no schedule", file.name())));
    };
    write_schedule(file, Some(Timing { paused, ..timing }))
}

fn write_schedule(file: &RoutineFile, timing: Option<Timing>) -> Outcome<()> {
    let mut meant = file.routine.clone();
    meant.schedule.clone_from(&timing);

    let edits = [Edit::SetSchedule(timing.map(Box::new))];
    let text = edit::apply(&file.source, &edits, &meant).map_err(Failure::usage)?;
    files::write(&file.path, text).map_err(|error| files::write_failure(&file.path, &error))
}
