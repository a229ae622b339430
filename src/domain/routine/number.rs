//! Reads a number as pages write it, with a currency, grouped digits and any style of minus.

use rust_decimal::Decimal;

use crate::domain::words;

/// Languages that write 1.180,50.
const DECIMAL_COMMA_LANGUAGES: &str =
    "bg ca cs da de el es et fi fr hr hu id it lt lv nb nl no pl pt ro ru sk sl sr sv tr uk vi";

/// What may stand between a number's digits.
const SEPARATORS: [char; 7] = [',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}'];

/// Letters as in `1.2K`, and words as in `5 million`, after which the digits alone are not the amount.
const MULTIPLYING_LETTERS: [&str; 3] = ["K", "k", "M"];
const MULTIPLYING_WORDS: &str = "thousand million billion trillion milliard lakh crore bn mio mrd tsd millionen milliarden millones";
/// Whether a credit or a debit is negative depends on whose account it is.
const LEDGER_SIDES: [&str; 2] = ["cr", "dr"];

/// The digits in a group of thousands.
const GROUP_LENGTH: usize = 3;

/// The one number in a text such as `€1,180.50`, `1.180,50 kr` or `(12)`.
///
/// The locale matters only for a form such as `1.180` or `1,180`, which could be read either way.
pub fn parse(text: &str, locale: Option<&str>) -> Option<f64> {
    plain(text, locale)?.parse().ok()
}

/// The same, with every digit and as many places as it was written with.
pub fn exact(text: &str, locale: Option<&str>) -> Option<Decimal> {
    let has_side = words::split(text).any(|word| LEDGER_SIDES.contains(&&*word.to_lowercase()));
    if has_side {
        return None;
    }
    Decimal::from_str_exact(&plain(text, locale)?).ok()
}

/// The number as `-1180.50`.
fn plain(text: &str, locale: Option<&str>) -> Option<String> {
    let first_digit = text.find(|letter: char| letter.is_ascii_digit())?;
    let last_digit = text.rfind(|letter: char| letter.is_ascii_digit())?;
    let before = &text[..first_digit];
    let digits = &text[first_digit..=last_digit];
    let after = &text[last_digit + 1..];

    if multiplies(after) {
        return None;
    }

    let has_no_separator = digits.chars().all(|letter| letter.is_ascii_digit());
    let size = if has_no_separator && ends_with_decimal_point(before) {
        format!("0.{digits}")
    } else {
        parse_digits(digits, decimal_mark(locale))?
    };

    Some(if is_negative(before, after) {
        format!("-{size}")
    } else {
        size
    })
}

fn multiplies(after: &str) -> bool {
    let mut units = after
        .trim_start()
        .split(|letter: char| !letter.is_alphabetic());
    let unit = units.next().unwrap_or_default();
    let word = unit.to_lowercase();
    // `512 B` is a size.
    let is_billions = unit == "B" && after.starts_with('B');

    is_billions
        || MULTIPLYING_LETTERS.contains(&unit)
        || MULTIPLYING_WORDS
            .split(' ')
            .any(|listed| listed == word.trim_end_matches('s') || listed == word)
}

fn decimal_mark(locale: Option<&str>) -> char {
    let language = locale.and_then(|locale| locale.split('-').next());
    let uses_comma = DECIMAL_COMMA_LANGUAGES
        .split(' ')
        .any(|listed| language == Some(listed));
    if uses_comma { ',' } else { '.' }
}

/// Whether the text before the digits ends as in `$.50`, and not in an abbreviation as in `Rs.50`.
fn ends_with_decimal_point(before: &str) -> bool {
    before.ends_with('.') && !before.trim_end_matches('.').ends_with(char::is_alphabetic)
}

/// Reads digits and the separators between them. A date or a version gives `None`.
fn parse_digits(digits: &str, decimal_mark: char) -> Option<String> {
    let marks: Vec<char> = digits
        .chars()
        .filter(|letter| !letter.is_ascii_digit())
        .collect();
    if !marks.iter().all(|mark| SEPARATORS.contains(mark)) {
        return None;
    }

    let mut groups: Vec<&str> = digits.split(SEPARATORS).collect();
    let decimals = if has_decimals(&groups, &marks, decimal_mark) {
        groups.pop()?
    } else {
        ""
    };
    if !is_well_grouped(&groups) {
        return None;
    }

    let point = if decimals.is_empty() { "" } else { "." };
    Some(format!("{}{point}{decimals}", groups.concat()))
}

/// Whether the last group of digits is the decimals. `marks` stand between the groups.
fn has_decimals(groups: &[&str], marks: &[char], decimal_mark: char) -> bool {
    match (groups, marks) {
        ([first, second], [mark @ (',' | '.')]) => {
            let could_be_thousands =
                second.len() == GROUP_LENGTH && first.len() <= GROUP_LENGTH && *first != "0";
            !could_be_thousands || *mark == decimal_mark
        }
        // Thousands are all separated by the same mark, so a different one starts the decimals.
        (_, [.., previous, last @ (',' | '.')]) => previous != last,
        _ => false,
    }
}

/// Whether these can be the groups of one whole number. Earlier ones may be short, as in the
/// Indian `12,34,567`.
fn is_well_grouped(groups: &[&str]) -> bool {
    match groups {
        [] | [_] => true,
        [earlier @ .., last] => {
            last.len() == GROUP_LENGTH && earlier.iter().all(|group| group.len() <= GROUP_LENGTH)
        }
    }
}

/// Whether the text around a number's digits makes it negative.
fn is_negative(before: &str, after: &str) -> bool {
    // What stands between the last word and the digits.
    let symbols = before.rsplit(char::is_alphabetic).next().unwrap_or(before);
    let follows_word = symbols.len() < before.len();

    // `INV-7` has a hyphen, and no minus.
    let is_hyphenated = follows_word && symbols.starts_with('-');
    let has_minus = symbols.contains(['-', '−']) && !is_hyphenated;

    // An en dash is a minus only if it touches the amount, which in `Due – 5` it does not.
    let has_en_dash = symbols.trim_end_matches(['$', '€', '£']).ends_with('–');
    let has_trailing_minus = after.split(' ').next() == Some("-");

    // Accounts put a negative amount in brackets, with its currency outside or inside them.
    let brackets_digits = symbols.contains('(') && after.starts_with(')');
    let brackets_all = before.starts_with('(') && after.ends_with(')');

    has_minus || has_en_dash || has_trailing_minus || brackets_digits || brackets_all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_pages_write_them() {
        for (text, wanted) in [
            ("€1,180.50", 1180.5),
            ("1.180,50 kr", 1180.5),
            ("1,180", 1180.0),
            ("1 180", 1180.0),
            ("0.125", 0.125),
            ("12,5%", 12.5),
            ("INV-7", 7.0),
            ("$.50", 0.5),
        ] {
            assert_eq!(parse(text, None), Some(wanted), "{text}");
        }
    }

    #[test]
    fn a_minus_is_read_in_each_of_its_styles() {
        for (text, wanted) in [
            ("-$5", -5.0),
            ("(12)", -12.0),
            ("Due: −3", -3.0),
            ("$(250.00)", -250.0),
            ("–250.00", -250.0),
            ("(250.00) USD", -250.0),
            ("250,00- EUR", -250.0),
        ] {
            assert_eq!(parse(text, None), Some(wanted), "{text}");
        }
    }

    #[test]
    fn the_locale_decides_a_form_that_reads_either_way() {
        assert_eq!(parse("1.180", Some("de-DE")), Some(1180.0));
    }

    #[test]
    fn text_that_is_not_one_exact_number_is_refused() {
        for text in [
            "3 of 12",
            "2031-05-02",
            "1.2.3",
            "none",
            "5 7",
            "$1.2K",
            "5 million",
            "1,5 M€",
        ] {
            assert_eq!(parse(text, None), None, "{text}");
        }
        assert_eq!(exact("12.50 CR", None), None);
    }
}
