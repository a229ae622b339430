//! The words of banners and pop-ups that cover a page, and of the buttons that dismiss them.

use crate::domain::words::{contains_words, fold};

/// Phrases that refuse what a notice asks for, anywhere in a label.
const REFUSALS: [&str; 11] = [
    "reject",
    "decline",
    "refuse",
    "deny",
    "without accepting",
    "do not accept",
    "no thanks",
    "ablehnen",
    "refuser",
    "rechazar",
    "nur notwendige",
];
/// Whole labels that close a notice without answering it.
const CLOSINGS: [&str; 15] = [
    "close",
    "dismiss",
    "not now",
    "maybe later",
    "later",
    "remind me later",
    "skip",
    "skip tour",
    "got it",
    "x",
    "×",
    "✕",
    "schließen",
    "fermer",
    "cerrar",
];
/// What may follow "close" or "dismiss". "Close account" closes no notice.
const NOTICE_NOUNS: [&str; 8] = [
    "dialog",
    "banner",
    "notice",
    "announcement",
    "popup",
    "modal",
    "message",
    "window",
];
const CONSENT_WORDS: [&str; 6] = [
    "cookie",
    "cookies",
    "consent",
    "privacy",
    "tracking",
    "datenschutz",
];
const AGREEMENTS_AND_WARNINGS: [&str; 11] = [
    "you agree",
    "you accept",
    "terms",
    "agreement",
    "are you sure",
    "unsaved",
    "error",
    "failed",
    "warning",
    "cannot be undone",
    "expired",
];

fn mentions_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| contains_words(text, phrase))
}

/// How safely a button dismisses a notice: 0 if it refuses, and 1 if it only closes. `None` for a
/// button that may agree to something.
pub fn dismissal_rank(label: &str) -> Option<usize> {
    if allows_only_essential_cookies(label) || mentions_any(label, &REFUSALS) {
        Some(0)
    } else if only_closes(label) {
        Some(1)
    } else {
        None
    }
}

fn allows_only_essential_cookies(label: &str) -> bool {
    mentions_any(label, &["necessary", "essential"])
        && mentions_any(label, &["only", "cookies"])
        && !mentions_any(label, &["all", "and", "non"])
}

fn only_closes(label: &str) -> bool {
    let label = fold(label);
    let object = label
        .strip_prefix("close")
        .or_else(|| label.strip_prefix("dismiss"));
    let names_notice =
        object.is_some_and(|object| NOTICE_NOUNS.iter().any(|noun| object.ends_with(noun)));

    names_notice || CLOSINGS.contains(&label.as_str())
}

/// Whether a notice is about cookies or tracking, where "Reject" affects nothing but the notice.
pub fn is_about_consent(text: &str) -> bool {
    mentions_any(text, &CONSENT_WORDS)
}

/// Whether dismissing a notice could count as agreeing to something, or as overruling a warning.
pub fn needs_a_person(text: &str) -> bool {
    mentions_any(text, &AGREEMENTS_AND_WARNINGS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusing_ranks_before_closing() {
        assert_eq!(dismissal_rank("Reject all"), Some(0));
        assert_eq!(dismissal_rank("Use essential cookies"), Some(0));
        assert_eq!(dismissal_rank("Close"), Some(1));
    }

    #[test]
    fn a_notice_is_never_dismissed_by_agreeing() {
        for label in [
            "Allow non-essential cookies",
            "Accept all",
            "OK",
            "I agree",
            "Accept and close",
            "Close account",
            "Continue",
        ] {
            assert_eq!(dismissal_rank(label), None, "{label}");
        }
    }
}
