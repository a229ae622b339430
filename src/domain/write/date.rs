//! A date in figures, as a person types it and as a page sends it.

use crate::domain::words::numbers;

pub struct Date {
    year: u32,
    /// The month and the day, in the order in which they are written.
    rest: [u32; 2],
    /// The separator of a date that ends with its year. Its order depends on the site's language.
    local_separator: Option<char>,
    /// The hour on a twelve-hour clock, and the minute. A time with a zone has none here, since the
    /// page may have converted it.
    time: Option<[u32; 2]>,
}

impl Date {
    pub fn read(text: &str) -> Option<Self> {
        let text = text.trim();
        let runs = numbers(text);
        let [first, second, third, ref later @ ..] = runs[..] else {
            return None;
        };
        let separator = text.strip_prefix(first)?.chars().next()?;
        let (year, rest) = if is_year(first) {
            (first, [second, third])
        } else {
            (third, [first, second])
        };
        let is_short = rest.iter().all(|run| run.len() <= 2);
        if !(matches!(separator, '-' | '/' | '.') && is_year(year) && is_short) {
            return None;
        }

        let number = |run: &str| run.parse::<u32>().unwrap_or_default();
        let has_zone = text
            .split_once(':')
            .is_some_and(|(_, end)| end.contains(['Z', '+', '-']));
        let time = match later {
            [hour, minute, ..] if !has_zone => Some([number(hour) % 12, number(minute)]),
            _ => None,
        };
        Some(Self {
            year: number(year),
            rest: rest.map(number),
            local_separator: (!is_year(first)).then_some(separator),
            time,
        })
    }

    /// Whether both can be the same moment. Day and month may change places only with the layout.
    pub fn may_be(&self, other: &Self) -> bool {
        let [first, second] = other.rest;
        let is_swapped =
            self.local_separator != other.local_separator && self.rest == [second, first];
        let times = self.time.zip(other.time);

        self.year == other.year
            && (self.rest == other.rest || is_swapped)
            && times.is_none_or(|(own, other)| own == other)
    }
}

/// Whether a page took an entered date's first number for the day. That shows where it sends the
/// date with the year first, and the two numbers differ.
pub fn is_read_day_first(sent: &str, entered: &str) -> Option<bool> {
    let (sent, entered) = (Date::read(sent)?, Date::read(entered)?);
    let [month, day] = sent.rest;
    let is_telling =
        sent.local_separator.is_none() && entered.local_separator.is_some() && month != day;

    is_telling.then_some(entered.rest == [day, month])
}

pub fn is_year(digits: &str) -> bool {
    digits.len() == 4 && (digits.starts_with("19") || digits.starts_with("20"))
}
