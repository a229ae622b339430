//! The ways in which a new label can mean more than the old one, and so be no mere rewording.

use super::actions::{Actions, is_foreign, only_looks, second_clause};
use crate::domain::words::{contains_words, stems, words};

/// Words that widen an action or make it final.
const WIDENING: [&str; 9] = [
    "again",
    "all",
    "every",
    "everything",
    "everyone",
    "entire",
    "permanently",
    "forever",
    "force",
];
/// Nouns that can stand for whatever an action acts on, as "changes" does in "Save changes".
const GENERIC_OBJECTS: &str =
    "change edit entry item record form detail data setting selected selection new current";

/// Whether `new` destroys or spends in a way that `old` did not, or on a wider scale.
pub fn is_more_destructive(old: &str, new: &str) -> bool {
    Actions::of(new).adds_harm_to(Actions::of(old)) || (widens(old, new) && !only_looks(new))
}

/// A translated label without the words that may name an English action by chance, as "bin" does
/// in German. Its first word stays, since a command that was left untranslated begins with its verb.
/// So does all of a label that joins its actions in English.
pub fn telling_in_translation(label: &str) -> String {
    if contains_words(label, "and") {
        return label.to_owned();
    }
    let is_telling = |(place, word): &(usize, String)| {
        *place == 0 || is_foreign(word) || Actions::of(word).is_empty()
    };
    let kept = words(label).into_iter().enumerate().filter(is_telling);
    kept.map(|(_, word)| word).collect::<Vec<_>>().join(" ")
}

/// Whether `new` has gained a word such as "all" or "again".
pub fn widens(old: &str, new: &str) -> bool {
    let widening = |label: &str| {
        let in_english = words(label).into_iter().map(|word| match word.as_str() {
            "alle" | "tout" => "all".to_owned(),
            _ => word,
        });
        in_english
            .filter(|word| WIDENING.contains(&word.as_str()))
            .collect::<Vec<_>>()
    };
    let known = widening(old);
    widening(new).iter().any(|word| !known.contains(word))
}

/// Whether one verb is used on two different things, as in "Send reminder" and "Send invoice".
pub fn swaps_object(old: &str, new: &str) -> bool {
    let old_stems = stems(old);
    let new_stems = stems(new);
    let (Some(old_verb), Some(new_verb)) = (old_stems.first(), new_stems.first()) else {
        return false;
    };

    // The nouns of two languages can't be compared.
    if is_foreign(old_verb) != is_foreign(new_verb) {
        return false;
    }
    let same_verb = old_verb == new_verb || Actions::of(old_verb).overlaps(Actions::of(new_verb));
    same_verb && has_own_object(&old_stems, &new_stems) && has_own_object(&new_stems, &old_stems)
}

/// Whether a specific noun follows the verb in `stems`, and `others` lack it.
fn has_own_object(stems: &[String], others: &[String]) -> bool {
    stems.iter().skip(1).any(|word| {
        word.len() > 2
            && !others.contains(word)
            && Actions::of(word).is_empty()
            && !GENERIC_OBJECTS.split(' ').any(|generic| generic == word)
    })
}

/// Whether `new` names an action that `old` did not, as "Save and publish" does beside "Save".
pub fn adds_action(old: &str, new: &str) -> bool {
    let before = Actions::of(old);
    if before.is_empty() {
        return false;
    }

    // "Save as" is never "Save", whatever stands between or after the two words. But "Mark as
    // shipped" is "Ship".
    let gains_as = contains_words(new, "as") && !contains_words(old, "as");
    if gains_as && !contains_words(new, "mark") {
        return true;
    }

    let only_shows = Actions::named(&["view", "more"]);
    Actions::per_phrase(new)
        .iter()
        .any(|actions| !actions.overlaps(before) && !actions.overlaps(only_shows))
}

/// Whether `new` goes on to something more, as "Save and notify" does, whatever its words mean.
pub fn adds_clause(old: &str, new: &str) -> bool {
    second_clause(old).is_none()
        && second_clause(new).is_some_and(|clause| !contains_words(old, &clause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_harmful_action_is_more_destructive() {
        assert!(is_more_destructive("Archive", "Delete"));
        assert!(is_more_destructive("Continue", "Pay now"));
        assert!(is_more_destructive("Save", "Save & charge card"));
    }

    #[test]
    fn a_wider_action_is_more_destructive() {
        assert!(is_more_destructive("Approve", "Approve all"));
        assert!(is_more_destructive("Delete", "Delete permanently"));
    }

    #[test]
    fn a_translation_is_no_wider_than_its_original() {
        assert!(!is_more_destructive("Delete all", "Supprimer tout"));
        assert!(is_more_destructive("Delete", "Supprimer tout"));
    }

    #[test]
    fn a_synonym_is_not_more_destructive() {
        assert!(!is_more_destructive("Delete", "Move to trash"));
    }

    #[test]
    fn an_order_after_a_verb_is_no_payment() {
        assert!(!is_more_destructive("Details", "View order"));
        assert!(!is_more_destructive("Ship", "Ship order"));
    }

    #[test]
    fn a_wider_view_is_not_more_destructive() {
        assert!(!is_more_destructive("Invoices", "All invoices"));
    }

    #[test]
    fn an_object_is_swapped_only_for_another_specific_one() {
        assert!(swaps_object("Send reminder", "Send invoice"));
        assert!(!swaps_object("Save profile", "Save changes"));
        assert!(!swaps_object("Export", "Export CSV"));
    }

    #[test]
    fn as_adds_an_action_except_after_mark() {
        assert!(adds_action("Save", "Save as"));
        assert!(!adds_action("Ship", "Mark as shipped"));
    }

    #[test]
    fn a_second_clause_counts_only_if_it_is_new() {
        assert!(adds_clause("Book", "Book and notify"));
        assert!(!adds_clause("Save and close", "Save & close"));
    }
}
