//! A native field is recorded by the value that it reaches, unless the person only added to what
//! it held. That text may have changed by the next run, and must not be lost.

use super::copies;
use super::doubts::Doubt;
use super::drafts::Drafts;
use super::event::Context;
use crate::domain::element::Description;
use crate::domain::routine::{Caret, Gesture, KeyPress, Template};
use crate::domain::words;

/// An input mask adds no more letters and digits of its own than a country code has.
const MOST_ADDED_BY_MASK: usize = 3;

/// A place inside a text is known by about this many characters before it.
const CHARACTERS_OF_PLACE: usize = 30;

/// What a field holds, and how that got there.
pub struct FieldValue {
    pub shown: String,
    /// What it held before, unless that has been typed over.
    pub original: String,
    /// Whether any of it was typed with keys.
    pub keyed: bool,
    /// Whether this is the first change since the person came to the field.
    pub first: bool,
    /// What the key presses alone spelled, where an input mask reshaped them.
    pub typed: Option<String>,
    /// Whether the field has an input mask.
    pub masked: bool,
    pub pasted: Option<String>,
}

impl FieldValue {
    /// What a replay should enter. A mask will add its punctuation again, so that is what was
    /// typed, as long as it accounts for what is shown.
    fn text_to_enter(&self) -> &str {
        let Some(typed) = &self.typed else {
            return &self.shown;
        };

        let shown_letters = words::squash(&self.shown);
        let typed_letters = words::squash(typed);
        let accounts_for_shown = !typed_letters.is_empty()
            && shown_letters.contains(&typed_letters)
            && shown_letters.len() - typed_letters.len() <= MOST_ADDED_BY_MASK;
        if accounts_for_shown {
            typed
        } else {
            &self.shown
        }
    }
}

pub fn filled(drafts: &mut Drafts, target: &Description, value: &FieldValue, context: &Context) {
    if value.first {
        drafts.end_typing();
    }
    let pasted = value.pasted.as_deref();
    if pasted.is_some_and(|pasted| pasted == value.shown && copies::is_unseen(drafts, pasted)) {
        return pasted_unseen(drafts, target, context);
    }

    let is_long = target.element.tag == "textarea";
    let is_own_text = has_filled(drafts, target, context);
    let addition = addition(&value.original, &value.shown, is_long)
        .or_else(|| replacement(&value.original, &value.shown).filter(|_| is_long))
        .filter(|_| !value.masked && !is_own_text && !target.element.secret);

    let shown = addition.as_ref().map_or(&*value.shown, |(added, _)| added);
    let from_copy = pasted.and_then(|pasted| copies::with_variable(drafts, shown, pasted));
    let is_from_outside = pasted.is_some() && from_copy.is_none();
    let gesture = match addition {
        Some((added, caret)) => Gesture::Add(from_copy.unwrap_or(Template::text(added)), caret),
        None => Gesture::Fill(from_copy.unwrap_or_else(|| Template::text(value.text_to_enter()))),
    };

    let is_edit = is_long && !is_own_text && value.original.len() > CHARACTERS_OF_PLACE;
    let draft = drafts.continue_value(target, gesture, context);
    draft.doubt_if(is_from_outside, Doubt::PastedFromOutside);
    draft.doubt_if(is_edit, Doubt::ReplacesText);
    if let Some(fingerprint) = draft.fingerprint_mut() {
        fingerprint.masked = value.masked;
        fingerprint.manner.keyed |= value.keyed;
    }
}

/// Puts a step for the caret's place before the gesture that had the page change the text.
pub fn rewritten(
    drafts: &mut Drafts,
    target: &Description,
    caret: Caret,
    ms_ago: u64,
    context: &Context,
) {
    let left_at_ms = context.at_ms.saturating_sub(ms_ago);
    if drafts.triggers_since(left_at_ms) > 0 && context.tab == drafts.tabs.current {
        drafts.add_earlier(target, Gesture::Caret(caret), left_at_ms, context);
    }
}

/// What a page copies without showing it can't be read, so the replay pastes too.
fn pasted_unseen(drafts: &mut Drafts, target: &Description, context: &Context) {
    drafts.set_value(target, Gesture::Fill(Template::default()), context);
    if let Ok(paste) = KeyPress::parse(copies::PASTE) {
        let draft = drafts.add_on(target, Gesture::Press(paste), context);
        draft.doubt_if(true, Doubt::PastesUnseen);
    }
}

/// Whether an earlier visit to the field has replaced its text. All that it holds is then the
/// person's own.
fn has_filled(drafts: &Drafts, target: &Description, context: &Context) -> bool {
    let mut in_document = drafts
        .list
        .iter()
        .rev()
        .take_while(|draft| !draft.effect.loads);
    in_document.any(|draft| {
        let is_fill = matches!(draft.step.gesture(), Some(Gesture::Fill(_)));
        is_fill && draft.is_on(target, context) && !draft.is_being_typed
    })
}

/// The text that was added to `original`, and where. A part of a word or number is no addition: the
/// person who turns 10 into 100 means the whole. Only in a long text can a place be in the middle.
fn addition<'a>(original: &str, value: &'a str, is_long: bool) -> Option<(&'a str, Caret)> {
    if !original.contains(char::is_alphabetic) {
        return None;
    }
    if let Some(added) = value.strip_prefix(original) {
        return (added.is_empty() || are_apart(original, added)).then_some((added, Caret::End));
    }
    if let Some(added) = value.strip_suffix(original) {
        return are_apart(added, original).then_some((added, Caret::Start));
    }

    // Where the addition begins like the text after it, several places would fit.
    let fits = |index: usize| {
        let (head, tail) = original.split_at(index);
        let added = value.strip_prefix(head)?.strip_suffix(tail)?;
        let words = last_line_of(head);
        let is_place = are_apart(head, added) && original.matches(words).count() == 1;
        (is_place && are_apart(added, tail)).then(|| (added, Caret::After(words.to_owned())))
    };
    let common = original.char_indices().zip(value.chars());
    let places: Vec<usize> = common
        .take_while(|((_, old), new)| old == new)
        .map(|((index, letter), _)| index + letter.len_utf8())
        .collect();
    let latest = places.into_iter().rev().map_while(|index| {
        let has_tail = value.ends_with(&original[index..]);
        has_tail.then_some(index)
    });
    latest.filter_map(fits).last().filter(|_| is_long)
}

/// The whole words that took the place of others in `original`, if most of it stayed as it was.
fn replacement<'a>(original: &str, value: &'a str) -> Option<(&'a str, Caret)> {
    let same = |(old, new): &(char, char)| old == new;
    let length = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
        pairs.take_while(same).map(|(old, _)| old.len_utf8()).sum()
    };
    let head = &original[..length(&mut original.chars().zip(value.chars()))];
    let mut head = without_last_word(head);
    let (old_rest, new_rest) = (&original[head.len()..], &value[head.len()..]);
    let tail = &old_rest
        [old_rest.len() - length(&mut old_rest.chars().rev().zip(new_rest.chars().rev()))..];
    let tail = tail.trim_start_matches(|letter: char| !letter.is_whitespace());

    // The word before them on their line says which of several figures, say, is meant.
    if !head.ends_with('\n') {
        head = without_last_word(head.trim_end());
    }
    // Words that stand twice take in those before them, until they are told apart.
    loop {
        let old = &original[head.len()..original.len() - tail.len()];
        if old.len() * 2 > original.len() {
            return None;
        }
        if !old.trim().is_empty() && original.matches(old).count() == 1 {
            return Some((
                &value[head.len()..value.len() - tail.len()],
                Caret::Over(old.to_owned()),
            ));
        }
        if head.is_empty() {
            return None;
        }
        head = without_last_word(head.trim_end());
    }
}

/// Whether one text ends a word where the next begins.
fn are_apart(first: &str, second: &str) -> bool {
    !(first.ends_with(char::is_alphanumeric) && second.starts_with(char::is_alphanumeric))
}

/// The last words of a text, with any line breaks after them.
fn last_line_of(text: &str) -> &str {
    let line_start = text.trim_end().rfind('\n').map_or(0, |index| index + 1);
    let line = &text[line_start..];
    let start = line.char_indices().rev().nth(CHARACTERS_OF_PLACE - 1);
    let cut = start.map_or(0, |(index, _)| index);
    &line[without_last_word(&line[..cut]).len()..]
}

/// A text up to its last white space.
fn without_last_word(text: &str) -> &str {
    text.trim_end_matches(|letter: char| !letter.is_whitespace())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_keeps_the_original_is_an_addition() {
        let after = |words: &str| Caret::After(words.to_owned());
        let cases = [
            ("Boiler", "Boiler\nLift", "\nLift", Caret::End),
            ("INV-", "INV-7", "7", Caret::End),
            ("Boiler", "Urgent: Boiler", "Urgent: ", Caret::Start),
            ("Ann\nCy", "Ann\nBo\nCy", "\nBo", after("Ann")),
            ("Süß\nLift", "Süß\nLamp\nLift", "\nLamp", after("Süß")),
        ];

        for (original, value, added, caret) in cases {
            assert_eq!(addition(original, value, true), Some((added, caret)));
        }
    }

    #[test]
    fn a_changed_word_or_number_is_none() {
        for (original, value) in [
            ("10", "100"),
            ("12.", "12.50"),
            ("Acm", "Acme"),
            ("a b", "a c"),
        ] {
            assert_eq!(addition(original, value, true), None, "{value}");
        }
    }

    #[test]
    fn a_changed_word_in_a_long_text_replaces_only_itself() {
        let original = "Ann: room 12\nBo: room 12\nCy: room 9, until May";
        let over = |words: &str| Caret::Over(words.to_owned());

        let once = original.replace("May", "June");
        assert_eq!(
            replacement(original, &once),
            Some(("until June", over("until May")))
        );
        let twice = original.replace("Bo: room 12", "Bo: room 14");
        assert_eq!(
            replacement(original, &twice),
            Some(("Bo: room 14", over("Bo: room 12")))
        );
        assert_eq!(replacement(original, "All new"), None);
    }

    #[test]
    fn a_short_field_has_no_place_in_the_middle() {
        assert_eq!(addition("Acme Ltd", "Acme Trading Ltd", false), None);
    }
}
