//! Finds a schedule's slots, with crontab's meaning on top of the `cron` crate.
//!
//! The crate takes seconds first, counts Sunday as 1, ANDs the two day fields, and loses or repeats
//! a run when clocks change. So it sees only lists of numbers and wall-clock time, which is a
//! local time with no zone. [`Cron::next`] maps that time into the zone.

use std::fmt;

use chrono::{DateTime, NaiveDateTime, TimeDelta, TimeZone, Utc};
use chrono_tz::Tz;

use super::fields::{CronError, Fields};
use super::wording;

/// No zone moves its clocks by more than this in an ordinary change.
const LARGEST_SHIFT: TimeDelta = TimeDelta::hours(3);

/// The most wall-clock time that a zone can skip: a day, when it crosses the date line.
const LONGEST_GAP: TimeDelta = TimeDelta::days(1);

/// A crontab line.
#[derive(Clone, Debug, PartialEq)]
pub struct Cron {
    written: String,
    fields: Fields,
    /// The crate's schedules that together give the line's wall-clock times.
    schedules: Vec<cron::Schedule>,
}

impl Cron {
    /// Reads five fields, or an alias such as `@daily`.
    pub fn parse(written: &str) -> Result<Self, CronError> {
        let fields = Fields::parse(written)?;
        let cron = Self {
            written: written.to_owned(),
            schedules: crate_schedules(&fields),
            fields,
        };

        if cron.next_wall_time(NaiveDateTime::default()).is_none() {
            return Err(CronError::Never);
        }
        Ok(cron)
    }

    /// Such as "At 08:00, on Monday to Friday".
    pub fn in_words(&self) -> String {
        wording::describe(&self.fields)
    }

    /// The first slot strictly after `now`.
    pub fn next(&self, zone: Tz, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        // Around a change of the clocks, an earlier wall-clock time can be a later instant. So the
        // search then starts a margin before now, and goes on for a margin past its best find.
        let margin = if is_near_clock_change(now, zone) {
            LARGEST_SHIFT
        } else {
            TimeDelta::zero()
        };
        let mut searched_to = wall_time(now, zone) - margin;
        let mut earliest = None;

        while let Some(candidate) = self.next_wall_time(searched_to) {
            if earliest.is_some_and(|slot| candidate > wall_time(slot, zone) + margin) {
                break;
            }

            for instant in self.instants(candidate, zone) {
                if instant > now && earliest.is_none_or(|slot| instant < slot) {
                    earliest = Some(instant);
                }
            }
            searched_to = candidate;
        }
        earliest
    }

    /// The slots after `after`, in order.
    pub fn slots(&self, zone: Tz, after: DateTime<Utc>) -> impl Iterator<Item = DateTime<Utc>> {
        std::iter::successors(self.next(zone, after), move |slot| self.next(zone, *slot))
    }

    /// One or two calendars that together hold every slot's wall-clock time.
    #[cfg(feature = "fleet")]
    pub fn calendars(&self) -> Vec<Calendar> {
        calendars(&self.fields)
    }

    /// The slots in the years after `now` that stand in for a time which the clocks skip.
    #[cfg(feature = "fleet")]
    pub fn displaced(&self, zone: Tz, now: DateTime<Utc>, years: i64) -> Vec<DateTime<Tz>> {
        let one_day = TimeDelta::days(1);
        let mut displaced = Vec::new();

        for days_ahead in 0..366 * years {
            let start = now + TimeDelta::days(days_ahead);
            let end = start + one_day;
            let clocks_go_forward = wall_time(end, zone) - wall_time(start, zone) > one_day;
            if !clocks_go_forward {
                continue;
            }

            for slot in self.slots(zone, start).take_while(|slot| *slot <= end) {
                if !self.has_wall_time(wall_time(slot, zone)) {
                    displaced.push(slot.with_timezone(&zone));
                }
            }
        }
        displaced
    }

    /// Whether the line's fields allow this wall-clock time.
    #[cfg(feature = "fleet")]
    fn has_wall_time(&self, time: NaiveDateTime) -> bool {
        self.next_wall_time(time - TimeDelta::seconds(1)) == Some(time)
    }

    /// The first wall-clock time after `after` that the line's fields allow.
    fn next_wall_time(&self, after: NaiveDateTime) -> Option<NaiveDateTime> {
        // The crate wants a zone, and UTC never changes its clocks.
        self.schedules
            .iter()
            .filter_map(|schedule| schedule.after(&after.and_utc()).next())
            .min()
            .map(|time| time.naive_utc())
    }

    /// The instants at which a wall-clock time fires.
    ///
    /// An interval follows the clock: a time that is skipped does not fire, and one that comes
    /// twice fires twice. A fixed time of day fires exactly once, at the end of the gap if it is
    /// skipped.
    fn instants(&self, time: NaiveDateTime, zone: Tz) -> Vec<DateTime<Utc>> {
        let instants = if self.fields.is_interval() {
            let mapped = zone.from_local_datetime(&time);
            vec![mapped.earliest(), mapped.latest()]
        } else {
            vec![first_instant_from(time, zone)]
        };
        instants.iter().flatten().map(DateTime::to_utc).collect()
    }
}

impl fmt::Display for Cron {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.written)
    }
}

/// Wall-clock times, by the values that each field may have. A day has to match both day fields.
pub struct Calendar {
    pub minutes: Vec<u32>,
    pub hours: Vec<u32>,
    pub days: Vec<u32>,
    pub months: Vec<u32>,
    /// Sunday is 0.
    pub weekdays: Vec<u32>,
}

/// A line whose day fields are alternatives needs two calendars.
fn calendars(fields: &Fields) -> Vec<Calendar> {
    let with_days = |days: &[u32], weekdays: &[u32]| Calendar {
        minutes: fields.minutes.values.clone(),
        hours: fields.hours.values.clone(),
        days: days.to_vec(),
        months: fields.months.values.clone(),
        weekdays: weekdays.to_vec(),
    };
    let days = &fields.days.values;
    let weekdays = &fields.weekdays.values;

    if fields.either_day_field_suffices() {
        let every_day: Vec<_> = (1..=31).collect();
        let every_weekday: Vec<_> = (0..=6).collect();
        vec![
            with_days(days, &every_weekday),
            with_days(&every_day, weekdays),
        ]
    } else {
        vec![with_days(days, weekdays)]
    }
}

/// Each of a line's calendars as one of the crate's schedules.
fn crate_schedules(fields: &Fields) -> Vec<cron::Schedule> {
    let listed = |values: Vec<u32>| {
        let numbers: Vec<_> = values.iter().map(u32::to_string).collect();
        numbers.join(",")
    };

    calendars(fields)
        .into_iter()
        .filter_map(
            |Calendar {
                 minutes,
                 hours,
                 days,
                 months,
                 weekdays,
             }| {
                let weekdays_from_1 = weekdays.iter().map(|day| day + 1).collect();
                let lists = [minutes, hours, days, months, weekdays_from_1].map(listed);
                format!("0 {}", lists.join(" ")).parse().ok()
            },
        )
        .collect()
}

fn wall_time(instant: DateTime<Utc>, zone: Tz) -> NaiveDateTime {
    instant.with_timezone(&zone).naive_local()
}

fn is_near_clock_change(instant: DateTime<Utc>, zone: Tz) -> bool {
    let before = wall_time(instant - LARGEST_SHIFT, zone);
    let after = wall_time(instant + LARGEST_SHIFT, zone);
    after - before != LARGEST_SHIFT * 2
}

/// The first instant at which the zone's clocks show `time`, or a later minute if they skip it.
fn first_instant_from(time: NaiveDateTime, zone: Tz) -> Option<DateTime<Tz>> {
    (0..=LONGEST_GAP.num_minutes()).find_map(|minutes| {
        let later = time + TimeDelta::minutes(minutes);
        zone.from_local_datetime(&later).earliest()
    })
}
