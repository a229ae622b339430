//! Key presses, secrets, and typing in an editor. An editor has no value that could be set again,
//! so it is recorded by the text that was typed.

use super::copies;
use super::doubts::Doubt;
use super::draft::Intent;
use super::drafts::Drafts;
use super::event::Context;
use super::variables::{SecretPurpose, Variables};
use crate::domain::element::Description;
use crate::domain::routine::{Action, Gesture, KeyPress, Part, Step, Target, Template};

/// These work the browser and not the page. Any navigation that follows is recorded by itself.
const BROWSER_SHORTCUTS: [&str; 8] = [
    "Control+R",
    "Meta+R",
    "Control+L",
    "Meta+L",
    "Alt+ArrowLeft",
    "Alt+ArrowRight",
    "Control+T",
    "Control+W",
];

/// A key press that is not part of filling a field.
pub struct Key {
    pub name: String,
    /// Whether Tab does more there than move the focus.
    pub tab_acts: bool,
    /// The suggestion that was active, if any.
    pub picks: String,
}

/// All that a step needs to know about a secret field's value.
#[derive(Clone, Copy)]
pub struct SecretValue {
    pub purpose: SecretPurpose,
    pub empty: bool,
}

/// Adds a key press. Returns something to tell the person, if there is anything.
pub fn pressed(
    drafts: &mut Drafts,
    target: Option<&Description>,
    key: &Key,
    context: &Context,
) -> Option<&'static str> {
    let Ok(key_press) = KeyPress::parse(&key.name) else {
        return Some("That key can't be recorded.");
    };
    if is_browser_shortcut(&key_press) {
        return None;
    }

    let moves_focus = key_press.name == "Tab" && !key.tab_acts;
    let in_select = target.is_some_and(|target| target.element.tag == "select");
    let draft = match target {
        Some(target) => drafts.add_on(target, Gesture::Press(key_press), context),
        None => {
            let step = Step {
                frame: context.frame.clone(),
                ..Step::new(Action::Press(key_press))
            };
            drafts.add(step, context.at_ms, context.tab)
        }
    };

    if !key.picks.is_empty() {
        draft.step.picks = Some(Target::named("option", &key.picks));
    }
    if moves_focus || in_select {
        draft.intent = Intent::Focus;
    }
    None
}

fn is_browser_shortcut(key_press: &KeyPress) -> bool {
    key_press.name == "F5"
        || key_press.name == "F12"
        || BROWSER_SHORTCUTS.contains(&key_press.to_string().as_str())
}

/// Drops the Enter just pressed. The line break that it made is part of the field's value.
pub fn broke_line(drafts: &mut Drafts) {
    drafts.list.pop_if(|last| match last.step.gesture() {
        Some(Gesture::Press(key_press)) => key_press.name == "Enter",
        _ => false,
    });
}

/// Keeps the Tab just pressed.
pub fn tab_taken(drafts: &mut Drafts) {
    if let Some(last) = drafts.list.last_mut().filter(|last| last.is_tab()) {
        last.intent = Intent::Act;
    }
}

pub fn filled_secret(
    drafts: &mut Drafts,
    variables: &Variables,
    target: &Description,
    value: SecretValue,
    context: &Context,
) {
    // A code that is spread over boxes is one step, on the first box.
    if value.purpose == SecretPurpose::CodeBoxes
        && let Some(index) = code_being_entered(drafts)
    {
        drafts.list.truncate(index + 1);
        drafts.list[index].input_at_ms = context.at_ms;
        return;
    }

    let name_so_far = drafts
        .last_on(target, context)
        .and_then(|last| last.step.secrets().first().map(ToString::to_string));
    let name =
        name_so_far.unwrap_or_else(|| variables.secret_name(target, value.purpose, drafts.steps()));
    let template = if value.empty {
        Template::default()
    } else {
        Template::of(Part::Secret(name))
    };

    let draft = drafts.set_value(target, Gesture::Fill(template), context);
    draft.secret_purpose = value.purpose;
}

/// The index of the draft for a code's first box, if only the focus has moved since.
fn code_being_entered(drafts: &Drafts) -> Option<usize> {
    let index = drafts
        .list
        .iter()
        .rposition(|draft| draft.intent == Intent::Act)?;
    (drafts.list[index].secret_purpose == SecretPurpose::CodeBoxes).then_some(index)
}

/// Adds to the text that is being typed in this editor, or starts a new step.
pub fn typed_in_editor(drafts: &mut Drafts, target: &Description, text: &str, context: &Context) {
    if let Some(last) = drafts.last_on(target, context)
        && let Some(Gesture::Type(typed)) = last.step.gesture()
        && let Some(so_far) = typed.as_text()
    {
        let all = Template::text(&format!("{so_far}{text}"));
        last.revise(Gesture::Type(all), context.at_ms);
    } else {
        drafts.add_on(target, Gesture::Type(Template::text(text)), context);
    }
}

/// Text that was copied during the recording is typed from its variable, and other text as it is.
pub fn pasted_in_editor(drafts: &mut Drafts, target: &Description, text: &str, context: &Context) {
    if let Some(template) = copies::with_variable(drafts, text, text.trim()) {
        drafts.add_on(target, Gesture::Type(template), context);
    } else {
        typed_in_editor(drafts, target, text, context);
        if let Some(last) = drafts.list.last_mut() {
            last.doubt_if(true, Doubt::PastedFromOutside);
        }
    }
}
