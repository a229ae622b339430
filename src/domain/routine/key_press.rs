//! A key press with its modifiers, as `press` writes it: `Enter`, `Control+S`.

use std::fmt;

use crate::domain::words;

/// The keyboard's keys that have a name. Any other is written as its one character.
const KEY_NAMES: &str = "Enter Tab Escape Space Backspace Delete Insert Home End PageUp PageDown \
    ArrowUp ArrowDown ArrowLeft ArrowRight ContextMenu F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12";

/// Other names that people use, each with the standard one.
const ALIASES: [(&str, &str); 12] = [
    ("return", "Enter"),
    ("esc", "Escape"),
    ("del", "Delete"),
    ("up", "ArrowUp"),
    ("down", "ArrowDown"),
    ("left", "ArrowLeft"),
    ("right", "ArrowRight"),
    ("ctrl", "Control"),
    ("cmd", "Meta"),
    ("command", "Meta"),
    ("option", "Alt"),
    ("win", "Meta"),
];

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;

/// Each modifier's name and bit, in the order in which they are written.
const MODIFIERS: [(&str, u8); 4] = [
    ("Control", CONTROL),
    ("Alt", ALT),
    ("Meta", META),
    ("Shift", SHIFT),
];

/// The modifiers that are held down, as the bits of the browser's protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers(pub u8);

/// A key press.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyPress {
    /// What is held meanwhile.
    pub modifiers: Modifiers,
    /// One character, or a name such as `Enter`.
    pub name: String,
}

/// A word that names nothing on the keyboard.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{word}` is not a key; {advice}")]
pub struct KeyPressError {
    word: String,
    advice: String,
}

/// The one of `names` that a word stands for, in any letter case or by an alias.
fn standard_name<'a>(word: &str, names: &[&'a str]) -> Result<&'a str, KeyPressError> {
    let word = ALIASES
        .iter()
        .find(|(alias, _)| word.eq_ignore_ascii_case(alias))
        .map_or(word, |(_, name)| name);
    if let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(word)) {
        return Ok(name);
    }

    let advice = match words::closest(word, names.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => "write one such as Enter, Escape or Control+S, and use `type` for text".to_owned(),
    };
    Err(KeyPressError {
        word: word.to_owned(),
        advice,
    })
}

impl Modifiers {
    /// Nothing is held.
    pub const NONE: Self = Self(0);

    /// The names of all modifiers, in the order of their bits.
    pub const NAMES: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];

    /// Reads `Control+Shift`.
    pub fn parse(source: &str) -> Result<Self, KeyPressError> {
        let words = source.split('+').map(str::trim);
        let mut held = Self::NONE;

        for word in words.filter(|word| !word.is_empty()) {
            let name = standard_name(word, &Self::NAMES)?;
            if let Some((_, bit)) = MODIFIERS.iter().find(|(own, _)| *own == name) {
                held.0 |= bit;
            }
        }
        Ok(held)
    }

    /// Whether a key press with these is a command, and so types nothing.
    pub fn is_command(self) -> bool {
        self.0 & (ALT | CONTROL | META) != 0
    }

    /// Whether Shift is among them.
    pub fn shifts(self) -> bool {
        self.0 & SHIFT != 0
    }

    /// The names of those that are held, in the order in which they are written.
    pub fn held_names(self) -> Vec<&'static str> {
        let held = MODIFIERS.into_iter().filter(|(_, bit)| self.0 & bit != 0);
        held.map(|(name, _)| name).collect()
    }
}

impl fmt::Display for Modifiers {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.held_names().join("+"))
    }
}

impl KeyPress {
    /// Reads a key press, in any letter case.
    pub fn parse(source: &str) -> Result<Self, KeyPressError> {
        let source = source.trim();

        // A `+` at the very end is what is pressed, as in `Control++`.
        let last_separator = source.strip_suffix('+').unwrap_or(source).rfind('+');
        let (held, pressed) = match last_separator {
            Some(at) => (&source[..at], source[at + 1..].trim()),
            None => ("", source),
        };

        let modifiers = Modifiers::parse(held)?;
        let name = if pressed.chars().count() != 1 {
            let names: Vec<_> = KEY_NAMES.split(' ').collect();
            standard_name(pressed, &names)?.to_owned()
        } else if modifiers.is_command() {
            pressed.to_ascii_uppercase()
        } else {
            pressed.to_owned()
        };

        Ok(Self { modifiers, name })
    }

    /// Whether it is a press of `name` with no modifier.
    pub fn is(&self, name: &str) -> bool {
        self.modifiers == Modifiers::NONE && self.name == name
    }

    /// Whether it is the shortcut that pastes.
    pub fn is_paste(&self) -> bool {
        self.modifiers.is_command() && self.name.eq_ignore_ascii_case("v")
    }
}

impl fmt::Display for KeyPress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.modifiers != Modifiers::NONE {
            write!(out, "{}+", self.modifiers)?;
        }
        out.write_str(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn standard(written: &str) -> String {
        KeyPress::parse(written).unwrap().to_string()
    }

    #[test]
    fn names_are_read_in_any_letter_case() {
        assert_eq!(standard("home"), "Home");
        assert_eq!(standard("PAGEDOWN"), "PageDown");
    }

    #[test]
    fn common_aliases_are_read() {
        assert_eq!(standard("ctrl + s"), "Control+S");
        assert_eq!(standard("ESC"), "Escape");
    }

    #[test]
    fn modifiers_are_written_in_a_fixed_order() {
        assert_eq!(standard("shift+ctrl+tab"), "Control+Shift+Tab");
    }

    #[test]
    fn the_plus_itself_can_be_pressed() {
        assert_eq!(standard("Control++"), "Control++");
        assert_eq!(standard("+"), "+");
    }

    #[test]
    fn a_misspelled_name_gets_a_suggestion() {
        let message = KeyPress::parse("Entre").unwrap_err().to_string();

        assert!(message.contains("`Enter`"));
    }
}
