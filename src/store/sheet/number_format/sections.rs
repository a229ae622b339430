//! Parses a number format, and picks the section of it that shows a number.

use ssfmt::NumberFormat;
use ssfmt::ast::{DatePart, FormatPart, Section};

/// Excel's limits.
const LONGEST_FORMAT: usize = 255;
const MOST_PLACES_OF_SECONDS: u8 = 3;
/// What General shows, as digits.
const GENERAL_DIGITS: &str = "0.########################";

/// ssfmt panics on some formats that no spreadsheet would write.
pub fn parse(code: &str) -> Option<NumberFormat> {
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

pub fn has_conditions(format: &NumberFormat) -> bool {
    (format.sections().iter()).any(|section| section.condition.is_some())
}

/// The section that a spreadsheet shows a number with.
pub fn section_for(number: f64, format: &NumberFormat) -> Option<&Section> {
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
