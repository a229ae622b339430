//! Applies Excel's number formats where the format is part of what a number means: a percentage, a
//! rounding, or a pattern such as a postcode's. Currencies and grouping are left out.

/// Excel keeps 15 digits, so a number of this size has lost some.
const SMALLEST_INEXACT: f64 = 1e15;

/// A batch knows a row again whatever zeros pad this many places, and no more.
const MOST_PADDED_PLACES: usize = 2;

/// A number as a person would type it, given its cell's format code.
pub fn apply(number: f64, format: &str) -> String {
    // Scientific notation has the number refused later, as one that was rounded.
    if number.abs() >= SMALLEST_INEXACT {
        return format!("{number:.14E}").replace('E', "E+");
    }

    // A format's later sections are for negative numbers, zero and text.
    let format = format.split(';').next().unwrap_or_default();
    if format.ends_with('%') {
        return format!("{}%", round(number * 100.0, format));
    }
    fill_pattern(number, format).unwrap_or_else(|| with_fixed_places(round(number, format), format))
}

/// A number with at least the places for which its format has zeros.
fn with_fixed_places(number: f64, format: &str) -> String {
    let decimals = format.split_once("0.").map_or("", |(_, decimals)| decimals);
    let fixed = decimals.chars().take_while(|mark| *mark == '0').count();
    let text = number.to_string();
    let places = text.split_once('.').map_or(0, |(_, places)| places.len());

    if places < fixed && fixed <= MOST_PADDED_PLACES && !format.contains("E+") {
        format!("{number:.fixed$}")
    } else {
        text
    }
}

/// A number without the binary noise after the 15 digits that Excel keeps.
fn significant(number: f64) -> f64 {
    format!("{number:.14e}").parse().unwrap_or(number)
}

fn round(number: f64, format: &str) -> f64 {
    let Some(places) = decimal_places(format) else {
        return significant(number);
    };
    let scale = 10_f64.powi(places as i32);
    significant(number * scale).round() / scale
}

/// How many decimals a format such as `#,##0.00` shows.
fn decimal_places(format: &str) -> Option<usize> {
    if format.contains("E+") {
        return None;
    }
    let (_, decimals) = format.split_once("0.")?;
    let placeholders = decimals
        .chars()
        .take_while(|mark| matches!(mark, '0' | '#'));
    Some(placeholders.count())
}

/// Fills a pattern such as `00000` or `"INV-"0000` with a whole number that fits it.
fn fill_pattern(number: f64, format: &str) -> Option<String> {
    let pattern = format.replace(['"', '\\'], "");
    let places = pattern.matches('0').count();
    let is_pattern = places > 1 && !pattern.contains(['.', '#', '[', '_', '*']);

    let digits = significant(number).to_string();
    let fits = digits.len() <= places && digits.bytes().all(|byte| byte.is_ascii_digit());
    if !is_pattern || !fits {
        return None;
    }

    let padded = format!("{digits:0>places$}");
    let mut padded_digits = padded.chars();
    let mut filled = String::new();
    for mark in pattern.chars() {
        match mark {
            '0' => filled.push(padded_digits.next()?),
            literal => filled.push(literal),
        }
    }
    Some(filled)
}
