//! Makes Temporal's schedules match those in `routines/`.

use chrono::{Datelike, Timelike};
use chrono_tz::Tz;
use futures_util::TryStreamExt;
use temporalio_client::schedules::{
    CreateScheduleOptions, ScheduleAction, ScheduleCalendarSpec, ScheduleOverlapPolicy,
    ScheduleSpec,
};

use super::payloads::Order;
use super::queue::{TaskQueue, temporal_failure};
use super::workflow::RunWorkflow;
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::Timing;
use crate::domain::schedule::Calendar;
use crate::store::workspace::{RoutineFile, Workspace};
use crate::sys::clock;

/// Temporal leaves out a time that the clocks skip, so each such slot gets a calendar of its own,
/// for this many years.
const YEARS_AHEAD: i64 = 15;

/// Creates, updates and deletes a queue's schedules, and returns a line about each.
pub async fn sync(queue: &TaskQueue, workspace: &Workspace) -> Outcome<Vec<String>> {
    let files = load_routines(workspace)?;
    let mut stale = scheduled_routines(queue).await?;
    let mut lines = Vec::new();

    for file in &files {
        if let Some(timing) = file.routine.active_schedule() {
            let name = file.name();
            stale.retain(|other| *other != name);
            lines.push(create_or_update(queue, &name, timing).await?);
        }
    }

    for name in stale {
        let handle = queue.client.get_schedule_handle(schedule_id(queue, &name));
        let deleted = handle.delete(Default::default()).await;
        deleted.map_err(temporal_failure)?;
        lines.push(format!("Deleted {name}"));
    }
    Ok(lines)
}

/// Reads every routine, and refuses whatever would sync the wrong schedules.
fn load_routines(workspace: &Workspace) -> Outcome<Vec<RoutineFile>> {
    let mut files = Vec::new();
    for path in workspace.routines() {
        files.push(workspace.load_file(path)?);
    }

    // Syncing from the wrong folder would delete every schedule.
    if files.is_empty() {
        let failure = Failure::usage("there are no routines in routines/, so nothing was changed");
        return Err(failure.hint("Run this in the workspace."));
    }
    for file in &files {
        check_zone(file)?;
    }
    Ok(files)
}

/// In a fleet, a schedule with no zone is in UTC. On a machine in another zone, that is unlikely to
/// be what its author meant.
fn check_zone(file: &RoutineFile) -> Outcome<()> {
    let schedule = file.routine.schedule.as_ref();
    let lacks_zone = schedule.is_some_and(|timing| timing.zone.is_none());
    let local_zone = clock::zone();
    if !lacks_zone || matches!(local_zone, Tz::UTC | Tz::Etc__UTC) {
        return Ok(());
    }

    let name = file.name();
    let message = format!("{name} has no zone, and workers may be in another than this machine");
    Err(Failure::usage(message).hint(format!("Give its schedule `zone: {local_zone}`.")))
}

fn schedule_id(queue: &TaskQueue, routine: &str) -> String {
    queue.id_of(&format!("schedule/{routine}"))
}

/// The names of the routines that have a schedule on the server.
async fn scheduled_routines(queue: &TaskQueue) -> Outcome<Vec<String>> {
    let listing = queue.client.list_schedules(Default::default());
    let schedules: Vec<_> = listing.try_collect().await.map_err(temporal_failure)?;

    let prefix = schedule_id(queue, "");
    let names = schedules
        .iter()
        .filter_map(|schedule| schedule.schedule_id().strip_prefix(&prefix));
    Ok(names.map(str::to_owned).collect())
}

/// Brings one routine's schedule up to date, and returns a line that says how.
async fn create_or_update(queue: &TaskQueue, routine: &str, timing: &Timing) -> Outcome<String> {
    let id = schedule_id(queue, routine);
    let zone = timing.zone.unwrap_or(Tz::UTC);
    let order = Order {
        routine: routine.to_owned(),
        scheduled_since: Some(clock::now()),
        ..Order::default()
    };
    let action = ScheduleAction::start_workflow(RunWorkflow::run, order, queue.name(), &id);
    let spec = schedule_spec(timing, zone);
    // The note holds what the schedule was made from, which shows whether that has changed.
    let note = format!("{} {zone}", timing.cron);

    let handle = queue.client.get_schedule_handle(&id);
    let verb = match handle.describe(Default::default()).await {
        Ok(existing) if existing.note() == Some(&note) => "Kept",
        Ok(existing) => {
            let mut update = existing.into_update();
            update.set_spec(spec).set_action(action).set_note(note);
            let updated = handle.send_update(update, Default::default()).await;
            updated.map_err(temporal_failure)?;
            "Updated"
        }
        Err(_) => {
            // One start waits for the run before it, and then takes the latest slot, as in the
            // daemon.
            let options = CreateScheduleOptions::builder()
                .action(action)
                .spec(spec)
                .overlap_policy(ScheduleOverlapPolicy::BufferOne)
                .note(note)
                .build();
            let created = queue.client.create_schedule(&id, options).await;
            created.map_err(temporal_failure)?;
            "Created"
        }
    };
    Ok(format!(
        "{verb} {routine}: {} ({zone})",
        timing.cron.in_words()
    ))
}

fn schedule_spec(timing: &Timing, zone: Tz) -> ScheduleSpec {
    let mut calendars = Vec::new();
    for fields in timing.cron.calendars() {
        calendars.push(calendar(fields, "*".into()));
    }

    for slot in timing.cron.displaced(zone, clock::now(), YEARS_AHEAD) {
        let fields = Calendar {
            minutes: vec![slot.minute()],
            hours: vec![slot.hour()],
            days: vec![slot.day()],
            months: vec![slot.month()],
            weekdays: (0..7).collect(),
        };
        calendars.push(calendar(fields, slot.year().to_string()));
    }

    ScheduleSpec::builder()
        .calendars(calendars)
        .timezone_name(zone.name())
        .build()
}

fn calendar(fields: Calendar, year: String) -> ScheduleCalendarSpec {
    let listed = |values: Vec<u32>| {
        let values: Vec<_> = values.iter().map(u32::to_string).collect();
        values.join(",")
    };

    ScheduleCalendarSpec::builder()
        .second("0")
        .minute(listed(fields.minutes))
        .hour(listed(fields.hours))
        .day_of_month(listed(fields.days))
        .month(listed(fields.months))
        .day_of_week(listed(fields.weekdays))
        .year(year)
        .build()
}
