//! A key with its modifiers, as `press` writes it: `Enter`, `Control+S`.

use std::fmt;

use crate::domain::words;

const NAMED: &str = "Enter Tab Escape Space Backspace Delete Insert StepSource End PageUp PageDown ArrowUp ArrowDown ArrowLeft ArrowRight ContextMenu \
    F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12";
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
/// In the order of their bits in the browser's protocol.
const MODIFIERS: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];

/// Modifier keys that are held down.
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

/// A word that names no key.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a key; {1}")]
pub struct KeyPressError(String, String);

fn known<'a>(
    word: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<&'a str, KeyPressError> {
    let word = ALIASES
        .iter()
        .find(|(alias, _)| word.eq_ignore_ascii_case(alias))
        .map_or(word, |(_, name)| name);
    names
        .clone()
        .find(|name| name.eq_ignore_ascii_case(word))
        .ok_or_else(|| {
            let advice = words::closest(word, names).map(|name| format!("did you mean `{name}`?"));
            KeyPressError(
                word.to_owned(),
                advice.unwrap_or_else(|| {
                    "write one such as Enter, Escape or Control+S, and use `type` for text".into()
                }),
            )
        })
}

impl Modifiers {
    /// Reads `Control+Shift`.
    pub fn parse(source: &str) -> Result<Self, KeyPressError> {
        source
            .split('+')
            .map(str::trim)
            .filter(|word| !word.is_empty())
            .try_fold(Self(0), |held, word| {
                let name = known(word, MODIFIERS.into_iter())?;
                Ok(Self(
                    held.0
                        | MODIFIERS
                            .iter()
                            .position(|each| *each == name)
                            .map_or(0, |bit| 1 << bit),
                ))
            })
    }

    /// Whether a key pressed with these is a command, and so types nothing.
    pub fn is_command(self) -> bool {
        self.0 & 0b111 != 0
    }

    /// Whether Shift is among them.
    pub fn shifts(self) -> bool {
        self.0 & 0b1000 != 0
    }
}

impl fmt::Display for Modifiers {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let held: Vec<_> = [1, 0, 2, 3]
            .into_iter()
            .filter(|bit| self.0 & (1 << bit) != 0)
            .map(|bit| MODIFIERS[bit])
            .collect();
        write!(out, "{}", held.join("+"))
    }
}

impl KeyPress {
    /// Reads a key, in any letter case.
    pub fn parse(source: &str) -> Result<Self, KeyPressError> {
        let source = source.trim();
        let last_plus = source.strip_suffix('+').unwrap_or(source).rfind('+');
        let (held, name) =
            last_plus.map_or(("", source), |at| (&source[..at], source[at + 1..].trim()));
        let modifiers = Modifiers::parse(held)?;
        let name = match name.chars().count() {
            1 if modifiers.is_command() => name.to_ascii_uppercase(),
            1 => name.to_owned(),
            _ => known(name, NAMED.split(' '))?.to_owned(),
        };
        Ok(Self { modifiers, name })
    }

    /// Whether it is this key with no modifier.
    pub fn is(&self, name: &str) -> bool {
        self.modifiers.0 == 0 && self.name == name
    }
}

impl fmt::Display for KeyPress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{}{}{}",
            self.modifiers,
            if self.modifiers.0 == 0 { "" } else { "+" },
            self.name
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_read_in_any_case_and_by_common_aliases() {
        for (written, read) in [
            ("ctrl + s", "Control+S"),
            ("ESC", "Escape"),
            ("shift+ctrl+tab", "Control+Shift+Tab"),
            ("Control++", "Control++"),
            ("+", "+"),
        ] {
            assert_eq!(KeyPress::parse(written).unwrap().to_string(), read);
        }
        assert!(
            KeyPress::parse("Entre")
                .unwrap_err()
                .to_string()
                .contains("`Enter`")
        );
    }
}
