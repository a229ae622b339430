use base64::prelude::*;
use fastrand::Rng;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::KnownSecrets;
use crate::domain::report::{Report, Status};

const SECRET: &str = "Zq7 \"p&ß\"/<w>\\+Kx93vT";

fn knowing(secret: &str) -> KnownSecrets {
    let mut secrets = KnownSecrets::default();
    secrets.add(secret);
    secrets
}

fn redact(secret: &str, text: &str) -> String {
    knowing(secret).text(text)
}

/// Writes each character that is no ASCII letter or digit with `escape`.
fn escaping(text: &str, escape: impl Fn(char) -> String) -> String {
    let write = |letter: char| match letter.is_ascii_alphanumeric() {
        true => letter.to_string(),
        false => escape(letter),
    };
    text.chars().map(write).collect()
}

fn utf16_escapes(mark: char, letter: char) -> String {
    let units = letter.encode_utf16(&mut [0; 2]).to_vec();
    units
        .iter()
        .map(|unit| format!("{mark}u{unit:04x}"))
        .collect()
}

const ESCAPERS: [fn(&str) -> String; 9] = [
    |text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string(),
    |text| url::form_urlencoded::byte_serialize(text.as_bytes()).collect(),
    |text| json!(text).to_string(),
    |text| format!("{text:?}"),
    |text| escaping(text, |letter| utf16_escapes('\\', letter)),
    |text| {
        escaping(text, |letter| match u8::try_from(letter) {
            Ok(byte) => format!("%{byte:02x}"),
            Err(_) => utf16_escapes('%', letter),
        })
    },
    |text| html_escape::encode_safe(text).into_owned(),
    |text| escaping(text, |letter| format!("&#{};", u32::from(letter))),
    |text| escaping(text, |letter| format!("&#x{:X};", u32::from(letter))),
];

fn random_secret(random: &mut Rng) -> String {
    const PIECES: [&str; 18] = [
        "a", "Q", "7", " ", "+", "%", "%41", "&", "&lt;", "\\", "\\n", "\"", "'", "/", "<", "ß",
        "€", "🔑",
    ];
    let middle: String = (0..6).filter_map(|_| random.choice(PIECES)).collect();
    format!("Zq7{middle}Kx93vT")
}

fn escaped_at_random(random: &mut Rng, mut text: String, most_layers: usize) -> String {
    for _ in 0..random.usize(..=most_layers) {
        text = random.choice(ESCAPERS).unwrap()(&text);
    }
    text
}

#[test]
fn a_secret_is_hidden_under_nested_escapes() {
    let mut random = Rng::with_seed(1);
    for _ in 0..2000 {
        let secret = random_secret(&mut random);
        let text = escaped_at_random(&mut random, format!("before={secret};after"), 3);

        let redacted = redact(&secret, &text);
        let is_hidden = !redacted.contains("Zq7") && !redacted.contains("Kx93vT");
        assert!(is_hidden, "{secret} in {text}");
        assert!(redacted.contains("after"), "{secret} in {text}");
    }
}

#[test]
fn a_secret_is_hidden_at_any_place_in_base64() {
    let mut random = Rng::with_seed(2);
    for round in 0..500 {
        let secret = random_secret(&mut random);
        let inner = format!("{}:{secret}", "u".repeat(random.usize(..6)));
        let inner = escaped_at_random(&mut random, inner, 1);
        let encoded = match round % 2 {
            0 => BASE64_STANDARD.encode(inner),
            _ => BASE64_URL_SAFE_NO_PAD.encode(inner),
        };
        let path = "p".repeat(random.usize(..4));
        let text = escaped_at_random(&mut random, format!("/{path}/{encoded}"), 1);

        assert!(knowing(&secret).is_in(&text), "{secret} in {text}");
    }
}

#[test]
fn any_text_can_be_redacted() {
    const PIECES: [&str; 16] = [
        "%", "\\", "&", "#", "u", "{", "}", ";", "d83d", "C3", "ß", "…", "Zq7 \"p", "://", ":", "@",
    ];
    let secrets = knowing(SECRET);
    let mut random = Rng::with_seed(3);
    for _ in 0..5000 {
        let text: String = (0..12).filter_map(|_| random.choice(PIECES)).collect();
        secrets.text(&text);
    }
}

#[test]
fn a_secret_is_hidden_where_a_site_has_rewritten_it() {
    for (secret, text) in [
        (SECRET, "Zq7 &quot;p&amp;&szlig;&quot;/&lt;w&gt;\\+Kx93vT"),
        (SECRET, "Zq7%20%22p&%C3%9F%22/%3Cw%3E/+Kx93vT"),
        (SECRET, "Zq7 _p&ß___w__+Kx93vT"),
        (SECRET, "ZQ7 \"P&SS\"/<W>\\+KX93VT"),
        ("pä  ß", "pä ß"),
        ("päß", "pÃ¤ÃŸ"),
        ("päß", "p\\xc3\\xa4\\xc3\\x9f"),
        ("hunter2", "68756e74657232"),
        ("4111111111111111", "4111 1111 1111 1111"),
    ] {
        assert_eq!(redact(secret, text), "[secret]", "{text}");
    }
}

#[test]
fn a_secret_that_was_cut_off_is_hidden() {
    assert_eq!(redact("Tr0ub4dor&3", "is Tr0ub4d…"), "is [secret]…");

    let path = "/reports/quarterly/summary?user=ada&pw=";
    let redacted = redact(
        "Tr0ub4dor&3",
        &format!("link \"{path}Tr0ub4dor%2\" is gone"),
    );
    assert_eq!(redacted, format!("link \"{path}[secret]%2\" is gone"));
}

#[test]
fn the_parts_of_a_secret_that_an_address_split_are_hidden() {
    assert_eq!(redact("Tr0ub4dor#Kx93vT", "?pw=Tr0ub4dor"), "?pw=[secret]");
    assert_eq!(redact("Tr0ub4dor&Kx93vT", "?Kx93vT"), "?[secret]");
}

#[test]
fn text_that_only_resembles_a_secret_stays() {
    for (secret, text) in [
        (
            "password123",
            "Please enter your user name and your password",
        ),
        ("password!", "Your password is wrong"),
        ("admin", "Admin"),
        ("ada.lovelace@example.com", "ada.lovelace"),
        ("ada@example.com", "bob@example.com"),
        ("ab", "about"),
        ("secret", "[secret]"),
    ] {
        assert_eq!(redact(secret, text), text);
    }
}

#[test]
fn the_password_in_an_address_is_hidden_without_being_known() {
    let redacted = KnownSecrets::default().text("at https://pat:p%40ss@a.example:8080/x@y");
    assert_eq!(redacted, "at https://pat:[secret]@a.example:8080/x@y");
}

fn report_with(output: serde_json::Value) -> Report {
    Report {
        status: Status::Passed,
        outputs: [("pass".to_owned(), output)].into(),
        ..Report::default()
    }
}

#[test]
fn a_value_keeps_the_names_of_its_fields_and_variants() {
    let cleaned = knowing("pass").clean(report_with(json!("pass")));
    assert_eq!(cleaned, report_with(json!("[secret]")));
}

#[test]
fn a_sites_json_is_cleaned_whatever_its_shape() {
    let mut secrets = knowing("swordfish");
    secrets.add("4711");
    let reply = json!({ "status": "swordfish", "role": "swordfish", "swordfish": [4711, 7] });

    let cleaned = json!({ "status": "[secret]", "role": "[secret]", "[secret]": ["[secret]", 7] });
    assert_eq!(secrets.clean(report_with(reply)), report_with(cleaned));
}

#[cfg(unix)]
#[test]
fn a_value_that_cannot_be_cleaned_is_withheld() {
    use std::os::unix::ffi::OsStringExt;

    use crate::domain::report::{Failure, FailureKind};

    let mut failure = *Failure::new(FailureKind::Uncertain, "swordfish");
    failure.file = Some(std::ffi::OsString::from_vec(vec![0xFF]).into());
    let report = Report {
        changed_data: true,
        ..Report::refused(failure)
    };

    let cleaned = knowing("swordfish").clean(report);
    assert!(!format!("{cleaned:?}").contains("swordfish"));
    assert!(cleaned.changed_data);
    assert_eq!(cleaned.error.unwrap().kind, FailureKind::Uncertain);
}
