//! When a routine is due: crontab's meaning on top of the `cron` crate, from a given now.
//!
//! The crate takes seconds first, counts Sunday as 1, ANDs the two day fields, and loses or repeats a run when
//! clocks change. So each field is expanded here, the crate sees only lists of numbers and wall-clock time, and
//! [`Cron::next`] maps that time into the zone.

#[cfg(test)]
mod tests;
mod wording;

use std::fmt;

use chrono::{DateTime, NaiveDateTime, TimeDelta, TimeZone, Utc};
use chrono_tz::Tz;

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];
/// Each field's name, its least and greatest value, and the names of its values.
const FIELDS: [(&str, u32, u32, &[&str]); 5] = [
    ("minute", 0, 59, &[]),
    ("hour", 0, 23, &[]),
    ("day", 1, 31, &[]),
    ("month", 1, 12, &MONTHS),
    ("weekday", 0, 7, &WEEKDAYS),
];
const ALIASES: [(&str, &str); 7] = [
    ("@hourly", "0 * * * *"),
    ("@daily", "0 0 * * *"),
    ("@midnight", "0 0 * * *"),
    ("@weekly", "0 0 * * 0"),
    ("@monthly", "0 0 1 * *"),
    ("@yearly", "0 0 1 1 *"),
    ("@annually", "0 0 1 1 *"),
];
/// No zone moves its clocks by more than this in an ordinary change.
const LARGEST_SHIFT: TimeDelta = TimeDelta::hours(3);

/// Why a line is no schedule.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CronError {
    #[error(
        "a schedule has five fields (minute, hour, day, month, weekday), such as \"0 8 * * MON-FRI\", or is one of @hourly, @daily, @weekly, @monthly and @yearly"
    )]
    Fields,
    #[error(
        "`{0}` is no {1}; write `*`, a number from {2} to {3}, a rising range such as {2}-5, a step such as */2, or a list of these"
    )]
    Value(String, &'static str, u32, u32),
    #[error("this schedule never fires: its months have no such day")]
    Never,
}

/// A crontab line's five fields.
#[derive(Clone, Debug, PartialEq)]
pub struct Cron {
    written: String,
    /// Each field's values. Sunday is 0.
    values: [Vec<u32>; 5],
    /// Whether each field starts with `*`.
    starred: [bool; 5],
    /// Two where either day field may match.
    schedules: Vec<cron::Schedule>,
}

fn expand(
    field: &str,
    (what, least, most, names): (&'static str, u32, u32, &[&str]),
) -> Result<Vec<u32>, CronError> {
    let value = |word: &str| {
        let named = (least..).zip(names).find(|(_, name)| {
            name.eq_ignore_ascii_case(word) || name[..3].eq_ignore_ascii_case(word)
        });
        named
            .map(|(value, _)| value)
            .or_else(|| word.parse().ok())
            .filter(|value| (least..=most).contains(value))
    };
    let part = |part: &str| {
        let (range, step) = part
            .split_once('/')
            .map_or((part, None), |(range, step)| (range, Some(step)));
        let (from, to) = match range.split_once('-') {
            _ if range == "*" => (least, most),
            Some((from, to)) => (value(from)?, value(to)?),
            None => (
                value(range)?,
                if step.is_some() { most } else { value(range)? },
            ),
        };
        let to = if what == "weekday" && to == 0 && from > 0 {
            7
        } else {
            to
        };
        let step = step.map_or(Some(1), |step| step.parse().ok().filter(|step| *step > 0))?;
        (from <= to).then(|| {
            (from..=to)
                .step_by(step)
                .map(|value| if what == "weekday" { value % 7 } else { value })
        })
    };
    let mut values = Vec::new();
    for each in field.split(',') {
        values.extend(
            part(each).ok_or_else(|| CronError::Value(each.to_owned(), what, least, most))?,
        );
    }
    values.sort_unstable();
    values.dedup();
    Ok(values)
}

impl Cron {
    pub fn parse(written: &str) -> Result<Self, CronError> {
        let line = ALIASES
            .iter()
            .find(|(alias, _)| alias.eq_ignore_ascii_case(written.trim()))
            .map_or(written, |(_, line)| line);
        let fields: [&str; 5] = line
            .split_whitespace()
            .collect::<Vec<_>>()
            .try_into()
            .map_err(|_| CronError::Fields)?;
        let mut values: [Vec<u32>; 5] = Default::default();
        for (index, field) in fields.iter().enumerate() {
            values[index] = expand(field, FIELDS[index])?;
        }
        let starred = fields.map(|field| field.starts_with('*'));
        let [minutes, hours, days, months, weekdays] = [0, 1, 2, 3, 4].map(|index| {
            values[index]
                .iter()
                .map(|value| (value + u32::from(index == 4)).to_string())
                .collect::<Vec<_>>()
                .join(",")
        });
        let day_fields = if starred[2] || starred[4] {
            vec![(&*days, &*weekdays)]
        } else {
            vec![(&*days, "*"), ("*", &*weekdays)]
        };
        let schedules = day_fields.into_iter().filter_map(|(days, weekdays)| {
            format!("0 {minutes} {hours} {days} {months} {weekdays}")
                .parse()
                .ok()
        });
        let cron = Self {
            written: written.to_owned(),
            values,
            starred,
            schedules: schedules.collect(),
        };
        cron.next_on_the_wall(NaiveDateTime::default())
            .map(|_| cron)
            .ok_or(CronError::Never)
    }

    fn next_on_the_wall(&self, after: NaiveDateTime) -> Option<NaiveDateTime> {
        self.schedules
            .iter()
            .filter_map(|schedule| schedule.after(&after.and_utc()).next())
            .min()
            .map(|time| time.naive_utc())
    }

    /// The instants at which a wall-clock time fires. A fixed time of day fires exactly once across a change of the
    /// clocks. With `*` for its minute or hour a schedule is an interval, and follows the clock as it stands.
    fn instants(&self, wall: NaiveDateTime, zone: Tz) -> Vec<DateTime<Tz>> {
        let mapped = zone.from_local_datetime(&wall);
        if self.starred[0] || self.starred[1] {
            return mapped
                .earliest()
                .into_iter()
                .chain(mapped.latest())
                .collect();
        }
        (0..=24 * 60)
            .find_map(|minutes| {
                zone.from_local_datetime(&(wall + TimeDelta::minutes(minutes)))
                    .earliest()
            })
            .into_iter()
            .collect()
    }

    /// The first slot strictly after `now`.
    pub fn next(&self, zone: Tz, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let shown = |time: DateTime<Utc>| time.with_timezone(&zone).naive_local();
        let is_steady =
            |time| shown(time + LARGEST_SHIFT) - shown(time - LARGEST_SHIFT) == LARGEST_SHIFT * 2;
        // Around a change, the order on the wall is not the order in time.
        let margin = if is_steady(now) {
            TimeDelta::zero()
        } else {
            LARGEST_SHIFT
        };
        let (mut wall, mut best) = (shown(now) - margin, None::<DateTime<Utc>>);
        while let Some(next) = self
            .next_on_the_wall(wall)
            .filter(|next| best.is_none_or(|best| *next <= shown(best) + margin))
        {
            best = self
                .instants(next, zone)
                .iter()
                .map(DateTime::to_utc)
                .filter(|instant| *instant > now)
                .chain(best)
                .min();
            wall = next;
        }
        best
    }

    /// The minutes, hours, days, months and weekdays of one or two calendars that together hold every slot's wall-clock time.
    #[cfg(feature = "fleet")]
    pub fn calendars(&self) -> Vec<[Vec<u32>; 5]> {
        let widened = |field: usize, all: std::ops::RangeInclusive<u32>| {
            let mut values = self.values.clone();
            values[field] = all.collect();
            values
        };
        if self.starred[2] || self.starred[4] {
            vec![self.values.clone()]
        } else {
            vec![widened(4, 0..=6), widened(2, 1..=31)]
        }
    }

    /// The slots in the years after `now` that stand in for a time which the clocks skip.
    #[cfg(feature = "fleet")]
    pub fn displaced(&self, zone: Tz, now: DateTime<Utc>, years: i64) -> Vec<DateTime<Tz>> {
        let shown = |time: DateTime<Utc>| time.with_timezone(&zone);
        let days = (0..366 * years).map(|day| now + TimeDelta::days(day));
        let short = days.filter(|day| {
            shown(*day + TimeDelta::days(1)).naive_local() - shown(*day).naive_local()
                > TimeDelta::days(1)
        });
        let slots = short
            .flat_map(|day| {
                self.slots(zone, day)
                    .take_while(move |slot| *slot <= day + TimeDelta::days(1))
            })
            .map(shown);
        slots
            .filter(|slot| {
                self.next_on_the_wall(slot.naive_local() - TimeDelta::seconds(1))
                    != Some(slot.naive_local())
            })
            .collect()
    }

    /// The slots after `after`, in order.
    pub fn slots(&self, zone: Tz, after: DateTime<Utc>) -> impl Iterator<Item = DateTime<Utc>> {
        std::iter::successors(self.next(zone, after), move |slot| self.next(zone, *slot))
    }
}

impl fmt::Display for Cron {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.written)
    }
}

/// A slot that is at most this old is on time.
const GRACE: TimeDelta = TimeDelta::minutes(2);

/// What to do about the slots that have come.
#[derive(Debug, Default, PartialEq)]
pub struct Due {
    /// The first and last of those that will not run, and their number.
    pub missed: Option<(DateTime<Utc>, DateTime<Utc>, usize)>,
    pub run: Option<DateTime<Utc>>,
}

/// Sorts the slots after `handled`, up to `now`. Only the latest can run: if it is on time, or if missed ones are made up for.
pub fn due(
    cron: &Cron,
    zone: Tz,
    skips_missed: bool,
    handled: DateTime<Utc>,
    now: DateTime<Utc>,
) -> Due {
    let mut slots: Vec<_> = cron
        .slots(zone, handled)
        .take_while(|slot| *slot <= now)
        .collect();
    let run = slots.pop_if(|latest| !skips_missed || now - *latest <= GRACE);
    Due {
        missed: slots
            .first()
            .zip(slots.last())
            .map(|(first, last)| (*first, *last, slots.len())),
        run,
    }
}
