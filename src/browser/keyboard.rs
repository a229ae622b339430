//! Key presses and text, as the protocol's commands.

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, InsertTextParams,
};
use chromiumoxide::keys::USKEYBOARD_LAYOUT;
use chromiumoxide::types::Command;
use serde_json::{Value, json};

use crate::domain::routine::{KeyPress, Modifiers};

/// A command that is ready to be sent.
pub type Prepared = (String, Value);

pub fn prepared(command: impl Command) -> Prepared {
    (command.identifier().into_owned(), json!(command))
}

/// A key going down and up. Any character works, whether a US keyboard has it or not.
pub fn press(KeyPress { modifiers, name }: &KeyPress) -> Vec<Prepared> {
    let name = match name.as_str() {
        "Space" => " ".to_owned(),
        letter if letter.len() == 1 && modifiers.is_command() && !modifiers.shifts() => {
            letter.to_ascii_lowercase()
        }
        other => other.to_owned(),
    };
    let known = USKEYBOARD_LAYOUT
        .iter()
        .filter(|known| known.key == name)
        .min_by_key(|known| known.code.starts_with("Numpad"));
    let text = match name.as_str() {
        _ if modifiers.is_command() => None,
        "Enter" => Some("\r".to_owned()),
        _ => Some(name.clone()).filter(|name| name.chars().count() == 1),
    };
    let event = |kind| DispatchKeyEventParams {
        modifiers: Some(modifiers.0.into()),
        key: Some(name.clone()),
        code: known.map(|known| known.code.to_owned()),
        windows_virtual_key_code: known.map(|known| known.key_code),
        ..DispatchKeyEventParams::new(kind)
    };
    // On macOS the system's menus carry out editing shortcuts, and the protocol passes them by.
    let editing = [
        ("a", "selectAll"),
        ("c", "copy"),
        ("x", "cut"),
        ("v", "paste"),
        ("z", "undo"),
    ];
    let commands = editing
        .iter()
        .find(|(letter, _)| *letter == name && *modifiers == command_key())
        .map(|(_, command)| vec![(*command).to_owned()]);
    let kind = if text.is_some() {
        DispatchKeyEventType::KeyDown
    } else {
        DispatchKeyEventType::RawKeyDown
    };
    let down = DispatchKeyEventParams {
        unmodified_text: text.clone(),
        text,
        commands: commands.filter(|_| cfg!(target_os = "macos")),
        ..event(kind)
    };
    vec![prepared(down), prepared(event(DispatchKeyEventType::KeyUp))]
}

fn command_key() -> Modifiers {
    Modifiers::parse(if cfg!(target_os = "macos") {
        "Meta"
    } else {
        "Control"
    })
    .unwrap_or_default()
}

pub fn named(name: &str) -> Vec<Prepared> {
    press(&KeyPress {
        modifiers: Modifiers(0),
        name: name.to_owned(),
    })
}

pub fn select_all() -> Vec<Prepared> {
    press(&KeyPress {
        modifiers: command_key(),
        name: "A".into(),
    })
}

pub fn insert(text: &str) -> Vec<Prepared> {
    if text.is_empty() {
        Vec::new()
    } else {
        vec![prepared(InsertTextParams::new(text))]
    }
}

/// One character by its own key. A control character is inserted, so that a value never presses Enter or Tab.
pub fn character(letter: char) -> Vec<Prepared> {
    let text = letter.to_string();
    if letter.is_control() || letter.len_utf16() > 1 {
        insert(&text)
    } else {
        named(&text)
    }
}

/// Text at once, but for its last character: pages that watch for keys need to see one.
pub fn quickly(text: &str) -> Vec<Prepared> {
    match text.char_indices().last() {
        Some((at, last)) => [insert(&text[..at]), character(last)].concat(),
        None => named("Delete"),
    }
}
