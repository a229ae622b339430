//! Dates, times of day and durations.

use calamine::ExcelDateTime;
use chrono::{NaiveDateTime, TimeDelta};
use ssfmt::ast::{DatePart, FormatPart, Section, TimeUnit};

const HALF_A_SECOND: TimeDelta = TimeDelta::milliseconds(500);

/// Whether a section shows a length of time: it has no hour of the day, or counts whole days.
pub fn is_duration(section: &Section) -> bool {
    let has_month_or_year = has(section, |part| {
        !is_of_the_clock(part) && !is_day_number(part)
    });
    let has_day = has(section, is_day_number);
    section.has_date_parts() && !has_month_or_year && has_day == has(section, is_hour)
}

/// A date or a time of day in its ISO form, with the parts that a section has.
pub fn in_iso_form(serial: &ExcelDateTime, section: &Section) -> Option<String> {
    let exact = serial.as_datetime()?;
    let rounded = exact.checked_add_signed(HALF_A_SECOND)?;
    if !section.has_date_parts() {
        // A built-in format of one country, whose code the file does not hold.
        return Some(as_moment(rounded, serial.as_f64() >= 1.0, true, true));
    }
    if !has(section, is_hour) {
        // The last instant of a day is still that day.
        return Some(exact.date().to_string());
    }

    let has_date = has(section, |part| !is_of_the_clock(part));
    let has_seconds = section.metadata.smallest_time_unit >= TimeUnit::Seconds;
    Some(as_moment(rounded, has_date, true, has_seconds))
}

/// The ISO form of the wanted parts. No seconds are written for a full minute, and no time for the
/// start of a day.
pub fn as_moment(moment: NaiveDateTime, date: bool, time: bool, seconds: bool) -> String {
    let clock = moment.format("%H:%M:%S").to_string();
    let clock = match clock.rsplit_once(':') {
        Some((minutes, last)) if !seconds || last == "00" => minutes,
        _ => &clock,
    };

    if !date {
        clock.to_owned()
    } else if !time || clock == "00:00" {
        moment.date().to_string()
    } else {
        format!("{} {clock}", moment.date())
    }
}

fn has(section: &Section, is_wanted: impl Fn(&DatePart) -> bool) -> bool {
    let mut parts = section.parts.iter();
    parts.any(|part| matches!(part, FormatPart::DatePart(part) if is_wanted(part)))
}

fn is_hour(part: &DatePart) -> bool {
    matches!(part, DatePart::Hour | DatePart::Hour2)
}

fn is_day_number(part: &DatePart) -> bool {
    matches!(part, DatePart::Day | DatePart::Day2)
}

fn is_of_the_clock(part: &DatePart) -> bool {
    use DatePart::{Hour, Hour2, Minute, Minute2, Second, Second2, SubSecond};
    matches!(
        part,
        Hour | Hour2 | Minute | Minute2 | Second | Second2 | SubSecond(_)
    )
}
