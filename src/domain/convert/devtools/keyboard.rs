//! Turns the Recorder's `keyDown` and `keyUp` steps into key presses, and back.

use serde_json::{Value, json};

use crate::domain::json::TextFields;
use crate::domain::routine::{KeyPress, KeyPressError, Modifiers};

/// Besides characters, what is pressed in the course of typing a field's text.
const EDITING_NAMES: [&str; 8] = [
    "Backspace",
    "Delete",
    "ArrowLeft",
    "ArrowRight",
    "Home",
    "End",
    "CapsLock",
    "Dead",
];

/// The letters of the shortcuts for select all, copy, paste, cut, undo and redo.
const EDITING_SHORTCUTS: &str = "acvxzy";

/// The state of the keyboard while a file is read.
#[derive(Default)]
pub struct Keyboard {
    /// The names of the modifiers that are down.
    held: Vec<String>,
}

impl Keyboard {
    pub fn modifiers(&self) -> Modifiers {
        Modifiers::parse(&self.held.join("+")).unwrap_or_default()
    }

    /// Follows the `keyDown` or `keyUp` at `index`, and gives its key press if it needs a step.
    pub fn read(
        &mut self,
        steps: &[Value],
        index: usize,
    ) -> Result<Option<KeyPress>, KeyPressError> {
        let name = steps[index].text("key");
        let is_down = steps[index]["type"] == "keyDown";

        if Modifiers::NAMES.contains(&name) {
            self.held.retain(|held| held != name);
            if is_down {
                self.held.push(name.to_owned());
            }
            return Ok(None);
        }

        // A `change` has the field's whole value, so the typing around it needs no steps.
        if !is_down || (self.only_edits_text(name) && is_beside_change(steps, index)) {
            return Ok(None);
        }

        let mut names: Vec<&str> = self.held.iter().map(String::as_str).collect();
        names.push(if name == " " { "Space" } else { name });
        KeyPress::parse(&names.join("+")).map(Some)
    }

    /// Whether pressing `name` now does nothing but edit a field's text.
    fn only_edits_text(&self, name: &str) -> bool {
        let edits = name.chars().count() == 1 || EDITING_NAMES.contains(&name);
        let holds_command = self
            .held
            .iter()
            .any(|held| held == "Control" || held == "Meta");
        let is_pages_shortcut =
            holds_command && name.len() == 1 && !EDITING_SHORTCUTS.contains(&name.to_lowercase());

        edits && !is_pages_shortcut
    }
}

/// Whether the run of typing that the step at `index` is in starts or ends at a `change`.
fn is_beside_change(steps: &[Value], index: usize) -> bool {
    let ends_typing = |step: &&Value| {
        let leaves_field = matches!(step.text("key"), "Enter" | "Tab" | "Escape");
        !step.text("type").starts_with("key") || leaves_field
    };
    let before = steps[..index].iter().rfind(ends_typing);
    let after = steps[index..].iter().find(ends_typing);

    [before, after]
        .into_iter()
        .flatten()
        .any(|step| step["type"] == "change")
}

/// The Recorder's steps for one key press: everything goes down, and comes up in reverse order.
pub fn press_steps(modifiers: Modifiers, name: &str) -> Vec<Value> {
    let mut names = modifiers.held_names();
    names.push(name);

    let downs = names
        .iter()
        .map(|name| json!({ "type": "keyDown", "key": name }));
    let ups = names
        .iter()
        .rev()
        .map(|name| json!({ "type": "keyUp", "key": name }));
    downs.chain(ups).collect()
}
