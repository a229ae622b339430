//! A schedule in words.

use super::fields::{Fields, MONTH_NAMES, SUNDAY_AT_END, WEEKDAY_NAMES};

/// Up to this many times of day are each spelled out.
const MOST_LISTED_TIMES: usize = 6;

/// Such as "At 08:00, on Monday to Friday".
pub fn describe(fields: &Fields) -> String {
    let times = times_of_day(&fields.minutes.values, &fields.hours.values);
    let mut words = format!("{times}, {}", days(fields));

    let months = &fields.months.values;
    if months.len() < MONTH_NAMES.len() {
        let names = listed(months, |month| MONTH_NAMES[month as usize - 1].to_owned());
        words += &format!(", in {names}");
    }
    words
}

fn times_of_day(minutes: &[u32], hours: &[u32]) -> String {
    if minutes.len() * hours.len() <= MOST_LISTED_TIMES {
        return format!("At {}", listed_times(minutes, hours));
    }

    let frequency = frequency_within_hour(minutes);
    if hours.len() == 24 {
        return frequency;
    }

    let hours = listed(hours, |hour| format!("{hour:02}"));
    format!("{frequency} in the hours {hours}")
}

fn listed_times(minutes: &[u32], hours: &[u32]) -> String {
    // Each time is the number HHMM, so that consecutive minutes make a range.
    let mut times = Vec::new();
    for hour in hours {
        times.extend(minutes.iter().map(|minute| hour * 100 + minute));
    }
    listed(&times, |time| {
        format!("{:02}:{:02}", time / 100, time % 100)
    })
}

fn frequency_within_hour(minutes: &[u32]) -> String {
    let step = 60 / minutes.len();
    let is_evenly_spaced = minutes.iter().copied().eq((0..60).step_by(step));
    if !is_evenly_spaced {
        let minutes = listed(minutes, |minute| minute.to_string());
        return format!("At minute {minutes} of every hour");
    }

    match step {
        1 => "Every minute".to_owned(),
        60 => "Every hour".to_owned(),
        _ => format!("Every {step} minutes"),
    }
}

fn days(fields: &Fields) -> String {
    let dates = some_dates(&fields.days.values);
    let weekdays = some_weekdays(&fields.weekdays.values);
    let either_suffices = fields.either_day_field_suffices();

    match (dates, weekdays) {
        (Some(dates), Some(weekdays)) if either_suffices => {
            format!("on {dates}, and on every {weekdays}")
        }
        (Some(dates), Some(weekdays)) => format!("on {dates} if it is a {weekdays}"),
        (Some(only), None) | (None, Some(only)) if !either_suffices => format!("on {only}"),
        _ => "every day".to_owned(),
    }
}

/// The days of the month in words, unless they are all of them.
fn some_dates(days: &[u32]) -> Option<String> {
    if days.len() == 31 {
        return None;
    }

    let days = listed(days, |day| day.to_string());
    Some(format!("day {days} of the month"))
}

/// The days of the week in words, from Monday, unless they are all of them.
fn some_weekdays(weekdays: &[u32]) -> Option<String> {
    if weekdays.len() == WEEKDAY_NAMES.len() {
        return None;
    }

    let mut from_monday: Vec<_> = weekdays
        .iter()
        .map(|&day| if day == 0 { SUNDAY_AT_END } else { day })
        .collect();
    from_monday.sort_unstable();

    let name = |day: u32| WEEKDAY_NAMES[(day % SUNDAY_AT_END) as usize].to_owned();
    Some(listed(&from_monday, name))
}

/// Values as "1, 3 and 5 to 9", with each run of three or more as a range.
fn listed(values: &[u32], name: impl Fn(u32) -> String) -> String {
    let mut items = Vec::new();
    for run in values.chunk_by(|value, next| value + 1 == *next) {
        match run {
            [first, _, .., last] => items.push(format!("{} to {}", name(*first), name(*last))),
            _ => items.extend(run.iter().map(|value| name(*value))),
        }
    }

    match items.as_slice() {
        [] => String::new(),
        [only] => only.clone(),
        [earlier @ .., last] => format!("{} and {last}", earlier.join(", ")),
    }
}
