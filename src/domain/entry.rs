//! Whether a field still holds what was entered, after the page has formatted it.

use super::routine::parse_number;
use super::words::squash;

/// How much a mask may add to a value, such as a country code or a unit.
const LONGEST_MASK_ADDITION: usize = 3;
/// This many digits can be a phone number, in front of which a mask may put a country code.
const SHORTEST_PHONE_NUMBER: usize = 7;
/// More digits than this are not exact as a floating-point number.
const MOST_EXACT_DIGITS: usize = 15;
/// A locale that writes 1.180,50.
const DECIMAL_COMMA: Option<&str> = Some("de");

/// Whether `held` is `typed`, allowing for the punctuation, case and decimals that fields add. A
/// field that is known to be `masked` may add a few characters too.
pub fn is_kept(held: &str, typed: &str, masked: bool) -> bool {
    if masked && gained_country_code(held, typed) {
        return true;
    }

    match is_same_number(held, typed) {
        Some(is_same) => is_same && has_same_characters(&letters(held), &letters(typed), masked),
        None if squash(typed).is_empty() => squash(held).is_empty(),
        None => has_same_characters(&squash(held), &squash(typed), masked),
    }
}

/// `None` unless both are numbers. Their separators then say how large they are, and so are not
/// mere punctuation.
fn is_same_number(held: &str, typed: &str) -> Option<bool> {
    if digits(held).len().max(digits(typed).len()) > MOST_EXACT_DIGITS {
        return None;
    }
    let held_number = parse_number(held, None)?;
    if held_number == parse_number(typed, None)? {
        return Some(true);
    }

    // `1.250` reads either way. A field that shows a decimal comma has said which.
    let has_decimal_comma =
        held.rfind(',') > held.rfind('.') && parse_number(held, DECIMAL_COMMA) == Some(held_number);
    let has_grouped_by_points = held.contains('.') && !typed.contains(['.', ',']);
    let agree_with_comma = parse_number(held, DECIMAL_COMMA) == parse_number(typed, DECIMAL_COMMA);
    Some((has_decimal_comma || has_grouped_by_points) && agree_with_comma)
}

fn gained_country_code(held: &str, typed: &str) -> bool {
    let number = digits(typed);
    let is_phone_number = number.len() >= SHORTEST_PHONE_NUMBER && !held.contains([',', '.']);

    is_phone_number
        && !typed.contains([',', '.'])
        && digits(held)
            .strip_suffix(&number)
            .is_some_and(|code| (1..=LONGEST_MASK_ADDITION).contains(&code.len()))
}

fn has_same_characters(held: &str, typed: &str, masked: bool) -> bool {
    let has_mask_addition =
        masked && held.contains(typed) && held.len() - typed.len() <= LONGEST_MASK_ADDITION;
    held == typed || has_mask_addition
}

fn digits(text: &str) -> String {
    text.chars().filter(char::is_ascii_digit).collect()
}

fn letters(text: &str) -> String {
    squash(text).replace(|letter: char| letter.is_ascii_digit(), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_may_reformat_a_value() {
        for (held, typed) in [
            ("1,200.00", "1200"),
            ("$1,200.00", "1200"),
            ("12.50", "12,5"),
            ("1.250,00", "1.250"),
            ("1.250", "1250"),
            ("AB-12", "ab12"),
            ("415.555.0132", "4155550132"),
            ("28052031", "28.05.2031"),
        ] {
            assert!(is_kept(held, typed, false), "{held}");
        }
    }

    #[test]
    fn a_mask_may_add_a_country_code_or_a_unit() {
        assert!(is_kept("+1 (415) 555-0132", "4155550132", true));
        assert!(is_kept("+14155550132", "4155550132", true));
        assert!(is_kept("12.5 kg", "12.5", true));
    }

    #[test]
    fn no_field_may_change_a_value() {
        for (held, typed) in [
            ("1250", "12,50"),
            ("1250", "1.250"),
            ("1,250", "12,50"),
            ("1250 EUR", "12,50 EUR"),
            ("1.00", "100"),
            ("10125", "125"),
            ("Hea", "Head"),
            ("-5", "5"),
            ("Old", ""),
            ("1234567890123456800", "1234567890123456789"),
        ] {
            assert!(!is_kept(held, typed, false), "{held}");
            assert!(!is_kept(held, typed, true), "{held}, masked");
        }
    }

    #[test]
    fn any_amount_may_change_its_decimal_mark_and_never_lose_it() {
        let mut random = fastrand::Rng::with_seed(13);

        for _ in 0..2000 {
            let (whole, cents) = (random.u32(1..10_000_000), random.u32(10..100));
            let [mark, other_mark] = [(); 2].map(|()| random.choice([',', '.']).unwrap());
            let typed = format!("{whole}{mark}{cents}");
            let masked = random.bool();

            let reformatted = format!("{whole}{other_mark}{cents}");
            assert!(is_kept(&reformatted, &typed, masked), "{typed}");
            assert!(
                !is_kept(&format!("{whole}{cents}"), &typed, masked),
                "{typed}"
            );
        }
    }
}
