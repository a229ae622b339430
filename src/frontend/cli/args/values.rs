//! Parsers for the values of flags. An error is the advice that clap prints after the flag's name.

use chrono::{DateTime, NaiveTime, Utc};
use encoding_rs::Encoding;

use crate::domain::routine::{self, is_secret_name, parse_viewport};
use crate::sys::clock;

pub fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

pub fn secret_name(text: &str) -> Result<String, &'static str> {
    if is_secret_name(text) {
        Ok(text.to_owned())
    } else {
        Err("a secret's name is made of a-z, 0-9 and _")
    }
}

pub fn job_count(text: &str) -> Result<usize, &'static str> {
    match text.parse() {
        Ok(count @ 1..=64) => Ok(count),
        _ => Err("give a number from 1 to 64"),
    }
}

pub fn encoding(text: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(text.as_bytes())
        .ok_or("give a name such as utf-8, utf-16le, windows-1250, windows-1251, shift_jis or gbk")
}

pub fn viewport(text: &str) -> Result<(u32, u32), &'static str> {
    parse_viewport(text).ok_or("write it as 1280x800")
}

/// An RFC 3339 time, or the start of a day in the local time zone.
pub fn day_or_time(text: &str) -> Result<DateTime<Utc>, String> {
    if let Ok(time) = text.parse() {
        return Ok(time);
    }

    let zone = clock::zone();
    let today = clock::now().with_timezone(&zone).date_naive();
    let day = routine::parse_date(text, today).map_err(|error| error.to_string())?;

    let midnight = day.and_time(NaiveTime::MIN);
    match midnight.and_local_timezone(zone).earliest() {
        Some(start) => Ok(start.to_utc()),
        // A change of the clocks skips this day's midnight.
        None => Ok(midnight.and_utc()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inputs_value_may_hold_an_equals_sign() {
        assert_eq!(name_and_value(" q =a=b"), Ok(("q".into(), "a=b".into())));
    }

    #[test]
    fn a_job_count_is_from_1_to_64() {
        let accepted = ["0", "1", "64", "65", "many"].map(|text| job_count(text).is_ok());
        assert_eq!(accepted, [false, true, true, false, false]);
    }
}
