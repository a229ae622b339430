//! A workbook's cell as its number format shows it.
//!
//! Two things are left out, because they depend on the reader's country and not on the file: an
//! amount's grouping and currency, and the order of a date's parts.

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use calamine::{Data, ExcelDateTime};
use chrono::{NaiveDateTime, TimeDelta};
use rust_decimal::{Decimal, RoundingStrategy};
use ssfmt::ast::{DatePart, DigitPlaceholder, FormatPart, Section, TimeUnit};
use ssfmt::{FormatOptions, NumberFormat};

use super::grid::CellFault;

/// Excel keeps 15 digits, so a number of this size has lost some.
pub const SMALLEST_INEXACT: f64 = 1e15;
/// Excel's limits.
const LONGEST_FORMAT: usize = 255;
const MOST_PLACES_OF_SECONDS: u8 = 3;
const HALF_A_SECOND: TimeDelta = TimeDelta::milliseconds(500);
/// What General shows, as digits.
const GENERAL_DIGITS: &str = "0.########################";
/// Unicode's block of currency signs has all the others.
const OLDER_CURRENCY_SIGNS: &str = "$¢£¤¥￥฿";

/// A cell's text.
pub struct Shown {
    pub text: String,
    /// Whether a dot in it is a decimal point.
    pub is_number: bool,
}

impl Shown {
    fn text(text: String) -> Self {
        let is_number = false;
        Self { text, is_number }
    }

    fn number(text: String) -> Self {
        let is_number = true;
        Self { text, is_number }
    }
}

/// Applies formats, and parses each only once.
#[derive(Default)]
pub struct Formatter {
    parsed: HashMap<String, Option<NumberFormat>>,
    options: FormatOptions,
}

impl Formatter {
    pub fn show(&mut self, value: &Data, code: &str) -> Result<Shown, CellFault> {
        let code = if code.is_empty() { "General" } else { code };
        if !self.parsed.contains_key(code) {
            self.parsed.insert(code.to_owned(), parse(code));
        }
        let format = self.parsed[code].as_ref();

        let shown = match value {
            Data::Error(error) => return Err(CellFault::Error(error.to_string())),
            Data::Float(number) => format.and_then(|format| self.number(*number, format)),
            Data::DateTime(serial) => format.and_then(|format| self.moment(serial, format)),
            Data::String(text) if !text.is_empty() => {
                let shown = format.and_then(|format| self.text(text, format));
                Some(Shown::text(shown.unwrap_or_else(|| text.clone())))
            }
            other => Some(Shown::text(other.to_string())),
        };
        shown.ok_or_else(|| CellFault::Format(code.to_owned()))
    }

    /// ssfmt takes only a fourth section for text, where a spreadsheet takes any that has an `@`.
    fn text(&self, text: &str, format: &NumberFormat) -> Option<String> {
        let section = format
            .sections()
            .last()
            .filter(|last| last.has_text_placeholder())?;
        Some(NumberFormat::from_sections(vec![section.clone(); 4]).format_text(text, &self.options))
    }

    fn number(&self, number: f64, format: &NumberFormat) -> Option<Shown> {
        // Scientific notation has the number refused later, as one that was rounded.
        if number.abs() >= SMALLEST_INEXACT {
            return Some(Shown::number(format!("{number:.14E}").replace('E', "E+")));
        }

        let number = significant(number);
        let own = section_for(number, format)?;
        // A section for negative numbers or zero only dresses what the first one shows.
        let main = if has_conditions(format) {
            own
        } else {
            format.sections().first()?
        };

        if shows_every_digit(main) {
            Some(Shown::number(number.to_string()))
        } else if is_amount(main) {
            let with_digits = if number < 0.0 && own.parts.iter().any(is_digit) {
                own
            } else {
                main
            };
            amount(number, &with_digits.parts).map(Shown::number)
        } else {
            let text = self.as_text(number, format)?;
            // Nothing, or only a colour, may tell a negative number from a positive one.
            let lacks_sign = number < 0.0
                && (Some(&text) == self.as_text(-number, format).as_ref()
                    || (has_conditions(format) && !text.starts_with(['-', '('])));
            let sign = if lacks_sign { "-" } else { "" };
            Some(Shown::text(format!("{sign}{text}")))
        }
    }

    fn as_text(&self, number: f64, format: &NumberFormat) -> Option<String> {
        with_label(number.abs(), &section_for(number, format)?.parts)
            .or_else(|| self.apply(number, format))
    }

    /// A date or a time of day in its ISO form, and a duration as it is shown.
    fn moment(&self, serial: &ExcelDateTime, format: &NumberFormat) -> Option<Shown> {
        let section = format.sections().first()?;
        let has = |wanted: &dyn Fn(&DatePart) -> bool| {
            let mut parts = section.parts.iter();
            parts.any(|part| matches!(part, FormatPart::DatePart(part) if wanted(part)))
        };
        let has_hour = has(&|part| matches!(part, DatePart::Hour | DatePart::Hour2));
        let has_date = has(&|part| !is_of_the_clock(part));
        let counts_days =
            has_hour && !has(&|part| !is_of_the_clock(part) && !is_day_number(part)) && has_date;
        let smallest = section.metadata.smallest_time_unit;
        let to_the_second = || serial.as_datetime()?.checked_add_signed(HALF_A_SECOND);

        let text = if !section.has_date_parts() {
            // A built-in format of one country, whose code the file does not hold.
            Some(as_moment(
                to_the_second()?,
                serial.as_f64() >= 1.0,
                true,
                true,
            ))
        } else if serial.is_duration() || counts_days || !(has_date || has_hour) {
            let sign = if serial.as_f64() < 0.0 { "-" } else { "" };
            let length = self.apply(serial.as_f64().abs(), format)?;
            Some(format!("{sign}{length}"))
        } else {
            // The last instant of a day is still that day.
            let moment = if has_hour {
                to_the_second()
            } else {
                serial.as_datetime()
            };
            let has_seconds = smallest >= TimeUnit::Seconds;
            Some(as_moment(moment?, has_date, has_hour, has_seconds))
        };
        text.map(Shown::text)
    }

    fn apply(&self, number: f64, format: &NumberFormat) -> Option<String> {
        let text = format.try_format(number, &self.options).ok()?;
        let text = text.trim();
        (!text.is_empty()).then(|| text.to_owned())
    }
}

/// ssfmt panics on some formats that no spreadsheet would write.
fn parse(code: &str) -> Option<NumberFormat> {
    if code.len() > LONGEST_FORMAT {
        return None;
    }
    let format = NumberFormat::parse(&with_general_spelled_out(code)).ok()?;
    let mut parts = format.sections().iter().flat_map(|section| &section.parts);
    let is_too_fine = |part: &FormatPart| matches!(part, FormatPart::DatePart(DatePart::SubSecond(places)) if *places > MOST_PLACES_OF_SECONDS);
    (!parts.any(is_too_fine)).then_some(format)
}

/// ssfmt loses the number where General has anything before it.
fn with_general_spelled_out(code: &str) -> String {
    const GENERAL: &str = "general";
    if code.eq_ignore_ascii_case(GENERAL) {
        return code.to_owned();
    }

    let lower = code.to_ascii_lowercase();
    let mut spelled_out = code.to_owned();
    for (at, _) in lower.rmatch_indices(GENERAL) {
        let is_quoted = code[..at].matches('"').count() % 2 == 1;
        if !is_quoted {
            spelled_out.replace_range(at..at + GENERAL.len(), GENERAL_DIGITS);
        }
    }
    spelled_out
}

fn has_conditions(format: &NumberFormat) -> bool {
    (format.sections().iter()).any(|section| section.condition.is_some())
}

/// The section that a spreadsheet shows a number with.
fn section_for(number: f64, format: &NumberFormat) -> Option<&Section> {
    let sections = format.sections();
    if has_conditions(format) {
        let takes_it = |section: &&Section| {
            (section.condition.as_ref()).is_none_or(|condition| condition.evaluate(number))
        };
        return sections.iter().find(takes_it).or(sections.last());
    }

    let index = match number {
        0.0 => 2,
        ..0.0 => 1,
        _ => 0,
    };
    let for_numbers = sections
        .get(index)
        .filter(|own| !own.has_text_placeholder());
    for_numbers.or(sections.first())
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

/// A number without the binary noise after the 15 digits that Excel keeps.
pub fn significant(number: f64) -> f64 {
    format!("{number:.14e}").parse().unwrap_or(number)
}

/// The digits that a format shows, with a minus sign for any brackets or red. It is worked out in
/// decimal: a spreadsheet rounds 1.005 up, where ssfmt rounds it down and drops places after the tenth.
fn amount(number: f64, parts: &[FormatPart]) -> Option<String> {
    let point = parts
        .iter()
        .position(|part| *part == FormatPart::DecimalPoint);
    let (whole_parts, decimal_parts) = parts.split_at(point.unwrap_or(parts.len()));
    let zeros = |parts: &[FormatPart]| {
        parts
            .iter()
            .filter(|part| **part == FormatPart::Digit(DigitPlaceholder::Zero))
            .count()
    };
    let most_places = decimal_parts.iter().filter(|part| is_digit(part)).count();

    let mut exact: Decimal = number.to_string().parse().ok()?;
    if parts.contains(&FormatPart::Percent) {
        exact *= Decimal::ONE_HUNDRED;
    }
    let rounded =
        exact.round_dp_with_strategy(most_places as u32, RoundingStrategy::MidpointAwayFromZero);
    let digits = rounded.abs().normalize().to_string();
    let (whole, decimals) = digits.split_once('.').unwrap_or((&digits, ""));
    let (width, places) = (zeros(whole_parts), zeros(decimal_parts));

    let sign = if rounded < Decimal::ZERO { "-" } else { "" };
    let number = format!("{sign}{whole:0>width$}.{decimals:0<places$}");
    let unit = if parts.iter().any(is_percent) {
        "%"
    } else {
        ""
    };
    Some(format!("{}{unit}", number.trim_end_matches('.')))
}

/// An amount between a format's words, such as a unit, if the format is no more than that.
fn with_label(number: f64, parts: &[FormatPart]) -> Option<String> {
    let is_numeric = |part: &FormatPart| is_digit(part) || *part == FormatPart::DecimalPoint;
    let first = parts.iter().position(is_numeric)?;
    let last = parts.iter().rposition(is_numeric)?;
    let is_fraction = (parts.iter()).any(|part| matches!(part, FormatPart::Fraction { .. }));
    if is_fraction || !parts[first..last].iter().all(is_numeric) {
        return None;
    }

    let words = |parts: &[FormatPart]| -> String {
        let others = parts.iter().filter(|part| !is_percent(part));
        others.filter_map(literal).collect()
    };
    let (before, after) = (words(&parts[..first]), words(&parts[last..]));
    let text = format!("{before}{}{after}", amount(number, parts)?);
    Some(text.trim().to_owned())
}

/// General and text formats, and those that shorten a number to a power of ten or to thousands.
fn shows_every_digit(section: &Section) -> bool {
    let is_general = section.parts.iter().all(|part| {
        matches!(
            part,
            FormatPart::GeneralNumber | FormatPart::TextPlaceholder
        )
    });
    let is_scientific =
        (section.parts.iter()).any(|part| matches!(part, FormatPart::Scientific { .. }));
    let last_numeric = section.parts.iter().rfind(|part| part.is_numeric_part());

    is_general || is_scientific || last_numeric == Some(&FormatPart::ThousandsSeparator)
}

/// Whether a format shows a quantity, as opposed to a pattern such as a postcode's.
fn is_amount(section: &Section) -> bool {
    let parts = &section.parts;
    let (Some(first), Some(last)) = (
        parts.iter().position(is_digit),
        parts.iter().rposition(is_digit),
    ) else {
        return false;
    };
    let says_something =
        |part: &FormatPart| literal(part).is_some_and(|text| !text.trim().is_empty());
    let is_marked =
        |part: &FormatPart| *part == FormatPart::ThousandsSeparator || is_currency(part);

    if parts.iter().any(is_marked) {
        return true;
    }
    let is_broken_up = parts[first..last]
        .iter()
        .any(|part| literal(part).is_some());
    !is_broken_up
        && !parts
            .iter()
            .any(|part| says_something(part) && !is_percent(part))
}

fn is_digit(part: &FormatPart) -> bool {
    matches!(part, FormatPart::Digit(_))
}

fn literal(part: &FormatPart) -> Option<&str> {
    match part {
        FormatPart::Literal(text) | FormatPart::EscapedLiteral(text) => Some(text),
        _ => None,
    }
}

/// A percent sign, whether it multiplies the number or is only text.
fn is_percent(part: &FormatPart) -> bool {
    *part == FormatPart::Percent || literal(part).is_some_and(|text| text.trim() == "%")
}

fn is_currency(part: &FormatPart) -> bool {
    let is_sign = |letter| {
        OLDER_CURRENCY_SIGNS.contains(letter) || ('\u{20a0}'..='\u{20cf}').contains(&letter)
    };
    match part {
        FormatPart::Locale(locale) => locale
            .currency
            .as_ref()
            .is_some_and(|sign| !sign.is_empty()),
        other => literal(other).is_some_and(|text| text.contains(is_sign)),
    }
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
