//! When a step is done as the person did it.
//!
//! A step is tidy: it sets a value or presses an element's middle, which is fast and outlasts a
//! redesign. Some pages need the clicks and keys that led there. The fingerprint keeps those, and
//! they are used once the tidy way has plainly not worked and nothing has been sent.

use crate::domain::element::Manner;
use crate::domain::report::{Failure, FailureKind};
use crate::domain::routine::{Click, Gesture, Modifiers, Step};

pub const NOTE: &str = "the quick way had no effect, so it was done as you did it";

/// How the person did a step, if that differs from the tidy way.
pub fn manner_of(step: &Step) -> Option<&Manner> {
    let fingerprint = step.fingerprint()?;
    let has_other_way = match step.gesture()? {
        // A page may keep a write to itself for any time, and a canvas changes unseen.
        Gesture::Click(Click::Single, Modifiers::NONE, _) => {
            fingerprint.held_ms == 0 && !step.is_changing() && fingerprint.element.tag != "canvas"
        }
        Gesture::Fill(_) => step.secrets().is_empty() && fingerprint.element.tag != "select",
        Gesture::Select(labels) => labels.len() == 1 && fingerprint.element.tag == "select",
        _ => false,
    };
    (has_other_way && fingerprint.manner != Manner::default()).then_some(&fingerprint.manner)
}

/// Whether a step's target may be missing because the value before it was entered the tidy way.
/// Where the recording has something to wait for after that value, this has been ruled out already.
pub fn may_have_caused(previous: &Step, step: &Step, failure: &Failure) -> bool {
    let lacks_target = matches!(
        failure.kind,
        FailureKind::TargetGone | FailureKind::TargetBlocked
    );
    let only_redrew = previous.effect().is_some_and(|effect| {
        effect.redraws && effect.see.is_empty() && effect.requests.is_empty() && !effect.loads
    });
    let is_entry = !previous.triggers() && !previous.is_changing() && manner_of(previous).is_some();

    lacks_target && is_entry && only_redrew && step.within.is_none()
}

/// Whether a key was meant for a cell's editor that the page has closed, as it does when it draws
/// itself afresh. A cell can be given the same value twice with no harm.
pub fn lost_its_editor(opener: &Step, entry: &Step, step: &Step, failure: &Failure) -> bool {
    let is_cell = opener.fingerprint().is_some_and(|known| {
        let is_figure = known.element.role == "text"
            && known.element.label.contains(char::is_numeric)
            && !known.element.label.contains(char::is_alphabetic);
        is_figure || matches!(known.element.role.as_str(), "cell" | "gridcell")
    });
    let opened_editor = opener
        .effect()
        .zip(entry.target())
        .is_some_and(|(effect, editor)| effect.see == editor.to_string());
    let is_entry = matches!(entry.gesture(), Some(Gesture::Fill(_))) && !entry.is_changing();

    failure.kind == FailureKind::TargetGone
        && step.target() == entry.target()
        && is_entry
        && is_cell
        && opened_editor
        && opener.within.is_some()
        && !opener.is_changing()
}
