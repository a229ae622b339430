//! Dates that are named in words, such as `start of last month`, and formats such as `DD.MM.YYYY`.

use std::sync::LazyLock;

use chrono::{Datelike, Days, Months, NaiveDate, TimeDelta};
use regex_lite::Regex;

/// The format of a date input that names none.
pub const ISO_FORMAT: &str = "YYYY-MM-DD";

/// The parts of a format, each with chrono's code for it. Longer ones come first, so that `MMMM`
/// is not read as `MM` twice.
const FORMAT_PARTS: [(&str, &str); 10] = [
    ("YYYY", "%Y"),
    ("YY", "%y"),
    ("MMMM", "%B"),
    ("MMM", "%b"),
    ("MM", "%m"),
    ("M", "%-m"),
    ("DDDD", "%A"),
    ("DDD", "%a"),
    ("DD", "%d"),
    ("D", "%-d"),
];

/// Ways to write a date that leave no doubt about which part is the day.
const UNAMBIGUOUS_PATTERNS: [&str; 5] =
    ["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y"];

/// chrono's `%Y` takes any number of digits, so it would put `2/5/31` in the year 2.
const EARLIEST_YEAR: i32 = 1000;

/// Words that name no day.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a date; write 2031-05-28, today, yesterday, 7 days ago, in 2 weeks, or start of \
     last month"
)]
pub struct DateError(String);

/// The day that some words name.
pub fn parse_date(words: &str, today: NaiveDate) -> Result<NaiveDate, DateError> {
    named_day(&words.to_lowercase(), today).ok_or_else(|| DateError(words.to_owned()))
}

fn named_day(text: &str, today: NaiveDate) -> Option<NaiveDate> {
    let words: Vec<&str> = text
        .split_whitespace()
        .filter(|word| *word != "the")
        .collect();

    match words[..] {
        ["today"] => Some(today),
        ["yesterday"] => today.pred_opt(),
        ["tomorrow"] => today.succ_opt(),
        [count, unit, "ago"] => shift(today, count.parse::<i32>().ok()?.checked_neg()?, unit),
        ["in", count, unit] => shift(today, count.parse().ok()?, unit),
        ["start", "of", which, unit] => shift(start_of(today, unit)?, periods_ahead(which)?, unit),
        ["end", "of", which, unit] => {
            let start_of_next = shift(start_of(today, unit)?, periods_ahead(which)? + 1, unit)?;
            start_of_next.pred_opt()
        }
        _ => UNAMBIGUOUS_PATTERNS
            .iter()
            .find_map(|pattern| parse_with(text, pattern)),
    }
}

fn periods_ahead(which: &str) -> Option<i32> {
    match which {
        "last" => Some(-1),
        "this" => Some(0),
        "next" => Some(1),
        _ => None,
    }
}

/// The day that is `count` units after `day`, or before it for a negative count.
fn shift(day: NaiveDate, count: i32, unit: &str) -> Option<NaiveDate> {
    match unit.trim_end_matches('s') {
        "day" => add_days(day, count),
        "week" => add_days(day, count.checked_mul(7)?),
        "month" => add_months(day, count),
        "quarter" => add_months(day, count.checked_mul(3)?),
        "year" => add_months(day, count.checked_mul(12)?),
        _ => None,
    }
}

fn add_days(day: NaiveDate, count: i32) -> Option<NaiveDate> {
    day.checked_add_signed(TimeDelta::try_days(count.into())?)
}

fn add_months(day: NaiveDate, count: i32) -> Option<NaiveDate> {
    let months = Months::new(count.unsigned_abs());
    if count < 0 {
        day.checked_sub_months(months)
    } else {
        day.checked_add_months(months)
    }
}

/// The first day of the week, month, quarter or year that `day` is in. Weeks start on Monday.
fn start_of(day: NaiveDate, unit: &str) -> Option<NaiveDate> {
    match unit {
        "week" => day.checked_sub_days(Days::new(day.weekday().num_days_from_monday().into())),
        "month" => day.with_day(1),
        "quarter" => day.with_day(1)?.with_month0(day.month0() / 3 * 3),
        "year" => day.with_ordinal(1),
        _ => None,
    }
}

/// Reads a date that is written in one of chrono's patterns.
pub fn parse_with(text: &str, pattern: &str) -> Option<NaiveDate> {
    let read = |text| NaiveDate::parse_from_str(text, pattern).ok();
    let day = read(text.trim()).or_else(|| read(without_time(text)))?;
    (day.year() >= EARLIEST_YEAR).then_some(day)
}

/// A date without the time of day after it. A time with a zone stays, since the day may be another
/// one here.
pub fn without_time(text: &str) -> &str {
    static WITH_TIME: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i)^(.*?)(,? +|T)\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([AP]M)?$").ok()
    });
    let text = text.trim();
    let found = WITH_TIME
        .as_ref()
        .and_then(|pattern| pattern.captures(text)?.get(1));
    found.map_or(text, |date| date.as_str())
}

/// A format such as `DD.MM.YYYY`, as one of chrono's patterns.
pub fn chrono_pattern(format: &str) -> String {
    let mut pattern = String::new();
    let mut rest = format;

    while let Some(letter) = rest.chars().next() {
        if let Some((code, after)) = split_format_part(rest) {
            pattern += code;
            rest = after;
            continue;
        }

        match letter {
            '%' => pattern += "%%",
            _ => pattern.push(letter),
        }
        rest = &rest[letter.len_utf8()..];
    }
    pattern
}

/// chrono's code for the part that `format` starts with, and what follows that part.
fn split_format_part(format: &str) -> Option<(&'static str, &str)> {
    FORMAT_PARTS.into_iter().find_map(|(part, code)| {
        let (start, rest) = format.split_at_checked(part.len())?;
        start.eq_ignore_ascii_case(part).then_some((code, rest))
    })
}

/// Whether text is a format. One to read dates by must say which day it is.
pub fn is_format(format: &str, is_for_reading: bool) -> bool {
    let pattern = chrono_pattern(format);
    let has = |codes: &[&str]| codes.iter().any(|code| pattern.contains(code));
    let parts = [
        has(&["%Y", "%y"]),
        has(&["%B", "%b", "%m", "%-m"]),
        has(&["%d", "%-d"]),
    ];

    if is_for_reading {
        parts.iter().all(|has_part| *has_part)
    } else {
        parts.contains(&true) || has(&["%A", "%a"])
    }
}
