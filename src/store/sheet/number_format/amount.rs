//! The digits of a quantity, and which formats show one.

use rust_decimal::{Decimal, RoundingStrategy};
use ssfmt::ast::{DigitPlaceholder, FormatPart, Section};

/// Unicode's block of currency signs has all the others.
const OLDER_CURRENCY_SIGNS: &str = "$¢£¤¥￥฿";

/// The digits that a format shows, with a minus sign for any brackets or red. It is worked out in
/// decimal: a spreadsheet rounds 1.005 up, where ssfmt rounds it down and drops places after the tenth.
pub fn amount(number: f64, parts: &[FormatPart]) -> Option<String> {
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
pub fn with_label(number: f64, parts: &[FormatPart]) -> Option<String> {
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
pub fn shows_every_digit(section: &Section) -> bool {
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
pub fn is_amount(section: &Section) -> bool {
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

pub fn is_digit(part: &FormatPart) -> bool {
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
