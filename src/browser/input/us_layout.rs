//! Where a key is on a US keyboard. Pages read that as an event's `code` and `keyCode`.

/// The characters over the digits 0 to 9.
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

/// The keys that give other characters: those, the code, and Windows's number.
const PUNCTUATION: [(&str, &str, u32); 12] = [
    (" ", "Space", 32),
    (";:", "Semicolon", 186),
    ("=+", "Equal", 187),
    (",<", "Comma", 188),
    ("-_", "Minus", 189),
    (".>", "Period", 190),
    ("/?", "Slash", 191),
    ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220),
    ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222),
];

/// The keys whose code is their name.
const NAMED: [(&str, u32); 15] = [
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("Insert", 45),
    ("Delete", 46),
    ("ContextMenu", 93),
];
/// F1 has the number after this.
const BEFORE_FUNCTION_KEYS: u32 = 111;

pub struct Key {
    pub code: String,
    pub number: u32,
}

/// The key that gives a character, or that has a name such as `Enter`.
pub fn key_for(name: &str) -> Option<Key> {
    let (code, number) = match name.parse::<char>() {
        Ok(letter) => of_character(letter)?,
        Err(_) => (name.to_owned(), number_of_named(name)?),
    };
    Some(Key { code, number })
}

fn of_character(letter: char) -> Option<(String, u32)> {
    let shifted = SHIFTED_DIGITS.find(letter);
    let digit = shifted.and_then(|digit| char::from_digit(digit as u32, 10));

    match digit.unwrap_or(letter.to_ascii_uppercase()) {
        key @ 'A'..='Z' => Some((format!("Key{key}"), key.into())),
        key @ '0'..='9' => Some((format!("Digit{key}"), key.into())),
        _ => {
            let (_, code, number) = PUNCTUATION
                .iter()
                .find(|(on_key, ..)| on_key.contains(letter))?;
            Some(((*code).to_owned(), *number))
        }
    }
}

fn number_of_named(name: &str) -> Option<u32> {
    match NAMED.iter().find(|(known, _)| *known == name) {
        Some((_, number)) => Some(*number),
        None => Some(BEFORE_FUNCTION_KEYS + u32::from(name.strip_prefix('F')?.parse::<u8>().ok()?)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_has_the_code_and_number_that_pages_expect() {
        for (name, code, number) in [
            ("a", "KeyA", 65),
            ("F", "KeyF", 70),
            ("7", "Digit7", 55),
            ("@", "Digit2", 50),
            ("?", "Slash", 191),
            ("Enter", "Enter", 13),
            ("F12", "F12", 123),
        ] {
            let key = key_for(name).unwrap();
            assert_eq!((key.code.as_str(), key.number), (code, number));
        }
    }

    #[test]
    fn every_printable_ascii_character_has_a_key_and_no_other_does() {
        assert!((' '..='~').all(|letter| key_for(&letter.to_string()).is_some()));
        assert!(key_for("é").is_none());
    }
}
