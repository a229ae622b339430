//! Key presses and text, as the protocol's commands.

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, InsertTextParams,
};
use chromiumoxide::keys::USKEYBOARD_LAYOUT;

use super::send::InputCommand;
use crate::domain::routine::{KeyPress, Modifiers};

/// A key going down and up. Any character works, whether a US keyboard has it or not.
pub fn press(KeyPress { modifiers, name }: &KeyPress) -> Vec<InputCommand> {
    let is_plain_shortcut = name.len() == 1 && modifiers.is_command() && !modifiers.shifts();
    let name = match name.as_str() {
        "Space" => " ".to_owned(),
        letter if is_plain_shortcut => letter.to_ascii_lowercase(),
        other => other.to_owned(),
    };
    let on_keyboard = USKEYBOARD_LAYOUT
        .iter()
        .filter(|known| known.key == name)
        .min_by_key(|known| known.code.starts_with("Numpad"));

    let event = |kind| DispatchKeyEventParams {
        modifiers: Some(modifiers.0.into()),
        key: Some(name.clone()),
        code: on_keyboard.map(|known| known.code.to_owned()),
        windows_virtual_key_code: on_keyboard.map(|known| known.key_code),
        ..DispatchKeyEventParams::new(kind)
    };
    let text = typed_text(&name, *modifiers);
    let kind = match text {
        Some(_) => DispatchKeyEventType::KeyDown,
        None => DispatchKeyEventType::RawKeyDown,
    };
    let down = DispatchKeyEventParams {
        unmodified_text: text.clone(),
        text,
        commands: editing_command(&name, *modifiers).map(|command| vec![command.to_owned()]),
        ..event(kind)
    };

    vec![
        InputCommand::new(down),
        InputCommand::new(event(DispatchKeyEventType::KeyUp)),
    ]
}

fn typed_text(name: &str, modifiers: Modifiers) -> Option<String> {
    if modifiers.is_command() {
        None
    } else if name == "Enter" {
        Some("\r".to_owned())
    } else {
        (name.chars().count() == 1).then(|| name.to_owned())
    }
}

/// On macOS the system's menus carry out editing shortcuts, and the protocol passes them by.
fn editing_command(name: &str, modifiers: Modifiers) -> Option<&'static str> {
    if !cfg!(target_os = "macos") || modifiers != shortcut_modifier() {
        return None;
    }
    match name {
        "a" => Some("selectAll"),
        "c" => Some("copy"),
        "x" => Some("cut"),
        "v" => Some("paste"),
        "z" => Some("undo"),
        _ => None,
    }
}

fn shortcut_modifier() -> Modifiers {
    Modifiers::parse(if cfg!(target_os = "macos") {
        "Meta"
    } else {
        "Control"
    })
    .unwrap_or_default()
}

pub fn named(name: &str) -> Vec<InputCommand> {
    press(&KeyPress {
        modifiers: Modifiers(0),
        name: name.to_owned(),
    })
}

pub fn select_all() -> Vec<InputCommand> {
    press(&KeyPress {
        modifiers: shortcut_modifier(),
        name: "A".into(),
    })
}

/// Text with no key events, as an input method enters it.
pub fn insert(text: &str) -> Vec<InputCommand> {
    if text.is_empty() {
        return Vec::new();
    }
    vec![InputCommand::new(InsertTextParams::new(text))]
}

/// One character. A control character is inserted, so that a value never presses Enter or Tab.
pub fn character(letter: char) -> Vec<InputCommand> {
    let text = letter.to_string();
    if letter.is_control() || letter.len_utf16() > 1 {
        insert(&text)
    } else {
        named(&text)
    }
}

/// Replaces the selection with a text. Only its last character is pressed, for pages that watch
/// for key events.
pub fn replace_selection(text: &str) -> Vec<InputCommand> {
    match text.char_indices().last() {
        Some((start, last)) => [insert(&text[..start]), character(last)].concat(),
        None => named("Delete"),
    }
}
