//! Text in quotes, as targets and filters write it.

pub const OPENING_QUOTES: [char; 3] = ['"', '“', '\''];

/// Splits off quoted text, and undoes its escapes. A word processor's curly quotes work too.
/// `may_end` says whether a quote after the text so far is the closing one.
pub fn split_quoted(text: &str, may_end: impl Fn(&str) -> bool) -> Option<(String, &str)> {
    let mut letters = text.chars();
    let closing_quote = match letters.next()? {
        '“' => '”',
        opening if OPENING_QUOTES.contains(&opening) => opening,
        _ => return None,
    };

    let mut inside = String::new();
    while let Some(letter) = letters.next() {
        if letter == closing_quote && may_end(&inside) {
            return Some((inside, letters.as_str().trim_start()));
        }

        // Any other backslash is kept, since CSS and regular expressions have escapes of their own.
        let is_escape = letter == '\\' && letters.as_str().starts_with(['\\', closing_quote]);
        inside.push(if is_escape { letters.next()? } else { letter });
    }
    None
}

pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
