//! Chromium writes half of a cut emoji as a lone `\ud83d`, which Rust's JSON parser refuses. The
//! reply would be lost, and its call would hang.

/// The length of `\uXXXX`.
const ESCAPE: usize = 6;

/// The UTF-16 unit of the escape that a text starts with.
fn escaped_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}

/// JSON with each lone surrogate's escape replaced by that of U+FFFD.
pub fn replace_lone(json: &str) -> String {
    let mut mended = String::new();
    let mut rest = json;

    while let Some(start) = rest.find('\\') {
        mended += &rest[..start];
        rest = &rest[start..];

        let unit = escaped_unit(rest);
        let is_pair = matches!(unit, Some(0xD800..=0xDBFF))
            && matches!(escaped_unit(&rest[ESCAPE..]), Some(0xDC00..=0xDFFF));
        if !is_pair && matches!(unit, Some(0xD800..=0xDFFF)) {
            mended += "\\ufffd";
            rest = &rest[ESCAPE..];
            continue;
        }

        // An escaped backslash is passed as a whole, so that what follows it is no escape.
        let length = if is_pair {
            2 * ESCAPE
        } else if rest.starts_with("\\\\") {
            2
        } else {
            1
        };
        mended += &rest[..length];
        rest = &rest[length..];
    }
    mended + rest
}
