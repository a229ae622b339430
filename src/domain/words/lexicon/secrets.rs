//! The words by which a field for a secret is named, where nothing else is known of it.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::domain::words::{squash, words};

/// These count anywhere in a name, so that compounds and scripts with no spaces are covered.
const PARTS: &str = "password passwd passphrase passcode passwort kennwort wachtwoord motdepasse \
    contraseña contrasenya palavrapasse paroladordine lösenord adgangskode kodeord passord salasana \
    lykilorð jelszó slaptažodis salasõna lozinka fjalëkalim pasahitz cyfrinair pasfhocal katasandi \
    katalaluan mậtkhẩu nenosiri wagwoord парол лозинка құпиясөз κωδικόςπρόσβασης συνθηματικό סיסמ \
    كلمةالمرور كلمةالسر كلمهالمرور رمزعبور گذرواژه پاسورڈ पासवर्ड পাসওয়ার্ড கடவுச்சொல் รหัสผ่าน პაროლ \
    գաղտնաբառ パスワード パスコード 暗証番号 密码 密碼 口令 비밀번호 암호 geheimzahl cardnumber creditcard \
    securitycode apikey apitoken accesstoken secretkey clientsecret \
    kartennummer numérodecarte númerodetarjeta númerodelatarjeta númerodocartão \
    numerodellacarta kaartnummer numerkarty номеркарты カード番号 卡号 카드번호";

/// These count only as whole words, being short or parts of others.
const WORDS: &str = "pass pwd pw psw pswd pword passw pin otp totp cvc cvv ccnum ccnumber mdp senha \
    clave heslo hasło haslo geslo parola parol parole parool şifre sandi secret";

/// An id joins `pass` or `pwd` to anything, as in `txtpass`. These are the ordinary words that end so.
const OTHER_PASSES: [&str; 9] = [
    "bypass",
    "compass",
    "overpass",
    "underpass",
    "surpass",
    "trespass",
    "boardingpass",
    "reisepass",
    "engpass",
];

/// Whether a label, an id or a selector names a password, a code or a card's number.
pub fn names_secret(text: &str) -> bool {
    let plain = squash(&without_accents(text));
    let has_part = PARTS
        .split_whitespace()
        .any(|part| plain.contains(&squash(&without_accents(part))));
    let listed = without_accents(WORDS);
    let is_listed = |word: &String| listed.split_whitespace().any(|secret| secret == word);

    has_part
        || (words(&without_accents(text)).iter()).any(|word| is_listed(word) || is_joined(word))
}

fn is_joined(word: &str) -> bool {
    let word = word.trim_end_matches(char::is_numeric);
    let is_ordinary = OTHER_PASSES.iter().any(|other| word.ends_with(other));
    (word.ends_with("pass") || word.ends_with("pwd")) && !is_ordinary
}

/// An id spells `contraseña` as `contrasena`.
fn without_accents(text: &str) -> String {
    text.nfkd()
        .filter(|letter| !is_combining_mark(*letter))
        .nfc()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_known_in_many_languages() {
        for name in [
            "Neues Kennwort",
            "Mot de passe",
            "name=contrasena",
            "id=txtPwd",
            "Hasło",
            "Şifre",
            "Mật khẩu",
            "Новый пароль",
            "新しいパスワード",
            "登录密码",
            "비밀번호 확인",
            "كلمة المرور",
            "पासवर्ड",
            "รหัสผ่าน",
            "Κωδικός πρόσβασης",
            "Card number",
            "name=userpass2",
            "id=apiKey",
        ] {
            assert!(names_secret(name), "{name}");
        }
    }

    #[test]
    fn a_word_that_only_begins_alike_is_no_password() {
        for name in [
            "id=passenger",
            "Passport",
            "Shipping",
            "Desenhar",
            "Secretary",
            "Bypass the cache",
            "Customer number",
        ] {
            assert!(!names_secret(name), "{name}");
        }
    }
}
