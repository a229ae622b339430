//! Splits and normalises text, so that labels can be compared whatever their case and typography.

use unicode_normalization::UnicodeNormalization;

const FILLERS: [&str; 18] = [
    "a", "an", "the", "this", "that", "your", "my", "our", "of", "for", "to", "and", "or", "it",
    "now", "here", "please", "s",
];

/// Text as it is compared: without case, typography or a label's trailing punctuation.
pub fn fold(text: &str) -> String {
    let lower = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        let plain: String = text.nfkc().map(plain_punctuation).collect();
        plain.to_lowercase()
    };

    let line = lower.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.trim_end_matches([' ', ':', '*', '.']) {
        // A label such as "..." is nothing but punctuation.
        "" => line,
        trimmed => trimmed.to_owned(),
    }
}

fn plain_punctuation(letter: char) -> char {
    match letter {
        '‘' | '’' | '`' => '\'',
        '“' | '”' | '„' => '"',
        '‐'..='―' | '−' => '-',
        other => other,
    }
}

/// Splits at anything but letters and digits, within `camelCase`, and between letters and digits.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .flat_map(split_run)
}

/// The words in an unbroken run of letters and digits.
fn split_run(mut run: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (word, rest) = run.split_at(first_word_length(run)?);
        run = rest;
        Some(word)
    })
}

/// In bytes. `None` for an empty run.
fn first_word_length(run: &str) -> Option<usize> {
    let mut letters = run.char_indices();
    let (_, mut previous) = letters.next()?;

    for (index, letter) in letters {
        let starts_word = (previous.is_lowercase() && letter.is_uppercase())
            || previous.is_numeric() != letter.is_numeric();
        if starts_word {
            return Some(index);
        }
        previous = letter;
    }
    Some(run.len())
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

/// Whether a word carries no meaning of its own.
pub fn is_filler(word: &str) -> bool {
    FILLERS.contains(&word)
}

/// The words that carry meaning, in the singular.
pub fn stems(text: &str) -> Vec<String> {
    words(text)
        .iter()
        .filter(|word| !is_filler(word))
        .map(|word| singular(word).to_owned())
        .collect()
}

/// Whether two texts have a word in common, by its stem.
pub fn share_a_word(one: &str, other: &str) -> bool {
    let others = stems(other);
    stems(one).iter().any(|word| others.contains(word))
}

/// The runs of digits in a text.
pub fn numbers(text: &str) -> Vec<&str> {
    text.split(|letter: char| !letter.is_numeric())
        .filter(|run| !run.is_empty())
        .collect()
}

/// The amounts and other numbers in a text, each with its separators and any currency symbol or
/// percent sign: `$1,200.50` is one.
pub fn figures(text: &str) -> Vec<&str> {
    text.split(|letter: char| !letter.is_numeric() && !".,$€£¥₹%".contains(letter))
        .map(|run| run.trim_matches(['.', ',']))
        .filter(|run| run.contains(char::is_numeric))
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

/// Whether `text` repeats one of the typed `values`. A very short value could be there by chance.
pub fn echoes(text: &str, values: &[&str]) -> bool {
    values
        .iter()
        .any(|value| value.len() > 2 && contains_words(text, value))
}

/// Whether `phrase` stands in `text`, and not as part of a longer word or number: "5" is not in
/// "15" or "5.20".
pub fn contains_phrase(text: &str, phrase: &str) -> bool {
    let text = fold(text);
    let phrase = fold(phrase);
    if phrase.is_empty() {
        return false;
    }

    text.match_indices(&phrase).any(|(start, _)| {
        let before = text[..start].chars().rev();
        let after = text[start + phrase.len()..].chars();
        !continues_word(before) && !continues_word(after)
    })
}

/// Whether the characters next to a match, nearest first, belong to the same word or number.
fn continues_word(mut adjacent: impl Iterator<Item = char>) -> bool {
    match adjacent.next() {
        Some('.' | ',') => adjacent.next().is_some_and(char::is_numeric),
        next => next.is_some_and(char::is_alphanumeric),
    }
}

/// The known word that a mistyped one was probably meant to be.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let edits_to = |word: &str| strsim::damerau_levenshtein(&typed, &word.to_lowercase());

    known
        .into_iter()
        .map(|word| (edits_to(word), word))
        .filter(|&(edits, word)| edits <= word.len().div_ceil(3))
        .min()
        .map(|(_, word)| word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_removes_typography() {
        assert_eq!(fold("Yes,\u{a0}I’m  SURE…"), "yes, i'm sure");
    }

    #[test]
    fn folding_removes_trailing_punctuation_unless_that_is_all() {
        assert_eq!(fold("Name: *"), "name");
        assert_eq!(fold("..."), "...");
    }

    #[test]
    fn identifiers_split_into_words() {
        assert_eq!(
            words("btnSave-draft_2x"),
            ["btn", "save", "draft", "2", "x"]
        );
    }

    #[test]
    fn a_phrase_is_not_found_inside_a_longer_number() {
        assert!(contains_phrase("Total: 5.", "5"));
        assert!(!contains_phrase("15 or 5.20", "5"));
    }

    #[test]
    fn only_near_misses_get_a_suggestion() {
        assert_eq!(closest("clcik", ["check", "click"]), Some("click"));
        assert_eq!(closest("banana", ["check", "click"]), None);
    }
}
