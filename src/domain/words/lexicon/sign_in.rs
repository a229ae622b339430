//! The words of sign-in forms and pages.

use super::Actions;
use crate::domain::words::{contains_words, stems};

/// Further words for signing in. Unlike those in [`Actions`], they make no button a synonym.
const SIGN_INS: [&str; 11] = [
    "sso",
    "authenticate",
    "einloggen",
    "se connecter",
    "iniciar sesión",
    "entrar",
    "accedi",
    "inloggen",
    "logga in",
    "zaloguj",
    "войти",
];
/// Words that say who someone is, or whom they belong to.
const IDENTITIES: &str = "user username userid login logon email mail name id identifier phone \
    mobile customer member employee client company organisation organization tenant domain \
    workspace benutzer benutzername kennung utilisateur identifiant courriel usuario correo \
    utente gebruikersnaam";
/// Words that may stand beside those, and name nobody by themselves.
const QUALIFIERS: &str = "e address number work enter account j adresse nom d de electrónico";

/// Whether a label, a heading or a path says "sign in". "Authorize" may, but it confirms payments
/// too.
pub fn names_sign_in(text: &str) -> bool {
    let actions = Actions::per_phrase(text);
    let signs_in = |named: &Actions| named.includes("sign in") && !named.includes("approve");

    actions.iter().any(signs_in) || SIGN_INS.iter().any(|phrase| contains_words(text, phrase))
}

/// Whether a field asks who the person is, and nothing more: "Email", but not "Recipient's email".
/// Where the label has no known word, the field's `name` attribute decides.
pub fn asks_for_identity(label: &str, name: &str) -> bool {
    let has_known_word = stems(label).iter().any(|word| is_among(IDENTITIES, word));
    let all = stems(if has_known_word { label } else { name });

    all.iter().any(|word| is_among(IDENTITIES, word))
        && all
            .iter()
            .all(|word| is_among(IDENTITIES, word) || is_among(QUALIFIERS, word))
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_field_for_the_person_asks_for_identity() {
        assert!(asks_for_identity("E-mail address", ""));
        assert!(asks_for_identity("Käyttäjätunnus", "username"));
        assert!(!asks_for_identity("New email", "email"));
        assert!(!asks_for_identity("Account number", "to"));
    }

    #[test]
    fn authorizing_is_not_signing_in() {
        assert!(names_sign_in("POST /users/sign_in"));
        assert!(!names_sign_in("Authorize"));
    }
}
