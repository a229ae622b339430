//! Key presses and text, as the protocol's commands.

use serde_json::json;

use super::send::InputCommand;
use super::us_layout;
use crate::domain::routine::{KeyPress, Modifiers};

/// A key going down and up. Any character works, whether a US keyboard has it or not.
pub fn press(KeyPress { modifiers, name }: &KeyPress) -> Vec<InputCommand> {
    let is_plain_shortcut = name.len() == 1 && modifiers.is_command() && !modifiers.shifts();
    let name = match name.as_str() {
        "Space" => " ".to_owned(),
        letter if is_plain_shortcut => letter.to_ascii_lowercase(),
        other => other.to_owned(),
    };
    let mut up = json!({ "type": "keyUp", "modifiers": modifiers.0, "key": name });
    if let Some(key) = us_layout::key_for(&name) {
        up["code"] = key.code.into();
        up["windowsVirtualKeyCode"] = key.number.into();
    }

    let mut down = up.clone();
    down["type"] = "rawKeyDown".into();
    if let Some(text) = typed_text(&name, *modifiers) {
        down["type"] = "keyDown".into();
        down["unmodifiedText"] = text.as_str().into();
        down["text"] = text.into();
    }
    if let Some(command) = editing_command(&name, *modifiers) {
        down["commands"] = json!([command]);
    }

    let method = "Input.dispatchKeyEvent";
    [down, up]
        .map(|params| InputCommand { method, params })
        .into()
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
    vec![InputCommand {
        method: "Input.insertText",
        params: json!({ "text": text }),
    }]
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
