//! What the words on controls mean: which action they name, and how much harm it can do.
//!
//! English first, with the commonest German, French and Spanish words for the dangerous actions.
//! An unknown word never makes a heal likelier; it only goes without these vetoes.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{contains_words, stems, words};

/// Each line names one action. A word may name several. `_` joins a phrase.
const ACTIONS: &[(&str, &str)] = &[
    (
        "delete",
        "delete remove trash erase bin destroy purge wipe drop löschen entfernen supprimer effacer eliminar borrar",
    ),
    ("discard", "discard reset clear empty revert verwerfen"),
    (
        "terminate",
        "terminate revoke ban block suspend deactivate disable turn_off switch_off shut_down shutdown kill void kündigen résilier",
    ),
    (
        "pay",
        "pay buy purchase order checkout check_out charge transfer refund upgrade donate bezahlen kaufen payer acheter pagar comprar",
    ),
    (
        "commit",
        "save submit create add apply update confirm ok okay yes done finish speichern enregistrer guardar",
    ),
    (
        "proceed",
        "next continue proceed go submit ok confirm yes weiter suivant siguiente",
    ),
    ("back", "back previous prev zurück précédent anterior"),
    (
        "cancel",
        "cancel close dismiss no abort abbrechen annuler cancelar",
    ),
    (
        "approve",
        "approve accept allow agree grant authorize authorise genehmigen accepter aceptar",
    ),
    (
        "reject",
        "reject decline deny refuse disallow disagree disapprove ablehnen refuser rechazar",
    ),
    (
        "sign in",
        "sign_in log_in login signin logon log_on sign_on anmelden connexion authorize authorise",
    ),
    (
        "sign out",
        "sign_out log_out logout signout log_off abmelden déconnexion",
    ),
    (
        "sign up",
        "sign_up signup register join create_account create_an_account registrieren",
    ),
    ("new", "new add create compose"),
    ("edit", "edit change modify update rename"),
    ("search", "search find go filter look_up lookup"),
    (
        "send",
        "send submit post share forward invite reply senden envoyer enviar",
    ),
    ("run", "run execute start launch go apply"),
    ("stop", "stop pause halt"),
    ("download", "download export get save_as print"),
    ("upload", "upload import attach browse choose_file"),
    ("publish", "publish release deploy go_live"),
    ("draft", "draft preview"),
    ("archive", "archive"),
    ("restore", "restore recover undo"),
    ("copy", "copy duplicate clone"),
    ("merge", "merge combine"),
    ("assign", "assign"),
    ("remind", "remind"),
    ("ship", "ship shipped dispatch dispatched fulfil fulfill"),
    ("track", "track"),
    ("resolve", "resolve resolved solve solved"),
    ("refresh", "refresh reload"),
    ("subscribe", "subscribe follow opt_in"),
    ("enable", "enable activate turn_on switch_on resume"),
    ("view", "view open show details inspect"),
    ("more", "more actions options menu"),
    ("settings", "settings preferences options configuration"),
    ("help", "help support"),
];

/// Actions that destroy or spend. A heal never adds one.
const HARMFUL: [&str; 4] = ["delete", "discard", "terminate", "pay"];
/// Actions that only move about or look.
const HARMLESS: [&str; 10] = [
    "view", "more", "settings", "help", "search", "back", "new", "edit", "proceed", "cancel",
];

const OPPOSITES: &str = "approve/reject accept/reject accept/decline approve/decline approve/deny allow/deny allow/block \
    enable/disable add/remove start/stop open/close show/hide on/off in/out yes/no next/previous next/back increase/decrease \
    up/down buy/sell import/export upload/download expand/collapse public/private include/exclude join/leave \
    deposit/withdraw credit/debit from/to first/last min/max minimum/maximum ascending/descending old/new current/new \
    start/end before/after billing/shipping grant/revoke resume/pause confirm/cancel save/cancel ok/cancel";
const NEGATING_PREFIXES: [&str; 4] = ["un", "de", "dis", "non"];
const NEGATIONS: [&str; 11] = [
    "undo", "revert", "reverse", "cancel", "not", "don", "never", "without", "stop", "nicht", "pas",
];
/// Words that widen an action or make it final.
const WIDENING: [&str; 11] = [
    "again",
    "all",
    "every",
    "everything",
    "everyone",
    "entire",
    "permanently",
    "forever",
    "force",
    "alle",
    "tout",
];
const CONJUNCTIONS: [&str; 7] = ["and", "&", "+", "then", "und", "et", "y"];
const FILLERS: [&str; 18] = [
    "a", "an", "the", "this", "that", "your", "my", "our", "of", "for", "to", "and", "or", "it",
    "now", "here", "please", "s",
];

/// Each line names one thing that a field may ask for.
const THINGS: &str = "first_name given_name forename vorname
    middle_name
    last_name family_name surname nachname
    nickname
    phone telephone tel mobile cell telefon
    fax
    email e_mail
    street
    city town
    zip postcode post_code postal_code
    country
    company organisation organization
    birthday birthdate date_of_birth birth_date
    quantity qty
    note notes comment comments remarks memo";
/// What an action may be said to act on, whatever that is.
const ANYTHING: &str =
    "change edit entry item record form detail data setting selected selection new current";

/// The actions that a label names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Actions(u64);

static BY_WORD: LazyLock<HashMap<&str, u64>> = LazyLock::new(|| {
    let mut by_word = HashMap::new();
    for (bit, (_, list)) in ACTIONS.iter().enumerate() {
        for word in list.split(' ') {
            *by_word.entry(word).or_default() |= 1 << bit;
        }
    }
    by_word
});

/// What follows the first "and" or its like in a label, in lower case.
fn second_clause(label: &str) -> Option<String> {
    let parts: Vec<_> = label.split_whitespace().map(str::to_lowercase).collect();
    let at = parts
        .iter()
        .position(|part| CONJUNCTIONS.contains(&part.as_str()))?;
    Some(parts[at + 1..].join(" "))
}

/// Whether `word` starts a second clause.
fn joins(label: &str, word: &str) -> bool {
    second_clause(label).is_some_and(|clause| clause.starts_with(word))
}

impl Actions {
    /// The actions of each word or phrase in a label, in order.
    fn each(label: &str) -> Vec<Self> {
        let all = words(label);
        let mut found = Vec::new();
        let mut at = 0;
        while at < all.len() {
            let phrase = (1..=3).rev().find_map(|length| {
                Some((
                    length,
                    *BY_WORD.get(all.get(at..at + length)?.join("_").as_str())?,
                ))
            });
            // After another verb, "order" and "transfer" are nouns: "View order".
            let noun = at > 0
                && matches!(
                    all[at].as_str(),
                    "order" | "transfer" | "charge" | "purchase" | "post" | "release" | "block"
                )
                && !found.is_empty()
                && !joins(label, &all[at]);
            found.extend(phrase.filter(|_| !noun).map(|(_, bits)| Self(bits)));
            at += phrase.map_or(1, |(length, _)| length);
        }
        found
    }

    /// Every action that a label names.
    pub fn of(label: &str) -> Self {
        Self(Self::each(label).iter().fold(0, |all, one| all | one.0))
    }

    fn named(names: &[&str]) -> Self {
        let bits = ACTIONS
            .iter()
            .enumerate()
            .filter(|(_, (name, _))| names.contains(name));
        Self(bits.fold(0, |all, (bit, _)| all | 1 << bit))
    }

    /// Whether the label names no known action.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether both name one same action.
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether the action of this name in the table above is among them.
    pub fn includes(self, name: &str) -> bool {
        self.overlaps(Self::named(&[name]))
    }

    /// Whether one of them destroys or spends.
    pub fn is_harmful(self) -> bool {
        self.overlaps(Self::named(&HARMFUL))
    }
}

/// Whether every action that the label names only moves about or looks.
pub fn only_looks(label: &str) -> bool {
    Actions::each(label)
        .iter()
        .all(|action| action.overlaps(Actions::named(&HARMLESS)) && !action.is_harmful())
}

/// Whether `new` destroys or spends in a way that `old` did not, or on a wider scale.
pub fn is_more_destructive(old: &str, new: &str) -> bool {
    let (before, after) = (Actions::of(old), Actions::of(new));
    Actions(after.0 & !before.0).is_harmful() || (widens(old, new) && !only_looks(new))
}

/// Whether `new` has gained a word such as "all" or "again".
pub fn widens(old: &str, new: &str) -> bool {
    let old_words = words(old);
    words(new)
        .iter()
        .any(|word| WIDENING.contains(&word.as_str()) && !old_words.contains(word))
}

/// Whether one verb is used on two different things, as in "Send reminder" and "Send invoice".
pub fn swaps_object(old: &str, new: &str) -> bool {
    let (olds, news) = (stems(old), stems(new));
    let has_own = |these: &[String], those: &[String]| {
        these.iter().skip(1).any(|word| {
            word.len() > 2
                && !those.contains(word)
                && Actions::of(word).is_empty()
                && !ANYTHING.split(' ').any(|any| any == word)
        })
    };
    let verb = |all: &[String]| {
        all.first()
            .map(|word| Actions::of(word))
            .unwrap_or_default()
    };
    (olds.first() == news.first() || verb(&olds).overlaps(verb(&news)))
        && has_own(&olds, &news)
        && has_own(&news, &olds)
}

/// Whether two fields' labels ask for the same thing, where that is known of both.
pub fn ask_alike(one: &str, other: &str) -> Option<bool> {
    let things = |label: &str| -> Vec<&str> {
        let joined = format!("_{}_", words(label).join("_"));
        THINGS
            .lines()
            .filter(|line| {
                line.split_whitespace()
                    .any(|name| joined.contains(&format!("_{name}_")))
            })
            .collect()
    };
    let (ones, others) = (things(one), things(other));
    (!ones.is_empty() && !others.is_empty())
        .then(|| ones.iter().any(|thing| others.contains(thing)))
}

/// Whether `new` names an action that `old` did not, as "Save and publish" does beside "Save".
pub fn adds_action(old: &str, new: &str) -> bool {
    let before = Actions::of(old);
    // "Save as" is never "Save", whatever stands between or after the two words.
    let converts =
        contains_words(new, "as") && !contains_words(old, "as") && !contains_words(new, "mark");
    !before.is_empty()
        && (converts
            || Actions::each(new).iter().any(|action| {
                !action.overlaps(before) && !action.overlaps(Actions::named(&["view", "more"]))
            }))
}

/// Whether `new` goes on to something more, as "Save and notify" does, whatever its words mean.
pub fn adds_clause(old: &str, new: &str) -> bool {
    second_clause(old).is_none()
        && second_clause(new).is_some_and(|clause| !contains_words(old, &clause))
}

/// Whether one label undoes or negates the other.
pub fn are_opposites(one: &str, other: &str) -> bool {
    let (ones, others) = (words(one), words(other));
    let only = |these: &[String], those: &[String]| {
        these
            .iter()
            .filter(|word| !those.contains(word))
            .cloned()
            .collect::<Vec<_>>()
    };
    let (lost, gained) = (only(&ones, &others), only(&others, &ones));
    let negates = |long: &str, short: &str| {
        short.len() > 2
            && NEGATING_PREFIXES
                .iter()
                .any(|prefix| long.strip_prefix(prefix) == Some(short))
    };
    let opposed = |a: &str, b: &str| {
        negates(a, b)
            || OPPOSITES
                .split(' ')
                .any(|pair| pair.split_once('/') == Some((a, b)))
    };
    let negated = |list: &[String]| list.iter().any(|word| NEGATIONS.contains(&word.as_str()));
    let shares_a_word = lost.len() < ones.len();
    lost.iter()
        .any(|a| gained.iter().any(|b| opposed(a, b) || opposed(b, a)))
        || (shares_a_word && negated(&lost) != negated(&gained))
}

/// Whether a word carries no meaning of its own.
pub fn is_filler(word: &str) -> bool {
    FILLERS.contains(&word)
}

/// How surely a button only puts a notice away, best first. `None` for anything that may agree to something.
pub fn dismissal_rank(label: &str) -> Option<usize> {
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
    let folded = super::fold(label);
    let closes = CLOSINGS.contains(&folded.as_str())
        || ["close", "dismiss"].iter().any(|verb| {
            folded.strip_prefix(verb).is_some_and(|rest| {
                [
                    "dialog",
                    "banner",
                    "notice",
                    "announcement",
                    "popup",
                    "modal",
                    "message",
                    "window",
                ]
                .iter()
                .any(|noun| rest.ends_with(noun))
            })
        });
    let has = |phrase: &&str| contains_words(label, phrase);
    let least = ["necessary", "essential"].iter().any(has)
        && ["only", "cookies"].iter().any(has)
        && !["all", "and", "non"].iter().any(has);
    if least || REFUSALS.iter().any(has) {
        Some(0)
    } else {
        closes.then_some(1)
    }
}

/// Whether a notice is about cookies or tracking, where rejecting is a choice about the notice alone.
pub fn is_about_consent(text: &str) -> bool {
    [
        "cookie",
        "cookies",
        "consent",
        "privacy",
        "tracking",
        "datenschutz",
    ]
    .iter()
    .any(|word| contains_words(text, word))
}

/// Whether putting a notice away could count as agreeing to something, or as overruling a warning.
pub fn needs_a_person(text: &str) -> bool {
    let phrases = [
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
    phrases.iter().any(|phrase| contains_words(text, phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opposites_are_found_by_prefix_pair_and_negation() {
        for (one, other) in [
            ("Subscribe", "Unsubscribe"),
            ("Activate user", "Deactivate user"),
            ("Log in", "Log out"),
            ("Email me", "Do not email me"),
        ] {
            assert!(
                are_opposites(one, other) && are_opposites(other, one),
                "{one} / {other}"
            );
        }
        assert!(!are_opposites("Sign in", "Log in"));
    }

    #[test]
    fn widening_or_destroying_is_more_destructive() {
        for (old, new) in [
            ("Archive", "Delete"),
            ("Approve", "Approve all"),
            ("Delete", "Delete permanently"),
            ("Continue", "Pay now"),
            ("Save", "Save & charge card"),
        ] {
            assert!(is_more_destructive(old, new), "{old} / {new}");
        }
        for (old, new) in [
            ("Delete", "Move to trash"),
            ("Details", "View order"),
            ("Ship", "Ship order"),
            ("Invoices", "All invoices"),
        ] {
            assert!(!is_more_destructive(old, new), "{old} / {new}");
        }
    }

    #[test]
    fn another_object_or_another_thing_is_no_rewording() {
        assert!(
            swaps_object("Send reminder", "Send invoice") && are_opposites("Ship", "Undo ship")
        );
        assert!(
            !swaps_object("Save profile", "Save changes") && !swaps_object("Export", "Export CSV")
        );
        assert!(adds_action("Save", "Save as") && !adds_action("Ship", "Mark as shipped"));
        assert!(
            adds_clause("Book", "Book and notify")
                && !adds_clause("Save and close", "Save & close")
        );
        let alike = [
            ("Phone", "Fax"),
            ("First name", "Given name"),
            ("Phone", "Extension"),
        ];
        assert_eq!(
            alike.map(|(one, other)| ask_alike(one, other)),
            [Some(false), Some(true), None]
        );
    }

    #[test]
    fn a_notice_is_never_put_away_by_agreeing() {
        assert_eq!(dismissal_rank("Reject all"), Some(0));
        assert_eq!(dismissal_rank("Close"), Some(1));
        assert_eq!(dismissal_rank("Use essential cookies"), Some(0));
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
