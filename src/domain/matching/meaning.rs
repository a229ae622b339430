//! What an element does, going by its label, or by its markup where it has none.

use crate::domain::element::Element;
use crate::domain::words::{self, lexicon::Actions};

/// The actions that an element's label names, or its markup where it has no label.
pub fn actions(element: &Element) -> Actions {
    if element.wording().contains(char::is_alphabetic) {
        return Actions::of(element.wording());
    }
    let markup: [&str; 4] = [&element.class, &element.id, &element.icon, &element.test_id];
    Actions::of(&markup.join(" "))
}

/// Whether the names, or the markup of a nameless one, say that both do the same.
pub fn is_related(old: &Element, new: &Element) -> bool {
    let old_stems = stems_of(&[&old.label, &old.text, &old.hint]);
    let new_stems = stems_of(&[&new.label, &new.text, &new.hint]);
    if is_label_among(old, &new_stems)
        || is_label_among(new, &old_stems)
        || actions(old).overlaps(actions(new))
    {
        return true;
    }

    let either_is_nameless = old_stems.is_empty() || new_stems.is_empty();
    if !either_is_nameless {
        return false;
    }

    let same_icon = !old.icon.is_empty() && old.icon == new.icon;
    let same_test_id = !old.test_id.is_empty() && old.test_id == new.test_id;
    let both_submit = old.submits && new.submits;
    same_icon
        || same_test_id
        || both_submit
        || old_stems
            .first()
            .is_some_and(|word| is_in_markup(word, new))
}

fn stems_of(texts: &[&str]) -> Vec<String> {
    words::stems(&texts.join(" "))
}

/// Whether the element has a label, and all its words are among `stems`.
fn is_label_among(element: &Element, stems: &[String]) -> bool {
    let label = words::stems(element.wording());
    !label.is_empty() && label.iter().all(|word| stems.contains(word))
}

fn is_in_markup(word: &String, element: &Element) -> bool {
    let markup = stems_of(&[
        &element.id,
        &element.class,
        &element.icon,
        &element.test_id,
        &element.field,
    ]);
    markup.contains(word)
}
