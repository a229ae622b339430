//! Keeps text from a page from running as a formula when a spreadsheet opens the file.

const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];
/// What an amount may hold besides its digits.
const AMOUNT_PUNCTUATION: &str = ".,% \u{a0}$€£¥";

/// Puts an apostrophe before a cell that would be a formula. A negative amount stays a number.
pub fn escape(cell: &str) -> String {
    let starts_formula = cell.trim_start_matches(' ').starts_with(FORMULA_STARTS);
    if starts_formula && !is_negative_amount(cell) {
        format!("'{cell}")
    } else {
        cell.to_owned()
    }
}

/// A cell as it was before [`escape`].
pub fn unescape(cell: &str) -> &str {
    match cell.strip_prefix('\'') {
        Some(rest) if rest.starts_with(FORMULA_STARTS) => rest,
        _ => cell,
    }
}

/// The text of a formula such as `="00417"`, by which an export keeps a number's zeros.
pub fn constant_text(cell: &str) -> Option<String> {
    let quoted = cell.trim().strip_prefix("=\"")?.strip_suffix('"')?;
    let is_one_text = !quoted.replace("\"\"", "").contains('"');
    is_one_text.then(|| quoted.replace("\"\"", "\""))
}

fn is_negative_amount(cell: &str) -> bool {
    let Some(amount) = cell.strip_prefix('-') else {
        return false;
    };
    let is_digit = |letter: char| letter.is_ascii_digit();
    let fits_amount = |letter| is_digit(letter) || AMOUNT_PUNCTUATION.contains(letter);
    amount.contains(is_digit) && amount.chars().all(fits_amount)
}
