//! Whether a cell that says more than a row's anchor still names that row.
//!
//! `in: row "1041"` means a row with exactly that cell. A redesign may decorate the cell, as
//! "Order #1041" or "1041 · Acme". Anything else around the anchor makes it another record.

const DIVIDERS: [&str; 3] = [" · ", " • ", " | "];
/// These divide only beside a number, since a dash may be part of a name: "Acme - Europe".
const DASHES: [&str; 3] = [" – ", " — ", " - "];
const NUMBER_SIGNS: [&str; 5] = ["", "#", "# ", "no ", "no. "];

/// What a cell adds to an anchor, if that is mere decoration. Both texts are folded.
///
/// The page then checks that the list's other rows have the same addition.
pub fn decoration<'a>(cell: &'a str, anchor: &str) -> Option<&'a str> {
    let is_numbered = anchor.contains(|letter: char| letter.is_ascii_digit());

    if is_numbered
        && let Some(prefix) = cell.strip_suffix(anchor)
        && is_number_prefix(prefix)
    {
        return Some(prefix);
    }

    if anchor.starts_with(char::is_alphabetic)
        && let Some(mark) = cell.strip_suffix(anchor).and_then(after_serial_number)
    {
        return Some(mark);
    }

    let dashes: &[&str] = if is_numbered { &DASHES } else { &[] };
    divider_around(cell, anchor, &[&DIVIDERS, dashes].concat())
}

/// What follows the number with which a list counts its items, as in "3. ".
fn after_serial_number(prefix: &str) -> Option<&str> {
    let mark = prefix.trim_start_matches(|each: char| each == '#' || each.is_ascii_digit());
    let has_number = prefix.contains(|each: char| each.is_ascii_digit());
    (has_number && [". ", ") ", ": "].contains(&mark)).then_some(mark)
}

/// A noun, a number sign, or both: "order ", "#", "invoice no. ".
fn is_number_prefix(prefix: &str) -> bool {
    let is_noun = |word: &str| !word.is_empty() && word.chars().all(char::is_alphabetic);
    let has_noun_and_sign = prefix
        .split_once(' ')
        .is_some_and(|(noun, rest)| is_noun(noun) && NUMBER_SIGNS.contains(&rest));

    !prefix.is_empty() && (NUMBER_SIGNS.contains(&prefix) || has_noun_and_sign)
}

/// The cell's first divider, if the anchor is one of the parts that dividers split it into.
fn divider_around<'a>(cell: &str, anchor: &str, dividers: &[&'a str]) -> Option<&'a str> {
    let first_in = |text: &str| {
        dividers
            .iter()
            .filter_map(|divider| Some((text.find(divider)?, *divider)))
            .min()
    };

    let mut parts = Vec::new();
    let mut rest = cell;
    while let Some((start, divider)) = first_in(rest) {
        parts.push(&rest[..start]);
        rest = &rest[start + divider.len()..];
    }
    parts.push(rest);

    let (_, first) = first_in(cell)?;
    parts.contains(&anchor).then_some(first)
}

#[cfg(test)]
mod tests {
    use super::decoration;

    #[test]
    fn a_caption_or_a_further_field_is_decoration() {
        let cases = [
            ("#1041", "1041", "#"),
            ("order #1041", "1041", "order #"),
            ("invoice no. inv-7", "inv-7", "invoice no. "),
            ("rechnung 1041", "1041", "rechnung "),
            ("3. acme", "acme", ". "),
            ("acme · overdue", "acme", " · "),
            ("may | 1041 - acme", "1041", " | "),
        ];

        for (cell, anchor, addition) in cases {
            assert_eq!(decoration(cell, anchor), Some(addition), "{cell}");
        }
    }

    #[test]
    fn a_longer_name_or_number_is_another_record() {
        let cases = [
            ("11041", "1041"),
            ("1041-b", "1041"),
            ("credit for order 1041", "1041"),
            ("new acme", "acme"),
            ("3 acme", "acme"),
            ("acme - europe", "acme"),
            ("acme holdings · overdue", "acme"),
        ];

        for (cell, anchor) in cases {
            assert_eq!(decoration(cell, anchor), None, "{cell}");
        }
    }
}
