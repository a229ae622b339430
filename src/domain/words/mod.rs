//! Comparing the words on controls. [`lexicon`] knows what some of them mean.

pub mod lexicon;

use unicode_normalization::UnicodeNormalization;

/// Text as it is compared: without case, typography or a label's trailing marks.
pub fn fold(text: &str) -> String {
    let lower = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        let plain = text.nfkc().map(|letter| match letter {
            '‘' | '’' | '`' => '\'',
            '“' | '”' | '„' => '"',
            '‐'..='―' | '−' => '-',
            other => other,
        });
        plain.collect::<String>().to_lowercase()
    };
    let line = lower.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.trim_end_matches([' ', ':', '*', '.']) {
        "" => line,
        trimmed => trimmed.to_owned(),
    }
}

/// Splits at anything but letters and digits, at `camelCase` humps, and between letters and digits.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .flat_map(|mut run| {
            std::iter::from_fn(move || {
                let mut letters = run.char_indices();
                let mut before = letters.next()?.1;
                let hump = letters.find(|&(_, letter)| {
                    let found = (before.is_lowercase() && letter.is_uppercase())
                        || before.is_numeric() != letter.is_numeric();
                    before = letter;
                    found
                });
                let (word, rest) = run.split_at(hump.map_or(run.len(), |(at, _)| at));
                run = rest;
                Some(word)
            })
        })
}

/// The lower-case words of a text.
pub fn words(text: &str) -> Vec<String> {
    split(text).map(str::to_lowercase).collect()
}

/// A word without its plural ending.
pub fn singular(word: &str) -> &str {
    match word.strip_suffix(['s', 'S']) {
        Some(stem) if stem.len() > 2 && !stem.ends_with(['s', 'S']) => stem,
        _ => word,
    }
}

/// The words that carry meaning, in the singular.
pub fn stems(text: &str) -> Vec<String> {
    let all = words(text);
    all.iter()
        .filter(|word| !lexicon::is_filler(word))
        .map(|word| singular(word).to_owned())
        .collect()
}

/// The runs of digits in a text.
pub fn numbers(text: &str) -> Vec<&str> {
    text.split(|letter: char| !letter.is_numeric())
        .filter(|run| !run.is_empty())
        .collect()
}

/// Letters and digits alone, in lower case.
pub fn squash(text: &str) -> String {
    text.chars()
        .filter(|letter| letter.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// Whether `part` stands in `text` as whole words.
pub fn contains_words(text: &str, part: &str) -> bool {
    let part = words(part);
    !part.is_empty() && words(text).windows(part.len()).any(|window| window == part)
}

/// Whether `phrase` stands in `text`, and not as part of a longer word or number: "5" is not in "15" or "5.20".
pub fn contains_phrase(text: &str, phrase: &str) -> bool {
    let (text, phrase) = (fold(text), fold(phrase));
    let runs_on = |mut rest: Box<dyn Iterator<Item = char> + '_>| match rest.next() {
        Some('.' | ',') => rest.next().is_some_and(char::is_numeric),
        next => next.is_some_and(char::is_alphanumeric),
    };
    !phrase.is_empty()
        && text.match_indices(&phrase).any(|(at, _)| {
            !runs_on(Box::new(text[..at].chars().rev()))
                && !runs_on(Box::new(text[at + phrase.len()..].chars()))
        })
}

/// A name for an input, output or secret: `a-z`, `0-9` and `_`.
pub fn identifier(label: &str, fallback: &str) -> String {
    let ascii: String = label.nfkd().filter(char::is_ascii).collect();
    let name = words(&ascii)
        .into_iter()
        .take(4)
        .collect::<Vec<_>>()
        .join("_");
    if name.starts_with(|letter: char| letter.is_ascii_lowercase()) {
        name
    } else {
        fallback.to_owned()
    }
}

/// The known word that a mistyped one was probably meant to be.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let scored = known.into_iter().map(|word| {
        (
            strsim::damerau_levenshtein(&typed, &word.to_lowercase()),
            word,
        )
    });
    scored
        .filter(|&(distance, word)| distance <= word.len().div_ceil(3))
        .min()
        .map(|(_, word)| word)
}

/// A number with its noun: "1 step", "2 steps".
pub fn count(number: impl std::fmt::Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// A JSON value as text: a string without its quotes, and null as nothing.
pub fn plain(value: &serde_json::Value) -> String {
    if value.is_null() {
        String::new()
    } else {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    }
}

/// Milliseconds as people read them.
pub fn duration(ms: u64) -> String {
    if ms < 1000 {
        format!("{ms} ms")
    } else {
        format!("{:.1} s", ms as f64 / 1000.0)
    }
}

/// At most `most` characters on one line, with control characters left out, for messages.
pub fn excerpt(text: &str, most: usize) -> String {
    let line = text
        .split(|letter: char| letter.is_whitespace() || letter.is_control())
        .filter(|word| !word.is_empty());
    let line = line.collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typography_and_trailing_marks_do_not_count() {
        assert_eq!(fold("Yes,\u{a0}I’m  SURE…"), "yes, i'm sure");
        assert_eq!(fold("Name: *"), "name");
        assert_eq!(fold("..."), "...");
    }

    #[test]
    fn identifiers_split_into_words() {
        assert_eq!(
            words("btnSave-draft_2x"),
            ["btn", "save", "draft", "2", "x"]
        );
        assert_eq!(
            identifier("Número de tarjeta", "value"),
            "numero_de_tarjeta"
        );
        assert_eq!(identifier("密码", "password"), "password");
    }

    #[test]
    fn only_near_misses_get_a_suggestion() {
        assert_eq!(closest("clcik", ["check", "click"]), Some("click"));
        assert_eq!(closest("banana", ["check", "click"]), None);
    }
}
