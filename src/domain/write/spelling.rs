//! Whether a sent text is an entered value, allowing for the site's own formatting.

use super::date::{Date, is_year};
use crate::domain::routine::parse_number;
use crate::domain::words::{contains_phrase, fold, numbers, squash};

/// A shorter value stands in many texts by chance.
const SHORTEST_DISTINCTIVE: usize = 3;
/// A currency's sign or code is no longer than this.
const LONGEST_UNIT: usize = 3;
/// Text with no space that is this long, and has digits in it, was made by a machine.
const SHORTEST_TOKEN: usize = 16;
/// Seconds since 1970 have this many digits.
const TIME_STAMP_DIGITS: usize = 10;

/// Whether `sent` is the whole of `entered` and nothing more.
pub fn is_same(sent: &str, entered: &str) -> bool {
    if sent.trim() == entered.trim() {
        return true;
    }
    if is_in_older_character_set(sent, entered) {
        return true;
    }

    let sent = without_markup(sent);
    if let (Some(one), Some(other)) = (Date::read(&sent), Date::read(entered)) {
        return one.may_be(&other);
    }
    if is_amount(&sent) && is_amount(entered) && !has_leading_zero(entered) {
        return is_same_amount(&sent, entered);
    }

    let letters = squash(entered);
    !letters.is_empty() && squash(&sent) == letters
}

/// Whether `entered` is all or a part of `sent`.
pub fn holds(sent: &str, entered: &str) -> bool {
    if is_same(sent, entered) {
        return true;
    }
    if is_amount(entered) {
        return contains_phrase(sent, entered.trim());
    }

    let letters = squash(entered);
    let unescaped = sent.replace("\\n", " ").replace("\\t", " ");
    !letters.is_empty()
        && (squash(sent).contains(&letters)
            || squash(&without_markup(&unescaped)).contains(&letters))
}

/// Whether `sent` is `entered` in hundredths, as payment APIs count.
pub fn is_in_cents(sent: &str, entered: &str) -> bool {
    let (Ok(cents), true) = (sent.parse::<i64>(), is_amount(entered)) else {
        return false;
    };
    readings(entered).any(|amount| amount != 0.0 && (amount * 100.0).round() == cents as f64)
}

/// Whether a value is long enough that finding it somewhere is no accident.
pub fn is_distinctive(value: &str) -> bool {
    squash(value).chars().count() >= SHORTEST_DISTINCTIVE
}

/// Whether a value differs from day to day by its nature: a date, a time or a token.
pub fn varies_by_itself(value: &str) -> bool {
    let digits = value.chars().filter(char::is_ascii_digit).count();
    let is_token = value.len() >= SHORTEST_TOKEN && digits > 0 && !value.contains([' ', '@']);
    let is_time_stamp = digits >= TIME_STAMP_DIGITS && value.starts_with('1') && is_amount(value);
    let runs = numbers(value);
    let is_time = value.contains(':') && runs.len() >= 2 && runs.iter().all(|run| run.len() <= 4);
    let has_year = runs.iter().any(|run| is_year(run)) && runs.len() >= 2 && !is_amount(value);

    is_token || is_time_stamp || is_time || has_year || Date::read(value).is_some()
}

/// Whether two texts are both numbers, and differ.
pub fn are_other_amounts(one: &str, other: &str) -> bool {
    is_amount(one) && is_amount(other) && !is_same_amount(one, other)
}

/// Such a page sends letters beyond ASCII in a form that can't be read back, so only the rest count.
fn is_in_older_character_set(sent: &str, entered: &str) -> bool {
    /// `&#26085;` stands for one letter.
    const LONGEST_LETTER: usize = 9;
    let is_garbled = sent.contains('\u{fffd}') || sent.contains("&#");
    let mut rest = sent.chars();
    let mut plain = entered.chars().filter(char::is_ascii_alphanumeric);

    is_garbled
        && !entered.is_ascii()
        && sent.len() <= entered.chars().count() * LONGEST_LETTER
        && plain.all(|letter| rest.any(|other| other == letter))
}

fn is_amount(text: &str) -> bool {
    let letters = text.chars().filter(|each| each.is_alphabetic()).count();
    let is_code = text.contains('-') && letters > 0;
    letters <= LONGEST_UNIT && !is_code && parse_number(text, None).is_some()
}

/// Digits such as `007` are a code, and not an amount.
fn has_leading_zero(text: &str) -> bool {
    let mut letters = text.trim().chars();
    letters.next() == Some('0') && letters.next().is_some_and(|next| next.is_ascii_digit())
}

/// `1.250` is read either way, since the site's language is not known here.
fn readings(text: &str) -> impl Iterator<Item = f64> {
    [None, Some("de")]
        .into_iter()
        .filter_map(move |locale| parse_number(text, locale))
}

fn is_same_amount(one: &str, other: &str) -> bool {
    let units = |text: &str| -> String {
        let letters = text.chars().filter(|each| each.is_alphabetic());
        letters.flat_map(char::to_lowercase).collect()
    };
    let (own_unit, other_unit) = (units(one), units(other));
    let agree = own_unit.is_empty() || other_unit.is_empty() || own_unit == other_unit;
    // Past fifteen digits, two different numbers can be the same float.
    let is_long = numbers(one).concat().len() > 15;
    if is_long {
        return squash(one) == squash(other);
    }

    agree && readings(one).any(|own| readings(other).any(|amount| amount == own))
}

/// Rich text without its tags and entities.
fn without_markup(text: &str) -> String {
    if !text.contains(['<', '&']) {
        return text.to_owned();
    }

    let mut plain = String::new();
    let mut rest = text;
    while let Some(start) = rest.find(['<', '&']) {
        plain += &rest[..start];
        rest = &rest[start..];
        let length = markup_length(rest);
        plain.push(' ');
        rest = &rest[length..];
    }
    fold(&(plain + rest))
}

/// The length of the tag or entity that a text starts with, or 1 for a lone `<` or `&`.
fn markup_length(text: &str) -> usize {
    const LONGEST_ENTITY: usize = 8;
    let after = &text[1..];

    let end = if text.starts_with('<') {
        let starts_tag = after.starts_with(|next: char| next.is_ascii_alphabetic() || next == '/');
        after
            .find(['>', '<'])
            .filter(|end| starts_tag && after[*end..].starts_with('>'))
    } else {
        after
            .find(|next: char| !next.is_ascii_alphanumeric() && next != '#')
            .filter(|end| *end <= LONGEST_ENTITY && after[*end..].starts_with(';'))
    };
    end.map_or(1, |end| end + 2)
}
