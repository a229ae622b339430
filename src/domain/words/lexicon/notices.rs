//! The words of banners and pop-ups that cover a page, and of the buttons that dismiss them.

use crate::domain::words::{contains_words, fold, words};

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
const COOKIES: [&str; 2] = ["cookie", "cookies"];
/// What else a consent notice speaks of. Each of these has everyday meanings too.
const CONSENT_TOPICS: [&[&str]; 4] = [
    &["consent", "einwilligung", "consentement", "consentimiento"],
    &[
        "privacy",
        "personal data",
        "datenschutz",
        "vie privée",
        "privacidad",
    ],
    &["tracking", "trackers", "analytics"],
    &[
        "advertising",
        "ads",
        "personalise",
        "personalize",
        "personalised",
        "personalized",
    ],
];
/// How a site speaks of itself, as a request from a customer or a colleague does not.
const SELF_REFERENCES: [&str; 16] = [
    "we use",
    "we value",
    "we care",
    "uses",
    "site",
    "website",
    "our partners",
    "your experience",
    "your browser",
    "your device",
    "policy",
    "verwenden",
    "verwendet",
    "utilisons",
    "utilizamos",
    "usamos",
];
/// The choices that consent notices offer.
const CONSENT_CHOICES: [&str; 10] = [
    "accept all",
    "allow all",
    "reject all",
    "necessary",
    "essential",
    "preferences",
    "alle",
    "notwendige",
    "tout",
    "todo",
];
/// How many signs make a consent notice. Naming cookies counts twice.
const SIGNS_OF_CONSENT: usize = 3;
/// A notice this short has room for nothing but its topic and its buttons.
const MOST_WORDS_OF_BARE_NOTICE: usize = 5;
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

/// How a page says that going on is agreeing to something.
const AGREEMENTS: [&str; 7] = [
    "you agree",
    "you accept",
    "i agree",
    "i accept",
    "by continuing",
    "by clicking",
    "by confirming",
];
/// How a confirmation says that something speaks against going on.
const WARNINGS: [&str; 11] = [
    "warning",
    "error",
    "failed",
    "already",
    "duplicate",
    "anyway",
    "overwrite",
    "exceeds",
    "fee",
    "terms",
    "agreement",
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

/// Whether a notice asks for consent to cookies or tracking, where "Reject" affects nothing but
/// the notice. One word does not show that: a parcel has a tracking number.
pub fn is_about_consent(text: &str) -> bool {
    let has = |phrases: &[&str]| usize::from(mentions_any(text, phrases));
    let topics = 2 * has(&COOKIES) + CONSENT_TOPICS.into_iter().map(has).sum::<usize>();
    let is_bare = usize::from(words(text).len() <= MOST_WORDS_OF_BARE_NOTICE);

    let manner = has(&SELF_REFERENCES).max(is_bare) + has(&CONSENT_CHOICES);
    topics + manner >= SIGNS_OF_CONSENT
}

/// Whether a refusal only turns down an offer. Any other may be a decision about something real.
pub fn declines_offer(label: &str) -> bool {
    contains_words(label, "no thanks")
}

/// Whether a label closes a notice and leaves its question open, as "Dismiss" and "Skip" may not.
pub fn postpones(label: &str) -> bool {
    only_closes(label) && !matches!(fold(label).as_str(), "dismiss" | "skip" | "got it")
}

/// Whether dismissing a notice could count as agreeing to something, or as overruling a warning.
pub fn needs_a_person(text: &str) -> bool {
    mentions_any(text, &AGREEMENTS_AND_WARNINGS)
}

/// Whether a page says that going on from it is agreeing to something.
pub fn states_terms(text: &str) -> bool {
    mentions_any(text, &AGREEMENTS)
}

/// Whether a confirmation tells of something that the person who recorded the step never saw.
pub fn warns(text: &str) -> bool {
    states_terms(text) || mentions_any(text, &WARNINGS)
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
    fn one_word_does_not_make_a_consent_notice() {
        for (text, expected) in [
            ("We use cookies to measure visits. Accept Decline", true),
            ("Cookies Accept Decline", true),
            ("We value your privacy. Accept all Reject all", true),
            (
                "Wir verwenden Cookies, um Besuche zu messen. Ablehnen",
                true,
            ),
            (
                "Ada returns order 1041, tracking number 1Z999. Accept Decline",
                false,
            ),
            (
                "Ada has ordered twelve boxes of cookies. Accept Decline",
                false,
            ),
            (
                "Ada asks the privacy team for a consent form. Accept Decline",
                false,
            ),
        ] {
            assert_eq!(is_about_consent(text), expected, "{text}");
        }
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
