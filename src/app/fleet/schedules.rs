//! Makes Temporal's schedules match those in `routines/`.

use chrono::{Datelike, Timelike};
use futures_util::TryStreamExt;
use temporalio_client::schedules::{
    CreateScheduleOptions, ScheduleAction, ScheduleCalendarSpec, ScheduleOverlapPolicy,
    ScheduleSpec,
};

use super::order::{Order, RunWorkflow};
use super::{Fleet, trouble};
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::Timing;
use crate::store::workspace::Workspace;
use crate::sys::clock;

/// Temporal skips a time that the clocks skip, so each such slot is written out, for this many years.
const YEARS_AHEAD: i64 = 15;

fn spec(timing: &Timing, zone: chrono_tz::Tz) -> ScheduleSpec {
    let calendar = |fields: [Vec<u32>; 5], year: String| {
        let [minute, hour, day, month, weekday] = fields.map(|values| {
            values
                .iter()
                .map(u32::to_string)
                .collect::<Vec<_>>()
                .join(",")
        });
        ScheduleCalendarSpec::builder()
            .second("0")
            .minute(minute)
            .hour(hour)
            .day_of_month(day)
            .month(month)
            .day_of_week(weekday)
            .year(year)
            .build()
    };
    let usual = timing
        .cron
        .calendars()
        .into_iter()
        .map(|fields| calendar(fields, "*".into()));
    let displaced = timing
        .cron
        .displaced(zone, clock::now(), YEARS_AHEAD)
        .into_iter()
        .map(|slot| {
            calendar(
                [
                    vec![slot.minute()],
                    vec![slot.hour()],
                    vec![slot.day()],
                    vec![slot.month()],
                    (0..7).collect(),
                ],
                slot.year().to_string(),
            )
        });
    ScheduleSpec::builder()
        .calendars(usual.chain(displaced).collect())
        .timezone_name(zone.name())
        .build()
}

impl Fleet {
    /// Creates, updates and deletes this queue's schedules, and says which. Nothing changes unless every routine is valid.
    pub async fn sync(&self, workspace: &Workspace) -> Outcome<Vec<String>> {
        let files = workspace
            .routines()
            .into_iter()
            .map(|path| workspace.load_file(path))
            .collect::<Outcome<Vec<_>>>()?;
        if files.is_empty() {
            return Err(Failure::usage(
                "there are no routines in routines/, so nothing was changed",
            )
            .hint("Run this in the workspace."));
        }
        if let Some(file) = files.iter().find(|file| {
            file.routine.schedule.as_ref().is_some_and(|timing| {
                timing.zone.is_none()
                    && clock::zone() != chrono_tz::UTC
                    && clock::zone() != chrono_tz::Etc::UTC
            })
        }) {
            return Err(Failure::usage(format!(
                "{} has no zone, and workers may be in another than this machine",
                file.name()
            ))
            .hint(format!("Give its schedule `zone: {}`.", clock::zone())));
        }
        let listed: Vec<_> = self
            .client
            .list_schedules(Default::default())
            .try_collect()
            .await
            .map_err(trouble)?;
        let prefix = self.id("schedule/");
        let (mut stale, mut said) = (
            listed
                .iter()
                .filter_map(|each| each.schedule_id().strip_prefix(&prefix))
                .collect::<Vec<_>>(),
            Vec::new(),
        );
        for (name, timing) in files
            .iter()
            .filter_map(|file| Some((file.name(), file.routine.schedule.as_ref()?)))
        {
            stale.retain(|other| *other != name);
            let (id, zone) = (
                format!("{prefix}{name}"),
                timing.zone.unwrap_or(chrono_tz::UTC),
            );
            let (handle, note) = (
                self.client.get_schedule_handle(&id),
                format!("{} {zone}", timing.cron),
            );
            let order = Order {
                routine: name.clone(),
                scheduled_since: Some(clock::now()),
                ..Order::default()
            };
            let (action, spec) = (
                ScheduleAction::start_workflow(RunWorkflow::run, order, &*self.queue, &id),
                spec(timing, zone),
            );
            let done = match handle.describe(Default::default()).await {
                Ok(known) if known.note() == Some(&note) => "Kept",
                Ok(known) => {
                    let mut update = known.into_update();
                    update.set_spec(spec).set_action(action).set_note(note);
                    handle
                        .send_update(update, Default::default())
                        .await
                        .map(|_| "Updated")
                        .map_err(trouble)?
                }
                Err(_) => {
                    // One start waits for the run before it, and then takes the latest slot, as the daemon does.
                    let options = CreateScheduleOptions::builder()
                        .action(action)
                        .spec(spec)
                        .overlap_policy(ScheduleOverlapPolicy::BufferOne)
                        .note(note)
                        .build();
                    self.client
                        .create_schedule(&id, options)
                        .await
                        .map(|_| "Created")
                        .map_err(trouble)?
                }
            };
            said.push(format!(
                "{done} {name}: {} ({zone})",
                timing.cron.in_words()
            ));
        }
        for name in stale {
            self.client
                .get_schedule_handle(format!("{prefix}{name}"))
                .delete(Default::default())
                .await
                .map_err(trouble)?;
            said.push(format!("Deleted {name}"));
        }
        Ok(said)
    }
}
