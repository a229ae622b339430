//! Selections of a page's own words. People also select what they are only reading, and some pages
//! read every selection, so one is kept only if something came of it.

use super::draft::{Draft, Selection};
use super::drafts::Drafts;
use super::event::Context;
use crate::domain::element::{Description, TextPlace};
use crate::domain::routine::{Caret, Click, Gesture};
use crate::domain::secrets::KnownSecrets;
use crate::domain::words::fold;

/// Adds a step for a dragged selection, before any gesture that had the page read it.
pub fn used<'a>(
    drafts: &'a mut Drafts,
    target: &Description,
    words: String,
    ms_ago: u64,
    context: &Context,
) -> &'a mut Draft {
    let selected_at_ms = context.at_ms.saturating_sub(ms_ago);
    let was_asked_for = drafts.triggers_since(selected_at_ms) > 0;
    let gesture = Gesture::Caret(Caret::Over(words.clone()));

    let draft = drafts.add_earlier(target, gesture, selected_at_ms, context);
    draft.selection = Some(Selection {
        words,
        was_asked_for,
        place: None,
    });
    draft
}

/// Notes the word that the last double click selected. The page may read it at once, or at the
/// click that follows.
pub fn used_word(drafts: &mut Drafts, word: String, place: TextPlace) {
    for (back, draft) in drafts.list.iter_mut().rev().take(2).enumerate() {
        if matches!(
            draft.step.gesture(),
            Some(Gesture::Click(Click::Double, ..))
        ) {
            draft.selection = Some(Selection {
                words: word,
                was_asked_for: back > 0,
                place: Some(place),
            });
            return;
        }
    }
}

/// Drops each dragged selection that came to nothing, and ties a double click to its word where
/// that mattered.
pub fn settled(drafts: &[Draft], secrets: &KnownSecrets) -> Vec<Draft> {
    let mut kept = Vec::new();
    for (index, draft) in drafts.iter().enumerate() {
        let mut draft = draft.clone();
        let Some(selection) = draft.selection.take() else {
            kept.push(draft);
            continue;
        };

        // A secret that the page shows is selected to be taken to a field.
        let is_secret = secrets.is_in(&selection.words);
        let is_used = selection.was_asked_for || is_sent(&selection.words, &drafts[index..]);
        if selection.place.is_some() {
            if let Some(fingerprint) = draft.fingerprint_mut().filter(|_| is_used && !is_secret) {
                fingerprint.caret = selection.place;
            }
            kept.push(draft);
            continue;
        }

        let has_effect = draft.effect.redraws || draft.had_consequence();
        if (!is_secret && (is_used || has_effect)) || draft.ends_loop {
            kept.push(draft);
        }
    }
    kept
}

/// Whether a write of these drafts has the words, and the person has not entered them.
fn is_sent(words: &str, drafts: &[Draft]) -> bool {
    let words = fold(words);
    let has_them = |text: &str| fold(text).contains(&words);

    let mut entries = drafts.iter().flat_map(|draft| draft.step.entries());
    let writes = drafts.iter().flat_map(|draft| &draft.writes);
    let mut fields = writes.flat_map(|write| &write.exchange.write.fields);
    fields.any(|field| has_them(&field.value))
        && !entries.any(|entry| entry.as_text().is_some_and(has_them))
}
