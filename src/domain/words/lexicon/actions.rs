//! The actions that a label names, whichever synonym it uses.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::domain::words::words;

/// Each action, with the English words that mean it. A word may name several actions. `_` joins a
/// phrase. Actions that are only equally grave are no synonyms: see [`HARMFUL`].
const SYNONYMS: &[(&str, &str)] = &[
    (
        "delete",
        "delete remove trash erase bin destroy purge wipe drop",
    ),
    ("discard", "discard revert"),
    ("clear", "clear reset empty"),
    ("terminate", "terminate kill"),
    ("revoke", "revoke"),
    ("void", "void"),
    ("block", "ban block"),
    ("suspend", "suspend deactivate disable turn_off switch_off"),
    ("shut down", "shut_down shutdown"),
    ("pay", "pay buy purchase order checkout check_out"),
    ("charge", "charge"),
    ("transfer", "transfer"),
    ("refund", "refund"),
    ("upgrade", "upgrade"),
    ("donate", "donate"),
    (
        "commit",
        "save submit create add apply update confirm ok okay yes done finish",
    ),
    ("proceed", "next continue proceed go submit ok confirm yes"),
    ("back", "back previous prev"),
    ("cancel", "cancel close dismiss no abort"),
    (
        "approve",
        "approve accept allow agree grant authorize authorise",
    ),
    (
        "reject",
        "reject decline deny refuse disallow disagree disapprove",
    ),
    (
        "sign in",
        "sign_in log_in login signin logon log_on sign_on",
    ),
    ("sign out", "sign_out log_out logout signout log_off"),
    (
        "sign up",
        "sign_up signup register join create_account create_an_account",
    ),
    ("new", "new add create compose"),
    ("edit", "edit change modify update rename"),
    ("search", "search find go filter filters look_up lookup"),
    ("send", "send submit post"),
    ("share", "share"),
    ("forward", "forward"),
    ("invite", "invite"),
    ("reply", "reply"),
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
    ("view", "view open show details inspect review"),
    ("more", "more actions options menu"),
    ("settings", "settings preferences options configuration"),
    ("help", "help support"),
];

/// The commonest German, French and Spanish words for some of those actions.
const TRANSLATIONS: &[(&str, &str)] = &[
    (
        "delete",
        "löschen entfernen supprimer effacer eliminar borrar",
    ),
    ("discard", "verwerfen"),
    ("terminate", "kündigen résilier"),
    ("pay", "bezahlen kaufen payer acheter pagar comprar"),
    ("commit", "speichern enregistrer guardar"),
    ("proceed", "weiter suivant siguiente"),
    ("back", "zurück précédent anterior"),
    ("cancel", "abbrechen annuler cancelar"),
    ("approve", "genehmigen accepter aceptar"),
    ("reject", "ablehnen refuser rechazar"),
    ("sign in", "anmelden connexion"),
    ("sign out", "abmelden déconnexion"),
    ("sign up", "registrieren"),
    ("send", "senden envoyer enviar"),
];

/// Actions that destroy or spend. A heal never adds one.
const HARMFUL: [&str; 15] = [
    "delete",
    "discard",
    "clear",
    "terminate",
    "revoke",
    "void",
    "block",
    "suspend",
    "shut down",
    "pay",
    "charge",
    "transfer",
    "refund",
    "upgrade",
    "donate",
];
/// Actions that only navigate or show something.
const HARMLESS: [&str; 10] = [
    "view", "more", "settings", "help", "search", "back", "new", "edit", "proceed", "cancel",
];
/// Actions that say no more than that a form is handed in.
const PLAIN: [&str; 7] = ["commit", "proceed", "send", "run", "new", "edit", "upload"];

/// The number of words in the longest phrase of [`SYNONYMS`].
const LONGEST_PHRASE: usize = 3;
/// Verbs that are nouns when they follow another verb, as in "View order".
const ALSO_NOUNS: [&str; 7] = [
    "order", "transfer", "charge", "purchase", "post", "release", "block",
];
const CONJUNCTIONS: [&str; 7] = ["and", "&", "+", "then", "und", "et", "y"];

static BY_PHRASE: LazyLock<HashMap<&str, Actions>> = LazyLock::new(|| {
    let mut by_phrase = HashMap::<_, Actions>::new();
    for (name, phrases) in SYNONYMS.iter().chain(TRANSLATIONS) {
        for phrase in phrases.split(' ') {
            by_phrase.entry(phrase).or_default().0 |= Actions::named(&[name]).0;
        }
    }
    by_phrase
});

/// A set of actions, with a bit for each entry in the table of actions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Actions(u64);

impl Actions {
    /// Every action that a label names.
    pub fn of(label: &str) -> Self {
        let phrases = Self::per_phrase(label);
        Self(phrases.iter().fold(0, |bits, actions| bits | actions.0))
    }

    /// The actions of each known word or phrase in a label, in order.
    pub(super) fn per_phrase(label: &str) -> Vec<Self> {
        let all = words(label);
        let mut found = Vec::new();
        let mut index = 0;

        while index < all.len() {
            let Some((length, actions)) = leading_phrase(&all[index..]) else {
                index += 1;
                continue;
            };

            let word = all[index].as_str();
            let is_noun = !found.is_empty()
                && ALSO_NOUNS.contains(&word)
                && !starts_second_clause(label, word);
            if !is_noun {
                found.push(actions);
            }
            index += length;
        }
        found
    }

    /// The actions with these names in the table.
    pub(super) fn named(names: &[&str]) -> Self {
        let mut bits = 0;
        for (bit, (name, _)) in SYNONYMS.iter().enumerate() {
            if names.contains(name) {
                bits |= 1 << bit;
            }
        }
        Self(bits)
    }

    /// Those that are not in `other`.
    fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether the label names no known action.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether the two sets have an action in common.
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether the action of this name in the table above is among them.
    pub fn includes(self, name: &str) -> bool {
        self.overlaps(Self::named(&[name]))
    }

    /// Whether one of them destroys or spends, and is not among `others`.
    pub fn adds_harm_to(self, others: Self) -> bool {
        self.without(others).is_harmful()
    }

    /// Whether one of them destroys or spends.
    pub fn is_harmful(self) -> bool {
        self.overlaps(Self::named(&HARMFUL))
    }
}

/// The longest known phrase that `words` start with: its number of words, and its actions.
fn leading_phrase(words: &[String]) -> Option<(usize, Actions)> {
    (1..=LONGEST_PHRASE).rev().find_map(|length| {
        let phrase = words.get(..length)?.join("_");
        Some((length, *BY_PHRASE.get(phrase.as_str())?))
    })
}

/// What follows the first conjunction in a label, in lower case.
pub(super) fn second_clause(label: &str) -> Option<String> {
    let parts: Vec<_> = label.split_whitespace().map(str::to_lowercase).collect();
    let conjunction = parts
        .iter()
        .position(|part| CONJUNCTIONS.contains(&part.as_str()))?;
    Some(parts[conjunction + 1..].join(" "))
}

fn starts_second_clause(label: &str, word: &str) -> bool {
    second_clause(label).is_some_and(|clause| clause.starts_with(word))
}

/// Whether a word may name a thing as well as an action. In an address it nearly always does.
pub fn is_also_noun(word: &str) -> bool {
    ALSO_NOUNS.contains(&word)
}

/// Whether a word is one of the translations, so that the words around it are not English.
pub fn is_foreign(word: &str) -> bool {
    let mut all = TRANSLATIONS.iter().flat_map(|(_, words)| words.split(' '));
    all.any(|known| known == word)
}

/// Whether a label says no more than that its form is handed in, so that the request says the rest.
pub fn only_submits(label: &str) -> bool {
    let plain = Actions::named(&PLAIN);
    let mut phrases = Actions::per_phrase(label).into_iter();
    second_clause(label).is_none() && phrases.all(|actions| actions.overlaps(plain))
}

/// Whether every action that the label names only navigates or shows something.
pub fn only_looks(label: &str) -> bool {
    let harmless = Actions::named(&HARMLESS);
    Actions::per_phrase(label)
        .iter()
        .all(|actions| actions.overlaps(harmless) && !actions.is_harmful())
}
