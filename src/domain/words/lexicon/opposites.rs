//! Labels that undo or negate one another.

use crate::domain::words::words;

const OPPOSITES: &str = "approve/reject accept/reject accept/decline approve/decline approve/deny \
    allow/deny allow/block enable/disable add/remove start/stop open/close show/hide on/off in/out \
    yes/no next/previous next/back increase/decrease up/down buy/sell import/export \
    upload/download expand/collapse public/private include/exclude join/leave deposit/withdraw \
    credit/debit from/to first/last min/max minimum/maximum ascending/descending old/new \
    current/new start/end before/after billing/shipping grant/revoke resume/pause confirm/cancel \
    save/cancel ok/cancel";
const NEGATING_PREFIXES: [&str; 4] = ["un", "de", "dis", "non"];
/// "don" is what splitting into words leaves of "don't".
const NEGATIONS: [&str; 11] = [
    "undo", "revert", "reverse", "cancel", "not", "don", "never", "without", "stop", "nicht", "pas",
];

/// Whether one label undoes or negates the other.
pub fn are_opposites(one: &str, other: &str) -> bool {
    let ones = words(one);
    let others = words(other);
    let lost = difference(&ones, &others);
    let gained = difference(&others, &ones);

    let swaps_for_antonym = lost.iter().any(|old| {
        gained
            .iter()
            .any(|new| is_antonym(old, new) || is_antonym(new, old))
    });
    let shares_a_word = lost.len() < ones.len();

    swaps_for_antonym || (shares_a_word && has_negation(&lost) != has_negation(&gained))
}

fn difference<'a>(these: &'a [String], those: &[String]) -> Vec<&'a str> {
    these
        .iter()
        .filter(|word| !those.contains(word))
        .map(String::as_str)
        .collect()
}

/// Whether `word` is `other` with a negating prefix, or the two are listed in this order.
fn is_antonym(word: &str, other: &str) -> bool {
    let is_prefixed = other.len() > 2
        && NEGATING_PREFIXES
            .iter()
            .any(|prefix| word.strip_prefix(prefix) == Some(other));

    is_prefixed
        || OPPOSITES
            .split(' ')
            .any(|pair| pair.split_once('/') == Some((word, other)))
}

fn has_negation(words: &[&str]) -> bool {
    words.iter().any(|word| NEGATIONS.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_opposites(one: &str, other: &str) {
        assert!(are_opposites(one, other));
        assert!(are_opposites(other, one));
    }

    #[test]
    fn a_prefix_makes_an_opposite() {
        assert_opposites("Subscribe", "Unsubscribe");
        assert_opposites("Activate user", "Deactivate user");
    }

    #[test]
    fn a_listed_pair_makes_an_opposite() {
        assert_opposites("Log in", "Log out");
    }

    #[test]
    fn a_negation_makes_an_opposite() {
        assert_opposites("Email me", "Do not email me");
        assert_opposites("Ship", "Undo ship");
    }

    #[test]
    fn a_synonym_is_no_opposite() {
        assert!(!are_opposites("Sign in", "Log in"));
    }
}
