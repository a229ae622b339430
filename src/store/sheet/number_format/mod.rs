//! A workbook's cell as its number format shows it.
//!
//! Two things are left out, because they depend on the reader's country and not on the file: an
//! amount's grouping and currency, and the order of a date's parts.

mod amount;
mod moment;
mod sections;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use calamine::{Data, ExcelDateTime};
use ssfmt::{FormatOptions, NumberFormat};

use self::amount::{amount, is_amount, is_digit, shows_every_digit, with_label};
pub use self::moment::as_moment;
use self::sections::{has_conditions, parse, section_for};
use super::grid::CellFault;

/// Excel keeps 15 digits, so a number of this size has lost some.
pub const SMALLEST_INEXACT: f64 = 1e15;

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
        let is_duration = serial.is_duration() && section.has_date_parts();
        if !(is_duration || moment::is_duration(section)) {
            return moment::in_iso_form(serial, section).map(Shown::text);
        }

        let sign = if serial.as_f64() < 0.0 { "-" } else { "" };
        let length = self.apply(serial.as_f64().abs(), format)?;
        Some(Shown::text(format!("{sign}{length}")))
    }

    fn apply(&self, number: f64, format: &NumberFormat) -> Option<String> {
        let text = format.try_format(number, &self.options).ok()?;
        let text = text.trim();
        (!text.is_empty()).then(|| text.to_owned())
    }
}

/// A number without the binary noise after the 15 digits that Excel keeps.
pub fn significant(number: f64) -> f64 {
    format!("{number:.14e}").parse().unwrap_or(number)
}
