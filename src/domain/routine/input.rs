//! A routine's inputs, and the dates that they can stand for.

use chrono::{Datelike, Days, Months, NaiveDate};

/// Longer ones first, so that `MMMM` is not read as `MM` twice.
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
pub const ISO_FORMAT: &str = "YYYY-MM-DD";

/// A value that a run is given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    pub name: String,
    /// With none, it must be given.
    pub default: Option<String>,
    pub description: Option<String>,
    /// For a date: how to write it.
    pub format: Option<String>,
}

/// Words that name no day.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a date; write 2031-05-28, today, yesterday, 7 days ago, in 2 weeks, or start of last month"
)]
pub struct DateError(String);

fn shift(day: NaiveDate, count: i32, unit: &str) -> Option<NaiveDate> {
    let months = |each: u32| {
        let length = Months::new(count.unsigned_abs().checked_mul(each)?);
        if count < 0 {
            day.checked_sub_months(length)
        } else {
            day.checked_add_months(length)
        }
    };
    match unit.trim_end_matches('s') {
        "day" => day.checked_add_signed(chrono::TimeDelta::try_days(count.into())?),
        "week" => shift(day, count.checked_mul(7)?, "day"),
        "month" => months(1),
        "quarter" => months(3),
        "year" => months(12),
        _ => None,
    }
}

fn start_of(day: NaiveDate, unit: &str) -> Option<NaiveDate> {
    match unit {
        "week" => day.checked_sub_days(Days::new(day.weekday().num_days_from_monday().into())),
        "month" => day.with_day(1),
        "quarter" => day.with_day(1)?.with_month0(day.month0() / 3 * 3),
        "year" => day.with_ordinal(1),
        _ => None,
    }
}

/// Ways to write a date that leave no doubt about which part is the day.
const PLAIN_DATES: [&str; 6] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%Y-%m-%d 00:00:00",
];

fn written_as(text: &str, form: &str) -> Option<NaiveDate> {
    NaiveDate::parse_from_str(text.trim(), form)
        .ok()
        .filter(|day| day.year() >= 1000)
}

/// The day that some words name.
pub fn date(words: &str, today: NaiveDate) -> Result<NaiveDate, DateError> {
    let lower = words.to_lowercase();
    let day = || match lower
        .split_whitespace()
        .filter(|word| *word != "the")
        .collect::<Vec<_>>()[..]
    {
        ["today"] => Some(today),
        ["yesterday"] => today.pred_opt(),
        ["tomorrow"] => today.succ_opt(),
        [count, unit, "ago"] => shift(today, count.parse::<i32>().ok()?.checked_neg()?, unit),
        ["in", count, unit] => shift(today, count.parse().ok()?, unit),
        [edge @ ("start" | "end"), "of", which, unit] => {
            let count = ["last", "this", "next"]
                .into_iter()
                .zip(-1..)
                .find(|(word, _)| *word == which)?
                .1;
            let start = start_of(today, unit)?;
            if edge == "start" {
                shift(start, count, unit)
            } else {
                shift(start, count + 1, unit)?.pred_opt()
            }
        }
        _ => PLAIN_DATES.iter().find_map(|form| written_as(&lower, form)),
    };
    day().ok_or_else(|| DateError(words.to_owned()))
}

/// A format such as `DD.MM.YYYY`, in chrono's terms.
fn pattern(format: &str) -> String {
    let (mut rest, mut pattern) = (format, String::new());
    while let Some(letter) = rest.chars().next() {
        let part = FORMAT_PARTS.iter().find(|(part, _)| {
            rest.get(..part.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(part))
        });
        pattern += &part.map_or_else(
            || letter.to_string().replace('%', "%%"),
            |(_, code)| (*code).to_owned(),
        );
        rest = &rest[part.map_or(letter.len_utf8(), |(part, _)| part.len())..];
    }
    pattern
}

impl Input {
    pub fn new(name: &str, default: Option<&str>) -> Self {
        Self {
            name: name.to_owned(),
            default: default.map(str::to_owned),
            ..Self::default()
        }
    }

    /// The text that a given value stands for. A date may also be given in the input's own format.
    pub fn resolve(&self, given: &str, today: NaiveDate) -> Result<String, DateError> {
        let Some(pattern) = self.format.as_deref().map(pattern) else {
            return Ok(given.to_owned());
        };
        // Spreadsheets hand dates over in ISO form. Past that, the input's own format says which part is the day.
        let written = ["%Y-%m-%d", &pattern]
            .into_iter()
            .find_map(|form| written_as(given, form));
        written
            .map_or_else(|| date(given, today), Ok)
            .map(|day| day.format(&pattern).to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_named_in_words_and_written_in_any_format() {
        let today = "2032-03-31".parse().unwrap();
        let resolve = |format: &str, words| {
            Input {
                format: Some(format.into()),
                ..Input::default()
            }
            .resolve(words, today)
        };
        for (format, words, wanted) in [
            (ISO_FORMAT, "Yesterday", "2032-03-30"),
            ("dd.mm.yyyy", "the start of last month", "01.02.2032"),
            ("M/D/YY", "end of last month", "2/29/32"),
            ("DDD D MMMM 100%", "start of this week", "Mon 29 March 100%"),
            (ISO_FORMAT, "end of last quarter", "2031-12-31"),
            (ISO_FORMAT, "1 month ago", "2032-02-29"),
            (ISO_FORMAT, "2 May 2031", "2031-05-02"),
            (ISO_FORMAT, "Sep 2, 2031", "2031-09-02"),
            (ISO_FORMAT, "2031/5/2", "2031-05-02"),
            ("YYYY/DD/MM", "2031/05/02", "2031/05/02"),
            ("DD/MM/YYYY", "2/5/2031", "02/05/2031"),
        ] {
            assert_eq!(resolve(format, words).as_deref(), Ok(wanted));
        }
        assert!(
            resolve(ISO_FORMAT, "in 2000000000 years").is_err()
                && resolve(ISO_FORMAT, "2/5/2031").is_err()
        );
    }
}
