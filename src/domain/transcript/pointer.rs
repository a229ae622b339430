//! Pointer input. Every press is drafted as a click at once. The page reports later if it turned
//! out to be a double click, a long press, a drag or a selection of text.

use super::draft::Intent;
use super::drafts::Drafts;
use super::event::Context;
use crate::domain::element::{Description, Element, Fingerprint, Kind, TextPlace, naming};
use crate::domain::routine::{Click, Gesture, Modifiers, Offset};

// The values of `MouseEvent.button`.
const LEFT_BUTTON: u8 = 0;
const MIDDLE_BUTTON: u8 = 1;
const RIGHT_BUTTON: u8 = 2;

/// A middle click opens a link in a new tab, as a click with this modifier does.
const NEW_TAB_MODIFIER: &str = if cfg!(target_os = "macos") {
    "Meta"
} else {
    "Control"
};

/// A picture that is no larger than this, in pixels, is an icon.
const LARGEST_ICON_WIDTH: i32 = 80;
const LARGEST_ICON_HEIGHT: i32 = 60;

/// A shape of a drawing is one thing, wherever it is pressed.
const SHAPES: &str = "rect circle ellipse path polygon polyline line image use";

/// A pointer button going down.
pub struct Press {
    pub button: u8,
    pub modifiers: Vec<String>,
    pub at: Offset,
    /// Whether the target is a rich-text or code editor, where a press places the caret.
    pub in_editor: bool,
    /// Whether the target is a key of an on-screen pad.
    pub on_keypad: bool,
    /// CSS for the part of the target that was pressed, if that matters.
    pub part: String,
    pub caret: Option<TextPlace>,
}

impl Press {
    fn gesture_on(&self, element: &Element) -> Gesture {
        let click = match self.button {
            RIGHT_BUTTON => Click::Right,
            _ => Click::Single,
        };
        let modifiers = match self.button {
            MIDDLE_BUTTON => Modifiers::parse(NEW_TAB_MODIFIER),
            _ => Modifiers::parse(&self.modifiers.join("+")),
        };
        let point = is_surface(element).then_some(self.at);
        Gesture::Click(click, modifiers.unwrap_or_default(), point)
    }
}

/// Whether it matters where the element is clicked, as on a map or a drawing.
fn is_surface(element: &Element) -> bool {
    let [.., width, height] = element.rect;
    let is_picture = matches!(element.role.as_str(), "canvas" | "img" | "element");
    let is_shape = SHAPES.split(' ').any(|tag| tag == element.tag);
    is_picture && !is_shape && width > LARGEST_ICON_WIDTH && height > LARGEST_ICON_HEIGHT
}

fn is_native_field(element: &Element) -> bool {
    match element.tag.as_str() {
        "input" | "textarea" => element.kind() == Kind::Text,
        "select" => true,
        _ => false,
    }
}

pub fn pressed(drafts: &mut Drafts, target: &Description, press: &Press, context: &Context) {
    let element = &target.element;
    let draft = drafts.add_on(target, press.gesture_on(element), context);
    draft.pressed_at = Some(press.at);
    draft.may_spell_secret = press.on_keypad;

    if press.button == LEFT_BUTTON && is_native_field(element) && !press.in_editor {
        draft.intent = Intent::Focus;
    }

    let point_matters = press.in_editor || element.role == "slider";
    if let Some(fingerprint) = draft.fingerprint_mut() {
        fingerprint.at = point_matters.then_some(press.at);
        fingerprint.manner.pressed = Some(press.at);
        fingerprint.part.clone_from(&press.part);
        fingerprint.caret.clone_from(&press.caret);
    }
}

/// Replaces the clicks in a native list, and the choice that the first of them made, with a double
/// click on the option. A page gives that a meaning of its own, such as moving it to another list.
pub fn doubled_on_option(drafts: &mut Drafts, option: &Description, context: &Context) {
    let list = drafts.list.last().map(|last| last.node);
    // The second click, and then the first or its choice.
    for _ in 0..2 {
        drafts
            .list
            .pop_if(|last| Some(last.node) == list && !last.had_consequence());
    }
    let double_click = Gesture::Click(Click::Double, Modifiers::NONE, None);
    drafts.add_on(option, double_click, context);
}

/// Merges the last two clicks into a double click.
pub fn doubled(drafts: &mut Drafts) {
    let [.., first, second] = drafts.list.as_mut_slice() else {
        return;
    };
    let Some(&Gesture::Click(Click::Single, modifiers, point)) = first.step.gesture() else {
        return;
    };

    // Two quick clicks that each do something, as on "next month", stay two clicks. On a row, the
    // first may fetch something as it selects, and the pair still means "open".
    let element = first.step.fingerprint().map(|known| &known.element);
    let is_toggle = element.is_some_and(|element| element.kind() == Kind::Toggle);
    let is_button = element.is_some_and(|element| matches!(&*element.role, "button" | "link"));
    let has_left = first.effect.loads || first.effect.opens_tab;
    if is_toggle || has_left || (is_button && first.had_consequence()) {
        return;
    }

    // A double click into a field may still be no more than a way to reach it.
    let intent = first.intent;
    first.revise(
        Gesture::Click(Click::Double, modifiers, point),
        second.input_at_ms,
    );
    first.intent = intent;
    drafts.list.pop();
}

/// Moves the last press to the line of its editor that it came to.
pub fn chose_line(drafts: &mut Drafts, at: Offset, caret: Option<TextPlace>) {
    if let Some(last) = drafts.list.last_mut()
        && last.is_pointer_press()
        && let Some(fingerprint) = last.fingerprint_mut()
    {
        fingerprint.at = Some(at);
        fingerprint.manner.pressed = Some(at);
        fingerprint.caret = caret;
    }
}

/// Notes how long the last press was held down.
pub fn held(drafts: &mut Drafts, ms: u64) {
    if let Some(last) = drafts.list.last_mut()
        && last.is_pointer_press()
        && last.intent == Intent::Act
        && let Some(fingerprint) = last.fingerprint_mut()
    {
        fingerprint.held_ms = ms;
    }
}

/// Turns the last press into a drag to the point `at` in `destination`.
pub fn dragged(drafts: &mut Drafts, destination: &Description, at: Offset, context: &Context) {
    let Some(last) = drafts
        .list
        .last_mut()
        .filter(|last| last.is_pointer_press())
    else {
        return;
    };

    // As with a click, the starting point is written in the step only on a surface.
    let start = match last.step.gesture() {
        Some(Gesture::Click(_, _, Some(_))) => last.pressed_at,
        _ => None,
    };
    // A stroke that ends on its own surface may have added layers to that. A replay looks for the
    // destination before the stroke, so it is described as it was at the press.
    let stays = last.is_on(destination, context) && last.step.within.is_none();
    let own = last.step.target().zip(last.step.fingerprint());
    let (to, fingerprint) = match own.filter(|_| stays) {
        Some((target, fingerprint)) => (target.clone(), fingerprint.clone()),
        None => (
            naming::name(destination).target,
            Fingerprint::new(destination, false),
        ),
    };
    last.revise(Gesture::Drag(start, to, Some(at)), context.at_ms);

    if let Some(evidence) = &mut last.step.evidence {
        evidence.to = Some(fingerprint);
        if let Some(fingerprint) = &mut evidence.fingerprint {
            fingerprint.at = last.pressed_at;
        }
    }
}

/// Drops the last press, which only selected text.
pub fn selected_text(drafts: &mut Drafts) {
    drafts
        .list
        .pop_if(|last| last.is_pointer_press() && !last.had_consequence());
}
