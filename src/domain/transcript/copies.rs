//! Text that is copied from a page and pasted becomes a `read` and a variable, since it will
//! differ on another day.

use regex_lite::Regex;

use super::draft::Draft;
use super::drafts::Drafts;
use super::event::Context;
use super::variables::Variables;
use crate::domain::element::Description;
use crate::domain::routine::{Action, Gesture, Part, Reading, Template};
use crate::domain::words;

const SELECT_AND_COPY_SHORTCUTS: [&str; 4] = ["control+a", "control+c", "meta+a", "meta+c"];
pub const PASTE: &str = if cfg!(target_os = "macos") {
    "Meta+V"
} else {
    "Control+V"
};

/// Replaces the gestures that selected and copied `text` with a `read`. `whole` is all the
/// element's text.
pub fn copied(
    drafts: &mut Drafts,
    variables: &Variables,
    target: &Description,
    text: String,
    whole: &str,
    context: &Context,
) {
    drafts.unseen_copy = None;
    let Some(mut reading) = reading_of(&text, whole) else {
        return;
    };

    let last_kept = drafts
        .list
        .iter()
        .rposition(|draft| !only_selected(draft, target, context));
    drafts.list.truncate(last_kept.map_or(0, |index| index + 1));

    reading.name = variables.unused_name(&target.element, "copied", drafts.steps());
    let draft = drafts.add_on(target, Gesture::Read(reading), context);
    draft.copied_text = Some(text);
}

/// Adds a `read` of what a Copy button has copied, if the page shows it.
pub fn copied_by_page(
    drafts: &mut Drafts,
    variables: &Variables,
    source: Option<&Description>,
    text: String,
    whole: &str,
    context: &Context,
) {
    let Some((source, mut reading)) = source.zip(reading_of(&text, whole)) else {
        drafts.unseen_copy = Some(text);
        return;
    };
    drafts.unseen_copy = None;

    // The button may put "Copied" in the value's place, so the value is read first, unless the
    // click had to fetch it.
    let click = drafts
        .list
        .pop_if(|last| last.is_pointer_press() && !last.had_consequence());
    reading.name = variables.unused_name(&source.element, "copied", drafts.steps());
    drafts
        .add_on(source, Gesture::Read(reading), context)
        .copied_text = Some(text);
    drafts.list.extend(click);
}

/// Whether the page copied this text last, and does not show it.
pub fn is_unseen(drafts: &Drafts, pasted: &str) -> bool {
    drafts.unseen_copy.as_deref() == Some(pasted)
}

/// How to read `text` out of an element that says `whole`.
fn reading_of(text: &str, whole: &str) -> Option<Reading> {
    let mut reading = Reading::default();
    if text != whole {
        reading.pattern = Some(pattern_for(text, whole)?);
    }
    Some(reading)
}

/// `value` with a variable in place of `pasted`, if that is the last text that was copied.
pub fn with_variable(drafts: &Drafts, value: &str, pasted: &str) -> Option<Template> {
    let copied = drafts.list.iter().rev().find_map(Draft::copied)?;
    if copied.value != pasted {
        return None;
    }

    let template = Template::abstracting(value, &copied.name, &copied.value);
    if template.as_text().is_none() {
        return Some(template);
    }

    // An input mask may have changed the punctuation.
    let is_reformatted = words::squash(value) == words::squash(&copied.value);
    is_reformatted.then(|| Template::of(Part::Variable(copied.name)))
}

/// Whether a draft did nothing but select or copy text in this element.
fn only_selected(draft: &Draft, target: &Description, context: &Context) -> bool {
    let selects = match &draft.step.action {
        Action::Press(key_press) | Action::On(_, Gesture::Press(key_press)) => {
            SELECT_AND_COPY_SHORTCUTS.contains(&key_press.to_string().to_lowercase().as_str())
        }
        Action::On(_, Gesture::Caret(_)) => draft.is_on(target, context),
        _ => draft.is_pointer_press() && draft.is_on(target, context) && !draft.effect.redraws,
    };
    selects && !draft.had_consequence()
}

/// A regular expression that captures `text`, if that stands exactly once in `whole`. It allows
/// the numbers around it to change too.
fn pattern_for(text: &str, whole: &str) -> Option<String> {
    let (before, after) = whole.split_once(text)?;
    if after.contains(text) {
        return None;
    }

    let digits = Regex::new(r"\d+").ok()?;
    let with_any_numbers = |side: &str| {
        let literal = regex_lite::escape(side);
        digits.replace_all(&literal, r"\d+").into_owned()
    };
    Some(format!(
        "^{}(.+?){}$",
        with_any_numbers(before),
        with_any_numbers(after)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_of_a_text_is_found_again_between_other_numbers() {
        let pattern = pattern_for("A-17", "Order A-17 (2 items).").unwrap();

        let found = Regex::new(&pattern)
            .unwrap()
            .captures("Order B-204 (11 items).");

        assert_eq!(&found.unwrap()[1], "B-204");
    }

    #[test]
    fn a_part_that_stands_twice_has_no_pattern() {
        assert_eq!(pattern_for("7", "7 of 7"), None);
    }
}
